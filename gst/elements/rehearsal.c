/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rehearsal.h"

#include <string.h>

/* Enough to find kernels in a cache, so that a known formula holds from the next frame on. */
#define FIRST_WAIT (2 * G_TIME_SPAN_MILLISECOND)

static gpointer
compile (gpointer data)
{
  GstCudaOpsRehearsal *self = data;

  for (guint i = 0; i < G_N_ELEMENTS (self->plans); i++) {
    if (self->plans[i])
      self->compiles += self->backend->precompile (self->backend, self->plans[i], self->batches);
  }
  g_async_queue_push (self->finished, self);
  return NULL;
}

static void
finish (GstCudaOpsRehearsal *self)
{
  g_thread_join (g_steal_pointer (&self->thread));
  g_clear_pointer (&self->finished, g_async_queue_unref);
  for (guint i = 0; i < G_N_ELEMENTS (self->plans); i++)
    g_clear_pointer (&self->plans[i], gst_cuda_ops_plan_free);
  self->backend->stats.compiles += self->compiles;
  self->compiles = 0;
}

static gboolean
has_finished (GstCudaOpsRehearsal *self, guint64 timeout)
{
  if (g_async_queue_timeout_pop (self->finished, timeout))
    finish (self);
  return !self->thread;
}

void
gst_cuda_ops_rehearsal_clear (GstCudaOpsRehearsal *self)
{
  if (self->thread)
    finish (self);
  gst_cuda_ops_scripts_clear (&self->scripts);
}

static GstCudaOpsPlan *
plan_for (GstCudaOpsRequest request, const GstCudaOpsSet *set, const GstCudaOpsLayout *output)
{
  GST_CUDA_OPS_FOR_EACH_SLOT (pad, request.formula->pads)
    request.ended |= (guint32) !set->frames[pad] << pad;
  return gst_cuda_ops_plan_new (&request, output, NULL);
}

static gboolean
start (GstCudaOpsRehearsal *self, GstCudaOpsBackend *backend, const GstCudaOpsExpression *running,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing,
    const GstCudaOpsLayout *output)
{
  const GstCudaOpsSet *set = &pairing->set;
  g_auto (GstCudaOpsExpression) trial = { 0 };

  if (!set->frames[0] || !gst_cuda_ops_expression_choose (&trial, settings, pairing, NULL, NULL) ||
      trial.request.passes != running->request.passes ||
      !gst_cuda_ops_shape_equal (&trial.shape, &running->shape))
    return FALSE;

  if (!trial.request.passes)
    self->plans[GST_CUDA_OPS_SCRIPT_EXPR] = plan_for (trial.request, set, output);
  if (trial.request.report) {
    self->plans[GST_CUDA_OPS_SCRIPT_REPORT] =
        plan_for (gst_cuda_ops_request_for_report (&trial.request), set, &set->frames[0]->layout);
  }
  gst_cuda_ops_scripts_assign (&self->scripts, &settings->scripts);
  memcpy (self->k, settings->k, sizeof self->k);
  self->backend = backend;
  self->batches = set->frames[0]->items != NULL;
  self->finished = g_async_queue_new ();
  self->thread = g_thread_new ("cudaops-compile", compile, self);
  return TRUE;
}

static void
substitute (GstCudaOpsSettings *settings, const GstCudaOpsScripts *scripts, const gdouble *k)
{
  settings->scripts = *scripts;
  memcpy (settings->k, k, sizeof settings->k);
}

void
gst_cuda_ops_rehearsal_choose (GstCudaOpsRehearsal *self, GstCudaOpsBackend *backend,
    const GstCudaOpsExpression *running, GstCudaOpsSettings *settings,
    const GstCudaOpsPairing *pairing, const GstCudaOpsLayout *output)
{
  if (settings->folds || !running->request.formula || !backend->precompile ||
      !gst_cuda_ops_scripts_compare (&running->scripts, &settings->scripts) ||
      !gst_cuda_ops_expression_can_go_on (running, settings, pairing)) {
    gst_cuda_ops_scripts_clear (&self->scripts);
    return;
  }

  if (!gst_cuda_ops_scripts_compare (&self->scripts, &settings->scripts))
    memcpy (self->k, settings->k, sizeof self->k);
  if (self->thread) {
    if (!has_finished (self, 0)) {
      substitute (settings, &running->scripts, running->k);
      return;
    }
    /* They are gone if the change was taken back meanwhile. */
    if (gst_cuda_ops_scripts_check (&self->scripts, NULL)) {
      substitute (settings, &self->scripts, self->k);
      return;
    }
  }
  if (start (self, backend, running, settings, pairing, output) && !has_finished (self, FIRST_WAIT))
    substitute (settings, &running->scripts, running->k);
}
