/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sequence.h"

#include "gst/backend/stills.h"
#include "gst/driver/trace.h"
#include "gst/memory/workers.h"
#include "kernel.h"
#include "scratch.h"

struct _GstCudaOpsSequence {
  const GstCudaOpsQueue *queue;
  GstCudaOpsBuiltin *builtin;
  GPtrArray *kernels; /* in order, or none for the flat schedule */
  gboolean is_shareable;
  guint64 panels;
  GstCudaOpsScratch statistics; /* item by item */
  GstCudaOpsStills stills;
};

static GPtrArray *
list_kernels (const GstCudaOpsPlan *plan, gboolean batches)
{
  GPtrArray *kernels = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_kernel_free);

  for (guint i = 0; i < plan->stages->len; i++) {
    GstCudaOpsKernel *kernel = gst_cuda_ops_kernel_new (plan, i, batches);

    g_ptr_array_add (kernels, kernel);
    i += gst_cuda_ops_kernel_panels (kernel) != 0;
  }
  return kernels;
}

typedef struct {
  GstCudaOpsDevice *device;
  gint compiles; /* atomic */
} Precompilation;

static void
precompile_kernel (gpointer kernel, gpointer user_data)
{
  Precompilation *work = user_data;
  GstCudaOpsStats stats = { 0 };
  const GstCudaOpsQueue queue = { work->device, .stats = &stats };

  gst_cuda_ops_kernel_precompile (kernel, &queue);
  g_atomic_int_add (&work->compiles, (gint) stats.compiles);
}

/* It has threads of its own, since other elements need the workers for every frame. */
static guint64
precompile_kernels (GstCudaOpsDevice *device, const GPtrArray *kernels)
{
  Precompilation work = { device };
  GThreadPool *pool = kernels->len > 1 ? g_thread_pool_new (precompile_kernel, &work,
                                             (gint) gst_cuda_ops_workers_count (), TRUE, NULL)
                                       : NULL;

  for (guint i = 0; i < kernels->len; i++) {
    if (pool)
      g_thread_pool_push (pool, kernels->pdata[i], NULL);
    else
      precompile_kernel (kernels->pdata[i], &work);
  }
  if (pool)
    g_thread_pool_free (pool, FALSE, TRUE);
  return g_atomic_int_get (&work.compiles);
}

guint64
gst_cuda_ops_sequence_precompile (
    GstCudaOpsDevice *device, const GstCudaOpsPlan *plan, gboolean batches)
{
  g_autoptr (GPtrArray) kernels = list_kernels (plan, batches);

  return precompile_kernels (device, kernels);
}

/* Whether the jobs of a launch may all run @stage, although they have the same memory for it. What
 * runs on a change gives each the same numbers, but a tally would count them all. */
static gboolean
may_share (const GstCudaOpsPlan *plan, const GstCudaOpsStage *stage)
{
  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    const guint buffer = stage->views[store->view].buffer;

    if (buffer != GST_CUDA_OPS_RESULT_BUFFER &&
        (stage->runs != GST_CUDA_OPS_RUNS_ON_CHANGE || store->tallies ||
            gst_cuda_ops_buffers_at (plan->buffers, buffer)->role != GST_CUDA_OPS_BUFFER_TEMPORARY))
      return FALSE;
  }
  return TRUE;
}

GstCudaOpsSequence *
gst_cuda_ops_sequence_new (const GstCudaOpsQueue *queue, GstCudaOpsBuiltin *builtin,
    const GstCudaOpsPlan *plan, gboolean batches, GError **error)
{
  GstCudaOpsSequence *self = g_new0 (GstCudaOpsSequence, 1);

  self->queue = queue;
  self->builtin = builtin;
  self->kernels = builtin && plan->flat ? g_ptr_array_new () : list_kernels (plan, batches);
  self->is_shareable = TRUE;
  if (self->kernels->len > 1)
    queue->stats->compiles += precompile_kernels (queue->device, self->kernels);
  for (guint i = 0; i < self->kernels->len; i++) {
    GstCudaOpsKernel *kernel = self->kernels->pdata[i];

    if (!gst_cuda_ops_kernel_load (kernel, queue, error)) {
      gst_cuda_ops_sequence_free (self);
      return NULL;
    }
    self->panels |= gst_cuda_ops_kernel_panels (kernel);
    self->is_shareable &= may_share (plan, gst_cuda_ops_kernel_stage (kernel));
  }
  return self;
}

gboolean
gst_cuda_ops_sequence_is_shareable (const GstCudaOpsSequence *self)
{
  return self->is_shareable;
}

guint64
gst_cuda_ops_sequence_panels (const GstCudaOpsSequence *self)
{
  return self->panels;
}

void
gst_cuda_ops_sequence_free (GstCudaOpsSequence *self)
{
  if (self->kernels->len > 0)
    GST_CUDA_OPS_RELEASE (self->queue->device, cuStreamSynchronize, self->queue->stream);
  g_ptr_array_unref (self->kernels);
  gst_cuda_ops_scratch_clear (&self->statistics);
  g_free (self);
}

typedef struct {
  GstCudaOpsSequence *sequence;
  guint n_items;
} Launch;

static gboolean
copy_samples (gpointer launch, guint64 to, guint64 from, gsize size, GError **error)
{
  const GstCudaOpsQueue *queue = ((Launch *) launch)->sequence->queue;

  return GST_CUDA_OPS_CALL (
      queue->device, error, cuMemcpyDtoDAsync_v2, to, from, size, queue->stream);
}

static gboolean
launch_stages (
    gpointer launch, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GError **error)
{
  GstCudaOpsSequence *self = ((Launch *) launch)->sequence;
  const guint n_items = ((Launch *) launch)->n_items;
  const gsize size = sizeof (gdouble) * job->plan->n_statistics * n_items;
  const gboolean changed = gst_cuda_ops_stills_follow (&self->stills, job, n_items);
  gboolean ok = gst_cuda_ops_scratch_reserve (&self->statistics, self->queue, size, error);

  for (guint i = 0; ok && i < self->kernels->len; i++) {
    const GstCudaOpsStage *stage = gst_cuda_ops_kernel_stage (self->kernels->pdata[i]);

    if ((stage->runs == GST_CUDA_OPS_RUNS_ALWAYS || changed) &&
        stage->decimates == job->decimates) {
      ok = gst_cuda_ops_kernel_run (
          self->kernels->pdata[i], job, storages, n_items, self->statistics.address, error);
    }
  }
  return ok;
}

gboolean
gst_cuda_ops_sequence_launch (GstCudaOpsSequence *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint n_items, GError **error)
{
  static const GstCudaOpsSliceFuncs funcs = { copy_samples, launch_stages };
  gboolean ok;

  gst_cuda_ops_trace_begin ("cudaops launch");
  ok = self->builtin && job->plan->flat
      ? gst_cuda_ops_builtin_run (self->builtin, job, storages, error)
      : gst_cuda_ops_slicing_run (
            self->queue->slicing, job, storages, &funcs, &(Launch){ self, n_items }, error);
  gst_cuda_ops_trace_end ();
  return ok;
}
