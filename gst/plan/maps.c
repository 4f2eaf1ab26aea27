/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "maps.h"

#include "scheduler.h"

/* A perspective has fewer, and is often changed from frame to frame. */
#define MIN_OPERATORS 10
/* A larger picture is likely to be the only one. */
#define MAX_PIXELS (4096 * 2304)

static gboolean
is_map (const GstCudaOpsValue *value)
{
  const GstCudaOpsTraits others =
      GST_CUDA_OPS_BY_FRAME | GST_CUDA_OPS_BY_CHANNEL | GST_CUDA_OPS_LOADS;

  return (value->traits & (GST_CUDA_OPS_BY_PIXEL | others)) == GST_CUDA_OPS_BY_PIXEL &&
      value->kind == GST_CUDA_OPS_VALUE_OP && !value->range.whole && !value->grid.is_table &&
      value->grid.width * value->grid.height <= MAX_PIXELS;
}

/* That differ along a row, in the coordinates of @place. */
static guint
count_operators (const GstCudaOpsGraph *graph, const GstCudaOpsValue *place)
{
  g_autoptr (GPtrArray) coordinates = g_ptr_array_new ();
  g_autoptr (GPtrArray) values = NULL;
  guint count = 0;

  g_ptr_array_add (coordinates, (gpointer) place->args[1]);
  g_ptr_array_add (coordinates, (gpointer) place->args[2]);
  values = gst_cuda_ops_graph_needed (graph, coordinates);
  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    count += value->kind == GST_CUDA_OPS_VALUE_OP && value->traits & GST_CUDA_OPS_BY_X;
  }
  return count;
}

/* NULL also if there are several, which would take too much memory, or if a value may be asked in
 * float64 or beyond the grid, where a temporary would differ. */
static const GstCudaOpsValue *
find_warp (const GPtrArray *values)
{
  const GstCudaOpsValue *found = NULL;

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    if (value->kind == GST_CUDA_OPS_VALUE_WIDE || value->kind == GST_CUDA_OPS_VALUE_CHROMA_SITE)
      return NULL;
    if (value->kind != GST_CUDA_OPS_VALUE_PLACE || !is_map (value->args[1]) ||
        !is_map (value->args[2]))
      continue;
    if (found && (found->args[1] != value->args[1] || found->args[2] != value->args[2]))
      return NULL;
    found = value;
  }
  return found;
}

void
gst_cuda_ops_keep_maps (GstCudaOpsGraph *graph, GPtrArray *roots)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  const GstCudaOpsValue *warp = find_warp (values);
  g_autofree gboolean *stored = g_new0 (gboolean, gst_cuda_ops_graph_size (graph));

  if (!warp || count_operators (graph, warp) < MIN_OPERATORS)
    return;
  stored[warp->args[1]->id] = stored[warp->args[2]->id] = TRUE;
  gst_cuda_ops_store_values (graph, roots, stored);
}
