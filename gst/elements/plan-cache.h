/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plans of one formula and report that a stream has needed lately. */

#pragma once

#include "gst/backend/backend.h"

G_BEGIN_DECLS

/* A plan that is ready to run, with what it was compiled from. */
typedef struct {
  GstCudaOpsPlan *plan;
  GstCudaOpsExecutable *executable;
  GstCudaOpsRequest request; /* owns all that it points to */
  GstCudaOpsLayout inputs[GST_CUDA_OPS_MAX_INPUTS];
  GstCudaOpsLayout previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];
  GstCudaOpsLayout output;
  gboolean batches;
  guint64 n_jobs; /* that it has run */
  GstCudaOpsFrame *temporaries[GST_CUDA_OPS_MAX_BUFFERS];
} GstCudaOpsReadyPlan;

/* All zeros is empty. */
typedef struct {
  GQueue ready; /* with the one that was used last at the head */
} GstCudaOpsPlanCache;

/* It is then empty, and may serve another back end than @backend. */
void gst_cuda_ops_plan_cache_clear (GstCudaOpsPlanCache *self, GstCudaOpsBackend *backend);

/* Finds or compiles the plan of @request. It lasts until the next call. */
GstCudaOpsReadyPlan *gst_cuda_ops_plan_cache_get (GstCudaOpsPlanCache *self,
    GstCudaOpsBackend *backend, const GstCudaOpsRequest *request, const GstCudaOpsLayout *output,
    gboolean batches, GError **error);

/* As gst_cuda_ops_plan_new(), with a log. @output is not read if the request passes. */
GstCudaOpsPlan *gst_cuda_ops_compile_plan (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, GError **error);

/* Gives @job temporaries that are like its result: one, or one for each item of its batch. */
gboolean gst_cuda_ops_ready_plan_bind_temporaries (
    GstCudaOpsReadyPlan *self, GstCudaOpsBackend *backend, GstCudaOpsJob *job, GError **error);

G_END_DECLS
