/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "folds.h"

#include "gst/formula/sorting.h"

static const GstCudaOpsValue *
fold (GstCudaOpsGraph *graph, GstCudaOpsOp op, const GPtrArray *terms)
{
  const GstCudaOpsValue *total = terms->pdata[0];

  for (guint i = 1; i < terms->len; i++) {
    total = gst_cuda_ops_graph_add (graph,
        (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_OP, 2,
            (const GstCudaOpsValue *[]){ total, terms->pdata[i] }, .index = op, .n_terms = i + 1 });
  }
  return total;
}

static void
exchange (gpointer graph, guint *low, guint *high)
{
  const GstCudaOpsValue *a = gst_cuda_ops_graph_value (graph, *low);
  const GstCudaOpsValue *b = gst_cuda_ops_graph_value (graph, *high);

  *low = VALUE (MIN, a, b)->id;
  *high = VALUE (MAX, a, b)->id;
}

/* The comparisons that the middle does not need are never lowered. */
static const GstCudaOpsValue *
median (GstCudaOpsGraph *graph, const GPtrArray *terms)
{
  g_autofree guint *ids = g_new0 (guint, terms->len);
  const GstCudaOpsValue *lower, *upper;
  guint middle[2];

  for (guint i = 0; i < terms->len; i++)
    ids[i] = ((const GstCudaOpsValue *) terms->pdata[i])->id;
  gst_cuda_ops_find_middle (ids, terms->len, exchange, graph, middle);
  lower = gst_cuda_ops_graph_value (graph, middle[0]);
  upper = gst_cuda_ops_graph_value (graph, middle[1]);
  return terms->len % 2 ? upper : VALUE (MUL, VALUE (ADD, lower, upper), CONSTANT (0.5));
}

const GstCudaOpsValue *
gst_cuda_ops_fold_window (GstCudaOpsGraph *graph, GstCudaOpsWindowKind kind, GPtrArray *terms)
{
  switch (kind) {
    case GST_CUDA_OPS_WINDOW_FMA:
      /* A product that fuses is an argument only of a sum of its own. */
      if (terms->len == 1)
        return gst_cuda_ops_graph_op (
            graph, GST_CUDA_OPS_OP_MUL, ((const GstCudaOpsValue *) terms->pdata[0])->args);
      return fold (graph, GST_CUDA_OPS_OP_ADD, terms);
    case GST_CUDA_OPS_WINDOW_SUM:
      return fold (graph, GST_CUDA_OPS_OP_ADD, terms);
    case GST_CUDA_OPS_WINDOW_MEAN:
      return VALUE (DIV, fold (graph, GST_CUDA_OPS_OP_ADD, terms), CONSTANT (terms->len));
    case GST_CUDA_OPS_WINDOW_MIN:
      return fold (graph, GST_CUDA_OPS_OP_MIN, terms);
    case GST_CUDA_OPS_WINDOW_MAX:
      return fold (graph, GST_CUDA_OPS_OP_MAX, terms);
    default:
      return median (graph, terms);
  }
}

const GstCudaOpsValue *
gst_cuda_ops_fold_channel_sum (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, guint count)
{
  const GstCudaOpsValue *total = gst_cuda_ops_graph_pick (graph, value, 0);

  for (guint i = 1; i < count; i++)
    total = VALUE (ADD, total, gst_cuda_ops_graph_pick (graph, value, i));
  return total;
}

/* As in NumPy, the first NaN is the largest. */
const GstCudaOpsValue *
gst_cuda_ops_fold_argmax (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, guint count)
{
  const GstCudaOpsValue *best = gst_cuda_ops_graph_pick (graph, value, 0), *index = CONSTANT (0);

  for (guint i = 1; i < count; i++) {
    const GstCudaOpsValue *next = gst_cuda_ops_graph_pick (graph, value, i);
    const GstCudaOpsValue *stays = VALUE (GE, best, next);

    /* A value's range says nothing of NaN, but what is only a choice among integers has none. */
    if (!value->range.whole || value->traits & GST_CUDA_OPS_COMPUTES)
      stays = VALUE (OR, stays, VALUE (ISNAN, best));
    index = VALUE (SELECT, stays, index, CONSTANT (i));
    best = VALUE (MAX, best, next);
  }
  return index;
}
