/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops of chains and networks, and of values that are bytes or shorts. This file is built once
 * for each instruction set, with ROUTINES as the name of its table. A span of cells goes through
 * all terms or moves, and so stays in the processor's registers. */

#include <string.h>

#include "vectors.h"

#define CHUNK GST_CUDA_OPS_CHUNK
/* In vectors. Enough totals to hide how long an addition takes. */
#define LONG_SPAN 8
/* Three sets of that many fit into the processor's registers. */
#if defined(__AVX512F__) || defined(__aarch64__)
#define NETWORK_SPAN 8
#else
#define NETWORK_SPAN 4
#endif

/* A chunk of bytes is a whole vector only in the baseline. */
#define DEFER_IF_SHORT(routine, ...) \
  if (VECTOR_BYTES > CHUNK && n_chunks * CHUNK < VECTOR_BYTES) { \
    gst_cuda_ops_routines_baseline_bytes.routine (__VA_ARGS__, n_chunks); \
    return; \
  }

typedef GstCudaOpsChainTerm Term;

/* Floats */

/* Vector @i of @values, which have @size bytes. */
SPECIALISED Integers
integers_at (gconstpointer values, gsize i, guint size)
{
  return size == 1 ? integers_of_bytes ((const guint8 *) values + i * LANES_OF (Integers))
                   : integers_of_shorts ((const guint16 *) values + i * LANES_OF (Integers));
}

SPECIALISED Floats
floats_at (gconstpointer first, gconstpointer second, gsize i, gboolean is_pair, guint size)
{
  Integers whole;

  if (size == sizeof (gfloat))
    return is_pair ? SAMPLE (Floats, first, i) + SAMPLE (Floats, second, i)
                   : SAMPLE (Floats, first, i);
  whole = integers_at (first, i, size);
  return floats_of_integers (is_pair ? whole + integers_at (second, i, size) : whole);
}

SPECIALISED void
add_term (gsize n_vectors, gsize at, Floats *totals, const Term *term, gboolean is_pair,
    gboolean has_weights, guint size)
{
  const guint8 *first = span_at (term->values[0], at * size),
               *second = is_pair ? span_at (term->values[1], at * size) : NULL;
  const Floats weight = term->weight - (Floats){ 0 };

  for (gsize i = 0; i < n_vectors; i++) {
    const Floats value = floats_at (first, second, i, is_pair, size);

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
  if (ending && ending->has_bytes && n_vectors % 4 == 0) {
    for (gsize i = 0; i < n_vectors; i += 4)
      store_four_as_bytes ((guint8 *) to + at + i * LANES_OF (Floats), totals + i);
  } else if (ending && ending->has_bytes) {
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
shorts_at (const guint8 *values, gsize i, guint size)
{
  return size == 1 ? shorts_of_bytes (values + i * LANES_OF (Shorts)) : SAMPLE (Shorts, values, i);
}

SPECIALISED void
count_term (gsize n_vectors, gsize at, Shorts *totals, const Term *term, guint size)
{
  const guint8 *first = span_at (term->values[0], at * size);

  if (term->values[1]) {
    const guint8 *second = span_at (term->values[1], at * size);

    for (gsize i = 0; i < n_vectors; i++)
      totals[i] += term->factor * (shorts_at (first, i, size) + shorts_at (second, i, size));
  } else {
    for (gsize i = 0; i < n_vectors; i++)
      totals[i] += term->factor * shorts_at (first, i, size);
  }
}

/* What rounding adds first, and the type has room for: just under a half. */
SPECIALISED guint16
bias_of (const Term *ending)
{
  return ((1 << ending->factor) - 1) / 2;
}

/* Of @values that have that bias. Half goes to even. */
SPECIALISED SignedShorts
round_shorts (Shorts values, gboolean is_signed, guint bits)
{
  const Shorts raised = values + (shift_right (values, FALSE, bits) & (guint16) (bits > 0));
  const Shorts whole = shift_right (raised, is_signed, bits);

  return (SignedShorts) (is_signed ? whole : extreme_of_shorts (whole, 255 + (Shorts){ 0 }, FALSE));
}

SPECIALISED void
round_span (gsize n_pairs, guint8 *to, const Shorts *totals, gboolean is_signed, guint bits)
{
  for (gsize i = 0; i < n_pairs; i++) {
    SAMPLE (Bytes, to, i) = saturate_to_bytes (round_shorts (totals[2 * i], is_signed, bits),
        round_shorts (totals[2 * i + 1], is_signed, bits));
  }
}

SPECIALISED void
store_span (gsize n_vectors, guint16 *to, const Shorts *totals)
{
  for (gsize i = 0; i < n_vectors; i++)
    SAMPLE (Shorts, to, i) = totals[i];
}

/* Two vectors of shorts are one of bytes. */
SPECIALISED void
count_span (gsize n_pairs, gsize at, gpointer to, const Term *terms, guint n_terms)
{
  const Term *last = &terms[n_terms - 1], *ending = last->values[0] ? NULL : last;
  const gboolean has_number = terms->values[0] == NULL;
  const guint16 start = (has_number ? terms->factor : 0) + (ending ? bias_of (ending) : 0);
  const gsize n_vectors = 2 * n_pairs;
  Shorts totals[LONG_SPAN];

  for (gsize i = 0; i < n_vectors; i++)
    totals[i] = (Shorts){ 0 } + start;
  for (const Term *term = terms + has_number; term < (ending ? ending : last + 1); term++) {
    if (term->has_bytes)
      count_term (n_vectors, at, totals, term, 1);
    else
      count_term (n_vectors, at, totals, term, 2);
  }
  if (ending && ending->is_signed)
    round_span (n_pairs, (guint8 *) to + at, totals, TRUE, ending->factor);
  else if (ending)
    round_span (n_pairs, (guint8 *) to + at, totals, FALSE, ending->factor);
  else
    store_span (n_vectors, (guint16 *) to + at, totals);
}

static void
sum_shorts (gpointer restrict to, const Term *restrict terms, guint n_terms, gsize n_chunks)
{
  DEFER_IF_SHORT (chain[GST_CUDA_OPS_CHAIN_SHORTS], to, terms, n_terms)
  IN_SPANS (Bytes, LONG_SPAN / 2, n_chunks, count_span, to, terms, n_terms);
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

/* Networks */

SPECIALISED Bytes
extreme (Bytes a, Bytes b, gboolean is_max, guint size)
{
  return size == 1 ? extreme_of_bytes (a, b, is_max)
                   : (Bytes) extreme_of_shorts ((Shorts) a, (Shorts) b, is_max);
}

SPECIALISED void
make_move (gsize n_vectors, guint size, GstCudaOpsMoveKind kind, Bytes *set, Bytes *other,
    const gconstpointer *values, const GstCudaOpsMove *move, gsize at)
{
  guint8 *memory = set != other
      ? NULL
      : span_at (values[move->value], move->bytes + (move->value < 0 ? 0 : at * size));

  for (gsize i = 0; i < n_vectors; i++) {
    const Bytes a = set[i], b = set == other ? SAMPLE (Bytes, memory, i) : other[i];

    if (kind == GST_CUDA_OPS_MOVE_STORE)
      SAMPLE (Bytes, memory, i) = a;
    else
      set[i] =
          kind == GST_CUDA_OPS_MOVE_LOAD ? b : extreme (a, b, kind == GST_CUDA_OPS_MOVE_MAX, size);
    if (kind == GST_CUDA_OPS_MOVE_EXCHANGE)
      other[i] = extreme (a, b, TRUE, size);
  }
}

/* clang-format off */
#define MOVE(kind, set, other) \
  case GST_CUDA_OPS_MOVE_CODE (GST_CUDA_OPS_MOVE_##kind, set, other): \
    make_move (n_vectors, size, GST_CUDA_OPS_MOVE_##kind, sets[set], sets[other], values, move, at); \
    break;
#define MOVES_OF(set) \
  MOVE (LOAD, set, set) MOVE (STORE, set, set) MOVE (MIN, set, 0) MOVE (MIN, set, 1) \
  MOVE (MIN, set, 2) MOVE (MAX, set, 0) MOVE (MAX, set, 1) MOVE (MAX, set, 2)
#define MOVES \
  MOVES_OF (0) MOVES_OF (1) MOVES_OF (2) \
  MOVE (EXCHANGE, 0, 1) MOVE (EXCHANGE, 0, 2) MOVE (EXCHANGE, 1, 2)
/* clang-format on */

G_STATIC_ASSERT (GST_CUDA_OPS_NETWORK_SETS == 3);
G_STATIC_ASSERT (NETWORK_SPAN * sizeof (Bytes) <= GST_CUDA_OPS_SPILL_BYTES);

SPECIALISED void
sort_span (gsize n_vectors, gsize at, Bytes (*sets)[NETWORK_SPAN], const gconstpointer *values,
    const GstCudaOpsMove *moves, guint n_moves, guint size)
{
  for (const GstCudaOpsMove *move = moves; move < moves + n_moves; move++) {
    switch (move->code) {
      MOVES
      default:
        __builtin_unreachable ();
    }
  }
}

#define DEFINE_NETWORK(id, Vector, size) \
  static void network_##id ( \
      const gconstpointer *values, const GstCudaOpsMove *moves, guint n_moves, gsize n_chunks) \
  { \
    Bytes sets[GST_CUDA_OPS_NETWORK_SETS][NETWORK_SPAN] = { { { 0 } } }; \
\
    DEFER_IF_SHORT (network[GST_CUDA_OPS_##id], values, moves, n_moves) \
    IN_SPANS (Vector, NETWORK_SPAN, n_chunks, sort_span, sets, values, moves, n_moves, size); \
  }

DEFINE_NETWORK (UINT8, Bytes, 1)
DEFINE_NETWORK (UINT16, Shorts, 2)

/* Bytes */

static void
apply_select (gpointer restrict to, gconstpointer restrict condition, gconstpointer restrict yes,
    gconstpointer restrict no, gsize n_chunks)
{
  for (gsize i = 0; i < n_chunks * CHUNK; i++) {
    const guint8 a = ((const guint8 *) yes)[i], b = ((const guint8 *) no)[i];

    ((guint8 *) to)[i] = ((const guint8 *) condition)[i] ? a : b;
  }
}

static void
copy (gpointer to, gconstpointer from, gsize count, const GstCudaOpsEncoding *encoding)
{
  memcpy (to, from, count * gst_cuda_ops_encoding_size (encoding));
}

const GstCudaOpsRoutines ROUTINES = {
  .type = GST_CUDA_OPS_UINT8,
  .apply[GST_CUDA_OPS_OP_SELECT] = apply_select,
  .load = { [GST_CUDA_OPS_UINT8] = copy, [GST_CUDA_OPS_UINT16] = copy },
  .store = { [GST_CUDA_OPS_UINT8] = copy, [GST_CUDA_OPS_UINT16] = copy },
  .chain = { sum, weigh, weigh_bytes, weigh_shorts, sum_shorts },
  .network = { [GST_CUDA_OPS_UINT8] = network_UINT8, [GST_CUDA_OPS_UINT16] = network_UINT16 },
  .shorts_to_floats = shorts_to_floats,
};
