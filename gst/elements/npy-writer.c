/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npy-writer.h"

static void
move_to (GstPad *src, guint64 offset)
{
  g_autoptr (GstEvent) previous = gst_pad_get_sticky_event (src, GST_EVENT_SEGMENT, 0);
  GstSegment segment;
  GstEvent *event;

  gst_segment_init (&segment, GST_FORMAT_BYTES);
  segment.start = segment.time = segment.position = offset;
  event = gst_event_new_segment (&segment);
  if (previous)
    gst_event_set_seqnum (event, gst_event_get_seqnum (previous));
  gst_pad_push_event (src, event);
}

static GstFlowReturn
push_header (GstCudaOpsNpyWriter *self, GstPad *src, const GstCudaOpsNpyHeader *header)
{
  gpointer data = g_bytes_unref_to_data (
      gst_cuda_ops_npy_header_write (header, self->header_size), &self->header_size);
  GstBuffer *buffer = gst_buffer_new_wrapped (data, self->header_size);

  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_HEADER);
  move_to (src, 0);
  return gst_pad_push (src, buffer);
}

GstFlowReturn
gst_cuda_ops_npy_writer_begin (
    GstCudaOpsNpyWriter *self, GstPad *src, const GstCudaOpsNpyHeader *header, GError **error)
{
  if (self->header_size == 0) {
    self->header = *header;
    return push_header (self, src, header);
  }
  if (gst_cuda_ops_npy_header_equal (header, &self->header))
    return GST_FLOW_OK;

  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "The result has changed its shape or type, which a .npy file on src cannot. Fix the caps of "
      "sink_0 with a converter and a caps filter.");
  return GST_FLOW_ERROR;
}

gchar *
gst_cuda_ops_npy_writer_end (GstCudaOpsNpyWriter *self, GstPad *src)
{
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_BYTES);
  GstCudaOpsNpyHeader header = self->header;
  g_autofree gchar *shape = NULL;
  gboolean seekable = FALSE;

  gst_cuda_ops_npy_header_set_count (
      &header, self->bytes / gst_cuda_ops_encoding_size (&header.encoding));
  if (self->header_size == 0 || gst_cuda_ops_npy_header_equal (&header, &self->header))
    return NULL;

  if (gst_pad_peer_query (src, query))
    gst_query_parse_seeking (query, NULL, &seekable, NULL, NULL);
  if (seekable) {
    push_header (self, src, &header);
    move_to (src, self->header_size + self->bytes);
    return NULL;
  }

  shape = gst_cuda_ops_npy_header_print_shape (&header);
  return g_strdup_printf ("The .npy header on src should say %s, but what follows cannot seek back "
                          "to it. Write to a file with filesink.",
      shape);
}
