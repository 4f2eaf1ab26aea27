/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which samples of one axis of a plane each pixel of a resized picture takes, and their weights.
 * The host works them out in float64, and every back end reads the same table. */

#pragma once

#include "geometry.h"
#include "kernels/arguments.h"

G_BEGIN_DECLS

/* All that a table follows from. */
typedef struct {
  GstCudaOpsExtent part; /* of the picture that is resized, in its own pixels before it flips */
  gdouble start, length; /* of that, in the output's pixels */
  /* Unless 0, those follow each crop, and the picture has so many pixels for one of sink_0. */
  gdouble crop_scale;
  gboolean gives_x; /* of the output */
  GstCudaOpsFilter filter;
  guint size, output_size; /* in pixels */
  gboolean flips;
  gboolean is_across; /* the axis is that of the plane's columns */
  gboolean by_field;

  gboolean is_halved, is_cosited; /* the plane is chroma, with one sample for two pixels */
  /* The output has one sample for each two pixels that differ in this bit, unless it is 0. */
  guint shared_bit;
  gboolean output_is_cosited;
} GstCudaOpsResizeAxis;

gboolean gst_cuda_ops_resize_axis_equal (gconstpointer a, gconstpointer b);

/* Of @axes across and down, of which one may be NULL. */
static inline GstCudaOpsFilter
gst_cuda_ops_resize_filter (const GstCudaOpsResizeAxis *const *axes)
{
  g_assert (axes[0] || axes[1]);
  return axes[axes[0] == NULL]->filter;
}

/* kernels/arguments.h gives its layout. Across, the spans' first columns only rise or only fall. */
typedef struct {
  GstCudaOpsResizeAxis axis;
  GstCudaOpsSampleType type; /* of the weights */
  guint n_spans, n_slots;
  guint longest; /* every slot has so many weights, a multiple of the lanes */
  GstCudaOpsSpan *spans; /* the weights follow them */
  gsize size; /* of both */
} GstCudaOpsTaps;

void gst_cuda_ops_taps_init (
    GstCudaOpsTaps *self, const GstCudaOpsResizeAxis *axis, GstCudaOpsSampleType type);
void gst_cuda_ops_taps_clear (GstCudaOpsTaps *self);

/* Where the weight of tap @index of @span is among all weights. */
static inline gsize
gst_cuda_ops_taps_place (const GstCudaOpsTaps *self, const GstCudaOpsSpan *span, guint index)
{
  return ((gsize) index / GST_CUDA_OPS_TAP_LANES * self->n_slots + span->slot) *
      GST_CUDA_OPS_TAP_LANES +
      index % GST_CUDA_OPS_TAP_LANES;
}

static inline gpointer
gst_cuda_ops_taps_weights (const GstCudaOpsTaps *self)
{
  return self->spans + self->n_spans;
}

G_END_DECLS
