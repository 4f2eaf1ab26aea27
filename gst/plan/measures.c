/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures share a pass over the samples, as far as they walk them alike and a kernel has the
 * registers. */

#include "measures.h"

#include "statistics.h"

/* Counting each channel. */
#define MAX_MEASURES 1024
#define MAX_BINS (1 << 22)

/* With more channels than this, each is a row of the stage. */
#define MAX_CELL_CHANNELS 16
#define MAX_PASS_REDUCTIONS 32
#define MAX_PASS_STEPS 2048

typedef struct {
  GstCudaOpsWalk walk;
  GstCudaOpsLowering *lowering;
  guint buffer; /* of its totals */
  guint n_reductions, n_steps; /* at most */
} Pass;

/* What a measure is of. */
typedef struct {
  const GstCudaOpsValue *statistic;
  guint channel;
  Pass *pass; /* NULL for a percentile */
  guint step, row; /* of its terms in that */
} Subject;

struct _GstCudaOpsMeasures {
  const GstCudaOpsScope *scope;
  const GstCudaOpsLoweringContext *context;
  GstCudaOpsLines *lines;
  GArray *all, *subjects;
  GPtrArray *passes;
  guint n_bins;
  GError *error;
};

static void
pass_free (gpointer pass)
{
  gst_cuda_ops_lowering_free (((Pass *) pass)->lowering);
  g_free (pass);
}

static Subject *
subject_at (const GstCudaOpsMeasures *self, guint index)
{
  return &g_array_index (self->subjects, Subject, index);
}

static GstCudaOpsMeasure *
measure_at (const GstCudaOpsMeasures *self, guint index)
{
  return &g_array_index (self->all, GstCudaOpsMeasure, index);
}

static GstCudaOpsLayout
terms_of (const GstCudaOpsMeasures *self, const GstCudaOpsValue *statistic)
{
  GstCudaOpsLayout layout;

  gst_cuda_ops_layout_init_raw (&layout, GST_CUDA_OPS_UINT16,
      statistic->pooled ? statistic->pooled
                        : gst_cuda_ops_scope_count_channels (self->scope, statistic->args[0]),
      NULL);
  return layout;
}

/* Percentiles */

/* Each is stored as its bin. */
static guint
find_terms (GstCudaOpsMeasures *self, const GstCudaOpsValue *statistic)
{
  GstCudaOpsGraph *graph = self->scope->graph;
  const GstCudaOpsValue *terms = statistic->args[0];

  for (guint i = 0; i < self->all->len; i++) {
    const Subject *known = subject_at (self, i);

    if (!known->pass && known->statistic->args[0] == terms &&
        known->statistic->pooled == statistic->pooled)
      return measure_at (self, i)->buffer;
  }
  return gst_cuda_ops_lines_store (self->lines, VALUE (SUB, terms, CONSTANT (terms->range.low)),
      (GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_TERMS, .layout = terms_of (self, statistic) });
}

static gboolean
count_bins (GstCudaOpsMeasures *self, const GstCudaOpsValue *statistic, GstCudaOpsMeasure *measure)
{
  const GstCudaOpsRange *range = &statistic->args[0]->range;

  if (!gst_cuda_ops_percentile_check_range (range, statistic->column, &self->error))
    return FALSE;
  measure->percent = statistic->number.f64;
  measure->lowest = range->low;
  self->n_bins += measure->n_bins = (guint) (range->high - range->low) + 1;
  return TRUE;
}

/* Passes */

static GstCudaOpsWalk
choose_walk (const GstCudaOpsMeasures *self, const GstCudaOpsValue *statistic)
{
  GstCudaOpsLayout terms = terms_of (self, statistic);

  terms.planar = !statistic->pooled;
  return terms.channels > (statistic->pooled ? 1 : MAX_CELL_CHANNELS)
      ? gst_cuda_ops_walk_samples (&terms)
      : gst_cuda_ops_walk_pixels (&terms, 1, 1);
}

static Pass *
find_pass (GstCudaOpsMeasures *self, GstCudaOpsWalk walk, guint n_reductions)
{
  GstCudaOpsLoweringContext context = *self->context;
  Pass *pass;

  for (guint i = 0; i < self->passes->len; i++) {
    pass = self->passes->pdata[i];
    if (pass->walk.columns == walk.columns && pass->walk.rows == walk.rows &&
        pass->n_reductions + n_reductions <= MAX_PASS_REDUCTIONS && pass->n_steps < MAX_PASS_STEPS)
      return pass;
  }
  context.decimation = 1;
  pass = g_new (Pass, 1);
  *pass = (Pass){ walk, gst_cuda_ops_lowering_new (&context, &walk, self->scope->wide),
    gst_cuda_ops_lines_add_buffer (self->lines, (GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_TOTALS }) };
  g_ptr_array_add (self->passes, pass);
  return pass;
}

static void
lower_terms (GstCudaOpsMeasures *self, Subject *subject)
{
  const GstCudaOpsValue *statistic = subject->statistic;
  const GstCudaOpsWalk walk = choose_walk (self, statistic);
  const guint n_reductions = statistic->index == GST_CUDA_OPS_STATISTIC_STD ? 2 : 1;
  Pass *pass;

  subject->row = walk.rows > 1 ? subject->channel : 0;
  for (guint i = 0; walk.rows > 1 && i < self->subjects->len; i++) {
    if (subject_at (self, i)->statistic == statistic) {
      subject->pass = subject_at (self, i)->pass;
      subject->step = subject_at (self, i)->step;
      return;
    }
  }
  subject->pass = pass = find_pass (self, walk, n_reductions);
  subject->step = gst_cuda_ops_lower (pass->lowering, statistic->args[0],
      gst_cuda_ops_walk_place (&pass->walk, 0, 0, subject->channel));
  pass->n_reductions += n_reductions;
  pass->n_steps = MAX (pass->n_steps, subject->step);
}

static gboolean
add (GstCudaOpsMeasures *self, const GstCudaOpsValue *statistic, guint channel)
{
  const gboolean is_percentile = statistic->index == GST_CUDA_OPS_STATISTIC_PERCENTILE;
  GstCudaOpsMeasure measure = { statistic->index, .cells = MAX (statistic->pooled, 1) };
  Subject subject = { statistic, channel };

  if (is_percentile && !count_bins (self, statistic, &measure))
    return FALSE;
  if (self->all->len == MAX_MEASURES || self->n_bins > MAX_BINS) {
    return gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT,
        statistic->column,
        "counting each channel, there are more than %u statistics, or %u percentiles of 16 bits; "
        "pick channels, as in mean(a[0])",
        MAX_MEASURES, MAX_BINS >> 16);
  }
  if (is_percentile) {
    measure.buffer = find_terms (self, statistic);
    measure.place = channel;
  } else {
    lower_terms (self, &subject);
    measure.buffer = subject.pass->buffer;
  }
  g_array_append_val (self->all, measure);
  g_array_append_val (self->subjects, subject);
  return TRUE;
}

static guint
lower_outcome (
    gpointer user_data, GstCudaOpsEmitter *emitter, const GstCudaOpsValue *statistic, guint channel)
{
  GstCudaOpsMeasures *self = user_data;
  guint i = 0;

  channel = statistic->pooled ? 0 : MIN (channel, terms_of (self, statistic).channels - 1);
  while (i < self->all->len &&
      (subject_at (self, i)->statistic != statistic || subject_at (self, i)->channel != channel))
    i++;
  if (self->error || (i == self->all->len && !add (self, statistic, channel)))
    return NUMBER (0);
  return gst_cuda_ops_emit_statistic (emitter, i, (GstCudaOpsRange){ FALSE });
}

GstCudaOpsMeasures *
gst_cuda_ops_measures_new (
    const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context, GstCudaOpsLines *lines)
{
  GstCudaOpsMeasures *self = g_new (GstCudaOpsMeasures, 1);

  *self = (GstCudaOpsMeasures){ scope, context, lines,
    g_array_new (FALSE, FALSE, sizeof (GstCudaOpsMeasure)),
    g_array_new (FALSE, FALSE, sizeof (Subject)), g_ptr_array_new_with_free_func (pass_free) };
  context->outcome = lower_outcome;
  context->statistics = self;
  return self;
}

void
gst_cuda_ops_measures_free (GstCudaOpsMeasures *self)
{
  g_array_unref (self->all);
  g_array_unref (self->subjects);
  g_ptr_array_unref (self->passes);
  g_clear_error (&self->error);
  g_free (self);
}

/* Stages */

static guint
reduce (const Subject *subject, GstCudaOpsReductionKind kind)
{
  const gboolean is_centred = subject->statistic->index == GST_CUDA_OPS_STATISTIC_STD;

  return gst_cuda_ops_emit_reduction (gst_cuda_ops_lowering_emitter (subject->pass->lowering),
      &(GstCudaOpsReduction){
          kind, is_centred ? subject->step : GST_CUDA_OPS_NO_STEP, 1, { subject->step } });
}

static GstCudaOpsReductionKind
kind_of (GstCudaOpsStatistic statistic)
{
  if (statistic == GST_CUDA_OPS_STATISTIC_MIN)
    return GST_CUDA_OPS_REDUCTION_MIN;
  return statistic == GST_CUDA_OPS_STATISTIC_MAX ? GST_CUDA_OPS_REDUCTION_MAX
                                                 : GST_CUDA_OPS_REDUCTION_SUM;
}

static void
emit_reductions (GstCudaOpsMeasures *self, const Pass *pass, gboolean sums)
{
  for (guint i = 0; i < self->all->len; i++) {
    GstCudaOpsMeasure *measure = measure_at (self, i);
    const GstCudaOpsReductionKind kind = kind_of (measure->statistic);

    if (subject_at (self, i)->pass != pass || (kind == GST_CUDA_OPS_REDUCTION_SUM) != sums)
      continue;
    measure->place = measure->squares = reduce (subject_at (self, i), kind);
    if (measure->statistic == GST_CUDA_OPS_STATISTIC_STD)
      measure->squares = reduce (subject_at (self, i), GST_CUDA_OPS_REDUCTION_SQUARES);
  }
}

/* Turns the reductions that the measures of @pass have into places among its totals. */
static void
place_totals (GstCudaOpsMeasures *self, const Pass *pass, const GstCudaOpsStage *stage)
{
  const guint numbers = gst_cuda_ops_stage_section_numbers (stage);

  for (guint i = 0; i < self->all->len; i++) {
    GstCudaOpsMeasure *measure = measure_at (self, i);

    if (subject_at (self, i)->pass == pass) {
      measure->place += subject_at (self, i)->row * numbers;
      measure->squares += subject_at (self, i)->row * numbers;
      measure->origin = measure->place + numbers - stage->n_reductions;
    }
  }
  gst_cuda_ops_layout_init_raw (
      &g_array_index (self->context->buffers, GstCudaOpsBuffer, pass->buffer).layout,
      GST_CUDA_OPS_FLOAT64, stage->rows * numbers, NULL);
}

GArray *
gst_cuda_ops_measures_finish (GstCudaOpsMeasures *self, GPtrArray *stages, GError **error)
{
  if (self->error) {
    g_propagate_error (error, g_steal_pointer (&self->error));
    return NULL;
  }
  for (guint i = 0; i < self->passes->len; i++) {
    const Pass *pass = self->passes->pdata[i];
    GstCudaOpsStage *stage;

    emit_reductions (self, pass, TRUE);
    emit_reductions (self, pass, FALSE);
    if (!(stage = gst_cuda_ops_lowering_finish (pass->lowering, error)))
      return NULL;
    gst_cuda_ops_stage_narrow (stage);
    stage->lane_columns = stage->lane_rows = 1;
    stage->totals = pass->buffer;
    place_totals (self, pass, stage);
    g_ptr_array_add (stages, stage);
  }
  return g_array_ref (self->all);
}
