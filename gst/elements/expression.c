/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "expression.h"

#include <string.h>

#include "gst/plan/shape.h"

void
gst_cuda_ops_expression_clear (GstCudaOpsExpression *self)
{
  gst_cuda_ops_scripts_clear (&self->scripts);
  self->request = (GstCudaOpsRequest){ NULL };
}

GstCudaOpsReads
gst_cuda_ops_expression_reads (const GstCudaOpsExpression *self, const GstCudaOpsSettings *settings)
{
  GstCudaOpsNeeds wanted = gst_cuda_ops_scripts_needs (&settings->scripts);
  GstCudaOpsNeeds running = self->request.formula && !settings->folds
      ? gst_cuda_ops_scripts_needs (&self->scripts)
      : wanted;

  return (GstCudaOpsReads){ wanted.aligned_pads & running.aligned_pads,
    wanted.previous_pads | running.previous_pads, wanted.uses_time || running.uses_time };
}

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

gboolean
gst_cuda_ops_expression_foresee (const GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing,
    const GstCudaOpsLayout *main, GstCudaOpsShape *shape, GError **error)
{
  g_auto (GstCudaOpsScripts) scripts = wanted_scripts (settings, 1);
  GstCudaOpsRequest request = request_for (&scripts, settings, pairing, main);

  if (!settings->folds && self->request.formula &&
      !gst_cuda_ops_request_shape (&request, shape, NULL))
    request = request_for (&self->scripts, settings, pairing, main);
  return gst_cuda_ops_request_shape (&request, shape, error);
}

gboolean
gst_cuda_ops_expression_check_early (const GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing, GError **error)
{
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

/* Makes @scripts the ones that run, if they suit. */
static gboolean
try_scripts (GstCudaOpsExpression *self, const GstCudaOpsScripts *scripts,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing, GError **error)
{
  GstCudaOpsRequest request = request_for (scripts, settings, pairing, NULL);
  GstCudaOpsNeeds needs = gst_cuda_ops_scripts_needs (scripts);
  GstCudaOpsShape shape;

  if (!gst_cuda_ops_scripts_check (scripts, error))
    return FALSE;
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (pairing->inputs[i] && !suits_input (&needs, pairing, pairing->inputs[i], error))
      return FALSE;
  }
  if (!gst_cuda_ops_request_shape (&request, &shape, error))
    return FALSE;

  for (guint i = 0; i < pairing->n_slots; i++) {
    if (request.inputs[i]) {
      self->layouts[i] = *request.inputs[i];
      request.inputs[i] = &self->layouts[i];
    }
  }
  gst_cuda_ops_scripts_assign (&self->scripts, scripts);
  self->request = request;
  self->shape = shape;
  self->judged = TRUE;
  self->reviewed = FALSE;
  return TRUE;
}

static gboolean
has_same_inputs (const GstCudaOpsExpression *self, const GstCudaOpsPairing *pairing, guint n_pads)
{
  for (guint i = 0; i < n_pads; i++) {
    const GstCudaOpsLayout *now = layout_of (pairing, i), *then = self->request.inputs[i];

    if (!now != !then || (now && !gst_cuda_ops_layout_same_shape (now, then)) ||
        (now && now->width != then->width && pairing->inputs[i]->role == GST_CUDA_OPS_ROLE_TABLE))
      return FALSE;
  }
  return TRUE;
}

static gboolean
is_current (const GstCudaOpsExpression *self, const GstCudaOpsPairing *pairing)
{
  return self->judged && has_same_inputs (self, pairing, pairing->n_slots);
}

gboolean
gst_cuda_ops_expression_can_go_on (const GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing)
{
  const GstCudaOpsRequest now = request_for (&self->scripts, settings, pairing, NULL);

  return has_same_inputs (self, pairing, GST_CUDA_OPS_MAX_INPUTS) &&
      gst_cuda_ops_request_same_settings (&now, &self->request);
}

/* A named element leaves an ended secondary input out. */
static gboolean
choose_fold (GstCudaOpsExpression *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, GError **error)
{
  g_auto (GstCudaOpsScripts) fold = { 0 };
  GstCudaOpsFormula *running = self->request.formula;
  guint32 present = 1;

  for (guint i = 1; i < pairing->n_slots; i++)
    present |= (guint32) (pairing->set.frames[i] != NULL) << i;
  if (running && running->pads == present)
    return is_current (self, pairing) ||
        try_scripts (self, &self->scripts, settings, pairing, error);

  fold = wanted_scripts (settings, present);
  return try_scripts (self, &fold, settings, pairing, error);
}

/* Where both scripts are new, a bad one must not take the other with it. */
static gboolean
try_one_script (GstCudaOpsExpression *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, guint changed)
{
  for (guint i = 0; i < GST_CUDA_OPS_N_SCRIPTS; i++) {
    GstCudaOpsScripts mixed = self->scripts;

    mixed.at[i] = settings->scripts.at[i];
    if (changed >> i & 1 && changed != 1U << i &&
        try_scripts (self, &mixed, settings, pairing, NULL))
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cuda_ops_expression_choose (GstCudaOpsExpression *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, GError **refusal, GError **error)
{
  guint changed = gst_cuda_ops_scripts_compare (&self->scripts, &settings->scripts);

  memcpy (self->k, settings->k, sizeof self->k);
  if (settings->folds)
    return choose_fold (self, settings, pairing, error);
  if (!self->request.formula)
    return try_scripts (self, &settings->scripts, settings, pairing, error);

  if (changed &&
      (try_scripts (self, &settings->scripts, settings, pairing, refusal) ||
          try_one_script (self, settings, pairing, changed)))
    return TRUE;
  return is_current (self, pairing) || try_scripts (self, &self->scripts, settings, pairing, error);
}
