/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts a thread into IEEE 754's default mode, and back: round to nearest, keep denormals, never
 * trap. Other elements change the mode and leave it so, as ORC does with flush-to-zero. */

#pragma once

#include <glib.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

typedef guint32 GstCudaOpsFloatMode;

static inline void
gst_cuda_ops_float_mode_enter (GstCudaOpsFloatMode *saved)
{
  *saved = _mm_getcsr ();
  /* Changing a status flag is slow, and they affect no result. */
  _mm_setcsr ((*saved & _MM_EXCEPT_MASK) | _MM_MASK_MASK);
}

static inline void
gst_cuda_ops_float_mode_leave (const GstCudaOpsFloatMode *saved)
{
  _mm_setcsr (*saved);
}

#elif defined(__aarch64__)

typedef guint64 GstCudaOpsFloatMode;

static inline void
gst_cuda_ops_float_mode_enter (GstCudaOpsFloatMode *saved)
{
  __asm__ volatile("mrs %0, fpcr" : "=r"(*saved));
  if (*saved != 0)
    __asm__ volatile("msr fpcr, xzr" : : : "memory");
}

static inline void
gst_cuda_ops_float_mode_leave (const GstCudaOpsFloatMode *saved)
{
  if (*saved != 0)
    __asm__ volatile("msr fpcr, %0" : : "r"(*saved) : "memory");
}

#else

#include <fenv.h>

typedef fenv_t GstCudaOpsFloatMode;

static inline void
gst_cuda_ops_float_mode_enter (GstCudaOpsFloatMode *saved)
{
  fegetenv (saved);
  fesetenv (FE_DFL_ENV);
}

static inline void
gst_cuda_ops_float_mode_leave (const GstCudaOpsFloatMode *saved)
{
  fesetenv (saved);
}

#endif
