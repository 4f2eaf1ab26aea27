/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "processor.h"

#include <math.h>
#include <string.h>

#include "decimator.h"
#include "gst/backend/delay-lines.h"
#include "crops.h"
#include "history.h"
#include "masks.h"
#include "states.h"

GST_DEBUG_CATEGORY_STATIC (plan_debug);
#define GST_CAT_DEFAULT plan_debug

/* Telecine changes between frames and fields every few frames, and so does the frame before. */
#define MAX_PREPARED 4

/* A plan that is ready to run, with what it was compiled from. */
typedef struct {
  GstCudaOpsPlan *plan;
  GstCudaOpsExecutable *executable;
  GstCudaOpsRequest request; /* owns all that it points to */
  GstCudaOpsLayout inputs[GST_CUDA_OPS_MAX_INPUTS];
  GstCudaOpsLayout previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];
  GstCudaOpsLayout output;
  gboolean batches;
  guint64 n_jobs; /* that it has run */
  GstCudaOpsFrame *temporaries[GST_CUDA_OPS_MAX_BUFFERS];
} Prepared;

struct _GstCudaOpsProcessor {
  GstCudaOpsBackendChoice *choice;
  GQueue prepared; /* for one formula and report, with the one that was used last at the head */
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

static gpointer
init_debug (gpointer unused)
{
  GST_DEBUG_CATEGORY_INIT (plan_debug, "cudaopsplan", 0, "cudaops plans");
  return NULL;
}

GstCudaOpsProcessor *
gst_cuda_ops_processor_new (GstCudaOpsBackendChoice *choice)
{
  static GOnce once = G_ONCE_INIT;
  GstCudaOpsProcessor *self = g_new0 (GstCudaOpsProcessor, 1);

  g_once (&once, init_debug, NULL);
  self->choice = choice;
  self->rois = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsRoi));
  self->masks = gst_cuda_ops_masks_new ();
  self->crops = gst_cuda_ops_crops_new ();
  gst_cuda_ops_decimator_init (&self->decimator);
  return self;
}

static void
prepared_free (Prepared *self, GstCudaOpsBackend *backend)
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
keep_prepared (GstCudaOpsProcessor *self, guint most)
{
  while (self->prepared.length > most)
    prepared_free (g_queue_pop_tail (&self->prepared), self->choice->backend);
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
  keep_prepared (self, 0);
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

/* The flags in @field of the formula and the report together. */
#define BOTH(request, field) \
  ((request)->formula->field | ((request)->report ? (request)->report->field : 0))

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
  request->ended |= BOTH (request, pads) & ~operands->pads;

  GST_CUDA_OPS_FOR_EACH_BIT (pad, BOTH (request, previous_pads)) {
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
  if (!BOTH (request, uses_time) || !gst_cuda_ops_layout_has_frames (request->inputs[0]) ||
      !isnan (time))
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

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (!same_layout (own->inputs[i], request->inputs[i]))
      return FALSE;
  }
  GST_CUDA_OPS_FOR_EACH_BIT (pad, BOTH (own, previous_pads)) {
    if (!same_layout (own->previous[pad], request->previous[pad]))
      return FALSE;
  }
  GST_CUDA_OPS_FOR_EACH_BIT (pad, BOTH (own, table_pads)) {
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
own_request (Prepared *self, const GstCudaOpsRequest *request)
{
  self->request = *request;
  self->request.k = NULL;
  gst_cuda_ops_formula_ref (request->formula);
  if (request->report)
    gst_cuda_ops_formula_ref (request->report);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    own_layout (&self->request.inputs[i], &self->inputs[i]);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_FORMULA_INPUTS; i++)
    own_layout (&self->request.previous[i], &self->previous[i]);
}

static GstCudaOpsPlan *
compile (const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, GError **error)
{
  const gboolean logs = gst_debug_category_get_threshold (plan_debug) >= GST_LEVEL_DEBUG;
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

static Prepared *
find_prepared (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, gboolean batches)
{
  for (GList *link = self->prepared.head; link; link = link->next) {
    Prepared *known = link->data;

    if (known->batches == batches && same_layout (&known->output, output) &&
        same_request (&known->request, request) &&
        gst_cuda_ops_plan_suits (known->plan, request->k)) {
      g_queue_unlink (&self->prepared, link);
      g_queue_push_head_link (&self->prepared, link);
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
needs_any_size (const GstCudaOpsProcessor *self, const GstCudaOpsRequest *request)
{
  const GList *link = self->prepared.head;
  const Prepared *last = link ? link->data : NULL;

  if (!last || !request->has_registers)
    return FALSE;
  if (!differ_in_size (&last->request, request))
    return last->request.any_size && last->n_jobs < GST_CUDA_OPS_MAX_PASSING_JOBS;
  while (link && ((const Prepared *) link->data)->n_jobs >= GST_CUDA_OPS_MAX_PASSING_JOBS)
    link = link->next;
  return link != NULL;
}

/* The plan of @request for @operands, ready to run. @output is not read if the request passes. */
static Prepared *
prepare (GstCudaOpsProcessor *self, GstCudaOpsRequest request, GstCudaOpsOperands *operands,
    const GstCudaOpsLayout *output, const gdouble *k, gdouble time, GError **error)
{
  GstCudaOpsBackend *backend = self->choice->backend;
  const gboolean batches = gives_batches (&request, operands);
  const Prepared *last = g_queue_peek_head (&self->prepared);
  Prepared *own;

  request.k = k;
  request.has_registers = backend->device != NULL;
  follow_operands (&request, operands);
  if (!check_time (&request, time, error))
    return NULL;
  output = request.passes ? request.inputs[0] : output;
  own = find_prepared (self, &request, output, batches);
  if (own && !(own->request.any_size && own->n_jobs >= GST_CUDA_OPS_MAX_ANY_SIZE_JOBS))
    return own;

  request.any_size = !own && needs_any_size (self, &request);
  keep_prepared (self,
      last && last->request.formula == request.formula && last->request.report == request.report
          ? MAX_PREPARED - 1
          : 0);
  own = g_new0 (Prepared, 1);
  own_request (own, &request);
  own->output = *output;
  own->batches = batches;
  own->plan = compile (&request, output, error);
  own->executable = own->plan ? backend->prepare (backend, own->plan, batches, error) : NULL;
  if (!own->executable) {
    prepared_free (own, backend);
    return NULL;
  }
  g_queue_push_head (&self->prepared, own);
  return own;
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
  return compile (&request, output, NULL);
}

/* Jobs */

/* A frame that will be read again is moved once to where the back end works. */
static gboolean
keep_lasting (GstCudaOpsBackend *backend, const GstCudaOpsJob *job,
    const GstCudaOpsRequest *request, const GstCudaOpsOperands *operands, GError **error)
{
  const guint32 remembered = BOTH (request, previous_pads);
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
  GST_CUDA_OPS_FOR_EACH_BIT (pad, BOTH (request, pads)) {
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

/* They are like the result's frame: one, or one for each item of its batch. */
static gboolean
bind_temporaries (Prepared *self, GstCudaOpsBackend *backend, GstCudaOpsJob *job, GError **error)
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
      self->history, BOTH (request, previous_pads), operands, error);
  operands->output = output;
  return ok;
}

static gboolean
run_job (GstCudaOpsProcessor *self, const GstCudaOpsRequest *request, GstCudaOpsOperands *operands,
    GstCudaOpsJob *job, GstCudaOpsResult *result, GError **error)
{
  GstCudaOpsBackend *backend = self->choice->backend;
  Prepared *prepared;

  if (!check_reach (operands, request, backend->device, error) ||
      !line_up (self, request, operands, error))
    return FALSE;
  prepared = prepare (self, *request, operands, operands->output ? &operands->output->layout : NULL,
      job->parameters.k, job->parameters.time, error);
  if (!prepared)
    return FALSE;

  prepared->n_jobs++;
  job->plan = prepared->plan;
  if (gst_cuda_ops_states_follow_plan (self->states, job->plan, prepared->batches))
    self->first_set = self->sets;
  job->parameters.frame = self->sets - self->first_set;
  bind_operands (job, operands);
  if (!keep_lasting (backend, job, request, operands, error) ||
      !bind_readout (backend, job, operands, result, error))
    return FALSE;
  if (!job->frames[GST_CUDA_OPS_RESULT_BUFFER])
    return TRUE;

  job->may_wait = result->may_wait && gst_cuda_ops_result_suits_group (result);
  if (!bind_temporaries (prepared, backend, job, error) ||
      !bind_regions (self, request, operands->inputs[0], job, error) ||
      !gst_cuda_ops_delay_lines_bind (self->lines, job, error) ||
      !gst_cuda_ops_states_run (self->states, prepared->executable, job, &result->task, error))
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
