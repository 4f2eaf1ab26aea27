/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npy-layout.h"

#include <string.h>

#include "npy-frames.h"

#define refuse gst_cuda_ops_npy_refuse

#define HEADER_FIELD "cudaops-header"
#define SIZE_FIELD "cudaops-header-size"

/* As rawvideoparse has it. */
#define USUAL_FRAME_RATE 25

GstCaps *
gst_cuda_ops_npy_header_to_caps (const GstCudaOpsNpyHeader *self, gsize size)
{
  g_autoptr (GstBuffer) copy = gst_buffer_new_allocate (NULL, sizeof *self, NULL);

  gst_buffer_fill (copy, 0, self, sizeof *self);
  return gst_caps_new_simple (GST_CUDA_OPS_MEDIA_TYPE_NPY, HEADER_FIELD, GST_TYPE_BUFFER, copy,
      SIZE_FIELD, G_TYPE_UINT, (guint) size, NULL);
}

gsize
gst_cuda_ops_npy_header_from_caps (GstCudaOpsNpyHeader *self, const GstCaps *caps)
{
  g_autoptr (GstBuffer) copy = NULL;
  guint size;

  if (!caps || gst_caps_get_size (caps) == 0 ||
      !gst_structure_get (gst_caps_get_structure (caps, 0), HEADER_FIELD, GST_TYPE_BUFFER, &copy,
          SIZE_FIELD, G_TYPE_UINT, &size, NULL))
    return 0;
  gst_buffer_extract (copy, 0, self, sizeof *self);
  return size;
}

GstCaps *
gst_cuda_ops_arrangement_to_caps (const GstCudaOpsArrangement *self, gboolean passes)
{
  GstCudaOpsNpyHeader header = passes ? self->main : self->result;

  header.fortran = self->common.fortran && gst_cuda_ops_npy_header_has_order (&header);
  return gst_cuda_ops_npy_header_to_caps (&header, sizeof header);
}

static gboolean
init_samples (
    GstCudaOpsLayout *self, const GstCudaOpsNpyHeader *header, guint64 channels, GError **error)
{
  if (channels < 1 || channels > GST_CUDA_OPS_MAX_CHANNELS) {
    return refuse (error, header, ", but a stream has from 1 to %d channels. Save x.ravel()",
        GST_CUDA_OPS_MAX_CHANNELS);
  }
  gst_cuda_ops_layout_init_raw (self, header->encoding.type, channels, NULL);
  self->encoding = header->encoding;
  self->array = GST_CUDA_OPS_ARRAY_PLAIN;
  return TRUE;
}

static gboolean
read_among_arrays (GstCudaOpsLayout *self, const GstCudaOpsNpyHeader *header,
    const GstCudaOpsNpyUse *use, GError **error)
{
  GstCudaOpsArrayPlace place;

  if (!gst_cuda_ops_arrangement_place (use->arrangement, header, use->channels, &place, error) ||
      !init_samples (self, header, place.channels, error))
    return FALSE;
  self->broadcast_axes = place.broadcast_axes;
  self->is_scalar = header->rank == 0;
  self->is_whole = use->arrangement->kind == GST_CUDA_OPS_ARRANGED_AS_WHOLE;
  gst_cuda_ops_arrangement_dimensions (use->arrangement, self->dimensions);
  return TRUE;
}

static gboolean
read_main (GstCudaOpsLayout *self, const GstCudaOpsNpyHeader *header, const GstCudaOpsNpyUse *use,
    GError **error)
{
  const GstCudaOpsArrangement *arrangement = use->arrangement;
  const guint64 last = gst_cuda_ops_npy_header_last_axis (&arrangement->common);

  if (arrangement->kind == GST_CUDA_OPS_ARRANGED_AS_PICTURES)
    return gst_cuda_ops_layout_from_npy_pictures (self, header, use, error);
  if (arrangement->has_channels && (last < 1 || last > GST_CUDA_OPS_MAX_CHANNELS)) {
    if (arrangement->beside_audio)
      return refuse (error, header,
          ", but beside audio its last axis is channels. Save np.ascontiguousarray(x.T), or "
          "x.ravel()");
    return refuse (error, header,
        ", but a list, ch and [k] take a last axis of 1 to %d. Count with i, or set channels=1 on "
        "its pad for a list to add an axis",
        GST_CUDA_OPS_MAX_CHANNELS);
  }
  if (!read_among_arrays (self, header, use, error))
    return FALSE;

  self->reduced_axes = gst_cuda_ops_arrangement_reduced_axes (arrangement);
  if (arrangement->has_channels || arrangement->common.fortran)
    self->array = arrangement->has_channels ? GST_CUDA_OPS_ARRAY_ROWS : GST_CUDA_OPS_ARRAY_FORTRAN;
  return TRUE;
}

/* A single row is a vector. */
static gboolean
has_rows (const GstCudaOpsNpyHeader *header)
{
  return gst_cuda_ops_npy_header_count (header) > gst_cuda_ops_npy_header_last_axis (header);
}

/* Beside bare samples the axes mean nothing. Elsewhere the last of several is the channels. */
static guint64
count_channels (const GstCudaOpsNpyHeader *header, const GstCudaOpsNpyUse *use)
{
  guint64 last = gst_cuda_ops_npy_header_last_axis (header);

  if (use->channels)
    return use->channels;
  if (!use->is_table && use->main->family == GST_CUDA_OPS_FAMILY_RAW)
    return header->rank > 1 && last == use->main->channels ? last : 1;
  return has_rows (header) ? last : 1;
}

static GstCudaOpsLook
find_look (const GstCudaOpsNpyHeader *header)
{
  const guint64 *shape = header->shape;

  if (header->rank == 4 && shape[0] > 1 && shape[1] == shape[0] && shape[2] == shape[0] &&
      shape[3] == 3 && gst_cuda_ops_samples[header->encoding.type].is_float)
    return (GstCudaOpsLook){ GST_CUDA_OPS_LOOK_PART (0), GST_CUDA_OPS_LOOK_PART (shape[0]) };
  return header->look;
}

/* As a table, or beside audio or bare samples. */
static gboolean
read_run (GstCudaOpsLayout *self, const GstCudaOpsNpyHeader *header, const GstCudaOpsNpyUse *use,
    GError **error)
{
  if (!use->is_table && use->main->family == GST_CUDA_OPS_FAMILY_AUDIO && header->rank == 2 &&
      header->shape[0] == use->main->channels && header->shape[0] > 1 &&
      header->shape[1] > header->shape[0])
    return refuse (error, header, ", with its channels first. Save np.ascontiguousarray(x.T)");
  if (!init_samples (self, header, count_channels (header, use), error))
    return FALSE;
  if (use->is_table && self->channels == 3)
    self->look = find_look (header);
  if (!use->is_table && header->rank == 0)
    self->broadcast_axes = G_MAXUINT32;
  return TRUE;
}

static gboolean
read_axes (GstCudaOpsLayout *self, const GstCudaOpsNpyHeader *header, const GstCudaOpsNpyUse *use,
    GError **error)
{
  if (use->channels > 1 && gst_cuda_ops_npy_header_last_axis (header) != use->channels) {
    if (gst_cuda_ops_npy_header_count (header) % use->channels != 0)
      return refuse (error, header, ", but its pad has channels=%u. Leave that out", use->channels);
    return refuse (error, header, ", but its pad has channels=%u. Save x.reshape(-1, %u)",
        use->channels, use->channels);
  }

  if (use->is_table)
    return read_run (self, header, use, error);
  if (!use->main)
    return read_main (self, header, use, error);
  if (gst_cuda_ops_layout_has_frames (use->main))
    return gst_cuda_ops_layout_from_npy_beside_frames (self, header, use, error);
  return (use->arrangement ? read_among_arrays : read_run) (self, header, use, error);
}

/* Gives an array of C×H×W, after an optional count, the shape of the same frames as H×W×C. */
static void
move_channels_last (GstCudaOpsNpyHeader *self, GstCudaOpsNpyUse *use)
{
  guint64 *frame = self->shape + self->rank - 3;
  const guint64 channels = frame[0];

  frame[0] = frame[1];
  frame[1] = frame[2];
  frame[2] = channels;
  use->channels = use->channels ? use->channels : MIN (channels, G_MAXUINT);
}

gboolean
gst_cuda_ops_layout_from_npy (GstCudaOpsLayout *self, const GstCudaOpsNpyHeader *header,
    const GstCudaOpsNpyUse *use, GError **error)
{
  const gboolean in_fortran =
      !use->is_table && use->arrangement && use->arrangement->common.fortran;
  GstCudaOpsNpyHeader interleaved = *header;
  GstCudaOpsNpyUse own = *use;

  if (use->planar && header->rank >= 3)
    move_channels_last (&interleaved, &own);
  if (!read_axes (self, &interleaved, &own, error) ||
      (use->planar && !self->planar && !gst_cuda_ops_layout_make_planar (self, error)))
    return FALSE;
  self->states_channels = use->channels == self->channels;
  self->transposed = header->fortran != in_fortran && gst_cuda_ops_npy_header_has_order (header) &&
      gst_cuda_ops_npy_header_count (header) > 0;
  return TRUE;
}

/* The height and the width of @output take the place of those in @header, and of its channels. */
static void
replace_pictures (
    GstCudaOpsNpyHeader *header, const GstCudaOpsLayout *output, const GstCudaOpsLayout *main)
{
  const gboolean has_channels = main->array == GST_CUDA_OPS_ARRAY_ROWS;
  const guint64 *own = header->shape + header->rank - 2 - (has_channels && !main->planar);
  const guint64 size[] = { own[0] ? output->height : 0, own[1] ? output->width : 0 };

  header->rank -= has_channels;
  memcpy (header->shape + header->rank - 2, size, sizeof size);
}

GstCudaOpsNpyHeader
gst_cuda_ops_npy_header_for_output (const GstCudaOpsLayout *output, const GstCudaOpsLayout *main,
    const GstCudaOpsNpyHeader *main_header)
{
  GstCudaOpsNpyHeader header = { .rank = 1 };

  if (main_header) {
    header = *main_header;
    if (gst_cuda_ops_layout_has_frames (main))
      replace_pictures (&header, output, main);
    else
      header.rank -= main->array == GST_CUDA_OPS_ARRAY_ROWS;
  } else if (gst_cuda_ops_layout_has_frames (output)) {
    if (main->batch)
      header.shape[header.rank++] = main->batch;
    for (guint i = MAX (gst_cuda_ops_layout_rank (output), 3) - 1; i > 0; i--)
      header.shape[header.rank++] = output->dimensions[i];
  }
  header.encoding = (GstCudaOpsEncoding){ output->encoding.type, output->encoding.swapped };

  /* The channels are innermost, and in Fortran order that is the first axis. */
  if (output->channels > 1 || output->planar || output->array == GST_CUDA_OPS_ARRAY_ROWS ||
      (main->array == GST_CUDA_OPS_ARRAY_ROWS && main->states_channels && main->channels == 1)) {
    guint place = header.fortran ? 0 : output->planar ? header.rank - 2 : header.rank;

    memmove (header.shape + place + 1, header.shape + place,
        (header.rank++ - place) * sizeof header.shape[0]);
    header.shape[place] = output->channels;
  }
  return header;
}

gboolean
gst_cuda_ops_caps_want_frames (const GstCaps *caps, gint *rate_n, gint *rate_d)
{
  g_autoptr (GstCaps) bytes = gst_caps_from_string (
      GST_CUDA_OPS_MEDIA_TYPE_NPY "; " GST_CUDA_OPS_MEDIA_TYPE_RAW "; video/x-unaligned-raw");

  for (guint i = 0; i < gst_caps_get_size (caps) && !gst_caps_can_intersect (caps, bytes); i++) {
    g_autoptr (GstStructure) wanted = gst_structure_copy (gst_caps_get_structure (caps, i));

    if (!gst_structure_has_name (wanted, "video/x-raw") &&
        !gst_cuda_ops_structure_is_tensor (wanted))
      continue;
    *rate_n = USUAL_FRAME_RATE;
    *rate_d = 1;
    if (gst_structure_has_field (wanted, "framerate")) {
      gst_structure_fixate_field_nearest_fraction (wanted, "framerate", USUAL_FRAME_RATE, 1);
      gst_structure_get_fraction (wanted, "framerate", rate_n, rate_d);
    }
    return TRUE;
  }
  return FALSE;
}
