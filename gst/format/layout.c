/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Geometry of layouts. Reading them from caps is in layout-caps.c. */

#include "layout.h"

#include <string.h>

#include "formats.h"
#include "packing.h"

/* What camera drivers round rows and buffers up to, at least. */
#define ROW_ALIGNMENT 16
#define PAGE_BYTES 4096

void
gst_cuda_ops_layout_init_raw (
    GstCudaOpsLayout *self, GstCudaOpsSampleType type, guint channels, const GstCudaOpsLayout *main)
{
  *self = (GstCudaOpsLayout){
    .encoding.type = type,
    .channels = channels ? channels
        : main           ? main->channels
                         : 1,
    .inherits_channels = main && !channels,
    .rate_d = 1,
    .matrix = GST_VIDEO_COLOR_MATRIX_BT709,
    .full_range = TRUE,
  };
  self->size = (gsize) self->channels * gst_cuda_ops_samples[type].size;

  if (main && gst_cuda_ops_layout_has_frames (main)) {
    self->width = main->width;
    self->height = main->height;
    self->strides[0] = (gint) MIN (self->size * self->width, G_MAXINT);
    self->size *= self->width * self->height;
  }
}

gboolean
gst_cuda_ops_layout_make_planar (GstCudaOpsLayout *self, GError **error)
{
  const gboolean is_tensor = self->family == GST_CUDA_OPS_FAMILY_TENSOR;

  if (!gst_cuda_ops_layout_is_2d (self) ||
      (!is_tensor && self->family != GST_CUDA_OPS_FAMILY_RAW)) {
    g_autofree gchar *description = gst_cuda_ops_layout_describe (self);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "has %s, but layout=planar is for tensors of width:height:channels, and for raw or .npy "
        "frames. Leave it interleaved.",
        description);
    return FALSE;
  }

  if (is_tensor) {
    self->width = self->dimensions[0];
    self->height = self->dimensions[1];
    self->dimensions[0] = self->channels = self->dimensions[2];
    self->dimensions[1] = self->width;
    self->dimensions[2] = self->height;
  }
  self->planar = TRUE;
  self->strides[0] =
      (gint) MIN (self->width * gst_cuda_ops_encoding_size (&self->encoding), G_MAXINT);
  return TRUE;
}

gboolean
gst_cuda_ops_layout_is_2d (const GstCudaOpsLayout *self)
{
  return gst_cuda_ops_layout_has_frames (self) && gst_cuda_ops_layout_rank (self) <= 3;
}

guint
gst_cuda_ops_layout_rank (const GstCudaOpsLayout *self)
{
  guint rank = GST_CUDA_OPS_MAX_RANK;

  while (rank > 1 && self->dimensions[rank - 1] <= 1)
    rank--;
  return rank;
}

gboolean
gst_cuda_ops_layout_same_shape (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b)
{
  return a->family == b->family && a->video == b->video && a->channels == b->channels &&
      a->array == b->array && a->broadcast_axes == b->broadcast_axes &&
      a->reduced_axes == b->reduced_axes && a->is_scalar == b->is_scalar &&
      a->is_whole == b->is_whole && a->is_only == b->is_only &&
      a->states_channels == b->states_channels && a->height == b->height &&
      (gst_cuda_ops_layout_has_frames (a) ? a->width == b->width : a->rate_n == b->rate_n) &&
      a->planar == b->planar && a->matrix == b->matrix && a->full_range == b->full_range &&
      a->cosited_x == b->cosited_x && a->cosited_y == b->cosited_y &&
      a->interlaced == b->interlaced && a->orientation == b->orientation &&
      a->pixel_aspect == b->pixel_aspect && a->white == b->white && a->holds_rgb == b->holds_rgb &&
      a->group == b->group && gst_cuda_ops_encoding_equal (&a->encoding, &b->encoding) &&
      gst_cuda_ops_hdr_equal (&a->hdr, &b->hdr) &&
      (a->video ||
          (gst_cuda_ops_look_equal (&a->look, &b->look) &&
              memcmp (a->pattern, b->pattern, sizeof a->pattern) == 0 &&
              memcmp (a->dimensions, b->dimensions, sizeof a->dimensions) == 0));
}

static gboolean
has_padding (const GstCudaOpsLayout *self)
{
  return self->video && self->family == GST_CUDA_OPS_FAMILY_RGB && self->channels == 3 &&
      self->video->pixel_stride[0] == 4 && self->video->depth[0] == 8;
}

guint
gst_cuda_ops_layout_n_components (const GstCudaOpsLayout *self)
{
  return self->channels + has_padding (self);
}

guint
gst_cuda_ops_layout_n_colours (const GstCudaOpsLayout *self)
{
  return self->channels - (self->video && GST_VIDEO_FORMAT_INFO_HAS_ALPHA (self->video));
}

gboolean
gst_cuda_ops_layout_pairs_pixels (const GstCudaOpsLayout *self)
{
  return self->video && self->video->n_planes == 1 && self->video->w_sub[1] > 0;
}

GstCudaOpsComponent
gst_cuda_ops_layout_component (const GstCudaOpsLayout *self, guint index)
{
  const GstVideoFormatInfo *video = self->video;
  guint size = gst_cuda_ops_encoding_size (&self->encoding);
  GstCudaOpsComponent component = { .offset = (gint64) index * size,
    .step = self->channels * size };

  if (self->planar && gst_cuda_ops_layout_has_frames (self))
    return (GstCudaOpsComponent){ 0, (gint64) index * self->strides[0] * self->height,
      self->strides[0], size };
  if (self->planar)
    return (GstCudaOpsComponent){ index, component.offset * (gint64) self->width, .step = size };

  if (video && index == video->n_components) {
    /* Padding has the one of the offsets 0 to 3 that the colours leave. */
    component.offset = 6 - (video->poffset[0] + video->poffset[1] + video->poffset[2]);
    component.step = 4;
  } else if (video) {
    component.plane = video->plane[index];
    component.offset = (gint64) gst_cuda_ops_video_format_place (video, index) * size;
    component.step = video->pixel_stride[index];
    component.x_shift = video->w_sub[index];
    component.y_shift = video->h_sub[index];
  }
  component.offset += (gint64) self->offsets[component.plane];
  component.stride = self->strides[component.plane];
  return component;
}

static gboolean
component_fits (const GstCudaOpsLayout *self, guint index, gsize size)
{
  GstCudaOpsComponent component = gst_cuda_ops_layout_component (self, index);
  gint64 last_row = (gint64) ((self->height - 1) >> component.y_shift) * component.stride;
  guint64 width =
      gst_cuda_ops_layout_pairs_pixels (self) ? GST_ROUND_UP_2 (self->width) : self->width;
  gint64 row = self->group ? (gint64) gst_cuda_ops_layout_row_bytes (self)
                           : (gint64) ((width - 1) >> component.x_shift) * component.step +
          gst_cuda_ops_encoding_size (&self->encoding);

  return (self->height == 1 || ABS ((gint64) component.stride) >= row) &&
      component.offset + MIN (last_row, 0) >= 0 &&
      component.offset + MAX (last_row, 0) + row <= (gint64) size;
}

static gboolean
take_meta (GstCudaOpsLayout *self, const GstVideoMeta *meta, gsize size)
{
  guint n_planes = gst_cuda_ops_layout_n_planes (self);
  /* Grey of another depth has no format that a meta could name. */
  gboolean has_format =
      self->video && !(gst_cuda_ops_layout_has_counts (self) && self->encoding.depth);

  if (meta->width < self->width || meta->height < self->height ||
      (has_format && (meta->format != self->video->format || meta->n_planes != n_planes)))
    return FALSE;

  for (guint i = 0; i < n_planes; i++) {
    if (meta->offset[i] > size || ABS ((gint64) meta->stride[i]) > G_MAXINT / 2)
      return FALSE;
    self->offsets[i] = meta->offset[i];
    self->strides[i] = meta->stride[i];
  }
  for (guint i = 0; i < gst_cuda_ops_layout_n_components (self); i++) {
    if (!component_fits (self, i, size))
      return FALSE;
  }
  self->size = size;
  return TRUE;
}

/* v4l2src gives Bayer and grey with the driver's row length and no meta, so the size has to tell.
 * Fails if the rows may be padded, but not by how much. */
static gboolean
find_stride (GstCudaOpsLayout *self, gsize size)
{
  gsize row = gst_cuda_ops_layout_row_bytes (self);
  gsize stride = size / self->height;

  if (size % self->size == 0)
    return TRUE;
  if (size % self->height == 0 && stride >= row && stride <= G_MAXINT / 2 &&
      (stride == row || stride == GST_ROUND_UP_4 (row) || stride == GST_ROUND_UP_8 (row) ||
          stride % ROW_ALIGNMENT == 0)) {
    self->strides[0] = (gint) stride;
    self->size = size;
    return TRUE;
  }
  /* Much more than a packed frame is likely one of another packing. */
  if (self->group)
    return size % self->height != 0 && size < self->size + PAGE_BYTES;
  return size % PAGE_BYTES != 0 || size < self->size + PAGE_BYTES || size % self->strides[0] == 0;
}

static gboolean
fits_without_meta (GstCudaOpsLayout *self, gsize size)
{
  if (self->family == GST_CUDA_OPS_FAMILY_TENSOR)
    return size == self->size;
  if (gst_cuda_ops_layout_has_counts (self) && !find_stride (self, size))
    return FALSE;

  /* Two frames in one buffer are as wrong as half of one, but drivers do round sizes up. */
  return size >= self->size && size - self->size < self->size;
}

static gchar *
describe_cutter (const GstCudaOpsLayout *self)
{
  g_autofree gchar *format = self->video ? g_ascii_strdown (self->video->name, -1) : NULL;

  if (!format || self->group)
    return g_strdup_printf ("blocksize=%" G_GSIZE_FORMAT " on the source", self->size);
  return g_strdup_printf ("rawvideoparse format=%s width=%" G_GUINT64_FORMAT " height=%u%s",
      g_strdelimit (format, "_", '-'), self->width, self->height,
      self->width % 8 ? " (it expects rows that are padded to 4 bytes; for others, set its "
                        "plane-strides, plane-offsets and frame-size)"
                      : "");
}

gboolean
gst_cuda_ops_layout_fit_buffer (GstCudaOpsLayout *self, GstBuffer *buffer, GError **error)
{
  const GstVideoMeta *meta = self->family == GST_CUDA_OPS_FAMILY_TENSOR || self->planar
      ? NULL
      : gst_buffer_get_video_meta (buffer);
  gsize size = gst_buffer_get_size (buffer);
  const gchar *or_packing = gst_cuda_ops_layout_has_counts (self) ? " or its pad's packing" : "";
  g_autofree gchar *shape = NULL;
  g_autofree gchar *cutter = NULL;
  g_autofree gchar *packing = !meta && gst_cuda_ops_layout_has_counts (self)
      ? gst_cuda_ops_layout_suggest_packing (self, size)
      : NULL;

  if (meta ? take_meta (self, meta, size) : !packing && fits_without_meta (self, size))
    return TRUE;

  shape = gst_cuda_ops_layout_describe (self);
  if (meta) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "got a buffer of %" G_GSIZE_FORMAT " bytes whose GstVideoMeta (%ux%u, stride %d) does not "
        "describe a frame of %s inside it. Correct the meta or the caps%s.",
        size, meta->width, meta->height, meta->stride[0], shape, or_packing);
    return FALSE;
  }

  cutter = describe_cutter (self);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "got a buffer of %" G_GSIZE_FORMAT " bytes, but a frame of %s has %" G_GSIZE_FORMAT
      ". %s%sCorrect the caps%s, or cut the stream into frames with %s.",
      size, shape, self->size, packing ? packing : "", packing ? ". " : "",
      packing ? "" : or_packing, cutter);
  return FALSE;
}

static gboolean
refuse_crop (const GstVideoCropMeta *crop, GError **error, const gchar *cause_and_remedy)
{
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "got a buffer whose GstVideoCropMeta (%ux%u at %u, %u) %s.", crop->width, crop->height,
      crop->x, crop->y, cause_and_remedy);
  return FALSE;
}

gboolean
gst_cuda_ops_layout_crop (GstCudaOpsLayout *self, const GstVideoCropMeta *crop, GError **error)
{
  GstCudaOpsLayout whole = *self;
  gboolean fits =
      MAX (MAX (crop->x, crop->y), MAX (crop->width, crop->height)) <= GST_CUDA_OPS_MAX_FRAME_SIDE;

  whole.width += crop->x;
  whole.height += crop->y;
  for (guint i = 0; fits && i < gst_cuda_ops_layout_n_components (self); i++)
    fits = component_fits (&whole, i, self->size);
  if (!fits)
    return refuse_crop (crop, error, "reaches outside the frame. Correct the meta");
  if (self->video ? gst_cuda_ops_layout_pairs_pixels (self) && crop->x % 2
                  : (crop->x | crop->y) % 2)
    return refuse_crop (crop, error, "splits pixels that belong together. Start it at even places");
  if (self->group && crop->x % self->group->pixels)
    return refuse_crop (crop, error, "splits packed pixels. Start it at a multiple of 4");

  for (guint i = 0; i < self->channels; i++) {
    const GstCudaOpsComponent part = gst_cuda_ops_layout_component (&whole, i);

    self->offsets[part.plane] = whole.offsets[part.plane] +
        (gint64) (crop->y >> part.y_shift) * part.stride +
        (self->group ? (gint64) crop->x / self->group->pixels * self->group->bytes
                     : (gint64) (crop->x >> part.x_shift) * part.step);
  }
  return TRUE;
}

gboolean
gst_cuda_ops_orientation_swaps_axes (GstVideoOrientationMethod turn)
{
  return turn == GST_VIDEO_ORIENTATION_90R || turn == GST_VIDEO_ORIENTATION_90L ||
      turn == GST_VIDEO_ORIENTATION_UL_LR || turn == GST_VIDEO_ORIENTATION_UR_LL;
}

GstCudaOpsLayout
gst_cuda_ops_layout_upright (const GstCudaOpsLayout *self)
{
  GstCudaOpsLayout upright = *self;

  if (gst_cuda_ops_orientation_swaps_axes (self->orientation)) {
    upright.width = self->height;
    upright.height = self->width;
  }
  return upright;
}

static const gchar *
samples_mismatch (const GstCudaOpsLayout *self, const GstCudaOpsLayout *main)
{
  if (gst_cuda_ops_layout_has_frames (self))
    return "Link the stream of frames to sink_0";
  if (main->array == GST_CUDA_OPS_ARRAY_FORTRAN && !self->array)
    return "That has begun in Fortran order, which only an array can match. Link it before the "
           "start";
  if (self->rate_n && main->rate_n && self->rate_n != main->rate_n)
    return "Put audioresample in front of it";
  return NULL;
}

static gboolean
same_size (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b)
{
  if (gst_cuda_ops_orientation_swaps_axes (a->orientation) !=
      gst_cuda_ops_orientation_swaps_axes (b->orientation))
    return a->width == b->height && a->height == b->width;
  return a->width == b->width && a->height == b->height;
}

static const gchar *
tensor_mismatch (const GstCudaOpsLayout *self, const GstCudaOpsLayout *main, gboolean any_size)
{
  if (self->pattern[0] && main->pattern[0] && strcmp (self->pattern, main->pattern) != 0)
    return "Bayer frames must have the same pattern";
  if (gst_cuda_ops_layout_is_2d (self) && gst_cuda_ops_layout_is_2d (main)) {
    if (any_size || same_size (self, main))
      return NULL;
    return "A tensor's dimensions are channels:width:height. Set layout=planar on the pad of one "
           "that is width:height:channels, or scale=true on that of a picture of another size";
  }
  if (any_size ||
      memcmp (self->dimensions + 1, main->dimensions + 1,
          sizeof self->dimensions - sizeof self->dimensions[0]) == 0)
    return NULL;
  return "Tensors of more than three dimensions may differ only in the innermost. In cudaexpr, a "
         "batch on sink_0 may also meet one picture";
}

/* An array may be broadcast along a side of 1. */
static gboolean
fills_size (const GstCudaOpsLayout *self, const GstCudaOpsLayout *main)
{
  const GstCudaOpsLayout wanted = gst_cuda_ops_layout_upright (main);

  return (self->width == wanted.width || (self->broadcast_axes && self->width == 1)) &&
      (self->height == wanted.height || (self->broadcast_axes && self->height == 1));
}

static const gchar *
raw_frame_mismatch (const GstCudaOpsLayout *self, const GstCudaOpsLayout *main, gboolean any_size)
{
  gboolean guessed = self->inherits_channels && self->channels > 1;

  if ((!any_size && !fills_size (self, main)) || (guessed && self->channels != main->channels))
    return "A raw frame that is held cannot follow a change of shape; restart the pipeline";
  if (guessed && main->video && gst_cuda_ops_video_format_is_subsampled (main->video))
    return "Beside a subsampled format, say how many values a pixel of a raw input has: set "
           "channels=1 or channels=3 on its pad";
  if (self->strides[0] == G_MAXINT)
    return "A row must be shorter than 2 GiB; use a smaller sample-type";
  return NULL;
}

const gchar *
gst_cuda_ops_layout_mismatch (
    const GstCudaOpsLayout *self, const GstCudaOpsLayout *main, gboolean any_size)
{
  if (!gst_cuda_ops_layout_has_frames (main))
    return samples_mismatch (self, main);
  if (!gst_cuda_ops_layout_has_frames (self))
    return "Samples and frames cannot be combined, but cudaexpr can read the samples as a table, "
           "b(u)";
  if (self->batch && self->batch != main->batch)
    return "A batch that is held cannot follow a change of shape; restart the pipeline";
  if (self->family == GST_CUDA_OPS_FAMILY_RAW)
    return raw_frame_mismatch (self, main, any_size);
  if (self->family == GST_CUDA_OPS_FAMILY_TENSOR || main->family == GST_CUDA_OPS_FAMILY_TENSOR)
    return tensor_mismatch (self, main, any_size);
  if (!any_size && !same_size (self, main))
    return self->video ? "Put videoscale in front of it, or set scale=true on its pad"
                       : "Bayer frames must have the same size, unless the formula reads this one "
                         "by place, as in b(x, y)";
  if (self->family == GST_CUDA_OPS_FAMILY_GRAY || strcmp (self->pattern, main->pattern) == 0)
    return NULL;
  if (main->video)
    return "Put `bayer2rgb ! videoconvert` in front of it";
  return self->video ? "Put `videoconvert ! video/x-raw,format=GRAY8` in front of it"
                     : "Bayer frames must have the same pattern";
}

gchar *
gst_cuda_ops_layout_describe (const GstCudaOpsLayout *self)
{
  const gchar *type = gst_cuda_ops_samples[self->encoding.type].name;
  const gchar *plural = self->channels == 1 ? "" : "s";
  GString *text = g_string_new (NULL);

  switch (self->family) {
    case GST_CUDA_OPS_FAMILY_AUDIO:
      g_string_printf (text, "%s audio with %u channel%s at %d Hz", self->audio->name,
          self->channels, plural, self->rate_n);
      return g_string_free (text, FALSE);
    case GST_CUDA_OPS_FAMILY_TENSOR:
      g_string_printf (text, "%s tensors of ", type);
      for (guint i = 0; i < (self->batch ? 3 : gst_cuda_ops_layout_rank (self)); i++)
        g_string_append_printf (text, i ? ":%u" : "%u", self->dimensions[i]);
      if (self->batch)
        g_string_append_printf (text, ":%u", self->batch);
      return g_string_free (text, FALSE);
    case GST_CUDA_OPS_FAMILY_RAW:
      g_string_printf (text, "raw %s with %u channel%s", type, self->channels, plural);
      break;
    case GST_CUDA_OPS_FAMILY_BAYER:
      g_string_printf (text, "%s Bayer", self->pattern);
      break;
    default:
      g_string_printf (text, "%s video", self->video->name);
      break;
  }
  if (self->group)
    g_string_append_printf (text, " packed in %u bits", self->group->depth);
  if (gst_cuda_ops_layout_has_frames (self))
    g_string_append_printf (text, " at %" G_GUINT64_FORMAT "x%u", self->width, self->height);
  if (gst_cuda_ops_layout_upright (self).width != self->width) {
    g_string_append_printf (text,
        ", which its image-orientation tag turns to %ux%" G_GUINT64_FORMAT, self->height,
        self->width);
  }
  return g_string_free (text, FALSE);
}
