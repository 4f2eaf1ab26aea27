/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "processor.h"

#include <math.h>
#include <string.h>

#include "crops.h"
#include "decimator.h"
#include "gst/backend/delay-lines.h"
#include "history.h"
#include "masks.h"
#include "plan-cache.h"
#include "states.h"

struct _GstCudaOpsProcessor {
  GstCudaOpsBackendChoice *choice;
  GstCudaOpsPlanCache plans;
  GstCudaOpsHistory *history; /* made by the first job */
  GstCudaOpsStates *states; /* likewise */

  /* Of the current job. */
  GArray *rois;
  GstCudaOpsMasks *masks;
  GstCudaOpsCrops *crops;
  GstCudaOpsDelayLines *lines; /* likewise */
  GstCudaOpsDecimator decimator;

  /* Since the last flush. */
  guint64 sets;
  guint64 first_set; /* where n is 0 */
};

GstCudaOpsProcessor *
gst_cuda_ops_processor_new (GstCudaOpsBackendChoice *choice)
{
  GstCudaOpsProcessor *self = g_new0 (GstCudaOpsProcessor, 1);

  self->choice = choice;
  self->rois = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsRoi));
  self->masks = gst_cuda_ops_masks_new ();
  self->crops = gst_cuda_ops_crops_new ();
  gst_cuda_ops_decimator_init (&self->decimator);
  return self;
}

static void
forget (GstCudaOpsProcessor *self)
{
  g_clear_pointer (&self->history, gst_cuda_ops_history_free);
  g_clear_pointer (&self->states, gst_cuda_ops_states_free);
  g_clear_pointer (&self->lines, gst_cuda_ops_delay_lines_free);
}

static void
leave_backend (GstCudaOpsProcessor *self)
{
  forget (self);
  gst_cuda_ops_plan_cache_clear (&self->plans, self->choice->backend);
}

void
gst_cuda_ops_processor_free (GstCudaOpsProcessor *self)
{
  leave_backend (self);
  gst_cuda_ops_decimator_clear (&self->decimator);
  g_array_unref (self->rois);
  gst_cuda_ops_masks_free (self->masks);
  gst_cuda_ops_crops_free (self->crops);
  g_free (self);
}

void
gst_cuda_ops_processor_reset (GstCudaOpsProcessor *self)
{
  forget (self);
  gst_cuda_ops_decimator_flush (&self->decimator);
  self->sets = self->first_set = 0;
}

void
gst_cuda_ops_processor_detach (GstCudaOpsProcessor *self)
{
  if (self->history)
    gst_cuda_ops_history_detach (self->history);
}

gdouble
gst_cuda_ops_processor_time (
    const GstCudaOpsProcessor *self, const GstCudaOpsSet *set, const GstCudaOpsLayout *main)
{
  return isnan (set->time) && main->rate_n > 0 ? (gdouble) self->sets * main->rate_d / main->rate_n
                                               : set->time;
}

static void
count_set (GstCudaOpsProcessor *self, const GstCudaOpsSet *set)
{
  GstCudaOpsStats *stats = &self->choice->backend->stats;

  self->sets++;
  stats->frames_reused += set->frames_reused;
  stats->frames_skipped += set->frames_skipped;
}

guint64
gst_cuda_ops_processor_drop (GstCudaOpsProcessor *self, const GstCudaOpsSet *set)
{
  count_set (self, set);
  return ++self->choice->backend->stats.frames_dropped;
}

/* Binding */

static GstCudaOpsOperands
operands_of (const GstCudaOpsSet *set)
{
  GstCudaOpsOperands operands = { .pads = set->pads };

  memcpy (operands.inputs, set->frames, sizeof set->frames);
  memcpy (operands.previous, set->previous, sizeof set->previous);
  return operands;
}

static gboolean
can_precede (const GstCudaOpsLayout *previous, const GstCudaOpsLayout *layout)
{
  return previous->family == layout->family && previous->channels == layout->channels &&
      previous->width == layout->width && previous->height == layout->height &&
      (!gst_cuda_ops_sample_type_is_wide (previous->encoding.type) ||
          gst_cuda_ops_sample_type_is_wide (layout->encoding.type));
}

/* Gives each input whose past is read an earlier frame, and puts the layouts into @request. */
static void
follow_operands (GstCudaOpsRequest *request, GstCudaOpsOperands *operands)
{
  GST_CUDA_OPS_FOR_EACH_BIT (pad, operands->pads)
    request->inputs[pad] = &operands->inputs[pad]->layout;
  request->ended |= GST_CUDA_OPS_REQUEST_BOTH (request, pads) & ~operands->pads;

  GST_CUDA_OPS_FOR_EACH_BIT (pad, GST_CUDA_OPS_REQUEST_BOTH (request, previous_pads)) {
    GstCudaOpsFrame *frame = operands->inputs[pad], **previous = &operands->previous[pad];

    if (!frame || !*previous || !(*previous)->items != !frame->items ||
        !can_precede (&(*previous)->layout, &frame->layout))
      *previous = frame;
    else if (!gst_cuda_ops_layout_same_shape (&(*previous)->layout, &frame->layout))
      request->previous[pad] = &(*previous)->layout;
  }
}

static gboolean
check_time (const GstCudaOpsRequest *request, gdouble time, GError **error)
{
  if (!GST_CUDA_OPS_REQUEST_BOTH (request, uses_time) ||
      !gst_cuda_ops_layout_has_frames (request->inputs[0]) || !isnan (time))
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s uses t, but sink_0 has neither timestamps nor a frame rate. Give its caps a framerate, "
      "or count frames with n.",
      request->formula->uses_time ? "expr" : "report");
  return FALSE;
}

static gboolean
gives_batches (const GstCudaOpsRequest *request, const GstCudaOpsOperands *operands)
{
  const GstCudaOpsFrame *main = gst_cuda_ops_main_frame (operands);

  return request->crop_regions > 0 || (main && main->items);
}

/* The states and the readout see to the other buffers. */
static void
bind_operands (GstCudaOpsJob *job, const GstCudaOpsOperands *operands)
{
  for (guint i = 0; i < job->plan->buffers->len; i++) {
    const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (job->plan->buffers, i);

    if (buffer->role == GST_CUDA_OPS_BUFFER_INPUT)
      job->frames[i] = (buffer->age > 0 ? operands->previous : operands->inputs)[buffer->pad];
    else if (buffer->role == GST_CUDA_OPS_BUFFER_OUTPUT)
      job->frames[i] = operands->output;
  }
}

/* Plans */

/* The plan of @request for @operands, ready to run. @output is not read if the request passes. */
static GstCudaOpsReadyPlan *
prepare (GstCudaOpsProcessor *self, GstCudaOpsRequest request, GstCudaOpsOperands *operands,
    const GstCudaOpsLayout *output, const gdouble *k, gdouble time, GError **error)
{
  GstCudaOpsBackend *backend = self->choice->backend;
  const gboolean batches = gives_batches (&request, operands);

  request.k = k;
  request.has_registers = backend->device != NULL;
  follow_operands (&request, operands);
  if (!check_time (&request, time, error))
    return NULL;
  output = request.passes ? request.inputs[0] : output;
  return gst_cuda_ops_plan_cache_get (&self->plans, backend, &request, output, batches, error);
}

gboolean
gst_cuda_ops_processor_prepare (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const gdouble *k, const GstCudaOpsSet *set, const GstCudaOpsLayout *output, GError **error)
{
  GstCudaOpsOperands operands = operands_of (set);

  return prepare (self, *request, &operands, output, k,
             gst_cuda_ops_processor_time (self, set, request->inputs[0]), error) != NULL;
}

GstCudaOpsPlan *
gst_cuda_ops_processor_plan (GstCudaOpsRequest request, const GstCudaOpsSet *set,
    const GstCudaOpsLayout *output, gboolean *batches)
{
  GstCudaOpsOperands operands = operands_of (set);

  *batches = gives_batches (&request, &operands);
  follow_operands (&request, &operands);
  return gst_cuda_ops_compile_plan (&request, output, NULL);
}

/* Jobs */

/* A frame that will be read again is moved once to where the back end works. */
static gboolean
keep_lasting (GstCudaOpsBackend *backend, const GstCudaOpsJob *job,
    const GstCudaOpsRequest *request, const GstCudaOpsOperands *operands, GError **error)
{
  const guint32 remembered = GST_CUDA_OPS_REQUEST_BOTH (request, previous_pads);
  guint32 pads = remembered;

  GST_CUDA_OPS_FOR_EACH_BIT (i, job->plan->reads) {
    const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (job->plan->buffers, i);

    pads |= buffer->role == GST_CUDA_OPS_BUFFER_INPUT ? 1U << buffer->pad : 0;
  }
  GST_CUDA_OPS_FOR_EACH_BIT (pad, pads) {
    GstCudaOpsFrame *frame = operands->inputs[pad];

    /* Silence may come with no bytes at all. */
    if (frame && frame->region.size == 0 && !frame->items)
      gst_cuda_ops_region_append (&frame->region, NULL, 0, frame->layout.size * job->length);
    if (frame && (frame->lasting || remembered >> pad & 1) &&
        !gst_cuda_ops_backend_keep (backend, frame, error))
      return FALSE;
  }
  return TRUE;
}

/* The back end would find out too, but does not know the pads. */
static gboolean
check_reach (const GstCudaOpsOperands *operands, const GstCudaOpsRequest *request,
    GstCudaOpsDevice *device, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_BIT (pad, GST_CUDA_OPS_REQUEST_BOTH (request, pads)) {
    GstCudaOpsFrame *frame = operands->inputs[pad];

    if (frame && !gst_cuda_ops_frame_check_reach (frame, device, FALSE, error)) {
      g_prefix_error (error, "sink_%u ", (guint) pad);
      return FALSE;
    }
  }
  if (!operands->output || gst_cuda_ops_frame_check_reach (operands->output, device, TRUE, error))
    return TRUE;
  g_prefix_error (error, "src ");
  return FALSE;
}

/* An empty batch has no report. */
static gboolean
bind_readout (GstCudaOpsBackend *backend, GstCudaOpsJob *job, const GstCudaOpsOperands *operands,
    GstCudaOpsResult *result, GError **error)
{
  const GstCudaOpsFrame *main = gst_cuda_ops_main_frame (operands);
  GstCudaOpsReadout *readout;

  if (job->plan->measures) {
    result->reading = gst_cuda_ops_meter_new_reading (result->meter, backend, job, error);
    return result->reading != NULL;
  }
  if (!job->plan->summary || (main && gst_cuda_ops_frame_n_items (main) == 0))
    return TRUE;
  readout = gst_cuda_ops_readout_new (backend, job, main, error);
  if (readout)
    gst_cuda_ops_result_set_report (result, readout, main);
  return readout != NULL;
}

static gboolean
bind_regions (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsFrame *main, GstCudaOpsJob *job, GError **error)
{
  GstCudaOpsBackend *backend = self->choice->backend;

  if (!job->plan->painted && request->crop_regions == 0)
    return TRUE;
  if (!gst_cuda_ops_rois_read (self->rois, main, request->roi_types, error))
    return FALSE;
  if (job->plan->painted) {
    return gst_cuda_ops_masks_bind (self->masks, backend, job, request, main, self->rois, error);
  }
  backend->stats.regions_dropped +=
      gst_cuda_ops_crops_bind (self->crops, job, request, main, self->rois);
  return TRUE;
}

/* An output of crops does not follow the batch of sink_0. */
static gboolean
line_up (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, GstCudaOpsOperands *operands,
    GError **error)
{
  GstCudaOpsFrame *output = operands->output;
  gboolean ok;

  operands->output = request->crop_regions > 0 ? NULL : output;
  ok = gst_cuda_ops_history_begin_job (
      self->history, GST_CUDA_OPS_REQUEST_BOTH (request, previous_pads), operands, error);
  operands->output = output;
  return ok;
}

static gboolean
run_job (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, GstCudaOpsOperands *operands,
    GstCudaOpsJob *job, GstCudaOpsResult *result, GError **error)
{
  GstCudaOpsBackend *backend = self->choice->backend;
  GstCudaOpsReadyPlan *ready;

  if (!check_reach (operands, request, backend->device, error) ||
      !line_up (self, request, operands, error))
    return FALSE;
  ready = prepare (self, *request, operands, operands->output ? &operands->output->layout : NULL,
      job->parameters.k, job->parameters.time, error);
  if (!ready)
    return FALSE;

  ready->n_jobs++;
  job->plan = ready->plan;
  if (gst_cuda_ops_states_follow_plan (self->states, job->plan, ready->batches))
    self->first_set = self->sets;
  job->parameters.frame = self->sets - self->first_set;
  bind_operands (job, operands);
  if (!keep_lasting (backend, job, request, operands, error) ||
      !bind_readout (backend, job, operands, result, error))
    return FALSE;
  if (!job->frames[GST_CUDA_OPS_RESULT_BUFFER])
    return TRUE;

  job->may_wait = result->may_wait && gst_cuda_ops_result_suits_group (result);
  if (!gst_cuda_ops_ready_plan_bind_temporaries (ready, backend, job, error) ||
      !bind_regions (self, request, operands->inputs[0], job, error) ||
      !gst_cuda_ops_delay_lines_bind (self->lines, job, error) ||
      !gst_cuda_ops_states_run (self->states, ready->executable, job, &result->task, error))
    return FALSE;
  backend->stats.samples += job->plan->samples * gst_cuda_ops_job_n_items (job) *
      gst_cuda_ops_count_decimated (job->length, job->phase, job->plan->decimation);
  return TRUE;
}

const GstCudaOpsSet *
gst_cuda_ops_processor_given (
    const GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, const GstCudaOpsSet *set)
{
  return request->decimation > 1 ? &self->decimator.given : set;
}

/* A job that gives no sample has memory for one. */
static gboolean
compute (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, GstCudaOpsJob *job,
    const GstCudaOpsSet *set, GstCudaOpsNegotiation *output, GstCudaOpsResult *result,
    GError **error)
{
  GstCudaOpsOperands operands = operands_of (set);
  const GstCudaOpsSet *given = gst_cuda_ops_processor_given (self, request, set);
  g_autoptr (GstCudaOpsFrame) frame = gst_cuda_ops_frame_new (&output->layout);
  g_autoptr (GstBuffer) whole = gst_cuda_ops_negotiation_alloc (output, self->choice->backend,
      gst_cuda_ops_main_frame (&operands), MAX (given->samples, 1), frame, error);

  if (!whole)
    return FALSE;

  /* In a mixed stream each frame says whether it has fields, and its result takes that over. */
  if (frame->layout.video && set->frames[0])
    frame->layout.interlaced = set->frames[0]->layout.interlaced;
  result->to_host = output->to_host;
  result->fenced = !request->report && gst_cuda_ops_negotiation_is_fenced (output);
  result->size = MAX (frame->region.size, frame->layout.size * gst_cuda_ops_frame_n_items (frame));
  operands.output = frame;
  job->to_host = result->to_host;
  if (!run_job (self, request, &operands, job, result, error))
    return FALSE;

  g_clear_pointer (&frame, gst_cuda_ops_frame_unref);
  if (job->crops)
    gst_cuda_ops_crops_add_meta (self->crops, whole);
  gst_cuda_ops_result_cut (result, whole, given, output);
  return TRUE;
}

/* Once sink_0 has ended, the other inputs are still reported, but nothing is left to pass. */
static gboolean
pass (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, GstCudaOpsJob *job,
    const GstCudaOpsSet *set, const GstCudaOpsNegotiation *output, GstCudaOpsResult *result,
    GError **error)
{
  GstCudaOpsOperands operands = operands_of (set);
  GstCudaOpsFrame *main = set->frames[0];
  GstBuffer *buffer = gst_cuda_ops_set_part (set, 0)->source;

  if (main && main->layout.array &&
      (set->samples == 0 || gst_cuda_ops_layout_is_held (&main->layout))) {
    gst_cuda_ops_result_pass_array (result, main, set);
  } else if (main && set->samples > 0) {
    gst_cuda_ops_result_pass_samples (result, set, output);
  } else if (main && buffer && buffer == main->source && gst_buffer_n_memory (buffer) > 0) {
    g_ptr_array_add (result->buffers, gst_buffer_ref (buffer));
    result->to_host = !gst_cuda_ops_buffer_is_on_device (buffer);
    result->size = main->layout.size * gst_cuda_ops_frame_n_items (main);

    /* Downstream draws on NVMM whoever else holds it, which prev() must not see. */
    for (guint i = 0; i < gst_cuda_ops_frame_n_items (main); i++)
      gst_cuda_ops_frame_item (main, i)->outlives_batch = TRUE;
  }
  job->to_host = TRUE;
  return run_job (self, request, &operands, job, result, error);
}

gboolean
gst_cuda_ops_processor_run (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const gdouble *k, const GstCudaOpsSet *set, GstCudaOpsNegotiation *output,
    GstCudaOpsResult *result, GError **error)
{
  GstCudaOpsJob job = { .length = MAX (set->samples, 1),
    .parameters = { .time = gst_cuda_ops_processor_time (self, set, request->inputs[0]),
        .index = set->index } };
  gboolean started;

  if (!self->history) {
    self->history = gst_cuda_ops_history_new (self->choice->backend);
    self->states = gst_cuda_ops_states_new (self->choice->backend);
    self->lines = gst_cuda_ops_delay_lines_new (self->choice->backend);
  }
  memcpy (job.parameters.k, k, sizeof job.parameters.k);
  if (request->decimation > 1)
    job.phase = gst_cuda_ops_decimator_cut (
        &self->decimator, request->decimation, request->inputs[0]->rate_n, set);

  started = request->passes ? pass (self, request, &job, set, output, result, error)
                            : compute (self, request, &job, set, output, result, error);
  gst_cuda_ops_history_end_job (self->history);
  gst_cuda_ops_masks_unbind (self->masks);
  if (!started) {
    leave_backend (self);
    return FALSE;
  }
  if (request->decimation > 1)
    gst_cuda_ops_decimator_advance (&self->decimator, request->decimation, set);
  count_set (self, set);
  return TRUE;
}
