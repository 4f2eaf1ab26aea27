/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs video and tensors, frame by frame. */

#include "pairing-private.h"

/* Timestamps are rounded to nanoseconds, so distances this alike are a tie. */
#define TIE ((GstClockTimeDiff) GST_USECOND)
/* Containers round them to milliseconds. */
#define ROUNDING ((GstClockTimeDiff) (3 * GST_MSECOND / 2))
/* Inputs that change their size together may do so this far apart. */
#define RESIZE_WINDOW ((GstClockTimeDiff) GST_SECOND)

static gboolean
is_timed (const GstCudaOpsInput *input)
{
  return input->pairing == GST_CUDA_OPS_PAIRING_TIME;
}

static gboolean
is_raw (const GstCudaOpsInput *input)
{
  return input->layout.family == GST_CUDA_OPS_FAMILY_RAW;
}

static GstClockTimeDiff
end_of (const GstCudaOpsFrame *frame)
{
  return frame->time + (GstClockTimeDiff) frame->duration;
}

static gboolean
fits (GstCudaOpsPairing *self, GstCudaOpsInput *input, const GstCudaOpsFrame *frame)
{
  return gst_cuda_ops_pairing_check (self, input, &frame->layout, NULL);
}

static GstCudaOpsStatus
refuse_length (GstCudaOpsPairing *self, const GstCudaOpsInput *input, GError **error)
{
  g_autofree gchar *own = gst_cuda_ops_layout_describe (&input->layout);
  g_autofree gchar *main = gst_cuda_ops_layout_describe (gst_cuda_ops_pairing_main_layout (self));

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s ended after %" G_GUINT64_FORMAT " bytes, but sink_0 has %s, and a frame of %s has "
      "%" G_GSIZE_FORMAT " bytes. Check the length of the data, and the pad's sample-type and "
      "channels.",
      gst_cuda_ops_input_name (input), input->total_bytes, main, own, input->layout.size);
  return GST_CUDA_OPS_FAILED;
}

static GstCudaOpsStatus
fetch_raw (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  GstCudaOpsChunk chunk;

  while (input->bytes < input->layout.size) {
    GstCudaOpsStatus status = gst_cuda_ops_pairing_advance (self, input, error);

    if (status == GST_CUDA_OPS_ENDED && input->bytes > 0)
      return refuse_length (self, input, error);
    if (status != GST_CUDA_OPS_READY || !is_raw (input))
      return status;
    if (!gst_cuda_ops_pairing_check (self, input, &input->layout, error) ||
        !gst_cuda_ops_input_pop (input, &chunk, error))
      return GST_CUDA_OPS_FAILED;
    gst_cuda_ops_input_insert (input, -1, chunk);
  }

  input->next_frame = gst_cuda_ops_frame_new (&input->layout);
  gst_cuda_ops_input_take (input, input->layout.size, &input->next_frame->region);
  return GST_CUDA_OPS_READY;
}

static gboolean
fetch_buffer (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  GstCudaOpsFrame *frame = NULL;

  if ((!gst_cuda_ops_layout_has_frames (&input->layout) &&
          !gst_cuda_ops_pairing_check (self, input, &input->layout, error)) ||
      !gst_cuda_ops_input_pop_frame (input, &frame, error))
    return FALSE;
  if (!frame)
    return TRUE;

  /* A frame without a timestamp follows on from the one before, if that has an end. In a sequence
   * of pictures it has none, and only the first has a timestamp. */
  if (!GST_CLOCK_STIME_IS_VALID (frame->time) && is_timed (input) && input->last_was_instant)
    input->pairing = GST_CUDA_OPS_PAIRING_AUTO;
  input->last_was_instant = frame->duration == 0;
  if (!GST_CLOCK_STIME_IS_VALID (frame->time) && is_timed (input))
    frame->time = input->frames_end;
  input->frames_end = GST_CLOCK_STIME_IS_VALID (frame->time) ? end_of (frame) : 0;
  input->next_frame = frame;
  return TRUE;
}

/* Makes sure of input->next_frame. */
static GstCudaOpsStatus
fetch (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  if (input->next_frame)
    return GST_CUDA_OPS_READY;

  while (!input->next_frame) {
    GstCudaOpsStatus status = gst_cuda_ops_pairing_advance (self, input, error);

    if (status != GST_CUDA_OPS_FAILED && is_raw (input) && input->layout.size > 0)
      status = fetch_raw (self, input, error);
    else if (status == GST_CUDA_OPS_READY && !fetch_buffer (self, input, error))
      status = GST_CUDA_OPS_FAILED;
    if (status != GST_CUDA_OPS_READY)
      return status;
  }

  input->n_frames++;
  return gst_cuda_ops_pairing_decide (self, input, input->next_frame->time, error)
      ? GST_CUDA_OPS_READY
      : GST_CUDA_OPS_FAILED;
}

static void
step_forward (GstCudaOpsPairing *self, GstCudaOpsInput *input)
{
  if (input->frame) {
    self->set.frames_skipped += input->frame->uses == 0;
    g_clear_pointer (&input->previous, gst_cuda_ops_frame_unref);
    input->previous = input->frame;
  }
  if (!(self->reads.previous_pads >> input->index & 1)) {
    g_clear_pointer (&input->previous, gst_cuda_ops_frame_unref);
  }
  input->frame = g_steal_pointer (&input->next_frame);
}

/* Whether an input that has ended stands in for ever with its last frame. */
static gboolean
is_held (const GstCudaOpsPairing *self, const GstCudaOpsInput *input)
{
  return input->frame &&
      (input->settings.repeat ||
          (input->index > 0 && input->n_frames == 1 &&
              self->eos_policy != GST_CUDA_OPS_EOS_STRICT &&
              gst_cuda_ops_arrivals_are_whole (
                  gst_cuda_ops_inlet_arrivals (input->inlet), &input->layout)));
}

/* Whether no later frame can suit @time better than the current one. */
static gboolean
is_settled (const GstCudaOpsInput *input, GstClockTimeDiff time)
{
  const GstCudaOpsFrame *frame = input->frame;
  GstClockTimeDiff period = gst_cuda_ops_input_period (input, &frame->layout);

  if (time <= frame->time + period / 2 + TIE)
    return TRUE;
  return GST_CLOCK_STIME_IS_VALID (input->quiet_until) &&
      input->quiet_until > (period ? 2 * time - frame->time - 2 * TIE : time);
}

static gboolean
next_is_better (GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time)
{
  const GstCudaOpsFrame *frame = input->frame, *next = input->next_frame;

  if (!frame)
    return TRUE;
  if (!fits (self, input, frame))
    return next->time <= time + RESIZE_WINDOW;
  if (!fits (self, input, next))
    return next->time <= time - RESIZE_WINDOW;
  if (next->time <= time + TIE)
    return TRUE;
  return frame->layout.rate_n > 0 && next->time - time + TIE < time - frame->time;
}

/* READY once input->frame is the one nearest to @time. */
static GstCudaOpsStatus
choose_by_time (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error)
{
  for (;;) {
    const GstCudaOpsFrame *frame = input->frame;
    gboolean usable = frame && fits (self, input, frame);
    GstCudaOpsStatus status;

    /* An input that has never matched is not in the middle of a resize. */
    if (frame && !usable && !input->matched)
      return GST_CUDA_OPS_READY;
    input->matched |= usable;
    if (usable)
      self->latency =
          MAX (self->latency, (GstClockTime) gst_cuda_ops_input_period (input, &frame->layout) / 2);
    if (usable && is_settled (input, time))
      return GST_CUDA_OPS_READY;

    status = fetch (self, input, error);
    if (status == GST_CUDA_OPS_READY && !is_timed (input)) {
      /* From here on it goes by index. */
      if (!frame || frame->uses > 0)
        step_forward (self, input);
      input->chosen = TRUE;
      return status;
    }
    if (status == GST_CUDA_OPS_WAITING && usable &&
        (is_settled (input, time) || gst_cuda_ops_pairing_is_due (self, time)))
      return GST_CUDA_OPS_READY;
    if (status == GST_CUDA_OPS_ENDED && frame && time < end_of (frame) - ROUNDING)
      return GST_CUDA_OPS_READY;
    if (status != GST_CUDA_OPS_READY || !next_is_better (self, input, time))
      return status;
    step_forward (self, input);
  }
}

static GstCudaOpsStatus
choose (GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error)
{
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;

  if (input->chosen)
    return status;
  if (!is_timed (input))
    status = fetch (self, input, error);

  if (status == GST_CUDA_OPS_READY && is_timed (input) && is_timed (self->lead)) {
    status = choose_by_time (self, input, time, error);
  } else if (status == GST_CUDA_OPS_READY) {
    status = fetch (self, input, error);
    input->chosen = status == GST_CUDA_OPS_READY;
    if (input->chosen)
      step_forward (self, input);
  }

  if (status == GST_CUDA_OPS_ENDED && is_held (self, input))
    status = GST_CUDA_OPS_READY;
  if (status == GST_CUDA_OPS_READY &&
      !gst_cuda_ops_pairing_check (self, input, &input->frame->layout, error))
    return GST_CUDA_OPS_FAILED;
  return status;
}

static gboolean
is_past (const GstCudaOpsPairing *self, const GstCudaOpsInput *input, const GstCudaOpsFrame *frame)
{
  return is_timed (input) && GST_CLOCK_STIME_IS_VALID (self->end_time) &&
      frame->time < self->end_time - MIN (ROUNDING, (GstClockTimeDiff) frame->duration / 2);
}

/* Finds the first frame of a secondary input that lies beyond the output so far, and makes it
 * input->frame, chosen. */
static GstCudaOpsStatus
choose_beyond (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  while (!input->chosen) {
    GstCudaOpsStatus status = fetch (self, input, error);

    /* Time pairing may have gone ahead to a frame that has not had its turn. */
    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (input->frame && is_timed (input) && input != self->lead &&
        !is_past (self, input, input->frame))
      break;
    if (status != GST_CUDA_OPS_READY)
      return status;
    step_forward (self, input);
    if (!is_past (self, input, input->frame))
      break;
  }
  input->chosen = TRUE;

  /* A first frame may be a still, which does not make the output longer. */
  if (input->n_frames == 1) {
    GstCudaOpsStatus status = fetch (self, input, error);

    if (status != GST_CUDA_OPS_READY && (status != GST_CUDA_OPS_ENDED || is_held (self, input)))
      return status;
  }
  return GST_CUDA_OPS_READY;
}

static GstCudaOpsStatus
leftover (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  gboolean strict = self->eos_policy == GST_CUDA_OPS_EOS_STRICT;

  if (input == self->lead && input->chosen)
    return GST_CUDA_OPS_READY;
  if (input->index == 0)
    return fetch (self, input, error);

  /* Spare frames are normal, except under `strict`, or after the only frame that was used of a
   * raw input: that is how a calibration file with the wrong sample-type looks. */
  if (!strict && self->inputs[0]->n_frames > 0 && !(is_raw (input) && input->n_frames <= 2))
    return GST_CUDA_OPS_ENDED;
  if (!strict && is_raw (input) && input->n_frames == 2 && !input->next_frame)
    return GST_CUDA_OPS_ENDED;
  if (!strict)
    return fetch (self, input, error);
  return choose_beyond (self, input, error);
}

/* Finds the input that gives the next timestamp, and chooses its frame. */
static GstCudaOpsStatus
find_lead (GstCudaOpsPairing *self, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status = GST_CUDA_OPS_READY;

    if (input->index > 0) {
      status = choose_beyond (self, input, error);
    } else if (!input->chosen && (status = fetch (self, input, error)) == GST_CUDA_OPS_READY) {
      step_forward (self, input);
      input->chosen = TRUE;
    }

    if (status == GST_CUDA_OPS_READY) {
      gst_cuda_ops_pairing_set_lead (self, input);
      if (!gst_cuda_ops_pairing_check (self, input, &input->frame->layout, error))
        return GST_CUDA_OPS_FAILED;
    }
    if (status != GST_CUDA_OPS_ENDED)
      return status;
    if (self->eos_policy != GST_CUDA_OPS_EOS_LONGEST && !is_held (self, input))
      return gst_cuda_ops_pairing_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_ENDED;
}

/* A raw lead has no timestamps of its own, and goes on at the pace of sink_0. */
static void
add_part (GstCudaOpsPairing *self, const GstCudaOpsFrame *frame)
{
  const GstCudaOpsInput *main = self->inputs[0];
  GstBuffer *source = frame->source;
  GstCudaOpsPart part = { NULL, 0, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
    GST_BUFFER_OFFSET_NONE, GST_BUFFER_OFFSET_NONE };

  if (source) {
    part = (GstCudaOpsPart){ gst_buffer_ref (source), 0, GST_BUFFER_PTS (source),
      GST_BUFFER_DTS (source), GST_BUFFER_DURATION (source), GST_BUFFER_OFFSET (source),
      GST_BUFFER_OFFSET_END (source) };
    self->end_time = GST_CLOCK_STIME_IS_VALID (frame->time)
        ? frame->time + MAX ((GstClockTimeDiff) frame->duration, 1)
        : GST_CLOCK_STIME_NONE;
  } else if (self->end_time >= 0 && main->layout.rate_n > 0) {
    gst_segment_position_from_running_time_full (
        &main->segment, GST_FORMAT_TIME, self->end_time, &part.pts);
    part.duration =
        gst_util_uint64_scale_int (GST_SECOND, main->layout.rate_d, main->layout.rate_n);
    self->end_time += gst_cuda_ops_input_period (main, &main->layout);
  }
  self->set.end_time = self->end_time;
  self->set.time =
      gst_cuda_ops_stream_seconds (source ? &self->lead->segment : &main->segment, part.pts);
  g_array_append_val (self->set.parts, part);
}

static void
use_frame (GstCudaOpsPairing *self, GstCudaOpsInput *input)
{
  GstCudaOpsFrame *frame = input->frame;
  GstClockTime own = frame->duration, lead = self->lead->frame->duration;

  /* A first frame may be a still, and the frames of a slower stream come up again. */
  frame->lasting = input != self->lead &&
      (frame->uses > 0 || input->n_frames == 1 ||
          (is_timed (input) && (own == 0 || own > lead + ROUNDING)));
  self->set.frames_reused += frame->uses++ > 0;
  self->set.spans[input->index] = gst_cuda_ops_frame_ref (frame);
  input->chosen = FALSE;
}

/* An input that has ended reads as zeros, and the first of those follows its last frame. */
static void
add_previous (GstCudaOpsPairing *self, GstCudaOpsInput *input, gboolean present)
{
  GstCudaOpsFrame *previous = present || !input->frame ? input->previous : input->frame;

  if (previous && (present || !input->gone) && self->reads.previous_pads >> input->index & 1 &&
      fits (self, input, previous))
    self->set.previous[input->index] = previous;
  input->gone = !present;
}

GstCudaOpsStatus
gst_cuda_ops_pair_frames (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsStatus status = find_lead (self, error);
  GstCudaOpsInput *lead = self->lead;
  guint32 present = 0;

  if (status != GST_CUDA_OPS_READY)
    return status;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus found = choose (self, input, lead->frame->time, error);

    if (found == GST_CUDA_OPS_FAILED)
      return found;
    if (found == GST_CUDA_OPS_ENDED && self->eos_policy != GST_CUDA_OPS_EOS_LONGEST)
      return gst_cuda_ops_pairing_finish (self, input, leftover, error);
    if (found == GST_CUDA_OPS_WAITING)
      status = found;
    if (found == GST_CUDA_OPS_READY)
      present |= 1U << input->index;
  }
  if (status != GST_CUDA_OPS_READY)
    return status;

  add_part (self, lead->frame);
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    add_previous (self, input, present >> input->index & 1);
    if (present >> input->index & 1)
      use_frame (self, input);
  }
  return GST_CUDA_OPS_READY;
}
