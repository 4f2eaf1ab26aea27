/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A dot is a sum of bytes by weights of 16 bits, in units of a power of two. It never rounds. */

#pragma once

#include "samples.cuh"

namespace cudaops {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
/* It counts in the bits of a float, whose last place is the unit. */
struct Dot {
  float start;
  u32 bits;

  GST_CUDA_OPS_INLINE Dot (float unit, int lowest)
      : start (unit * (8388608 - lowest)), bits (__float_as_uint (start))
  {
  }

  GST_CUDA_OPS_INLINE Dot &add_half (u32 word, bool upper, int first, int second)
  {
    const u32 weights = (first & 0xffff) | (u32) second << 16;

    if (upper)
      asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(bits) : "r"(weights), "r"(word));
    else
      asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(bits) : "r"(weights), "r"(word));
    return *this;
  }

  GST_CUDA_OPS_INLINE Dot &add (const Bytes &bytes, int i, int weight)
  {
    return add_half (bytes.words[i / 4], i & 2, i % 2 ? 0 : weight, i % 2 ? weight : 0);
  }

  /* Two columns share the permutation, and so do all dots that have both rows. */
  GST_CUDA_OPS_INLINE Dot &add (const Bytes &a, int i, int first, const Bytes &b, int j, int second)
  {
    const u32 own = i % 4 | (4 + j % 4) << 4, beside = own ^ 0x11;

    return add_half (
        __byte_perm (a.words[i / 4], b.words[j / 4], i % 2 ? beside | own << 8 : own | beside << 8),
        i % 2, first, second);
  }

  GST_CUDA_OPS_INLINE float total () const
  {
    return __uint_as_float (bits) - start;
  }
};
#else
struct Dot {
  float unit, sum;

  GST_CUDA_OPS_INLINE Dot (float unit, int) : unit (unit), sum (0)
  {
  }

  GST_CUDA_OPS_INLINE Dot &add (const Bytes &bytes, int i, int weight)
  {
    sum = fmaf (uint8::decode<float> (bytes, i), unit * weight, sum);
    return *this;
  }

  GST_CUDA_OPS_INLINE Dot &add (const Bytes &a, int i, int first, const Bytes &b, int j, int second)
  {
    return add (a, i, first).add (b, j, second);
  }

  GST_CUDA_OPS_INLINE float total () const
  {
    return sum;
  }
};
#endif

} // namespace cudaops
