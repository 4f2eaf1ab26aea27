/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "set.h"

#include <math.h>
#include <string.h>

#include "gst/bits.h"
#include "segment.h"
#include "timeline.h"
#include "unpack.h"

static const GstCudaOpsPart unstamped = { NULL, 0, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
  GST_CLOCK_TIME_NONE, GST_BUFFER_OFFSET_NONE, GST_BUFFER_OFFSET_NONE };

static void
part_clear (gpointer data)
{
  GstCudaOpsPart *part = data;

  g_clear_pointer (&part->source, gst_buffer_unref);
}

void
gst_cuda_ops_set_init (GstCudaOpsSet *self)
{
  *self = (GstCudaOpsSet){ .parts = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsPart)) };
  g_array_set_clear_func (self->parts, part_clear);
  gst_cuda_ops_set_reset (self);
}

void
gst_cuda_ops_set_clear (GstCudaOpsSet *self)
{
  gst_cuda_ops_set_reset (self);
  g_array_unref (self->parts);
}

void
gst_cuda_ops_set_reset (GstCudaOpsSet *self)
{
  GST_CUDA_OPS_FOR_EACH_BIT (pad, self->pads)
    g_clear_pointer (&self->frames[pad], gst_cuda_ops_frame_unref);
  self->pads = 0;
  memset (self->previous, 0, sizeof self->previous);
  g_array_set_size (self->parts, 0);
  self->samples = self->index = 0;
  self->time = NAN;
  self->end_time = GST_CLOCK_STIME_NONE;
  self->frames_reused = self->frames_skipped = 0;
}

static gdouble
in_seconds (GstClockTimeDiff time)
{
  return GST_CLOCK_STIME_IS_VALID (time) ? (gdouble) time / GST_SECOND : NAN;
}

void
gst_cuda_ops_set_stamp_frame (GstCudaOpsSet *self, const GstCudaOpsFrame *frame)
{
  GstBuffer *source = frame->source;
  GstCudaOpsPart part = { gst_buffer_ref (source), 0, frame->pts,
    frame->pts == GST_BUFFER_PTS (source) ? GST_BUFFER_DTS (source) : GST_CLOCK_TIME_NONE,
    GST_BUFFER_DURATION (source), GST_BUFFER_OFFSET (source), GST_BUFFER_OFFSET_END (source) };

  g_array_append_val (self->parts, part);
  self->time = in_seconds (frame->stream_time);
}

void
gst_cuda_ops_set_stamp_at (
    GstCudaOpsSet *self, const GstSegment *segment, GstClockTime pts, GstClockTime duration)
{
  GstCudaOpsPart part = unstamped;

  part.pts = pts;
  part.duration = duration;
  g_array_append_val (self->parts, part);
  self->time = in_seconds (gst_cuda_ops_segment_stream_time (segment, pts));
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
  part->pts = sum_if_valid (chunk->pts, start);
  if (chunk->pts == GST_BUFFER_PTS (buffer))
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
locate_samples (GstCudaOpsSet *self, const GstCudaOpsInput *lead)
{
  const GstCudaOpsChunk *chunk = gst_cuda_ops_chunks_at (&lead->pending, 0);
  GstClockTime pts = gst_cuda_ops_set_part (self, 0)->pts;
  gint64 stamped =
      chunk->buffer ? GST_CUDA_OPS_NO_POSITION : gst_cuda_ops_input_index_at (lead, pts);

  self->index = stamped == GST_CUDA_OPS_NO_POSITION
      ? gst_cuda_ops_chunk_index (chunk, &lead->layout, 0)
      : stamped;
  self->time = lead->layout.rate_n > 0
      ? (gdouble) self->index / lead->layout.rate_n
      : in_seconds (gst_cuda_ops_segment_stream_time (&lead->segment, pts));
}

void
gst_cuda_ops_set_stamp_samples (GstCudaOpsSet *self, const GstCudaOpsInput *lead, guint64 samples)
{
  gsize unit = lead->layout.size, bytes = 0;

  for (guint i = 0; self->samples < samples; i++) {
    const GstCudaOpsChunk *chunk = gst_cuda_ops_chunks_at (&lead->pending, i);
    guint64 end = (bytes + chunk->size) / unit;
    GstCudaOpsPart part = unstamped;

    part.samples = MIN (end, samples) - self->samples;
    part.unfinished = chunk->buffer && end > samples;
    if (part.samples > 0 && chunk->buffer)
      stamp_from_buffer (
          &part, lead, chunk, part.unfinished ? samples * unit - bytes : chunk->size);
    else if (part.samples > 0)
      gst_cuda_ops_timeline_stamp (lead, chunk, part.samples, &part.pts, &part.duration);
    if (part.samples > 0)
      g_array_append_val (self->parts, part);
    self->samples += part.samples;
    bytes += chunk->size;
  }
  locate_samples (self, lead);
}
