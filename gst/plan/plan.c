/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "plan.h"

#include "floatmode.h"
#include "gst/format/formats.h"
#include "measures.h"
#include "guards.h"
#include "result.h"
#include "schedule.h"
#include "scheduler.h"
#include "statistics.h"
#include "stored-ranges.h"
#include "temporaries.h"

#define MAX_POSTED_ENTRIES (4 * 65536)

void
gst_cuda_ops_plan_free (GstCudaOpsPlan *self)
{
  g_array_unref (self->buffers);
  g_ptr_array_unref (self->stages);
  g_free (self->flat);
  g_clear_pointer (&self->measures, g_array_unref);
  g_clear_pointer (&self->summary, gst_cuda_ops_summary_unref);
  g_free (self);
}

gchar *
gst_cuda_ops_plan_describe (const GstCudaOpsPlan *self)
{
  GString *text = g_string_new (NULL);

  GST_CUDA_OPS_FOR_EACH_BIT (index, self->reads | self->writes) {
    g_autofree gchar *name =
        gst_cuda_ops_buffer_name (gst_cuda_ops_buffers_at (self->buffers, index));

    g_string_append_printf (text, "buffer %u = %s\n", (guint) index, name);
  }
  for (guint i = 0; i < self->stages->len; i++) {
    g_autofree gchar *stage = gst_cuda_ops_stage_describe (self->stages->pdata[i]);

    g_string_append_printf (
        text, "stage %u%s: %s", i, self->flat ? ", which can run flat" : "", stage);
  }
  return g_string_free (text, FALSE);
}

/* A bit for each of a job's parameters that @stage or its prologue reads. */
static guint64
parameters_of (const GstCudaOpsStage *stage)
{
  guint64 parameters = stage->prologue ? parameters_of (stage->prologue) : 0;

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    if (step->kind == GST_CUDA_OPS_STEP_PARAMETER && step->index < GST_CUDA_OPS_N_JOB_PARAMETERS)
      parameters |= GST_CUDA_OPS_BIT (step->index);
    for (guint j = 0; j < G_N_ELEMENTS (step->at); j++) {
      if (step->at[j].axis == GST_CUDA_OPS_AXIS_INDEX)
        parameters |= GST_CUDA_OPS_BIT (GST_CUDA_OPS_PARAMETER_INDEX);
    }
  }
  return parameters;
}

static void
note_accesses (GstCudaOpsPlan *self, const GstCudaOpsStage *stage)
{
  const gboolean still = stage->runs == GST_CUDA_OPS_RUNS_ON_CHANGE;
  const gboolean has_sections = gst_cuda_ops_stage_has_sections (stage);
  const guint64 earlier = has_sections && stage->rows > 1 ? G_MAXUINT64 : self->reads;
  const guint64 parameters = parameters_of (stage);

  if (stage->has_guard)
    self->reads |= GST_CUDA_OPS_BIT (stage->views[stage->n_views - 1].buffer);
  self->writes |= has_sections ? GST_CUDA_OPS_BIT (stage->totals) : 0;
  self->parameters |= parameters;
  for (guint i = 0; i < stage->n_views; i++)
    self->runs |= stage->views[i].streams ? GST_CUDA_OPS_BIT (stage->views[i].buffer) : 0;
  if (stage->convolution.n_taps > 0) {
    self->reads |= GST_CUDA_OPS_BIT (stage->views[GST_CUDA_OPS_CONVOLUTION_TAPS].buffer);
    self->writes |= GST_CUDA_OPS_BIT (stage->views[GST_CUDA_OPS_CONVOLUTION_RESULT].buffer);
  }
  self->still_parameters |= still ? parameters : 0;
  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    if (step->kind == GST_CUDA_OPS_STEP_LOAD) {
      const guint64 buffer = GST_CUDA_OPS_BIT (stage->views[step->index].buffer);

      self->reads |= buffer;
      self->still_reads |= still ? buffer : 0;
      self->revisits |= gst_cuda_ops_load_is_in_cell (step) ? earlier & buffer : buffer;
    }
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    const guint64 buffer = GST_CUDA_OPS_BIT (stage->views[stage->stores[i].view].buffer);

    self->writes |= buffer;
    /* A temporary that gets new memory has to be filled again. */
    self->still_reads |= still ? buffer : 0;
  }
}

static void
note_lines (GstCudaOpsPlan *self)
{
  self->lines = gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_LINE);
  GST_CUDA_OPS_FOR_EACH_BIT (i, self->lines) {
    const guint input = gst_cuda_ops_buffers_at (self->buffers, i)->mirrors;

    self->mirrors |= input ? GST_CUDA_OPS_BIT (i) : 0;
    self->mirrored |= input ? GST_CUDA_OPS_BIT (input - 1) : 0;
  }
  self->reads |= self->mirrored;
  self->writes |= self->lines;
  self->runs |= self->lines | self->mirrored;
}

/* How deep a ring is has been known only since the last load. */
static void
complete_views (const GstCudaOpsPlan *self, GstCudaOpsStage *stage)
{
  for (GstCudaOpsView *view = stage->views; view < stage->views + stage->n_views; view++) {
    const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (self->buffers, view->buffer);

    view->ring = buffer->ring;
    view->frame_size = buffer->layout.size;
  }
}

static guint64
count_samples (const GstCudaOpsLayout *layout)
{
  const GstCudaOpsSurface surface = { .layout = layout,
    .streams = !gst_cuda_ops_layout_has_frames (layout) };
  guint64 samples[GST_VIDEO_MAX_PLANES] = { 0 };

  for (guint i = 0; i < (layout->video ? layout->channels : 1); i++) {
    const GstCudaOpsView view = gst_cuda_ops_surface_view (&surface, i);

    samples[view.plane] =
        view.columns * view.rows * (view.pitch ? view.step / view.pitch : layout->channels);
  }
  return samples[0] + samples[1] + samples[2] + samples[3];
}

/* One formula of a plan, while that is compiled. */
typedef struct {
  GstCudaOpsRequest request;
  GstCudaOpsLayout inputs[GST_CUDA_OPS_MAX_INPUTS], output;
  GstCudaOpsScope *scope;
  GstCudaOpsLoweringContext context;
  GPtrArray *passes;
  GstCudaOpsStatistics *statistics;
  GstCudaOpsTemporaries *temporaries;
  GstCudaOpsLines *lines; /* NULL unless it is over samples */
  GstCudaOpsMeasures *measures; /* NULL unless it is a report on those */
  GstCudaOpsStage *stage; /* that of its result */
  GstCudaOpsStage *far; /* that of its result far from regions of interest, or NULL */
  GPtrArray *roots;
} Part;

static void
part_clear (Part *self)
{
  g_clear_pointer (&self->stage, gst_cuda_ops_stage_free);
  g_clear_pointer (&self->far, gst_cuda_ops_stage_free);
  g_clear_pointer (&self->roots, g_ptr_array_unref);
  g_clear_pointer (&self->statistics, gst_cuda_ops_statistics_free);
  g_clear_pointer (&self->measures, gst_cuda_ops_measures_free);
  g_clear_pointer (&self->lines, gst_cuda_ops_lines_free);
  g_clear_pointer (&self->temporaries, gst_cuda_ops_temporaries_free);
  g_clear_pointer (&self->passes, g_ptr_array_unref);
  g_clear_pointer (&self->scope, gst_cuda_ops_scope_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Part, part_clear)

/* Raw streams that are audio, and a raw result of them, are scaled as audio is. */
static void
part_init (Part *self, const GstCudaOpsRequest *request, const GstCudaOpsLayout *output)
{
  const GstAudioFormatInfo *audio = gst_cuda_ops_audio_format_with_type (output->encoding.type);

  self->request = *request;
  self->output = *output;
  self->output.broadcast_axes = request->inputs[0]->reduced_axes;
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (request->inputs[pad]) {
      self->inputs[pad] = *request->inputs[pad];
      self->inputs[pad].encoding = gst_cuda_ops_request_encoding (request, pad);
      self->request.inputs[pad] = &self->inputs[pad];
    }
  }
  if (audio && output->family == GST_CUDA_OPS_FAMILY_RAW && self->inputs[0].encoding.scaled)
    self->output.encoding = gst_cuda_ops_audio_format_encoding (audio);
}

/* The host is precise, and needs no stage for that. But it has no frames, so what reads them is
 * fetched as statistics are. */
static const GstCudaOpsValue *
reported_value (const GstCudaOpsScope *scope, guint node)
{
  const GstCudaOpsValue *value =
      gst_cuda_ops_scope_hoist (scope, node) == GST_CUDA_OPS_HOIST_TO_STAGE
      ? scope->values[node]
      : gst_cuda_ops_scope_value (scope, node);

  if (!(value->traits & GST_CUDA_OPS_LOADS) || scope->request->formula->nodes[node].by_entry)
    return value;
  return gst_cuda_ops_graph_add (scope->graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PRECISE, 1, &value,
          .column = scope->request->formula->nodes[node].column });
}

static gboolean
post_table (const GstCudaOpsLoweringContext *context, const GstCudaOpsFormula *report, guint index,
    const GstCudaOpsValue *table, guint channels, GError **error)
{
  if (table->grid.width * table->grid.height * channels > MAX_POSTED_ENTRIES) {
    return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT,
        report->nodes[report->names[index].node].column,
        "counting each channel, '%s' has more than %u entries to post; take fewer, or pick a "
        "channel",
        report->names[index].name, MAX_POSTED_ENTRIES);
  }
  gst_cuda_ops_temporaries_post (context->temporaries, table, channels, index);
  return TRUE;
}

/* The stage of a summary. */
static GstCudaOpsStage *
report_stage_new (const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context,
    GPtrArray *roots, GError **error)
{
  const GstCudaOpsFormula *report = scope->request->formula;
  g_autoptr (GstCudaOpsLowering) lowering = NULL;

  for (guint i = 0; i < report->n_names; i++)
    g_ptr_array_add (roots, (gpointer) reported_value (scope, report->names[i].node));
  if (context->lines)
    gst_cuda_ops_schedule_samples (scope->graph, roots, scope->request->has_registers);
  else
    gst_cuda_ops_schedule_values (scope->graph, roots, context->cell, 0, scope->request);
  lowering = gst_cuda_ops_lowering_new (context, &(GstCudaOpsWalk){ 1, 1, 1, 1 }, TRUE);

  for (guint i = 0; i < report->n_names; i++) {
    const guint node = report->names[i].node;
    const GstCudaOpsChannels *channels = &scope->channels[node];
    const guint count = CLAMP (scope->output->channels, channels->least, channels->most);

    if (count > GST_CUDA_OPS_MAX_CHANNELS) {
      gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT,
          report->nodes[node].column,
          "'%s' has more than %u values; pick channels, as in a(0, 0)[0]", report->names[i].name,
          GST_CUDA_OPS_MAX_CHANNELS);
      return NULL;
    }
    if (report->nodes[node].by_entry) {
      /* On samples a table can only be a filter's taps or the like. */
      if (!context->lines && !post_table (context, report, i, roots->pdata[i], count, error))
        return NULL;
      continue;
    }
    for (guint j = 0; j < count; j++) {
      const guint step = gst_cuda_ops_lower (
          lowering, roots->pdata[i], (GstCudaOpsPlace){ .channel.offset = (gint) j });

      gst_cuda_ops_emit_store (gst_cuda_ops_lowering_emitter (lowering), &(GstCudaOpsView){ 0 },
          &(GstCudaOpsStore){ .row.offset = (gint) i, .n_values = 1, .values = { step } });
    }
  }
  return gst_cuda_ops_lowering_finish (lowering, error);
}

static void
part_begin_samples (Part *self)
{
  self->context.decimation = self->request.decimation;
  self->lines = gst_cuda_ops_lines_new (self->scope, &self->context, self->temporaries);
  if (self->request.formula->names)
    self->measures = gst_cuda_ops_measures_new (self->scope, &self->context, self->lines);
}

static gboolean
part_finish_samples (Part *self, GstCudaOpsPlan *plan, GError **error)
{
  return (!self->lines || gst_cuda_ops_lines_finish (self->lines, plan->stages, error)) &&
      (!self->measures ||
          (plan->measures = gst_cuda_ops_measures_finish (self->measures, plan->stages, error)));
}

/* Adds the stages that come before its result to @plan, after those of the @earlier part. */
static gboolean
part_compile (Part *self, GstCudaOpsPlan *plan, GstCudaOpsGraph *graph, const Part *earlier,
    GPtrArray *all_roots, GError **error)
{
  const gboolean is_report = self->request.formula->names != NULL;
  GPtrArray *roots = self->roots = g_ptr_array_new ();

  self->scope = gst_cuda_ops_scope_new (graph, &self->request, &self->output, error);
  if (self->scope) {
    self->context = (GstCudaOpsLoweringContext){ plan->buffers, &self->output,
      gst_cuda_ops_scope_cell (self->scope, 1) };
    self->context.any_size = self->request.any_size;
    self->context.has_registers = self->request.has_registers;
    self->passes = gst_cuda_ops_passes_new ();
    self->statistics = gst_cuda_ops_statistics_new (
        self->scope, &self->context, self->passes, earlier->statistics);
    self->temporaries = gst_cuda_ops_temporaries_new (self->scope, &self->context, self->passes);
    if (!gst_cuda_ops_layout_has_frames (&self->output))
      part_begin_samples (self);
    self->stage = (is_report ? report_stage_new : gst_cuda_ops_result_stage_new) (
        self->scope, &self->context, roots, error);
    plan->sizing_parameters |= self->scope->sizing_parameters;
    if (self->request.k)
      memcpy (plan->k, self->request.k, sizeof plan->k);
  }
  if (self->stage && !is_report && self->request.formula->uses_roi)
    self->far = gst_cuda_ops_result_far_stage_new (self->scope, &self->context, roots);
  for (guint i = 0; i < roots->len; i++)
    g_ptr_array_add (all_roots, roots->pdata[i]);
  if (self->stage && gst_cuda_ops_temporaries_finish (self->temporaries, error) &&
      gst_cuda_ops_statistics_check (self->statistics, &plan->n_statistics, error) &&
      gst_cuda_ops_passes_finish (self->passes, plan->stages, error) &&
      part_finish_samples (self, plan, error))
    return TRUE;

  gst_cuda_ops_formula_locate (self->request.formula, error);
  if (error && (*error)->domain == GST_CUDA_OPS_FORMULA_ERROR)
    g_prefix_error (error, "%s does not suit the inputs: ", is_report ? "report" : "expr");
  return FALSE;
}

static gboolean
compile (GstCudaOpsPlan *self, const GstCudaOpsRequest *request, const GstCudaOpsLayout *output,
    gchar **description, GError **error)
{
  const GstCudaOpsBuffer readout = { GST_CUDA_OPS_BUFFER_READOUT };
  g_autoptr (GstCudaOpsGraph) graph = gst_cuda_ops_graph_new (self->buffers, request->k);
  g_autoptr (GPtrArray) roots = g_ptr_array_new ();
  g_auto (Part) expr = { .scope = NULL };
  g_auto (Part) report = { .scope = NULL };

  gst_cuda_ops_buffers_put (
      self->buffers, output ? &(GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_OUTPUT } : &readout);
  if (output) {
    part_init (&expr, request, output);
    if (!part_compile (&expr, self, graph, &report, roots, error))
      return FALSE;
  }
  if (request->report) {
    const GstCudaOpsRequest measuring = gst_cuda_ops_request_for_report (request);

    part_init (&report, &measuring, request->inputs[0]);
    if (!part_compile (&report, self, graph, &expr, roots, error))
      return FALSE;
    self->summary = gst_cuda_ops_summary_new (request->report, g_steal_pointer (&report.stage));
  }
  if (request->report && !self->measures) {
    gst_cuda_ops_statistics_hand_to_host (report.statistics, self->stages);
    self->readout = gst_cuda_ops_buffers_put (self->buffers, &readout);
    self->writes = GST_CUDA_OPS_BIT (self->readout);
  }
  if (output) {
    g_ptr_array_add (self->stages, g_steal_pointer (&expr.stage));
    if (expr.far) {
      gst_cuda_ops_guard_stages (
          self->stages, g_steal_pointer (&expr.far), graph, expr.roots, expr.temporaries);
    }
    self->flat = gst_cuda_ops_flat_new (expr.scope);
    self->samples = count_samples (output);
  }

  if (request->has_registers)
    gst_cuda_ops_pass_on_ranges (self->stages, self->buffers);
  for (guint i = 0; i < self->stages->len; i++) {
    complete_views (self, self->stages->pdata[i]);
    note_accesses (self, self->stages->pdata[i]);
  }
  self->states =
      self->writes & gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_STATE);
  self->readouts = self->measures
      ? gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_TERMS) |
          gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_TOTALS)
      : gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_READOUT);
  note_lines (self);
  self->painted = self->reads &
      (gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_MASK) |
          gst_cuda_ops_buffers_with_role (self->buffers, GST_CUDA_OPS_BUFFER_GUARD));
  if (description)
    *description = gst_cuda_ops_graph_describe (graph, roots);
  return TRUE;
}

static GstCudaOpsPlan *
new_as_asked (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, gchar **graph, GError **error)
{
  g_autoptr (GstCudaOpsPlan) self = g_new0 (GstCudaOpsPlan, 1);
  g_auto (GstCudaOpsRealRequest) real = { NULL };
  GstCudaOpsFloatMode mode;
  gboolean ok;

  self->window = request->window;
  self->decimation = MAX (request->decimation, 1);
  self->buffers = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsBuffer));
  self->stages = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_stage_free);
  gst_cuda_ops_float_mode_enter (&mode);
  ok = gst_cuda_ops_real_request_init (&real, request, error) &&
      compile (self, &real, output, graph, error);
  gst_cuda_ops_float_mode_leave (&mode);
  return ok ? g_steal_pointer (&self) : NULL;
}

/* The order of a sum goes by the steps for one size. FALSE if the stages do not match. */
static gboolean
copy_lanes (GstCudaOpsPlan *self, const GstCudaOpsPlan *fixed)
{
  gboolean match = self->stages->len == fixed->stages->len;

  for (guint i = 0; match && i < self->stages->len; i++) {
    GstCudaOpsStage *stage = self->stages->pdata[i];
    const GstCudaOpsStage *model = fixed->stages->pdata[i];

    match = (stage->n_reductions > 0) == (model->n_reductions > 0);
    stage->lane_columns = model->lane_columns;
    stage->lane_rows = model->lane_rows;
  }
  return match;
}

/* A plan for any size has a few steps more, and if that is too many, the one for its size serves.
 */
GstCudaOpsPlan *
gst_cuda_ops_plan_new (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, gchar **graph, GError **error)
{
  GstCudaOpsRequest own = *request;
  g_autoptr (GstCudaOpsPlan) fixed = NULL;
  g_autoptr (GstCudaOpsPlan) general = NULL;

  own.any_size = FALSE;
  fixed = new_as_asked (&own, output, graph, error);
  own.any_size = request->any_size || gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_SIZES;
  if (fixed && own.any_size &&
      (gst_cuda_ops_layout_has_frames (request->inputs[0]) || request->inputs[0]->is_whole))
    general = new_as_asked (&own, output, NULL, NULL);
  return general && copy_lanes (general, fixed) ? g_steal_pointer (&general)
                                                : g_steal_pointer (&fixed);
}

gboolean
gst_cuda_ops_plan_suits (const GstCudaOpsPlan *self, const gdouble *k)
{
  GST_CUDA_OPS_FOR_EACH_BIT (i, self->sizing_parameters) {
    if (self->k[i] != k[i])
      return FALSE;
  }
  return TRUE;
}
