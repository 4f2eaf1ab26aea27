/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The widest vectors of the instruction set that a file is built for, and those operations on them
 * that C has no operator for. */

#pragma once

#include "fma.h"
#include "routines.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
#else
#define VECTOR_BYTES 16
#endif

#ifdef X86
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define SPECIALISED GST_CUDA_OPS_SPECIALISED
#define SAMPLE GST_CUDA_OPS_SAMPLE
#define LANES_OF(Vector) (sizeof (Vector) / sizeof ((Vector){ 0 }[0]))

typedef guint8 Bytes __attribute__ ((vector_size (VECTOR_BYTES)));
typedef guint16 Shorts __attribute__ ((vector_size (VECTOR_BYTES)));
typedef gint16 SignedShorts __attribute__ ((vector_size (VECTOR_BYTES)));
typedef gint32 Integers __attribute__ ((vector_size (VECTOR_BYTES)));
typedef gfloat Floats __attribute__ ((vector_size (VECTOR_BYTES)));
typedef long long Register __attribute__ ((vector_size (VECTOR_BYTES)));

/* Where a span starts. Left to itself, the compiler keeps an index for each vector of it. */
SPECIALISED guint8 *
span_at (gconstpointer values, gsize bytes)
{
  guint8 *start = (guint8 *) values + bytes;

  __asm__("" : "+r"(start));
  return start;
}

#define RETURN_EACH(Vector, value) \
  Vector result = { 0 }; \
  for (gsize i = 0; i < LANES_OF (Vector); i++) \
    result[i] = (value); \
  return result

SPECIALISED Bytes
extreme_of_bytes (Bytes a, Bytes b, gboolean is_max)
{
#ifdef X86
  return (Bytes) (is_max ? X86 (max_epu8) ((Register) a, (Register) b)
                         : X86 (min_epu8) ((Register) a, (Register) b));
#elif defined(__aarch64__)
  return is_max ? vmaxq_u8 (a, b) : vminq_u8 (a, b);
#else
  RETURN_EACH (Bytes, is_max ? MAX (a[i], b[i]) : MIN (a[i], b[i]));
#endif
}

SPECIALISED Shorts
extreme_of_shorts (Shorts a, Shorts b, gboolean is_max)
{
#if defined(__AVX2__)
  return (Shorts) (is_max ? X86 (max_epu16) ((Register) a, (Register) b)
                          : X86 (min_epu16) ((Register) a, (Register) b));
#elif defined(__SSE2__)
  const Shorts excess = (Shorts) _mm_subs_epu16 ((Register) a, (Register) b);

  return is_max ? b + excess : a - excess;
#elif defined(__aarch64__)
  return is_max ? vmaxq_u16 (a, b) : vminq_u16 (a, b);
#else
  RETURN_EACH (Shorts, is_max ? MAX (a[i], b[i]) : MIN (a[i], b[i]));
#endif
}

/* AVX-512 takes a count for each lane in half the time of one for all. */
SPECIALISED Shorts
shift_right (Shorts values, gboolean is_signed, guint bits)
{
#ifdef __AVX512F__
  const Register counts = _mm512_set1_epi16 ((gint16) bits);

  return (Shorts) (is_signed ? _mm512_srav_epi16 ((Register) values, counts)
                             : _mm512_srlv_epi16 ((Register) values, counts));
#else
  return is_signed ? (Shorts) ((SignedShorts) values >> bits) : values >> bits;
#endif
}

SPECIALISED Shorts
shorts_of_bytes (const guint8 *bytes)
{
#if defined(__AVX512F__)
  return (Shorts) _mm512_cvtepu8_epi16 (SAMPLE (__m256i, bytes, 0));
#elif defined(__AVX2__)
  return (Shorts) _mm256_cvtepu8_epi16 (SAMPLE (__m128i, bytes, 0));
#elif defined(__SSE2__)
  return (Shorts) _mm_unpacklo_epi8 ((Register){ SAMPLE (gint64, bytes, 0) }, (Register){ 0 });
#elif defined(__aarch64__)
  return vmovl_u8 (vld1_u8 (bytes));
#else
  RETURN_EACH (Shorts, bytes[i]);
#endif
}

SPECIALISED Integers
integers_of_bytes (const guint8 *bytes)
{
#if defined(__AVX512F__)
  return (Integers) _mm512_cvtepu8_epi32 (SAMPLE (__m128i, bytes, 0));
#elif defined(__AVX2__)
  return (Integers) _mm256_cvtepu8_epi32 (_mm_loadl_epi64 ((gconstpointer) bytes));
#elif defined(__aarch64__)
  return (Integers) vmovl_u16 (vget_low_u16 (vmovl_u8 (vcreate_u8 (SAMPLE (guint32, bytes, 0)))));
#else
  RETURN_EACH (Integers, bytes[i]);
#endif
}

SPECIALISED Integers
integers_of_shorts (const guint16 *shorts)
{
#if defined(__AVX512F__)
  return (Integers) _mm512_cvtepu16_epi32 (SAMPLE (__m256i, shorts, 0));
#elif defined(__AVX2__)
  return (Integers) _mm256_cvtepu16_epi32 (SAMPLE (__m128i, shorts, 0));
#elif defined(__aarch64__)
  return (Integers) vmovl_u16 (vld1_u16 (shorts));
#else
  RETURN_EACH (Integers, shorts[i]);
#endif
}

/* Half goes to even, and NaN to 0. On x86 that and all that is far below become G_MININT. */
SPECIALISED void
store_as_bytes (guint8 *bytes, Floats values)
{
#ifdef X86
  const Register whole = X86 (cvtps_epi32) (X86 (min_ps) (255 + (Floats){ 0 }, values));
#endif

#if defined(__AVX512F__)
  SAMPLE (__m128i, bytes, 0) = _mm512_cvtepi32_epi8 (_mm512_max_epi32 (whole, (Register){ 0 }));
#elif defined(__AVX2__)
  const __m128i shorts =
      _mm_packs_epi32 (_mm256_castsi256_si128 (whole), _mm256_extracti128_si256 (whole, 1));

  SAMPLE (gint64, bytes, 0) = _mm_packus_epi16 (shorts, shorts)[0];
#elif defined(__SSE2__)
  const __m128i shorts = _mm_packs_epi32 (whole, whole);

  SAMPLE (gint32, bytes, 0) = _mm_cvtsi128_si32 (_mm_packus_epi16 (shorts, shorts));
#elif defined(__aarch64__)
  const uint16x4_t shorts = vqmovn_u32 (vcvtnq_u32_f32 (values));

  SAMPLE (guint32, bytes, 0) = ((uint32x2_t) vqmovn_u16 (vcombine_u16 (shorts, shorts)))[0];
#else
  for (gsize i = 0; i < LANES_OF (Floats); i++)
    bytes[i] = (guint8) rintf (values[i] > 0 ? MIN (values[i], 255) : 0);
#endif
}

/* The same for four vectors. */
SPECIALISED void
store_four_as_bytes (guint8 *bytes, const Floats *values)
{
#ifdef X86
  Register whole[4], packed;

  for (gsize i = 0; i < 4; i++)
    whole[i] = X86 (cvtps_epi32) (X86 (min_ps) (255 + (Floats){ 0 }, values[i]));
  packed = X86 (packus_epi16) (
      X86 (packs_epi32) (whole[0], whole[1]), X86 (packs_epi32) (whole[2], whole[3]));
#endif

#if defined(__AVX512F__)
  SAMPLE (Register, bytes, 0) = _mm512_permutexvar_epi32 (
      (Register) (Integers){ 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15 }, packed);
#elif defined(__AVX2__)
  SAMPLE (Register, bytes, 0) =
      _mm256_permutevar8x32_epi32 (packed, (Register) (Integers){ 0, 4, 1, 5, 2, 6, 3, 7 });
#elif defined(__SSE2__)
  SAMPLE (Register, bytes, 0) = packed;
#else
  for (gsize i = 0; i < 4; i++)
    store_as_bytes (bytes + i * LANES_OF (Floats), values[i]);
#endif
}

SPECIALISED Bytes
saturate_to_bytes (SignedShorts first, SignedShorts second)
{
#ifdef X86
  const Register packed = X86 (packus_epi16) ((Register) first, (Register) second);
#endif

#if defined(__AVX512F__)
  return (Bytes) _mm512_permutexvar_epi64 ((Register){ 0, 2, 4, 6, 1, 3, 5, 7 }, packed);
#elif defined(__AVX2__)
  return (Bytes) _mm256_permute4x64_epi64 (packed, _MM_SHUFFLE (3, 1, 2, 0));
#elif defined(__SSE2__)
  return (Bytes) packed;
#elif defined(__aarch64__)
  return vqmovun_high_s16 (vqmovun_s16 (first), second);
#else
  RETURN_EACH (
      Bytes, CLAMP ((i < LANES_OF (Shorts) ? first : second)[i % LANES_OF (Shorts)], 0, 255));
#endif
}

SPECIALISED Floats
floats_of_integers (Integers whole)
{
#ifdef X86
  return X86 (cvtepi32_ps) ((Register) whole);
#elif defined(__aarch64__)
  return vcvtq_f32_s32 (whole);
#else
  RETURN_EACH (Floats, whole[i]);
#endif
}

SPECIALISED Floats
fused_multiply_add (Floats a, Floats b, Floats c)
{
#if defined(X86) && defined(__FMA__)
  return X86 (fmadd_ps) (a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32 (c, a, b);
#else
  RETURN_EACH (Floats, fmaf (a[i], b[i], c[i]));
#endif
}

/* Covers @n_chunks, which fill one @Vector at least, with calls of @function (so many vectors,
 * from this place on, ...). A span has @most vectors, half as many or one, and the last goes back
 * over the one before. */
#define IN_SPANS(Vector, most, n_chunks, function, ...) \
  G_STMT_START \
  { \
    const gsize one = LANES_OF (Vector), span = (most) *one, \
                count = (n_chunks) *GST_CUDA_OPS_CHUNK; \
    gsize at = 0; \
\
    for (; count >= span && at + span / 2 < count; at += span) \
      function (most, MIN (at, count - span), __VA_ARGS__); \
    for (; count >= span / 2 && at + one < count; at += span / 2) \
      function ((most) / 2, MIN (at, count - span / 2), __VA_ARGS__); \
    for (; at < count; at += one) \
      function (1, MIN (at, count - one), __VA_ARGS__); \
  } \
  G_STMT_END
