/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A motion alarm. The element measures each frame and passes it on untouched, and the application
 * acts on the messages.
 *
 *   cc motion-alarm.c -o motion-alarm $(pkg-config --cflags --libs gstreamer-1.0)
 *   ./motion-alarm [SOURCE]     such as "v4l2src" or "filesrc location=yard.mp4 ! decodebin" */

#include <gst/gst.h>
#include <stdlib.h>

#define TEST_SOURCE "videotestsrc pattern=ball num-buffers=90"

/* The share of the pixels whose brightness has changed by more than noise. */
#define REPORT "motion = mean(abs(a.y - prev(a).y) > 20)"
#define THRESHOLD 0.001
#define QUIET_TIME GST_SECOND

typedef struct {
  gboolean ringing;
  GstClockTime last_motion;
} Alarm;

static void
alarm_follow (Alarm *self, const GstStructure *report)
{
  GstClockTime time;
  gdouble motion;

  if (!gst_structure_get_double (report, "motion", &motion) ||
      !gst_structure_get_clock_time (report, "running-time", &time))
    return;

  if (motion > THRESHOLD) {
    if (!self->ringing)
      g_print ("%" GST_TIME_FORMAT " motion in %.1f%%\n", GST_TIME_ARGS (time), 100 * motion);
    self->ringing = TRUE;
    self->last_motion = time;
  } else if (self->ringing && time >= self->last_motion + QUIET_TIME) {
    g_print ("%" GST_TIME_FORMAT " quiet\n", GST_TIME_ARGS (time));
    self->ringing = FALSE;
  }
}

static int
watch (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  Alarm alarm = { FALSE };

  for (;;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    g_autoptr (GError) error = NULL;

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
      return EXIT_SUCCESS;
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      gst_message_parse_error (message, &error, NULL);
      g_printerr ("Error from %s: %s\n", GST_MESSAGE_SRC_NAME (message), error->message);
      return EXIT_FAILURE;
    }
    if (gst_message_has_name (message, "cudaops"))
      alarm_follow (&alarm, gst_message_get_structure (message));
  }
}

static int
run (const gchar *source)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *description =
      g_strdup_printf ("%s ! cudaexpr report=\"%s\" ! fakesink", source, REPORT);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);

  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  /* A failure to start reaches the bus too. */
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  int status = watch (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return status;
}

/* One of GStreamer's threads may be the last to hold the pipeline: gst_deinit() waits for it. */
int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);

  int status = run (argc > 1 ? argv[1] : TEST_SOURCE);

  gst_deinit ();
  return status;
}
