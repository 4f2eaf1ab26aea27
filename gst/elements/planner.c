/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "planner.h"

GST_DEBUG_CATEGORY_STATIC (planner_debug);
#define GST_CAT_DEFAULT planner_debug

static gpointer
init_debug (gpointer unused)
{
  GST_DEBUG_CATEGORY_INIT (planner_debug, "cudaopsplan", 0, "cudaops plans");
  return NULL;
}

void
gst_cuda_ops_planner_init (GstCudaOpsPlanner *self, GstCudaOpsBackend *backend)
{
  static GOnce once = G_ONCE_INIT;

  g_once (&once, init_debug, NULL);
  *self = (GstCudaOpsPlanner){ backend };
}

void
gst_cuda_ops_planner_clear (GstCudaOpsPlanner *self)
{
  if (self->executable)
    self->backend->release (self->backend, g_steal_pointer (&self->executable));
  g_clear_pointer (&self->plan, gst_cuda_ops_plan_free);
  g_clear_pointer (&self->request.formula, gst_cuda_ops_formula_unref);
}

static inline gboolean
same_layout (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b)
{
  return a && b ? gst_cuda_ops_layout_same_shape (a, b) : a == b;
}

static gboolean
same_request (const GstCudaOpsRequest *own, const GstCudaOpsRequest *request)
{
  if (own->formula != request->formula || own->ended != request->ended ||
      !gst_cuda_ops_request_same_settings (own, request))
    return FALSE;

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (!same_layout (own->inputs[i], request->inputs[i]))
      return FALSE;
  }
  GST_CUDA_OPS_FOR_EACH_SLOT (pad, own->formula->previous_pads | own->formula->table_pads) {
    if (!same_layout (own->previous[pad], request->previous[pad]) ||
        (own->inputs[pad] && own->inputs[pad]->width != request->inputs[pad]->width))
      return FALSE;
  }
  return TRUE;
}

static void
own_layout (const GstCudaOpsLayout **layout, GstCudaOpsLayout *copy)
{
  if (*layout) {
    *copy = **layout;
    *layout = copy;
  }
}

static void
own_request (GstCudaOpsPlanner *self, const GstCudaOpsRequest *request)
{
  self->request = *request;
  self->request.report = NULL;
  gst_cuda_ops_formula_ref (request->formula);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    own_layout (&self->request.inputs[i], &self->inputs[i]);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++)
    own_layout (&self->request.previous[i], &self->previous[i]);
}

static void
log_plan (const GstCudaOpsPlan *plan)
{
  for (guint i = 0; i < plan->stages->len; i++) {
    g_autofree gchar *text = gst_cuda_ops_stage_describe (plan->stages->pdata[i]);

    GST_DEBUG ("Stage %u%s: %s", i, plan->flat ? ", which can run flat" : "", text);
  }
}

gboolean
gst_cuda_ops_planner_update (GstCudaOpsPlanner *self, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, gboolean batches, GError **error)
{
  if (self->executable && self->batches == batches && same_layout (&self->output, output) &&
      same_request (&self->request, request))
    return TRUE;

  gst_cuda_ops_planner_clear (self);
  own_request (self, request);
  self->output = *output;
  self->batches = batches;
  self->plan = gst_cuda_ops_plan_new (request, output, error);
  if (!self->plan)
    return FALSE;
  if (gst_debug_category_get_threshold (planner_debug) >= GST_LEVEL_DEBUG)
    log_plan (self->plan);
  self->executable = self->backend->prepare (self->backend, self->plan, batches, error);
  return self->executable != NULL;
}
