/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the text of a formula or a report to its graph. */

#include "expander.h"

static GstCudaOpsFormula *
make_formula (const GstCudaOpsSyntax *syntax, GstCudaOpsSites *sites, GError **error)
{
  const guint last = syntax->definitions->len - 1;
  g_autoptr (GPtrArray) wanted = g_ptr_array_new ();
  g_auto (GstCudaOpsExpander) expander = { .values = NULL };

  g_ptr_array_add (wanted, syntax->definitions->pdata[last]);
  return gst_cuda_ops_expand (&expander, syntax, wanted, sites, error)
      ? gst_cuda_ops_builder_end (&expander.builder, &expander.values[last], 1, error)
      : NULL;
}

static gboolean
check_for_last (const GstCudaOpsBuilder *builder, GError **error)
{
  for (guint i = 0; i < builder->nodes->len; i++) {
    const GstCudaOpsNode *node = gst_cuda_ops_builder_node (builder, i);

    if (node->operand.kind == GST_CUDA_OPS_OPERAND_LAST) {
      return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_SYNTAX, node->column,
          "a report has no result, and so no 'last'; write prev(a), or report in a later element");
    }
  }
  return TRUE;
}

/* Leaves in @values those that a report posts, and returns their nodes. */
static guint *
keep_posted (const GstCudaOpsExpander *expander, GPtrArray *values)
{
  guint *nodes = g_new0 (guint, values->len);
  guint count = 0;

  for (guint i = 0; i < values->len; i++) {
    const guint node = expander->values[((GstCudaOpsDefinition *) values->pdata[i])->index];

    if (!gst_cuda_ops_builder_node (&expander->builder, node)->by_pixel &&
        !gst_cuda_ops_builder_is_matrix (&expander->builder, node)) {
      values->pdata[count] = values->pdata[i];
      nodes[count++] = node;
    }
  }
  g_ptr_array_set_size (values, (gint) count);
  return nodes;
}

static GstCudaOpsFormula *
make_report (const GstCudaOpsSyntax *syntax, GstCudaOpsSites *sites, GError **error)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_syntax_values (syntax);
  g_auto (GstCudaOpsExpander) expander = { .values = NULL };
  g_autofree guint *nodes = NULL;
  GstCudaOpsFormula *formula;

  if (!gst_cuda_ops_expand (&expander, syntax, values, sites, error) ||
      !check_for_last (&expander.builder, error))
    return NULL;
  nodes = keep_posted (&expander, values);
  if (values->len == 0) {
    gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_SYNTAX, GST_CUDA_OPS_START_OF_TEXT,
        "the report has nothing to post, since each of its names differs from pixel to "
        "pixel; take a statistic, as in level = mean(a)");
    return NULL;
  }
  formula = gst_cuda_ops_builder_end (&expander.builder, nodes, values->len, error);
  if (!formula)
    return NULL;

  formula->n_names = values->len;
  formula->names = g_new (GstCudaOpsName, values->len);
  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsDefinition *value = values->pdata[i];

    formula->names[i] = (GstCudaOpsName){ g_strdup (value->name), nodes[i] };
  }
  return formula;
}

GstCudaOpsFormula *
gst_cuda_ops_source_parse (const GstCudaOpsSource *self, GError **error)
{
  const gchar *text = self->text ? self->text : "";
  g_autoptr (GstCudaOpsSites) sites = gst_cuda_ops_sites_new (text, self->file);
  g_autoptr (GstCudaOpsSyntax) syntax = gst_cuda_ops_syntax_parse (text,
      self->is_report ? GST_CUDA_OPS_TEXT_REPORT : GST_CUDA_OPS_TEXT_FORMULA, self->params, sites,
      error);
  GstCudaOpsFormula *formula =
      syntax ? (self->is_report ? make_report : make_formula) (syntax, sites, error) : NULL;

  if (formula)
    formula->sites = g_steal_pointer (&sites);
  else
    gst_cuda_ops_sites_locate (sites, error);
  return formula;
}
