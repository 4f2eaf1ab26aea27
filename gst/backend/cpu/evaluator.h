/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Evaluates a stage on the CPU, a block of cells at a time. */

#pragma once

#include "gst/backend/job.h"
#include "strips.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_ISA_BASELINE, /* SSE2 or NEON */
  GST_CUDA_OPS_ISA_AVX2, /* with F16C */
  GST_CUDA_OPS_ISA_AVX512, /* with BW, DQ, VL and VBMI */
} GstCudaOpsIsa;

GstCudaOpsIsa gst_cuda_ops_best_isa (void);

typedef struct _GstCudaOpsEvaluator GstCudaOpsEvaluator;

/* @stage must outlive it, and this CPU must have @isa. */
GstCudaOpsEvaluator *gst_cuda_ops_evaluator_new (const GstCudaOpsStage *stage, GstCudaOpsIsa isa);
void gst_cuda_ops_evaluator_free (GstCudaOpsEvaluator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsEvaluator, gst_cuda_ops_evaluator_free)

/* Computes one @item of @job, whose frames are mapped in @storages by buffer, on several cores if
 * it is large. It reads and writes that item's @statistics. The caller's floating-point mode
 * neither matters nor changes. */
void gst_cuda_ops_evaluator_run (const GstCudaOpsEvaluator *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint item, gdouble *statistics);

/* Whether a frame has enough rows to give each core a strip, with the @evaluators of @strips. */
gboolean gst_cuda_ops_strips_pay (
    const GstCudaOpsStrips *strips, GstCudaOpsEvaluator *const *evaluators);

/* If so, this does what running one after another would, but for their temporaries. */
void gst_cuda_ops_evaluators_run_in_strips (GstCudaOpsEvaluator *const *evaluators,
    const GstCudaOpsStrips *strips, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages,
    guint item, gdouble *statistics);

G_END_DECLS
