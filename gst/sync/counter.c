/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "counter.h"

/* A smaller error in a timestamp is jitter, as for GStreamer's audio sinks and mixers. */
#define JITTER_LIMIT ((gint64) (40 * GST_MSECOND))

gint64
gst_cuda_ops_scale_signed (gint64 value, guint64 numerator, guint64 denominator)
{
  guint64 scaled = gst_util_uint64_scale_round (ABS (value), numerator, denominator);

  return (value < 0 ? -1 : 1) * (gint64) MIN (scaled, G_MAXINT64 / 4);
}

static gboolean
is_break (const GstCudaOpsCounter *self, gint rate, gint64 error, gboolean discont)
{
  if (ABS (error) <= 1)
    return FALSE;
  if (discont || gst_cuda_ops_scale_signed (ABS (error), GST_SECOND, rate) >= JITTER_LIMIT)
    return TRUE;
  /* Exact timestamps that skip whole buffers mean that those were dropped. */
  return self->punctual && error > 0 && self->last_length > 2 &&
      (error + 1) % self->last_length <= 2;
}

gint64
gst_cuda_ops_counter_add (GstCudaOpsCounter *self, const GstCudaOpsLayout *layout, gint64 stamped,
    gsize size, gboolean discont)
{
  gint64 start = self->expected;

  if (stamped != GST_CUDA_OPS_NO_POSITION) {
    if (!self->following || is_break (self, layout->rate_n, stamped - start, discont))
      start = stamped;
    self->punctual = ABS (stamped - start) <= 1;
  }

  /* A buffer may end inside a sample, so count whole samples of the stream. */
  self->last_length = (gint64) ((self->stray_bytes + size) / layout->size);
  self->stray_bytes = (self->stray_bytes + size) % layout->size;
  self->expected = start + self->last_length;
  self->following = TRUE;
  return start;
}
