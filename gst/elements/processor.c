/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "processor.h"

#include <math.h>

#include "batcher.h"
#include "gst/memory/domain.h"

GST_DEBUG_CATEGORY_STATIC (processor_debug);
#define GST_CAT_DEFAULT processor_debug

/* A request that owns all that it points to. */
typedef struct {
  GstCudaOpsRequest request;
  GstCudaOpsLayout inputs[GST_CUDA_OPS_MAX_INPUTS];
  GstCudaOpsLayout previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];
  GstCudaOpsLayout output;
  gboolean batches;
} Key;

struct _GstCudaOpsProcessor {
  GstCudaOpsBackend *backend;
  Key key; /* of @plan */
  GstCudaOpsPlan *plan;
  GstCudaOpsExecutable *executable;

  GstCudaOpsFrame *last[2]; /* the one to read and the one to write, which then change places */
  gboolean last_is_yuv;

  GstCudaOpsBatcher *batcher; /* while there are batches */
};

static gpointer
init_debug (gpointer unused)
{
  GST_DEBUG_CATEGORY_INIT (processor_debug, "cudaopsplan", 0, "cudaops plans");
  return NULL;
}

GstCudaOpsProcessor *
gst_cuda_ops_processor_new (GstCudaOpsBackend *backend)
{
  static GOnce once = G_ONCE_INIT;
  GstCudaOpsProcessor *self = g_new0 (GstCudaOpsProcessor, 1);

  g_once (&once, init_debug, NULL);
  self->backend = backend;
  return self;
}

static void
forget_last (GstCudaOpsProcessor *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->last); i++)
    g_clear_pointer (&self->last[i], gst_cuda_ops_frame_unref);
}

void
gst_cuda_ops_processor_reset (GstCudaOpsProcessor *self)
{
  forget_last (self);
  g_clear_pointer (&self->batcher, gst_cuda_ops_batcher_free);
}

void
gst_cuda_ops_processor_detach (GstCudaOpsProcessor *self)
{
  if (self->batcher)
    gst_cuda_ops_batcher_detach (self->batcher);
}

static void
drop_plan (GstCudaOpsProcessor *self)
{
  if (self->executable)
    self->backend->release (self->backend, g_steal_pointer (&self->executable));
  g_clear_pointer (&self->plan, gst_cuda_ops_plan_free);
  g_clear_pointer (&self->key.request.formula, gst_cuda_ops_formula_unref);
}

void
gst_cuda_ops_processor_free (GstCudaOpsProcessor *self)
{
  gst_cuda_ops_processor_reset (self);
  drop_plan (self);
  g_free (self);
}

/* Plans */

static gboolean
same_layout (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b)
{
  return a && b ? gst_cuda_ops_layout_same_shape (a, b) : a == b;
}

static gboolean
key_matches (const Key *key, const GstCudaOpsRequest *request, const GstCudaOpsFrame *output)
{
  const GstCudaOpsRequest *own = &key->request;

  if (own->formula != request->formula || own->scaled != request->scaled ||
      own->grey != request->grey || own->ended != request->ended ||
      own->process_alpha != request->process_alpha || own->colorspace != request->colorspace ||
      key->batches != (output->items != NULL) || !same_layout (&key->output, &output->layout))
    return FALSE;

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (!same_layout (own->inputs[i], request->inputs[i]) ||
        (i < GST_CUDA_OPS_MAX_FORMULA_INPUTS &&
            !same_layout (own->previous[i], request->previous[i])) ||
        (own->formula->table_pads >> i & 1 && own->inputs[i] &&
            own->inputs[i]->width != request->inputs[i]->width))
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
key_init (Key *key, const GstCudaOpsRequest *request, const GstCudaOpsFrame *output)
{
  key->request = *request;
  gst_cuda_ops_formula_ref (request->formula);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    own_layout (&key->request.inputs[i], &key->inputs[i]);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++)
    own_layout (&key->request.previous[i], &key->previous[i]);
  key->output = output->layout;
  key->batches = output->items != NULL;
}

static void
log_plan (const GstCudaOpsPlan *plan)
{
  for (guint i = 0; i < plan->stages->len; i++) {
    g_autofree gchar *text = gst_cuda_ops_stage_describe (plan->stages->pdata[i]);

    GST_DEBUG ("Stage %u%s: %s", i, plan->flat ? ", which can run flat" : "", text);
  }
}

static gboolean
ensure_plan (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsFrame *output, GError **error)
{
  if (self->executable && key_matches (&self->key, request, output))
    return TRUE;

  drop_plan (self);
  key_init (&self->key, request, output);
  self->plan = gst_cuda_ops_plan_new (request, &output->layout, error);
  if (!self->plan)
    return FALSE;
  if (gst_debug_category_get_threshold (processor_debug) >= GST_LEVEL_DEBUG)
    log_plan (self->plan);
  self->executable = self->backend->prepare (self->backend, self->plan, self->key.batches, error);
  return self->executable != NULL;
}

/* Jobs */

static gboolean
keep (GstCudaOpsProcessor *self, GstCudaOpsFrame *frame, GError **error)
{
  frame->kept = frame->kept || self->backend->keep (self->backend, frame, error);
  return frame->kept;
}

/* `last` starts as zeros, and again whenever its shape, its type or its colour space changes. */
static gboolean
bind_last (GstCudaOpsProcessor *self, GstCudaOpsJob *job, GError **error)
{
  const GstCudaOpsPlan *plan = self->plan;

  if (!self->last[0] || self->last_is_yuv != plan->last_is_yuv ||
      !gst_cuda_ops_layout_same_shape (&self->last[0]->layout, &plan->last)) {
    forget_last (self);
    self->last_is_yuv = plan->last_is_yuv;
    for (guint i = 0; i < G_N_ELEMENTS (self->last); i++) {
      self->last[i] = gst_cuda_ops_frame_new (&plan->last);
      gst_cuda_ops_region_append (&self->last[i]->region, NULL, 0, plan->last.size);
    }
  }
  if (!keep (self, self->last[0], error) || !keep (self, self->last[1], error))
    return FALSE;

  job->frames[GST_CUDA_OPS_SLOT_LAST] = self->last[0];
  job->frames[GST_CUDA_OPS_SLOT_NEXT_LAST] = self->last[0] = self->last[1];
  self->last[1] = job->frames[GST_CUDA_OPS_SLOT_LAST];
  return TRUE;
}

static gboolean
can_precede (const GstCudaOpsLayout *previous, const GstCudaOpsLayout *layout)
{
  return previous->family == layout->family && previous->channels == layout->channels &&
      previous->width == layout->width && previous->height == layout->height &&
      (!gst_cuda_ops_sample_type_is_wide (previous->encoding.type) ||
          gst_cuda_ops_sample_type_is_wide (layout->encoding.type));
}

/* Puts the frames of @work into @job, and their layouts into @request. */
static void
bind_inputs (GstCudaOpsJob *job, GstCudaOpsRequest *request, const GstCudaOpsWork *work)
{
  const GstCudaOpsFormula *formula = request->formula;

  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    GstCudaOpsFrame *frame = job->frames[GST_CUDA_OPS_SLOT_INPUT + pad] = work->frames[pad];

    if (frame)
      request->inputs[pad] = &frame->layout;
    else
      request->ended |= formula->pads & 1U << pad;

    if (frame && formula->previous_pads >> pad & 1) {
      GstCudaOpsFrame *previous = work->previous[pad];

      if (!previous || !previous->items != !frame->items ||
          !can_precede (&previous->layout, &frame->layout))
        previous = frame;
      job->frames[GST_CUDA_OPS_SLOT_PREVIOUS + pad] = previous;
      request->previous[pad] =
          same_layout (&previous->layout, &frame->layout) ? NULL : &previous->layout;
    }
  }
}

/* A frame that will be read again is moved once to where the back end works. */
static gboolean
keep_lasting (GstCudaOpsProcessor *self, const GstCudaOpsJob *job, const GstCudaOpsFormula *formula,
    GError **error)
{
  const guint64 inputs = GST_CUDA_OPS_SLOT_BIT (GST_CUDA_OPS_SLOT_PREVIOUS) - 1;

  GST_CUDA_OPS_FOR_EACH_SLOT (slot, (job->plan->reads & inputs) | formula->previous_pads) {
    GstCudaOpsFrame *frame = job->frames[slot];

    /* Silence may come with no bytes at all. */
    if (frame && frame->region.size == 0 && !frame->items)
      gst_cuda_ops_region_append (&frame->region, NULL, 0, frame->layout.size * job->length);
    if (frame && (frame->lasting || formula->previous_pads >> slot & 1) &&
        !keep (self, frame, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_time (const GstCudaOpsFormula *formula, const GstCudaOpsWork *work, GError **error)
{
  if (!formula->uses_time || !gst_cuda_ops_layout_has_frames (&work->output->layout) ||
      !isnan (work->parameters.time))
    return TRUE;

  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "expr uses t, but sink_0 has neither timestamps nor a frame rate. Give its caps a framerate, "
      "or count frames with n.");
  return FALSE;
}

/* The back end would find out too, but does not know the pads. */
static gboolean
check_reach (GstCudaOpsProcessor *self, const GstCudaOpsFormula *formula,
    const GstCudaOpsWork *work, GError **error)
{
  GstCudaOpsDevice *device = self->backend->device;

  GST_CUDA_OPS_FOR_EACH_SLOT (pad, formula->pads | formula->previous_pads | 1) {
    if (work->frames[pad] &&
        !gst_cuda_ops_frame_check_reach (work->frames[pad], device, FALSE, error)) {
      g_prefix_error (error, "sink_%u ", (guint) pad);
      return FALSE;
    }
  }
  if (gst_cuda_ops_frame_check_reach (work->output, device, TRUE, error))
    return TRUE;
  g_prefix_error (error, "src ");
  return FALSE;
}

static gboolean
start_job (GstCudaOpsProcessor *self, GstCudaOpsJob *job, gboolean uses_last, GstCudaOpsTask *task,
    GError **error)
{
  if (job->frames[GST_CUDA_OPS_SLOT_OUTPUT]->items)
    return gst_cuda_ops_batcher_run (self->batcher, self->executable, job, uses_last, task, error);

  if (!uses_last)
    forget_last (self);
  return (!uses_last || bind_last (self, job, error)) &&
      self->backend->run (self->backend, self->executable, job, task, error);
}

static gboolean
run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, const GstCudaOpsWork *work,
    GstCudaOpsTask *task, GError **error)
{
  const GstCudaOpsFormula *formula = request->formula;
  GstCudaOpsFrame *output = work->output;
  GstCudaOpsRequest bound = *request;
  GstCudaOpsJob job = { .frames[GST_CUDA_OPS_SLOT_OUTPUT] = output,
    .length = gst_cuda_ops_layout_has_frames (&output->layout) ? 1 : output->layout.width,
    .parameters = work->parameters,
    .to_host = work->to_host };

  bind_inputs (&job, &bound, work);
  if (!check_time (formula, work, error) || !ensure_plan (self, &bound, output, error))
    return FALSE;

  job.plan = self->plan;
  if (!keep_lasting (self, &job, formula, error) ||
      !start_job (self, &job, formula->uses_last, task, error))
    return FALSE;

  self->backend->stats.samples +=
      job.plan->samples * job.length * gst_cuda_ops_frame_n_items (output);
  return TRUE;
}

const GstCudaOpsFrame *
gst_cuda_ops_work_main (const GstCudaOpsWork *work)
{
  if (work->frames[0] && work->frames[0]->source)
    return work->frames[0];
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (work->frames[pad] && work->frames[pad]->items)
      return work->frames[pad];
  }
  return work->frames[0];
}

gboolean
gst_cuda_ops_processor_run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsWork *work, GstCudaOpsTask *task, GError **error)
{
  GstCudaOpsWork aligned;
  gboolean ok;

  if (!check_reach (self, request->formula, work, error))
    return FALSE;
  if (!gst_cuda_ops_work_has_batch (work)) {
    g_clear_pointer (&self->batcher, gst_cuda_ops_batcher_free);
    return run (self, request, work, task, error);
  }

  if (!self->batcher)
    self->batcher = gst_cuda_ops_batcher_new (self->backend);
  aligned = *work;
  ok = gst_cuda_ops_batcher_begin_work (self->batcher, request->formula, &aligned, error) &&
      run (self, request, &aligned, task, error);
  gst_cuda_ops_batcher_end_work (self->batcher);
  return ok;
}
