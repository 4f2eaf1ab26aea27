/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "output.h"

#include "gst/sync/chunks.h"

/* A downstream that takes longer for a buffer gains nothing from shared launches, and would only
 * see changes of properties late. */
#define QUICK_PUSH_MICROSECONDS 200

void
gst_cuda_ops_output_init (GstCudaOpsOutput *self, GstPad *src, GstCudaOpsProgress *progress)
{
  *self = (GstCudaOpsOutput){ src, progress };
  g_atomic_int_set (&progress->writes_npy, FALSE);
}

void
gst_cuda_ops_output_start_deferred (GstCudaOpsOutput *self)
{
  if (self->results.n_deferred > 0)
    self->backend->flush (self->backend);
  self->results.n_deferred = 0;
}

void
gst_cuda_ops_output_discard (GstCudaOpsOutput *self)
{
  gst_cuda_ops_output_start_deferred (self);
  gst_cuda_ops_results_discard (&self->results);
  g_clear_pointer (&self->unfinished, gst_buffer_unref);
  gst_cuda_ops_finale_clear (&self->finale);
}

void
gst_cuda_ops_output_reset (GstCudaOpsOutput *self)
{
  gst_cuda_ops_output_discard (self);
  self->has_segment = self->has_pushed = FALSE;
  self->npy = (GstCudaOpsNpyWriter){ 0 };
}

void
gst_cuda_ops_output_clear (GstCudaOpsOutput *self)
{
  gst_cuda_ops_output_discard (self);
  gst_cuda_ops_results_clear (&self->results);
  gst_cuda_ops_negotiation_clear (&self->negotiation);
}

void
gst_cuda_ops_output_set_format (GstCudaOpsOutput *self, GstCaps *caps, const GstCudaOpsLayout *main,
    const GstCudaOpsShape *shape, gboolean passes)
{
  gst_cuda_ops_negotiation_set_passes (&self->negotiation, passes);
  if (gst_cuda_ops_negotiation_set_format (&self->negotiation, caps, main, shape))
    gst_cuda_ops_progress_set_unit (
        self->progress, gst_cuda_ops_negotiation_unit (&self->negotiation));
}

/* Buffers */

void
gst_cuda_ops_output_detach (GstCudaOpsOutput *self)
{
  if (!gst_cuda_ops_domain_for_caps (self->negotiation.caps)->feature)
    self->finale.frame = gst_cuda_ops_buffer_detach (self->finale.frame);
}

/* Position queries see a buffer before downstream does. */
static GstFlowReturn
push (GstCudaOpsOutput *self, GstBuffer *buffer)
{
  gst_cuda_ops_progress_add_buffer (self->progress, buffer);
  self->has_pushed = TRUE;
  if (self->negotiation.is_npy)
    self->npy.bytes += gst_buffer_get_size (buffer);
  return gst_pad_push (self->src, buffer);
}

/* Takes @rest. It happens only where an input ends or changes inside a buffer of the lead, so the
 * CPU copies the two into one memory. */
static GstBuffer *
join (GstCudaOpsOutput *self, GstBuffer *rest, GError **error)
{
  GstClockTime duration = GST_BUFFER_DURATION (rest);
  guint64 offset_end = GST_BUFFER_OFFSET_END (rest);
  g_autoptr (GstBuffer) both = gst_buffer_append (g_steal_pointer (&self->unfinished), rest);
  gsize size = gst_buffer_get_size (both);
  GstCudaOpsFrame *frame = gst_cuda_ops_frame_new (&self->negotiation.layout);
  g_autoptr (GstBuffer) whole = gst_cuda_ops_negotiation_alloc (
      &self->negotiation, self->backend, NULL, size / self->negotiation.layout.size, frame, error);
  GstMapInfo map;

  gst_cuda_ops_frame_unref (frame);
  if (!whole ||
      !gst_cuda_ops_map_memory (gst_buffer_peek_memory (whole, 0), &map, GST_MAP_WRITE, error))
    return NULL;
  gst_buffer_extract (both, 0, map.data, size);
  gst_memory_unmap (map.memory, &map);

  gst_buffer_copy_into (whole, both, GST_BUFFER_COPY_METADATA, 0, -1);
  if (GST_BUFFER_DURATION_IS_VALID (whole) && GST_CLOCK_TIME_IS_VALID (duration))
    GST_BUFFER_DURATION (whole) += duration;
  GST_BUFFER_OFFSET_END (whole) = offset_end;
  return g_steal_pointer (&whole);
}

static GstFlowReturn
push_result (GstCudaOpsOutput *self, GstCudaOpsResult *result, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;
  GPtrArray *buffers = result->buffers;
  const gint64 start = result->fenced && buffers->len > 0 ? g_get_monotonic_time () : 0;

  if (result->report &&
      !gst_cuda_ops_report_post (result->report, GST_PAD_PARENT (self->src), error))
    return GST_FLOW_ERROR;
  g_clear_pointer (&result->report, gst_cuda_ops_report_free);

  for (guint i = 0; flow == GST_FLOW_OK && i < buffers->len; i++) {
    GstBuffer *buffer = g_steal_pointer (&buffers->pdata[i]);

    if (self->unfinished && !(buffer = join (self, buffer, error)))
      return GST_FLOW_ERROR;
    if (result->unfinished && i == buffers->len - 1)
      self->unfinished = buffer;
    else if (self->negotiation.only_last)
      gst_cuda_ops_finale_hold (&self->finale, self->src, buffer);
    else
      flow = push (self, buffer);
  }
  if (flow == GST_FLOW_OK)
    g_ptr_array_set_size (buffers, 0);
  if (start > 0) {
    self->quick_pushes = g_get_monotonic_time () - start < QUICK_PUSH_MICROSECONDS
        ? MIN (self->quick_pushes + 1, GST_CUDA_OPS_MAX_SHARED_JOBS)
        : 0;
  }
  return flow;
}

GstFlowReturn
gst_cuda_ops_output_deliver (GstCudaOpsOutput *self, gboolean wait, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;

  gst_cuda_ops_output_start_deferred (self);
  while (flow == GST_FLOW_OK && self->results.queue.length > 0) {
    GstCudaOpsResult *result = NULL;

    if (!gst_cuda_ops_results_pop_done (&self->results, wait, &result, error))
      flow = GST_FLOW_ERROR;
    if (!result)
      break;
    flow = push_result (self, result, error);
    gst_cuda_ops_results_recycle (&self->results, result);
  }

  /* Such memory carries its fence, for the next user to wait on. */
  for (GList *link = self->results.queue.head; flow == GST_FLOW_OK && link; link = link->next) {
    GstCudaOpsResult *result = link->data;

    if (!result->fenced || result->task.error)
      break;
    if (result->buffers->len > 0)
      flow = push_result (self, result, error);
  }

  if (flow != GST_FLOW_OK)
    gst_cuda_ops_output_discard (self);
  return flow;
}

static GstFlowReturn
deliver_all (GstCudaOpsOutput *self, GError **error)
{
  GstFlowReturn flow = gst_cuda_ops_output_deliver (self, TRUE, error);

  return self->unfinished ? push (self, g_steal_pointer (&self->unfinished)) : flow;
}

/* The header of a .npy file counts the @bytes that are known to follow. */
static GstFlowReturn
ensure_header (GstCudaOpsOutput *self, gsize bytes, GError **error)
{
  GstCudaOpsNpyHeader header;

  if (!self->negotiation.is_npy)
    return GST_FLOW_OK;
  header = gst_cuda_ops_negotiation_npy_header (&self->negotiation);
  if (bytes > 0)
    gst_cuda_ops_npy_header_set_count (
        &header, bytes / gst_cuda_ops_encoding_size (&header.encoding));
  return gst_cuda_ops_npy_writer_begin (&self->npy, self->src, &header, error);
}

GstFlowReturn
gst_cuda_ops_output_finish (GstCudaOpsOutput *self, GError **error)
{
  GstFlowReturn flow = deliver_all (self, error);
  g_autoptr (GstBuffer) last = NULL;

  if (!self->finale.frame)
    return flow;

  last = gst_cuda_ops_negotiation_fetch_last (
      &self->negotiation, self->backend, g_steal_pointer (&self->finale.frame), error);
  flow = last ? ensure_header (self, gst_buffer_get_size (last), error) : GST_FLOW_ERROR;
  return flow == GST_FLOW_OK ? push (self, g_steal_pointer (&last)) : flow;
}

/* A drain query would also wait for an appsink's reader, who may be waiting for the bus. */
void
gst_cuda_ops_output_await_downstream (GstCudaOpsOutput *self)
{
  g_autoptr (GstQuery) query = NULL;

  if (self->has_pushed) {
    query = gst_query_new_custom (
        GST_QUERY_MAKE_TYPE (0xfc0da, GST_QUERY_TYPE_DOWNSTREAM | GST_QUERY_TYPE_SERIALIZED),
        gst_structure_new_empty ("GstCudaOpsDelivered"));
    gst_pad_peer_query (self->src, query);
  }
}

/* Events */

static gboolean
has_sent (GstCudaOpsOutput *self, GstEventType type)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (self->src, type, 0);

  return event != NULL;
}

static void
ensure_stream_start (GstCudaOpsOutput *self)
{
  if (!has_sent (self, GST_EVENT_STREAM_START)) {
    g_autofree gchar *id = g_strdup_printf ("cudaops-%08x", g_random_int ());

    gst_pad_push_event (self->src, gst_event_new_stream_start (id));
  }
}

static void
send_segment (GstCudaOpsOutput *self, const GstSegment *segment, guint32 seqnum)
{
  GstEvent *event = gst_event_new_segment (segment);

  gst_cuda_ops_progress_set_segment (self->progress, segment);
  if (seqnum != GST_SEQNUM_INVALID)
    gst_event_set_seqnum (event, seqnum);
  /* In a file, a later one would move the place of writing. */
  if (self->npy.header_size > 0)
    gst_event_unref (event);
  else
    gst_pad_push_event (self->src, event);
  self->has_segment = TRUE;
}

static void
ensure_segment (GstCudaOpsOutput *self)
{
  GstSegment segment;

  if (self->has_segment)
    return;
  ensure_stream_start (self);
  gst_segment_init (&segment, self->negotiation.main_caps ? GST_FORMAT_TIME : GST_FORMAT_BYTES);
  send_segment (self, &segment, GST_SEQNUM_INVALID);
}

static gboolean
negotiate (GstCudaOpsOutput *self, GError **error)
{
  gboolean done;

  ensure_stream_start (self);
  done = gst_cuda_ops_negotiation_run (
      &self->negotiation, self->src, self->backend, self->memory, error);
  g_atomic_int_set (&self->progress->writes_npy, self->negotiation.is_npy);
  return done;
}

/* A segment of raw bytes counts those of the output, whose samples may have another size. */
static void
follow_segment (GstCudaOpsOutput *self, GstEvent *event)
{
  const GstCudaOpsLayout *main = &self->negotiation.main;
  gsize unit = gst_cuda_ops_negotiation_unit (&self->negotiation);
  GstSegment segment;

  gst_event_copy_segment (event, &segment);
  if (segment.format == GST_FORMAT_BYTES && main->family == GST_CUDA_OPS_FAMILY_RAW &&
      unit != main->size) {
    guint64 *fields[] = { &segment.base, &segment.offset, &segment.start, &segment.stop,
      &segment.time, &segment.position, &segment.duration };

    for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
      if (*fields[i] != G_MAXUINT64)
        *fields[i] = *fields[i] / main->size * unit;
    }
  }
  send_segment (self, &segment, gst_event_get_seqnum (event));
}

GstFlowReturn
gst_cuda_ops_output_prepare (GstCudaOpsOutput *self, GError **error)
{
  if (self->negotiation.only_last && !gst_cuda_ops_layout_has_frames (&self->negotiation.main)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "emit=last gives the final frame, but sink_0 has samples and no frames. Cut them into "
        "frames with rawvideoparse or tensor caps, or set emit=all.");
    return GST_FLOW_ERROR;
  }
  if (!self->negotiation.done || gst_pad_needs_reconfigure (self->src)) {
    GstFlowReturn flow = deliver_all (self, error);

    if (flow != GST_FLOW_OK)
      return flow;
    gst_buffer_replace (&self->finale.frame, NULL);
    if (!negotiate (self, error))
      return GST_FLOW_ERROR;
  }
  if (self->finale.segment) {
    follow_segment (self, self->finale.segment);
    gst_cuda_ops_finale_clear (&self->finale);
  }
  ensure_segment (self);
  return self->negotiation.only_last ? GST_FLOW_OK : ensure_header (self, 0, error);
}

gchar *
gst_cuda_ops_output_close (GstCudaOpsOutput *self)
{
  if (self->npy.header_size == 0 && self->negotiation.done)
    ensure_header (self, 0, NULL);
  return gst_cuda_ops_npy_writer_end (&self->npy, self->src);
}

GstFlowReturn
gst_cuda_ops_output_follow_event (GstCudaOpsOutput *self, GstEvent *event, GError **error)
{
  GstEventType type = GST_EVENT_TYPE (event);

  /* The stream of a loop has no other end than that of each lap. */
  if (type == GST_EVENT_SEGMENT_DONE && self->finale.frame) {
    GstFlowReturn flow = gst_cuda_ops_output_finish (self, error);

    if (flow != GST_FLOW_OK)
      return flow;
  }
  if (gst_cuda_ops_finale_postpones (&self->finale, event))
    return GST_FLOW_OK;

  if (type != GST_EVENT_STREAM_START)
    ensure_stream_start (self);
  if (type == GST_EVENT_GAP || type == GST_EVENT_SEGMENT_DONE)
    ensure_segment (self);

  if (type == GST_EVENT_CAPS)
    return negotiate (self, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
  if (type == GST_EVENT_SEGMENT) {
    gst_cuda_ops_finale_clear (&self->finale);
    follow_segment (self, event);
  } else {
    gst_pad_push_event (self->src, gst_event_ref (event));
  }
  return GST_FLOW_OK;
}

void
gst_cuda_ops_output_send_eos (GstCudaOpsOutput *self)
{
  GstEvent *eos = gst_event_new_eos ();
  g_autoptr (GstEvent) segment = NULL;

  ensure_segment (self);
  segment = gst_pad_get_sticky_event (self->src, GST_EVENT_SEGMENT, 0);
  if (segment)
    gst_event_set_seqnum (eos, gst_event_get_seqnum (segment));
  gst_pad_push_event (self->src, eos);
}
