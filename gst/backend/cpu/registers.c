/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "registers.h"

#define NEVER G_MAXUINT
#define CHUNK GST_CUDA_OPS_CHUNK

/* In floats: enough to hide the cost of an instruction, and few enough for the registers to stay in
 * the first cache. A chain takes longer to start, and its loads mostly need no register. */
#define USUAL_BLOCK 384
#define LONG_BLOCK 1024
#define CACHE_BYTES (24 * 1024)

typedef GstCudaOpsArgument Argument;

static void
keep (guint *last_readers, const guint *values, guint count)
{
  for (guint i = 0; i < count; i++)
    last_readers[values[i]] = NEVER;
}

/* By instruction. A steady value that others read comes again in the next block, and has none. */
static guint *
find_last_readers (const GstCudaOpsBlockProgram *self)
{
  const GstCudaOpsStage *stage = self->stage;
  guint *last_readers = g_new0 (guint, stage->n_steps);

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsInstruction *instruction = &self->instructions[i];

    for (const Argument *arg = instruction->args; arg < instruction->args + instruction->n_args;
         arg++) {
      if (arg->value >= 0 && last_readers[arg->value] != NEVER) {
        last_readers[arg->value] = instruction->kind == GST_CUDA_OPS_INSTRUCTION_ALIAS ||
                ((guint) arg->value < self->n_steady && i >= self->n_steady)
            ? NEVER
            : i;
      }
    }
  }
  for (guint i = 0; i < stage->n_stores; i++)
    keep (last_readers, stage->stores[i].values, stage->stores[i].n_values);
  for (guint i = 0; i < stage->n_reductions; i++) {
    keep (last_readers, stage->reductions[i].values, stage->reductions[i].n_values);
    keep (last_readers, &stage->reductions[i].origin,
        stage->reductions[i].origin != GST_CUDA_OPS_NO_STEP);
  }
  return last_readers;
}

/* Returns how many of them it keeps busy, leaving aside loads that mostly need none. */
static guint
choose_targets (GstCudaOpsBlockProgram *self)
{
  g_autofree guint *last_readers = find_last_readers (self);
  GQueue spare[sizeof (gdouble) + 1] = { G_QUEUE_INIT }; /* by the size of a value */
  guint idle = 0;

  for (guint i = 0; i < self->stage->n_steps; i++) {
    GstCudaOpsInstruction *instruction = &self->instructions[i];
    const GstCudaOpsStep *step = &self->stage->steps[i];
    const guint size = gst_cuda_ops_samples[step->type].size;

    if (instruction->kind == GST_CUDA_OPS_INSTRUCTION_ALIAS)
      continue;
    if (g_queue_is_empty (&spare[size])) {
      instruction->target = self->n_registers;
      self->n_registers += size;
      idle += step->kind == GST_CUDA_OPS_STEP_CONSTANT || instruction->overruns ? size : 0;
    } else {
      instruction->target = GPOINTER_TO_UINT (g_queue_pop_head (&spare[size]));
    }
    for (const Argument *arg = instruction->args; arg < instruction->args + instruction->n_args;
         arg++) {
      if (arg->value >= 0 && last_readers[arg->value] == i) {
        const GstCudaOpsInstruction *read = &self->instructions[arg->value];

        last_readers[arg->value] = NEVER;
        g_queue_push_head (
            &spare[gst_cuda_ops_samples[read->type].size], GUINT_TO_POINTER (read->target));
      }
    }
  }
  for (guint i = 0; i < G_N_ELEMENTS (spare); i++)
    g_queue_clear (&spare[i]);
  return self->n_registers - idle;
}

/* In places. */
static guint
find_best_block (const GstCudaOpsBlockProgram *self, guint n_busy)
{
  guint bytes = 0, count = 0, usual;
  gboolean has_chains = FALSE;

  for (guint i = self->n_steady; i < self->stage->n_steps; i++, count++) {
    bytes += MIN (gst_cuda_ops_samples[self->instructions[i].type].size, sizeof (gfloat));
    has_chains |= self->instructions[i].kind == GST_CUDA_OPS_INSTRUCTION_CHAIN ||
        self->instructions[i].kind == GST_CUDA_OPS_INSTRUCTION_NETWORK;
  }
  usual = count > 0 ? USUAL_BLOCK * sizeof (gfloat) * count / bytes : USUAL_BLOCK;
  return has_chains ? MAX (usual, CACHE_BYTES / MAX (n_busy, 1)) : usual;
}

/* A short block at the end of each row would take as many instructions as a whole one. Long ones
 * fill whole cache lines, even with bytes. */
static void
choose_block (GstCudaOpsBlockProgram *self, guint n_busy, guint most_extra_chunks)
{
  const GstCudaOpsStage *stage = self->stage;
  const guint beyond = (most_extra_chunks + 1) * CHUNK;
  const guint room = (GST_CUDA_OPS_BLOCK - beyond) / self->lanes;
  const guint best = MIN (find_best_block (self, n_busy) / self->lanes, room);
  const guint64 unit = best * self->lanes >= LONG_BLOCK && best >= GST_CUDA_OPS_CACHE_LINE
      ? GST_CUDA_OPS_CACHE_LINE
      : CHUNK;
  const guint64 most = GST_ROUND_DOWN_N (room, unit);
  guint64 block = MAX (best / unit, 1) * unit;

  if (!stage->streams && !stage->seamless && stage->columns > block) {
    const guint64 n_blocks =
        MAX ((stage->columns + block / 2) / block, (stage->columns + most - 1) / most);

    block = GST_ROUND_UP_N ((stage->columns + n_blocks - 1) / n_blocks, unit);
  }
  self->block = block;
  self->register_bytes = GST_ROUND_UP_N (block * self->lanes + beyond, GST_CUDA_OPS_CACHE_LINE);
}

void
gst_cuda_ops_assign_registers (GstCudaOpsBlockProgram *program, guint most_extra_chunks)
{
  choose_block (program, choose_targets (program), most_extra_chunks);
}
