/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "caps.h"

#include "formats.h"

#define SIDE_RANGE "(int) [ 1, " G_STRINGIFY (GST_CUDA_OPS_MAX_FRAME_SIDE) " ]"
#define PICTURE_FIELDS "width = " SIDE_RANGE ", height = " SIDE_RANGE

static void
append_string (GValue *list, const gchar *string)
{
  GValue value = G_VALUE_INIT;

  g_value_init (&value, G_TYPE_STRING);
  g_value_set_string (&value, string);
  gst_value_list_append_and_take_value (list, &value);
}

static GstStructure *
audio_structure (void)
{
  GstStructure *structure = gst_structure_new ("audio/x-raw", "rate", GST_TYPE_INT_RANGE, 1,
      G_MAXINT, "channels", GST_TYPE_INT_RANGE, 1, GST_CUDA_OPS_MAX_CHANNELS, NULL);
  GValue formats = G_VALUE_INIT, layouts = G_VALUE_INIT;

  g_value_init (&formats, GST_TYPE_LIST);
  for (const GstAudioFormatInfo *const *format = gst_cuda_ops_audio_formats (); *format; format++)
    append_string (&formats, (*format)->name);
  gst_structure_take_value (structure, "format", &formats);

  g_value_init (&layouts, GST_TYPE_LIST);
  append_string (&layouts, "interleaved");
  append_string (&layouts, "non-interleaved");
  gst_structure_take_value (structure, "layout", &layouts);
  return structure;
}

/* Every format, or those that can be combined with @main. */
static GstStructure *
video_structure (const GstCudaOpsLayout *main)
{
  GstStructure *structure = gst_structure_new_from_string ("video/x-raw, " PICTURE_FIELDS);
  GValue formats = G_VALUE_INIT;

  g_value_init (&formats, GST_TYPE_LIST);
  for (const GstVideoFormatInfo *const *format = gst_cuda_ops_video_formats (); *format; format++) {
    if (!main || GST_VIDEO_FORMAT_INFO_IS_GRAY (*format) ||
        (main->video && gst_cuda_ops_video_formats_agree (main->video, *format)))
      append_string (&formats, (*format)->name);
  }
  gst_structure_take_value (structure, "format", &formats);
  return structure;
}

static void
append_video (GstCaps *caps, GstStructure *structure, gboolean cuda_memory)
{
  if (cuda_memory) {
    gst_caps_append_structure_full (caps, gst_structure_copy (structure),
        gst_caps_features_from_string (GST_CUDA_OPS_FEATURE_CUDA_MEMORY));
  }
  gst_caps_append_structure (caps, structure);
}

GstCaps *
gst_cuda_ops_caps_supported (gboolean cuda_memory)
{
  GstCaps *caps = gst_caps_new_full (audio_structure (), NULL);

  append_video (caps, video_structure (NULL), cuda_memory);
  gst_caps_append (caps,
      gst_caps_from_string ("video/x-bayer, " PICTURE_FIELDS "; "
                            "other/tensors, format = (string) static, num_tensors = (int) 1; "
                            "other/tensor; application/octet-stream"));
  return caps;
}

GstCaps *
gst_cuda_ops_caps_linkable (gboolean cuda_memory)
{
  GstCaps *caps = gst_cuda_ops_caps_supported (cuda_memory);

  gst_caps_append (caps,
      gst_caps_from_string (
          "audio/x-raw; video/x-raw; video/x-raw(memory:NVMM); video/x-bayer; other/tensors"));
  return caps;
}

GstCaps *
gst_cuda_ops_caps_beside (const GstCudaOpsLayout *main, gboolean exact, gboolean cuda_memory)
{
  GstCaps *caps = gst_caps_new_empty ();

  if (main->family == GST_CUDA_OPS_FAMILY_AUDIO) {
    GstStructure *same = audio_structure ();

    gst_structure_set (
        same, "rate", G_TYPE_INT, main->rate_n, "channels", G_TYPE_INT, main->channels, NULL);
    gst_caps_append_structure (caps, same);
    if (exact) {
      gst_caps_set_simple (caps, "format", G_TYPE_STRING,
          gst_cuda_ops_audio_format_with_type (main->encoding.type)->name, NULL);
    } else {
      GstStructure *mono = gst_structure_copy (same);

      gst_structure_set (mono, "channels", G_TYPE_INT, 1, NULL);
      gst_caps_append_structure (caps, mono);
    }
  } else if (main->video || main->family == GST_CUDA_OPS_FAMILY_BAYER) {
    if (!main->video) {
      GstStructure *bayer = gst_structure_new_empty ("video/x-bayer");

      if (exact)
        gst_structure_set (bayer, "format", G_TYPE_STRING, main->pattern, NULL);
      gst_caps_append_structure (caps, bayer);
    }
    if (main->video || !exact)
      append_video (caps, video_structure (main), cuda_memory);
    if (main->video && exact)
      gst_caps_set_simple (caps, "format", G_TYPE_STRING, main->video->name, NULL);
    gst_caps_set_simple (
        caps, "width", G_TYPE_INT, (gint) main->width, "height", G_TYPE_INT, main->height, NULL);
  }
  return caps;
}

/* Whether @format, with samples of @type, becomes what @wanted describes. */
static gboolean
video_leads_to (
    const GstVideoFormatInfo *format, GstCudaOpsSampleType type, const GstStructure *wanted)
{
  const GstVideoFormatInfo *result = gst_cuda_ops_video_format_encoding (format).type == type
      ? format
      : gst_cuda_ops_video_format_with_type (format, type);
  g_autoptr (GstStructure) output = NULL;

  if (result) {
    output = gst_structure_new ("video/x-raw", "format", G_TYPE_STRING, result->name, NULL);
  } else if (!gst_cuda_ops_video_format_is_subsampled (format)) {
    output = gst_structure_new_empty ("other/tensors");
  }
  return output && gst_structure_can_intersect (output, wanted);
}

static void
append_video_leading_to (
    GstCaps *caps, const GstStructure *wanted, GstCudaOpsSampleType type, gboolean cuda_memory)
{
  GValue formats = G_VALUE_INIT;
  GstStructure *structure;

  g_value_init (&formats, GST_TYPE_LIST);
  for (const GstVideoFormatInfo *const *format = gst_cuda_ops_video_formats (); *format; format++) {
    if (video_leads_to (*format, type, wanted))
      append_string (&formats, (*format)->name);
  }
  if (gst_value_list_get_size (&formats) == 0) {
    g_value_unset (&formats);
    return;
  }

  structure = gst_structure_has_name (wanted, "video/x-raw")
      ? gst_structure_copy (wanted)
      : gst_structure_new_empty ("video/x-raw");
  gst_structure_take_value (structure, "format", &formats);
  append_video (caps, structure, cuda_memory);
}

GstCaps *
gst_cuda_ops_caps_leading_to (const GstCaps *downstream, gint type, gboolean cuda_memory)
{
  g_autoptr (GstCaps) supported = gst_cuda_ops_caps_supported (cuda_memory);
  g_autoptr (GstCaps) wanted = gst_caps_new_empty ();

  if (gst_caps_is_any (downstream))
    downstream = supported;

  for (guint i = 0; i < gst_caps_get_size (downstream); i++) {
    g_autoptr (GstStructure) structure =
        gst_structure_copy (gst_caps_get_structure (downstream, i));
    gboolean video = gst_structure_has_name (structure, "video/x-raw");

    if (type >= 0) {
      append_video_leading_to (wanted, structure, type, cuda_memory);
      gst_structure_remove_fields (structure, "format", "type", "types", NULL);
    }
    if (type < 0 || !video)
      append_video (wanted, g_steal_pointer (&structure), cuda_memory && video);
  }
  return gst_caps_intersect_full (wanted, supported, GST_CAPS_INTERSECT_FIRST);
}

/* Sets @field in @to if every structure of @from has the same single value for it. */
static gboolean
copy_if_fixed (GstStructure *to, const GstCaps *from, const gchar *field)
{
  const GValue *first = gst_structure_get_value (gst_caps_get_structure (from, 0), field);

  if (!first || !gst_value_is_fixed (first))
    return FALSE;
  for (guint i = 1; i < gst_caps_get_size (from); i++) {
    const GValue *value = gst_structure_get_value (gst_caps_get_structure (from, i), field);

    if (!value || gst_value_compare (first, value) != GST_VALUE_EQUAL)
      return FALSE;
  }
  gst_structure_set_value (to, field, first);
  return TRUE;
}

GstCaps *
gst_cuda_ops_caps_meeting (GstCaps *caps, GstCaps *other)
{
  g_autoptr (GstCaps) wanted = NULL;
  GstStructure *shape, *exact;

  if (gst_caps_get_size (other) == 0)
    return gst_caps_ref (caps);

  shape = gst_structure_new_empty (gst_structure_get_name (gst_caps_get_structure (other, 0)));
  copy_if_fixed (shape, other, "width");
  copy_if_fixed (shape, other, "height");
  copy_if_fixed (shape, other, "rate");
  exact = gst_structure_copy (shape);
  copy_if_fixed (exact, other, "format");
  copy_if_fixed (exact, other, "channels");

  wanted = gst_caps_new_full (exact, shape, NULL);
  for (guint i = 0; i < 2; i++)
    gst_caps_set_features (wanted, i, gst_caps_features_new_any ());
  return gst_caps_intersect_full (wanted, caps, GST_CAPS_INTERSECT_FIRST);
}

GstCaps *
gst_cuda_ops_caps_in_cuda_memory (const GstCaps *caps)
{
  GstCaps *copy = gst_caps_copy (caps);

  gst_caps_set_features (copy, 0, gst_caps_features_from_string (GST_CUDA_OPS_FEATURE_CUDA_MEMORY));
  return copy;
}
