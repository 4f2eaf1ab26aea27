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

template <u32 COUNT, class F>
GST_CUDA_OPS_INLINE void
for_each_slot (F work)
{
#pragma unroll 1
  for (u32 slot = thread_in_block (); slot < COUNT; slot += blockDim.x * blockDim.y)
    work (slot);
}

/* One for each entry of the table. Of the entries that take() gets, -1 is not counted. */
template <u32 SLOTS, bool KEYED> struct Slots {
  u32 counts[SLOTS + 1]; /* with a spare one for what is not counted, which saves a branch */

  GST_CUDA_OPS_INLINE void clear ()
  {
    for_each_slot<SLOTS> ([&] (u32 slot) { counts[slot] = 0; });
  }

  template <class W, int N>
  GST_CUDA_OPS_INLINE void take (u64 table, u64 row, const W (&entries)[N])
  {
    const u32 first = (u32) (row - table) / 4, spare = SLOTS - first;

#pragma unroll
    for (int i = 0; i < N; i++) {
      const u32 entry = (u32) (uint32::encode (entries[i]) - uint32::encode ((W) 0));

      atomicAdd (&counts[first + (entry < spare ? entry : spare)], 1u);
    }
  }

  GST_CUDA_OPS_INLINE void add_to (u64 table) const
  {
    for_each_slot<SLOTS> ([&] (u32 slot) {
      if (counts[slot])
        add_global (table + 4ull * slot, counts[slot]);
    });
  }
};

/* For a table with more entries than SLOTS. A page of slots belongs to the first page of the table
 * that asks for it, and others are counted in the table itself. */
template <u32 SLOTS> struct Slots<SLOTS, true> {
  enum {
    PAGE = 256,
    PAGES = SLOTS / PAGE
  };

  alignas (Bytes) u32 counts[SLOTS];
  u32 keys[PAGES]; /* 1 more than the table's page, or 0 */

  GST_CUDA_OPS_INLINE void clear ()
  {
    for_each_slot<SLOTS / 4> ([&] (u32 four) {
      for (int i = 0; i < 4; i++)
        counts[4 * four + i] = 0;
    });
    for_each_slot<PAGES> ([&] (u32 page) { keys[page] = 0; });
  }

  /* A key never changes once it is set, and to read it is quicker than to exchange it. */
  GST_CUDA_OPS_INLINE bool claim (u32 entry)
  {
    const u32 page = entry / PAGE;
    u32 key = *(volatile u32 *) &keys[page % PAGES];

    if (key == 0)
      key = atomicCAS (&keys[page % PAGES], 0u, page + 1);
    return key == 0 || key == page + 1;
  }

  GST_CUDA_OPS_INLINE void add (u64 table, u32 entry, u32 count)
  {
    if (claim (entry))
      atomicAdd (&counts[entry % SLOTS], count);
    else
      add_global (table + 4ull * entry, count);
  }

  /* Neighbours mostly lie in one page, and else are often equal. */
  template <class W, int N>
  GST_CUDA_OPS_INLINE void take (u64 table, u64 row, const W (&entries)[N])
  {
    const u32 first = (u32) (row - table) / 4;
    u32 own[N], differences = 0, run = 0;
    int signs = 0;

#pragma unroll
    for (int i = 0; i < N; i++) {
      own[i] = first + (int) entries[i];
      signs |= (int) entries[i];
      differences |= own[i] ^ own[0];
    }
    if (signs >= 0 && differences < PAGE && claim (own[0])) {
#pragma unroll
      for (int i = 0; i < N; i++)
        atomicAdd (&counts[own[i] % SLOTS], 1u);
      return;
    }
#pragma unroll
    for (int i = 0; i < N; i++) {
      run++;
      if (i + 1 < N && own[i] == own[i + 1 < N ? i + 1 : i])
        continue;
      if (own[i] != first - 1)
        add (table, own[i], run);
      run = 0;
    }
  }

  GST_CUDA_OPS_INLINE void add_to (u64 table) const
  {
#pragma unroll 1
    for (u32 page = 0; page < PAGES; page++) {
      const u32 *own = counts + page * PAGE;

      if (keys[page] == 0)
        continue;
      for_each_slot<PAGE> ([&] (u32 slot) {
        if (own[slot])
          add_global (table + 4ull * ((keys[page] - 1) * PAGE + slot), own[slot]);
      });
    }
  }
};

template <u32 SLOTS, bool KEYED> struct Tally : Slots<SLOTS, KEYED> {
  /* The stage has the table as its VIEW. */
  template <class Stage, int VIEW, class Arguments>
  GST_CUDA_OPS_INLINE void count_cells (const Arguments &arguments)
  {
    as_block ([&] () { this->clear (); });
    for_each_cell<Stage> (arguments);
    after_block ([&] () {
      this->add_to (arguments.planes[Arguments::HAS_LAYERS ? blockIdx.z : 0][VIEW].address);
    });
  }
};

} // namespace cudaops
