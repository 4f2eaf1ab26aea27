/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes CUDA kernel source into C++ for the host. It includes no system header, which keeps a
 * run-time compile short. */

#pragma once

#include "launch.h"

#define __device__
#define __global__ inline
#define __forceinline__ inline
#define __noinline__ __attribute__ ((noinline))
#define __launch_bounds__(...)
#define __shared__ static
#define __syncthreads() ((void) 0)
#define __threadfence() ((void) 0)

#define STANDIN_UNARY(name) \
  extern "C" double name (double) noexcept; \
  extern "C" float name##f (float) noexcept;
#define STANDIN_BINARY(name) \
  extern "C" double name (double, double) noexcept; \
  extern "C" float name##f (float, float) noexcept;

STANDIN_UNARY (acos)
STANDIN_UNARY (asin)
STANDIN_UNARY (atan)
STANDIN_UNARY (ceil)
STANDIN_UNARY (cos)
STANDIN_UNARY (exp)
STANDIN_UNARY (exp2)
STANDIN_UNARY (fabs)
STANDIN_UNARY (floor)
STANDIN_UNARY (log)
STANDIN_UNARY (log10)
STANDIN_UNARY (log2)
STANDIN_UNARY (rint)
STANDIN_UNARY (sin)
STANDIN_UNARY (sqrt)
STANDIN_UNARY (tan)
STANDIN_UNARY (tanh)
STANDIN_BINARY (atan2)
STANDIN_BINARY (copysign)
STANDIN_BINARY (fmod)
STANDIN_BINARY (hypot)
STANDIN_BINARY (pow)
extern "C" float ldexpf (float, int) noexcept;
extern "C" double ldexp (double, int) noexcept;
extern "C" float fmaf (float, float, float) noexcept;
extern "C" double fma (double, double, double) noexcept;

/* A GPU ignores any NaN here; the C library does not ignore a signalling one. */
#define STANDIN_EXTREME(name, T, comparison) \
  static inline T standin_##name (T a, T b) \
  { \
    return b != b || a comparison b ? a : b; \
  }
STANDIN_EXTREME (fmin, double, <)
STANDIN_EXTREME (fmax, double, >)
STANDIN_EXTREME (fminf, float, <)
STANDIN_EXTREME (fmaxf, float, >)
#define fmin standin_fmin
#define fmax standin_fmax
#define fminf standin_fminf
#define fmaxf standin_fmaxf

#define STANDIN_BIT_CAST(name, From, To) \
  static inline To name (From from) \
  { \
    To to; \
    __builtin_memcpy (&to, &from, sizeof to); \
    return to; \
  }
STANDIN_BIT_CAST (__uint_as_float, unsigned, float)
STANDIN_BIT_CAST (__float_as_uint, float, unsigned)
STANDIN_BIT_CAST (__longlong_as_double, long long, double)
STANDIN_BIT_CAST (__double_as_longlong, double, long long)

static inline unsigned
__byte_perm (unsigned low, unsigned high, unsigned selector)
{
  unsigned long long bytes = (unsigned long long) high << 32 | low;
  unsigned result = 0;

  for (int i = 0; i < 4; i++)
    result |= (unsigned) (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

static struct {
  unsigned x, y, z;
} gridDim, blockDim, blockIdx, threadIdx;

namespace standin {

static const StandinLaunch *launch;
static StandinWindow windows[64];
static unsigned n_windows;

static __attribute__ ((noinline)) char *
translate (unsigned long long address, unsigned size)
{
  for (unsigned i = 0; i < n_windows && (address & (size - 1)) == 0; i++) {
    unsigned long long offset = address - windows[i].address;

    if (offset < windows[i].size && size <= windows[i].size - offset)
      return windows[i].bytes + offset;
  }
  n_windows %= sizeof windows / sizeof *windows;
  StandinWindow &window = windows[n_windows++] = launch->resolve (address, size);
  return window.bytes + (address - window.address);
}

template <class Argument> Argument argument_of (void (*kernel) (Argument));

/* Blocks run last to first, since a kernel may not depend on their order. */
template <class Argument, void (*KERNEL) (Argument)>
static void
run (const StandinLaunch *next)
{
  launch = next;
  n_windows = 0;
  gridDim = { next->grid[0], next->grid[1], next->grid[2] };
  blockDim = { next->block[0], next->block[1], 1 };
  for (blockIdx.z = gridDim.z; blockIdx.z-- > 0;)
    for (blockIdx.y = gridDim.y; blockIdx.y-- > 0;)
      for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;)
        for (threadIdx.y = 0; threadIdx.y < blockDim.y; threadIdx.y++)
          for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
            KERNEL (*(const Argument *) next->argument);
}

} // namespace standin

#define STANDIN_EXPORT_KERNEL(name) \
  extern "C" __attribute__ ((visibility ("default"))) \
  const StandinKernel standin_kernel_##name = { sizeof (standin::argument_of (name)), \
    standin::run<decltype (standin::argument_of (name)), name> };

namespace cudaops {

template <class T>
static inline T
read_global (unsigned long long address)
{
  T value;

  __builtin_memcpy (&value, standin::translate (address, sizeof value), sizeof value);
  return value;
}

template <class T>
static inline void
write_global (unsigned long long address, const T &value)
{
  __builtin_memcpy (standin::translate (address, sizeof value), &value, sizeof value);
}

/* Threads run one after another, so the first does the @work of each. */
template <class F>
static inline void
as_block (F work)
{
  if (threadIdx.x > 0 || threadIdx.y > 0)
    return;
  for (threadIdx.y = 0; threadIdx.y < blockDim.y; threadIdx.y++)
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
      work ();
  threadIdx = {};
}

/* Likewise the last. */
template <class F>
static inline void
after_block (F work)
{
  const auto last = threadIdx;

  if (last.x + 1 < blockDim.x || last.y + 1 < blockDim.y)
    return;
  threadIdx = {};
  as_block (work);
  threadIdx = last;
}

/* A kernel whose threads work together runs each block as its first thread. */
enum {
  THREADS = 1
};

template <class T>
static inline T
read_written (unsigned long long address)
{
  return read_global<T> (address);
}

static inline unsigned
add_global (unsigned long long address, unsigned value)
{
  const unsigned before = read_global<unsigned> (address);

  write_global (address, before + value);
  return before;
}

static inline void
atomicAdd (unsigned *shared, unsigned value)
{
  *shared += value;
}

static inline unsigned
atomicCAS (unsigned *shared, unsigned expected, unsigned value)
{
  const unsigned before = *shared;

  *shared = before == expected ? value : before;
  return before;
}

template <class Totals, class F>
static inline void
fold (Totals &totals, F lane_of)
{
  for (unsigned first = 0; first < blockDim.x; first += 32) {
    Totals warp[32];

    for (unsigned i = 0; i < 32; i++)
      warp[i] = lane_of (first + i);
    for (unsigned half = 16; half > 0; half /= 2) {
      for (unsigned i = 0; i < half; i++)
        warp[i].take (warp[i + half]);
    }
    if (first == 0)
      totals = warp[0];
    else
      totals.take (warp[0]);
  }
}

static inline float
from_half (unsigned short bits)
{
  unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
  float magnitude = exponent == 0
      ? fraction / 16777216.0f
      : __uint_as_float ((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);

  return bits & 0x8000 ? -magnitude : magnitude;
}

/* A float widens exactly, so this rounds once for both types. */
static inline unsigned short
to_half (double value)
{
  long long bits = __double_as_longlong (value);
  int sign = bits < 0 ? 0x8000 : 0, exponent = (int) (bits >> 52 & 2047) - 1023;

  if (value != value)
    return 0x7fff;
  if (exponent > 15)
    return sign | 0x7c00;
  exponent = exponent < -14 ? -14 : exponent;

  /* In units of the last place. The leading 1, and a carry, add to the exponent's field. */
  double units = fabs (value) * __longlong_as_double ((long long) (1023 + 10 - exponent) << 52);
  return sign | (((exponent + 14) << 10) + (int) rint (units));
}

} // namespace cudaops
