/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plain loops for the compiler to vectorise. This file is built once for each table in routines.h,
 * with ROUTINES as the table's name, MOVERS as that of its movers, and BITS as the width of its
 * float type. */

#include <math.h>
#include <string.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

#include "fma.h"
#include "half.h"

#if BITS == 64
typedef gdouble W;
typedef GstCudaOpsDoubleBits Bits;
#define FN(name) name
#else
typedef gfloat W;
typedef GstCudaOpsFloatBits Bits;
#define FN(name) name##f
#endif

#define SPECIALISED GST_CUDA_OPS_SPECIALISED

/* glibc declares its vector functions (libmvec) only under -ffast-math. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORISED(name) \
  extern __typeof__ (FN (name)) FN (name) __attribute__ ((simd ("notinbranch")))
#if __GLIBC_PREREQ(2, 22)
VECTORISED (exp);
VECTORISED (log);
VECTORISED (pow);
VECTORISED (sin);
VECTORISED (cos);
#endif
#if __GLIBC_PREREQ(2, 35)
VECTORISED (exp2);
VECTORISED (log2);
VECTORISED (log10);
VECTORISED (tan);
VECTORISED (tanh);
VECTORISED (asin);
VECTORISED (acos);
VECTORISED (atan);
VECTORISED (atan2);
VECTORISED (hypot);
#endif
#endif

/* The two choices differ only for NaN and for zeros of unlike sign, and there the union of their
 * bits is the answer. That takes three instructions, where the table's definition takes ten. */
static inline W
minimum (W a, W b)
{
  Bits one = { a < b ? a : b }, other = { b < a ? b : a };

  one.bits |= other.bits;
  return one.value;
}

/* Likewise, but the sign is set only where both choices have it. */
static inline W
maximum (W a, W b)
{
  Bits one = { a > b ? a : b }, other = { b > a ? b : a }, sign = { -0.0 };

  one.bits = (one.bits | other.bits) ^ ((one.bits ^ other.bits) & sign.bits);
  return one.value;
}

/* Two instructions, since no limit is negative or NaN. */
static inline W
limit (W value, W highest)
{
  value = value > 0 ? value : 0;
  return value < highest ? value : highest;
}

/* The vector logarithm takes what is not positive one lane at a time. */
static inline W
raise_to (W a, W b)
{
  Bits base = { a }, one = { 1 }, power;
  const __typeof__ (base.bits) mask = a > 0 ? -1 : 0;

  base.bits = (base.bits & mask) | (one.bits & ~mask);
  power.value = FN (exp) (FN (log) (base.value) * b);
  power.bits &= mask;
  return power.value;
}

/* Adding this leaves an integer in the low bits of the mantissa, rounded half to even. */
#define ROUNDER ((W) (BITS == 64 ? 0x1.8p52 : 0x1.8p23))

#if BITS == 32
/* A whole power of 2, times a polynomial that is within 3e-6 of the power of what is left. */
static inline W
decay (W a)
{
  const Bits whole = { a + ROUNDER }, power = { .bits = (whole.bits + 127) << 23 };
  const W f = a - (whole.value - ROUNDER);
  const W rest = 1 + f * (0.69312419f + f * (0.24024099f + f * (0.055906427f + f * 0.0095828531f)));

  return a < -126 ? 0 : rest * power.value;
}

#define GST_CUDA_OPS_DECAY(a) decay (a)
#endif

#define GST_CUDA_OPS_RAISE(a, b) raise_to (a, b)
#define GST_CUDA_OPS_LIMIT(a, b) limit (a, b)
#define GST_CUDA_OPS_MIN(a, b) minimum (a, b)
#define GST_CUDA_OPS_MAX(a, b) maximum (a, b)

#include "routines.h"

/* The C library's wider functions need not give the bits of its narrower ones. */
#ifdef __AVX512F__
#define DEFER_IF_INEXACT(id, ulp, ...) \
  if ((ulp) > 0 && GST_CUDA_OPS_OP_##id != GST_CUDA_OPS_OP_DECAY) { \
    gst_cuda_ops_routines_avx2_32.apply[GST_CUDA_OPS_OP_##id](__VA_ARGS__); \
    return; \
  }
#else
#define DEFER_IF_INEXACT(id, ulp, ...)
#endif

#define DEFINE_LOOP(id, op, arity, ulp, value) \
  static void apply_##id (gpointer restrict values, gconstpointer restrict first, \
      gconstpointer restrict second, gconstpointer restrict third, gsize n_chunks) \
  { \
    DEFER_IF_INEXACT (op, ulp, values, first, second, third, n_chunks) \
    for (gsize i = 0; i < n_chunks * GST_CUDA_OPS_CHUNK; i++) { \
      const W a = ((const W *) first)[i]; \
      G_GNUC_UNUSED const W b = arity > 1 ? ((const W *) second)[i] : 0; \
      G_GNUC_UNUSED const W c = arity > 2 ? ((const W *) third)[i] : 0; \
\
      ((W *) values)[i] = value; \
    } \
  }
#define DEFINE_APPLY(id, spelling, form, arity, precedence, ulp, value, description) \
  DEFINE_LOOP (id, id, arity, ulp, value)
GST_CUDA_OPS_OPERATORS (DEFINE_APPLY)

/* clang-format off */
#define PAIRS_WITH(X, outer, sign) \
  X (outer, sign, ADD, +) X (outer, sign, SUB, -) X (outer, sign, MUL, *) X (outer, sign, DIV, /)
#define PAIRS(X) \
  PAIRS_WITH (X, ADD, +) PAIRS_WITH (X, SUB, -) PAIRS_WITH (X, MUL, *) PAIRS_WITH (X, DIV, /)

#define DEFINE_PAIR(outer, outer_sign, inner, inner_sign) \
  DEFINE_LOOP (outer##_##inner##_0, outer, 3, 0, (a inner_sign b) outer_sign c) \
  DEFINE_LOOP (outer##_##inner##_1, outer, 3, 0, c outer_sign (a inner_sign b))
/* clang-format on */
PAIRS (DEFINE_PAIR)

static void
fill (gpointer values, gdouble number, gsize n_chunks)
{
  for (gsize i = 0; i < n_chunks * GST_CUDA_OPS_CHUNK; i++)
    ((W *) values)[i] = (W) number;
}

static void
count_up (gpointer values, gdouble first, guint step, gsize n_chunks)
{
  const gint count = (gint) n_chunks * GST_CUDA_OPS_CHUNK;

  /* Numbers that the working type holds exactly need no way through float64. */
  if (fabs (first) + (gdouble) count * step <= 0x1p24) {
    for (gint i = 0; i < count; i++)
      ((W *) values)[i] = (W) first + (W) i * (W) step;
  } else {
    for (gint i = 0; i < count; i++)
      ((W *) values)[i] = (W) (first + i * (gint) step);
  }
}

#define SAMPLE GST_CUDA_OPS_SAMPLE

static inline void
load_halves (W *restrict values, const guint8 *restrict samples, gsize count)
{
  gsize i = 0;

#ifdef __F16C__
  for (; i + 8 <= count; i += 8) {
    __m256 floats = _mm256_cvtph_ps (_mm_loadu_si128 ((gconstpointer) (samples + 2 * i)));

    for (guint j = 0; j < 8; j++)
      values[i + j] = floats[j];
  }
#endif
  for (; i < count; i++)
    values[i] = gst_cuda_ops_half_to_float (SAMPLE (guint16, samples, i));
}

/* The compiler would widen them in three steps. */
static inline void
load_bytes (W *restrict values, const guint8 *restrict samples, gsize count)
{
  gsize i = 0;

#if defined(__AVX512F__)
  for (; i + 16 <= count; i += 16) {
    _mm512_storeu_ps (values + i,
        _mm512_cvtepi32_ps (
            _mm512_cvtepu8_epi32 (_mm_loadu_si128 ((gconstpointer) (samples + i)))));
  }
#elif defined(__AVX2__) && BITS == 32
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps (values + i,
        _mm256_cvtepi32_ps (
            _mm256_cvtepu8_epi32 (_mm_loadl_epi64 ((gconstpointer) (samples + i)))));
  }
#endif
  for (; i < count; i++)
    values[i] = samples[i];
}

static inline gfloat
narrow_for_half (W value)
{
  return BITS == 64 ? gst_cuda_ops_half_narrow (value) : value;
}

static inline void
store_halves (guint8 *restrict samples, const W *restrict values, gsize count)
{
  gsize i = 0;

#ifdef __F16C__
  for (; i + 8 <= count; i += 8) {
    gfloat floats[8];

    for (guint j = 0; j < 8; j++)
      floats[j] = narrow_for_half (values[i + j]);
    _mm_storeu_si128 ((gpointer) (samples + 2 * i),
        _mm256_cvtps_ph (_mm256_loadu_ps (floats), _MM_FROUND_TO_NEAREST_INT));
  }
#endif
  for (; i < count; i++)
    SAMPLE (guint16, samples, i) = gst_cuda_ops_half_from_float (narrow_for_half (values[i]));
}

static inline guint16
swap_if (gboolean swapped, guint16 sample)
{
  return swapped ? (guint16) (sample << 8 | sample >> 8) : sample;
}

SPECIALISED void
load (GstCudaOpsSampleType type, W *restrict values, const guint8 *restrict samples, gsize count,
    const GstCudaOpsEncoding *encoding)
{
  const W scale = 1 / gst_cuda_ops_encoding_full_scale (encoding);
  const guint swapped = encoding->swapped, shift = encoding->shift;

#define LOAD(value) \
  for (gsize i = 0; i < count; i++) \
  values[i] = (value)

  if (type == GST_CUDA_OPS_FLOAT32)
    LOAD (SAMPLE (gfloat, samples, i));
  else if (type == GST_CUDA_OPS_FLOAT64)
    LOAD (SAMPLE (gdouble, samples, i));
  else if (type == GST_CUDA_OPS_FLOAT16)
    load_halves (values, samples, count);
  else if (type == GST_CUDA_OPS_UINT8)
    load_bytes (values, samples, count);
  else if (type == GST_CUDA_OPS_INT8)
    LOAD ((gint8) samples[i]);
  else if (type == GST_CUDA_OPS_UINT16 && (swapped || shift))
    LOAD (swap_if (swapped, SAMPLE (guint16, samples, i)) >> shift);
  else if (type == GST_CUDA_OPS_UINT16)
    LOAD (SAMPLE (guint16, samples, i));
  else if (type == GST_CUDA_OPS_INT16)
    LOAD (SAMPLE (gint16, samples, i) * scale);
  else if (type == GST_CUDA_OPS_UINT32)
    LOAD (SAMPLE (guint32, samples, i));
  else if (type == GST_CUDA_OPS_UINT64)
    LOAD (SAMPLE (guint64, samples, i));
  else if (type == GST_CUDA_OPS_INT64)
    LOAD (SAMPLE (gint64, samples, i));
  else
    LOAD (SAMPLE (gint32, samples, i) * scale);
}

/* The low bits of the result hold @value, saturated and rounded. */
SPECIALISED guint32
to_integer (W value, gboolean is_signed, W lowest, W highest)
{
  Bits sum;

  /* Without a sign, the first comparison already turns NaN into 0. */
  if (is_signed)
    value = value == value ? value : 0;
  value = value > lowest ? value : lowest;
  value = value < highest ? value : highest;
  sum.value = value + ROUNDER;
  return sum.bits;
}

SPECIALISED void
store (GstCudaOpsSampleType type, guint8 *restrict samples, const W *restrict values, gsize count,
    const GstCudaOpsEncoding *encoding)
{
  const W scale = gst_cuda_ops_encoding_full_scale (encoding);
  const W lowest = gst_cuda_ops_samples[type].lowest;
  const W highest = gst_cuda_ops_encoding_highest (encoding);
  const guint swapped = encoding->swapped, shift = encoding->shift;
  const gboolean is_signed =
      type == GST_CUDA_OPS_INT8 || type == GST_CUDA_OPS_INT16 || type == GST_CUDA_OPS_INT32;

#define INTEGER to_integer (values[i] * (is_signed ? scale : 1), is_signed, lowest, highest)
#define STORE(Type, value) \
  for (gsize i = 0; i < count; i++) \
  SAMPLE (Type, samples, i) = (value)

  if (type == GST_CUDA_OPS_FLOAT32)
    STORE (gfloat, values[i]);
  else if (type == GST_CUDA_OPS_FLOAT64)
    STORE (gdouble, values[i]);
  else if (type == GST_CUDA_OPS_FLOAT16)
    store_halves (samples, values, count);
  else if (type == GST_CUDA_OPS_UINT8 || type == GST_CUDA_OPS_INT8)
    STORE (guint8, INTEGER);
  else if (type == GST_CUDA_OPS_UINT16 && (swapped || shift))
    STORE (guint16, swap_if (swapped, INTEGER << shift));
  else if (type == GST_CUDA_OPS_UINT16 || type == GST_CUDA_OPS_INT16)
    STORE (guint16, INTEGER);
  else if (gst_cuda_ops_sample_type_is_long (type))
    STORE (
        guint64, gst_cuda_ops_word_from_double (FN (rint) (values[i]), type == GST_CUDA_OPS_INT64));
  else
    STORE (guint32, INTEGER);
}

#define DEFINE_CONVERT(direction, id) \
  static void direction##_##id ( \
      gpointer to, gconstpointer from, gsize count, const GstCudaOpsEncoding *encoding) \
  { \
    direction (GST_CUDA_OPS_##id, to, from, count, encoding); \
  }
#define DEFINE_CONVERTS(id, ...) DEFINE_CONVERT (load, id) DEFINE_CONVERT (store, id)
GST_CUDA_OPS_SAMPLE_TYPES (DEFINE_CONVERTS)

/* The largest float32 that an int holds. */
#define MAX_INDEX 0x1.fffffep30

static inline gint
to_index (W value, guint shift, gint highest)
{
  Bits inside = { value < (W) MAX_INDEX ? value : (W) MAX_INDEX };
  gint index;

  /* As a second choice, this would take the compiler three masks. */
  inside.bits &= value > 0 ? -1 : 0;
  index = (gint) inside.value >> shift;
  return MIN (index, highest);
}

static void
add_offsets (gint64 *restrict offsets, gconstpointer restrict values, guint shift, gint highest,
    gint64 unit, gsize count)
{
  for (gsize i = 0; i < count; i++)
    offsets[i] += to_index (((const W *) values)[i], shift, highest) * unit;
}

/* Resizing picks a chunk of bytes from a short stretch of the row, which one shuffle can do. No
 * byte after the one at @last is read. */
static inline gboolean
shuffle_bytes (guint8 *to, const guint8 *row, const gint *offsets, gint last)
{
#ifdef __AVX512VBMI__
  const gint start = offsets[0], rest = last - start;
  const __m512i places = _mm512_sub_epi32 (_mm512_loadu_si512 (offsets), _mm512_set1_epi32 (start));
  const guint64 all = G_MAXUINT64, some = all >> (63 - rest % 64);
  __m512i low, high = _mm512_setzero_si512 ();

  if (_mm512_cmpgt_epu32_mask (places, _mm512_set1_epi32 (127)))
    return FALSE;
  low = _mm512_maskz_loadu_epi8 (rest < 64 ? some : all, row + start);
  if (rest >= 64)
    high = _mm512_maskz_loadu_epi8 (rest < 128 ? some : all, row + start + 64);
  _mm_storeu_si128 (
      (gpointer) to, _mm512_cvtepi32_epi8 (_mm512_permutex2var_epi8 (low, places, high)));
  return TRUE;
#elif defined(__AVX2__)
  /* Here each four come from 16 bytes. */
  const __m256i end = _mm256_set1_epi32 (last - 15), low_byte = _mm256_set1_epi32 (0xff);
  __m256i picked[2], beyond = _mm256_setzero_si256 (), places[2];

  for (gsize i = 0; i < 2; i++) {
    const __m256i wanted = _mm256_loadu_si256 ((gconstpointer) (offsets + 8 * i));
    const __m256i starts = _mm256_shuffle_epi32 (wanted, 0);

    places[i] = _mm256_sub_epi32 (wanted, starts);
    beyond |= places[i] | _mm256_cmpgt_epi32 (starts, end);
  }
  if (!_mm256_testz_si256 (beyond, _mm256_set1_epi32 (~15)))
    return FALSE;
  for (gsize i = 0; i < 2; i++) {
    const __m256i bytes = _mm256_inserti128_si256 (
        _mm256_castsi128_si256 (_mm_loadu_si128 ((gconstpointer) (row + offsets[8 * i]))),
        _mm_loadu_si128 ((gconstpointer) (row + offsets[8 * i + 4])), 1);

    picked[i] = _mm256_shuffle_epi8 (bytes, places[i]) & low_byte;
  }
  picked[0] = _mm256_packus_epi32 (picked[0], picked[1]);
  picked[0] = _mm256_permutevar8x32_epi32 (
      _mm256_packus_epi16 (picked[0], picked[0]), _mm256_setr_epi32 (0, 4, 1, 5, 0, 0, 0, 0));
  _mm_storeu_si128 ((gpointer) to, _mm256_castsi256_si128 (picked[0]));
  return TRUE;
#else
  return FALSE;
#endif
}

SPECIALISED void
pick_sized (guint size, guint8 *restrict to, const guint8 *restrict row, const gint *offsets,
    gint last, gssize ahead, gsize count)
{
  for (gsize i = 0; i + GST_CUDA_OPS_CHUNK <= count; i += GST_CUDA_OPS_CHUNK) {
    gst_cuda_ops_prefetch (row, ahead + offsets[i]);
    if (size == 1 && shuffle_bytes (to + i, row, offsets + i, last))
      continue;
    for (gsize j = i; j < i + GST_CUDA_OPS_CHUNK; j++)
      memcpy (to + j * size, row + offsets[j], size);
  }
}

static void
pick (guint8 *to, const guint8 *row, const GstCudaOpsPicks *picks, guint size, gsize n_chunks)
{
  const GstCudaOpsPicks own = *picks;
  const gsize count = n_chunks * GST_CUDA_OPS_CHUNK;
  gint offsets[GST_CUDA_OPS_BLOCK];

  for (gsize i = 0; i < count; i++)
    offsets[i] = to_index (((const W *) own.columns)[i], own.shift, own.highest) * own.step;
  GST_CUDA_OPS_WITH_SIZE (
      pick_sized, size, to, row, offsets, own.highest * own.step, own.ahead, count);
}

/* In a gentle warp, a chunk of words lies in two short stretches: one that starts with its first
 * word, and one that ends with its last. No word may start after the byte at @last of its row. */
static inline gboolean
shuffle_words (guint32 *to, const guint8 *plane, gint64 stride, const gint *rows,
    const gint *columns, gint last)
{
#ifdef __AVX512VBMI__
  const gint reach = 128 - (gint) sizeof *to;
  const gint starts[] = { MIN (columns[0], last - reach), MAX (columns[15] - reach, 0) };
  __m512i words = _mm512_setzero_si512 ();
  __mmask16 found = 0;

  for (gsize i = 0; i < 2 && last >= reach; i++) {
    const guint8 *stretch = plane + rows[15 * i] * stride + starts[i];
    const __m512i places =
        _mm512_sub_epi32 (_mm512_loadu_si512 (columns), _mm512_set1_epi32 (starts[i]));
    const __m512i bytes =
        _mm512_add_epi32 (_mm512_mullo_epi32 (places, _mm512_set1_epi32 (0x01010101)),
            _mm512_set1_epi32 (0x03020100));
    const __mmask16 inside = _mm512_mask_cmple_epu32_mask (
        _mm512_cmpeq_epi32_mask (_mm512_loadu_si512 (rows), _mm512_set1_epi32 (rows[15 * i])),
        places, _mm512_set1_epi32 (reach));

    words = _mm512_mask_mov_epi32 (words, inside,
        _mm512_permutex2var_epi8 (
            _mm512_loadu_si512 (stretch), bytes, _mm512_loadu_si512 (stretch + 64)));
    found |= inside;
  }
  _mm512_storeu_si512 (to, words);
  return found == G_MAXUINT16;
#else
  return FALSE;
#endif
}

/* No byte beyond a row is read: the last words start earlier, and are shifted. */
static void
gather_words (guint32 *restrict words, const guint8 *restrict plane, const GstCudaOpsWarp *warp,
    gsize n_chunks)
{
  const GstCudaOpsWarp own = *warp;
  const gsize count = n_chunks * GST_CUDA_OPS_CHUNK;
  const gint last_column = own.highest[0] * own.step + own.offset;
  const gint last_word = (own.highest[0] + 1) * own.step - (gint) sizeof *words;
  const guint column_bits = own.step < (gint) sizeof *words ? own.step * 8 : 0;
  gint wanted[GST_CUDA_OPS_BLOCK], columns[GST_CUDA_OPS_BLOCK], rows[GST_CUDA_OPS_BLOCK];
  gint farthest = 0;

  g_assert (count >= GST_CUDA_OPS_CHUNK);
  for (gsize i = 0; i < count; i++) {
    wanted[i] = own.offset +
        own.step * to_index (((const W *) own.places[0])[i], own.shifts[0], own.highest[0]);
    columns[i] = MIN (wanted[i], last_word);
    rows[i] = to_index (((const W *) own.places[1])[i], own.shifts[1], own.highest[1]);
    farthest = MAX (farthest, wanted[i]);
  }
  for (gsize i = 0; i < count; i += GST_CUDA_OPS_CHUNK) {
    gst_cuda_ops_prefetch (plane, (rows[i] + 2) * own.stride + columns[i]);
    if (shuffle_words (words + i, plane, own.stride, rows + i, columns + i, last_word))
      continue;
    for (gsize j = 0; j < GST_CUDA_OPS_CHUNK; j++)
      words[i + j] = SAMPLE (guint32, plane + rows[i + j] * own.stride + columns[i + j], 0);
  }
  for (gsize i = 0; farthest > last_word && i < count; i++) {
    const guint32 word = words[i] >> (wanted[i] - columns[i]) * 8;

    words[i] = word | word << (wanted[i] == last_column ? column_bits : 0);
  }
}

static void
unpack (gpointer restrict values, const guint32 *restrict words, guint first_bit, guint n_bits,
    gsize n_chunks)
{
  for (gsize i = 0; n_bits < 32 && i < n_chunks * GST_CUDA_OPS_CHUNK; i++)
    ((W *) values)[i] = (gint) (words[i] >> first_bit & ((1U << n_bits) - 1));
  for (gsize i = 0; n_bits == 32 && i < n_chunks * GST_CUDA_OPS_CHUNK; i++)
    ((W *) values)[i] = SAMPLE (gfloat, words, i);
}

static void
add_weighted (
    gpointer restrict sums, gconstpointer restrict values, gconstpointer weight, gsize count)
{
  const W factor = *(const W *) weight;

  for (gsize i = 0; i < count; i++)
    ((W *) sums)[i] = FN (fma) (factor, ((const W *) values)[i], ((W *) sums)[i]);
}

#define ENLARGING_TAPS (2 * GST_CUDA_OPS_TAP_LANES)

typedef W TapLanes
    __attribute__ ((vector_size (GST_CUDA_OPS_TAP_LANES * sizeof (W)), aligned (sizeof (W))));

SPECIALISED void
add_taps (TapLanes *sums, const W *weights, const W *values, gboolean has_floats)
{
  const TapLanes factors = *(const TapLanes *) weights;
  TapLanes terms = *(const TapLanes *) values;

  if (has_floats)
    terms = (TapLanes) ((__typeof__ (factors != 0)) terms & (factors != 0));
#if defined(__FMA__) && defined(__F16C__) && BITS == 32
  *sums = _mm_fmadd_ps (factors, terms, *sums);
#else
  for (guint i = 0; i < GST_CUDA_OPS_TAP_LANES; i++)
    (*sums)[i] = FN (fma) (factors[i], terms[i], (*sums)[i]);
#endif
}

/* Four cells at a time, so that their sums neither wait for each other nor are folded one by one.
 * All take as many taps as the longest span has, since the weights past their own are 0. */
SPECIALISED void
weigh_four (W *values, const W *row, const GstCudaOpsSpans *all, const GstCudaOpsSpan *span,
    gsize step, gsize longest, gboolean has_floats)
{
  TapLanes s[4] = { { 0 } }, low, high;

  for (gsize tap = 0; tap < longest; tap += GST_CUDA_OPS_TAP_LANES) {
    const W *weights = (const W *) all->weights + tap * all->n_slots;

    for (gsize i = 0; i < 4; i++) {
      add_taps (&s[i], weights + (gsize) span[i * step].slot * GST_CUDA_OPS_TAP_LANES,
          row + (span[i * step].first - all->first + tap), has_floats);
    }
  }
  low = (TapLanes){ s[0][0], s[0][1], s[1][0], s[1][1] } +
      (TapLanes){ s[0][2], s[0][3], s[1][2], s[1][3] };
  high = (TapLanes){ s[2][0], s[2][1], s[3][0], s[3][1] } +
      (TapLanes){ s[2][2], s[2][3], s[3][2], s[3][3] };
  *(TapLanes *) values = (TapLanes){ low[0], low[2], high[0], high[2] } +
      (TapLanes){ low[1], low[3], high[1], high[3] };
}

static void
weigh_spans (gpointer values, gconstpointer row, const GstCudaOpsSpans *spans, gsize count)
{
  const GstCudaOpsSpans all = *spans;
  W *results = values, same[4];
  gsize i = 0;

  /* Enlargements have so few taps that a loop over them would cost as much. */
  for (; !all.has_floats && all.longest == ENLARGING_TAPS && i + 4 <= count; i += 4)
    weigh_four (results + i, row, &all, all.spans + i * all.step, all.step, ENLARGING_TAPS, FALSE);
  for (; i + 4 <= count; i += 4) {
    if (all.has_floats)
      weigh_four (results + i, row, &all, all.spans + i * all.step, all.step, all.longest, TRUE);
    else
      weigh_four (results + i, row, &all, all.spans + i * all.step, all.step, all.longest, FALSE);
  }
  for (; i < count; i++) {
    weigh_four (same, row, &all, all.spans + i * all.step, 0, all.longest, TRUE);
    results[i] = same[0];
  }
}

SPECIALISED void
add_lanes (gdouble *restrict totals, const gdouble *restrict cells, gsize count, guint columns)
{
  for (gsize lane = 0; lane < (count + columns - 1) / columns; lane++) {
    gdouble row = cells[lane * columns];

    for (guint i = 1; i < columns; i++)
      row += cells[lane * columns + i];
    totals[lane] += row;
  }
}

SPECIALISED void
add_one_each (gdouble *restrict totals, const W *restrict values, gsize count, gdouble origin,
    gboolean squared)
{
  for (gsize i = 0; i < count; i++) {
    const gdouble offset = values[i] - origin;

    totals[i] += squared ? offset * offset : offset;
  }
}

SPECIALISED void
add_terms (gdouble *totals, const GstCudaOpsTerms *terms, gboolean squared)
{
  const gdouble origin = terms->origin ? *(const W *) terms->origin : 0;
  const gsize count = terms->count;
  gdouble *restrict cells = terms->staging;

  if (terms->lane_columns == 1 && terms->n_values == 1) {
    add_one_each (totals, terms->values[0], count, origin, squared);
    return;
  }
  for (guint j = 0; j < terms->n_values; j++) {
    const W *restrict values = terms->values[j];

    for (gsize i = 0; i < count; i++) {
      const gdouble offset = values[i] - origin, term = squared ? offset * offset : offset;

      cells[i] = j > 0 ? cells[i] + term : term;
    }
  }
  memset (cells + count, 0, -count % GST_CUDA_OPS_CHUNK * sizeof *cells);

  /* NOLINTBEGIN(bugprone-branch-clone): each has its constant */
  if (terms->lane_columns == 16)
    add_lanes (totals, cells, count, 16);
  else if (terms->lane_columns == 8)
    add_lanes (totals, cells, count, 8);
  else if (terms->lane_columns == 4)
    add_lanes (totals, cells, count, 4);
  else
    add_lanes (totals, cells, count, terms->lane_columns);
  /* NOLINTEND(bugprone-branch-clone) */
}

static void
reduce_sum (gdouble *totals, const GstCudaOpsTerms *terms)
{
  add_terms (totals, terms, FALSE);
}

static void
reduce_squares (gdouble *totals, const GstCudaOpsTerms *terms)
{
  add_terms (totals, terms, TRUE);
}

/* Its order does not matter, so it keeps candidates side by side. A loop of constant length over
 * them would be unrolled and stay scalar. */
#define N_CANDIDATES 128
#define DEFINE_EXTREME(name, better) \
  static void name (gdouble *totals, const GstCudaOpsTerms *terms) \
  { \
    gsize width = MIN (terms->count, N_CANDIDATES); \
    W best[N_CANDIDATES]; \
\
    for (gsize k = 0; k < MAX (width, 1); k++) \
      best[k] = (W) *totals; \
    for (guint j = 0; j < terms->n_values; j++) { \
      const W *values = terms->values[j]; \
\
      for (gsize i = 0; i < terms->count; i += width) { \
        for (gsize k = 0; k < MIN (width, terms->count - i); k++) \
          best[k] = better (best[k], values[i + k]); \
      } \
    } \
    for (; width > 1; width -= width / 2) { \
      for (gsize k = 0; k < width / 2; k++) \
        best[k] = better (best[k], best[width - width / 2 + k]); \
    } \
    *totals = best[0]; \
  }
DEFINE_EXTREME (reduce_min, minimum)
DEFINE_EXTREME (reduce_max, maximum)

static void
reduce_counts (gdouble *totals, const GstCudaOpsTerms *terms)
{
  for (guint j = 0; j < terms->n_values; j++) {
    for (gsize i = 0; i < terms->count; i++)
      totals[(guint8) (gint) ((const W *) terms->values[j])[i]]++;
  }
}

#define APPLY_NAME(id, ...) apply_##id,
#define PAIR_NAME(outer, inner, second) \
  [GST_CUDA_OPS_PAIR (GST_CUDA_OPS_OP_##outer, GST_CUDA_OPS_OP_##inner, second)] = \
      apply_##outer##_##inner##_##second,
#define PAIR_NAMES(outer, outer_sign, inner, inner_sign) \
  PAIR_NAME (outer, inner, 0) PAIR_NAME (outer, inner, 1)
#define LOAD_NAME(id, ...) load_##id,
#define STORE_NAME(id, ...) store_##id,

const GstCudaOpsRoutines ROUTINES = {
  .type = G_PASTE (GST_CUDA_OPS_FLOAT, BITS),
  .apply = { GST_CUDA_OPS_OPERATORS (APPLY_NAME) PAIRS (PAIR_NAMES) },
  .load = { GST_CUDA_OPS_SAMPLE_TYPES (LOAD_NAME) },
  .store = { GST_CUDA_OPS_SAMPLE_TYPES (STORE_NAME) },
  .fill = fill,
  .count = count_up,
  .movers = &MOVERS,
  .pick = pick,
  .gather_words = gather_words,
  .unpack = unpack,
  .add_offsets = add_offsets,
  .add_weighted = add_weighted,
  .weigh_spans = weigh_spans,
  .reduction = { reduce_sum, reduce_squares, reduce_min, reduce_max, reduce_counts },
};
