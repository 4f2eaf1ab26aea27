/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wakes the output thread. It reads the count, looks for work, and if there is none waits for the
 * count to change, so a signal at any moment in between is not lost. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  GMutex lock;
  GCond changed;
  gint count; /* atomic */
  gint sleeping; /* atomic */
} GstCudaOpsWakeup;

void gst_cuda_ops_wakeup_init (GstCudaOpsWakeup *self);
void gst_cuda_ops_wakeup_clear (GstCudaOpsWakeup *self);

void gst_cuda_ops_wakeup_signal (GstCudaOpsWakeup *self);

static inline gint
gst_cuda_ops_wakeup_count (GstCudaOpsWakeup *self)
{
  return g_atomic_int_get (&self->count);
}

/* Waits until the count is no longer @seen, or until the monotonic time @end unless that is -1. */
void gst_cuda_ops_wakeup_wait (GstCudaOpsWakeup *self, gint seen, gint64 end);

G_END_DECLS
