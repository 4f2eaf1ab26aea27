/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the element hands to its processor. */

#pragma once

#include "gst/backend/readout.h"
#include "gst/memory/frame.h"

G_BEGIN_DECLS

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
  gboolean may_wait; /* see GstCudaOpsJob */

  GstCudaOpsParameters parameters;
  /* Points to NULL, and receives the report's values unless the batch is empty. */
  GstCudaOpsReadout **readout;
} GstCudaOpsWork;

/* The frame whose batch, if it is one, the output has too: that of sink_0 or, once that has ended,
 * the first batch. May be NULL. */
const GstCudaOpsFrame *gst_cuda_ops_work_main (const GstCudaOpsWork *work);

/* Whether any frame of @work is a batch. */
gboolean gst_cuda_ops_work_has_batch (const GstCudaOpsWork *work);

G_END_DECLS
