/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "output.h"

#include "gst/memory/interop.h"
#include "gst/format/caps.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

static GstPad *
src_of (const GstCudaOpsOutput *self)
{
  return GST_AGGREGATOR_SRC_PAD (self->element);
}

void
gst_cuda_ops_output_init (GstCudaOpsOutput *self, GstCudaOpsBase *element)
{
  *self = (GstCudaOpsOutput){ element };
}

void
gst_cuda_ops_output_set_format (GstCudaOpsOutput *self, GstCaps *caps, const GstCudaOpsLayout *main,
    const GstCudaOpsShape *shape)
{
  if (self->main.size > 0 && caps == self->main_caps && shape->family == self->shape.family &&
      shape->channels == self->shape.channels && shape->type == self->shape.type)
    return;

  gst_caps_replace (&self->main_caps, caps);
  self->main = *main;
  self->shape = *shape;
  self->negotiated = FALSE;
  GST_OBJECT_LOCK (self->element);
  self->element->output_unit = (gsize) shape->channels * gst_cuda_ops_samples[shape->type].size;
  GST_OBJECT_UNLOCK (self->element);
}

static void
drop_pool (GstCudaOpsOutput *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  g_clear_object (&self->pool);
}

void
gst_cuda_ops_output_clear (GstCudaOpsOutput *self)
{
  drop_pool (self);
  gst_caps_replace (&self->main_caps, NULL);
  gst_caps_replace (&self->caps, NULL);
}

static gboolean
has_sent (GstCudaOpsOutput *self, GstEventType type)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (src_of (self), type, 0);

  return event != NULL;
}

static void
ensure_stream_start (GstCudaOpsOutput *self)
{
  if (!has_sent (self, GST_EVENT_STREAM_START)) {
    g_autofree gchar *id = g_strdup_printf ("cudaops-%08x", g_random_int ());

    gst_pad_push_event (src_of (self), gst_event_new_stream_start (id));
  }
}

static void
send_segment (GstCudaOpsOutput *self, const GstSegment *segment, guint32 seqnum)
{
  GstEvent *event = gst_event_new_segment (segment);

  GST_OBJECT_LOCK (self->element);
  self->element->segment = *segment;
  self->element->segment.position = segment->start;
  GST_OBJECT_UNLOCK (self->element);

  if (seqnum != GST_SEQNUM_INVALID)
    gst_event_set_seqnum (event, seqnum);
  gst_pad_push_event (src_of (self), event);
}

static void
ensure_segment (GstCudaOpsOutput *self)
{
  GstSegment segment;

  ensure_stream_start (self);
  if (!has_sent (self, GST_EVENT_SEGMENT)) {
    gst_segment_init (&segment, self->main_caps ? GST_FORMAT_TIME : GST_FORMAT_BYTES);
    send_segment (self, &segment, GST_SEQNUM_INVALID);
  }
}

/* Whether @downstream names memory:CUDAMemory itself, rather than taking anything. */
static gboolean
asks_for_cuda_memory (GstCaps *downstream, GstCaps *caps)
{
  for (guint i = 0; i < gst_caps_get_size (downstream); i++) {
    const GstCapsFeatures *features = gst_caps_get_features (downstream, i);

    if (!gst_caps_features_is_any (features) &&
        gst_caps_features_contains (features, GST_CUDA_OPS_FEATURE_CUDA_MEMORY))
      return gst_caps_can_intersect (downstream, caps);
  }
  return FALSE;
}

static void
send_caps (GstCudaOpsOutput *self, GstCaps *caps)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (src_of (self));

  gst_caps_replace (&self->caps, caps);
  if (!current || !gst_caps_is_equal (current, caps))
    gst_pad_push_event (src_of (self), gst_event_new_caps (caps));
}

static gboolean
try_cuda_memory (GstCudaOpsOutput *self, GstCaps *plain, GstCaps *downstream)
{
  g_autoptr (GstCaps) caps = gst_cuda_ops_caps_in_cuda_memory (plain);
  g_autoptr (GstQuery) allocation = NULL;
  GstContext *context = self->element->backend->context;

  if (!context || !self->layout.video || !asks_for_cuda_memory (downstream, caps))
    return FALSE;

  send_caps (self, caps);
  allocation = gst_query_new_allocation (caps, TRUE);
  gst_pad_peer_query (src_of (self), allocation);
  self->pool = gst_cuda_ops_interop_new_pool (context, caps, allocation);
  return self->pool != NULL;
}

static gboolean
refuse_caps (GstCudaOpsOutput *self, GstCaps *caps, GError **error)
{
  g_autofree gchar *text = gst_caps_to_string (caps);

  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "The element after src does not take %s. Put a converter after src, or check output-type and "
      "output-memory.",
      text);
  return FALSE;
}

static gboolean
negotiate_caps (
    GstCudaOpsOutput *self, gboolean may_use_cuda_memory, gboolean resident, GError **error)
{
  g_autoptr (GstCaps) caps =
      gst_cuda_ops_caps_for_result (self->main_caps, &self->main, &self->shape, error);
  g_autoptr (GstCaps) downstream = NULL;
  gboolean accepted;

  if (!caps ||
      (!gst_cuda_ops_caps_are_raw (caps) &&
          !gst_cuda_ops_layout_from_caps (&self->layout, caps, error)))
    return FALSE;

  downstream = gst_pad_peer_query_caps (src_of (self), NULL);
  accepted = gst_caps_can_intersect (downstream, caps) ||
      gst_pad_peer_query_accept_caps (src_of (self), caps);
  if (may_use_cuda_memory && !(resident && accepted) && try_cuda_memory (self, caps, downstream))
    self->to_host = FALSE;
  else if (accepted)
    send_caps (self, caps);
  else if (!gst_cuda_ops_caps_are_raw (caps) && !GST_PAD_IS_FLUSHING (src_of (self)))
    return refuse_caps (self, caps, error);
  return TRUE;
}

static gboolean
negotiate (GstCudaOpsOutput *self, GError **error)
{
  GstCudaOpsOutputMemory memory = gst_cuda_ops_base_get_settings (self->element).output_memory;
  gboolean may_stay = self->element->backend->device && memory != GST_CUDA_OPS_OUTPUT_HOST;
  gboolean resident = may_stay && gst_cuda_ops_base_ask_residency (self->element);

  gst_pad_check_reconfigure (src_of (self));
  ensure_stream_start (self);
  drop_pool (self);
  self->to_host = !resident && !(may_stay && memory == GST_CUDA_OPS_OUTPUT_DEVICE);

  gst_cuda_ops_layout_init_raw (&self->layout, self->shape.type, self->shape.channels, NULL);
  self->negotiated = !self->main_caps || negotiate_caps (self, may_stay, resident, error);

  GST_DEBUG_OBJECT (self->element, "Output in %s memory: %" GST_PTR_FORMAT,
      self->to_host ? "host" : "device", self->caps);
  return self->negotiated;
}

gboolean
gst_cuda_ops_output_needs_preparing (GstCudaOpsOutput *self)
{
  return !self->negotiated || !self->prepared || gst_pad_needs_reconfigure (src_of (self));
}

gboolean
gst_cuda_ops_output_prepare (GstCudaOpsOutput *self, GError **error)
{
  if ((!self->negotiated || gst_pad_needs_reconfigure (src_of (self))) && !negotiate (self, error))
    return FALSE;
  ensure_segment (self);
  self->prepared = TRUE;
  return TRUE;
}

/* A segment of raw bytes counts those of the output, whose samples may have another size. */
static void
follow_segment (GstCudaOpsOutput *self, GstEvent *event)
{
  GstSegment segment;

  gst_event_copy_segment (event, &segment);
  if (segment.format == GST_FORMAT_BYTES && gst_cuda_ops_caps_are_raw (self->main_caps) &&
      self->element->output_unit != self->main.size) {
    guint64 *fields[] = { &segment.base, &segment.offset, &segment.start, &segment.stop,
      &segment.time, &segment.position, &segment.duration };

    for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
      if (*fields[i] != G_MAXUINT64) {
        *fields[i] /= self->main.size;
        *fields[i] *= self->element->output_unit;
      }
    }
  }
  send_segment (self, &segment, gst_event_get_seqnum (event));
}

gboolean
gst_cuda_ops_output_follow_event (GstCudaOpsOutput *self, GstEvent *event, GError **error)
{
  if (GST_EVENT_TYPE (event) != GST_EVENT_STREAM_START)
    ensure_stream_start (self);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      return negotiate (self, error);
    case GST_EVENT_SEGMENT:
      follow_segment (self, event);
      return TRUE;
    default:
      gst_pad_push_event (src_of (self), gst_event_ref (event));
      return TRUE;
  }
}

void
gst_cuda_ops_output_send_eos (GstCudaOpsOutput *self)
{
  GstEvent *eos = gst_event_new_eos ();
  g_autoptr (GstEvent) segment = NULL;

  ensure_segment (self);
  segment = gst_pad_get_sticky_event (src_of (self), GST_EVENT_SEGMENT, 0);
  if (segment)
    gst_event_set_seqnum (eos, gst_event_get_seqnum (segment));
  gst_pad_push_event (src_of (self), eos);
}

GstBuffer *
gst_cuda_ops_output_alloc (
    GstCudaOpsOutput *self, const GstCudaOpsSet *set, GstCudaOpsLayout *layout, GError **error)
{
  GstCudaOpsBackend *backend = self->element->backend;
  g_autoptr (GstBuffer) buffer = NULL;
  GstMemory *memory;

  *layout = self->layout;
  if (self->pool) {
    if (gst_buffer_pool_acquire_buffer (self->pool, &buffer, NULL) != GST_FLOW_OK) {
      g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
          "No CUDAMemory could be allocated for src. Use shorter queues, or free memory on the "
          "GPU.");
      return NULL;
    }
    return gst_cuda_ops_layout_fit_buffer (layout, buffer, error) ? g_steal_pointer (&buffer)
                                                                  : NULL;
  }

  if (!gst_cuda_ops_layout_has_frames (layout))
    layout->width = set->samples;
  memory = backend->alloc (backend, layout->size * MAX (set->samples, 1), self->to_host, error);
  if (!memory)
    return NULL;

  buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  return g_steal_pointer (&buffer);
}

/* Metas that describe the input's memory, or keep it alive, do not hold for the output's. */
static gboolean
copy_meta (GstBuffer *source, GstMeta **meta, gpointer buffer)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy copy = { FALSE, 0, -1 };

  if (info->transform_func && info->api != GST_PARENT_BUFFER_META_API_TYPE &&
      info->api != gst_cuda_ops_compat_audio_meta_api () &&
      !gst_meta_api_type_has_tag (info->api, g_quark_from_static_string (GST_META_TAG_MEMORY_STR)))
    info->transform_func (buffer, *meta, source, _gst_meta_transform_copy, &copy);
  return TRUE;
}

GstBuffer *
gst_cuda_ops_output_cut (
    GstCudaOpsOutput *self, GstBuffer *whole, const GstCudaOpsPart *part, guint64 first_sample)
{
  gsize unit = self->layout.size;
  gsize scale = part->counts_samples ? unit : 1;
  GstBuffer *buffer = whole;

  if (part->samples > 0 && part->samples * unit < gst_buffer_get_size (whole)) {
    buffer = gst_buffer_new ();
    gst_buffer_append_memory (buffer,
        gst_cuda_ops_memory_slice (
            gst_buffer_peek_memory (whole, 0), first_sample * unit, part->samples * unit));
  }

  GST_BUFFER_PTS (buffer) = part->pts;
  GST_BUFFER_DTS (buffer) = part->dts;
  GST_BUFFER_DURATION (buffer) = part->duration;
  GST_BUFFER_OFFSET (buffer) = part->offset * scale;
  GST_BUFFER_OFFSET_END (buffer) = part->offset_end * scale;

  if (part->source) {
    /* Silence on sink_0 says nothing about the result. */
    gst_buffer_copy_into (buffer, part->source, GST_BUFFER_COPY_FLAGS, 0, -1);
    GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_GAP);
    gst_buffer_foreach_meta (part->source, copy_meta, buffer);
  }
  if (self->layout.planar)
    gst_cuda_ops_compat_add_audio_meta (buffer, self->caps, part->samples);
  return buffer == whole ? gst_buffer_ref (buffer) : buffer;
}
