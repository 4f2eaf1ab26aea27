/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pairing.h"

#include "log.h"
#include "timeline.h"

#define GST_CAT_DEFAULT gst_cuda_ops_pairing_debug

void
gst_cuda_ops_pairing_init (GstCudaOpsPairing *self)
{
  *self = (GstCudaOpsPairing){ .rules = { .reads.aligned_pads = G_MAXUINT32,
                                   .now = GST_CLOCK_STIME_NONE,
                                   .overdue = GST_CLOCK_STIME_NONE } };
  gst_cuda_ops_set_init (&self->set);
  gst_cuda_ops_pairing_reset (self);
}

void
gst_cuda_ops_pairing_clear (GstCudaOpsPairing *self)
{
  gst_cuda_ops_pairing_reset (self);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    gst_cuda_ops_pairing_set_input (self, i, NULL);
  gst_cuda_ops_set_clear (&self->set);
}

void
gst_cuda_ops_pairing_set_input (GstCudaOpsPairing *self, guint index, GstCudaOpsInput *input)
{
  if (self->lead == self->inputs[index])
    self->lead = NULL;
  g_clear_pointer (&self->inputs[index], gst_cuda_ops_input_free);
  self->inputs[index] = input;
  if (input)
    self->n_slots = MAX (self->n_slots, index + 1);
}

void
gst_cuda_ops_pairing_release_set (GstCudaOpsPairing *self)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsFrames *frames = &input->frames;

    if (input->index == 0 && frames->current && frames->current == self->set.frames[0] &&
        !input->settings.repeat) {
      g_clear_pointer (&frames->previous, gst_cuda_ops_frame_unref);
      frames->previous = g_steal_pointer (&frames->current);
    }
    if (!(self->rules.reads.previous_pads >> input->index & 1))
      g_clear_pointer (&frames->previous, gst_cuda_ops_frame_unref);
  }
  gst_cuda_ops_set_reset (&self->set);
}

void
gst_cuda_ops_pairing_reset (GstCudaOpsPairing *self)
{
  gst_cuda_ops_set_reset (&self->set);
  while (!g_queue_is_empty (&self->outbox))
    gst_event_unref (g_queue_pop_head (&self->outbox));
  while (!g_queue_is_empty (&self->warnings))
    g_free (g_queue_pop_head (&self->warnings));
  self->lead = NULL;
  self->deadline = self->idle_limit = self->last_time = self->end_time = GST_CLOCK_STIME_NONE;
  self->closing_from = GST_CLOCK_STIME_NONE;
  self->last_samples = self->held_position = 0;
}

GstClockTime
gst_cuda_ops_pairing_latency (const GstCudaOpsPairing *self)
{
  GstClockTime latency = 0;
  gboolean waits = FALSE;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    if (input->state != GST_CUDA_OPS_INPUT_ENDED || input->pending.bytes > 0) {
      latency = MAX (latency, input->pace.latency);
      waits |= input->index > 0;
    }
  }
  return waits ? latency : 0;
}

gboolean
gst_cuda_ops_pairing_counts_frames (const GstCudaOpsPairing *self)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    if (input->index > 0 && input->state != GST_CUDA_OPS_INPUT_ENDED &&
        !gst_cuda_ops_pairing_may_be_timed (self, input))
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cuda_ops_pairing_check_for (const GstCudaOpsPairing *self, guint32 aligned_pads,
    const GstCudaOpsInput *input, const GstCudaOpsLayout *layout, GError **error)
{
  const GstCudaOpsLayout *main = &self->inputs[0]->layout;
  const gchar *remedy = gst_cuda_ops_layout_mismatch (layout, main,
      input->index > 0 && (input->settings.scale || !(aligned_pads >> input->index & 1)));

  if (remedy && error) {
    g_autofree gchar *own = gst_cuda_ops_layout_describe (layout);
    g_autofree gchar *wanted = gst_cuda_ops_layout_describe (main);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s has %s, but sink_0 has %s. %s.", gst_cuda_ops_input_name (input), own, wanted, remedy);
  }
  return !remedy;
}

static GstCudaOpsPairingMode
main_mode (const GstCudaOpsPairing *self)
{
  return self->inputs[0] ? self->inputs[0]->pairing : GST_CUDA_OPS_PAIRING_AUTO;
}

/* Whether the output has passed the first data of @input, which is at running @time. */
static gboolean
is_too_late (const GstCudaOpsPairing *self, const GstCudaOpsInput *input, GstClockTimeDiff time)
{
  const GstCudaOpsInput *lead = self->lead ? self->lead : self->inputs[0];

  if (!gst_cuda_ops_input_is_timed (input))
    return TRUE;
  if (gst_cuda_ops_layout_has_frames (&input->layout))
    return time <= self->last_time;
  return gst_cuda_ops_timeline_position (lead, time) < lead->timeline.position;
}

gboolean
gst_cuda_ops_pairing_decide (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error)
{
  const GstCudaOpsInput *main = self->inputs[0];
  gboolean is_raw = input->layout.family == GST_CUDA_OPS_FAMILY_RAW;

  if (input->pairing != GST_CUDA_OPS_PAIRING_AUTO)
    return TRUE;

  /* A raw input beside a timed sink_0, such as a calibration file, can only go by index. */
  if (self->rules.mode == GST_CUDA_OPS_PAIRING_TIME &&
      (is_raw ? input->index == 0 : !GST_CLOCK_STIME_IS_VALID (time))) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s %s, so it cannot be paired by time. Set pairing=index.",
        gst_cuda_ops_input_name (input), is_raw ? "is raw" : "has no timestamps");
    return FALSE;
  }

  gst_cuda_ops_input_set_pairing (input,
      gst_cuda_ops_pairing_mode_for (self->rules.mode, main_mode (self), &input->layout,
          GST_CLOCK_STIME_IS_VALID (time) &&
              gst_cuda_ops_has_own_time (
                  self->rules.mode, input->pad, &input->layout, main->pad, &main->layout)));
  gst_cuda_ops_queue_publish (input->queue, FALSE, input->pairing);
  GST_DEBUG_OBJECT (
      input->pad, "Is paired by %s", gst_cuda_ops_input_is_timed (input) ? "time" : "index");
  if (!input->joins_late || !self->rules.needs_all_data || !is_too_late (self, input, time))
    return TRUE;

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
      "%s was linked after the output had passed its first data, which is missing from the result. "
      "To wait for it, set min-inputs to the number of all inputs. To add inputs on purpose, set "
      "that to the number at the start.",
      gst_cuda_ops_input_name (input));
  return FALSE;
}

gboolean
gst_cuda_ops_pairing_may_be_timed (const GstCudaOpsPairing *self, const GstCudaOpsInput *input)
{
  /* Until it has sent a segment, it may yet get caps. */
  static const GstCudaOpsLayout unknown = { .family = GST_CUDA_OPS_FAMILY_AUDIO };
  gboolean silent = input->segment.format == GST_FORMAT_UNDEFINED;

  if (input->pairing != GST_CUDA_OPS_PAIRING_AUTO)
    return gst_cuda_ops_input_is_timed (input) && main_mode (self) != GST_CUDA_OPS_PAIRING_INDEX;
  return gst_cuda_ops_pairing_mode_for (self->rules.mode, main_mode (self),
             silent ? &unknown : &input->layout,
             silent || input->segment.format == GST_FORMAT_TIME) == GST_CUDA_OPS_PAIRING_TIME;
}

static void
lower (GstClockTimeDiff *limit, GstClockTimeDiff value)
{
  if (!GST_CLOCK_STIME_IS_VALID (*limit) || value < *limit)
    *limit = value;
}

/* Data that only seems to be missing is not late. */
static gboolean
awaits_settings (const GstCudaOpsPairing *self)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (self, input) {
    if (input->awaits_settings)
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cuda_ops_pairing_is_due (GstCudaOpsPairing *self, GstClockTimeDiff time)
{
  if (!GST_CLOCK_STIME_IS_VALID (self->rules.overdue) || !GST_CLOCK_STIME_IS_VALID (time))
    return FALSE;

  time += (GstClockTimeDiff) gst_cuda_ops_pairing_latency (self);
  if (time > self->rules.overdue)
    lower (&self->deadline, time);
  return time <= self->rules.overdue && !awaits_settings (self);
}

gboolean
gst_cuda_ops_pairing_has_waited (GstCudaOpsPairing *self, GstClockTimeDiff duration)
{
  if (self->rules.idle < duration)
    lower (&self->idle_limit, duration);
  return self->rules.idle >= duration && !awaits_settings (self);
}

void
gst_cuda_ops_pairing_note_missed (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time)
{
  GstCudaOpsPace *pace = &input->pace;

  GST_LOG_OBJECT (
      input->pad, "Has missed the deadline of %" GST_STIME_FORMAT, GST_STIME_ARGS (time));
  if (!GST_CLOCK_STIME_IS_VALID (pace->silent_since)) {
    pace->silent_since = time;
    pace->reported_silent = FALSE;
  }
  if (pace->reported_silent ||
      time - pace->silent_since < GST_CUDA_OPS_PATIENCE_SECONDS * (GstClockTimeDiff) GST_SECOND)
    return;

  pace->reported_silent = TRUE;
  g_queue_push_tail (&self->warnings,
      g_strdup_printf ("%s has delivered no data for %d s, so %s. Check its source.",
          gst_cuda_ops_input_name (input), GST_CUDA_OPS_PATIENCE_SECONDS,
          input->frames.current ? "its last frame is used again" : "it reads as silence"));
}

void
gst_cuda_ops_pairing_set_lead (GstCudaOpsPairing *self, GstCudaOpsInput *lead)
{
  /* The new lead's timestamps count in its own segment. A new segment of bytes would make a file
   * sink start over, and byte offsets carry on without one. */
  if (lead != self->lead && lead->index > 0 && lead->segment.format == GST_FORMAT_TIME &&
      self->inputs[0]->segment.format == GST_FORMAT_TIME) {
    GST_DEBUG_OBJECT (lead->pad, "Gives the timestamps from here on");
    g_queue_push_tail (&self->outbox, gst_event_new_segment (&lead->segment));
  }
  self->lead = lead;
}
