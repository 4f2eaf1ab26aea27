/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "compute.h"

#include <math.h>

void
gst_cuda_ops_compute_init (GstCudaOpsCompute *self, GstCudaOpsBase *element)
{
  *self = (GstCudaOpsCompute){ element };
}

void
gst_cuda_ops_compute_reset (GstCudaOpsCompute *self)
{
  if (self->processor)
    gst_cuda_ops_processor_reset (self->processor);
  self->frame = 0;
}

void
gst_cuda_ops_compute_clear (GstCudaOpsCompute *self)
{
  gst_cuda_ops_compute_reset (self);
  g_clear_pointer (&self->formula, gst_cuda_ops_formula_unref);
  g_clear_pointer (&self->processor, gst_cuda_ops_processor_free);
}

/* Takes @formula. */
static void
set_formula (GstCudaOpsCompute *self, GstCudaOpsFormula *formula)
{
  g_clear_pointer (&self->formula, gst_cuda_ops_formula_unref);
  self->formula = formula;
}

/* With @main in place of the layout of sink_0, it leaves out all other inputs but the tables. */
static GstCudaOpsRequest
request_for (GstCudaOpsFormula *formula, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, const GstCudaOpsLayout *main)
{
  GstCudaOpsRequest request = { formula, { main }, .output_type = settings->output_type,
    .process_alpha = settings->process_alpha, .colorspace = settings->colorspace };

  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input) {
    const GstCudaOpsFrame *frame =
        input->is_table ? input->table : pairing->set.spans[input->index];
    const GstCudaOpsLayout *layout = frame ? &frame->layout : &input->layout;

    if (main && input->index == 0)
      layout = main;
    else if ((main && !input->is_table) || layout->size == 0)
      continue;
    request.inputs[input->index] = layout;
    request.scaled |= (guint32) (input->index > 0 && input->settings.scale) << input->index;
    request.grey |=
        (guint32) (input->settings.channels == 1 && layout->family >= GST_CUDA_OPS_FAMILY_BAYER)
        << input->index;
  }
  return request;
}

static gboolean
suits_input (const GstCudaOpsFormula *formula, const GstCudaOpsPairing *pairing,
    const GstCudaOpsInput *input, GError **error)
{
  const GstCudaOpsFrame *frame = pairing->set.spans[input->index];

  if (formula->pads >> input->index & 1 &&
      input->is_table != (gboolean) (formula->table_pads >> input->index & 1)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%s has begun as a %s, and cannot become a %s. Set expr first, and then link a new pad.",
        gst_cuda_ops_input_name (input), input->is_table ? "table" : "stream",
        input->is_table ? "stream" : "table");
    return FALSE;
  }
  return !frame ||
      gst_cuda_ops_pairing_check_for (pairing, formula->aligned_pads, input, &frame->layout, error);
}

static gboolean
suits (GstCudaOpsFormula *formula, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, GstCudaOpsShape *shape, GError **error)
{
  GstCudaOpsRequest request = request_for (formula, settings, pairing, NULL);

  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input) {
    if (!suits_input (formula, pairing, input, error))
      return FALSE;
  }
  return gst_cuda_ops_request_shape (&request, shape, error);
}

gboolean
gst_cuda_ops_compute_foresee_shape (GstCudaOpsCompute *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, const GstCudaOpsLayout *main, GstCudaOpsShape *shape,
    GError **error)
{
  g_autoptr (GstCudaOpsFormula) formula = settings->formula
      ? gst_cuda_ops_formula_ref (settings->formula)
      : gst_cuda_ops_formula_new_fold (GST_CUDA_OPS_BASE_GET_CLASS (self->element)->fold_op, 1);
  GstCudaOpsRequest request = request_for (formula, settings, pairing, main);

  if (settings->formula && self->formula && !gst_cuda_ops_request_shape (&request, shape, NULL))
    request.formula = self->formula;
  return gst_cuda_ops_request_shape (&request, shape, error);
}

gboolean
gst_cuda_ops_compute_choose_formula (GstCudaOpsCompute *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, GError **error)
{
  GstCudaOpsBaseClass *klass = GST_CUDA_OPS_BASE_GET_CLASS (self->element);
  GstCudaOpsFormula *wanted = settings->formula;
  guint32 present = 1;
  g_autoptr (GError) failure = NULL;

  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input)
    present |= (guint32) (pairing->set.spans[input->index] != NULL) << input->index;

  /* A named element leaves an ended secondary input out of its fold. */
  if (!wanted) {
    if (!self->formula || self->formula->pads != present)
      set_formula (self, gst_cuda_ops_formula_new_fold (klass->fold_op, present));
  } else if (wanted != self->formula) {
    if (suits (wanted, settings, pairing, &self->shape, &failure))
      set_formula (self, gst_cuda_ops_formula_ref (wanted));
    if (!klass->formula_tried (self->element, wanted, failure) && failure) {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  }

  return suits (self->formula, settings, pairing, &self->shape, error);
}

static void
cut_parts (
    GstCudaOpsResult *result, GstBuffer *whole, const GArray *parts, GstCudaOpsOutput *output)
{
  guint64 first_sample = 0;

  for (guint i = 0; i < parts->len; i++) {
    const GstCudaOpsPart *part = &g_array_index (parts, GstCudaOpsPart, i);

    g_ptr_array_add (result->buffers, gst_cuda_ops_output_cut (output, whole, part, first_sample));
    first_sample += part->samples;
    /* Planes cannot be joined end to end. */
    result->unfinished = part->unfinished && !output->layout.planar;
  }
}

GstCudaOpsResult *
gst_cuda_ops_compute_submit (GstCudaOpsCompute *self, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, GstCudaOpsOutput *output, GError **error)
{
  const GstCudaOpsSet *set = &pairing->set;
  GstCudaOpsRequest request = request_for (self->formula, settings, pairing, NULL);
  GstCudaOpsLayout layout;
  GstCudaOpsWork work = { .output_layout = &layout,
    .to_host = output->to_host,
    .parameters = { .frame = self->frame, .time = set->time, .index = set->index } };
  g_autoptr (GstBuffer) whole = gst_cuda_ops_output_alloc (output, set, &layout, error);
  g_autoptr (GstCudaOpsResult) result = NULL;

  if (!whole)
    return NULL;
  work.output = gst_buffer_peek_memory (whole, 0);
  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input)
    work.frames[input->index] = input->is_table ? input->table : set->spans[input->index];
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++)
    work.previous[i] = set->previous[i];
  if (isnan (set->time) && request.inputs[0]->rate_n > 0)
    work.parameters.time =
        (gdouble) self->frame * request.inputs[0]->rate_d / request.inputs[0]->rate_n;
  for (guint i = 0; i < GST_CUDA_OPS_N_PARAMETERS; i++)
    work.parameters.k[i] = settings->k[i];

  if (!self->processor)
    self->processor = gst_cuda_ops_processor_new (self->element->backend);
  result = gst_cuda_ops_result_new ();
  result->to_host = output->to_host;
  result->size = work.output->size;
  if (!gst_cuda_ops_processor_run (self->processor, &request, &work, &result->task, error)) {
    g_clear_pointer (&self->processor, gst_cuda_ops_processor_free);
    return NULL;
  }

  cut_parts (result, whole, set->parts, output);
  return g_steal_pointer (&result);
}
