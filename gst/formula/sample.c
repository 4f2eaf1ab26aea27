/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sample.h"

#define SAMPLE_INFO(id, name, size, is_float, lowest, highest) \
  { #name, size, is_float, lowest, highest },
const GstCudaOpsSampleInfo gst_cuda_ops_samples[] = { GST_CUDA_OPS_SAMPLE_TYPES (SAMPLE_INFO) };

gboolean
gst_cuda_ops_encoding_equal (const GstCudaOpsEncoding *a, const GstCudaOpsEncoding *b)
{
  return a->type == b->type && a->swapped == b->swapped && a->shift == b->shift &&
      a->depth == b->depth && a->scaled == b->scaled && a->packed == b->packed;
}

gboolean
gst_cuda_ops_sample_type_is_wide (GstCudaOpsSampleType type)
{
  return type == GST_CUDA_OPS_FLOAT64 || type == GST_CUDA_OPS_UINT32 || type == GST_CUDA_OPS_INT32;
}
