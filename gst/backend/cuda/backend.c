/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end: each element queues its jobs on a stream of its own. */

#include "gst/backend/backend.h"

#include <string.h>

#include "builtin.h"
#include "gst/backend/stills.h"
#include "gst/driver/nvrtc.h"
#include "gst/driver/trace.h"
#include "gst/memory/interop.h"
#include "kernel.h"
#include "scratch.h"
#include "transfer.h"

/* Enough work to hide a launch, and little enough to stay in the CPU's cache. */
#define BATCH_BYTES ((gsize) 256 * 1024)

typedef struct {
  GstCudaOpsBackend parent;
  GstCudaOpsQueue queue;
  GstCudaOpsBuiltin *builtin; /* NULL in an element with a formula, or if there is none */
  GstCudaOpsTask upkeep; /* what keep() has queued since the last job */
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
  GstCudaOpsTransfer transfer = { backend, self->queue.stream, &self->upkeep };

  return gst_cuda_ops_transfer_keep_frame (&transfer, frame, error);
}

typedef struct {
  GPtrArray *kernels; /* by stage, or none for the flat schedule */
  GstCudaOpsScratch statistics; /* item by item */
  GstCudaOpsStills stills;
} Executable;

static void
cuda_release (GstCudaOpsBackend *backend, GstCudaOpsExecutable *opaque)
{
  Executable *executable = (Executable *) opaque;

  if (executable->kernels->len > 0)
    GST_CUDA_OPS_RELEASE (backend->device, cuStreamSynchronize, ((Cuda *) backend)->queue.stream);
  g_ptr_array_unref (executable->kernels);
  gst_cuda_ops_scratch_clear (&executable->statistics);
  g_free (executable);
}

static GstCudaOpsExecutable *
cuda_prepare (
    GstCudaOpsBackend *backend, const GstCudaOpsPlan *plan, gboolean batches, GError **error)
{
  Cuda *self = (Cuda *) backend;
  Executable *executable = g_new0 (Executable, 1);

  executable->kernels = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_kernel_free);
  for (guint i = 0; !(self->builtin && plan->flat) && i < plan->stages->len; i++) {
    GstCudaOpsKernel *kernel =
        gst_cuda_ops_kernel_new (&self->queue, plan->stages->pdata[i], batches, error);

    if (!kernel) {
      cuda_release (backend, (GstCudaOpsExecutable *) executable);
      return NULL;
    }
    g_ptr_array_add (executable->kernels, kernel);
  }
  return (GstCudaOpsExecutable *) executable;
}

static gboolean
clear_padding (Cuda *self, const GstCudaOpsJob *job, GError **error)
{
  GstMemory *output = gst_cuda_ops_job_padded_output (job);
  gsize offset = 0;
  const GstCudaOpsBlock *block = output ? gst_cuda_ops_memory_block (output, &offset) : NULL;

  if (block && block->kind == GST_CUDA_OPS_BLOCK_DEVICE) {
    return GST_CUDA_OPS_CALL (self->parent.device, error, cuMemsetD8Async, block->address + offset,
        0, output->size, self->queue.stream);
  }
  if (block)
    memset (block->host + offset, 0, output->size);
  return TRUE;
}

static gboolean
launch_stages (Cuda *self, Executable *executable, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, GError **error)
{
  const gsize size = sizeof (gdouble) * job->plan->n_statistics * gst_cuda_ops_job_n_items (job);
  gboolean ok = gst_cuda_ops_scratch_reserve (&executable->statistics, &self->queue, size, error);

  for (guint i = gst_cuda_ops_stills_follow (&executable->stills, job);
       ok && i < executable->kernels->len; i++)
    ok = gst_cuda_ops_kernel_run (
        executable->kernels->pdata[i], job, storages, executable->statistics.address, error);
  return ok;
}

static gboolean
launch_all (Cuda *self, Executable *executable, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, GError **error)
{
  gboolean ok;

  gst_cuda_ops_trace_begin ("cudaops launch");
  ok = executable->kernels->len > 0
      ? launch_stages (self, executable, job, storages, error)
      : gst_cuda_ops_builtin_run (self->builtin, job, storages, error);
  gst_cuda_ops_trace_end ();
  return ok;
}

static gboolean
locate (const GstCudaOpsTransfer *transfer, const GstCudaOpsJob *job, guint slot,
    GstCudaOpsStorage *storage, GError **error)
{
  GstCudaOpsFrame *frame = job->frames[slot];

  *storage = (GstCudaOpsStorage){ 0 };
  if (job->plan->writes >> slot & 1)
    return gst_cuda_ops_transfer_write_frame (transfer, frame, storage, error);

  /* Every read of host memory crosses the link anew. */
  if (job->plan->revisits >> slot & 1 && transfer->backend->device->on_pcie && !frame->items &&
      !gst_cuda_ops_transfer_keep_frame (transfer, frame, error))
    return FALSE;
  return gst_cuda_ops_transfer_read_frame (transfer, frame, storage, error);
}

static gboolean
queue_job (Cuda *self, const GstCudaOpsTransfer *transfer, Executable *executable,
    const GstCudaOpsJob *job, GError **error)
{
  const guint output = GST_CUDA_OPS_SLOT_OUTPUT;
  GstCudaOpsStorage storages[GST_CUDA_OPS_N_SLOTS];
  guint64 located = 0;
  gboolean ok = TRUE;

  GST_CUDA_OPS_FOR_EACH_SLOT (slot, job->plan->reads | job->plan->writes) {
    located |= GST_CUDA_OPS_SLOT_BIT (slot);
    if (!(ok = locate (transfer, job, slot, &storages[slot], error)))
      break;
  }
  ok = ok && clear_padding (self, job, error) &&
      launch_all (self, executable, job, storages, error) &&
      gst_cuda_ops_transfer_write_back (transfer, job->frames[output], &storages[output], error);

  GST_CUDA_OPS_FOR_EACH_SLOT (slot, located)
    gst_cuda_ops_storage_clear (&storages[slot]);
  return ok;
}

static gboolean
cuda_run (GstCudaOpsBackend *backend, GstCudaOpsExecutable *executable, const GstCudaOpsJob *job,
    GstCudaOpsTask *task, GError **error)
{
  Cuda *self = (Cuda *) backend;
  GstCudaOpsTransfer transfer = { backend, self->queue.stream, task };
  const GstCudaOpsFrame *output = job->frames[GST_CUDA_OPS_SLOT_OUTPUT];

  *task = self->upkeep;
  self->upkeep = (GstCudaOpsTask){ 0 };

  if (!queue_job (self, &transfer, (Executable *) executable, job, error)) {
    GST_CUDA_OPS_RELEASE (backend->device, cuStreamSynchronize, self->queue.stream);
    return FALSE;
  }
  task->fence = gst_cuda_ops_fence_new (backend->device, self->queue.stream, error);
  if (!task->fence || !gst_cuda_ops_transfer_written_frame (&transfer, output, task->fence, error))
    return FALSE;

  if (job->to_host) {
    task->fetch = gst_cuda_ops_frame_memory (output);
    backend->stats.bytes_downloaded += job->plan->summary ? 0 : task->fetch->size;
  }
  return TRUE;
}

static void
cuda_finalize (GstCudaOpsBackend *backend)
{
  Cuda *self = (Cuda *) backend;

  if (!self->queue.stream)
    return;

  GST_CUDA_OPS_RELEASE (backend->device, cuStreamSynchronize, self->queue.stream);
  gst_cuda_ops_task_clear (&self->upkeep);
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
          gst_cuda_ops_nvrtc_load (self->parent.device->capability, &missing)))
    return TRUE;

  g_set_error (error, failure->domain, failure->code, "%s%s%s", failure->message,
      missing ? " " : "", missing ? missing->message : "");
  return FALSE;
}

GstCudaOpsBackend *
gst_cuda_ops_cuda_backend_new (
    GstElement *element, gint device_id, gboolean compiles, GError **error)
{
  Cuda *self = g_new0 (Cuda, 1);
  GstCudaOpsBackend *backend = &self->parent;

  *backend = (GstCudaOpsBackend){
    .batch_buffer_bytes = GST_CUDA_OPS_MIN_PINNED_BYTES - 1,
    .batch_bytes = BATCH_BYTES,
    .alloc = cuda_alloc,
    .keep = cuda_keep,
    .prepare = cuda_prepare,
    .release = cuda_release,
    .run = cuda_run,
    .finalize = cuda_finalize,
  };

  backend->device = gst_cuda_ops_interop_open_device (element, device_id, &backend->context, error);
  self->queue = (GstCudaOpsQueue){ backend->device, .stats = &backend->stats };
  if (!backend->device ||
      !GST_CUDA_OPS_CALL (backend->device, error, cuStreamCreate, &self->queue.stream,
          GST_CU_STREAM_NON_BLOCKING) ||
      !(compiles ? gst_cuda_ops_nvrtc_load (backend->device->capability, error)
                 : load_builtin (self, error))) {
    gst_cuda_ops_backend_free (backend);
    return NULL;
  }

  backend->allocator = gst_cuda_ops_allocator_new (backend->device);
  return backend;
}
