/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "history.h"

#include "gst/memory/sources.h"

struct _GstCudaOpsHistory {
  GstCudaOpsBackend *backend;
  GstCudaOpsSources *inputs[GST_CUDA_OPS_MAX_INPUTS]; /* of the pads whose batches need it */
  gboolean has_batches;
  GPtrArray *made; /* the frames that were made for the current job */
};

GstCudaOpsHistory *
gst_cuda_ops_history_new (GstCudaOpsBackend *backend)
{
  GstCudaOpsHistory *self = g_new0 (GstCudaOpsHistory, 1);

  self->backend = backend;
  self->made = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_frame_unref);
  return self;
}

static void
forget_sources (GstCudaOpsHistory *self)
{
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++)
    g_clear_pointer (&self->inputs[pad], gst_cuda_ops_sources_free);
}

void
gst_cuda_ops_history_free (GstCudaOpsHistory *self)
{
  forget_sources (self);
  g_ptr_array_unref (self->made);
  g_free (self);
}

void
gst_cuda_ops_history_detach (GstCudaOpsHistory *self)
{
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (self->inputs[pad])
      gst_cuda_ops_sources_detach (self->inputs[pad]);
  }
}

static GstCudaOpsFrame *
own (GstCudaOpsHistory *self, GstCudaOpsFrame *frame)
{
  g_ptr_array_add (self->made, frame);
  return frame;
}

static gboolean
keep_item (gpointer user_data, GstCudaOpsFrame *item, GError **error)
{
  GstCudaOpsBackend *backend = user_data;

  item->outlives_batch = TRUE;
  return backend->keep (backend, item, error);
}

/* The inputs */

static const GstCudaOpsFrame *
first_batch (const GstCudaOpsOperands *operands)
{
  GST_CUDA_OPS_FOR_EACH_BIT (pad, operands->pads) {
    if (operands->inputs[pad]->items)
      return operands->inputs[pad];
  }
  return NULL;
}

const GstCudaOpsFrame *
gst_cuda_ops_main_frame (const GstCudaOpsOperands *operands)
{
  const GstCudaOpsFrame *first = operands->inputs[0];
  const GstCudaOpsFrame *batch = first && first->source ? NULL : first_batch (operands);

  return batch ? batch : first;
}

/* A stream whose batches hold one frame, as nvstreamdemux gives it, goes with any source. */
static gboolean
goes_by_source (const GstCudaOpsFrame *frame, guint pad)
{
  return pad > 0 && frame->batch_size > 1;
}

static gboolean
align_pad (GstCudaOpsHistory *self, GstCudaOpsOperands *operands, guint pad,
    const GstCudaOpsFrame *main, gboolean remember, GError **error)
{
  GstCudaOpsFrame *batch = operands->inputs[pad];
  gboolean by_source = goes_by_source (batch, pad);

  if (by_source && !(main && main->items)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "sink_%u has batches of up to %u frames, but sink_0 has one frame. Link the batches to "
        "sink_0, or put nvstreamdemux in front of it.",
        pad, batch->batch_size);
    return FALSE;
  }

  if (!self->inputs[pad])
    self->inputs[pad] = gst_cuda_ops_sources_new (keep_item, self->backend);
  if (!gst_cuda_ops_sources_follow (
          self->inputs[pad], batch, remember ? operands->previous[pad] : NULL, remember, error))
    return FALSE;

  /* Other pads may fetch several batches before the next job, so they must not hold a second. */
  if (pad > 0 && !gst_cuda_ops_sources_keep_history (self->inputs[pad], error))
    return FALSE;

  if (remember) {
    operands->previous[pad] = own (self,
        gst_cuda_ops_sources_align (
            self->inputs[pad], by_source ? main : batch, &batch->layout, TRUE));
  }
  if (by_source) {
    GstCudaOpsFrame *aligned =
        own (self, gst_cuda_ops_sources_align (self->inputs[pad], main, &batch->layout, FALSE));

    aligned->lasting = batch->lasting;
    operands->inputs[pad] = aligned;
  }
  return TRUE;
}

/* Ordinary memory holds the frames one after another, if its caps have room for them. */
static gboolean
divide_output (GstCudaOpsFrame *output, const GstCudaOpsFrame *main, GError **error)
{
  const GstCudaOpsPiece *whole = output->region.pieces;
  gsize room = output->region.size / output->layout.size;
  guint count = main->items->len;

  if (count > room || (count == 0 && output->layout.video)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "sink_0 got a batch of %u frames, but a buffer of src holds %" G_GSIZE_FORMAT ". %s.",
        count, room,
        output->layout.video
            ? "Let it leave as memory:NVMM or as a tensor, or put nvstreamdemux or "
              "nvmultistreamtiler in front of the element"
            : "Give the caps of sink_0 their batch-size");
    return FALSE;
  }

  gst_cuda_ops_frame_mirror_batch (output, main);
  for (guint i = 0; i < count; i++) {
    gst_cuda_ops_region_append (&gst_cuda_ops_frame_item (output, i)->region, whole->buffer,
        i * output->layout.size, output->layout.size);
  }
  return TRUE;
}

gboolean
gst_cuda_ops_history_begin_job (
    GstCudaOpsHistory *self, guint32 previous_pads, GstCudaOpsOperands *operands, GError **error)
{
  GstCudaOpsFrame **inputs = operands->inputs, *output = operands->output;
  const GstCudaOpsFrame *main = gst_cuda_ops_main_frame (operands);
  const gboolean has_batches = first_batch (operands) != NULL;

  if (self->has_batches != has_batches)
    forget_sources (self);
  self->has_batches = has_batches;

  for (guint pad = 0; has_batches && pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    gboolean remember = previous_pads >> pad & 1;

    if (!inputs[pad] || !inputs[pad]->items || !(remember || goes_by_source (inputs[pad], pad)))
      g_clear_pointer (&self->inputs[pad], gst_cuda_ops_sources_free);
    else if (!align_pad (self, operands, pad, main, remember, error))
      return FALSE;

    if (inputs[pad] && inputs[pad] != main && gst_cuda_ops_frame_n_items (inputs[pad]) == 0) {
      inputs[pad] = NULL;
      operands->pads &= ~(1U << pad);
    }
  }
  return !main || !main->items || !output || output->items || divide_output (output, main, error);
}

void
gst_cuda_ops_history_end_job (GstCudaOpsHistory *self)
{
  if (self->made->len > 0)
    g_ptr_array_set_size (self->made, 0);
}
