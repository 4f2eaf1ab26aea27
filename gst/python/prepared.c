/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "prepared.h"

#include <string.h>

/* As the driver aligns its own allocations. */
#define ALIGNMENT 256

static const GstCudaOpsBuffer *
buffer_at (const GstCudaOpsPrepared *self, guint index)
{
  return gst_cuda_ops_buffers_at (self->plan->buffers, index);
}

/* How many frames or samples the scratch memory has of the buffer at @index. */
static guint64
count_room (const GstCudaOpsPrepared *self, guint index)
{
  const GstCudaOpsJob job = { self->plan, .length = self->jobs.arrays.length };
  const GstCudaOpsBuffer *buffer = buffer_at (self, index);

  switch (buffer->role) {
    case GST_CUDA_OPS_BUFFER_STATE:
      return buffer->ring.depth;
    case GST_CUDA_OPS_BUFFER_LINE:
      return 2 * (guint64) buffer->past +
          gst_cuda_ops_slicing_room (&self->backend->slicing, &job, index);
    default:
      return buffer->role == GST_CUDA_OPS_BUFFER_TEMPORARY;
  }
}

void
gst_cuda_ops_prepared_serve (
    GstCudaOpsPrepared *self, const GstCudaOpsSignature *signature, const GstCudaOpsCallJobs *jobs)
{
  self->signature = *signature;
  self->jobs = *jobs;
  self->scratch_size = 0;
  GST_CUDA_OPS_FOR_EACH_BIT (i, self->plan->reads | self->plan->writes) {
    const guint64 room = count_room (self, i);

    if (self->plan->lines >> i & 1)
      self->frames[i]->layout.width = room;
    self->offsets[i] = self->scratch_size;
    self->scratch_size += GST_ROUND_UP_N (room * buffer_at (self, i)->layout.size, ALIGNMENT);
  }
}

GstCudaOpsPrepared *
gst_cuda_ops_prepared_new (GstCudaOpsRequest request, const GstCudaOpsArguments *arguments,
    const GstCudaOpsCallJobs *jobs, GError **error)
{
  const gint device_id = arguments->signature.device_id;
  g_autoptr (GstCudaOpsPlan) plan = NULL;
  GstCudaOpsBackend *backend;
  GstCudaOpsPrepared *self;

  request.k = arguments->k;
  request.has_registers = device_id != GST_CUDA_OPS_ON_HOST;
  plan = gst_cuda_ops_plan_new (&request, &jobs->arrays.output, NULL, error);
  if (!plan)
    return NULL;
  backend = device_id == GST_CUDA_OPS_ON_HOST ? gst_cuda_ops_cpu_backend_new ()
                                              : gst_cuda_ops_cuda_launcher_new (device_id, error);
  if (!backend)
    return NULL;

  self = g_new0 (GstCudaOpsPrepared, 1);
  self->formula = gst_cuda_ops_formula_ref (request.formula);
  self->plan = g_steal_pointer (&plan);
  self->backend = backend;
  self->any_size = request.any_size;
  GST_CUDA_OPS_FOR_EACH_BIT (i, self->plan->reads | self->plan->writes)
    self->frames[i] = gst_cuda_ops_frame_new (&buffer_at (self, i)->layout);
  gst_cuda_ops_prepared_serve (self, &arguments->signature, jobs);
  return self;
}

void
gst_cuda_ops_prepared_free (GstCudaOpsPrepared *self)
{
  if (self->fence)
    gst_cuda_ops_fence_wait (self->fence, NULL);
  g_clear_pointer (&self->fence, gst_cuda_ops_fence_unref);
  if (self->executable)
    self->backend->release (self->backend, self->executable);
  gst_cuda_ops_backend_free (self->backend);
  for (guint i = 0; i < G_N_ELEMENTS (self->frames); i++)
    g_clear_pointer (&self->frames[i], gst_cuda_ops_frame_unref);
  gst_cuda_ops_plan_free (self->plan);
  gst_cuda_ops_formula_unref (self->formula);
  g_free (self);
}

/* Statistics are all that a back end keeps in memory of its own. */
static gboolean
uses_own_memory (const GstCudaOpsPrepared *self)
{
  return self->plan->n_statistics > 0;
}

gboolean
gst_cuda_ops_prepared_is_taken (const GstCudaOpsPrepared *self)
{
  return self->is_captured && uses_own_memory (self);
}

/* Before each call there were only zeros. */
static gboolean
clear_past (GstCudaOpsPrepared *self, const GstCudaOpsDestination *destination, GError **error)
{
  GstCudaOpsDevice *device = self->backend->device;

  GST_CUDA_OPS_FOR_EACH_BIT (i, self->plan->states | self->plan->lines) {
    const GstCudaOpsBuffer *buffer = buffer_at (self, i);
    const guint64 address = destination->scratch + self->offsets[i];
    const gsize size =
        buffer->layout.size * (self->plan->lines >> i & 1 ? buffer->past : buffer->ring.depth);

    self->frames[i]->number = buffer->past;
    if (size == 0)
      continue;
    if (!device)
      memset ((gpointer) (guintptr) address, 0, size); /* NOLINT(performance-no-int-to-ptr) */
    else if (!GST_CUDA_OPS_CALL (
                 device, error, cuMemsetD8Async, address, 0, size, destination->stream))
      return FALSE;
  }
  return TRUE;
}

/* Where buffer @index lies in job @number. */
static GstCudaOpsItem
locate (const GstCudaOpsPrepared *self, const GstCudaOpsArguments *arguments,
    const GstCudaOpsDestination *destination, guint index, guint64 number)
{
  const GstCudaOpsArrayJobs *jobs = &self->jobs.arrays;
  const GstCudaOpsBuffer *buffer = buffer_at (self, index);
  const guint pad = buffer->pad;

  switch (buffer->role) {
    case GST_CUDA_OPS_BUFFER_INPUT:
      return gst_cuda_ops_item_at (&jobs->inputs[pad],
          arguments->addresses[pad ? pad : self->jobs.main] +
              (number - MIN (number, buffer->age)) * jobs->steps[pad]);
    case GST_CUDA_OPS_BUFFER_OUTPUT:
      return gst_cuda_ops_item_at (&jobs->output, destination->result + number * jobs->output.size);
    default:
      return gst_cuda_ops_item_at (&buffer->layout, destination->scratch + self->offsets[index]);
  }
}

static gboolean
launch_jobs (GstCudaOpsPrepared *self, const GstCudaOpsArguments *arguments,
    const GstCudaOpsDestination *destination, GError **error)
{
  GstCudaOpsJob job = { self->plan, .length = self->jobs.arrays.length, .starts_afresh = TRUE };
  GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS];

  memcpy (job.frames, self->frames, sizeof job.frames);
  memcpy (job.parameters.k, arguments->k, sizeof job.parameters.k);
  for (guint64 number = 0; number < self->jobs.arrays.n_jobs; number++) {
    GST_CUDA_OPS_FOR_EACH_BIT (i, self->plan->reads | self->plan->writes) {
      storages[i] =
          (GstCudaOpsStorage){ 1, .item = locate (self, arguments, destination, i, number) };
      storages[i].item.number = (gint64) number;
    }
    job.parameters.frame = number;
    if (!self->backend->launch (
            self->backend, self->executable, &job, storages, destination->stream, error))
      return FALSE;
  }
  return TRUE;
}

/* The last run may have been on another stream, and one that is gone by now. */
static gboolean
launch_in_turn (GstCudaOpsPrepared *self, const GstCudaOpsArguments *arguments,
    const GstCudaOpsDestination *destination, GError **error)
{
  GstCudaOpsDevice *device = self->backend->device;
  gboolean ok;

  if (self->fence &&
      !(self->is_captured
              ? gst_cuda_ops_fence_wait (self->fence, error)
              : gst_cuda_ops_fence_order (self->fence, device, destination->stream, error)))
    return FALSE;
  g_clear_pointer (&self->fence, gst_cuda_ops_fence_unref);

  ok = launch_jobs (self, arguments, destination, error);
  if (!self->is_captured)
    self->fence = gst_cuda_ops_fence_new (device, destination->stream, ok ? error : NULL);
  return ok && (self->is_captured || self->fence);
}

gboolean
gst_cuda_ops_prepared_run (GstCudaOpsPrepared *self, const GstCudaOpsArguments *arguments,
    const GstCudaOpsDestination *destination, GError **error)
{
  GstCudaOpsDevice *device = self->backend->device;

  if (self->jobs.arrays.n_jobs == 0)
    return TRUE;
  if (!self->executable)
    self->executable = self->backend->prepare (self->backend, self->plan, FALSE, error);
  if (!self->executable || !clear_past (self, destination, error))
    return FALSE;
  if (!device)
    return launch_jobs (self, arguments, destination, error);

  self->is_captured =
      self->is_captured || gst_cuda_ops_device_is_capturing (device, destination->stream);
  return (uses_own_memory (self) ? launch_in_turn : launch_jobs) (
             self, arguments, destination, error) &&
      (!destination->waits ||
          GST_CUDA_OPS_CALL (device, error, cuStreamSynchronize, destination->stream));
}
