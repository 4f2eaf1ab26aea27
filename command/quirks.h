/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a file says about itself, and GStreamer's decoders overlook or get wrong. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct {
  const gchar *orientation; /* the image-orientation tag for its Exif data; NULL if it is upright */
  gboolean has_fine_chroma; /* of which jpegdec would keep only 4:2:0 */
} CudaOpsJpegFacts;

CudaOpsJpegFacts cudaops_jpeg_examine (GBytes *opening);

gboolean cudaops_gif_is_animated (GBytes *opening);

/* With 16-bit colour, pngdec moves alpha by a pixel, and older versions mix up the channels. */
gboolean cudaops_png_is_scrambled (GBytes *opening);

typedef struct {
  gboolean is_full_range; /* which qtdemux may label as limited */
  gboolean is_cut_short; /* where it ends with no complaint */
} CudaOpsMp4Facts;

CudaOpsMp4Facts cudaops_mp4_examine (const gchar *path);

G_END_DECLS
