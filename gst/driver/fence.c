/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fence.h"

#include "trace.h"

#define SPIN_MICROSECONDS 40
#define MAX_SLEEP_MICROSECONDS 1000

struct _GstCudaOpsFence {
  gint ref_count;
  gint passed; /* atomic */
  gpointer follower; /* atomic */
  GstCudaOpsDevice *device;
  GstCudaOpsEvent event;
};

GstCudaOpsFence *
gst_cuda_ops_fence_new (GstCudaOpsDevice *device, GstCudaOpsStream stream, GError **error)
{
  g_autoptr (GstCudaOpsFence) self = g_new (GstCudaOpsFence, 1);

  *self = (GstCudaOpsFence){ .ref_count = 1,
    .device = gst_cuda_ops_device_ref (device),
    .event = g_async_queue_try_pop (device->spare_events) };
  if ((self->event ||
          GST_CUDA_OPS_CALL (
              device, error, cuEventCreate, &self->event, GST_CU_EVENT_DISABLE_TIMING)) &&
      GST_CUDA_OPS_CALL (device, error, cuEventRecord, self->event, stream))
    return g_steal_pointer (&self);

  /* Without a fence nobody could tell when the memory of that work may be freed. */
  GST_CUDA_OPS_RELEASE (device, cuStreamSynchronize, stream);
  return NULL;
}

GstCudaOpsFence *
gst_cuda_ops_fence_ref (GstCudaOpsFence *self)
{
  g_atomic_int_inc (&self->ref_count);
  return self;
}

void
gst_cuda_ops_fence_unref (GstCudaOpsFence *self)
{
  if (!g_atomic_int_dec_and_test (&self->ref_count))
    return;

  /* A stream that waits for it is not affected when it is recorded again. */
  if (self->event)
    g_async_queue_push (self->device->spare_events, self->event);
  gst_cuda_ops_device_unref (self->device);
  g_free (self);
}

gboolean
gst_cuda_ops_fence_poll (GstCudaOpsFence *self, gboolean *passed, GError **error)
{
  int result;

  *passed = g_atomic_int_get (&self->passed);
  if (*passed)
    return TRUE;

  result = GST_CUDA_OPS_TRY (self->device, cuEventQuery, self->event);
  *passed = result == GST_CUDA_SUCCESS;
  if (*passed)
    g_atomic_int_set (&self->passed, TRUE);
  if (*passed || result == GST_CUDA_ERROR_NOT_READY)
    return TRUE;

  /* If the query alone failed, the work may still be running. */
  GST_CUDA_OPS_RELEASE (self->device, cuEventSynchronize, self->event);
  return gst_cuda_ops_driver_check (result, "cuEventQuery", error);
}

gint64
gst_cuda_ops_poll_interval (gint64 elapsed)
{
  return elapsed < SPIN_MICROSECONDS ? 0 : MIN (elapsed / 8, MAX_SLEEP_MICROSECONDS);
}

gboolean
gst_cuda_ops_fence_wait (GstCudaOpsFence *self, GError **error)
{
  gboolean ok, passed;
  gint64 start;

  if (g_atomic_int_get (&self->passed))
    return TRUE;

  start = g_get_monotonic_time ();
  gst_cuda_ops_trace_begin ("cudaops wait");
  while ((ok = gst_cuda_ops_fence_poll (self, &passed, error)) && !passed) {
    gint64 interval = gst_cuda_ops_poll_interval (g_get_monotonic_time () - start);

    if (interval > 0)
      g_usleep (interval);
  }
  gst_cuda_ops_trace_end ();
  return ok;
}

gboolean
gst_cuda_ops_fence_order (
    GstCudaOpsFence *self, GstCudaOpsDevice *device, GstCudaOpsStream stream, GError **error)
{
  return g_atomic_int_get (&self->passed) ||
      (stream && stream == g_atomic_pointer_get (&self->follower)) ||
      GST_CUDA_OPS_CALL (device, error, cuStreamWaitEvent, stream, self->event, 0);
}

void
gst_cuda_ops_fence_note_follower (GstCudaOpsFence *self, GstCudaOpsStream stream)
{
  if (stream != g_atomic_pointer_get (&self->follower))
    g_atomic_pointer_set (&self->follower, stream);
}
