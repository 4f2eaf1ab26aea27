/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any float will do for integers up to 2^24, and float64 up to 2^53. Larger ones are words. */

#include "exactness.h"

#include <float.h>
#include <math.h>

#include "range.h"

/* Of frames and of samples. */
#define MAX_COUNT 0x1p48
/* A statistic takes so many samples, whose sum float64 holds if each has so many bits. */
#define MAX_TERMS 0x1p30
#define SUMMED_BITS 23
#define MAX_EXPONENT 1000

static gdouble
magnitude_of (const GstCudaOpsValue *value)
{
  return value->range.bounded ? gst_cuda_ops_range_magnitude (&value->range) : INFINITY;
}

static GstCudaOpsArithmetic
arithmetic_for (GstCudaOpsRange range)
{
  const gdouble magnitude = range.bounded ? gst_cuda_ops_range_magnitude (&range) : INFINITY;

  return magnitude <= GST_CUDA_OPS_FLOAT32_INTEGERS ? GST_CUDA_OPS_IN_WORKING_TYPE
      : magnitude <= GST_CUDA_OPS_FLOAT64_INTEGERS  ? GST_CUDA_OPS_IN_FLOAT64
                                                    : GST_CUDA_OPS_IN_WORDS;
}

/* Which values are integers */

static gboolean
type_leaf (GstCudaOpsValue *value)
{
  const gdouble number = value->number.f64;

  if (value->kind == GST_CUDA_OPS_VALUE_NUMBER && value->number.is_integer)
    value->range = gst_cuda_ops_range_of_integer (number);
  else if (value->kind == GST_CUDA_OPS_VALUE_PARAMETER && value->number.is_integer)
    value->range = gst_cuda_ops_range_of_parameter (number);
  else if (value->kind == GST_CUDA_OPS_VALUE_NUMBER || !value->range.whole)
    return FALSE;
  else if (!value->range.bounded)
    value->range = gst_cuda_ops_range_between (
        0, value->kind == GST_CUDA_OPS_VALUE_CHANNEL ? G_MAXINT : MAX_COUNT, TRUE);
  return TRUE;
}

/* Whether @op makes an integer of integers. */
static gboolean
is_closed (GstCudaOpsOp op)
{
  return gst_cuda_ops_operators[op].ulp == 0 && op != GST_CUDA_OPS_OP_DIV &&
      op != GST_CUDA_OPS_OP_MIX && op != GST_CUDA_OPS_OP_SQRT && op != GST_CUDA_OPS_OP_LIMIT;
}

/* Floats take long over the bits and the remainders of large numbers, and give NaN for a % 0. */
static gboolean
prefers_words (const GstCudaOpsValue *value)
{
  const gboolean divides = value->index == GST_CUDA_OPS_OP_MOD;

  if (value->arithmetic == GST_CUDA_OPS_IN_FLOAT64)
    return divides || gst_cuda_ops_op_takes_bits (value->index);
  return divides && value->args[1]->range.low <= 0 && value->args[1]->range.high >= 0;
}

/* What starts in words stays there, which spares it the way back. */
static gboolean
type_op (GstCudaOpsValue *value)
{
  const GstCudaOpsOp op = value->index;
  GstCudaOpsArithmetic arithmetic = GST_CUDA_OPS_IN_WORKING_TYPE;
  GstCudaOpsRange ranges[3] = { { FALSE } };

  if (!is_closed (op) || value->wanted)
    return gst_cuda_ops_op_gives_truth (op);
  for (guint i = op == GST_CUDA_OPS_OP_SELECT; i < MIN (value->n_args, G_N_ELEMENTS (ranges));
       i++) {
    const GstCudaOpsValue *arg = value->args[i];

    if (!arg->is_integer && !gst_cuda_ops_op_takes_bits (op))
      return gst_cuda_ops_op_gives_truth (op);
    ranges[i] = arg->is_integer ? arg->range : gst_cuda_ops_range_as_integer (arg->range);
    arithmetic = MAX (arithmetic, arithmetic_for (ranges[i]));
    if (arg->arithmetic == GST_CUDA_OPS_IN_WORDS)
      arithmetic = GST_CUDA_OPS_IN_WORDS;
  }

  value->range = gst_cuda_ops_range_of_integer_op (op, ranges);
  value->arithmetic = MAX (arithmetic, arithmetic_for (value->range));
  if (prefers_words (value))
    value->arithmetic = GST_CUDA_OPS_IN_WORDS;
  return TRUE;
}

static gboolean
type_statistic (GstCudaOpsValue *value)
{
  const GstCudaOpsValue *samples = value->args[0];

  if (value->index == GST_CUDA_OPS_STATISTIC_SUM && samples->is_integer && !value->wanted &&
      magnitude_of (samples) <= 1 << SUMMED_BITS) {
    value->range = gst_cuda_ops_range_between (
        MIN (samples->range.low, 0) * MAX_TERMS, MAX (samples->range.high, 0) * MAX_TERMS, TRUE);
  }
  return samples->is_integer && !value->wanted && value->range.whole &&
      magnitude_of (value) <= GST_CUDA_OPS_FLOAT64_INTEGERS;
}

static gboolean
holds_in_memory (const GstCudaOpsRange *range)
{
  return gst_cuda_ops_range_fits (range, &(GstCudaOpsEncoding){ GST_CUDA_OPS_INT64 }) ||
      gst_cuda_ops_range_fits (range, &(GstCudaOpsEncoding){ GST_CUDA_OPS_UINT64 });
}

/* Of a value that is one of its first arguments, or that at another place or time. */
static gboolean
type_moved (GstCudaOpsValue *value)
{
  const gboolean chooses =
      value->kind == GST_CUDA_OPS_VALUE_LIST || value->kind == GST_CUDA_OPS_VALUE_SEQUENCE;
  gboolean is_integer = value->range.whole && value->range.bounded;

  for (guint i = 0; i < (chooses ? value->n_args : 1); i++)
    is_integer &= value->args[i]->is_integer;
  return is_integer && (value->kind < GST_CUDA_OPS_VALUE_STORED || holds_in_memory (&value->range));
}

static gboolean
type_integer (GstCudaOpsValue *value)
{
  if (value->n_args == 0)
    return type_leaf (value);

  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_OP:
      return type_op (value);
    case GST_CUDA_OPS_VALUE_STATISTIC:
      return type_statistic (value);
    case GST_CUDA_OPS_VALUE_TALLY:
      return TRUE;
    case GST_CUDA_OPS_VALUE_LOOP:
      return value->args[0]->args[1]->is_integer;
    case GST_CUDA_OPS_VALUE_KEPT:
      /* Another formula may take over an own past, as floats. */
      return !value->index && type_moved (value);
    case GST_CUDA_OPS_VALUE_ROUND:
    case GST_CUDA_OPS_VALUE_SITE:
      return FALSE;
    case GST_CUDA_OPS_VALUE_RESAMPLED:
      return type_moved (value) && magnitude_of (value) <= GST_CUDA_OPS_FLOAT64_INTEGERS;
    default:
      return type_moved (value);
  }
}

/* In floats, 0 * -3 is -0, which no integer is. */
static gboolean
signs_zero (const GstCudaOpsValue *value)
{
  gboolean may = gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_NEG);

  if (!value->is_integer || value->arithmetic == GST_CUDA_OPS_IN_WORDS || value->range.low > 0 ||
      value->range.high < 0 ||
      (value->kind == GST_CUDA_OPS_VALUE_OP && gst_cuda_ops_op_gives_truth (value->index)))
    return FALSE;
  for (guint i = 0; i < value->n_args; i++) {
    may |= value->args[i]->signs_zero ||
        (value->kind == GST_CUDA_OPS_VALUE_OP && value->args[i]->range.low < 0);
  }
  return may;
}

void
gst_cuda_ops_value_choose_arithmetic (GstCudaOpsValue *value)
{
  value->arithmetic = value->wanted;
  value->is_integer = value->is_exact && type_integer (value);
  value->in_levels |= value->is_integer;
  if (value->is_integer && value->kind != GST_CUDA_OPS_VALUE_OP)
    value->arithmetic = arithmetic_for (value->range);
  value->signs_zero = signs_zero (value);
}

gboolean
gst_cuda_ops_value_outgrows_memory (const GstCudaOpsValue *value)
{
  return value->is_integer && !holds_in_memory (&value->range);
}

GstCudaOpsSampleType
gst_cuda_ops_value_stored_type (const GstCudaOpsValue *value, gboolean wide)
{
  if (value->arithmetic == GST_CUDA_OPS_IN_WORDS && holds_in_memory (&value->range))
    return value->range.high <= 0x1p63 ? GST_CUDA_OPS_INT64 : GST_CUDA_OPS_UINT64;
  return wide || value->arithmetic >= GST_CUDA_OPS_IN_FLOAT64 ? GST_CUDA_OPS_FLOAT64
                                                              : GST_CUDA_OPS_FLOAT32;
}

/* Limits */

#define FAIL(code, ...) \
  gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_##code, node->column, __VA_ARGS__)

static gboolean
outgrows_word (const GstCudaOpsValue *value)
{
  return value->range.low <= -0x1p64 || value->range.high > 0x1p64;
}

static gboolean
is_power_of_two (const GstCudaOpsValue *value)
{
  gint exponent;

  if (gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_SHIFT_LEFT) &&
      gst_cuda_ops_value_is_constant (value->args[1]))
    value = value->args[0];
  return value->kind == GST_CUDA_OPS_VALUE_NUMBER && frexp (value->number.f64, &exponent) == 0.5;
}

static gboolean
check_bits (const GstCudaOpsValue *value, const GstCudaOpsNode *node, GError **error)
{
  const gchar *spelling = gst_cuda_ops_operators[node->op].spelling;
  const GstCudaOpsRange *count = &value->args[1]->range;

  if (!value->args[0]->range.whole || !value->args[1]->range.whole)
    return FAIL (STREAM,
        "'%s' takes whole numbers, and this value may have a fraction; round it, as in round(a / "
        "2) & 1 or a >> round(k0), and audio as in round(a * 32768)",
        spelling);
  if (gst_cuda_ops_op_is_shift (value->index) && count->bounded &&
      (count->high < 0 || count->low > 64)) {
    return FAIL (STREAM, "'%s' takes a count from 0 to 64; %s", spelling,
        count->high < 0 ? "shift the other way" : "shift twice");
  }
  return TRUE;
}

gboolean
gst_cuda_ops_value_check_exact (
    const GstCudaOpsValue *value, const GstCudaOpsNode *node, GError **error)
{
  if (value->kind != GST_CUDA_OPS_VALUE_OP)
    return TRUE;
  if (gst_cuda_ops_op_takes_bits (value->index) && !check_bits (value, node, error))
    return FALSE;
  if (value->is_integer && !value->range.bounded) {
    return FAIL (LIMIT,
        "given the types of the inputs, this integer may pass 2^1023; bound its factors, as in "
        "clamp(a, -9999, 9999), or start each product with 1.0 * to work in floats");
  }
  if (value->is_integer && value->index == GST_CUDA_OPS_OP_MOD && outgrows_word (value->args[0]) &&
      outgrows_word (value->args[1]) && !is_power_of_two (value->args[1])) {
    return FAIL (LIMIT,
        "given the types of the inputs, both sides of '%%' may pass 2^64; bound one, as in "
        "a * a %% clamp(b * b, 1, 2 ** 63), or start one with 1.0 * to work in floats");
  }
  return TRUE;
}

/* Values that take several */

static const GstCudaOpsValue *
integer (GstCudaOpsGraph *graph, gdouble number)
{
  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_NUMBER, .number = { number, (gfloat) number, TRUE } });
}

const GstCudaOpsValue *
gst_cuda_ops_exact_number (GstCudaOpsGraph *graph, GstCudaOpsNumber number)
{
  const GstCudaOpsValue *nearest = gst_cuda_ops_graph_add (
      graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_NUMBER, .number = number });

  return nearest->is_integer && number.rest != 0
      ? VALUE (ADD, nearest, integer (graph, number.rest))
      : nearest;
}

/* What has a fraction keeps a bit operator, and so is refused. */
const GstCudaOpsValue *
gst_cuda_ops_exact_inverse (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, gdouble ones)
{
  if (!value->is_integer)
    value = VALUE (BIT_OR, value, CONSTANT (0));
  if (gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_BIT_OR) && !value->args[0]->range.whole)
    return value;
  if (ones <= GST_CUDA_OPS_FLOAT64_INTEGERS)
    return VALUE (SUB, CONSTANT (ones > 0 ? ones : -1), value);
  return VALUE (SUB, VALUE (SUB, integer (graph, ones), CONSTANT (1)), value);
}

/* By multiplications; or NULL, unless it is of an integer, and the exponent is constant. */
static const GstCudaOpsValue *
raise_by_products (
    GstCudaOpsGraph *graph, const GstCudaOpsValue *base, const GstCudaOpsValue *exponent)
{
  const gdouble times = exponent->number_now;
  const GstCudaOpsValue *power = base;

  if (!base->is_integer || !exponent->is_integer || !gst_cuda_ops_value_is_constant (exponent) ||
      times < 1 || times * log2 (MAX (magnitude_of (base), 2)) > MAX_EXPONENT)
    return NULL;
  if (base->kind == GST_CUDA_OPS_VALUE_NUMBER && is_power_of_two (base))
    return integer (graph, ldexp (1, ilogb (base->number_now) * (gint) times));
  for (guint bit = g_bit_storage ((guint) times) - 1; bit-- > 0;) {
    power = VALUE (MUL, power, power);
    if ((guint) times >> bit & 1)
      power = VALUE (MUL, power, base);
  }
  return power;
}

const GstCudaOpsValue *
gst_cuda_ops_exact_op (GstCudaOpsGraph *graph, GstCudaOpsOp op, const GstCudaOpsValue *const *args,
    GstCudaOpsArithmetic wanted)
{
  const GstCudaOpsValue *floats[3] = { NULL }, *value = NULL;
  GstCudaOpsValue plain = { GST_CUDA_OPS_VALUE_OP, gst_cuda_ops_operators[op].arity, args,
    .index = op, .wanted = wanted };

  if ((op == GST_CUDA_OPS_OP_POWER || op == GST_CUDA_OPS_OP_POW) && !wanted)
    value = raise_by_products (graph, args[0], args[1]);
  if (!value)
    value = gst_cuda_ops_graph_add (graph, plain);
  if (value->is_integer || !value->is_exact)
    return value;

  for (guint i = 0; i < MIN (plain.n_args, G_N_ELEMENTS (floats)); i++)
    floats[i] = args[i]->signs_zero ? VALUE (ADD, args[i], CONSTANT (0)) : args[i];
  plain.args = floats;
  return gst_cuda_ops_graph_add (graph, plain);
}

static const GstCudaOpsValue *
lower_bits (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, guint bits)
{
  return VALUE (BIT_AND, value, VALUE (SUB, integer (graph, ldexp (1, (gint) bits)), CONSTANT (1)));
}

static const GstCudaOpsValue *
join (
    GstCudaOpsGraph *graph, const GstCudaOpsValue *upper, const GstCudaOpsValue *lower, guint bits)
{
  return VALUE (ADD, VALUE (MUL, upper, integer (graph, ldexp (1, (gint) bits))), lower);
}

static const GstCudaOpsValue *
apply_in_pieces (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, guint bits, guint piece,
    GstCudaOpsLinearFunc func, gconstpointer user_data)
{
  const GstCudaOpsValue *lower;

  if (!value->is_integer || !value->range.bounded || magnitude_of (value) <= ldexp (1, (gint) bits))
    return func (user_data, value, piece);
  lower = func (user_data, lower_bits (graph, value, bits), piece);
  value = VALUE (SHIFT_RIGHT, value, CONSTANT (bits));
  return join (
      graph, apply_in_pieces (graph, value, bits, piece + 1, func, user_data), lower, bits);
}

const GstCudaOpsValue *
gst_cuda_ops_exact_in_pieces (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, guint bits,
    GstCudaOpsLinearFunc func, gconstpointer user_data)
{
  return apply_in_pieces (graph, value, bits, 0, func, user_data);
}

typedef struct {
  GstCudaOpsGraph *graph;
  GstCudaOpsValue statistic;
  guint bits; /* of the integers that the working type holds */
} Measure;

static const GstCudaOpsValue *
measure (gconstpointer user_data, const GstCudaOpsValue *samples, guint piece)
{
  const Measure *self = user_data;
  GstCudaOpsValue statistic = self->statistic;

  statistic.args = &samples;
  return gst_cuda_ops_graph_add (self->graph, statistic);
}

/* The lower bits are the extreme among the samples whose upper bits are. */
static const GstCudaOpsValue *
find_extreme (const Measure *self, const GstCudaOpsValue *samples)
{
  GstCudaOpsGraph *graph = self->graph;
  const gboolean least = self->statistic.index == GST_CUDA_OPS_STATISTIC_MIN;
  const GstCudaOpsValue *upper, *extreme, *lower;

  if (!samples->is_integer || !samples->range.bounded ||
      magnitude_of (samples) <= ldexp (1, (gint) self->bits))
    return measure (self, samples, 0);
  upper = VALUE (SHIFT_RIGHT, samples, CONSTANT (self->bits));
  extreme = find_extreme (self, upper);
  lower = VALUE (SELECT, VALUE (EQ, upper, extreme), lower_bits (graph, samples, self->bits),
      CONSTANT (least ? ldexp (1, (gint) self->bits) - 1 : 0));
  return join (graph, extreme, measure (self, lower, 0), self->bits);
}

const GstCudaOpsValue *
gst_cuda_ops_exact_statistic (GstCudaOpsGraph *graph, gboolean wide, GstCudaOpsValue statistic)
{
  const Measure self = { graph, statistic, wide ? DBL_MANT_DIG - 1 : FLT_MANT_DIG };

  if (statistic.wanted)
    return gst_cuda_ops_graph_add (graph, statistic);
  if (statistic.index == GST_CUDA_OPS_STATISTIC_SUM)
    return gst_cuda_ops_exact_in_pieces (graph, statistic.args[0], SUMMED_BITS, measure, &self);
  if (statistic.index == GST_CUDA_OPS_STATISTIC_MIN ||
      statistic.index == GST_CUDA_OPS_STATISTIC_MAX)
    return find_extreme (&self, statistic.args[0]);
  return gst_cuda_ops_graph_add (graph, statistic);
}
