/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "roster.h"

gboolean
gst_cuda_ops_roster_covers (const GstCudaOpsRoster *self, const GstCudaOpsFormula *formula)
{
  return ((formula ? formula->pads : 1) & ~self->pads) == 0;
}

/* An input stays until its pad is released, so that it can be unlinked and linked again. */
static GstCudaOpsInput *
follow_pad (GstCudaOpsRoster *self, guint index, GstCudaOpsPad *pad)
{
  GstCudaOpsPairing *pairing = self->pairing;
  GstCudaOpsInput *input = pairing->inputs[index];

  if (input && input->pad == GST_PAD_CAST (pad))
    return input;

  input = NULL;
  if (pad && gst_cuda_ops_pad_is_connected (pad)) {
    input = gst_cuda_ops_input_new (index, GST_PAD (pad), &pad->inlet, &pairing->outbox);
    gst_cuda_ops_inlet_set_flow (input->inlet, input->epoch, self->flow);
    self->reported_stalls &= ~(1U << index);
  }
  gst_cuda_ops_pairing_set_input (pairing, index, input);
  return input;
}

static void
start (GstCudaOpsRoster *self, guint32 unlinked)
{
  self->started = TRUE;
  GST_OBJECT_LOCK (self->element);
  self->element->started = TRUE;
  GST_OBJECT_UNLOCK (self->element);

  for (gint i = -1; (i = g_bit_nth_lsf (unlinked, i)) >= 0;) {
    gst_cuda_ops_base_post_warning (self->element,
        "sink_%d is not linked, so the output starts without it. Link or release it, or raise "
        "min-inputs to wait for it.",
        i);
  }
}

void
gst_cuda_ops_roster_update (
    GstCudaOpsRoster *self, const GstCudaOpsSettings *settings, GstClockTime live_latency)
{
  guint32 unlinked = 0;
  guint count = 0;

  self->pads = 0;
  for (guint i = 0; i < GST_CUDA_OPS_BASE_GET_CLASS (self->element)->max_inputs; i++) {
    g_autoptr (GstCudaOpsPad) pad = gst_cuda_ops_base_get_pad (self->element, i);
    GstCudaOpsInput *input = follow_pad (self, i, pad);
    GstCudaOpsInputSettings own;

    unlinked |= (guint32) (pad && !input) << i;
    if (!input)
      continue;

    /* What describes the data holds from its first byte on. */
    own = gst_cuda_ops_pad_settings (pad, self->sample_type);
    if (input->layout.size == 0 && input->segment.format == GST_FORMAT_UNDEFINED)
      input->settings = own;
    input->settings.repeat = own.repeat;
    input->settings.scale = own.scale;
    if (input->layout.size == 0 && i > 0)
      input->is_table = settings->table_pads >> i & 1;
    g_atomic_int_set (&pad->is_table, input->is_table);
    gst_cuda_ops_inlet_set_latency (
        input->inlet, GST_CLOCK_TIME_IS_VALID (live_latency) ? live_latency : 0);
    self->pads |= 1U << i;
    count++;
  }

  self->complete = gst_cuda_ops_roster_covers (self, settings->formula) &&
      (self->started || count >= settings->min_inputs);
  if (self->complete && !self->started)
    start (self, settings->formula ? 0 : unlinked);
}

void
gst_cuda_ops_roster_follow_flushes (GstCudaOpsRoster *self)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (self->pairing, input)
    gst_cuda_ops_input_follow_flush (input);
}

gboolean
gst_cuda_ops_roster_awaits_flush (const GstCudaOpsRoster *self)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (self->pairing, input) {
    if (g_atomic_int_get (&((GstCudaOpsPad *) input->pad)->owes_flush) ||
        gst_cuda_ops_inlet_epoch (input->inlet) != input->epoch)
      return TRUE;
  }
  return FALSE;
}

void
gst_cuda_ops_roster_set_flow (GstCudaOpsRoster *self, GstFlowReturn flow)
{
  self->flow = flow;

  /* A pad that has been flushed since the last step is not part of the flow that stops. */
  GST_CUDA_OPS_FOR_EACH_INPUT (self->pairing, input) {
    gst_cuda_ops_inlet_set_flow (input->inlet,
        flow == GST_FLOW_OK ? gst_cuda_ops_inlet_epoch (input->inlet) : input->epoch, flow);
  }
}

void
gst_cuda_ops_roster_report_stall (GstCudaOpsRoster *self)
{
  const GstCudaOpsInput *held_up = NULL;
  gboolean begun = self->element->backend->stats.samples > 0;

  /* Once data has flowed, only a full queue shows that more than a pause is going on. */
  GST_CUDA_OPS_FOR_EACH_INPUT (self->pairing, input) {
    if (!input->starved &&
        (begun ? gst_cuda_ops_inlet_is_full (input->inlet)
               : gst_cuda_ops_inlet_arrivals (input->inlet).buffers > 0))
      held_up = input;
  }

  GST_CUDA_OPS_FOR_EACH_INPUT (self->pairing, input) {
    if (held_up && input->starved && !(self->reported_stalls >> input->index & 1)) {
      self->reported_stalls |= 1U << input->index;
      gst_cuda_ops_base_post_warning (self->element,
          "%s has delivered no data for %d s, and %s is waiting for it. Check its source; if one "
          "element feeds both, put a queue in front of each.",
          gst_cuda_ops_input_name (input), GST_CUDA_OPS_PATIENCE_SECONDS,
          gst_cuda_ops_input_name (held_up));
    }
  }
}
