/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "frames.h"

#include "ending.h"
#include "fetch.h"
#include "log.h"

#define GST_CAT_DEFAULT gst_cuda_ops_pairing_debug

/* Timestamps are rounded to nanoseconds, so distances this alike are a tie. */
#define TIE ((GstClockTimeDiff) GST_USECOND)
/* Containers round them to milliseconds. */
#define ROUNDING ((GstClockTimeDiff) (3 * GST_MSECOND / 2))
/* Inputs that change their size together may do so this far apart. */
#define RESIZE_WINDOW ((GstClockTimeDiff) GST_SECOND)

static gboolean
is_timed (const GstCudaOpsInput *input)
{
  return gst_cuda_ops_input_is_timed (input);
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

static void
step_forward (GstCudaOpsPairing *self, GstCudaOpsInput *input)
{
  GstCudaOpsFrames *frames = &input->frames;

  if (input->seek_result.follows && !input->segment_state.used)
    g_clear_pointer (&frames->current, gst_cuda_ops_frame_unref);
  if (frames->current) {
    self->set.frames_skipped += frames->current->uses == 0;
    g_clear_pointer (&frames->previous, gst_cuda_ops_frame_unref);
    frames->previous = frames->current;
  }
  if (!(self->rules.reads.previous_pads >> input->index & 1))
    g_clear_pointer (&frames->previous, gst_cuda_ops_frame_unref);
  frames->current = g_steal_pointer (&frames->next);
}

/* Whether an input that has ended stands in for ever with its last frame. Played backwards, that is
 * its first, which it also lends to the frames before it when played forwards. */
static gboolean
is_held (const GstCudaOpsPairing *self, const GstCudaOpsInput *input)
{
  return input->frames.current &&
      (input->settings.repeat || (input->index > 0 && input->segment.rate < 0) ||
          (input->role == GST_CUDA_OPS_ROLE_STILL &&
              self->rules.eos_policy != GST_CUDA_OPS_EOS_STRICT));
}

/* By time */

/* Whether no later frame can suit @time better than the current one. */
static gboolean
is_settled (const GstCudaOpsInput *input, GstClockTimeDiff time)
{
  const GstCudaOpsFrame *frame = input->frames.current;
  GstClockTimeDiff period = gst_cuda_ops_input_period (input, &frame->layout);
  GstClockTimeDiff quiet_until = input->frames.quiet_until;

  if (input->segment.rate < 0)
    return period ? time < frame->time + period / 2 - TIE : time <= frame->time + TIE;
  if (time <= frame->time + period / 2 + TIE)
    return TRUE;
  return GST_CLOCK_STIME_IS_VALID (quiet_until) &&
      quiet_until > (period ? 2 * time - frame->time - 2 * TIE : time);
}

/* A tie takes the frame that is earlier in the stream. */
static gboolean
next_is_better (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, gboolean current_fits)
{
  const GstCudaOpsFrame *frame = input->frames.current, *next = input->frames.next;

  if (!frame)
    return TRUE;
  if (!current_fits)
    return next->time <= time + RESIZE_WINDOW;
  if (!fits (self, input, next))
    return next->time <= time - RESIZE_WINDOW;
  if (next->time <= time + TIE)
    return TRUE;
  if (input->segment.rate < 0)
    return frame->layout.rate_n == 0 || next->time - time <= time - frame->time + TIE;
  return frame->layout.rate_n > 0 && next->time - time + TIE < time - frame->time;
}

/* Whether the current frame will do although the next has not come. */
static gboolean
need_not_wait (GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time)
{
  if (is_settled (input, time))
    return TRUE;
  if (!gst_cuda_ops_pairing_is_due (self, time))
    return FALSE;
  if (input->layout.rate_n > 0)
    gst_cuda_ops_pairing_note_missed (self, input, time);
  return TRUE;
}

/* READY once the current frame is the one nearest to @time. */
static GstCudaOpsStatus
choose_by_time (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error)
{
  for (;;) {
    const GstCudaOpsFrame *frame = input->frames.current;
    gboolean usable = frame && fits (self, input, frame);
    GstCudaOpsStatus status;

    /* An input that has never matched is not in the middle of a resize, unless a seek has sent
     * it there. */
    if (frame && !usable && !input->frames.matched &&
        !(input->seek_result.follows && frame->time < time))
      return GST_CUDA_OPS_READY;
    input->frames.matched |= usable;
    if (usable)
      input->pace.latency = gst_cuda_ops_input_period (input, &frame->layout) / 2;
    if (usable && is_settled (input, time))
      return GST_CUDA_OPS_READY;

    status = gst_cuda_ops_fetch_frame (self, input, error);
    /* A still that has been restarted is gone. */
    frame = input->frames.current;
    if (status == GST_CUDA_OPS_READY && !is_timed (input)) {
      /* From here on it goes by index. */
      if (!frame || frame->uses > 0)
        step_forward (self, input);
      input->frames.chosen = TRUE;
      return status;
    }
    if (status == GST_CUDA_OPS_WAITING && frame && usable && need_not_wait (self, input, time))
      return GST_CUDA_OPS_READY;
    if (status == GST_CUDA_OPS_ENDED && frame && time < end_of (frame) - ROUNDING)
      return GST_CUDA_OPS_READY;
    if (status != GST_CUDA_OPS_READY || !next_is_better (self, input, time, usable))
      return status;
    step_forward (self, input);
  }
}

/* By index */

/* How many frames @frame comes after that of the lead, where a seek has moved both. */
static gint64
frames_ahead (
    const GstCudaOpsPairing *self, const GstCudaOpsInput *input, const GstCudaOpsFrame *frame)
{
  gint64 wanted = self->lead->frames.current->number;

  if (!input->seek_result.follows || input->segment_state.aligned ||
      wanted == GST_CUDA_OPS_NO_POSITION || frame->number == GST_CUDA_OPS_NO_POSITION)
    return 0;
  return input->segment.rate < 0 ? wanted - frame->number : frame->number - wanted;
}

/* BLOCKED if @input starts after the lead's frame. */
static GstCudaOpsStatus
choose_by_index (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  while (!input->frames.chosen) {
    GstCudaOpsStatus status = gst_cuda_ops_fetch_frame (self, input, error);
    gint64 ahead;

    if (status != GST_CUDA_OPS_READY)
      return status;
    ahead = frames_ahead (self, input, input->frames.next);
    if (ahead > 0 && input->segment.rate > 0)
      return GST_CUDA_OPS_BLOCKED;
    /* Backwards, an input that is repeated lends its last frame until the lead gets there. */
    if (ahead > 0) {
      g_clear_pointer (&input->frames.current, gst_cuda_ops_frame_unref);
      input->frames.current = gst_cuda_ops_frame_ref (input->frames.next);
      return input->settings.repeat ? GST_CUDA_OPS_READY : GST_CUDA_OPS_BLOCKED;
    }
    step_forward (self, input);
    input->frames.chosen = input->segment_state.aligned = ahead == 0;
  }
  return GST_CUDA_OPS_READY;
}

/* Makes the partner of the lead's frame the current one. BLOCKED if a seek has left it out. */
static GstCudaOpsStatus
choose (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  const GstCudaOpsFrame *lead = self->lead->frames.current;
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;

  if (input->frames.chosen)
    return status;
  if (!is_timed (input))
    status = gst_cuda_ops_fetch_frame (self, input, error);

  if (status == GST_CUDA_OPS_READY && is_timed (input) && is_timed (self->lead)) {
    status = choose_by_time (self, input, lead->time, error);
    if (status == GST_CUDA_OPS_READY && end_of (lead) <= input->segment_state.start)
      return GST_CUDA_OPS_BLOCKED;
  } else if (status == GST_CUDA_OPS_READY) {
    status = choose_by_index (self, input, error);
  }

  /* A live output does not wait for the picture that replaces a still. */
  if (status == GST_CUDA_OPS_WAITING && input->kept && input->frames.count == 0 &&
      gst_cuda_ops_pairing_is_due (self, lead->time)) {
    if (!input->frames.current)
      input->frames.current = gst_cuda_ops_frame_ref (input->kept);
    status = GST_CUDA_OPS_READY;
  }
  if (status == GST_CUDA_OPS_ENDED && is_held (self, input))
    status = GST_CUDA_OPS_READY;
  if (status == GST_CUDA_OPS_READY &&
      !gst_cuda_ops_pairing_check (self, input, &input->frames.current->layout, error))
    return GST_CUDA_OPS_FAILED;
  return status;
}

/* After sink_0 */

/* Whether @frame has come only because the input was sought to more than was asked for. */
static gboolean
is_surplus (const GstCudaOpsInput *input, const GstCudaOpsFrame *frame)
{
  const GstCudaOpsSeekResult *seek_result = &input->seek_result;

  if (!seek_result->follows)
    return FALSE;
  if (seek_result->by_index)
    return frame->number != GST_CUDA_OPS_NO_POSITION &&
        (frame->number < seek_result->from || frame->number >= seek_result->to);
  return GST_CLOCK_STIME_IS_VALID (frame->stream_time) &&
      (frame->stream_time >= seek_result->to ||
          frame->stream_time +
                  (gint64) ((gdouble) MAX (frame->duration, 1) * ABS (input->segment.rate)) <=
              seek_result->from);
}

/* Whether the output has left the time of @frame behind. */
static gboolean
is_past (const GstCudaOpsPairing *self, const GstCudaOpsInput *input, const GstCudaOpsFrame *frame)
{
  if (is_surplus (input, frame))
    return TRUE;
  return is_timed (input) && GST_CLOCK_STIME_IS_VALID (self->end_time) &&
      (frame->time <= self->last_time ||
          frame->time < self->end_time - MIN (ROUNDING, (GstClockTimeDiff) frame->duration / 2));
}

/* Finds the first frame of a secondary input that lies beyond the output so far, and chooses it. */
static GstCudaOpsStatus
choose_beyond (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  GstCudaOpsFrames *frames = &input->frames;

  while (!frames->chosen) {
    GstCudaOpsStatus status = gst_cuda_ops_fetch_frame (self, input, error);

    /* Time pairing may have gone ahead to a frame that has not had its turn. */
    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (frames->current && is_timed (input) && input != self->lead &&
        !is_past (self, input, frames->current))
      break;
    if (status != GST_CUDA_OPS_READY)
      return status;
    step_forward (self, input);
    if (!is_past (self, input, frames->current))
      break;
  }
  frames->chosen = TRUE;

  /* A first frame may be a still, which does not make the output longer. */
  if (frames->count == 1) {
    GstCudaOpsStatus status = gst_cuda_ops_fetch_frame (self, input, error);

    if (status != GST_CUDA_OPS_READY && (status != GST_CUDA_OPS_ENDED || is_held (self, input)))
      return status;
  }
  return GST_CUDA_OPS_READY;
}

static GstCudaOpsStatus
leftover (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  const GstCudaOpsFrames *frames = &input->frames;

  if (input == self->lead && frames->chosen)
    return GST_CUDA_OPS_READY;
  if (input->index == 0)
    return gst_cuda_ops_fetch_frame (self, input, error);
  if (self->rules.eos_policy == GST_CUDA_OPS_EOS_STRICT)
    return choose_beyond (self, input, error);

  /* Spare frames are normal, except after the only frame that was used of a raw input: that is how
   * a calibration file with the wrong sample-type looks. */
  if (input->seek_result.follows ||
      (self->inputs[0]->frames.count > 0 &&
          !(gst_cuda_ops_input_is_raw (input) && frames->count <= 2)) ||
      (gst_cuda_ops_input_is_raw (input) && frames->count == 2 && !frames->next))
    return GST_CUDA_OPS_ENDED;
  return gst_cuda_ops_fetch_frame (self, input, error);
}

/* Sets */

/* While sink_0 is idle, an input that ends with no frame at all ends the output. */
static GstCudaOpsStatus
find_empty_input (GstCudaOpsPairing *self, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status;

    if (input->index == 0 || input->total_bytes > 0 || input->seek_result.follows ||
        self->rules.eos_policy != GST_CUDA_OPS_EOS_SHORTEST)
      continue;
    status = gst_cuda_ops_pairing_advance (self, input, error);
    input->starved = FALSE;
    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (status == GST_CUDA_OPS_ENDED && !input->frames.current)
      return gst_cuda_ops_ending_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_WAITING;
}

/* Finds the input that gives the next timestamp, and chooses its frame. */
static GstCudaOpsStatus
find_lead (GstCudaOpsPairing *self, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status = GST_CUDA_OPS_READY;

    if (input->index > 0) {
      status = choose_beyond (self, input, error);
    } else if (!input->frames.chosen &&
        (status = gst_cuda_ops_fetch_frame (self, input, error)) == GST_CUDA_OPS_READY) {
      step_forward (self, input);
      input->frames.chosen = TRUE;
    }

    if (status == GST_CUDA_OPS_READY) {
      gst_cuda_ops_pairing_set_lead (self, input);
      if (!gst_cuda_ops_pairing_check (self, input, &input->frames.current->layout, error))
        return GST_CUDA_OPS_FAILED;
    }
    if (status == GST_CUDA_OPS_WAITING && input->index == 0)
      return find_empty_input (self, error);
    if (status != GST_CUDA_OPS_ENDED)
      return status;
    if (self->rules.eos_policy != GST_CUDA_OPS_EOS_LONGEST && !is_held (self, input))
      return gst_cuda_ops_ending_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_ENDED;
}

/* A raw lead has no timestamps of its own, and goes on at the pace of sink_0. Arrays have that
 * of the video which they leave as. */
static void
stamp (GstCudaOpsPairing *self, const GstCudaOpsFrame *frame)
{
  const GstCudaOpsInput *main = self->inputs[0];
  GstClockTime pts = GST_CLOCK_TIME_NONE, duration = GST_CLOCK_TIME_NONE;

  if (frame->source) {
    gst_cuda_ops_set_stamp_frame (&self->set, frame);
    self->last_time = frame->time;
    self->end_time = GST_CLOCK_STIME_IS_VALID (frame->time) ? end_of (frame) : frame->time;
  } else {
    if (main->layout.array && main->layout.rate_n > 0) {
      pts = gst_util_uint64_scale (self->lead->frames.count - 1 - (self->lead->frames.next != NULL),
          main->layout.rate_d * GST_SECOND, main->layout.rate_n);
      duration = gst_util_uint64_scale_int (GST_SECOND, main->layout.rate_d, main->layout.rate_n);
    } else if (self->end_time >= 0 && main->layout.rate_n > 0) {
      gst_segment_position_from_running_time_full (
          &main->segment, GST_FORMAT_TIME, self->end_time, &pts);
      duration = gst_util_uint64_scale_int (GST_SECOND, main->layout.rate_d, main->layout.rate_n);
      self->end_time += gst_cuda_ops_input_period (main, &main->layout);
    }
    gst_cuda_ops_set_stamp_at (&self->set, &main->segment, pts, duration);
  }
  self->set.end_time = self->end_time;
}

static void
use_frame (GstCudaOpsPairing *self, GstCudaOpsInput *input)
{
  GstCudaOpsFrame *frame = input->frames.current;
  const GstCudaOpsFrame *lead = self->lead->frames.current;

  GST_LOG_OBJECT (input->pad, "Gives its frame %" G_GUINT64_FORMAT " at %" GST_STIME_FORMAT ": %s",
      input->frames.count - 1 - (input->frames.next != NULL), GST_STIME_ARGS (frame->time),
      input == self->lead                             ? "it leads"
          : gst_cuda_ops_input_has_ended (input)      ? "it is the last"
          : input->starved                            ? "no nearer one can come in time"
          : is_timed (input) && is_timed (self->lead) ? "it is the nearest"
                                                      : "it is next by index");

  /* A first frame may be a still, and the frames of a slower stream come up again. */
  frame->lasting = input != self->lead &&
      (frame->uses > 0 || input->frames.count == 1 ||
          (is_timed (input) &&
              (frame->duration == 0 || frame->duration > lead->duration + ROUNDING)));
  self->set.frames_reused += frame->uses++ > 0;
  gst_cuda_ops_set_add (&self->set, input->index, gst_cuda_ops_frame_ref (frame));
  input->frames.chosen = FALSE;
  input->segment_state.used = TRUE;
}

/* An input that has ended reads as zeros, and the first of those follows its last frame. */
static void
add_previous (GstCudaOpsPairing *self, GstCudaOpsInput *input, gboolean present)
{
  GstCudaOpsFrames *frames = &input->frames;
  GstCudaOpsFrame *previous = present || !frames->current ? frames->previous : frames->current;

  if (previous && (present || !frames->missed) &&
      self->rules.reads.previous_pads >> input->index & 1 && fits (self, input, previous))
    self->set.previous[input->index] = previous;
  frames->missed = !present;
}

static GstCudaOpsStatus
drop_lead_frame (GstCudaOpsPairing *self, const GstCudaOpsInput *late)
{
  GST_DEBUG_OBJECT (self->lead->pad, "Drops a frame, since the seek has left out its partner on %s",
      gst_cuda_ops_input_name (late));
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input)
    input->frames.chosen = FALSE;
  g_clear_pointer (&self->lead->frames.current, gst_cuda_ops_frame_unref);
  return GST_CUDA_OPS_BLOCKED;
}

GstCudaOpsStatus
gst_cuda_ops_pair_frames (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsStatus status = find_lead (self, error);
  guint32 present = 0;

  if (status != GST_CUDA_OPS_READY)
    return status;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus found = choose (self, input, error);

    if (found == GST_CUDA_OPS_FAILED)
      return found;
    if (found == GST_CUDA_OPS_BLOCKED && input->index > 0)
      return drop_lead_frame (self, input);
    if (found == GST_CUDA_OPS_ENDED && self->rules.eos_policy != GST_CUDA_OPS_EOS_LONGEST)
      return gst_cuda_ops_ending_finish (self, input, leftover, error);
    if (found == GST_CUDA_OPS_WAITING)
      status = found;
    present |= (guint32) (found == GST_CUDA_OPS_READY) << input->index;
  }
  if (status != GST_CUDA_OPS_READY)
    return status;

  stamp (self, self->lead->frames.current);
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    add_previous (self, input, present >> input->index & 1);
    if (present >> input->index & 1)
      use_frame (self, input);
  }
  return GST_CUDA_OPS_READY;
}
