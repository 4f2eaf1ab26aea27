/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The schedule of a stage that reduces, in the order of reductions.h. A thread is a lane, and a
 * block is a group. The block that finishes last takes the totals of all, so a stage is one launch.
 *
 * A maximum is kept as the minimum of the negated values. */

#pragma once

#include "cells.cuh"
#include "reductions.h"

namespace cudaops {

enum {
  LANES = GST_CUDA_OPS_GROUP_LANES,
  FOLDED = GST_CUDA_OPS_FOLDED_LANES,
  BINS = GST_CUDA_OPS_BINS,
};

static_assert (LANES == GST_CUDA_OPS_BLOCK_THREADS && FOLDED == GST_CUDA_OPS_WARP_THREADS,
    "a group is a block");

/* With COMPACT, loops over totals stay loops, which is slower to run and far quicker to compile. */
template <class W, int SUMS, int LEASTS, bool COMPACT> struct Totals {
  enum {
    UNROLLED = COMPACT ? 1 : 256,
    PARTLY_UNROLLED = COMPACT ? 1 : 4,
  };

  double sums[SUMS + 1]; /* with one to spare, since an array cannot be empty */
  W leasts[LEASTS + 1];

  static GST_CUDA_OPS_INLINE Totals none ()
  {
    Totals totals = {};

#pragma unroll UNROLLED
    for (int i = 0; i < LEASTS; i++)
      totals.leasts[i] = from_bits<float> (0x7f800000);
    return totals;
  }

  GST_CUDA_OPS_INLINE void take (const Totals &other)
  {
#pragma unroll UNROLLED
    for (int i = 0; i < SUMS; i++)
      sums[i] += other.sums[i];
#pragma unroll UNROLLED
    for (int i = 0; i < LEASTS; i++)
      leasts[i] = op_MIN (leasts[i], other.leasts[i]);
  }
};

/* What only a GPU has. A build for the host runs a block as its first thread, and supplies these.
 */
#ifdef __CUDACC__
enum {
  THREADS = LANES
};

template <class T>
GST_CUDA_OPS_INLINE T
read_written (u64 address)
{
  return *(const volatile T *) address;
}

/* Gives the first thread the total of @lane_of for every lane. */
template <class W, int SUMS, int LEASTS, bool COMPACT, class F>
GST_CUDA_OPS_INLINE void
fold (Totals<W, SUMS, LEASTS, COMPACT> &totals, F lane_of)
{
  typedef Totals<W, SUMS, LEASTS, COMPACT> All;
  __shared__ All warps[LANES / FOLDED];

  totals = lane_of (threadIdx.x);
#pragma unroll All::UNROLLED
  for (int half = FOLDED / 2; half > 0; half /= 2) {
    All other;

#pragma unroll All::UNROLLED
    for (int i = 0; i < SUMS; i++)
      other.sums[i] = __shfl_down_sync (~0u, totals.sums[i], half);
#pragma unroll All::UNROLLED
    for (int i = 0; i < LEASTS; i++)
      other.leasts[i] = __shfl_down_sync (~0u, totals.leasts[i], half);
    totals.take (other);
  }
  if (threadIdx.x % FOLDED == 0)
    warps[threadIdx.x / FOLDED] = totals;
  __syncthreads ();
  if (threadIdx.x == 0) {
#pragma unroll All::UNROLLED
    for (int i = 1; i < LANES / FOLDED; i++)
      totals.take (warps[i]);
  }
}
#endif

GST_CUDA_OPS_INLINE double
quotient (double total, double count)
{
  return total / count;
}

GST_CUDA_OPS_INLINE double
square (double value)
{
  return value * value;
}

GST_CUDA_OPS_INLINE double
deviation (double sum, double squares, double count)
{
  const double variance = GST_CUDA_OPS_VARIANCE (sum, squares, count);

  return sqrt (variance < 0 ? 0 : variance);
}

/* The low byte of an encoded @value is its bin. Nothing reads the last, so that takes what does not
 * count: a branch would keep the reads of later rows waiting. */
template <class W>
GST_CUDA_OPS_INLINE void
count (u32 *bins, W value, bool counts)
{
  atomicAdd (bins + (((u32) uint8::encode (value) | (counts ? 0 : BINS - 1)) & (BINS - 1)), 1u);
}

/* One thread does this while the frame waits, so it first finds the run of bins. */
template <int UNROLLED = 5>
GST_CUDA_OPS_INLINE double
rank (const u32 *bins, u32 before)
{
  const int RUN = 16;
  u32 seen = 0, passed = 0, first = 0, value = 0;

#pragma unroll UNROLLED
  for (int run = 0; run < BINS - RUN; run += RUN) {
#pragma unroll
    for (int i = 0; i < RUN; i++)
      seen += bins[run + i];
    passed = seen <= before ? seen : passed;
    first += seen <= before ? RUN : 0;
  }
#pragma unroll
  for (int i = 0; i < RUN - 1; i++) {
    passed += bins[first + i];
    value += passed <= before;
  }
  return first + value;
}

/* The same out of line, for a compact kernel. */

GST_CUDA_OPS_OUTLINE double
call_quotient (double total, double count)
{
  return quotient (total, count);
}

GST_CUDA_OPS_OUTLINE double
call_deviation (double sum, double squares, double count)
{
  return deviation (sum, squares, count);
}

GST_CUDA_OPS_OUTLINE double
call_rank (const u32 *bins, u32 before)
{
  return rank<1> (bins, before);
}

template <class Stage, class Arguments>
GST_CUDA_OPS_INLINE typename Stage::Totals
reduce_lane (const Arguments &arguments, u32 layer, typename Stage::Index lane, u32 *bins)
{
  typedef typename Stage::Index Index;
  const Index across = ((Index) arguments.header.columns + Stage::V - 1) / Stage::V;
  const int lane_rows = Stage::lane_rows (arguments);
  const Index top = lane / across * lane_rows, rows = arguments.header.rows;
  typename Stage::Totals totals = Stage::Totals::none ();

  /* A row beyond the last is read as the last, so that no branch stands between the reads. */
  if (top < rows) {
#pragma unroll Stage::UNROLLED_ROWS
    for (int i = 0; i < lane_rows; i++) {
      const bool counts = top + i < rows;

      Stage::run (arguments, layer, lane % across * Stage::V, counts ? top + i : rows - 1, counts,
          totals, bins);
    }
  }
  return totals;
}

template <class Stage, class Arguments>
GST_CUDA_OPS_INLINE void
reduce_cells (const Arguments &arguments)
{
  typedef typename Stage::Totals Totals;
  enum {
    SUMS = Stage::SUMS,
    TOTALS = SUMS + Stage::LEASTS,
    ALL_BINS = Stage::COUNTS * BINS
  };
  __shared__ u32 bins[ALL_BINS + 1];
  __shared__ bool is_last;
  const GstCudaOpsKernelHeader &header = arguments.header;
  const u32 layer = Arguments::HAS_LAYERS ? blockIdx.z : 0;
  const u64 finished =
      header.workspace + layer * GST_CUDA_OPS_WORKSPACE_BYTES (Stage::COUNTS, TOTALS, gridDim.x);
  const u64 all_bins = finished + 8, groups = all_bins + 4 * ALL_BINS;
  const u64 readout = Stage::readout (arguments, layer);
  const auto place = [=] (u32 group, int i) { return groups + 8 * ((u64) i * gridDim.x + group); };
  Totals totals;

  if (threadIdx.x >= THREADS)
    return;
#pragma unroll Totals::PARTLY_UNROLLED
  for (int i = threadIdx.x; i < ALL_BINS; i += THREADS)
    bins[i] = 0;
  if (ALL_BINS > 0)
    __syncthreads ();
  fold (totals, [&] (u32 lane) {
    return reduce_lane<Stage> (
        arguments, layer, (typename Stage::Index) blockIdx.x * LANES + lane, bins);
  });

  if (ALL_BINS > 0) {
#pragma unroll Totals::PARTLY_UNROLLED
    for (int i = threadIdx.x; i < ALL_BINS; i += THREADS) {
      if (bins[i])
        add_global (all_bins + 4 * i, bins[i]);
    }
    __threadfence ();
    __syncthreads ();
  }
  if (threadIdx.x == 0) {
#pragma unroll Totals::UNROLLED
    for (int i = 0; i < TOTALS; i++)
      write_global<double> (place (blockIdx.x, i),
          i < SUMS ? totals.sums[i] : totals.leasts[i < SUMS ? 0 : i - SUMS]);
    __threadfence ();
    is_last = add_global (finished, 1) == gridDim.x - 1;
    __threadfence ();
  }
  __syncthreads ();
  if (!is_last)
    return;

#pragma unroll Totals::PARTLY_UNROLLED
  for (int i = threadIdx.x; i < ALL_BINS; i += THREADS) {
    bins[i] = read_written<u32> (all_bins + 4 * i);
    write_global<u32> (all_bins + 4 * i, 0);
  }
  fold (totals, [&] (u32 lane) {
    Totals all = Totals::none (), one = all;

#pragma unroll Totals::PARTLY_UNROLLED
    for (u32 group = lane; group < gridDim.x; group += LANES) {
#pragma unroll Totals::UNROLLED
      for (int i = 0; i < SUMS; i++)
        one.sums[i] = read_written<double> (place (group, i));
#pragma unroll Totals::UNROLLED
      for (int i = 0; i < Stage::LEASTS; i++)
        one.leasts[i] = read_written<double> (place (group, SUMS + i));
      all.take (one);
    }
    return all;
  });
  if (threadIdx.x == 0) {
    write_global<u32> (finished, 0);
    Stage::finish (arguments, layer, totals, bins);
  }

  __syncthreads ();
#pragma unroll Totals::PARTLY_UNROLLED
  for (u32 i = threadIdx.x; readout && i < header.n_statistics; i += THREADS)
    write_global (readout + 8 * i, read_written<double> (statistic_at (header, layer, i)));
}

} // namespace cudaops
