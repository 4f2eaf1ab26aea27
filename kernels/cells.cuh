/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixel schedule, which the kernels that are printed from a stage are built on. A thread owns V
 * cells of one row, across all planes.
 *
 * Index is int where every offset within a row fits one, and else long long. */

#pragma once

#include "samples.cuh"

namespace cudaops {

template <int VIEWS, int LAYERS, class W, int PARAMETERS> struct Arguments {
  static constexpr bool HAS_LAYERS = LAYERS > 1;

  GstCudaOpsKernelHeader header;
  GstCudaOpsKernelSize sizes[VIEWS];
  GstCudaOpsKernelPlane planes[LAYERS][VIEWS];
  W parameters[PARAMETERS];
};

template <class W>
GST_CUDA_OPS_INLINE W
from_bits (u64 bits)
{
  return Float<sizeof (W)>::template decode<W> (from_halves (bits, 0), 0);
}

template <>
GST_CUDA_OPS_INLINE i64
from_bits<i64> (u64 bits)
{
  return (i64) bits;
}

/* The compiler warns of a value that a cell leaves unused, unless it comes from a call. */
template <class T>
GST_CUDA_OPS_INLINE T
element (const T *array, u32 index)
{
  return array[index];
}

/* Keeps @work a function of its own. */
template <class F>
GST_CUDA_OPS_OUTLINE void
apart (F work)
{
  work ();
}

/* The address of a statistic of the item in @layer. */
GST_CUDA_OPS_INLINE u64
statistic_at (const GstCudaOpsKernelHeader &header, u32 layer, u32 index)
{
  return header.statistics + 8 * (layer * header.n_statistics + index);
}

template <class Index>
GST_CUDA_OPS_INLINE Index
clamp_to (Index index, Index size)
{
  const Index last = size - 1;

  index = index < last ? index : last;
  return index > 0 ? index : 0;
}

/* The slow ways stand out of line, or every load would carry a copy of them. */

/* @size bytes from @address, which has @before bytes of its row before it and @after from it on.
 * Beyond the row, its first and last columns repeat. Away from its ends, this takes aligned words
 * and shifts them into place. */
GST_CUDA_OPS_OUTLINE Bytes
read_unaligned (u64 address, int size, int before, int after, int step)
{
  const int skip = (u32) address % 4;
  u64 low = 0, high = 0;

  if (size >= 4 && before >= skip && after >= size + 4 - skip) {
    u32 words[5];
    Bytes bytes;

#pragma unroll
    for (int i = 0; i < 5; i++)
      words[i] = 4 * i <= size ? read_global<u32> (address - skip + 4 * i) : 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
      bytes.words[i] = __byte_perm (words[i], words[i + 1], 0x3210 + 0x1111 * skip);
    return bytes;
  }

#pragma unroll 1
  for (int i = size - 1; i >= 0; i--) {
    const bool early = i < -before;
    const u32 beyond = early ? -before - i - 1 : i >= after ? i - after : 0;
    const long long back = beyond - beyond % step + step;

    high = high << 8 | low >> 56;
    low = low << 8 | read_global<u8> (address + i + (early ? back : i >= after ? -back : 0));
  }
  return from_halves (low, high);
}

/* The same near an end, with all bytes under way at once. */
template <int N, int STEP>
GST_CUDA_OPS_OUTLINE Bytes
read_clamped (u64 address, int before, int after)
{
  Bytes bytes = {};

#pragma unroll
  for (int i = 0; i < N; i++) {
    const int early = (u32) (STEP - 1 - before - i) / STEP, late = (u32) (STEP + i - after) / STEP;
    const int back = i < -before ? early : i >= after ? -late : 0;

    bytes.set_sample<1> (i, read_global<u8> (address + (i + back * STEP)));
  }
  return bytes;
}

GST_CUDA_OPS_OUTLINE void
write_unaligned (u64 address, Bytes bytes, int size)
{
  if (address % 4 != 0 || size % 4 != 0) {
    write_bytewise (address, bytes, size);
    return;
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (4 * i < size)
      write_global (address + 4 * i, bytes.words[i]);
  }
}

/* Each of a warp's threads has K chunks of N bytes that follow each other in memory. This deals
 * them out again so that each instruction writes one run, and not K-th parts of every sector. */
template <int N, int K>
GST_CUDA_OPS_INLINE void
write_as_warp (u64 address, const Bytes (&chunks)[K])
{
#ifdef __CUDACC__
  struct alignas (N < 4 ? 4 : N) Chunk {
    u32 words[(N + 3) / 4];
  };
  __shared__ Chunk shared[GST_CUDA_OPS_BLOCK_THREADS * K];
  const u32 lane = threadIdx.x % GST_CUDA_OPS_WARP_THREADS;
  Chunk *warp = shared + (threadIdx.y * blockDim.x + threadIdx.x - lane) * K;

#pragma unroll
  for (int k = 0; k < K; k++)
    warp[lane * K + k] = *(const Chunk *) &chunks[k];
  __syncwarp ();
#pragma unroll
  for (int k = 0; k < K; k++) {
    Bytes bytes;

    *(Chunk *) &bytes = warp[k * GST_CUDA_OPS_WARP_THREADS + lane];
    write_aligned<N> (address - lane * (K - 1) * N + k * GST_CUDA_OPS_WARP_THREADS * N, bytes);
  }
  __syncwarp ();
#else
  for (int k = 0; k < K; k++)
    write_aligned<N> (address + k * N, chunks[k]);
#endif
}

/* A row of columns that are STEP bytes apart. N is a power of two. ALIGNED promises that the row's
 * address is a multiple of it, and INSIDE that the access lies within the row. */
template <class Index, int STEP, bool ALIGNED> struct Row {
  u64 address;
  Index columns;

  /* N bytes from @offset in one column. */
  template <int N, bool INSIDE> GST_CUDA_OPS_INLINE Bytes at (Index column, int offset) const
  {
    const u64 first =
        address + (i64) (INSIDE ? column : clamp_to (column, columns)) * STEP + offset;

    return ALIGNED || first % N == 0 ? read_aligned<N> (first) : read_unaligned (first, N, 0, N, N);
  }

  /* The same, in a way that lets the compiler make one of all the reads of that place. */
  template <int N, bool INSIDE> GST_CUDA_OPS_INLINE Bytes gather (Index column, int offset) const
  {
    if (N < 16 || !ALIGNED)
      return at<N, INSIDE> (column, offset);
    return read_global<Gathered> (
        address + (i64) (INSIDE ? column : clamp_to (column, columns)) * STEP + offset);
  }

  /* N bytes from @offset in the row, across columns. */
  template <int N, bool INSIDE> GST_CUDA_OPS_INLINE Bytes read (Index offset) const
  {
    const Index FAR = 1 << 30, after = columns * STEP - offset;

    if ((ALIGNED || address % N == 0) & (INSIDE || ((offset >= 0) & (after >= N))))
      return read_aligned<N> (address + offset);
    return read_unaligned (
        address + offset, N, offset < FAR ? offset : FAR, after < FAR ? after : FAR, STEP);
  }

  /* In an aligned row that takes two steps, so that no call holds up the reads after it. */
  template <int N> GST_CUDA_OPS_INLINE bool lacks (Index offset) const
  {
    return (offset < 0) | (offset > columns * STEP - N);
  }

  template <int N> GST_CUDA_OPS_INLINE Bytes read_within (Index offset) const
  {
    return lacks<N> (offset) ? Bytes{} : read_aligned<N> (address + offset);
  }

  template <int N> GST_CUDA_OPS_INLINE Bytes read_beyond (Index offset) const
  {
    return read_clamped<N, STEP> (address + offset, offset, columns * STEP - offset);
  }

  /* The same with no branch, in a row of whole such accesses. It may lie before the row if EARLY,
   * and else after it. */
  template <int N, bool EARLY> GST_CUDA_OPS_INLINE Bytes read_beside (Index offset) const
  {
    const Index nearest = EARLY ? 0 : columns * STEP - N;
    const bool outside = EARLY ? offset < nearest : offset > nearest;
    const u32 end = 0x4444 + (EARLY ? 0 : (N - STEP) % 4 * 0x1111);
    const u32 repeat = end + (STEP == 1 ? 0 : STEP == 2 ? 0x1010 : 0x3210);
    const Bytes bytes = read_aligned<N> (address + (outside ? nearest : offset));
    Bytes clamped;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      clamped.words[i] = __byte_perm (
          bytes.words[i], bytes.words[EARLY ? 0 : (N - 1) / 4], outside ? repeat : 0x3210);
    }
    return clamped;
  }

  /* What lies beyond the row's end is left out. ALONE says that the warp's other threads may not
   * come here. */
  template <int N, bool INSIDE, bool ALONE = false, int K>
  GST_CUDA_OPS_INLINE void write (Index offset, const Bytes (&chunks)[K]) const
  {
    const bool SHARES = !ALONE && K > 1 && N >= 4 && N * K <= 64;
    const bool aligned = ALIGNED || address % N == 0;
    const Index room = columns * STEP - offset;
    const int lanes_left = GST_CUDA_OPS_WARP_THREADS - threadIdx.x % GST_CUDA_OPS_WARP_THREADS;

    /* This holds for all of a warp's threads or for none. */
    if (SHARES && aligned && blockDim.x >= GST_CUDA_OPS_WARP_THREADS &&
        room >= lanes_left * N * K) {
      write_as_warp<N, SHARES ? K : 1> (address + offset, (const Bytes (&)[SHARES ? K : 1]) chunks);
      return;
    }
#pragma unroll
    for (int k = 0; k < K; k++) {
      if (aligned & (INSIDE || room >= (k + 1) * N))
        write_aligned<N> (address + offset + k * N, chunks[k]);
      else if (room > k * N)
        write_unaligned (
            address + offset + k * N, chunks[k], room < (k + 1) * N ? (int) room - k * N : N);
    }
  }
};

/* See GstCudaOpsView. */
template <class Index, int STEP, int PITCH, bool ALIGNED> struct View {
  u64 address;
  Index stride, columns, rows;

  GST_CUDA_OPS_INLINE View (
      const GstCudaOpsKernelPlane &plane, const GstCudaOpsKernelSize &size, Index length)
      : address (plane.address), stride ((Index) plane.stride), columns (size.columns * length),
        rows (size.rows)
  {
  }

  template <bool INSIDE>
  GST_CUDA_OPS_INLINE Row<Index, STEP, ALIGNED> row (Index y, Index channel) const
  {
    y = INSIDE ? y : clamp_to (y, rows);
    if (PITCH == 0)
      return { advance (address + (i64) channel * rows * stride, y, stride), columns };
    return { advance (address, y, stride) + channel * PITCH, columns };
  }

  /* The rest of the row from (@x, @y + @down) on. Neighbours and channels share the work. */
  template <bool X_INSIDE, bool Y_INSIDE>
  GST_CUDA_OPS_INLINE Row<Index, STEP, ALIGNED> from (
      Index x, Index y, Index down, Index channel) const
  {
    x = X_INSIDE ? x : clamp_to (x, columns);
    u64 corner = advance (row<Y_INSIDE> (y, channel).address, x, (Index) STEP);

#ifdef __CUDACC__
    /* Or the compiler would regroup the sum, and work out all of it for each sample. */
    asm("" : "+l"(corner));
#endif
    return { corner + (i64) down * stride, columns - x };
  }
};

/* The correctly rounded 1 / b, for a b that is far from the ends of float32. */
GST_CUDA_OPS_INLINE float
invert (float b)
{
#ifdef __CUDACC__
  float estimate;

  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(b));
  return fmaf (fmaf (-b, estimate, 1), estimate, estimate);
#else
  return 1 / b;
#endif
}

/* The correctly rounded a / b from the @inverse of b, for a positive b and an a that can neither
 * overflow nor underflow on the way (Brisebarre, Muller and Raina, 2004). The signs are chosen so
 * that -0 stays. */
GST_CUDA_OPS_INLINE float
divide (float a, float b, float inverse)
{
  const float estimate = a * inverse;

  return fmaf (-fmaf (estimate, b, -a), inverse, estimate);
}

/* a / b. Left to itself a GPU takes its slow way where a is 0, as much of a picture may be. */
GST_CUDA_OPS_INLINE float
divide_sample (float a, float b)
{
  const bool stays = (a == 0) & (b > 0);

  return choose (stays, a, choose (stays, b, a) / b);
}

/* Short integers decode to so much more with an instruction less. */
enum {
  RAISED = 1 << 23
};

/* MIX of two such, for a @weight from 0 to 1. Each product still rounds once. */
GST_CUDA_OPS_INLINE float
mix_raised (float a, float b, float weight)
{
  const float rest = 1 - weight;

  return fmaf (a, rest, rest * -RAISED) + fmaf (b, weight, weight * -RAISED);
}

/* Each thread of the block does @work, and none goes on before all have. A build for the host
 * supplies this itself. */
#ifdef __CUDACC__
template <class F>
GST_CUDA_OPS_INLINE void
as_block (F work)
{
  work ();
  __syncthreads ();
}
#endif

GST_CUDA_OPS_INLINE u32
thread_in_block ()
{
  return threadIdx.y * blockDim.x + threadIdx.x;
}

/* Calls Luts::fill() for each entry. Every thread of a block must come here, also one that has no
 * cells. */
template <class Luts, class Arguments>
GST_CUDA_OPS_INLINE void
fill_luts (const Arguments &arguments)
{
  as_block ([&] () {
#pragma unroll 1
    for (u32 entry = thread_in_block (); entry < Luts::ENTRIES; entry += blockDim.x * blockDim.y)
      Luts::fill (arguments, Arguments::HAS_LAYERS ? blockIdx.z : 0, entry);
  });
}

/* Calls Stage::run() for each V cells of this thread: once, unless the grid is smaller than the
 * work. In a kernel that RECURS, each layer reads what the one before has written. */
template <class Stage, class Arguments>
GST_CUDA_OPS_INLINE void
for_each_cell (const Arguments &arguments)
{
  typedef typename Stage::Index Index;
  const Index first = ((Index) blockIdx.x * blockDim.x + threadIdx.x) * Stage::V;
  const Index grid_width = (Index) gridDim.x * blockDim.x * Stage::V;

#pragma unroll 1
  for (u32 y = blockIdx.y * blockDim.y + threadIdx.y; y < arguments.header.rows;
       y += gridDim.y * blockDim.y) {
#pragma unroll 1
    for (Index x = first; x < (Index) arguments.header.columns; x += grid_width) {
#ifdef GST_CUDA_OPS_RECURS
#pragma unroll 1
      for (u32 layer = 0; layer < (u32) arguments.header.layers; layer++)
        Stage::run (arguments, layer, x, y);
#else
      Stage::run (arguments, Arguments::HAS_LAYERS ? blockIdx.z : 0, x, y);
#endif
    }
  }
}

} // namespace cudaops
