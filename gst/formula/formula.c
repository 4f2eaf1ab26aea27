/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operator table as data, and building, sharing and checking a formula. */

#include "builder.h"

#define OP_INFO(id, spelling, form, arity, precedence, ulp, value, description) \
  { #id, spelling, GST_CUDA_OPS_FORM_##form, arity, precedence, ulp, description },
const GstCudaOpsOpInfo gst_cuda_ops_operators[] = { GST_CUDA_OPS_OPERATORS (OP_INFO) };

GQuark
gst_cuda_ops_formula_error_quark (void)
{
  return g_quark_from_static_string ("gst-cuda-ops-formula-error-quark");
}

void
gst_cuda_ops_builder_init (GstCudaOpsBuilder *self)
{
  self->formula = g_new (GstCudaOpsFormula, 1);
  *self->formula = (GstCudaOpsFormula){
    .n_operands = 1, .last_operand = -1, .pads = 1, .aligned_pads = 1, .ref_count = 1
  };
  self->nodes = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsNode));
  self->numbers = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsNumber));
}

guint
gst_cuda_ops_builder_add (GstCudaOpsBuilder *self, GstCudaOpsNode node)
{
  self->formula->uses_position |=
      node.kind == GST_CUDA_OPS_NODE_X || node.kind == GST_CUDA_OPS_NODE_Y;
  self->formula->uses_channel |=
      node.kind == GST_CUDA_OPS_NODE_CHANNEL || node.kind == GST_CUDA_OPS_NODE_LIST;
  g_array_append_val (self->nodes, node);
  return self->nodes->len - 1;
}

static guint
intern_operand (GstCudaOpsFormula *formula, GstCudaOpsOperand operand)
{
  for (guint i = 0; i < formula->n_operands; i++) {
    if (formula->operands[i].kind == operand.kind && formula->operands[i].pad == operand.pad)
      return i;
  }
  formula->operands[formula->n_operands] = operand;
  return formula->n_operands++;
}

guint
gst_cuda_ops_builder_add_operand (GstCudaOpsBuilder *self, GstCudaOpsOperand operand, guint column)
{
  GstCudaOpsFormula *formula = self->formula;
  guint index = intern_operand (formula, operand);

  for (guint i = 0; i < self->nodes->len; i++) {
    const GstCudaOpsNode *node = &g_array_index (self->nodes, GstCudaOpsNode, i);

    if (node->kind == GST_CUDA_OPS_NODE_OPERAND && node->index == index)
      return i;
  }

  formula->pads |= 1u << operand.pad;
  formula->aligned_pads = formula->pads;
  formula->previous_pads |= (guint32) (operand.kind == GST_CUDA_OPS_OPERAND_PREVIOUS)
      << operand.pad;
  formula->reads_main |= index == 0;
  formula->uses_history |= operand.kind != GST_CUDA_OPS_OPERAND_INPUT;
  if (operand.kind == GST_CUDA_OPS_OPERAND_LAST)
    formula->last_operand = index;
  return gst_cuda_ops_builder_add (self,
      (GstCudaOpsNode){ .kind = GST_CUDA_OPS_NODE_OPERAND, .index = index, .column = column });
}

GstCudaOpsFormula *
gst_cuda_ops_builder_end (GstCudaOpsBuilder *self)
{
  self->formula->n_nodes = self->nodes->len;
  self->formula->nodes = (GstCudaOpsNode *) g_array_free (self->nodes, FALSE);
  self->formula->numbers = (GstCudaOpsNumber *) g_array_free (self->numbers, FALSE);
  return self->formula;
}

GstCudaOpsFormula *
gst_cuda_ops_formula_new_fold (GstCudaOpsOp op, guint32 pads)
{
  GstCudaOpsBuilder builder;
  GstCudaOpsOperand operand = { GST_CUDA_OPS_OPERAND_INPUT, 0 };
  GstCudaOpsNode node = { .kind = GST_CUDA_OPS_NODE_OP, .op = op };

  g_return_val_if_fail (op < GST_CUDA_OPS_N_OPS && gst_cuda_ops_operators[op].arity == 2, NULL);

  gst_cuda_ops_builder_init (&builder);
  builder.formula->is_fold = TRUE;
  builder.formula->fold_op = op;

  node.args[0] = gst_cuda_ops_builder_add_operand (&builder, operand, 0);
  for (operand.pad = 1; operand.pad < GST_CUDA_OPS_MAX_INPUTS; operand.pad++) {
    if (pads >> operand.pad & 1) {
      node.args[1] = gst_cuda_ops_builder_add_operand (&builder, operand, 0);
      node.args[0] = gst_cuda_ops_builder_add (&builder, node);
    }
  }
  return gst_cuda_ops_builder_end (&builder);
}

GstCudaOpsFormula *
gst_cuda_ops_formula_ref (GstCudaOpsFormula *formula)
{
  g_atomic_int_inc (&formula->ref_count);
  return formula;
}

void
gst_cuda_ops_formula_unref (GstCudaOpsFormula *formula)
{
  if (g_atomic_int_dec_and_test (&formula->ref_count)) {
    g_free (formula->nodes);
    g_free (formula->numbers);
    g_free (formula);
  }
}

/* How @node was written, if it has a meaning only in a stream of frames. */
static const gchar *
name_needing_frames (const GstCudaOpsFormula *formula, const GstCudaOpsNode *node)
{
  static const gchar *const history[] = {
    [GST_CUDA_OPS_OPERAND_PREVIOUS] = "prev",
    [GST_CUDA_OPS_OPERAND_LAST] = "last",
  };

  switch (node->kind) {
    case GST_CUDA_OPS_NODE_X:
      return "x";
    case GST_CUDA_OPS_NODE_Y:
      return "y";
    case GST_CUDA_OPS_NODE_FRAME:
      return "n";
    case GST_CUDA_OPS_NODE_OPERAND:
      return history[formula->operands[node->index].kind];
    default:
      return NULL;
  }
}

static gboolean
check_list (const GstCudaOpsNode *list, guint min_channels, guint max_channels, GError **error)
{
  g_autofree gchar *count = NULL;

  if (list->length >= min_channels && list->length <= max_channels)
    return TRUE;

  count = min_channels == max_channels
      ? g_strdup_printf ("%u value%s", min_channels, min_channels == 1 ? "" : "s")
      : g_strdup_printf ("%u or %u values", min_channels, max_channels);
  g_set_error (error, GST_CUDA_OPS_FORMULA_ERROR, GST_CUDA_OPS_FORMULA_ERROR_STREAM,
      "column %u: expected a list of %s, found %u; give one value for each channel of sink_0",
      list->column, count, list->length);
  return FALSE;
}

gboolean
gst_cuda_ops_formula_check (const GstCudaOpsFormula *formula, gboolean has_frames,
    guint min_channels, guint max_channels, GError **error)
{
  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];
    const gchar *name = name_needing_frames (formula, node);

    if (name && !has_frames) {
      g_set_error (error, GST_CUDA_OPS_FORMULA_ERROR, GST_CUDA_OPS_FORMULA_ERROR_STREAM,
          "column %u: '%s' needs video or tensor frames, and sink_0 has none; the inputs are "
          "named a to h, and rawvideoparse cuts a raw file into frames",
          node->column, name);
      return FALSE;
    }
    if (node->kind == GST_CUDA_OPS_NODE_LIST &&
        !check_list (node, min_channels, max_channels, error))
      return FALSE;
  }
  return TRUE;
}
