/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "processor.h"

#include <math.h>

#include "batcher.h"
#include "gst/memory/domain.h"
#include "planner.h"

struct _GstCudaOpsProcessor {
  GstCudaOpsBackend *backend;
  GstCudaOpsPlanner expr, report;

  GstCudaOpsFrame *last[2]; /* the one to read and the one to write, which then change places */
  gboolean last_is_yuv;

  GstCudaOpsBatcher *batcher; /* while there are batches */
};

GstCudaOpsProcessor *
gst_cuda_ops_processor_new (GstCudaOpsBackend *backend)
{
  GstCudaOpsProcessor *self = g_new0 (GstCudaOpsProcessor, 1);

  self->backend = backend;
  gst_cuda_ops_planner_init (&self->expr, backend);
  gst_cuda_ops_planner_init (&self->report, backend);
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

void
gst_cuda_ops_processor_free (GstCudaOpsProcessor *self)
{
  gst_cuda_ops_processor_reset (self);
  gst_cuda_ops_planner_clear (&self->expr);
  gst_cuda_ops_planner_clear (&self->report);
  g_free (self);
}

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
  const GstCudaOpsPlan *plan = job->plan;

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
      request->previous[pad] = gst_cuda_ops_layout_same_shape (&previous->layout, &frame->layout)
          ? NULL
          : &previous->layout;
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
check_time (const GstCudaOpsRequest *request, const GstCudaOpsWork *work, GError **error)
{
  if (!request->formula->uses_time || !gst_cuda_ops_layout_has_frames (request->inputs[0]) ||
      !isnan (work->parameters.time))
    return TRUE;

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s uses t, but sink_0 has neither timestamps nor a frame rate. Give its caps a framerate, "
      "or count frames with n.",
      request->formula->names ? "report" : "expr");
  return FALSE;
}

/* The back end would find out too, but does not know the pads. */
static gboolean
check_reach (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsWork *work, GError **error)
{
  GstCudaOpsDevice *device = self->backend->device;

  GST_CUDA_OPS_FOR_EACH_SLOT (
      pad, request->formula->pads | (request->report ? request->report->pads : 0)) {
    if (work->frames[pad] &&
        !gst_cuda_ops_frame_check_reach (work->frames[pad], device, FALSE, error)) {
      g_prefix_error (error, "sink_%u ", (guint) pad);
      return FALSE;
    }
  }
  if (!work->output || gst_cuda_ops_frame_check_reach (work->output, device, TRUE, error))
    return TRUE;
  g_prefix_error (error, "src ");
  return FALSE;
}

static gboolean
start_job (GstCudaOpsProcessor *self, GstCudaOpsJob *job, gboolean uses_last, GstCudaOpsTask *task,
    GError **error)
{
  GstCudaOpsExecutable *executable = self->expr.executable;

  if (job->frames[GST_CUDA_OPS_SLOT_OUTPUT]->items)
    return gst_cuda_ops_batcher_run (self->batcher, executable, job, uses_last, task, error);

  if (!uses_last)
    forget_last (self);
  return (!uses_last || bind_last (self, job, error)) &&
      self->backend->run (self->backend, executable, job, task, error);
}

static gboolean
run_expr (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, const GstCudaOpsWork *work,
    GstCudaOpsTask *task, GError **error)
{
  const GstCudaOpsFormula *formula = request->formula;
  GstCudaOpsFrame *output = work->output;
  GstCudaOpsRequest bound = *request;
  GstCudaOpsJob job = { .frames[GST_CUDA_OPS_SLOT_OUTPUT] = output,
    .length = gst_cuda_ops_layout_has_frames (&output->layout) ? 1 : output->layout.width,
    .parameters = work->parameters,
    .to_host = work->to_host,
    .may_wait = work->may_wait };

  bind_inputs (&job, &bound, work);
  if (!check_time (&bound, work, error) ||
      !gst_cuda_ops_planner_update (
          &self->expr, &bound, &output->layout, output->items != NULL, error))
    return FALSE;

  job.plan = self->expr.plan;
  if (!keep_lasting (self, &job, formula, error) ||
      !start_job (self, &job, formula->uses_last, task, error))
    return FALSE;

  self->backend->stats.samples +=
      job.plan->samples * job.length * gst_cuda_ops_frame_n_items (output);
  return TRUE;
}

static gboolean
run_report (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, const GstCudaOpsWork *work,
    GstCudaOpsTask *task, GError **error)
{
  const GstCudaOpsFrame *main = gst_cuda_ops_work_main (work);
  GstCudaOpsRequest bound = gst_cuda_ops_request_for_report (request);
  GstCudaOpsJob job = { .length = 1, .parameters = work->parameters };

  if (main && gst_cuda_ops_frame_n_items (main) == 0)
    return TRUE;
  bind_inputs (&job, &bound, work);
  if (!check_time (&bound, work, error) ||
      !gst_cuda_ops_planner_update (
          &self->report, &bound, bound.inputs[0], self->batcher != NULL, error))
    return FALSE;

  job.plan = self->report.plan;
  if (keep_lasting (self, &job, bound.formula, error))
    *work->readout =
        gst_cuda_ops_readout_start (self->backend, self->report.executable, &job, task, error);
  return *work->readout != NULL;
}

static gboolean
run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, const GstCudaOpsWork *work,
    GstCudaOpsTask *task, GError **error)
{
  if (request->report && !run_report (self, request, work, request->passes ? task : NULL, error))
    return FALSE;
  if (request->passes)
    forget_last (self);
  return request->passes || run_expr (self, request, work, task, error);
}

gboolean
gst_cuda_ops_processor_run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsWork *work, GstCudaOpsTask *task, GError **error)
{
  GstCudaOpsWork aligned;
  gboolean ok;

  if (!check_reach (self, request, work, error))
    return FALSE;
  if (!gst_cuda_ops_work_has_batch (work)) {
    g_clear_pointer (&self->batcher, gst_cuda_ops_batcher_free);
    return run (self, request, work, task, error);
  }

  if (!self->batcher)
    self->batcher = gst_cuda_ops_batcher_new (self->backend);
  aligned = *work;
  ok = gst_cuda_ops_batcher_begin_work (self->batcher,
           request->formula->previous_pads | (request->report ? request->report->previous_pads : 0),
           &aligned, error) &&
      run (self, request, &aligned, task, error);
  gst_cuda_ops_batcher_end_work (self->batcher);
  return ok;
}
