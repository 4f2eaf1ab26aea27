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
  gdouble k[GST_CUDA_OPS_N_PARAMETERS]; /* the last that were set along with @scripts */

  /* The thread's, while it runs. */
  GstCudaOpsBackend *backend;
  GstCudaOpsPlan *plans[GST_CUDA_OPS_N_SCRIPTS];
  gboolean batches;
  guint64 compiles;
} GstCudaOpsRehearsal;

/* Waits for the compiler. */
void gst_cuda_ops_rehearsal_clear (GstCudaOpsRehearsal *self);

/* While new scripts compile, puts those of @running and their parameters into @settings, which is a
 * shallow copy. It leaves scripts that do not suit or would change the format of the @output, and
 * any that come with a change of the inputs. */
void gst_cuda_ops_rehearsal_choose (GstCudaOpsRehearsal *self, GstCudaOpsBackend *backend,
    const GstCudaOpsExpression *running, GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, const GstCudaOpsLayout *output);

G_END_DECLS
