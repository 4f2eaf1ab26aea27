/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the instruction set, and shares a stage's blocks among the cores. */

#include "evaluator.h"

#include "gst/backend/sections.h"
#include "gst/memory/workers.h"
#include "gst/plan/floatmode.h"
#include "sections.h"
#include "totals.h"
#include "uncached.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* A task is worth waking a thread for when it has about this many cells times steps. */
#define TASK_WORK (256 * 1024)
/* Every task computes the steady steps again. */
#define MIN_TASK_BLOCKS 16
/* A stage that walks more memory pushes its own result out of the cache. */
#define MAX_CACHED_BYTES (32 << 20)
/* A strip has so many times the rows that it shares, which also leaves room for its rings. */
#define STRIP_OVERLAPS 4

struct _GstCudaOpsEvaluator {
  GstCudaOpsBlockProgram *program;
  const GstCudaOpsRoutines *const *routines;
  guint8 *lanes; /* of a section that is cut, and room for a copy; or NULL */
};

/* A stage, for one item of a job. */
typedef struct {
  GstCudaOpsEvaluation evaluation;
  GstCudaOpsWindow windows[GST_CUDA_OPS_MAX_STAGE_VIEWS];
  gdouble parameters[GST_CUDA_OPS_MAX_STAGE_PARAMETERS];
  GArray *crop_taps; /* or NULL */
} Binding;

static void
binding_clear (Binding *self)
{
  g_clear_pointer (&self->crop_taps, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Binding, binding_clear)

typedef struct {
  const GstCudaOpsJob *job;
  const GstCudaOpsStorage *storages;
  guint index;
  gdouble *statistics;
} Item;

/* The parts are groups of lanes or rows of sections if the stage reduces, and else blocks. */
typedef struct {
  const GstCudaOpsEvaluation *evaluation;
  GstCudaOpsTotals *totals;
  GstCudaOpsSectionArguments sections;
  guint64 n_parts, task_parts;
} Tasks;

#define TABLES(narrow, wide, isa) \
  { \
    [GST_CUDA_OPS_FLOAT32] = &gst_cuda_ops_routines_##narrow, \
    [GST_CUDA_OPS_FLOAT64] = &gst_cuda_ops_routines_##wide, \
    [GST_CUDA_OPS_INT64] = &gst_cuda_ops_routines_##isa##_words, \
    [GST_CUDA_OPS_UINT8] = &gst_cuda_ops_routines_##isa##_bytes, \
    [GST_CUDA_OPS_UINT16] = &gst_cuda_ops_routines_##isa##_bytes, \
  }

/* By instruction set, and by the type of a step. */
static const GstCudaOpsRoutines *const routines[][GST_CUDA_OPS_N_SAMPLE_TYPES] = {
  TABLES (baseline_32, baseline_64, baseline),
#ifdef __x86_64__
  TABLES (avx2_32, avx2_64, avx2),
  TABLES (avx512_32, avx2_64, avx512),
#endif
};

static gpointer
detect_isa (gpointer unused)
{
#ifdef __x86_64__
  guint eax, ebx, ecx, edx;

  /* __builtin_cpu_supports() knows F16C only from gcc 11 on. */
  if (__builtin_cpu_supports ("avx2") && __get_cpuid (1, &eax, &ebx, &ecx, &edx) &&
      (ecx & bit_F16C) && (ecx & bit_FMA)) {
    /* Processors from before VBMI slow their clock for the widest vectors. */
    const gboolean widest = __builtin_cpu_supports ("avx512vbmi") &&
        __builtin_cpu_supports ("avx512bw") && __builtin_cpu_supports ("avx512dq") &&
        __builtin_cpu_supports ("avx512vl");

    return GUINT_TO_POINTER (widest ? GST_CUDA_OPS_ISA_AVX512 : GST_CUDA_OPS_ISA_AVX2);
  }
#endif
  return GUINT_TO_POINTER (GST_CUDA_OPS_ISA_BASELINE);
}

GstCudaOpsIsa
gst_cuda_ops_best_isa (void)
{
  static GOnce isa = G_ONCE_INIT;

  return GPOINTER_TO_UINT (g_once (&isa, detect_isa, NULL));
}

GstCudaOpsEvaluator *
gst_cuda_ops_evaluator_new (const GstCudaOpsStage *stage, GstCudaOpsIsa isa)
{
  GstCudaOpsEvaluator *self = g_new (GstCudaOpsEvaluator, 1);

  *self = (GstCudaOpsEvaluator){ gst_cuda_ops_block_program_new (stage), routines[isa] };
  if (gst_cuda_ops_stage_has_sections (stage))
    self->lanes = g_malloc0_n (2, gst_cuda_ops_section_lanes_size (stage));
  return self;
}

void
gst_cuda_ops_evaluator_free (GstCudaOpsEvaluator *self)
{
  gst_cuda_ops_block_program_free (self->program);
  g_free (self->lanes);
  g_free (self);
}

/* The steps of one cell, where a resize counts a step for each few samples that it takes. */
static guint64
work_of (const GstCudaOpsStage *stage)
{
  guint64 work = stage->n_steps;

  for (guint i = 0; i < stage->n_taps; i++)
    work += stage->taps[i].size / stage->taps[i].n_spans / sizeof (gfloat);
  return work * MAX (stage->turns, 1);
}

static guint64
blocks_per_row (GstCudaOpsGrid grid, guint block)
{
  return (grid.columns + block - 1) / block;
}

static void
run_cells (GstCudaOpsInterpreter *interpreter, guint block, gboolean uncached, guint y, guint64 x,
    guint64 right)
{
  const guint64 whole = GST_ROUND_DOWN_N (right - x, GST_CUDA_OPS_CHUNK);

  if (whole > 0 && gst_cuda_ops_interpreter_run_in_memory (interpreter, y, x, whole))
    x += whole;
  if (uncached)
    gst_cuda_ops_interpreter_run_uncached (interpreter, y, x, right - x);
  for (; !uncached && x < right; x += block)
    gst_cuda_ops_interpreter_run (interpreter, y, x, MIN (right - x, block));
}

/* Moves @x to the next cell before @right that the stage is to run for, and returns where the run
 * of such cells ends. */
static guint64
find_run (const GstCudaOpsEvaluation *evaluation, guint y, guint64 *x, guint64 right)
{
  const GstCudaOpsStage *stage = evaluation->program->stage;
  const GstCudaOpsWindow *guard;
  const guint8 *row;
  guint64 end;

  if (!stage->has_guard)
    return right;
  guard = &evaluation->windows[stage->n_views - 1];
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  row = (const guint8 *) (guintptr) guard->address + y / GST_CUDA_OPS_GUARD_ROWS * guard->stride;
  while (*x < right && !row[*x / GST_CUDA_OPS_GUARD_COLUMNS])
    *x = GST_ROUND_UP_N (*x + 1, (guint64) GST_CUDA_OPS_GUARD_COLUMNS);
  for (end = *x; end < right && row[end / GST_CUDA_OPS_GUARD_COLUMNS];)
    end = GST_ROUND_UP_N (end + 1, (guint64) GST_CUDA_OPS_GUARD_COLUMNS);
  return MIN (end, right);
}

/* Narrower samples take longer to convert than to move. */
static gboolean
stores_uncached (const GstCudaOpsBlockProgram *program, GstCudaOpsGrid grid)
{
  const GstCudaOpsStage *stage = program->stage;
  const GstCudaOpsStore *store = stage->stores;
  guint64 cell_bytes = 0;

  if (!GST_CUDA_OPS_HAS_UNCACHED_STORES || grid.rows > 1 || program->lanes > 1 ||
      stage->n_stores != 1 || store->n_values != 1 || store->tallies ||
      gst_cuda_ops_encoding_size (&stage->views[store->view].encoding) < sizeof (gfloat))
    return FALSE;
  for (guint i = 0; i < stage->n_views; i++)
    cell_bytes += stage->views[i].step;
  return cell_bytes * grid.columns > MAX_CACHED_BYTES;
}

static void
run_blocks (const GstCudaOpsEvaluation *evaluation, guint64 first, guint64 end)
{
  g_autoptr (GstCudaOpsInterpreter) interpreter = NULL;
  const gboolean uncached = stores_uncached (evaluation->program, evaluation->grid);
  const guint block = evaluation->program->block;
  const guint64 width = evaluation->grid.columns,
                per_row = blocks_per_row (evaluation->grid, block);

  for (guint64 n_blocks; first < end; first += n_blocks) {
    const guint y = first / per_row;
    guint64 x = first % per_row * block, right;

    n_blocks = MIN (end - first, per_row - first % per_row);
    right = MIN (x + n_blocks * block, width);
    for (guint64 stop; (stop = find_run (evaluation, y, &x, right)) > x; x = stop) {
      if (!interpreter)
        interpreter = gst_cuda_ops_interpreter_new (evaluation);
      run_cells (interpreter, block, uncached, y, x, stop);
    }
  }
}

static void
run_task (gsize index, gpointer user_data)
{
  const Tasks *tasks = user_data;
  const guint64 first = index * tasks->task_parts,
                end = MIN (first + tasks->task_parts, tasks->n_parts);
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  if (tasks->totals)
    gst_cuda_ops_totals_add_groups (tasks->totals, first, end);
  else if (tasks->sections.count > 0)
    gst_cuda_ops_reduce_sections (tasks->evaluation, &tasks->sections, first, end);
  else
    run_blocks (tasks->evaluation, first, end);
  gst_cuda_ops_float_mode_leave (&mode);
}

/* Rows that adjoin are walked as one, up to @longest_row bytes. */
static void
bind_stage (
    Binding *self, const GstCudaOpsEvaluator *evaluator, const Item *item, guint64 longest_row)
{
  const GstCudaOpsStage *stage = evaluator->program->stage;
  const GstCudaOpsJob *job = item->job;

  self->crop_taps = gst_cuda_ops_job_crop_taps (job, stage, item->index);
  self->evaluation = (GstCudaOpsEvaluation){ evaluator->program, evaluator->routines,
    self->parameters, self->windows,
    gst_cuda_ops_job_bind_stage (
        job, stage, item->storages, item->index, longest_row, self->windows),
    item->statistics, gst_cuda_ops_job_origin (job, stage),
    job->crops ? job->crops[item->index].numbers : NULL,
    self->crop_taps ? (gconstpointer) self->crop_taps->data : stage->taps };
  gst_cuda_ops_job_item_parameters (job, stage, 0, self->parameters);
}

/* Equal shares, and no second thread for less than two whole ones. */
static guint64
count_tasks (const GstCudaOpsBlockProgram *program, GstCudaOpsGrid grid)
{
  const guint64 n_blocks = blocks_per_row (grid, program->block) * grid.rows;
  const guint64 task_blocks =
      MAX (TASK_WORK / program->block / program->lanes / work_of (program->stage), MIN_TASK_BLOCKS);

  return gst_cuda_ops_workers_count () > 1 ? MAX (n_blocks / task_blocks, 1) : 1;
}

static GstCudaOpsSectionArguments
bind_sections (
    const GstCudaOpsEvaluator *self, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages)
{
  const gsize size = gst_cuda_ops_section_lanes_size (self->program->stage);
  GstCudaOpsSectionArguments run =
      gst_cuda_ops_sections_bind (self->program->stage, job, storages, 0);

  /* Where the first section is not the last, one thread may read lanes while another writes. */
  run.lanes_before = run.lanes_after = (guintptr) self->lanes;
  if (run.count > 1)
    run.lanes_before = (guintptr) memcpy (self->lanes + size, self->lanes, size);
  return run;
}

void
gst_cuda_ops_evaluator_run (const GstCudaOpsEvaluator *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint item, gdouble *statistics)
{
  const GstCudaOpsStage *stage = self->program->stage;
  g_auto (Binding) binding;
  const GstCudaOpsGrid *grid = &binding.evaluation.grid;
  Tasks tasks = { &binding.evaluation };
  GstCudaOpsFloatMode mode;
  guint64 n_tasks;

  bind_stage (&binding, self, &(Item){ job, storages, item, statistics }, G_MAXUINT64);
  tasks.n_parts = blocks_per_row (*grid, self->program->block) * grid->rows;
  if (tasks.n_parts == 0)
    return;
  n_tasks = count_tasks (self->program, *grid);
  if (self->lanes) {
    tasks.sections = bind_sections (self, job, storages);
    tasks.n_parts = tasks.sections.count * stage->rows;
  } else if (stage->n_reductions > 0) {
    tasks.totals = gst_cuda_ops_totals_new (tasks.evaluation);
    tasks.n_parts = gst_cuda_ops_stage_groups (stage);
  }
  tasks.task_parts = (tasks.n_parts + n_tasks - 1) / n_tasks;
  gst_cuda_ops_workers_run (
      (tasks.n_parts + tasks.task_parts - 1) / tasks.task_parts, run_task, &tasks);

  if (tasks.totals) {
    gst_cuda_ops_float_mode_enter (&mode);
    gst_cuda_ops_totals_finish (tasks.totals);
    gst_cuda_ops_float_mode_leave (&mode);
    gst_cuda_ops_totals_free (tasks.totals);
  }
}

/* Strips */

typedef struct {
  GstCudaOpsEvaluator *const *evaluators;
  const GstCudaOpsStrips *strips;
  Item item;
  guint n_strips;
} StripTasks;

/* 0 if fewer cores would take part than in one of the stages alone. */
static guint
count_strips (const GstCudaOpsStrips *strips, GstCudaOpsEvaluator *const *evaluators)
{
  const guint most = evaluators[0]->program->stage->rows / (STRIP_OVERLAPS * (strips->overlap + 1));
  const guint n_workers = gst_cuda_ops_workers_count ();
  guint64 wanted = 1;

  for (guint i = 0; i < strips->n_stages; i++) {
    const GstCudaOpsBlockProgram *program = evaluators[i]->program;

    wanted = MAX (wanted,
        count_tasks (program, (GstCudaOpsGrid){ program->stage->columns, program->stage->rows }));
  }
  return most < MIN (wanted, n_workers) ? 0 : MIN (MIN (wanted, most), 2 * n_workers);
}

gboolean
gst_cuda_ops_strips_pay (const GstCudaOpsStrips *strips, GstCudaOpsEvaluator *const *evaluators)
{
  return strips->n_stages > 1 && count_strips (strips, evaluators) > 0;
}

/* A ring lies among the strip's own rows of its temporary, after one that a load may overrun into.
 */
static GstCudaOpsInterpreter *
open_strip (Binding *binding, const StripTasks *tasks, guint index, guint top)
{
  const GstCudaOpsStage *stage = tasks->evaluators[index]->program->stage;

  bind_stage (binding, tasks->evaluators[index], &tasks->item, 0);
  binding->evaluation.rings = tasks->strips->rings;
  for (guint i = 0; i < stage->n_views; i++) {
    if (tasks->strips->rings[stage->views[i].buffer] > 0)
      binding->windows[i].address += (top * stage->cell_height + 1) * binding->windows[i].stride;
  }
  return gst_cuda_ops_interpreter_new (&binding->evaluation);
}

static void
run_strip (gsize index, gpointer user_data)
{
  const StripTasks *tasks = user_data;
  const GstCudaOpsStrips *strips = tasks->strips;
  const gint64 rows = tasks->evaluators[0]->program->stage->rows;
  const gint64 top = rows * (gint64) index / tasks->n_strips;
  const gint64 bottom = rows * (gint64) (index + 1) / tasks->n_strips;
  g_autofree Binding *bindings = g_new (Binding, strips->n_stages);
  GstCudaOpsInterpreter *interpreters[GST_CUDA_OPS_MAX_STRIP_STAGES];
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < strips->n_stages; i++)
    interpreters[i] = open_strip (&bindings[i], tasks, i, top);
  for (gint64 turn = top - strips->overlap; turn < bottom; turn++) {
    for (guint i = 0; i < strips->n_stages; i++) {
      const GstCudaOpsEvaluation *evaluation = &bindings[i].evaluation;
      const gint64 y = turn + strips->leads[i];

      if (y >= MAX (top - strips->lags[i], 0) && y < rows)
        run_cells (
            interpreters[i], evaluation->program->block, FALSE, y, 0, evaluation->grid.columns);
    }
  }
  for (guint i = 0; i < strips->n_stages; i++) {
    gst_cuda_ops_interpreter_free (interpreters[i]);
    binding_clear (&bindings[i]);
  }
  gst_cuda_ops_float_mode_leave (&mode);
}

void
gst_cuda_ops_evaluators_run_in_strips (GstCudaOpsEvaluator *const *evaluators,
    const GstCudaOpsStrips *strips, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages,
    guint item, gdouble *statistics)
{
  StripTasks tasks = { evaluators, strips, { job, storages, item, statistics },
    count_strips (strips, evaluators) };

  gst_cuda_ops_workers_run (tasks.n_strips, run_strip, &tasks);
}
