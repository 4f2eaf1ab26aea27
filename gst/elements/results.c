/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "results.h"

/* Two jobs overlap the CPU's work with the GPU's. More ride out a late wake-up of the output
 * thread, which matters the more the shorter they are. */
#define MIN_JOBS 2
#define MAX_JOBS 8
#define MAX_HOST_BYTES ((gsize) 32 << 20)
#define MAX_DEVICE_BYTES ((gsize) 512 << 20)

/* Jobs that have been started together count as one, within these. */
#define MAX_RESULTS (4 * GST_CUDA_OPS_MAX_SHARED_JOBS)
#define MAX_SHARED_BYTES ((gsize) 64 << 20)

/* With several jobs queued the GPU stays busy, and nothing is gained by spinning. */
#define BUSY_POLL_MICROSECONDS 10

/* A result that has left only holds its inputs, which a live source needs no sooner than this. */
#define LIVE_POLL_MICROSECONDS 500

GstCudaOpsResult *
gst_cuda_ops_results_new_result (GstCudaOpsResults *self)
{
  GList *link = g_queue_pop_head_link (&self->spare);
  GstCudaOpsResult *result = link ? link->data : g_new (GstCudaOpsResult, 1);
  GPtrArray *buffers = link ? result->buffers : g_ptr_array_new ();

  *result = (GstCudaOpsResult){ .link.data = result, .buffers = buffers };
  return result;
}

void
gst_cuda_ops_results_recycle (GstCudaOpsResults *self, GstCudaOpsResult *result)
{
  gst_cuda_ops_task_clear (&result->task);
  g_clear_pointer (&result->report, gst_cuda_ops_report_free);
  for (guint i = 0; i < result->buffers->len; i++)
    g_clear_pointer ((GstBuffer **) &result->buffers->pdata[i], gst_buffer_unref);
  g_ptr_array_set_size (result->buffers, 0);
  g_queue_push_head_link (&self->spare, &result->link);
}

void
gst_cuda_ops_results_add (GstCudaOpsResults *self, GstCudaOpsResult *result)
{
  if (g_queue_is_empty (&self->queue) && result->task.fence)
    self->waiting_since = g_get_monotonic_time ();
  *(result->to_host ? &self->host_bytes : &self->device_bytes) += result->size;
  g_queue_push_tail_link (&self->queue, &result->link);

  result->joined = self->n_deferred > 0;
  self->n_jobs += !result->joined;
  self->n_deferred = result->task.deferred ? self->n_deferred + 1 : 0;
  self->last_size = result->size;
}

gboolean
gst_cuda_ops_results_may_defer (const GstCudaOpsResults *self, guint most)
{
  return self->n_deferred + 2 <= MIN (most, MAX_SHARED_BYTES / MAX (self->last_size, 1));
}

static GstCudaOpsResult *
pop (GstCudaOpsResults *self)
{
  GstCudaOpsResult *result = g_queue_pop_head_link (&self->queue)->data;
  const GstCudaOpsResult *next = g_queue_peek_head (&self->queue);

  *(result->to_host ? &self->host_bytes : &self->device_bytes) -= result->size;
  self->n_jobs -= !result->joined;
  if (next && !next->joined)
    self->waiting_since = g_get_monotonic_time ();
  return result;
}

gboolean
gst_cuda_ops_results_are_full (const GstCudaOpsResults *self)
{
  return self->n_deferred == 0 &&
      (self->n_jobs >= MAX_JOBS || self->queue.length >= MAX_RESULTS ||
          (self->n_jobs >= MIN_JOBS &&
              (self->host_bytes >= MAX_HOST_BYTES || self->device_bytes >= MAX_DEVICE_BYTES)));
}

gboolean
gst_cuda_ops_results_pop_done (
    GstCudaOpsResults *self, gboolean wait, GstCudaOpsResult **result, GError **error)
{
  GstCudaOpsResult *oldest = g_queue_peek_head (&self->queue);
  gboolean done = TRUE;

  /* It has only just been started, and may leave before the driver is asked. */
  if (!wait && oldest->task.fence && oldest->fenced && oldest->buffers->len > 0 &&
      !oldest->task.error)
    return TRUE;
  oldest->polled = TRUE;
  if (!wait && oldest->task.fence && !gst_cuda_ops_fence_poll (oldest->task.fence, &done, error))
    return FALSE;
  if (!done)
    return TRUE;
  if (!gst_cuda_ops_task_finish (&oldest->task, error))
    return FALSE;

  /* Upstream gets its buffers back before downstream can block. */
  *result = pop (self);
  gst_cuda_ops_task_clear (&oldest->task);
  return TRUE;
}

gint64
gst_cuda_ops_results_next_poll (GstCudaOpsResults *self, gboolean live)
{
  const GstCudaOpsResult *oldest = g_queue_peek_head (&self->queue);
  gint64 now, interval;

  if (!oldest)
    return -1;
  /* A short job is done by now, and finding that out spares a wake-up. */
  if (!oldest->polled)
    return 0;

  now = g_get_monotonic_time ();
  interval = gst_cuda_ops_poll_interval (now - self->waiting_since);
  if (self->queue.length > MIN_JOBS || self->host_bytes == 0)
    interval = MAX (interval, BUSY_POLL_MICROSECONDS);
  if (live && self->n_jobs == 1 && oldest->fenced)
    interval = MAX (interval, LIVE_POLL_MICROSECONDS);
  return interval > 0 ? now + interval : 0;
}

void
gst_cuda_ops_results_discard (GstCudaOpsResults *self)
{
  while (!g_queue_is_empty (&self->queue))
    gst_cuda_ops_results_recycle (self, pop (self));
}

void
gst_cuda_ops_results_clear (GstCudaOpsResults *self)
{
  gst_cuda_ops_results_discard (self);
  while (!g_queue_is_empty (&self->spare)) {
    GstCudaOpsResult *result = g_queue_pop_head_link (&self->spare)->data;

    g_ptr_array_unref (result->buffers);
    g_free (result);
  }
}
