/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles new scripts on a thread of its own, while a live stream goes on with the old ones. */

#pragma once

#include "expression.h"
#include "gst/backend/backend.h"

G_BEGIN_DECLS

/* All zeros is idle. */
typedef struct {
  GThread *thread;
  GAsyncQueue *finished;
  GstCudaOpsScripts scripts;

  /* The thread's, while it runs. */
  GstCudaOpsBackend *backend;
  GstCudaOpsPlan *plans[GST_CUDA_OPS_N_SCRIPTS];
  gboolean batches;
  guint64 compiles;
} GstCudaOpsRehearsal;

/* Waits for the compiler. */
void gst_cuda_ops_rehearsal_clear (GstCudaOpsRehearsal *self);

/* The scripts for the set of @pairing: those of @running while others compile, and then the others.
 * Scripts that do not suit, or would change the format of the @output, are given at once. */
const GstCudaOpsScripts *gst_cuda_ops_rehearsal_choose (GstCudaOpsRehearsal *self,
    GstCudaOpsBackend *backend, const GstCudaOpsExpression *running,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing,
    const GstCudaOpsLayout *output);

G_END_DECLS
