/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the output a .npy file: a header first, and again at the end if the count has changed. */

#pragma once

#include "gst/format/npy.h"

G_BEGIN_DECLS

/* All zeros has written nothing. */
typedef struct {
  GstCudaOpsNpyHeader header;
  gsize header_size; /* 0 until it has been pushed */
  guint64 bytes; /* pushed after it; for the owner to count */
} GstCudaOpsNpyWriter;

/* Pushes a segment and @header on @src. If it has done so, it only checks that @header is the same.
 */
GstFlowReturn gst_cuda_ops_npy_writer_begin (
    GstCudaOpsNpyWriter *self, GstPad *src, const GstCudaOpsNpyHeader *header, GError **error);

/* Puts the count right. Gives a warning if downstream cannot seek for that, or else NULL. */
gchar *gst_cuda_ops_npy_writer_end (GstCudaOpsNpyWriter *self, GstPad *src);

G_END_DECLS
