/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the samples of a stream. Timestamps correct the count only where they show a real break,
 * so that neither jitter nor the cutting of buffers moves a sample. */

#pragma once

#include "gst/format/layout.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_NO_POSITION G_MININT64

/* All zeros starts at sample 0, or at the first timestamp. */
typedef struct {
  gboolean following;
  gint64 expected; /* of the next buffer, if it follows on */
  gint64 last_length;
  gsize stray_bytes; /* after the last whole sample */
  gboolean punctual; /* the last timestamp was just as expected */
} GstCudaOpsCounter;

/* Counts a buffer of @size bytes whose timestamp says sample @stamped, or
 * GST_CUDA_OPS_NO_POSITION. Returns the sample in which it starts. */
gint64 gst_cuda_ops_counter_add (GstCudaOpsCounter *self, const GstCudaOpsLayout *layout,
    gint64 stamped, gsize size, gboolean discont);

/* @value * @numerator / @denominator, rounded, and small enough to be added to another. */
gint64 gst_cuda_ops_scale_signed (gint64 value, guint64 numerator, guint64 denominator);

G_END_DECLS
