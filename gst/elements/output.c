/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "output.h"

#include "gst/format/caps.h"
#include "gst/memory/detach.h"
#include "gst/sync/counter.h"

/* A downstream that takes longer for a buffer gains nothing from shared launches, and would only
 * see changes of properties late. */
#define QUICK_PUSH_MICROSECONDS 200

void
gst_cuda_ops_output_init (GstCudaOpsOutput *self, GstPad *src, GstCudaOpsBackendChoice *choice,
    GstCudaOpsProgress *progress)
{
  *self = (GstCudaOpsOutput){ src, choice, progress, .meter = gst_cuda_ops_meter_new () };
  g_atomic_int_set (&progress->writes_npy, FALSE);
}

void
gst_cuda_ops_output_configure (GstCudaOpsOutput *self, const GstCudaOpsSettings *settings)
{
  gst_cuda_ops_negotiation_configure (&self->negotiation, settings);
  self->quick_pushes = 0;
}

/* Whoever gets a result finds it counted. */
static void
start_deferred (GstCudaOpsOutput *self)
{
  if (gst_cuda_ops_results_start_deferred (&self->results, self->choice->backend))
    gst_cuda_ops_backend_choice_publish_stats (self->choice);
}

static void
discard_results (GstCudaOpsOutput *self)
{
  start_deferred (self);
  gst_cuda_ops_meter_rewind (self->meter);
  gst_cuda_ops_results_discard (&self->results);
  g_clear_pointer (&self->unfinished, gst_buffer_unref);
}

static void
held_frame_clear (GstCudaOpsHeldFrame *self)
{
  gst_buffer_replace (&self->buffer, NULL);
  gst_event_replace (&self->next_segment, NULL);
  gst_caps_replace (&self->caps, NULL);
  self->fetched = FALSE;
}

void
gst_cuda_ops_output_discard (GstCudaOpsOutput *self)
{
  discard_results (self);
  held_frame_clear (&self->held);
  gst_cuda_ops_progress_set_under_way (self->progress);
}

void
gst_cuda_ops_output_reset (GstCudaOpsOutput *self)
{
  gst_cuda_ops_output_discard (self);
  self->has_segment = self->has_header = self->has_pushed = self->discont = FALSE;
  self->npy = (GstCudaOpsNpyWriter){ 0 };
  gst_cuda_ops_meter_free (self->meter);
  self->meter = gst_cuda_ops_meter_new ();
}

void
gst_cuda_ops_output_clear (GstCudaOpsOutput *self)
{
  gst_cuda_ops_output_discard (self);
  gst_cuda_ops_results_clear (&self->results);
  gst_cuda_ops_meter_free (self->meter);
  gst_event_replace (&self->orientation, NULL);
  gst_cuda_ops_negotiation_clear (&self->negotiation);
}

void
gst_cuda_ops_output_detach (GstCudaOpsOutput *self)
{
  GstCudaOpsHeldFrame *held = &self->held;

  if (!gst_cuda_ops_domain_for_caps (held->fetched ? held->caps : self->negotiation.caps)->feature)
    held->buffer = gst_cuda_ops_buffer_detach (held->buffer);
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

/* A segment of raw bytes counts those of the output, whose samples may have another size. */
static void
follow_segment (GstCudaOpsOutput *self, GstEvent *event)
{
  const GstCudaOpsLayout *main = &self->negotiation.main;
  const guint decimation = MAX (self->negotiation.shape.decimation, 1);
  gsize unit = gst_cuda_ops_negotiation_unit (&self->negotiation);
  GstSegment segment;

  gst_event_copy_segment (event, &segment);
  if (segment.format == GST_FORMAT_BYTES && main->family == GST_CUDA_OPS_FAMILY_RAW &&
      (unit != main->size || decimation > 1)) {
    guint64 *fields[] = { &segment.base, &segment.offset, &segment.start, &segment.stop,
      &segment.time, &segment.position, &segment.duration };

    for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
      if (*fields[i] != G_MAXUINT64)
        *fields[i] = gst_cuda_ops_count_decimated (*fields[i] / main->size, 0, decimation) * unit;
    }
  }
  send_segment (self, &segment, gst_event_get_seqnum (event));
}

/* Video that leaves as a tensor or an array has been turned, and must not be again. */
static gboolean
turns_upright (const GstCudaOpsOutput *self)
{
  return self->negotiation.main.video && !self->negotiation.layout.video;
}

static void
send_orientation (GstCudaOpsOutput *self)
{
  GstTagList *tags;

  gst_event_parse_tag (self->orientation, &tags);
  tags = gst_tag_list_copy (tags);
  self->is_upright = turns_upright (self);
  if (self->is_upright)
    gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
  gst_pad_push_event (self->src, gst_event_new_tag (tags));
}

static gboolean
names_orientation (GstEvent *event)
{
  GstTagList *tags;

  if (GST_EVENT_TYPE (event) != GST_EVENT_TAG)
    return FALSE;
  gst_event_parse_tag (event, &tags);
  return gst_tag_list_get_tag_size (tags, GST_TAG_IMAGE_ORIENTATION) > 0;
}

/* Buffers */

/* Position queries see a buffer before downstream does. */
static GstFlowReturn
push (GstCudaOpsOutput *self, GstBuffer *buffer, gboolean is_npy, GError **error)
{
  const gboolean is_first = !self->has_pushed;
  GstFlowReturn flow;

  gst_cuda_ops_progress_add_buffer (self->progress, buffer);
  self->has_pushed = TRUE;
  flow = is_npy ? gst_cuda_ops_npy_writer_push (&self->npy, self->src, buffer, error)
                : gst_pad_push (self->src, buffer);
  if (is_first)
    gst_cuda_ops_progress_set_under_way (self->progress);
  return flow;
}

/* Takes @buffer, and sends a gap in its place, on which sinks preroll. That has no length, since
 * the frame may yet be the one that is sent. */
static void
hold (GstCudaOpsOutput *self, GstBuffer *buffer)
{
  GstClockTime time = GST_BUFFER_PTS_IS_VALID (buffer) ? GST_BUFFER_PTS (buffer) : 0;

  if (self->held.next_segment)
    follow_segment (self, self->held.next_segment);
  held_frame_clear (&self->held);
  self->held.buffer = buffer;
  gst_pad_push_event (self->src, gst_event_new_gap (time, 0));
  gst_cuda_ops_progress_set_under_way (self->progress);
}

/* Makes the held frame ready to leave, whatever is negotiated after it. */
static gboolean
fetch_held (GstCudaOpsOutput *self, GError **error)
{
  GstCudaOpsHeldFrame *held = &self->held;

  if (!held->buffer || held->fetched)
    return TRUE;

  held->buffer = gst_cuda_ops_negotiation_fetch_last (
      &self->negotiation, self->choice->backend, held->buffer, error);
  held->fetched = TRUE;
  held->caps = gst_pad_get_current_caps (self->src);
  held->is_npy = self->negotiation.is_npy;
  if (held->is_npy)
    held->header = gst_cuda_ops_negotiation_npy_header (&self->negotiation);
  return held->buffer != NULL;
}

static GstFlowReturn
push_held (GstCudaOpsOutput *self, GError **error)
{
  GstCudaOpsHeldFrame *held = &self->held;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (self->src);
  g_autoptr (GstBuffer) buffer = NULL;
  GstFlowReturn flow = GST_FLOW_OK;

  if (!fetch_held (self, error))
    return GST_FLOW_ERROR;
  buffer = g_steal_pointer (&held->buffer);

  if (held->caps && caps && !gst_caps_is_equal (held->caps, caps)) {
    gst_pad_push_event (self->src, gst_event_new_caps (held->caps));
    gst_pad_mark_reconfigure (self->src);
  }
  if (held->is_npy) {
    flow = gst_cuda_ops_npy_writer_begin (
        &self->npy, self->src, &held->header, (gint64) gst_buffer_get_size (buffer), error);
  }
  return flow == GST_FLOW_OK ? push (self, g_steal_pointer (&buffer), held->is_npy, error) : flow;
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
  g_autoptr (GstBuffer) whole = gst_cuda_ops_negotiation_alloc (&self->negotiation,
      self->choice->backend, NULL, size / self->negotiation.layout.size, frame, error);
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
  const gint64 start =
      gst_cuda_ops_result_suits_group (result) && buffers->len > 0 ? g_get_monotonic_time () : 0;

  if (!gst_cuda_ops_result_post_report (result, GST_PAD_PARENT (self->src), error))
    return GST_FLOW_ERROR;

  for (guint i = 0; flow == GST_FLOW_OK && i < buffers->len; i++) {
    GstBuffer *buffer = g_steal_pointer (&buffers->pdata[i]);

    if (self->unfinished && !(buffer = join (self, buffer, error)))
      return GST_FLOW_ERROR;
    if (result->unfinished && i == buffers->len - 1)
      self->unfinished = buffer;
    else if (self->negotiation.only_last)
      hold (self, buffer);
    else
      flow = push (self, buffer, self->negotiation.is_npy, error);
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
  GstFlowReturn flow = gst_cuda_ops_npy_writer_catch_up (&self->npy, self->src);

  start_deferred (self);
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
    discard_results (self);
  return flow;
}

gint64
gst_cuda_ops_output_next_delivery (const GstCudaOpsOutput *self, gboolean live)
{
  return self->results.queue.length > 0 ? gst_cuda_ops_results_next_poll (&self->results, live)
                                        : gst_cuda_ops_npy_writer_due (&self->npy);
}

static GstFlowReturn
deliver_all (GstCudaOpsOutput *self, GError **error)
{
  GstFlowReturn flow = gst_cuda_ops_output_deliver (self, TRUE, error);

  return self->unfinished
      ? push (self, g_steal_pointer (&self->unfinished), self->negotiation.is_npy, error)
      : flow;
}

/* Formats */

static void
set_format (GstCudaOpsOutput *self, const GstCudaOpsResultFormat *format)
{
  if (gst_cuda_ops_negotiation_set_format (&self->negotiation, format))
    gst_cuda_ops_progress_set_unit (
        self->progress, gst_cuda_ops_negotiation_unit (&self->negotiation));
}

gboolean
gst_cuda_ops_output_try_format (const GstCudaOpsOutput *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsResultFormat *format, GstCudaOpsLayout *layout, GError **error)
{
  g_auto (GstCudaOpsNegotiation) trial = { .is_trial = TRUE };
  GstCudaOpsNpyHeader header;

  *layout = self->negotiation.layout;
  if (gst_cuda_ops_negotiation_holds_for (&self->negotiation, self->src, format))
    return TRUE;

  gst_cuda_ops_negotiation_configure (&trial, settings);
  gst_cuda_ops_negotiation_set_format (&trial, format);
  if (!gst_cuda_ops_negotiation_run (&trial, self->src, self->choice->backend, error))
    return FALSE;
  *layout = trial.layout;
  if (!trial.is_npy)
    return TRUE;
  header = gst_cuda_ops_negotiation_npy_header (&trial);
  return gst_cuda_ops_npy_writer_check (&self->npy, &header, error);
}

static gboolean
negotiate (GstCudaOpsOutput *self, gboolean is_early, GError **error)
{
  gboolean done;

  ensure_stream_start (self);
  self->negotiation.is_early = is_early;
  done = gst_cuda_ops_negotiation_run (&self->negotiation, self->src, self->choice->backend, error);
  g_atomic_int_set (&self->progress->writes_npy, self->negotiation.is_npy);
  gst_cuda_ops_progress_set_unit (
      self->progress, gst_cuda_ops_negotiation_unit (&self->negotiation));
  self->has_header = FALSE;
  return done;
}

gchar *
gst_cuda_ops_output_take_warning (GstCudaOpsOutput *self)
{
  return g_steal_pointer (&self->negotiation.warning);
}

/* The bytes that the inputs will make of the output, or -1. The header of an array says so itself.
 */
static gint64
expected_bytes (const GstCudaOpsOutput *self)
{
  gint64 count;

  if (self->negotiation.main.array)
    return 0;
  if (!gst_pad_query_duration (self->src, GST_FORMAT_DEFAULT, &count))
    return -1;
  return gst_cuda_ops_scale_signed (
      count, self->negotiation.layout.size * self->negotiation.n_frames, 1);
}

static GstFlowReturn
send_header (GstCudaOpsOutput *self, gint64 bytes, GError **error)
{
  GstCudaOpsNpyHeader header = gst_cuda_ops_negotiation_npy_header (&self->negotiation);
  GstFlowReturn flow = gst_cuda_ops_npy_writer_begin (&self->npy, self->src, &header, bytes, error);

  self->has_header = flow == GST_FLOW_OK;
  return flow;
}

GstFlowReturn
gst_cuda_ops_output_prepare (
    GstCudaOpsOutput *self, const GstCudaOpsResultFormat *format, GError **error)
{
  GstCudaOpsNegotiation *negotiation = &self->negotiation;

  if (negotiation->only_last && !gst_cuda_ops_layout_has_frames (format->main)) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "emit=last gives the final frame, but sink_0 has samples and no frames. Set emit=all, "
        "or " GST_CUDA_OPS_FRAMING_REMEDY ".");
    return GST_FLOW_ERROR;
  }
  if (!gst_cuda_ops_negotiation_holds_for (negotiation, self->src, format)) {
    GstFlowReturn flow = deliver_all (self, error);

    if (flow != GST_FLOW_OK)
      return flow;
    if (!fetch_held (self, error))
      return GST_FLOW_ERROR;
    set_format (self, format);
    if (!negotiate (self, FALSE, error))
      return GST_FLOW_ERROR;
  }
  ensure_segment (self);
  if (self->orientation && self->is_upright != turns_upright (self))
    send_orientation (self);
  return negotiation->is_npy && !negotiation->only_last && !self->has_header
      ? send_header (self, expected_bytes (self), error)
      : GST_FLOW_OK;
}

/* Results */

GstCudaOpsResult *
gst_cuda_ops_output_new_result (GstCudaOpsOutput *self, gboolean more_at_hand)
{
  GstCudaOpsResult *result =
      gst_cuda_ops_results_new_result (&self->results, more_at_hand ? self->quick_pushes : 0);

  result->meter = self->meter;
  return result;
}

void
gst_cuda_ops_output_drop_result (GstCudaOpsOutput *self, GstCudaOpsResult *result)
{
  gst_cuda_ops_results_recycle (&self->results, result);
}

gboolean
gst_cuda_ops_output_add_result (GstCudaOpsOutput *self, GstCudaOpsResult *result)
{
  if (self->discont && !self->negotiation.passes)
    GST_BUFFER_FLAG_SET (result->buffers->pdata[0], GST_BUFFER_FLAG_DISCONT);
  self->discont = FALSE;
  gst_cuda_ops_results_add (&self->results, result);
  return result->task.deferred;
}

void
gst_cuda_ops_output_mark_discont (GstCudaOpsOutput *self)
{
  self->discont = TRUE;
}

/* Events of sink_0 */

/* Whether an event must wait for the next frame, because the one that is held would not fit it. New
 * caps are negotiated before that frame in any case, and a gap is a mere hint. */
static gboolean
postpone (GstCudaOpsOutput *self, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);

  if (!self->held.buffer)
    return FALSE;
  if (type == GST_EVENT_SEGMENT)
    gst_event_replace (&self->held.next_segment, event);
  return type == GST_EVENT_SEGMENT || type == GST_EVENT_CAPS || type == GST_EVENT_GAP;
}

/* A raw stream is negotiated only after its segment, which is too late for caps. Without them a
 * caps filter would hold each segment back until the next buffer, and the header would lag. */
static void
send_npy_caps (GstCudaOpsOutput *self)
{
  g_autoptr (GstCaps) npy = gst_caps_new_empty_simple (GST_CUDA_OPS_MEDIA_TYPE_NPY);

  if (gst_cuda_ops_npy_is_demanded (self->src))
    gst_pad_push_event (self->src, gst_event_new_caps (npy));
}

static GstFlowReturn
push_everything (GstCudaOpsOutput *self, GError **error)
{
  GstFlowReturn flow = deliver_all (self, error), held_flow;

  if (flow != GST_FLOW_FLUSHING)
    gst_cuda_ops_post_report (GST_PAD_PARENT (self->src), gst_cuda_ops_meter_finish (self->meter));
  if (!self->held.buffer)
    return flow;
  held_flow = push_held (self, flow == GST_FLOW_OK ? error : NULL);
  return flow == GST_FLOW_OK ? held_flow : flow;
}

GstFlowReturn
gst_cuda_ops_output_follow_event (
    GstCudaOpsOutput *self, GstEvent *event, const GstCudaOpsResultFormat *format, GError **error)
{
  GstEventType type = GST_EVENT_TYPE (event);

  /* The stream of a loop has no other end than that of each segment. */
  if (type == GST_EVENT_SEGMENT_DONE) {
    GstFlowReturn flow = push_everything (self, error);

    if (flow != GST_FLOW_OK)
      return flow;
  }
  if (format) {
    if (!fetch_held (self, error))
      return GST_FLOW_ERROR;
    set_format (self, format);
  }
  if (postpone (self, event))
    return GST_FLOW_OK;

  if (type != GST_EVENT_STREAM_START) {
    ensure_stream_start (self);
  } else {
    gst_cuda_ops_negotiation_start_stream (&self->negotiation);
    gst_event_replace (&self->orientation, NULL);
  }
  if (type == GST_EVENT_GAP || type == GST_EVENT_SEGMENT_DONE)
    ensure_segment (self);

  if (type == GST_EVENT_CAPS)
    return negotiate (self, TRUE, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
  if (type == GST_EVENT_SEGMENT) {
    held_frame_clear (&self->held);
    if (format)
      send_npy_caps (self);
    follow_segment (self, event);
  } else if (names_orientation (event)) {
    gst_event_replace (&self->orientation, event);
    send_orientation (self);
  } else {
    gst_pad_push_event (self->src, gst_event_ref (event));
  }
  return GST_FLOW_OK;
}

/* The end */

GstFlowReturn
gst_cuda_ops_output_finish (GstCudaOpsOutput *self, GError **error)
{
  GstFlowReturn flow = push_everything (self, error), last_flow;

  /* A raw stream with no data has never been negotiated. */
  if (flow == GST_FLOW_OK && !self->negotiation.done && !self->has_pushed &&
      self->negotiation.main.size > 0 && gst_cuda_ops_npy_is_demanded (self->src))
    negotiate (self, FALSE, NULL);
  if (self->npy.header_size == 0 && self->negotiation.done && self->negotiation.is_npy)
    send_header (self, 0, NULL);
  last_flow =
      gst_cuda_ops_npy_writer_end (&self->npy, self->src, flow == GST_FLOW_OK ? error : NULL);
  return flow == GST_FLOW_OK ? last_flow : flow;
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
