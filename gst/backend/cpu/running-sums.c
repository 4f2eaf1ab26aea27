/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "running-sums.h"

#define N_ARGS 3
/* Fewer are as fast by themselves. */
#define MIN_ROWS 9

typedef GstCudaOpsChainTerm Term;

typedef struct {
  guint next_row;
  guint64 first;
  gsize count; /* 0 at first */
  guint16 *totals; /* without the row that leaves */
} Block;

struct _GstCudaOpsRunningSums {
  const GstCudaOpsBlockProgram *program;
  gsize n_blocks;
  Block blocks[];
};

static gint64
column_of (const GstCudaOpsStage *stage, const GstCudaOpsArgument *arg)
{
  const GstCudaOpsCoordinate *at = &stage->steps[arg->value].at[0];

  return at->offset + (gint64) arg->bytes * at->scale;
}

/* Whether @arg has bytes of the row so many after that of @top, and in the same columns. */
static gboolean
is_below (const GstCudaOpsStage *stage, const GstCudaOpsArgument *arg,
    const GstCudaOpsArgument *top, gint rows)
{
  const GstCudaOpsStep *step = &stage->steps[arg->value], *other = &stage->steps[top->value];

  return step->kind == GST_CUDA_OPS_STEP_LOAD && step->type == GST_CUDA_OPS_UINT8 &&
      step->index == other->index && step->offset == other->offset &&
      step->at[0].scale == other->at[0].scale && column_of (stage, arg) == column_of (stage, top) &&
      !step->at[0].mirrors &&
      gst_cuda_ops_coordinate_is_linear (&step->at[1], GST_CUDA_OPS_AXIS_Y) &&
      step->at[1].scale == 1 && step->at[1].offset == other->at[1].offset + rows &&
      gst_cuda_ops_coordinate_is_fixed (&step->at[2]) && step->at[2].offset == other->at[2].offset;
}

/* Whether @chain takes one row after another, from its last term to its first. */
static gboolean
goes_down (const GstCudaOpsStage *stage, const GstCudaOpsInstruction *chain)
{
  const guint n_terms = chain->n_args / N_ARGS;
  const GstCudaOpsArgument *top = &chain->args[(n_terms - 1) * N_ARGS + 1];
  gint rows = 0;

  for (guint i = n_terms; i-- > 0;) {
    for (guint side = 0; side < 2; side++) {
      const GstCudaOpsArgument *arg = &chain->args[i * N_ARGS + 1 + side];

      if (arg->value < 0 && side == 1)
        continue;
      if (arg->value < 0 || chain->terms[i].factor != chain->terms->factor ||
          !is_below (stage, arg, top, rows++))
        return FALSE;
    }
  }
  return rows >= MIN_ROWS;
}

void
gst_cuda_ops_find_running_sums (GstCudaOpsBlockProgram *program)
{
  for (guint i = 0; program->stage->turns == 0 && i < program->stage->n_steps; i++) {
    GstCudaOpsInstruction *chain = &program->instructions[i];

    if (chain->terms && chain->routine == GST_CUDA_OPS_CHAIN_SHORTS &&
        goes_down (program->stage, chain))
      chain->running_sum = ++program->n_running_sums;
  }
}

GstCudaOpsRunningSums *
gst_cuda_ops_running_sums_new (const GstCudaOpsBlockProgram *program, guint64 columns)
{
  const gsize n_blocks = (columns + program->block - 1) / program->block * program->n_running_sums;
  GstCudaOpsRunningSums *self = g_malloc0 (sizeof *self + n_blocks * sizeof (Block));

  self->program = program;
  self->n_blocks = n_blocks;
  return self;
}

void
gst_cuda_ops_running_sums_free (GstCudaOpsRunningSums *self)
{
  for (gsize i = 0; i < self->n_blocks; i++)
    g_free (self->blocks[i].totals);
  g_free (self);
}

void
gst_cuda_ops_running_sums_add (GstCudaOpsRunningSums *self, const GstCudaOpsCells *cells,
    const GstCudaOpsInstruction *chain, const Term *terms, gpointer target)
{
  const GstCudaOpsBlockProgram *program = self->program;
  const GstCudaOpsChainFunc add = cells->routines[GST_CUDA_OPS_UINT8]->chain[chain->routine];
  const gsize n_chunks = cells->n_chunks + chain->extra_chunks;
  const guint n_terms = chain->n_args / N_ARGS;
  const Term top = { { terms[n_terms - 1].values[0] }, .factor = -terms->factor,
    .has_bytes = TRUE };
  const Term bottom = { { terms->values[terms->values[1] != NULL] }, .factor = terms->factor,
    .has_bytes = TRUE };
  Block *block =
      &self->blocks[cells->first / program->lanes / program->block * program->n_running_sums +
          chain->running_sum - 1];

  if (!block->totals)
    block->totals = g_new (guint16, program->register_bytes);
  if (block->next_row == cells->row && block->first == cells->first && block->count == cells->count)
    add (target, (Term[]){ { { block->totals }, .factor = 1 }, bottom }, 2, n_chunks);
  else
    add (target, terms, n_terms, n_chunks);
  add (block->totals, (Term[]){ { { target }, .factor = 1 }, top }, 2, n_chunks);
  *block = (Block){ cells->row + 1, cells->first, cells->count, block->totals };
}
