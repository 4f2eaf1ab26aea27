/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loads that resize, by the tables and in the order that arguments.h describes. A thread sums
 * all the samples of its pixel, so a resize is one launch and needs no temporary. Its neighbours
 * read the same lines of the cache, and each byte comes from memory once. */

#pragma once

#include "cells.cuh"

namespace cudaops {

enum {
  TAP_LANES = GST_CUDA_OPS_TAP_LANES
};

template <class W, int N> struct Numbers {
  W of[N];
};

template <int N> struct Count {
};

/* In place of the table of an axis that is not resized. */
struct NoTaps {};

template <class W> struct Taps {
  GstCudaOpsKernelTaps table;

  template <class Index> GST_CUDA_OPS_INLINE GstCudaOpsSpan span (Index pixel) const
  {
    const Bytes bytes =
        read_aligned<16> (table.address + 16 * clamp_to<Index> (pixel, table.n_spans));

    return { (int) bytes.words[0], (int) bytes.words[1], (int) bytes.words[2],
      (int) bytes.words[3] };
  }

  /* From @tap on, which is a multiple of N. That divides the lanes. */
  template <int N> GST_CUDA_OPS_INLINE Numbers<W, N> weights (int slot, u32 tap) const
  {
    const int SIZE = N * sizeof (W) < 16 ? N * sizeof (W) : 16, IN_READ = SIZE / sizeof (W);
    const u32 lane = N < TAP_LANES ? tap % TAP_LANES : 0;
    const u64 address = table.address + 16ull * table.n_spans +
        (u64) ((tap - lane) * table.n_slots + slot * TAP_LANES + lane) * sizeof (W);
    Numbers<W, N> found;

#pragma unroll
    for (int i = 0; i < N; i += IN_READ) {
      const Bytes bytes = read_aligned<SIZE> (address + i * sizeof (W));

#pragma unroll
      for (int j = 0; j < IN_READ; j++)
        found.of[i + j] = Float<sizeof (W)>::template decode<W> (bytes, j);
    }
    return found;
  }
};

/* Adds @sample times @weight to @sum. With MAY_BE_NAN, one whose weight is 0 does not count. */
template <bool MAY_BE_NAN>
GST_CUDA_OPS_INLINE void
add_weighted (float &sum, float weight, float sample)
{
  sum = fmaf (weight, MAY_BE_NAN && weight == 0 ? 0 : sample, sum);
}

template <bool MAY_BE_NAN>
GST_CUDA_OPS_INLINE void
add_weighted (double &sum, double weight, double sample)
{
  sum = fma (weight, MAY_BE_NAN && weight == 0 ? 0 : sample, sum);
}

/* Readers. Each takes the samples of some columns from a row, column by column. */

/* The COUNT samples of type T that start START bytes into each column. */
template <class T, bool FLOAT, int START, int COUNT> struct Channels {
  typedef T Type;
  enum {
    IS_FLOAT = FLOAT,
    OFFSET = START,
    N = COUNT
  };
};

/* A read for each sample. Beyond the row, its last column repeats. */
template <class C, class Index, int STEP, int COLUMNS> struct Apart {
  typedef typename C::Type T;
  enum {
    IS_FLOAT = C::IS_FLOAT,
    N = COLUMNS * C::N,
    READS = N
  };
  Index first, columns;
  Encoding encoding;

  GST_CUDA_OPS_INLINE Bytes read (u64 row, int i) const
  {
    const u64 address =
        row + clamp_to<Index> (first + i / C::N, columns) * STEP + C::OFFSET + i % C::N * T::SIZE;

    return address % T::SIZE == 0 ? read_aligned<T::SIZE> (address)
                                  : read_bytewise (address, T::SIZE);
  }

  template <class W> GST_CUDA_OPS_INLINE W sample (const Bytes *reads, int i) const
  {
    return T::template decode<W> (unpack<T> (reads[i], encoding), 0);
  }
};

/* Aligned reads of RUNS times as many whole columns as there are lanes. */
template <class C, class Index, int STEP, int RUNS> struct Together {
  typedef typename C::Type T;
  enum {
    IS_FLOAT = C::IS_FLOAT,
    N = RUNS * TAP_LANES * C::N,
    RUN_BYTES = TAP_LANES * STEP,
    SIZE = RUN_BYTES % 16 == 0 ? 16 : RUN_BYTES % 8 == 0 ? 8 : 4,
    READS = RUNS * RUN_BYTES / SIZE
  };
  Index first;
  Encoding encoding;

  GST_CUDA_OPS_INLINE Bytes read (u64 row, int i) const
  {
    return read_aligned<SIZE> (row + first * STEP + i * SIZE);
  }

  template <class W> GST_CUDA_OPS_INLINE W sample (const Bytes *reads, int i) const
  {
    const int place = i / C::N * STEP + C::OFFSET + i % C::N * T::SIZE;

    return T::template decode<W> (
        unpack<T> (reads[place / SIZE], encoding), place % SIZE / T::SIZE);
  }
};

template <class Reader>
GST_CUDA_OPS_INLINE void
read_row (const Reader &reader, u64 row, Bytes *reads)
{
#pragma unroll
  for (int i = 0; i < Reader::READS; i++)
    reads[i] = reader.read (row, i);
}

/* The rows that one pixel takes. */
template <class W, class Down> struct Rows {
  Down taps;
  GstCudaOpsSpan span;
  u64 first;
  long long stride;

  template <class View, class Index>
  GST_CUDA_OPS_INLINE Rows (const View &view, Down down, Index y, Index channel)
      : taps (down), span (down.span (y)),
        first (view.template row<true> (span.first, channel).address),
        stride ((long long) view.stride * span.step)
  {
  }

  /* The reads of AT_ONCE rows are in flight together. Past the span, its last row has no weight. */
  template <int AT_ONCE, class Reader>
  GST_CUDA_OPS_INLINE Numbers<W, Reader::N> sum (const Reader &reader) const
  {
    Numbers<W, Reader::N> sums = {};
    u64 row = first;

#pragma unroll 1
    for (int tap = 0; tap < span.count; tap += AT_ONCE) {
      const Numbers<W, AT_ONCE> weights = taps.template weights<AT_ONCE> (span.slot, tap);
      Bytes reads[AT_ONCE][Reader::READS];

#pragma unroll
      for (int j = 0; j < AT_ONCE; j++) {
        read_row (reader, row, reads[j]);
        row += tap + j + 1 < span.count ? stride : 0;
      }
#pragma unroll
      for (int j = 0; j < AT_ONCE; j++) {
        if (Reader::IS_FLOAT && j > 0 && tap + j >= span.count)
          continue;
#pragma unroll
        for (int i = 0; i < Reader::N; i++)
          add_weighted<false> (sums.of[i], weights.of[j], reader.template sample<W> (reads[j], i));
      }
    }
    return sums;
  }
};

template <class W> struct Rows<W, NoTaps> {
  u64 first;
  long long stride;

  template <class View, class Index>
  GST_CUDA_OPS_INLINE Rows (const View &view, NoTaps, Index y, Index channel)
      : first (view.template row<false> (y, channel).address), stride (0)
  {
  }

  template <int, class Reader>
  GST_CUDA_OPS_INLINE Numbers<W, Reader::N> sum (const Reader &reader) const
  {
    Numbers<W, Reader::N> samples;
    Bytes reads[Reader::READS];

    read_row (reader, first, reads);
#pragma unroll
    for (int i = 0; i < Reader::N; i++)
      samples.of[i] = reader.template sample<W> (reads, i);
    return samples;
  }
};

/* What each lane has summed of each channel, across the span of one pixel. */
template <class C, class W> struct Lanes {
  Taps<W> taps;
  GstCudaOpsSpan span;
  W sums[TAP_LANES][C::N];

  /* Adds the run that starts with @tap, whose @columns have been summed down their rows. */
  GST_CUDA_OPS_INLINE void add (int tap, const W *columns)
  {
    const Numbers<W, TAP_LANES> weights = taps.template weights<TAP_LANES> (span.slot, tap);

#pragma unroll
    for (int i = 0; i < TAP_LANES * C::N; i++)
      add_weighted<C::IS_FLOAT> (sums[i / C::N][i % C::N], weights.of[i / C::N], columns[i]);
  }

  GST_CUDA_OPS_INLINE Numbers<W, C::N> totals () const
  {
    Numbers<W, C::N> found;

#pragma unroll
    for (int i = 0; i < C::N; i++)
      found.of[i] = (sums[0][i] + sums[2][i]) + (sums[1][i] + sums[3][i]);
    return found;
  }
};

/* Adds the runs of @lanes that lie whole in the rows, RUNS at a time, and returns the next tap.
 * Near the end of a row its reads start early, so that all threads of a warp go the same way. */
template <int STEP, int RUNS, class C, class W, class Down, class Index>
GST_CUDA_OPS_INLINE int
add_whole_runs (
    Count<RUNS>, Lanes<C, W> &lanes, const Rows<W, Down> &rows, Index columns, Encoding encoding)
{
  typedef Together<C, Index, STEP, RUNS> Reader;
  const int WIDTH = RUNS * TAP_LANES;
  const int room = (int) (columns - columns % TAP_LANES) - lanes.span.first;
  const int end = lanes.span.count < room ? lanes.span.count : room;

  if (columns < WIDTH || (rows.first | (u64) rows.stride) % Reader::SIZE != 0)
    return 0;
#pragma unroll 1
  for (int tap = 0; tap < end; tap += WIDTH) {
    const int start = tap < room - WIDTH ? tap : room - WIDTH;
    const Numbers<W, Reader::N> down =
        rows.template sum<2> (Reader{ lanes.span.first + start, encoding });

#pragma unroll
    for (int i = 0; i < WIDTH; i += TAP_LANES) {
      if (start + i >= tap && start + i < end)
        lanes.add (start + i, down.of + i * C::N);
    }
  }
  return end;
}

template <int STEP, class C, class W, class Down, class Index>
GST_CUDA_OPS_INLINE int
add_whole_runs (Count<0>, Lanes<C, W> &, const Rows<W, Down> &, Index, Encoding)
{
  return 0;
}

/* The channels C of one pixel. With RUNS of 0, no read can serve several columns. */
template <class C, int RUNS, class W, class Down, class Index, int STEP, int PITCH, bool ALIGNED>
GST_CUDA_OPS_INLINE Numbers<W, C::N>
resample (const View<Index, STEP, PITCH, ALIGNED> &view, Taps<W> across, Index x, Down down,
    Index y, Index channel, Encoding encoding)
{
  typedef Apart<C, Index, STEP, TAP_LANES> Reader;
  const Rows<W, Down> rows (view, down, y, channel);
  Lanes<C, W> lanes = { across, across.span (x), {} };
  int tap = add_whole_runs<STEP> (Count<RUNS> (), lanes, rows, view.columns, encoding);

#pragma unroll 1
  for (; tap < lanes.span.count; tap += TAP_LANES)
    lanes.add (
        tap, rows.template sum<1> (Reader{ lanes.span.first + tap, view.columns, encoding }).of);
  return lanes.totals ();
}

template <class C, int RUNS, class W, class Index, int STEP, int PITCH, bool ALIGNED>
GST_CUDA_OPS_INLINE Numbers<W, C::N>
resample (const View<Index, STEP, PITCH, ALIGNED> &view, NoTaps, Index x, Taps<W> down, Index y,
    Index channel, Encoding encoding)
{
  return Rows<W, Taps<W>> (view, down, y, channel)
      .template sum<TAP_LANES> (Apart<C, Index, STEP, 1>{ x, view.columns, encoding });
}

} // namespace cudaops
