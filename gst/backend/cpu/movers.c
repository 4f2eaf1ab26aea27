/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops that only move samples, whatever their type. This file is built once for each
 * instruction set, with ROUTINES as the name of its table. */

#include <string.h>

#include "vectors.h"

#define WITH_SIZE GST_CUDA_OPS_WITH_SIZE

SPECIALISED void
copy_spaced (guint size, guint8 *restrict to, gsize to_step, const guint8 *restrict from,
    gsize from_step, gsize count)
{
  for (gsize i = 0; i < count; i++)
    memcpy (to + i * to_step, from + i * from_step, size);
}

/* Constant distances let the compiler shuffle whole vectors. */
#define MOST_CONSTANT 8
#define WIDEST_VECTOR 64
#define WITH_CONSTANT(number, statement) \
  switch (number) { \
    CASE (1, statement) \
    CASE (2, statement) \
    CASE (3, statement) \
    CASE (4, statement) \
    CASE (6, statement) \
    CASE (MOST_CONSTANT, statement) \
    default: \
      break; \
  }
#define CASE(value, statement) \
  case value: { \
    const guint constant = value; \
    statement; \
    return; \
  }

/* The compiler would leave as many as a vector of them to a scalar loop. */
static void
extract_even_bytes (guint8 *restrict to, const guint8 *restrict from, gsize count)
{
  const gsize last = count - 1;

  for (gsize at = 0; at < last; at += WIDEST_VECTOR) {
    const gsize start = MIN (at, last - WIDEST_VECTOR);

    for (gsize i = 0; i < WIDEST_VECTOR; i++)
      to[start + i] = GUINT16_FROM_LE (SAMPLE (guint16, from + 2 * start, i));
  }
  to[last] = from[2 * last];
}

SPECIALISED void
extract_sized (guint size, guint8 *to, const guint8 *from, gsize step, gsize count)
{
  if (size == 1 && step == 2 && count > WIDEST_VECTOR) {
    extract_even_bytes (to, from, count);
    return;
  }
  WITH_CONSTANT (step / size, copy_spaced (size, to, size, from, constant * size, count))
  if (step == 0)
    copy_spaced (size, to, size, from, 0, count);
  else
    copy_spaced (size, to, size, from, step, count);
}

static void
extract (guint8 *to, const guint8 *from, gsize from_step, guint size, gsize count)
{
  WITH_SIZE (extract_sized, size, to, from, from_step, count);
}

SPECIALISED void
gather_sized (
    guint size, guint8 *restrict to, const guint8 *from, const gint64 *offsets, gsize count)
{
  for (gsize i = 0; i < count; i++)
    memcpy (to + i * size, from + offsets[i], size);
}

static void
gather (guint8 *to, const guint8 *from, const gint64 *offsets, guint size, gsize count)
{
  WITH_SIZE (gather_sized, size, to, from, offsets, count);
}

#define LANE(index) ((const guint8 *) lanes[index])

SPECIALISED void
interleave_groups (
    guint size, guint8 *restrict to, const gconstpointer *lanes, guint n_lanes, gsize n_groups)
{
  const guint8 *from[MOST_CONSTANT];

  for (guint lane = 0; lane < n_lanes; lane++)
    from[lane] = lanes[lane];
  for (gsize i = 0; i < n_groups; i++) {
    for (guint lane = 0; lane < n_lanes; lane++)
      memcpy (to + (i * n_lanes + lane) * size, from[lane] + i * size, size);
  }
}

#ifdef __AVX512VBMI__
#define PAIRS (WIDEST_VECTOR / 2)

/* Pair i of two lanes has the place 3 i + @which among those of all six, in one of three vectors.
 * Modulo their length, 11 times 3 is 1. */
SPECIALISED __m512i
place_pairs (const guint8 *first, const guint8 *second, guint16 which)
{
  const Shorts places = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
    21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };
  const Shorts sources = (places - which) * 11 % PAIRS * 0x101 + (PAIRS << 8);

  return _mm512_permutexvar_epi8 ((Register) sources,
      _mm512_inserti64x4 (
          _mm512_castsi256_si512 (SAMPLE (__m256i, first, 0)), SAMPLE (__m256i, second, 0), 1));
}

static void
interleave_vectors (guint8 *restrict to, const gconstpointer *restrict lanes, gsize n_groups)
{
  const guint64 thirds = G_GUINT64_CONSTANT (0x9249249249249249);

  for (gsize next = 0; next < n_groups; next += PAIRS) {
    const gsize at = MIN (next, n_groups - PAIRS);
    __m512i pairs[3];

    for (gsize i = 0; i < 3; i++)
      pairs[i] = place_pairs (LANE (2 * i) + at, LANE (2 * i + 1) + at, i);
    for (gsize i = 0; i < 3; i++) {
      SAMPLE (__m512i, to + 6 * at, i) =
          _mm512_mask_mov_epi16 (_mm512_mask_mov_epi16 (pairs[0], thirds << (i + 1) % 3, pairs[1]),
              thirds << (i + 2) % 3, pairs[2]);
    }
  }
}
#endif

/* The compiler shuffles two lanes or three, but not the six of two RGB pixels. */
static void
interleave_pairs (guint8 *to, const gconstpointer *lanes, gsize n_groups)
{
  guint8 pairs[3][2 * GST_CUDA_OPS_BLOCK] __attribute__ ((aligned (GST_CUDA_OPS_CACHE_LINE)));

#ifdef __AVX512VBMI__
  if (n_groups >= PAIRS) {
    interleave_vectors (to, lanes, n_groups);
    return;
  }
#endif
  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++)
    interleave_groups (1, pairs[i], lanes + 2 * i, 2, n_groups);
  interleave_groups (2, to, (gconstpointer[]){ pairs[0], pairs[1], pairs[2] }, 3, n_groups);
}

SPECIALISED void
interleave_sized (guint size, guint8 *to, const gconstpointer *lanes, guint n_lanes, gsize count)
{
  const gsize n_groups = count / n_lanes;

  for (gsize lane = 0; lane < count % n_lanes; lane++)
    memcpy (to + (n_groups * n_lanes + lane) * size, LANE (lane) + n_groups * size, size);
  if (size == 1 && n_lanes == 6) {
    interleave_pairs (to, lanes, n_groups);
    return;
  }
  WITH_CONSTANT (n_lanes, interleave_groups (size, to, lanes, constant, n_groups))
  for (gsize lane = 0; lane < n_lanes; lane++)
    copy_spaced (size, to + lane * size, n_lanes * size, LANE (lane), size, n_groups);
}

static void
interleave (guint8 *to, const gconstpointer *lanes, guint n_lanes, guint size, gsize count)
{
  WITH_SIZE (interleave_sized, size, to, lanes, n_lanes, count);
}

static void
swap (guint8 *to, const guint8 *from, guint size, gsize count)
{
#define SWAP(bits) \
  for (gsize i = 0; i < count; i++) \
  SAMPLE (guint##bits, to, i) = __builtin_bswap##bits (SAMPLE (guint##bits, from, i))

  if (size == 2)
    SWAP (16);
  else if (size == 4)
    SWAP (32);
  else if (size == 8)
    SWAP (64);
  else
    memmove (to, from, count);
}

static void
merge (guint8 *restrict to, const guint8 *restrict a, const guint8 *restrict b,
    const guint8 *restrict mask, gsize size)
{
  gsize at = 0;

  for (; at + GST_CUDA_OPS_MASK_BYTES <= size; at += GST_CUDA_OPS_MASK_BYTES) {
    for (gsize i = 0; i < GST_CUDA_OPS_MASK_BYTES; i++)
      to[at + i] = (a[at + i] & ~mask[i]) | (b[at + i] & mask[i]);
  }
  for (gsize i = 0; at + i < size; i++)
    to[at + i] = (a[at + i] & ~mask[i]) | (b[at + i] & mask[i]);
}

const GstCudaOpsMovers ROUTINES = { extract, gather, interleave, swap, merge };
