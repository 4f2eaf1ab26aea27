/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "jobs.h"

#include "gst/plan/buffers.h"

static gboolean
has_node (const GstCudaOpsFormula *formula, gboolean (*matches) (const GstCudaOpsNode *))
{
  for (guint i = 0; i < formula->n_nodes; i++) {
    if (matches (&formula->nodes[i]))
      return TRUE;
  }
  return FALSE;
}

static gboolean
reads_a (const GstCudaOpsNode *node)
{
  return gst_cuda_ops_node_reads (node) && node->operand.pad == 0 &&
      node->operand.kind != GST_CUDA_OPS_OPERAND_LAST;
}

static gboolean
is_time (const GstCudaOpsNode *node)
{
  return node->kind == GST_CUDA_OPS_NODE_TIME;
}

/* A formula names sink_0 even if it does not read it. */
static gboolean
check_operands (
    const GstCudaOpsFormula *formula, const GstCudaOpsSignature *signature, GError **error)
{
  const guint32 needed = has_node (formula, reads_a) ? formula->pads : formula->pads & ~1U;

  GST_CUDA_OPS_FOR_EACH_BIT (pad, needed) {
    if (!(signature->pads >> pad & 1)) {
      return gst_cuda_ops_call_refuse (error, GST_CUDA_OPS_CALL_ERROR_TYPE,
          "The formula reads %c, but has no such operand.", (gchar) ('a' + pad));
    }
    if (formula->table_pads >> pad & 1 &&
        gst_cuda_ops_npy_header_count (&signature->arrays[pad]) == 0) {
      return gst_cuda_ops_call_refuse (error, GST_CUDA_OPS_CALL_ERROR_VALUE,
          "%c is read as a table, but is empty.", (gchar) ('a' + pad));
    }
  }
  if (formula->uses_roi) {
    return gst_cuda_ops_call_refuse (error, GST_CUDA_OPS_CALL_ERROR_VALUE,
        "The formula uses roi, but arrays have no regions. Pass a mask as an operand.");
  }
  return !has_node (formula, is_time) ||
      gst_cuda_ops_call_refuse (error, GST_CUDA_OPS_CALL_ERROR_VALUE,
          "The formula uses t, but arrays have no time. Count samples with i, or pictures with n.");
}

gboolean
gst_cuda_ops_call_jobs_init (GstCudaOpsCallJobs *self, GstCudaOpsRequest *request,
    const GstCudaOpsSignature *signature, const GstCudaOpsArrayInput *pads, GError **error)
{
  static const GstCudaOpsNpyHeader number = { { GST_CUDA_OPS_FLOAT64 } };
  const GstCudaOpsFormula *formula = request->formula;
  const guint32 streams = signature->pads & formula->pads & ~formula->table_pads;
  GstCudaOpsArrayInput arrays[GST_CUDA_OPS_MAX_FORMULA_INPUTS] = { { &number } };

  if (!check_operands (formula, signature, error))
    return FALSE;
  GST_CUDA_OPS_FOR_EACH_BIT (pad, signature->pads & formula->pads) {
    arrays[pad] = pads[pad];
    arrays[pad].header = &signature->arrays[pad];
  }
  self->pads = formula->pads;
  self->main = MAX (g_bit_nth_lsf (streams, -1), 0);
  arrays[0] = arrays[self->main];
  if (!gst_cuda_ops_array_jobs_init (&self->arrays, request, arrays, error))
    return FALSE;

  GST_CUDA_OPS_FOR_EACH_BIT (pad, self->pads) {
    if (self->arrays.inputs[pad].transposed)
      return gst_cuda_ops_call_refuse (error, GST_CUDA_OPS_CALL_ERROR_VALUE, "Orders differ.");
  }
  return TRUE;
}

/* A bit for each axis whose length is nothing to a plan. Samples that only follow each other need
 * none, and an array that is repeated does not count how often. */
static guint32
find_free_axes (const GstCudaOpsCallJobs *self, const GstCudaOpsFormula *formula)
{
  const GstCudaOpsLayout *inputs = self->arrays.inputs;
  guint outermost = GST_CUDA_OPS_MAX_RANK - 1;

  if (gst_cuda_ops_layout_has_frames (inputs) || inputs->is_whole ||
      (inputs->array == GST_CUDA_OPS_ARRAY_FORTRAN && formula->uses_time))
    return 0;
  while (outermost > 0 && inputs->dimensions[outermost] == 1)
    outermost--;
  GST_CUDA_OPS_FOR_EACH_BIT (pad, self->pads) {
    if (inputs[pad].broadcast_axes)
      return 1U << outermost;
  }
  return G_MAXUINT32;
}

static gboolean
same_layout (GstCudaOpsLayout one, const GstCudaOpsLayout *other, guint32 free_axes)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++)
    one.dimensions[i] = free_axes >> i & 1 ? other->dimensions[i] : one.dimensions[i];
  return gst_cuda_ops_layout_same_shape (&one, other) &&
      one.encoding.is_bool == other->encoding.is_bool;
}

gboolean
gst_cuda_ops_call_jobs_share_plan (const GstCudaOpsCallJobs *self, const GstCudaOpsCallJobs *other,
    const GstCudaOpsFormula *formula)
{
  const GstCudaOpsLayout *own = self->arrays.inputs, *others = other->arrays.inputs;
  const guint32 free_axes = find_free_axes (self, formula);
  gboolean same = same_layout (self->arrays.output, &other->arrays.output, free_axes);

  GST_CUDA_OPS_FOR_EACH_BIT (pad, self->pads) {
    const gboolean is_run =
        !gst_cuda_ops_layout_is_held (&own[pad]) && !(formula->table_pads >> pad & 1);

    same &= same_layout (own[pad], &others[pad], free_axes) &&
        (is_run || own[pad].width == others[pad].width);
  }
  return same;
}
