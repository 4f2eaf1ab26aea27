/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program.h"

typedef struct {
  gboolean steady;
  gboolean level; /* the same all along a row */
  /* Reads still to come. That of a store or a tally never counts down, and nor does that of a
   * steady value by one that is not, because it comes again in the next block. */
  guint n_reads;
} Value;

static Value *
find_values (const GstCudaOpsStage *stage, guint8 *level_args)
{
  Value *values = g_new0 (Value, stage->n_steps);

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    values[i].steady = values[i].level = TRUE;
    for (guint j = 0; j < G_N_ELEMENTS (step->args); j++) {
      Value *arg = step->args[j] != GST_CUDA_OPS_NO_STEP ? &values[step->args[j]] : NULL;

      values[i].steady &= arg ? arg->steady : gst_cuda_ops_coordinate_is_fixed (&step->at[j]);
      values[i].level &= arg ? arg->level : gst_cuda_ops_coordinate_holds_in_row (&step->at[j]);
      if (arg) {
        arg->n_reads++;
        level_args[i] |= arg->level << j;
      }
    }
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    for (guint j = 0; j < stage->stores[i].n_values; j++)
      values[stage->stores[i].values[j]].n_reads++;
  }
  for (guint i = 0; i < stage->n_tallies; i++) {
    for (guint j = 0; j < stage->tallies[i].n_values; j++)
      values[stage->tallies[i].values[j]].n_reads++;
    if (stage->tallies[i].origin != GST_CUDA_OPS_NO_STEP)
      values[stage->tallies[i].origin].n_reads++;
  }
  return values;
}

static void
assign_register (GstCudaOpsBlockProgram *self, Value *values, guint index, GQueue *spare)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  self->registers[index] =
      g_queue_is_empty (spare) ? self->n_registers++ : GPOINTER_TO_UINT (g_queue_pop_head (spare));

  for (guint i = 0; i < G_N_ELEMENTS (step->args); i++) {
    const guint arg = step->args[i];

    if (arg != GST_CUDA_OPS_NO_STEP && values[arg].steady == values[index].steady &&
        --values[arg].n_reads == 0)
      g_queue_push_head (spare, GUINT_TO_POINTER (self->registers[arg]));
  }
}

GstCudaOpsBlockProgram *
gst_cuda_ops_block_program_new (const GstCudaOpsStage *stage)
{
  GstCudaOpsBlockProgram *self = g_new (GstCudaOpsBlockProgram, 1);
  guint8 *level_args = g_new0 (guint8, stage->n_steps);
  g_autofree Value *values = find_values (stage, level_args);
  g_autoptr (GQueue) spare = g_queue_new ();
  guint count = 0;

  *self = (GstCudaOpsBlockProgram){ stage, g_new (guint, stage->n_steps), .level_args = level_args,
    .registers = g_new0 (guint, stage->n_steps) };
  for (gint steady = TRUE; steady >= FALSE; steady--) {
    self->n_steady = count;
    for (guint i = 0; i < stage->n_steps; i++) {
      if (values[i].steady == steady) {
        self->order[count++] = i;
        assign_register (self, values, i, spare);
      }
    }
  }
  return self;
}

void
gst_cuda_ops_block_program_free (GstCudaOpsBlockProgram *self)
{
  g_free (self->order);
  g_free (self->level_args);
  g_free (self->registers);
  g_free (self);
}
