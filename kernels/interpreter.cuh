/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs the steps of a stage from bytecode, where compiling them would take too long. All threads
 * take the same instruction at a time, and keep their values in local memory.
 *
 * Bytecode is a list of 16-byte words: one for each constant, and then the instructions.
 *
 *   every instruction    its register * 256 + its action, then three arguments
 *   all but operators    the step's index or offset, then the axes of its three coordinates
 *                        three times: a coordinate's scale, divisor, modulus and offset
 *
 * An argument is a register, or the complement of a constant's index. */

#pragma once

#include "cells.cuh"

namespace cudaops {

struct Bytecode {
  u64 address;
  u32 start, end; /* of the instructions */

  GST_CUDA_OPS_INLINE Bytes word (u32 index) const
  {
    return read_aligned<16> (address + 16ull * index);
  }

  template <class W> GST_CUDA_OPS_INLINE W constant (u32 index) const
  {
    return read_global<W> (address + 16ull * index);
  }
};

/* See GstCudaOpsCoordinate. */
template <class Index, class W>
GST_CUDA_OPS_OUTLINE Index
locate (u32 axis, Bytes word, Index x, Index y, W value)
{
  const Index along = axis == 1 ? x : axis == 2 ? y : axis == 3 ? (Index) value : 0;
  Index index = along * (Index) word.words[0];

  if (word.words[1] > 1)
    index /= (Index) word.words[1];
  if (word.words[2] > 0)
    index %= (Index) word.words[2];
  return index + (int) word.words[3];
}

/* Gives the V cells from @x on the values of the @wanted arguments. @act does an action. */
template <int REGISTERS, class Index, class W, int V, int RESULTS, class F>
GST_CUDA_OPS_INLINE void
interpret (
    const Bytecode &code, Index x, Index y, const int *wanted, W (&results)[V][RESULTS], F act)
{
  /* Without the pointer, the compiler warns that a register may be read before it is set. */
  W memory[REGISTERS], *const registers = memory;
  const auto fetch = [&] (int arg) { return arg < 0 ? code.constant<W> (~arg) : registers[arg]; };

#pragma unroll 1
  for (int cell = 0; cell < V; cell++) {
#pragma unroll 1
    for (u32 next = code.start; next < code.end;) {
      const Bytes first = code.word (next++);
      const u32 action = first.words[0] % 256;
      const W args[3] = { fetch (first.words[1]), fetch (first.words[2]), fetch (first.words[3]) };
      Index at[3] = {};
      u32 index = 0;

      if (action >= GST_CUDA_OPS_N_OPS) {
        const Bytes second = code.word (next++);

        index = second.words[0];
#pragma unroll
        for (int i = 0; i < 3; i++)
          at[i] = locate (second.words[1 + i], code.word (next++), x + cell, y, args[i]);
      }
      registers[first.words[0] / 256] = act (action, args[0], args[1], args[2], at, index);
    }
#pragma unroll 1
    for (int i = 0; i < RESULTS; i++)
      results[cell][i] = fetch (wanted[i]);
  }
}

} // namespace cudaops
