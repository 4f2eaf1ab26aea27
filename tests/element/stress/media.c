/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stress test's files and demuxers. */

#include "media.h"

#define KEYS_PREFIX "keys_"

static const gchar *const source_names[] = { "a", "b" };

gpointer
find_element (Rig *rig, const gchar *name)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (rig->pipeline), name);

  return element;
}

static void
configure_sources (Rig *rig, const Setup *setup, GRand *generator)
{
  for (guint i = 0; i < G_N_ELEMENTS (source_names); i++) {
    gpointer source = find_element (rig, source_names[i]);

    if (PATTERN_IS_SRC (source))
      pattern_src_configure (source, &setup->sources[i], i, g_rand_int (generator));
  }
}

typedef struct {
  guint interval, count;
} Keys;

/* Demuxers then seek as they would in a compressed stream. */
static GstPadProbeReturn
mark_delta_frames (GstPad *pad, GstPadProbeInfo *info, gpointer user_data)
{
  Keys *keys = user_data;

  info->data = gst_buffer_make_writable (info->data);
  if (keys->count++ % keys->interval != 0)
    GST_BUFFER_FLAG_SET (info->data, GST_BUFFER_FLAG_DELTA_UNIT);
  return GST_PAD_PROBE_OK;
}

static const gchar *
write_file (const gchar *description, const Setup *setup, GRand *generator)
{
  const gchar *path = temp_file_new (NULL, 0);
  Rig *rig = rig_new ("%s  end. ! filesink location=%s", description, path);

  for (GList *child = GST_BIN (rig->pipeline)->children; child; child = child->next) {
    GstElement *element = child->data;

    if (g_str_has_prefix (GST_OBJECT_NAME (element), KEYS_PREFIX)) {
      Keys *keys = g_new0 (Keys, 1);

      keys->interval =
          g_ascii_strtoull (GST_OBJECT_NAME (element) + strlen (KEYS_PREFIX), NULL, 10);
      gst_pad_add_probe (
          element->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, mark_delta_frames, keys, g_free);
    }
  }
  configure_sources (rig, setup, generator);
  rig_run (rig);
  rig_finish (rig);
  return path;
}

/* gst_parse_launch() would link it only the first time. */
static void
link_track (GstElement *demuxer, GstPad *pad, Rig *rig)
{
  g_autofree gchar *name =
      g_strdup_printf ("%s_%s", GST_OBJECT_NAME (demuxer), GST_OBJECT_NAME (pad));
  GstElement *track = find_element (rig, name);

  gst_pad_link_full (pad, track->sinkpads->data, GST_PAD_LINK_CHECK_NOTHING);
}

void
media_attach (Rig *rig, const Setup *setup, GRand *generator)
{
  configure_sources (rig, setup, generator);
  for (guint i = 0; i < G_N_ELEMENTS (source_names); i++) {
    g_autofree gchar *demuxer_name = g_strconcat ("d", source_names[i], NULL);
    GstElement *demuxer = find_element (rig, demuxer_name);

    if (setup->files[i])
      g_object_set (rig_get (rig, source_names[i]), "location",
          write_file (setup->files[i], setup, generator), NULL);
    if (demuxer)
      g_signal_connect (demuxer, "pad-added", G_CALLBACK (link_track), rig);
  }
}
