/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a formula over one set of frames after another. It compiles a plan whenever the request or
 * a layout changes, and keeps `last`. One thread uses it at a time. */

#pragma once

#include "gst/backend/backend.h"
#include "gst/memory/frame.h"
#include "gst/plan/request.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsProcessor GstCudaOpsProcessor;

/* The data of one job. A run of samples is a frame whose width is their count. */
typedef struct {
  /* By pad. NULL for an input that has ended, which reads as 0. */
  GstCudaOpsFrame *frames[GST_CUDA_OPS_MAX_INPUTS];
  /* For each pad in the formula's previous_pads, the frame that the input delivered before that
   * one. NULL where there is none. */
  GstCudaOpsFrame *previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];

  GstMemory *output; /* from the back end's alloc(), or of a pool */
  const GstCudaOpsLayout *output_layout; /* as wide as the job, and with the memory's strides */
  gboolean to_host; /* as it was given to alloc() */

  GstCudaOpsParameters parameters;
} GstCudaOpsWork;

/* @backend must outlive it. */
GstCudaOpsProcessor *gst_cuda_ops_processor_new (GstCudaOpsBackend *backend);
void gst_cuda_ops_processor_free (GstCudaOpsProcessor *self);

/* Forgets `last`. */
void gst_cuda_ops_processor_reset (GstCudaOpsProcessor *self);

/* Starts @work. The layout of a frame takes the place of its pad's in @request. @task must be
 * cleared, also after a failure. */
gboolean gst_cuda_ops_processor_run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsWork *work, GstCudaOpsTask *task, GError **error);

G_END_DECLS
