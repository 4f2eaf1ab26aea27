/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "processor.h"

#include "gst/backend/passes.h"

struct _GstCudaOpsProcessor {
  GstCudaOpsBackend *backend;
  GArray *passes;
  GstCudaOpsRegion last;
  GstCudaOpsLayout last_layout; /* of the output that @last belongs to */
};

GstCudaOpsProcessor *
gst_cuda_ops_processor_new (GstCudaOpsBackend *backend)
{
  GstCudaOpsProcessor *self = g_new0 (GstCudaOpsProcessor, 1);

  self->backend = backend;
  self->passes = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsPass));
  return self;
}

void
gst_cuda_ops_processor_reset (GstCudaOpsProcessor *self)
{
  gst_cuda_ops_region_clear (&self->last);
}

void
gst_cuda_ops_processor_free (GstCudaOpsProcessor *self)
{
  gst_cuda_ops_processor_reset (self);
  g_array_unref (self->passes);
  g_free (self);
}

/* `last` starts as zeros, and again whenever the output or the working type changes. */
static gboolean
prepare_last (
    GstCudaOpsProcessor *self, const GstCudaOpsPlan *plan, guint64 samples, GError **error)
{
  GstCudaOpsBackend *backend = self->backend;
  gsize size = samples * (plan->wide ? sizeof (gdouble) : sizeof (gfloat));

  if (self->last.size == size && self->last_layout.video == plan->output->video &&
      self->last_layout.width == plan->output->width &&
      self->last_layout.height == plan->output->height)
    return TRUE;
  if (plan->output->height > 1 && size / plan->output->height > G_MAXINT) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A row of sink_0 would take 2 GiB or more in `last`. Give the tensor shorter rows.");
    return FALSE;
  }

  gst_cuda_ops_region_clear (&self->last);
  gst_cuda_ops_region_append (&self->last, NULL, 0, size);
  self->last_layout = *plan->output;
  if (backend->keep (backend, &self->last, error))
    return TRUE;

  gst_cuda_ops_region_clear (&self->last);
  return FALSE;
}

gboolean
gst_cuda_ops_processor_run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsWork *work, GstCudaOpsTask *task, GError **error)
{
  GstCudaOpsBackend *backend = self->backend;
  GstCudaOpsFormula *formula = request->formula;
  const GstCudaOpsLayout *output = work->output_layout;
  GstCudaOpsLayout main = *request->inputs[0];
  GstCudaOpsPlan plan = { formula, &main, output, .process_alpha = request->process_alpha,
    .wide = gst_cuda_ops_sample_type_is_wide (output->encoding.type) };
  GstCudaOpsJob job = { formula, .parameters = work->parameters, .output = work->output,
    .to_host = work->to_host };
  guint64 samples;

  main.width = output->width;
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    const GstCudaOpsLayout *layout =
        work->frames[i] ? &work->frames[i]->layout : request->inputs[i];

    plan.wide |= layout && gst_cuda_ops_sample_type_is_wide (layout->encoding.type);
  }
  for (guint i = 0; i < formula->n_operands; i++) {
    const GstCudaOpsOperand *operand = &formula->operands[i];
    gboolean previous = operand->kind == GST_CUDA_OPS_OPERAND_PREVIOUS;
    GstCudaOpsFrame *frame = work->frames[operand->pad];

    if (operand->kind == GST_CUDA_OPS_OPERAND_LAST) {
      job.operands[i] = &self->last;
      continue;
    }
    if (frame && (frame->lasting || previous) &&
        !(frame->kept = frame->kept || backend->keep (backend, &frame->region, error)))
      return FALSE;
    if (previous && work->previous[operand->pad])
      frame = work->previous[operand->pad];
    job.operands[i] = frame ? &frame->region : NULL;
    plan.operands[i] = frame ? &frame->layout : &main;
  }

  samples = gst_cuda_ops_plan_passes (&plan, self->passes);
  if (formula->last_operand < 0)
    gst_cuda_ops_processor_reset (self);
  else if (!prepare_last (self, &plan, samples, error))
    return FALSE;

  job.passes = &g_array_index (self->passes, GstCudaOpsPass, 0);
  job.n_passes = self->passes->len;
  job.padded = gst_cuda_ops_memory_block (job.output, NULL) &&
      samples * gst_cuda_ops_encoding_size (&output->encoding) < job.output->size;
  if (!backend->submit (backend, &job, task, error))
    return FALSE;
  backend->stats.samples += samples;
  return TRUE;
}
