/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rounding.h"

#include <math.h>

#include "range.h"

/* No product of two such overflows. */
#define MAX_MAGNITUDE 0x1p60

/* Whether @value is always one of the numbers that its argument at @index has, or another's. */
static gboolean
only_chooses (const GstCudaOpsValue *value, guint index)
{
  if (value->arithmetic != GST_CUDA_OPS_IN_WORKING_TYPE)
    return FALSE;
  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_PLACE:
      return index == 0 && value->args[1]->range.whole && value->args[2]->range.whole;
    case GST_CUDA_OPS_VALUE_OP:
      return value->index == GST_CUDA_OPS_OP_MIN || value->index == GST_CUDA_OPS_OP_MAX ||
          (value->index == GST_CUDA_OPS_OP_SELECT && index > 0);
    default:
      return value->kind == GST_CUDA_OPS_VALUE_STORED || value->kind == GST_CUDA_OPS_VALUE_PICK ||
          value->kind == GST_CUDA_OPS_VALUE_LIST;
  }
}

/* By id, those of which more than the rounded value counts. */
static gboolean *
find_exact (const GstCudaOpsGraph *graph, const GPtrArray *values)
{
  gboolean *exact = g_new0 (gboolean, gst_cuda_ops_graph_size (graph));

  for (guint i = values->len; i-- > 0;) {
    const GstCudaOpsValue *value = values->pdata[i];

    for (guint j = 0; j < value->n_args; j++)
      exact[value->args[j]->id] |= exact[value->id] || !only_chooses (value, j);
  }
  return exact;
}

/* NaN has no place in that order. A range says nothing of it, nor of a divisor that rounds to 0. */
static gboolean
is_finite (const GstCudaOpsValue *value, const gboolean *finite)
{
  gboolean is =
      value->range.bounded && gst_cuda_ops_range_magnitude (&value->range) < MAX_MAGNITUDE;

  if (gst_cuda_ops_value_is_constant (value))
    return fabs (value->number_now) < MAX_MAGNITUDE;
  if (gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_DIV) ||
      gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_MOD))
    is &= gst_cuda_ops_value_is_constant (value->args[1]) && fabs (value->args[1]->number_now) >= 1;
  for (guint i = 0; i < value->n_args; i++)
    is &= finite[value->args[i]->id];
  return is;
}

void
gst_cuda_ops_round_early (GstCudaOpsGraph *graph, GPtrArray *roots)
{
  const guint n_ids = gst_cuda_ops_graph_size (graph);
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  g_autofree gboolean *exact = find_exact (graph, values), *finite = g_new0 (gboolean, n_ids);
  g_autofree const GstCudaOpsValue **anew = g_new0 (const GstCudaOpsValue *, n_ids);

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *old = values->pdata[i];
    GstCudaOpsValue value = *old;

    finite[old->id] = is_finite (old, finite);
    if (old->kind == GST_CUDA_OPS_VALUE_STORED && finite[old->id] && only_chooses (old, 0) &&
        old->traits & GST_CUDA_OPS_BY_PIXEL)
      value.index = !exact[old->id];
    anew[old->id] = exact[old->id] ? old : gst_cuda_ops_graph_rebuild (graph, &value, anew);
  }
  for (guint i = 0; i < roots->len; i++)
    roots->pdata[i] = (gpointer) anew[((const GstCudaOpsValue *) roots->pdata[i])->id];
}
