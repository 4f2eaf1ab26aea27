/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bell.h"

void
gst_cuda_ops_bell_init (GstCudaOpsBell *self)
{
  g_mutex_init (&self->lock);
  g_cond_init (&self->rung);
}

void
gst_cuda_ops_bell_clear (GstCudaOpsBell *self)
{
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->rung);
}

void
gst_cuda_ops_bell_ring (GstCudaOpsBell *self)
{
  g_atomic_int_inc (&self->count);
  if (g_atomic_int_get (&self->sleeping)) {
    g_mutex_lock (&self->lock);
    g_cond_signal (&self->rung);
    g_mutex_unlock (&self->lock);
  }
}

/* It does not spin first: the thread that would ring often waits for this very core. */
void
gst_cuda_ops_bell_wait (GstCudaOpsBell *self, gint seen, gint64 end)
{
  g_mutex_lock (&self->lock);
  g_atomic_int_set (&self->sleeping, TRUE);
  while (gst_cuda_ops_bell_count (self) == seen) {
    if (end < 0)
      g_cond_wait (&self->rung, &self->lock);
    else if (!g_cond_wait_until (&self->rung, &self->lock, end))
      break;
  }
  g_atomic_int_set (&self->sleeping, FALSE);
  g_mutex_unlock (&self->lock);
}
