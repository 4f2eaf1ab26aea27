/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an operator costs on a GPU. */

#pragma once

#include "gst/plan/stage.h"

G_BEGIN_DECLS

/* In instructions, roughly. */
#define GST_CUDA_OPS_CALL_COST 32

/* Of 8 or 16 bits, and not scaled. */
static inline gboolean
gst_cuda_ops_view_has_short_integers (const GstCudaOpsView *self)
{
  return !gst_cuda_ops_samples[self->encoding.type].is_float && !self->encoding.scaled &&
      gst_cuda_ops_encoding_size (&self->encoding) <= 2;
}

/* Whether @op is a long call into CUDA's maths library. */
gboolean gst_cuda_ops_op_is_call (GstCudaOpsOp op);

/* Whether it is that, a division or a square root. */
gboolean gst_cuda_ops_op_is_long (GstCudaOpsOp op);

/* Whether @step is a division that divide() and invert() of kernels/cells.cuh get right. */
gboolean gst_cuda_ops_divides_by_inverse (const GstCudaOpsStage *stage, const GstCudaOpsStep *step);

/* Whether limit_finite() of kernels/samples.cuh gets @step right, and is of use. */
gboolean gst_cuda_ops_limits_finite (const GstCudaOpsStage *stage, const GstCudaOpsStep *step);

/* Whether @step takes a whole @zero off a load, and decode() of kernels/samples.cuh can do both. */
gboolean gst_cuda_ops_moves_zero (
    const GstCudaOpsStage *stage, const GstCudaOpsStep *step, gint *zero);

/* Whether @step is a sum or a difference whose argument at @side is a product that never rounds, so
 * that one instruction does both. */
gboolean gst_cuda_ops_adds_exact_product (
    const GstCudaOpsStage *stage, const GstCudaOpsStep *step, guint *side);

/* Whether @step is a call, a square root or any other division. Those branch to a slow way. */
gboolean gst_cuda_ops_step_is_long (const GstCudaOpsStage *stage, const GstCudaOpsStep *step);

/* The instructions that the operator of @step executes, roughly. */
guint gst_cuda_ops_op_cost (const GstCudaOpsStage *stage, const GstCudaOpsStep *step);

G_END_DECLS
