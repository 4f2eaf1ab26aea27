/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tensor-layout.h"

#include <string.h>

#include "formats.h"

#define PLANAR_FIELD "cudaops-planar"
#define WHITE_FIELD "cudaops-white"
#define RGB_FIELD "cudaops-rgb"
#define MOSAIC_FIELD "cudaops-mosaic"
#define ASPECT_FIELD "cudaops-pixel-aspect-ratio"
#define INTERLACE_FIELD "cudaops-interlace-mode"
#define ORDER_FIELD "cudaops-field-order"

/* After those of the channels, the width and the height. */
#define BATCH_DIMENSION 3

/* Video has the same @field without our prefix. */
static const gchar *
name_in (const GstStructure *structure, const gchar *field)
{
  return gst_cuda_ops_structure_is_tensor (structure) ? field : field + strlen ("cudaops-");
}

static gboolean
get_aspect (const GstStructure *picture, gint *n, gint *d)
{
  return gst_structure_get_fraction (picture, name_in (picture, ASPECT_FIELD), n, d) && *n > 0 &&
      *n != *d;
}

static const gchar *
get_text (const GstStructure *picture, const gchar *field)
{
  return gst_structure_get_string (picture, name_in (picture, field));
}

static gboolean
has_interlace_mode (const GstStructure *picture, const gchar *mode)
{
  return g_strcmp0 (get_text (picture, INTERLACE_FIELD), mode) == 0;
}

gboolean
gst_cuda_ops_caps_mix_fields (const GstCaps *caps)
{
  return has_interlace_mode (gst_caps_get_structure (caps, 0), "mixed");
}

void
gst_cuda_ops_picture_carry_geometry (GstStructure *result, const GstStructure *main,
    const GstCudaOpsLayout *layout, const GstCudaOpsShape *shape)
{
  const GstVideoOrientationMethod turn = layout->orientation;
  const gboolean swaps = gst_cuda_ops_orientation_swaps_axes (turn);
  const gchar *order = get_text (main, ORDER_FIELD);
  gint n, d;

  if (!shape->square_pixels && get_aspect (main, &n, &d)) {
    gst_structure_set (result, name_in (result, ASPECT_FIELD), GST_TYPE_FRACTION, swaps ? d : n,
        swaps ? n : d, NULL);
  }
  if (swaps || !(has_interlace_mode (main, "interleaved") || has_interlace_mode (main, "mixed")))
    return;
  gst_structure_set (result, name_in (result, INTERLACE_FIELD), G_TYPE_STRING,
      get_text (main, INTERLACE_FIELD), NULL);
  /* Upside down, the other field may be on top. */
  if (order && (turn == GST_VIDEO_ORIENTATION_IDENTITY || turn == GST_VIDEO_ORIENTATION_HORIZ))
    gst_structure_set (result, name_in (result, ORDER_FIELD), G_TYPE_STRING, order, NULL);
}

void
gst_cuda_ops_caps_describe_tensor (GstCaps *caps, const GstCudaOpsLayout *layout,
    const GstCudaOpsShape *shape, const GstCudaOpsLayout *main, const GstCaps *main_caps,
    gboolean holds_yuv)
{
  GstStructure *tensor = gst_caps_get_structure (caps, 0);
  const gboolean is_colour =
      shape->family == GST_CUDA_OPS_FAMILY_RGB || shape->family == GST_CUDA_OPS_FAMILY_YUV;

  if (!gst_cuda_ops_structure_is_tensor (tensor))
    return;

  gst_structure_remove_fields (tensor, PLANAR_FIELD, WHITE_FIELD, RGB_FIELD, MOSAIC_FIELD,
      ASPECT_FIELD, INTERLACE_FIELD, ORDER_FIELD, NULL);
  if (main_caps)
    gst_cuda_ops_picture_carry_geometry (
        tensor, gst_caps_get_structure (main_caps, 0), main, shape);
  if (layout->planar)
    gst_structure_set (tensor, PLANAR_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
  if (shape->white)
    gst_structure_set (tensor, WHITE_FIELD, G_TYPE_UINT, shape->white, NULL);
  if (shape->white && is_colour && !holds_yuv)
    gst_structure_set (tensor, RGB_FIELD, G_TYPE_BOOLEAN, TRUE, NULL);
  if (main->pattern[0] && shape->family == main->family && layout->channels == 1)
    gst_structure_set (tensor, MOSAIC_FIELD, G_TYPE_STRING, main->pattern, NULL);
}

static gboolean
has_flag (const GstStructure *tensor, const gchar *field)
{
  gboolean flag = FALSE;

  return gst_structure_get_boolean (tensor, field, &flag) && flag;
}

static void
read_meaning (GstCudaOpsLayout *self, const GstStructure *tensor)
{
  static const gchar *const patterns[] = { "bggr", "gbrg", "grbg", "rggb", NULL };
  const gchar *pattern = gst_structure_get_string (tensor, MOSAIC_FIELD);
  gint n, d;

  if (get_aspect (tensor, &n, &d))
    self->pixel_aspect = (gfloat) n / (gfloat) d;
  self->interlaced = has_interlace_mode (tensor, "interleaved");
  gst_structure_get_uint (tensor, WHITE_FIELD, &self->white);
  self->holds_rgb =
      self->white && (self->channels == 3 || self->channels == 4) && has_flag (tensor, RGB_FIELD);
  if (pattern && g_strv_contains (patterns, pattern) && self->channels == 1)
    g_strlcpy (self->pattern, pattern, sizeof self->pattern);
}

static void
split_batch (GstCudaOpsLayout *self, const GstCudaOpsLayout *main, gboolean may_be_batch)
{
  const guint count = self->dimensions[BATCH_DIMENSION];

  if (gst_cuda_ops_layout_rank (self) != BATCH_DIMENSION + 1 || count > GST_CUDA_OPS_MAX_BATCH ||
      !(main ? main->batch == count : may_be_batch))
    return;
  self->batch = count;
  self->height /= count;
  self->dimensions[BATCH_DIMENSION] = 1;
}

static gboolean
has_size_of (const GstCudaOpsLayout *main, guint64 width, guint64 height)
{
  return main && main->width == width && main->height == height;
}

static gboolean
has_channels_of (const GstCudaOpsLayout *main, guint channels)
{
  return main && main->channels == channels;
}

/* Whether W:H:1 is a grey picture, rather than a row of H pixels with W channels each. */
static gboolean
is_one_plane (const GstCudaOpsLayout *self, const GstCudaOpsTensorUse *use)
{
  if (self->height > 1 || self->channels == 1)
    return FALSE;
  if (use->channels)
    return use->channels == 1;
  if (has_size_of (use->main, self->width, 1))
    return FALSE;
  return has_size_of (use->main, self->channels, self->width) ||
      (use->is_reshaped && self->channels > GST_CUDA_OPS_MAX_GUESSED_CHANNELS && self->width > 1 &&
          !has_channels_of (use->main, self->channels));
}

/* Resampling needs to know which two of three dimensions are the picture. The channels of sink_0
 * settle that, unless the other reading is grey, which suits any. */
static gboolean
check_channels (const GstCudaOpsLayout *self, const GstCudaOpsTensorUse *use, GError **error)
{
  g_autofree gchar *description = NULL;

  if (!use->is_reshaped || self->channels <= GST_CUDA_OPS_MAX_GUESSED_CHANNELS ||
      self->channels == use->channels || !gst_cuda_ops_layout_is_2d (self) ||
      has_size_of (use->main, self->width, self->height) ||
      (self->height == 1 ? self->width == 1 || use->channels
                         : has_channels_of (use->main, self->channels)))
    return TRUE;

  description = gst_cuda_ops_layout_describe (self);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "has %s, whose caps do not say which dimension is channels. Set channels=%u on its pad if "
      "it is the first, or layout=planar if it is the third.",
      description, self->channels);
  return FALSE;
}

gboolean
gst_cuda_ops_layout_interpret_tensor (
    GstCudaOpsLayout *self, const GstCaps *caps, const GstCudaOpsTensorUse *use, GError **error)
{
  const GstStructure *tensor = gst_caps_get_structure (caps, 0);
  const gboolean described_planar = has_flag (tensor, PLANAR_FIELD);
  gboolean ok;

  split_batch (self, use->main, use->may_be_batch || described_planar);
  self->brings_planes = described_planar && !use->planar && gst_cuda_ops_layout_is_2d (self);
  ok = use->planar || self->brings_planes || is_one_plane (self, use)
      ? gst_cuda_ops_layout_make_planar (self, error)
      : check_channels (self, use, error);
  /* Left as its caps spell it, a planar batch has no channels that the rest could speak of. */
  if (self->planar || !described_planar)
    read_meaning (self, tensor);
  return ok;
}
