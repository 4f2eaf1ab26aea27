/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "inputs.h"

#include "gst/bits.h"
#include "gst/sync/collect.h"
#include "messages.h"
#include "pad.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

/* The input that the output waits for may be on its way, and then nothing needs copying. */
#define DRAIN_MICROSECONDS (200 * G_TIME_SPAN_MILLISECOND)

/* A probe may drop a flush, which then ends with no wake-up. */
#define FLUSH_RETRY_MICROSECONDS (10 * G_TIME_SPAN_MILLISECOND)

void
gst_cuda_ops_inputs_init (GstCudaOpsInputs *self, GstElement *element, const gint *outdated)
{
  *self = (GstCudaOpsInputs){ .element = element, .outdated = outdated, .next_update = -1 };
  gst_cuda_ops_pairing_init (&self->pairing);
}

void
gst_cuda_ops_inputs_clear (GstCudaOpsInputs *self)
{
  gst_cuda_ops_pairing_clear (&self->pairing);
}

static gboolean
cover (const GstCudaOpsInputs *self, const GstCudaOpsScripts *scripts)
{
  return (gst_cuda_ops_scripts_needs (scripts).pads & ~self->pads) == 0;
}

gboolean
gst_cuda_ops_inputs_set_serves (const GstCudaOpsInputs *self, const GstCudaOpsScripts *scripts,
    const GstCudaOpsScripts *paired_for)
{
  const GstCudaOpsPairing *pairing = &self->pairing;
  GstCudaOpsNeeds needs = gst_cuda_ops_scripts_needs (scripts);

  return cover (self, scripts) &&
      needs.table_pads == gst_cuda_ops_scripts_needs (paired_for).table_pads &&
      (!needs.uses_time || pairing->rules.reads.uses_time || pairing->set.parts->len <= 1);
}

/* An input stays until its pad is released, so that it can be unlinked and linked again. */
static GstCudaOpsInput *
follow_port (GstCudaOpsInputs *self, guint index, const GstCudaOpsPort *port)
{
  GstCudaOpsPairing *pairing = &self->pairing;
  GstCudaOpsInput *input = pairing->inputs[index];

  if (input && input->pad == port->pad)
    return input;

  input = NULL;
  if (port->pad && gst_cuda_ops_pad_is_connected (GST_CUDA_OPS_PAD (port->pad))) {
    GST_DEBUG_OBJECT (port->pad, "Takes part");
    input = gst_cuda_ops_input_new (index, port->pad, port->queue, &pairing->outbox);
    input->outdated = self->outdated;
    input->joins_late = self->has_paired && index > 0;
    gst_cuda_ops_queue_set_flow (input->queue, input->epoch, self->flow);
    self->reported_stalls &= ~(1U << index);
    self->seek_count--;
  }
  gst_cuda_ops_pairing_set_input (pairing, index, input);
  return input;
}

void
gst_cuda_ops_inputs_update (GstCudaOpsInputs *self, const GstCudaOpsPorts *ports,
    const GstCudaOpsSettings *settings, gboolean live)
{
  guint32 unlinked = 0;

  self->pads = 0;
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    GstCudaOpsInput *input = follow_port (self, i, &ports->at[i]);

    if (input)
      gst_cuda_ops_input_configure (input, &ports->at[i].settings);
    self->pads |= (guint32) (input != NULL) << i;
    unlinked |= (guint32) (ports->at[i].pad && !input) << i;
  }

  self->complete = cover (self, &settings->scripts) &&
      (self->started ||
          (guint) __builtin_popcount (self->pads) >= gst_cuda_ops_settings_least_inputs (settings));
  self->next_update = -1;
  if (self->complete && !self->started && settings->folds) {
    self->next_update = gst_cuda_ops_late_links_await (
        &self->late_links, self->element, live, settings->min_inputs > 0, &self->pairing.warnings);
    /* The last link may have been made since the ports were read. */
    self->complete =
        self->next_update < 0 && (self->late_links.gave_up || !g_atomic_int_get (self->outdated));
  }
  if (!self->complete)
    return;

  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input)
    gst_cuda_ops_late_links_release (GST_CUDA_OPS_PAD (input->pad));
  GST_CUDA_OPS_FOR_EACH_BIT (pad, !self->started && settings->folds ? unlinked : 0) {
    g_queue_push_tail (&self->pairing.warnings,
        g_strdup_printf ("sink_%u is not linked, so the output starts without it. Link or release "
                         "it, or set min-inputs to wait for it.",
            (guint) pad));
  }
  self->started = TRUE;
}

void
gst_cuda_ops_inputs_reset (GstCudaOpsInputs *self)
{
  gst_cuda_ops_pairing_reset (&self->pairing);
  self->has_paired = FALSE;
  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input)
    input->joins_late = FALSE;
}

static gboolean
commutes (const GstCudaOpsSettings *settings)
{
  return settings->folds && settings->fold_op != GST_CUDA_OPS_OP_SUB &&
      settings->fold_op != GST_CUDA_OPS_OP_DIV;
}

GstCudaOpsStatus
gst_cuda_ops_inputs_collect (GstCudaOpsInputs *self, const GstCudaOpsRules *rules,
    const GstCudaOpsSettings *settings, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GstCudaOpsStatus status;

  self->pairing.rules = *rules;
  if (!self->complete)
    return gst_cuda_ops_collect_nothing (&self->pairing, error);
  status = gst_cuda_ops_collect (&self->pairing, &failure);
  self->has_paired |= status == GST_CUDA_OPS_READY;

  /* The formats are known by now. If they do not fit, the order may well be the cause. */
  if (!self->order_is_checked && status != GST_CUDA_OPS_WAITING && status != GST_CUDA_OPS_BLOCKED) {
    self->order_is_checked = TRUE;
    if (!gst_cuda_ops_late_links_check_order (
            self->element, &self->pairing, commutes (settings), error)) {
      gst_cuda_ops_pairing_release_set (&self->pairing);
      return GST_CUDA_OPS_FAILED;
    }
  }
  if (failure)
    g_propagate_error (error, g_steal_pointer (&failure));
  return status;
}

void
gst_cuda_ops_inputs_release_set (GstCudaOpsInputs *self, guint32 previous_pads)
{
  self->pairing.rules.reads.previous_pads = previous_pads;
  gst_cuda_ops_pairing_release_set (&self->pairing);
}

void
gst_cuda_ops_inputs_set_latency (GstCudaOpsInputs *self, GstClockTime latency)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input)
    gst_cuda_ops_input_set_latency (input, latency);
}

void
gst_cuda_ops_inputs_set_deep (GstCudaOpsInputs *self, gboolean deep)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input)
    gst_cuda_ops_queue_set_deep (input->queue, deep);
}

/* A pad refuses seeks from the moment that a flush reaches it, which is before its queue hears of
 * that. Until then the queue has data from the old place. */
static gboolean
flush_is_arriving (GstCudaOpsInput *input)
{
  gboolean flushing;

  GST_OBJECT_LOCK (input->pad);
  flushing = GST_PAD_IS_FLUSHING (input->pad);
  GST_OBJECT_UNLOCK (input->pad);
  return flushing && !gst_cuda_ops_queue_is_flushing (input->queue);
}

gboolean
gst_cuda_ops_inputs_settle (
    GstCudaOpsInputs *self, GstCudaOpsSeeker *seeker, gboolean live, gint64 *retry)
{
  gint count = gst_cuda_ops_seeker_count (seeker);
  GstCudaOpsSeekResult seek_results[GST_CUDA_OPS_MAX_INPUTS];

  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input)
    gst_cuda_ops_input_follow_flush (input);

  if (count != self->seek_count) {
    if (!gst_cuda_ops_seeker_resume (seeker, live, seek_results, retry))
      return FALSE;
    GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input) {
      if (flush_is_arriving (input)) {
        *retry = g_get_monotonic_time () + FLUSH_RETRY_MICROSECONDS;
        return FALSE;
      }
      input->seek_result = seek_results[input->index];
    }
    self->seek_count = count;
  }

  /* The seeker hears of a flush before the queue does, so none has slipped in unseen. */
  *retry = 0;
  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input) {
    if (gst_cuda_ops_queue_epoch (input->queue) != input->epoch)
      return FALSE;
  }
  return gst_cuda_ops_seeker_count (seeker) == count;
}

/* A still or a table that comes after the end is wanted after the next seek. */
static gboolean
may_be_swapped (const GstCudaOpsInput *input)
{
  if (input->role == GST_CUDA_OPS_ROLE_TABLE)
    return input->state == GST_CUDA_OPS_INPUT_ENDED || (input->kept && !input->kept_is_current);
  return input->role == GST_CUDA_OPS_ROLE_STILL || input->kept;
}

void
gst_cuda_ops_inputs_set_flow (GstCudaOpsInputs *self, GstFlowReturn flow)
{
  self->flow = flow;

  /* A pad that has been flushed since the last step is not part of the flow that stops. */
  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input) {
    if (flow == GST_FLOW_EOS && may_be_swapped (input))
      continue;
    gst_cuda_ops_queue_set_may_be_still (input->queue,
        input->role == GST_CUDA_OPS_ROLE_UNDECIDED &&
            gst_cuda_ops_layout_has_frames (&input->layout));
    gst_cuda_ops_queue_set_flow (input->queue,
        flow == GST_FLOW_OK ? gst_cuda_ops_queue_epoch (input->queue) : input->epoch, flow);
  }
}

guint32
gst_cuda_ops_inputs_find_drains (GstCudaOpsInputs *self, gboolean stuck, gint64 *retry)
{
  guint32 pads = 0;

  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input) {
    gint64 since = gst_cuda_ops_queue_draining_since (input->queue);
    gint64 end = since + DRAIN_MICROSECONDS;

    if (since == 0)
      continue;
    if (self->flow != GST_FLOW_OK || gst_cuda_ops_input_is_drained (input) ||
        (stuck && g_get_monotonic_time () >= end))
      pads |= 1U << input->index;
    else if (stuck)
      *retry = *retry < 0 ? end : MIN (*retry, end);
  }
  return pads;
}

void
gst_cuda_ops_inputs_finish_drains (GstCudaOpsInputs *self, guint32 pads)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input) {
    if (pads >> input->index & 1) {
      GST_DEBUG_OBJECT (input->pad, "Gives its buffers back");
      gst_cuda_ops_input_detach (input);
      gst_cuda_ops_queue_finish_drain (input->queue);
    }
  }
}

/* Once data has flowed, it takes more than waiting data to show that this is no mere pause. */
static gboolean
is_held_up (const GstCudaOpsInput *input, gboolean begun)
{
  if (input->starved)
    return FALSE;
  if (!begun)
    return gst_cuda_ops_queue_arrivals (input->queue).buffers > 0;
  return gst_cuda_ops_queue_is_full (input->queue) ||
      (input->live && (input->pace.shed || gst_cuda_ops_queue_length (input->queue) > 1));
}

void
gst_cuda_ops_inputs_report_stall (GstCudaOpsInputs *self, gboolean begun)
{
  const GstCudaOpsInput *held_up = NULL;

  GST_CUDA_OPS_FOR_EACH_STREAM (&self->pairing, input) {
    if (is_held_up (input, begun))
      held_up = input;
  }

  GST_CUDA_OPS_FOR_EACH_INPUT (&self->pairing, input) {
    if (held_up && input->starved && !input->pace.reported_silent &&
        !(self->reported_stalls >> input->index & 1)) {
      self->reported_stalls |= 1U << input->index;
      g_queue_push_tail (&self->pairing.warnings,
          g_strdup_printf ("%s has delivered no data for %d s, and %s is waiting for it. Check its "
                           "source; if one element feeds both, put a queue in front of each.",
              gst_cuda_ops_input_name (input), GST_CUDA_OPS_PATIENCE_SECONDS,
              gst_cuda_ops_input_name (held_up)));
    }
  }
}
