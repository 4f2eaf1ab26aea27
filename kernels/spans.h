/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which samples of one axis a pixel of a resized picture takes, and their weights. The host and a
 * GPU both work them out by this text, in float64 and with exact operators only, so their tables
 * have the same bits. */

#pragma once

#ifndef __cplusplus
#include <math.h>
#endif

#include "arguments.h"
#include "words.h"

/* A back end may define its own first. */
#ifndef GST_CUDA_OPS_WRITE
#define GST_CUDA_OPS_WRITE(pointer, value) (*(pointer) = (value))
#endif

typedef enum {
  GST_CUDA_OPS_INTERPOLATION_BILINEAR,
  GST_CUDA_OPS_INTERPOLATION_NEAREST,
  GST_CUDA_OPS_INTERPOLATION_BICUBIC,
  GST_CUDA_OPS_INTERPOLATION_LANCZOS,
} GstCudaOpsInterpolation;

/* All zeros is bilinear interpolation between four pixels, which needs no table of weights. */
typedef struct {
  GstCudaOpsInterpolation interpolation;
  int antialias;
} GstCudaOpsFilter;

/* Along one axis, in pixels. It is negative or too long where a picture is cropped. */
typedef struct {
  double start, length;
} GstCudaOpsExtent;

/* All that a table follows from. */
typedef struct {
  GstCudaOpsExtent part; /* of the picture that is resized, in its own pixels before it flips */
  double start, length; /* of that, in the output's pixels */
  /* Unless 0, those follow each crop, and the picture has so many pixels for one of sink_0. */
  double crop_scale;
  int gives_x; /* of the output */
  GstCudaOpsFilter filter;
  unsigned size, output_size; /* in pixels */
  int flips;
  int is_across; /* the axis is that of the plane's columns */
  int by_field;

  int is_halved, is_cosited; /* the plane is chroma, with one sample for two pixels */
  /* The output has one sample for each two pixels that differ in this bit, unless it is 0. */
  unsigned shared_bit;
  int output_is_cosited;
} GstCudaOpsResizeAxis;

/* Along x and y, the part of sink_0 that a crop takes, and where that lies in the output. */
typedef struct {
  GstCudaOpsExtent parts[2], extents[2];
} GstCudaOpsCropExtents;

GST_CUDA_OPS_SHARED GstCudaOpsResizeAxis
gst_cuda_ops_axis_for_crop (GstCudaOpsResizeAxis axis, const GstCudaOpsCropExtents *crop)
{
  axis.part.start = crop->parts[!axis.gives_x].start * axis.crop_scale;
  axis.part.length = crop->parts[!axis.gives_x].length * axis.crop_scale;
  axis.start = crop->extents[!axis.gives_x].start;
  axis.length = crop->extents[!axis.gives_x].length;
  return axis;
}

GST_CUDA_OPS_SHARED double
gst_cuda_ops_within (double value, double low, double high)
{
  return value > high ? high : value < low ? low : value;
}

/* Filters */

GST_CUDA_OPS_SHARED int
gst_cuda_ops_filter_radius (GstCudaOpsFilter filter)
{
  return filter.interpolation == GST_CUDA_OPS_INTERPOLATION_LANCZOS ? 3
      : filter.interpolation == GST_CUDA_OPS_INTERPOLATION_BICUBIC  ? 2
                                                                    : 1;
}

/* By Taylor's series about the nearest whole number. It is exactly 0 there, so that an axis that
 * keeps its size keeps its samples. */
GST_CUDA_OPS_SHARED double
gst_cuda_ops_sinc (double x)
{
  const double inverse_factorials[] = { 1.0, 1 / 6.0, 1 / 120.0, 1 / 5040.0, 1 / 362880.0,
    1 / 39916800.0, 1 / 6227020800.0, 1 / 1307674368000.0, 1 / 355687428096000.0,
    1 / 121645100408832000.0, 1 / 51090942171709440000.0 };
  const int whole = (int) floor (x + 0.5);
  const double rest = x - whole, angle = 3.14159265358979323846 * rest;
  double sum = 0;

  for (int i = sizeof inverse_factorials / sizeof (double); i-- > 0;)
    sum = inverse_factorials[i] - sum * (angle * angle);
  return whole == 0 ? sum : rest == 0 ? 0 : (whole % 2 ? -sum : sum) * rest / x;
}

GST_CUDA_OPS_SHARED double
gst_cuda_ops_filter_weight (GstCudaOpsFilter filter, double distance)
{
  const double x = fabs (distance), a = filter.antialias ? -0.5 : -0.75;

  if (x >= gst_cuda_ops_filter_radius (filter))
    return 0;
  if (filter.interpolation == GST_CUDA_OPS_INTERPOLATION_LANCZOS)
    return gst_cuda_ops_sinc (x) * gst_cuda_ops_sinc (x / 3);
  if (filter.interpolation == GST_CUDA_OPS_INTERPOLATION_BILINEAR)
    return 1 - x;
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (((x - 5) * x + 8) * x - 4);
}

/* Places */

/* Where the part starts in the picture as it is stored. */
GST_CUDA_OPS_SHARED double
gst_cuda_ops_axis_origin (const GstCudaOpsResizeAxis *axis)
{
  return axis->flips ? axis->size - axis->part.start - axis->part.length : axis->part.start;
}

/* By how much the filter widens. */
GST_CUDA_OPS_SHARED double
gst_cuda_ops_axis_width (const GstCudaOpsResizeAxis *axis)
{
  const double ratio =
      axis->part.length / axis->length * (axis->shared_bit ? 2 : 1) / (axis->is_halved ? 2 : 1);

  return axis->filter.antialias && ratio > 1 ? ratio : 1;
}

GST_CUDA_OPS_SHARED int
gst_cuda_ops_axis_has_bars_at (const GstCudaOpsResizeAxis *axis, unsigned pixel)
{
  return pixel + axis->shared_bit < axis->start || pixel >= axis->start + axis->length;
}

/* The samples that a @pixel of the output may take: those of a plane, or of one field of it. */
GST_CUDA_OPS_SHARED GstCudaOpsSpan
gst_cuda_ops_axis_line (const GstCudaOpsResizeAxis *axis, unsigned pixel)
{
  const double origin = gst_cuda_ops_axis_origin (axis), unit = axis->is_halved ? 2 : 1;
  const int first = (int) (gst_cuda_ops_within (origin, 0, axis->size) / unit);
  const int end =
      (int) ceil (gst_cuda_ops_within (origin + axis->part.length, 0, axis->size) / unit);
  const int field = (int) (axis->flips ? axis->size - 1 + pixel : pixel) % 2;
  const int own = first + (first + field) % 2;
  const GstCudaOpsSpan all = { first, end - first, 1, 0 },
                       half = { own, (end - own + 1) / 2, 2, 0 };

  return axis->by_field && end - first > 1 ? half : all;
}

/* Where on @line the sample of the output's @pixel lies. */
GST_CUDA_OPS_SHARED double
gst_cuda_ops_axis_centre (const GstCudaOpsResizeAxis *axis, GstCudaOpsSpan line, unsigned pixel)
{
  double at = pixel;

  /* The chroma of a field lies where it would in a whole frame. */
  if (axis->shared_bit)
    at += (axis->shared_bit > 1 ? pixel % 2 : 0) + (axis->output_is_cosited ? 0 : 0.5);
  at = (at - axis->start + 0.5) * axis->part.length / axis->length - 0.5;
  at = gst_cuda_ops_axis_origin (axis) + (axis->flips ? axis->part.length - 1 - at : at);
  if (axis->is_halved)
    at = (at - (axis->is_cosited ? 0 : 0.5)) / 2;
  /* Only for a field or a part can it lie further out, where no sample would have a weight. */
  return gst_cuda_ops_within ((at - line.first) / line.step, -0.75, line.count - 0.25);
}

/* Where a centre falls between two pixels, the rounding of Pillow's running sum chooses. */
typedef struct {
  int pixel;
  double place;
} GstCudaOpsPillowWalk;

/* The place in the upright part for its resized @pixel. @walk starts as zeros, and can go on to
 * later pixels. */
GST_CUDA_OPS_SHARED double
gst_cuda_ops_axis_nearest_place (
    const GstCudaOpsResizeAxis *axis, double pixel, GstCudaOpsPillowWalk *walk)
{
  const double size = axis->part.length, ratio = size / axis->length;

  if (!axis->filter.antialias)
    return (float) pixel * ((float) size / (float) axis->length);
  /* A sliver that is cropped may have been stretched without end. */
  if (axis->length >= 1 << 24)
    return (pixel + 0.5) * size / axis->length;
  if (walk->pixel == 0)
    walk->place = ratio * 0.5;
  for (const int end = (int) ceil (pixel); walk->pixel < end; walk->pixel++)
    walk->place += ratio;
  return walk->place;
}

/* The sample of @line for a @pixel, which takes its own chroma with it. */
GST_CUDA_OPS_SHARED int
gst_cuda_ops_axis_nearest (const GstCudaOpsResizeAxis *axis, GstCudaOpsSpan line, unsigned pixel,
    GstCudaOpsPillowWalk *walk)
{
  const double place = gst_cuda_ops_axis_nearest_place (
      axis, gst_cuda_ops_within (pixel - axis->start, 0, axis->length - 1), walk);
  const double whole = floor (axis->part.start);
  const int upright = (int) gst_cuda_ops_within (
      whole + floor (axis->part.start - whole + place), 0, axis->size - 1);
  const int stored = axis->flips ? (int) axis->size - 1 - upright : upright;
  const int sample = stored / line.step / (axis->is_halved ? 2 : 1) - line.first / line.step;

  return sample < 0 ? 0 : sample < line.count ? sample : line.count - 1;
}

/* Weights */

/* The filter of one pixel, in samples of its line. */
typedef struct {
  GstCudaOpsSpan line;
  double centre, width;
  int low, high; /* what it covers, which may pass the ends */
  int first, count; /* what has a weight */
} GstCudaOpsPixelFilter;

/* With antialiasing, what lies beyond the picture is left out, and otherwise the edge goes on. */
GST_CUDA_OPS_SHARED double
gst_cuda_ops_sample_weight (GstCudaOpsFilter filter, const GstCudaOpsPixelFilter *own, int sample)
{
  const int last = !filter.antialias && sample == own->line.count - 1 ? own->high : sample;
  double weight = 0;

  if (filter.interpolation == GST_CUDA_OPS_INTERPOLATION_NEAREST)
    return 1;
  for (int i = !filter.antialias && sample == 0 ? own->low : sample; i <= last; i++)
    weight += gst_cuda_ops_filter_weight (filter, (i - own->centre) / own->width);
  return weight;
}

GST_CUDA_OPS_SHARED GstCudaOpsPixelFilter
gst_cuda_ops_pixel_filter (
    const GstCudaOpsResizeAxis *axis, unsigned pixel, GstCudaOpsPillowWalk *walk)
{
  const GstCudaOpsSpan line = gst_cuda_ops_axis_line (axis, pixel);
  const double centre = gst_cuda_ops_axis_centre (axis, line, pixel);
  const double width = gst_cuda_ops_axis_width (axis);
  const double reach = gst_cuda_ops_filter_radius (axis->filter) * width;
  GstCudaOpsPixelFilter own = { line, centre, width, (int) floor (centre - reach) + 1,
    (int) floor (centre + reach), 0, 1 };

  if (axis->filter.interpolation == GST_CUDA_OPS_INTERPOLATION_NEAREST) {
    own.first = gst_cuda_ops_axis_nearest (axis, line, pixel, walk);
    return own;
  }
  own.first = own.low > 0 ? own.low : 0;
  own.count = (own.high < line.count ? own.high + 1 : line.count) - own.first;
  while (own.count > 1 &&
      gst_cuda_ops_sample_weight (axis->filter, &own, own.first + own.count - 1) == 0)
    own.count--;
  while (!axis->is_across && own.count > 1 &&
      gst_cuda_ops_sample_weight (axis->filter, &own, own.first) == 0) {
    own.first++;
    own.count--;
  }
  return own;
}

/* Across, it starts with zeros, from a column where one read can have all lanes. */
GST_CUDA_OPS_SHARED GstCudaOpsSpan
gst_cuda_ops_pixel_span (
    const GstCudaOpsResizeAxis *axis, const GstCudaOpsPixelFilter *own, int slot)
{
  const int first = own->line.first + own->first * own->line.step;
  const int lead = axis->is_across ? first % GST_CUDA_OPS_TAP_LANES : 0;
  const GstCudaOpsSpan span = { first - lead, lead + own->count, own->line.step, slot };

  return span;
}

/* Where the weight of @tap in @slot is among all weights. */
GST_CUDA_OPS_SHARED unsigned long long
gst_cuda_ops_weight_place (unsigned n_slots, int slot, unsigned tap)
{
  return ((unsigned long long) tap / GST_CUDA_OPS_TAP_LANES * n_slots + slot) *
      GST_CUDA_OPS_TAP_LANES +
      tap % GST_CUDA_OPS_TAP_LANES;
}

/* Fills the runs of lanes that @span takes among the @weights, which are doubles if @wide. */
GST_CUDA_OPS_SHARED void
gst_cuda_ops_write_weights (GstCudaOpsFilter filter, const GstCudaOpsPixelFilter *own,
    GstCudaOpsSpan span, void *weights, unsigned n_slots, int wide)
{
  const int lead = span.count - own->count;
  double sum = 0;

  for (int i = 0; i < own->count; i++)
    sum += gst_cuda_ops_sample_weight (filter, own, own->first + i);
  for (int tap = 0; tap < span.count || tap % GST_CUDA_OPS_TAP_LANES != 0; tap++) {
    const unsigned long long place = gst_cuda_ops_weight_place (n_slots, span.slot, tap);
    const double weight = tap >= lead && tap < span.count
        ? gst_cuda_ops_sample_weight (filter, own, own->first + tap - lead) / sum
        : 0;

    if (wide)
      GST_CUDA_OPS_WRITE ((double *) weights + place, weight);
    else
      GST_CUDA_OPS_WRITE ((float *) weights + place, (float) weight);
  }
}

/* The argument of the kernel that fills tables for crops. Row y of its grid takes an axis, and
 * layer z a crop. Each pixel has a slot. */

#define GST_CUDA_OPS_WEIGHED_AXES 4
#define GST_CUDA_OPS_WEIGHED_CROPS 38

typedef struct {
  GstCudaOpsResizeAxis axes[GST_CUDA_OPS_WEIGHED_AXES];
  int wide[GST_CUDA_OPS_WEIGHED_AXES];
  unsigned n_axes;
  GstCudaOpsCropExtents crops[GST_CUDA_OPS_WEIGHED_CROPS];
  unsigned long long tables[GST_CUDA_OPS_WEIGHED_CROPS][GST_CUDA_OPS_WEIGHED_AXES];
} GstCudaOpsWeighingArguments;
