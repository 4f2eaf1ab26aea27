/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "totals.h"

#include <math.h>

#include "gst/plan/range.h"

#define LANES GST_CUDA_OPS_GROUP_LANES

G_STATIC_ASSERT (GST_CUDA_OPS_BINS == LANES);

/* The lanes of one group, or the bins of one count. */
typedef gdouble Row[LANES];

struct _GstCudaOpsTotals {
  const GstCudaOpsEvaluation *evaluation;
  const GstCudaOpsStage *stage;
  guint64 n_groups;
  gdouble *groups; /* by reduction, and then by group */
  gint (*bins)[GST_CUDA_OPS_BINS]; /* by reduction; atomic */
};

GstCudaOpsTotals *
gst_cuda_ops_totals_new (const GstCudaOpsEvaluation *evaluation)
{
  const GstCudaOpsStage *stage = evaluation->program->stage;
  const guint64 n_groups = gst_cuda_ops_stage_groups (stage);
  GstCudaOpsTotals *self = g_new (GstCudaOpsTotals, 1);

  *self = (GstCudaOpsTotals){ evaluation, stage, n_groups,
    g_new0 (gdouble, n_groups * stage->n_reductions),
    g_malloc0_n (stage->n_reductions, sizeof *self->bins) };
  return self;
}

void
gst_cuda_ops_totals_free (GstCudaOpsTotals *self)
{
  g_free (self->groups);
  g_free (self->bins);
  g_free (self);
}

static gboolean
is_sum (GstCudaOpsReductionKind kind)
{
  return kind == GST_CUDA_OPS_REDUCTION_SUM || kind == GST_CUDA_OPS_REDUCTION_SQUARES;
}

/* Written out, the halves stay in registers. */
#define FOLD_2(run, i) ((run)[i] + (run)[(i) + 16])
#define FOLD_4(run, i) (FOLD_2 (run, i) + FOLD_2 (run, (i) + 8))
#define FOLD_8(run, i) (FOLD_4 (run, i) + FOLD_4 (run, (i) + 4))
#define FOLD_16(run, i) (FOLD_8 (run, i) + FOLD_8 (run, (i) + 2))
G_STATIC_ASSERT (GST_CUDA_OPS_FOLDED_LANES == 32);

gdouble
gst_cuda_ops_fold_lanes (const gdouble *lanes)
{
  gdouble sum = 0;

  for (const gdouble *run = lanes; run < lanes + LANES; run += GST_CUDA_OPS_FOLDED_LANES)
    sum += FOLD_16 (run, 0) + FOLD_16 (run, 1);
  return sum;
}

/* The block of @count cells in @values, whose first is in @lane of its group. */
static void
reduce_block (
    const GstCudaOpsTotals *self, Row *rows, const gconstpointer *values, guint lane, gsize count)
{
  const GstCudaOpsStage *stage = self->stage;
  gdouble staging[GST_CUDA_OPS_BLOCK];

  for (guint i = 0; i < stage->n_reductions; i++) {
    const GstCudaOpsReduction *reduction = &stage->reductions[i];
    GstCudaOpsTerms terms = { { NULL }, reduction->n_values,
      reduction->origin != GST_CUDA_OPS_NO_STEP ? values[reduction->origin] : NULL, count,
      stage->lane_columns, staging };

    for (guint j = 0; j < reduction->n_values; j++)
      terms.values[j] = values[reduction->values[j]];
    self->evaluation->routines[stage->steps[reduction->values[0]].type]->reduction[reduction->kind](
        rows[i] + (is_sum (reduction->kind) ? lane : 0), &terms);
  }
}

/* A group may go on from the end of one band of rows into the next. */
static void
reduce_group (
    const GstCudaOpsTotals *self, GstCudaOpsInterpreter *interpreter, Row *rows, guint64 group)
{
  const GstCudaOpsStage *stage = self->stage;
  const guint64 across = gst_cuda_ops_stage_lanes_across (stage), first = group * LANES;
  const guint block = self->evaluation->program->block;
  const guint64 end = MIN (first + LANES, across * gst_cuda_ops_stage_bands (stage));

  for (guint64 lane = first, n_lanes; lane < end; lane += n_lanes) {
    const guint top = lane / across * stage->lane_rows;
    const guint64 left = lane % across * stage->lane_columns;
    guint64 right;

    n_lanes = MIN (end - lane, across - lane % across);
    right = MIN (left + n_lanes * stage->lane_columns, stage->columns);
    for (guint y = top; y < MIN (top + stage->lane_rows, stage->rows); y++) {
      for (guint64 x = left; x < right; x += block) {
        const gsize count = MIN (right - x, block);

        reduce_block (self, rows, gst_cuda_ops_interpreter_run (interpreter, y, x, count),
            lane - first + (x - left) / stage->lane_columns, count);
      }
    }
  }
}

void
gst_cuda_ops_totals_add_groups (GstCudaOpsTotals *self, guint64 first, guint64 end)
{
  const GstCudaOpsStage *stage = self->stage;
  g_autoptr (GstCudaOpsInterpreter) interpreter = gst_cuda_ops_interpreter_new (self->evaluation);
  g_autofree Row *rows = g_new0 (Row, stage->n_reductions);

  for (guint i = 0; i < stage->n_reductions; i++) {
    if (stage->reductions[i].kind == GST_CUDA_OPS_REDUCTION_MIN ||
        stage->reductions[i].kind == GST_CUDA_OPS_REDUCTION_MAX)
      rows[i][0] = stage->reductions[i].kind == GST_CUDA_OPS_REDUCTION_MIN ? INFINITY : -INFINITY;
  }

  /* Extremes and counts run on from group to group, since their order does not matter. */
  for (guint64 group = first; group < end; group++) {
    reduce_group (self, interpreter, rows, group);
    for (guint i = 0; i < stage->n_reductions; i++) {
      const gboolean sums = is_sum (stage->reductions[i].kind);

      self->groups[i * self->n_groups + group] =
          sums ? gst_cuda_ops_fold_lanes (rows[i]) : rows[i][0];
      for (guint lane = 0; sums && lane < LANES; lane++)
        rows[i][lane] = 0;
    }
  }

  for (guint i = 0; i < stage->n_reductions; i++) {
    for (guint bin = 0;
         stage->reductions[i].kind == GST_CUDA_OPS_REDUCTION_COUNTS && bin < GST_CUDA_OPS_BINS;
         bin++)
      g_atomic_int_add (&self->bins[i][bin], (gint) rows[i][bin]);
  }
}

static gdouble
total_of (const GstCudaOpsTotals *self, guint reduction)
{
  const GstCudaOpsReductionKind kind = self->stage->reductions[reduction].kind;
  const GstCudaOpsOp better =
      kind == GST_CUDA_OPS_REDUCTION_MIN ? GST_CUDA_OPS_OP_MIN : GST_CUDA_OPS_OP_MAX;
  const gdouble *groups = self->groups + reduction * self->n_groups;
  gdouble best = groups[0];
  Row lanes = { 0 };

  for (guint64 i = 0; i < self->n_groups; i++) {
    if (is_sum (kind))
      lanes[i % LANES] += groups[i];
    else
      best = gst_cuda_ops_apply (better, TRUE, best, groups[i], 0);
  }
  return is_sum (kind) ? gst_cuda_ops_fold_lanes (lanes) : best;
}

static gdouble
outcome_of (const GstCudaOpsTotals *self, const GstCudaOpsOutcome *outcome)
{
  gdouble first = 0, second = 0;
  guint value = 0;

  if (outcome->kind == GST_CUDA_OPS_OUTCOME_RANK) {
    for (guint bin = 0; bin < GST_CUDA_OPS_BINS - 1; bin++) {
      first += self->bins[outcome->reductions[0]][bin];
      value += first <= outcome->number;
    }
    return value;
  }

  first = total_of (self, outcome->reductions[0]);
  if (outcome->reductions[1] == GST_CUDA_OPS_NO_REDUCTION)
    return first / outcome->number;
  second = total_of (self, outcome->reductions[1]);
  if (outcome->kind == GST_CUDA_OPS_OUTCOME_QUOTIENT)
    return (first + second) / outcome->number;
  second = GST_CUDA_OPS_VARIANCE (first, second, outcome->number);
  return sqrt (second < 0 ? 0 : second);
}

void
gst_cuda_ops_totals_finish (GstCudaOpsTotals *self)
{
  for (guint i = 0; i < self->stage->n_outcomes; i++)
    self->evaluation->statistics[self->stage->outcomes[i].index] =
        outcome_of (self, &self->stage->outcomes[i]);
}
