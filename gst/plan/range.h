/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic while a plan is compiled: on constants, and on what is certain about other values.
 * The floating-point mode must be the default. Private to this folder. */

#pragma once

#include "stage.h"

G_BEGIN_DECLS

/* @op of numbers that the working type holds, as every back end computes it if @op is exact. */
gdouble gst_cuda_ops_apply (GstCudaOpsOp op, gboolean wide, gdouble a, gdouble b, gdouble c);

guint64 gst_cuda_ops_apply_to_words (GstCudaOpsOp op, guint64 a, guint64 b, guint64 c);

static inline gdouble
gst_cuda_ops_word_as_float (guint64 word, GstCudaOpsSampleType type)
{
  return type == GST_CUDA_OPS_FLOAT32 ? (gfloat) (gint64) word : (gdouble) (gint64) word;
}

/* Whether @op gives one of its arguments, but for the sign. */
static inline gboolean
gst_cuda_ops_op_never_rounds (GstCudaOpsOp op)
{
  return op == GST_CUDA_OPS_OP_SELECT || op == GST_CUDA_OPS_OP_MIN || op == GST_CUDA_OPS_OP_MAX ||
      op == GST_CUDA_OPS_OP_ABS || op == GST_CUDA_OPS_OP_NEG;
}

/* Whether @op gives 0 or 1. */
static inline gboolean
gst_cuda_ops_op_gives_truth (GstCudaOpsOp op)
{
  return (op >= GST_CUDA_OPS_OP_OR && op <= GST_CUDA_OPS_OP_GE) || op == GST_CUDA_OPS_OP_NOT ||
      op == GST_CUDA_OPS_OP_ISNAN;
}

/* Not bounded unless both ends are finite. */
GstCudaOpsRange gst_cuda_ops_range_between (gdouble low, gdouble high, gboolean whole);

/* Of a number in @range, once it has been rounded to the @type of a step. */
GstCudaOpsRange gst_cuda_ops_range_rounded (GstCudaOpsRange range, GstCudaOpsSampleType type);

GstCudaOpsRange gst_cuda_ops_range_of_load (const GstCudaOpsEncoding *encoding);
GstCudaOpsRange gst_cuda_ops_range_of_op (
    GstCudaOpsOp op, gboolean wide, const GstCudaOpsRange *args);

/* Whether the ranges of values are sure. They take samples to keep to their depth, and those of
 * steps do not. */
gboolean gst_cuda_ops_ranges_hold (const GstCudaOpsBuffers *buffers);

/* Of exact integers. Their ends are rounded outwards, and from 2^53 on they stay below @high. */
GstCudaOpsRange gst_cuda_ops_range_of_integer (gdouble whole);
GstCudaOpsRange gst_cuda_ops_range_of_integer_op (GstCudaOpsOp op, const GstCudaOpsRange *args);

static inline GstCudaOpsRange
gst_cuda_ops_range_of_words (void)
{
  return gst_cuda_ops_range_between (-0x1p63, 0x1p63, TRUE);
}

/* Of a parameter that is whole, from the bound that its node has as its number. */
static inline GstCudaOpsRange
gst_cuda_ops_range_of_parameter (gdouble bound)
{
  return gst_cuda_ops_range_between (MIN (bound, 0), bound < 0 ? -1 - bound : bound, TRUE);
}

/* Of the integer that a float in @range is cast to, which saturates at the ends of int64. */
GstCudaOpsRange gst_cuda_ops_range_as_integer (GstCudaOpsRange range);

/* Of the true power, which a back end's pow() may miss in its last bits. So it is not for steps. */
GstCudaOpsRange gst_cuda_ops_range_of_power (GstCudaOpsRange base, GstCudaOpsRange exponent);

static inline gdouble
gst_cuda_ops_range_magnitude (const GstCudaOpsRange *range)
{
  return MAX (-range->low, range->high);
}

GstCudaOpsRange gst_cuda_ops_range_of_either (GstCudaOpsRange a, GstCudaOpsRange b);

/* Whether a sample of @encoding holds every value in @range exactly. */
gboolean gst_cuda_ops_range_fits (const GstCudaOpsRange *range, const GstCudaOpsEncoding *encoding);

G_END_DECLS
