/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "stage.h"

void
gst_cuda_ops_stage_free (GstCudaOpsStage *self)
{
  g_free (self->steps);
  g_free (self->stores);
  g_free (self->views);
  g_free (self->numbers);
  g_free (self);
}

static void
describe_coordinate (GString *text, const GstCudaOpsCoordinate *at)
{
  if (at->axis == GST_CUDA_OPS_AXIS_NONE) {
    g_string_append_printf (text, " %d", at->offset);
    return;
  }

  if (at->axis == GST_CUDA_OPS_AXIS_VALUE)
    g_string_append_printf (text, " s%u", at->value);
  else
    g_string_append (text, at->axis == GST_CUDA_OPS_AXIS_X ? " x" : " y");
  if (at->scale != 1)
    g_string_append_printf (text, "*%u", at->scale);
  if (at->divisor)
    g_string_append_printf (text, "/%u", at->divisor);
  if (at->modulus)
    g_string_append_printf (text, "%%%u", at->modulus);
  if (at->offset)
    g_string_append_printf (text, "%+d", at->offset);
}

static void
describe_step (GString *text, const GstCudaOpsStep *step)
{
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  switch (step->kind) {
    case GST_CUDA_OPS_STEP_CONSTANT:
      g_string_append (text, g_ascii_formatd (number, sizeof number, "%.9g", step->number));
      break;
    case GST_CUDA_OPS_STEP_PARAMETER:
      g_string_append_printf (text, "parameter %u", step->index);
      break;
    case GST_CUDA_OPS_STEP_COORDINATE:
    case GST_CUDA_OPS_STEP_LOOKUP:
      g_string_append (text, step->kind == GST_CUDA_OPS_STEP_LOOKUP ? "lookup" : "coordinate");
      describe_coordinate (text, &step->at[0]);
      break;
    case GST_CUDA_OPS_STEP_LOAD:
      g_string_append_printf (text, "load v%u[%u] at", step->index, step->offset);
      for (guint i = 0; i < G_N_ELEMENTS (step->at); i++)
        describe_coordinate (text, &step->at[i]);
      break;
    case GST_CUDA_OPS_STEP_OP:
      g_string_append (text, gst_cuda_ops_operators[step->op].id);
      for (guint i = 0; i < gst_cuda_ops_operators[step->op].arity; i++)
        g_string_append_printf (text, " s%u", step->args[i]);
      break;
  }
}

gchar *
gst_cuda_ops_stage_describe (const GstCudaOpsStage *self)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%" G_GUINT64_FORMAT "x%u cells in float%u\n", self->columns, self->rows,
      self->wide ? 64 : 32);
  for (guint i = 0; i < self->n_views; i++) {
    const GstCudaOpsView *view = &self->views[i];

    g_string_append_printf (text,
        "v%u = slot %u plane %u, %" G_GUINT64_FORMAT "x%u of %s step %u\n", i, view->slot,
        view->plane, view->columns, view->rows, gst_cuda_ops_samples[view->encoding.type].name,
        view->step);
  }
  for (guint i = 0; i < self->n_steps; i++) {
    g_string_append_printf (text, "s%u = ", i);
    describe_step (text, &self->steps[i]);
    g_string_append_c (text, '\n');
  }
  for (guint i = 0; i < self->n_stores; i++) {
    const GstCudaOpsStore *store = &self->stores[i];

    g_string_append_printf (text, "store v%u at", store->view);
    describe_coordinate (text, &store->row);
    describe_coordinate (text, &store->channel);
    for (guint j = 0; j < store->n_values; j++)
      g_string_append_printf (text, j ? " s%u" : ": s%u", store->values[j]);
    g_string_append_c (text, '\n');
  }
  return g_string_free (text, FALSE);
}
