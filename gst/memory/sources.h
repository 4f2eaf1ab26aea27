/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latest frames of each source in a stream of batches. A muxer fills the slots of a batch as
 * frames arrive, so only the source tells which frames belong together, or follow each other. */

#pragma once

#include "frame.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsSources GstCudaOpsSources;

/* Makes an item independent of its batch. */
typedef gboolean (*GstCudaOpsKeepFunc) (gpointer user_data, GstCudaOpsFrame *item, GError **error);

GstCudaOpsSources *gst_cuda_ops_sources_new (GstCudaOpsKeepFunc keep, gpointer user_data);
void gst_cuda_ops_sources_free (GstCudaOpsSources *self);

/* Takes in @batch, unless it was the last. With @remember, the frames before its own stay known,
 * and @before is the batch that the stream had before it, or NULL. No older batch is held. */
gboolean gst_cuda_ops_sources_follow (GstCudaOpsSources *self, GstCudaOpsFrame *batch,
    GstCudaOpsFrame *before, gboolean remember, GError **error);

/* Lets go of the batch before the last, by keeping its frames. */
gboolean gst_cuda_ops_sources_keep_history (GstCudaOpsSources *self, GError **error);

/* A batch with, for each item of @main, the latest frame of the same source, or the @previous one.
 * Several frames of one source meet in their order. A source that has had no frame of @layout
 * reads as 0. */
GstCudaOpsFrame *gst_cuda_ops_sources_align (GstCudaOpsSources *self, const GstCudaOpsFrame *main,
    const GstCudaOpsLayout *layout, gboolean previous);

/* As gst_cuda_ops_frame_detach(). */
void gst_cuda_ops_sources_detach (GstCudaOpsSources *self);

G_END_DECLS
