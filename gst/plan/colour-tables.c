/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "colour-tables.h"

#include "scheduler.h"

/* A cube of 100 entries each way. */
#define MAX_PADDED_ENTRIES (1 << 20)

gboolean
gst_cuda_ops_is_table_of_colours (const GstCudaOpsBuffers *buffers, const GstCudaOpsValue *value)
{
  const GstCudaOpsBuffer *buffer = value->kind == GST_CUDA_OPS_VALUE_READ
      ? gst_cuda_ops_buffers_at (buffers, value->index)
      : NULL;

  return buffer && buffer->is_table && buffer->layout.encoding.type == GST_CUDA_OPS_FLOAT32 &&
      value->channels == GST_CUDA_OPS_ALPHA &&
      value->grid.width * value->grid.height <= MAX_PADDED_ENTRIES;
}

void
gst_cuda_ops_pad_tables (GstCudaOpsGraph *graph, GPtrArray *roots)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  g_autofree gboolean *stored = g_new0 (gboolean, gst_cuda_ops_graph_size (graph));
  gboolean any = FALSE;

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    if (value->kind == GST_CUDA_OPS_VALUE_WIDE)
      return;
    if (value->kind == GST_CUDA_OPS_VALUE_PLACE &&
        gst_cuda_ops_is_table_of_colours (gst_cuda_ops_graph_buffers (graph), value->args[0]) &&
        value->args[1]->traits & GST_CUDA_OPS_BY_FRAME)
      any = stored[value->args[0]->id] = TRUE;
  }
  if (any)
    gst_cuda_ops_store_values (graph, roots, stored);
}
