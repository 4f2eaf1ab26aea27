/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end: each element queues its jobs on a stream of its own. */

#include "gst/backend/backend.h"

#include <string.h>

#include "launch-group.h"
#include "gst/driver/nvrtc.h"
#include "gst/memory/domain.h"
#include "gst/memory/interop.h"
#include "transfer.h"

/* Enough work to hide a launch, and little enough to stay in the CPU's cache. */
#define BATCH_BYTES ((gsize) 256 * 1024)
/* The columns of a slice and its past are numbers that float32 holds. */
#define SLICE_SAMPLES ((guint64) 1 << 23)
/* So many take about as long to copy as a launch does. */
#define SHORT_SAMPLES ((guint64) 1 << 19)

typedef struct {
  GstCudaOpsBackend parent;
  GstCudaOpsQueue queue;
  GstCudaOpsBuiltin *builtin; /* NULL in an element with a formula, or if there is none */
  GstCudaOpsTask upkeep; /* what keep() has queued since the last job */
  GstCudaOpsLaunchGroup launch_group;
  GstCudaOpsCopier copier;
} Cuda;

static GstMemory *
cuda_alloc (GstCudaOpsBackend *self, gsize size, gboolean to_host, GError **error)
{
  const GstCudaOpsBlockKind device = GST_CUDA_OPS_BLOCK_DEVICE;

  if (to_host && self->device->policy != GST_CUDA_OPS_POLICY_COPY)
    return gst_cuda_ops_allocator_alloc_host (self->allocator, device, size, error);
  return gst_cuda_ops_allocator_alloc (self->allocator, device, size, error);
}

static gboolean
cuda_keep (GstCudaOpsBackend *backend, GstCudaOpsFrame *frame, GError **error)
{
  Cuda *self = (Cuda *) backend;
  GstCudaOpsTransfer transfer = { backend, self->queue.stream, &self->copier, &self->upkeep };

  return gst_cuda_ops_transfer_keep_frame (&transfer, frame, error);
}

static void
cuda_flush (GstCudaOpsBackend *backend)
{
  gst_cuda_ops_launch_group_flush (&((Cuda *) backend)->launch_group);
}

static void
cuda_release (GstCudaOpsBackend *backend, GstCudaOpsExecutable *executable)
{
  cuda_flush (backend);
  gst_cuda_ops_sequence_free ((GstCudaOpsSequence *) executable);
}

static GstCudaOpsExecutable *
cuda_prepare (
    GstCudaOpsBackend *backend, const GstCudaOpsPlan *plan, gboolean batches, GError **error)
{
  Cuda *self = (Cuda *) backend;

  return (GstCudaOpsExecutable *) gst_cuda_ops_sequence_new (
      &self->queue, self->builtin, plan, batches, error);
}

static guint64
cuda_spares (const GstCudaOpsExecutable *executable)
{
  return gst_cuda_ops_sequence_panels ((const GstCudaOpsSequence *) executable);
}

static guint64
cuda_precompile (const GstCudaOpsBackend *backend, const GstCudaOpsPlan *plan, gboolean batches)
{
  return gst_cuda_ops_sequence_precompile (backend->device, plan, batches);
}

static gboolean
clear_padding (Cuda *self, const GstCudaOpsJob *job, GError **error)
{
  gsize offset = 0, start;
  GstMemory *output = gst_cuda_ops_job_padded_output (job, &start);
  const GstCudaOpsBlock *block = output ? gst_cuda_ops_memory_block (output, &offset) : NULL;

  if (block && block->kind == GST_CUDA_OPS_BLOCK_DEVICE) {
    return GST_CUDA_OPS_CALL (self->parent.device, error, cuMemsetD8Async,
        block->address + offset + start, 0, output->size - start, self->queue.stream);
  }
  if (block)
    memset (block->host + offset + start, 0, output->size - start);
  return TRUE;
}

static gboolean
locate (const GstCudaOpsTransfer *transfer, const GstCudaOpsJob *job, guint buffer,
    GstCudaOpsStorage *storage, GError **error)
{
  GstCudaOpsFrame *frame = job->frames[buffer];

  *storage = (GstCudaOpsStorage){ 0 };
  if (job->plan->writes >> buffer & 1)
    return gst_cuda_ops_transfer_write_frame (transfer, frame, storage, error);

  /* Every read of host memory crosses the link anew, and a line is copied from the device. */
  if ((job->plan->mirrored >> buffer & 1 ||
          (job->plan->revisits >> buffer & 1 && transfer->backend->device->on_pcie)) &&
      !frame->items && !gst_cuda_ops_transfer_keep_frame (transfer, frame, error))
    return FALSE;
  return gst_cuda_ops_transfer_read_frame (transfer, frame, storage, error);
}

static gboolean
suits_launch_group (const GstCudaOpsJob *job)
{
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, job->plan->reads | job->plan->writes) {
    if (job->frames[buffer]->items)
      return FALSE;
  }
  /* The host waits for the group before it looks at a readout in its own memory. */
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, job->plan->readouts) {
    if (gst_cuda_ops_domain_of (gst_cuda_ops_frame_memory (job->frames[buffer]))->on_device)
      return FALSE;
  }
  if (gst_cuda_ops_buffers_at (job->plan->buffers, GST_CUDA_OPS_RESULT_BUFFER)->role ==
      GST_CUDA_OPS_BUFFER_READOUT)
    return TRUE;
  return !job->to_host &&
      gst_cuda_ops_domain_of (gst_cuda_ops_frame_memory (job->frames[GST_CUDA_OPS_RESULT_BUFFER]))
          ->fenced;
}

/* A block of ours makes its next user wait for the fence, so it is free for the next job as soon as
 * downstream lets go. Otherwise each job in flight would need a block, and allocating one holds up
 * every stream of the process. */
static const GstCudaOpsFrame *
fenced_output (const GstCudaOpsJob *job)
{
  const GstCudaOpsFrame *output = job->frames[GST_CUDA_OPS_RESULT_BUFFER];
  GstMemory *memory = gst_cuda_ops_frame_memory (output);

  return memory && gst_cuda_ops_memory_block (memory, NULL) ? output : NULL;
}

static gboolean
run_in_launch_group (Cuda *self, GstCudaOpsSequence *sequence, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, GstCudaOpsTask *task, GError **error)
{
  gst_cuda_ops_launch_group_add (&self->launch_group, sequence, job, storages, task);
  if (!job->may_wait || self->launch_group.n_members == GST_CUDA_OPS_MAX_SHARED_JOBS)
    gst_cuda_ops_launch_group_flush (&self->launch_group);
  if (!task->error)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&task->error));
  return FALSE;
}

static gboolean
run_alone (Cuda *self, const GstCudaOpsTransfer *transfer, GstCudaOpsSequence *sequence,
    const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GError **error)
{
  const GstCudaOpsFrame *output = job->frames[GST_CUDA_OPS_RESULT_BUFFER];
  const GstCudaOpsPlan *plan = job->plan;
  GstCudaOpsTask *task = transfer->task;

  gst_cuda_ops_launch_group_flush (&self->launch_group);
  if (!gst_cuda_ops_sequence_launch (
          sequence, job, storages, gst_cuda_ops_job_n_items (job), error))
    return FALSE;
  /* Where samples pass, a job has no result, and so no storage for one. */
  if (plan->writes >> GST_CUDA_OPS_RESULT_BUFFER & 1 &&
      !gst_cuda_ops_transfer_write_back (
          transfer, output, &storages[GST_CUDA_OPS_RESULT_BUFFER], error))
    return FALSE;

  task->fence = gst_cuda_ops_queue_new_fence (&self->queue, error);
  if (!task->fence)
    return FALSE;
  GST_CUDA_OPS_FOR_EACH_BIT (i, plan->readouts | GST_CUDA_OPS_BIT (GST_CUDA_OPS_RESULT_BUFFER)) {
    if (!gst_cuda_ops_transfer_written_frame (transfer, job->frames[i], task->fence, error))
      return FALSE;
  }

  if (job->to_host) {
    task->fetch = gst_cuda_ops_frame_memory (output);
    self->parent.stats.bytes_downloaded += plan->samples > 0 ? task->fetch->size : 0;
  }
  return TRUE;
}

static gboolean
cuda_run (GstCudaOpsBackend *backend, GstCudaOpsExecutable *executable, const GstCudaOpsJob *job,
    GstCudaOpsTask *task, GError **error)
{
  Cuda *self = (Cuda *) backend;
  GstCudaOpsSequence *sequence = (GstCudaOpsSequence *) executable;
  const gboolean stays = suits_launch_group (job);
  const GstCudaOpsTransfer transfer = { backend, self->queue.stream, &self->copier, task,
    stays ? fenced_output (job) : NULL };
  const guint64 uploaded = backend->stats.bytes_uploaded;
  GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS];
  guint64 located = 0;
  gboolean ok = TRUE;

  *task = self->upkeep;
  self->upkeep = (GstCudaOpsTask){ 0 };

  GST_CUDA_OPS_FOR_EACH_BIT (buffer, job->plan->reads | job->plan->writes) {
    located |= GST_CUDA_OPS_BIT (buffer);
    if (!(ok = locate (&transfer, job, buffer, &storages[buffer], error)))
      break;
  }
  ok = ok && clear_padding (self, job, error);

  /* Data that crosses the link takes far longer than a launch, and should start at once. */
  if (ok && stays && gst_cuda_ops_slicing_may_share (&backend->slicing, job) &&
      (job->may_wait || self->launch_group.n_members > 0) &&
      backend->stats.bytes_uploaded == uploaded)
    ok = run_in_launch_group (self, sequence, job, storages, task, error);
  else if (ok)
    ok = run_alone (self, &transfer, sequence, job, storages, error);

  GST_CUDA_OPS_FOR_EACH_BIT (buffer, located)
    gst_cuda_ops_storage_clear (&storages[buffer]);
  if (!ok)
    GST_CUDA_OPS_RELEASE (backend->device, cuStreamSynchronize, self->queue.stream);
  return ok;
}

/* The caller may destroy its stream at any time, so it is not kept. */
static gboolean
cuda_launch (GstCudaOpsBackend *backend, GstCudaOpsExecutable *executable, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, GstCudaOpsStream stream, GError **error)
{
  GstCudaOpsQueue *queue = &((Cuda *) backend)->queue;
  GstCudaOpsStream own = queue->stream;
  gboolean ok;

  queue->stream = stream;
  ok = gst_cuda_ops_sequence_launch (
      (GstCudaOpsSequence *) executable, job, storages, gst_cuda_ops_job_n_items (job), error);
  queue->stream = own;
  return ok;
}

static void
cuda_finalize (GstCudaOpsBackend *backend)
{
  Cuda *self = (Cuda *) backend;

  if (!self->queue.stream)
    return;

  GST_CUDA_OPS_RELEASE (backend->device, cuStreamSynchronize, self->queue.stream);
  gst_cuda_ops_task_clear (&self->upkeep);
  gst_cuda_ops_launch_group_clear (&self->launch_group);
  gst_cuda_ops_copier_clear (&self->copier);
  g_clear_pointer (&self->builtin, gst_cuda_ops_builtin_free);
  GST_CUDA_OPS_RELEASE (backend->device, cuStreamDestroy_v2, self->queue.stream);
}

/* A GPU that the built-in kernels were not made for can still have them compiled. */
static gboolean
load_builtin (Cuda *self, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GError) missing = NULL;

  self->builtin = gst_cuda_ops_builtin_new (&self->queue, &failure);
  if (self->builtin ||
      (failure->code != GST_CUDA_OPS_DRIVER_ERROR_NO_MEMORY &&
          gst_cuda_ops_nvrtc_find (self->parent.device->capability, &missing)))
    return TRUE;

  g_set_error (error, failure->domain, failure->code, "%s%s%s", failure->message,
      missing ? " " : "", missing ? missing->message : "");
  return FALSE;
}

/* Takes @device. */
static Cuda *
cuda_new (GstCudaOpsDevice *device)
{
  Cuda *self = g_new0 (Cuda, 1);

  self->parent = (GstCudaOpsBackend){
    .device = device,
    .batch_buffer_bytes = GST_CUDA_OPS_MIN_PINNED_BYTES - 1,
    .batch_bytes = BATCH_BYTES,
    .slicing = { SLICE_SAMPLES, SHORT_SAMPLES },
    .alloc = cuda_alloc,
    .keep = cuda_keep,
    .prepare = cuda_prepare,
    .release = cuda_release,
    .spares = cuda_spares,
    .precompile = cuda_precompile,
    .run = cuda_run,
    .launch = cuda_launch,
    .flush = cuda_flush,
    .finalize = cuda_finalize,
  };
  self->queue = (GstCudaOpsQueue){ device, .stats = &self->parent.stats, &self->parent.slicing,
    &self->copier };
  self->launch_group.queue = self->copier.queue = &self->queue;
  return self;
}

GstCudaOpsBackend *
gst_cuda_ops_cuda_backend_new (
    GstElement *element, gint device_id, gboolean compiles, GError **error)
{
  GstContext *context = NULL;
  Cuda *self = cuda_new (gst_cuda_ops_interop_open_device (element, device_id, &context, error));
  GstCudaOpsBackend *backend = &self->parent;

  backend->context = context;
  self->copier.compiles = compiles;
  if (!backend->device ||
      !GST_CUDA_OPS_CALL (backend->device, error, cuStreamCreate, &self->queue.stream,
          GST_CU_STREAM_NON_BLOCKING) ||
      !(compiles ? gst_cuda_ops_nvrtc_find (backend->device->capability, error)
                 : load_builtin (self, error))) {
    gst_cuda_ops_backend_free (backend);
    return NULL;
  }

  backend->allocator = gst_cuda_ops_allocator_new (backend->device);
  return backend;
}

GstCudaOpsBackend *
gst_cuda_ops_cuda_launcher_new (gint device_id, GError **error)
{
  g_autoptr (GstCudaOpsDevice) device = gst_cuda_ops_device_get (device_id, error);

  return device && gst_cuda_ops_nvrtc_find (device->capability, error)
      ? &cuda_new (g_steal_pointer (&device))->parent
      : NULL;
}
