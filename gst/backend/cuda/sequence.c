/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sequence.h"

#include "copier.h"
#include "gst/backend/stills.h"
#include "gst/driver/trace.h"
#include "gst/memory/workers.h"
#include "kernel.h"
#include "scratch.h"

/* Of the temporaries of a job. Those that fill more take longer than their launches do. */
#define MAX_TABLE_BYTES ((gsize) 1 << 20)

struct _GstCudaOpsSequence {
  const GstCudaOpsQueue *queue;
  GstCudaOpsBuiltin *builtin;
  GPtrArray *kernels; /* in order, or none for the flat schedule */
  gboolean is_shareable;
  guint64 panels;
  guint64 tables; /* the temporaries that each job of a shared launch needs for itself */
  gsize table_bytes; /* of one job */
  GstCudaOpsScratch table_copies; /* job by job, from the second on */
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

/* A bit for each buffer that @stage writes, unless the jobs of a launch may all write the same
 * memory. What runs on a change gives each the same numbers, but a tally would count them all. */
static guint64
find_own_buffers (const GstCudaOpsPlan *plan, const GstCudaOpsStage *stage)
{
  guint64 own = 0;

  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    const guint buffer = stage->views[store->view].buffer;

    if (stage->runs != GST_CUDA_OPS_RUNS_ON_CHANGE || store->tallies ||
        gst_cuda_ops_buffers_at (plan->buffers, buffer)->role != GST_CUDA_OPS_BUFFER_TEMPORARY)
      own |= GST_CUDA_OPS_BIT (buffer);
  }
  return own;
}

static gsize
room_for (const GstCudaOpsPlan *plan, guint buffer)
{
  return GST_ROUND_UP_128 (gst_cuda_ops_buffers_at (plan->buffers, buffer)->layout.size);
}

/* Each job comes with its @own result and readouts, and can be given small temporaries. */
static void
plan_sharing (GstCudaOpsSequence *self, const GstCudaOpsPlan *plan, guint64 own)
{
  self->tables =
      own & gst_cuda_ops_buffers_with_role (plan->buffers, GST_CUDA_OPS_BUFFER_TEMPORARY);
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, self->tables)
    self->table_bytes += room_for (plan, buffer);
  own &= ~(self->tables | plan->readouts | GST_CUDA_OPS_BIT (GST_CUDA_OPS_RESULT_BUFFER));
  self->is_shareable = !own && self->table_bytes <= MAX_TABLE_BYTES;
}

GstCudaOpsSequence *
gst_cuda_ops_sequence_new (const GstCudaOpsQueue *queue, GstCudaOpsBuiltin *builtin,
    const GstCudaOpsPlan *plan, gboolean batches, GError **error)
{
  GstCudaOpsSequence *self = g_new0 (GstCudaOpsSequence, 1);
  guint64 own = 0;

  self->queue = queue;
  self->builtin = builtin;
  self->kernels = builtin && plan->flat ? g_ptr_array_new () : list_kernels (plan, batches);
  if (self->kernels->len > 1)
    queue->stats->compiles += precompile_kernels (queue->device, self->kernels);
  for (guint i = 0; i < self->kernels->len; i++) {
    GstCudaOpsKernel *kernel = self->kernels->pdata[i];

    if (!gst_cuda_ops_kernel_load (kernel, queue, error)) {
      gst_cuda_ops_sequence_free (self);
      return NULL;
    }
    self->panels |= gst_cuda_ops_kernel_panels (kernel);
    own |= find_own_buffers (plan, gst_cuda_ops_kernel_stage (kernel)) &
        ~gst_cuda_ops_kernel_recurrence (kernel);
  }
  plan_sharing (self, plan, own);
  return self;
}

gboolean
gst_cuda_ops_sequence_is_shareable (const GstCudaOpsSequence *self)
{
  return self->is_shareable;
}

/* The room is for a whole group from the start, since what a still stage has put there must stay.
 */
gboolean
gst_cuda_ops_sequence_part_tables (GstCudaOpsSequence *self, const GstCudaOpsPlan *plan,
    GstCudaOpsStorage *storages, guint n_jobs, GError **error)
{
  gsize offset = 0;

  if (n_jobs > 1 &&
      !gst_cuda_ops_scratch_reserve (&self->table_copies, self->queue,
          (GST_CUDA_OPS_MAX_SHARED_JOBS - 1) * self->table_bytes, error))
    return FALSE;
  for (guint job = 1; job < n_jobs; job++) {
    GST_CUDA_OPS_FOR_EACH_BIT (buffer, self->tables) {
      gst_cuda_ops_storage_part (&storages[buffer], job)->item.planes[0].address =
          self->table_copies.address + offset;
      offset += room_for (plan, buffer);
    }
  }
  return TRUE;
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
  gst_cuda_ops_scratch_clear (&self->table_copies);
  g_free (self);
}

typedef struct {
  GstCudaOpsSequence *sequence;
  guint n_items;
} Launch;

static gboolean
copy_samples (gpointer launch, guint64 to, guint64 from, gsize size, GError **error)
{
  return gst_cuda_ops_copier_add (
      ((Launch *) launch)->sequence->queue->copier, (GstCudaOpsCopy){ to, from, size }, error);
}

static gboolean
launch_stages (
    gpointer launch, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GError **error)
{
  GstCudaOpsSequence *self = ((Launch *) launch)->sequence;
  const guint n_items = ((Launch *) launch)->n_items;
  const gsize size = sizeof (gdouble) * job->plan->n_statistics * n_items;
  const gboolean changed = gst_cuda_ops_stills_follow (&self->stills, job, n_items);
  gboolean ok = gst_cuda_ops_copier_flush (self->queue->copier, error) &&
      gst_cuda_ops_scratch_reserve (&self->statistics, self->queue, size, error);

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
      : gst_cuda_ops_slicing_run (self->queue->slicing, job, storages, n_items, &funcs,
            &(Launch){ self, n_items }, error);
  gst_cuda_ops_trace_end ();
  return ok;
}
