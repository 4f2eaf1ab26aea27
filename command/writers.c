/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "writers.h"

static gboolean
is_pipe (GstPad *sink)
{
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_BYTES);
  gboolean seeks = TRUE;

  if (gst_pad_query (sink, query))
    gst_query_parse_seeking (query, NULL, &seeks, NULL, NULL);
  return !seeks;
}

static GstPadProbeReturn
drop (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  return GST_PAD_PROBE_DROP;
}

static GstPadProbeReturn
end_at_seek (GstPad *sink, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_SEGMENT || !is_pipe (sink))
    return GST_PAD_PROBE_OK;
  gst_pad_add_probe (
      sink, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, drop, NULL, NULL);
  return GST_PAD_PROBE_DROP;
}

static GstPadProbeReturn
on_first_bytes (GstPad *sink, GstPadProbeInfo *info, gpointer unused)
{
  gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, end_at_seek, NULL, NULL);
  return GST_PAD_PROBE_REMOVE;
}

static gboolean
has_begun (GstPad *sink)
{
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (sink, GST_EVENT_SEGMENT, 0);

  return segment != NULL;
}

/* Tags would follow the samples, among which a header with no length counts them. */
static GstPadProbeReturn
on_wav_event (GstPad *pad, GstPadProbeInfo *info, gpointer sink)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_EOS && !has_begun (sink)) {
    gst_pad_send_event (sink, info->data);
    return GST_PAD_PROBE_HANDLED;
  }
  return GST_EVENT_TYPE (info->data) == GST_EVENT_TAG && is_pipe (sink) ? GST_PAD_PROBE_DROP
                                                                        : GST_PAD_PROBE_OK;
}

void
cudaops_guard_writers (GstElement *pipeline)
{
  g_autoptr (GstElement) output = gst_bin_get_by_name (GST_BIN (pipeline), CUDAOPS_SINK);
  g_autoptr (GstElement) wav = gst_bin_get_by_name (GST_BIN (pipeline), CUDAOPS_WAV_WRITER);
  g_autoptr (GstPad) sink = gst_element_get_static_pad (output, "sink");
  g_autoptr (GstPad) samples = wav ? gst_element_get_static_pad (wav, "sink") : NULL;

  gst_pad_add_probe (sink, GST_PAD_PROBE_TYPE_BUFFER, on_first_bytes, NULL, NULL);
  if (samples)
    gst_pad_add_probe (samples, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_wav_event, sink, NULL);
}
