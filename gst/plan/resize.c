/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plane is resized as it lies in memory, so that neighbours read neighbours, and turned on its
 * side only afterwards. */

#include "resize.h"

#include "surface.h"

/* From so many pixels of output on, a launch more is cheaper than to sum a row more than once. */
#define MIN_TWO_PASS_PIXELS (512 * 512)

enum {
  ACROSS,
  DOWN,
};

/* Of the stored picture. */
static GstCudaOpsResizeAxis
axis_of (const GstCudaOpsSampler *self, guint direction, gboolean is_chroma)
{
  const GstCudaOpsLayout *layout = self->layout, *output = self->output;
  const GstCudaOpsTurn turn = gst_cuda_ops_geometry_turn (self->geometry, layout);
  const GstCudaOpsBlockSize own = gst_cuda_ops_chroma_block (layout);
  const GstCudaOpsBlockSize wanted = gst_cuda_ops_chroma_block (output);
  const gboolean across = direction == ACROSS, gives_x = across != turn.swaps;
  const GstCudaOpsExtent extent = gives_x ? self->geometry->x : self->geometry->y;
  const guint size = across ? layout->width : layout->height;
  GstCudaOpsResizeAxis axis = { { 0, size }, extent.start, extent.length, 0, gives_x,
    self->geometry->filter, size, gives_x ? output->width : output->height,
    across ? turn.flips_x : turn.flips_y, across, !across && layout->interlaced && !turn.swaps };

  if (self->geometry->by_region) {
    axis.crop_scale = size / extent.length;
    axis.length = axis.output_size;
  }
  if (is_chroma) {
    axis.is_halved = (across ? own.width : own.height) > 1;
    axis.is_cosited = across ? layout->cosited_x : layout->cosited_y;
    axis.shared_bit = (gives_x ? wanted.width : wanted.height) / 2;
    axis.output_is_cosited = gives_x ? output->cosited_x : output->cosited_y;
  }
  return axis;
}

static const GstCudaOpsValue *
store (GstCudaOpsGraph *graph, const GstCudaOpsValue *value)
{
  return gst_cuda_ops_graph_unary (graph, GST_CUDA_OPS_VALUE_STORED, 0, value);
}

/* One of @across and @down may be NULL. */
static const GstCudaOpsValue *
resample (GstCudaOpsGraph *graph, const GstCudaOpsValue *plane, const GstCudaOpsResizeAxis *across,
    const GstCudaOpsResizeAxis *down, GstCudaOpsPassEnding ending)
{
  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_RESAMPLED, 1, &plane, .index = ending,
          .axes = { across, down },
          .grid = { across ? across->output_size : plane->grid.width,
              down ? down->output_size : plane->grid.height } });
}

/* Pillow cuts off the overshoot of its horizontal pass, which therefore has to come first. */
static gboolean
clips_between_passes (GstCudaOpsFilter filter, const GstCudaOpsValue *plane)
{
  return filter.antialias && plane->range.bounded &&
      (filter.interpolation == GST_CUDA_OPS_INTERPOLATION_BICUBIC ||
          filter.interpolation == GST_CUDA_OPS_INTERPOLATION_LANCZOS);
}

/* It also rounds, and with these filters only the same rounding stays within a level of that. YUV
 * has yet to be converted, and so keeps its fractions. */
static gboolean
rounds_each_pass (GstCudaOpsFilter filter, const GstCudaOpsValue *plane)
{
  return clips_between_passes (filter, plane) && plane->range.whole && plane->range.low == 0 &&
      plane->range.high == G_MAXUINT8 && !gst_cuda_ops_colour_is_yuv (plane->colour);
}

static const GstCudaOpsValue *
resize_plane (const GstCudaOpsSampler *self, const GstCudaOpsValue *plane, gboolean is_chroma)
{
  GstCudaOpsGraph *graph = self->graph;
  const gboolean swaps = gst_cuda_ops_geometry_turn (self->geometry, self->layout).swaps;
  const GstCudaOpsResizeAxis across = axis_of (self, ACROSS, is_chroma);
  const GstCudaOpsResizeAxis down = axis_of (self, DOWN, is_chroma);
  const gboolean clips = clips_between_passes (self->geometry->filter, plane);
  const GstCudaOpsPassEnding ending = rounds_each_pass (self->geometry->filter, plane)
      ? GST_CUDA_OPS_ENDING_ROUNDED
      : GST_CUDA_OPS_ENDING_CLIPPED;
  const gboolean enlarges = !self->geometry->by_region && down.length > down.size &&
      across.output_size * down.output_size >= MIN_TWO_PASS_PIXELS;

  if (clips && swaps) {
    plane = store (graph, resample (graph, plane, NULL, &down, ending));
    plane = resample (graph, plane, &across, NULL, ending);
  } else if (clips || enlarges) {
    plane = store (
        graph, resample (graph, plane, &across, NULL, clips ? ending : GST_CUDA_OPS_ENDING_OPEN));
    plane = resample (graph, plane, NULL, &down, ending);
  } else {
    plane = resample (graph, plane, &across, &down, ending);
  }
  if (!swaps)
    return plane;
  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PLACE, 3,
          (const GstCudaOpsValue *[]){ store (graph, plane),
              gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_Y, self->output),
              gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_X, self->output) } });
}

/* Whether each place of @value is one sample in memory, but for chroma that is taken by plane. */
static gboolean
lies_in_memory (const GstCudaOpsSampler *self, const GstCudaOpsValue *value)
{
  const GstCudaOpsBuffer *buffer;

  if (value->kind != GST_CUDA_OPS_VALUE_READ)
    return value->kind == GST_CUDA_OPS_VALUE_STORED;
  buffer = gst_cuda_ops_buffers_at (gst_cuda_ops_graph_buffers (self->graph), value->index);
  return buffer->role != GST_CUDA_OPS_BUFFER_MASK && !buffer->layout.group &&
      (self->by_plane || gst_cuda_ops_chroma_block (&buffer->layout).width == 1);
}

static const GstCudaOpsValue *
in_memory (const GstCudaOpsSampler *self, const GstCudaOpsValue *value)
{
  return lies_in_memory (self, value) ? value : store (self->graph, value);
}

const GstCudaOpsValue *
gst_cuda_ops_resize (const GstCudaOpsSampler *self)
{
  const GstCudaOpsValue *luma = resize_plane (self, in_memory (self, self->pixels), FALSE);
  const GstCudaOpsBlockSize block = gst_cuda_ops_chroma_block (self->layout);
  GstCudaOpsValue chroma = *self->pixels;

  if (!self->by_plane || chroma.kind != GST_CUDA_OPS_VALUE_READ || block.width == 1)
    return luma;

  chroma.grid.chroma_columns = TRUE;
  chroma.grid.width = (chroma.grid.width + 1) / 2;
  chroma.grid.chroma_rows = block.height > 1;
  chroma.grid.height = (chroma.grid.height + chroma.grid.chroma_rows) >> chroma.grid.chroma_rows;
  return gst_cuda_ops_graph_merge (self->graph, luma,
      resize_plane (self, in_memory (self, gst_cuda_ops_graph_add (self->graph, chroma)), TRUE));
}
