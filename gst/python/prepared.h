/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plan for whole arrays, on a back end of its own. One thread uses it at a time. */

#pragma once

#include "gst/backend/backend.h"
#include "jobs.h"

G_BEGIN_DECLS

typedef struct {
  /* Of the arrays that it serves now. */
  GstCudaOpsSignature signature;
  GstCudaOpsCallJobs jobs;

  GstCudaOpsFormula *formula;
  GstCudaOpsPlan *plan;
  gsize scratch_size; /* for temporaries, states and lines, which last for one run */
  gboolean any_size; /* as in its request */
  guint64 n_calls; /* that it has served */
  gboolean is_captured; /* a CUDA graph has its kernels, and may launch them at any time */

  /*< private >*/
  GstCudaOpsBackend *backend;
  GstCudaOpsExecutable *executable; /* from the first run on */
  GstCudaOpsFrame *frames[GST_CUDA_OPS_MAX_BUFFERS]; /* which have no memory */
  gsize offsets[GST_CUDA_OPS_MAX_BUFFERS]; /* in the scratch memory */
  GstCudaOpsFence *fence; /* after the last run, if that used memory of the back end */
} GstCudaOpsPrepared;

GstCudaOpsPrepared *gst_cuda_ops_prepared_new (GstCudaOpsRequest request,
    const GstCudaOpsArguments *arguments, const GstCudaOpsCallJobs *jobs, GError **error);
void gst_cuda_ops_prepared_free (GstCudaOpsPrepared *self);

/* Turns it to other arrays, whose @jobs share its plan. */
void gst_cuda_ops_prepared_serve (
    GstCudaOpsPrepared *self, const GstCudaOpsSignature *signature, const GstCudaOpsCallJobs *jobs);

/* Whether runs would disturb a CUDA graph, which shares memory with them. */
gboolean gst_cuda_ops_prepared_is_taken (const GstCudaOpsPrepared *self);

/* Where a run puts its work. The memory is dense, and on the device of the arguments. */
typedef struct {
  guint64 result, scratch;
  GstCudaOpsStream stream;
  gboolean waits; /* for the GPU to finish */
} GstCudaOpsDestination;

/* The first run, and on a GPU the first with another alignment, compiles. */
gboolean gst_cuda_ops_prepared_run (GstCudaOpsPrepared *self, const GstCudaOpsArguments *arguments,
    const GstCudaOpsDestination *destination, GError **error);

G_END_DECLS
