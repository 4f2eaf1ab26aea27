/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "shared-places.h"

/* They must have so many operators, and make up such a part of a cell's cost. */
#define MIN_OPERATORS 16
#define MIN_PART 8

/* What a thread holds from layer to layer, and gathers. With more, too few run to hide the loads.
 */
#define MAX_CELL_VALUES 16
#define MAX_THREAD_VALUES 48

/* Several times what a large GPU runs at once. */
#define WANTED_THREADS 1000000

static gboolean
differs_by_layer (const GstCudaOpsStep *step)
{
  return step->kind == GST_CUDA_OPS_STEP_LOAD || step->kind == GST_CUDA_OPS_STEP_CROP ||
      step->kind == GST_CUDA_OPS_STEP_STATISTIC ||
      (step->kind == GST_CUDA_OPS_STEP_PARAMETER && step->index >= GST_CUDA_OPS_N_PARAMETERS);
}

/* Returns how many of them are operators. */
static guint
find_shared (const GstCudaOpsStage *stage, gboolean *shared)
{
  guint count = 0;

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    shared[i] = !differs_by_layer (step);
    for (guint j = 0; j < G_N_ELEMENTS (step->args); j++)
      shared[i] &= step->args[j] == GST_CUDA_OPS_NO_STEP || shared[step->args[j]];
    count += shared[i] && step->kind == GST_CUDA_OPS_STEP_OP;
  }
  return count;
}

/* The @shared operators that other steps use, or 0 if none of those is a load. */
static guint
count_held (const GstCudaOpsStage *stage, const gboolean *shared)
{
  g_autofree gboolean *held = g_new0 (gboolean, stage->n_steps);
  gboolean has_places = FALSE;
  guint count = 0;

  for (guint i = 0; i < stage->n_steps; i++) {
    for (guint j = 0; !shared[i] && j < G_N_ELEMENTS (stage->steps[i].args); j++) {
      const guint arg = stage->steps[i].args[j];

      if (arg == GST_CUDA_OPS_NO_STEP || !shared[arg] ||
          stage->steps[arg].kind != GST_CUDA_OPS_STEP_OP)
        continue;
      has_places |= stage->steps[i].kind == GST_CUDA_OPS_STEP_LOAD;
      count += !held[arg];
      held[arg] = TRUE;
    }
  }
  return has_places ? count : 0;
}

/* Whether its kernel is nothing but the steps and stores of one cell after another. */
static gboolean
is_plain (const GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;

  return !stage->streams && stage->n_reductions == 0 && stage->turns == 0 && !stage->has_guard &&
      !stage->stores[0].tallies && !self->in_pieces && self->luts->n_tables == 0 && !self->pairings;
}

void
gst_cuda_ops_share_places (GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;
  g_autofree gboolean *shared = g_new (gboolean, stage->n_steps);
  const guint operators = find_shared (stage, shared), held = count_held (stage, shared);

  if (operators < MAX (MIN_OPERATORS, self->cost / MIN_PART) || held == 0 ||
      held + self->gathers > MAX_CELL_VALUES || !is_plain (self))
    return;
  self->shared = g_steal_pointer (&shared);
  while (self->cells * (held + self->gathers) > MAX_THREAD_VALUES)
    self->cells /= 2;
}

guint
gst_cuda_ops_depth_for_shared_places (guint layers, guint64 threads)
{
  const guint64 turns = CLAMP (threads * layers / WANTED_THREADS, 1, layers);

  return (layers + turns - 1) / turns;
}
