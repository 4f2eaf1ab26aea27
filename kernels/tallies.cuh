/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The schedule of a stage that tallies. A block counts in shared memory, and adds its counts to the
 * table at the end: additions to one line of global memory would wait for each other. */

#pragma once

#include "cells.cuh"

namespace cudaops {

/* As as_block(), but once all threads have come here. */
#ifdef __CUDACC__
template <class F>
GST_CUDA_OPS_INLINE void
after_block (F work)
{
  __syncthreads ();
  work ();
}
#endif

/* With KEYED the table has more entries than there are SLOTS. A slot then belongs to the first
 * entry that asks for it, and others are counted in the table itself. */
template <u32 SLOTS, bool KEYED> struct Tally {
  u32 counts[SLOTS + 1]; /* with a spare one for what is not counted, which saves a branch */
  u32 keys[KEYED ? SLOTS : 1]; /* 1 more than the entry, or 0 */

  template <class F> static GST_CUDA_OPS_INLINE void for_each_slot (F work)
  {
#pragma unroll 1
    for (u32 slot = threadIdx.y * blockDim.x + threadIdx.x; slot < SLOTS;
         slot += blockDim.x * blockDim.y)
      work (slot);
  }

  /* A key never changes once it is set, and to read it is quicker than to exchange it. */
  GST_CUDA_OPS_INLINE void add_keyed (u64 table, u32 entry, u32 count)
  {
    const u32 slot = entry % SLOTS;
    u32 key = *(volatile u32 *) &keys[KEYED ? slot : 0];

    if (key == 0)
      key = atomicCAS (&keys[KEYED ? slot : 0], 0u, entry + 1);
    if (key == 0 || key == entry + 1)
      atomicAdd (&counts[slot], count);
    else
      add_global (table + 4ull * entry, count);
  }

  /* Counts those @entries of the table's @row that are not -1. Neighbours are often the same, and
   * then look for one key between them. */
  template <class W, int N>
  GST_CUDA_OPS_INLINE void take (u64 table, u64 row, const W (&entries)[N])
  {
    const u32 first = (u32) (row - table) / 4, spare = SLOTS - first;
    u32 run = 0;

#pragma unroll
    for (int i = 0; !KEYED && i < N; i++) {
      const u32 entry = (u32) (uint32::encode (entries[i]) - uint32::encode ((W) 0));

      atomicAdd (&counts[first + (entry < spare ? entry : spare)], 1u);
    }
#pragma unroll
    for (int i = 0; KEYED && i < N; i++) {
      run++;
      if (i + 1 < N && entries[i] == entries[i + 1 < N ? i + 1 : i])
        continue;
      if (entries[i] >= 0)
        add_keyed (table, first + (u32) entries[i], run);
      run = 0;
    }
  }

  template <class Stage, int VIEW, class Arguments>
  GST_CUDA_OPS_INLINE void count_cells (const Arguments &arguments)
  {
    const u64 table = arguments.planes[Arguments::HAS_LAYERS ? blockIdx.z : 0][VIEW].address;

    as_block ([&] () {
      for_each_slot ([&] (u32 slot) {
        counts[slot] = 0;
        if (KEYED)
          keys[slot] = 0;
      });
    });
    for_each_cell<Stage> (arguments);
    after_block ([&] () {
      for_each_slot ([&] (u32 slot) {
        if (counts[slot])
          add_global (table + 4ull * (KEYED ? keys[slot] - 1 : slot), counts[slot]);
      });
    });
  }
};

} // namespace cudaops
