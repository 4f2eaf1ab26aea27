/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of taps that resizes one axis of a plane, as the host works it out. */

#pragma once

#include "geometry.h"

G_BEGIN_DECLS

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
  return gst_cuda_ops_weight_place (self->n_slots, span->slot, index);
}

static inline gpointer
gst_cuda_ops_taps_weights (const GstCudaOpsTaps *self)
{
  return self->spans + self->n_spans;
}

G_END_DECLS
