/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sections.h"

#include <math.h>

#include "totals.h"

#define LANES GST_CUDA_OPS_GROUP_LANES

/* Of one reduction. An extreme needs only the first lane. */
typedef gdouble Lanes[LANES];

typedef struct {
  const GstCudaOpsEvaluation *evaluation;
  const GstCudaOpsStage *stage;
  GstCudaOpsInterpreter *interpreter;
  Lanes *lanes; /* by reduction, and then as many origins if any has one */
} Reducer;

static gpointer
at_address (guint64 address)
{
  return (gpointer) (guintptr) address; /* NOLINT(performance-no-int-to-ptr) */
}

static void
clear_lanes (const Reducer *self)
{
  memset (self->lanes, 0, self->stage->n_reductions * sizeof (Lanes));
  for (guint i = 0; i < self->stage->n_reductions; i++) {
    const GstCudaOpsReductionKind kind = self->stage->reductions[i].kind;

    if (kind >= GST_CUDA_OPS_REDUCTION_MIN)
      self->lanes[i][0] = kind == GST_CUDA_OPS_REDUCTION_MIN ? INFINITY : -INFINITY;
  }
}

/* Takes in so many @values, from that of the section's @cell on. */
static void
reduce_block (const Reducer *self, guint index, const guint8 *values, gsize cell, gsize count)
{
  const GstCudaOpsReduction *reduction = &self->stage->reductions[index];
  const GstCudaOpsSampleType type = self->stage->steps[reduction->values[0]].type;
  const gsize size = gst_cuda_ops_samples[type].size;
  const gboolean adds = reduction->kind < GST_CUDA_OPS_REDUCTION_MIN;
  Lanes staging;
  GstCudaOpsTerms terms = { .n_values = 1, .lane_columns = 1, .staging = staging };
  gfloat narrow;

  if (reduction->origin != GST_CUDA_OPS_NO_STEP) {
    gdouble *origin = self->lanes[self->stage->n_reductions + index];

    if (cell == 0)
      *origin = self->stage->wide ? *(const gdouble *) (gconstpointer) values
                                  : *(const gfloat *) (gconstpointer) values;
    narrow = (gfloat) *origin;
    terms.origin = self->stage->wide ? (gpointer) origin : &narrow;
  }
  for (gsize done = 0; done < count; done += terms.count) {
    const gsize lane = adds ? (cell + done) % LANES : 0;

    terms.values[0] = values + done * size;
    terms.count = adds ? MIN (count - done, LANES - lane) : count;
    self->evaluation->routines[type]->reduction[reduction->kind](self->lanes[index] + lane, &terms);
  }
}

/* The columns before @end of a section that begins at @start, perhaps in an earlier job. */
static void
reduce_cells (const Reducer *self, guint y, gint64 start, gint64 end)
{
  const guint block = self->evaluation->program->block;

  for (gint64 x = MAX (start, 0); x < end; x += block) {
    const gsize count = MIN (end - x, block);
    const gconstpointer *values = gst_cuda_ops_interpreter_run (self->interpreter, y, x, count);

    for (guint i = 0; i < self->stage->n_reductions; i++)
      reduce_block (self, i, values[self->stage->reductions[i].values[0]], x - start, count);
  }
}

void
gst_cuda_ops_reduce_sections (const GstCudaOpsEvaluation *evaluation,
    const GstCudaOpsSectionArguments *run, guint64 first, guint64 end)
{
  const GstCudaOpsStage *stage = evaluation->program->stage;
  const gsize n_numbers = gst_cuda_ops_stage_section_numbers (stage);
  const gsize size = n_numbers * sizeof (Lanes);
  const gint64 columns = (gint64) evaluation->grid.columns;
  g_autoptr (GstCudaOpsInterpreter) interpreter = gst_cuda_ops_interpreter_new (evaluation);
  g_autofree Lanes *spare = g_malloc0 (size);
  Reducer self = { evaluation, stage, interpreter };

  for (guint64 index = first; index < end; index++) {
    const GstCudaOpsSection section =
        gst_cuda_ops_section_at (run->windows, run->first + (gint64) (index / stage->rows));
    const guint y = index % stage->rows;
    gdouble *totals = (gdouble *) at_address (run->totals) + index * n_numbers;

    self.lanes =
        section.end - run->position > columns ? at_address (run->lanes_after + y * size) : spare;
    if (section.start >= run->position)
      clear_lanes (&self);
    else if (self.lanes == spare || run->lanes_before != run->lanes_after)
      memcpy (self.lanes, at_address (run->lanes_before + y * size), size);
    reduce_cells (
        &self, y, section.start - run->position, MIN (section.end - run->position, columns));

    for (guint i = 0; i < n_numbers; i++) {
      totals[i] = i < stage->n_reductions && stage->reductions[i].kind < GST_CUDA_OPS_REDUCTION_MIN
          ? gst_cuda_ops_fold_lanes (self.lanes[i])
          : self.lanes[i][0];
    }
  }
}
