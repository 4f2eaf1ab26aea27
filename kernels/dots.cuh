/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A dot is a sum of bytes by weights of 16 bits, in units of a power of two. It never rounds. */

#pragma once

#include "samples.cuh"

namespace cudaops {

struct Term {
  const Bytes &bytes;
  int place, weight;
};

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

  GST_CUDA_OPS_INLINE Dot &add (Term a)
  {
    return add_half (a.bytes.words[a.place / 4], a.place & 2, a.place % 2 ? 0 : a.weight,
        a.place % 2 ? a.weight : 0);
  }

  /* Two columns share the permutation, and so do all dots that have both rows. */
  static GST_CUDA_OPS_INLINE u32 interleave (Term a, Term b)
  {
    const u32 own = a.place % 4 | (4 + b.place % 4) << 4, beside = own ^ 0x11;

    return __byte_perm (a.bytes.words[a.place / 4], b.bytes.words[b.place / 4],
        a.place % 2 ? beside | own << 8 : own | beside << 8);
  }

  GST_CUDA_OPS_INLINE Dot &add (Term a, Term b)
  {
    return add_half (interleave (a, b), a.place % 2, a.weight, b.weight);
  }

  /* For weights that are bytes too. */
  GST_CUDA_OPS_INLINE Dot &add (Term a, Term b, Term c, Term d)
  {
    const u32 word = __byte_perm (
        interleave (a, b), interleave (c, d), 0x5410 + a.place % 2 * 0x22 + c.place % 2 * 0x2200);

    asm("dp4a.u32.u32 %0, %1, %2, %0;"
        : "+r"(bits)
        : "r"(word), "r"(a.weight | b.weight << 8 | c.weight << 16 | (u32) d.weight << 24));
    return *this;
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

  GST_CUDA_OPS_INLINE Dot &add (Term a)
  {
    sum = fmaf (uint8::decode<float> (a.bytes, a.place), unit * a.weight, sum);
    return *this;
  }

  GST_CUDA_OPS_INLINE Dot &add (Term a, Term b)
  {
    return add (a).add (b);
  }

  GST_CUDA_OPS_INLINE Dot &add (Term a, Term b, Term c, Term d)
  {
    return add (a, b).add (c, d);
  }

  GST_CUDA_OPS_INLINE float total () const
  {
    return sum;
  }
};
#endif

} // namespace cudaops
