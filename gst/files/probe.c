/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "probe.h"

#include "packages.h"

static gboolean
is_of (const GstCaps *caps, const gchar *media)
{
  return gst_caps_get_size (caps) > 0 &&
      g_str_has_prefix (gst_structure_get_name (gst_caps_get_structure (caps, 0)), media);
}

/* The streaming threads tell what they find through the bus. */
static void
post (GstElement *decoder, GstStructure *news)
{
  gst_element_post_message (decoder, gst_message_new_application (GST_OBJECT (decoder), news));
}

static gboolean
is_turned (GstPad *pad)
{
  GstEvent *event;

  for (guint i = 0; (event = gst_pad_get_sticky_event (pad, GST_EVENT_TAG, i)); i++) {
    g_autofree gchar *orientation = NULL;
    GstTagList *tags;

    gst_event_parse_tag (event, &tags);
    gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &orientation);
    gst_event_unref (event);
    if (orientation && !g_str_equal (orientation, "rotate-0"))
      return TRUE;
  }
  return FALSE;
}

static GstPadProbeReturn
on_video (GstPad *pad, GstPadProbeInfo *info, gpointer decoder)
{
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) || GST_EVENT_TYPE (info->data) == GST_EVENT_EOS) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    post (decoder,
        gst_structure_new ("picture", "caps", GST_TYPE_CAPS, caps, "turned", G_TYPE_BOOLEAN,
            is_turned (pad), NULL));
    return GST_PAD_PROBE_OK;
  }
  return GST_PAD_PROBE_PASS;
}

static GstPadProbeReturn
drop (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_PAD_PROBE_DROP;
}

static void
on_pad_added (GstElement *decoder, GstPad *pad, gpointer has_video)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  g_autoptr (GstCaps) caps = current ? gst_caps_ref (current) : gst_pad_query_caps (pad, NULL);

  if (is_of (caps, "video/") &&
      g_atomic_int_compare_and_exchange ((gint *) has_video, FALSE, TRUE)) {
    gst_pad_add_probe (pad,
        GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
        on_video, decoder, NULL);
    return;
  }
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, drop, NULL, NULL);
  if (is_of (caps, "audio/"))
    post (decoder, gst_structure_new ("sound", "caps", GST_TYPE_CAPS, caps, NULL));
}

static void
on_no_more_pads (GstElement *decoder, gpointer unused)
{
  post (decoder, gst_structure_new_empty ("complete"));
}

/* Sound is left as its demuxer gives it, so that it needs no decoder. */
static gboolean
on_autoplug_continue (GstElement *decoder, GstPad *pad, GstCaps *caps, gpointer unused)
{
  g_autoptr (GstPad) target =
      GST_IS_GHOST_PAD (pad) ? gst_ghost_pad_get_target (GST_GHOST_PAD (pad)) : NULL;
  g_autoptr (GstElement) element = target ? gst_pad_get_parent_element (target) : NULL;
  GstElementFactory *factory = element ? gst_element_get_factory (element) : NULL;

  return !is_of (caps, "audio/") || !factory ||
      !gst_element_factory_list_is_type (factory, GST_ELEMENT_FACTORY_TYPE_DEMUXER);
}

static void
feed (GstElement *pipeline, GBytes *data)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), CUDAOPS_PROBE_SOURCE);
  const gsize size = g_bytes_get_size (data);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (NULL, size, NULL);
  GstFlowReturn flow;

  gst_buffer_fill (buffer, 0, g_bytes_get_data (data, NULL), size);
  g_signal_emit_by_name (source, "push-buffer", buffer, &flow);
  g_signal_emit_by_name (source, "end-of-stream", &flow);
}

static void
note_missing_plugin (CudaOpsStreams *self, GstMessage *message)
{
  g_autoptr (GError) missing = cudaops_missing_plugin_error (message);

  if (missing && (!self->undecodable || missing->code == GST_STREAM_ERROR_CODEC_NOT_FOUND)) {
    g_clear_error (&self->undecodable);
    self->undecodable = g_steal_pointer (&missing);
  }
}

static gboolean
has_no_paused_task (GstElement *element, GstPad *pad, gpointer unused)
{
  return gst_pad_get_task_state (pad) != GST_TASK_PAUSED;
}

static void
note_idle_demuxer (const GValue *item, gpointer found)
{
  GstElement *element = g_value_get_object (item);

  *(gboolean *) found |= element->numsrcpads == 0 && element->numsinkpads > 0 &&
      !gst_element_foreach_sink_pad (element, has_no_paused_task, NULL);
}

/* NULL if a demuxer has given up with no stream and no word. decodebin drops the error of one that
 * fails while it is still being started. */
static GstMessage *
await_message (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  GstMessage *message = NULL;

  for (gboolean has_given_up = FALSE; !message && !has_given_up;) {
    GstIterator *elements = gst_bin_iterate_recurse (GST_BIN (pipeline));

    gst_iterator_foreach (elements, note_idle_demuxer, &has_given_up);
    gst_iterator_free (elements);
    message = gst_bus_timed_pop_filtered (
        bus, GST_SECOND / 2, GST_MESSAGE_APPLICATION | GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR);
  }
  return message;
}

static gboolean
collect (CudaOpsStreams *self, GstElement *pipeline, GError **error)
{
  gboolean is_complete = FALSE, has_picture = FALSE;

  while (!is_complete || has_picture != g_atomic_int_get (&self->has_video)) {
    g_autoptr (GstMessage) message = await_message (pipeline);
    const GstStructure *news = message ? gst_message_get_structure (message) : NULL;
    GstCaps *caps;

    if (!message) {
      g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX,
          "This file contains no playable streams.");
      return FALSE;
    }
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, error, NULL);
      return FALSE;
    }
    note_missing_plugin (self, message);
    is_complete |= gst_message_has_name (message, "complete");
    if (gst_message_has_name (message, "picture") && !has_picture) {
      has_picture = TRUE;
      gst_structure_get (news, "caps", GST_TYPE_CAPS, &self->video, "turned", G_TYPE_BOOLEAN,
          &self->is_turned, NULL);
    } else if (gst_message_has_name (message, "sound") &&
        gst_structure_get (news, "caps", GST_TYPE_CAPS, &caps, NULL)) {
      g_ptr_array_add (self->sounds, caps);
    }
  }
  return TRUE;
}

gboolean
cudaops_streams_probe (
    CudaOpsStreams *self, const CudaOpsLaunch *launch, GBytes *data, GError **error)
{
  g_autoptr (GstElement) pipeline = cudaops_launch_build (launch, error);
  g_autoptr (GstElement) decoder = NULL;
  gboolean is_done;

  if (!pipeline)
    return FALSE;
  decoder = gst_bin_get_by_name (GST_BIN (pipeline), CUDAOPS_PROBE_DECODER);
  g_signal_connect (decoder, "pad-added", G_CALLBACK (on_pad_added), &self->has_video);
  g_signal_connect (decoder, "no-more-pads", G_CALLBACK (on_no_more_pads), NULL);
  g_signal_connect (decoder, "autoplug-continue", G_CALLBACK (on_autoplug_continue), NULL);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  if (data)
    feed (pipeline, data);
  is_done = collect (self, pipeline, error);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  if (!is_done && self->undecodable) {
    g_clear_error (error);
    g_propagate_error (error, g_error_copy (self->undecodable));
  } else if (self->has_video ||
      !g_error_matches (self->undecodable, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND)) {
    g_clear_error (&self->undecodable);
  }
  return is_done;
}

void
cudaops_streams_clear (CudaOpsStreams *self)
{
  gst_caps_replace (&self->video, NULL);
  g_clear_pointer (&self->sounds, g_ptr_array_unref);
  g_clear_error (&self->undecodable);
}
