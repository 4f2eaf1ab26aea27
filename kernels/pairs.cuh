/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pair has a small whole number of each of two cells, in the halves of one register. */

#pragma once

#include "samples.cuh"

namespace cudaops {

/* The unsigned samples at @i of @low and at @j of @high. */
template <int SIZE>
GST_CUDA_OPS_INLINE u32
pair_of (const Bytes &low, int i, const Bytes &high, int j)
{
  const int one = i * SIZE % 4, other = j * SIZE % 4;
  /* Bytes that lie side by side share this. */
  const u32 halves = __byte_perm (low.words[i * SIZE / 4], high.words[j * SIZE / 4],
      0x5410 + (one & 2) * 0x11 + (other & 2) * 0x1100);
  const u32 odd = __byte_perm (halves, 0, 0x4341);

  /* Products run beside extremes and permutations, which wait for one another. */
  if (SIZE == 1 && one % 2 == 0 && other % 2 == 0)
    return halves - odd * 256;
  return SIZE == 2 ? halves : __byte_perm (halves, 0, 0x4240 + (one & 1) + (other & 1) * 0x100);
}

/* A word of the bytes that four pairs have in their upper halves if HIGH, and else in their lower.
 */
template <bool HIGH>
GST_CUDA_OPS_INLINE u32
join_halves (u32 a, u32 b, u32 c, u32 d)
{
  return __byte_perm (a + b * 256, c + d * 256, HIGH ? 0x7632 : 0x5410);
}

GST_CUDA_OPS_INLINE Bytes
as_samples (u32 pair)
{
  return Bytes{ { pair } };
}

GST_CUDA_OPS_INLINE u32
pair_ADD (u32 a, u32 b)
{
#ifdef __CUDACC__
  /* Or the compiler would regroup a long sum, and hold all its terms until the last has come. */
  asm("add.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#else
  return a + b;
#endif
}

/* The conditions are those of the two cells. */
GST_CUDA_OPS_INLINE u32
pair_SELECT (bool low, bool high, u32 a, u32 b)
{
  return __byte_perm (a, b, (low ? 0x10 : 0x54) | (high ? 0x3200 : 0x7600));
}

/* In each half, by how much @a is above @b, or 0. */
GST_CUDA_OPS_INLINE u32
excess (u32 a, u32 b)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  /* This is only for numbers below 2^11. */
  asm("fma.rn.relu.f16x2 %0, %1, %2, %0;" : "+r"(a) : "r"(b), "r"(0xbc00bc00u));
  return a;
#else
  const u32 difference = a + 0x80008000u - b, is_above = difference & 0x80008000u;

  return difference & (is_above - (is_above >> 15));
#endif
}

GST_CUDA_OPS_INLINE u32
excess_MIN (u32 a, u32 b)
{
  return a - excess (a, b);
}

GST_CUDA_OPS_INLINE u32
excess_MAX (u32 a, u32 b)
{
  return b + excess (a, b);
}

/* Extremes are only for numbers that are finite if their bits are taken for float16. */
GST_CUDA_OPS_INLINE u32
pair_MIN (u32 a, u32 b)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#else
  return excess_MIN (a, b);
#endif
}

GST_CUDA_OPS_INLINE u32
pair_MAX (u32 a, u32 b)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#else
  return excess_MAX (a, b);
#endif
}

} // namespace cudaops
