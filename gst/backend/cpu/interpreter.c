/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes one block after another through a program's steps. */

#include "interpreter.h"

#define BLOCK GST_CUDA_OPS_BLOCK
#define CACHE_LINE GST_CUDA_OPS_CACHE_LINE
/* A smaller grid is likely to be in cache already. */
#define MIN_PREFETCHED_CELLS (64 * 1024)
#define MAX_PREFETCHES 8

typedef struct {
  const guint8 *start;
  gsize size;
} Prefetch;

typedef struct _GstCudaOpsInterpreter {
  const GstCudaOpsBlockProgram *program;
  const GstCudaOpsStage *stage;
  const GstCudaOpsEvaluation *evaluation;
  GstCudaOpsCells cells;

  guint8 *registers;
  gconstpointer *values; /* by step: in its register, or in a frame */
  GstCudaOpsCursor *cursors; /* by step for the loads, and then by store */

  /* Parts of the next block. Memory would otherwise stand idle during the steps that work on
   * registers alone, so each of those asks for one. */
  gboolean prefetches;
  Prefetch wanted[MAX_PREFETCHES];
  guint n_wanted;
} Interpreter;

/* Notes the block that follows the one at @start, whose cells take @cell_bytes. */
static void
want_next (Interpreter *self, const guint8 *start, gsize cell_bytes)
{
  if (start && self->n_wanted < MAX_PREFETCHES && cell_bytes <= CACHE_LINE)
    self->wanted[self->n_wanted++] = (Prefetch){ start, BLOCK * cell_bytes };
}

static void
prefetch (Interpreter *self)
{
  const Prefetch *next = &self->wanted[--self->n_wanted];

  for (gsize at = next->size; at < 2 * next->size; at += CACHE_LINE)
    __builtin_prefetch (
        (gconstpointer) ((guintptr) next->start + at)); /* NOLINT(performance-no-int-to-ptr) */
}

/* Samples that are already values are used where they lie. */
static gconstpointer
load (Interpreter *self, guint index, const gconstpointer *args, gpointer target)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const GstCudaOpsCursor *cursor = &self->cursors[index];
  const guint8 *samples = gst_cuda_ops_cells_locate (&self->cells, cursor);

  if (self->prefetches && step->offset == 0 && step->at[0].offset == 0)
    want_next (self, samples, cursor->cell_bytes);
  if (samples &&
      gst_cuda_ops_cells_are_values (
          &self->cells, cursor, &self->stage->views[step->index].encoding))
    return samples;
  gst_cuda_ops_cells_load (
      &self->cells, step, cursor, args, self->program->level_args[index], target);
  return target;
}

/* Returns where the values of the step at @index are: in @target, unless they were elsewhere. */
static gconstpointer
compute (Interpreter *self, guint index, gpointer target)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const GstCudaOpsCells *cells = &self->cells;
  gconstpointer args[3];

  for (guint i = 0; i < G_N_ELEMENTS (args); i++)
    args[i] = step->args[i] == GST_CUDA_OPS_NO_STEP ? NULL : self->values[step->args[i]];

  if (step->kind == GST_CUDA_OPS_STEP_OP)
    cells->routines->apply[step->op](target, args[0], args[1], args[2], cells->n_chunks);
  else if (step->kind == GST_CUDA_OPS_STEP_LOAD)
    return load (self, index, args, target);
  else if (step->kind == GST_CUDA_OPS_STEP_COORDINATE)
    gst_cuda_ops_cells_count (cells, step, NULL, target);
  else if (step->kind == GST_CUDA_OPS_STEP_LOOKUP)
    gst_cuda_ops_cells_count (cells, step, self->stage->numbers + step->index, target);
  else if (step->kind == GST_CUDA_OPS_STEP_PARAMETER)
    cells->routines->fill (
        target, gst_cuda_ops_job_parameter (self->evaluation->job, step->index), cells->n_chunks);
  else if (step->kind == GST_CUDA_OPS_STEP_STATISTIC)
    cells->routines->fill (target, self->evaluation->statistics[step->index], cells->n_chunks);
  else
    cells->routines->fill (target, step->number, cells->n_chunks);
  return target;
}

/* Runs the steps from @first up to @end. The last one's values go to @output if that is given. */
static void
run_steps (Interpreter *self, guint first, guint end, guint8 *output)
{
  for (guint i = first; i < end; i++) {
    const guint index = self->program->order[i];
    const GstCudaOpsStep *step = &self->stage->steps[index];
    guint8 *target =
        self->registers + self->program->registers[index] * self->cells.value_size * BLOCK;

    if (self->n_wanted > 0 && step->kind == GST_CUDA_OPS_STEP_OP && i + 1 < end)
      prefetch (self);
    self->values[index] = compute (self, index, output && i + 1 == end ? output : target);
  }
}

/* Where the last step can write its values, if the first store would only copy them there. */
static guint8 *
find_direct_output (Interpreter *self)
{
  const GstCudaOpsStore *store = &self->stage->stores[0];
  const GstCudaOpsEncoding *encoding = &self->stage->views[store->view].encoding;
  const GstCudaOpsCursor *cursor = &self->cursors[self->stage->n_steps];
  guint8 *output = gst_cuda_ops_cells_locate (&self->cells, cursor);

  if (self->prefetches)
    want_next (self, output, cursor->cell_bytes);
  return store->values[0] == self->program->order[self->stage->n_steps - 1] &&
          gst_cuda_ops_cells_are_values (&self->cells, cursor, encoding)
      ? output
      : NULL;
}

static void
start_row (Interpreter *self, guint row)
{
  const GstCudaOpsStage *stage = self->stage;

  self->cells.row = row;
  for (guint i = 0; i < stage->n_steps; i++) {
    if (stage->steps[i].kind == GST_CUDA_OPS_STEP_LOAD)
      self->cursors[i] = gst_cuda_ops_cells_seek_load (&self->cells, &stage->steps[i]);
  }
  for (guint i = 0; i < stage->n_stores; i++)
    self->cursors[stage->n_steps + i] =
        gst_cuda_ops_cells_seek_store (&self->cells, &stage->stores[i]);
}

static void
set_count (GstCudaOpsCells *cells, gsize count)
{
  cells->count = count;
  cells->n_chunks = (count + GST_CUDA_OPS_CHUNK - 1) / GST_CUDA_OPS_CHUNK;
}

static void
go_to (Interpreter *self, guint row, guint64 first, gsize count)
{
  if (row != self->cells.row)
    start_row (self, row);
  self->cells.first = first;
  set_count (&self->cells, count);
  self->n_wanted = 0;
}

const gconstpointer *
gst_cuda_ops_interpreter_run (GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count)
{
  const GstCudaOpsStage *stage = self->stage;

  go_to (self, row, first, count);
  run_steps (self, self->program->n_steady, stage->n_steps,
      stage->n_stores ? find_direct_output (self) : NULL);

  for (guint i = 0; i < stage->n_stores; i++) {
    const GstCudaOpsStore *store = &stage->stores[i];
    gconstpointer values[GST_CUDA_OPS_MAX_STORE_VALUES];

    for (guint j = 0; j < store->n_values; j++)
      values[j] = self->values[store->values[j]];
    gst_cuda_ops_cells_store (&self->cells, store, &self->cursors[stage->n_steps + i], values);
  }
  return self->values;
}

gboolean
gst_cuda_ops_interpreter_run_in_memory (
    GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count)
{
  const GstCudaOpsStage *stage = self->stage;
  const guint last = stage->n_steps - 1;
  guint8 *output;

  if (stage->n_stores != 1 || self->program->n_steady > 0 ||
      stage->steps[last].kind != GST_CUDA_OPS_STEP_OP)
    return FALSE;
  go_to (self, row, first, count);
  for (guint i = 0; i < last; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    if (step->kind != GST_CUDA_OPS_STEP_LOAD ||
        !gst_cuda_ops_cells_locate (&self->cells, &self->cursors[i]) ||
        !gst_cuda_ops_cells_are_values (
            &self->cells, &self->cursors[i], &stage->views[step->index].encoding))
      return FALSE;
  }
  output = find_direct_output (self);
  if (output)
    run_steps (self, 0, stage->n_steps, output);
  return output != NULL;
}

/* All of it is one allocation, since small jobs come by the hundred thousand. */
GstCudaOpsInterpreter *
gst_cuda_ops_interpreter_new (const GstCudaOpsEvaluation *evaluation)
{
  const GstCudaOpsBlockProgram *program = evaluation->program;
  const GstCudaOpsStage *stage = program->stage;
  const gsize value_size = gst_cuda_ops_samples[evaluation->routines->type].size;
  const gsize register_bytes = program->n_registers * value_size * BLOCK;
  const gsize n_cursors = stage->n_steps + stage->n_stores;
  Interpreter *self = g_malloc (sizeof *self + n_cursors * sizeof (GstCudaOpsCursor) +
      stage->n_steps * sizeof (gconstpointer) + CACHE_LINE + register_bytes +
      gst_cuda_ops_cells_staging_size (stage));
  GstCudaOpsCursor *cursors = (gpointer) (self + 1);
  gconstpointer *values = (gpointer) (cursors + n_cursors);
  guint8 *rest = (gpointer) (values + stage->n_steps),
         *registers = rest + (-(guintptr) rest & (CACHE_LINE - 1));

  *self = (Interpreter){ program, stage, evaluation,
    { evaluation->routines, stage->views, evaluation->windows, value_size,
        registers + register_bytes },
    registers, values, cursors,
    evaluation->grid.columns * evaluation->grid.rows >= MIN_PREFETCHED_CELLS };
  start_row (self, 0);
  set_count (&self->cells, MIN (evaluation->grid.columns, BLOCK));
  run_steps (self, 0, program->n_steady, NULL);
  return self;
}

void
gst_cuda_ops_interpreter_free (GstCudaOpsInterpreter *self)
{
  g_free (self);
}
