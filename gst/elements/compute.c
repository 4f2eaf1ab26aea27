/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "compute.h"

void
gst_cuda_ops_compute_init (GstCudaOpsCompute *self, GstCudaOpsBase *element)
{
  *self = (GstCudaOpsCompute){ element };
}

static void
forget_history (GstCudaOpsCompute *self, guint32 but_pads)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++) {
    if (!(but_pads >> i & 1)) {
      g_clear_pointer (&self->current[i], gst_cuda_ops_frame_unref);
      g_clear_pointer (&self->previous[i], gst_cuda_ops_frame_unref);
    }
  }
}

void
gst_cuda_ops_compute_reset (GstCudaOpsCompute *self)
{
  forget_history (self, 0);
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

void
gst_cuda_ops_compute_detach (GstCudaOpsCompute *self)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++) {
    gst_cuda_ops_frame_detach (self->current[i]);
    gst_cuda_ops_frame_detach (self->previous[i]);
  }
}

/* Takes @formula. History that it reads too carries over. */
static void
set_formula (GstCudaOpsCompute *self, GstCudaOpsFormula *formula)
{
  forget_history (self, formula->previous_pads);
  g_clear_pointer (&self->formula, gst_cuda_ops_formula_unref);
  self->formula = formula;
}

static GstCudaOpsRequest
request_for (GstCudaOpsFormula *formula, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing)
{
  GstCudaOpsRequest request = { formula, .output_type = settings->output_type,
    .process_alpha = settings->process_alpha };

  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input)
    request.inputs[input->index] = input->layout.size ? &input->layout : NULL;
  return request;
}

static gboolean
suits (GstCudaOpsFormula *formula, const GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, GError **error)
{
  GstCudaOpsRequest request = request_for (formula, settings, pairing);
  GstCudaOpsShape shape;

  return gst_cuda_ops_request_shape (&request, &shape, error);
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
    return TRUE;
  }

  if (wanted != self->formula) {
    if (suits (wanted, settings, pairing, &failure))
      set_formula (self, gst_cuda_ops_formula_ref (wanted));
    if (!klass->formula_tried (self->element, wanted, failure) && failure) {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  }

  return suits (self->formula, settings, pairing, error);
}

/* The frame of @pad before @span, or @span itself if there is none of this shape. */
static GstCudaOpsFrame *
previous_frame (
    GstCudaOpsCompute *self, guint pad, GstCudaOpsFrame *span, const GstCudaOpsLayout *main)
{
  if (span != self->current[pad]) {
    g_clear_pointer (&self->previous[pad], gst_cuda_ops_frame_unref);
    self->previous[pad] = self->current[pad];
    self->current[pad] = span ? gst_cuda_ops_frame_ref (span) : NULL;
  }
  if (self->previous[pad] &&
      !gst_cuda_ops_layout_mismatch (&self->previous[pad]->layout, main, FALSE))
    return self->previous[pad];
  return span;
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
  GstCudaOpsRequest request = request_for (self->formula, settings, pairing);
  GstCudaOpsLayout layout;
  GstCudaOpsWork work = {
    .output_layout = &layout, .to_host = output->to_host, .parameters.frame = self->frame
  };
  g_autoptr (GstBuffer) whole = gst_cuda_ops_output_alloc (output, set, &layout, error);
  g_autoptr (GstCudaOpsResult) result = NULL;

  if (!whole)
    return NULL;
  work.output = gst_buffer_peek_memory (whole, 0);
  for (guint i = 0; i < pairing->n_slots; i++) {
    work.frames[i] = set->spans[i];
    if (self->formula->previous_pads >> i & 1)
      work.previous[i] = previous_frame (self, i, set->spans[i], request.inputs[0]);
  }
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
