/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "range.h"

#include <float.h>
#include <math.h>

/* With its error. */
#define MOST_DECAY 1.001

#define APPLY(id, spelling, form, arity, precedence, ulp, value, description) \
  case GST_CUDA_OPS_OP_##id: \
    return value;
#define DEFINE_APPLY(name) \
  static W name (GstCudaOpsOp op, W a, W b, W c) \
  { \
    switch (op) { \
      GST_CUDA_OPS_OPERATORS (APPLY) \
      default: \
        g_return_val_if_reached (0); \
    } \
  }

/* NOLINTBEGIN(bugprone-branch-clone): ** and pow() are one function */
#define W gfloat
#define FN(name) name##f
DEFINE_APPLY (apply_32)
#undef W
#undef FN

#define W gdouble
#define FN(name) name
DEFINE_APPLY (apply_64)
/* NOLINTEND(bugprone-branch-clone) */

gdouble
gst_cuda_ops_apply (GstCudaOpsOp op, gboolean wide, gdouble a, gdouble b, gdouble c)
{
  return wide ? apply_64 (op, a, b, c) : apply_32 (op, (gfloat) a, (gfloat) b, (gfloat) c);
}

#define APPLY_TO_WORDS(id, arity, value) \
  case GST_CUDA_OPS_OP_##id: \
    return value;

guint64
gst_cuda_ops_apply_to_words (GstCudaOpsOp op, guint64 a, guint64 b, guint64 c)
{
  switch (op) {
    GST_CUDA_OPS_WORD_OPERATORS (APPLY_TO_WORDS)
    default:
      g_return_val_if_reached (0);
  }
}

GstCudaOpsRange
gst_cuda_ops_range_between (gdouble low, gdouble high, gboolean whole)
{
  return (GstCudaOpsRange){ isfinite (low) && isfinite (high), whole, low, high };
}

GstCudaOpsRange
gst_cuda_ops_range_rounded (GstCudaOpsRange range, GstCudaOpsSampleType type)
{
  return range.bounded && type == GST_CUDA_OPS_FLOAT32
      ? gst_cuda_ops_range_between ((gfloat) range.low, (gfloat) range.high, range.whole)
      : range;
}

GstCudaOpsRange
gst_cuda_ops_range_of_load (const GstCudaOpsEncoding *encoding)
{
  const GstCudaOpsSampleInfo *info = &gst_cuda_ops_samples[encoding->type];

  if (info->is_float)
    return (GstCudaOpsRange){ FALSE };
  if (encoding->scaled)
    return gst_cuda_ops_range_between (-1, 1, FALSE);
  /* Nothing makes the bits above a format's depth zero. */
  return gst_cuda_ops_range_between (
      info->lowest, floor (info->highest / (1 << encoding->shift)), TRUE);
}

gboolean
gst_cuda_ops_ranges_hold (const GstCudaOpsBuffers *buffers)
{
  for (guint i = 0; i < buffers->len; i++) {
    const GstCudaOpsEncoding *encoding = &gst_cuda_ops_buffers_at (buffers, i)->layout.encoding;

    if (encoding->depth &&
        gst_cuda_ops_encoding_highest (encoding) < gst_cuda_ops_range_of_load (encoding).high)
      return FALSE;
  }
  return TRUE;
}

/* Rounding keeps the order of numbers, so an operator that is monotonic in each argument has its
 * extremes at the corners. */
static GstCudaOpsRange
from_corners (GstCudaOpsOp op, gboolean wide, const GstCudaOpsRange *args, gboolean whole)
{
  const guint arity = gst_cuda_ops_operators[op].arity;
  gdouble low = INFINITY, high = -INFINITY;

  for (guint corner = 0; corner < 1U << arity; corner++) {
    gdouble at[3] = { 0 }, value;

    for (guint i = 0; i < arity; i++) {
      if (!args[i].bounded)
        return (GstCudaOpsRange){ .whole = whole };
      at[i] = corner >> i & 1 ? args[i].high : args[i].low;
    }
    value = gst_cuda_ops_apply (op, wide, at[0], at[1], at[2]);
    low = MIN (low, value);
    high = MAX (high, value);
  }
  return gst_cuda_ops_range_between (low, high, whole);
}

GstCudaOpsRange
gst_cuda_ops_range_of_either (GstCudaOpsRange a, GstCudaOpsRange b)
{
  return (GstCudaOpsRange){ a.bounded && b.bounded, a.whole && b.whole, MIN (a.low, b.low),
    MAX (a.high, b.high) };
}

/* With a weight from 0 to 1 it lies between the two, but for the error of its four roundings. */
static GstCudaOpsRange
of_mix (gboolean wide, const GstCudaOpsRange *args)
{
  const GstCudaOpsRange ends = gst_cuda_ops_range_of_either (args[0], args[1]);
  const gdouble error = MAX (-ends.low, ends.high) * 4 * FLT_EPSILON + FLT_MIN;
  gdouble low;

  if (!ends.bounded || !args[2].bounded || args[2].low < 0 || args[2].high > 1)
    return (GstCudaOpsRange){ FALSE };
  low = gst_cuda_ops_apply (GST_CUDA_OPS_OP_SUB, wide, ends.low, error, 0);
  return gst_cuda_ops_range_between (ends.low >= 0 ? MAX (low, 0) : low,
      gst_cuda_ops_apply (GST_CUDA_OPS_OP_ADD, wide, ends.high, error, 0), FALSE);
}

GstCudaOpsRange
gst_cuda_ops_range_of_op (GstCudaOpsOp op, gboolean wide, const GstCudaOpsRange *args)
{
  gboolean whole = TRUE;

  for (guint i = 0; i < gst_cuda_ops_operators[op].arity; i++)
    whole &= args[i].whole;
  if (gst_cuda_ops_op_takes_bits (op)) {
    const GstCudaOpsRange integers[] = { gst_cuda_ops_range_as_integer (args[0]),
      gst_cuda_ops_range_as_integer (args[1]) };

    return gst_cuda_ops_range_of_integer_op (
        op, args[0].bounded && args[1].bounded ? args : integers);
  }

  switch (op) {
    case GST_CUDA_OPS_OP_ADD:
    case GST_CUDA_OPS_OP_SUB:
    case GST_CUDA_OPS_OP_MUL:
    case GST_CUDA_OPS_OP_NEG:
    case GST_CUDA_OPS_OP_MIN:
    case GST_CUDA_OPS_OP_MAX:
    case GST_CUDA_OPS_OP_CLAMP:
    case GST_CUDA_OPS_OP_FMA:
      return from_corners (op, wide, args, whole);
    case GST_CUDA_OPS_OP_FLOOR:
    case GST_CUDA_OPS_OP_CEIL:
    case GST_CUDA_OPS_OP_ROUND:
      return from_corners (op, wide, args, TRUE);
    case GST_CUDA_OPS_OP_DIV:
      return args[1].low > 0 || args[1].high < 0 ? from_corners (op, wide, args, FALSE)
                                                 : (GstCudaOpsRange){ FALSE };
    case GST_CUDA_OPS_OP_MOD:
      if (!args[0].bounded || !args[1].bounded || args[1].low <= 0)
        return (GstCudaOpsRange){ .whole = whole };
      return gst_cuda_ops_range_between (
          0, gst_cuda_ops_apply (GST_CUDA_OPS_OP_SUB, wide, args[1].high, whole, 0), whole);
    case GST_CUDA_OPS_OP_ABS:
      return (GstCudaOpsRange){ args[0].bounded, whole, 0, MAX (-args[0].low, args[0].high) };
    case GST_CUDA_OPS_OP_LIMIT:
      return (GstCudaOpsRange){ args[1].bounded && args[1].low >= 0, whole, 0, args[1].high };
    case GST_CUDA_OPS_OP_DECAY:
      return (GstCudaOpsRange){ args[0].bounded && args[0].high <= 0, FALSE, 0, MOST_DECAY };
    case GST_CUDA_OPS_OP_MIX:
      return of_mix (wide, args);
    case GST_CUDA_OPS_OP_SELECT:
      return gst_cuda_ops_range_of_either (args[1], args[2]);
    default:
      return gst_cuda_ops_op_gives_truth (op) ? gst_cuda_ops_range_between (0, 1, TRUE)
                                              : (GstCudaOpsRange){ FALSE };
  }
}

static gboolean
is_beyond_float64 (gdouble whole)
{
  return fabs (whole) >= GST_CUDA_OPS_FLOAT64_INTEGERS;
}

static GstCudaOpsRange
round_outwards (GstCudaOpsRange range)
{
  if (!range.bounded)
    return (GstCudaOpsRange){ .whole = TRUE };
  return gst_cuda_ops_range_between (
      is_beyond_float64 (range.low) ? nextafter (range.low, -INFINITY) : range.low,
      is_beyond_float64 (range.high) ? nextafter (range.high, INFINITY) : range.high, TRUE);
}

GstCudaOpsRange
gst_cuda_ops_range_of_integer (gdouble whole)
{
  return gst_cuda_ops_range_between (
      whole, is_beyond_float64 (whole) ? nextafter (whole, INFINITY) : whole, TRUE);
}

GstCudaOpsRange
gst_cuda_ops_range_as_integer (GstCudaOpsRange range)
{
  if (!range.bounded || gst_cuda_ops_range_magnitude (&range) >= 0x1p63)
    return gst_cuda_ops_range_of_words ();
  return gst_cuda_ops_range_between (
      rint (range.low), gst_cuda_ops_range_of_integer (rint (range.high)).high, TRUE);
}

/* No bit but the sign is set above those that either may have. */
static GstCudaOpsRange
of_bits (GstCudaOpsOp op, const GstCudaOpsRange *a, const GstCudaOpsRange *b)
{
  const GstCudaOpsRange both = gst_cuda_ops_range_of_either (*a, *b);
  const gdouble least = MAX (-both.low, both.high + 1);
  gint exponent;
  const gdouble power = frexp (least, &exponent) == 0.5 ? least : ldexp (1, exponent);

  if (op == GST_CUDA_OPS_OP_BIT_AND && (a->low >= 0 || b->low >= 0)) {
    return gst_cuda_ops_range_between (
        0, MIN (a->low >= 0 ? a->high : INFINITY, b->low >= 0 ? b->high : INFINITY), TRUE);
  }
  return gst_cuda_ops_range_between (both.low < 0 ? -power : 0, power - 1, TRUE);
}

/* A count that is not from 0 to 64 is 64. Scaling by a power of two does not round. */
static GstCudaOpsRange
of_shift (GstCudaOpsOp op, const GstCudaOpsRange *args)
{
  const GstCudaOpsRange counts = gst_cuda_ops_range_between (
      CLAMP (args[1].low, 0, 64), args[1].low < 0 ? 64 : MIN (args[1].high, 64), TRUE);
  const GstCudaOpsRange range =
      from_corners (op, TRUE, (const GstCudaOpsRange[3]){ args[0], counts }, TRUE);

  return is_beyond_float64 (args[0].high) ? range : round_outwards (range);
}

GstCudaOpsRange
gst_cuda_ops_range_of_integer_op (GstCudaOpsOp op, const GstCudaOpsRange *args)
{
  if (gst_cuda_ops_op_gives_truth (op) || op == GST_CUDA_OPS_OP_SIGN)
    return gst_cuda_ops_range_between (op == GST_CUDA_OPS_OP_SIGN ? -1 : 0, 1, TRUE);
  for (guint i = op == GST_CUDA_OPS_OP_SELECT; i < gst_cuda_ops_operators[op].arity; i++) {
    if (!args[i].bounded)
      return (GstCudaOpsRange){ .whole = TRUE };
  }

  switch (op) {
    case GST_CUDA_OPS_OP_ADD:
    case GST_CUDA_OPS_OP_SUB:
    case GST_CUDA_OPS_OP_MUL:
    case GST_CUDA_OPS_OP_FMA:
    case GST_CUDA_OPS_OP_NEG:
    case GST_CUDA_OPS_OP_ABS:
      return round_outwards (gst_cuda_ops_range_of_op (op, TRUE, args));
    case GST_CUDA_OPS_OP_MOD:
      return gst_cuda_ops_range_between (MIN (args[1].low + 1, 0), MAX (args[1].high - 1, 0), TRUE);
    case GST_CUDA_OPS_OP_BIT_AND:
    case GST_CUDA_OPS_OP_BIT_OR:
    case GST_CUDA_OPS_OP_XOR:
      return of_bits (op, &args[0], &args[1]);
    case GST_CUDA_OPS_OP_SHIFT_LEFT:
    case GST_CUDA_OPS_OP_SHIFT_RIGHT:
      return of_shift (op, args);
    default:
      return gst_cuda_ops_range_of_op (op, TRUE, args);
  }
}

GstCudaOpsRange
gst_cuda_ops_range_of_power (GstCudaOpsRange base, GstCudaOpsRange exponent)
{
  const gboolean is_fixed = exponent.low == exponent.high;
  gdouble most;

  if (!base.bounded || !exponent.bounded || !exponent.whole || exponent.high < 0)
    return (GstCudaOpsRange){ FALSE };
  most = pow (MAX (gst_cuda_ops_range_magnitude (&base), 1), exponent.high);
  if (exponent.low < 0)
    return (GstCudaOpsRange){ FALSE, FALSE, -most, most };
  return gst_cuda_ops_range_between (
      base.low >= 0 || (is_fixed && fmod (exponent.low, 2) == 0) ? 0 : -most, most, base.whole);
}

gboolean
gst_cuda_ops_range_fits (const GstCudaOpsRange *range, const GstCudaOpsEncoding *encoding)
{
  const GstCudaOpsSampleInfo *info = &gst_cuda_ops_samples[encoding->type];

  if (!range->bounded || !range->whole)
    return FALSE;
  if (encoding->scaled)
    return range->low >= -1 && range->high <= 0;
  if (!info->is_float)
    return range->low >= info->lowest && range->high <= info->highest;
  return MAX (-range->low, range->high) <= (encoding->type == GST_CUDA_OPS_FLOAT16
                                                   ? GST_CUDA_OPS_FLOAT16_INTEGERS
                                                   : GST_CUDA_OPS_FLOAT32_INTEGERS);
}
