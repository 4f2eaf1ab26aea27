/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "input.h"

#include <gst/audio/audio.h>
#include <string.h>

#include "gst/compat.h"
#include "gst/memory/allocator.h"

static GstCudaOpsChunk *
chunk_at (GstCudaOpsInput *self, guint index)
{
  return &g_array_index (self->chunks, GstCudaOpsChunk, index);
}

void
gst_cuda_ops_chunk_detach (GstCudaOpsChunk *self)
{
  GstBuffer *copy = self->buffer && self->buffer->pool ? gst_buffer_copy_deep (self->buffer) : NULL;

  if (copy) {
    gst_buffer_unref (self->buffer);
    self->buffer = copy;
  }
}

static gboolean
is_raw (const GstCudaOpsInput *self)
{
  return gst_cuda_ops_caps_are_raw (self->caps);
}

static void
forget_data (GstCudaOpsInput *self)
{
  while (!gst_queue_array_is_empty (self->items))
    gst_mini_object_unref (gst_queue_array_pop_head (self->items));
  gst_cuda_ops_input_take (self, self->bytes, NULL);
  g_clear_pointer (&self->frame, gst_cuda_ops_frame_unref);
  g_clear_pointer (&self->next_frame, gst_cuda_ops_frame_unref);
  g_clear_pointer (&self->previous, gst_cuda_ops_frame_unref);

  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  self->gone = self->ended = self->chosen = self->matched = self->warned_late = FALSE;
  self->pairing = GST_CUDA_OPS_PAIRING_AUTO;
  self->total_bytes = self->n_frames = 0;
  memset (self->signature, 0, sizeof self->signature);
  self->timeline = (GstCudaOpsTimeline){ 0 };
  self->in_stream = (GstCudaOpsCounter){ 0 };
  self->quiet_until = GST_CLOCK_STIME_NONE;
}

GstCudaOpsInput *
gst_cuda_ops_input_new (guint index, GstPad *pad, GstCudaOpsInlet *inlet, GQueue *outbox)
{
  GstCudaOpsInput *self = g_new0 (GstCudaOpsInput, 1);

  self->index = index;
  self->pad = gst_object_ref (pad);
  self->inlet = inlet;
  self->outbox = outbox;
  self->epoch = gst_cuda_ops_inlet_epoch (inlet);
  self->items = gst_queue_array_new (16);
  self->chunks = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsChunk));
  forget_data (self);
  return self;
}

void
gst_cuda_ops_input_free (GstCudaOpsInput *self)
{
  forget_data (self);
  g_clear_pointer (&self->table, gst_cuda_ops_frame_unref);
  gst_queue_array_free (self->items);
  g_array_unref (self->chunks);
  gst_caps_replace (&self->caps, NULL);
  gst_object_unref (self->pad);
  g_free (self);
}

void
gst_cuda_ops_input_follow_flush (GstCudaOpsInput *self)
{
  gint epoch = gst_cuda_ops_inlet_epoch (self->inlet);

  if (epoch != self->epoch) {
    forget_data (self);
    self->epoch = epoch;
  }
}

void
gst_cuda_ops_input_insert (GstCudaOpsInput *self, gint position, GstCudaOpsChunk chunk)
{
  if (chunk.size == 0) {
    g_clear_pointer (&chunk.buffer, gst_buffer_unref);
    return;
  }
  g_array_insert_val (self->chunks, position < 0 ? self->chunks->len : (guint) position, chunk);
  self->bytes += chunk.size;
}

/* Appends one channel of the first @size pending bytes, or all of them if they are interleaved. */
static void
append_plane (GstCudaOpsInput *self, guint plane, gsize size, GstCudaOpsRegion *region)
{
  guint n_planes = self->layout.planar ? self->layout.channels : 1;

  for (guint i = 0; size > 0; i++) {
    const GstCudaOpsChunk *chunk = chunk_at (self, i);
    gsize taken = MIN (size, chunk->size);
    gsize start = chunk->offset / n_planes;

    if (self->layout.planar && chunk->buffer)
      start += gst_cuda_ops_compat_audio_plane_offset (chunk->buffer, plane, n_planes);
    gst_cuda_ops_region_append (region, chunk->buffer, start, taken / n_planes);
    size -= taken;
  }
}

void
gst_cuda_ops_input_take (GstCudaOpsInput *self, gsize size, GstCudaOpsRegion *region)
{
  guint used = 0;

  for (guint i = 0; region && i < (self->layout.planar ? self->layout.channels : 1); i++)
    append_plane (self, i, size, region);

  self->bytes -= size;
  while (size > 0) {
    GstCudaOpsChunk *chunk = chunk_at (self, used);
    gsize taken = MIN (size, chunk->size);

    size -= taken;
    chunk->offset += taken;
    chunk->size -= taken;
    if (chunk->size == 0) {
      g_clear_pointer (&chunk->buffer, gst_buffer_unref);
      used++;
    }
  }
  if (used > 0)
    g_array_remove_range (self->chunks, 0, used);
}

static GstClockTimeDiff
running_time (const GstCudaOpsInput *self, GstClockTime pts)
{
  guint64 time;
  gint sign;

  if (self->segment.format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (pts))
    return GST_CLOCK_STIME_NONE;
  sign = gst_segment_to_running_time_full (&self->segment, GST_FORMAT_TIME, pts, &time);
  return sign && time < G_MAXINT64 / 4 ? sign * (gint64) time : GST_CLOCK_STIME_NONE;
}

static gboolean
set_caps (GstCudaOpsInput *self, GstCaps *caps, GError **error)
{
  GstCudaOpsLayout layout = { 0 };

  if (!gst_cuda_ops_caps_are_raw (caps) && !gst_cuda_ops_layout_from_caps (&layout, caps, error)) {
    g_prefix_error (error, "%s ", gst_cuda_ops_input_name (self));
    return FALSE;
  }
  if (self->bytes > 0) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s changed its caps %" G_GSIZE_FORMAT " bytes into a %s.", gst_cuda_ops_input_name (self),
        self->bytes,
        self->is_table ? "table. Send it in one format" : "sample. Send whole samples first");
    return FALSE;
  }

  if (layout.rate_n != self->layout.rate_n) {
    self->timeline = (GstCudaOpsTimeline){ 0 };
    self->in_stream =
        (GstCudaOpsCounter){ .expected = gst_cuda_ops_scale_signed (self->in_stream.expected,
                                 layout.rate_n, MAX (self->layout.rate_n, 1)) };
  }
  self->layout = layout;
  self->verified = FALSE;
  gst_caps_replace (&self->caps, caps);
  return TRUE;
}

static void
note_gap (GstCudaOpsInput *self, GstEvent *event)
{
  GstClockTime start, duration;

  gst_event_parse_gap (event, &start, &duration);
  self->quiet_until =
      running_time (self, start + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0));
}

static gboolean
follow_event (GstCudaOpsInput *self, GstEvent *owned, GError **error)
{
  g_autoptr (GstEvent) event = owned;
  gboolean forward = self->index == 0;
  GstCaps *caps;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_STREAM_START:
      self->ended = self->gone = FALSE;
      /* A flush repeats the event of the same stream. */
      self->table_is_current &= gst_event_get_seqnum (event) == self->stream_seqnum;
      self->stream_seqnum = gst_event_get_seqnum (event);
      break;
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      if (!(self->caps && gst_caps_is_equal (caps, self->caps)) && !set_caps (self, caps, error))
        return FALSE;
      break;
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &self->segment);
      self->timeline.placed = self->timeline.counter.following = self->in_stream.following = FALSE;
      break;
    case GST_EVENT_GAP:
      note_gap (self, event);
      forward &= self->segment.format == GST_FORMAT_TIME;
      break;
    case GST_EVENT_EOS:
      self->ended = TRUE;
      forward = FALSE;
      break;
    default:
      if (gst_cuda_ops_event_is_marker (event)) {
        gst_cuda_ops_frame_detach (self->frame);
        gst_cuda_ops_frame_detach (self->previous);
        forward = TRUE;
      }
      break;
  }

  if (forward)
    g_queue_push_tail (self->outbox, g_steal_pointer (&event));
  return TRUE;
}

/* In audio a gap of known length is data: silence. */
static gboolean
is_data (const GstCudaOpsInput *self, GstMiniObject *item)
{
  GstClockTime duration = GST_CLOCK_TIME_NONE;

  if (GST_IS_BUFFER (item))
    return TRUE;
  if (self->layout.family == GST_CUDA_OPS_FAMILY_AUDIO && GST_EVENT_TYPE (item) == GST_EVENT_GAP)
    gst_event_parse_gap (GST_EVENT_CAST (item), NULL, &duration);
  return GST_CLOCK_TIME_IS_VALID (duration);
}

static gboolean
must_wait (const GstCudaOpsInput *self, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_EOS || self->is_table)
    return FALSE;
  if (self->held_back)
    return TRUE;
  return self->bytes > 0 && self->bytes >= self->layout.size &&
      (self->index == 0 || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT);
}

GstCudaOpsStatus
gst_cuda_ops_input_advance (GstCudaOpsInput *self, const GstCudaOpsLayout *main, GError **error)
{
  GstCudaOpsStatus status = GST_CUDA_OPS_READY;

  for (;;) {
    GstMiniObject *item;

    if (gst_queue_array_is_empty (self->items))
      gst_cuda_ops_inlet_take (self->inlet, self->epoch, &self->items);
    self->starved = gst_queue_array_is_empty (self->items) && !self->ended;
    if (self->starved)
      return GST_CUDA_OPS_WAITING;
    if (gst_queue_array_is_empty (self->items)) {
      status = GST_CUDA_OPS_ENDED;
      break;
    }

    item = gst_queue_array_peek_head (self->items);
    if (is_data (self, item))
      break;
    if (must_wait (self, GST_EVENT_CAST (item)))
      return GST_CUDA_OPS_BLOCKED;
    if (!follow_event (self, gst_queue_array_pop_head (self->items), error))
      return GST_CUDA_OPS_FAILED;
  }

  if (self->layout.size == 0) {
    gst_cuda_ops_layout_init_raw (
        &self->layout, self->settings.sample_type, self->settings.channels, main);
  }
  return status;
}

/* A file with a header would be added as if the header were samples. */
static gboolean
check_signature (GstCudaOpsInput *self, GstBuffer *buffer, GError **error)
{
  const guint8 *start = self->signature;
  const gchar *kind, *remedy;

  gst_buffer_extract (
      buffer, 0, self->signature + self->total_bytes, sizeof self->signature - self->total_bytes);

  if (memcmp (start, "\x93NUMPY", 6) == 0) {
    kind = "NumPy .npy";
    remedy = "Save the array with array.tofile() instead";
  } else if ((memcmp (start, "RIFF", 4) == 0 || memcmp (start, "RF64", 4) == 0) &&
      memcmp (start + 8, "WAVE", 4) == 0) {
    kind = "WAV";
    remedy = "Put wavparse in front of it";
  } else if (memcmp (start, "\x89PNG\r\n\x1a\n", 8) == 0) {
    kind = "PNG";
    remedy = "Put pngdec in front of it";
  } else {
    return TRUE;
  }

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE,
      "%s got a %s file, not raw samples. %s.", gst_cuda_ops_input_name (self), kind, remedy);
  return FALSE;
}

static gboolean
check_chunk (GstCudaOpsInput *self, GstCudaOpsChunk *chunk, GError **error)
{
  if (chunk->size > GST_CUDA_OPS_MAX_BUFFER_BYTES) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s got a buffer of %" G_GSIZE_FORMAT " bytes, past the limit of %" G_GUINT64_FORMAT
        " GiB. Send smaller ones.",
        gst_cuda_ops_input_name (self), chunk->size, GST_CUDA_OPS_MAX_BUFFER_BYTES >> 30);
    return FALSE;
  }
  if (self->layout.planar &&
      !gst_cuda_ops_compat_audio_planes_fit (
          chunk->buffer, self->layout.channels, self->layout.size, &chunk->size)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s got a buffer of %" G_GSIZE_FORMAT " bytes that does not hold whole planes for %u "
        "channels. Correct its size or its GstAudioMeta.",
        gst_cuda_ops_input_name (self), gst_buffer_get_size (chunk->buffer), self->layout.channels);
    return FALSE;
  }

  /* Device memory does not come from a file, and looking would download it. */
  return self->total_bytes >= sizeof self->signature || !is_raw (self) || self->segment.start > 0 ||
      gst_cuda_ops_buffer_is_on_device (chunk->buffer) ||
      check_signature (self, chunk->buffer, error);
}

static GstCudaOpsChunk
silence_for_gap (const GstCudaOpsInput *self, GstEvent *gap)
{
  GstClockTime start, duration;
  guint64 samples;

  gst_event_parse_gap (gap, &start, &duration);
  samples = gst_util_uint64_scale_round (duration, self->layout.rate_n, GST_SECOND);
  return (GstCudaOpsChunk){
    .size = MIN (samples, G_MAXINT64 / 8 / self->layout.size) * self->layout.size,
    .time = running_time (self, start),
  };
}

/* Parsers and decoders leave it to us to drop audio outside the segment. Takes @buffer. */
static GstBuffer *
clip_audio (const GstCudaOpsInput *self, GstBuffer *buffer)
{
  if (self->layout.family != GST_CUDA_OPS_FAMILY_AUDIO || self->segment.format != GST_FORMAT_TIME ||
      gst_buffer_get_size (buffer) % self->layout.size != 0 ||
      (self->layout.planar && !gst_buffer_get_meta (buffer, gst_cuda_ops_compat_audio_meta_api ())))
    return buffer;

  buffer = gst_audio_buffer_clip (buffer, &self->segment, self->layout.rate_n, self->layout.size);
  return buffer ? buffer : gst_buffer_new ();
}

gint64
gst_cuda_ops_input_index_at (const GstCudaOpsInput *self, GstClockTime pts)
{
  guint64 time;
  gint sign = 0;

  if (self->layout.family == GST_CUDA_OPS_FAMILY_AUDIO && self->segment.format == GST_FORMAT_TIME &&
      GST_CLOCK_TIME_IS_VALID (pts))
    sign = gst_segment_to_stream_time_full (&self->segment, GST_FORMAT_TIME, pts, &time);
  if (sign == 0 || time >= G_MAXINT64 / 4)
    return GST_CUDA_OPS_NO_POSITION;
  return gst_cuda_ops_scale_signed (sign * (gint64) time, self->layout.rate_n, GST_SECOND);
}

static void
count_samples (GstCudaOpsInput *self, GstCudaOpsChunk *chunk, GstClockTime pts)
{
  gint64 stamped = gst_cuda_ops_input_index_at (self, pts);

  if (!self->in_stream.following && self->segment.format == GST_FORMAT_BYTES)
    stamped = (gint64) MIN (self->segment.start / self->layout.size, G_MAXINT64 / 4);
  chunk->skew = self->in_stream.stray_bytes;
  chunk->index = gst_cuda_ops_counter_add (&self->in_stream, &self->layout, stamped, chunk->size,
      chunk->buffer && GST_BUFFER_IS_DISCONT (chunk->buffer));
}

gboolean
gst_cuda_ops_input_pop (GstCudaOpsInput *self, GstCudaOpsChunk *chunk, GError **error)
{
  gpointer item = gst_queue_array_pop_head (self->items);
  GstClockTime pts;

  if (GST_IS_BUFFER (item)) {
    item = clip_audio (self, item);
    pts = GST_BUFFER_PTS (item);
    *chunk = (GstCudaOpsChunk){ item, 0, gst_buffer_get_size (item), running_time (self, pts) };
    if (!check_chunk (self, chunk, error)) {
      gst_buffer_unref (item);
      return FALSE;
    }
    self->total_bytes += chunk->size;
  } else {
    *chunk = silence_for_gap (self, item);
    gst_event_parse_gap (item, &pts, NULL);
    gst_event_unref (item);
  }

  if (chunk->size > 0)
    count_samples (self, chunk, pts);
  return TRUE;
}

void
gst_cuda_ops_input_skip (GstCudaOpsInput *self)
{
  gst_mini_object_unref (gst_queue_array_pop_head (self->items));
}

static GstClockTimeDiff
in_running_time (const GstCudaOpsInput *self, GstClockTime duration)
{
  return (GstClockTimeDiff) MIN ((gdouble) duration / ABS (self->segment.rate), G_MAXINT64 / 4.0);
}

GstClockTimeDiff
gst_cuda_ops_input_period (const GstCudaOpsInput *self, const GstCudaOpsLayout *layout)
{
  if (layout->rate_n == 0)
    return 0;
  return in_running_time (
      self, gst_util_uint64_scale_int (GST_SECOND, layout->rate_d, layout->rate_n));
}

gboolean
gst_cuda_ops_input_pop_frame (GstCudaOpsInput *self, GstCudaOpsFrame **result, GError **error)
{
  g_autoptr (GstCudaOpsFrame) frame = gst_cuda_ops_frame_new (&self->layout);
  GstCudaOpsChunk chunk;

  if (!gst_cuda_ops_input_pop (self, &chunk, error))
    return FALSE;

  frame->source = chunk.buffer;
  if (chunk.size == 0 && GST_BUFFER_FLAG_IS_SET (chunk.buffer, GST_BUFFER_FLAG_GAP))
    return TRUE;
  if (!gst_cuda_ops_layout_fit_buffer (&frame->layout, chunk.buffer, error)) {
    g_prefix_error (error, "%s ", gst_cuda_ops_input_name (self));
    return FALSE;
  }

  gst_cuda_ops_region_append (&frame->region, chunk.buffer, 0, frame->layout.size);
  frame->time = chunk.time;
  frame->duration = GST_BUFFER_DURATION_IS_VALID (chunk.buffer)
      ? in_running_time (self, GST_BUFFER_DURATION (chunk.buffer))
      : gst_cuda_ops_input_period (self, &frame->layout);
  *result = g_steal_pointer (&frame);
  return TRUE;
}
