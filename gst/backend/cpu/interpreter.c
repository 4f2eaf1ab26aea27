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

typedef struct {
  const GstCudaOpsBlockProgram *program;
  const GstCudaOpsStage *stage;
  const GstCudaOpsJob *job;
  GstCudaOpsCells cells;

  guint8 *registers;
  gconstpointer *values; /* by step: in its register, or in a frame */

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

static gconstpointer
compute (Interpreter *self, const GstCudaOpsStep *step, gpointer target)
{
  const GstCudaOpsCells *cells = &self->cells;
  gconstpointer args[3];

  for (guint i = 0; i < G_N_ELEMENTS (args); i++)
    args[i] = step->args[i] == GST_CUDA_OPS_NO_STEP ? NULL : self->values[step->args[i]];

  switch (step->kind) {
    case GST_CUDA_OPS_STEP_OP:
      cells->routines->apply[step->op](target, args[0], args[1], args[2], cells->n_chunks);
      return target;
    case GST_CUDA_OPS_STEP_LOAD:
      if (self->prefetches && step->offset == 0 && step->at[0].offset == 0 &&
          gst_cuda_ops_load_is_regular (step)) {
        want_next (self, gst_cuda_ops_cells_source (cells, step),
            (gsize) step->at[0].scale * cells->views[step->index].step);
      }
      return gst_cuda_ops_cells_load (cells, step, args, target);
    case GST_CUDA_OPS_STEP_COORDINATE:
      return gst_cuda_ops_cells_count (cells, step, NULL, target);
    case GST_CUDA_OPS_STEP_LOOKUP:
      return gst_cuda_ops_cells_count (cells, step, self->stage->numbers + step->index, target);
    case GST_CUDA_OPS_STEP_PARAMETER:
      cells->routines->fill (
          target, gst_cuda_ops_job_parameter (self->job, step->index), cells->n_chunks);
      return target;
    default:
      cells->routines->fill (target, step->number, cells->n_chunks);
      return target;
  }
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
    self->values[index] = compute (self, step, output && i + 1 == end ? output : target);
  }
}

/* Where the last step can write its values, if the first store would only copy them there. */
static guint8 *
find_direct_output (Interpreter *self)
{
  const GstCudaOpsStore *store = &self->stage->stores[0];
  const GstCudaOpsEncoding *encoding = &self->stage->views[store->view].encoding;
  guint8 *output = gst_cuda_ops_cells_destination (&self->cells, store);

  if (self->prefetches)
    want_next (self, output, (gsize) store->n_values * gst_cuda_ops_encoding_size (encoding));
  return store->n_values == 1 &&
          store->values[0] == self->program->order[self->stage->n_steps - 1] &&
          gst_cuda_ops_cells_are_values (&self->cells, output, encoding)
      ? output
      : NULL;
}

static void
run_block (Interpreter *self)
{
  self->n_wanted = 0;
  run_steps (self, self->program->n_steady, self->stage->n_steps, find_direct_output (self));

  for (guint i = 0; i < self->stage->n_stores; i++) {
    const GstCudaOpsStore *store = &self->stage->stores[i];
    gconstpointer values[GST_CUDA_OPS_MAX_STORE_VALUES];

    for (guint j = 0; j < store->n_values; j++)
      values[j] = self->values[store->values[j]];
    gst_cuda_ops_cells_store (&self->cells, store, values);
  }
}

static void
set_count (GstCudaOpsCells *cells, guint64 cells_left)
{
  cells->count = MIN (cells_left, BLOCK);
  cells->n_chunks = (cells->count + GST_CUDA_OPS_CHUNK - 1) / GST_CUDA_OPS_CHUNK;
}

void
gst_cuda_ops_interpret (
    const GstCudaOpsEvaluation *evaluation, guint64 first_block, guint64 n_blocks)
{
  const GstCudaOpsBlockProgram *program = evaluation->program;
  const GstCudaOpsStage *stage = program->stage;
  const guint64 width = evaluation->grid.columns,
                per_row = gst_cuda_ops_blocks_per_row (evaluation->grid);
  const gsize value_size = gst_cuda_ops_samples[evaluation->routines->type].size;
  const gsize register_bytes = program->n_registers * value_size * BLOCK;
  g_autofree guint8 *memory =
      g_malloc (register_bytes + gst_cuda_ops_cells_staging_size (stage) + CACHE_LINE);
  g_autofree gconstpointer *values = g_new0 (gconstpointer, stage->n_steps);
  guint8 *registers = memory + (-(guintptr) memory & (CACHE_LINE - 1));
  Interpreter self = { program, stage, evaluation->job,
    { evaluation->routines, stage->views, evaluation->windows, value_size,
        registers + register_bytes, first_block / per_row, first_block % per_row * BLOCK },
    registers, values, width * evaluation->grid.rows >= MIN_PREFETCHED_CELLS };
  GstCudaOpsCells *cells = &self.cells;

  set_count (cells, width);
  run_steps (&self, 0, program->n_steady, NULL);

  while (n_blocks-- > 0) {
    set_count (cells, width - cells->first);
    run_block (&self);
    cells->first += cells->count;
    if (cells->first == width) {
      cells->first = 0;
      cells->row++;
    }
  }
}
