/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program.h"

#include <math.h>
#include <string.h>

#include "gst/plan/shape.h"

/* Enough to find kernels in a cache, so that a known formula holds from the next frame on. */
#define FIRST_WAIT (2 * G_TIME_SPAN_MILLISECOND)

void
gst_cuda_ops_program_init (GstCudaOpsProgram *self, const GstCudaOpsPairing *pairing,
    GstCudaOpsProcessor *processor, const GstCudaOpsOutput *output)
{
  *self = (GstCudaOpsProgram){ pairing, processor, output };
}

void
gst_cuda_ops_program_settings_changed (GstCudaOpsProgram *self)
{
  self->judged = FALSE;
}

GstCudaOpsReads
gst_cuda_ops_program_reads (const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings)
{
  GstCudaOpsNeeds wanted = gst_cuda_ops_scripts_needs (&settings->scripts);
  GstCudaOpsNeeds running = self->request.formula && !settings->folds
      ? gst_cuda_ops_scripts_needs (&self->scripts)
      : wanted;

  return (GstCudaOpsReads){ wanted.aligned_pads & running.aligned_pads,
    wanted.previous_pads | running.previous_pads, wanted.uses_time || running.uses_time,
    wanted.uses_history || running.uses_history };
}

/* Requests */

/* The scripts of @settings, or the fold of a named element over @pads. To be cleared. */
static GstCudaOpsScripts
wanted_scripts (const GstCudaOpsSettings *settings, guint32 pads)
{
  GstCudaOpsScripts scripts = gst_cuda_ops_scripts_copy (&settings->scripts);

  if (settings->folds)
    scripts.at[GST_CUDA_OPS_SCRIPT_EXPR].formula =
        gst_cuda_ops_formula_new_fold (settings->fold_op, pads);
  return scripts;
}

/* NULL while it is unknown. */
static const GstCudaOpsLayout *
layout_of (const GstCudaOpsPairing *pairing, guint index)
{
  const GstCudaOpsInput *input = pairing->inputs[index];
  const GstCudaOpsFrame *frame = pairing->set.frames[index];

  if (input && input->role == GST_CUDA_OPS_ROLE_TABLE)
    frame = input->kept;
  if (frame)
    return &frame->layout;
  return input && input->layout.size > 0 ? &input->layout : NULL;
}

/* With @main in place of the layout of sink_0, it leaves out all other inputs but the tables. */
static GstCudaOpsRequest
request_for (const GstCudaOpsScripts *scripts, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, const GstCudaOpsLayout *main)
{
  GstCudaOpsRequest request = gst_cuda_ops_settings_request (settings, scripts);

  request.n_slots = pairing->n_slots;
  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input) {
    const GstCudaOpsLayout *layout = layout_of (pairing, input->index);
    guint32 bit = 1U << input->index;

    if (main && input->role != GST_CUDA_OPS_ROLE_TABLE)
      layout = input->index == 0 ? main : NULL;
    request.inputs[input->index] = layout;
    if (layout && input->index > 0 && input->settings.scale)
      request.scaled |= bit;
    if (layout && input->settings.channels == 1 && layout->family >= GST_CUDA_OPS_FAMILY_BAYER)
      request.grey |= bit;
  }
  return request;
}

static GstCudaOpsResultFormat
format_of (
    const GstCudaOpsProgram *self, const GstCudaOpsRequest *request, const GstCudaOpsShape *shape)
{
  return (GstCudaOpsResultFormat){ self->output->negotiation.main_caps,
    &self->pairing->inputs[0]->layout, *shape, request->passes };
}

GstCudaOpsResultFormat
gst_cuda_ops_program_format (const GstCudaOpsProgram *self)
{
  return format_of (self, &self->request, &self->shape);
}

/* Whether @scripts would take the place of others, which can go on if these do not suit. */
static gboolean
are_new (const GstCudaOpsProgram *self, const GstCudaOpsScripts *scripts,
    const GstCudaOpsSettings *settings)
{
  return !settings->folds && self->request.formula &&
      !gst_cuda_ops_scripts_have_same_formulas (&self->scripts, scripts);
}

/* A bit for each parameter that sizes a window of @scripts, and is not as in @k in @settings. */
static guint64
resizing_parameters (
    const GstCudaOpsScripts *scripts, const gdouble *k, const GstCudaOpsSettings *settings)
{
  guint64 changed = 0;

  GST_CUDA_OPS_FOR_EACH_BIT (i, gst_cuda_ops_scripts_needs (scripts).sizing_parameters) {
    if (k[i] != settings->k[i] && !(isnan (k[i]) && isnan (settings->k[i])))
      changed |= GST_CUDA_OPS_BIT (i);
  }
  return changed;
}

/* Whether the plan of @scripts and @k would do for @settings. */
static gboolean
has_plan_for (
    const GstCudaOpsScripts *scripts, const gdouble *k, const GstCudaOpsSettings *settings)
{
  return gst_cuda_ops_scripts_have_same_formulas (scripts, &settings->scripts) &&
      !resizing_parameters (scripts, k, settings);
}

/* Whether @settings would replace the plan that runs, which can go on if theirs fails. */
static gboolean
needs_new_plan (const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings)
{
  return !settings->folds && self->request.formula &&
      !has_plan_for (&self->scripts, self->k, settings);
}

static guint32
pads_of (const GstCudaOpsPairing *pairing)
{
  guint32 pads = 0;

  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input)
    pads |= 1U << input->index;
  return pads;
}

static gboolean
foresee_scripts (const GstCudaOpsProgram *self, const GstCudaOpsScripts *scripts,
    const GstCudaOpsSettings *settings, GstCudaOpsResultFormat *format, GError **error)
{
  const GstCudaOpsLayout *main = format->main;
  GstCudaOpsRequest request = request_for (scripts, settings, self->pairing, main);

  format->passes = request.passes;
  /* The channels that the formula names may yet come, in a header or from the element in front. */
  if ((request.formula->last_axis || (request.report && request.report->last_axis)) &&
      main->family == GST_CUDA_OPS_FAMILY_RAW && !main->array && !main->states_channels &&
      !gst_cuda_ops_request_shape (&request, &format->shape, NULL)) {
    format->shape = (GstCudaOpsShape){ main->family, main->channels, main->encoding.type,
      .decimation = request.decimation };
    return TRUE;
  }
  return gst_cuda_ops_request_shape (&request, &format->shape, error);
}

gboolean
gst_cuda_ops_program_foresee (const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings,
    GstCudaOpsResultFormat *format, GError **error)
{
  g_auto (GstCudaOpsScripts) scripts = wanted_scripts (settings, pads_of (self->pairing));
  GstCudaOpsLayout layout;

  if (!are_new (self, &scripts, settings))
    return foresee_scripts (self, &scripts, settings, format, error);
  return (foresee_scripts (self, &scripts, settings, format, NULL) &&
             gst_cuda_ops_output_try_format (self->output, settings, format, &layout, NULL)) ||
      foresee_scripts (self, &self->scripts, settings, format, error);
}

gboolean
gst_cuda_ops_program_check_early (
    const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings, GError **error)
{
  const GstCudaOpsPairing *pairing = self->pairing;
  g_auto (GstCudaOpsScripts) scripts = { 0 };
  GstCudaOpsRequest request;
  GstCudaOpsShape shape;
  guint32 pads = 0;

  if (self->request.formula)
    return TRUE;
  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input) {
    if (input->role == GST_CUDA_OPS_ROLE_TABLE && !input->kept)
      return TRUE;
    pads |= (guint32) (input->total_bytes > 0) << input->index;
  }
  if (!(pads & 1) || gst_cuda_ops_layout_has_frames (&pairing->inputs[0]->layout))
    return TRUE;

  scripts = wanted_scripts (settings, pads);
  request = request_for (&scripts, settings, pairing, NULL);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    request.inputs[i] = pads >> i & 1 ? request.inputs[i] : NULL;
  return gst_cuda_ops_request_shape (&request, &shape, error);
}

gboolean
gst_cuda_ops_program_format_unpaired (const GstCudaOpsProgram *self,
    const GstCudaOpsSettings *settings, GstCudaOpsResultFormat *format, GError **error)
{
  g_auto (GstCudaOpsScripts) scripts = wanted_scripts (settings, pads_of (self->pairing));
  const GstCudaOpsRequest request = request_for (&scripts, settings, self->pairing, NULL);

  *format = format_of (self, &request, &self->shape);
  return gst_cuda_ops_request_shape (&request, &format->shape, error);
}

/* Choosing */

static gboolean
suits_input (const GstCudaOpsNeeds *needs, const GstCudaOpsPairing *pairing,
    const GstCudaOpsInput *input, GError **error)
{
  const GstCudaOpsFrame *frame = pairing->set.frames[input->index];
  gboolean is_table = input->role == GST_CUDA_OPS_ROLE_TABLE;

  if (needs->pads >> input->index & 1 &&
      is_table != (gboolean) (needs->table_pads >> input->index & 1)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s has begun as a %s, and cannot become a %s. Set the formula first, and then link a new "
        "pad.",
        gst_cuda_ops_input_name (input), is_table ? "table" : "stream",
        is_table ? "stream" : "table");
    return FALSE;
  }
  return is_table || !frame ||
      gst_cuda_ops_pairing_check_for (pairing, needs->aligned_pads, input, &frame->layout, error);
}

/* Whether @scripts suit the inputs. If so, it gives their @request and the @shape of its result. */
static gboolean
judge (const GstCudaOpsProgram *self, const GstCudaOpsScripts *scripts,
    const GstCudaOpsSettings *settings, GstCudaOpsRequest *request, GstCudaOpsShape *shape,
    GError **error)
{
  GstCudaOpsNeeds needs = gst_cuda_ops_scripts_needs (scripts);

  if (!gst_cuda_ops_scripts_check (scripts, error))
    return FALSE;
  GST_CUDA_OPS_FOR_EACH_INPUT (self->pairing, input) {
    if (!suits_input (&needs, self->pairing, input, error))
      return FALSE;
  }
  *request = request_for (scripts, settings, self->pairing, NULL);
  return gst_cuda_ops_request_shape (request, shape, error);
}

/* Whether downstream takes the result of @request, and the back end can compute it. */
static gboolean
make_ready (GstCudaOpsProgram *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsRequest *request, const GstCudaOpsShape *shape, GError **error)
{
  const GstCudaOpsResultFormat format = format_of (self, request, shape);
  GstCudaOpsLayout layout;

  return gst_cuda_ops_output_try_format (self->output, settings, &format, &layout, error) &&
      gst_cuda_ops_processor_prepare (
          self->processor, request, settings->k, &self->pairing->set, &layout, error);
}

/* Makes @scripts the ones that run, if they suit. But for a fold, they are those of @settings. */
static gboolean
try_scripts (GstCudaOpsProgram *self, const GstCudaOpsScripts *scripts,
    const GstCudaOpsSettings *settings, GError **error)
{
  GstCudaOpsRequest request;
  GstCudaOpsShape shape;

  if (!judge (self, scripts, settings, &request, &shape, error) ||
      (needs_new_plan (self, settings) && !make_ready (self, settings, &request, &shape, error)))
    return FALSE;

  for (guint i = 0; i < self->pairing->n_slots; i++) {
    if (request.inputs[i]) {
      self->layouts[i] = *request.inputs[i];
      request.inputs[i] = &self->layouts[i];
    }
  }
  gst_cuda_ops_scripts_assign (&self->scripts, scripts);
  memcpy (self->k, settings->k, sizeof self->k);
  self->request = request;
  self->shape = shape;
  self->judged = TRUE;
  self->serial++;
  return TRUE;
}

static gboolean
has_same_inputs (const GstCudaOpsProgram *self, guint n_pads)
{
  const GstCudaOpsPairing *pairing = self->pairing;

  for (guint i = 0; i < n_pads; i++) {
    const GstCudaOpsLayout *now = layout_of (pairing, i), *then = self->request.inputs[i];

    if (!now != !then || (now && !gst_cuda_ops_layout_same_shape (now, then)) ||
        (now && now->width != then->width && pairing->inputs[i]->role == GST_CUDA_OPS_ROLE_TABLE))
      return FALSE;
  }
  return TRUE;
}

/* Goes on with the formulas that run, and the numbers of @settings. */
static gboolean
keep_formulas (GstCudaOpsProgram *self, const GstCudaOpsSettings *settings, GError **error)
{
  const GstCudaOpsScripts *scripts = settings->folds ? &self->scripts : &settings->scripts;

  if (!self->judged || !has_same_inputs (self, self->pairing->n_slots) ||
      gst_cuda_ops_scripts_compare (&self->scripts, scripts))
    return try_scripts (self, scripts, settings, error);
  memcpy (self->k, settings->k, sizeof self->k);
  return TRUE;
}

/* A named element leaves an ended secondary input out. */
static gboolean
choose_fold (GstCudaOpsProgram *self, const GstCudaOpsSettings *settings, GError **error)
{
  g_auto (GstCudaOpsScripts) fold = { 0 };
  const guint32 present = self->pairing->set.pads | 1;

  if (self->request.formula && self->request.formula->pads == present)
    return keep_formulas (self, settings, error);

  fold = wanted_scripts (settings, present);
  return try_scripts (self, &fold, settings, error);
}

/* What can be refused: a bit for each kind of script, and above those for each of k0 to k7. */
static guint
find_changes (const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings)
{
  const guint64 numbers = resizing_parameters (&self->scripts, self->k, settings) &
      (GST_CUDA_OPS_BIT (GST_CUDA_OPS_N_K_PARAMETERS) - 1);

  return gst_cuda_ops_scripts_compare (&self->scripts, &settings->scripts) |
      (guint) numbers << GST_CUDA_OPS_N_SCRIPTS;
}

/* @settings, with some of their changes @undone. To be cleared. */
static GstCudaOpsSettings
undo (const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings, guint undone)
{
  g_auto (GstCudaOpsScripts) scripts = gst_cuda_ops_scripts_copy (&self->scripts);
  GstCudaOpsSettings rest = *settings;

  gst_cuda_ops_scripts_take (&scripts, &settings->scripts, find_changes (self, settings) & ~undone);
  rest.scripts = (GstCudaOpsScripts){ 0 };
  gst_cuda_ops_settings_assign_scripts (&rest, &scripts);
  GST_CUDA_OPS_FOR_EACH_BIT (i, undone >> GST_CUDA_OPS_N_SCRIPTS)
    rest.k[i] = self->k[i];
  return rest;
}

static gboolean
try_without (GstCudaOpsProgram *self, const GstCudaOpsSettings *settings, guint change)
{
  g_auto (GstCudaOpsSettings) rest = undo (self, settings, change);

  return try_scripts (self, &rest.scripts, &rest, NULL);
}

/* Where several things are new, one that is bad must not take the others with it. */
static gboolean
refuse_changes (GstCudaOpsProgram *self, const GstCudaOpsSettings *settings, GError **error)
{
  const guint changes = find_changes (self, settings);
  g_auto (GstCudaOpsSettings) old = undo (self, settings, changes);

  for (guint bit = 1U << 31; bit > 0; bit >>= 1) {
    if (changes & bit && changes != bit && try_without (self, settings, bit))
      return TRUE;
  }
  return keep_formulas (self, &old, error);
}

/* Compiling ahead */

static gpointer
compile (gpointer data)
{
  GstCudaOpsPrecompile *self = data;

  if (self->plan)
    self->compiles += self->backend->precompile (self->backend, self->plan, self->batches);
  g_async_queue_push (self->finished, self);
  return NULL;
}

static void
join_compiler (GstCudaOpsPrecompile *self)
{
  g_thread_join (g_steal_pointer (&self->thread));
  g_clear_pointer (&self->finished, g_async_queue_unref);
  g_clear_pointer (&self->plan, gst_cuda_ops_plan_free);
  self->backend->stats.compiles += self->compiles;
  self->compiles = 0;
}

static gboolean
has_finished (GstCudaOpsPrecompile *self, guint64 timeout)
{
  if (g_async_queue_timeout_pop (self->finished, timeout))
    join_compiler (self);
  return !self->thread;
}

/* FALSE for scripts that do not suit, or would change the format of the output. */
static gboolean
start_compiler (GstCudaOpsProgram *self, const GstCudaOpsSettings *settings)
{
  GstCudaOpsPrecompile *next = &self->precompile;
  const GstCudaOpsSet *set = &self->pairing->set;
  GstCudaOpsRequest request;
  GstCudaOpsShape shape;

  if (!set->frames[0] || !judge (self, &settings->scripts, settings, &request, &shape, NULL) ||
      request.passes != self->request.passes || !gst_cuda_ops_shape_equal (&shape, &self->shape))
    return FALSE;

  request.k = settings->k;
  request.has_registers = TRUE;
  next->plan =
      gst_cuda_ops_processor_plan (request, set, &self->output->negotiation.layout, &next->batches);
  gst_cuda_ops_scripts_assign (&next->scripts, &settings->scripts);
  memcpy (next->k, settings->k, sizeof next->k);
  next->backend = self->output->choice->backend;
  next->finished = g_async_queue_new ();
  next->thread = g_thread_new ("cudaops-compile", compile, next);
  return TRUE;
}

static void
substitute (GstCudaOpsSettings *settings, const GstCudaOpsScripts *scripts, const gdouble *k)
{
  settings->scripts = *scripts;
  memcpy (settings->k, k, sizeof settings->k);
}

/* Whether the request that runs is still the one that its scripts would make. */
static gboolean
can_go_on (const GstCudaOpsProgram *self, const GstCudaOpsSettings *settings)
{
  const GstCudaOpsRequest now = request_for (&self->scripts, settings, self->pairing, NULL);

  return has_same_inputs (self, GST_CUDA_OPS_MAX_INPUTS) &&
      gst_cuda_ops_request_same_settings (&now, &self->request);
}

/* Puts scripts into @settings that need no compiling, if there are such. */
static void
compile_ahead (GstCudaOpsProgram *self, GstCudaOpsSettings *settings)
{
  GstCudaOpsPrecompile *next = &self->precompile;

  if (!needs_new_plan (self, settings) || !self->output->choice->backend->precompile ||
      !can_go_on (self, settings)) {
    gst_cuda_ops_scripts_clear (&next->scripts);
    return;
  }

  if (has_plan_for (&next->scripts, next->k, settings)) {
    gst_cuda_ops_scripts_assign (&next->scripts, &settings->scripts);
    memcpy (next->k, settings->k, sizeof next->k);
  }
  if (next->thread) {
    if (!has_finished (next, 0)) {
      substitute (settings, &self->scripts, self->k);
      return;
    }
    /* They are gone if the change was taken back meanwhile. */
    if (gst_cuda_ops_scripts_check (&next->scripts, NULL)) {
      substitute (settings, &next->scripts, next->k);
      return;
    }
  }
  if (start_compiler (self, settings) && !has_finished (next, FIRST_WAIT))
    substitute (settings, &self->scripts, self->k);
}

gboolean
gst_cuda_ops_program_choose (GstCudaOpsProgram *self, GstCudaOpsSettings *settings,
    gboolean cannot_wait, GError **refusal, GError **error)
{
  if (cannot_wait)
    compile_ahead (self, settings);

  if (settings->folds)
    return choose_fold (self, settings, error);
  if (!self->request.formula)
    return try_scripts (self, &settings->scripts, settings, error);
  if (!needs_new_plan (self, settings))
    return keep_formulas (self, settings, error);
  return try_scripts (self, &settings->scripts, settings, refusal) ||
      refuse_changes (self, settings, error);
}

void
gst_cuda_ops_program_clear (GstCudaOpsProgram *self)
{
  if (self->precompile.thread)
    join_compiler (&self->precompile);
  gst_cuda_ops_scripts_clear (&self->precompile.scripts);
  gst_cuda_ops_scripts_clear (&self->scripts);
}
