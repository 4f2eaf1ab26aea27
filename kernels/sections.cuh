/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The schedule of a stage that reduces a run of samples, in the order of sections.h. A thread is a
 * lane, and a block has one row of a section.
 *
 * Stage::run() gives the terms of one cell. CENTRED and SQUARED have a bit for each sum, and
 * NEGATED for each maximum, which is kept as the minimum of the negated values. */

#pragma once

#include "groups.cuh"
#include "sections.h"

namespace cudaops {

template <class Stage, class Arguments> struct SectionRow {
  typedef typename Stage::Totals Totals;
  enum {
    SUMS = Stage::SUMS,
    TOTALS = SUMS + Stage::LEASTS,
    NUMBERS = Stage::CENTRED ? 2 * TOTALS : TOTALS,
  };

  const Arguments &arguments;
  const u32 layer, y;
  const i64 start; /* the column of its first cell, which an earlier job may have had */
  const int first, end; /* of the cells that this job has */
  Totals origins;

  GST_CUDA_OPS_INLINE Totals terms_at (i64 cell) const
  {
    Totals terms;

    Stage::run (arguments, layer, start + cell, y, terms);
    return terms;
  }

  /* Its numbers lie @apart. */
  GST_CUDA_OPS_INLINE void store (u64 address, u32 apart, const Totals &totals) const
  {
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
      write_global<double> (address + apart * i, totals.sums[i]);
      if (Stage::CENTRED)
        write_global<double> (address + apart * (TOTALS + i), origins.sums[i]);
    }
#pragma unroll
    for (int i = 0; i < Stage::LEASTS; i++) {
      write_global<double> (address + apart * (SUMS + i),
          Stage::NEGATED >> i & 1 ? -totals.leasts[i] : totals.leasts[i]);
    }
  }

  GST_CUDA_OPS_INLINE void load (u64 address, u32 apart, Totals &totals)
  {
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
      totals.sums[i] = read_global<double> (address + apart * i);
      if (Stage::CENTRED)
        origins.sums[i] = read_global<double> (address + apart * (TOTALS + i));
    }
#pragma unroll
    for (int i = 0; i < Stage::LEASTS; i++) {
      const double extreme = read_global<double> (address + apart * (SUMS + i));

      totals.leasts[i] = Stage::NEGATED >> i & 1 ? -extreme : extreme;
    }
  }

  GST_CUDA_OPS_INLINE void take (Totals terms, bool counts, Totals &totals) const
  {
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
      const double term = Stage::CENTRED >> i & 1 ? terms.sums[i] - origins.sums[i] : terms.sums[i];

      terms.sums[i] = !counts ? 0 : Stage::SQUARED >> i & 1 ? term * term : term;
    }
#pragma unroll
    for (int i = 0; i < Stage::LEASTS; i++)
      terms.leasts[i] = Stage::NEGATED >> i & 1 ? -terms.leasts[i] : terms.leasts[i];
    totals.take (terms);
  }

  /* Unless the job has the WHOLE section, a cell that it lacks is read as the nearest that it has,
   * so that no branch stands between the reads. That changes no extreme. */
  template <bool WHOLE> GST_CUDA_OPS_INLINE void take_cells (int lane, Totals &totals) const
  {
#pragma unroll 1
    for (int row = first / LANES; row * LANES < end; row += Stage::UNROLLED) {
      Totals terms[Stage::UNROLLED];
      bool counts[Stage::UNROLLED];

#pragma unroll
      for (int i = 0; i < Stage::UNROLLED; i++) {
        const int cell = (row + i) * LANES + lane;
        const int nearest = first + clamp_to (cell - first, end - first);

        counts[i] = WHOLE || cell == nearest;
        terms[i] = terms_at (WHOLE ? (i64) (row * LANES + lane) + i * LANES : nearest);
      }
#pragma unroll
      for (int i = 0; i < Stage::UNROLLED; i++)
        take (terms[i], counts[i], totals);
    }
  }

  GST_CUDA_OPS_INLINE Totals reduce_lane (
      const GstCudaOpsSectionArguments &run, u32 lane, bool is_cut)
  {
    const u32 place = 8 * (y * NUMBERS * LANES + lane);
    Totals totals = Totals::none ();

    if (first > 0)
      load (run.lanes_before + place, 8 * LANES, totals);
    else if (Stage::CENTRED)
      origins = terms_at (0);
    if (Stage::UNROLLED > 1 && end - first == GST_CUDA_OPS_SECTION_CELLS)
      take_cells<true> (lane, totals);
    else
      take_cells<false> (lane, totals);
    if (is_cut)
      store (run.lanes_after + place, 8 * LANES, totals);
    return totals;
  }
};

/* The rows of a section are neighbours in the grid, since they share their lines of the cache. */
template <class Stage, class Arguments>
GST_CUDA_OPS_INLINE void
reduce_sections (const Arguments &arguments)
{
  typedef SectionRow<Stage, Arguments> Row;
  const u32 layer = Arguments::HAS_LAYERS ? blockIdx.z : 0;
  const GstCudaOpsSectionArguments &run = arguments.sections[layer];

  if (threadIdx.x >= THREADS)
    return;
#pragma unroll 1
  for (u64 index = blockIdx.x; index < (u64) run.count * Stage::ROWS; index += gridDim.x) {
    const GstCudaOpsSection section =
        gst_cuda_ops_section_at (run.windows, run.first + index / Stage::ROWS);
    const i64 start = section.start - run.position;
    const bool is_cut = section.end - run.position > arguments.header.columns;
    Row row = { arguments, layer, (u32) (index % Stage::ROWS), start, start < 0 ? (int) -start : 0,
      (int) (is_cut ? arguments.header.columns - start : section.end - section.start) };
    typename Stage::Totals totals;

    fold (totals, [&] (u32 lane) { return row.reduce_lane (run, lane, is_cut); });
    if (threadIdx.x == 0)
      row.store (run.totals + index * Row::NUMBERS * 8, 8, totals);
    __syncthreads ();
  }
}

} // namespace cudaops
