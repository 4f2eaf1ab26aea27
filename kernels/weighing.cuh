/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills the tables of taps for the crops of a job, which are new in every frame. */

#pragma once

#define GST_CUDA_OPS_WRITE(pointer, value) cudaops::write_global ((cudaops::u64) (pointer), value)

#include "samples.cuh"
#include "spans.h"

namespace cudaops {

GST_CUDA_OPS_INLINE void
weigh_pixel (const GstCudaOpsResizeAxis &axis, bool wide, u64 table, u32 pixel)
{
  const u32 first = pixel & ~axis.shared_bit;
  GstCudaOpsPillowWalk walk = {};
  GstCudaOpsSpan span = {};

  if (!gst_cuda_ops_axis_has_bars_at (&axis, first)) {
    const GstCudaOpsPixelFilter own = gst_cuda_ops_pixel_filter (&axis, first, &walk);

    span = gst_cuda_ops_pixel_span (&axis, &own, first);
    if (pixel == first) {
      gst_cuda_ops_write_weights (axis.filter, &own, span,
          (GstCudaOpsSpan *) table + axis.output_size, axis.output_size, wide);
    }
  }
  write_aligned<sizeof span> (table + pixel * sizeof span,
      Bytes{ { (u32) span.first, (u32) span.count, (u32) span.step, (u32) span.slot } });
}

GST_CUDA_OPS_INLINE void
weigh_crops (const GstCudaOpsWeighingArguments &arguments)
{
  const u32 pixel = blockIdx.x * blockDim.x + threadIdx.x,
            i = blockIdx.y * blockDim.y + threadIdx.y;

  if (i < arguments.n_axes && pixel < arguments.axes[i].output_size) {
    weigh_pixel (gst_cuda_ops_axis_for_crop (arguments.axes[i], &arguments.crops[blockIdx.z]),
        arguments.wide[i], arguments.tables[blockIdx.z][i], pixel);
  }
}

} // namespace cudaops
