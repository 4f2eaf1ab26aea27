/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "input.h"

#include "gst/format/npy-layout.h"
#include "gst/format/tensor-layout.h"
#include "file-filter.h"
#include "log.h"
#include "segment.h"
#include "gst/memory/detach.h"

#define GST_CAT_DEFAULT gst_cuda_ops_pairing_debug

static gboolean
is_table (const GstCudaOpsInput *self)
{
  return self->role == GST_CUDA_OPS_ROLE_TABLE;
}

void
gst_cuda_ops_input_drop_held (GstCudaOpsInput *self)
{
  gst_cuda_ops_chunks_drop (&self->pending, self->pending.bytes);
  self->timeline = (GstCudaOpsTimeline){ 0 };
  g_clear_pointer (&self->frames.current, gst_cuda_ops_frame_unref);
  g_clear_pointer (&self->frames.next, gst_cuda_ops_frame_unref);
  self->frames.chosen = FALSE;
}

/* A flush may bring no frame in place of a still, and a picture may be one before its EOS comes. */
static void
keep_still (GstCudaOpsInput *self)
{
  GstCudaOpsFrame *frame = self->frames.next ? self->frames.next : self->frames.current;

  if (frame &&
      (self->role == GST_CUDA_OPS_ROLE_STILL ||
          (self->role == GST_CUDA_OPS_ROLE_UNDECIDED &&
              gst_cuda_ops_stream_is_whole (&frame->layout, TRUE)))) {
    gst_cuda_ops_frame_ref (frame);
    g_clear_pointer (&self->kept, gst_cuda_ops_frame_unref);
    self->kept = frame;
    self->kept_is_current = TRUE;
  }
}

static void
start_over (GstCudaOpsInput *self)
{
  keep_still (self);
  gst_cuda_ops_input_drop_held (self);
  g_clear_pointer (&self->frames.previous, gst_cuda_ops_frame_unref);
  self->frames = (GstCudaOpsFrames){ .next_number = GST_CUDA_OPS_NO_POSITION,
    .quiet_until = GST_CLOCK_STIME_NONE };

  g_clear_pointer (&self->transposer, gst_cuda_ops_transposer_free);
  if (self->role == GST_CUDA_OPS_ROLE_HELD)
    g_clear_pointer (&self->kept, gst_cuda_ops_frame_unref);
  if (!gst_cuda_ops_input_is_read_whole (self))
    self->role = self->index > 0 ? GST_CUDA_OPS_ROLE_UNDECIDED : GST_CUDA_OPS_ROLE_STREAM;
  self->state = GST_CUDA_OPS_INPUT_STARTING;
  self->pairing = GST_CUDA_OPS_PAIRING_AUTO;
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  self->segment_state = (GstCudaOpsSegmentState){ .start = GST_CLOCK_STIME_NONE };
  self->total_bytes = 0;
  self->pace = (GstCudaOpsPace){ self->pace.latency, GST_CLOCK_TIME_NONE, GST_CLOCK_STIME_NONE };
  self->in_stream = (GstCudaOpsCounter){ 0 };
}

GstCudaOpsInput *
gst_cuda_ops_input_new (guint index, GstPad *pad, GstCudaOpsQueue *queue, GQueue *outbox)
{
  GstCudaOpsInput *self = g_new0 (GstCudaOpsInput, 1);

  self->index = index;
  self->pad = gst_object_ref (pad);
  self->queue = queue;
  self->outbox = outbox;
  self->domain = gst_cuda_ops_domain_for_caps (NULL);
  self->epoch = gst_cuda_ops_queue_epoch (queue);
  self->items = gst_queue_array_new (16);
  gst_cuda_ops_chunks_init (&self->pending);
  start_over (self);
  return self;
}

void
gst_cuda_ops_input_free (GstCudaOpsInput *self)
{
  start_over (self);
  g_clear_pointer (&self->kept, gst_cuda_ops_frame_unref);
  gst_cuda_ops_items_clear (self->items);
  gst_queue_array_free (self->items);
  gst_cuda_ops_chunks_clear (&self->pending);
  g_clear_pointer (&self->resampler, gst_cuda_ops_resampler_free);
  gst_caps_replace (&self->caps, NULL);
  gst_object_unref (self->pad);
  g_free (self);
}

void
gst_cuda_ops_input_configure (GstCudaOpsInput *self, const GstCudaOpsInputSettings *settings)
{
  self->awaits_settings = FALSE;
  self->settings.repeat = settings->repeat;
  self->settings.scale = settings->scale;
  self->settings.leeway = settings->leeway;
  self->settings.is_turned = settings->is_turned;
  self->settings.any_size = settings->any_size;
  self->settings.passes = settings->passes;
  self->settings.emit_signals = settings->emit_signals;
  if (self->total_bytes > 0 || self->kept ||
      (self->index == 0 && self->state != GST_CUDA_OPS_INPUT_STARTING))
    return;

  self->settings = *settings;
  if (gst_cuda_ops_input_is_raw (self) || gst_cuda_ops_input_is_shaped_by_main (self))
    self->layout.size = self->verified = 0;
  /* Only a layout can tell that, and only a stream is asked for a new one. */
  if (self->layout.size == 0 && self->role == GST_CUDA_OPS_ROLE_HELD)
    self->role = GST_CUDA_OPS_ROLE_STREAM;
  if (self->index > 0 && settings->table != is_table (self)) {
    self->role = settings->table ? GST_CUDA_OPS_ROLE_TABLE : GST_CUDA_OPS_ROLE_UNDECIDED;
    gst_cuda_ops_queue_publish (self->queue, settings->table, GST_CUDA_OPS_PAIRING_AUTO);
  }
}

void
gst_cuda_ops_input_follow_flush (GstCudaOpsInput *self)
{
  gint epoch = gst_cuda_ops_queue_epoch (self->queue);

  if (epoch != self->epoch) {
    gst_cuda_ops_items_clear (self->items);
    if (self->resampler)
      gst_cuda_ops_resampler_flush (self->resampler);
    start_over (self);
    self->epoch = epoch;
  }
}

void
gst_cuda_ops_input_set_latency (GstCudaOpsInput *self, GstClockTime latency)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();

  self->live = FALSE;
  if (GST_CLOCK_TIME_IS_VALID (latency) && gst_pad_peer_query (self->pad, query))
    gst_query_parse_latency (query, &self->live, NULL, NULL);
  gst_cuda_ops_queue_set_latency (self->queue, latency);
}

/* Roles */

void
gst_cuda_ops_input_set_pairing (GstCudaOpsInput *self, GstCudaOpsPairingMode mode)
{
  self->pairing = mode;
}

void
gst_cuda_ops_input_keep_table (GstCudaOpsInput *self, GstCudaOpsFrame *table)
{
  g_clear_pointer (&self->kept, gst_cuda_ops_frame_unref);
  gst_cuda_ops_frame_detach (table);
  table->lasting = TRUE;
  self->kept = table;
  self->kept_is_current = TRUE;
}

static void
update_role (GstCudaOpsInput *self)
{
  gboolean ended = self->state == GST_CUDA_OPS_INPUT_ENDED;

  if (self->role != GST_CUDA_OPS_ROLE_UNDECIDED)
    return;

  /* Whatever a seek has left of a still, it stays one. */
  if (ended && self->kept && self->total_bytes == 0) {
    g_clear_pointer (&self->frames.current, gst_cuda_ops_frame_unref);
    self->frames.current = gst_cuda_ops_frame_ref (self->kept);
    self->frames.count = 1;
    self->kept_is_current = TRUE;
  }
  self->role = gst_cuda_ops_role_after (&self->layout,
      self->frames.count + gst_cuda_ops_input_pending (self), ended,
      !(self->kept && self->kept_is_current) && gst_cuda_ops_queue_arrivals (self->queue).excerpt);
  if (self->role != GST_CUDA_OPS_ROLE_UNDECIDED) {
    GST_DEBUG_OBJECT (
        self->pad, "Is a %s", self->role == GST_CUDA_OPS_ROLE_STILL ? "still" : "stream");
    g_clear_pointer (&self->kept, gst_cuda_ops_frame_unref);
  }
}

void
gst_cuda_ops_input_count_frame (GstCudaOpsInput *self)
{
  self->frames.count++;
  update_role (self);
}

/* Events */

/* Only video is turned, since a mosaic would change its pattern. */
static void
set_orientation (GstCudaOpsInput *self, GstVideoOrientationMethod orientation)
{
  self->orientation = orientation;
  if (self->layout.video && self->layout.orientation != orientation) {
    self->layout.orientation = orientation;
    self->verified = FALSE;
  }
}

/* A tag list without the orientation, such as one with a new bit rate, leaves that as it is. */
static void
follow_tags (GstCudaOpsInput *self, GstEvent *event)
{
  GstVideoOrientationMethod orientation = self->orientation;

  if (!self->settings.is_turned)
    gst_cuda_ops_orientation_parse (event, &orientation);
  set_orientation (self, orientation);
}

static void
start_stream (GstCudaOpsInput *self, GstEvent *event)
{
  if (self->role == GST_CUDA_OPS_ROLE_STILL ||
      (is_table (self) && self->state == GST_CUDA_OPS_INPUT_ENDED))
    start_over (self);
  else if (self->state == GST_CUDA_OPS_INPUT_ENDED)
    self->state = GST_CUDA_OPS_INPUT_FLOWING;
  self->frames.missed = FALSE;

  /* A flush repeats the event of the same stream. */
  if (gst_event_get_seqnum (event) == self->stream_seqnum)
    return;
  set_orientation (self, GST_VIDEO_ORIENTATION_IDENTITY);
  self->kept_is_current = FALSE;
  self->stream_seqnum = gst_event_get_seqnum (event);
}

/* The size stays 0 for a layout that only its first data will complete. */
static gboolean
read_caps (
    const GstCudaOpsInput *self, const GstCaps *caps, GstCudaOpsLayout *layout, GError **error)
{
  if (gst_cuda_ops_caps_are_raw (caps))
    return TRUE;
  if (!gst_cuda_ops_layout_from_caps (layout, caps, error))
    return FALSE;
  if (self->index == 0 || layout->family != GST_CUDA_OPS_FAMILY_TENSOR)
    return gst_cuda_ops_layout_for_input (layout, caps, &self->settings, NULL, NULL, error);
  layout->size = 0;
  return TRUE;
}

static gboolean
set_caps (GstCudaOpsInput *self, GstCaps *caps, GError **error)
{
  GstCudaOpsLayout layout = { 0 };

  if (self->caps && gst_caps_is_equal (caps, self->caps))
    return TRUE;
  if (!read_caps (self, caps, &layout, error)) {
    g_prefix_error (error, "%s ", gst_cuda_ops_input_name (self));
    return FALSE;
  }
  if (self->pending.bytes > 0) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s changed its caps %" G_GSIZE_FORMAT " bytes into a %s.", gst_cuda_ops_input_name (self),
        self->pending.bytes,
        is_table (self) ? "table. Send it in one format" : "sample. Send whole samples first");
    return FALSE;
  }

  if (layout.rate_n != self->layout.rate_n) {
    self->timeline = (GstCudaOpsTimeline){ 0 };
    self->in_stream =
        (GstCudaOpsCounter){ .expected = gst_cuda_ops_scale_signed (self->in_stream.expected,
                                 layout.rate_n, MAX (self->layout.rate_n, 1)) };
    self->pace.latency = 0;
  }
  self->layout = layout;
  self->arrangement.kind = GST_CUDA_OPS_ARRANGED_NOT_YET;
  g_clear_pointer (&self->transposer, gst_cuda_ops_transposer_free);
  set_orientation (self, self->orientation);
  self->crop_width = self->crop_height = 0;
  self->mixes_fields = (layout.video || layout.family == GST_CUDA_OPS_FAMILY_TENSOR) &&
      gst_cuda_ops_caps_mix_fields (caps);
  self->verified = self->has_shown_depth = FALSE;
  self->domain = gst_cuda_ops_domain_for_caps (caps);
  gst_caps_replace (&self->caps, caps);
  return TRUE;
}

static gboolean
follows (const GstCudaOpsInput *self, const GstCudaOpsInput *main)
{
  return main && self->seek_result.follows;
}

/* Sources count running time from where each has landed, and add up their segments in ways of their
 * own. So the stream time decides, as it would have without the seek. */
static void
join_segment (GstCudaOpsInput *self, const GstCudaOpsInput *main)
{
  GstClockTimeDiff place = (gint64) MIN (main->segment.time, G_MAXINT64 / 4);
  GstClockTimeDiff wanted = gst_cuda_ops_segment_plays_at (&main->segment, place);
  GstClockTimeDiff own = gst_cuda_ops_segment_plays_at (
      &self->segment, place + main->seek_result.overshoot - self->seek_result.lag);

  if (!GST_CLOCK_STIME_IS_VALID (wanted) || !GST_CLOCK_STIME_IS_VALID (own))
    return;
  self->segment_state.delay = wanted - own;
  if (self->seek_result.adopted && self->segment.time > 0 && self->segment.rate > 0) {
    self->segment_state.start =
        gst_cuda_ops_segment_running_time (&self->segment, self->segment.start) +
        self->segment_state.delay;
  }
  GST_DEBUG_OBJECT (self->pad,
      "Joins segment %u of sink_0, its running time moved by %" GST_STIME_FORMAT,
      self->segment_state.number, GST_STIME_ARGS (self->segment_state.delay));
}

static gboolean
begins_segment (const GstCudaOpsInput *self, GstEvent *segment)
{
  return self->state == GST_CUDA_OPS_INPUT_SEGMENT_DONE ||
      (self->seek_result.follows &&
          gst_cuda_ops_segment_is_cut_by (&self->segment, self->segment_seqnum, segment));
}

static void
set_segment (GstCudaOpsInput *self, const GstCudaOpsInput *main, GstEvent *event)
{
  gboolean new_segment = begins_segment (self, event);

  self->segment_seqnum = gst_event_get_seqnum (event);
  gst_event_copy_segment (event, &self->segment);
  self->timeline.placed = self->timeline.counter.following = self->in_stream.following = FALSE;
  self->pace.next_pts = GST_CLOCK_TIME_NONE;
  if (new_segment) {
    self->segment_state =
        (GstCudaOpsSegmentState){ self->segment_state.number + 1, .start = GST_CLOCK_STIME_NONE };
    self->frames.next_number = GST_CUDA_OPS_NO_POSITION;
    self->frames.quiet_until = GST_CLOCK_STIME_NONE;
    self->in_stream = (GstCudaOpsCounter){ 0 };
    self->timeline.phase = 0;
  }
  if (new_segment || self->state == GST_CUDA_OPS_INPUT_STARTING) {
    self->state = GST_CUDA_OPS_INPUT_FLOWING;
    if (follows (self, main))
      join_segment (self, main);
  }
  gst_cuda_ops_segment_delay (&self->segment, self->segment_state.delay);
}

static void
note_gap (GstCudaOpsInput *self, GstEvent *event)
{
  GstClockTime start, duration;

  gst_event_parse_gap (event, &start, &duration);
  self->frames.quiet_until = gst_cuda_ops_segment_running_time (
      &self->segment, start + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0));
  self->pace.silent_since = GST_CLOCK_STIME_NONE;
}

static gboolean
follow_event (GstCudaOpsInput *self, const GstCudaOpsInput *main, GstEvent *owned, GError **error)
{
  g_autoptr (GstEvent) event = owned;
  gboolean forward = self->index == 0;
  GstCaps *caps;

  GST_DEBUG_OBJECT (self->pad, "Follows %" GST_PTR_FORMAT, event);
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_STREAM_START:
      start_stream (self, event);
      break;
    case GST_EVENT_CAPS:
      gst_event_parse_caps (event, &caps);
      if (!set_caps (self, caps, error))
        return FALSE;
      break;
    case GST_EVENT_SEGMENT:
      set_segment (self, main, event);
      forward &= self->arrangement.kind != GST_CUDA_OPS_ARRANGED_AS_PICTURES;
      break;
    case GST_EVENT_TAG:
      follow_tags (self, event);
      break;
    case GST_EVENT_GAP:
      note_gap (self, event);
      forward &= self->segment.format == GST_FORMAT_TIME;
      break;
    case GST_EVENT_SEGMENT_DONE:
      /* An input that loops on its own just goes on in running time. */
      if (self->index == 0 || follows (self, main))
        self->state = GST_CUDA_OPS_INPUT_SEGMENT_DONE;
      break;
    case GST_EVENT_EOS:
      self->state = GST_CUDA_OPS_INPUT_ENDED;
      update_role (self);
      forward = FALSE;
      break;
    default:
      if (gst_cuda_ops_event_parse_refusal (event, error)) {
        g_prefix_error (error, "%s ", gst_cuda_ops_input_name (self));
        return FALSE;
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

/* Whether @event has to wait until the pending data has been used. */
static gboolean
is_blocked (const GstCudaOpsInput *self, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_EOS || gst_cuda_ops_input_is_read_whole (self))
    return FALSE;
  return self->held_back ||
      (gst_cuda_ops_input_pending (self) > 0 &&
          (self->index == 0 || type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT));
}

/* Whether @event begins a segment that sink_0 has not reached. */
static gboolean
is_early (const GstCudaOpsInput *self, const GstCudaOpsInput *main, GstEvent *event)
{
  if (!follows (self, main) || GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
    return FALSE;
  return main->state == GST_CUDA_OPS_INPUT_STARTING ||
      (begins_segment (self, event) && main->segment_state.number <= self->segment_state.number);
}

/* Whether sink_0 has finished the segment that this input is in. */
static gboolean
is_behind (const GstCudaOpsInput *self, const GstCudaOpsInput *main)
{
  return follows (self, main) && self->state != GST_CUDA_OPS_INPUT_STARTING &&
      self->state != GST_CUDA_OPS_INPUT_ENDED &&
      self->segment_state.number <
      main->segment_state.number + (main->state == GST_CUDA_OPS_INPUT_SEGMENT_DONE);
}

void
gst_cuda_ops_input_leave_segment (GstCudaOpsInput *self, const GstCudaOpsInput *main)
{
  if (!is_behind (self, main))
    return;
  if (self->frames.current && self->frames.current->uses > 0) {
    g_clear_pointer (&self->frames.previous, gst_cuda_ops_frame_unref);
    self->frames.previous = g_steal_pointer (&self->frames.current);
  }
  gst_cuda_ops_input_drop_held (self);
  if (self->state == GST_CUDA_OPS_INPUT_FLOWING)
    self->state = GST_CUDA_OPS_INPUT_SKIPPING;
}

void
gst_cuda_ops_input_skip_segment (GstCudaOpsInput *self)
{
  gst_cuda_ops_input_drop_held (self);
  self->state = GST_CUDA_OPS_INPUT_SKIPPING;
}

const GstVideoCropMeta *
gst_cuda_ops_input_crop_of (const GstCudaOpsInput *self, GstBuffer *buffer)
{
  const GstVideoCropMeta *crop =
      self->layout.family >= GST_CUDA_OPS_FAMILY_BAYER && !self->domain->fill_frame
      ? gst_buffer_get_video_crop_meta (buffer)
      : NULL;

  return crop && crop->width > 0 && crop->height > 0 ? crop : NULL;
}

/* A crop of a new size is as good as new caps. */
static GstCudaOpsStatus
follow_crop (GstCudaOpsInput *self, GstMiniObject *data, GError **error)
{
  const GstVideoCropMeta *crop =
      GST_IS_BUFFER (data) ? gst_cuda_ops_input_crop_of (self, GST_BUFFER_CAST (data)) : NULL;
  const guint width = crop ? MIN (crop->width, GST_CUDA_OPS_MAX_FRAME_SIDE) : 0;
  const guint height = crop ? MIN (crop->height, GST_CUDA_OPS_MAX_FRAME_SIDE) : 0;

  if (width == self->crop_width && height == self->crop_height)
    return GST_CUDA_OPS_READY;
  if (self->held_back)
    return GST_CUDA_OPS_BLOCKED;
  self->crop_width = width;
  self->crop_height = height;
  self->verified = FALSE;
  return gst_cuda_ops_input_make_layout (self, NULL, error) ? GST_CUDA_OPS_READY
                                                            : GST_CUDA_OPS_FAILED;
}

static void
take_items (GstCudaOpsInput *self)
{
  gst_cuda_ops_queue_take (self->queue, self->epoch, &self->items);
  self->items_are_new = !gst_queue_array_is_empty (self->items);
  self->awaits_settings =
      self->items_are_new && self->outdated && g_atomic_int_get (self->outdated);
}

/* No data is used before sink_0 has caps, so none has been when the resampler is made. */
static void
resample_items (GstCudaOpsInput *self, const GstCudaOpsInput *main)
{
  const GstCudaOpsLeeway leeway =
      self->settings.leeway & (GST_CUDA_OPS_LEEWAY_RATE | GST_CUDA_OPS_LEEWAY_CHANNELS);

  if (!leeway || !main || (!self->resampler && !main->layout.audio))
    return;
  if (!self->resampler)
    self->resampler = gst_cuda_ops_resampler_new (self->caps);
  gst_cuda_ops_resampler_run (self->resampler, self->items, main->caps, leeway);
  self->items_are_new = FALSE;
}

static void
transpose_items (GstCudaOpsInput *self)
{
  GstCudaOpsNpyHeader header;

  if (!self->transposer) {
    gst_cuda_ops_npy_header_from_caps (&header, self->caps);
    self->transposer = gst_cuda_ops_transposer_new (&header);
  }
  gst_cuda_ops_transposer_run (self->transposer, self->items);
}

/* The next item, or NULL. */
static GstMiniObject *
peek_item (GstCudaOpsInput *self, const GstCudaOpsInput *main)
{
  /* The resampler and the transposer may give nothing yet for what they take. */
  do {
    if (gst_queue_array_is_empty (self->items))
      take_items (self);
    if (self->awaits_settings || gst_queue_array_is_empty (self->items))
      return NULL;
    if (self->items_are_new)
      resample_items (self, main);
    if (self->layout.transposed)
      transpose_items (self);
  } while (gst_queue_array_is_empty (self->items));
  return gst_queue_array_peek_head (self->items);
}

static GstCudaOpsStatus
find_data (GstCudaOpsInput *self, const GstCudaOpsInput *main, GError **error)
{
  for (;;) {
    GstMiniObject *item;

    if (self->seek_result.follows)
      gst_cuda_ops_input_leave_segment (self, main);
    item = peek_item (self, main);

    if (item && is_data (self, item)) {
      if (self->state != GST_CUDA_OPS_INPUT_SKIPPING)
        return follow_crop (self, item, error);
      gst_mini_object_unref (gst_queue_array_pop_head (self->items));
    } else if (!item || is_early (self, main, GST_EVENT_CAST (item))) {
      if (item && self->state == GST_CUDA_OPS_INPUT_FLOWING)
        self->state = GST_CUDA_OPS_INPUT_SEGMENT_DONE;
      return gst_cuda_ops_input_has_ended (self) && !is_behind (self, main) ? GST_CUDA_OPS_ENDED
                                                                            : GST_CUDA_OPS_WAITING;
    } else if (is_blocked (self, GST_EVENT_CAST (item))) {
      return GST_CUDA_OPS_BLOCKED;
    } else if (!follow_event (self, main, gst_queue_array_pop_head (self->items), error)) {
      return GST_CUDA_OPS_FAILED;
    }
  }
}

gboolean
gst_cuda_ops_input_awaits_arrangement (const GstCudaOpsInput *self)
{
  return !is_table (self) && self->layout.size == 0 && !self->arrangement.kind &&
      gst_cuda_ops_npy_header_from_caps (&(GstCudaOpsNpyHeader){ .rank = 0 }, self->caps);
}

gboolean
gst_cuda_ops_input_make_layout (GstCudaOpsInput *self, const GstCudaOpsInput *main, GError **error)
{
  if (!gst_cuda_ops_layout_for_input (&self->layout, self->caps, &self->settings,
          main ? &main->layout : NULL, &(main ? main : self)->arrangement, error) ||
      !gst_cuda_ops_layout_check_held (&self->layout, self->caps, error)) {
    self->layout.size = 0;
    g_prefix_error (error, "%s ", gst_cuda_ops_input_name (self));
    return FALSE;
  }
  set_orientation (self, self->orientation);
  if (self->crop_width > 0) {
    self->layout.width = self->crop_width;
    self->layout.height = self->crop_height;
  }
  if (gst_cuda_ops_layout_is_held (&self->layout))
    self->role = GST_CUDA_OPS_ROLE_HELD;
  else if (self->role == GST_CUDA_OPS_ROLE_HELD)
    self->role = GST_CUDA_OPS_ROLE_STREAM;
  return TRUE;
}

/* Video is verified only once its data has come. */
static gboolean
can_shape_others (const GstCudaOpsInput *main, GstCudaOpsStatus other)
{
  return main->layout.size > 0 &&
      (main->verified || main->layout.family < GST_CUDA_OPS_FAMILY_BAYER ||
          other == GST_CUDA_OPS_ENDED);
}

static GstCudaOpsStatus
find_data_and_layout (GstCudaOpsInput *self, const GstCudaOpsInput *main, GError **error)
{
  const GstCudaOpsStatus status = find_data (self, main, error);
  const GstCudaOpsRole role = self->role;

  if (status == GST_CUDA_OPS_READY && self->state != GST_CUDA_OPS_INPUT_ENDED)
    self->state = GST_CUDA_OPS_INPUT_FLOWING;
  if (self->layout.size > 0 || (status != GST_CUDA_OPS_READY && status != GST_CUDA_OPS_ENDED) ||
      (main ? !can_shape_others (main, status) : gst_cuda_ops_input_awaits_arrangement (self)))
    return status;
  if (!gst_cuda_ops_input_make_layout (self, main, error))
    return GST_CUDA_OPS_FAILED;

  /* Whoever has asked takes it for a stream, so the next step has to see to it. */
  if (self->role != role) {
    gst_cuda_ops_queue_wake_reader (self->queue);
    return GST_CUDA_OPS_WAITING;
  }
  return self->layout.transposed ? find_data (self, main, error) : status;
}

/* The element refuses such seeks, but an application can send them to the source. */
static gboolean
check_start (const GstCudaOpsInput *self, GError **error)
{
  if (G_LIKELY (!self->layout.transposed && self->role != GST_CUDA_OPS_ROLE_HELD) ||
      self->segment.start == 0 || !gst_cuda_ops_queue_arrivals (self->queue).excerpt)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s has an array that is needed whole, but a seek has cut off its start. Seek only to 0.",
      gst_cuda_ops_input_name (self));
  return FALSE;
}

GstCudaOpsStatus
gst_cuda_ops_input_advance (GstCudaOpsInput *self, const GstCudaOpsInput *main, GError **error)
{
  const GstCudaOpsStatus status = find_data_and_layout (self, main, error);

  if (status != GST_CUDA_OPS_FAILED && !check_start (self, error))
    return GST_CUDA_OPS_FAILED;
  self->starved = status == GST_CUDA_OPS_WAITING;
  return status;
}

/* Pools */

gboolean
gst_cuda_ops_input_is_drained (const GstCudaOpsInput *self)
{
  return gst_queue_array_is_empty (self->items) && gst_cuda_ops_queue_length (self->queue) == 0 &&
      gst_cuda_ops_input_pending (self) == 0 && !self->frames.chosen &&
      (self->index > 0 || !self->frames.next);
}

static guint
count_pooled (const GstCudaOpsFrame *frame)
{
  guint count = 0;

  if (frame && frame->source)
    return frame->source->pool != NULL;
  for (guint i = 0; frame && i < frame->region.n_pieces; i++)
    count += frame->region.pieces[i].buffer && frame->region.pieces[i].buffer->pool;
  return count;
}

gboolean
gst_cuda_ops_input_exhausts_pool (const GstCudaOpsInput *self)
{
  guint size = gst_cuda_ops_queue_pool_size (self->queue);
  const GstCudaOpsFrames *frames = &self->frames;

  return size > 0 &&
      gst_cuda_ops_chunks_count_pooled (&self->pending) + count_pooled (frames->previous) +
          count_pooled (frames->current) + count_pooled (frames->next) +
          count_pooled (self->kept) >=
      size;
}

/* A buffer that has yet to be sent on stays whole, as it would have in the queue. */
static void
detach_frame (const GstCudaOpsInput *self, GstCudaOpsFrame *frame)
{
  GstBuffer *whole = self->settings.passes && frame && frame->source && frame->uses == 0
      ? gst_buffer_ref (frame->source)
      : NULL;

  gst_cuda_ops_frame_detach (frame);
  if (whole) {
    gst_buffer_unref (frame->source);
    frame->source = self->domain->feature ? whole : gst_cuda_ops_buffer_detach (whole);
  }
}

void
gst_cuda_ops_input_detach (GstCudaOpsInput *self)
{
  gst_cuda_ops_items_detach (self->items, self->domain);
  gst_cuda_ops_chunks_detach (&self->pending);
  gst_cuda_ops_frame_detach (self->frames.previous);
  detach_frame (self, self->frames.current);
  detach_frame (self, self->frames.next);
  gst_cuda_ops_frame_detach (self->kept);
}
