/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "taps.h"

#include <math.h>
#include <string.h>

#define LANES GST_CUDA_OPS_TAP_LANES

gboolean
gst_cuda_ops_resize_axis_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b,
             G_STRUCT_OFFSET (GstCudaOpsResizeAxis, output_is_cosited) + sizeof (gboolean)) == 0;
}

/* Filters */

static guint
radius_of (GstCudaOpsFilter filter)
{
  return filter.interpolation == GST_CUDA_OPS_INTERPOLATION_LANCZOS ? 3
      : filter.interpolation == GST_CUDA_OPS_INTERPOLATION_BICUBIC  ? 2
                                                                    : 1;
}

/* Exactly 0 at whole distances, so that an axis that keeps its size keeps its samples. */
static gdouble
sinc (gdouble x)
{
  return x == 0 ? 1 : x == floor (x) ? 0 : sin (G_PI * x) / (G_PI * x);
}

static gdouble
weight_at (GstCudaOpsFilter filter, gdouble distance)
{
  const gdouble x = fabs (distance), a = filter.antialias ? -0.5 : -0.75;

  if (x >= radius_of (filter))
    return 0;
  if (filter.interpolation == GST_CUDA_OPS_INTERPOLATION_LANCZOS)
    return sinc (x) * sinc (x / 3);
  if (filter.interpolation == GST_CUDA_OPS_INTERPOLATION_BILINEAR)
    return 1 - x;
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (((x - 5) * x + 8) * x - 4);
}

/* Spans */

/* The samples that one pixel of the output may take: those of a plane, or of one field of it. */
typedef struct {
  gint first, step, count;
} Line;

/* Where the part starts in the picture as it is stored. */
static gdouble
origin_of (const GstCudaOpsResizeAxis *axis)
{
  return axis->flips ? axis->size - axis->part.start - axis->part.length : axis->part.start;
}

static Line
line_of (const GstCudaOpsResizeAxis *axis, guint pixel)
{
  const gdouble origin = origin_of (axis), unit = axis->is_halved ? 2 : 1;
  const gint first = (gint) (MAX (origin, 0) / unit);
  const gint end = (gint) ceil (MIN (origin + axis->part.length, axis->size) / unit);
  const gint field = (gint) (axis->flips ? axis->size - 1 + pixel : pixel) % 2;
  const gint own = first + (first + field) % 2;

  return axis->by_field && end - first > 1 ? (Line){ own, 2, (end - own + 1) / 2 }
                                           : (Line){ first, 1, end - first };
}

/* Where on @line the sample of the output's @pixel lies. */
static gdouble
centre_of (const GstCudaOpsResizeAxis *axis, Line line, guint pixel)
{
  gdouble at = pixel;

  /* The chroma of a field lies where it would in a whole frame. */
  if (axis->shared_bit)
    at += (axis->shared_bit > 1 ? pixel % 2 : 0) + (axis->output_is_cosited ? 0 : 0.5);
  at = (at - axis->start + 0.5) * axis->part.length / axis->length - 0.5;
  at = origin_of (axis) + (axis->flips ? axis->part.length - 1 - at : at);
  if (axis->is_halved)
    at = (at - (axis->is_cosited ? 0 : 0.5)) / 2;
  /* Only for a field or a part can it lie further out, where no sample would have a weight. */
  return CLAMP ((at - line.first) / line.step, -0.75, line.count - 0.25);
}

/* Appends the weights of a span to @weights. With antialiasing, what lies beyond the picture is
 * left out, and otherwise the edge goes on. */
static GstCudaOpsSpan
weigh (const GstCudaOpsResizeAxis *axis, guint pixel, GArray *weights)
{
  const Line line = line_of (axis, pixel);
  const gdouble centre = centre_of (axis, line, pixel);
  const gdouble ratio =
      axis->part.length / axis->length * (axis->shared_bit ? 2 : 1) / (axis->is_halved ? 2 : 1);
  const gdouble width = axis->filter.antialias ? MAX (ratio, 1) : 1;
  const gdouble reach = radius_of (axis->filter) * width;
  const gint low = (gint) floor (centre - reach) + 1, high = (gint) floor (centre + reach);
  gint first = MAX (low, 0), count = MIN (high, line.count - 1) - first + 1, skipped = 0;
  const guint before = weights->len;
  gdouble *own = &g_array_index (g_array_set_size (weights, before + count), gdouble, before);
  gdouble sum = 0;

  for (gint i = low; i <= high; i++) {
    const gint inside = CLAMP (i, 0, line.count - 1);
    const gdouble weight = weight_at (axis->filter, (i - centre) / width);

    if (i == inside || !axis->filter.antialias) {
      own[inside - first] += weight;
      sum += weight;
    }
  }
  while (count > 1 && own[count - 1] == 0)
    count--;
  while (!axis->is_across && skipped < count - 1 && own[skipped] == 0)
    skipped++;
  for (gint i = skipped; i < count; i++)
    own[i - skipped] = own[i] / sum;
  g_array_set_size (weights, before + count - skipped);
  return (GstCudaOpsSpan){ line.first + (first + skipped) * line.step, count - skipped, line.step };
}

/* Where a centre falls between two pixels, the rounding of Pillow's running sum chooses. */
typedef struct {
  gdouble pixel, place;
} Walk;

/* The place in the upright part for its resized @pixel, which is never below the one before. */
static gdouble
nearest_place (const GstCudaOpsResizeAxis *axis, gdouble pixel, Walk *walk)
{
  const gdouble size = axis->part.length;

  if (!axis->filter.antialias)
    return (gfloat) pixel * ((gfloat) size / (gfloat) axis->length);
  /* A sliver that is cropped may have been stretched without end. */
  if (axis->length > G_MAXINT / 128)
    return (pixel + 0.5) * size / axis->length;
  for (; walk->pixel < pixel; walk->pixel++)
    walk->place += size / axis->length;
  return walk->place;
}

/* A pixel takes its own chroma with it. */
static GstCudaOpsSpan
pick (const GstCudaOpsResizeAxis *axis, guint pixel, Walk *walk, GArray *weights)
{
  const Line line = line_of (axis, pixel);
  const gdouble place =
      nearest_place (axis, CLAMP (pixel - axis->start, 0, axis->length - 1), walk);
  const gdouble whole = floor (axis->part.start);
  const gint upright =
      (gint) MIN (whole + floor (axis->part.start - whole + place), axis->size - 1);
  const gint stored = axis->flips ? (gint) axis->size - 1 - upright : upright;
  const gint sample = stored / line.step / (axis->is_halved ? 2 : 1) - line.first / line.step;

  g_array_append_vals (weights, &(gdouble){ 1 }, 1);
  return (
      GstCudaOpsSpan){ line.first + CLAMP (sample, 0, line.count - 1) * line.step, 1, line.step };
}

static gboolean
is_in_bars (const GstCudaOpsResizeAxis *axis, guint pixel)
{
  return pixel + axis->shared_bit < axis->start || pixel >= axis->start + axis->length;
}

/* The table */

static void
find_spans (GstCudaOpsTaps *self, GArray *weights)
{
  const GstCudaOpsResizeAxis *axis = &self->axis;
  Walk walk = { 0, axis->part.length / axis->length * 0.5 };

  for (guint pixel = 0; pixel < self->n_spans; pixel++) {
    GstCudaOpsSpan *span = &self->spans[pixel];

    if (pixel & axis->shared_bit) {
      *span = self->spans[pixel - axis->shared_bit];
    } else if (!is_in_bars (axis, pixel)) {
      *span = axis->filter.interpolation == GST_CUDA_OPS_INTERPOLATION_NEAREST
          ? pick (axis, pixel, &walk, weights)
          : weigh (axis, pixel, weights);
      span->slot = (gint) self->n_slots++;
    }
  }

  /* In the bars they are empty, and start where the nearest of the picture does. */
  for (guint pixel = 1; pixel < self->n_spans; pixel++) {
    if (self->spans[pixel].count == 0)
      self->spans[pixel].first = self->spans[pixel - 1].first;
  }
  for (guint pixel = self->n_spans - 1; pixel-- > 0;) {
    if (self->spans[pixel].count == 0 && pixel < axis->start)
      self->spans[pixel].first = self->spans[pixel + 1].first;
  }
}

/* Across, a span starts with zeros, from a column where one read can have all lanes. */
static guint
lead_of (const GstCudaOpsTaps *self, const GstCudaOpsSpan *span)
{
  return self->axis.is_across ? span->first % LANES : 0;
}

/* @weights has those of one slot after another. */
static void
lay_out (GstCudaOpsTaps *self, const gdouble *weights)
{
  gpointer all = gst_cuda_ops_taps_weights (self);

  for (guint pixel = 0; pixel < self->n_spans; pixel++) {
    GstCudaOpsSpan *span = &self->spans[pixel];
    const guint lead = lead_of (self, span);

    for (gint i = 0; !(pixel & self->axis.shared_bit) && i < span->count; i++) {
      const gsize place = gst_cuda_ops_taps_place (self, span, lead + i);

      if (self->type == GST_CUDA_OPS_FLOAT64)
        ((gdouble *) all)[place] = *weights++;
      else
        ((gfloat *) all)[place] = (gfloat) *weights++;
    }
    span->first -= (gint) lead;
    span->count += (gint) lead;
  }
}

void
gst_cuda_ops_taps_init (
    GstCudaOpsTaps *self, const GstCudaOpsResizeAxis *axis, GstCudaOpsSampleType type)
{
  g_autoptr (GArray) weights = g_array_new (FALSE, TRUE, sizeof (gdouble));
  guint longest = 0;
  gsize bytes;

  *self = (GstCudaOpsTaps){ *axis, type, axis->output_size,
    .spans = g_new0 (GstCudaOpsSpan, axis->output_size) };
  find_spans (self, weights);
  for (guint i = 0; i < self->n_spans; i++)
    longest = MAX (longest, lead_of (self, &self->spans[i]) + self->spans[i].count);

  self->longest = GST_ROUND_UP_N (longest, LANES);
  bytes = (gsize) self->longest * self->n_slots * gst_cuda_ops_samples[type].size;
  self->size = self->n_spans * sizeof *self->spans + bytes;
  self->spans = g_realloc (self->spans, self->size);
  memset (gst_cuda_ops_taps_weights (self), 0, bytes);
  lay_out (self, (gconstpointer) weights->data);
}

void
gst_cuda_ops_taps_clear (GstCudaOpsTaps *self)
{
  g_free (self->spans);
}
