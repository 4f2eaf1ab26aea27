/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The formulas of cudaexpr with their params, and what they need of the inputs between them. */

#pragma once

#include "gst/formula/params.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_SCRIPT_EXPR,
  GST_CUDA_OPS_SCRIPT_REPORT,
  GST_CUDA_OPS_SCRIPT_PARAMS,
  GST_CUDA_OPS_N_SCRIPTS
} GstCudaOpsScriptKind;

/* What a property was set to, once. It is immutable and shared. */
typedef struct {
  gchar *text; /* NULL after an @error */
  gchar *location; /* the file that it came from, or NULL */
  GError *error; /* in reading that */
  gint ref_count;
} GstCudaOpsScriptText;

/* The value of one such property, of which each field is a reference. All zeros is unset. */
typedef struct {
  GstCudaOpsFormula *formula; /* NULL for params, and if @text does not parse */
  GstCudaOpsParams *params; /* that @text gives, or that @formula was parsed for */
  GstCudaOpsScriptText *text;
} GstCudaOpsScript;

typedef struct {
  GstCudaOpsScript at[GST_CUDA_OPS_N_SCRIPTS];
} GstCudaOpsScripts;

/* As the fields of a formula, for both scripts. */
typedef struct {
  guint32 pads, previous_pads, table_pads, aligned_pads, alpha_pads;
  gboolean uses_time; /* a report does, for its timestamps */
  gboolean uses_history;
  guint64 sizing_parameters;
} GstCudaOpsNeeds;

/* These take NULL too, and leave the parsing to gst_cuda_ops_scripts_take(). */
GstCudaOpsScript gst_cuda_ops_script_from_text (GstCudaOpsScriptKind kind, const gchar *text);
GstCudaOpsScript gst_cuda_ops_script_from_file (const gchar *location);
void gst_cuda_ops_script_clear (GstCudaOpsScript *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsScript, gst_cuda_ops_script_clear)

static inline const gchar *
gst_cuda_ops_script_text (const GstCudaOpsScript *self)
{
  return self->text ? self->text->text : NULL;
}

static inline const gchar *
gst_cuda_ops_script_location (const GstCudaOpsScript *self)
{
  return self->text ? self->text->location : NULL;
}

/* The name of the property that has set @self. */
const gchar *gst_cuda_ops_script_property (const GstCudaOpsScript *self, GstCudaOpsScriptKind kind);

GstCudaOpsScripts gst_cuda_ops_scripts_copy (const GstCudaOpsScripts *self);
void gst_cuda_ops_scripts_assign (GstCudaOpsScripts *self, const GstCudaOpsScripts *other);
void gst_cuda_ops_scripts_clear (GstCudaOpsScripts *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsScripts, gst_cuda_ops_scripts_clear)

/* Gives @self those scripts of @other that have a bit in @kinds. It parses those that are new, and
 * formulas for which the names of params have changed. gst_cuda_ops_scripts_check() tells why one
 * does not parse. */
void gst_cuda_ops_scripts_take (
    GstCudaOpsScripts *self, const GstCudaOpsScripts *other, guint kinds);

static inline GstCudaOpsFormula *
gst_cuda_ops_scripts_expr (const GstCudaOpsScripts *self)
{
  return self->at[GST_CUDA_OPS_SCRIPT_EXPR].formula;
}

static inline GstCudaOpsFormula *
gst_cuda_ops_scripts_report (const GstCudaOpsScripts *self)
{
  return self->at[GST_CUDA_OPS_SCRIPT_REPORT].formula;
}

/* Whether there is only a report, so that sink_0 passes through. */
static inline gboolean
gst_cuda_ops_scripts_pass (const GstCudaOpsScripts *self)
{
  return gst_cuda_ops_scripts_report (self) && !self->at[GST_CUDA_OPS_SCRIPT_EXPR].text;
}

/* Whether expr or report has been set, be it right or wrong. */
static inline gboolean
gst_cuda_ops_scripts_have_formula (const GstCudaOpsScripts *self)
{
  return self->at[GST_CUDA_OPS_SCRIPT_EXPR].text || self->at[GST_CUDA_OPS_SCRIPT_REPORT].text;
}

/* Whether a plan of one is a plan of the other, for the same sizes of windows. */
gboolean gst_cuda_ops_scripts_have_same_formulas (
    const GstCudaOpsScripts *self, const GstCudaOpsScripts *other);

/* A bit for each kind of script that has been set between one and the other. */
guint gst_cuda_ops_scripts_compare (const GstCudaOpsScripts *self, const GstCudaOpsScripts *other);

/* Whether they parse, and there is at least one formula. */
gboolean gst_cuda_ops_scripts_check (const GstCudaOpsScripts *self, GError **error);

/* With no formula, as in a named element, sink_0 is needed and every pad is aligned. */
GstCudaOpsNeeds gst_cuda_ops_scripts_needs (const GstCudaOpsScripts *self);

G_END_DECLS
