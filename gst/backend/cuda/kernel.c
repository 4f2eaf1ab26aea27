/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "kernel.h"

#include <string.h>

#include "compiler.h"
#include "convolution.h"
#include "gst/backend/sections.h"
#include "gst/plan/floatmode.h"
#include "recurrence.h"
#include "scratch.h"
#include "shared-places.h"
#include "source-reductions.h"
#include "source-steps.h"
#include "source.h"
#include "taps.h"

/* Past this many instructions for each thread, a grid that is paced for the link would be the
 * limit itself. */
#define MAX_PACED_COST 128

#define MIN_LARGE_CELLS ((gint64) 256 * 1024)

typedef union {
  GstCudaOpsKernelHeader header;
  guint8 bytes[GST_CUDA_OPS_MAX_ARGUMENT_BYTES];
} Argument;

struct _GstCudaOpsKernel {
  const GstCudaOpsQueue *queue;
  GstCudaOpsVectorisation vectorisation;
  GstCudaOpsKernel *writer; /* NULL, or the stage before, which is never loaded by itself */
  GstCudaOpsFusion fusion; /* with that */
  GstCudaOpsSampleType parameter_type;
  guint layers;
  gsize crops_offset, crop_bytes; /* in the argument, and of each layer */
  /* By whether it may take all rows for aligned, which saves half the instructions of a simple
   * formula. Each is compiled when it is first needed. */
  GstCudaOpsCompiled variants[2];
  GstCudaOpsScratch workspace;
  gboolean lanes_are_second; /* in that, of a section that the last launch has cut */
  GstCudaOpsDeviceTaps taps;
};

static gchar *
print (const GstCudaOpsKernel *self, gboolean aligned)
{
  gchar *source;
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  source = self->vectorisation.stage->convolution.n_taps > 0
      ? gst_cuda_ops_print_convolution (self->vectorisation.stage)
      : self->writer ? gst_cuda_ops_print_fused_kernel (&self->fusion, self->layers, aligned)
                     : gst_cuda_ops_print_kernel (&self->vectorisation, self->layers, aligned);
  gst_cuda_ops_float_mode_leave (&mode);
  return source;
}

static GstCudaOpsFunction
load (GstCudaOpsKernel *self, gboolean aligned, GError **error)
{
  GstCudaOpsCompiled *variant = &self->variants[aligned];

  if (!variant->module) {
    g_autofree gchar *source = print (self, aligned);

    gst_cuda_ops_compiled_load (variant, self->queue, source, error);
  }
  return variant->function;
}

static gboolean
expects_alignment (const GstCudaOpsVectorisation *vectorisation)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  gboolean expected = !stage->any_size;

  for (guint i = 0; i < stage->n_views; i++) {
    const GstCudaOpsView *view = &stage->views[i];

    expected &= view->rows == 1 || view->columns * view->step % vectorisation->alignments[i] == 0;
  }
  return expected;
}

static gsize
parameters_size (const GstCudaOpsKernel *self)
{
  return (gsize) gst_cuda_ops_vectorisation_n_parameters (&self->vectorisation, self->layers) *
      gst_cuda_ops_samples[self->parameter_type].size;
}

static gsize
parameters_offset (const GstCudaOpsKernel *self)
{
  return sizeof (GstCudaOpsKernelHeader) +
      MAX (self->vectorisation.stage->n_views, 1) *
      (sizeof (GstCudaOpsKernelSize) + self->layers * sizeof (GstCudaOpsKernelPlane));
}

static gsize
extents_offset (const GstCudaOpsKernel *self)
{
  return GST_ROUND_UP_8 (parameters_offset (self) + parameters_size (self));
}

static gsize
taps_offset (const GstCudaOpsKernel *self)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const gsize copies = gst_cuda_ops_stage_has_sections (stage) ? self->layers : 1;

  return extents_offset (self) + copies * gst_cuda_ops_stage_n_extents (stage) * sizeof (guint64);
}

static gsize
crops_offset (const GstCudaOpsKernel *self)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const gsize copies = gst_cuda_ops_stage_taps_follow_crops (stage) ? self->layers : 1;

  return taps_offset (self) + copies * stage->n_taps * sizeof (GstCudaOpsKernelTaps);
}

static gsize
readouts_offset (const GstCudaOpsKernel *self)
{
  return self->crops_offset + self->layers * self->crop_bytes;
}

static gsize
argument_size (const GstCudaOpsKernel *self)
{
  return readouts_offset (self) +
      (self->vectorisation.stage->fills_readout ? self->layers * sizeof (guint64) : 0);
}

static GstCudaOpsKernel *
new_for_stage (const GstCudaOpsStage *stage)
{
  GstCudaOpsKernel *self = g_new0 (GstCudaOpsKernel, 1);

  self->parameter_type = gst_cuda_ops_stage_parameter_type (stage);
  self->crop_bytes = gst_cuda_ops_stage_n_crop_numbers (stage) * sizeof (gfloat);
  gst_cuda_ops_vectorisation_init (&self->vectorisation, stage);
  return self;
}

/* Takes @writer, and returns it or else a kernel that has it. */
static GstCudaOpsKernel *
try_to_fuse (GstCudaOpsKernel *writer, const GstCudaOpsStage *next)
{
  g_autoptr (GstCudaOpsKernel) self = new_for_stage (next);

  if (!gst_cuda_ops_fusion_init (&self->fusion, &writer->vectorisation, &self->vectorisation))
    return writer;
  self->writer = writer;
  return g_steal_pointer (&self);
}

/* Of the argument, with the writer's. */
static gsize
size_with_layers (GstCudaOpsKernel *self, guint layers)
{
  self->layers = layers;
  self->crops_offset = crops_offset (self);
  return argument_size (self) + (self->writer ? size_with_layers (self->writer, layers) : 0);
}

GstCudaOpsKernel *
gst_cuda_ops_kernel_new (const GstCudaOpsPlan *plan, guint index, gboolean batches)
{
  GstCudaOpsKernel *self = new_for_stage (plan->stages->pdata[index]);
  guint layers;

  if (gst_cuda_ops_stages_may_fuse (plan, index))
    self = try_to_fuse (self, plan->stages->pdata[index + 1]);
  /* The items of a batch do not follow from each other. */
  if (!batches && !self->writer)
    self->vectorisation.recurrence = gst_cuda_ops_find_recurrence (&self->vectorisation, plan);
  /* These go through the layers in their own ways. */
  if (self->writer || self->vectorisation.recurrence)
    g_clear_pointer (&self->vectorisation.shared, g_free);
  if (self->writer)
    g_clear_pointer (&self->writer->vectorisation.shared, g_free);
  layers =
      batches ? sizeof (Argument) / sizeof (GstCudaOpsKernelPlane) : GST_CUDA_OPS_MAX_SHARED_JOBS;
  while (size_with_layers (self, layers) > sizeof (Argument) && layers > 1)
    layers--;
  return self;
}

const GstCudaOpsStage *
gst_cuda_ops_kernel_stage (const GstCudaOpsKernel *self)
{
  return self->vectorisation.stage;
}

guint64
gst_cuda_ops_kernel_panels (const GstCudaOpsKernel *self)
{
  return self->writer ? GST_CUDA_OPS_BIT (gst_cuda_ops_fusion_buffer (&self->fusion)) : 0;
}

guint64
gst_cuda_ops_kernel_recurrence (const GstCudaOpsKernel *self)
{
  return self->vectorisation.recurrence;
}

static gboolean
expects_aligned_variant (const GstCudaOpsKernel *self)
{
  if (gst_cuda_ops_stage_has_sections (self->vectorisation.stage))
    return TRUE;
  return !self->vectorisation.stage->streams && expects_alignment (&self->vectorisation) &&
      (!self->writer || expects_alignment (&self->writer->vectorisation));
}

void
gst_cuda_ops_kernel_precompile (const GstCudaOpsKernel *self, const GstCudaOpsQueue *queue)
{
  g_autofree gchar *source = print (self, expects_aligned_variant (self));

  g_bytes_unref (
      gst_cuda_ops_compile (source, queue->device->capability, &queue->stats->compiles, NULL));
}

gboolean
gst_cuda_ops_kernel_load (GstCudaOpsKernel *self, const GstCudaOpsQueue *queue, GError **error)
{
  self->queue = queue;
  /* For a run of samples, only its first job can tell. */
  return gst_cuda_ops_device_taps_load (&self->taps, queue, self->vectorisation.stage, error) &&
      (self->vectorisation.stage->streams || load (self, expects_aligned_variant (self), error));
}

void
gst_cuda_ops_kernel_free (GstCudaOpsKernel *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->variants); i++)
    gst_cuda_ops_compiled_clear (&self->variants[i]);
  gst_cuda_ops_scratch_clear (&self->workspace);
  gst_cuda_ops_device_taps_clear (&self->taps);
  gst_cuda_ops_vectorisation_clear (&self->vectorisation);
  g_clear_pointer (&self->writer, gst_cuda_ops_kernel_free);
  g_free (self);
}

/* Its constants are exact in their types, so no mode of rounding can change them. */
static void
fill_extents (const GstCudaOpsStage *stage, guint64 *extents)
{
  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (gst_cuda_ops_step_is_size (step))
      *extents++ = gst_cuda_ops_number_bits (step->number, step->type);
  }
  if (stage->n_reductions > 0)
    *extents++ = stage->lane_rows;
  for (guint i = 0; i < stage->n_outcomes; i++)
    *extents++ = (guint) MAX (stage->outcomes[i].number, 0);
}

/* The tables of the crop @item, or with 0 and 0 those that serve all layers. */
static void
fill_taps (const GstCudaOpsKernel *self, Argument *argument, guint layer, guint item)
{
  const gsize n_taps = self->vectorisation.stage->n_taps;

  memcpy (argument->bytes + taps_offset (self) + layer * n_taps * sizeof *self->taps.tables,
      self->taps.tables + item * n_taps, n_taps * sizeof *self->taps.tables);
}

/* What follows the parameters, and is the same in every job. */
static void
fill_tail (const GstCudaOpsKernel *self, Argument *argument)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;

  if (stage->any_size)
    fill_extents (stage, (gpointer) (argument->bytes + extents_offset (self)));
  if (stage->n_taps > 0 && !gst_cuda_ops_stage_taps_follow_crops (stage))
    fill_taps (self, argument, 0, 0);
}

/* Those of @item from the @first on, for @layer. */
static void
fill_parameters (const GstCudaOpsKernel *self, Argument *argument, const GstCudaOpsJob *job,
    guint item, guint first, guint layer)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const gsize size = gst_cuda_ops_samples[self->parameter_type].size;
  const guint count = gst_cuda_ops_stage_n_parameters (stage) - first;
  gdouble wide[GST_CUDA_OPS_MAX_STAGE_PARAMETERS];
  gfloat narrow[GST_CUDA_OPS_MAX_STAGE_PARAMETERS];
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_job_item_parameters (job, stage, item, wide);
  /* An element downstream may have left flush-to-zero on, which would round them wrongly. */
  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < count; i++)
    narrow[i] = (gfloat) wide[first + i];
  gst_cuda_ops_float_mode_leave (&mode);
  memcpy (argument->bytes + parameters_offset (self) + (first + layer * count) * size,
      self->parameter_type == GST_CUDA_OPS_FLOAT64 ? (gpointer) (wide + first) : narrow,
      count * size);
}

static guint
count_host_bytes (const GstCudaOpsKernel *self, const GstCudaOpsStorage *storages)
{
  const GstCudaOpsVectorisation *vectorisation = &self->vectorisation;
  guint bytes = 0;

  for (guint i = 0; vectorisation->cells * vectorisation->cost <= MAX_PACED_COST &&
       i < vectorisation->reads->len;
       i++) {
    const GstCudaOpsRead *read = &g_array_index (vectorisation->reads, GstCudaOpsRead, i);
    const GstCudaOpsView *view =
        &vectorisation->stage->views[vectorisation->stage->steps[read->load].index];

    bytes += storages[view->buffer].on_host ? read->size : 0;
  }
  return bytes;
}

static gboolean
have_same_strides (const GstCudaOpsStage *stage, const GstCudaOpsStorage *storages)
{
  for (guint i = 0; i < stage->n_views; i++) {
    const GstCudaOpsView *view = &stage->views[i];
    const GstCudaOpsStorage *storage = &storages[view->buffer];

    for (guint item = 1; item < storage->n_items; item++) {
      if (gst_cuda_ops_storage_item (storage, item)->planes[view->plane].stride !=
          gst_cuda_ops_storage_item (storage, 0)->planes[view->plane].stride)
        return FALSE;
    }
  }
  return TRUE;
}

static GstCudaOpsKernelPlane *
planes_of (const GstCudaOpsStage *stage, Argument *argument, guint layer)
{
  const GstCudaOpsKernelSize *sizes = (gpointer) (&argument->header + 1);

  return (GstCudaOpsKernelPlane *) (sizes + stage->n_views) + (gsize) layer * stage->n_views;
}

/* Returns whether the rows of @item are aligned. All items must be walked the same way, so rows are
 * joined only if they lie @alike. */
static gboolean
fill_planes (const GstCudaOpsKernel *self, Argument *argument, guint layer,
    const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, guint item, gboolean alike)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  GstCudaOpsKernelSize *sizes = (gpointer) (&argument->header + 1);
  GstCudaOpsKernelPlane *planes = planes_of (stage, argument, layer);
  GstCudaOpsWindow windows[GST_CUDA_OPS_MAX_STAGE_VIEWS];
  const GstCudaOpsGrid grid = gst_cuda_ops_job_bind_stage (
      job, stage, storages, item, alike ? GST_CUDA_OPS_SHORT_ROW_BYTES : 0, windows);
  gboolean aligned = TRUE;

  argument->header.columns = (gint64) grid.columns;
  argument->header.rows = grid.rows;
  for (guint i = 0; i < stage->n_views; i++) {
    const GstCudaOpsView *view = &stage->views[i];

    sizes[i] = (GstCudaOpsKernelSize){
      (gint) (gst_cuda_ops_view_is_run (view) ? view->columns : windows[i].columns),
      (gint) windows[i].rows
    };
    planes[i] = (GstCudaOpsKernelPlane){ windows[i].address, windows[i].stride };
    aligned &=
        (windows[i].address | (windows[i].rows > 1 || !view->pitch ? windows[i].stride : 0)) %
            self->vectorisation.alignments[i] ==
        0;
  }
  return aligned;
}

/* The same for the crop that follows that of the layer before in its frame, at far less cost. */
static gboolean
advance_planes (
    const GstCudaOpsKernel *self, Argument *argument, guint layer, const GstCudaOpsJob *job)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const GstCudaOpsKernelPlane *before = planes_of (stage, argument, layer - 1);
  GstCudaOpsKernelPlane *planes = planes_of (stage, argument, layer);
  gboolean aligned = TRUE;

  for (guint i = 0; i < stage->n_views; i++) {
    const guint64 bytes = gst_cuda_ops_job_slot_bytes (job, &stage->views[i]);

    planes[i].address = before[i].address + bytes;
    planes[i].stride = before[i].stride;
    aligned &= (bytes & (self->vectorisation.alignments[i] - 1U)) == 0;
  }
  return aligned;
}

/* Puts @item into @layer of @argument. FALSE if the rows of all layers are then not aligned. */
static gboolean
fill_layer (const GstCudaOpsKernel *self, Argument *argument, guint layer, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint item, gboolean alike)
{
  if (self->vectorisation.layer_parameters > 0 && item > 0)
    fill_parameters (self, argument, job, item, GST_CUDA_OPS_N_PARAMETERS, layer);
  if (gst_cuda_ops_stage_taps_follow_crops (self->vectorisation.stage))
    fill_taps (self, argument, layer, item);
  if (self->crop_bytes > 0) {
    memcpy (argument->bytes + self->crops_offset + layer * self->crop_bytes,
        job->crops[item].numbers, sizeof job->crops[item].numbers);
  }
  if (self->vectorisation.stage->fills_readout) {
    const GstCudaOpsItem *readout = gst_cuda_ops_storage_item (&storages[job->plan->readout], item);

    memcpy (argument->bytes + readouts_offset (self) + layer * sizeof (guint64),
        &readout->planes[0].address, sizeof (guint64));
  }
  return job->crops && layer > 0 && job->crops[item].frame == job->crops[item - 1].frame
      ? advance_planes (self, argument, layer, job)
      : fill_planes (self, argument, layer, job, storages, item, alike);
}

/* Runs of samples start and end anywhere, and the rows of an odd width may be padded, so the other
 * variant is likely to be needed too. That second compile pays only for a large job that no link
 * holds back. */
static gboolean
may_be_aligned (
    const GstCudaOpsKernel *self, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const guint64 cells = stage->columns * job->length;
  const guint64 pixels =
      stage->columns * stage->rows * MAX (stage->cell_width * stage->cell_height, 1);
  gboolean worth = (stage->streams ? cells : pixels) >= MIN_LARGE_CELLS && !stage->any_size;

  for (guint i = 0; i < stage->n_views; i++)
    worth &= !storages[stage->views[i].buffer].on_host;
  return (worth || self->variants[TRUE].module) &&
      (!stage->streams || cells % self->vectorisation.cells == 0);
}

/* A stage that reduces has a thread for each lane of its groups, however its inputs come. */
static void
shape_launch (const GstCudaOpsKernel *self, const GstCudaOpsKernelHeader *header,
    const GstCudaOpsStorage *storages, GstCudaOpsLaunch *launch)
{
  const GstCudaOpsVectorisation *vectorisation = &self->vectorisation;

  if (vectorisation->stage->n_reductions > 0) {
    launch->threads = gst_cuda_ops_stage_groups (vectorisation->stage) * GST_CUDA_OPS_GROUP_LANES;
    launch->rows = 1;
  } else if (self->writer) {
    gst_cuda_ops_fusion_shape_launch (&self->fusion, launch);
  } else {
    launch->threads = (header->columns + vectorisation->cells - 1) / vectorisation->cells;
    launch->rows = header->rows;
    if (vectorisation->recurrence)
      launch->layers = 1;
    else if (vectorisation->shared)
      launch->layers =
          gst_cuda_ops_depth_for_shared_places (launch->layers, launch->threads * launch->rows);
    launch->block_threads = gst_cuda_ops_vectorisation_block_threads (vectorisation);
    launch->transposes = vectorisation->transposes;
    launch->host_bytes = count_host_bytes (self, storages);
    gst_cuda_ops_vectorisation_spread (
        vectorisation, launch->layers, &launch->threads, &launch->rows);
  }
}

/* All but the layers and their statistics. */
static void
begin_argument (const GstCudaOpsKernel *self, Argument *argument, const GstCudaOpsJob *job)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;

  argument->header = (GstCudaOpsKernelHeader){ .length = (gint64) job->length,
    .workspace = self->workspace.address,
    .n_statistics = job->plan->n_statistics };
  if (stage->streams)
    argument->header.origin = (gint64) gst_cuda_ops_job_origin (job, stage);
  fill_parameters (self, argument, job, 0, 0, 0);
  fill_tail (self, argument);
}

/* Puts the writer's argument after that of @self, for so many @layers from the item @first on. */
static gboolean
append_writer (const GstCudaOpsKernel *self, Argument *argument, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint first, guint layers)
{
  gboolean aligned = TRUE;
  Argument own;

  begin_argument (self->writer, &own, job);
  own.header.statistics = argument->header.statistics;
  for (guint i = 0; i < layers; i++)
    aligned &= fill_layer (self->writer, &own, i, job, storages, first + i, FALSE);
  memcpy (argument->bytes + argument_size (self), &own, argument_size (self->writer));
  return aligned;
}

/* The first block of a launch reads lanes while the last writes them, so the halves of the
 * workspace take turns. Returns the blocks that @layer needs. */
static guint64
fill_sections (const GstCudaOpsKernel *self, Argument *argument, guint layer,
    const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, guint item)
{
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const gsize half = gst_cuda_ops_section_lanes_size (stage);
  GstCudaOpsSectionArguments run = gst_cuda_ops_sections_bind (stage, job, storages, item);

  run.lanes_before = self->workspace.address + (self->lanes_are_second ? half : 0);
  run.lanes_after = self->workspace.address + (self->lanes_are_second ? 0 : half);
  memcpy (argument->bytes + extents_offset (self) + layer * sizeof run, &run, sizeof run);
  return (guint64) run.count * stage->rows;
}

/* A thread has one cell at a time, so its reads are aligned wherever a job begins. */
static gboolean
run_sections (GstCudaOpsKernel *self, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages,
    guint n_items, GError **error)
{
  Argument argument;

  if (!gst_cuda_ops_scratch_reserve (&self->workspace, self->queue,
          2 * gst_cuda_ops_section_lanes_size (self->vectorisation.stage), error))
    return FALSE;
  begin_argument (self, &argument, job);

  for (guint item = 0; item < n_items; self->lanes_are_second = !self->lanes_are_second) {
    GstCudaOpsLaunch launch = { NULL, &argument, .rows = 1 };
    gboolean aligned = TRUE;

    for (; item < n_items && launch.layers < self->layers; launch.layers++, item++) {
      const guint64 blocks = fill_sections (self, &argument, launch.layers, job, storages, item);

      launch.threads = MAX (launch.threads, blocks * GST_CUDA_OPS_GROUP_LANES);
      aligned &= fill_layer (self, &argument, launch.layers, job, storages, item, FALSE);
    }
    launch.function = load (self, aligned, error);
    if (!launch.function || !gst_cuda_ops_launch (self->queue, &launch, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_kernel_run (GstCudaOpsKernel *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint n_items, GstCudaOpsAddress statistics, GError **error)
{
  const GstCudaOpsPlan *plan = job->plan;
  const GstCudaOpsStage *stage = self->vectorisation.stage;
  const gboolean alike = !self->writer && have_same_strides (stage, storages);
  Argument argument;
  GstCudaOpsLaunch launch = { NULL, &argument };

  if (stage->convolution.n_taps > 0) {
    return (launch.function = load (self, FALSE, error)) &&
        gst_cuda_ops_launch_convolution (self->queue, launch.function, stage, job, storages, error);
  }
  if (gst_cuda_ops_stage_has_sections (stage))
    return run_sections (self, job, storages, n_items, error);
  if (stage->n_reductions > 0 &&
      !gst_cuda_ops_scratch_reserve (&self->workspace, self->queue,
          MIN (n_items, self->layers) * gst_cuda_ops_workspace_size (stage), error))
    return FALSE;
  if (!gst_cuda_ops_device_taps_follow (&self->taps, self->queue, stage, job, error))
    return FALSE;
  begin_argument (self, &argument, job);

  for (guint item = 0; item < n_items;) {
    gboolean aligned = may_be_aligned (self, job, storages);

    argument.header.statistics = statistics + sizeof (gdouble) * item * plan->n_statistics;
    for (launch.layers = 0; item < n_items && launch.layers < self->layers; launch.layers++)
      aligned &= fill_layer (self, &argument, launch.layers, job, storages, item++, alike);
    if (self->writer)
      aligned &=
          append_writer (self, &argument, job, storages, item - launch.layers, launch.layers);
    if (self->vectorisation.recurrence || self->vectorisation.shared)
      argument.header.layers = launch.layers;
    shape_launch (self, &argument.header, storages, &launch);
    launch.function = load (self, aligned, error);
    if (!launch.function || !gst_cuda_ops_launch (self->queue, &launch, error))
      return FALSE;
  }
  return TRUE;
}
