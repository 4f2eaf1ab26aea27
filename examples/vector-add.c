/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic vector addition, through appsrc and appsink: 1,000 doubles, 1 + 2.
 *
 *   cc vector-add.c -o vector-add $(pkg-config --cflags --libs gstreamer-app-1.0) */

#include <gst/app/app.h>
#include <stdlib.h>

#define LENGTH 1000

static const gchar description[] = "cudaadd name=add sample-type=float64 ! appsink name=sum "
                                   "appsrc name=a ! add.sink_0  appsrc name=b ! add.sink_1";

static void
push_vector (GstElement *pipeline, const gchar *name, gdouble value)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), name);
  gdouble *vector = g_new (gdouble, LENGTH);

  for (gsize i = 0; i < LENGTH; i++)
    vector[i] = value;
  gst_app_src_push_buffer (
      GST_APP_SRC (source), gst_buffer_new_wrapped (vector, LENGTH * sizeof (gdouble)));
  gst_app_src_end_of_stream (GST_APP_SRC (source));
}

/* One pair of buffers gives one result. */
static gboolean
pull_vector_equals (GstElement *pipeline, gdouble expected)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sum");
  g_autoptr (GstSample) sample = gst_app_sink_pull_sample (GST_APP_SINK (sink));
  GstMapInfo map;

  if (!sample || !gst_buffer_map (gst_sample_get_buffer (sample), &map, GST_MAP_READ))
    return FALSE;

  const gdouble *vector = (const gdouble *) map.data;
  gboolean equal = map.size == LENGTH * sizeof (gdouble);

  for (gsize i = 0; equal && i < LENGTH; i++)
    equal = vector[i] == expected;
  gst_buffer_unmap (gst_sample_get_buffer (sample), &map);
  return equal;
}

static void
print_bus_error (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (message) {
    gst_message_parse_error (message, &error, NULL);
    g_printerr ("%s\n", error->message);
  }
}

static int
add_vectors (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);
  gboolean passed = FALSE;

  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) {
    push_vector (pipeline, "a", 1.0);
    push_vector (pipeline, "b", 2.0);
    passed = pull_vector_equals (pipeline, 3.0);
  }
  print_bus_error (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  g_print ("%s\n", passed ? "Pass" : "Errors");
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* One of GStreamer's threads may be the last to hold the pipeline: gst_deinit() waits for it. */
int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);

  int status = add_vectors ();

  gst_deinit ();
  return status;
}
