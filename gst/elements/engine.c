/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "engine.h"

#include "compute.h"
#include "deadline.h"
#include "roster.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

#define AT_ONCE 0
#define NEVER (-1)

/* How long `shortest` waits for the other inputs to show whether they have data left. */
#define CLOSING_MICROSECONDS (500 * G_TIME_SPAN_MILLISECOND)

struct _GstCudaOpsEngine {
  GstCudaOpsBase *element;
  GstCudaOpsSettings settings;
  gint output_type; /* as it was at the start */
  GstCudaOpsRoster roster;
  GstCudaOpsPairing pairing;
  GstCudaOpsDeadline deadline;
  GstCudaOpsCompute compute;
  GstCudaOpsOutput output;
  GstCudaOpsResults results;

  GstFlowReturn flow; /* anything but OK halts the engine until a flush */
  gint64 idle_since, closing_since; /* monotonic, or 0 */
  gboolean submitted; /* the back end can no longer change */
  gboolean discont; /* a frame has been dropped */
};

GstCudaOpsEngine *
gst_cuda_ops_engine_new (GstCudaOpsBase *element)
{
  GstCudaOpsEngine *self = g_new0 (GstCudaOpsEngine, 1);
  GstCudaOpsSettings settings = gst_cuda_ops_base_get_settings (element);

  self->element = self->results.element = element;
  self->roster = (GstCudaOpsRoster){ element, &self->pairing, settings.sample_type };
  self->deadline = (GstCudaOpsDeadline){ element, GST_CLOCK_TIME_NONE };
  gst_cuda_ops_pairing_init (&self->pairing);
  self->output_type = settings.output_type;
  self->pairing.mode = settings.pairing;
  gst_cuda_ops_compute_init (&self->compute, element);
  gst_cuda_ops_output_init (&self->output, element);
  gst_aggregator_set_latency (GST_AGGREGATOR (element), 0, 0);
  return self;
}

void
gst_cuda_ops_engine_free (GstCudaOpsEngine *self)
{
  gst_cuda_ops_deadline_set_alarm (&self->deadline, GST_CLOCK_STIME_NONE);
  gst_cuda_ops_results_discard (&self->results);
  gst_cuda_ops_compute_clear (&self->compute);
  gst_cuda_ops_pairing_clear (&self->pairing);
  gst_cuda_ops_output_clear (&self->output);
  g_clear_pointer (&self->settings.formula, gst_cuda_ops_formula_unref);
  g_free (self);
}

void
gst_cuda_ops_engine_reset (GstCudaOpsEngine *self)
{
  gst_cuda_ops_results_discard (&self->results);
  gst_cuda_ops_compute_reset (&self->compute);
  gst_cuda_ops_pairing_reset (&self->pairing);
  gst_cuda_ops_roster_set_flow (&self->roster, GST_FLOW_OK);
  self->flow = GST_FLOW_OK;
  self->idle_since = self->closing_since = 0;
  self->results.any_pushed = self->output.prepared = self->discont = FALSE;

  GST_OBJECT_LOCK (self->element);
  self->element->qos_earliest = GST_CLOCK_STIME_NONE;
  GST_OBJECT_UNLOCK (self->element);
}

gboolean
gst_cuda_ops_engine_has_jobs (GstCudaOpsEngine *self)
{
  return !g_queue_is_empty (&self->results.queue);
}

static void
read_settings (GstCudaOpsEngine *self)
{
  GstCudaOpsBase *element = self->element;
  g_autoptr (GstCudaOpsFormula) old = self->settings.formula;

  GST_OBJECT_LOCK (element);
  self->settings = element->settings;
  self->settings.output_type = self->output_type;
  if (self->settings.formula)
    gst_cuda_ops_formula_ref (self->settings.formula);
  self->deadline.live_latency = element->live_latency;
  GST_OBJECT_UNLOCK (element);

  self->pairing.eos_policy = self->settings.eos_policy;
}

/* Until a new formula has been found to suit the inputs, they are paired for the old one too. */
static GstCudaOpsReads
reads_of (const GstCudaOpsFormula *wanted, const GstCudaOpsFormula *running)
{
  if (!wanted)
    return (GstCudaOpsReads){ .aligned_pads = G_MAXUINT32 };
  running = running ? running : wanted;
  return (GstCudaOpsReads){ wanted->aligned_pads & running->aligned_pads,
    wanted->previous_pads | running->previous_pads, wanted->uses_time || running->uses_time };
}

static void
publish_stats (GstCudaOpsEngine *self)
{
  GstCudaOpsBase *element = self->element;

  GST_OBJECT_LOCK (element);
  element->backend->stats.buffers = element->stats.buffers;
  element->stats = element->backend->stats;
  GST_OBJECT_UNLOCK (element);
}

/* Ending */

static gboolean
is_flushing (GstCudaOpsEngine *self)
{
  return g_atomic_int_get (&self->element->flushing) || g_atomic_int_get (&self->element->stopping);
}

/* An application stops the pipeline when it sees an error, so the queues downstream must be empty
 * by then. A drain query would also wait for an appsink's reader, who may be waiting for the bus.
 */
static void
await_queues (GstCudaOpsEngine *self)
{
  g_autoptr (GstQuery) query = NULL;

  if (self->results.any_pushed) {
    query = gst_query_new_custom (
        GST_QUERY_MAKE_TYPE (0xfc0da, GST_QUERY_TYPE_DOWNSTREAM | GST_QUERY_TYPE_SERIALIZED),
        gst_structure_new_empty ("GstCudaOpsDelivered"));
    gst_pad_peer_query (GST_AGGREGATOR_SRC_PAD (self->element), query);
  }
}

static void
post_warnings (GstCudaOpsEngine *self)
{
  while (!g_queue_is_empty (&self->pairing.warnings)) {
    g_autofree gchar *text = g_queue_pop_head (&self->pairing.warnings);

    gst_cuda_ops_base_post_warning (self->element, "%s", text);
  }
}

/* Delivers what has been computed, and halts. GST_FLOW_ERROR comes with an @error unless
 * downstream has posted its own. */
static void
halt (GstCudaOpsEngine *self, GstFlowReturn flow, const GError *error)
{
  GstCudaOpsInput *main = self->pairing.inputs[0];
  g_autoptr (GError) late_error = NULL;

  if (flow == GST_FLOW_EOS || error) {
    GstFlowReturn delivered = gst_cuda_ops_results_deliver (&self->results, TRUE, &late_error);

    if (delivered == GST_FLOW_OK)
      delivered = gst_cuda_ops_results_push_unfinished (&self->results);
    if (!error && delivered != GST_FLOW_OK)
      flow = delivered;
    error = error ? error : late_error;
  }
  GST_DEBUG_OBJECT (self->element, "Halting: %s", gst_flow_get_name (flow));
  gst_cuda_ops_results_discard (&self->results);
  gst_cuda_ops_deadline_set_alarm (&self->deadline, GST_CLOCK_STIME_NONE);
  self->flow = flow;

  /* The other inputs are not part of a flush of sink_0, and must not be stopped by it. */
  if (is_flushing (self) && !error)
    return;

  post_warnings (self);
  if (error) {
    await_queues (self);
    gst_cuda_ops_base_post_error (self->element, error);
  } else if (flow == GST_FLOW_NOT_NEGOTIATED) {
    GST_ELEMENT_FLOW_ERROR (self->element, flow);
  }

  /* Told of the error, every source would post another of its own. */
  gst_cuda_ops_roster_set_flow (
      &self->roster, error || flow == GST_FLOW_NOT_NEGOTIATED ? GST_FLOW_EOS : flow);
  if (flow == GST_FLOW_NOT_LINKED && main && gst_cuda_ops_inlet_arrivals (main->inlet).ended)
    GST_ELEMENT_FLOW_ERROR (self->element, flow);
  if (flow != GST_FLOW_FLUSHING && flow != GST_FLOW_NOT_LINKED)
    gst_cuda_ops_output_send_eos (&self->output);
}

/* Events and jobs */

static gboolean
follow_event (GstCudaOpsEngine *self, GstEvent *event, GError **error)
{
  const GstCudaOpsInputSettings *raw = &self->pairing.inputs[0]->settings;
  GstCaps *caps = self->output.main_caps;
  GstCudaOpsLayout main;
  GstCudaOpsShape shape;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS)
    gst_event_parse_caps (event, &caps);
  else if (GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT || caps)
    return gst_cuda_ops_output_follow_event (&self->output, event, error);

  gst_cuda_ops_layout_init_raw (&main, raw->sample_type, raw->channels, NULL);
  if ((!gst_cuda_ops_caps_are_raw (caps) && !gst_cuda_ops_layout_from_caps (&main, caps, error)) ||
      !gst_cuda_ops_compute_foresee_shape (
          &self->compute, &self->settings, &self->pairing, &main, &shape, error))
    return FALSE;
  gst_cuda_ops_output_set_format (&self->output, caps, &main, &shape);
  return gst_cuda_ops_output_follow_event (&self->output, event, error);
}

static GstFlowReturn
send_outbox (GstCudaOpsEngine *self, GError **error)
{
  GQueue *outbox = &self->pairing.outbox;
  GstFlowReturn flow = GST_FLOW_OK;

  if (!g_queue_is_empty (outbox))
    flow = gst_cuda_ops_results_deliver (&self->results, TRUE, error);

  while (!g_queue_is_empty (outbox)) {
    g_autoptr (GstEvent) event = g_queue_pop_head (outbox);

    if (!gst_cuda_ops_event_is_marker (event) && flow == GST_FLOW_OK &&
        !follow_event (self, event, error))
      flow = GST_FLOW_ERROR;
  }
  return flow;
}

static void
sync_controlled_values (GstCudaOpsEngine *self)
{
  const GstSegment *segment = &self->pairing.lead->segment;
  GstClockTime time = g_array_index (self->pairing.set.parts, GstCudaOpsPart, 0).pts;

  if (segment->format == GST_FORMAT_TIME)
    time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time);
  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (self->element), time);
}

/* Downstream would only throw such a frame away. With history, skipping it would change the rest.
 */
static gboolean
drop_if_late (GstCudaOpsEngine *self)
{
  const GstCudaOpsSet *set = &self->pairing.set;
  const GstCudaOpsPart *part = &g_array_index (set->parts, GstCudaOpsPart, 0);
  const GstSegment *segment = &self->pairing.lead->segment;
  GstCudaOpsStats *stats = &self->element->backend->stats;
  GstClockTimeDiff earliest;
  GstMessage *message;

  if (!GST_CLOCK_STIME_IS_VALID (set->end_time) || self->compute.formula->uses_history ||
      segment->format != GST_FORMAT_TIME)
    return FALSE;

  GST_OBJECT_LOCK (self->element);
  earliest = self->element->qos_earliest;
  GST_OBJECT_UNLOCK (self->element);
  if (!GST_CLOCK_STIME_IS_VALID (earliest) || set->end_time > earliest)
    return FALSE;

  stats->frames_dropped++;
  message = gst_message_new_qos (GST_OBJECT (self->element),
      GST_CLOCK_TIME_IS_VALID (self->deadline.live_latency),
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, part->pts),
      gst_segment_to_stream_time (segment, GST_FORMAT_TIME, part->pts), part->pts, part->duration);
  gst_message_set_qos_stats (message, GST_FORMAT_BUFFERS, stats->buffers, stats->frames_dropped);
  gst_element_post_message (GST_ELEMENT (self->element), message);
  return TRUE;
}

static GstFlowReturn
submit (GstCudaOpsEngine *self, GError **error)
{
  GstCudaOpsResult *result;

  gst_cuda_ops_output_set_format (&self->output, self->output.main_caps,
      &self->pairing.inputs[0]->layout, &self->compute.shape);
  if (gst_cuda_ops_output_needs_preparing (&self->output)) {
    GstFlowReturn flow = gst_cuda_ops_results_deliver (&self->results, TRUE, error);

    if (flow != GST_FLOW_OK)
      return flow;
    if (!gst_cuda_ops_output_prepare (&self->output, error))
      return GST_FLOW_ERROR;
  }

  result = gst_cuda_ops_compute_submit (
      &self->compute, &self->settings, &self->pairing, &self->output, error);
  if (!result)
    return GST_FLOW_ERROR;

  if (self->discont)
    GST_BUFFER_FLAG_SET (result->buffers->pdata[0], GST_BUFFER_FLAG_DISCONT);
  self->discont = FALSE;
  self->submitted = TRUE;
  gst_cuda_ops_results_add (&self->results, result);
  return GST_FLOW_OK;
}

/* Only the first job shows whether a named element needs NVRTC. Nothing has been computed then. */
static GstFlowReturn
submit_or_fall_back (GstCudaOpsEngine *self, GError **error)
{
  GstFlowReturn flow = submit (self, error);

  if (self->submitted ||
      !g_error_matches (*error, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_UNAVAILABLE) ||
      !gst_cuda_ops_base_fall_back (self->element, *error))
    return flow;

  g_clear_error (error);
  self->output.negotiated = FALSE;
  return submit (self, error);
}

static GstFlowReturn
run_set (GstCudaOpsEngine *self, gboolean controlled, GError **error)
{
  const GstCudaOpsSet *set = &self->pairing.set;
  GstFlowReturn flow = GST_FLOW_OK;

  /* What was set before this data was pushed holds for it, except a formula that names an input
   * which is not in the set. */
  if (controlled)
    sync_controlled_values (self);
  if (g_atomic_int_get (&self->element->changed)) {
    g_autoptr (GstCudaOpsFormula) paired_for =
        self->settings.formula ? gst_cuda_ops_formula_ref (self->settings.formula) : NULL;

    read_settings (self);
    if (paired_for &&
        (!gst_cuda_ops_roster_covers (&self->roster, self->settings.formula) ||
            (self->settings.formula->uses_time && !self->pairing.reads.uses_time &&
                set->parts->len > 1))) {
      gst_cuda_ops_formula_unref (self->settings.formula);
      self->settings.formula = g_steal_pointer (&paired_for);
    }
  }
  if (!gst_cuda_ops_compute_choose_formula (&self->compute, &self->settings, &self->pairing, error))
    return GST_FLOW_ERROR;

  self->pairing.reads.previous_pads = self->compute.formula->previous_pads;
  g_atomic_int_set (&self->element->may_drop_upstream,
      !self->pairing.by_index && !self->compute.formula->uses_history);
  if (drop_if_late (self))
    self->discont = TRUE;
  else
    flow = submit_or_fall_back (self, error);

  self->compute.frame++;
  self->element->backend->stats.frames_reused += set->frames_reused;
  self->element->backend->stats.frames_skipped += set->frames_skipped;
  publish_stats (self);
  return flow;
}

/* Waiting */

static gint64
sooner (gint64 a, gint64 b)
{
  return a == NEVER ? b : b == NEVER ? a : MIN (a, b);
}

static gint64
wait_for_input (GstCudaOpsEngine *self)
{
  gint64 now = g_get_monotonic_time ();
  gint64 wake = gst_cuda_ops_results_next_poll (&self->results);
  gint64 stalled;

  gst_cuda_ops_deadline_set_alarm (&self->deadline, self->pairing.deadline);

  self->closing_since = !self->pairing.closing ? 0
      : self->closing_since                    ? self->closing_since
                                               : now;
  if (self->closing_since)
    return sooner (wake, self->closing_since + CLOSING_MICROSECONDS);

  self->idle_since = self->idle_since ? self->idle_since : now;
  stalled = self->idle_since + GST_CUDA_OPS_PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
  if (now < stalled)
    return sooner (wake, stalled);
  gst_cuda_ops_roster_report_stall (&self->roster);
  return wake;
}

static GstFlowReturn
pair_and_run (GstCudaOpsEngine *self, gint64 *wake, GError **error)
{
  GstCudaOpsPairing *pairing = &self->pairing;
  gboolean controlled = gst_object_has_active_control_bindings (GST_OBJECT (self->element));
  g_autoptr (GError) failure = NULL;
  GstCudaOpsStatus status;
  GstFlowReturn flow;

  /* Controlled values change from buffer to buffer, so each needs a job of its own. */
  pairing->batch_buffer_bytes = controlled ? 0 : self->element->backend->batch_buffer_bytes;
  pairing->reads = reads_of (self->settings.formula, self->compute.formula);
  pairing->batch_bytes = self->element->backend->batch_bytes;
  pairing->overdue = gst_cuda_ops_deadline_overdue (&self->deadline);
  pairing->impatient =
      self->closing_since && g_get_monotonic_time () >= self->closing_since + CLOSING_MICROSECONDS;

  status = gst_cuda_ops_pairing_next (pairing, &failure);
  gst_cuda_ops_deadline_update_latency (&self->deadline, pairing->latency);
  flow = send_outbox (self, error);

  if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_FAILED) {
    g_propagate_error (error, g_steal_pointer (&failure));
    flow = GST_FLOW_ERROR;
  } else if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_ENDED) {
    flow = GST_FLOW_EOS;
  } else if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_WAITING) {
    *wake = wait_for_input (self);
  } else if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_READY) {
    self->idle_since = 0;
    flow = run_set (self, controlled, error);
  }

  if (status != GST_CUDA_OPS_WAITING)
    gst_cuda_ops_pairing_clear_set (pairing);
  if (flow == GST_FLOW_OK)
    post_warnings (self);
  return flow;
}

static gboolean
is_paused (GstCudaOpsEngine *self)
{
  /* In this order: a seek marks the pads, and their flush ends the mark. */
  return g_atomic_int_get (&self->element->seeking) ||
      gst_cuda_ops_roster_awaits_flush (&self->roster) || is_flushing (self);
}

gint64
gst_cuda_ops_engine_step (GstCudaOpsEngine *self)
{
  GstCudaOpsBase *element = self->element;
  g_autoptr (GError) error = NULL;
  gint64 wake = AT_ONCE;
  GstFlowReturn flow;

  gst_cuda_ops_deadline_update_latency (&self->deadline, self->pairing.latency);
  if (g_atomic_int_compare_and_exchange (&element->changed, TRUE, FALSE)) {
    read_settings (self);
    gst_cuda_ops_roster_update (&self->roster, &self->settings, self->deadline.live_latency);

    /* Like any element, this one carries on once something is linked to it. */
    if (self->flow == GST_FLOW_NOT_LINKED && gst_pad_is_linked (GST_AGGREGATOR_SRC_PAD (element))) {
      self->flow = GST_FLOW_OK;
      gst_cuda_ops_roster_set_flow (&self->roster, GST_FLOW_OK);
    }
  }
  if (self->flow != GST_FLOW_OK || is_flushing (self))
    return NEVER;

  flow = gst_cuda_ops_results_deliver (&self->results, FALSE, &error);
  /* An application may answer a result by linking a pad, which then counts for the next. */
  if (flow == GST_FLOW_OK && !g_atomic_int_get (&element->changed)) {
    /* After the inputs have caught up with their flushes: one that comes later gives no new data.
     */
    gst_cuda_ops_roster_follow_flushes (&self->roster);
    if (is_paused (self) || !self->roster.complete ||
        gst_cuda_ops_results_are_full (&self->results))
      return gst_cuda_ops_results_next_poll (&self->results);
    flow = pair_and_run (self, &wake, &error);
  }

  if (flow != GST_FLOW_OK)
    halt (self, flow, error);
  return wake;
}
