/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "run.h"

#include <errno.h>
#include <glib-unix.h>

#include "cut.h"
#include "messages.h"
#include "gst/files/edit-lists.h"
#include "gst/files/packages.h"
#include "progress.h"
#include "report.h"
#include "writers.h"

#define DRAW_MILLISECONDS 200
/* timeout(1) sends each signal twice. */
#define ECHO_MICROSECONDS (250 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  const CudaOpsOutput *output;
  const CudaOpsOptions *options;
  GstElement *pipeline;
  GMainLoop *loop;
  CudaOpsProgress progress;
  CudaOpsReport report;
  CudaOpsCut cut;
  gint64 stopped; /* when the first signal came, or 0 */
  gboolean is_cut_short;
  gint has_data, n_pictures;
  GError *missing_plugin, *error;
} Run;

/* Takes @error. Later ones follow from the first. */
static void
fail (Run *self, GError *error)
{
  if (self->error)
    g_error_free (error);
  else
    self->error = error;
  g_main_loop_quit (self->loop);
}

static gboolean
is_closed_window (const Run *self, GstMessage *message, const GError *error)
{
  return self->output->kind == CUDAOPS_OUTPUT_PLAYER &&
      g_error_matches (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND) &&
      g_str_has_prefix (GST_MESSAGE_SRC_NAME (message), CUDAOPS_SINK);
}

static void
on_error (Run *self, GstMessage *message)
{
  g_autoptr (GError) error = cudaops_reword (self->options, message);

  if (is_closed_window (self, message, error))
    g_main_loop_quit (self->loop);
  else
    fail (self, g_steal_pointer (&error));
}

/* autovideosink and autoaudiosink would go on with a fakesink. */
static gboolean
lacks_player (const Run *self, GstMessage *warning)
{
  return self->output->kind == CUDAOPS_OUTPUT_PLAYER &&
      g_str_equal (GST_MESSAGE_SRC_NAME (warning), CUDAOPS_SINK);
}

static void
on_warning (Run *self, GstMessage *message)
{
  g_autoptr (GError) warning = cudaops_reword (self->options, message);

  /* Something would wait for that stream for ever. */
  if (g_error_matches (warning, GST_PARSE_ERROR, GST_PARSE_ERROR_DELAYED_LINK)) {
    fail (self, g_steal_pointer (&warning));
  } else if (lacks_player (self, message)) {
    fail (self,
        g_error_new (warning->domain, warning->code,
            "GStreamer cannot play it here. Install gstreamer1.0-%s, or name an output with -o.",
            self->progress.main->media == CUDAOPS_MEDIA_AUDIO ? "alsa" : "x"));
  } else if (!g_error_matches (warning, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND)) {
    cudaops_progress_erase (&self->progress);
    cudaops_warn ("%s", warning->message);
  }
}

static void
on_missing_plugin (Run *self, GstMessage *message)
{
  g_autoptr (GError) missing = cudaops_missing_plugin_error (message);
  const gboolean is_track = self->progress.main->media == CUDAOPS_MEDIA_VIDEO &&
      missing->code != GST_STREAM_ERROR_CODEC_NOT_FOUND;

  if (!self->missing_plugin) {
    self->missing_plugin = g_error_new (missing->domain, missing->code, "%s%s", missing->message,
        is_track ? " Or leave the sound out, with --mute." : "");
  }
}

static void
on_report (Run *self, GstMessage *message)
{
  if (isatty (fileno (self->report.stream)))
    cudaops_progress_erase (&self->progress);
  cudaops_report_print (&self->report, gst_message_get_structure (message));
  if (ferror (self->report.stream))
    fail (self, cudaops_stdout_error ());
}

/* Decoders end quietly on a file that is cut short. */
static void
on_end (Run *self)
{
  if (!g_atomic_int_get (&self->has_data)) {
    fail (self,
        g_error_new (GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
            "%s: It ended before any data. Is it cut short?", self->options->inputs[0].name));
  }
  g_main_loop_quit (self->loop);
}

static gboolean
on_message (GstBus *bus, GstMessage *message, gpointer data)
{
  Run *self = data;

  switch (GST_MESSAGE_TYPE (message)) {
    case GST_MESSAGE_ERROR:
      on_error (self, message);
      break;
    case GST_MESSAGE_WARNING:
      on_warning (self, message);
      break;
    case GST_MESSAGE_ELEMENT:
      if (gst_message_has_name (message, "cudaops"))
        on_report (self, message);
      else if (gst_message_has_name (message, "missing-plugin"))
        on_missing_plugin (self, message);
      break;
    case GST_MESSAGE_LATENCY:
      gst_bin_recalculate_latency (GST_BIN (self->pipeline));
      break;
    case GST_MESSAGE_EOS:
      on_end (self);
      break;
    default:
      break;
  }
  return G_SOURCE_CONTINUE;
}

static gboolean
on_signal (gpointer data)
{
  const gint64 now = g_get_monotonic_time ();
  Run *self = data;

  cudaops_progress_erase (&self->progress);
  if (self->stopped && now > self->stopped + ECHO_MICROSECONDS)
    fail (self,
        g_error_new_literal (
            G_FILE_ERROR, G_FILE_ERROR_INTR, "Stopped before the output was finished."));
  if (self->stopped)
    return G_SOURCE_CONTINUE;

  self->stopped = now;
  if (self->output->kind == CUDAOPS_OUTPUT_PLAYER) {
    g_main_loop_quit (self->loop);
  } else {
    self->is_cut_short =
        self->progress.main->size > 0 || cudaops_progress_get_fraction (&self->progress) >= 0;
    cudaops_cut (&self->cut, self->pipeline, self->progress.main);
  }
  return G_SOURCE_CONTINUE;
}

static gboolean
on_tick (gpointer progress)
{
  cudaops_progress_draw (progress);
  return G_SOURCE_CONTINUE;
}

static GstPadProbeReturn
count_picture (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Run *self = data;

  if (++self->n_pictures == 2) {
    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (self->pipeline), CUDAOPS_SINK);

    GST_ELEMENT_ERROR (sink, STREAM, FORMAT,
        ("It holds one picture, and the result has more. For a file for each, put %%04d in its "
         "name. For the last alone, add --emit=last."),
        (NULL));
  }
  return GST_PAD_PROBE_OK;
}

/* On a header that is cut short, wavparse gives no segment, and then empty buffers for ever. */
static GstPadProbeReturn
check_first_buffer (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Run *self = data;
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);

  if (!segment) {
    GST_ELEMENT_ERROR (self->progress.element, STREAM, DECODE,
        ("%s has a damaged header.", GST_OBJECT_NAME (pad)), (NULL));
  }
  if (g_str_equal (GST_OBJECT_NAME (pad), "sink_0"))
    g_atomic_int_set (&self->has_data, TRUE);
  return GST_PAD_PROBE_REMOVE;
}

/* A pad that waits for a decoder is requested later. */
static gboolean
watch_input (GstElement *element, GstPad *pad, gpointer self)
{
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, check_first_buffer, self, NULL);
  return TRUE;
}

static void
sum_up (const Run *self)
{
  GObject *element = G_OBJECT (self->progress.element);
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), "active-backend");
  g_autoptr (GstPad) src = gst_element_get_static_pad (self->progress.element, "src");
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (src);
  gint backend;

  cudaops_output_warn_of_size (self->output, caps);
  g_object_get (element, spec->name, &backend, NULL);
  if (self->options->verbose) {
    fprintf (stderr, "Back end: %s\n",
        g_enum_get_value (G_PARAM_SPEC_ENUM (spec)->enum_class, backend)->value_nick);
  }
}

static gboolean
shows_progress (const Run *self)
{
  return !self->options->quiet && isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb");
}

/* One that the caller ignores, as nohup does, stays so. */
static guint
watch_signal (Run *self, gint number)
{
  struct sigaction old;

  return sigaction (number, NULL, &old) == 0 && old.sa_handler == SIG_IGN
      ? 0
      : g_unix_signal_add_full (G_PRIORITY_HIGH, number, on_signal, self, NULL);
}

static void
play (Run *self)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (self->pipeline);
  const guint sources[] = {
    gst_bus_add_watch (bus, on_message, self),
    watch_signal (self, SIGINT),
    watch_signal (self, SIGTERM),
    watch_signal (self, SIGHUP),
    shows_progress (self) ? g_timeout_add (DRAW_MILLISECONDS, on_tick, &self->progress) : 0,
  };

  /* An element that fails to start posts why. */
  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  g_main_loop_run (self->loop);
  cudaops_progress_erase (&self->progress);
  if (!self->error)
    sum_up (self);
  /* Signals kill from here on, which an echo of the first must not. */
  if (self->stopped && !self->error)
    g_usleep (MAX (self->stopped + ECHO_MICROSECONDS - g_get_monotonic_time (), 0));
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    if (sources[i])
      g_source_remove (sources[i]);
  }
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
}

CudaOpsRunResult
cudaops_run (
    GstElement *pipeline, const CudaOpsInput *main, const CudaOpsOutput *output, GError **error)
{
  const CudaOpsOptions *options = output->options;
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), CUDAOPS_ELEMENT);
  g_autoptr (GstPad) src = gst_element_get_static_pad (element, "src");
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  Run self = { output, options, pipeline, loop, { element, main, g_get_monotonic_time () },
    { output->is_stdout ? stderr : stdout, options->json, !cudaops_input_is_picture (main),
        cudaops_options_get (options, "window") != NULL } };
  CudaOpsRunResult result;

  if (cudaops_output_is_one_picture (output))
    gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_BUFFER, count_picture, &self, NULL);
  if (output->kind == CUDAOPS_OUTPUT_FILE)
    cudaops_guard_writers (pipeline);
  cudaops_mend_edit_lists (pipeline);
  gst_element_foreach_sink_pad (element, watch_input, &self);
  g_signal_connect (element, "pad-added", G_CALLBACK (watch_input), &self);
  play (&self);

  /* It tells more than the error that follows from it. */
  if (self.error)
    g_propagate_error (
        error, g_error_copy (self.missing_plugin ? self.missing_plugin : self.error));
  result = self.error     ? CUDAOPS_RUN_FAILED
      : self.is_cut_short ? CUDAOPS_RUN_CUT_SHORT
                          : CUDAOPS_RUN_COMPLETE;
  g_clear_error (&self.missing_plugin);
  g_clear_error (&self.error);
  return result;
}
