/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tables.h"

const GstCudaOpsValue *
gst_cuda_ops_table_axis (GstCudaOpsGraph *graph, GstCudaOpsValueKind kind, guint last)
{
  const gboolean across = kind == GST_CUDA_OPS_VALUE_X;

  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){
          kind, .grid = { across ? last + 1 : 1, across ? 1 : last + 1, .is_table = TRUE } });
}

const GstCudaOpsValue *
gst_cuda_ops_table_spread (
    GstCudaOpsGraph *graph, const GstCudaOpsValue *value, const GstCudaOpsValue *like)
{
  const GstCudaOpsValue *args[3] = { value };
  guint count = 1;

  if (!like->grid.is_table)
    return value;
  if (like->traits & GST_CUDA_OPS_BY_X)
    args[count++] = gst_cuda_ops_table_axis (graph, GST_CUDA_OPS_VALUE_X, like->grid.width - 1);
  if (like->traits & GST_CUDA_OPS_BY_Y)
    args[count++] = gst_cuda_ops_table_axis (graph, GST_CUDA_OPS_VALUE_Y, like->grid.height - 1);
  return gst_cuda_ops_graph_add (
      graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_SPREAD, count, args });
}

static const GstCudaOpsValue *
is_below (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, guint64 size)
{
  return VALUE (LT, value, CONSTANT ((gdouble) size));
}

const GstCudaOpsValue *
gst_cuda_ops_table_tally (GstCudaOpsGraph *graph, const GstCudaOpsValue *u,
    const GstCudaOpsValue *v, GstCudaOpsValueGrid domain, GstCudaOpsValueGrid size)
{
  const GstCudaOpsValue *at[] = { u, v }, *in_grid = CONSTANT (1), *in_table = in_grid, *entry;

  for (guint i = 0; i < G_N_ELEMENTS (at); i++) {
    /* The index keeps it apart from the formula's own, which may be stored and so clamped. */
    const GstCudaOpsValue *axis = gst_cuda_ops_graph_add (graph,
        (GstCudaOpsValue){
            i ? GST_CUDA_OPS_VALUE_Y : GST_CUDA_OPS_VALUE_X, .index = 1, .grid = domain });

    in_table = VALUE (AND, in_table, VALUE (GE, at[i], CONSTANT (0)));
    in_table = VALUE (AND, in_table, is_below (graph, at[i], i ? size.height : size.width));
    /* The last cells reach beyond their grid. */
    in_grid = VALUE (AND,
        VALUE (LT, axis,
            EXTENT (i ? GST_CUDA_OPS_AXIS_Y : GST_CUDA_OPS_AXIS_X,
                i ? domain.height : (gdouble) domain.width)),
        in_grid);
  }
  entry = VALUE (MUL, VALUE (FLOOR, v), CONSTANT ((gdouble) size.width));
  entry = VALUE (ADD, entry, VALUE (FLOOR, u));
  /* The place comes last, so that all before it can be a function of one sample. */
  entry = VALUE (SELECT, in_grid, VALUE (SELECT, in_table, entry, CONSTANT (-1)), CONSTANT (-1));
  return gst_cuda_ops_graph_add (
      graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_TALLY, 1, &entry, .grid = size });
}

gboolean
gst_cuda_ops_table_covers (const GstCudaOpsValue *value, GstCudaOpsValueGrid grid)
{
  return (!(value->traits & GST_CUDA_OPS_BY_X) || value->grid.width == grid.width) &&
      (!(value->traits & GST_CUDA_OPS_BY_Y) || value->grid.height == grid.height);
}
