/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "taps.h"

#include <string.h>

#define LANES GST_CUDA_OPS_TAP_LANES

gboolean
gst_cuda_ops_resize_axis_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b,
             G_STRUCT_OFFSET (GstCudaOpsResizeAxis, output_is_cosited) + sizeof (gboolean)) == 0;
}

/* Gives the filter of each slot too. */
static void
find_spans (GstCudaOpsTaps *self, GstCudaOpsPixelFilter *filters)
{
  const GstCudaOpsResizeAxis *axis = &self->axis;
  GstCudaOpsPillowWalk walk = { 0 };

  for (guint pixel = 0; pixel < self->n_spans; pixel++) {
    GstCudaOpsSpan *span = &self->spans[pixel];

    if (pixel & axis->shared_bit) {
      *span = self->spans[pixel - axis->shared_bit];
    } else if (!gst_cuda_ops_axis_has_bars_at (axis, pixel)) {
      filters[self->n_slots] = gst_cuda_ops_pixel_filter (axis, pixel, &walk);
      *span = gst_cuda_ops_pixel_span (axis, &filters[self->n_slots], (gint) self->n_slots);
      self->n_slots++;
    }
    self->longest = MAX (self->longest, GST_ROUND_UP_N ((guint) span->count, LANES));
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

void
gst_cuda_ops_taps_init (
    GstCudaOpsTaps *self, const GstCudaOpsResizeAxis *axis, GstCudaOpsSampleType type)
{
  g_autofree GstCudaOpsPixelFilter *filters = g_new0 (GstCudaOpsPixelFilter, axis->output_size);
  gsize bytes;

  *self = (GstCudaOpsTaps){ *axis, type, axis->output_size,
    .spans = g_new0 (GstCudaOpsSpan, axis->output_size) };
  find_spans (self, filters);

  bytes = (gsize) self->longest * self->n_slots * gst_cuda_ops_samples[type].size;
  self->size = self->n_spans * sizeof *self->spans + bytes;
  self->spans = g_realloc (self->spans, self->size);
  memset (gst_cuda_ops_taps_weights (self), 0, bytes);
  for (guint pixel = 0; pixel < self->n_spans; pixel++) {
    const GstCudaOpsSpan span = self->spans[pixel];

    if (span.count > 0 && !(pixel & axis->shared_bit)) {
      gst_cuda_ops_write_weights (axis->filter, &filters[span.slot], span,
          gst_cuda_ops_taps_weights (self), self->n_slots, type == GST_CUDA_OPS_FLOAT64);
    }
  }
}

void
gst_cuda_ops_taps_clear (GstCudaOpsTaps *self)
{
  g_free (self->spans);
}
