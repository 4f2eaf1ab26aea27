/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Forces each fault of GStreamer that the stress test can meet by chance, in a pipeline of stock
 * elements, and says whether this version has it. It tests nothing of ours. */

#include "states.h"

#define PATIENCE GST_SECOND
#define SINK "fakesink name=sink enable-last-sample=false "

/* Holds the thread that logs a given line, which leaves GStreamer's code as it is. */
static struct {
  gpointer object; /* atomic, and NULL once the thread is caught */
  const gchar *text;
  GAsyncQueue *caught, *released;
} trap;

static void
catch_line (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message, gpointer unused)
{
  if (object && object == g_atomic_pointer_get (&trap.object) &&
      g_str_has_prefix (gst_debug_message_get (message), trap.text)) {
    g_atomic_pointer_set (&trap.object, NULL);
    g_async_queue_push (trap.caught, object);
    g_async_queue_pop (trap.released);
  }
}

static void
set_trap (gpointer object, const gchar *text)
{
  trap.text = text;
  g_atomic_pointer_set (&trap.object, object);
}

/* Not a reference. */
static GstElement *
child (GstElement *pipeline, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), name);

  return element;
}

static gboolean
settles (GstElement *element)
{
  return gst_element_get_state (element, NULL, NULL, PATIENCE) == GST_STATE_CHANGE_SUCCESS;
}

static GstElement *
launch (const gchar *description, GstState state)
{
  g_autoptr (GError) error = NULL;
  GstElement *pipeline = gst_parse_launch (description, &error);

  g_assert_no_error (error);
  gst_element_set_state (pipeline, state);
  g_assert_true (settles (pipeline));
  return gst_object_ref_sink (pipeline);
}

static void
rewind_through (GstElement *element)
{
  g_assert_true (gst_element_seek_simple (element, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
}

static void
flush_while_trapped (GstElement *pipeline)
{
  if (!g_async_queue_timeout_pop (trap.caught, GST_TIME_AS_USECONDS (10 * PATIENCE)))
    g_error ("This GStreamer does not log \"%s\".", trap.text);
  rewind_through (child (pipeline, "source"));
  g_async_queue_push (trap.released, &trap);
}

static gboolean
ends_up_stuck (GstElement *pipeline, GstState wanted)
{
  GstElement *sink = child (pipeline, "sink");
  gboolean stuck;

  g_usleep (GST_TIME_AS_USECONDS (PATIENCE));
  stuck = !settles (pipeline) || GST_STATE (sink) != wanted;
  print_states (pipeline, sink);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return stuck;
}

/* The bin has started the sink, and is not done with the others, when the sink is flushed. It takes
 * no notice, and the new preroll comes when nothing is pending. */
static gboolean
overlooks_a_flush (void)
{
  g_autoptr (GstElement) pipeline =
      launch ("videotestsrc name=source ! identity sleep-time=200000 ! " SINK, GST_STATE_PLAYING);

  set_trap (pipeline, "child 'sink' changed state to 4(PLAYING)");
  rewind_through (pipeline);
  flush_while_trapped (pipeline);
  return ends_up_stuck (pipeline, GST_STATE_PLAYING);
}

/* Flushed just before it commits PLAYING, the sink posts an ASYNC_START and never its ASYNC_DONE.
 * Two prerolls have queued two steps to PLAYING, and the second waits for that message. */
static gboolean
awaits_a_lost_message (void)
{
  g_autoptr (GstElement) pipeline = launch ("videotestsrc name=source ! " SINK, GST_STATE_PLAYING);
  GstElement *sink = child (pipeline, "sink");

  /* As a seek on the pipeline does. */
  GST_STATE_LOCK (pipeline);
  for (guint i = 0; i < 2; i++) {
    rewind_through (pipeline);
    g_usleep (GST_TIME_AS_USECONDS (PATIENCE) / 5);
  }
  set_trap (sink, "element changed state SUCCESS");
  GST_STATE_UNLOCK (pipeline);
  flush_while_trapped (pipeline);
  return ends_up_stuck (pipeline, GST_STATE_PLAYING);
}

static GstPadProbeReturn
ask_for_negotiation (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  gst_pad_mark_reconfigure (pad);
  return GST_PAD_PROBE_OK;
}

/* The sink needs a second buffer, and the query before that waits in the other, prerolled branch.
 */
static gboolean
queries_behind_a_preroll (void)
{
  g_autoptr (GstElement) pipeline =
      launch ("videotestsrc name=source ! tee name=t  t. ! queue ! fakesink "
              "t. ! queue ! videorate ! " SINK,
          GST_STATE_PAUSED);
  GstElement *source = child (pipeline, "source");

  gst_pad_add_probe (
      source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, ask_for_negotiation, NULL, NULL);
  rewind_through (pipeline);
  return ends_up_stuck (pipeline, GST_STATE_PAUSED);
}

static void
send_notice (GstPad *pad)
{
  gst_pad_send_event (
      pad, gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty ("notice")));
}

static void
chain_a_buffer (GstElement *queue, gpointer unused)
{
  gst_pad_chain (queue->sinkpads->data, gst_buffer_new ());
}

/* A flush drops a segment that the queue has already applied to its output, so it skips the next.
 * Backwards with no stop, running time begins at the start, and the empty queue counts as full. */
static gboolean
fills_an_empty_queue (void)
{
  g_autoptr (GstElement) pipeline = launch ("queue name=queue ! " SINK, GST_STATE_READY);
  GstElement *queue = child (pipeline, "queue");
  GstPad *in = queue->sinkpads->data, *out = queue->srcpads->data;
  const gulong block =
      gst_pad_add_probe (out, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, NULL, NULL, NULL);
  const GstSegment backwards = { .format = GST_FORMAT_TIME,
    .rate = -1,
    .applied_rate = 1,
    .start = 2 * GST_SECOND,
    .stop = GST_CLOCK_TIME_NONE,
    .position = 3 * GST_SECOND,
    .duration = 3 * GST_SECOND };

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  gst_pad_send_event (in, gst_event_new_stream_start ("stream"));
  while (!gst_pad_is_blocking (out))
    g_usleep (100);
  gst_pad_send_event (in, gst_event_new_segment (&backwards));
  gst_pad_send_event (in, gst_event_new_flush_start ());
  gst_pad_send_event (in, gst_event_new_flush_stop (TRUE));

  /* One for the blocked pad, and one to lie ahead of the segment. */
  send_notice (in);
  send_notice (in);
  gst_pad_send_event (in, gst_event_new_segment (&backwards));
  gst_pad_remove_probe (out, block);
  gst_element_call_async (queue, chain_a_buffer, NULL, NULL);
  return ends_up_stuck (pipeline, GST_STATE_PAUSED);
}

static void
note_freed (gpointer freed, GstMiniObject *picture)
{
  g_atomic_int_set ((gint *) freed, TRUE);
}

static GstPadProbeReturn
stop_the_output (GstPad *pad, GstPadProbeInfo *info, gpointer freed)
{
  gst_mini_object_weak_ref (info->data, note_freed, freed);
  gst_pad_set_active (GST_PAD_PARENT (pad)->srcpads->data, FALSE);
  return GST_PAD_PROBE_REMOVE;
}

/* A step to READY deactivates the source pad first, which fails a negotiation. pngdec never lets go
 * of the GstVideoCodecFrame for which it then gets no output buffer. */
static gboolean
leaks_a_frame (void)
{
  GstElement *pipeline =
      launch ("videotestsrc num-buffers=1 ! pngenc ! pngdec name=decoder ! " SINK, GST_STATE_READY);
  gint freed = FALSE;

  gst_pad_add_probe (child (pipeline, "decoder")->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      stop_the_output, &freed, NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  settles (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
  g_printerr ("The frame's input is %s.\n", freed ? "freed" : "not freed");
  return !freed;
}

int
main (int argc, char **argv)
{
  static const struct {
    const gchar *name;
    gboolean (*shows) (void);
  } faults[] = {
    { "GstBin overlooks a flush", overlooks_a_flush },
    { "GstBaseSink leaves an ASYNC_START unanswered", awaits_a_lost_message },
    { "An allocation query waits behind a preroll", queries_behind_a_preroll },
    { "An empty queue counts as full", fills_an_empty_queue },
    { "pngdec leaks a frame if it is stopped as it starts", leaks_a_frame },
  };

  gst_init (&argc, &argv);
  trap.caught = g_async_queue_new ();
  trap.released = g_async_queue_new ();
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (catch_line, NULL, NULL);
  gst_debug_set_threshold_for_name ("GST_STATES", GST_LEVEL_DEBUG);

  for (guint i = 0; i < G_N_ELEMENTS (faults); i++) {
    g_print ("%s:\n", faults[i].name);
    g_print ("%s\n\n", faults[i].shows () ? "Shown." : "Not shown.");
  }
  return 0;
}
