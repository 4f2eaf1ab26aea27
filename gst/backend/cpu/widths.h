/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A vector holds four times as many bytes as floats, and twice as many shorts. So choices among
 * such samples keep their type, and their sums with weights such as 3 or 1/4 are shorts in fixed
 * point. Where the ranges allow that, float32 would not have rounded either, so no bit changes. */

#pragma once

#include "families.h"

G_BEGIN_DECLS

/* Sets the @type, @fraction_bits, @read_as and @ends_as_bytes of each family. */
void gst_cuda_ops_choose_widths (GstCudaOpsFamilies *families, const GstCudaOpsStage *stage);

/* The type that the values of @store are given before it. */
GstCudaOpsSampleType gst_cuda_ops_stored_type (
    const GstCudaOpsFamilies *families, const GstCudaOpsStage *stage, const GstCudaOpsStore *store);

static inline gboolean
gst_cuda_ops_type_is_short (GstCudaOpsSampleType type)
{
  return type == GST_CUDA_OPS_INT16 || type == GST_CUDA_OPS_UINT16;
}

/* Whether it is the minimum or the maximum of bytes, or of shorts that have no sign or fraction. */
static inline gboolean
gst_cuda_ops_family_compares (const GstCudaOpsStepFamily *self)
{
  return self->type != self->step.type && self->step.kind == GST_CUDA_OPS_STEP_OP &&
      (self->step.op == GST_CUDA_OPS_OP_MIN || self->step.op == GST_CUDA_OPS_OP_MAX);
}

/* Whether it is a sum of multiples, in shorts. */
static inline gboolean
gst_cuda_ops_family_is_fixed_point (const GstCudaOpsStepFamily *self)
{
  return gst_cuda_ops_type_is_short (self->type) && self->step.kind == GST_CUDA_OPS_STEP_OP &&
      !gst_cuda_ops_family_compares (self);
}

G_END_DECLS
