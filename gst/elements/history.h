/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that each source of a batch has had. It lines those up, so that a back end need only
 * take the same item of each frame of a job. */

#pragma once

#include "gst/backend/backend.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsHistory GstCudaOpsHistory;

/* The frames that are at hand for a job, before there is a plan that says which it needs. */
typedef struct {
  GstCudaOpsFrame *inputs[GST_CUDA_OPS_MAX_INPUTS];
  guint32 pads; /* a bit for each of those that is there */
  GstCudaOpsFrame *previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];
  GstCudaOpsFrame *output; /* NULL if sink_0 passes */
} GstCudaOpsOperands;

/* @backend must outlive it. */
GstCudaOpsHistory *gst_cuda_ops_history_new (GstCudaOpsBackend *backend);
void gst_cuda_ops_history_free (GstCudaOpsHistory *self);

/* As gst_cuda_ops_frame_detach(), for the frames that it holds. */
void gst_cuda_ops_history_detach (GstCudaOpsHistory *self);

/* The frame whose batch, if it is one, the output has too: that of sink_0 or, once that has ended,
 * the first batch. May be NULL. */
const GstCudaOpsFrame *gst_cuda_ops_main_frame (const GstCudaOpsOperands *operands);

/* Puts frames into @operands whose items belong together, and gives the output such items. They
 * last until gst_cuda_ops_history_end_job(), which is due also after a failure. */
gboolean gst_cuda_ops_history_begin_job (
    GstCudaOpsHistory *self, guint32 previous_pads, GstCudaOpsOperands *operands, GError **error);
void gst_cuda_ops_history_end_job (GstCudaOpsHistory *self);

G_END_DECLS
