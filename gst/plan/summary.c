/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "summary.h"

#include <string.h>

#include "prologue.h"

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

static const GstCudaOpsFormula *
as_written (const GstCudaOpsFormula *report)
{
  return report->whole ? report->whole : report;
}

gboolean
gst_cuda_ops_summary_has_same_report (const GstCudaOpsSummary *self, const GstCudaOpsSummary *other)
{
  return as_written (self->report) == as_written (other->report);
}

/* To set up the value by GLib's calls would take as long again, and a table has thousands. */
static inline void
append_number (GValue *array, gdouble number)
{
  gst_value_array_append_and_take_value (
      array, &(GValue){ G_TYPE_DOUBLE, { { .v_double = number } } });
}

void
gst_cuda_ops_summary_fill (const GstCudaOpsSummary *self, const gdouble *parameters,
    const gdouble *statistics, GstStructure *structure)
{
  const GstCudaOpsStore *stores = self->stage->stores;
  gdouble all_parameters[GST_CUDA_OPS_MAX_STAGE_PARAMETERS];
  g_autofree gdouble *values = g_new (gdouble, self->stage->n_steps);

  memcpy (all_parameters, parameters, GST_CUDA_OPS_N_JOB_PARAMETERS * sizeof *parameters);
  gst_cuda_ops_prologue_run (self->stage, all_parameters);
  gst_cuda_ops_stage_evaluate (self->stage, all_parameters, statistics, values);

  for (guint first = 0, end = 0; first < self->stage->n_stores; first = end) {
    const gchar *name = self->report->names[stores[first].row.offset].name;
    GValue array = G_VALUE_INIT;

    while (end < self->stage->n_stores && stores[end].row.offset == stores[first].row.offset)
      end++;
    if (end == first + 1) {
      gst_structure_set (structure, name, G_TYPE_DOUBLE, values[stores[first].values[0]], NULL);
      continue;
    }

    g_value_init (&array, GST_TYPE_ARRAY);
    for (guint i = first; i < end; i++)
      append_number (&array, values[stores[i].values[0]]);
    gst_structure_take_value (structure, name, &array);
  }
}

/* Takes from *@entries an array with these @sides, of which the last runs fastest. */
static GValue
take_array (const gdouble **entries, const guint *sides, guint n_sides)
{
  GValue array = G_VALUE_INIT;

  if (n_sides > 1 && sides[0] == 1)
    return take_array (entries, sides + 1, n_sides - 1);
  g_value_init (&array, GST_TYPE_ARRAY);
  for (guint i = 0; i < sides[0]; i++) {
    GValue part;

    if (n_sides == 1) {
      append_number (&array, *(*entries)++);
    } else {
      part = take_array (entries, sides + 1, n_sides - 1);
      gst_value_array_append_and_take_value (&array, &part);
    }
  }
  return array;
}

void
gst_cuda_ops_summary_fill_table (const GstCudaOpsSummary *self, guint index,
    const GstCudaOpsLayout *layout, const gdouble *entries, GstStructure *structure)
{
  const guint sides[] = { layout->channels, layout->height, (guint) layout->width };
  GValue array = take_array (&entries, sides, G_N_ELEMENTS (sides));

  gst_structure_take_value (structure, self->report->names[index].name, &array);
}
