/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings memory within reach of a kernel by the cheapest way that the memory policy allows. */

#pragma once

#include "copier.h"
#include "gst/memory/storage.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsBackend *backend;
  GstCudaOpsStream stream;
  GstCudaOpsCopier *copier; /* for that stream */
  GstCudaOpsTask *task; /* is given whatever must last until the stream has caught up */
  const GstCudaOpsFrame *fenced; /* an output that its fence guards instead, or NULL */
} GstCudaOpsTransfer;

/* Give the addresses at which later work on the stream can read or write @frame. @storage must be
 * cleared, also after a failure, and may be as soon as that work is queued. */
gboolean gst_cuda_ops_transfer_read_frame (const GstCudaOpsTransfer *self,
    const GstCudaOpsFrame *frame, GstCudaOpsStorage *storage, GError **error);
gboolean gst_cuda_ops_transfer_write_frame (const GstCudaOpsTransfer *self,
    const GstCudaOpsFrame *frame, GstCudaOpsStorage *storage, GError **error);

/* Follows that work for a written @frame: if kernels cannot reach it, queues the copy from where
 * they have written instead. */
gboolean gst_cuda_ops_transfer_write_back (const GstCudaOpsTransfer *self,
    const GstCudaOpsFrame *frame, const GstCudaOpsStorage *storage, GError **error);

/* Notes that @frame is written by the work up to @fence. */
gboolean gst_cuda_ops_transfer_written_frame (const GstCudaOpsTransfer *self,
    const GstCudaOpsFrame *frame, GstCudaOpsFence *fence, GError **error);

/* Makes @frame, which this stream will use many times, one piece of device memory that may be
 * kept. */
gboolean gst_cuda_ops_transfer_keep_frame (
    const GstCudaOpsTransfer *self, GstCudaOpsFrame *frame, GError **error);

G_END_DECLS
