/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference for frames: a picture is a plain array of numbers, which is packed into buffers
 * and compared with them one sample at a time. It shares nothing with the plugin. */

#pragma once

#include <gst/video/video.h>

#include "rig.h"

/* A format is named by a string:
 *   "NV12"               video/x-raw
 *   "bayer:rggb12le"     video/x-bayer
 *   "tensor:float32:3"   other/tensor with 3 channels
 *   "tensors:uint8:1"    static other/tensors
 *   "raw:float32:3"      no caps, as array.tofile() writes it */
extern const gchar *const picture_video_formats[];
/* The rest of the video formats that the elements take. */
extern const gchar *const picture_rare_video_formats[];

typedef enum {
  PICTURE_VIDEO,
  PICTURE_BAYER,
  PICTURE_TENSOR,
  PICTURE_TENSORS,
  PICTURE_RAW
} Family;

typedef struct {
  Family family;
  gchar name[16]; /* the format in the caps, or the sample type */
  guint width, height;
  guint channels; /* alpha and padding too */
  gboolean alpha, padding; /* what the last channel is, if not colour */
  guint chroma_width, chroma_height; /* pixels that share one U and one V */

  const gchar *planes; /* what each plane holds, in memory order; NULL for component order */
  SampleType type;
  gboolean swapped; /* not in the machine's byte order */
  guint shift; /* unused low bits */
  gdouble highest; /* of a format that does not fill its type; else 0 */

  gdouble *values;
} Picture;

/* How a frame lies in a buffer. All but the first need a GstVideoMeta, so only video has them. */
typedef enum {
  PACKING_DEFAULT,
  PACKING_ODD, /* nothing is aligned, even to its sample size; planes are in reverse order */
  PACKING_ALIGNED, /* strides and offsets are multiples of 64 */
  PACKING_SPLIT, /* a GstMemory for each plane */
  N_PACKINGS
} Packing;

#define PICTURE_MAX_INPUTS 3

/* What a formula knows about one sample. */
typedef struct {
  gdouble a, b, c;
  guint x, y, ch;
} Point;

typedef gdouble (*Formula) (const Point *p);

/* Whether this GStreamer knows @format; prints a note if not. */
gboolean picture_format_exists (const gchar *format);

Picture *picture_new (const gchar *format, guint width, guint height);
Picture *picture_new_random (const gchar *format, guint width, guint height, guint seed);
/* Zeros, in the format and the size of @other. */
Picture *picture_new_like (const Picture *other);
void picture_free (Picture *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Picture, picture_free)

/* A picture of one channel gives it for every @ch. */
gdouble picture_get (const Picture *self, guint x, guint y, guint ch);
/* Rounds and saturates as the format demands. */
void picture_set (Picture *self, guint x, guint y, guint ch, gdouble value);

/* The picture in @format that @formula gives for @inputs, which may end early with NULL. Unless
 * @process_alpha is set, alpha and padding are those of the first input. */
Picture *picture_compute (const gchar *format, Formula formula,
    const Picture *const inputs[PICTURE_MAX_INPUTS], gboolean process_alpha);

/* Caps as a string, without a frame rate; NULL for raw. */
gchar *picture_caps (const Picture *self);
GstBuffer *picture_pack (const Picture *self, Packing packing);
Picture *picture_unpack (const gchar *format, guint width, guint height, GstBuffer *buffer);
/* The same into a picture that has the format and the size of the frame. */
void picture_read (Picture *self, GstBuffer *buffer);

/* Fails the test unless @caps describe @self. */
void picture_assert_caps (const Picture *self, const GstCaps *caps);
/* Fails the test unless @buffer holds exactly @self. @what goes into the message. */
void picture_assert_buffer (const Picture *self, GstBuffer *buffer, const gchar *what);
/* Fails the test unless all bytes of @buffer between the rows of @self are 0. */
void picture_assert_zero_padding (const Picture *self, GstBuffer *buffer);
