/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mapping.h"

#include <math.h>

/* An edge that a resize puts on the edge of a pixel may miss it by a rounding. */
#define SLACK 1e-9

GstCudaOpsBox
gst_cuda_ops_box_round_out (GstCudaOpsBox box)
{
  for (guint i = 0; i < 2; i++) {
    box.low[i] = floor (box.low[i] + SLACK);
    box.high[i] = ceil (box.high[i] - SLACK);
  }
  return box;
}

GstCudaOpsBox
gst_cuda_ops_box_enclose (gdouble x, gdouble y, gdouble width, gdouble height, gdouble angle)
{
  GstCudaOpsBox box = { { x, y }, { x + width, y + height } };

  if (angle != 0 && isfinite (angle)) {
    const gdouble along = fabs (cos (angle)), across = fabs (sin (angle));
    const gdouble growth[] = { width * (along - 1) + height * across,
      height * (along - 1) + width * across };

    for (guint i = 0; i < 2; i++) {
      box.low[i] -= growth[i] / 2;
      box.high[i] += growth[i] / 2;
    }
  }
  return width > 0 && height > 0 ? gst_cuda_ops_box_round_out (box) : (GstCudaOpsBox){ { 0 } };
}

/* Lays the @length pixels from @start, on the input's @axis, over @extent of the output. */
static void
map_axis (gdouble row[3], guint axis, gdouble start, gdouble length, gboolean flips,
    GstCudaOpsExtent extent)
{
  row[axis] = (flips ? -extent.length : extent.length) / length;
  row[2] = extent.start + (flips ? extent.length : 0) - row[axis] * start;
}

/* The layout of a frame has the size of its crop, except in memory that cannot be cropped. */
static const GstVideoCropMeta *
applied_crop (GstBuffer *source, const GstCudaOpsLayout *main)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (source);

  return crop && crop->width == main->width && crop->height == main->height ? crop : NULL;
}

GstCudaOpsMapping
gst_cuda_ops_mapping_of (
    GstBuffer *source, const GstCudaOpsLayout *main, const GstCudaOpsGeometry *geometry)
{
  const GstCudaOpsTurn turn = gst_cuda_ops_geometry_turn (geometry, main);
  const GstCudaOpsExtent extents[] = { geometry->x, geometry->y };
  GstCudaOpsMapping self = { applied_crop (source, main) };

  map_axis (self.matrix[turn.swaps], 0, self.crop ? self.crop->x : 0, (gdouble) main->width,
      turn.flips_x, extents[turn.swaps]);
  map_axis (self.matrix[!turn.swaps], 1, self.crop ? self.crop->y : 0, main->height, turn.flips_y,
      extents[!turn.swaps]);
  return self;
}
