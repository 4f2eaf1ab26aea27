/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "statistics.h"

#include <math.h>
#include <string.h>

#include "broadcast.h"
#include "range.h"
#include "schedule.h"

/* Counting each channel. A kernel keeps reductions in registers, and bins in shared memory. */
#define MAX_VALUES 64
#define MAX_PERCENTILES 32
#define MAX_PIXELS 0x1p30

/* A whole number that may outgrow float64 in a sum is added as its multiples of this, and the rest.
 */
#define SPLIT 0x1p26

/* More channels than this that are pooled are walked. */
#define MAX_POOLED_SITES 4

#define LAST_BIN (GST_CUDA_OPS_BINS - 1)

/* One channel of a value. It is @base plus its outcomes, which are digits if there are two. */
typedef struct {
  const GstCudaOpsValue *value;
  guint channel;
  guint outcomes[2], n_outcomes;
  gdouble base;
  GstCudaOpsRange range; /* of each outcome */
} Value;

struct _GstCudaOpsStatistics {
  const GstCudaOpsScope *scope;
  const GstCudaOpsStatistics *earlier; /* NULL unless it is over the same samples */
  const GstCudaOpsLoweringContext *context;
  GPtrArray *passes;
  GArray *values;
  guint n_outcomes, n_statistics, n_percentiles, n_fetched;
  GError *error;
};

/* The samples of a cell that count for one value. */
typedef struct {
  GstCudaOpsPass *pass;
  GstCudaOpsEmitter *emitter;
  GstCudaOpsPlace first; /* of the frame */
  guint values[GST_CUDA_OPS_MAX_REDUCED_VALUES],
      inside[GST_CUDA_OPS_MAX_REDUCED_VALUES]; /* steps */
  guint n_sites;
  gdouble count; /* in the frame */
  GstCudaOpsRange range;
} Samples;

/* The places that a statistic takes in, whose arrays lack those axes. */
static GstCudaOpsLayout
grid_of (const GstCudaOpsScope *scope, guint32 broadcast_axes)
{
  const GstCudaOpsLayout *main = scope->request->inputs[0];

  return main->is_whole ? gst_cuda_ops_broadcast_grid (main, broadcast_axes) : *scope->output;
}

static GstCudaOpsWalk
choose_walk (const GstCudaOpsScope *scope, const GstCudaOpsPass *pass)
{
  const GstCudaOpsLayout *main = scope->request->inputs[0];
  const GstCudaOpsBlockSize cell =
      gst_cuda_ops_scope_cell (scope, gst_cuda_ops_layout_is_mosaic (main) ? 2 : 1);
  GstCudaOpsLayout pooled = pass->grid;

  if (pass->depth > 0)
    return (GstCudaOpsWalk){ 1, 1, 1, 1 };
  if (pass->pooled == 0)
    return gst_cuda_ops_walk_pixels (&pass->grid, cell.width, cell.height);
  if (pass->pooled <= MAX_POOLED_SITES)
    return gst_cuda_ops_walk_pixels (&pooled, 1, 1);

  /* In the order of sink_0's memory, so that the sum does not depend on the output's. */
  pooled.planar = main->planar && pass->pooled == pooled.channels;
  pooled.channels = pass->pooled;
  return gst_cuda_ops_walk_samples (&pooled);
}

/* One with a depth has a single cell, for precise values. */
static GstCudaOpsPass *
find_pass (GstCudaOpsStatistics *self, GstCudaOpsPass wanted)
{
  GstCudaOpsPass *pass = gst_cuda_ops_passes_find (self->passes, wanted);

  if (!pass->lowering) {
    GstCudaOpsLoweringContext context = *self->context;

    pass->grid = grid_of (self->scope, pass->broadcast_axes);
    context.output = &pass->grid;
    pass->walk = choose_walk (self->scope, pass);
    pass->lowering =
        gst_cuda_ops_lowering_new (&context, &pass->walk, self->scope->wide || pass->depth > 0);
  }
  return pass;
}

/* A colour counts where the frame has a sample of it. */
static gboolean
has_sample (const GstCudaOpsScope *scope, const Value *value, guint x, guint y)
{
  const GstCudaOpsLayout *main = scope->request->inputs[0];

  if (!value->value->by_colour || value->channel >= GST_CUDA_OPS_ALPHA)
    return TRUE;
  if (gst_cuda_ops_layout_is_mosaic (main))
    return main->pattern[y % 2 * 2 + x % 2] == "rgb"[value->channel];
  return !gst_cuda_ops_colour_is_yuv (scope->working) || value->channel == 0 ||
      gst_cuda_ops_starts_chroma_block (scope->output, x, y);
}

/* Of the pixels at @offset in cells of @side, along an axis of @size: multiplies @count by how many
 * there are, and returns the step that says whether that of this cell is one. */
static guint
emit_inside (
    GstCudaOpsEmitter *emitter, GstCudaOpsCoordinate at, guint side, guint64 size, gdouble *count)
{
  const guint64 pixels = (size + side - 1 - at.offset) / side;

  *count *= (gdouble) pixels;
  if (at.offset > 0 && gst_cuda_ops_emitter_varies_sizes (emitter) &&
      size < GST_CUDA_OPS_FLOAT32_INTEGERS)
    return EMIT (LT, gst_cuda_ops_emit_coordinate (emitter, at), SIZE (at.axis, (gdouble) size));
  if (pixels == (size + side - 1) / side)
    return NUMBER (1);
  /* By the cell, since a pixel's number may be too large for the working type. */
  at = (GstCudaOpsCoordinate){ at.axis, 1, .offset = -(gint) pixels };
  return EMIT (LT, gst_cuda_ops_emit_coordinate (emitter, at), NUMBER (0));
}

static void
add_sample (Samples *self, const GstCudaOpsValue *samples, GstCudaOpsPlace place, guint inside)
{
  const guint step = gst_cuda_ops_lower (self->pass->lowering, samples, place);

  if (self->n_sites == 0) {
    self->first = (GstCudaOpsPlace){ gst_cuda_ops_coordinate_fixed (place.x.offset),
      gst_cuda_ops_coordinate_fixed (place.y.offset),
      gst_cuda_ops_coordinate_fixed (place.channel.offset) };
  }
  self->inside[self->n_sites] = inside;
  self->values[self->n_sites++] = step;
  self->range = gst_cuda_ops_range_of_either (
      self->range, gst_cuda_ops_emitter_step (self->emitter, step)->range);
}

static Samples
take_samples (GstCudaOpsStatistics *self, const Value *value, guint level)
{
  const GstCudaOpsValue *statistic = value->value;
  const guint pooled = statistic->pooled;
  GstCudaOpsPass *pass = find_pass (self,
      (GstCudaOpsPass){ gst_cuda_ops_value_moves (statistic), level, .pooled = pooled,
          .broadcast_axes = statistic->broadcast_axes });
  const GstCudaOpsLayout *output = &pass->grid;
  const GstCudaOpsWalk *walk = &pass->walk;
  GstCudaOpsEmitter *emitter = gst_cuda_ops_lowering_emitter (pass->lowering);
  Samples samples = { pass, emitter, .range = { TRUE, TRUE, INFINITY, -INFINITY } };

  if (pooled > 0) {
    for (guint i = 0; i < (gst_cuda_ops_walk_has_channel_axis (walk) ? 1 : pooled); i++)
      add_sample (
          &samples, statistic->args[0], gst_cuda_ops_walk_place (walk, 0, 0, i), NUMBER (1));
    samples.count = (gdouble) output->width * output->height * pooled;
    return samples;
  }

  for (guint i = 0; i < walk->cell_width * walk->cell_height; i++) {
    const guint x = i % walk->cell_width, y = i / walk->cell_width;
    const GstCudaOpsPlace place = gst_cuda_ops_walk_place (walk, x, y, value->channel);
    gdouble count = 1;
    guint across, down;

    if (!has_sample (self->scope, value, x, y))
      continue;
    across = emit_inside (emitter, place.x, walk->cell_width, output->width, &count);
    down = emit_inside (emitter, place.y, walk->cell_height, output->height, &count);
    add_sample (&samples, statistic->args[0], place, EMIT (AND, across, down));
    samples.count += count;
  }
  return samples;
}

/* A pixel beyond the picture takes the value @absent, which must change nothing. */
static guint
reduce (const Samples *samples, GstCudaOpsReductionKind kind, guint absent, guint origin)
{
  GstCudaOpsEmitter *emitter = samples->emitter;
  GstCudaOpsReduction reduction = { kind, origin, samples->n_sites };

  for (guint i = 0; i < samples->n_sites; i++)
    reduction.values[i] = EMIT (SELECT, samples->inside[i], samples->values[i], absent);
  return gst_cuda_ops_emit_reduction (emitter, &reduction);
}

static void
add_outcome (GstCudaOpsStatistics *self, Value *value, GstCudaOpsEmitter *emitter,
    GstCudaOpsOutcomeKind kind, guint first, guint second, gdouble number)
{
  value->outcomes[value->n_outcomes++] = self->n_outcomes;
  gst_cuda_ops_emit_outcome (
      emitter, &(GstCudaOpsOutcome){ number, kind, { first, second }, self->n_outcomes++ });
}

static void
add_sum (GstCudaOpsStatistics *self, Value *value, Samples *samples, gdouble divisor)
{
  GstCudaOpsEmitter *emitter = samples->emitter;
  const GstCudaOpsRange *range = &samples->range;
  guint second = GST_CUDA_OPS_NO_REDUCTION;

  if (range->whole && range->bounded &&
      MAX (-range->low, range->high) * samples->count > GST_CUDA_OPS_FLOAT64_INTEGERS) {
    Samples high = *samples;

    /* Rounding to the nearest keeps the rest exact in either working type. */
    for (guint i = 0; i < samples->n_sites; i++) {
      high.values[i] = EMIT (ROUND, EMIT (MUL, samples->values[i], NUMBER (1 / SPLIT)));
      high.values[i] = EMIT (MUL, high.values[i], NUMBER (SPLIT));
      samples->values[i] = EMIT (SUB, samples->values[i], high.values[i]);
    }
    second = reduce (&high, GST_CUDA_OPS_REDUCTION_SUM, NUMBER (0), GST_CUDA_OPS_NO_STEP);
  }
  add_outcome (self, value, emitter, GST_CUDA_OPS_OUTCOME_QUOTIENT,
      reduce (samples, GST_CUDA_OPS_REDUCTION_SUM, NUMBER (0), GST_CUDA_OPS_NO_STEP), second,
      divisor);
}

/* The first sample is taken off all, so that a large mean cancels before it is squared. */
static void
add_deviation (GstCudaOpsStatistics *self, Value *value, const Samples *samples)
{
  const guint origin =
      gst_cuda_ops_lower (samples->pass->lowering, value->value->args[0], samples->first);
  const guint sum = reduce (samples, GST_CUDA_OPS_REDUCTION_SUM, origin, origin);

  add_outcome (self, value, samples->emitter, GST_CUDA_OPS_OUTCOME_DEVIATION, sum,
      reduce (samples, GST_CUDA_OPS_REDUCTION_SQUARES, origin, origin), samples->count);
}

static void
add_extreme (
    GstCudaOpsStatistics *self, Value *value, const Samples *samples, GstCudaOpsReductionKind kind)
{
  const guint absent = gst_cuda_ops_emit_number (
      samples->emitter, kind == GST_CUDA_OPS_REDUCTION_MIN ? INFINITY : -INFINITY);

  if (samples->count > 0)
    value->range = samples->range;
  add_outcome (self, value, samples->emitter, GST_CUDA_OPS_OUTCOME_QUOTIENT,
      reduce (samples, kind, absent, GST_CUDA_OPS_NO_STEP), GST_CUDA_OPS_NO_REDUCTION, 1);
}

static void
add_rank (GstCudaOpsStatistics *self, Value *value, const Samples *samples, gdouble rank)
{
  const guint absent = gst_cuda_ops_emit_number (samples->emitter, LAST_BIN);

  add_outcome (self, value, samples->emitter, GST_CUDA_OPS_OUTCOME_RANK,
      reduce (samples, GST_CUDA_OPS_REDUCTION_COUNTS, absent, GST_CUDA_OPS_NO_STEP),
      GST_CUDA_OPS_NO_REDUCTION, rank);
}

/* The upper byte is that of the same rank among the upper bytes. So is the lower, among values that
 * are clamped to those with that upper byte. */
static void
add_percentile (GstCudaOpsStatistics *self, Value *value, Samples *samples)
{
  const gdouble rank = floor ((samples->count - 1) * (value->value->number.f64 / 100));
  const gboolean is_long = samples->range.high - samples->range.low > LAST_BIN;
  GstCudaOpsEmitter *emitter = samples->emitter;
  guint first;

  value->base = samples->range.low;
  value->range = gst_cuda_ops_range_between (0, LAST_BIN, TRUE);
  for (guint i = 0; i < samples->n_sites; i++) {
    samples->values[i] = EMIT (SUB, samples->values[i], NUMBER (value->base));
    if (is_long)
      samples->values[i] =
          EMIT (FLOOR, EMIT (MUL, samples->values[i], NUMBER (1.0 / GST_CUDA_OPS_BINS)));
  }
  add_rank (self, value, samples, rank);
  if (!is_long)
    return;

  *samples = take_samples (self, value, value->value->passes);
  emitter = samples->emitter;
  first = gst_cuda_ops_emit_statistic (emitter, value->outcomes[0], value->range);
  first = EMIT (MUL, first, NUMBER (GST_CUDA_OPS_BINS));
  for (guint i = 0; i < samples->n_sites; i++) {
    samples->values[i] = EMIT (SUB, EMIT (SUB, samples->values[i], NUMBER (value->base)), first);
    samples->values[i] = EMIT (LIMIT, samples->values[i], NUMBER (LAST_BIN));
  }
  add_rank (self, value, samples, rank);
}

gboolean
gst_cuda_ops_percentile_check_range (const GstCudaOpsRange *range, guint column, GError **error)
{
  if (!range->whole || !range->bounded || range->high - range->low > G_MAXUINT16) {
    return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, column,
        "percentile takes integers of up to 16 bits, and this value may be %s",
        range->bounded && round (range->high) - round (range->low) <= G_MAXUINT16
            ? "a fraction; round it, as in percentile(round(a), 50)"
            : "a float or a larger number; store it with output-type=uint16 in an element before "
              "this one, or use min, max, mean and std");
  }
  return TRUE;
}

static gboolean
check_percentile (GstCudaOpsStatistics *self, guint column, const GstCudaOpsRange *range)
{
  if (!gst_cuda_ops_percentile_check_range (range, column, &self->error))
    return FALSE;
  return ++self->n_percentiles <= MAX_PERCENTILES ||
      gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, column,
          "counting each channel, there are more than %u percentiles; pick channels, as in "
          "percentile(a[0], 50)",
          MAX_PERCENTILES);
}

static void
add_statistic (GstCudaOpsStatistics *self, Value *value)
{
  const GstCudaOpsStatistic kind = value->value->index;
  Samples samples = take_samples (self, value, value->value->args[0]->passes + 1);

  if (self->error)
    return;
  switch (kind) {
    case GST_CUDA_OPS_STATISTIC_SUM:
    case GST_CUDA_OPS_STATISTIC_MEAN:
      add_sum (self, value, &samples, kind == GST_CUDA_OPS_STATISTIC_SUM ? 1 : samples.count);
      break;
    case GST_CUDA_OPS_STATISTIC_STD:
      add_deviation (self, value, &samples);
      break;
    case GST_CUDA_OPS_STATISTIC_MIN:
    case GST_CUDA_OPS_STATISTIC_MAX:
      add_extreme (self, value, &samples,
          kind == GST_CUDA_OPS_STATISTIC_MIN ? GST_CUDA_OPS_REDUCTION_MIN
                                             : GST_CUDA_OPS_REDUCTION_MAX);
      break;
    default:
      if (check_percentile (self, value->value->column, &samples.range))
        add_percentile (self, value, &samples);
  }
}

/* A precise value comes from a pass of one cell, which follows the others of its level. */
static void
add_probe (GstCudaOpsStatistics *self, Value *value)
{
  GstCudaOpsPass *pass = find_pass (self,
      (GstCudaOpsPass){
          gst_cuda_ops_value_moves (value->value), value->value->passes, value->value->depth });
  GstCudaOpsEmitter *emitter = gst_cuda_ops_lowering_emitter (pass->lowering);
  Samples samples = { pass, emitter, .n_sites = 1, .count = 1 };

  samples.inside[0] = NUMBER (1);
  samples.values[0] = gst_cuda_ops_lower (pass->lowering, value->value->args[0],
      (GstCudaOpsPlace){ .channel.offset = (gint) value->channel });
  samples.range = gst_cuda_ops_emitter_step (emitter, samples.values[0])->range;
  add_extreme (self, value, &samples, GST_CUDA_OPS_REDUCTION_MIN);
}

static guint
emit_value (GstCudaOpsEmitter *emitter, const Value *value)
{
  guint step = gst_cuda_ops_emit_statistic (emitter, value->outcomes[0], value->range);

  if (value->n_outcomes > 1) {
    step = EMIT (MUL, step, NUMBER (GST_CUDA_OPS_BINS));
    step =
        EMIT (ADD, step, gst_cuda_ops_emit_statistic (emitter, value->outcomes[1], value->range));
  }
  return value->base != 0 ? EMIT (ADD, step, NUMBER (value->base)) : step;
}

/* Whether neither the working type nor the order of its samples can change @value. */
static gboolean
is_exact (const GstCudaOpsValue *value)
{
  const gboolean adds = value->index <= GST_CUDA_OPS_STATISTIC_STD;

  return value->kind == GST_CUDA_OPS_VALUE_STATISTIC &&
      !(value->args[0]->traits & GST_CUDA_OPS_ROUNDS) &&
      (!adds || (value->args[0]->range.whole && value->index != GST_CUDA_OPS_STATISTIC_STD));
}

static const Value *
find_value (const GstCudaOpsStatistics *self, const GstCudaOpsValue *value, guint channel)
{
  const GstCudaOpsStatistics *earlier = self->earlier;

  for (guint i = 0; i < self->values->len; i++) {
    const Value *known = &g_array_index (self->values, Value, i);

    if (known->value == value && known->channel == channel)
      return known;
  }
  return earlier && is_exact (value) ? find_value (earlier, value, channel) : NULL;
}

static gboolean
check_limits (GstCudaOpsStatistics *self, const GstCudaOpsValue *value)
{
  const GstCudaOpsLayout grid = grid_of (self->scope, value->broadcast_axes), *output = &grid;
  const guint column = MAX (value->column, 1);

  if (value->traits & GST_CUDA_OPS_LOADS) {
    return ++self->n_fetched + self->n_statistics <= 2 * MAX_VALUES ||
        gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, column,
            "counting each channel, there are more than %u values to fetch; pick channels, as in "
            "a(0, 0)[0]",
            2 * MAX_VALUES);
  }
  if ((gdouble) output->width * output->height * MAX (value->pooled, 1) > MAX_PIXELS) {
    return gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, column,
        "a statistic takes frames of at most %.0f %s; cut them smaller", MAX_PIXELS,
        value->pooled ? "samples" : "pixels");
  }
  return ++self->n_statistics <= MAX_VALUES ||
      gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, column,
          "counting each channel, there are more than %u statistics; pick channels, as in "
          "mean(a[0])",
          MAX_VALUES);
}

static guint
lower_outcome (
    gpointer user_data, GstCudaOpsEmitter *emitter, const GstCudaOpsValue *wanted, guint channel)
{
  GstCudaOpsStatistics *self = user_data;
  const Value *known = find_value (self, wanted, channel);
  Value value = { wanted, channel };

  if (known)
    return emit_value (emitter, known);
  if (!self->error && check_limits (self, wanted))
    (wanted->kind == GST_CUDA_OPS_VALUE_STATISTIC ? add_statistic : add_probe) (self, &value);
  if (self->error)
    return NUMBER (0);
  g_array_append_val (self->values, value);
  return emit_value (emitter, &value);
}

/* Whether a statistic takes in the same places in both. */
static gboolean
have_same_samples (const GstCudaOpsScope *a, const GstCudaOpsScope *b)
{
  const GstCudaOpsBlockSize first = gst_cuda_ops_chroma_block (a->output);
  const GstCudaOpsBlockSize second = gst_cuda_ops_chroma_block (b->output);

  return a->output->width == b->output->width && a->output->height == b->output->height &&
      (!gst_cuda_ops_colour_is_yuv (a->working) ||
          (first.width == second.width && first.height == second.height));
}

GstCudaOpsStatistics *
gst_cuda_ops_statistics_new (const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context,
    GPtrArray *passes, const GstCudaOpsStatistics *earlier)
{
  GstCudaOpsStatistics *self = g_new (GstCudaOpsStatistics, 1);
  const gboolean shares = earlier && have_same_samples (scope, earlier->scope) &&
      !(gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_APART);

  *self = (GstCudaOpsStatistics){ scope, shares ? earlier : NULL, context, passes,
    g_array_new (FALSE, FALSE, sizeof (Value)), earlier ? earlier->n_outcomes : 0 };
  context->outcome = lower_outcome;
  context->statistics = self;
  return self;
}

void
gst_cuda_ops_statistics_free (GstCudaOpsStatistics *self)
{
  g_array_unref (self->values);
  g_clear_error (&self->error);
  g_free (self);
}

gboolean
gst_cuda_ops_statistics_check (GstCudaOpsStatistics *self, guint *count, GError **error)
{
  *count = self->n_outcomes;
  if (!self->error)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

void
gst_cuda_ops_statistics_hand_to_host (GstCudaOpsStatistics *self, GPtrArray *stages)
{
  const GstCudaOpsStage *last = stages->len > 0 ? stages->pdata[stages->len - 1] : NULL;

  if (self->n_outcomes == 0)
    return;
  if (!last || last->runs != GST_CUDA_OPS_RUNS_ALWAYS || last->n_reductions == 0) {
    GstCudaOpsEmitter *emitter = gst_cuda_ops_lowering_emitter (
        find_pass (self, (GstCudaOpsPass){ TRUE, .depth = 1 })->lowering);

    gst_cuda_ops_emit_reduction (emitter,
        &(GstCudaOpsReduction){
            GST_CUDA_OPS_REDUCTION_SUM, GST_CUDA_OPS_NO_STEP, 1, { NUMBER (0) } });
    gst_cuda_ops_passes_finish (self->passes, stages, NULL);
  }
  ((GstCudaOpsStage *) stages->pdata[stages->len - 1])->fills_readout = TRUE;
}
