/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the pipeline of a case, feeds it and catches its results. */

#include "rig.h"

#include "gpu.h"

#include <gst/audio/audio.h>
#include <gst/video/video.h>
#include <string.h>

#define FRAME_RATE 25

static BenchMemory
read_memory (void)
{
  static const gchar *const names[] = { "pageable", "offered", "fresh", "device", "uploaded" };
  const gchar *name = bench_text ("memory", names[0]);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    if (strcmp (name, names[i]) == 0)
      return i;
  }
  bench_fail ("no such memory: %s", name);
}

static void
read_stream (BenchStream *stream)
{
  gint width = bench_number ("width", 0), height = bench_number ("height", 0);

  stream->sum = bench_sum_find (bench_text ("sum", "float32"));
  stream->memory = read_memory ();
  stream->size = bench_number ("size", 4096);
  stream->delay = bench_number ("delay", 0);

  if (width > 0) {
    GstVideoInfo info;

    gst_video_info_set_format (
        &info, gst_video_format_from_string (stream->sum->name), width, height);
    info.fps_n = FRAME_RATE;
    stream->size = info.size;
    stream->caps = gst_video_info_to_caps (&info);
    stream->duration = GST_SECOND / FRAME_RATE;
  } else if (bench_is ("audio", "1")) {
    GstAudioInfo info;

    /* Buffers of one second have exact timestamps, and audiomixer's sums do not overflow. */
    gst_audio_info_set_format (
        &info, GST_AUDIO_FORMAT_F32, stream->size / sizeof (gfloat), 1, NULL);
    stream->caps = gst_audio_info_to_caps (&info);
    stream->duration = GST_SECOND;
  }
  stream->slots =
      bench_number ("slots", bench_slots (stream->size, stream->memory == BENCH_MEMORY_PAGEABLE));
}

static void
describe_element (const BenchStream *stream, GString *text)
{
  const gchar *peer = bench_text ("element", NULL);

  if (peer) {
    g_string_append (text, peer);
    if (strcmp (peer, "audiomixer") == 0) {
      g_string_append_printf (text,
          " output-buffer-duration=%" G_GUINT64_FORMAT " latency=%" G_GUINT64_FORMAT,
          stream->duration, stream->duration * (guint) bench_number ("queue", 0));
    }
    return;
  }

  if (stream->sum->expr)
    g_string_append_printf (text, "cudaexpr expr=\"%s\"", stream->sum->expr);
  else
    g_string_append (text, "cudaadd");
  g_string_append_printf (
      text, " backend=%s sample-type=%s", bench_text ("backend", "cuda"), stream->sum->type);
  if (stream->memory == BENCH_MEMORY_DEVICE)
    g_string_append (text, " output-memory=device");
}

static gchar *
describe (const BenchStream *stream, const gchar *source, const gchar *sink)
{
  gboolean resident = stream->memory == BENCH_MEMORY_UPLOADED;
  gboolean uploads = resident || bench_is ("element", "cudacompositor");
  GString *text = g_string_new (NULL);

  describe_element (stream, text);
  g_string_append (text, " name=element ! ");
  if (uploads) {
    /* Left to itself, cudacompositor converts to another format. */
    g_string_append_printf (text, "video/x-raw(memory:CUDAMemory),format=%s ! ", stream->sum->name);
    g_string_append (text, resident ? "" : "cudadownload ! video/x-raw ! ");
  }
  g_string_append_printf (text, "%s name=sink", sink);

  for (guint i = 0; source && i < BENCH_INPUTS; i++) {
    g_string_append_printf (text, " %s name=source%u ! ", source, i);
    if (uploads)
      g_string_append_printf (
          text, "cudaupload name=upload%u ! video/x-raw(memory:CUDAMemory) ! ", i);
    g_string_append_printf (text, "element.sink_%u", i);
  }
  return g_string_free (text, FALSE);
}

static GstBusSyncReply
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  BenchRig *rig = data;
  g_autoptr (GError) error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &error, NULL);
    bench_fail ("%s: %s", GST_MESSAGE_SRC_NAME (message), error->message);
  } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING) {
    gst_message_parse_warning (message, &error, NULL);
    g_printerr ("Warning from %s: %s\n", GST_MESSAGE_SRC_NAME (message), error->message);
  } else if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT) {
    g_mutex_lock (&rig->lock);
    gst_message_replace (&rig->report, message);
    g_mutex_unlock (&rig->lock);
  }
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* @buffer is NULL for the end of the stream. */
static void
arrive (BenchRig *rig, GstBuffer *buffer)
{
  gdouble time = bench_now ();

  g_mutex_lock (&rig->lock);
  rig->time = time;
  if (buffer)
    gst_buffer_replace (&rig->result, buffer);
  else
    rig->ended = TRUE;
  g_cond_signal (&rig->changed);
  g_mutex_unlock (&rig->lock);
}

static gboolean
count_buffer (GstBuffer **buffer, guint index, gpointer data)
{
  BenchRig *rig = data;

  if (g_atomic_int_add (&rig->received, 1) + 1 == g_atomic_int_get (&rig->awaited))
    arrive (rig, *buffer);
  return TRUE;
}

static GstPadProbeReturn
on_output (GstPad *pad, GstPadProbeInfo *info, gpointer rig)
{
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
    count_buffer ((GstBuffer **) &info->data, 0, rig);
  else if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST)
    gst_buffer_list_foreach (info->data, count_buffer, rig);
  else if (GST_EVENT_TYPE (info->data) == GST_EVENT_EOS)
    arrive (rig, NULL);
  return GST_PAD_PROBE_OK;
}

void
bench_add_probe (GstElement *element, const gchar *pad_name, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer data)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, pad_name);

  gst_pad_add_probe (pad, type, callback, data, NULL);
}

static GstPadProbeReturn
keep_upload (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  BenchUploads *uploads = data;

  if (uploads->frames->len < uploads->stream->slots)
    g_ptr_array_add (uploads->frames, gst_buffer_ref (info->data));
  return GST_PAD_PROBE_OK;
}

/* cudaupload negotiates as it always does, but once it has uploaded every slot, the frames that
 * it made are sent again in its name. */
static GstPadProbeReturn
replay_upload (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  BenchUploads *uploads = data;
  const BenchStream *stream = uploads->stream;
  guint64 number = GST_BUFFER_PTS (info->data) / stream->duration;

  if (number < stream->slots)
    return GST_PAD_PROBE_OK;

  g_autoptr (GstPad) src = gst_element_get_static_pad (GST_PAD_PARENT (pad), "src");
  GstBuffer *frame =
      bench_stream_stamp (stream, uploads->frames->pdata[number % stream->slots], number);

  GST_BUFFER_FLAG_UNSET (frame, GST_BUFFER_FLAG_DISCONT);
  gst_buffer_unref (info->data);
  GST_PAD_PROBE_INFO_FLOW_RETURN (info) = gst_pad_push (src, frame);
  return GST_PAD_PROBE_HANDLED;
}

/* The pipeline owns what this returns. */
static GstElement *
find (BenchRig *rig, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->pipeline), name);

  return element;
}

void
bench_rig_set_input (BenchRig *rig, guint input, const BenchStream *stream)
{
  if (BENCH_IS_SOURCE (rig->sources[input]))
    bench_source_configure (BENCH_SOURCE (rig->sources[input]), stream, input);

  if (stream->memory == BENCH_MEMORY_UPLOADED) {
    GstElement *upload = find (rig, input ? "upload1" : "upload0");
    BenchUploads *uploads = &rig->uploads[input];

    uploads->stream = stream;
    bench_add_probe (upload, "src", GST_PAD_PROBE_TYPE_BUFFER, keep_upload, uploads);
    bench_add_probe (upload, "sink", GST_PAD_PROBE_TYPE_BUFFER, replay_upload, uploads);
  }
}

BenchRig *
bench_rig_launch (const gchar *text)
{
  BenchRig *rig = g_new0 (BenchRig, 1);
  g_autoptr (GError) error = NULL;

  g_mutex_init (&rig->lock);
  g_cond_init (&rig->changed);
  for (guint i = 0; i < BENCH_INPUTS; i++)
    rig->uploads[i].frames =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);

  rig->pipeline = gst_parse_launch_full (text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  /* Peers and cudaupload are optional. The plugin is not. */
  if (g_error_matches (error, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT) &&
      (bench_text ("element", NULL) || bench_is ("memory", "uploaded")))
    bench_skip ("%s", error->message);
  if (error)
    bench_fail ("%s", error->message);

  g_autoptr (GstBus) bus = gst_element_get_bus (rig->pipeline);
  gst_bus_set_sync_handler (bus, on_message, rig, NULL);
  rig->element = find (rig, "element");
  rig->sink = find (rig, "sink");
  bench_add_probe (rig->sink, "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, on_output, rig);
  for (guint i = 0; i < BENCH_MAX_SOURCES; i++) {
    g_autofree gchar *name = g_strdup_printf ("source%u", i);

    rig->sources[i] = find (rig, name);
  }
  return rig;
}

BenchRig *
bench_rig_new (const gchar *source, const gchar *sink)
{
  BenchStream stream = { NULL };

  read_stream (&stream);
  g_autofree gchar *text = describe (&stream, source, sink);
  BenchRig *rig = bench_rig_launch (text);

  rig->stream = stream;
  for (guint i = 0; i < BENCH_INPUTS; i++)
    bench_rig_set_input (rig, i, &rig->stream);
  return rig;
}

BenchRig *
bench_rig_new_streaming (void)
{
  return bench_rig_new ("benchsrc", BENCH_FAKESINK);
}

static void
set_state (BenchRig *rig, GstState state)
{
  if (gst_element_set_state (rig->pipeline, state) == GST_STATE_CHANGE_FAILURE)
    bench_fail ("the pipeline failed to change its state");
}

void
bench_rig_free (BenchRig *rig)
{
  bench_rig_stop (rig);
  set_state (rig, GST_STATE_NULL);
  gst_object_unref (rig->pipeline);
  for (guint i = 0; i < BENCH_INPUTS; i++)
    g_ptr_array_unref (rig->uploads[i].frames);
  gst_caps_replace (&rig->stream.caps, NULL);
  g_mutex_clear (&rig->lock);
  g_cond_clear (&rig->changed);
  g_free (rig);
}

gboolean
bench_rig_uses_gpu (void)
{
  return !bench_is ("backend", "cpu");
}

void
bench_rig_hold_gpu (void)
{
  if (bench_rig_uses_gpu ())
    bench_gpu_hold ();
}

void
bench_rig_play (BenchRig *rig)
{
  set_state (rig, GST_STATE_PLAYING);
}

void
bench_rig_stop (BenchRig *rig)
{
  set_state (rig, GST_STATE_READY);
  for (guint i = 0; i < BENCH_INPUTS; i++)
    g_ptr_array_set_size (rig->uploads[i].frames, 0);
  gst_buffer_replace (&rig->result, NULL);
  gst_message_replace (&rig->report, NULL);
  rig->awaited = rig->received = 0;
  rig->ended = FALSE;
}

void
bench_rig_expect (BenchRig *rig, guint64 count)
{
  g_mutex_lock (&rig->lock);
  gst_buffer_replace (&rig->result, NULL);
  g_mutex_unlock (&rig->lock);
  g_atomic_int_add (&rig->awaited, count);
}

void
bench_rig_send (BenchRig *rig, guint64 count, gboolean last)
{
  bench_rig_expect (rig, count);
  for (guint i = 0; i < BENCH_MAX_SOURCES && rig->sources[i]; i++)
    bench_source_allow (BENCH_SOURCE (rig->sources[i]), g_atomic_int_get (&rig->awaited), last);
}

gboolean
bench_rig_wait_for (BenchRig *rig, gboolean end, gint64 timeout)
{
  gint64 deadline = g_get_monotonic_time () + timeout;
  gboolean in_time = TRUE;

  g_mutex_lock (&rig->lock);
  while (in_time && !rig->ended && (end || !rig->result))
    in_time = g_cond_wait_until (&rig->changed, &rig->lock, deadline);
  g_mutex_unlock (&rig->lock);
  return in_time;
}

void
bench_rig_wait (BenchRig *rig, gboolean end)
{
  while (!bench_rig_wait_for (rig, end, G_TIME_SPAN_HOUR))
    continue;
}

void
bench_rig_check (BenchRig *rig)
{
  const BenchStream *stream = &rig->stream;
  gint awaited = g_atomic_int_get (&rig->awaited), received = g_atomic_int_get (&rig->received);
  GstMapInfo map;

  if (received != awaited)
    bench_fail ("%d pairs gave %d results", awaited, received);
  if (!gst_buffer_map (rig->result, &map, GST_MAP_READ) || map.size < stream->size)
    bench_fail ("cannot read %zu bytes of the result", stream->size);
  /* A compositor blends, with rounding of its own. Frame widths are such that no row is padded. */
  if (!g_str_has_suffix (bench_text ("element", ""), "compositor"))
    bench_sum_check (stream->sum, (awaited - 1) % stream->slots, map.data, stream->size);
  gst_buffer_unmap (rig->result, &map);
}

void
bench_rig_run (BenchRig *rig, guint64 count, gboolean last)
{
  bench_rig_send (rig, count, last);
  bench_rig_wait (rig, last);
  bench_rig_check (rig);
}
