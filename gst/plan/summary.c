/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "summary.h"

#include "floatmode.h"
#include "range.h"

struct _GstCudaOpsSummary {
  gint ref_count;
  GstCudaOpsFormula *report;
  GstCudaOpsStage *stage;
};

GstCudaOpsSummary *
gst_cuda_ops_summary_new (GstCudaOpsFormula *report, GstCudaOpsStage *stage)
{
  GstCudaOpsSummary *self = g_new (GstCudaOpsSummary, 1);

  *self = (GstCudaOpsSummary){ 1, gst_cuda_ops_formula_ref (report), stage };
  return self;
}

GstCudaOpsSummary *
gst_cuda_ops_summary_ref (GstCudaOpsSummary *self)
{
  g_atomic_int_inc (&self->ref_count);
  return self;
}

void
gst_cuda_ops_summary_unref (GstCudaOpsSummary *self)
{
  if (!g_atomic_int_dec_and_test (&self->ref_count))
    return;
  gst_cuda_ops_formula_unref (self->report);
  gst_cuda_ops_stage_free (self->stage);
  g_free (self);
}

static gdouble *
evaluate (const GstCudaOpsStage *stage, const gdouble *parameters, const gdouble *statistics)
{
  gdouble *values = g_new0 (gdouble, stage->n_steps);
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];
    gdouble args[3];

    for (guint j = 0; j < G_N_ELEMENTS (args); j++)
      args[j] = step->args[j] == GST_CUDA_OPS_NO_STEP ? 0 : values[step->args[j]];
    values[i] = step->kind == GST_CUDA_OPS_STEP_OP
        ? gst_cuda_ops_apply (step->op, TRUE, args[0], args[1], args[2])
        : step->kind == GST_CUDA_OPS_STEP_STATISTIC ? statistics[step->index]
        : step->kind == GST_CUDA_OPS_STEP_PARAMETER ? parameters[step->index]
                                                    : step->number;
  }
  gst_cuda_ops_float_mode_leave (&mode);
  return values;
}

void
gst_cuda_ops_summary_fill (const GstCudaOpsSummary *self, const gdouble *parameters,
    const gdouble *statistics, GstStructure *structure)
{
  g_autofree gdouble *values = evaluate (self->stage, parameters, statistics);
  const GstCudaOpsStore *stores = self->stage->stores;

  for (guint first = 0, end = 0; first < self->stage->n_stores; first = end) {
    const gchar *name = self->report->names[stores[first].row.offset].name;
    GValue array = G_VALUE_INIT, number = G_VALUE_INIT;

    while (end < self->stage->n_stores && stores[end].row.offset == stores[first].row.offset)
      end++;
    if (end == first + 1) {
      gst_structure_set (structure, name, G_TYPE_DOUBLE, values[stores[first].values[0]], NULL);
      continue;
    }

    g_value_init (&array, GST_TYPE_ARRAY);
    g_value_init (&number, G_TYPE_DOUBLE);
    for (guint i = first; i < end; i++) {
      g_value_set_double (&number, values[stores[i].values[0]]);
      gst_value_array_append_value (&array, &number);
    }
    gst_structure_take_value (structure, name, &array);
  }
}
