/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "plan-cache.h"

GST_DEBUG_CATEGORY_STATIC (plan_debug);
#define GST_CAT_DEFAULT plan_debug

/* Telecine changes between frames and fields every few frames, and so does the frame before. */
#define MAX_READY 4

static gpointer
init_debug (gpointer unused)
{
  GST_DEBUG_CATEGORY_INIT (plan_debug, "cudaopsplan", 0, "cudaops plans");
  return plan_debug;
}

static void
ready_plan_free (GstCudaOpsReadyPlan *self, GstCudaOpsBackend *backend)
{
  if (self->executable)
    backend->release (backend, self->executable);
  for (guint i = 0; i < G_N_ELEMENTS (self->temporaries); i++)
    g_clear_pointer (&self->temporaries[i], gst_cuda_ops_frame_unref);
  g_clear_pointer (&self->plan, gst_cuda_ops_plan_free);
  gst_cuda_ops_formula_unref (self->request.formula);
  g_clear_pointer (&self->request.report, gst_cuda_ops_formula_unref);
  g_free (self);
}

static void
keep_ready (GstCudaOpsPlanCache *self, GstCudaOpsBackend *backend, guint most)
{
  while (self->ready.length > most)
    ready_plan_free (g_queue_pop_tail (&self->ready), backend);
}

void
gst_cuda_ops_plan_cache_clear (GstCudaOpsPlanCache *self, GstCudaOpsBackend *backend)
{
  keep_ready (self, backend, 0);
}

static inline gboolean
same_layout (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b)
{
  return a && b ? gst_cuda_ops_layout_same_shape (a, b) : a == b;
}

static gboolean
same_request (const GstCudaOpsRequest *own, const GstCudaOpsRequest *request)
{
  if (own->formula != request->formula || own->report != request->report ||
      own->passes != request->passes || own->output_type != request->output_type ||
      own->ended != request->ended || !gst_cuda_ops_request_same_settings (own, request))
    return FALSE;

  for (guint i = 0; i < MAX (own->n_slots, request->n_slots); i++) {
    if (!same_layout (own->inputs[i], request->inputs[i]))
      return FALSE;
  }
  GST_CUDA_OPS_FOR_EACH_BIT (pad, GST_CUDA_OPS_REQUEST_BOTH (own, previous_pads)) {
    if (!same_layout (own->previous[pad], request->previous[pad]))
      return FALSE;
  }
  GST_CUDA_OPS_FOR_EACH_BIT (pad, GST_CUDA_OPS_REQUEST_BOTH (own, table_pads)) {
    if (own->inputs[pad] && own->inputs[pad]->width != request->inputs[pad]->width)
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
own_request (GstCudaOpsReadyPlan *self, const GstCudaOpsRequest *request)
{
  self->request = *request;
  gst_cuda_ops_formula_ref (request->formula);
  if (request->report)
    gst_cuda_ops_formula_ref (request->report);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    own_layout (&self->request.inputs[i], &self->inputs[i]);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++)
    own_layout (&self->request.previous[i], &self->previous[i]);
}

GstCudaOpsPlan *
gst_cuda_ops_compile_plan (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const gboolean logs =
      gst_debug_category_get_threshold (g_once (&once, init_debug, NULL)) >= GST_LEVEL_DEBUG;
  g_autofree gchar *graph = NULL;
  GstCudaOpsPlan *plan =
      gst_cuda_ops_plan_new (request, request->passes ? NULL : output, logs ? &graph : NULL, error);

  if (plan && logs) {
    g_autofree gchar *stages = gst_cuda_ops_plan_describe (plan);

    GST_DEBUG ("Graph:\n%s", graph);
    GST_DEBUG ("Plan:\n%s", stages);
  }
  return plan;
}

static GstCudaOpsReadyPlan *
find_ready (GstCudaOpsPlanCache *self, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, gboolean batches)
{
  for (GList *link = self->ready.head; link; link = link->next) {
    GstCudaOpsReadyPlan *known = link->data;

    if (known->batches == batches && same_layout (&known->output, output) &&
        same_request (&known->request, request) &&
        gst_cuda_ops_plan_suits (known->plan, request->k)) {
      g_queue_unlink (&self->ready, link);
      g_queue_push_head_link (&self->ready, link);
      return known;
    }
  }
  return NULL;
}

static gboolean
differ_in_size (const GstCudaOpsRequest *a, const GstCudaOpsRequest *b)
{
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    const GstCudaOpsLayout *old = a->inputs[pad], *layout = b->inputs[pad];

    if (old && layout && gst_cuda_ops_layout_has_frames (layout) &&
        (old->width != layout->width || old->height != layout->height))
      return TRUE;
  }
  return FALSE;
}

/* Whether @request comes in a stream whose sizes keep changing. The last plan alone cannot tell,
 * since among photos one size is often common. */
static gboolean
needs_any_size (const GstCudaOpsPlanCache *self, const GstCudaOpsRequest *request)
{
  const GList *link = self->ready.head;
  const GstCudaOpsReadyPlan *last = link ? link->data : NULL;

  if (!last || !request->has_registers)
    return FALSE;
  if (!differ_in_size (&last->request, request))
    return last->request.any_size && last->n_jobs < GST_CUDA_OPS_MAX_PASSING_JOBS;
  while (
      link && ((const GstCudaOpsReadyPlan *) link->data)->n_jobs >= GST_CUDA_OPS_MAX_PASSING_JOBS)
    link = link->next;
  return link != NULL;
}

GstCudaOpsReadyPlan *
gst_cuda_ops_plan_cache_get (GstCudaOpsPlanCache *self, GstCudaOpsBackend *backend,
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, gboolean batches,
    GError **error)
{
  const GstCudaOpsReadyPlan *last = g_queue_peek_head (&self->ready);
  GstCudaOpsReadyPlan *own = find_ready (self, request, output, batches);
  gboolean any_size;

  if (own && !(own->request.any_size && own->n_jobs >= GST_CUDA_OPS_MAX_ANY_SIZE_JOBS))
    return own;

  any_size = !own && needs_any_size (self, request);
  keep_ready (self, backend,
      last && last->request.formula == request->formula && last->request.report == request->report
          ? MAX_READY - 1
          : 0);
  own = g_new0 (GstCudaOpsReadyPlan, 1);
  own_request (own, request);
  own->request.any_size = any_size;
  own->output = *output;
  own->batches = batches;
  own->plan = gst_cuda_ops_compile_plan (&own->request, output, error);
  own->request.k = NULL;
  own->executable = own->plan ? backend->prepare (backend, own->plan, batches, error) : NULL;
  if (!own->executable) {
    ready_plan_free (own, backend);
    return NULL;
  }
  g_queue_push_head (&self->ready, own);
  return own;
}

gboolean
gst_cuda_ops_ready_plan_bind_temporaries (
    GstCudaOpsReadyPlan *self, GstCudaOpsBackend *backend, GstCudaOpsJob *job, GError **error)
{
  const GstCudaOpsFrame *result = job->frames[GST_CUDA_OPS_RESULT_BUFFER];
  const GstCudaOpsBuffers *buffers = self->plan->buffers;

  GST_CUDA_OPS_FOR_EACH_BIT (
      i, gst_cuda_ops_buffers_with_role (buffers, GST_CUDA_OPS_BUFFER_TEMPORARY)) {
    GstCudaOpsFrame **frame = &self->temporaries[i];

    if (*frame && gst_cuda_ops_frame_n_items (*frame) != gst_cuda_ops_frame_n_items (result))
      g_clear_pointer (frame, gst_cuda_ops_frame_unref);
    if (!*frame) {
      GstCudaOpsLayout layout = gst_cuda_ops_buffers_at (buffers, i)->layout;

      /* One row stands in for a frame that the back end does without. */
      if (backend->spares && backend->spares (self->executable) >> i & 1) {
        layout.channels = layout.height = 1;
        layout.size = layout.strides[0];
      }
      layout.size *= MAX (self->request.crop_regions, 1);
      *frame = gst_cuda_ops_backend_new_frame (backend, &layout, result, FALSE, error);
    }
    if (!(job->frames[i] = *frame))
      return FALSE;
  }
  return TRUE;
}
