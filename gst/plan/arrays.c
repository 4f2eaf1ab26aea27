/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "arrays.h"

#include "gst/format/npy-layout.h"
#include "shape.h"

guint32
gst_cuda_ops_formula_array_pads (const GstCudaOpsFormula *self, guint index)
{
  g_autofree guint32 *pads = g_new0 (guint32, index + 1);

  for (guint i = 0; i <= index; i++) {
    const GstCudaOpsNode *node = &self->nodes[i];

    if (node->kind == GST_CUDA_OPS_NODE_HERE)
      pads[i] = 1U << node->operand.pad;
    if (node->kind == GST_CUDA_OPS_NODE_INDEX)
      pads[i] = self->pads & ~self->table_pads;
    for (guint j = 0; node->kind != GST_CUDA_OPS_NODE_STATISTIC && j < node->n_args; j++)
      pads[i] |= pads[node->args[j]];
  }
  return pads[index];
}

static gboolean
needs_picture (const GstCudaOpsFormula *formula, const GstCudaOpsNode *node)
{
  switch (node->kind) {
    case GST_CUDA_OPS_NODE_X:
    case GST_CUDA_OPS_NODE_Y:
    case GST_CUDA_OPS_NODE_FRAME:
    case GST_CUDA_OPS_NODE_WIDTH:
    case GST_CUDA_OPS_NODE_HEIGHT:
    case GST_CUDA_OPS_NODE_PLACE:
    case GST_CUDA_OPS_NODE_UNRESIZED:
    case GST_CUDA_OPS_NODE_TALLY:
      return TRUE;
    case GST_CUDA_OPS_NODE_AT:
      return !formula->nodes[node->args[0]].by_entry;
    case GST_CUDA_OPS_NODE_OPERAND_WIDTH:
    case GST_CUDA_OPS_NODE_OPERAND_HEIGHT:
      return !(formula->table_pads >> node->operand.pad & 1);
    default:
      return node->operand.kind == GST_CUDA_OPS_OPERAND_LAST;
  }
}

static gboolean
counts_channels (const GstCudaOpsNode *node)
{
  return (node->kind == GST_CUDA_OPS_NODE_PICK && !node->letter) ||
      node->kind == GST_CUDA_OPS_NODE_CHANNEL || node->kind == GST_CUDA_OPS_NODE_LIST ||
      node->kind == GST_CUDA_OPS_NODE_CHANNEL_SUM || node->kind == GST_CUDA_OPS_NODE_ARGMAX;
}

static void
add_needs (GstCudaOpsArrayNeeds *self, const GstCudaOpsFormula *formula)
{
  for (const GstCudaOpsNode *node = formula->nodes; node < formula->nodes + formula->n_nodes;
       node++) {
    self->picture |= needs_picture (formula, node);
    self->signal |= node->kind == GST_CUDA_OPS_NODE_CONVOLUTION;
    self->colours |= node->letter != '\0';
    self->statistic |= node->kind == GST_CUDA_OPS_NODE_STATISTIC && !formula->names;
    self->counts_channels |=
        counts_channels (node) && !gst_cuda_ops_formula_is_library_node (formula, node);
  }
  self->history |= formula->uses_history;
  self->last_axis = MAX (self->last_axis, formula->last_axis);
}

GstCudaOpsArrayNeeds
gst_cuda_ops_request_array_needs (const GstCudaOpsRequest *self)
{
  GstCudaOpsArrayNeeds needs = { .picture =
                                     self->output_width || self->output_height || self->planar,
    .signal = self->decimation > 1 || self->window > 0 };

  add_needs (&needs, self->formula);
  if (self->report)
    add_needs (&needs, self->report);
  if (needs.statistic)
    needs.result_pads = gst_cuda_ops_formula_array_pads (self->formula, self->formula->result);
  return needs;
}

static gboolean
read_input (GstCudaOpsArrayJobs *self, GstCudaOpsRequest *request, guint pad,
    const GstCudaOpsArrayInput *array, const GstCudaOpsArrangement *arrangement, GError **error)
{
  const guint32 aligned_pads =
      request->formula->aligned_pads | (request->report ? request->report->aligned_pads : 0);
  const GstCudaOpsNpyUse use = { pad > 0 && arrangement ? &self->inputs[0] : NULL, arrangement,
    array->channels, !arrangement, array->scale || !(aligned_pads >> pad & 1), array->planar };
  GstCudaOpsLayout *layout = &self->inputs[pad];
  guint64 bytes;

  if (!gst_cuda_ops_layout_from_npy (layout, array->header, &use, error)) {
    g_prefix_error (error, "sink_%u ", pad);
    return FALSE;
  }
  layout->is_only = TRUE;
  bytes = gst_cuda_ops_npy_header_bytes (array->header);
  if (!gst_cuda_ops_layout_has_frames (layout))
    layout->width = bytes / layout->size;
  else if (bytes > layout->size)
    self->steps[pad] = layout->size;
  request->inputs[pad] = layout;
  request->scaled |= (guint32) (pad > 0 && array->scale) << pad;
  return TRUE;
}

static gboolean
read_inputs (GstCudaOpsArrayJobs *self, GstCudaOpsRequest *request,
    const GstCudaOpsArrayInput *arrays, GstCudaOpsArrangement *arrangement, GError **error)
{
  const guint32 tables =
      request->formula->table_pads | (request->report ? request->report->table_pads : 0);
  GstCudaOpsArrayNeeds needs = gst_cuda_ops_request_array_needs (request);
  GstCudaOpsArrayInput streams[GST_CUDA_OPS_MAX_INPUTS] = { { NULL } };

  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_FORMULA_INPUTS; pad++) {
    if (!(tables >> pad & 1) || !arrays[pad].header) {
      streams[pad] = arrays[pad];
      continue;
    }
    if (!read_input (self, request, pad, &arrays[pad], NULL, error))
      return FALSE;
    needs.c_order |= self->inputs[pad].channels > 1;
  }
  if (!gst_cuda_ops_arrangement_init (arrangement, &needs, streams, error))
    return FALSE;
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_FORMULA_INPUTS; pad++) {
    if (streams[pad].header && !read_input (self, request, pad, &arrays[pad], arrangement, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_array_jobs_init (GstCudaOpsArrayJobs *self, GstCudaOpsRequest *request,
    const GstCudaOpsArrayInput arrays[GST_CUDA_OPS_MAX_FORMULA_INPUTS], GError **error)
{
  GstCudaOpsArrangement arrangement;
  GstCudaOpsShape shape;

  *self = (GstCudaOpsArrayJobs){ .length = 1 };
  if (!read_inputs (self, request, arrays, &arrangement, error) ||
      !gst_cuda_ops_request_shape (request, &shape, error))
    return FALSE;

  shape.planar |= self->inputs[0].brings_planes;
  if (!gst_cuda_ops_layout_for_npy_result (&self->output, &shape, error))
    return FALSE;
  self->result =
      gst_cuda_ops_npy_header_for_output (&self->output, &self->inputs[0], &arrangement.result);
  self->n_jobs = gst_cuda_ops_npy_header_bytes (&self->result) / self->output.size;
  if (!gst_cuda_ops_layout_has_frames (&self->output)) {
    self->length = self->output.width = self->n_jobs;
    self->n_jobs = self->length > 0;
    gst_cuda_ops_npy_header_decimate (
        &arrangement.result, self->inputs[0].array == GST_CUDA_OPS_ARRAY_ROWS, request->decimation);
    self->result =
        gst_cuda_ops_npy_header_for_output (&self->output, &self->inputs[0], &arrangement.result);
  }
  return TRUE;
}
