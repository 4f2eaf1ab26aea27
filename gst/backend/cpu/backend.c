/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end: it maps the frames and evaluates each stage before it returns. */

#include "gst/backend/backend.h"

#include <string.h>

#include "convolution.h"
#include "gst/backend/stills.h"
#include "gst/memory/workers.h"

/* Gathering costs a copy, so it pays only for tiny buffers, and only within the cache. */
#define BATCH_BUFFER_BYTES ((gsize) 8 * 1024)
#define BATCH_BYTES ((gsize) 64 * 1024)

/* For each thread, so that the lines of a slice stay in its cache. */
#define SLICE_SAMPLES ((guint64) 128 * 1024)
#define SHORT_SAMPLES ((guint64) 8 * 1024)

static GstMemory *
cpu_alloc (GstCudaOpsBackend *self, gsize size, gboolean to_host, GError **error)
{
  return gst_cuda_ops_allocator_alloc (self->allocator, GST_CUDA_OPS_BLOCK_SYSTEM, size, error);
}

static gboolean
cpu_keep (GstCudaOpsBackend *self, GstCudaOpsFrame *frame, GError **error)
{
  return gst_cuda_ops_storage_keep_frame (frame, self->allocator, error);
}

typedef struct {
  GstCudaOpsBackend *backend;
  GPtrArray *evaluators; /* by stage; NULL for one that convolves */
  GArray *strips; /* by stage, for those that start with it */
  GArray *statistics; /* item by item */
  GstCudaOpsStills stills;
} Executable;

static void
free_evaluator (gpointer evaluator)
{
  if (evaluator)
    gst_cuda_ops_evaluator_free (evaluator);
}

static GstCudaOpsExecutable *
cpu_prepare (GstCudaOpsBackend *self, const GstCudaOpsPlan *plan, gboolean batches, GError **error)
{
  Executable *executable = g_new0 (Executable, 1);

  executable->backend = self;
  executable->evaluators = g_ptr_array_new_with_free_func (free_evaluator);
  executable->strips = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsStrips));
  executable->statistics = g_array_new (TRUE, TRUE, sizeof (gdouble));
  for (guint i = 0; i < plan->stages->len; i++) {
    const GstCudaOpsStage *stage = plan->stages->pdata[i];
    const GstCudaOpsStrips strips = gst_cuda_ops_find_strips (plan, i);

    g_array_append_val (executable->strips, strips);
    g_ptr_array_add (executable->evaluators,
        stage->convolution.n_taps > 0
            ? NULL
            : gst_cuda_ops_evaluator_new (stage, gst_cuda_ops_best_isa ()));
  }
  return (GstCudaOpsExecutable *) executable;
}

static void
cpu_release (GstCudaOpsBackend *self, GstCudaOpsExecutable *executable)
{
  g_ptr_array_unref (((Executable *) executable)->evaluators);
  g_array_unref (((Executable *) executable)->strips);
  g_array_unref (((Executable *) executable)->statistics);
  g_free (executable);
}

static gboolean
copy_samples (gpointer executable, guint64 to, guint64 from, gsize size, GError **error)
{
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  memcpy ((gpointer) (guintptr) to, (gconstpointer) (guintptr) from, size);
  return TRUE;
}

/* Runs the stage at @index, and those that take turns with it. Returns how many they are. */
static guint
evaluate (const Executable *self, guint index, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages)
{
  GstCudaOpsEvaluator *const *evaluators =
      (GstCudaOpsEvaluator *const *) self->evaluators->pdata + index;
  const GstCudaOpsStrips *strips = &g_array_index (self->strips, GstCudaOpsStrips, index);
  const gboolean in_strips = gst_cuda_ops_strips_pay (strips, evaluators);

  for (guint item = 0; item < gst_cuda_ops_job_n_items (job); item++) {
    gdouble *statistics =
        &g_array_index (self->statistics, gdouble, (gsize) item * job->plan->n_statistics);

    if (in_strips)
      gst_cuda_ops_evaluators_run_in_strips (evaluators, strips, job, storages, item, statistics);
    else
      gst_cuda_ops_evaluator_run (evaluators[0], job, storages, item, statistics);
  }
  return in_strips ? strips->n_stages : 1;
}

static gboolean
run_stages (
    gpointer user_data, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GError **error)
{
  Executable *executable = user_data;
  const guint n_items = gst_cuda_ops_job_n_items (job), n_statistics = job->plan->n_statistics;
  GArray *statistics = executable->statistics;

  const gboolean changed = gst_cuda_ops_stills_follow (&executable->stills, job, n_items);

  if (statistics->len < n_items * n_statistics)
    g_array_set_size (statistics, n_items * n_statistics);

  for (guint i = 0, count; i < executable->evaluators->len; i += count) {
    const GstCudaOpsStage *stage = job->plan->stages->pdata[i];

    count = 1;
    if ((stage->runs == GST_CUDA_OPS_RUNS_ON_CHANGE && !changed) ||
        stage->decimates != job->decimates)
      continue;
    if (stage->convolution.n_taps > 0)
      gst_cuda_ops_convolution_run (stage, gst_cuda_ops_best_isa (), job, storages);
    else
      count = evaluate (executable, i, job, storages);
    executable->backend->stats.launches += count;
  }

  for (guint item = 0; job->plan->summary && n_statistics > 0 && item < n_items; item++) {
    const GstCudaOpsItem *readout = gst_cuda_ops_storage_item (&storages[job->plan->readout], item);

    memcpy ((gpointer) (guintptr) readout->planes[0].address,
        &g_array_index (statistics, gdouble, (gsize) item * n_statistics),
        sizeof (gdouble) * n_statistics);
  }
  return TRUE;
}

static gboolean
cpu_launch (GstCudaOpsBackend *self, GstCudaOpsExecutable *executable, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, GstCudaOpsStream stream, GError **error)
{
  static const GstCudaOpsSliceFuncs funcs = { copy_samples, run_stages };
  gsize start;
  GstMemory *padded = gst_cuda_ops_job_padded_output (job, &start);
  gsize offset = 0;
  const GstCudaOpsBlock *block = padded ? gst_cuda_ops_memory_block (padded, &offset) : NULL;

  if (block)
    memset (block->host + offset + start, 0, padded->size - start);
  return gst_cuda_ops_slicing_run (&self->slicing, job, storages, 1, &funcs, executable, error);
}

static gboolean
cpu_run (GstCudaOpsBackend *self, GstCudaOpsExecutable *executable, const GstCudaOpsJob *job,
    GstCudaOpsTask *task, GError **error)
{
  const guint64 buffers = job->plan->reads | job->plan->writes;
  GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS];
  guint64 mapped = 0;

  GST_CUDA_OPS_FOR_EACH_BIT (buffer, buffers) {
    if (!gst_cuda_ops_storage_map (&storages[buffer], job->frames[buffer],
            job->plan->writes >> buffer & 1 ? GST_MAP_WRITE : GST_MAP_READ, self->allocator, error))
      break;
    mapped |= GST_CUDA_OPS_BIT (buffer);
  }
  if (mapped && mapped == buffers)
    cpu_launch (self, executable, job, storages, NULL, NULL);

  GST_CUDA_OPS_FOR_EACH_BIT (buffer, mapped)
    gst_cuda_ops_storage_clear (&storages[buffer]);
  return mapped == buffers;
}

GstCudaOpsBackend *
gst_cuda_ops_cpu_backend_new (void)
{
  GstCudaOpsBackend *self = g_new (GstCudaOpsBackend, 1);

  *self = (GstCudaOpsBackend){
    .allocator = gst_cuda_ops_allocator_new (NULL),
    .batch_buffer_bytes = BATCH_BUFFER_BYTES,
    .batch_bytes = BATCH_BYTES,
    .slicing = { SLICE_SAMPLES * gst_cuda_ops_workers_count (), SHORT_SAMPLES },
    .alloc = cpu_alloc,
    .keep = cpu_keep,
    .prepare = cpu_prepare,
    .release = cpu_release,
    .run = cpu_run,
    .launch = cpu_launch,
  };
  return self;
}
