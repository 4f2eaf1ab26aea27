/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npy-writer.h"

#include <fcntl.h>

#include "gst/format/caps.h"

/* The header is written again after any of these. */
#define REWRITE_MICROSECONDS (250 * G_TIME_SPAN_MILLISECOND)
#define REWRITE_BYTES (8 << 20)
#define REWRITE_DURATION (500 * GST_MSECOND) /* of the stream... */
#define REWRITE_DURATION_BYTES 2048 /* ...if that is worth two seeks */

/* How long the output waits for a sink behind a queue. */
#define SINK_MICROSECONDS (50 * G_TIME_SPAN_MILLISECOND)
#define POLL_MICROSECONDS 50

/* An unfinished array is cut to whole rows. It is flattened if they are larger than this, or if it
 * ends inside the first. */
#define MAX_CUT_BYTES (256 << 20)

#define REMEDY "Send it only to filesink, or ask for application/octet-stream, which has no header."

/* The sinks */

gboolean
gst_cuda_ops_npy_is_demanded (GstPad *src)
{
  g_autoptr (GstCaps) downstream = gst_pad_peer_query_caps (src, NULL);
  g_autoptr (GstCaps) npy = gst_caps_new_empty_simple (GST_CUDA_OPS_MEDIA_TYPE_NPY);

  return gst_caps_is_equal (downstream, npy);
}

/* Such a sink says that it can seek, but writes at the end all the same. */
static gboolean
appends (GstElement *element)
{
  GParamSpec *append = g_object_class_find_property (G_OBJECT_GET_CLASS (element), "append");
  GParamSpec *fd = g_object_class_find_property (G_OBJECT_GET_CLASS (element), "fd");
  gint value = 0;

  if (G_IS_PARAM_SPEC_BOOLEAN (append)) {
    g_object_get (element, "append", &value, NULL);
  } else if (G_IS_PARAM_SPEC_INT (fd)) {
    g_object_get (element, "fd", &value, NULL);
    value = fcntl (value, F_GETFL) & O_APPEND;
  }
  return value != 0;
}

/* Whether some element after @src would take a second header for data, and its @name. A tee answers
 * for only one of its branches. */
static gboolean
leads_to_pipe (GstPad *src, gpointer name)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (src);
  g_autoptr (GstElement) element = peer ? gst_pad_get_parent_element (peer) : NULL;
  g_autoptr (GstQuery) query = gst_query_new_seeking (GST_FORMAT_BYTES);
  gboolean seekable = FALSE;

  if (peer && gst_pad_forward (peer, leads_to_pipe, name))
    return TRUE;
  if (!element)
    return FALSE;

  if (gst_pad_query (peer, query))
    gst_query_parse_seeking (query, NULL, &seekable, NULL, NULL);
  if (seekable && !appends (element))
    return FALSE;
  *(gchar **) name = gst_element_get_name (element);
  return TRUE;
}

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

/* The offset at which the sink would write next, or @otherwise if it does not tell. */
static guint64
sink_position (GstPad *src, guint64 otherwise)
{
  gint64 position;

  return gst_pad_peer_query_position (src, GST_FORMAT_BYTES, &position) && position >= 0
      ? (guint64) position
      : otherwise;
}

/* Where the sink stands, once that is at @offset or a moment has passed. */
static guint64
await_position (GstPad *src, guint64 offset)
{
  const gint64 deadline = g_get_monotonic_time () + SINK_MICROSECONDS;
  guint64 position;

  while ((position = sink_position (src, offset)) != offset && g_get_monotonic_time () < deadline)
    g_usleep (POLL_MICROSECONDS);
  return position;
}

/* Has the sink go back to the header, for which it writes out all that it holds. Gives where its
 * file ends. On a full disk that is before @end, and the sink stays there; nothing else tells,
 * since pads ignore the failure of an event. A sink that is far behind cannot be watched, but it
 * gets the header only after the data. */
static guint64
rewind_sink (GstPad *src, guint64 end)
{
  const gboolean has_all = await_position (src, end) == end;
  guint64 position;

  move_to (src, 0);
  position = has_all ? await_position (src, 0) : 0;
  return position > 0 ? MIN (position, end) : end;
}

/* Headers */

static guint64
bytes_of (const GstCudaOpsNpyHeader *header)
{
  return gst_cuda_ops_npy_header_count (header) * gst_cuda_ops_encoding_size (&header->encoding);
}

static GstCudaOpsNpyHeader
header_for (const GstCudaOpsNpyWriter *self, guint64 bytes)
{
  GstCudaOpsNpyHeader header = self->header;

  gst_cuda_ops_npy_header_set_count (
      &header, bytes / gst_cuda_ops_encoding_size (&header.encoding));
  return header;
}

/* The most of @bytes that keep the array's shape. */
static guint64
whole_rows (const GstCudaOpsNpyWriter *self, guint64 bytes)
{
  const guint size = gst_cuda_ops_encoding_size (&self->header.encoding);
  guint64 row = gst_cuda_ops_npy_header_row_count (&self->header) * size;

  if (row == 0 || (row > MAX_CUT_BYTES && bytes_of (&self->header) > 0))
    row = size;
  return bytes - bytes % row;
}

static GstFlowReturn
push_header (GstCudaOpsNpyWriter *self, GstPad *src, guint64 bytes)
{
  const GstCudaOpsNpyHeader header = header_for (self, bytes);
  gpointer data = g_bytes_unref_to_data (
      gst_cuda_ops_npy_header_write (&header, self->header_size), &self->header_size);
  GstBuffer *buffer = gst_buffer_new_wrapped (data, self->header_size);

  self->counted = bytes;
  GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_HEADER);
  return gst_pad_push (src, buffer);
}

/* For a sink that stands at the header, and whose file ends at @offset. */
static GstFlowReturn
count_up_to (GstCudaOpsNpyWriter *self, GstPad *src, guint64 offset, gboolean is_final)
{
  const guint64 bytes = MAX (offset, self->header_size + self->counted) - self->header_size;
  const guint64 rows = whole_rows (self, bytes);
  GstFlowReturn flow = push_header (self, src, is_final && rows == 0 ? bytes : rows);

  move_to (src, self->header_size + self->pushed);
  self->recent_bytes = self->recent_duration = 0;
  self->due = 0;
  return flow;
}

static GstFlowReturn
rewrite (GstCudaOpsNpyWriter *self, GstPad *src, gboolean is_final)
{
  const guint64 end = self->header_size + self->pushed, written = rewind_sink (src, end);

  self->sink_failed = written < end;
  return count_up_to (self, src, written, is_final && !self->sink_failed);
}

/* After a sink's error. On a full disk the header can still be overwritten. */
static void
salvage (GstCudaOpsNpyWriter *self, GstPad *src)
{
  const guint64 written = MIN (sink_position (src, 0), self->header_size + self->pushed);

  self->sink_failed = TRUE;
  move_to (src, 0);
  count_up_to (self, src, written, FALSE);
}

gboolean
gst_cuda_ops_npy_writer_check (
    const GstCudaOpsNpyWriter *self, const GstCudaOpsNpyHeader *header, GError **error)
{
  if (self->header_size == 0 || gst_cuda_ops_npy_header_equal (header, &self->header))
    return TRUE;

  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "The result has changed its shape or type, which a .npy file on src cannot. Set output-type "
      "to keep the type. If sink_0 "
      "has changed its size or its channels, put a converter and a caps filter in front.");
  return FALSE;
}

GstFlowReturn
gst_cuda_ops_npy_writer_begin (GstCudaOpsNpyWriter *self, GstPad *src,
    const GstCudaOpsNpyHeader *header, gint64 bytes, GError **error)
{
  const guint64 declared = bytes_of (header);
  g_autoptr (GBytes) text = NULL;
  g_autofree gchar *pipe = NULL;

  if (self->header_size > 0)
    return gst_cuda_ops_npy_writer_check (self, header, error) ? GST_FLOW_OK : GST_FLOW_ERROR;
  if (!gst_pad_is_linked (src))
    return GST_FLOW_NOT_LINKED;

  self->rewrites = !leads_to_pipe (src, &pipe);
  if (declared > 0)
    bytes = (gint64) declared;
  if (!self->rewrites && bytes < 0) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The .npy header on src must give the length, but sink_0 does not know its own, and %s "
        "cannot seek back to fill it in. " REMEDY,
        pipe);
    return GST_FLOW_ERROR;
  }

  /* Every later header has to fit in the room of this one. */
  text = gst_cuda_ops_npy_header_write (header, 0);
  self->header = *header;
  self->header_size = g_bytes_get_size (text);
  move_to (src, 0);
  return push_header (self, src, self->rewrites ? 0 : bytes);
}

static GstFlowReturn
fail_on_length (const GstCudaOpsNpyWriter *self, const gchar *what, GError **error)
{
  const GstCudaOpsNpyHeader header = header_for (self, self->counted);
  g_autofree gchar *shape = gst_cuda_ops_npy_header_print_shape (&header);

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "The .npy header on src says %s, but the stream is %s, and what follows cannot seek back to "
      "put that right. " REMEDY,
      shape, what);
  return GST_FLOW_ERROR;
}

GstFlowReturn
gst_cuda_ops_npy_writer_push (
    GstCudaOpsNpyWriter *self, GstPad *src, GstBuffer *buffer, GError **error)
{
  const gsize size = gst_buffer_get_size (buffer);
  GstFlowReturn flow;

  if (!self->rewrites && self->pushed + size > self->counted) {
    gst_buffer_unref (buffer);
    return fail_on_length (self, "longer", error);
  }

  self->recent_duration += GST_BUFFER_DURATION_IS_VALID (buffer) ? GST_BUFFER_DURATION (buffer) : 0;
  flow = gst_pad_push (src, buffer);
  if (flow == GST_FLOW_ERROR && self->rewrites && !self->sink_failed)
    salvage (self, src);
  if (flow != GST_FLOW_OK)
    return flow;

  self->pushed += size;
  self->recent_bytes += size;
  if (!self->rewrites || self->sink_failed)
    return flow;
  /* A short file is counted whenever it has doubled. */
  if (self->recent_bytes >= MIN (self->pushed / 2, REWRITE_BYTES) ||
      (self->recent_duration >= REWRITE_DURATION && self->recent_bytes >= REWRITE_DURATION_BYTES))
    return rewrite (self, src, FALSE);
  if (self->due == 0)
    self->due = g_get_monotonic_time () + REWRITE_MICROSECONDS;
  return flow;
}

gint64
gst_cuda_ops_npy_writer_due (const GstCudaOpsNpyWriter *self)
{
  return self->due > 0 ? self->due : -1;
}

GstFlowReturn
gst_cuda_ops_npy_writer_catch_up (GstCudaOpsNpyWriter *self, GstPad *src)
{
  const gint64 due = gst_cuda_ops_npy_writer_due (self);

  return due > 0 && g_get_monotonic_time () >= due ? rewrite (self, src, FALSE) : GST_FLOW_OK;
}

GstFlowReturn
gst_cuda_ops_npy_writer_end (GstCudaOpsNpyWriter *self, GstPad *src, GError **error)
{
  self->due = 0;
  if (self->pushed == self->counted || self->sink_failed)
    return GST_FLOW_OK;
  return self->rewrites ? rewrite (self, src, TRUE) : fail_on_length (self, "shorter", error);
}
