/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "kernel.h"

#include "compiler.h"
#include "gst/plan/floatmode.h"
#include "source.h"

/* Past this many instructions for each thread, a grid that is paced for the link would be the
 * limit itself. */
#define MAX_PACED_COST 128

G_STATIC_ASSERT (GST_CUDA_OPS_KERNEL_PARAMETERS == GST_CUDA_OPS_N_STAGE_PARAMETERS);

typedef union {
  GstCudaOpsKernelHeader header;
  guint8 bytes[GST_CUDA_OPS_MAX_ARGUMENT_BYTES];
} Argument;

struct _GstCudaOpsKernel {
  const GstCudaOpsQueue *queue;
  GstCudaOpsTiling tiling;
  guint layers;
  GstCudaOpsModule module;
  GstCudaOpsFunction function;
};

static gchar *
print (GstCudaOpsKernel *self)
{
  GstCudaOpsFloatMode mode;
  gchar *source;

  gst_cuda_ops_float_mode_enter (&mode);
  source = gst_cuda_ops_print_kernel (&self->tiling, self->layers);
  gst_cuda_ops_float_mode_leave (&mode);
  return source;
}

GstCudaOpsKernel *
gst_cuda_ops_kernel_new (
    const GstCudaOpsQueue *queue, const GstCudaOpsStage *stage, gboolean batches, GError **error)
{
  const gsize room = sizeof (Argument) - sizeof (GstCudaOpsKernelHeader) -
      stage->n_views * sizeof (GstCudaOpsKernelSize);
  g_autoptr (GstCudaOpsKernel) self = g_new0 (GstCudaOpsKernel, 1);
  g_autofree gchar *source = NULL;
  g_autoptr (GBytes) image = NULL;
  GstCudaOpsModule module;

  self->queue = queue;
  self->layers = batches ? room / (stage->n_views * sizeof (GstCudaOpsKernelPlane)) : 1;
  gst_cuda_ops_tiling_init (&self->tiling, stage);
  source = print (self);
  image = gst_cuda_ops_compile (source, queue->device->capability, &queue->stats->compiles, error);
  if (!image ||
      !GST_CUDA_OPS_CALL (
          queue->device, error, cuModuleLoadData, &module, g_bytes_get_data (image, NULL)))
    return NULL;

  self->module = module;
  if (!GST_CUDA_OPS_CALL (queue->device, error, cuModuleGetFunction, &self->function, module,
          GST_CUDA_OPS_KERNEL_NAME))
    return NULL;
  return g_steal_pointer (&self);
}

void
gst_cuda_ops_kernel_free (GstCudaOpsKernel *self)
{
  if (self->module)
    GST_CUDA_OPS_RELEASE (self->queue->device, cuModuleUnload, self->module);
  gst_cuda_ops_tiling_clear (&self->tiling);
  g_free (self);
}

static void
fill_parameters (GstCudaOpsKernelHeader *header, const GstCudaOpsJob *job, gboolean wide)
{
  GstCudaOpsFloatMode mode;

  /* An element downstream may have left flush-to-zero on, which would round k0 to k7 wrongly. */
  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < GST_CUDA_OPS_N_STAGE_PARAMETERS; i++) {
    if (wide)
      header->parameters.f64[i] = gst_cuda_ops_job_parameter (job, i);
    else
      header->parameters.f32[i] = (gfloat) gst_cuda_ops_job_parameter (job, i);
  }
  gst_cuda_ops_float_mode_leave (&mode);
}

static guint
count_host_bytes (const GstCudaOpsKernel *self, const GstCudaOpsStorage *storages)
{
  const GstCudaOpsTiling *tiling = &self->tiling;
  guint bytes = 0;

  for (guint i = 0; tiling->cells * tiling->cost <= MAX_PACED_COST && i < tiling->reads->len; i++) {
    const GstCudaOpsRead *read = &g_array_index (tiling->reads, GstCudaOpsRead, i);
    const GstCudaOpsView *view = &tiling->stage->views[tiling->stage->steps[read->load].index];

    bytes += storages[view->slot].on_host ? read->size : 0;
  }
  return bytes;
}

/* Puts @item into @layer of @argument. The items of a batch must all be walked alike, and their
 * strides may differ, so only a @lone one has its rows joined. */
static void
fill_layer (const GstCudaOpsKernel *self, Argument *argument, guint layer, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint item, gboolean lone)
{
  const GstCudaOpsStage *stage = self->tiling.stage;
  GstCudaOpsKernelSize *sizes = (gpointer) (&argument->header + 1);
  GstCudaOpsKernelPlane *planes = (gpointer) (sizes + stage->n_views);
  GstCudaOpsWindow windows[GST_CUDA_OPS_MAX_VIEWS];
  const GstCudaOpsGrid grid = gst_cuda_ops_stage_bind (
      stage, storages, item, job->length, lone ? GST_CUDA_OPS_SHORT_ROW_BYTES : 0, windows);

  argument->header.columns = (gint64) grid.columns;
  argument->header.rows = grid.rows;
  for (guint i = 0; i < stage->n_views; i++) {
    const GstCudaOpsView *view = &stage->views[i];

    sizes[i] = (GstCudaOpsKernelSize){ (gint) (view->streams ? view->columns : windows[i].columns),
      (gint) windows[i].rows };
    planes[layer * stage->n_views + i] =
        (GstCudaOpsKernelPlane){ windows[i].address, windows[i].stride };
  }
}

gboolean
gst_cuda_ops_kernel_run (GstCudaOpsKernel *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, GError **error)
{
  const guint n_items = storages[GST_CUDA_OPS_SLOT_OUTPUT].n_items, cells = self->tiling.cells;
  Argument argument;
  GstCudaOpsLaunch launch = { self->function, &argument,
    .host_bytes = count_host_bytes (self, storages) };

  argument.header.length = (gint64) job->length;
  fill_parameters (&argument.header, job, self->tiling.stage->wide);

  for (guint item = 0; item < n_items;) {
    for (launch.layers = 0; item < n_items && launch.layers < self->layers; launch.layers++)
      fill_layer (self, &argument, launch.layers, job, storages, item++, n_items == 1);
    launch.threads = (argument.header.columns + cells - 1) / cells;
    launch.rows = argument.header.rows;
    if (!gst_cuda_ops_launch (self->queue, &launch, error))
      return FALSE;
  }
  return TRUE;
}
