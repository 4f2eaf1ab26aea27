/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a file says about itself, and GStreamer's decoders overlook or get wrong. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct {
  const gchar *orientation; /* the image-orientation tag for its Exif data; NULL if it is upright */
  gboolean has_chroma; /* of which jpegdec keeps only 4:2:0, and unsmoothed */
  gboolean has_deep_colour; /* whose alpha pngdec moves; older versions mix up its channels */
  gboolean has_more_pictures; /* than the first, which is all that a decoder gives */
  gboolean is_full_range; /* which qtdemux may label as limited */
  gboolean is_cut_short; /* where it ends with no complaint */
  gboolean ends_in_header; /* which wavparse 1.14 plays as samples */
} CudaOpsQuirks;

/* @bytes are a file of the media @type, or with no @is_whole only its opening. */
CudaOpsQuirks cudaops_find_quirks (const gchar *type, GBytes *bytes, gboolean is_whole);

G_END_DECLS
