/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every kernel needs: operators, sample types, and access to memory. It is for nvcc and for
 * NVRTC 10.2 and later.
 *
 * It is C++11 with no system header. Build it without fused multiply-add and with denormals. */

#pragma once

#define GST_CUDA_OPS_CHOOSE choose
#define GST_CUDA_OPS_LIMIT(a, b) FN (fmin) (FN (fmax) (a, (W) 0), b)
#ifdef __CUDACC__
#define GST_CUDA_OPS_RAISE rough_power
#define GST_CUDA_OPS_DECAY rough_exp2
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define GST_CUDA_OPS_MIN minimum
#define GST_CUDA_OPS_MAX maximum
#endif

#include "arguments.h"
#include "operators.h"

#define GST_CUDA_OPS_INLINE __device__ __forceinline__
#define GST_CUDA_OPS_OUTLINE inline __device__ __noinline__

namespace cudaops {

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64; /* the type of a step that is a word */
typedef GstCudaOpsKernelEncoding Encoding;

/* Up to 16 bytes in registers, lowest address first. */
struct alignas (16) Bytes {
  u32 words[4];

  GST_CUDA_OPS_INLINE u64 half (int i) const
  {
    return words[2 * i] | (u64) words[2 * i + 1] << 32;
  }
  template <int SIZE> GST_CUDA_OPS_INLINE u64 sample (int i) const
  {
    return SIZE == 8 ? half (i) : words[i * SIZE / 4] >> (i * SIZE % 4 * 8);
  }
  /* A sample of 1 or 2 bytes in the low bytes of @rest, with one instruction. */
  template <int SIZE> GST_CUDA_OPS_INLINE u32 sample_in (int i, u32 rest) const
  {
    const int first = i * SIZE % 4;

    return __byte_perm (
        words[i * SIZE / 4], rest, SIZE == 1 ? 0x7650 + first : 0x7610 + first * 0x11);
  }
  /* Takes the low SIZE bytes of @bits. */
  template <int SIZE> GST_CUDA_OPS_INLINE void set_sample (int i, u64 bits)
  {
    const int shift = i * SIZE % 4 * 4;
    const u32 place = SIZE == 1 ? 0xf << shift : 0xff << shift;
    u32 &word = words[i * SIZE / 4];

    word = SIZE > 2 ? (u32) bits
                    : __byte_perm (word, (u32) bits, (0x3210 & ~place) | (0x54 << shift & place));
    if (SIZE == 8)
      words[2 * i + 1] = (u32) (bits >> 32);
  }
};

/* The same, but read as the compiler sees fit. */
struct Gathered : Bytes {};

template <class W>
GST_CUDA_OPS_INLINE W
choose (bool condition, W a, W b)
{
  return condition ? a : b;
}

/* LIMIT of a finite value. Floats that are not negative order as their bits do, and for integers
 * Hopper has both ends in one instruction. */
GST_CUDA_OPS_INLINE float
limit_finite (float value, float highest)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
  return fminf (fmaxf (value, 0.0f), highest);
#else
  const int bits = (int) __float_as_uint (value), most = (int) __float_as_uint (highest);
  const int lower = bits < most ? bits : most;

  return __uint_as_float (lower > 0 ? lower : 0);
#endif
}

/* @address plus the product. Left to itself, the compiler often widens the factors first, which
 * takes five instructions for one. */
GST_CUDA_OPS_INLINE u64
advance (u64 address, int count, int size)
{
#ifdef __CUDACC__
  i64 product;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(count), "r"(size));
  return address + product;
#else
  return address + (i64) count * size;
#endif
}

GST_CUDA_OPS_INLINE u64
advance (u64 address, i64 count, i64 size)
{
  return address + count * size;
}

/* What only a GPU has. A build for the host supplies these itself. */
#ifdef __CUDACC__
template <class T>
GST_CUDA_OPS_INLINE T
read_global (u64 address)
{
#ifdef GST_CUDA_OPS_RECURS
  /* The read-only cache need not see the kernel's own stores. */
  return *(const T *) address;
#else
  return __ldg ((const T *) address);
#endif
}

template <class T>
GST_CUDA_OPS_INLINE void
write_global (u64 address, const T &value)
{
  *(T *) address = value;
}

GST_CUDA_OPS_INLINE u32
add_global (u64 address, u32 value)
{
  return atomicAdd ((u32 *) address, value);
}

/* Left to itself, the compiler splits some 16-byte accesses into four. */
template <>
GST_CUDA_OPS_INLINE Bytes
read_global<Bytes> (u64 address)
{
  Bytes b;
  asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(b.words[0]), "=r"(b.words[1]), "=r"(b.words[2]), "=r"(b.words[3])
               : "l"(address));
  return b;
}

template <>
GST_CUDA_OPS_INLINE Gathered
read_global<Gathered> (u64 address)
{
  const uint4 words = read_global<uint4> (address);
  Gathered b;

  (Bytes &) b = Bytes{ { words.x, words.y, words.z, words.w } };
  return b;
}

template <>
GST_CUDA_OPS_INLINE void
write_global<Bytes> (u64 address, const Bytes &b)
{
  asm volatile("st.global.v4.u32 [%4], {%0, %1, %2, %3};"
               :
               : "r"(b.words[0]), "r"(b.words[1]), "r"(b.words[2]), "r"(b.words[3]), "l"(address)
               : "memory");
}

/* CUDA 13.0's assembler takes -0 for +0 in a choice between two float constants, such as that of
 * -(a > b). It leaves a choice between bits alone. */
template <>
GST_CUDA_OPS_INLINE float
choose<float> (bool condition, float a, float b)
{
  u32 bits;
  asm("{ .reg .pred p; setp.ne.u32 p, %3, 0; selp.b32 %0, %1, %2, p; }"
      : "=r"(bits)
      : "r"(__float_as_uint (a)), "r"(__float_as_uint (b)), "r"((u32) condition));
  return __uint_as_float (bits);
}

#if __CUDA_ARCH__ >= 800
/* A GPU's own minimum puts -0 below +0, and in float it can now propagate NaN too. In double it is
 * several instructions, and a test for NaN around those would be a branch. */
#define GST_CUDA_OPS_EXTREME(name, instruction, beats) \
  GST_CUDA_OPS_INLINE float name (float a, float b) \
  { \
    asm(#instruction ".NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); \
    return a; \
  } \
  GST_CUDA_OPS_INLINE double name (double a, double b) \
  { \
    return (a beats b) | (a != a) | ((a == b) & (__double2hiint (a) beats __double2hiint (b))) \
        ? a \
        : b; \
  }
GST_CUDA_OPS_EXTREME (minimum, min, <)
GST_CUDA_OPS_EXTREME (maximum, max, >)
#endif

/* Three instructions, where powf() takes sixty. */
GST_CUDA_OPS_INLINE float
rough_power (float a, float b)
{
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(a));
  a *= b;
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(a));
  return a;
}

GST_CUDA_OPS_INLINE double
rough_power (double a, double b)
{
  return exp (log (a) * b);
}

/* One instruction, where exp2f() takes four. */
GST_CUDA_OPS_INLINE float
rough_exp2 (float a)
{
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(a));
  return a;
}

GST_CUDA_OPS_INLINE double
rough_exp2 (double a)
{
  return exp2 (a);
}

/* NVRTC does not find cuda_fp16.h. */
GST_CUDA_OPS_INLINE float
from_half (u16 bits)
{
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

/* In the low bytes. */
GST_CUDA_OPS_INLINE u32
to_half (float value)
{
#if __CUDA_ARCH__ >= 800
  /* To convert two takes a quarter of the time. */
  u32 bits;
  asm("cvt.rn.f16x2.f32 %0, %1, %1;" : "=r"(bits) : "f"(value));
#else
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#endif
  return bits;
}

GST_CUDA_OPS_INLINE u16
to_half (double value)
{
  u16 bits;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
  return bits;
}
#endif

/* Operators: op_ADD (a, b) and so on, in float and in double. */

#define GST_CUDA_OPS_FUNCTION(id, spelling, form, arity, precedence, ulp, value, description) \
  GST_CUDA_OPS_INLINE W op_##id (W a, W b = 0, W c = 0) \
  { \
    return value; \
  }

#define W float
#define FN(name) name##f
GST_CUDA_OPS_OPERATORS (GST_CUDA_OPS_FUNCTION)
#undef W
#undef FN

#define W double
#define FN(name) name
GST_CUDA_OPS_OPERATORS (GST_CUDA_OPS_FUNCTION)
#undef W
#undef FN

#define GST_CUDA_OPS_WORD_FUNCTION(id, arity, value) \
  GST_CUDA_OPS_INLINE i64 op_##id (u64 a, u64 b = 0, u64 c = 0) \
  { \
    return (i64) (value); \
  }
GST_CUDA_OPS_WORD_OPERATORS (GST_CUDA_OPS_WORD_FUNCTION)

/* Sample types. Each turns a sample of some bytes into a number, and a number into the low SIZE
 * bytes of an integer. */

template <int BYTES> struct Float {
  enum {
    SIZE = BYTES
  };

  template <class W> static GST_CUDA_OPS_INLINE W decode (const Bytes &bytes, int index)
  {
    const u64 bits = bytes.sample<SIZE> (index);

    if (SIZE == 8)
      return (W) __longlong_as_double ((long long) bits);
    return SIZE == 4 ? __uint_as_float ((u32) bits) : from_half ((u16) bits);
  }
  template <class W> static GST_CUDA_OPS_INLINE W saturate (W value, W)
  {
    return value;
  }
  template <class W> static GST_CUDA_OPS_INLINE u64 encode (W value)
  {
    if (SIZE == 8)
      return (u64) __double_as_longlong (value);
    return SIZE == 4 ? __float_as_uint ((float) value) : to_half (value);
  }
};

/* Conversion instructions are too slow to keep up with memory on small samples. Between 2^23 and
 * 2^24 a float's low bits are an integer, so an addition converts, and rounds half to even. */
template <int BYTES, bool SIGNED> struct Integer {
  enum {
    SIZE = BYTES
  };
  static constexpr u32 SIGN = SIGNED ? 1u << (8 * BYTES - 1) : 0;
  static constexpr u32 MASK = ~0u >> (32 - 8 * BYTES);

  /* A small whole @zero is taken off at no cost. */
  template <class W>
  static GST_CUDA_OPS_INLINE W decode (const Bytes &bytes, int index, int zero = 0)
  {
    if (sizeof (W) == sizeof (double) || SIZE == 4)
      return (W) (((u32) bytes.sample<SIZE> (index) & MASK) ^ SIGN) - ((W) SIGN + zero);
    /* A block is one thread deep. Known to the compiler, the constant would take the instruction's
     * one place for an immediate, and the byte's number would have to be loaded each time. */
    return __uint_as_float (bytes.sample_in<SIZE> (index, 0x4b000000u * blockDim.z) ^ SIGN) -
        (8388608.0f + SIGN + zero);
  }
  static GST_CUDA_OPS_INLINE i64 decode_word (const Bytes &bytes, int index)
  {
    return (i64) (((u32) bytes.sample<SIZE> (index) & MASK) ^ SIGN) - SIGN;
  }
  /* fmax() gives its other argument for NaN, which is already 0 without a sign. */
  static GST_CUDA_OPS_INLINE float saturate (float value, float highest)
  {
    return fminf (fmaxf (SIGNED && value != value ? 0 : value, -(float) SIGN), highest);
  }
  static GST_CUDA_OPS_INLINE double saturate (double value, double highest)
  {
    return fmin (fmax (value != value ? 0 : value, -(double) SIGN), highest);
  }
  static GST_CUDA_OPS_INLINE u64 encode (float value)
  {
    return __float_as_uint (value + 12582912.0f);
  }
  static GST_CUDA_OPS_INLINE u64 encode (double value)
  {
    return (u64) __double_as_longlong (value + 6755399441055744.0);
  }
};

template <bool SIGNED> struct LongInteger {
  enum {
    SIZE = 8
  };

  static GST_CUDA_OPS_INLINE i64 decode_word (const Bytes &bytes, int index)
  {
    return (i64) bytes.half (index);
  }
  template <class W> static GST_CUDA_OPS_INLINE W decode (const Bytes &bytes, int index)
  {
    return SIGNED ? (W) decode_word (bytes, index) : (W) bytes.half (index);
  }
  /* No float has the highest value, so that is left to encode(). */
  template <class W> static GST_CUDA_OPS_INLINE W saturate (W value, W)
  {
    return value;
  }
  static GST_CUDA_OPS_INLINE u64 encode (double value)
  {
    return gst_cuda_ops_word_from_double (rint (value), SIGNED);
  }
};

typedef Float<2> float16;
typedef Float<4> float32;
typedef Float<8> float64;
typedef Integer<1, false> uint8;
typedef Integer<1, true> int8;
typedef Integer<2, false> uint16;
typedef Integer<2, true> int16;
typedef Integer<4, false> uint32;
typedef Integer<4, true> int32;
typedef LongInteger<false> uint64;
typedef LongInteger<true> int64;

/* A word of four uint8, which need no saturating if they FIT. Orin and later GPUs round, saturate
 * and join two in one instruction. */
template <bool FIT>
GST_CUDA_OPS_INLINE u32
join_rounded (float a, float b, float c, float d)
{
  const float values[] = { a, b, c, d };
  Bytes bytes = {};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 860
#pragma unroll
  for (int i = 2; i >= 0; i -= 2) {
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
        : "+r"(bytes.words[0])
        : "r"(__float2int_rn (values[i + 1])), "r"(__float2int_rn (values[i])));
  }
#else
#pragma unroll
  for (int i = 0; i < 4; i++)
    bytes.set_sample<1> (i, uint8::encode (FIT ? values[i] : uint8::saturate (values[i], 255.0f)));
#endif
  return bytes.words[0];
}

/* Memory */

GST_CUDA_OPS_INLINE Bytes
from_halves (u64 low, u64 high)
{
  return Bytes{ { (u32) low, (u32) (low >> 32), (u32) high, (u32) (high >> 32) } };
}

/* One access of N bytes, at a multiple of N. */
template <int N>
GST_CUDA_OPS_INLINE Bytes
read_aligned (u64 address)
{
  if (N == 16)
    return read_global<Bytes> (address);
  return from_halves (N == 8 ? read_global<u64> (address)
          : N == 4           ? read_global<u32> (address)
          : N == 2           ? read_global<u16> (address)
                             : read_global<u8> (address),
      0);
}

template <int N>
GST_CUDA_OPS_INLINE void
write_aligned (u64 address, const Bytes &bytes)
{
  if (N == 16)
    write_global (address, bytes);
  else if (N == 8)
    write_global (address, bytes.half (0));
  else if (N == 4)
    write_global (address, bytes.words[0]);
  else if (N == 2)
    write_global (address, (u16) bytes.words[0]);
  else
    write_global (address, (u8) bytes.words[0]);
}

GST_CUDA_OPS_INLINE Bytes
read_bytewise (u64 address, u32 size)
{
  u64 low = 0, high = 0;

#pragma unroll 1
  while (size-- > 0) {
    high = high << 8 | low >> 56;
    low = low << 8 | read_global<u8> (address + size);
  }
  return from_halves (low, high);
}

GST_CUDA_OPS_INLINE void
write_bytewise (u64 address, const Bytes &bytes, u32 size)
{
  u64 low = bytes.half (0), high = bytes.half (1);

#pragma unroll 1
  for (u32 i = 0; i < size; i++) {
    write_global (address + i, (u8) low);
    low = low >> 8 | high << 56;
    high >>= 8;
  }
}

/* Encodings */

template <int SIZE>
GST_CUDA_OPS_INLINE Bytes
swap (const Bytes &bytes)
{
  Bytes swapped;

#pragma unroll
  for (int i = 0; i < 4; i++)
    swapped.words[i] =
        __byte_perm (bytes.words[SIZE == 8 ? i ^ 1 : i], 0, SIZE == 2 ? 0x2301 : 0x0123);
  return SIZE == 1 ? bytes : swapped;
}

/* From stored samples to plain ones, and back. */
template <class T>
GST_CUDA_OPS_INLINE Bytes
unpack (Bytes bytes, const Encoding &encoding)
{
  if (encoding.swapped)
    bytes = swap<T::SIZE> (bytes);
  if (T::SIZE == 2 && encoding.shift) {
#pragma unroll
    for (int i = 0; i < 4; i++)
      bytes.words[i] = bytes.words[i] >> encoding.shift & (0xffffu >> encoding.shift) * 0x10001u;
  }
  return bytes;
}

template <class T>
GST_CUDA_OPS_INLINE Bytes
pack (Bytes bytes, const Encoding &encoding)
{
  if (T::SIZE == 2 && encoding.shift) {
#pragma unroll
    for (int i = 0; i < 4; i++)
      bytes.words[i] <<= encoding.shift;
  }
  return encoding.swapped ? swap<T::SIZE> (bytes) : bytes;
}

} // namespace cudaops
