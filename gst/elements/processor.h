/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a formula over one set of frames after another. It compiles a plan whenever the request or
 * a layout changes, and keeps `last`. One thread uses it at a time. */

#pragma once

#include "gst/plan/request.h"
#include "work.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsProcessor GstCudaOpsProcessor;

/* @backend must outlive it. */
GstCudaOpsProcessor *gst_cuda_ops_processor_new (GstCudaOpsBackend *backend);
void gst_cuda_ops_processor_free (GstCudaOpsProcessor *self);

/* Forgets `last`, and the frames of each source of a batch. */
void gst_cuda_ops_processor_reset (GstCudaOpsProcessor *self);

/* As gst_cuda_ops_frame_detach(), for the frames that it holds. */
void gst_cuda_ops_processor_detach (GstCudaOpsProcessor *self);

/* Starts @work. The layout of a frame takes the place of its pad's in @request. @task must be
 * cleared, also after a failure. */
gboolean gst_cuda_ops_processor_run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsWork *work, GstCudaOpsTask *task, GError **error);

G_END_DECLS
