/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a set of paired data into a job, and starts it. Only the output thread uses it. */

#pragma once

#include "output.h"
#include "processor.h"
#include "results.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsBase *element;
  GstCudaOpsProcessor *processor;
  GstCudaOpsFormula *formula; /* of the last job */
  GstCudaOpsShape shape; /* of its result */
  guint64 frame; /* n */
} GstCudaOpsCompute;

void gst_cuda_ops_compute_init (GstCudaOpsCompute *self, GstCudaOpsBase *element);
void gst_cuda_ops_compute_clear (GstCudaOpsCompute *self);

/* Forgets the history and restarts the count of frames. */
void gst_cuda_ops_compute_reset (GstCudaOpsCompute *self);

/* The shape of the result where sink_0 has @main, before there is any data. */
gboolean gst_cuda_ops_compute_foresee_shape (GstCudaOpsCompute *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing,
    const GstCudaOpsLayout *main, GstCudaOpsShape *shape, GError **error);

/* Settles self->formula for the set of @pairing. */
gboolean gst_cuda_ops_compute_choose_formula (GstCudaOpsCompute *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing, GError **error);

GstCudaOpsResult *gst_cuda_ops_compute_submit (GstCudaOpsCompute *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing, GstCudaOpsOutput *output,
    GError **error);

G_END_DECLS
