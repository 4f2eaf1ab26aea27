/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "scripts.h"

#include "gst/formula/file.h"

static GstCudaOpsScript
script_new (GstCudaOpsScriptText text)
{
  GstCudaOpsScript script = { .text = g_new (GstCudaOpsScriptText, 1) };

  *script.text = text;
  script.text->ref_count = 1;
  return script;
}

static void
text_unref (GstCudaOpsScriptText *self)
{
  if (!g_atomic_int_dec_and_test (&self->ref_count))
    return;
  g_clear_error (&self->error);
  g_free (self->location);
  g_free (self->text);
  g_free (self);
}

GstCudaOpsScript
gst_cuda_ops_script_from_text (GstCudaOpsScriptKind kind, const gchar *text)
{
  /* An empty expr is a mistake, which must not pass for a wish to compute nothing. */
  if (!text || (kind != GST_CUDA_OPS_SCRIPT_EXPR && !*text))
    return (GstCudaOpsScript){ NULL };
  return script_new ((GstCudaOpsScriptText){ g_strdup (text) });
}

GstCudaOpsScript
gst_cuda_ops_script_from_file (const gchar *location)
{
  GstCudaOpsScriptText text = { .location = g_strdup (location) };

  if (!location)
    return (GstCudaOpsScript){ NULL };
  text.text = gst_cuda_ops_formula_read_file (location, &text.error);
  return script_new (text);
}

void
gst_cuda_ops_script_clear (GstCudaOpsScript *self)
{
  g_clear_pointer (&self->formula, gst_cuda_ops_formula_unref);
  g_clear_pointer (&self->params, gst_cuda_ops_params_unref);
  g_clear_pointer (&self->text, text_unref);
}

/* Makes @self share all of @other. */
static void
assign_script (GstCudaOpsScript *self, const GstCudaOpsScript *other)
{
  g_auto (GstCudaOpsScript) old = *self;

  self->formula = other->formula ? gst_cuda_ops_formula_ref (other->formula) : NULL;
  self->params = other->params ? gst_cuda_ops_params_ref (other->params) : NULL;
  self->text = other->text;
  if (self->text)
    g_atomic_int_inc (&self->text->ref_count);
}

const gchar *
gst_cuda_ops_script_property (const GstCudaOpsScript *self, GstCudaOpsScriptKind kind)
{
  static const gchar *const names[GST_CUDA_OPS_N_SCRIPTS] = { "expr", "report", "params" };

  return gst_cuda_ops_script_location (self) ? "location" : names[kind];
}

void
gst_cuda_ops_scripts_assign (GstCudaOpsScripts *self, const GstCudaOpsScripts *other)
{
  for (guint i = 0; i < GST_CUDA_OPS_N_SCRIPTS; i++)
    assign_script (&self->at[i], &other->at[i]);
}

GstCudaOpsScripts
gst_cuda_ops_scripts_copy (const GstCudaOpsScripts *self)
{
  GstCudaOpsScripts copy = { 0 };

  gst_cuda_ops_scripts_assign (&copy, self);
  return copy;
}

void
gst_cuda_ops_scripts_clear (GstCudaOpsScripts *self)
{
  for (guint i = 0; i < GST_CUDA_OPS_N_SCRIPTS; i++)
    gst_cuda_ops_script_clear (&self->at[i]);
}

static GstCudaOpsFormula *
parse_formula (const GstCudaOpsScripts *self, GstCudaOpsScriptKind kind, GError **error)
{
  const GstCudaOpsScript *script = &self->at[kind];
  const GstCudaOpsSource source = { gst_cuda_ops_script_text (script),
    gst_cuda_ops_script_location (script), self->at[GST_CUDA_OPS_SCRIPT_PARAMS].params,
    kind == GST_CUDA_OPS_SCRIPT_REPORT };

  return gst_cuda_ops_source_parse (&source, error);
}

static void
update_formula (GstCudaOpsScripts *self, GstCudaOpsScriptKind kind)
{
  GstCudaOpsScript *script = &self->at[kind];
  g_auto (GstCudaOpsScript) parsed = { NULL };
  GstCudaOpsParams *params = self->at[GST_CUDA_OPS_SCRIPT_PARAMS].params;

  if (!gst_cuda_ops_script_text (script) ||
      (script->formula && gst_cuda_ops_params_have_same_names (script->params, params)))
    return;
  parsed.formula = parse_formula (self, kind, NULL);
  assign_script (script, &(GstCudaOpsScript){ parsed.formula, params, script->text });
}

void
gst_cuda_ops_scripts_take (GstCudaOpsScripts *self, const GstCudaOpsScripts *other, guint kinds)
{
  GstCudaOpsScript *params = &self->at[GST_CUDA_OPS_SCRIPT_PARAMS];

  for (guint i = 0; i < GST_CUDA_OPS_N_SCRIPTS; i++) {
    if (kinds >> i & 1)
      assign_script (&self->at[i], &other->at[i]);
  }
  if (params->text && !params->params)
    params->params = gst_cuda_ops_params_parse (params->text->text, NULL);
  update_formula (self, GST_CUDA_OPS_SCRIPT_EXPR);
  update_formula (self, GST_CUDA_OPS_SCRIPT_REPORT);
}

gboolean
gst_cuda_ops_scripts_have_same_formulas (
    const GstCudaOpsScripts *self, const GstCudaOpsScripts *other)
{
  return gst_cuda_ops_scripts_expr (self) == gst_cuda_ops_scripts_expr (other) &&
      gst_cuda_ops_scripts_report (self) == gst_cuda_ops_scripts_report (other);
}

guint
gst_cuda_ops_scripts_compare (const GstCudaOpsScripts *self, const GstCudaOpsScripts *other)
{
  guint kinds = 0;

  for (guint i = 0; i < GST_CUDA_OPS_N_SCRIPTS; i++)
    kinds |= (guint) (self->at[i].text != other->at[i].text) << i;
  return kinds;
}

static gboolean
check_params (const GstCudaOpsScript *script, GError **error)
{
  if (script->params || !script->text)
    return TRUE;
  gst_cuda_ops_params_parse (script->text->text, error);
  g_prefix_error (error, "params is not valid: ");
  return FALSE;
}

static gboolean
check_formula (const GstCudaOpsScripts *self, GstCudaOpsScriptKind kind, GError **error)
{
  const GstCudaOpsScript *script = &self->at[kind];

  if (script->text && script->text->error) {
    g_propagate_prefixed_error (
        error, g_error_copy (script->text->error), "Cannot read a formula from location ");
  } else if (!script->formula) {
    parse_formula (self, kind, error);
    g_prefix_error (
        error, "%s is not a valid formula: ", gst_cuda_ops_script_property (script, kind));
  }
  return script->formula != NULL;
}

gboolean
gst_cuda_ops_scripts_check (const GstCudaOpsScripts *self, GError **error)
{
  const gboolean reports = self->at[GST_CUDA_OPS_SCRIPT_REPORT].text != NULL;
  const gboolean computes = self->at[GST_CUDA_OPS_SCRIPT_EXPR].text || !reports;

  return check_params (&self->at[GST_CUDA_OPS_SCRIPT_PARAMS], error) &&
      (!computes || check_formula (self, GST_CUDA_OPS_SCRIPT_EXPR, error)) &&
      (!reports || check_formula (self, GST_CUDA_OPS_SCRIPT_REPORT, error));
}

GstCudaOpsNeeds
gst_cuda_ops_scripts_needs (const GstCudaOpsScripts *self)
{
  GstCudaOpsNeeds needs = { 0 };

  for (guint i = 0; i < GST_CUDA_OPS_N_SCRIPTS; i++) {
    const GstCudaOpsFormula *formula = self->at[i].formula;

    if (!formula)
      continue;
    needs.pads |= formula->pads;
    needs.previous_pads |= formula->previous_pads;
    needs.table_pads |= formula->table_pads;
    needs.aligned_pads |= formula->aligned_pads;
    needs.alpha_pads |= formula->alpha_pads;
    needs.uses_time |= formula->uses_time || formula->names;
    needs.uses_history |= formula->uses_history;
    needs.sizing_parameters |= formula->sizing_parameters;
  }
  return needs.pads ? needs : (GstCudaOpsNeeds){ .pads = 1, .aligned_pads = G_MAXUINT32 };
}
