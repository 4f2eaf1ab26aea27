/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "identities.h"

#include <math.h>

#include "range.h"

#define STEP(index) gst_cuda_ops_emitter_step (emitter, index)

/* x + 1 and 2 * x stay coordinates, so that loads at them are regular. */
static gboolean
fold_into_coordinate (GstCudaOpsOp op, const GstCudaOpsStep *left, const GstCudaOpsStep *right,
    GstCudaOpsCoordinate *at)
{
  const gdouble number = op == GST_CUDA_OPS_OP_SUB ? -right->number : right->number;
  const gdouble extent = MAX (-left->range.low, left->range.high);

  if (left->kind != GST_CUDA_OPS_STEP_COORDINATE || !gst_cuda_ops_step_is_literal (right) ||
      !right->range.whole)
    return FALSE;

  *at = left->at[0];
  if ((op == GST_CUDA_OPS_OP_ADD || op == GST_CUDA_OPS_OP_SUB) &&
      extent + fabs (number) < GST_CUDA_OPS_FLOAT32_INTEGERS) {
    at->offset += (gint) number;
    return TRUE;
  }
  if (op != GST_CUDA_OPS_OP_MUL || at->divisor || at->modulus || number < 1 ||
      at->scale * number > GST_CUDA_OPS_MAX_SCALE ||
      extent * number >= GST_CUDA_OPS_FLOAT32_INTEGERS)
    return FALSE;
  at->scale *= (guint) number;
  at->offset *= (gint) number;
  return TRUE;
}

static gboolean
is_number (const GstCudaOpsStep *step, gdouble number)
{
  return gst_cuda_ops_step_is_literal (step) && step->number == number && !signbit (step->number);
}

static gboolean
is_op (const GstCudaOpsStep *step, GstCudaOpsOp op)
{
  return step->kind == GST_CUDA_OPS_STEP_OP && step->op == op;
}

static gboolean
lies_within (const GstCudaOpsStep *step, gdouble low, gdouble high)
{
  return step->range.bounded && step->range.low >= low && step->range.high <= high;
}

/* Whether a zero of either sign can be added to it, and nothing changes. */
static gboolean
absorbs_zero (const GstCudaOpsStep *step)
{
  return step->kind == GST_CUDA_OPS_STEP_COORDINATE ||
      (step->kind == GST_CUDA_OPS_STEP_LOAD && step->range.whole &&
          !gst_cuda_ops_step_resamples (step)) ||
      (gst_cuda_ops_step_is_literal (step) && step->range.bounded &&
          (step->number != 0 || !signbit (step->number)));
}

static gboolean
is_zero_product (const GstCudaOpsStep *a, const GstCudaOpsStep *b)
{
  return (is_number (a, 0) && b->range.bounded) || (is_number (b, 0) && a->range.bounded);
}

/* In `w ? mix(u, v, w) : u`, the choice only keeps out a `v` that is not finite. */
static gboolean
is_needless_guard (const GstCudaOpsEmitter *emitter, const guint *args)
{
  const GstCudaOpsStep *blend = STEP (args[1]), *rest = STEP (args[2]);

  if (is_op (blend, GST_CUDA_OPS_OP_FMA)) {
    return blend->args[1] == args[0] && blend->args[2] == args[2] && absorbs_zero (rest) &&
        STEP (blend->args[0])->range.bounded;
  }
  return is_op (blend, GST_CUDA_OPS_OP_MIX) && blend->args[2] == args[0] &&
      blend->args[0] == args[2] && absorbs_zero (rest) && STEP (blend->args[1])->range.bounded;
}

static gboolean
is_truth (const GstCudaOpsStep *step)
{
  return step->kind == GST_CUDA_OPS_STEP_OP && gst_cuda_ops_op_gives_truth (step->op);
}

/* Whether the comparison @op holds in every cell. In a plan for any size, ranges are those of only
 * one size, and must not choose its steps. */
static gboolean
always_holds (const GstCudaOpsEmitter *emitter, GstCudaOpsOp op, const GstCudaOpsStep *a,
    const GstCudaOpsStep *b)
{
  if (!a->range.bounded || !b->range.bounded)
    return FALSE;
  if (op == GST_CUDA_OPS_OP_EQ)
    return a == b;
  return !gst_cuda_ops_emitter_varies_sizes (emitter) &&
      ((op == GST_CUDA_OPS_OP_LT && a->range.high < b->range.low) ||
          (op == GST_CUDA_OPS_OP_GE && a->range.low >= b->range.high));
}

/* The operand of @op that is its result too, or GST_CUDA_OPS_NO_STEP. */
static guint
find_unchanged (const GstCudaOpsEmitter *emitter, GstCudaOpsOp op, const guint *args)
{
  const GstCudaOpsStep *a = STEP (args[0]), *b = STEP (args[1]), *c = STEP (args[2]);

  if ((op == GST_CUDA_OPS_OP_AND && is_number (a, 1) && is_truth (b)) ||
      (op == GST_CUDA_OPS_OP_ADD && is_number (a, 0) && absorbs_zero (b)))
    return args[1];
  if ((op == GST_CUDA_OPS_OP_MUL && is_number (b, 1)) ||
      (op == GST_CUDA_OPS_OP_SUB && is_number (b, 0)) ||
      (op == GST_CUDA_OPS_OP_AND && is_number (b, 1) && is_truth (a)) ||
      (op == GST_CUDA_OPS_OP_MIN && a->range.bounded && b->range.bounded &&
          a->range.high < b->range.low) ||
      (op == GST_CUDA_OPS_OP_CLAMP && a->kind == GST_CUDA_OPS_STEP_LOAD && absorbs_zero (a) &&
          gst_cuda_ops_step_is_literal (b) && gst_cuda_ops_step_is_literal (c) &&
          absorbs_zero (c) && lies_within (a, b->number, c->number)) ||
      ((op == GST_CUDA_OPS_OP_FLOOR || op == GST_CUDA_OPS_OP_ROUND) && a->range.whole))
    return args[0];
  return GST_CUDA_OPS_NO_STEP;
}

guint
gst_cuda_ops_simplify (GstCudaOpsEmitter *emitter, GstCudaOpsOp op, const guint *args)
{
  const GstCudaOpsStep *a = STEP (args[0]);
  const GstCudaOpsStep *b = STEP (args[1]);
  GstCudaOpsCoordinate at;

  if (op == GST_CUDA_OPS_OP_SELECT && (gst_cuda_ops_step_is_literal (a) || args[1] == args[2]))
    return a->number != 0 ? args[1] : args[2];
  if (fold_into_coordinate (op, a, b, &at) ||
      (op != GST_CUDA_OPS_OP_SUB && fold_into_coordinate (op, b, a, &at)))
    return gst_cuda_ops_emit_coordinate (emitter, at);
  if (op == GST_CUDA_OPS_OP_SELECT && is_needless_guard (emitter, args))
    return args[1];
  if (op == GST_CUDA_OPS_OP_FMA && is_zero_product (a, b) && absorbs_zero (STEP (args[2])))
    return args[2];
  if (op == GST_CUDA_OPS_OP_MIX && is_number (a, 0) && lies_within (b, 0, INFINITY) &&
      lies_within (STEP (args[2]), 0, 1))
    return EMIT (FMA, args[1], args[2], args[0]);
  if (op == GST_CUDA_OPS_OP_SUB && a == b && a->range.bounded)
    return NUMBER (0);
  return always_holds (emitter, op, a, b) ? NUMBER (1) : find_unchanged (emitter, op, args);
}
