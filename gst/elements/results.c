/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "results.h"

#include "gst/compat.h"
#include "metas.h"

/* Two jobs overlap the CPU's work with the GPU's. More ride out a late wake-up of the output
 * thread, which matters the more the shorter they are. */
#define MIN_JOBS 2
#define MAX_JOBS 8
#define MAX_HOST_BYTES ((gsize) 32 << 20)
#define MAX_DEVICE_BYTES ((gsize) 512 << 20)

/* Jobs that have been started together count as one, within these. */
#define MAX_RESULTS (4 * GST_CUDA_OPS_MAX_SHARED_JOBS)
#define MAX_SHARED_BYTES ((gsize) 64 << 20)

/* Nothing is gained by spinning while several jobs keep the GPU busy, or for a result that has
 * left.
 */
#define BUSY_POLL_MICROSECONDS 10

/* A result that has left only holds its inputs, which a live source needs no sooner than this. */
#define LIVE_POLL_MICROSECONDS 500

/* One result */

/* Gives @buffer the timestamps and flags of @part. */
static GstBuffer *
stamp (const GstCudaOpsNegotiation *output, GstBuffer *buffer, const GstCudaOpsPart *part)
{
  const gsize scale = part->counts_samples ? output->layout.size : 1;

  GST_BUFFER_PTS (buffer) = part->pts;
  GST_BUFFER_DTS (buffer) = part->dts;
  GST_BUFFER_DURATION (buffer) = part->duration;
  GST_BUFFER_OFFSET (buffer) = part->offset * scale;
  GST_BUFFER_OFFSET_END (buffer) = part->offset_end * scale;

  if (part->source) {
    /* Silence on sink_0 says nothing about the result. */
    gst_buffer_copy_into (buffer, part->source, GST_BUFFER_COPY_FLAGS, 0, -1);
    GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_GAP);
  }
  if (output->layout.planar && output->layout.audio)
    gst_cuda_ops_compat_add_audio_meta (buffer, output->caps, part->samples);
  return buffer;
}

/* Cuts the part at @first_sample from @whole. */
static GstBuffer *
cut (const GstCudaOpsNegotiation *output, GstBuffer *whole, const GstCudaOpsPart *part,
    guint64 first_sample)
{
  const gsize unit = output->layout.size;
  GstBuffer *buffer;

  if (part->samples == 0 || part->samples * unit >= gst_buffer_get_size (whole))
    return gst_buffer_ref (stamp (output, whole, part));
  buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer,
      gst_cuda_ops_memory_slice (
          gst_buffer_peek_memory (whole, 0), first_sample * unit, part->samples * unit));
  return stamp (output, buffer, part);
}

/* A raw buffer may begin inside a sample. An input that has ended has no bytes. */
void
gst_cuda_ops_result_pass_samples (
    GstCudaOpsResult *result, const GstCudaOpsSet *set, const GstCudaOpsNegotiation *output)
{
  const GstCudaOpsFrame *run = set->frames[0];

  for (guint i = 0; run->region.size > 0 && i < set->parts->len; i++) {
    const GstCudaOpsPart *part = gst_cuda_ops_set_part (set, i);
    const gsize size = part->samples * run->layout.size;
    const gboolean is_whole =
        run->layout.audio && part->source && gst_buffer_get_size (part->source) == size;

    g_ptr_array_add (result->buffers,
        is_whole
            ? gst_buffer_ref (part->source)
            : stamp (output, gst_cuda_ops_region_share (&run->region, result->size, size), part));
    result->size += size;
  }
  result->to_host =
      result->buffers->len == 0 || !gst_cuda_ops_buffer_is_on_device (result->buffers->pdata[0]);
}

void
gst_cuda_ops_result_pass_array (
    GstCudaOpsResult *result, const GstCudaOpsFrame *array, const GstCudaOpsSet *set)
{
  result->to_host = TRUE;
  if (set->index > 0)
    return;
  result->size = array->region.size;
  g_ptr_array_add (result->buffers, gst_cuda_ops_region_share (&array->region, 0, result->size));
}

void
gst_cuda_ops_result_cut (GstCudaOpsResult *result, GstBuffer *whole, const GstCudaOpsSet *set,
    const GstCudaOpsNegotiation *output)
{
  guint64 first_sample = 0;

  for (guint i = 0; i < set->parts->len; i++) {
    const GstCudaOpsPart *part = gst_cuda_ops_set_part (set, i);

    g_ptr_array_add (result->buffers, cut (output, whole, part, first_sample));
    first_sample += part->samples;
    /* Planes cannot be joined end to end. */
    result->unfinished = part->unfinished && !output->layout.planar;
  }
}

void
gst_cuda_ops_result_add_metas (GstCudaOpsResult *result, const GstCudaOpsSet *set,
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output)
{
  for (guint i = 0; !request->passes && i < set->parts->len; i++) {
    GstBuffer *source = gst_cuda_ops_set_part (set, i)->source;

    if (source)
      gst_cuda_ops_metas_pass_on (result->buffers->pdata[i], source, request, output);
  }
}

void
gst_cuda_ops_result_set_report (
    GstCudaOpsResult *result, GstCudaOpsReadout *readout, const GstCudaOpsFrame *frame)
{
  result->readout = readout;
  if (!frame || !frame->items)
    return;

  result->source_ids = g_array_new (FALSE, FALSE, sizeof (guint));
  for (guint i = 0; i < frame->items->len; i++)
    g_array_append_vals (
        result->source_ids, &(guint){ gst_cuda_ops_frame_item (frame, i)->source_id }, 1);
}

void
gst_cuda_ops_result_stamp_report (
    GstCudaOpsResult *result, const GstSegment *segment, GstClockTime pts, gint rate)
{
  result->segment = *segment;
  result->timestamp = pts;
  result->rate = rate;
}

/* With the times that lie so many @samples into @result. */
static GstStructure *
report_new (const GstCudaOpsResult *result, guint64 samples)
{
  const GstSegment *segment = &result->segment;
  GstClockTime time = result->timestamp;
  GstClockTime stream_time = GST_CLOCK_TIME_NONE, running_time = GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (time) && result->rate > 0)
    time += gst_util_uint64_scale_round (samples, GST_SECOND, result->rate);
  if (segment->format == GST_FORMAT_TIME) {
    stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time);
    running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, time);
  }
  return gst_structure_new ("cudaops", "timestamp", GST_TYPE_CLOCK_TIME, time, "stream-time",
      GST_TYPE_CLOCK_TIME, stream_time, "running-time", GST_TYPE_CLOCK_TIME, running_time, NULL);
}

void
gst_cuda_ops_post_report (GstElement *element, GstStructure *report)
{
  if (report)
    gst_element_post_message (element, gst_message_new_element (GST_OBJECT (element), report));
}

typedef struct {
  const GstCudaOpsResult *result;
  GstElement *element;
} Posting;

static GstStructure *
begin_window (gpointer posting, guint64 samples)
{
  return report_new (((Posting *) posting)->result, samples);
}

static void
post_window (gpointer posting, GstStructure *report)
{
  gst_cuda_ops_post_report (((Posting *) posting)->element, report);
}

static void
clear_report (GstCudaOpsResult *result)
{
  g_clear_pointer (&result->readout, gst_cuda_ops_readout_free);
  g_clear_pointer (&result->reading, gst_cuda_ops_reading_free);
  g_clear_pointer (&result->source_ids, g_array_unref);
}

gboolean
gst_cuda_ops_result_post_report (GstCudaOpsResult *result, GstElement *element, GError **error)
{
  static const GstCudaOpsMeterFuncs funcs = { begin_window, post_window };
  const GArray *ids = result->source_ids;

  if (result->reading &&
      !gst_cuda_ops_meter_add (
          result->meter, result->reading, &funcs, &(Posting){ result, element }, error))
    return FALSE;

  for (guint i = 0; result->readout && i < (ids ? ids->len : 1); i++) {
    g_autoptr (GstStructure) fields = report_new (result, 0);

    if (ids)
      gst_structure_set (fields, "source-id", G_TYPE_UINT, g_array_index (ids, guint, i), NULL);
    if (!gst_cuda_ops_readout_fill (result->readout, i, fields, error))
      return FALSE;
    gst_cuda_ops_post_report (element, g_steal_pointer (&fields));
  }
  clear_report (result);
  return TRUE;
}

/* The queue */

GstCudaOpsResult *
gst_cuda_ops_results_new_result (GstCudaOpsResults *self, guint most)
{
  GList *link = g_queue_pop_head_link (&self->spare);
  GstCudaOpsResult *result = link ? link->data : g_new (GstCudaOpsResult, 1);
  GPtrArray *buffers = link ? result->buffers : g_ptr_array_new ();

  *result = (GstCudaOpsResult){ .link.data = result,
    .buffers = buffers,
    .may_wait = self->n_deferred + 2 <= MIN (most, MAX_SHARED_BYTES / MAX (self->last_size, 1)) };
  return result;
}

void
gst_cuda_ops_results_recycle (GstCudaOpsResults *self, GstCudaOpsResult *result)
{
  gst_cuda_ops_task_clear (&result->task);
  clear_report (result);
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
gst_cuda_ops_results_start_deferred (GstCudaOpsResults *self, GstCudaOpsBackend *backend)
{
  if (self->n_deferred == 0)
    return FALSE;
  backend->flush (backend);
  self->n_deferred = 0;
  return TRUE;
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
gst_cuda_ops_results_next_poll (const GstCudaOpsResults *self, gboolean live)
{
  const GstCudaOpsResult *oldest = self->queue.head->data;
  gint64 now, interval;

  /* A short job is done by now, and finding that out spares a wake-up. */
  if (!oldest->polled || self->n_deferred > 0)
    return 0;

  now = g_get_monotonic_time ();
  interval = gst_cuda_ops_poll_interval (now - self->waiting_since);
  if (self->queue.length > MIN_JOBS || oldest->fenced)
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
