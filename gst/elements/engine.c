/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "engine.h"

#include "advice.h"
#include "deadline.h"
#include "gst/driver/trace.h"
#include "gst/format/npy-layout.h"
#include "gst/sync/arrays.h"
#include "inputs.h"
#include "messages.h"
#include "parent.h"
#include "program.h"
#include "steering.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

/* Monotonic times at which to take the next step. */
#define AT_ONCE 0
#define NEVER (-1)

struct _GstCudaOpsEngine {
  GstElement *element;
  GstCudaOpsControl *control;
  GstCudaOpsBackendChoice *backend_choice;
  GstCudaOpsSeeker *seeker;
  GstCudaOpsQos *qos;

  GstCudaOpsSettings settings;
  GstCudaOpsInputs inputs;
  GstCudaOpsDeadline deadline;
  GstCudaOpsProgram program;
  GstCudaOpsProcessor *processor;
  GstCudaOpsOutput output;
  GstCudaOpsAdvice advice;
  GstCudaOpsSteering steering;

  GstFlowReturn flow; /* anything but OK halts the engine until a flush */
  gint64 idle_since; /* monotonic, or 0 */
  gboolean playing; /* as of the last step */
  gboolean submitted; /* the back end can no longer change */
  guint reviewed; /* the request that the advice has seen, by its serial */
  gboolean gathering; /* the last step has deferred a job, for the next to join */
};

static void
announce_latency (GstCudaOpsEngine *self)
{
  gst_cuda_ops_control_set_own_latency (self->control, self->deadline.own_latency);
  gst_element_post_message (self->element, gst_message_new_latency (GST_OBJECT (self->element)));
}

GstCudaOpsEngine *
gst_cuda_ops_engine_new (GstAggregator *element, GstCudaOpsShared *shared)
{
  GstCudaOpsEngine *self = g_new0 (GstCudaOpsEngine, 1);

  self->element = GST_ELEMENT (element);
  self->control = &shared->control;
  self->backend_choice = &shared->backend_choice;
  self->seeker = shared->seeker;
  self->qos = &shared->qos;
  self->steering = (GstCudaOpsSteering){ self->element, self->control };
  self->settings = gst_cuda_ops_control_get_settings (self->control);
  self->processor = gst_cuda_ops_processor_new (self->backend_choice);
  gst_cuda_ops_deadline_init (&self->deadline);
  gst_cuda_ops_inputs_init (&self->inputs, self->element, &self->control->changed);
  gst_cuda_ops_output_init (
      &self->output, GST_AGGREGATOR_SRC_PAD (element), self->backend_choice, &shared->progress);
  gst_cuda_ops_program_init (&self->program, &self->inputs.pairing, self->processor, &self->output);
  announce_latency (self);
  return self;
}

static gint64
set_alarm (GstCudaOpsEngine *self, GstClockTimeDiff time)
{
  return gst_cuda_ops_deadline_set_alarm (
      &self->deadline, self->element, time, &self->control->wakeup);
}

void
gst_cuda_ops_engine_free (GstCudaOpsEngine *self)
{
  set_alarm (self, GST_CLOCK_STIME_NONE);
  gst_cuda_ops_output_discard (&self->output);
  gst_cuda_ops_program_clear (&self->program);
  gst_cuda_ops_processor_free (self->processor);
  gst_cuda_ops_inputs_clear (&self->inputs);
  gst_cuda_ops_output_clear (&self->output);
  gst_cuda_ops_advice_clear (&self->advice);
  gst_cuda_ops_settings_clear (&self->settings);
  g_free (self);
}

static void
post_warnings (GstCudaOpsEngine *self)
{
  GQueue *warnings = &self->inputs.pairing.warnings;

  gst_cuda_ops_advice_give (
      &self->advice, gst_cuda_ops_output_take_warning (&self->output), warnings);
  gst_cuda_ops_post_warnings (self->element, warnings);
}

/* News from other threads */

static void
resume (GstCudaOpsEngine *self)
{
  self->flow = GST_FLOW_OK;
  gst_cuda_ops_inputs_set_flow (&self->inputs, GST_FLOW_OK);
}

static void
reset (GstCudaOpsEngine *self)
{
  gst_cuda_ops_output_reset (&self->output);
  gst_cuda_ops_qos_forget_lateness (self->qos);
  gst_cuda_ops_processor_reset (self->processor);
  gst_cuda_ops_inputs_reset (&self->inputs);
  resume (self);
  self->idle_since = 0;
  gst_cuda_ops_control_confirm_reset (self->control);
}

/* What describes the streams stays as it was at the start. */
static void
read_settings (GstCudaOpsEngine *self)
{
  g_auto (GstCudaOpsSettings) old = self->settings;

  self->settings = gst_cuda_ops_control_get_settings (self->control);
  self->settings.sample_type = old.sample_type;
  self->settings.output_type = old.output_type;
  self->settings.pairing = old.pairing;
  self->settings.emit = old.emit;
  self->settings.decimation = old.decimation;
  self->settings.window = old.window;
  gst_cuda_ops_output_configure (&self->output, &self->settings);
  gst_cuda_ops_program_settings_changed (&self->program);
}

/* The element notes the answer to a latency query, whoever asks. */
static void
update_latency (GstCudaOpsEngine *self, gboolean ask)
{
  g_autoptr (GstQuery) query = NULL;
  GstClockTime latency;

  if (ask) {
    query = gst_query_new_latency ();
    gst_pad_query (self->output.src, query);
  }
  latency = gst_cuda_ops_control_get_live_latency (self->control);
  if (gst_cuda_ops_deadline_set_live_latency (&self->deadline, latency) || ask)
    gst_cuda_ops_inputs_set_latency (&self->inputs, latency);
}

static gboolean
is_live (const GstCudaOpsEngine *self)
{
  return gst_cuda_ops_deadline_is_live (&self->deadline);
}

static void
follow_changes (GstCudaOpsEngine *self)
{
  GstCudaOpsControl *control = self->control;
  g_auto (GstCudaOpsPorts) ports = { 0 };
  guint32 pads = self->inputs.pads;

  read_settings (self);
  gst_cuda_ops_control_get_ports (control, &self->settings, &ports);
  gst_cuda_ops_inputs_update (&self->inputs, &ports, &self->settings, is_live (self));
  if (self->inputs.pads != pads)
    self->idle_since = 0;
  if (self->inputs.started)
    gst_cuda_ops_control_set_started (control);
  update_latency (self, gst_cuda_ops_control_take (&control->latency_changed));
  post_warnings (self);

  /* Like any element, this one carries on once something is linked to it. */
  if (self->flow == GST_FLOW_NOT_LINKED && gst_pad_is_linked (self->output.src))
    resume (self);
}

/* Ending */

/* Delivers what has been computed. Gives the flow that the engine halts with. */
static GstFlowReturn
finish_output (GstCudaOpsEngine *self, GstFlowReturn flow, const GError *error)
{
  GstCudaOpsPendingError *pending = NULL;
  g_autoptr (GError) late_error = NULL;

  if (error) {
    post_warnings (self);
    pending = gst_cuda_ops_pending_error_new (self->element, error);
    gst_cuda_ops_output_finish (&self->output, NULL);
  } else if (flow == GST_FLOW_EOS) {
    flow = gst_cuda_ops_output_finish (&self->output, &late_error);
    flow = flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
    if (late_error)
      pending = gst_cuda_ops_pending_error_new (self->element, late_error);
  }

  if (pending) {
    gst_cuda_ops_output_await_downstream (&self->output);
    gst_cuda_ops_pending_error_finish (pending, self->element);
  } else if (flow == GST_FLOW_NOT_NEGOTIATED && !gst_cuda_ops_control_is_flushing (self->control)) {
    GST_ELEMENT_FLOW_ERROR (self->element, flow);
  }
  /* Told of the error, every source would post another of its own. */
  return pending || flow == GST_FLOW_NOT_NEGOTIATED ? GST_FLOW_EOS : flow;
}

/* GST_FLOW_ERROR comes with an @error unless downstream has posted its own. */
static void
halt (GstCudaOpsEngine *self, GstFlowReturn flow, const GError *error)
{
  GstCudaOpsInput *main = self->inputs.pairing.inputs[0];

  GST_DEBUG_OBJECT (self->element, "Halting: %s", gst_flow_get_name (flow));
  self->flow = flow = finish_output (self, flow, error);
  gst_cuda_ops_output_discard (&self->output);
  set_alarm (self, GST_CLOCK_STIME_NONE);

  /* The other inputs are not part of a flush of sink_0, and must not be stopped by it. */
  if (gst_cuda_ops_control_is_flushing (self->control))
    return;

  post_warnings (self);
  gst_cuda_ops_inputs_set_flow (&self->inputs, flow);
  if (flow == GST_FLOW_NOT_LINKED && main && gst_cuda_ops_queue_arrivals (main->queue).ended)
    GST_ELEMENT_FLOW_ERROR (self->element, flow);
  if (flow != GST_FLOW_FLUSHING && flow != GST_FLOW_NOT_LINKED)
    gst_cuda_ops_output_send_eos (&self->output);
}

/* Events and jobs */

static gboolean
downstream_takes (GstCudaOpsEngine *self, GstCudaOpsResultFormat format)
{
  GstCudaOpsLayout layout;

  return gst_cuda_ops_program_foresee (&self->program, &self->settings, &format, NULL) &&
      gst_cuda_ops_output_try_format (&self->output, &self->settings, &format, &layout, NULL);
}

/* The tag follows the caps, so a model that takes only the turned size must not be refused yet.
 * @main is that of @format. */
static void
guess_orientation (
    GstCudaOpsEngine *self, GstCudaOpsLayout *main, const GstCudaOpsResultFormat *format)
{
  main->orientation = self->inputs.pairing.inputs[0]->orientation;
  if (main->orientation != GST_VIDEO_ORIENTATION_IDENTITY || downstream_takes (self, *format))
    return;
  main->orientation = GST_VIDEO_ORIENTATION_90R;
  if (!downstream_takes (self, *format))
    main->orientation = GST_VIDEO_ORIENTATION_IDENTITY;
}

static GstFlowReturn
follow_event (GstCudaOpsEngine *self, GstEvent *event, GError **error)
{
  const GstCudaOpsInput *input = self->inputs.pairing.inputs[0];
  GstCudaOpsLayout main;
  GstCudaOpsResultFormat format = { self->output.negotiation.main_caps, &main };
  g_autoptr (GstCaps) array = NULL;

  /* A raw stream may have no caps, and then its segment is the first to need the format. */
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS)
    gst_event_parse_caps (event, &format.main_caps);
  if (GST_EVENT_TYPE (event) != (format.main_caps ? GST_EVENT_CAPS : GST_EVENT_SEGMENT))
    return gst_cuda_ops_output_follow_event (&self->output, event, NULL, error);

  if (!gst_cuda_ops_layout_for_input (
          &main, format.main_caps, &input->settings, NULL, &input->arrangement, error)) {
    g_prefix_error (error, "sink_0 ");
    return GST_FLOW_ERROR;
  }
  if (main.array && input->arrangement.kind)
    format.main_caps = array =
        gst_cuda_ops_arrangement_to_caps (&input->arrangement, input->settings.passes);
  if (main.video)
    guess_orientation (self, &main, &format);
  return gst_cuda_ops_program_foresee (&self->program, &self->settings, &format, error)
      ? gst_cuda_ops_output_follow_event (&self->output, event, &format, error)
      : GST_FLOW_ERROR;
}

/* A push may block for as long as a pause lasts, which is no wait for an input. */
static GstFlowReturn
deliver (GstCudaOpsEngine *self, gboolean wait, GError **error)
{
  guint in_flight = self->output.results.queue.length;
  GstFlowReturn flow = gst_cuda_ops_output_deliver (&self->output, wait, error);

  if (self->output.results.queue.length < in_flight)
    self->idle_since = 0;
  return flow;
}

/* Its type and its last axis go by all inputs, as those of any other array do. */
static GstFlowReturn
end_empty_array (GstCudaOpsEngine *self, GError **error)
{
  GstCudaOpsResultFormat format;
  GstFlowReturn flow = GST_FLOW_ERROR;

  if (gst_cuda_ops_program_format_unpaired (&self->program, &self->settings, &format, error))
    flow = gst_cuda_ops_output_prepare (&self->output, &format, error);
  return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
}

/* The source of an empty file sends not even a segment, but a .npy output still needs its header.
 */
static GstFlowReturn
end_stream (GstCudaOpsEngine *self, GError **error)
{
  const GstCudaOpsArrangement *arrangement = &self->inputs.pairing.inputs[0]->arrangement;
  g_autoptr (GstEvent) event = NULL;
  GstSegment segment;

  if (arrangement->kind && gst_cuda_ops_npy_header_count (&arrangement->result) == 0)
    return end_empty_array (self, error);
  if (self->output.has_segment || self->output.negotiation.main_caps ||
      !gst_cuda_ops_npy_is_demanded (self->output.src))
    return GST_FLOW_EOS;

  gst_segment_init (&segment, GST_FORMAT_BYTES);
  event = gst_event_new_segment (&segment);
  return follow_event (self, event, error) == GST_FLOW_ERROR ? GST_FLOW_ERROR : GST_FLOW_EOS;
}

/* The size of a tensor or an array depends on a tag that follows the caps of video. So those wait
 * for the first frame, unless an event comes that cannot wait, such as a gap. */
static gboolean
caps_await_frame (GstCudaOpsEngine *self)
{
  const GstCudaOpsInput *main = self->inputs.pairing.inputs[0];
  GstCudaOpsResultFormat format;
  GstCudaOpsLayout layout;
  gboolean has_caps = FALSE;

  if (!main || !main->layout.video || main->verified)
    return FALSE;
  for (const GList *link = self->inputs.pairing.outbox.head; link; link = link->next) {
    if (!GST_EVENT_IS_STICKY (link->data))
      return FALSE;
    has_caps |= GST_EVENT_TYPE (link->data) == GST_EVENT_CAPS;
  }
  format = (GstCudaOpsResultFormat){ main->caps, &main->layout };
  return has_caps &&
      gst_cuda_ops_program_foresee (&self->program, &self->settings, &format, NULL) &&
      gst_cuda_ops_output_try_format (&self->output, &self->settings, &format, &layout, NULL) &&
      !layout.video;
}

/* The events of sink_0 wait for the inputs that may decide the output's caps. Judged without them,
 * the formula would bring an error that hides the true one. */
static gboolean
may_send_outbox (GstCudaOpsEngine *self, GstCudaOpsStatus status)
{
  return self->inputs.complete && !gst_cuda_ops_arrays_are_unsettled (&self->inputs.pairing) &&
      !(status == GST_CUDA_OPS_WAITING && caps_await_frame (self));
}

static GstFlowReturn
send_outbox (GstCudaOpsEngine *self, GError **error)
{
  GQueue *outbox = &self->inputs.pairing.outbox;
  GstFlowReturn flow = GST_FLOW_OK;

  if (!g_queue_is_empty (outbox))
    flow = deliver (self, TRUE, error);

  while (!g_queue_is_empty (outbox)) {
    g_autoptr (GstEvent) event = g_queue_pop_head (outbox);

    if (flow == GST_FLOW_OK)
      flow = follow_event (self, event, error);
  }
  return flow;
}

/* Downstream would only throw such a frame away. With history, skipping it would change the rest,
 * and a report is of every frame. */
static gboolean
drop_if_late (GstCudaOpsEngine *self, const GstCudaOpsSet *set, const GstSegment *segment)
{
  const GstCudaOpsPart *part = gst_cuda_ops_set_part (set, 0);
  gboolean may_drop = self->settings.qos && !self->program.request.formula->uses_history &&
      !self->program.request.report && !self->output.negotiation.only_last;
  GstMessage *message;

  gst_cuda_ops_qos_allow_upstream (
      self->qos, may_drop && !gst_cuda_ops_pairing_counts_frames (&self->inputs.pairing));
  if (!may_drop || segment->format != GST_FORMAT_TIME ||
      !gst_cuda_ops_qos_is_late (self->qos, set->end_time))
    return FALSE;

  message = gst_message_new_qos (GST_OBJECT (self->element), is_live (self),
      gst_segment_to_running_time (segment, GST_FORMAT_TIME, part->pts),
      gst_segment_to_stream_time (segment, GST_FORMAT_TIME, part->pts), part->pts, part->duration);
  gst_message_set_qos_stats (message, GST_FORMAT_BUFFERS,
      gst_cuda_ops_progress_get_buffers (self->output.progress),
      gst_cuda_ops_processor_drop (self->processor, set));
  gst_cuda_ops_output_mark_discont (&self->output);
  gst_element_post_message (self->element, message);
  return TRUE;
}

static GstFlowReturn
submit (GstCudaOpsEngine *self, GError **error)
{
  const GstCudaOpsPairing *pairing = &self->inputs.pairing;
  const GstCudaOpsProgram *program = &self->program;
  const GstCudaOpsResultFormat format = gst_cuda_ops_program_format (program);
  GstCudaOpsOutput *output = &self->output;
  GstFlowReturn flow = gst_cuda_ops_output_prepare (output, &format, error);
  GstCudaOpsResult *result;

  if (flow != GST_FLOW_OK)
    return flow;
  if (self->reviewed != program->serial &&
      !gst_cuda_ops_advice_check_formats (&self->inputs.pairing, &self->settings, error))
    return GST_FLOW_ERROR;

  result = gst_cuda_ops_output_new_result (
      output, !self->settings.emit_signals && !gst_queue_array_is_empty (pairing->lead->items));
  if (!gst_cuda_ops_processor_run (self->processor, &program->request, program->k, &pairing->set,
          &output->negotiation, result, error)) {
    gst_cuda_ops_output_drop_result (output, result);
    return GST_FLOW_ERROR;
  }
  gst_cuda_ops_result_add_metas (result,
      gst_cuda_ops_processor_given (self->processor, &program->request, &pairing->set),
      &program->request, &output->negotiation.layout);
  if (program->request.report) {
    gst_cuda_ops_result_stamp_report (result, &pairing->lead->segment,
        gst_cuda_ops_set_part (&pairing->set, 0)->pts, format.main->rate_n);
  }
  self->gathering = gst_cuda_ops_output_add_result (output, result);
  self->submitted = TRUE;
  gst_cuda_ops_advice_count_crops (&self->advice,
      self->backend_choice->backend->stats.regions_dropped, self->settings.crop_regions,
      &self->inputs.pairing.warnings);

  if (self->reviewed != program->serial) {
    self->reviewed = program->serial;
    gst_cuda_ops_advice_review (&self->advice, &self->inputs.pairing, &self->settings);
  }
  return GST_FLOW_OK;
}

/* Only the first job shows whether a named element needs NVRTC. Nothing has been computed then. */
static GstFlowReturn
submit_or_fall_back (GstCudaOpsEngine *self, GError **error)
{
  GstFlowReturn flow = submit (self, error);

  if (self->submitted ||
      !g_error_matches (*error, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_UNAVAILABLE) ||
      !gst_cuda_ops_backend_choice_fall_back (self->backend_choice, self->element, *error))
    return flow;

  g_clear_error (error);
  gst_pad_mark_reconfigure (self->output.src);
  return submit (self, error);
}

/* What was set before this data was pushed holds for it, except a formula that it was not paired
 * for. The application gets its say first. */
static void
update_settings (GstCudaOpsEngine *self, const GstCudaOpsSet *set, const GstSegment *segment)
{
  GstCudaOpsPairing *pairing = &self->inputs.pairing;
  g_auto (GstCudaOpsScripts) paired_for = { 0 };

  if (self->settings.emit_signals)
    gst_cuda_ops_parent_announce (GST_AGGREGATOR (self->element), pairing->inputs, set, segment);
  if (!g_atomic_int_get (&self->control->changed))
    return;

  paired_for = gst_cuda_ops_scripts_copy (&self->settings.scripts);
  read_settings (self);
  if (!gst_cuda_ops_inputs_set_serves (&self->inputs, &self->settings.scripts, &paired_for))
    gst_cuda_ops_settings_assign_scripts (&self->settings, &paired_for);
}

/* Whether properties may change at exact buffers. */
static gboolean
is_steered (GstCudaOpsEngine *self)
{
  return self->settings.emit_signals || gst_cuda_ops_steering_has_controller (&self->steering);
}

static gboolean
choose_formula (GstCudaOpsEngine *self, GError **error)
{
  GstCudaOpsSettings settings = self->settings;
  g_autoptr (GError) refusal = NULL;

  /* Elsewhere the stream can wait, and so the frame at which a formula changes is exact. */
  if (!gst_cuda_ops_program_choose (
          &self->program, &settings, is_live (self) && !is_steered (self), &refusal, error))
    return FALSE;
  if (refusal)
    gst_cuda_ops_steering_refuse (&self->steering, &settings, &self->program, refusal);
  return TRUE;
}

static GstFlowReturn
run_set (GstCudaOpsEngine *self, GError **error)
{
  const GstCudaOpsSet *set = &self->inputs.pairing.set;
  const GstSegment *segment = &self->inputs.pairing.lead->segment;
  GstFlowReturn flow = GST_FLOW_OK;

  if (self->inputs.pairing.rules.batch_buffer_bytes == 0 &&
      gst_cuda_ops_steering_has_controller (&self->steering) &&
      !gst_cuda_ops_steering_sync (&self->steering, gst_cuda_ops_set_part (set, 0)->pts, segment,
          gst_cuda_ops_processor_time (
              self->processor, set, &self->inputs.pairing.inputs[0]->layout),
          error))
    return GST_FLOW_ERROR;
  update_settings (self, set, segment);
  if (!choose_formula (self, error))
    return GST_FLOW_ERROR;

  if (!drop_if_late (self, set, segment))
    flow = submit_or_fall_back (self, error);
  /* The start of a deferred job does that. */
  if (!self->gathering)
    gst_cuda_ops_backend_choice_publish_stats (self->backend_choice);
  return flow;
}

/* Steps */

static gint64
sooner (gint64 a, gint64 b)
{
  return a == NEVER ? b : b == NEVER ? a : MIN (a, b);
}

static gboolean
is_due (gint64 time)
{
  return time != NEVER && g_get_monotonic_time () >= time;
}

static gint64
wait_for_input (GstCudaOpsEngine *self)
{
  GstCudaOpsPairing *pairing = &self->inputs.pairing;
  const gint64 alarm = set_alarm (self, pairing->deadline);

  if (self->inputs.complete && (self->playing || !is_live (self)) &&
      gst_cuda_ops_pairing_has_waited (pairing, GST_CUDA_OPS_PATIENCE_SECONDS * GST_SECOND))
    gst_cuda_ops_inputs_report_stall (&self->inputs, self->submitted);

  if (self->idle_since == 0)
    self->idle_since = g_get_monotonic_time ();
  return GST_CLOCK_STIME_IS_VALID (pairing->idle_limit)
      ? sooner (alarm, self->idle_since + pairing->idle_limit / (gint64) GST_USECOND + 1)
      : alarm;
}

static GstCudaOpsRules
make_rules (GstCudaOpsEngine *self)
{
  const GstCudaOpsSettings *settings = &self->settings;
  const GstCudaOpsBackend *backend = self->backend_choice->backend;
  const gboolean singly =
      is_steered (self) || !gst_cuda_ops_negotiation_may_batch (&self->output.negotiation);
  const gboolean playing = g_atomic_int_get (&self->control->playing);
  GstCudaOpsRules rules = { .mode = settings->pairing,
    .eos_policy = settings->eos_policy,
    .reads = gst_cuda_ops_program_reads (&self->program, settings),
    .src = self->output.src,
    .needs_all_data = settings->folds && !is_live (self) &&
        (settings->min_inputs == 0 || self->inputs.late_links.gave_up),
    .batch_buffer_bytes = singly ? 0 : backend->batch_buffer_bytes,
    .batch_bytes = backend->batch_bytes };

  /* Short jobs that read the past, follow the time or report cannot share a launch. */
  if ((rules.reads.uses_history || rules.reads.uses_time) && !singly)
    rules.device_batch = self->output.quick_pushes;

  /* Live sources give nothing during a pause. */
  if (playing && !self->playing)
    self->idle_since = 0;
  self->playing = playing;

  if (self->idle_since)
    rules.idle = (g_get_monotonic_time () - self->idle_since) * (gint64) GST_USECOND;
  gst_cuda_ops_deadline_read_clock (&self->deadline, self->element, playing, &rules);
  return rules;
}

static GstFlowReturn
pair_and_run (GstCudaOpsEngine *self, gint64 *wake, GError **error)
{
  const GstCudaOpsRules rules = make_rules (self);
  g_autoptr (GError) failure = NULL;
  GstCudaOpsStatus status =
      gst_cuda_ops_inputs_collect (&self->inputs, &rules, &self->settings, &failure);
  const gboolean has_set = status == GST_CUDA_OPS_READY;
  GstFlowReturn flow;

  if (status == GST_CUDA_OPS_WAITING && self->inputs.complete &&
      !gst_cuda_ops_program_check_early (&self->program, &self->settings, &failure))
    status = GST_CUDA_OPS_FAILED;
  if (is_live (self) &&
      gst_cuda_ops_deadline_set_latency (
          &self->deadline, gst_cuda_ops_pairing_latency (&self->inputs.pairing))) {
    announce_latency (self);
    update_latency (self, TRUE);
  }

  g_atomic_int_set (&self->output.progress->rearranges,
      gst_cuda_ops_arrays_are_rearranged (&self->inputs.pairing));

  flow = may_send_outbox (self, status) ? send_outbox (self, error) : GST_FLOW_OK;
  if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_FAILED) {
    g_propagate_error (error, g_steal_pointer (&failure));
    flow = GST_FLOW_ERROR;
  } else if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_ENDED) {
    flow = end_stream (self, error);
  } else if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_WAITING) {
    *wake = wait_for_input (self);
  } else if (flow == GST_FLOW_OK && status == GST_CUDA_OPS_READY) {
    self->idle_since = 0;
    flow = run_set (self, error);
  }

  if (has_set) {
    gst_cuda_ops_inputs_release_set (
        &self->inputs, gst_cuda_ops_scripts_needs (&self->program.scripts).previous_pads);
  }
  if (flow == GST_FLOW_OK)
    post_warnings (self);
  return flow;
}

static GstFlowReturn
advance (GstCudaOpsEngine *self, gint64 *wake, GError **error)
{
  GstFlowReturn flow = self->gathering ? GST_FLOW_OK : deliver (self, FALSE, error);

  self->gathering = FALSE;
  gst_cuda_ops_inputs_set_deep (
      &self->inputs, self->output.quick_pushes == GST_CUDA_OPS_MAX_SHARED_JOBS);

  /* An application may answer a result by linking a pad, which then counts for the next. */
  *wake = AT_ONCE;
  if (flow != GST_FLOW_OK || g_atomic_int_get (&self->control->changed))
    return flow;
  if (gst_cuda_ops_control_take (&self->control->giving_up))
    return GST_FLOW_EOS;
  if (!gst_cuda_ops_inputs_settle (&self->inputs, self->seeker, is_live (self), wake))
    return flow;
  if (gst_cuda_ops_control_is_flushing (self->control) ||
      g_atomic_int_get (&self->control->reset_wanted))
    return flow;

  if (!gst_cuda_ops_results_are_full (&self->output.results))
    return pair_and_run (self, wake, error);
  *wake = NEVER;
  return flow;
}

/* Jobs in flight hold buffers of upstream too. */
static GstFlowReturn
serve_drains (GstCudaOpsEngine *self, gint64 *wake, GError **error)
{
  guint32 pads = gst_cuda_ops_inputs_find_drains (&self->inputs, *wake != AT_ONCE, wake);
  GstFlowReturn flow = GST_FLOW_OK;

  if (pads) {
    flow = deliver (self, TRUE, error);
    gst_cuda_ops_processor_detach (self->processor);
    gst_cuda_ops_output_detach (&self->output);
    gst_cuda_ops_inputs_finish_drains (&self->inputs, pads);
  }
  return flow;
}

/* Does the next piece of work, and returns when to do so again unless woken before. */
static gint64
step (GstCudaOpsEngine *self)
{
  GstCudaOpsControl *control = self->control;
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_OK;
  gint64 wake = NEVER;

  if (g_atomic_int_get (&control->reset_wanted))
    reset (self);
  if (gst_cuda_ops_control_take (&control->changed) || is_due (self->inputs.next_update))
    follow_changes (self);

  if (gst_cuda_ops_control_is_flushing (control))
    gst_cuda_ops_output_discard (&self->output);
  else if (self->flow == GST_FLOW_OK)
    flow = advance (self, &wake, &error);
  if (flow == GST_FLOW_OK)
    flow = serve_drains (self, &wake, &error);
  if (flow != GST_FLOW_OK) {
    halt (self, flow, error);
    return AT_ONCE;
  }
  if (wake == AT_ONCE)
    return AT_ONCE;
  if (self->flow != GST_FLOW_OK || gst_cuda_ops_control_is_flushing (control))
    return wake;
  wake = sooner (wake, self->inputs.next_update);
  return sooner (wake, gst_cuda_ops_output_next_delivery (&self->output, is_live (self)));
}

void
gst_cuda_ops_engine_run (GstCudaOpsEngine *self)
{
  GstCudaOpsControl *control = self->control;

  gst_cuda_ops_control_set_thread (control, g_thread_self ());
  while (!g_atomic_int_get (&control->stopping)) {
    gint seen = gst_cuda_ops_wakeup_count (&control->wakeup);
    gint64 wake = step (self);
    gboolean for_gpu = self->output.results.queue.length > 0;

    if (wake == AT_ONCE || g_atomic_int_get (&control->stopping))
      continue;
    if (for_gpu)
      gst_cuda_ops_trace_begin ("cudaops wait");
    gst_cuda_ops_wakeup_wait (&control->wakeup, seen, wake);
    if (for_gpu)
      gst_cuda_ops_trace_end ();
  }
  gst_cuda_ops_control_set_thread (control, NULL);
}
