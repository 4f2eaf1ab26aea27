/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes one block after another through a program's instructions. */

#include "interpreter.h"

#include <string.h>

#include "prefetcher.h"
#include "resampler.h"
#include "running-sums.h"
#include "uncached.h"
#include "widths.h"

#define CHUNK GST_CUDA_OPS_CHUNK
#define CACHE_LINE GST_CUDA_OPS_CACHE_LINE
/* A smaller grid is likely to be in cache already. */
#define MIN_PREFETCHED_CELLS (64 * 1024)
/* Short blocks keep all the inputs on their way from memory at once. */
#define UNCACHED_BLOCK 256
#define CARRY_REGISTERS ((guint) sizeof (gdouble))

typedef struct _GstCudaOpsInterpreter {
  const GstCudaOpsBlockProgram *program;
  const GstCudaOpsStage *stage;
  const GstCudaOpsEvaluation *evaluation;
  GstCudaOpsCells cells;

  guint8 *registers;
  gconstpointer *values; /* each in its register, or in a frame; NULL and the spills come before */
  GstCudaOpsCursor *cursors; /* by load */
  GstCudaOpsCursor *store_cursors;
  gboolean stores_directly; /* the first store would only copy the values of the last instruction */

  GstCudaOpsPrefetcher prefetcher;
  GstCudaOpsRowResampler resampler;
  GstCudaOpsRunningSums *sums; /* NULL if it has none */
} Interpreter;

static void
set_count (GstCudaOpsCells *cells, gsize count)
{
  cells->count = count;
  cells->n_chunks = (count + CHUNK - 1) / CHUNK;
}

static gconstpointer
value_of (const gconstpointer *values, GstCudaOpsArgument arg)
{
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (gconstpointer) ((guintptr) values[arg.value] + arg.bytes);
}

static void
load (Interpreter *self, const GstCudaOpsCells *cells, guint index, gpointer target)
{
  const GstCudaOpsInstruction *instruction = &self->program->instructions[index];
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const GstCudaOpsCursor *cursor = &self->cursors[instruction->routine];
  gconstpointer args[G_N_ELEMENTS (step->at)];

  for (guint i = 0; i < G_N_ELEMENTS (args); i++)
    args[i] = value_of (self->values, instruction->args[i]);
  if (gst_cuda_ops_step_resamples (step)) {
    gst_cuda_ops_row_resampler_load (&self->resampler, cells, self->stage, self->evaluation->taps,
        step, args, instruction->level_args, target);
  } else {
    gst_cuda_ops_cells_load (cells, step, cursor, args, instruction->level_args, target);
  }
}

static guint8 *
register_at (const Interpreter *self, guint index)
{
  return self->registers + index * self->program->register_bytes;
}

/* A register after those of the program. */
static guint8 *
carry_of (const Interpreter *self, guint store)
{
  return register_at (self, self->program->n_registers + store * CARRY_REGISTERS);
}

/* A value is a sample of its own type. Floats store words and bytes, and words store floats. */
static void
cast (const Interpreter *self, guint index, gpointer target, gsize n_chunks)
{
  const GstCudaOpsInstruction *instruction = &self->program->instructions[index];
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const GstCudaOpsRoutines *const *routines = self->cells.routines;
  const GstCudaOpsRoutines *bytes = routines[GST_CUDA_OPS_UINT8];
  const GstCudaOpsEncoding from = { self->program->instructions[instruction->args[0].value].type };
  const GstCudaOpsEncoding to = { instruction->type };
  const gconstpointer values = value_of (self->values, instruction->args[0]);
  const gboolean is_signed = from.type == GST_CUDA_OPS_INT16;

  if (gst_cuda_ops_type_is_short (from.type) && to.type == GST_CUDA_OPS_UINT8) {
    const GstCudaOpsChainTerm terms[] = { { { values }, .factor = 1 },
      { .factor = instruction->routine, TRUE, is_signed } };

    bytes->chain[GST_CUDA_OPS_CHAIN_SHORTS](target, terms, G_N_ELEMENTS (terms), n_chunks);
  } else if (gst_cuda_ops_type_is_short (from.type)) {
    bytes->shorts_to_floats (target, values, is_signed, instruction->routine, n_chunks);
  } else if (from.type == GST_CUDA_OPS_UINT32) {
    routines[to.type]->unpack (target, values, step->offset, step->index, n_chunks);
  } else if (!gst_cuda_ops_samples[to.type].is_float || from.type == GST_CUDA_OPS_INT64) {
    routines[from.type]->store[to.type](target, values, n_chunks * CHUNK, &to);
  } else {
    routines[to.type]->load[from.type](target, values, n_chunks * CHUNK, &from);
  }
}

static void
run_chain (
    const Interpreter *self, const GstCudaOpsInstruction *chain, gpointer target, gsize n_chunks)
{
  GstCudaOpsChainTerm terms[GST_CUDA_OPS_MAX_CHAIN_TERMS];
  guint count = 0;

  for (const GstCudaOpsArgument *args = chain->args; args < chain->args + chain->n_args;
       args += 3, count++) {
    const gfloat *weight = value_of (self->values, args[0]);

    terms[count] = chain->terms[count];
    terms[count].values[0] = value_of (self->values, args[1]);
    terms[count].values[1] = value_of (self->values, args[2]);
    if (weight)
      terms[count].weight = *weight;
  }
  if (chain->running_sum)
    gst_cuda_ops_running_sums_add (self->sums, &self->cells, chain, terms, target);
  else
    self->cells.routines[GST_CUDA_OPS_UINT8]->chain[chain->routine](target, terms, count, n_chunks);
}

/* Gives the places beyond the row the values of its ends. */
static void
mend (const Interpreter *self, const GstCudaOpsInstruction *instruction, guint8 *values)
{
  const gint64 size = gst_cuda_ops_samples[instruction->type].size, column = instruction->mends;
  const gint64 start = -(gint64) self->cells.first;
  const gint64 end = start + (gint64) (self->evaluation->grid.columns * self->program->lanes);
  const gint64 before = instruction->low - start,
               after = (gint64) self->cells.count + instruction->high - end;

  if (before < 0)
    gst_cuda_ops_repeat_column (
        values + (start - instruction->origin) * size, size, column, before);
  if (after > 0)
    gst_cuda_ops_repeat_column (values + (end - instruction->origin) * size, size, column, after);
}

static void
run_network (const Interpreter *self, guint index, gsize n_chunks)
{
  const GstCudaOpsInstruction *all = self->program->instructions, *network = &all[index];

  self->cells.routines[network->type]->network[network->type](
      self->values, network->moves, network->n_moves, n_chunks);
  for (guint i = index - network->routine; i < index; i++) {
    if (all[i].mends)
      mend (self, &all[i], register_at (self, all[i].target));
  }
}

static void
choose (
    const Interpreter *self, const GstCudaOpsInstruction *instruction, gpointer target, gsize count)
{
  const GstCudaOpsArgument *args = instruction->args;
  const gconstpointer condition = value_of (self->values, args[0]);
  const gboolean holds = self->program->instructions[args[0].value].type == GST_CUDA_OPS_FLOAT32
      ? *(const gfloat *) condition != 0
      : *(const gdouble *) condition != 0;

  memcpy (target, value_of (self->values, args[holds ? 1 : 2]),
      count * gst_cuda_ops_samples[instruction->type].size);
}

static void
fill_words (guint64 *words, guint64 word, gsize count)
{
  for (gsize i = 0; i < count; i++)
    words[i] = word;
}

/* Returns where the values of the instruction at @index are: in @target, unless they were
 * elsewhere. */
static __attribute__ ((noinline)) gconstpointer
run_step (Interpreter *self, guint index, gpointer target)
{
  const GstCudaOpsInstruction *instruction = &self->program->instructions[index];
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const GstCudaOpsRoutines *routines = self->cells.routines[step->type];
  GstCudaOpsCells cells = self->cells;

  if (instruction->single)
    set_count (&cells, 1);
  else if (instruction->extra_chunks > 0)
    set_count (&cells, (cells.n_chunks + instruction->extra_chunks) * CHUNK);
  if (step->kind == GST_CUDA_OPS_STEP_LOAD && instruction->high > instruction->low)
    cells.count = self->cells.count + instruction->high - instruction->origin;

  if (step->kind == GST_CUDA_OPS_STEP_CARRY && cells.turn > 0)
    return carry_of (self, step->index);
  if (step->kind == GST_CUDA_OPS_STEP_LOAD)
    load (self, &cells, index, target);
  else if (gst_cuda_ops_step_is_word (step))
    fill_words (target, step->word, cells.n_chunks * CHUNK);
  else if (step->kind == GST_CUDA_OPS_STEP_COORDINATE)
    gst_cuda_ops_cells_count (&cells, step, NULL, target);
  else if (step->kind == GST_CUDA_OPS_STEP_LOOKUP)
    gst_cuda_ops_cells_count (&cells, step, self->stage->numbers + step->index, target);
  else if (step->kind == GST_CUDA_OPS_STEP_PARAMETER)
    routines->fill (target, self->evaluation->parameters[step->index], cells.n_chunks);
  else if (step->kind == GST_CUDA_OPS_STEP_CROP)
    routines->fill (target, self->evaluation->crop[step->index], cells.n_chunks);
  else if (step->kind == GST_CUDA_OPS_STEP_STATISTIC)
    routines->fill (target, self->evaluation->statistics[step->index], cells.n_chunks);
  else
    routines->fill (target, step->number, cells.n_chunks);
  return target;
}

static gboolean
is_load (const GstCudaOpsInstruction *instruction)
{
  return instruction->kind == GST_CUDA_OPS_INSTRUCTION_LOAD;
}

/* Returns where its values are. */
static __attribute__ ((noinline)) gconstpointer
run_other (Interpreter *self, guint index, gpointer target, gsize n_chunks)
{
  const GstCudaOpsInstruction *instruction = &self->program->instructions[index];

  switch (instruction->kind) {
    case GST_CUDA_OPS_INSTRUCTION_CHOOSE:
      choose (self, instruction, target, n_chunks * CHUNK);
      return target;
    case GST_CUDA_OPS_INSTRUCTION_MERGE:
      self->cells.routines[GST_CUDA_OPS_FLOAT32]->movers->merge (target,
          value_of (self->values, instruction->args[0]),
          value_of (self->values, instruction->args[1]), instruction->mask,
          n_chunks * CHUNK * gst_cuda_ops_samples[instruction->type].size);
      return target;
    case GST_CUDA_OPS_INSTRUCTION_CAST:
      cast (self, index, target, n_chunks);
      return target;
    case GST_CUDA_OPS_INSTRUCTION_ALIAS:
      return value_of (self->values, instruction->args[0]);
    default:
      return run_step (self, index, target);
  }
}

/* Runs the instructions from @first up to @end. The last one's values go to @output if that is
 * given. Each load that waits for another here holds up a whole pass, hence the copies. */
static void
run_instructions (Interpreter *self, guint first, guint end, guint8 *output)
{
  const GstCudaOpsInstruction *instruction = &self->program->instructions[first];
  const GstCudaOpsRoutines *const *routines = self->cells.routines;
  const gsize block_chunks = self->cells.n_chunks, register_bytes = self->program->register_bytes;
  gconstpointer *values = self->values;
  guint8 *registers = self->registers;

  for (guint i = first; i < end; i++, instruction++) {
    const GstCudaOpsArgument *args = instruction->args;
    const gsize n_chunks = instruction->single ? 1 : block_chunks + instruction->extra_chunks;
    guint8 *target;

    if (is_load (instruction) &&
        (values[i] = gst_cuda_ops_cursor_values (
             &self->cursors[instruction->routine], self->cells.first, n_chunks)))
      continue;
    values[i] = target =
        output && i + 1 == end ? output : registers + instruction->target * register_bytes;
    if (instruction->kind == GST_CUDA_OPS_INSTRUCTION_RESERVE)
      continue;
    if (self->prefetcher.n_left > 0 && !is_load (instruction))
      gst_cuda_ops_prefetcher_ask (&self->prefetcher, &self->cells);
    if (instruction->kind == GST_CUDA_OPS_INSTRUCTION_APPLY) {
      routines[instruction->type]->apply[instruction->routine](target, value_of (values, args[0]),
          value_of (values, args[1]), value_of (values, args[2]), n_chunks);
    } else if (instruction->kind == GST_CUDA_OPS_INSTRUCTION_CHAIN) {
      run_chain (self, instruction, target, n_chunks);
    } else if (instruction->kind == GST_CUDA_OPS_INSTRUCTION_NETWORK) {
      run_network (self, i, n_chunks);
    } else {
      values[i] = run_other (self, i, target, n_chunks);
    }
    if (instruction->mends)
      mend (self, instruction, target);
  }
}

static gboolean
stores_directly (const Interpreter *self)
{
  const GstCudaOpsStage *stage = self->stage;
  const guint last = stage->n_steps - 1;

  return stage->n_stores > 0 && stage->stores->values[0] == last &&
      self->program->instructions[last].extra_chunks == 0 &&
      gst_cuda_ops_cursor_has_values (self->store_cursors,
          &stage->views[stage->stores->view].encoding, stage->steps[last].type);
}

/* Where the last step can write its values, if the first store would only copy them there. */
static guint8 *
find_direct_output (Interpreter *self)
{
  const GstCudaOpsCursor *cursor = self->store_cursors;

  return self->stores_directly && self->cells.count % CHUNK == 0 &&
          (cursor->start & (cursor->cell_bytes - 1)) == 0
      ? gst_cuda_ops_cells_locate (&self->cells, cursor)
      : NULL;
}

static void
start_row (Interpreter *self, guint row)
{
  const GstCudaOpsBlockProgram *program = self->program;
  const GstCudaOpsStage *stage = self->stage;
  const gboolean follows = row == self->cells.row + 1;

  self->cells.row = row;
  for (guint i = 0; i < program->n_loads; i++) {
    if (!follows || !gst_cuda_ops_cursor_advance (&self->cursors[i], row))
      gst_cuda_ops_cells_seek_load (
          &self->cells, &stage->steps[program->loads[i]], &self->cursors[i]);
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    if (!follows || !gst_cuda_ops_cursor_advance (&self->store_cursors[i], row))
      self->store_cursors[i] = gst_cuda_ops_cells_seek_store (&self->cells, &stage->stores[i]);
  }
}

static void
go_to (Interpreter *self, guint row, guint64 first, gsize count)
{
  if (row != self->cells.row)
    start_row (self, row);
  self->cells.first = first * self->program->lanes;
  set_count (&self->cells, count * self->program->lanes);
  gst_cuda_ops_prefetcher_start_block (&self->prefetcher);
}

static void
run_loop (Interpreter *self)
{
  GstCudaOpsCells *cells = &self->cells;

  for (cells->turn = 0; cells->turn < self->stage->turns; cells->turn++) {
    for (guint i = 0; cells->turn > 0 && i < self->stage->n_stores; i++) {
      const guint step = self->stage->stores[i].values[0];

      memcpy (carry_of (self, i), self->values[step],
          cells->n_chunks * CHUNK * gst_cuda_ops_samples[self->stage->steps[step].type].size);
    }
    run_instructions (self, self->program->n_steady, self->stage->n_steps, NULL);
  }
}

const gconstpointer *
gst_cuda_ops_interpreter_run (GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count)
{
  const GstCudaOpsStage *stage = self->stage;
  guint8 *output = NULL;

  go_to (self, row, first, count);
  if (stage->turns > 0) {
    run_loop (self);
  } else {
    output = stage->n_stores ? find_direct_output (self) : NULL;
    run_instructions (self, self->program->n_steady, stage->n_steps, output);
  }

  for (guint i = output && output == self->values[stage->n_steps - 1]; i < stage->n_stores; i++) {
    const GstCudaOpsStore *store = &stage->stores[i];
    gconstpointer values[GST_CUDA_OPS_MAX_STORE_VALUES];

    for (guint j = 0; j < store->n_values; j++)
      values[j] = self->values[store->values[j]];
    gst_cuda_ops_cells_store (&self->cells, store, &self->store_cursors[i], values);
  }
  return self->values;
}

gboolean
gst_cuda_ops_interpreter_run_in_memory (
    GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count)
{
  guint8 *output;

  if (!self->program->is_one_pass)
    return FALSE;
  go_to (self, row, first, count);
  for (guint i = 0; i < self->program->n_loads; i++) {
    if (!gst_cuda_ops_cursor_values (&self->cursors[i], self->cells.first, self->cells.n_chunks))
      return FALSE;
  }
  output = find_direct_output (self);
  if (output)
    run_instructions (self, 0, self->stage->n_steps, output);
  return output != NULL;
}

/* The store goes to a block of its own, which is then copied. */
static void
run_block_uncached (Interpreter *self, guint row, guint64 first, gsize count)
{
  guint8 block[UNCACHED_BLOCK * sizeof (gdouble)] __attribute__ ((aligned (CACHE_LINE)));
  GstCudaOpsCursor *cursor = &self->store_cursors[0];
  guintptr detour;
  guint8 *to;

  go_to (self, row, first, count);
  to = gst_cuda_ops_cells_locate (&self->cells, cursor);
  if (!to)
    return;

  detour = (guintptr) block - (guintptr) to;
  cursor->start += detour;
  gst_cuda_ops_interpreter_run (self, row, first, count);
  cursor->start -= detour;
  gst_cuda_ops_copy_uncached (to, block, count * cursor->cell_bytes);
}

void
gst_cuda_ops_interpreter_run_uncached (
    GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count)
{
  const gsize block = MIN (self->program->block, UNCACHED_BLOCK);

  for (gsize done = 0; done < count; done += block)
    run_block_uncached (self, row, first + done, MIN (count - done, block));
  gst_cuda_ops_finish_uncached ();
}

/* All of it is one allocation, since small jobs come by the hundred thousand. */
GstCudaOpsInterpreter *
gst_cuda_ops_interpreter_new (const GstCudaOpsEvaluation *evaluation)
{
  const GstCudaOpsBlockProgram *program = evaluation->program;
  const GstCudaOpsStage *stage = program->stage;
  const gsize register_bytes =
      (program->n_registers + (stage->turns > 0 ? stage->n_stores * CARRY_REGISTERS : 0)) *
      program->register_bytes;
  const gsize n_cursors = program->n_loads + stage->n_stores;
  Interpreter *self = g_malloc (sizeof *self + n_cursors * sizeof (GstCudaOpsCursor) +
      (2 + stage->n_steps) * sizeof (gconstpointer) + CACHE_LINE + register_bytes +
      MAX (gst_cuda_ops_cells_staging_size (stage),
          (gsize) program->n_spills * GST_CUDA_OPS_SPILL_BYTES));
  GstCudaOpsCursor *cursors = (gpointer) (self + 1);
  gconstpointer *values = (gconstpointer *) (cursors + n_cursors) + 2;
  guint8 *rest = (gpointer) (values + stage->n_steps),
         *registers = rest + (-(guintptr) rest & (CACHE_LINE - 1));

  *self = (Interpreter){ program, stage, evaluation,
    { evaluation->routines, stage->steps, stage->views, evaluation->windows,
        registers + register_bytes, evaluation->grid.rows, evaluation->origin, program->lanes > 1,
        evaluation->rings },
    registers, values, cursors, cursors + program->n_loads };
  if (program->n_running_sums > 0)
    self->sums = gst_cuda_ops_running_sums_new (program, evaluation->grid.columns);
  values[-1] = NULL;
  values[GST_CUDA_OPS_SPILLED] = self->cells.staging;
  for (guint i = 0; i < program->n_loads; i++) {
    cursors[i] = gst_cuda_ops_cells_open_load (&self->cells, &stage->steps[program->loads[i]],
        program->instructions[program->loads[i]].overruns);
  }
  start_row (self, 0);
  self->stores_directly = stores_directly (self);
  set_count (&self->cells, MIN (evaluation->grid.columns, program->block) * program->lanes);
  run_instructions (self, 0, program->n_steady, NULL);
  if (evaluation->grid.columns * evaluation->grid.rows >= MIN_PREFETCHED_CELLS)
    gst_cuda_ops_prefetcher_init (
        &self->prefetcher, program, &self->cells, cursors, evaluation->grid.columns);
  return self;
}

void
gst_cuda_ops_interpreter_free (GstCudaOpsInterpreter *self)
{
  gst_cuda_ops_row_resampler_clear (&self->resampler);
  g_clear_pointer (&self->sums, gst_cuda_ops_running_sums_free);
  g_free (self);
}
