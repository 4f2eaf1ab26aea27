/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pairing-private.h"

#include <math.h>
#include <string.h>

#include "table.h"

static void
part_clear (gpointer data)
{
  GstCudaOpsPart *part = data;

  g_clear_pointer (&part->source, gst_buffer_unref);
}

void
gst_cuda_ops_pairing_init (GstCudaOpsPairing *self)
{
  *self = (GstCudaOpsPairing){ .set.parts = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsPart)) };
  g_array_set_clear_func (self->set.parts, part_clear);
  gst_cuda_ops_pairing_reset (self);
}

void
gst_cuda_ops_pairing_clear (GstCudaOpsPairing *self)
{
  gst_cuda_ops_pairing_reset (self);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    gst_cuda_ops_pairing_set_input (self, i, NULL);
  g_array_unref (self->set.parts);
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
gst_cuda_ops_pairing_clear_set (GstCudaOpsPairing *self)
{
  GstCudaOpsInput *main = self->inputs[0];

  /* Upstream's pool gets the buffer back, unless it may be read again. */
  if (main && self->set.spans[0] && self->set.spans[0] == main->frame && !main->settings.repeat) {
    g_clear_pointer (&main->previous, gst_cuda_ops_frame_unref);
    main->previous = g_steal_pointer (&main->frame);
  }
  for (guint i = 0; i < self->n_slots; i++) {
    g_clear_pointer (&self->set.spans[i], gst_cuda_ops_frame_unref);
    if (self->inputs[i] && !(self->reads.previous_pads >> i & 1))
      g_clear_pointer (&self->inputs[i]->previous, gst_cuda_ops_frame_unref);
  }
  memset (self->set.previous, 0, sizeof self->set.previous);
  self->set.time = NAN;
  self->set.index = 0;
  g_array_set_size (self->set.parts, 0);
  self->set.samples = 0;
  self->set.end_time = GST_CLOCK_STIME_NONE;
  self->set.frames_reused = self->set.frames_skipped = 0;
}

void
gst_cuda_ops_pairing_reset (GstCudaOpsPairing *self)
{
  gst_cuda_ops_pairing_clear_set (self);
  while (!g_queue_is_empty (&self->outbox))
    gst_event_unref (g_queue_pop_head (&self->outbox));
  while (!g_queue_is_empty (&self->warnings))
    g_free (g_queue_pop_head (&self->warnings));
  self->lead = NULL;
  self->end_time = GST_CLOCK_STIME_NONE;
  self->last_samples = 0;
}

GstCudaOpsStatus
gst_cuda_ops_pairing_advance (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  return gst_cuda_ops_input_advance (
      input, input->index ? gst_cuda_ops_pairing_main_layout (self) : NULL, error);
}

gboolean
gst_cuda_ops_pairing_check_for (const GstCudaOpsPairing *self, guint32 aligned_pads,
    const GstCudaOpsInput *input, const GstCudaOpsLayout *layout, GError **error)
{
  const GstCudaOpsLayout *main = gst_cuda_ops_pairing_main_layout (self);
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

gboolean
gst_cuda_ops_pairing_check (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, const GstCudaOpsLayout *layout, GError **error)
{
  return gst_cuda_ops_pairing_check_for (self, self->reads.aligned_pads, input, layout, error);
}

gboolean
gst_cuda_ops_pairing_decide (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error)
{
  gboolean is_raw = input->layout.family == GST_CUDA_OPS_FAMILY_RAW;
  gboolean timed = !is_raw && GST_CLOCK_STIME_IS_VALID (time);

  if (input->pairing != GST_CUDA_OPS_PAIRING_AUTO)
    return TRUE;

  /* A raw input beside a timed sink_0, such as a calibration file, can only go by index. */
  if (self->mode == GST_CUDA_OPS_PAIRING_TIME && !timed && !(is_raw && input->index > 0)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s %s, so it cannot be paired by time. Set pairing=index, or put a parser in front of it.",
        gst_cuda_ops_input_name (input), is_raw ? "is raw" : "has no timestamps");
    return FALSE;
  }

  timed &= self->mode != GST_CUDA_OPS_PAIRING_INDEX &&
      self->inputs[0]->pairing != GST_CUDA_OPS_PAIRING_INDEX;
  input->pairing = timed ? GST_CUDA_OPS_PAIRING_TIME : GST_CUDA_OPS_PAIRING_INDEX;
  return TRUE;
}

gboolean
gst_cuda_ops_pairing_is_due (GstCudaOpsPairing *self, GstClockTimeDiff time)
{
  GstClockTimeDiff deadline = time + (GstClockTimeDiff) self->latency;

  if (!GST_CLOCK_STIME_IS_VALID (self->overdue) || !GST_CLOCK_STIME_IS_VALID (time))
    return FALSE;
  if (deadline <= self->overdue)
    return TRUE;
  self->deadline = deadline;
  return FALSE;
}

gdouble
gst_cuda_ops_stream_seconds (const GstSegment *segment, GstClockTime pts)
{
  guint64 time;
  gint sign = 0;

  if (segment->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (pts))
    sign = gst_segment_to_stream_time_full (segment, GST_FORMAT_TIME, pts, &time);
  return sign ? sign * (gdouble) time / GST_SECOND : NAN;
}

void
gst_cuda_ops_pairing_set_lead (GstCudaOpsPairing *self, GstCudaOpsInput *lead)
{
  /* The new lead's timestamps count in its own segment. A new segment of bytes would make a file
   * sink start over, and byte offsets carry on without one. */
  if (lead != self->lead && lead->index > 0 && lead->segment.format == GST_FORMAT_TIME &&
      self->inputs[0]->segment.format == GST_FORMAT_TIME)
    g_queue_push_tail (&self->outbox, gst_event_new_segment (&lead->segment));
  self->lead = lead;
}

gboolean
gst_cuda_ops_pairing_complain (GstCudaOpsPairing *self, GError **error, const gchar *format, ...)
{
  g_autofree gchar *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  if (self->eos_policy == GST_CUDA_OPS_EOS_STRICT) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, text);
    return FALSE;
  }
  g_queue_push_tail (&self->warnings, g_steal_pointer (&text));
  return TRUE;
}

/* A raw input is described in bytes, because a wrong sample-type shows in its length. */
static void
append_input (GString *text, const GstCudaOpsInput *input, gboolean ended)
{
  const GstCudaOpsLayout *layout = &input->layout;
  gboolean raw = layout->family == GST_CUDA_OPS_FAMILY_RAW && layout->size > 0;
  gboolean framed = gst_cuda_ops_layout_has_frames (layout);

  g_string_append (text, gst_cuda_ops_input_name (input));
  if (ended && input->total_bytes == 0) {
    g_string_append (text, " (empty)");
  } else if (raw && (ended || framed)) {
    g_string_append_printf (text, " (%s%" G_GUINT64_FORMAT " bytes of raw %s",
        ended ? "" : "at least ", input->total_bytes,
        gst_cuda_ops_samples[layout->encoding.type].name);
    if (framed)
      g_string_append_printf (
          text, ", %" G_GSIZE_FORMAT " a frame; check sample-type", layout->size);
    g_string_append_c (text, ')');
  } else if (ended && layout->size > 0) {
    g_string_append_printf (text, " (%" G_GUINT64_FORMAT " %s)",
        framed ? input->n_frames : input->total_bytes / layout->size,
        framed ? "frame(s)" : "samples");
  }
}

GstCudaOpsStatus
gst_cuda_ops_pairing_finish (GstCudaOpsPairing *self, GstCudaOpsInput *ended,
    GstCudaOpsLeftoverFunc leftover, GError **error)
{
  gboolean strict = self->eos_policy == GST_CUDA_OPS_EOS_STRICT;
  g_autoptr (GString) unused = g_string_new (NULL);
  g_autoptr (GString) cause = g_string_new (NULL);
  gboolean unknown = FALSE;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status = leftover (self, input, error);

    if (status == GST_CUDA_OPS_FAILED)
      return status;
    unknown |= status == GST_CUDA_OPS_WAITING;
    if (status == GST_CUDA_OPS_READY) {
      g_string_append (unused, unused->len ? ", " : "");
      append_input (unused, input, FALSE);
    }
  }

  if (unknown && (strict ? unused->len == 0 : !self->impatient)) {
    self->closing = !strict;
    return GST_CUDA_OPS_WAITING;
  }
  if (unused->len == 0)
    return GST_CUDA_OPS_ENDED;

  append_input (cause, ended, TRUE);
  return gst_cuda_ops_pairing_complain (self, error,
             "%s ended first, which leaves data unused on %s. Give the inputs equal lengths, or "
             "set eos-policy=longest%s.",
             cause->str, unused->str,
             gst_cuda_ops_layout_has_frames (&ended->layout) ? " or the pad's repeat-after-eos"
                                                             : "")
      ? GST_CUDA_OPS_ENDED
      : GST_CUDA_OPS_FAILED;
}

/* Raw inputs take their shape from sink_0, and all must be checked against it again. */
static void
follow_main_layout (GstCudaOpsPairing *self)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    input->verified = input->index == 0;
    if (input->index > 0 && gst_cuda_ops_caps_are_raw (input->caps) && input->layout.size > 0) {
      gst_cuda_ops_layout_init_raw (&input->layout, input->settings.sample_type,
          input->settings.channels, gst_cuda_ops_pairing_main_layout (self));
    }
  }
}

static GstCudaOpsStatus
read_tables (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsStatus all = GST_CUDA_OPS_READY;

  GST_CUDA_OPS_FOR_EACH_INPUT (self, input) {
    GstCudaOpsStatus status = input->is_table ? gst_cuda_ops_table_read (input, error) : all;

    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (status != GST_CUDA_OPS_READY)
      all = status;
  }
  return all;
}

GstCudaOpsStatus
gst_cuda_ops_pairing_next (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsInput *main = self->inputs[0];
  GstCudaOpsStatus status;

  self->deadline = GST_CLOCK_STIME_NONE;
  self->closing = FALSE;

  /* A table may decide the output's caps, so even the events of sink_0 wait for it. */
  status = read_tables (self, error);
  if (status != GST_CUDA_OPS_READY)
    return status;

  /* The events of sink_0 are followed here alone, so its layout holds still during a step. */
  main->held_back = main->chosen || main->next_frame;
  status = gst_cuda_ops_pairing_advance (self, main, error);
  main->held_back = TRUE;
  if (status == GST_CUDA_OPS_FAILED)
    return status;
  if (main->layout.size == 0)
    return GST_CUDA_OPS_WAITING;
  if (!main->verified)
    follow_main_layout (self);

  if (gst_cuda_ops_layout_has_frames (&main->layout))
    status = gst_cuda_ops_pair_frames (self, error);
  else
    status = gst_cuda_ops_pair_samples (self, error);

  self->by_index = FALSE;
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    self->by_index |= input->index > 0 && !input->ended &&
        (input->pairing != GST_CUDA_OPS_PAIRING_TIME ||
            main->pairing == GST_CUDA_OPS_PAIRING_INDEX);
  }
  return status;
}
