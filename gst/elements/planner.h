/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a plan ready to run, and compiles another whenever the request or a layout changes. */

#pragma once

#include "gst/backend/backend.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsBackend *backend;
  GstCudaOpsPlan *plan;
  GstCudaOpsExecutable *executable;

  /*< private >*/
  GstCudaOpsRequest request; /* of @plan; it owns all that it points to */
  GstCudaOpsLayout inputs[GST_CUDA_OPS_MAX_INPUTS];
  GstCudaOpsLayout previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];
  GstCudaOpsLayout output;
  gboolean batches;
} GstCudaOpsPlanner;

/* @backend must outlive it. */
void gst_cuda_ops_planner_init (GstCudaOpsPlanner *self, GstCudaOpsBackend *backend);

/* Drops the plan. It can be used again. */
void gst_cuda_ops_planner_clear (GstCudaOpsPlanner *self);

/* Makes its plan that of the formula of @request, for frames or for @batches of them. */
gboolean gst_cuda_ops_planner_update (GstCudaOpsPlanner *self, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, gboolean batches, GError **error);

G_END_DECLS
