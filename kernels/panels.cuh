/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two stages in one kernel. A block has the first fill a panel, which is the part of a temporary
 * that its own cells of the second read. The panel lies in shared memory. */

#pragma once

#include "cells.cuh"

namespace cudaops {

/* See GstCudaOpsPanelAxis. */
template <int SIZE_, int BEFORE_, int ADVANCE_, int WRITTEN_, int READERS_> struct PanelAxis {
  static constexpr int SIZE = SIZE_, BEFORE = BEFORE_, ADVANCE = ADVANCE_;
  static constexpr int WRITTEN = WRITTEN_, READERS = READERS_;
};

template <class X_, class Y_, int PLANES_, int STEP_, int STRIDE_, int THREADS_> struct PanelShape {
  typedef X_ X;
  typedef Y_ Y;
  static constexpr int PLANES = PLANES_, STEP = STEP_, STRIDE = STRIDE_, THREADS = THREADS_;
  static constexpr int SPAN = X::ADVANCE / X::READERS * STEP; /* the bytes of one reader */

  static GST_CUDA_OPS_INLINE u8 *bytes ()
  {
    __shared__ Bytes panel[PLANES * Y::SIZE * STRIDE / sizeof (Bytes)];

    return (u8 *) panel;
  }
};

/* As Row, but the panel has columns beyond the ends too, so that nothing needs clamping. */
template <class Shape, bool READS> struct PanelRow {
  int start; /* in the panel */
  int origin; /* the offset of that in the temporary's row */

  /* The threads of a warp are a SPAN apart, and would meet in a few banks. So the pieces of 16
   * bytes have another order in each line of 128. The reads within one span share that work. */
  template <class T> GST_CUDA_OPS_INLINE T &element (int offset) const
  {
    const u32 UNIT = Shape::SPAN < 128 ? Shape::SPAN : 128;
    const u32 within = READS ? (u32) (offset + Shape::X::BEFORE * Shape::STEP) % UNIT : 0;
    u32 span = offset - origin - within;

    span ^= span >> 3 & (UNIT - 1) & 0x70;
    return *(T *) (Shape::bytes () + start + (span ^ within));
  }

  template <int N, bool> GST_CUDA_OPS_INLINE Bytes read (int offset) const
  {
    if (N == 16)
      return element<Bytes> (offset);
    return from_halves (N == 8 ? element<u64> (offset)
            : N == 4           ? element<u32> (offset)
            : N == 2           ? element<u16> (offset)
                               : element<u8> (offset),
        0);
  }

  template <int N> GST_CUDA_OPS_INLINE void put (int offset, const Bytes &bytes) const
  {
    if (N == 16)
      element<Bytes> (offset) = bytes;
    else if (N == 8)
      element<u64> (offset) = bytes.half (0);
    else if (N == 4)
      element<u32> (offset) = bytes.words[0];
    else if (N == 2)
      element<u16> (offset) = (u16) bytes.words[0];
    else
      element<u8> (offset) = (u8) bytes.words[0];
  }

  template <int N, bool, bool, int K>
  GST_CUDA_OPS_INLINE void write (int offset, const Bytes (&chunks)[K]) const
  {
#pragma unroll
    for (int k = 0; k < K; k++)
      put<N> (offset + k * N, chunks[k]);
  }
};

/* As View. */
template <class Shape, bool READS> struct Panel {
  int columns, rows; /* of the temporary */
  int left, top; /* where in that the panel starts */

  GST_CUDA_OPS_INLINE explicit Panel (const GstCudaOpsKernelSize &size)
      : columns (size.columns), rows (size.rows),
        left ((int) blockIdx.x * Shape::X::ADVANCE - Shape::X::BEFORE),
        top ((int) blockIdx.y * Shape::Y::ADVANCE - Shape::Y::BEFORE)
  {
  }

  /* Only a reader clamps its rows. */
  template <bool INSIDE> GST_CUDA_OPS_INLINE PanelRow<Shape, READS> row (int y, int channel) const
  {
    y = INSIDE || !READS ? y : clamp_to (y, rows);
    return { (channel * Shape::Y::SIZE + y - top) * Shape::STRIDE, left * Shape::STEP };
  }

  /* Repeats the first and the last column of the temporary in those beyond them. */
  GST_CUDA_OPS_INLINE void extend () const
  {
    const int BEFORE = Shape::X::BEFORE,
              BEYOND = Shape::X::SIZE - Shape::X::ADVANCE + Shape::SPAN / Shape::STEP;

#pragma unroll 1
    for (u32 i = thread_in_block (); i < Shape::PLANES * Shape::Y::SIZE * BEYOND;
         i += Shape::THREADS) {
      const int nth = i % BEYOND, column = nth - BEFORE + (nth < BEFORE ? 0 : columns);
      const PanelRow<Shape, false> own = { (int) (i / BEYOND) * Shape::STRIDE, left * Shape::STEP };

      if (column >= left && column < left + Shape::X::SIZE) {
        own.template put<Shape::STEP> (column * Shape::STEP,
            own.template read<Shape::STEP, true> (clamp_to (column, columns) * Shape::STEP));
      }
    }
  }
};

/* Calls Stage::run() for ACROSS by DOWN threads' worth of cells, from those at @left and @top. */
template <class Stage, int ACROSS, int DOWN, int THREADS, class Arguments>
GST_CUDA_OPS_INLINE void
for_each_in_block (const Arguments &arguments, int left, int top)
{
  /* Rows of whole warps spare a division, where that takes no further turn. */
  const u32 WARP = GST_CUDA_OPS_WARP_THREADS, WHOLE = (ACROSS + WARP - 1) / WARP * WARP;
  const u32 TURNS = (ACROSS * DOWN + THREADS - 1) / THREADS;
  const u32 LANES = WHOLE * DOWN <= TURNS * THREADS ? WHOLE : ACROSS;

#pragma unroll 1
  for (u32 turn = 0; turn < TURNS; turn++) {
    const u32 i = turn * THREADS + (threadIdx.y * WARP + threadIdx.x) % THREADS;
    const u32 x = (left + i % LANES) * Stage::V, y = top + i / LANES;

    if (i % LANES < ACROSS && i / LANES < DOWN && x < (u32) arguments.header.columns &&
        y < arguments.header.rows)
      Stage::run (arguments, Arguments::HAS_LAYERS ? blockIdx.z : 0, x, y);
  }
}

/* The reader has the temporary as its VIEW. */
template <class Shape, class Writer, class Reader, int VIEW, class Arguments>
GST_CUDA_OPS_INLINE void
fuse (const Arguments &arguments)
{
  typedef typename Shape::X X;
  typedef typename Shape::Y Y;
  const Panel<Shape, true> panel (arguments.reading.sizes[VIEW]);

  as_block ([&] () {
    for_each_in_block<Writer, X::SIZE / X::WRITTEN, Y::SIZE / Y::WRITTEN, Shape::THREADS> (
        arguments.writing, (int) blockIdx.x * (X::ADVANCE / X::WRITTEN) - X::BEFORE / X::WRITTEN,
        (int) blockIdx.y * (Y::ADVANCE / Y::WRITTEN) - Y::BEFORE / Y::WRITTEN);
  });
  if (panel.left < 0 || panel.left + X::SIZE > panel.columns)
    as_block ([&] () { panel.extend (); });
  for_each_in_block<Reader, X::READERS, Y::READERS, Shape::THREADS> (
      arguments.reading, blockIdx.x * X::READERS, blockIdx.y * Y::READERS);
}

} // namespace cudaops
