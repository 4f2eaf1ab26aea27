/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For emit=last: holds the newest frame back until another replaces it, or the stream ends. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* All zeros holds nothing. */
typedef struct {
  GstBuffer *frame;
  GstEvent *segment; /* came after @frame, and is sent only if another frame follows */
} GstCudaOpsFinale;

void gst_cuda_ops_finale_clear (GstCudaOpsFinale *self);

/* Takes @frame, and sends a gap on @src in its place. */
void gst_cuda_ops_finale_hold (GstCudaOpsFinale *self, GstPad *src, GstBuffer *frame);

/* Whether @event must wait for the next frame, because the one that is held would not fit it. */
gboolean gst_cuda_ops_finale_postpones (GstCudaOpsFinale *self, GstEvent *event);

G_END_DECLS
