/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operator table as data, and sharing a formula. */

#include "formula.h"

#include "sites.h"

#define OP_INFO(id, spelling, form, arity, precedence, ulp, value, description) \
  { #id, spelling, GST_CUDA_OPS_FORM_##form, arity, precedence, ulp, description },
#define WORD_INFO(id, arity, value) { #id, "", GST_CUDA_OPS_FORM_HIDDEN, arity },
const GstCudaOpsOpInfo gst_cuda_ops_operators[] = { GST_CUDA_OPS_OPERATORS (OP_INFO)
      GST_CUDA_OPS_WORD_OPERATORS (WORD_INFO) };

const gchar *const gst_cuda_ops_statistic_names[] = { "sum", "mean", "std", "min", "max",
  "percentile" };

GQuark
gst_cuda_ops_formula_error_quark (void)
{
  return g_quark_from_static_string ("gst-cuda-ops-formula-error-quark");
}

const GstCudaOpsFactInfo gst_cuda_ops_facts[GST_CUDA_OPS_N_FACTS] = {
  [GST_CUDA_OPS_FACT_CURVE_SIZE] = { "curve_size", 0 },
  [GST_CUDA_OPS_FACT_CURVE_MIN] = { "curve_min", 1 },
  [GST_CUDA_OPS_FACT_CURVE_MAX] = { "curve_max", 1 },
  [GST_CUDA_OPS_FACT_CUBE_SIZE] = { "cube_size", 0 },
  [GST_CUDA_OPS_FACT_CUBE_MIN] = { "cube_min", 1 },
  [GST_CUDA_OPS_FACT_CUBE_MAX] = { "cube_max", 1 },
  [GST_CUDA_OPS_FACT_PEAK] = { "peak", 0 },
  [GST_CUDA_OPS_FACT_IS_HLG] = { "is_hlg", 0 },
  [GST_CUDA_OPS_FACT_TO_BT709] = { "to_bt709", 2 },
};

const gchar *
gst_cuda_ops_node_kind_name (GstCudaOpsNodeKind kind)
{
  static const gchar *const names[] = {
    [GST_CUDA_OPS_NODE_X] = "x",
    [GST_CUDA_OPS_NODE_Y] = "y",
    [GST_CUDA_OPS_NODE_CHANNEL] = "ch",
    [GST_CUDA_OPS_NODE_FRAME] = "n",
    [GST_CUDA_OPS_NODE_TIME] = "t",
    [GST_CUDA_OPS_NODE_INDEX] = "i",
    [GST_CUDA_OPS_NODE_WIDTH] = "width",
    [GST_CUDA_OPS_NODE_HEIGHT] = "height",
    [GST_CUDA_OPS_NODE_WHITE] = "white",
    [GST_CUDA_OPS_NODE_BYTES] = "_bytes",
    [GST_CUDA_OPS_NODE_ROI] = "roi",
  };

  return kind < G_N_ELEMENTS (names) ? names[kind] : NULL;
}

/* Whether @node asks no more of its argument @index than whether it is 0, if it is not negative. */
static gboolean
tests_argument (const GstCudaOpsFormula *self, const GstCudaOpsNode *node, guint index)
{
  switch (node->kind == GST_CUDA_OPS_NODE_OP ? node->op : GST_CUDA_OPS_N_OPS) {
    case GST_CUDA_OPS_OP_SELECT:
      return index == 0;
    case GST_CUDA_OPS_OP_NOT:
    case GST_CUDA_OPS_OP_AND:
    case GST_CUDA_OPS_OP_OR:
      return TRUE;
    case GST_CUDA_OPS_OP_EQ:
    case GST_CUDA_OPS_OP_NE:
    case GST_CUDA_OPS_OP_GT:
      node = &self->nodes[node->args[1 - index]];
      return node->kind == GST_CUDA_OPS_NODE_NUMBER && node->number.f64 == 0;
    default:
      return FALSE;
  }
}

static gboolean
reads_pad (const GstCudaOpsNode *node, guint pad)
{
  return gst_cuda_ops_node_reads (node) && node->operand.pad == pad;
}

gboolean
gst_cuda_ops_formula_only_tests (const GstCudaOpsFormula *self, guint pad)
{
  for (const GstCudaOpsNode *node = self->nodes; node < self->nodes + self->n_nodes; node++) {
    for (guint i = 0; i < node->n_args; i++) {
      if (reads_pad (&self->nodes[node->args[i]], pad) && !tests_argument (self, node, i))
        return FALSE;
    }
  }
  for (guint i = 0; i < self->n_names; i++) {
    if (reads_pad (&self->nodes[self->names[i].node], pad))
      return FALSE;
  }
  return self->names || !reads_pad (&self->nodes[self->result], pad);
}

gboolean
gst_cuda_ops_formula_only_filters (const GstCudaOpsFormula *self, guint pad)
{
  g_autofree gboolean *reads = g_new (gboolean, self->n_nodes);

  if (self->names || !(self->table_pads & 1u << pad))
    return FALSE;
  for (guint i = 0; i < self->n_nodes; i++) {
    const GstCudaOpsNode *node = &self->nodes[i];
    const guint n_args = node->kind == GST_CUDA_OPS_NODE_CONVOLUTION ? 1 : node->n_args;

    reads[i] = reads_pad (node, pad);
    for (guint j = 0; j < n_args; j++)
      reads[i] |= reads[node->args[j]];
  }
  return !reads[self->result] && !(self->is_complex && reads[self->imaginary]);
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
  if (!g_atomic_int_dec_and_test (&formula->ref_count))
    return;

  for (guint i = 0; i < formula->n_nodes; i++)
    g_free (formula->nodes[i].args);
  for (guint i = 0; i < formula->n_names; i++)
    g_free (formula->names[i].name);
  if (formula->whole)
    gst_cuda_ops_formula_unref (formula->whole);
  else
    g_clear_pointer (&formula->sites, gst_cuda_ops_sites_free);
  g_free (formula->names);
  g_free (formula->nodes);
  g_free (formula);
}
