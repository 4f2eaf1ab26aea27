/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "task.h"

#include <string.h>

#include "gst/files/suffix.h"
#include "gst/formula/file.h"
#include "gst/formula/params.h"
#include "messages.h"
#include "staging.h"

/* The CPU is done with inputs of so many bytes before CUDA has started. */
#define MAX_SMALL_SIZE (64 << 20)
#define USUAL_COMPRESSION 8
/* With so many steps for each sample, it keeps up with a file of any size. */
#define MAX_LIGHT_STEPS 32

/* Of the formula and the report together. */
typedef struct {
  guint32 read, tables; /* a bit for each input */
  guint64 steps; /* for each sample, roughly */
} Needs;

static guint
count_steps (const GstCudaOpsNode *node)
{
  switch (node->kind) {
    case GST_CUDA_OPS_NODE_WINDOW:
    case GST_CUDA_OPS_NODE_CONVOLUTION:
    case GST_CUDA_OPS_NODE_DEMOSAIC:
      return MAX_LIGHT_STEPS + 1;
    case GST_CUDA_OPS_NODE_OP:
      return gst_cuda_ops_operators[node->op].ulp > 0 ? MAX_LIGHT_STEPS / 4 : 1;
    default:
      return 1;
  }
}

/* Adds those of @source to @needs. Its errors are worded as the element's. */
static gboolean
parse (const GstCudaOpsSource *source, Needs *needs, GError **error)
{
  g_autoptr (GstCudaOpsFormula) formula =
      source->text ? gst_cuda_ops_source_parse (source, error) : NULL;

  if (source->text && !formula) {
    g_prefix_error (error, "%s is not valid: ", source->is_report ? "--report" : "expr");
    return FALSE;
  }
  if (formula) {
    needs->read |= formula->pads;
    needs->tables |= formula->table_pads;
    for (guint i = 0; i < formula->n_nodes; i++)
      needs->steps += count_steps (&formula->nodes[i]);
  }
  return TRUE;
}

/* A mistake is told before any input is opened. */
static gboolean
check_formulas (const CudaOpsOptions *options, Needs *needs, GError **error)
{
  const gchar *named = cudaops_options_get (options, "params");
  const gchar *file = cudaops_options_get (options, "location");
  g_autoptr (GstCudaOpsParams) params = named ? gst_cuda_ops_params_parse (named, error) : NULL;
  g_autofree gchar *text = NULL;

  if (named && !params) {
    g_prefix_error (error, "--params is not valid: ");
    return FALSE;
  }
  text = file ? gst_cuda_ops_formula_read_file (file, error)
              : g_strdup (cudaops_options_get (options, "expr"));
  if (file && !text) {
    g_prefix_error (error, "Cannot read a formula from ");
    return FALSE;
  }
  return parse (&(GstCudaOpsSource){ text, file, params }, needs, error) &&
      parse (&(GstCudaOpsSource){ cudaops_options_get (options, "report"), NULL, params,
                 .is_report = TRUE },
          needs, error);
}

static gboolean
check_names (const CudaOpsOptions *options, guint32 pads, GError **error)
{
  const gint missing = g_bit_nth_lsf (pads, (gint) options->n_inputs - 1);
  guint n_standard = 0;

  if (missing >= 0) {
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
        "The formula reads %c, which is input %d, but the last input is %c (%s).", 'a' + missing,
        missing + 1, 'a' + options->n_inputs - 1, options->inputs[options->n_inputs - 1].name);
    return FALSE;
  }
  for (guint i = 0; i < options->n_inputs; i++)
    n_standard += g_str_equal (options->inputs[i].name, "-");
  if (n_standard > 1) {
    g_set_error_literal (
        error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "Standard input can be read only once.");
  }
  return n_standard <= 1;
}

static gboolean
check_spared (const CudaOpsTask *self, const gchar *path, GError **error)
{
  const gchar *output = self->output.is_stdout ? "/dev/stdout" : self->options->output;

  if (!output || !path || !cudaops_output_replaces (output, self->output.is_sequence, path))
    return TRUE;
  g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
      "The output would replace the input %s. Give it another name.", path);
  return FALSE;
}

static gboolean
check_media (const CudaOpsInput *main, const CudaOpsInput *other, GError **error)
{
  const gboolean is_sound = other->media == CUDAOPS_MEDIA_AUDIO;

  if (main->media == other->media || main->media == CUDAOPS_MEDIA_DATA ||
      other->media == CUDAOPS_MEDIA_DATA)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s: It has only %s, and the formula computes on the %s of %s.", other->options->name,
      is_sound ? "sound" : "pictures", is_sound ? "pictures" : "sound", main->options->name);
  return FALSE;
}

static gboolean
open_inputs (CudaOpsTask *self, Needs needs, GError **error)
{
  const CudaOpsOptions *options = self->options;

  for (guint i = 0; i < options->n_inputs; i++) {
    const CudaOpsMedia preferred =
        i == 0 ? cudaops_output_get_preferred_media (&self->output) : self->inputs[0]->media;

    self->inputs[i] = cudaops_input_open (&options->inputs[i], i, preferred, error);
    if (!self->inputs[i] || !cudaops_chain_check (self->inputs[i], error) ||
        !check_spared (self, self->inputs[i]->path, error))
      return FALSE;
    if (self->inputs[i]->warning)
      cudaops_warn ("%s %s", options->inputs[i].name, self->inputs[i]->warning);
    if (i > 0 && !(needs.read & 1U << i)) {
      cudaops_warn ("The formula does not read %c (%s).", 'a' + i, options->inputs[i].name);
      g_clear_pointer (&self->inputs[i], cudaops_input_free);
    } else if (!(needs.tables & 1U << i) &&
        !check_media (self->inputs[0], self->inputs[i], error)) {
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
cudaops_task_init (CudaOpsTask *self, const CudaOpsOptions *options, GError **error)
{
  Needs needs = { 1 };

  *self = (CudaOpsTask){ options };
  if (!check_formulas (options, &needs, error))
    return FALSE;
  self->is_light = needs.steps <= MAX_LIGHT_STEPS;
  return check_names (options, needs.read, error) &&
      cudaops_output_init (&self->output, options, error) &&
      check_spared (self, cudaops_options_get (options, "location"), error) &&
      open_inputs (self, needs, error) &&
      cudaops_output_fit (&self->output, self->inputs[0], error);
}

void
cudaops_task_clear (CudaOpsTask *self)
{
  for (guint i = 0; i < CUDAOPS_MAX_INPUTS; i++)
    g_clear_pointer (&self->inputs[i], cudaops_input_free);
}

static void
describe_properties (GHashTable *properties, const gchar *prefix, CudaOpsLaunch *launch)
{
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (properties), (GCompareFunc) strcmp);

  for (GList *name = names; name; name = name->next) {
    g_autofree gchar *path = g_strconcat (prefix, name->data, NULL);

    cudaops_launch_set (
        launch, CUDAOPS_ELEMENT, path, g_hash_table_lookup (properties, name->data));
  }
}

/* The size of a film says little of its work. */
static gboolean
suits_cpu (const CudaOpsTask *self)
{
  goffset size = 0;

  for (guint i = 0; i < CUDAOPS_MAX_INPUTS; i++) {
    const CudaOpsInput *input = self->inputs[i];

    if (!input || (self->is_light && input->media == CUDAOPS_MEDIA_DATA))
      continue;
    if (input->size == 0 ||
        (input->is_encoded && input->media == CUDAOPS_MEDIA_VIDEO &&
            !cudaops_input_is_picture (input)))
      return FALSE;
    size += input->size * (input->is_encoded ? USUAL_COMPRESSION : 1);
  }
  return size <= MAX_SMALL_SIZE;
}

/* An option outweighs the type that a file's name gives. */
static void
describe_element (const CudaOpsTask *self, CudaOpsLaunch *launch)
{
  const CudaOpsOptions *options = self->options;

  cudaops_launch_add (launch, "cudaexpr name=" CUDAOPS_ELEMENT);
  if (!cudaops_options_get (options, "backend") &&
      !cudaops_options_get (options, "cuda-device-id") && suits_cpu (self))
    cudaops_launch_add (launch, "backend=cpu");
  describe_properties (options->properties, "", launch);
  if (self->output.sample_type && !cudaops_options_get (options, "output-type"))
    cudaops_launch_set (launch, CUDAOPS_ELEMENT, "output-type", self->output.sample_type);

  for (guint i = 0; i < options->n_inputs; i++) {
    const CudaOpsInput *input = self->inputs[i];
    g_autofree gchar *pad = g_strdup_printf ("sink_%u::", i);
    g_autofree gchar *type = g_strconcat (pad, "sample-type", NULL);
    const gchar *named = input ? cudaops_suffix_sample_type (input->suffix) : NULL;

    if (!input)
      continue;
    describe_properties (input->options->properties, pad, launch);
    if (named && input->media == CUDAOPS_MEDIA_DATA && !input->is_npy &&
        !g_hash_table_contains (input->options->properties, "sample-type"))
      cudaops_launch_set (launch, CUDAOPS_ELEMENT, type, named);
  }
}

CudaOpsLaunch *
cudaops_task_describe (const CudaOpsTask *self, const gchar *location)
{
  CudaOpsDemands demands = cudaops_output_get_demands (&self->output, self->inputs[0]);
  CudaOpsLaunch *launch = cudaops_launch_new ();

  for (guint i = 0; i < CUDAOPS_MAX_INPUTS; i++) {
    if (self->inputs[i])
      cudaops_chain_add (self->inputs[i], &demands, launch);
    demands.sound = CUDAOPS_SOUND_NONE;
  }
  describe_element (self, launch);
  cudaops_output_describe (&self->output, self->inputs[0], location, launch);
  return launch;
}
