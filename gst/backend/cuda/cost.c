/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cost.h"

#include <float.h>
#include <math.h>

#define INVERSE_COST 3
#define ITERATION_COST 10

/* Between these, dividing by the inverse meets neither an overflow nor a denormal. */
#define LEAST_SAFE 0x1p-30
#define MOST_SAFE 0x1p40
#define MAX_GRAIN_DEPTH 5

gboolean
gst_cuda_ops_op_is_call (GstCudaOpsOp op)
{
  return gst_cuda_ops_op_is_slow (op) || op == GST_CUDA_OPS_OP_MOD ||
      op == GST_CUDA_OPS_OP_WORD_MODULO || op == GST_CUDA_OPS_OP_WORD_REMAINDER;
}

gboolean
gst_cuda_ops_op_is_long (GstCudaOpsOp op)
{
  return gst_cuda_ops_op_is_call (op) || op == GST_CUDA_OPS_OP_DIV || op == GST_CUDA_OPS_OP_SQRT;
}

static gboolean
is_safe_constant (const GstCudaOpsStep *step)
{
  return gst_cuda_ops_step_is_literal (step) && fabs (step->number) >= LEAST_SAFE &&
      fabs (step->number) <= MOST_SAFE;
}

/* A float32 at least as large as @number is a multiple of this. */
static gdouble
last_place (gdouble number)
{
  return ldexp (1, ilogb (number) - (FLT_MANT_DIG - 1));
}

/* A power of two that the value at @index is a multiple of, which rounding does not change; or 0.
 */
static gdouble
find_grain (const GstCudaOpsStage *stage, guint index, guint depth)
{
  const GstCudaOpsStep *step = &stage->steps[index];
  gdouble args[3] = { 1, 1, 1 }, least;

  if (step->range.whole)
    return 1;
  if (step->type != GST_CUDA_OPS_FLOAT32)
    return 0;
  if (is_safe_constant (step))
    return last_place (step->number);
  if (step->kind != GST_CUDA_OPS_STEP_OP || depth == 0)
    return 0;
  for (guint i = 0; i < G_N_ELEMENTS (args) && step->args[i] != GST_CUDA_OPS_NO_STEP; i++)
    args[i] = find_grain (stage, step->args[i], depth - 1);
  least = MIN (args[0], args[1]);

  switch (step->op) {
    case GST_CUDA_OPS_OP_ADD:
    case GST_CUDA_OPS_OP_SUB:
      /* Either the other side or the result is at least half as large as a constant. */
      return is_safe_constant (&stage->steps[step->args[1]])
          ? MAX (least, last_place (stage->steps[step->args[1]].number / 2))
          : least;
    case GST_CUDA_OPS_OP_MUL:
      return args[0] * args[1];
    case GST_CUDA_OPS_OP_FMA:
      return MIN (args[0] * args[1], args[2]);
    case GST_CUDA_OPS_OP_SELECT:
      return MIN (args[1], args[2]);
    case GST_CUDA_OPS_OP_ABS:
    case GST_CUDA_OPS_OP_MIN:
    case GST_CUDA_OPS_OP_MAX:
    case GST_CUDA_OPS_OP_LIMIT:
      return least;
    default:
      return 0;
  }
}

gboolean
gst_cuda_ops_divides_by_inverse (const GstCudaOpsStage *stage, const GstCudaOpsStep *step)
{
  const GstCudaOpsStep *a, *b;

  if (step->op != GST_CUDA_OPS_OP_DIV || step->type != GST_CUDA_OPS_FLOAT32)
    return FALSE;
  a = &stage->steps[step->args[0]];
  b = &stage->steps[step->args[1]];
  return b->range.bounded && b->range.low >= LEAST_SAFE && b->range.high <= MOST_SAFE &&
      !gst_cuda_ops_step_is_size (b) && a->range.bounded &&
      MAX (-a->range.low, a->range.high) <= MOST_SAFE &&
      find_grain (stage, step->args[0], MAX_GRAIN_DEPTH) >= last_place (LEAST_SAFE / 2);
}

/* Any GPU limits to 1 for nothing. */
gboolean
gst_cuda_ops_limits_finite (const GstCudaOpsStage *stage, const GstCudaOpsStep *step)
{
  const GstCudaOpsStep *highest;

  if (step->op != GST_CUDA_OPS_OP_LIMIT || step->type != GST_CUDA_OPS_FLOAT32)
    return FALSE;
  highest = &stage->steps[step->args[1]];
  return stage->steps[step->args[0]].range.bounded &&
      (gst_cuda_ops_step_is_size (highest) ||
          (gst_cuda_ops_step_is_literal (highest) && highest->number != 1));
}

gboolean
gst_cuda_ops_moves_zero (const GstCudaOpsStage *stage, const GstCudaOpsStep *step, gint *zero)
{
  const GstCudaOpsStep *load, *number;

  if (step->op != GST_CUDA_OPS_OP_SUB && step->op != GST_CUDA_OPS_OP_ADD)
    return FALSE;
  load = &stage->steps[step->args[0]];
  number = &stage->steps[step->args[1]];
  if (load->kind != GST_CUDA_OPS_STEP_LOAD || !gst_cuda_ops_load_is_regular (load) ||
      !gst_cuda_ops_step_is_literal (number) || !number->range.bounded || !number->range.whole ||
      fabs (number->number) > G_MAXUINT16)
    return FALSE;
  *zero = (gint) (step->op == GST_CUDA_OPS_OP_SUB ? number->number : -number->number);
  return gst_cuda_ops_view_has_short_integers (&stage->views[load->index]);
}

gboolean
gst_cuda_ops_adds_exact_product (
    const GstCudaOpsStage *stage, const GstCudaOpsStep *step, guint *side)
{
  if (step->op != GST_CUDA_OPS_OP_ADD && step->op != GST_CUDA_OPS_OP_SUB)
    return FALSE;
  for (*side = 2; (*side)-- > 0;) {
    const GstCudaOpsStep *product = &stage->steps[step->args[*side]];

    if (product->op == GST_CUDA_OPS_OP_MUL && product->range.bounded &&
        stage->steps[product->args[0]].range.whole && stage->steps[product->args[1]].range.whole &&
        MAX (-product->range.low, product->range.high) < GST_CUDA_OPS_FLOAT32_INTEGERS)
      return TRUE;
  }
  return FALSE;
}

static gboolean
iterates (const GstCudaOpsStage *stage, const GstCudaOpsStep *step)
{
  return step->op == GST_CUDA_OPS_OP_SQRT ||
      (step->op == GST_CUDA_OPS_OP_DIV && !gst_cuda_ops_divides_by_inverse (stage, step));
}

gboolean
gst_cuda_ops_step_is_long (const GstCudaOpsStage *stage, const GstCudaOpsStep *step)
{
  return gst_cuda_ops_op_is_call (step->op) || iterates (stage, step);
}

guint
gst_cuda_ops_op_cost (const GstCudaOpsStage *stage, const GstCudaOpsStep *step)
{
  if (gst_cuda_ops_op_is_call (step->op))
    return GST_CUDA_OPS_CALL_COST;
  if (iterates (stage, step))
    return ITERATION_COST;
  return step->op == GST_CUDA_OPS_OP_DIV ? INVERSE_COST : 1;
}
