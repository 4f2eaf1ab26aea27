/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "track.h"

#include "counter.h"
#include "gst/format/caps.h"
#include "gst/format/npy-layout.h"

#define MAX_POSITION (G_MAXINT64 / 4)

void
gst_cuda_ops_ports_clear (GstCudaOpsPorts *self)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    g_clear_object (&self->at[i].pad);
}

gint64
gst_cuda_ops_track_bytes_at (const GstCudaOpsTrack *self, gint64 index)
{
  return gst_cuda_ops_scale_signed (index, self->layout.size, 1);
}

gint64
gst_cuda_ops_track_index_in_bytes (const GstCudaOpsTrack *self, gint64 bytes)
{
  return bytes / (gint64) self->layout.size;
}

gint64
gst_cuda_ops_track_time_at (const GstCudaOpsTrack *self, gint64 index)
{
  guint64 time = gst_util_uint64_scale_ceil (
      MAX (index, 0), self->layout.rate_d * GST_SECOND, self->layout.rate_n);

  return self->first_time + (gint64) MIN (time, MAX_POSITION);
}

/* Timestamps are rounded down, so a sample's own may lie just before it. */
gint64
gst_cuda_ops_track_index_at (const GstCudaOpsTrack *self, gint64 time)
{
  guint64 index = gst_util_uint64_scale ((guint64) MAX (time - self->first_time, 0) + 1,
      self->layout.rate_n, self->layout.rate_d * GST_SECOND);

  return (gint64) MIN (index, MAX_POSITION);
}

/* A parser of raw data tells its duration only after some frames, but can work it out from the
 * start. @duration gets that of one that comes before @pad, by way of elements with one input. */
static gboolean
ask_raw_parser (GstPad *pad, gpointer duration)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  g_autoptr (GstElement) element = peer ? gst_pad_get_parent_element (peer) : NULL;
  GType raw_parser = g_type_from_name ("GstRawBaseParse");
  gint64 bytes;

  if (!element || !raw_parser || element->numsinkpads != 1)
    return FALSE;
  if (!G_TYPE_CHECK_INSTANCE_TYPE (element, raw_parser))
    return gst_pad_forward (peer, ask_raw_parser, duration);
  return gst_pad_query_duration (peer, GST_FORMAT_BYTES, &bytes) && bytes >= 0 &&
      gst_pad_query_convert (peer, GST_FORMAT_BYTES, bytes, GST_FORMAT_TIME, duration);
}

static gint64
query_duration (const GstCudaOpsTrack *self, GstFormat format)
{
  gint64 duration = -1;

  if ((!gst_pad_peer_query_duration (self->port->pad, format, &duration) || duration < 0) &&
      format == GST_FORMAT_TIME)
    ask_raw_parser (self->port->pad, &duration);
  if (duration < 0)
    return -1;
  if (format == GST_FORMAT_BYTES)
    duration -= MIN (duration, (gint64) self->header_size);
  return MIN (duration, MAX_POSITION);
}

gint64
gst_cuda_ops_track_length (const GstCudaOpsTrack *self)
{
  return query_duration (self, self->in_bytes ? GST_FORMAT_BYTES : GST_FORMAT_TIME);
}

static gint64
count_until (const GstCudaOpsTrack *self, gint64 time)
{
  return gst_cuda_ops_scale_signed (
      MAX (time - self->first_time, 0), self->layout.rate_n, self->layout.rate_d * GST_SECOND);
}

/* Its samples or frames, or -1. */
static gint64
count_of (const GstCudaOpsTrack *self)
{
  gint64 length = self->in_bytes || self->layout.rate_n > 0 ? gst_cuda_ops_track_length (self) : -1;

  if (length < 0)
    return -1;
  return self->in_bytes ? gst_cuda_ops_track_index_in_bytes (self, length)
                        : count_until (self, length);
}

/* A file says how long it is before its EOS has come. */
static GstCudaOpsRole
find_role (const GstCudaOpsTrack *self, const GstCudaOpsArrivals *arrivals)
{
  gboolean raw = self->layout.family == GST_CUDA_OPS_FAMILY_RAW;
  guint64 frames = raw
      ? (guint64) gst_cuda_ops_track_index_in_bytes (self, (gint64) arrivals->bytes)
      : arrivals->buffers;
  GstCudaOpsRole role;
  gint64 count;

  if (self->index == 0)
    return GST_CUDA_OPS_ROLE_STREAM;
  if (self->port->settings.table || arrivals->table || gst_cuda_ops_layout_is_held (&self->layout))
    return GST_CUDA_OPS_ROLE_TABLE;

  role = gst_cuda_ops_role_after (&self->layout, frames, arrivals->ended, arrivals->excerpt);
  if (role == GST_CUDA_OPS_ROLE_STILL || frames > 1 || self->silent)
    return self->silent ? GST_CUDA_OPS_ROLE_STREAM : role;
  count = count_of (self);
  if (count > 0)
    return gst_cuda_ops_role_after (&self->layout, count, TRUE, FALSE);

  /* With nothing to lose, and no sign of a picture, it may as well be sought. */
  return raw || (frames == 0 && self->layout.rate_n > 0) ? GST_CUDA_OPS_ROLE_STREAM : role;
}

static gboolean
has_audio (const GstCudaOpsPorts *ports)
{
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    const GstCudaOpsPort *port = &ports->at[i];
    g_autoptr (GstCaps) caps =
        port->pad && !port->settings.table ? gst_cuda_ops_queue_get_caps (port->queue) : NULL;

    if (gst_cuda_ops_caps_media (caps) == GST_CUDA_OPS_MEDIA_AUDIO)
      return TRUE;
  }
  return FALSE;
}

static gboolean
read_orientation (GstPad *pad, GstEvent **event, gpointer orientation)
{
  if (GST_EVENT_TYPE (*event) == GST_EVENT_TAG)
    gst_cuda_ops_orientation_parse (*event, orientation);
  return TRUE;
}

static gboolean
init_track (GstCudaOpsTrack *self, const GstCudaOpsPorts *ports, guint index,
    const GstCudaOpsTrack *main, GstCudaOpsArrangement *arrangement)
{
  const GstCudaOpsPort *port = &ports->at[index];
  GstCudaOpsInputSettings settings = port->settings;
  /* Against the order of their arrival, or a stream that starts meanwhile would seem to be raw. */
  GstCudaOpsArrivals arrivals = gst_cuda_ops_queue_arrivals (port->queue);
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (port->pad, GST_EVENT_SEGMENT, 0);
  g_autoptr (GstCaps) caps = gst_cuda_ops_queue_get_caps (port->queue);
  const GstSegment *segment = NULL;
  GstCudaOpsNpyHeader header;

  *self = (GstCudaOpsTrack){ index, port, .silent = !caps && !event && arrivals.bytes == 0 };
  self->header_size = gst_cuda_ops_npy_header_from_caps (&header, caps);
  settings.array_needs.beside_audio = !main && has_audio (ports);
  /* Arrays that need the others for their arrangement are neither sought nor measured. */
  if ((!main && self->header_size > 0 &&
          !gst_cuda_ops_arrange_alone (arrangement, &header, &settings, NULL)) ||
      !gst_cuda_ops_layout_for_input (
          &self->layout, caps, &settings, main ? &main->layout : NULL, arrangement, NULL))
    return FALSE;

  if (self->layout.video && !settings.is_turned)
    gst_pad_sticky_events_foreach (port->pad, read_orientation, &self->layout.orientation);
  if (settings.leeway & GST_CUDA_OPS_LEEWAY_RATE && main && main->layout.audio)
    self->layout.rate_n = main->layout.rate_n;
  if (event)
    gst_event_parse_segment (event, &segment);
  self->in_bytes = segment ? segment->format == GST_FORMAT_BYTES
                           : self->layout.family == GST_CUDA_OPS_FAMILY_RAW;
  self->pairing = arrivals.pairing != GST_CUDA_OPS_PAIRING_AUTO
      ? arrivals.pairing
      : gst_cuda_ops_pairing_mode_for (ports->mode,
            main ? main->pairing : GST_CUDA_OPS_PAIRING_AUTO, &self->layout,
            !self->in_bytes &&
                gst_cuda_ops_has_own_time (ports->mode, port->pad, &self->layout, ports->at[0].pad,
                    main ? &main->layout : &self->layout));
  self->role = find_role (self, &arrivals);
  return TRUE;
}

gboolean
gst_cuda_ops_tracks_init (GstCudaOpsTracks *self, const GstCudaOpsPorts *ports)
{
  const GstCudaOpsLayout *main = &self->at[0].layout;
  GstCudaOpsArrangement arrangement = { GST_CUDA_OPS_ARRANGED_NOT_YET };

  self->count = 0;
  self->eos_policy = ports->eos_policy;
  self->decimation = MAX (ports->decimation, 1);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS && (i == 0 || self->count > 0); i++) {
    GstCudaOpsTrack *track = &self->at[self->count];

    if (ports->at[i].pad && gst_pad_is_linked (ports->at[i].pad) &&
        init_track (track, ports, i, i ? self->at : NULL, &arrangement) &&
        track->role != GST_CUDA_OPS_ROLE_STILL && track->role != GST_CUDA_OPS_ROLE_TABLE)
      self->count++;
  }
  if (self->count == 0)
    return FALSE;

  self->output_unit = main->size;
  if (main->family == GST_CUDA_OPS_FAMILY_RAW && ports->output_unit)
    self->output_unit = ports->output_unit;
  else if (main->family == GST_CUDA_OPS_FAMILY_RAW && ports->output_type >= 0)
    self->output_unit = (gsize) main->channels * gst_cuda_ops_samples[ports->output_type].size;
  return TRUE;
}

gboolean
gst_cuda_ops_track_is_held (const GstCudaOpsTrack *self)
{
  return self->index > 0 && gst_cuda_ops_layout_has_frames (&self->layout) &&
      (self->port->settings.repeat || self->role == GST_CUDA_OPS_ROLE_UNDECIDED);
}

static gint64
count_given (const GstCudaOpsTracks *self, gint64 samples)
{
  return (samples + self->decimation - 1) / self->decimation;
}

gint64
gst_cuda_ops_tracks_output_bytes_at (const GstCudaOpsTracks *self, gint64 index)
{
  return gst_cuda_ops_scale_signed (count_given (self, index), self->output_unit, 1);
}

gint64
gst_cuda_ops_tracks_index_in_output (const GstCudaOpsTracks *self, gint64 bytes)
{
  return gst_cuda_ops_scale_signed (bytes / (gint64) self->output_unit, self->decimation, 1);
}

gint64
gst_cuda_ops_tracks_end_of (
    const GstCudaOpsTracks *self, const GstCudaOpsTrack *track, GstFormat format)
{
  const GstCudaOpsTrack *main = self->at;
  gint64 length;

  if (format == GST_FORMAT_BYTES) {
    length = main->layout.family == GST_CUDA_OPS_FAMILY_RAW ? count_of (track) : -1;
    return length < 0 ? -1 : gst_cuda_ops_tracks_output_bytes_at (self, length);
  }
  /* In samples or frames of sink_0. */
  if (format == GST_FORMAT_DEFAULT) {
    if (track == main || track->pairing == GST_CUDA_OPS_PAIRING_INDEX)
      return count_of (track);
    length = gst_cuda_ops_tracks_end_of (self, track, GST_FORMAT_TIME);
    return length < 0 || main->layout.rate_n == 0 ? -1 : count_until (main, length);
  }
  if (format == GST_FORMAT_TIME && track != main && main->layout.rate_n > 0 &&
      track->pairing == GST_CUDA_OPS_PAIRING_INDEX && (length = count_of (track)) >= 0) {
    return main->first_time +
        gst_cuda_ops_scale_signed (length, main->layout.rate_d * GST_SECOND, main->layout.rate_n);
  }
  length = query_duration (track, format);
  return length >= 0 && format == GST_FORMAT_TIME ? MAX (length + track->lag, 0) : length;
}

gint64
gst_cuda_ops_tracks_duration (const GstCudaOpsTracks *self, GstFormat format)
{
  gint64 duration = gst_cuda_ops_tracks_end_of (self, self->at, format);

  for (guint i = 1; duration >= 0 && i < self->count; i++) {
    gint64 end = gst_cuda_ops_track_is_held (&self->at[i])
        ? -1
        : gst_cuda_ops_tracks_end_of (self, &self->at[i], format);

    if (end >= 0)
      duration =
          self->eos_policy == GST_CUDA_OPS_EOS_LONGEST ? MAX (duration, end) : MIN (duration, end);
  }
  return format == GST_FORMAT_DEFAULT && duration > 0 ? count_given (self, duration) : duration;
}
