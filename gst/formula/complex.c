/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "complex.h"

#include <math.h>

#include "builder.h"

/* A part that is 0 by how it was written. It takes no steps, and makes no NaN of an infinity. */
#define NONE G_MAXUINT
#define MAX_EXPONENT 100

#define OP(id, ...) add_op (self, GST_CUDA_OPS_OP_##id, (guint[3]){ __VA_ARGS__ })
#define NUMBER(number) add_number (self, number, FALSE)
#define WHOLE(number) add_number (self, number, TRUE)
#define FAIL(...) \
  gst_cuda_ops_formula_fail ( \
      self->error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, self->node->column, __VA_ARGS__)

#define REMEDY "take its .real, its .imag, its abs() or its angle() first"

/* Two new nodes. Where it has both, they have the same type and the same channels. */
typedef struct {
  guint re, im;
} Pair;

typedef struct {
  const GstCudaOpsFormula *formula;
  guint32 pads;
  GstCudaOpsBuilder builder;
  Pair *pairs; /* by node of the formula */
  const GstCudaOpsNode *node; /* that is being split */
  GError **error;
} Splitter;

static guint
add_op (Splitter *self, GstCudaOpsOp op, const guint *args)
{
  return gst_cuda_ops_builder_add_op (&self->builder, op, self->node->column, args);
}

static guint
add_number (Splitter *self, gdouble number, gboolean is_integer)
{
  return gst_cuda_ops_builder_add (&self->builder,
      (GstCudaOpsNode){ GST_CUDA_OPS_NODE_NUMBER, self->node->column,
          .number = { number, (gfloat) number, is_integer } });
}

/* It makes float32 of the float16 that it meets, since no complex type has such parts. */
static guint
add_imaginary (Splitter *self, gdouble number)
{
  return gst_cuda_ops_builder_add (&self->builder,
      (GstCudaOpsNode){ GST_CUDA_OPS_NODE_NUMBER, self->node->column, .operand.is_imaginary = TRUE,
          .number = { number, (gfloat) number } });
}

static Pair
argument (const Splitter *self, guint place)
{
  return self->pairs[self->node->args[place]];
}

/* Parts */

static guint
plus (Splitter *self, guint a, guint b)
{
  return a == NONE ? b : b == NONE ? a : OP (ADD, a, b);
}

static guint
minus (Splitter *self, guint a, guint b)
{
  return b == NONE ? a : a == NONE ? OP (NEG, b) : OP (SUB, a, b);
}

static guint
times (Splitter *self, guint a, guint b)
{
  return a == NONE || b == NONE ? NONE : OP (MUL, a, b);
}

static guint
through (Splitter *self, guint signal, guint taps)
{
  return signal == NONE || taps == NONE
      ? NONE
      : gst_cuda_ops_builder_add (&self->builder,
            (GstCudaOpsNode){
                GST_CUDA_OPS_NODE_CONVOLUTION, self->node->column, (guint[]){ signal, taps }, 2 });
}

/* A choice has the type and the channels of both its sides, and this one costs nothing. */
static Pair
match_parts (Splitter *self, Pair z)
{
  return (Pair){ OP (SELECT, WHOLE (1), z.re, z.im), OP (SELECT, WHOLE (0), z.re, z.im) };
}

static Pair
with_both_parts (Splitter *self, Pair z)
{
  if (z.re == NONE)
    z.re = match_parts (self, (Pair){ WHOLE (0), z.im }).re;
  if (z.im == NONE)
    z.im = match_parts (self, (Pair){ z.re, WHOLE (0) }).im;
  return z;
}

/* Arithmetic */

static Pair
add (Splitter *self, Pair a, Pair b, guint (*op) (Splitter *, guint, guint))
{
  const Pair z = { op (self, a.re, b.re), op (self, a.im, b.im) };
  const gboolean alike = (a.re == NONE) == (b.re == NONE) && (a.im == NONE) == (b.im == NONE);

  return alike ? z : match_parts (self, z);
}

/* For any @product that is linear on both sides. */
static Pair
multiply_by (Splitter *self, Pair a, Pair b, guint (*product) (Splitter *, guint, guint))
{
  const guint rr = product (self, a.re, b.re), ii = product (self, a.im, b.im);
  const guint ri = product (self, a.re, b.im), ir = product (self, a.im, b.re);
  const guint re = minus (self, rr, ii);

  return (Pair){ re, plus (self, ri, ir) };
}

static Pair
multiply (Splitter *self, Pair a, Pair b)
{
  return multiply_by (self, a, b, times);
}

/* Smith's method, whose steps do not overflow where the quotient does not. */
static Pair
divide (Splitter *self, Pair a, Pair b)
{
  guint is_flat, large, small, ratio, scale, re, im;

  if (b.im == NONE) {
    re = a.re == NONE ? NONE : OP (DIV, a.re, b.re);
    return (Pair){ re, OP (DIV, a.im, b.re) };
  }
  a = with_both_parts (self, a);
  b = with_both_parts (self, b);
  /* The steps on the divisor alone need the type of the quotient too. */
  b.re = match_parts (self, (Pair){ b.re, a.re }).re;
  b.im = match_parts (self, (Pair){ b.im, a.im }).re;
  is_flat = OP (GE, OP (ABS, b.re), OP (ABS, b.im));
  large = OP (SELECT, is_flat, b.re, b.im);
  small = OP (SELECT, is_flat, b.im, b.re);
  ratio = OP (SELECT, small, OP (DIV, small, large), small);
  scale = OP (DIV, NUMBER (1), OP (ADD, large, OP (MUL, small, ratio)));
  re = OP (SELECT, is_flat, OP (ADD, a.re, OP (MUL, a.im, ratio)),
      OP (ADD, OP (MUL, a.re, ratio), a.im));
  im = OP (SELECT, is_flat, OP (SUB, a.im, OP (MUL, a.re, ratio)),
      OP (SUB, OP (MUL, a.im, ratio), a.re));
  re = OP (MUL, re, scale);
  return (Pair){ re, OP (MUL, im, scale) };
}

/* The size of a value may overflow where its parts do not, or be a denormal with few digits. So
 * such a value is scaled first, by an even power of two. */
#define HUGE_SCALE 0x1p-2
#define TINY_SCALE 0x1p64

typedef struct {
  guint is_huge, is_tiny;
  Pair z;
} Scaled;

/* @value, changed by @op with the number that is given for its case. */
static guint
adjust (Splitter *self, const Scaled *scaled, GstCudaOpsOp op, guint value, gdouble if_huge,
    gdouble if_tiny)
{
  const guint huge = add_op (self, op, (guint[]){ value, NUMBER (if_huge) });
  const guint tiny = add_op (self, op, (guint[]){ value, NUMBER (if_tiny) });

  return OP (SELECT, scaled->is_huge, huge, OP (SELECT, scaled->is_tiny, tiny, value));
}

static Scaled
scale_extremes (Splitter *self, Pair z)
{
  const guint reach = OP (ADD, OP (ABS, z.re), OP (ABS, z.im));
  Scaled scaled = { OP (GT, reach, NUMBER (0x1p100)) };

  scaled.is_tiny = OP (LT, reach, NUMBER (0x1p-100));
  scaled.z.re = adjust (self, &scaled, GST_CUDA_OPS_OP_MUL, z.re, HUGE_SCALE, TINY_SCALE);
  scaled.z.im = adjust (self, &scaled, GST_CUDA_OPS_OP_MUL, z.im, HUGE_SCALE, TINY_SCALE);
  return scaled;
}

static Pair
logarithm (Splitter *self, Pair z)
{
  const Scaled scaled = scale_extremes (self, z);
  const guint re = adjust (self, &scaled, GST_CUDA_OPS_OP_SUB,
      OP (LOG, OP (HYPOT, scaled.z.re, scaled.z.im)), log (HUGE_SCALE), log (TINY_SCALE));

  return (Pair){ re, OP (ATAN2, z.im, z.re) };
}

/* The root on the right, where the sign of a zero tells the side of the cut. */
static Pair
square_root (Splitter *self, Pair z)
{
  const guint half = NUMBER (0.5), zero = NUMBER (0);
  const Scaled scaled = scale_extremes (self, z);
  const guint size = OP (HYPOT, scaled.z.re, scaled.z.im);
  const guint large = adjust (self, &scaled, GST_CUDA_OPS_OP_MUL,
      OP (SQRT, OP (MUL, OP (ADD, OP (ABS, scaled.z.re), size), half)), 1 / sqrt (HUGE_SCALE),
      1 / sqrt (TINY_SCALE));
  const guint small = OP (SELECT, large, OP (MUL, OP (DIV, z.im, large), half), z.im);
  const guint is_left = OP (LT, z.re, zero);
  const guint is_below = OP (OR, OP (LT, z.im, zero), OP (LT, OP (DIV, half, z.im), zero));
  const guint re = OP (SELECT, is_left, OP (ABS, small), large);

  return (Pair){ re, OP (SELECT, is_left, OP (SELECT, is_below, OP (NEG, large), large), small) };
}

static Pair
exponential (Splitter *self, Pair z)
{
  const Pair turn = { OP (COS, z.im), OP (SIN, z.im) };
  guint is_huge;
  Pair size, power;

  if (z.re == NONE)
    return turn;
  /* Where the size could overflow and a part not, that is multiplied twice by its root. */
  is_huge = OP (GT, z.re, NUMBER (88));
  size = (Pair){ OP (EXP, OP (SELECT, is_huge, OP (MUL, z.re, NUMBER (0.5)), z.re)), NONE };
  power = multiply (self, turn, size);
  power = multiply (self, power, (Pair){ OP (SELECT, is_huge, size.re, NUMBER (1)), NONE });
  /* A real number that overflows stays real. */
  return (Pair){ power.re, OP (SELECT, z.im, power.im, z.im) };
}

static gboolean
power (Splitter *self, Pair z, Pair *result)
{
  const GstCudaOpsNode *exponent = &self->formula->nodes[self->node->args[1]];
  const gdouble number = exponent->number.f64;

  if (exponent->kind != GST_CUDA_OPS_NODE_NUMBER || number < 1 || number > MAX_EXPONENT ||
      number != (guint) number) {
    return FAIL ("a power of complex values takes a plain whole exponent from 1 to %u; write "
                 "1 / a ** 3, sqrt(a), or exp(b * log(a))",
        MAX_EXPONENT);
  }
  z = *result = with_both_parts (self, z);
  for (guint bit = g_bit_storage ((guint) number) - 1; bit-- > 0;) {
    *result = multiply (self, *result, *result);
    if ((guint) number >> bit & 1)
      *result = multiply (self, *result, z);
  }
  return TRUE;
}

static guint
differs (Splitter *self, Pair a, Pair b)
{
  a = with_both_parts (self, a);
  b = with_both_parts (self, b);
  return OP (OR, OP (NE, a.re, b.re), OP (NE, a.im, b.im));
}

static guint
truth (Splitter *self, Pair z)
{
  return z.im == NONE ? z.re : differs (self, z, (Pair){ WHOLE (0), NONE });
}

static Pair
choose (Splitter *self, guint condition, Pair a, Pair b)
{
  guint re;

  if (a.im == NONE && b.im == NONE)
    return (Pair){ OP (SELECT, condition, a.re, b.re), NONE };
  a = with_both_parts (self, a);
  b = with_both_parts (self, b);
  re = OP (SELECT, condition, a.re, b.re);
  return (Pair){ re, OP (SELECT, condition, a.im, b.im) };
}

static Pair
mix (Splitter *self, Pair a, Pair b, Pair share)
{
  a = multiply (self, a, add (self, (Pair){ WHOLE (1), NONE }, share, minus));
  return add (self, a, multiply (self, b, share), plus);
}

/* NONE unless the operator gives a real value, whatever its arguments are. */
static guint
split_real_op (Splitter *self, const Pair *args)
{
  const Pair z = with_both_parts (self, args[0]);

  switch (self->node->op) {
    case GST_CUDA_OPS_OP_ABS:
      return OP (HYPOT, z.re, z.im);
    case GST_CUDA_OPS_OP_ISNAN:
      return OP (OR, OP (ISNAN, z.re), OP (ISNAN, z.im));
    case GST_CUDA_OPS_OP_EQ:
      return OP (NOT, differs (self, z, args[1]));
    case GST_CUDA_OPS_OP_NE:
      return differs (self, z, args[1]);
    case GST_CUDA_OPS_OP_NOT:
      return OP (NOT, truth (self, z));
    case GST_CUDA_OPS_OP_AND:
    case GST_CUDA_OPS_OP_OR:
      return add_op (
          self, self->node->op, (guint[]){ truth (self, args[0]), truth (self, args[1]) });
    default:
      return NONE;
  }
}

static gboolean
split_complex_op (Splitter *self, const Pair *args, Pair *result)
{
  const Pair a = args[0], b = args[1], z = with_both_parts (self, a);

  switch (self->node->op) {
    case GST_CUDA_OPS_OP_ADD:
    case GST_CUDA_OPS_OP_SUB:
      *result = add (self, a, b, self->node->op == GST_CUDA_OPS_OP_ADD ? plus : minus);
      return TRUE;
    case GST_CUDA_OPS_OP_NEG:
      *result = (Pair){ minus (self, NONE, a.re), minus (self, NONE, a.im) };
      return TRUE;
    case GST_CUDA_OPS_OP_MUL:
      *result = multiply (self, a, b);
      return TRUE;
    case GST_CUDA_OPS_OP_DIV:
      *result = divide (self, a, b);
      return TRUE;
    case GST_CUDA_OPS_OP_MIX:
      *result = mix (self, a, b, args[2]);
      return TRUE;
    case GST_CUDA_OPS_OP_SQRT:
      *result = square_root (self, z);
      return TRUE;
    case GST_CUDA_OPS_OP_EXP:
      *result = exponential (self, a);
      return TRUE;
    case GST_CUDA_OPS_OP_LOG:
      *result = logarithm (self, z);
      return TRUE;
    case GST_CUDA_OPS_OP_POWER:
    case GST_CUDA_OPS_OP_POW:
      return power (self, a, result);
    default:
      return FAIL ("'%s' takes real values, and this one is complex; " REMEDY,
          gst_cuda_ops_operators[self->node->op].spelling);
  }
}

static gboolean
split_op (Splitter *self, Pair *result)
{
  Pair args[3] = { { 0 } };

  for (guint i = 0; i < self->node->n_args; i++)
    args[i] = argument (self, i);
  if (self->node->op == GST_CUDA_OPS_OP_SELECT) {
    *result = choose (self, truth (self, args[0]), args[1], args[2]);
    return TRUE;
  }
  *result = (Pair){ split_real_op (self, args), NONE };
  if (result->re != NONE)
    return TRUE;
  if (!split_complex_op (self, args, result))
    return FALSE;
  /* As 1j * 1j, which is complex all the same. */
  if (result->im == NONE)
    *result = with_both_parts (self, *result);
  return TRUE;
}

static gboolean
split_function (Splitter *self, Pair *result)
{
  const Pair z = argument (self, 0), both = with_both_parts (self, z);

  switch (self->node->index) {
    case GST_CUDA_OPS_COMPLEX_NUMBER:
      *result = (Pair){ NONE,
        add_imaginary (self, self->formula->nodes[self->node->args[0]].number.f64) };
      return TRUE;
    case GST_CUDA_OPS_COMPLEX_PAIR:
      if (z.im != NONE || argument (self, 1).im != NONE)
        return FAIL ("complex(u, v) takes two real values; write u + 1j * v");
      *result = match_parts (
          self, (Pair){ z.re, OP (MUL, argument (self, 1).re, add_imaginary (self, 1)) });
      return TRUE;
    case GST_CUDA_OPS_COMPLEX_CONJUGATE:
      *result = (Pair){ z.re, minus (self, NONE, z.im) };
      return TRUE;
    case GST_CUDA_OPS_COMPLEX_ANGLE:
      *result = (Pair){ OP (ATAN2, both.im, both.re), NONE };
      return TRUE;
    default:
      *result = (Pair){ self->node->index == GST_CUDA_OPS_COMPLEX_REAL ? both.re : both.im, NONE };
      return TRUE;
  }
}

/* Nodes that work on each part alone */

/* How many of its first arguments may be complex. */
static guint
count_linear_arguments (const GstCudaOpsNode *node)
{
  switch (node->kind) {
    case GST_CUDA_OPS_NODE_LIST:
      return node->n_args;
    case GST_CUDA_OPS_NODE_STATISTIC:
      return node->statistic < GST_CUDA_OPS_STATISTIC_MIN;
    case GST_CUDA_OPS_NODE_WINDOW:
      return node->window == GST_CUDA_OPS_WINDOW_SUM || node->window == GST_CUDA_OPS_WINDOW_MEAN ||
          node->window == GST_CUDA_OPS_WINDOW_FMA;
    case GST_CUDA_OPS_NODE_PICK:
    case GST_CUDA_OPS_NODE_AT:
    case GST_CUDA_OPS_NODE_UNRESIZED:
    case GST_CUDA_OPS_NODE_CHANNEL_SUM:
    case GST_CUDA_OPS_NODE_PAST:
    case GST_CUDA_OPS_NODE_TABULATED:
      return 1;
    default:
      return 0;
  }
}

/* The node with the same part of each such argument, or of its input. */
static guint
add_part (Splitter *self, gboolean is_imaginary)
{
  GstCudaOpsNode node = *self->node;
  g_autofree guint *args = g_new0 (guint, node.n_args + 1);

  for (guint i = 0; i < node.n_args; i++) {
    const Pair z = with_both_parts (self, argument (self, i));

    args[i] = is_imaginary && i < count_linear_arguments (&node) ? z.im : z.re;
  }
  node.args = args;
  node.operand.is_imaginary = is_imaginary && gst_cuda_ops_node_reads (&node);

  /* Only a term that is one product can be fused. */
  if (node.kind == GST_CUDA_OPS_NODE_WINDOW && node.window == GST_CUDA_OPS_WINDOW_FMA &&
      gst_cuda_ops_builder_node (&self->builder, args[0])->op != GST_CUDA_OPS_OP_MUL)
    node.window = GST_CUDA_OPS_WINDOW_SUM;
  return gst_cuda_ops_builder_add (&self->builder, node);
}

static gboolean split_range (Splitter *self, guint first, guint end);

static gboolean
split_parts (Splitter *self, Pair *result)
{
  const GstCudaOpsNode *node = self->node;

  result->re = add_part (self, FALSE);
  /* A counter serves one window, so the other part gets its own. */
  if (node->kind == GST_CUDA_OPS_NODE_WINDOW &&
      !split_range (self, node->args[1], node - self->formula->nodes))
    return FALSE;
  self->node = node;
  result->im = add_part (self, TRUE);

  if (node->kind == GST_CUDA_OPS_NODE_STATISTIC && node->statistic == GST_CUDA_OPS_STATISTIC_STD)
    *result = (Pair){ OP (HYPOT, result->re, result->im), NONE };
  return TRUE;
}

/* All nodes */

static gboolean
refuse (Splitter *self)
{
  const GstCudaOpsNode *node = self->node;

  if (node->kind == GST_CUDA_OPS_NODE_KEPT) {
    return FAIL ("a value that reads its own past must be real, and this one is complex; keep its "
                 ".real and its .imag under two names");
  }
  if (node->kind == GST_CUDA_OPS_NODE_STATISTIC || node->kind == GST_CUDA_OPS_NODE_WINDOW ||
      node->kind == GST_CUDA_OPS_NODE_ARGMAX)
    return FAIL ("this puts values in order, and complex ones have none; " REMEDY);
  return FAIL ("this takes a real value, and gets a complex one; " REMEDY);
}

static gboolean
split_node (Splitter *self, Pair *result)
{
  const GstCudaOpsNode *node = self->node;
  gboolean is_complex = gst_cuda_ops_node_reads (node) &&
      node->operand.kind != GST_CUDA_OPS_OPERAND_LAST && self->pads >> node->operand.pad & 1;

  if (node->kind == GST_CUDA_OPS_NODE_COMPLEX)
    return split_function (self, result);
  for (guint i = 0; i < node->n_args; i++) {
    if (argument (self, i).im == NONE)
      continue;
    if (node->kind == GST_CUDA_OPS_NODE_OP)
      return split_op (self, result);
    if (node->kind == GST_CUDA_OPS_NODE_CONVOLUTION) {
      *result = with_both_parts (
          self, multiply_by (self, argument (self, 0), argument (self, 1), through));
      return TRUE;
    }
    if (i >= count_linear_arguments (node))
      return refuse (self);
    is_complex = TRUE;
  }
  if (is_complex)
    return split_parts (self, result);
  *result = (Pair){ add_part (self, FALSE), NONE };
  return TRUE;
}

static gboolean
split_range (Splitter *self, guint first, guint end)
{
  for (guint i = first; i < end; i++) {
    self->node = &self->formula->nodes[i];
    if (!split_node (self, &self->pairs[i]))
      return FALSE;
    if (self->builder.n_added > 16 * GST_CUDA_OPS_MAX_FORMULA_TERMS) {
      return gst_cuda_ops_formula_fail (self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT,
          self->node->column,
          "written out in real and imaginary parts, the formula is too long; split it over two "
          "elements");
    }
  }
  return TRUE;
}

/* Appends one node to @results if that at @index is real, and else two. */
static guint
append_parts (Splitter *self, guint index, GArray *results)
{
  const guint count = self->pairs[index].im == NONE ? 1 : 2;
  Pair z;

  self->node = &self->formula->nodes[index];
  z = with_both_parts (self, self->pairs[index]);
  g_array_append_vals (results, (guint[]){ z.re, z.im }, count);
  return count;
}

static GstCudaOpsFormula *
finish_report (Splitter *self, GArray *results)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  GstCudaOpsFormula *report;

  for (guint i = 0; i < self->formula->n_names; i++) {
    const GstCudaOpsName *name = &self->formula->names[i];
    const gboolean is_complex = append_parts (self, name->node, results) == 2;

    g_ptr_array_add (names, g_strconcat (name->name, is_complex ? ".real" : NULL, NULL));
    if (is_complex)
      g_ptr_array_add (names, g_strconcat (name->name, ".imag", NULL));
  }
  report = gst_cuda_ops_builder_end (
      &self->builder, &g_array_index (results, guint, 0), results->len, self->error);
  if (!report)
    return NULL;

  report->n_names = names->len;
  report->names = g_new (GstCudaOpsName, names->len);
  for (guint i = 0; i < names->len; i++) {
    report->names[i] =
        (GstCudaOpsName){ g_steal_pointer (&names->pdata[i]), g_array_index (results, guint, i) };
  }
  return report;
}

static GstCudaOpsFormula *
finish_formula (Splitter *self, GArray *results)
{
  const gboolean is_complex = append_parts (self, self->formula->result, results) == 2;
  GstCudaOpsFormula *formula;

  if (is_complex && self->formula->uses_last) {
    FAIL ("'last' is real, and this result is complex; " REMEDY);
    return NULL;
  }
  formula = gst_cuda_ops_builder_end (
      &self->builder, &g_array_index (results, guint, 0), results->len, self->error);
  if (formula) {
    formula->is_complex = is_complex;
    formula->imaginary = g_array_index (results, guint, results->len - 1);
  }
  return formula;
}

GstCudaOpsFormula *
gst_cuda_ops_formula_split_complex (GstCudaOpsFormula *self, guint32 pads, GError **error)
{
  g_autofree Pair *pairs = NULL;
  g_autoptr (GArray) results = NULL;
  GstCudaOpsFormula *split = NULL;
  Splitter splitter = { self, pads, .error = error };

  if (self->whole || (!self->uses_complex && !(self->pads & pads)))
    return gst_cuda_ops_formula_ref (self);

  splitter.pairs = pairs = g_new0 (Pair, self->n_nodes);
  results = g_array_new (FALSE, FALSE, sizeof (guint));
  gst_cuda_ops_builder_init (&splitter.builder);
  if (split_range (&splitter, 0, self->n_nodes))
    split = (self->names ? finish_report : finish_formula) (&splitter, results);
  gst_cuda_ops_builder_clear (&splitter.builder);

  if (split) {
    split->whole = gst_cuda_ops_formula_ref (self);
    split->sites = self->sites;
    split->is_fold = self->is_fold;
    split->fold_op = self->fold_op;
  }
  return split;
}
