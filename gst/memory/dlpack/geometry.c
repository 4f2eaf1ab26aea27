/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "geometry.h"

#include "gst/compat.h"
#include "gst/format/formats.h"
#include "gst/memory/domain.h"
#include "gst/memory/handover.h"

#define USE_CUDAEXPR "Put `cudaexpr expr=a colorspace=rgb output-layout=planar` before the sink"

GstCudaOpsDlType
gst_cuda_ops_dl_type (GstCudaOpsSampleType type)
{
  const GstCudaOpsSampleInfo *info = &gst_cuda_ops_samples[type];
  guint8 code = info->lowest < 0 ? GST_CUDA_OPS_DL_INT : GST_CUDA_OPS_DL_UINT;

  if (info->is_float)
    code = gst_cuda_ops_sample_type_is_complex (type) ? GST_CUDA_OPS_DL_COMPLEX
                                                      : GST_CUDA_OPS_DL_FLOAT;
  return (GstCudaOpsDlType){ code, 8 * info->size, 1 };
}

gboolean
gst_cuda_ops_dl_find_type (GstCudaOpsDlType wanted, GstCudaOpsSampleType *type)
{
  for (*type = 0; *type < GST_CUDA_OPS_N_SAMPLE_TYPES; ++*type) {
    const GstCudaOpsDlType ours = gst_cuda_ops_dl_type (*type);

    if (ours.code == wanted.code && ours.bits == wanted.bits && ours.lanes == wanted.lanes)
      return TRUE;
  }
  return FALSE;
}

gchar *
gst_cuda_ops_dl_describe_type (GstCudaOpsDlType type)
{
  static const gchar *const codes[] = { "int", "uint", "float", "handle", "bfloat", "complex",
    "bool" };

  return g_strdup_printf ("%s%s%u", type.lanes == 1 ? "" : "a vector of ",
      type.code < G_N_ELEMENTS (codes) ? codes[type.code] : "another kind of float", type.bits);
}

static gboolean
refuse (GError **error, const GstCudaOpsLayout *layout, const gchar *reason)
{
  g_autofree gchar *description = gst_cuda_ops_layout_describe (layout);

  return gst_cuda_ops_handover_refuse (
      error, "No single tensor can describe this sample of %s: %s.", description, reason);
}

/* Until finish(), strides are in bytes. */
static void
add_axis (GstCudaOpsTensorGeometry *self, guint64 length, gint64 stride)
{
  self->shape[self->rank] = (gint64) length;
  self->strides[self->rank++] = stride;
}

static gint64
element_size (const GstCudaOpsTensorGeometry *self)
{
  return gst_cuda_ops_samples[self->type].size;
}

static gboolean
finish (GstCudaOpsTensorGeometry *self, const GstCudaOpsLayout *layout, GError **error)
{
  gint64 size = element_size (self);

  for (gint i = 0; i < self->rank; i++) {
    if (self->strides[i] < 0 || self->strides[i] % size != 0 || self->offset % size != 0)
      return refuse (
          error, layout, "its rows or planes run backwards or are misaligned. " USE_CUDAEXPR);
    self->strides[i] /= size;
  }
  return TRUE;
}

/* As many as the caps spell out, so that 3:640:480:1 keeps the axis of its batch. */
static gint
count_dimensions (const GstCaps *caps)
{
  const GstStructure *structure = gst_caps_get_structure (caps, 0);
  const gchar *text = gst_structure_get_string (
      structure, gst_structure_has_name (structure, "other/tensors") ? "dimensions" : "dimension");
  g_auto (GStrv) parts = g_strsplit (text ? text : "1", ":", GST_CUDA_OPS_MAX_RANK);
  gint rank = 0;

  while (parts[rank] && g_ascii_strtoull (parts[rank], NULL, 10) > 0)
    rank++;
  return rank;
}

static void
add_tensor_axes (
    GstCudaOpsTensorGeometry *self, const GstCudaOpsLayout *layout, const GstCaps *caps)
{
  gint64 stride = (gint64) layout->size;

  for (gint i = count_dimensions (caps) - 1; i >= 0; i--) {
    stride /= layout->dimensions[i];
    add_axis (self, layout->dimensions[i], stride);
  }
}

static gboolean
add_picture_axes (GstCudaOpsTensorGeometry *self, const GstCudaOpsLayout *layout, GError **error)
{
  const GstVideoFormatInfo *video = layout->video;
  guint n_planes = video ? video->n_planes : 1;
  gint64 size = element_size (self), step = video ? video->pixel_stride[0] : size;
  gint64 gap = (gint64) (layout->offsets[1] - layout->offsets[0]);

  if (video && gst_cuda_ops_video_format_is_subsampled (video))
    return refuse (error, layout, "its chroma is smaller than its luma. " USE_CUDAEXPR);
  for (guint i = 1; i < n_planes; i++) {
    if (n_planes != video->n_components || layout->strides[i] != layout->strides[0] ||
        (gint64) (layout->offsets[i] - layout->offsets[i - 1]) != gap)
      return refuse (error, layout, "its planes differ in shape or spacing. " USE_CUDAEXPR);
  }

  self->offset = layout->offsets[0];
  if (n_planes > 1)
    add_axis (self, n_planes, gap);
  add_axis (self, layout->height, layout->strides[0]);
  add_axis (self, layout->width, step);
  if (n_planes == 1)
    add_axis (self, step / size, size);
  return TRUE;
}

static gboolean
add_audio_axes (GstCudaOpsTensorGeometry *self, const GstCudaOpsLayout *layout, GstBuffer *buffer,
    GError **error)
{
  guint channels = layout->channels;
  gint64 size = element_size (self), gap = 0;
  gsize bytes;

  if (!gst_cuda_ops_compat_audio_planes_fit (buffer, channels, layout->size, &bytes))
    return refuse (error, layout, "it does not hold whole samples. Correct the caps");
  if (!layout->planar) {
    add_axis (self, bytes / layout->size, (gint64) layout->size);
    add_axis (self, channels, size);
    return TRUE;
  }

  self->offset = gst_cuda_ops_compat_audio_plane_offset (buffer, 0, channels);
  for (guint i = 1; i < channels; i++) {
    gint64 distance =
        (gint64) (gst_cuda_ops_compat_audio_plane_offset (buffer, i, channels) - self->offset);

    gap = i == 1 ? distance : gap;
    if (distance != i * gap)
      return refuse (error, layout, "its planes are unevenly spaced. Ask for layout=interleaved");
  }
  add_axis (self, channels, gap);
  add_axis (self, bytes / layout->size, size);
  return TRUE;
}

static gboolean
read_layout (GstCudaOpsLayout *layout, const GstCaps *caps, GstBuffer *buffer, GError **error)
{
  if (gst_cuda_ops_domain_for_caps (caps)->open) {
    return gst_cuda_ops_handover_refuse (error,
        "No single tensor can describe a sample in %s memory. " USE_CUDAEXPR
        ", with output-memory=device.",
        gst_cuda_ops_domain_for_caps (caps)->name);
  }
  if (!gst_cuda_ops_layout_from_caps (layout, caps, error) ||
      (gst_cuda_ops_layout_has_frames (layout) &&
          !gst_cuda_ops_layout_fit_buffer (layout, buffer, error))) {
    g_prefix_error (error, "No single tensor can describe this sample: the conversion ");
    return FALSE;
  }
  if (layout->group)
    return refuse (error, layout, "DLPack has no packed pixels. " USE_CUDAEXPR);
  return (!layout->encoding.swapped && !layout->encoding.packed) ||
      refuse (error, layout,
          "DLPack has no type of 3 bytes or in the other byte order. Set output-type=float32");
}

gboolean
gst_cuda_ops_tensor_geometry_from_sample (
    GstCudaOpsTensorGeometry *self, GstSample *sample, GError **error)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  const GstCaps *caps = gst_sample_get_caps (sample);
  GstCudaOpsLayout layout = { 0 };

  *self = (GstCudaOpsTensorGeometry){ .type = GST_CUDA_OPS_UINT8 };
  if (!buffer || gst_buffer_get_size (buffer) == 0)
    return gst_cuda_ops_handover_refuse (error, "The sample has no data. Pull the next one.");
  if (gst_cuda_ops_caps_are_raw (caps)) {
    add_axis (self, gst_buffer_get_size (buffer), 1);
    return TRUE;
  }
  if (!read_layout (&layout, caps, buffer, error))
    return FALSE;

  self->type = layout.encoding.type;
  if (layout.family == GST_CUDA_OPS_FAMILY_TENSOR)
    add_tensor_axes (self, &layout, caps);
  else if (layout.family == GST_CUDA_OPS_FAMILY_AUDIO
          ? !add_audio_axes (self, &layout, buffer, error)
          : !add_picture_axes (self, &layout, error))
    return FALSE;
  return finish (self, &layout, error);
}

gint
gst_cuda_ops_tensor_geometry_count_padded_axes (const GstCudaOpsTensorGeometry *self)
{
  gint count = self->rank;

  for (gint64 run = 1; count > 0; run *= self->shape[--count]) {
    if (self->shape[count - 1] > 1 && self->strides[count - 1] != run)
      break;
  }
  return count;
}
