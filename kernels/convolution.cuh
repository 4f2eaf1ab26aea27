/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of a stage that convolves. A block has a run of results of one channel, and each of
 * its threads RESULTS of them side by side, so that a sample which is read once serves them all.
 * The taps are taken CHUNK at a time: the block fetches those and the samples that they meet into
 * shared memory, and each thread then runs through them in straight code.
 *
 * Shared memory has a row for each thread, which begins with the oldest sample that the thread
 * needs. A thread reads on into the rows after its own, unless it is so far from the next that they
 * have no sample in common. Rows are padded so that a warp's reads fall into different banks. */

#pragma once

#include "cells.cuh"

namespace cudaops {

/* Filter has the type W, and THREADS, TAPS, DECIMATION, RESULTS, CHUNK, CHANNELS, STEP,
 * SIGNAL_PITCH and TAPS_PITCH. The last three are in bytes. */
template <class Filter> struct Convolution {
  typedef typename Filter::W W;
  enum {
    THREADS = Filter::THREADS,
    RESULTS = Filter::RESULTS,
    CHUNK = Filter::CHUNK,
    VECTOR = GST_CUDA_OPS_VECTOR_BYTES / sizeof (W),

    ADVANCE = RESULTS * Filter::DECIMATION, /* the samples from one thread to the next */
    REACH = ADVANCE - Filter::DECIMATION + CHUNK, /* those that a thread needs */
    WIDTH = ADVANCE < REACH ? ADVANCE : REACH,
    PITCH = WIDTH % VECTOR == 0 ? (WIDTH / VECTOR | 1) * VECTOR : WIDTH | 1,
    FETCHED = (THREADS - 1) * WIDTH + REACH,
  };

  struct alignas (16) Shared {
    W sums[THREADS * RESULTS];
    W taps[(CHUNK + VECTOR - 1) / VECTOR * VECTOR];
    W samples[(FETCHED + WIDTH - 1) / WIDTH * PITCH];
  };

  const GstCudaOpsConvolutionArguments &arguments;
  const u32 channel;
  const int first; /* of the block's results */

  /* Of the sample that is fetched at @place, from the block's oldest. */
  static GST_CUDA_OPS_INLINE u32 column_of (u32 place)
  {
    return WIDTH == ADVANCE ? place : place / WIDTH * ADVANCE + place % WIDTH;
  }

  /* If the signal ENDS here, that is with the column @last, and the rest meets no result that is
   * stored. All reads are under way before the first is stored. Where the numbers allow, each
   * address is that of the thread's first plus a constant. */
  template <bool ENDS>
  static GST_CUDA_OPS_INLINE void fetch_samples (Shared &shared, u64 start, u32 last)
  {
    const u32 own = threadIdx.x;
    W samples[(FETCHED + THREADS - 1) / THREADS];

#pragma unroll
    for (u32 i = 0; i * THREADS < FETCHED; i++) {
      const u64 column = WIDTH == ADVANCE ? (u64) own + i * THREADS : column_of (own + i * THREADS);

      if ((i + 1) * THREADS <= FETCHED || own + i * THREADS < FETCHED)
        samples[i] =
            read_global<W> (start + (ENDS && (u32) column > last ? last : column) * Filter::STEP);
    }
#pragma unroll
    for (u32 i = 0; i * THREADS < FETCHED; i++) {
      const u32 place = THREADS % WIDTH == 0 ? own : own + i * THREADS;
      const u32 row = place / WIDTH + (THREADS % WIDTH == 0 ? i * (THREADS / WIDTH) : 0);

      if ((i + 1) * THREADS <= FETCHED || own + i * THREADS < FETCHED)
        shared.samples[row * PITCH + place % WIDTH] = samples[i];
    }
  }

  /* COUNT taps from @tap on, and the samples that they meet. */
  template <int COUNT> GST_CUDA_OPS_INLINE void fetch (Shared &shared, int tap) const
  {
    const u32 oldest = first * Filter::DECIMATION + Filter::TAPS - tap - COUNT;
    const u32 last = (arguments.length - 1) * Filter::DECIMATION + Filter::TAPS - 1 - oldest;
    const u64 start =
        arguments.signal + (u64) channel * Filter::SIGNAL_PITCH + (u64) oldest * Filter::STEP;
    const u64 taps = arguments.taps + (u64) channel * Filter::TAPS_PITCH + tap * sizeof (W);
    W weights[(COUNT + THREADS - 1) / THREADS];

#pragma unroll
    for (u32 i = 0; i * THREADS < COUNT; i++)
      weights[i] = read_global<W> (taps + (threadIdx.x + i * THREADS) % COUNT * sizeof (W));
    if (column_of (FETCHED - 1) <= last)
      fetch_samples<false> (shared, start, last);
    else
      fetch_samples<true> (shared, start, last);
#pragma unroll
    for (u32 i = 0; i * THREADS < COUNT; i++) {
      if (threadIdx.x + i * THREADS < COUNT)
        shared.taps[threadIdx.x + i * THREADS] = weights[i];
    }
  }

  /* N taps from TAP on, of COUNT. NVRTC does not unroll a loop over them all, whatever it is told,
   * and rolled it is five times slower. */
  template <int COUNT, int TAP, int N>
  static GST_CUDA_OPS_INLINE void add_taps (const W *taps, const W *row, W *sums)
  {
    if (N > 1) {
      add_taps<COUNT, TAP, (N + 1) / 2> (taps, row, sums);
      add_taps<COUNT, TAP + (N > 1 ? (N + 1) / 2 : 0), (N > 1 ? N / 2 : 1)> (taps, row, sums);
    } else {
#pragma unroll
      for (int i = 0; i < RESULTS; i++) {
        const int place = i * Filter::DECIMATION + COUNT - 1 - TAP;

        sums[i] = op_FMA (taps[TAP], row[place / WIDTH * PITCH + place % WIDTH], sums[i]);
      }
    }
  }

  /* -0 leaves the first product as it is. */
  template <int COUNT> GST_CUDA_OPS_INLINE void add (Shared &shared, bool goes_on) const
  {
    const W *row = shared.samples + threadIdx.x * PITCH;
    W *kept = shared.sums + threadIdx.x * RESULTS;
    W sums[RESULTS];

    if (first + (int) threadIdx.x * RESULTS >= arguments.length)
      return;
#pragma unroll
    for (int i = 0; i < RESULTS; i++)
      sums[i] = goes_on ? kept[i] : -(W) 0;
    add_taps<COUNT, 0, COUNT> (shared.taps, row, sums);
#pragma unroll
    for (int i = 0; i < RESULTS; i++)
      kept[i] = sums[i];
  }

  /* Neighbouring threads store neighbouring results, which may have to cross a link. */
  GST_CUDA_OPS_INLINE void store (const Shared &shared) const
  {
#pragma unroll
    for (int i = 0; i < RESULTS; i++) {
      const int own = threadIdx.x + i * THREADS;

      if (first + own < arguments.length) {
        write_global<W> (
            arguments.results + ((u64) (first + own) * Filter::CHANNELS + channel) * sizeof (W),
            shared.sums[own]);
      }
    }
  }

  template <int COUNT> GST_CUDA_OPS_INLINE void take (Shared &shared, int tap) const
  {
    as_block ([&] () { fetch<COUNT> (shared, tap); });
    as_block ([&] () { add<COUNT> (shared, tap > 0); });
  }
};

/* The channels of a run are neighbours in the grid, since they share their lines of the cache. */
template <class Filter>
GST_CUDA_OPS_INLINE void
convolve (const GstCudaOpsConvolutionArguments &arguments)
{
  typedef Convolution<Filter> Block;
  enum {
    REST = Filter::TAPS % Filter::CHUNK
  };
  __shared__ typename Block::Shared shared;
  const u32 runs = (arguments.length - 1) / (Block::THREADS * Block::RESULTS) + 1;

#pragma unroll 1
  for (u32 index = blockIdx.x; index < runs * Filter::CHANNELS; index += gridDim.x) {
    const Block block = { arguments, index % Filter::CHANNELS,
      (int) (index / Filter::CHANNELS * Block::THREADS * Block::RESULTS) };

#pragma unroll 1
    for (int tap = 0; tap < Filter::TAPS - REST; tap += Filter::CHUNK)
      block.template take<Filter::CHUNK> (shared, tap);
    if (REST > 0)
      block.template take<REST ? REST : 1> (shared, Filter::TAPS - REST);
    as_block ([&] () { block.store (shared); });
  }
}

} // namespace cudaops
