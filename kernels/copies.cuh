/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies several pieces of memory at once, one for each layer of the grid. */

#pragma once

#include "cells.cuh"

namespace cudaops {

GST_CUDA_OPS_INLINE void
copy_pieces (const GstCudaOpsCopyArguments &arguments)
{
  enum {
    N = GST_CUDA_OPS_VECTOR_BYTES
  };
  const GstCudaOpsCopy &copy = arguments.copies[blockIdx.z];
  const Row<i64, 1, false> from = { copy.from, (i64) copy.size }, to = { copy.to, from.columns };

#pragma unroll 1
  for (i64 offset = ((i64) blockIdx.x * blockDim.x + threadIdx.x) * N; offset < from.columns;
       offset += (i64) gridDim.x * blockDim.x * N) {
    const Bytes bytes[] = { from.read<N, false> (offset) };

    to.write<N, false> (offset, bytes);
  }
}

} // namespace cudaops
