/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the places in a buffer of sink_0 come to lie, once it is cropped, turned and resized. */

#pragma once

#include "gst/plan/geometry.h"

G_BEGIN_DECLS

/* The first and the last edge along x and along y. */
typedef struct {
  gdouble low[2], high[2];
} GstCudaOpsBox;

static inline gboolean
gst_cuda_ops_box_has_area (const GstCudaOpsBox *self)
{
  return self->low[0] < self->high[0] && self->low[1] < self->high[1];
}

static inline gboolean
gst_cuda_ops_box_equal (const GstCudaOpsBox *a, const GstCudaOpsBox *b)
{
  return a->low[0] == b->low[0] && a->low[1] == b->low[1] && a->high[0] == b->high[0] &&
      a->high[1] == b->high[1];
}

/* Its corner has no sign, so a detector whose box starts before the frame wraps it around. */
static inline GstCudaOpsBox
gst_cuda_ops_box_of_region (const GstVideoRegionOfInterestMeta *meta)
{
  const gdouble x = (gint) meta->x, y = (gint) meta->y;

  return (GstCudaOpsBox){ { x, y }, { x + meta->w, y + meta->h } };
}

/* The pixels that a rectangle touches, once it is turned about its centre by @angle in radians. */
GstCudaOpsBox gst_cuda_ops_box_enclose (
    gdouble x, gdouble y, gdouble width, gdouble height, gdouble angle);

/* The whole pixels that @box touches. */
GstCudaOpsBox gst_cuda_ops_box_round_out (GstCudaOpsBox box);

/* The part of @box within the first @width by @height pixels. */
static inline GstCudaOpsBox
gst_cuda_ops_box_clip (GstCudaOpsBox box, gdouble width, gdouble height)
{
  return (GstCudaOpsBox){ { CLAMP (box.low[0], 0, width), CLAMP (box.low[1], 0, height) },
    { CLAMP (box.high[0], 0, width), CLAMP (box.high[1], 0, height) } };
}

typedef struct {
  const GstVideoCropMeta *crop; /* that has been applied, or NULL */
  gdouble matrix[2][3]; /* from x, y and 1 in the buffer to x and y in the result */
} GstCudaOpsMapping;

/* For the picture with the layout @main in @source. It lasts as long as that. */
GstCudaOpsMapping gst_cuda_ops_mapping_of (
    GstBuffer *source, const GstCudaOpsLayout *main, const GstCudaOpsGeometry *geometry);

/* One @row of a matrix takes only x or only y, so the other may be infinite. */
static inline gdouble
gst_cuda_ops_mapping_place (const gdouble row[3], gdouble x, gdouble y)
{
  return (row[0] == 0 ? row[1] * y : row[0] * x) + row[2];
}

static inline GstCudaOpsBox
gst_cuda_ops_mapping_apply (const GstCudaOpsMapping *self, GstCudaOpsBox box)
{
  const gdouble left = gst_cuda_ops_mapping_place (self->matrix[0], box.low[0], box.low[1]);
  const gdouble top = gst_cuda_ops_mapping_place (self->matrix[1], box.low[0], box.low[1]);
  const gdouble right = gst_cuda_ops_mapping_place (self->matrix[0], box.high[0], box.high[1]);
  const gdouble bottom = gst_cuda_ops_mapping_place (self->matrix[1], box.high[0], box.high[1]);

  return (GstCudaOpsBox){ { MIN (left, right), MIN (top, bottom) },
    { MAX (left, right), MAX (top, bottom) } };
}

G_END_DECLS
