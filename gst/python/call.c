/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "call.h"

#include <string.h>

#include "gst/elements/base.h"

#define MAX_IDLE_PLANS 32

struct _GstCudaOpsCall {
  gchar *text;
  GstCudaOpsRequest request; /* with no formula and no inputs */
  GstCudaOpsArrayInput pads[GST_CUDA_OPS_MAX_FORMULA_INPUTS]; /* with no headers */

  GMutex lock;
  GQueue idle; /* lock: with the one that was used last at the head */
};

/* Nothing tells when a CUDA graph is gone, so its plans stay. */
G_LOCK_DEFINE_STATIC (captured);
static GSList *captured;

GstCudaOpsCall *
gst_cuda_ops_call_new (const gchar *formula, GstElement *element)
{
  GstCudaOpsControl *control = &GST_CUDA_OPS_BASE (element)->shared.control;
  g_auto (GstCudaOpsSettings) settings = gst_cuda_ops_control_get_settings (control);
  GstCudaOpsCall *self = g_new0 (GstCudaOpsCall, 1);

  self->text = g_strdup (formula);
  self->request = gst_cuda_ops_settings_request (&settings, &settings.scripts);
  for (guint i = 0; i < G_N_ELEMENTS (self->pads); i++) {
    g_autoptr (GstCudaOpsPad) pad = gst_cuda_ops_control_get_pad (control, i);

    if (pad) {
      const GstCudaOpsPadProperties own = gst_cuda_ops_pad_get_properties (pad);

      self->pads[i] = (GstCudaOpsArrayInput){ NULL, own.channels, own.planar, own.scale };
    }
  }
  g_mutex_init (&self->lock);
  return self;
}

static void
retire (gpointer data)
{
  GstCudaOpsPrepared *prepared = data;

  if (prepared->is_captured) {
    G_LOCK (captured);
    captured = g_slist_prepend (captured, prepared);
    G_UNLOCK (captured);
  } else {
    gst_cuda_ops_prepared_free (prepared);
  }
}

void
gst_cuda_ops_call_free (GstCudaOpsCall *self)
{
  g_list_free_full (self->idle.head, retire);
  g_mutex_clear (&self->lock);
  g_free (self->text);
  g_free (self);
}

static gboolean
serves (const GstCudaOpsPrepared *known, const GstCudaOpsSignature *wanted,
    const GstCudaOpsCallJobs *jobs)
{
  if (!jobs)
    return gst_cuda_ops_signature_equal (&known->signature, wanted);
  return known->signature.device_id == wanted->device_id &&
      gst_cuda_ops_signature_same_params (&known->signature, wanted) &&
      gst_cuda_ops_call_jobs_share_plan (&known->jobs, jobs, known->formula);
}

/* One that has served just these arrays, or else with @jobs any that has their plan. */
static GstCudaOpsPrepared *
take_idle (
    GstCudaOpsCall *self, const GstCudaOpsArguments *arguments, const GstCudaOpsCallJobs *jobs)
{
  GstCudaOpsPrepared *found = NULL;

  g_mutex_lock (&self->lock);
  for (GList *link = self->idle.head; link; link = link->next) {
    GstCudaOpsPrepared *idle = link->data;

    if (serves (idle, &arguments->signature, jobs) &&
        gst_cuda_ops_plan_suits (idle->plan, arguments->k)) {
      found = idle;
      g_queue_delete_link (&self->idle, link);
      break;
    }
  }
  g_mutex_unlock (&self->lock);
  return found;
}

static GstCudaOpsFormula *
get_formula (GstCudaOpsCall *self, const GstCudaOpsSignature *signature, GError **error)
{
  GstCudaOpsParams params = { .n_entries = signature->n_params };
  GstCudaOpsFormula *formula = NULL;

  g_mutex_lock (&self->lock);
  for (GList *link = self->idle.head; link && !formula; link = link->next) {
    const GstCudaOpsPrepared *known = link->data;

    if (gst_cuda_ops_signature_same_params (&known->signature, signature))
      formula = gst_cuda_ops_formula_ref (known->formula);
  }
  g_mutex_unlock (&self->lock);
  if (formula)
    return formula;

  memcpy (params.entries, signature->params, signature->n_params * sizeof *params.entries);
  return gst_cuda_ops_source_parse (&(GstCudaOpsSource){ self->text, .params = &params }, error);
}

/* Whether @jobs come after others whose sizes kept changing. */
static gboolean
needs_any_size (GstCudaOpsCall *self, const GstCudaOpsCallJobs *jobs)
{
  const GstCudaOpsLayout *main = &jobs->arrays.inputs[0];
  gboolean changes = FALSE;

  if (!gst_cuda_ops_layout_has_frames (main) && !main->is_whole)
    return FALSE;
  g_mutex_lock (&self->lock);
  for (const GList *link = self->idle.head; link && !changes; link = link->next) {
    const GstCudaOpsPrepared *known = link->data;

    changes = known->n_calls < GST_CUDA_OPS_MAX_PASSING_JOBS &&
        (known->any_size ||
            memcmp (known->jobs.arrays.inputs[0].dimensions, main->dimensions,
                sizeof main->dimensions) != 0);
  }
  g_mutex_unlock (&self->lock);
  return changes;
}

/* Nothing may be compiled while a graph is being captured, as one may still be. */
static gboolean
has_settled (const GstCudaOpsPrepared *prepared)
{
  return prepared->any_size && !prepared->is_captured &&
      prepared->n_calls >= GST_CUDA_OPS_MAX_ANY_SIZE_JOBS;
}

GstCudaOpsPrepared *
gst_cuda_ops_call_take (GstCudaOpsCall *self, const GstCudaOpsArguments *arguments, GError **error)
{
  GstCudaOpsPrepared *prepared = take_idle (self, arguments, NULL);
  g_autoptr (GstCudaOpsFormula) formula = NULL;
  GstCudaOpsCallJobs jobs;
  GstCudaOpsRequest request;
  const gboolean settles = prepared && has_settled (prepared);

  if (prepared && !settles)
    return prepared;
  if (settles)
    retire (prepared);

  request = self->request;
  request.formula = formula = get_formula (self, &arguments->signature, error);
  if (!formula ||
      !gst_cuda_ops_call_jobs_init (&jobs, &request, &arguments->signature, self->pads, error))
    return NULL;
  request.any_size = !settles && arguments->signature.device_id != GST_CUDA_OPS_ON_HOST &&
      needs_any_size (self, &jobs);
  prepared = take_idle (self, arguments, &jobs);
  if (!prepared)
    return gst_cuda_ops_prepared_new (request, arguments, &jobs, error);

  gst_cuda_ops_prepared_serve (prepared, &arguments->signature, &jobs);
  return prepared;
}

void
gst_cuda_ops_call_give_back (GstCudaOpsCall *self, GstCudaOpsPrepared *prepared)
{
  GstCudaOpsPrepared *surplus = prepared;

  prepared->n_calls++;
  if (!gst_cuda_ops_prepared_is_taken (prepared)) {
    g_mutex_lock (&self->lock);
    g_queue_push_head (&self->idle, prepared);
    surplus = self->idle.length > MAX_IDLE_PLANS ? g_queue_pop_tail (&self->idle) : NULL;
    g_mutex_unlock (&self->lock);
  }
  if (surplus)
    retire (surplus);
}
