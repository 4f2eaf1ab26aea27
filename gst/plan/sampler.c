/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sampler.h"

#define ALPHA 3
#define MAX_FIXED_COORDINATE 0x1p30

/* The pixels on either side of a coordinate. */
typedef struct {
  GstCudaOpsCoordinate before, after;
  guint fraction; /* GST_CUDA_OPS_NO_STEP if it is always on a pixel */
} Neighbours;

static guint
load (const GstCudaOpsSampler *self, GstCudaOpsPlace place, guint component)
{
  place.channel = gst_cuda_ops_coordinate_fixed ((gint) component);
  return gst_cuda_ops_surface_load (&self->surface, self->emitter, place);
}

/* The YUV that the picture has, or that its RGB is converted to. */
static GstCudaOpsYuv
yuv_of (const GstCudaOpsSampler *self)
{
  const GstCudaOpsLayout *layout = self->surface.layout;
  const guint depth = gst_cuda_ops_layout_depth (layout);

  if (layout->family == GST_CUDA_OPS_FAMILY_YUV)
    return (GstCudaOpsYuv){ layout->matrix, layout->full_range, depth };
  if (!self->grey && self->space == GST_CUDA_OPS_SPACE_WORKING_YUV)
    return (GstCudaOpsYuv){ self->working.matrix, self->working.full_range, depth };
  return (GstCudaOpsYuv){ layout->matrix, TRUE, depth };
}

static guint
sample_colour (const GstCudaOpsSampler *self, GstCudaOpsPlace place, guint channel)
{
  const gboolean is_yuv = self->surface.layout->family == GST_CUDA_OPS_FAMILY_YUV;
  guint stored[3], converted[3];

  if (self->grey && is_yuv)
    return gst_cuda_ops_emit_grey (self->emitter, yuv_of (self), load (self, place, 0));
  if (!self->grey && is_yuv == (self->space != GST_CUDA_OPS_SPACE_RGB))
    return load (self, place, channel);

  for (guint i = 0; i < 3; i++)
    stored[i] = load (self, place, i);
  (is_yuv ? gst_cuda_ops_emit_rgb : gst_cuda_ops_emit_yuv) (
      self->emitter, yuv_of (self), stored, converted);
  return converted[self->grey ? 0 : channel];
}

guint
gst_cuda_ops_sample_border (const GstCudaOpsSampler *self, gdouble level)
{
  GstCudaOpsEmitter *emitter = self->emitter;
  const guint grey = NUMBER (level), channel = self->channel.offset;
  guint yuv[3];

  if (!self->converts || self->grey)
    return grey;
  if (channel >= ALPHA)
    return NUMBER (gst_cuda_ops_depth_maximum (gst_cuda_ops_layout_depth (self->surface.layout)));
  if (self->space == GST_CUDA_OPS_SPACE_RGB)
    return grey;
  gst_cuda_ops_emit_yuv (emitter, yuv_of (self), (guint[]){ grey, grey, grey }, yuv);
  return yuv[channel];
}

guint
gst_cuda_ops_sample_pixel (
    const GstCudaOpsSampler *self, GstCudaOpsCoordinate x, GstCudaOpsCoordinate y)
{
  const GstCudaOpsLayout *layout = self->surface.layout;
  const GstCudaOpsPlace place = { x, y, self->channel };
  const guint channel = self->channel.offset;

  if (layout->channels == 1)
    return load (self, place, 0);
  if (self->grey)
    return sample_colour (self, place, 0);
  if (!self->converts || self->channel.axis != GST_CUDA_OPS_AXIS_NONE) {
    /* Only a result's padding is asked of a channel that does not exist. */
    return channel < layout->channels
        ? gst_cuda_ops_surface_load (&self->surface, self->emitter, place)
        : gst_cuda_ops_emit_number (self->emitter, 0);
  }
  if (channel < ALPHA)
    return sample_colour (self, place, channel);
  if (layout->channels > ALPHA ||
      (self->fourth == GST_CUDA_OPS_FOURTH_PADDING &&
          gst_cuda_ops_layout_n_components (layout) > ALPHA))
    return load (self, place, ALPHA);
  return gst_cuda_ops_emit_number (
      self->emitter, gst_cuda_ops_depth_maximum (gst_cuda_ops_layout_depth (layout)));
}

static GstCudaOpsCoordinate
at_value (guint step)
{
  return (GstCudaOpsCoordinate){ GST_CUDA_OPS_AXIS_VALUE, 1, .value = step };
}

static Neighbours
find_neighbours (GstCudaOpsEmitter *emitter, guint coordinate, guint64 size)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, coordinate);
  Neighbours self = { .fraction = GST_CUDA_OPS_NO_STEP };
  guint before;

  /* A load clamps these itself. */
  if (step->kind == GST_CUDA_OPS_STEP_COORDINATE) {
    self.before = step->at[0];
    return self;
  }

  coordinate = size > 1 ? EMIT (LIMIT, coordinate, NUMBER ((gdouble) size - 1)) : NUMBER (0);
  step = gst_cuda_ops_emitter_step (emitter, coordinate);
  before = EMIT (FLOOR, coordinate);
  self.before = at_value (before);
  self.after = at_value (EMIT (ADD, before, NUMBER (1)));
  if (step->kind == GST_CUDA_OPS_STEP_CONSTANT && step->number < MAX_FIXED_COORDINATE) {
    self.before = gst_cuda_ops_coordinate_fixed ((gint) step->number);
    self.after = gst_cuda_ops_coordinate_fixed (self.before.offset + 1);
  }
  if (!step->range.whole)
    self.fraction = EMIT (SUB, coordinate, before);
  return self;
}

/* On a pixel, a neighbour that is infinite or NaN must not count. */
static guint
blend (GstCudaOpsEmitter *emitter, guint before, guint after, guint fraction)
{
  return EMIT (SELECT, fraction, EMIT (MIX, before, after, fraction), before);
}

static guint
sample_row (const GstCudaOpsSampler *self, const Neighbours *x, GstCudaOpsCoordinate y)
{
  guint before = gst_cuda_ops_sample_pixel (self, x->before, y);

  if (x->fraction == GST_CUDA_OPS_NO_STEP)
    return before;
  return blend (self->emitter, before, gst_cuda_ops_sample_pixel (self, x->after, y), x->fraction);
}

guint
gst_cuda_ops_sample_between (const GstCudaOpsSampler *self, guint u, guint v)
{
  const GstCudaOpsLayout *layout = self->surface.layout;
  const Neighbours x = find_neighbours (self->emitter, u, layout->width);
  const Neighbours y = find_neighbours (self->emitter, v, layout->height);
  guint above = sample_row (self, &x, y.before);

  if (y.fraction == GST_CUDA_OPS_NO_STEP)
    return above;
  return blend (self->emitter, above, sample_row (self, &x, y.after), y.fraction);
}
