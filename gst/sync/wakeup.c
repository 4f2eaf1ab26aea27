/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "wakeup.h"

void
gst_cuda_ops_wakeup_init (GstCudaOpsWakeup *self)
{
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
}

void
gst_cuda_ops_wakeup_clear (GstCudaOpsWakeup *self)
{
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
}

/* One system call is enough for each sleep. */
void
gst_cuda_ops_wakeup_signal (GstCudaOpsWakeup *self)
{
  g_atomic_int_inc (&self->count);
  if (g_atomic_int_compare_and_exchange (&self->sleeping, TRUE, FALSE)) {
    g_mutex_lock (&self->lock);
    g_cond_signal (&self->changed);
    g_mutex_unlock (&self->lock);
  }
}

/* It does not spin first: the thread that would signal often waits for this very core. */
void
gst_cuda_ops_wakeup_wait (GstCudaOpsWakeup *self, gint seen, gint64 end)
{
  g_mutex_lock (&self->lock);
  for (;;) {
    g_atomic_int_set (&self->sleeping, TRUE);
    if (gst_cuda_ops_wakeup_count (self) != seen)
      break;
    if (end < 0)
      g_cond_wait (&self->changed, &self->lock);
    else if (!g_cond_wait_until (&self->changed, &self->lock, end))
      break;
  }
  g_atomic_int_set (&self->sleeping, FALSE);
  g_mutex_unlock (&self->lock);
}
