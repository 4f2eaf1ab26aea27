/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a formula over one set of frames after another. It compiles a plan whenever the request or
 * a layout changes, and keeps `last`. One thread uses it at a time. */

#pragma once

#include "gst/backend/readout.h"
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

  /* In memory from the back end's alloc(), or of a pool. It is as wide as the job. For a batch that
   * memory may have room for several frames. NULL if sink_0 passes through. */
  GstCudaOpsFrame *output;
  gboolean to_host; /* as it was given to alloc() */

  GstCudaOpsParameters parameters;
  /* Points to NULL, and receives the report's values unless the batch is empty. */
  GstCudaOpsReadout **readout;
} GstCudaOpsWork;

/* The frame whose batch, if it is one, the output has too: that of sink_0 or, once that has ended,
 * the first batch. May be NULL. */
const GstCudaOpsFrame *gst_cuda_ops_work_main (const GstCudaOpsWork *work);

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
