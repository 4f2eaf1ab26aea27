/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs raw streams and audio, sample by sample. */

#include "pairing-private.h"

#include "gst/memory/allocator.h"
#include "timeline.h"

/* Silence for a gap in sink_0 leaves in buffers of at most this length. */
#define SILENT_BUFFERS_A_SECOND 10

static guint64
pending (const GstCudaOpsInput *input)
{
  return input->layout.size ? input->bytes / input->layout.size : 0;
}

static gboolean
is_timed (const GstCudaOpsInput *input)
{
  return input->pairing == GST_CUDA_OPS_PAIRING_TIME;
}

/* Whether @input goes by time, or will if its first buffer has a timestamp. */
static gboolean
may_be_timed (const GstCudaOpsPairing *self, const GstCudaOpsInput *input)
{
  if (input->pairing != GST_CUDA_OPS_PAIRING_AUTO)
    return is_timed (input);
  return self->mode != GST_CUDA_OPS_PAIRING_INDEX &&
      self->inputs[0]->pairing != GST_CUDA_OPS_PAIRING_INDEX &&
      (input->segment.format == GST_FORMAT_UNDEFINED ||
          (input->segment.format == GST_FORMAT_TIME && !gst_cuda_ops_caps_are_raw (input->caps)));
}

/* Without this there is nothing to line up, and the samples of sink_0 stay as they are. */
static gboolean
has_timed_secondary (const GstCudaOpsPairing *self)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    if (input->index > 0 && may_be_timed (self, input))
      return TRUE;
  }
  return FALSE;
}

/* Moves one buffer to the pending data. */
static GstCudaOpsStatus
pull (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  GstCudaOpsStatus status = gst_cuda_ops_pairing_advance (self, input, error);
  GstCudaOpsChunk chunk;

  if (status != GST_CUDA_OPS_READY)
    return status;
  if (!input->verified && !gst_cuda_ops_pairing_check (self, input, &input->layout, error))
    return GST_CUDA_OPS_FAILED;
  input->verified = TRUE;

  if (!gst_cuda_ops_input_pop (input, &chunk, error))
    return GST_CUDA_OPS_FAILED;
  if (chunk.size > 0 && !gst_cuda_ops_pairing_decide (self, input, chunk.time, error))
    status = GST_CUDA_OPS_FAILED;

  if (!is_timed (input) || chunk.size == 0) {
    gst_cuda_ops_input_insert (input, -1, chunk);
  } else if (!gst_cuda_ops_timeline_append (input, chunk, has_timed_secondary (self)) &&
      GST_CLOCK_STIME_IS_VALID (self->overdue) && !input->warned_late) {
    input->warned_late = TRUE;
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
  gsize bytes = input->bytes;

  if (bytes == 0 || pending (input) > 0)
    return TRUE;

  gst_cuda_ops_input_take (input, bytes, NULL);
  return gst_cuda_ops_pairing_complain (self, error,
      "%s ended with %" G_GSIZE_FORMAT " trailing byte(s), short of a whole %s sample of "
      "%" G_GSIZE_FORMAT " bytes. Check that the data is complete, and its sample-type.",
      gst_cuda_ops_input_name (input), bytes,
      gst_cuda_ops_samples[input->layout.encoding.type].name, input->layout.size);
}

/* Pulls until @input has @wanted samples from where @lead stands. */
static GstCudaOpsStatus
fill (GstCudaOpsPairing *self, GstCudaOpsInput *input, const GstCudaOpsInput *lead, guint64 wanted,
    GError **error)
{
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;

  if (input->bytes > 0 && !input->verified &&
      !gst_cuda_ops_pairing_check (self, input, &input->layout, error))
    return GST_CUDA_OPS_FAILED;

  while (status == GST_CUDA_OPS_READY) {
    if (lead && input != lead && is_timed (input) && lead->timeline.placed)
      gst_cuda_ops_timeline_align (input, lead->timeline.position);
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

/* In a live pipeline the other inputs do not wait for a late lead: it reads as silence. */
static GstCudaOpsStatus
cover_for_lead (GstCudaOpsPairing *self, GstCudaOpsInput *lead, GError **error)
{
  gint64 position = lead->timeline.position;
  guint64 samples = self->last_samples;

  if (!GST_CLOCK_STIME_IS_VALID (self->overdue) || lead->segment.format != GST_FORMAT_TIME ||
      !may_be_timed (self, lead) || !has_timed_secondary (self))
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

  self->latency = MAX (self->latency, gst_cuda_ops_timeline_duration (lead, samples));
  if (samples == 0 || (!lead->timeline.placed && self->last_samples > 0) ||
      !gst_cuda_ops_pairing_is_due (self, gst_cuda_ops_timeline_time (lead, position)))
    return GST_CUDA_OPS_WAITING;

  lead->pairing = GST_CUDA_OPS_PAIRING_TIME;
  gst_cuda_ops_timeline_cover (lead, position, samples);
  return GST_CUDA_OPS_READY;
}

/* While @lead is idle the others must still answer their queries, and one of them may end. */
static GstCudaOpsStatus
attend_to_others (GstCudaOpsPairing *self, GstCudaOpsInput *lead, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status;

    if (input->index <= lead->index)
      continue;
    status = gst_cuda_ops_pairing_advance (self, input, error);
    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (status == GST_CUDA_OPS_ENDED && pending (input) == 0 &&
        self->eos_policy == GST_CUDA_OPS_EOS_SHORTEST)
      return gst_cuda_ops_pairing_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_WAITING;
}

/* Finds the input that gives the next boundaries, and gets a sample of it. */
static GstCudaOpsStatus
find_lead (GstCudaOpsPairing *self, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus status;

    if (self->lead && input->index > 0 && input->index < self->lead->index && input->ended)
      continue;
    status = fill (self, input, self->lead, 1, error);
    if (status == GST_CUDA_OPS_WAITING)
      status = cover_for_lead (self, input, error);
    if (status == GST_CUDA_OPS_WAITING)
      return attend_to_others (self, input, error);
    if (status == GST_CUDA_OPS_READY)
      gst_cuda_ops_pairing_set_lead (self, input);
    if (status != GST_CUDA_OPS_ENDED)
      return status;
    if (self->eos_policy != GST_CUDA_OPS_EOS_LONGEST)
      return gst_cuda_ops_pairing_finish (self, input, leftover, error);
  }
  return GST_CUDA_OPS_ENDED;
}

static const GstCudaOpsChunk *
chunk_at (const GstCudaOpsInput *input, guint index)
{
  return &g_array_index (input->chunks, GstCudaOpsChunk, index);
}

/* To gather a device buffer costs as much as its own launch, unless it is part of an earlier batch
 * and so lies next to its neighbours. */
static gboolean
is_small (const GstCudaOpsPairing *self, const GstCudaOpsChunk *chunk)
{
  return chunk->buffer && chunk->size <= self->batch_buffer_bytes &&
      (!gst_cuda_ops_buffer_is_on_device (chunk->buffer) ||
          gst_buffer_peek_memory (chunk->buffer, 0)->parent);
}

/* Takes in the small buffers that have already arrived. */
static gboolean
gather (GstCudaOpsPairing *self, GstCudaOpsInput *lead, GError **error)
{
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;
  while (status == GST_CUDA_OPS_READY && lead->bytes < self->batch_bytes &&
      is_small (self, chunk_at (lead, lead->chunks->len - 1)))
    status = pull (self, lead, error);
  lead->starved = FALSE; /* it has all that the next output needs */
  return status != GST_CUDA_OPS_FAILED;
}

static gint64
index_into (const GstCudaOpsInput *input, const GstCudaOpsChunk *chunk, gsize bytes)
{
  return chunk->index + (gint64) ((chunk->skew + chunk->offset + bytes) / input->layout.size);
}

/* Whether t and i of the chunk at @index follow from those of the one before. Raw samples have no
 * rate to count their timestamps on by. */
static gboolean
follows_on (const GstCudaOpsInput *lead, guint index)
{
  const GstCudaOpsChunk *before = chunk_at (lead, index - 1);

  return (lead->layout.rate_n > 0 || lead->segment.format != GST_FORMAT_TIME) &&
      index_into (lead, before, before->size) == index_into (lead, chunk_at (lead, index), 0);
}

/* The samples in the most whole output buffers that fit in @limit, or in the first if none does. */
static guint64
boundary (const GstCudaOpsPairing *self, const GstCudaOpsInput *lead, guint64 limit)
{
  gboolean may_batch = !gst_cuda_ops_pairing_main_layout (self)->planar;
  guint64 samples = 0;
  gsize bytes = 0;

  for (guint i = 0; i < lead->chunks->len; i++) {
    const GstCudaOpsChunk *chunk = chunk_at (lead, i);
    guint64 end = (bytes += chunk->size) / lead->layout.size;

    may_batch &=
        is_small (self, chunk) && (!self->reads.uses_time || samples == 0 || follows_on (lead, i));
    if (samples > 0 && (!may_batch || end > limit))
      break;
    samples = chunk->buffer ? end : MIN (end, silent_buffer_samples (lead));
  }
  return samples;
}

static GstClockTime
time_into (const GstCudaOpsInput *lead, GstBuffer *buffer, gsize bytes, gsize total)
{
  if (bytes == 0)
    return 0;
  if (GST_BUFFER_DURATION_IS_VALID (buffer))
    return gst_util_uint64_scale (GST_BUFFER_DURATION (buffer), bytes, total);
  if (lead->layout.rate_n > 0)
    return gst_util_uint64_scale (bytes / lead->layout.size, GST_SECOND, lead->layout.rate_n);
  return GST_CLOCK_TIME_NONE;
}

static guint64
sum_if_valid (guint64 a, guint64 b)
{
  return a == G_MAXUINT64 || b == G_MAXUINT64 ? G_MAXUINT64 : a + b;
}

/* Stamps the output for the first @size bytes of @chunk. */
static void
stamp_from_buffer (
    GstCudaOpsPart *part, const GstCudaOpsInput *lead, const GstCudaOpsChunk *chunk, gsize size)
{
  GstBuffer *buffer = chunk->buffer;
  gsize total = chunk->offset + chunk->size, unit = lead->layout.size;
  GstClockTime start = time_into (lead, buffer, chunk->offset, total);

  part->source = chunk->offset == 0 ? gst_buffer_ref (buffer) : NULL;
  part->pts = sum_if_valid (GST_BUFFER_PTS (buffer), start);
  part->dts = sum_if_valid (GST_BUFFER_DTS (buffer), start);
  if (GST_BUFFER_DURATION_IS_VALID (buffer))
    part->duration = time_into (lead, buffer, chunk->offset + size, total) - start;

  if (lead->layout.family == GST_CUDA_OPS_FAMILY_RAW && lead->segment.format == GST_FORMAT_BYTES) {
    if (GST_BUFFER_OFFSET_IS_VALID (buffer)) {
      part->offset = (GST_BUFFER_OFFSET (buffer) + chunk->offset) / unit;
      part->offset_end = part->offset + part->samples;
      part->counts_samples = TRUE;
    }
  } else if (size == total) {
    part->offset = GST_BUFFER_OFFSET (buffer);
    part->offset_end = GST_BUFFER_OFFSET_END (buffer);
  } else {
    part->offset = sum_if_valid (GST_BUFFER_OFFSET (buffer), chunk->offset / unit);
    part->offset_end = sum_if_valid (part->offset, part->samples);
  }
}

static void
add_parts (GstCudaOpsPairing *self, const GstCudaOpsInput *lead, guint64 samples)
{
  gsize unit = lead->layout.size, bytes = 0;
  guint64 done = 0;

  for (guint i = 0; done < samples; bytes += chunk_at (lead, i++)->size) {
    const GstCudaOpsChunk *chunk = chunk_at (lead, i);
    guint64 end = (bytes + chunk->size) / unit;
    GstCudaOpsPart part = { NULL, MIN (end, samples) - done, GST_CLOCK_TIME_NONE,
      GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, GST_BUFFER_OFFSET_NONE, GST_BUFFER_OFFSET_NONE };

    if (part.samples == 0)
      continue;
    if (chunk->buffer) {
      part.unfinished = end > samples;
      stamp_from_buffer (
          &part, lead, chunk, part.unfinished ? samples * unit - bytes : chunk->size);
      self->last_samples = MAX ((chunk->offset + chunk->size) / unit, 1);
    } else {
      gst_cuda_ops_timeline_stamp (lead, chunk, part.samples, &part.pts, &part.duration);
      self->last_samples = self->last_samples ? self->last_samples : part.samples;
    }
    g_array_append_val (self->set.parts, part);
    done += part.samples;
  }
}

static void
locate_set (GstCudaOpsSet *set, const GstCudaOpsInput *lead)
{
  const GstCudaOpsChunk *chunk = chunk_at (lead, 0);
  GstClockTime pts = g_array_index (set->parts, GstCudaOpsPart, 0).pts;
  gint64 stamped =
      chunk->buffer ? GST_CUDA_OPS_NO_POSITION : gst_cuda_ops_input_index_at (lead, pts);

  set->index = stamped == GST_CUDA_OPS_NO_POSITION ? index_into (lead, chunk, 0) : stamped;
  set->time = lead->layout.rate_n > 0 ? (gdouble) set->index / lead->layout.rate_n
                                      : gst_cuda_ops_stream_seconds (&lead->segment, pts);
}

static void
take_set (GstCudaOpsPairing *self, guint64 samples)
{
  add_parts (self, self->lead, samples);
  locate_set (&self->set, self->lead);
  self->set.samples = samples;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    gboolean has_data = pending (input) > 0;
    GstCudaOpsFrame *span;

    if (!has_data && input->ended) {
      input->timeline.position += (gint64) samples;
      continue;
    }

    /* A late input that has not even sent its caps is silent in the format of sink_0. */
    span = gst_cuda_ops_frame_new (
        has_data ? &input->layout : gst_cuda_ops_pairing_main_layout (self));
    span->layout.width = samples;
    if (has_data)
      gst_cuda_ops_input_take (input, samples * input->layout.size, &span->region);
    input->timeline.position += (gint64) samples;
    self->set.spans[input->index] = span;
  }
}

/* Lowers @limit to what @input can give. @first samples make the first output buffer. */
static GstCudaOpsStatus
meet (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, guint64 first, guint64 *limit, GError **error)
{
  GstCudaOpsInput *lead = self->lead;
  GstCudaOpsStatus status = fill (self, input, lead, *limit, error);

  if (status == GST_CUDA_OPS_ENDED && pending (input) == 0)
    return self->eos_policy == GST_CUDA_OPS_EOS_LONGEST ? GST_CUDA_OPS_READY : status;
  if (status == GST_CUDA_OPS_FAILED)
    return status;

  if (status == GST_CUDA_OPS_WAITING && pending (input) < MIN (first, *limit)) {
    if (!is_timed (lead) || !may_be_timed (self, input) ||
        !gst_cuda_ops_pairing_is_due (
            self, gst_cuda_ops_timeline_time (lead, lead->timeline.position)))
      return status;

    *limit = MIN (first, *limit);
    if (is_timed (input) && input->verified)
      gst_cuda_ops_timeline_cover (input, lead->timeline.position, *limit);
    else
      gst_cuda_ops_input_take (input, input->bytes, NULL);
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
  /* The other inputs owe the end of a buffer that much later than its start. */
  if (is_timed (lead) && chunk_at (lead, 0)->buffer && has_timed_secondary (self))
    self->latency = MAX (self->latency, gst_cuda_ops_timeline_duration (lead, first));

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    GstCudaOpsStatus met = input == lead ? status : meet (self, input, first, &limit, error);

    if (met == GST_CUDA_OPS_FAILED)
      return met;
    if (met == GST_CUDA_OPS_ENDED)
      return gst_cuda_ops_pairing_finish (self, input, leftover, error);
    if (met == GST_CUDA_OPS_WAITING)
      status = met;
  }

  if (status == GST_CUDA_OPS_READY)
    take_set (self, MIN (limit, boundary (self, lead, limit)));
  return status;
}
