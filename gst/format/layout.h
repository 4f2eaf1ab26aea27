/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a stream's caps say about its shape and about where each sample lies. */

#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include "family.h"
#include "hdr.h"
#include "look.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_FRAME_SIDE 65536
#define GST_CUDA_OPS_MAX_FRAME_BYTES (G_GUINT64_CONSTANT (16) << 30)
#define GST_CUDA_OPS_MAX_BUFFER_BYTES (G_GUINT64_CONSTANT (64) << 30)
#define GST_CUDA_OPS_MAX_CHANNELS 65536
#define GST_CUDA_OPS_MAX_RANK 16
#define GST_CUDA_OPS_MAX_BATCH 1024
/* With no other clue, an innermost axis up to this long is channels. */
#define GST_CUDA_OPS_MAX_GUESSED_CHANNELS 4

#define GST_CUDA_OPS_FEATURE_CUDA_MEMORY "memory:CUDAMemory"
#define GST_CUDA_OPS_FEATURE_NVMM "memory:NVMM"
#define GST_CUDA_OPS_MEDIA_TYPE_RAW "application/octet-stream"
#define GST_CUDA_OPS_MEDIA_TYPE_NPY "application/x-npy"

/* Whether the samples are those of a .npy file, and then what its axes have become. */
typedef enum {
  GST_CUDA_OPS_ARRAY_NONE,
  GST_CUDA_OPS_ARRAY_PLAIN,
  GST_CUDA_OPS_ARRAY_FORTRAN, /* a run of samples, which is not in C order */
  GST_CUDA_OPS_ARRAY_ROWS, /* its channels are an axis: in a run of samples, the last */
} GstCudaOpsArray;

typedef enum {
  GST_CUDA_OPS_PACKING_NONE,
  GST_CUDA_OPS_PACKING_MSB,
  GST_CUDA_OPS_PACKING_MIPI,
  GST_CUDA_OPS_PACKING_GENICAM,
  GST_CUDA_OPS_PACKING_GIGE,
} GstCudaOpsPacking;

typedef struct _GstCudaOpsPixelGroup GstCudaOpsPixelGroup;

typedef struct {
  GstCudaOpsFamily family;
  GstCudaOpsEncoding encoding;
  guint channels; /* alpha counts, padding does not */
  gboolean planar; /* one channel after another; a frame's stride is that of one channel's rows */
  gboolean inherits_channels; /* raw: its pad names no count, so it took that of sink_0 */
  gboolean states_channels; /* its pad names that count, so they are more than an axis */
  gboolean guesses_type; /* raw: nothing names its type, so it is taken for float32 */
  gboolean brings_type; /* raw: the element before has named its type */
  gboolean brings_planes; /* a tensor is planar by the word of the element before, not of its pad */
  /* The pictures in each buffer of a tensor stream, or 0 if it is no batch. All else is of one of
   * them, except the @size of the stream itself. */
  guint batch;

  /* A stream without frames has a height of 0. A run of its samples is one row of @width. */
  guint64 width;
  guint height;
  gint rate_n, rate_d; /* samples or frames a second; 0/1 if unknown */
  GstCudaOpsArray array;

  const GstAudioFormatInfo *audio;
  const GstVideoFormatInfo *video; /* video/x-raw; everything else is packed in channel order */
  GstVideoColorMatrix matrix; /* between RGB and YUV; never UNKNOWN or RGB */
  gboolean full_range;
  GstCudaOpsHdr hdr;
  gboolean cosited_x, cosited_y; /* subsampled chroma lies on the first pixel, not in the middle */
  gboolean interlaced; /* even and odd rows are two fields */
  GstVideoOrientationMethod orientation; /* what turns it upright; never AUTO or CUSTOM */
  gfloat pixel_aspect; /* a pixel's width over its height; 0 stands for 1 */
  /* Of a tensor that one of these elements made from a picture: its full scale. Otherwise 0. */
  guint white;
  gboolean holds_rgb; /* such a tensor has R, G and B */
  gchar pattern[5]; /* Bayer */
  /* Unless NULL, the samples of an input are packed, and @encoding is what they unpack to. */
  const GstCudaOpsPixelGroup *group;
  /* Of a tensor, as if interleaved, or those that arrays broadcast to, where G_MAXUINT stands for
   * more. They are innermost first, and filled up with 1. */
  guint dimensions[GST_CUDA_OPS_MAX_RANK];
  guint32 broadcast_axes; /* of an array: a bit for each of those along which it is repeated */
  guint32
      reduced_axes; /* on sink_0: likewise those that only statistics have, and not the result */
  gboolean is_scalar; /* an array with no axes */
  gboolean is_whole; /* an array is all in one job, for the sake of a statistic */
  gboolean is_only; /* no other array follows those of sink_0 and its partners */
  gboolean transposed; /* its file has the other order, C or Fortran, than it is read in */
  GstCudaOpsLook look; /* of a table */

  /* The bytes of a frame, or of one sample of every channel. */
  gsize size;
  gsize offsets[GST_VIDEO_MAX_PLANES];
  gint strides[GST_VIDEO_MAX_PLANES];
} GstCudaOpsLayout;

/* The sample of pixel (x, y) is at offset + (y >> y_shift) * stride + (x >> x_shift) * step. */
typedef struct {
  guint plane;
  gint64 offset;
  gint stride;
  guint step;
  guint x_shift, y_shift;
} GstCudaOpsComponent;

static inline gboolean
gst_cuda_ops_layout_has_frames (const GstCudaOpsLayout *self)
{
  return self->height > 0;
}

/* Whether a result of @shape is a Bayer mosaic, as sink_0 with its layout @main is. */
static inline gboolean
gst_cuda_ops_shape_is_mosaic (const GstCudaOpsShape *shape, const GstCudaOpsLayout *main)
{
  return main->pattern[0] && shape->family == main->family && shape->channels == 1;
}

/* The pictures in each tensor of a result of @shape, or 0 if it is no batch. Those of NVMM are not
 * counted. */
static inline guint
gst_cuda_ops_shape_batch (const GstCudaOpsShape *shape, const GstCudaOpsLayout *main)
{
  return shape->n_crops > 0 ? shape->n_crops : main->batch;
}

static inline guint
gst_cuda_ops_layout_n_planes (const GstCudaOpsLayout *self)
{
  return self->video ? self->video->n_planes : 1;
}

/* The bits of a sample that are in use. */
static inline guint
gst_cuda_ops_layout_depth (const GstCudaOpsLayout *self)
{
  return self->encoding.depth ? self->encoding.depth
                              : 8 * gst_cuda_ops_encoding_size (&self->encoding);
}

/* Whether it has frames of just a width, a height and channels. The further dimensions of a tensor
 * fold into its height. */
gboolean gst_cuda_ops_layout_is_2d (const GstCudaOpsLayout *self);

/* The dimensions of a tensor, without the 1s at the end. */
guint gst_cuda_ops_layout_rank (const GstCudaOpsLayout *self);

/* Whether the channels of an array are its last axis because the formula speaks of that. */
static inline gboolean
gst_cuda_ops_layout_lends_last_axis (const GstCudaOpsLayout *self)
{
  return self->array == GST_CUDA_OPS_ARRAY_ROWS && !self->states_channels;
}

/* Whether it is an array that jobs read whole, rather than a run of it each. */
static inline gboolean
gst_cuda_ops_layout_is_held (const GstCudaOpsLayout *self)
{
  return !gst_cuda_ops_layout_has_frames (self) && (self->broadcast_axes || self->is_whole);
}

/* Whether they are equal in all but offsets, strides, size, frame rate, and the length of a run of
 * samples. */
gboolean gst_cuda_ops_layout_same_shape (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b);

/* Whether a stream with @caps, which may be NULL, is bare samples or .npy. */
gboolean gst_cuda_ops_caps_are_raw (const GstCaps *caps);

/* Whether its first bytes have to tell which. */
gboolean gst_cuda_ops_caps_may_be_file (const GstCaps *caps);

/* Reads NNStreamer's list of dimensions, which @value may hold as a string or a number. */
gboolean gst_cuda_ops_dimensions_parse (
    const GValue *value, guint dimensions[GST_CUDA_OPS_MAX_RANK]);

/* Reads caps that are not raw. Error messages read on from the name of a pad. */
gboolean gst_cuda_ops_layout_from_caps (
    GstCudaOpsLayout *self, const GstCaps *caps, GError **error);

/* Tightly packed samples in the shape of @main, or a plain run of them if that is NULL. 0 @channels
 * are those of @main, or else one. */
void gst_cuda_ops_layout_init_raw (GstCudaOpsLayout *self, GstCudaOpsSampleType type,
    guint channels, const GstCudaOpsLayout *main);

/* Takes a tensor of width:height:channels, or a raw frame, for one channel after another. Error
 * messages read on from the name of a pad. */
gboolean gst_cuda_ops_layout_make_planar (GstCudaOpsLayout *self, GError **error);

/* Takes the planes from @buffer's GstVideoMeta, if any, and checks that they lie inside it. */
gboolean gst_cuda_ops_layout_fit_buffer (GstCudaOpsLayout *self, GstBuffer *buffer, GError **error);

/* Moves the planes to the corner of @crop, whose size it has already. Error messages read on from
 * the name of a pad. */
gboolean gst_cuda_ops_layout_crop (
    GstCudaOpsLayout *self, const GstVideoCropMeta *crop, GError **error);

gboolean gst_cuda_ops_orientation_swaps_axes (GstVideoOrientationMethod turn);

/* A copy with the width and height that it has once it is turned upright. */
GstCudaOpsLayout gst_cuda_ops_layout_upright (const GstCudaOpsLayout *self);

/* Sets @orientation if the tag @event has one. */
void gst_cuda_ops_orientation_parse (GstEvent *event, GstVideoOrientationMethod *orientation);

/* NULL if @self can be an operand beside @main, or else what the user can do about it. With
 * @any_size their frames may differ in size. */
const gchar *gst_cuda_ops_layout_mismatch (
    const GstCudaOpsLayout *self, const GstCudaOpsLayout *main, gboolean any_size);

gchar *gst_cuda_ops_layout_describe (const GstCudaOpsLayout *self);

/* The components, counting the padding of a format like RGBx as a fourth. */
guint gst_cuda_ops_layout_n_components (const GstCudaOpsLayout *self);
GstCudaOpsComponent gst_cuda_ops_layout_component (const GstCudaOpsLayout *self, guint index);

/* The channels that are not alpha. */
guint gst_cuda_ops_layout_n_colours (const GstCudaOpsLayout *self);

/* Whether pixels come in twos, as in YUY2, so that a row of odd width has a spare luma sample. */
gboolean gst_cuda_ops_layout_pairs_pixels (const GstCudaOpsLayout *self);

/* For messages about samples where frames are needed. rawvideoparse has no formats of floats. */
#define GST_CUDA_OPS_FRAMING_REMEDY \
  "give it a .npy array of two or more axes, or cut a raw file into frames: set its source's " \
  "blocksize to " \
  "the bytes of one, and add caps like `other/tensor,type=float32,dimension=3:640:480`, for 3 " \
  "channels at 640x480"

#define GST_CUDA_OPS_STATISTIC_REMEDY \
  "Measure it first, as with report=\"peak = max(abs(a))\", and then give the number to expr in " \
  "params"

/* Whether caps name one tensor or several. */
static inline gboolean
gst_cuda_ops_structure_is_tensor (const GstStructure *structure)
{
  return g_str_has_prefix (gst_structure_get_name (structure), "other/tensor");
}

G_END_DECLS
