/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops of chains, and of values that are bytes or shorts. This file is built once for each
 * instruction set, with ROUTINES as the name of its table. A chain takes a span of cells through
 * all its terms, so that their totals stay in the processor's registers. */

#include <string.h>

#include "vectors.h"

#define CHUNK GST_CUDA_OPS_CHUNK
/* In vectors. Enough totals to hide how long an addition takes. */
#define LONG_SPAN 8
#define SHORT_SPAN 4

/* A chunk of bytes is a whole vector only in the baseline. */
#define DEFER_IF_SHORT(routine, ...) \
  if (VECTOR_BYTES > CHUNK && n_chunks * CHUNK < VECTOR_BYTES) { \
    gst_cuda_ops_routines_baseline_bytes.routine (__VA_ARGS__, n_chunks); \
    return; \
  }

typedef GstCudaOpsChainTerm Term;

/* Floats */

SPECIALISED Integers
integers_at (gconstpointer values, gsize at, guint size)
{
  return size == 1 ? integers_of_bytes ((const guint8 *) values + at)
                   : integers_of_shorts ((const guint16 *) values + at);
}

/* Its values have @size bytes. */
SPECIALISED Floats
floats_at (const Term *term, gsize at, gboolean is_pair, guint size)
{
  const gfloat *first = term->values[0], *second = term->values[1];
  Integers whole;

  if (size == sizeof (gfloat)) {
    const Floats value = SAMPLE (Floats, first + at, 0);

    return is_pair ? value + SAMPLE (Floats, second + at, 0) : value;
  }
  whole = integers_at (term->values[0], at, size);
  return floats_of_integers (is_pair ? whole + integers_at (term->values[1], at, size) : whole);
}

SPECIALISED void
add_term (gsize n_vectors, gsize at, Floats *totals, const Term *term, gboolean is_pair,
    gboolean has_weights, guint size)
{
  const Floats weight = term->weight - (Floats){ 0 };

  for (gsize i = 0; i < n_vectors; i++) {
    const Floats value = floats_at (term, at + i * LANES_OF (Floats), is_pair, size);

    totals[i] = has_weights ? fused_multiply_add (weight, value, totals[i]) : totals[i] + value;
  }
}

SPECIALISED void
add_span (gsize n_vectors, gsize at, gpointer to, const Term *terms, guint n_terms,
    gboolean has_weights, guint size)
{
  const Term *last = &terms[n_terms - 1], *ending = last->values[0] ? NULL : last;
  Floats totals[LONG_SPAN];

  for (gsize i = 0; i < n_vectors; i++)
    totals[i] = -(Floats){ 0 };
  for (const Term *term = terms; term < (ending ? ending : last + 1); term++) {
    if (term->values[1])
      add_term (n_vectors, at, totals, term, TRUE, has_weights, size);
    else
      add_term (n_vectors, at, totals, term, FALSE, has_weights, size);
  }
  if (ending && ending->factor) {
    for (gsize i = 0; i < n_vectors; i++)
      totals[i] *= ending->weight;
  } else if (ending && ending->weight != 1) {
    for (gsize i = 0; i < n_vectors; i++)
      totals[i] /= ending->weight;
  }
  if (ending && ending->has_bytes) {
    for (gsize i = 0; i < n_vectors; i++)
      store_as_bytes ((guint8 *) to + at + i * LANES_OF (Floats), totals[i]);
  } else {
    for (gsize i = 0; i < n_vectors; i++)
      SAMPLE (Floats, (gfloat *) to + at, i) = totals[i];
  }
}

#define DEFINE_SUM(name, has_weights, Type) \
  static void name ( \
      gpointer restrict to, const Term *restrict terms, guint n_terms, gsize n_chunks) \
  { \
    IN_SPANS ( \
        Floats, LONG_SPAN, n_chunks, add_span, to, terms, n_terms, has_weights, sizeof (Type)); \
  }

DEFINE_SUM (sum, FALSE, gfloat)
DEFINE_SUM (weigh, TRUE, gfloat)
DEFINE_SUM (weigh_bytes, TRUE, guint8)
DEFINE_SUM (weigh_shorts, TRUE, guint16)

/* Shorts */

SPECIALISED Shorts
shorts_at (gconstpointer values, gsize at, gboolean has_bytes)
{
  return has_bytes ? shorts_of_bytes ((const guint8 *) values + at)
                   : SAMPLE (Shorts, (const guint16 *) values + at, 0);
}

SPECIALISED void
count_term (gsize n_vectors, gsize at, Shorts *totals, const Term *term, gboolean has_bytes)
{
  if (term->values[1]) {
    for (gsize i = 0; i < n_vectors; i++) {
      totals[i] += term->factor *
          (shorts_at (term->values[0], at + i * LANES_OF (Shorts), has_bytes) +
              shorts_at (term->values[1], at + i * LANES_OF (Shorts), has_bytes));
    }
  } else {
    for (gsize i = 0; i < n_vectors; i++)
      totals[i] +=
          term->factor * shorts_at (term->values[0], at + i * LANES_OF (Shorts), has_bytes);
  }
}

SPECIALISED void
count_span (gsize n_vectors, gsize at, guint16 *to, const Term *terms, guint n_terms)
{
  const gboolean has_number = terms->values[0] == NULL;
  Shorts totals[LONG_SPAN];

  for (gsize i = 0; i < n_vectors; i++)
    totals[i] = (Shorts){ 0 } + (guint16) (has_number ? terms->factor : 0);
  for (const Term *term = terms + has_number; term < terms + n_terms; term++) {
    if (term->has_bytes)
      count_term (n_vectors, at, totals, term, TRUE);
    else
      count_term (n_vectors, at, totals, term, FALSE);
  }
  for (gsize i = 0; i < n_vectors; i++)
    SAMPLE (Shorts, to + at, i) = totals[i];
}

static void
sum_shorts (gpointer restrict to, const Term *restrict terms, guint n_terms, gsize n_chunks)
{
  DEFER_IF_SHORT (chain[GST_CUDA_OPS_CHAIN_SHORTS], to, terms, n_terms)
  IN_SPANS (Shorts, LONG_SPAN, n_chunks, count_span, to, terms, n_terms);
}

/* Half goes to even. No sum here overflows. */
SPECIALISED SignedShorts
round_shorts (Shorts values, gboolean is_signed, guint bits)
{
  const guint16 mask = (1 << bits) - 1;
  Shorts whole = is_signed ? (Shorts) ((SignedShorts) values >> bits) : values >> bits;

  whole += ((values & mask) + (whole & (guint16) (mask & 1)) + (guint16) (mask / 2)) >> bits;
  return (SignedShorts) (is_signed ? whole : (whole | (Shorts) (whole > 255)) & 255);
}

SPECIALISED void
round_span (
    gsize n_vectors, gsize at, guint8 *to, const guint16 *from, gboolean is_signed, guint bits)
{
  for (gsize i = 0; i < n_vectors; i++) {
    SAMPLE (Bytes, to + at, i) =
        saturate_to_bytes (round_shorts (SAMPLE (Shorts, from + at, 2 * i), is_signed, bits),
            round_shorts (SAMPLE (Shorts, from + at, 2 * i + 1), is_signed, bits));
  }
}

static void
shorts_to_bytes (gpointer restrict to, gconstpointer restrict from, gboolean is_signed,
    guint fraction_bits, gsize n_chunks)
{
  DEFER_IF_SHORT (shorts_to_bytes, to, from, is_signed, fraction_bits)
  if (is_signed)
    IN_SPANS (Bytes, 1, n_chunks, round_span, to, from, TRUE, fraction_bits);
  else
    IN_SPANS (Bytes, 1, n_chunks, round_span, to, from, FALSE, fraction_bits);
}

static void
shorts_to_floats (gpointer restrict to, gconstpointer restrict from, gboolean is_signed,
    guint fraction_bits, gsize n_chunks)
{
  const gfloat unit = 1.0f / (gfloat) (1 << fraction_bits);

  for (gsize i = 0; is_signed && i < n_chunks * CHUNK; i++)
    ((gfloat *) to)[i] = unit * (gfloat) ((const gint16 *) from)[i];
  for (gsize i = 0; !is_signed && i < n_chunks * CHUNK; i++)
    ((gfloat *) to)[i] = unit * (gfloat) ((const guint16 *) from)[i];
}

/* Bytes */

#define BYTES_AT(values) SAMPLE (Bytes, (const guint8 *) (values) + at, i)

SPECIALISED void
compare_term (gsize n_vectors, gsize at, Bytes *best, const Term *term, gboolean is_max)
{
  if (term->values[1]) {
    for (gsize i = 0; i < n_vectors; i++) {
      best[i] = extreme_of_bytes (best[i],
          extreme_of_bytes (BYTES_AT (term->values[0]), BYTES_AT (term->values[1]), !is_max),
          is_max);
    }
  } else {
    for (gsize i = 0; i < n_vectors; i++)
      best[i] = extreme_of_bytes (best[i], BYTES_AT (term->values[0]), is_max);
  }
}

SPECIALISED void
compare_span (gsize n_vectors, gsize at, guint8 *to, const Term *terms, guint n_terms)
{
  Bytes best[LONG_SPAN];

  for (gsize i = 0; i < n_vectors; i++)
    best[i] = BYTES_AT (terms->values[0]);
  for (const Term *term = terms + 1; term < terms + n_terms; term++) {
    if (term->is_max)
      compare_term (n_vectors, at, best, term, TRUE);
    else
      compare_term (n_vectors, at, best, term, FALSE);
  }
  for (gsize i = 0; i < n_vectors; i++)
    SAMPLE (Bytes, to + at, i) = best[i];
}

static void
compare (gpointer restrict to, const Term *restrict terms, guint n_terms, gsize n_chunks)
{
  DEFER_IF_SHORT (chain[GST_CUDA_OPS_CHAIN_EXTREMES], to, terms, n_terms)
  IN_SPANS (Bytes, LONG_SPAN, n_chunks, compare_span, to, terms, n_terms);
}

SPECIALISED Bytes
choose (Bytes condition, Bytes yes, Bytes no)
{
  return yes ^ ((yes ^ no) & (Bytes) (condition == 0));
}

#define DEFINE_APPLY(id, value) \
  SPECIALISED void span_##id ( \
      gsize n_vectors, gsize at, guint8 *to, gconstpointer a, gconstpointer b, gconstpointer c) \
  { \
    for (gsize i = 0; i < n_vectors; i++) \
      SAMPLE (Bytes, to + at, i) = value; \
  } \
  static void apply_##id (gpointer restrict to, gconstpointer restrict a, \
      gconstpointer restrict b, gconstpointer restrict c, gsize n_chunks) \
  { \
    DEFER_IF_SHORT (apply[GST_CUDA_OPS_OP_##id], to, a, b, c) \
    IN_SPANS (Bytes, SHORT_SPAN, n_chunks, span_##id, to, a, b, c); \
  }

DEFINE_APPLY (MIN, extreme_of_bytes (BYTES_AT (a), BYTES_AT (b), FALSE))
DEFINE_APPLY (MAX, extreme_of_bytes (BYTES_AT (a), BYTES_AT (b), TRUE))
DEFINE_APPLY (SELECT, choose (BYTES_AT (a), BYTES_AT (b), BYTES_AT (c)))

SPECIALISED void
exchange_span (
    gsize n_vectors, gsize at, guint8 *low, guint8 *high, gconstpointer a, gconstpointer b)
{
  for (gsize i = 0; i < n_vectors; i++) {
    const Bytes first = BYTES_AT (a), second = BYTES_AT (b);

    SAMPLE (Bytes, low + at, i) = extreme_of_bytes (first, second, FALSE);
    SAMPLE (Bytes, high + at, i) = extreme_of_bytes (first, second, TRUE);
  }
}

static void
exchange (gpointer restrict low, gpointer restrict high, gconstpointer restrict a,
    gconstpointer restrict b, gsize n_chunks)
{
  DEFER_IF_SHORT (exchange, low, high, a, b)
  IN_SPANS (Bytes, SHORT_SPAN, n_chunks, exchange_span, low, high, a, b);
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

static void
copy (gpointer to, gconstpointer from, gsize size, const GstCudaOpsEncoding *encoding)
{
  memcpy (to, from, size);
}

const GstCudaOpsRoutines ROUTINES = {
  .type = GST_CUDA_OPS_UINT8,
  .apply = { [GST_CUDA_OPS_OP_MIN] = apply_MIN,
      [GST_CUDA_OPS_OP_MAX] = apply_MAX,
      [GST_CUDA_OPS_OP_SELECT] = apply_SELECT },
  .load[GST_CUDA_OPS_UINT8] = copy,
  .store[GST_CUDA_OPS_UINT8] = copy,
  .chain = { sum, weigh, weigh_bytes, weigh_shorts, sum_shorts, compare },
  .exchange = exchange,
  .shorts_to_bytes = shorts_to_bytes,
  .shorts_to_floats = shorts_to_floats,
  .merge = merge,
};
