/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pairs.h"

#include <math.h>

#include "gst/plan/schedule.h"

/* The bits of the largest float16. */
#define MAX_COMPARED 0x7bff
/* To take a number out of its pair, in operators that pairs have saved. */
#define SPLIT_COST 4
/* A thread then has at least two cells, which must not make its code much longer. */
#define MIN_SAVED_SHARE 3
/* To make a float of a sample, in those operators. */
#define DECODE_COST 2
/* Up to here, the bits of a float16 grow evenly with its number. */
#define MAX_SUBTRACTED 0x7ff
/* Of every five exchanges. */
#define EXCHANGES_BY_EXCESS 2

static gboolean
is_up_to (const GstCudaOpsStep *step, gdouble highest)
{
  return !gst_cuda_ops_step_is_word (step) && step->range.bounded && step->range.whole &&
      step->range.low >= 0 && step->range.high <= highest;
}

static gboolean
can_pair_op (const GstCudaOpsStep *steps, const GstCudaOpsStep *step, const gboolean *able)
{
  const gboolean compares = step->op == GST_CUDA_OPS_OP_MIN || step->op == GST_CUDA_OPS_OP_MAX;

  if (step->op == GST_CUDA_OPS_OP_SELECT)
    return able[step->args[1]] && able[step->args[2]];
  if ((!compares && step->op != GST_CUDA_OPS_OP_ADD) || !able[step->args[0]] ||
      !able[step->args[1]])
    return FALSE;
  return !compares ||
      (is_up_to (&steps[step->args[0]], MAX_COMPARED) &&
          is_up_to (&steps[step->args[1]], MAX_COMPARED));
}

/* @able has the answers for the steps before. */
static gboolean
can_pair (const GstCudaOpsVectorisation *self, guint index, const gboolean *able)
{
  const GstCudaOpsStage *stage = self->stage;
  const GstCudaOpsStep *step = &stage->steps[index];

  if (!self->luts->fates[index].computed || !is_up_to (step, G_MAXUINT16))
    return FALSE;
  if (step->kind == GST_CUDA_OPS_STEP_OP)
    return can_pair_op (stage->steps, step, able);
  if (gst_cuda_ops_vectorisation_covers (self, step))
    return gst_cuda_ops_view_has_short_integers (&stage->views[step->index]);
  return gst_cuda_ops_step_is_literal (step) && !signbit (step->number);
}

static gboolean
holds (const GstCudaOpsView *view, const GstCudaOpsStep *step)
{
  return gst_cuda_ops_view_has_short_integers (view) &&
      is_up_to (step, gst_cuda_ops_encoding_highest (&view->encoding));
}

static void
use_results (const GstCudaOpsStage *stage, GstCudaOpsPairing *pairings)
{
  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    for (guint i = 0; i < store->n_values; i++) {
      pairings[store->values[i]].is_single |=
          store->tallies || !holds (&stage->views[store->view], &stage->steps[store->values[i]]);
    }
  }
}

/* All that uses the step is decided. One operator between loads and floats gains nothing. */
static void
decide (
    const GstCudaOpsStage *stage, guint index, const gboolean *able, GstCudaOpsPairing *pairings)
{
  const GstCudaOpsStep *step = &stage->steps[index];
  const guint first = step->op == GST_CUDA_OPS_OP_SELECT; /* a condition is never paired */
  GstCudaOpsPairing *own = &pairings[index];

  for (guint i = first; able[index] && step->kind == GST_CUDA_OPS_STEP_OP && i < first + 2; i++)
    own->is_paired |= stage->steps[step->args[i]].kind == GST_CUDA_OPS_STEP_OP;
  for (guint i = 0; i < G_N_ELEMENTS (step->args); i++) {
    if (step->args[i] == GST_CUDA_OPS_NO_STEP)
      continue;
    if (own->is_paired && i >= first)
      pairings[step->args[i]].is_paired = TRUE;
    else
      pairings[step->args[i]].is_single = TRUE;
  }
}

static gboolean
exchanges (const GstCudaOpsStep *steps, guint index)
{
  const GstCudaOpsStep *step = &steps[index];

  return (step->op == GST_CUDA_OPS_OP_MIN || step->op == GST_CUDA_OPS_OP_MAX) &&
      is_up_to (&steps[step->args[0]], MAX_SUBTRACTED) &&
      is_up_to (&steps[step->args[1]], MAX_SUBTRACTED);
}

/* A GPU takes extremes at half its rate, while its units for arithmetic wait. Those can give both
 * extremes of two numbers by three instructions, so they get a share of a median's work. */
static void
share_exchanges (const GstCudaOpsStage *stage, GstCudaOpsPairing *pairings)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autofree gint64 *operands = g_new (gint64, stage->n_steps);
  guint count = 0;

  for (guint i = 0; i < stage->n_steps; i++) {
    const gint64 *other;

    if (!pairings[i].is_paired || !exchanges (stage->steps, i))
      continue;
    operands[i] = (gint64) stage->steps[i].args[0] * stage->n_steps + stage->steps[i].args[1];
    other = g_hash_table_lookup (seen, &operands[i]);
    if (other)
      pairings[i].by_excess = pairings[other - operands].by_excess =
          count++ * EXCHANGES_BY_EXCESS % 5 < EXCHANGES_BY_EXCESS;
    else
      g_hash_table_add (seen, &operands[i]);
  }
}

void
gst_cuda_ops_find_pairs (GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;
  g_autofree gboolean *able = g_new0 (gboolean, stage->n_steps);
  g_autofree GstCudaOpsPairing *pairings = g_new0 (GstCudaOpsPairing, stage->n_steps);
  guint paired = 0, split = 0, loads = 0;

  if (self->in_pieces || stage->n_reductions > 0 || stage->turns > 0 ||
      gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_SINGLE)
    return;
  for (guint i = 0; i < stage->n_steps; i++)
    able[i] = can_pair (self, i, able);
  use_results (stage, pairings);
  for (guint i = stage->n_steps; i-- > 0;) {
    decide (stage, i, able, pairings);
    if (pairings[i].is_paired && stage->steps[i].kind == GST_CUDA_OPS_STEP_OP) {
      paired++;
      split += pairings[i].is_single;
    }
    loads += pairings[i].is_paired && !pairings[i].is_single &&
        stage->steps[i].kind == GST_CUDA_OPS_STEP_LOAD;
  }
  if (paired + DECODE_COST * loads > SPLIT_COST * split + self->cost / MIN_SAVED_SHARE) {
    share_exchanges (stage, pairings);
    self->pairings = g_steal_pointer (&pairings);
    self->cost -= paired / 2;
  }
}

gboolean
gst_cuda_ops_stores_pair (
    const GstCudaOpsVectorisation *self, const GstCudaOpsView *view, guint index)
{
  return self->pairings && self->pairings[index].is_paired &&
      holds (view, &self->stage->steps[index]);
}
