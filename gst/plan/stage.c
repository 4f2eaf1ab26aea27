/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "stage.h"

#include <math.h>
#include <string.h>

#include "floatmode.h"
#include "kernels/arguments.h"
#include "range.h"

/* About as many groups as a large GPU runs at once. */
#define WANTED_GROUPS 1024
/* Groups wait for each other as they add up their bins, so those that count are fewer. */
#define WANTED_COUNTING_GROUPS 256
#define MIN_COUNTING_ROWS 8
/* A lane's columns are unrolled, and more steps than this only make the compiler slow. */
#define MAX_LANE_STEPS 512

void
gst_cuda_ops_stage_free (GstCudaOpsStage *self)
{
  g_free (self->steps);
  g_free (self->stores);
  g_free (self->views);
  g_free (self->numbers);
  for (guint i = 0; i < self->n_taps; i++)
    gst_cuda_ops_taps_clear (&self->taps[i]);
  g_free (self->taps);
  g_free (self->reductions);
  g_free (self->outcomes);
  g_clear_pointer (&self->prologue, gst_cuda_ops_stage_free);
  g_free (self);
}

GstCudaOpsSampleType
gst_cuda_ops_stage_parameter_type (const GstCudaOpsStage *self)
{
  for (const GstCudaOpsStep *step = self->steps; step < self->steps + self->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_PARAMETER && step->type == GST_CUDA_OPS_FLOAT64)
      return GST_CUDA_OPS_FLOAT64;
  }
  return GST_CUDA_OPS_FLOAT32;
}

guint
gst_cuda_ops_stage_n_crop_numbers (const GstCudaOpsStage *self)
{
  for (guint i = 0; i < self->n_steps; i++) {
    if (self->steps[i].kind == GST_CUDA_OPS_STEP_CROP)
      return GST_CUDA_OPS_N_CROP_NUMBERS;
  }
  return 0;
}

gboolean
gst_cuda_ops_stage_fits_argument (const GstCudaOpsStage *self)
{
  /* Any that reduces may come to fill the readout. */
  return sizeof (GstCudaOpsKernelHeader) + (self->n_reductions > 0 ? sizeof (guint64) : 0) +
      gst_cuda_ops_stage_n_extents (self) * sizeof (guint64) +
      self->n_taps * sizeof (GstCudaOpsKernelTaps) +
      gst_cuda_ops_stage_n_crop_numbers (self) * sizeof (gfloat) +
      MAX (self->n_views, 1) * (sizeof (GstCudaOpsKernelSize) + sizeof (GstCudaOpsKernelPlane)) +
      (gsize) gst_cuda_ops_stage_n_parameters (self) *
          gst_cuda_ops_samples[gst_cuda_ops_stage_parameter_type (self)].size <=
      GST_CUDA_OPS_MAX_ARGUMENT_BYTES;
}

typedef union {
  gdouble number;
  guint64 word;
} Value;

static Value
evaluate_op (const GstCudaOpsStage *self, const GstCudaOpsStep *step, const gdouble *values)
{
  Value args[G_N_ELEMENTS (step->args)] = { { 0 } };

  for (guint i = 0; i < G_N_ELEMENTS (args) && step->args[i] != GST_CUDA_OPS_NO_STEP; i++)
    memcpy (&args[i], &values[step->args[i]], sizeof *args);
  if (gst_cuda_ops_step_is_word (step)) {
    return (Value){ .word = gst_cuda_ops_step_is_cast (step)
          ? gst_cuda_ops_word_from_double (rint (args[0].number), TRUE)
          : gst_cuda_ops_apply_to_words (step->op, args[0].word, args[1].word, args[2].word) };
  }
  if (gst_cuda_ops_step_is_word (&self->steps[step->args[0]]))
    return (Value){ gst_cuda_ops_word_as_float (args[0].word, step->type) };
  return (Value){ gst_cuda_ops_apply (step->op, step->type == GST_CUDA_OPS_FLOAT64, args[0].number,
      args[1].number, args[2].number) };
}

void
gst_cuda_ops_stage_evaluate (const GstCudaOpsStage *self, const gdouble *parameters,
    const gdouble *statistics, gdouble *values)
{
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < self->n_steps; i++) {
    const GstCudaOpsStep *step = &self->steps[i];
    Value value = { step->kind == GST_CUDA_OPS_STEP_STATISTIC ? statistics[step->index]
          : step->kind == GST_CUDA_OPS_STEP_PARAMETER         ? parameters[step->index]
                                                              : step->number };

    if (step->kind == GST_CUDA_OPS_STEP_OP)
      value = evaluate_op (self, step, values);
    else if (gst_cuda_ops_step_is_word (step))
      value.word = step->word;
    else if (step->type == GST_CUDA_OPS_FLOAT32)
      value.number = (gfloat) value.number;
    memcpy (&values[i], &value, sizeof value);
  }
  gst_cuda_ops_float_mode_leave (&mode);
}

/* Whether float32 holds the value of @step, given that it holds those of its arguments. */
static gboolean
is_narrow (const GstCudaOpsStage *self, const GstCudaOpsStep *step)
{
  if (step->type != GST_CUDA_OPS_FLOAT64 || gst_cuda_ops_step_resamples (step))
    return FALSE;
  if (step->range.whole && step->range.bounded &&
      MAX (-step->range.low, step->range.high) <= GST_CUDA_OPS_FLOAT32_INTEGERS)
    return TRUE;
  if (step->kind == GST_CUDA_OPS_STEP_CONSTANT)
    return (gfloat) step->number == step->number;
  if (step->kind == GST_CUDA_OPS_STEP_LOAD)
    return !gst_cuda_ops_sample_type_is_wide (self->views[step->index].encoding.type);
  return step->kind == GST_CUDA_OPS_STEP_OP && gst_cuda_ops_op_never_rounds (step->op);
}

void
gst_cuda_ops_stage_narrow (GstCudaOpsStage *self)
{
  gboolean narrow = TRUE;

  for (guint i = 0; i < self->n_steps; i++)
    narrow &= is_narrow (self, &self->steps[i]);
  for (guint i = 0; narrow && i < self->n_steps; i++)
    self->steps[i].type = GST_CUDA_OPS_FLOAT32;
  self->wide &= !narrow;
}

void
gst_cuda_ops_stage_choose_lanes (GstCudaOpsStage *self)
{
  guint widest = 1;
  gboolean counts = FALSE;
  gdouble rows;

  /* A lane's row is one access of a thread, as wide as can be. */
  for (guint i = 0; i < self->n_steps; i++) {
    const GstCudaOpsStep *step = &self->steps[i];

    if (step->kind == GST_CUDA_OPS_STEP_LOAD && gst_cuda_ops_load_is_regular (step)) {
      const guint64 bytes = (guint64) step->at[0].scale * self->views[step->index].step;

      widest = MAX (widest, MIN (bytes & -bytes, GST_CUDA_OPS_VECTOR_BYTES));
    }
  }
  self->lane_columns = GST_CUDA_OPS_VECTOR_BYTES / widest;
  while (self->lane_columns > 1 && self->lane_columns * self->n_steps > MAX_LANE_STEPS)
    self->lane_columns /= 2;

  for (guint i = 0; i < self->n_reductions; i++)
    counts |= self->reductions[i].kind == GST_CUDA_OPS_REDUCTION_COUNTS;
  rows = ceil ((gdouble) gst_cuda_ops_stage_lanes_across (self) * self->rows /
      ((counts ? WANTED_COUNTING_GROUPS : WANTED_GROUPS) * GST_CUDA_OPS_GROUP_LANES));
  self->lane_rows = (guint) MIN (MAX (rows, counts ? MIN_COUNTING_ROWS : 1), self->rows);
}

static void
describe_coordinate (GString *text, const GstCudaOpsCoordinate *at)
{
  if (at->axis == GST_CUDA_OPS_AXIS_NONE) {
    g_string_append_printf (text, " %d", at->offset);
    return;
  }

  if (at->axis == GST_CUDA_OPS_AXIS_VALUE)
    g_string_append_printf (text, " s%u", at->value);
  else
    g_string_append (text,
        at->axis == GST_CUDA_OPS_AXIS_X           ? " x"
            : at->axis == GST_CUDA_OPS_AXIS_INDEX ? " index"
            : at->axis == GST_CUDA_OPS_AXIS_Y     ? " y"
                                                  : " turn");
  if (at->scale != 1)
    g_string_append_printf (text, "*%u", at->scale);
  if (at->divisor)
    g_string_append_printf (text, "/%u", at->divisor);
  if (at->modulus)
    g_string_append_printf (text, "%%%u", at->modulus);
  if (at->offset)
    g_string_append_printf (text, "%+d", at->offset);
  if (at->mirrors)
    g_string_append (text, " mirrored");
}

static void
describe_step (GString *text, const GstCudaOpsStep *step)
{
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  switch (step->kind) {
    case GST_CUDA_OPS_STEP_CONSTANT:
      if (gst_cuda_ops_step_is_word (step))
        g_string_append_printf (text, "%" G_GINT64_FORMAT, (gint64) step->word);
      else
        g_string_append (text, g_ascii_formatd (number, sizeof number, "%.9g", step->number));
      break;
    case GST_CUDA_OPS_STEP_PARAMETER:
      g_string_append_printf (text, "parameter %u", step->index);
      break;
    case GST_CUDA_OPS_STEP_CARRY:
      g_string_append_printf (text, "carry %u", step->index);
      break;
    case GST_CUDA_OPS_STEP_CROP:
      g_string_append_printf (text, "crop %u", step->index);
      break;
    case GST_CUDA_OPS_STEP_STATISTIC:
      g_string_append_printf (text, "statistic %u", step->index);
      break;
    case GST_CUDA_OPS_STEP_COORDINATE:
    case GST_CUDA_OPS_STEP_LOOKUP:
      g_string_append (text, step->kind == GST_CUDA_OPS_STEP_LOOKUP ? "lookup" : "coordinate");
      describe_coordinate (text, &step->at[0]);
      break;
    case GST_CUDA_OPS_STEP_LOAD:
      g_string_append_printf (text, "load v%u[%u] at", step->index, step->offset);
      for (guint i = 0; i < G_N_ELEMENTS (step->at); i++)
        describe_coordinate (text, &step->at[i]);
      if (gst_cuda_ops_step_resamples (step))
        g_string_append_printf (text, " by taps %u %u", step->taps[0], step->taps[1]);
      break;
    case GST_CUDA_OPS_STEP_OP:
      g_string_append (text, gst_cuda_ops_operators[step->op].id);
      for (guint i = 0; i < gst_cuda_ops_operators[step->op].arity; i++)
        g_string_append_printf (text, " s%u", step->args[i]);
      break;
  }
}

static void
describe_reductions (GString *text, const GstCudaOpsStage *self)
{
  static const gchar *const kinds[] = { "sum", "squares", "min", "max", "counts" };
  static const gchar *const outcomes[] = { "quotient", "deviation", "rank" };

  for (guint i = 0; i < self->n_reductions; i++) {
    g_string_append_printf (text, "t%u = %s of", i, kinds[self->reductions[i].kind]);
    for (guint j = 0; j < self->reductions[i].n_values; j++)
      g_string_append_printf (text, " s%u", self->reductions[i].values[j]);
    g_string_append_c (text, '\n');
  }
  for (guint i = 0; i < self->n_outcomes; i++) {
    const GstCudaOpsOutcome *outcome = &self->outcomes[i];

    g_string_append_printf (text, "statistic %u = %s of t%u with %.0f\n", outcome->index,
        outcomes[outcome->kind], outcome->reductions[0], outcome->number);
  }
}

gchar *
gst_cuda_ops_stage_describe (const GstCudaOpsStage *self)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%" G_GUINT64_FORMAT "x%u cells in float%u%s\n", self->columns, self->rows,
      self->wide ? 64 : 32, self->runs == GST_CUDA_OPS_RUNS_ON_CHANGE ? ", on a change" : "");
  if (self->has_guard)
    g_string_append_printf (text, "guarded by v%u\n", self->n_views - 1);
  if (self->any_size)
    g_string_append (text, "for any size\n");
  if (self->turns > 0)
    g_string_append_printf (text, "%u turns\n", self->turns);
  if (self->convolution.n_taps > 0)
    g_string_append_printf (text, "v2 = v0 through %u taps of v1\n", self->convolution.n_taps);
  for (guint i = 0; i < self->n_views; i++) {
    const GstCudaOpsView *view = &self->views[i];

    g_string_append_printf (text,
        "v%u = buffer %u plane %u, %" G_GUINT64_FORMAT "x%u of %s step %u", i, view->buffer,
        view->plane, view->columns, view->rows, gst_cuda_ops_samples[view->encoding.type].name,
        view->step);
    g_string_append_printf (text, view->age ? ", %u before\n" : "\n", view->age);
  }
  for (guint i = 0; i < self->n_steps; i++) {
    g_string_append_printf (text, "s%u = ", i);
    describe_step (text, &self->steps[i]);
    if (self->steps[i].type != (self->wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32))
      g_string_append_printf (text, " in %s", gst_cuda_ops_samples[self->steps[i].type].name);
    g_string_append_c (text, '\n');
  }
  for (guint i = 0; i < self->n_stores; i++) {
    const GstCudaOpsStore *store = &self->stores[i];

    g_string_append_printf (text, "%s v%u at", store->tallies ? "tally" : "store", store->view);
    describe_coordinate (text, &store->row);
    describe_coordinate (text, &store->channel);
    for (guint j = 0; j < store->n_values; j++)
      g_string_append_printf (text, j ? " s%u" : ": s%u", store->values[j]);
    g_string_append_c (text, '\n');
  }
  describe_reductions (text, self);
  if (self->prologue) {
    g_autofree gchar *prologue = gst_cuda_ops_stage_describe (self->prologue);

    g_string_append_printf (
        text, "parameters from %u on are stored by %s", GST_CUDA_OPS_N_JOB_PARAMETERS, prologue);
  }
  return g_string_free (text, FALSE);
}
