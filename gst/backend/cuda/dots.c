/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "dots.h"

#include <math.h>
#include <stdlib.h>

#include "gst/plan/schedule.h"

/* The most terms that one instruction takes. */
#define GROUP 4
#define MIN_TERMS 3
#define MAX_TERMS 512
/* A float has so many numbers whose last place is the same. */
#define MAX_UNITS 0x1p23
#define LEAST_UNIT 0x1p-60

/* What a step is, if it is exact and never -0. */
typedef struct {
  const GstCudaOpsStep *column; /* one of its loads, or NULL if it is no such sum */
  gdouble unit;
  guint n_terms;
} Sum;

/* A step is the sum of at most two others, each times a number. */
typedef struct {
  guint step;
  gdouble factor;
} Part;

static guint
find_parts (const GstCudaOpsStage *stage, const GstCudaOpsStep *step, Part *parts)
{
  guint side;

  if (step->kind != GST_CUDA_OPS_STEP_OP)
    return 0;
  if (step->op == GST_CUDA_OPS_OP_ADD || step->op == GST_CUDA_OPS_OP_SUB) {
    parts[0] = (Part){ step->args[0], 1 };
    parts[1] = (Part){ step->args[1], step->op == GST_CUDA_OPS_OP_ADD ? 1 : -1 };
    return 2;
  }
  if (step->op != GST_CUDA_OPS_OP_MUL && step->op != GST_CUDA_OPS_OP_FMA)
    return 0;

  side = !gst_cuda_ops_step_is_literal (&stage->steps[step->args[0]]);
  if (!gst_cuda_ops_step_is_literal (&stage->steps[step->args[side]]))
    return 0;
  parts[0] = (Part){ step->args[!side], stage->steps[step->args[side]].number };
  parts[1] = (Part){ step->args[2], 1 };
  return step->op == GST_CUDA_OPS_OP_FMA ? 2 : parts[0].factor > 0;
}

/* The largest power of two up to 1 that divides @number, or else a tiny one. */
static gdouble
unit_of (gdouble number)
{
  gdouble unit = 1;

  while (unit >= LEAST_UNIT && fmod (number, unit) != 0)
    unit /= 2;
  return unit;
}

static gboolean
share_column (const GstCudaOpsStep *a, const GstCudaOpsStep *b)
{
  GstCudaOpsCoordinate at[] = { b->at[0], b->at[1], b->at[2] };

  at[1].offset = a->at[1].offset;
  return a->index == b->index && a->offset == b->offset && memcmp (a->at, at, sizeof at) == 0;
}

/* @sums has the answers for the steps before. */
static Sum
find_sum (const GstCudaOpsVectorisation *self, const GstCudaOpsStep *step, const Sum *sums)
{
  const Sum none = { NULL };
  Part parts[2];
  const guint n_parts = find_parts (self->stage, step, parts);
  Sum own = { NULL, 1 };

  if (step->type != GST_CUDA_OPS_FLOAT32 || !step->range.bounded)
    return none;
  if (gst_cuda_ops_vectorisation_covers (self, step))
    return self->stage->views[step->index].encoding.type == GST_CUDA_OPS_UINT8 ? (Sum){ step, 1, 1 }
                                                                               : none;
  for (guint i = 0; i < n_parts; i++) {
    const Sum *part = &sums[parts[i].step];

    if (!part->column || (own.column && !share_column (own.column, part->column)))
      return none;
    own = (Sum){ part->column, MIN (own.unit, part->unit * unit_of (parts[i].factor)),
      own.n_terms + part->n_terms };
  }
  return own.unit >= LEAST_UNIT && own.n_terms <= MAX_TERMS &&
          step->range.high - step->range.low < MAX_UNITS * own.unit
      ? own
      : none;
}

/* FALSE if a weight outgrows 16 bits. */
static gboolean
add_terms (GstCudaOpsDot *self, const GstCudaOpsStage *stage, guint index, gdouble weight)
{
  const GstCudaOpsStep *step = &stage->steps[index];
  GstCudaOpsDotTerm *term = self->terms;
  Part parts[2] = { { 0 } };
  const guint n_parts = find_parts (stage, step, parts);

  for (guint i = 0; i < n_parts; i++) {
    if (!add_terms (self, stage, parts[i].step, weight * parts[i].factor))
      return FALSE;
  }
  if (n_parts > 0)
    return TRUE;

  while (term->load && term->load != step)
    term++;
  if (fabs (term->weight + weight) > G_MAXINT16)
    return FALSE;
  self->n_terms += !term->load;
  *term = (GstCudaOpsDotTerm){ step, .weight = term->weight + (gint) weight };
  return TRUE;
}

static gint
compare_rows (gconstpointer a, gconstpointer b)
{
  return ((const GstCudaOpsDotTerm *) a)->row - ((const GstCudaOpsDotTerm *) b)->row;
}

/* Numbers and sorts the terms. Where three rows of four count at either end, the fourth comes with
 * no weight, if the stage loads it anyway. */
static void
arrange (GstCudaOpsDot *self, const GstCudaOpsStage *stage)
{
  g_autoptr (GPtrArray) column = g_ptr_array_new ();
  gint top = G_MAXINT, first, last;

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_LOAD && step->type == GST_CUDA_OPS_FLOAT32 &&
        !gst_cuda_ops_step_resamples (step) && share_column (self->terms[0].load, step)) {
      g_ptr_array_add (column, (gpointer) step);
      top = MIN (top, step->at[1].offset);
    }
  }
  for (guint i = 0; i < self->n_terms; i++)
    self->terms[i].row = self->terms[i].load->at[1].offset - top;
  qsort (self->terms, self->n_terms, sizeof *self->terms, compare_rows);

  first = self->terms[0].row;
  last = self->terms[self->n_terms - 1].row;
  for (guint i = 0; i < column->len; i++) {
    const GstCudaOpsStep *load = column->pdata[i];
    const gint row = load->at[1].offset - top;

    if ((row == first - 1 && row % GROUP == 0) || (row == last + 1 && row % GROUP == GROUP - 1))
      self->terms[self->n_terms++] = (GstCudaOpsDotTerm){ load, row };
  }
  qsort (self->terms, self->n_terms, sizeof *self->terms, compare_rows);
}

guint
gst_cuda_ops_dot_group (const GstCudaOpsDot *self, guint index)
{
  const GstCudaOpsDotTerm *terms = self->terms + index;
  gboolean is_whole = terms->row % GROUP == 0 && index + GROUP <= self->n_terms;

  for (gint i = 0; is_whole && i < GROUP; i++)
    is_whole = terms[i].row == terms->row + i && (guint) terms[i].weight <= G_MAXUINT8;
  if (is_whole)
    return GROUP;
  return index + 1 < self->n_terms && (terms->row | 1) == terms[1].row ? 2 : 1;
}

/* NULL unless it pays. Whole weights are cheaper in pairs, and windows share their sums. */
static GstCudaOpsDot *
dot_new (const GstCudaOpsStage *stage, guint index, const Sum *sum)
{
  g_autofree GstCudaOpsDot *self = NULL;

  if (!sum->column || sum->unit == 1 || sum->n_terms < MIN_TERMS)
    return NULL;
  self = g_malloc0 (sizeof *self + (sum->n_terms + 2) * sizeof *self->terms);
  self->unit = sum->unit;
  if (!add_terms (self, stage, index, 1 / sum->unit))
    return NULL;
  arrange (self, stage);
  return g_steal_pointer (&self);
}

static gboolean *
find_stored (const GstCudaOpsStage *stage)
{
  gboolean *stored = g_new0 (gboolean, stage->n_steps);

  for (guint i = 0; i < stage->n_stores; i++) {
    for (guint j = 0; j < stage->stores[i].n_values; j++)
      stored[stage->stores[i].values[j]] = TRUE;
  }
  return stored;
}

void
gst_cuda_ops_find_dots (GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;
  g_autofree Sum *sums = g_new0 (Sum, stage->n_steps);
  g_autofree gboolean *needed = find_stored (stage);

  if (stage->n_reductions > 0 || gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_SINGLE)
    return;
  for (guint i = 0; i < stage->n_steps; i++)
    sums[i] = find_sum (self, &stage->steps[i], sums);

  for (guint i = stage->n_steps; i-- > 0;) {
    const guint *args = stage->steps[i].args;
    GstCudaOpsFate *fate = &self->luts->fates[i];
    GstCudaOpsDot *dot;

    fate->computed &= needed[i];
    dot = fate->computed ? dot_new (stage, i, &sums[i]) : NULL;
    if (dot && !self->dots) {
      self->dots = g_ptr_array_new_with_free_func (g_free);
      g_ptr_array_set_size (self->dots, (gint) stage->n_steps);
    }
    if (dot)
      self->dots->pdata[i] = dot;
    for (guint j = 0; needed[i] && !dot && j < G_N_ELEMENTS (stage->steps[i].args); j++) {
      if (args[j] != GST_CUDA_OPS_NO_STEP)
        needed[args[j]] = TRUE;
    }
  }
}
