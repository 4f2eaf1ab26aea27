/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the processor does about batches. It lines up all the frames of a job by source, so that a
 * back end need only take the same item of each. */

#pragma once

#include "work.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsBatcher GstCudaOpsBatcher;

GstCudaOpsBatcher *gst_cuda_ops_batcher_new (GstCudaOpsBackend *backend);
void gst_cuda_ops_batcher_free (GstCudaOpsBatcher *self);

/* As gst_cuda_ops_frame_detach(). */
void gst_cuda_ops_batcher_detach (GstCudaOpsBatcher *self);

/* Puts frames into @work whose items belong together, and gives its output such items. They last
 * until gst_cuda_ops_batcher_end_work(), which is due also after a failure. */
gboolean gst_cuda_ops_batcher_begin_work (
    GstCudaOpsBatcher *self, guint32 previous_pads, GstCudaOpsWork *work, GError **error);
void gst_cuda_ops_batcher_end_work (GstCudaOpsBatcher *self);

/* Starts @job, whose output is a batch, with the `last` of each source if it @uses_last. */
gboolean gst_cuda_ops_batcher_run (GstCudaOpsBatcher *self, GstCudaOpsExecutable *executable,
    const GstCudaOpsJob *job, gboolean uses_last, GstCudaOpsTask *task, GError **error);

G_END_DECLS
