/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A vector holds four times as many bytes as floats, and twice as many shorts. So choices among
 * bytes stay bytes, and their sums with weights such as 3 or 1/4 are shorts in fixed point. Where
 * the ranges allow that, float32 would not have rounded either, so no bit changes. */

#pragma once

#include "families.h"

G_BEGIN_DECLS

/* Sets the @type, @fraction_bits, @read_as_bytes and @ends_as_bytes of each family. */
void gst_cuda_ops_choose_widths (GstCudaOpsFamilies *families, const GstCudaOpsStage *stage);

/* Whether the values of @store are made bytes before it. */
gboolean gst_cuda_ops_stores_bytes (const GstCudaOpsStage *stage, const GstCudaOpsStore *store);

static inline gboolean
gst_cuda_ops_type_is_short (GstCudaOpsSampleType type)
{
  return type == GST_CUDA_OPS_INT16 || type == GST_CUDA_OPS_UINT16;
}

G_END_DECLS
