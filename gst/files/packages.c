/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "packages.h"

#include <string.h>

#define BASE "gstreamer1.0-plugins-base"
#define GOOD "gstreamer1.0-plugins-good"
#define BAD "gstreamer1.0-plugins-bad"
#define UGLY "gstreamer1.0-plugins-ugly"
#define LIBAV "gstreamer1.0-libav"

/* Elements, media types and URI schemes, by how they start. */
static const struct {
  const gchar *package;
  const gchar *starts[20];
  const gchar *plugin; /* for a guess, which is wrong if the package's plugin is there */
} packages[] = {
  { BASE,
      { "appsrc", "audioconvert", "audioresample", "decodebin", "ogg", "opus", "raw",
          "uridecodebin", "videoconvert", "videoscale", "vorbis", "application/ogg", "audio/ogg",
          "video/ogg", "audio/x-opus", "audio/x-vorbis", "video/x-theora" } },
  { BAD,
      { "pnm", "webp", "application/mxf", "application/x-yuv4mpeg", "audio/x-aiff", "image/webp",
          "image/x-portable", "video/mpegts", "video/x-av1", "rtmp", "srt" } },
  { UGLY, { "x264", "video/x-ms-asf" } },
  { GOOD,
      { "http", "rtsp", "udp", "application/x-id3", "audio/x-flac", "audio/x-m4a",
          "audio/x-matroska", "audio/x-wav", "image/jpeg", "image/png", "video/quicktime",
          "video/webm", "video/x-flv", "video/x-matroska", "video/x-msvideo", "video/x-vp" } },
  { LIBAV, { "avdec_", "avenc_", "application/", "audio/", "image/", "video/" }, "libav" },
  { BAD, { "application/", "audio/", "image/", "video/" }, "videoparsersbad" },
};

static gboolean
is_installed (const gchar *plugin_name)
{
  g_autoptr (GstPlugin) plugin =
      plugin_name ? gst_registry_find_plugin (gst_registry_get (), plugin_name) : NULL;

  return plugin != NULL;
}

static const gchar *
package_of (const gchar *name, const gchar *otherwise)
{
  for (guint i = 0; i < G_N_ELEMENTS (packages); i++) {
    if (is_installed (packages[i].plugin))
      continue;
    for (const gchar *const *start = packages[i].starts; *start; start++) {
      if (g_str_has_prefix (name, *start))
        return packages[i].package;
    }
  }
  return otherwise;
}

gboolean
cudaops_require_element (const gchar *name, GError **error)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);

  if (!factory) {
    g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
        "GStreamer's element %s is missing. Install %s.", name, package_of (name, GOOD));
  }
  return factory != NULL;
}

gboolean
cudaops_element_takes (const gchar *name, const GstCaps *caps)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (name);

  return factory && gst_element_factory_can_sink_all_caps (factory, caps);
}

GError *
cudaops_missing_plugin_error (GstMessage *message)
{
  const GstStructure *fields = gst_message_get_structure (message);
  const GValue *detail;
  const gchar *name;
  gboolean has_pictures;

  if (!gst_message_has_name (message, "missing-plugin"))
    return NULL;
  detail = gst_structure_get_value (fields, "detail");
  name = GST_VALUE_HOLDS_CAPS (detail)
      ? gst_structure_get_name (gst_caps_get_structure (gst_value_get_caps (detail), 0))
      : g_value_get_string (detail);
  has_pictures = g_str_has_prefix (name, "video/") || g_str_has_prefix (name, "image/");
  return g_error_new (GST_STREAM_ERROR,
      has_pictures ? GST_STREAM_ERROR_CODEC_NOT_FOUND : GST_STREAM_ERROR_TYPE_NOT_FOUND,
      "GStreamer has no %s. Install %s.", gst_structure_get_string (fields, "name"),
      package_of (name, "a plugin that has one"));
}
