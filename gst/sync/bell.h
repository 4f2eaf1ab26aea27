/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wakes the output thread. It reads the count, looks for work, and if there is none waits for the
 * count to change, so a ring at any moment in between is not lost. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  GMutex lock;
  GCond rung;
  gint count; /* atomic */
  gint sleeping; /* atomic */
} GstCudaOpsBell;

void gst_cuda_ops_bell_init (GstCudaOpsBell *self);
void gst_cuda_ops_bell_clear (GstCudaOpsBell *self);

void gst_cuda_ops_bell_ring (GstCudaOpsBell *self);

static inline gint
gst_cuda_ops_bell_count (GstCudaOpsBell *self)
{
  return g_atomic_int_get (&self->count);
}

/* Waits until the count is no longer @seen, or until the monotonic time @end unless that is -1. */
void gst_cuda_ops_bell_wait (GstCudaOpsBell *self, gint seen, gint64 end);

G_END_DECLS
