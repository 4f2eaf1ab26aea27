/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "samples.h"

#include "ending.h"
#include "gst/memory/allocator.h"
#include "log.h"
#include "timeline.h"

#define GST_CAT_DEFAULT gst_cuda_ops_pairing_debug

/* Silence for a gap in sink_0 leaves in buffers of at most this length. */
#define SILENT_BUFFERS_A_SECOND 10
/* A larger buffer takes longer to copy than its own launches do. */
#define MAX_COPIED_DEVICE_BYTES ((gsize) 2 * 1024 * 1024)

static guint64
pending (const GstCudaOpsInput *input)
{
  return gst_cuda_ops_input_pending (input);
}

static gboolean
is_timed (const GstCudaOpsInput *input)
{
  return gst_cuda_ops_input_is_timed (input);
}

static const GstCudaOpsChunk *
chunk_at (const GstCudaOpsInput *input, guint index)
{
  return gst_cuda_ops_chunks_at (&input->pending, index);
}

/* Without this there is nothing to line up, and the samples of sink_0 stay as they are. */
static gboolean
has_timed_secondary (const GstCudaOpsPairing *self)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    if (input->index > 0 && gst_cuda_ops_pairing_may_be_timed (self, input))
      return TRUE;
  }
  return FALSE;
}

/* Moves one buffer to the pending data. */
static GstCudaOpsStatus
pull (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  GstCudaOpsStatus status = gst_cuda_ops_pairing_advance (self, input, error);
  GstCudaOpsUnpacking context = gst_cuda_ops_pairing_unpacking (self);
  GstCudaOpsChunk chunk;

  /* It has only now turned out to be no stream, and must be read whole before any set. */
  if (status != GST_CUDA_OPS_FAILED && input->role == GST_CUDA_OPS_ROLE_HELD)
    return GST_CUDA_OPS_BLOCKED;
  if (status != GST_CUDA_OPS_READY)
    return status;
  if (!input->verified && !gst_cuda_ops_pairing_check (self, input, &input->layout, error))
    return GST_CUDA_OPS_FAILED;
  input->verified = TRUE;

  if (!gst_cuda_ops_unpack_chunk (input, &context, &chunk, error))
    return GST_CUDA_OPS_FAILED;
  if (chunk.size > 0 && !gst_cuda_ops_pairing_decide (self, input, chunk.time, error))
    status = GST_CUDA_OPS_FAILED;

  if (is_timed (input) && chunk.size > 0)
    gst_cuda_ops_timeline_find_phase (input, self->inputs[0], chunk.time);
  if (!is_timed (input) || chunk.size == 0) {
    gst_cuda_ops_chunks_insert (&input->pending, -1, chunk);
  } else if (!gst_cuda_ops_timeline_append (input, chunk, has_timed_secondary (self)) &&
      GST_CLOCK_STIME_IS_VALID (self->rules.overdue) && !input->pace.reported_late) {
    input->pace.reported_late = TRUE;
    g_queue_push_tail (&self->warnings,
        g_strdup_printf ("Audio on %s came too late and was replaced by silence. Raise the latency "
                         "property if that goes on.",
            gst_cuda_ops_input_name (input)));
  }

  if (status == GST_CUDA_OPS_READY && is_timed (input) && input->segment.rate < 0) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s plays backwards, and such audio cannot be paired by time. Set pairing=index.",
        gst_cuda_ops_input_name (input));
    return GST_CUDA_OPS_FAILED;
  }
  return status;
}

/* Reports and drops the bytes that end an input in the middle of a sample. */
static gboolean
check_ending (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  gsize bytes = input->pending.bytes;

  if (bytes == 0 || pending (input) > 0)
    return TRUE;

  gst_cuda_ops_chunks_drop (&input->pending, bytes);
  return gst_cuda_ops_input_was_stopped (input) ||
      gst_cuda_ops_ending_complain (self, error,
          "%s ended with %" G_GSIZE_FORMAT " trailing byte(s), short of a whole %s sample of "
          "%" G_GSIZE_FORMAT " bytes. Check that the data is complete, and its sample-type.",
          gst_cuda_ops_input_name (input), bytes,
          gst_cuda_ops_samples[input->layout.encoding.type].name, input->layout.size);
}

/* By index, how many samples @input starts after @lead, where a seek has moved both. */
static gint64
samples_ahead (const GstCudaOpsInput *input, const GstCudaOpsInput *lead)
{
  const GstCudaOpsInput *both[] = { input, lead };
  gint64 numbers[2];

  for (guint i = 0; i < 2; i++) {
    const GstCudaOpsLayout *layout = &both[i]->layout;

    if (layout->rate_n == 0 && both[i]->segment.format != GST_FORMAT_BYTES)
      return 0;
    numbers[i] = gst_cuda_ops_chunk_index (chunk_at (both[i], 0), layout, 0) -
        gst_cuda_ops_scale_signed (both[i]->seek_result.first_time, layout->rate_n, GST_SECOND);
  }
  return numbers[0] - numbers[1];
}

static void
drop_samples (GstCudaOpsInput *input, guint64 samples)
{
  samples = MIN (samples, pending (input));
  gst_cuda_ops_chunks_drop (&input->pending, samples * input->layout.size);
  input->timeline.position += (gint64) samples;
}

/* Drops what @input has before the place of @lead. FALSE if it is @lead that has lost samples,
 * because a seek has left out their partners. */
static gboolean
align (GstCudaOpsInput *input, GstCudaOpsInput *lead)
{
  gint64 ahead = 0;

  if (is_timed (input) && lead->timeline.placed) {
    if (GST_CLOCK_STIME_IS_VALID (input->segment_state.start))
      ahead = gst_cuda_ops_timeline_position (lead, input->segment_state.start) -
          lead->timeline.position;
    if (ahead <= 0)
      gst_cuda_ops_timeline_align (input, lead->timeline.position);
  } else if (input->seek_result.follows && !input->segment_state.aligned && pending (input) > 0 &&
      pending (lead) > 0) {
    ahead = samples_ahead (input, lead);
    input->segment_state.aligned = ahead <= 0 && (guint64) -ahead < pending (input);
    drop_samples (input, MAX (-ahead, 0));
  }
  if (ahead <= 0 || pending (lead) == 0)
    return TRUE;
  drop_samples (lead, ahead);
  return FALSE;
}

/* Pulls until @input has @wanted samples from where @lead stands. */
static GstCudaOpsStatus
fill (GstCudaOpsPairing *self, GstCudaOpsInput *input, GstCudaOpsInput *lead, guint64 wanted,
    GError **error)
{
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;

  if (input->pending.bytes > 0 && !input->verified &&
      !gst_cuda_ops_pairing_check (self, input, &input->layout, error))
    return GST_CUDA_OPS_FAILED;

  while (status == GST_CUDA_OPS_READY) {
    if (lead && input != lead && !align (input, lead))
      return GST_CUDA_OPS_BLOCKED;
    if (pending (input) >= wanted)
      break;
    status = pull (self, input, error);
  }

  if (status == GST_CUDA_OPS_ENDED && !check_ending (self, input, error))
    return GST_CUDA_OPS_FAILED;
  return status;
}

static GstCudaOpsStatus
leftover (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  /* A sink_0 that brought nothing has no shape for the others to match. */
  input->verified |= self->inputs[0]->total_bytes == 0;
  return fill (self, input, self->lead, 1, error);
}

static guint64
silent_buffer_samples (const GstCudaOpsInput *lead)
{
  return MAX (lead->layout.rate_n / SILENT_BUFFERS_A_SECOND, 1);
}

/* The other inputs owe the end of a buffer that much later than its start. */
static void
hold_back (GstCudaOpsInput *lead, guint64 samples)
{
  lead->pace.latency = MAX (lead->pace.latency, gst_cuda_ops_timeline_duration (lead, samples));
}

/* In a live pipeline the other inputs do not wait for a late lead: it reads as silence. */
static GstCudaOpsStatus
cover_for_lead (GstCudaOpsPairing *self, GstCudaOpsInput *lead, GError **error)
{
  gint64 position = lead->timeline.position;
  guint64 samples = self->last_samples;

  if (!GST_CLOCK_STIME_IS_VALID (self->rules.overdue) || lead->segment.format != GST_FORMAT_TIME ||
      !gst_cuda_ops_pairing_may_be_timed (self, lead) || !has_timed_secondary (self))
    return GST_CUDA_OPS_WAITING;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    /* Before its first buffer, the lead starts where another input does. */
    if (input == lead || samples > 0)
      continue;
    if (fill (self, input, NULL, 1, error) == GST_CUDA_OPS_FAILED)
      return GST_CUDA_OPS_FAILED;
    if (is_timed (input) && pending (input) > 0) {
      position = input->timeline.position;
      samples = MIN (pending (input), silent_buffer_samples (lead));
    }
  }

  hold_back (lead, samples);
  if (samples == 0 || (!lead->timeline.placed && self->last_samples > 0) ||
      !gst_cuda_ops_pairing_is_due (self, gst_cuda_ops_timeline_time (lead, position)))
    return GST_CUDA_OPS_WAITING;

  gst_cuda_ops_input_set_pairing (lead, GST_CUDA_OPS_PAIRING_TIME);
  gst_cuda_ops_pairing_note_missed (self, lead, gst_cuda_ops_timeline_time (lead, position));
  gst_cuda_ops_timeline_cover (lead, position, samples);
  return GST_CUDA_OPS_READY;
}

/* While @lead is idle, one of the others may end. */
static GstCudaOpsStatus
find_ended_input (GstCudaOpsPairing *self, GstCudaOpsInput *lead, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status;

    if (input->index <= lead->index)
      continue;
    status = gst_cuda_ops_pairing_advance (self, input, error);
    input->starved = FALSE;
    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (status == GST_CUDA_OPS_ENDED && pending (input) == 0 &&
        input->state == GST_CUDA_OPS_INPUT_ENDED &&
        self->rules.eos_policy == GST_CUDA_OPS_EOS_SHORTEST)
      return gst_cuda_ops_ending_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_WAITING;
}

/* Finds the input that gives the next boundaries, and gets a sample of it. */
static GstCudaOpsStatus
find_lead (GstCudaOpsPairing *self, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status;

    if (self->lead && input->index > 0 && input->index < self->lead->index &&
        gst_cuda_ops_input_has_ended (input))
      continue;
    status = fill (self, input, self->lead, 1, error);
    if (status == GST_CUDA_OPS_WAITING)
      status = cover_for_lead (self, input, error);
    if (status == GST_CUDA_OPS_WAITING)
      return find_ended_input (self, input, error);
    if (status == GST_CUDA_OPS_READY)
      gst_cuda_ops_pairing_set_lead (self, input);
    if (status != GST_CUDA_OPS_ENDED)
      return status;
    if (self->rules.eos_policy != GST_CUDA_OPS_EOS_LONGEST)
      return gst_cuda_ops_ending_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_ENDED;
}

static gboolean
is_worth_a_copy (const GstCudaOpsPairing *self, const GstCudaOpsChunk *chunk)
{
  return self->rules.device_batch > 1 && chunk->size <= MAX_COPIED_DEVICE_BYTES &&
      gst_cuda_ops_buffer_is_on_device (chunk->buffer);
}

/* To gather a device buffer costs as much as its own launch, unless it is part of an earlier batch
 * and so lies next to its neighbours. */
static gboolean
is_small (const GstCudaOpsPairing *self, const GstCudaOpsChunk *chunk)
{
  if (!chunk->buffer || is_worth_a_copy (self, chunk))
    return chunk->buffer != NULL;
  return chunk->size <= self->rules.batch_buffer_bytes &&
      (!gst_cuda_ops_buffer_is_on_device (chunk->buffer) ||
          gst_buffer_peek_memory (chunk->buffer, 0)->parent);
}

static gboolean
has_room_for_more (const GstCudaOpsPairing *self, const GstCudaOpsInput *lead)
{
  const guint count = lead->pending.list->len;
  const GstCudaOpsChunk *last = chunk_at (lead, count - 1);

  return is_small (self, last) &&
      (lead->pending.bytes < self->rules.batch_bytes ||
          (count < self->rules.device_batch && is_worth_a_copy (self, last)));
}

/* Takes in the small buffers that have already arrived. */
static gboolean
gather (GstCudaOpsPairing *self, GstCudaOpsInput *lead, GError **error)
{
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;

  while (status == GST_CUDA_OPS_READY && has_room_for_more (self, lead))
    status = pull (self, lead, error);
  lead->starved = FALSE; /* it has all that the next output needs */
  return status != GST_CUDA_OPS_FAILED;
}

/* Whether t and i of the chunk at @index follow from those of the one before. Raw samples have no
 * rate to count their timestamps on by. */
static gboolean
follows_on (const GstCudaOpsInput *lead, guint index)
{
  const GstCudaOpsChunk *before = chunk_at (lead, index - 1);

  return (lead->layout.rate_n > 0 || lead->segment.format != GST_FORMAT_TIME) &&
      gst_cuda_ops_chunk_index (before, &lead->layout, before->size) ==
      gst_cuda_ops_chunk_index (chunk_at (lead, index), &lead->layout, 0);
}

/* The samples in the most whole output buffers that fit in @limit, or in the first if none does. */
static guint64
boundary (const GstCudaOpsPairing *self, const GstCudaOpsInput *lead, guint64 limit)
{
  gboolean may_batch = !self->inputs[0]->layout.planar;
  guint64 samples = 0;
  gsize bytes = 0;

  for (guint i = 0; i < lead->pending.list->len; i++) {
    const GstCudaOpsChunk *chunk = chunk_at (lead, i);
    guint64 end = (bytes += chunk->size) / lead->layout.size;

    may_batch &= is_small (self, chunk) &&
        (!self->rules.reads.uses_time || samples == 0 || follows_on (lead, i));
    if (samples > 0 && (!may_batch || end > limit))
      break;
    samples = chunk->buffer ? end : MIN (end, silent_buffer_samples (lead));
  }
  return samples;
}

static void
take_set (GstCudaOpsPairing *self, guint64 samples)
{
  const GstCudaOpsInput *lead = self->lead;
  const GstCudaOpsChunk *first = chunk_at (lead, 0);

  gst_cuda_ops_set_stamp_samples (&self->set, lead, samples);
  GST_LOG_OBJECT (lead->pad, "Leads %" G_GUINT64_FORMAT " samples from index %" G_GINT64_FORMAT,
      samples, self->set.index);
  if (first->buffer)
    self->last_samples = MAX ((first->offset + first->size) / lead->layout.size, 1);
  else if (self->last_samples == 0)
    self->last_samples = samples;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    gboolean has_data = pending (input) > 0;
    const gboolean has_ended = !has_data && gst_cuda_ops_input_has_ended (input);
    GstCudaOpsFrame *run;

    /* The past of an input that has ended is still to be read. */
    if (has_ended && !(self->rules.reads.uses_history && input->total_bytes > 0)) {
      input->timeline.position += (gint64) samples;
      continue;
    }

    /* A late input that has not even sent its caps is silent in the format of sink_0. */
    run =
        gst_cuda_ops_frame_new (has_data || has_ended ? &input->layout : &self->inputs[0]->layout);
    run->layout.width = samples;
    /* Zero bytes are not silent in U8. */
    if (!has_data && run->layout.audio && run->layout.encoding.type == GST_CUDA_OPS_UINT8)
      run->layout.encoding.type = GST_CUDA_OPS_INT8;
    if (has_data)
      gst_cuda_ops_chunks_take (
          &input->pending, &input->layout, samples * input->layout.size, &run->region);
    input->timeline.position += (gint64) samples;
    gst_cuda_ops_set_add (&self->set, input->index, run);
  }
}

/* Lowers @limit to what @input can give. @first samples make the first output buffer. */
static GstCudaOpsStatus
meet (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, guint64 first, guint64 *limit, GError **error)
{
  GstCudaOpsInput *lead = self->lead;
  gsize lead_bytes = lead->pending.bytes;
  GstCudaOpsStatus status = fill (self, input, lead, *limit, error);

  if (lead->pending.bytes != lead_bytes ||
      (status == GST_CUDA_OPS_BLOCKED && input->role == GST_CUDA_OPS_ROLE_HELD))
    return GST_CUDA_OPS_BLOCKED;
  if (status == GST_CUDA_OPS_ENDED && pending (input) == 0)
    return self->rules.eos_policy == GST_CUDA_OPS_EOS_LONGEST ? GST_CUDA_OPS_READY : status;
  if (status == GST_CUDA_OPS_FAILED)
    return status;

  if (status == GST_CUDA_OPS_WAITING && pending (input) < MIN (first, *limit)) {
    if (!is_timed (lead) || !gst_cuda_ops_pairing_may_be_timed (self, input) ||
        !gst_cuda_ops_pairing_is_due (
            self, gst_cuda_ops_timeline_time (lead, lead->timeline.position)))
      return status;

    gst_cuda_ops_pairing_note_missed (
        self, input, gst_cuda_ops_timeline_time (lead, lead->timeline.position));
    *limit = MIN (first, *limit);
    if (is_timed (input) && input->verified)
      gst_cuda_ops_timeline_cover (input, lead->timeline.position, *limit);
    else
      gst_cuda_ops_chunks_drop (&input->pending, input->pending.bytes);
    return GST_CUDA_OPS_READY;
  }

  *limit = MIN (*limit, pending (input));
  return GST_CUDA_OPS_READY;
}

GstCudaOpsStatus
gst_cuda_ops_pair_samples (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsStatus status = find_lead (self, error);
  GstCudaOpsInput *lead = self->lead;
  guint64 first, limit;

  if (status != GST_CUDA_OPS_READY)
    return status;
  if (!gather (self, lead, error))
    return GST_CUDA_OPS_FAILED;

  first = boundary (self, lead, 0);
  limit = boundary (self, lead, G_MAXUINT64);
  if (is_timed (lead) && chunk_at (lead, 0)->buffer && has_timed_secondary (self))
    hold_back (lead, first);

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus met = input == lead ? status : meet (self, input, first, &limit, error);

    if (met == GST_CUDA_OPS_FAILED || met == GST_CUDA_OPS_BLOCKED)
      return met;
    if (met == GST_CUDA_OPS_ENDED)
      return gst_cuda_ops_ending_finish (self, input, leftover, error);
    if (met == GST_CUDA_OPS_WAITING)
      status = met;
  }

  if (status == GST_CUDA_OPS_READY)
    take_set (self, MIN (limit, boundary (self, lead, limit)));
  return status;
}
