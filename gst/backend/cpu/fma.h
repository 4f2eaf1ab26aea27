/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where x86 has no instruction for it, the C library's fmaf() changes the rounding mode twice in
 * each call. Files that include this get the same bits from plain arithmetic in its place. */

#pragma once

#include <math.h>

#include "half.h"

#if defined(__x86_64__) && !defined(__FMA__)
/* The product is exact in float64. A sum that is not gets an odd last bit, after Boldo and
 * Melquiond, so that its second rounding finds no tie that was none. */
static inline gfloat
gst_cuda_ops_fmaf (gfloat a, gfloat b, gfloat c)
{
  const gdouble product = (gdouble) a * b, sum = product + c, added = sum - product;
  const GstCudaOpsDoubleBits error = { (product - (sum - added)) + (c - added) };
  const GstCudaOpsDoubleBits last_bit = { fabs (error.value) > 0 ? 0x1p-1074 : 0 };
  GstCudaOpsDoubleBits odd = { sum };

  odd.bits = (odd.bits - ((odd.bits ^ error.bits) >> 63 & last_bit.bits)) | last_bit.bits;
  return (gfloat) odd.value;
}

#undef fmaf
#define fmaf gst_cuda_ops_fmaf
#endif
