/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The default caps of a result. Choosing others is in output-choice.c. */

#include "output-caps.h"

#include <string.h>

#include "formats.h"
#include "tensor-layout.h"

static gboolean
keeps_form (const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  return shape->family == layout->family && shape->channels == layout->channels;
}

static GstStructure *
audio_result (
    const GstStructure *main, const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  const GstAudioFormatInfo *format = gst_cuda_ops_audio_format_with_type (shape->type);
  GstStructure *result;

  if (!format)
    return NULL;
  result = gst_structure_copy (main);
  if (shape->type != layout->encoding.type)
    gst_structure_set (result, "format", G_TYPE_STRING, format->name, NULL);
  if (shape->decimation > 1)
    gst_structure_set (result, "rate", G_TYPE_INT, layout->rate_n / (gint) shape->decimation, NULL);
  if (shape->channels == layout->channels)
    return result;

  gst_structure_set (result, "channels", G_TYPE_INT, shape->channels, "channel-mask",
      GST_TYPE_BITMASK, gst_audio_channel_get_fallback_mask ((gint) shape->channels), NULL);
  if (shape->channels == 1)
    gst_structure_remove_field (result, "channel-mask");
  return result;
}

static gchar *
print_dimensions (const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  const guint width = (guint) shape->array_width, height = shape->array_height;
  const guint channels = shape->array_channels,
              count = MAX (gst_cuda_ops_shape_batch (shape, layout), 1);

  return shape->planar ? g_strdup_printf ("%u:%u:%u:%u", width, height, channels, count)
                       : g_strdup_printf ("%u:%u:%u:%u", channels, width, height, count);
}

static const gchar *
dimensions_field (const GstStructure *tensor)
{
  return gst_structure_has_name (tensor, "other/tensors") ? "dimensions" : "dimension";
}

static GstStructure *
tensor_from_tensor (
    const GstStructure *main, const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  gboolean plural = gst_structure_has_name (main, "other/tensors");
  const gchar *text = gst_structure_get_string (main, dimensions_field (main));
  const gchar *outer = text ? strchr (text, ':') : NULL;
  const gboolean is_reshaped = shape->planar || shape->n_crops > 0 || layout->planar ||
      shape->array_width != layout->width || shape->array_height != layout->height;
  g_autofree gchar *dimensions = is_reshaped
      ? print_dimensions (layout, shape)
      : g_strdup_printf ("%u%s", shape->array_channels, outer ? outer : "");
  GstStructure *result = gst_structure_copy (main);

  gst_structure_set (result, plural ? "types" : "type", G_TYPE_STRING,
      gst_cuda_ops_samples[shape->type].name, NULL);
  if (is_reshaped || shape->array_channels != layout->channels)
    gst_structure_set (result, dimensions_field (main), G_TYPE_STRING, dimensions, NULL);
  return result;
}

GstStructure *
gst_cuda_ops_tensor_result (
    const GstStructure *main, const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  g_autofree gchar *dimensions = NULL;

  if (layout->family == GST_CUDA_OPS_FAMILY_TENSOR)
    return tensor_from_tensor (main, layout, shape);

  dimensions = print_dimensions (layout, shape);
  return gst_structure_new ("other/tensors", "format", G_TYPE_STRING, "static", "num_tensors",
      G_TYPE_INT, 1, "types", G_TYPE_STRING, gst_cuda_ops_samples[shape->type].name, "dimensions",
      G_TYPE_STRING, dimensions, "framerate", GST_TYPE_FRACTION, layout->rate_n, layout->rate_d,
      NULL);
}

gboolean
gst_cuda_ops_tensor_wanted (const GstStructure *tensor, gboolean planar, GstCudaOpsShape *shape)
{
  guint dimensions[GST_CUDA_OPS_MAX_RANK];

  if (!gst_cuda_ops_structure_is_tensor (tensor) ||
      !gst_cuda_ops_dimensions_parse (
          gst_structure_get_value (tensor, dimensions_field (tensor)), dimensions))
    return FALSE;
  *shape = (GstCudaOpsShape){ GST_CUDA_OPS_FAMILY_TENSOR, dimensions[planar ? 2 : 0],
    .width = dimensions[!planar], .height = dimensions[1 + !planar], .planar = planar };
  return TRUE;
}

static gchar *
advise_on_size (const GstCaps *downstream, const GstCudaOpsShape *shape)
{
  for (guint i = 0; shape->height > 0 && i < 2 * gst_caps_get_size (downstream); i++) {
    GstCudaOpsShape wanted;

    if (gst_cuda_ops_tensor_wanted (gst_caps_get_structure (downstream, i / 2),
            shape->planar != (gboolean) (i % 2), &wanted) &&
        (wanted.channels == shape->channels || wanted.channels == shape->array_channels) &&
        (wanted.width != shape->array_width || wanted.height != shape->array_height ||
            wanted.planar != shape->planar)) {
      return g_strdup_printf ("For the tensor that it wants, set output-width=%" G_GUINT64_FORMAT
                              " output-height=%u output-layout=%s.",
          wanted.width, wanted.height, wanted.planar ? "planar" : "interleaved");
    }
  }
  return NULL;
}

static gchar *
advise_on_count (const GstStructure *tensor, const GstCudaOpsShape *shape)
{
  guint dimensions[GST_CUDA_OPS_MAX_RANK];

  if (!tensor || shape->n_crops == 0 ||
      !gst_cuda_ops_dimensions_parse (
          gst_structure_get_value (tensor, dimensions_field (tensor)), dimensions) ||
      dimensions[3] == shape->n_crops)
    return NULL;
  return g_strdup_printf ("For the batch that it wants, set crop-regions=%u.", dimensions[3]);
}

gchar *
gst_cuda_ops_advise_on_tensor (const GstCaps *downstream, const GstCudaOpsShape *shape)
{
  const GstStructure *first =
      gst_caps_get_size (downstream) > 0 ? gst_caps_get_structure (downstream, 0) : NULL;
  const gchar *format = first && gst_structure_has_name (first, "other/tensors")
      ? gst_structure_get_string (first, "format")
      : NULL;

  if (shape->height == 0 || !format || g_str_equal (format, "static"))
    return advise_on_size (downstream, shape) ?: advise_on_count (first, shape);
  return g_strdup_printf ("It takes %s tensors, and those of src are static. Put %s after src.",
      format, g_str_equal (format, "sparse") ? "tensor_sparse_enc" : "tensor_mux");
}

/* The caps of sink_0 with the size of @shape. A tensor has none that video could use. */
static GstStructure *
sized_picture (
    const GstStructure *main, const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  GstStructure *result = layout->family == GST_CUDA_OPS_FAMILY_TENSOR
      ? gst_structure_new (
            "video/x-raw", "framerate", GST_TYPE_FRACTION, layout->rate_n, layout->rate_d, NULL)
      : gst_structure_copy (main);

  gst_structure_set (
      result, "width", G_TYPE_INT, (gint) shape->width, "height", G_TYPE_INT, shape->height, NULL);
  if (layout->family == GST_CUDA_OPS_FAMILY_TENSOR)
    gst_cuda_ops_picture_carry_geometry (result, main, layout, shape);
  if (shape->square_pixels && layout->pixel_aspect > 0)
    gst_structure_set (result, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  return result;
}

/* Whether the format of @bayer is true of the unpacked samples of @layout. */
static gboolean
names_samples (const GstStructure *bayer, const GstCudaOpsLayout *layout)
{
  GstCudaOpsEncoding named;
  gchar pattern[sizeof layout->pattern];

  return !layout->group && !layout->encoding.shift &&
      gst_cuda_ops_bayer_format_parse (bayer, pattern, &named) &&
      gst_cuda_ops_encoding_equal (&named, &layout->encoding);
}

static GstStructure *
bayer_result (
    const GstStructure *main, const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  const gboolean keeps_type = shape->type == layout->encoding.type;
  const guint depth = keeps_type ? gst_cuda_ops_bayer_depth_for (&layout->encoding)
                                 : 8 * gst_cuda_ops_samples[shape->type].size;
  g_autofree gchar *format = gst_cuda_ops_bayer_format_name (layout->pattern, depth, FALSE);
  GstStructure *result;

  if (shape->type != GST_CUDA_OPS_UINT8 && shape->type != GST_CUDA_OPS_UINT16)
    return NULL;
  result = sized_picture (main, layout, shape);
  if (!keeps_type || !names_samples (main, layout)) {
    gst_structure_set (result, "format", G_TYPE_STRING, format, NULL);
    gst_structure_remove_fields (result, "bpp", "endianness", NULL);
  }
  return result;
}

GstStructure *
gst_cuda_ops_video_result (const GstStructure *main, const GstCudaOpsLayout *layout,
    const GstCudaOpsShape *shape, const GstVideoFormatInfo *format)
{
  GstStructure *result = sized_picture (main, layout, shape);

  gst_structure_set_name (result, "video/x-raw");
  gst_structure_set (result, "format", G_TYPE_STRING, format->name, NULL);
  if (gst_cuda_ops_video_format_family (format) != layout->family)
    gst_structure_remove_fields (result, "colorimetry", "chroma-site", "bpp", "endianness", NULL);
  return result;
}

static const GstVideoFormatInfo *
default_video_format (const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  if (keeps_form (layout, shape) && (!layout->video || layout->encoding.type == shape->type))
    return layout->video;
  /* Float video means 1 for white, so it is given only on request. */
  if (gst_cuda_ops_samples[shape->type].is_float &&
      !gst_cuda_ops_samples[layout->encoding.type].is_float)
    return NULL;
  return keeps_form (layout, shape)
      ? gst_cuda_ops_video_format_with_type (layout->video, shape->type)
      : gst_cuda_ops_video_format_for_shape (shape);
}

static GstStructure *
frame_result (
    const GstStructure *main, const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  const GstVideoFormatInfo *format = default_video_format (layout, shape);
  GstStructure *result = NULL;

  if (shape->planar || shape->n_crops > 0)
    return gst_cuda_ops_tensor_result (main, layout, shape);
  if (format)
    return gst_cuda_ops_video_result (main, layout, shape, format);
  if (keeps_form (layout, shape) && layout->family == GST_CUDA_OPS_FAMILY_BAYER)
    result = bayer_result (main, layout, shape);
  return result ? result : gst_cuda_ops_tensor_result (main, layout, shape);
}

GstCaps *
gst_cuda_ops_caps_for_result (const GstCaps *caps, const GstCudaOpsLayout *layout,
    const GstCudaOpsShape *shape, GError **error)
{
  const GstStructure *main = gst_caps_get_structure (caps, 0);
  g_autofree gchar *description = NULL;
  GstStructure *result;

  if (layout->family == GST_CUDA_OPS_FAMILY_RAW)
    result = gst_structure_copy (main);
  else if (layout->family == GST_CUDA_OPS_FAMILY_AUDIO)
    result = audio_result (main, layout, shape);
  else
    result = frame_result (main, layout, shape);
  if (result)
    return gst_caps_new_full (result, NULL);

  description = gst_cuda_ops_layout_describe (layout);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "sink_0 has %s, which has no form with output-type=%s. Set it to float32, float64, int32, "
      "int16, int8 or uint8.",
      description, gst_cuda_ops_samples[shape->type].name);
  return NULL;
}
