/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "job.h"

#include "gst/plan/floatmode.h"
#include "gst/plan/prologue.h"

gdouble
gst_cuda_ops_job_parameter (const GstCudaOpsJob *self, guint index)
{
  switch (index) {
    case GST_CUDA_OPS_PARAMETER_FRAME:
      return (gdouble) self->parameters.frame;
    case GST_CUDA_OPS_PARAMETER_TIME:
      return self->parameters.time;
    case GST_CUDA_OPS_PARAMETER_INDEX:
      return (gdouble) self->parameters.index;
    default:
      return self->parameters.k[index];
  }
}

void
gst_cuda_ops_job_item_parameters (const GstCudaOpsJob *self, const GstCudaOpsStage *stage,
    guint item, gdouble parameters[GST_CUDA_OPS_MAX_STAGE_PARAMETERS])
{
  for (guint i = 0; i < GST_CUDA_OPS_N_JOB_PARAMETERS; i++)
    parameters[i] = gst_cuda_ops_job_parameter (self, i);
  if (self->moments) {
    const GstCudaOpsMoment *moment =
        &self->moments[item < self->n_crops ? self->crops[item].frame : item];

    parameters[GST_CUDA_OPS_PARAMETER_FRAME] = (gdouble) moment->frame;
    parameters[GST_CUDA_OPS_PARAMETER_TIME] = moment->time;
  }
  gst_cuda_ops_prologue_run (stage, parameters);
}

guint
gst_cuda_ops_job_n_items (const GstCudaOpsJob *self)
{
  return self->crops ? self->n_crops
                     : gst_cuda_ops_frame_n_items (self->frames[GST_CUDA_OPS_RESULT_BUFFER]);
}

GArray *
gst_cuda_ops_job_crop_taps (const GstCudaOpsJob *self, const GstCudaOpsStage *stage, guint item)
{
  GstCudaOpsFloatMode mode;
  GArray *all;

  if (!gst_cuda_ops_stage_taps_follow_crops (stage))
    return NULL;
  all = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsTaps));
  g_array_set_size (all, stage->n_taps);
  g_array_set_clear_func (all, (GDestroyNotify) gst_cuda_ops_taps_clear);
  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < all->len; i++) {
    const GstCudaOpsResizeAxis axis =
        gst_cuda_ops_axis_for_crop (stage->taps[i].axis, &self->crops[item].extents);

    gst_cuda_ops_taps_init (&g_array_index (all, GstCudaOpsTaps, i), &axis, stage->taps[i].type);
  }
  gst_cuda_ops_float_mode_leave (&mode);
  return all;
}

/* Tells where the gaps of a frame lie, which has @filled bytes besides. It is never 0. */
static guint
hash_gaps (const GstCudaOpsLayout *layout, guint64 filled)
{
  guint64 hash = ((filled * 8191 + layout->size) * 8191 + layout->width) * 8191 + layout->height;

  for (guint i = 0; i < GST_VIDEO_MAX_PLANES; i++)
    hash = (hash * 8191 + layout->offsets[i]) * 8191 + (guint) layout->strides[i];
  return (guint) (hash ^ hash >> 32) << 1 | 1;
}

GstMemory *
gst_cuda_ops_job_padded_output (const GstCudaOpsJob *self, gsize *start)
{
  const GstCudaOpsFrame *output = self->frames[GST_CUDA_OPS_RESULT_BUFFER];
  GstMemory *memory = gst_cuda_ops_frame_memory (output);
  guint64 filled = self->plan->samples * self->length * gst_cuda_ops_job_n_items (self) *
      gst_cuda_ops_encoding_size (&output->layout.encoding);
  GstCudaOpsBlock *block = memory ? gst_cuda_ops_memory_block (memory, NULL) : NULL;

  *start = self->crops ? filled : 0;
  if (!block || self->plan->samples == 0 || filled >= memory->size)
    return NULL;
  /* To zero each frame would take a third as long as to compute it. */
  return gst_cuda_ops_block_needs_zeroing (block, hash_gaps (&output->layout, filled)) ? memory
                                                                                       : NULL;
}

/* Where the frame of @view starts in its ring, which so many jobs have @written. */
static guint64
find_in_ring (const GstCudaOpsView *view, guint64 written)
{
  const GstCudaOpsRing *ring = &view->ring;
  const guint64 age = ring->starts_at_zero ? view->age : MIN (view->age, written);

  return ring->depth > 1 ? (written + ring->depth - age) % ring->depth * view->frame_size : 0;
}

GstCudaOpsWindow
gst_cuda_ops_window_of (
    const GstCudaOpsView *view, const GstCudaOpsStorage *storage, guint item, guint64 length)
{
  const GstCudaOpsItem *own = gst_cuda_ops_storage_item (storage, item);
  const GstCudaOpsPlaneAddress *plane = &own->planes[view->plane];
  const guint64 samples = (length - 1) * MAX (view->decimation, 1) + 1;
  const guint64 columns = view->streams ? view->past + view->columns * samples : view->columns;
  const gboolean is_dense = view->dense_rows && !(view->streams && plane->stride);

  return (GstCudaOpsWindow){ plane->address + find_in_ring (view, own->number) -
        (guint64) view->past * view->step,
    is_dense ? (gint64) (columns * view->step) : plane->stride, columns, view->rows };
}

static GstCudaOpsGrid
bind_views (const GstCudaOpsStage *stage, const GstCudaOpsStorage *storages, guint item,
    guint64 length, guint64 longest_row, GstCudaOpsWindow *windows)
{
  GstCudaOpsGrid grid = { stage->streams ? stage->columns * length : stage->columns, stage->rows };
  gboolean one_row = stage->seamless && grid.rows > 1;

  for (guint i = 0; i < stage->n_views; i++) {
    const GstCudaOpsView *view = &stage->views[i];

    windows[i] = gst_cuda_ops_window_of (view, &storages[view->buffer], item, length);
    one_row &= windows[i].stride == (gint64) (windows[i].columns * view->step) &&
        (guint64) windows[i].stride * grid.rows <= longest_row;
  }
  if (!one_row)
    return grid;

  for (guint i = 0; i < stage->n_views; i++) {
    windows[i].columns *= grid.rows;
    windows[i].rows = 1;
  }
  return (GstCudaOpsGrid){ grid.columns * grid.rows, 1 };
}

GstCudaOpsConvolutionArguments
gst_cuda_ops_convolution_bind (
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages)
{
  const GstCudaOpsView *signal = &stage->views[GST_CUDA_OPS_CONVOLUTION_SIGNAL];
  const guint64 unread = signal->past - (stage->convolution.n_taps - 1);
  GstCudaOpsWindow windows[GST_CUDA_OPS_N_CONVOLUTION_VIEWS] = { { 0 } };

  bind_views (stage, storages, 0, job->length, 0, windows);
  return (GstCudaOpsConvolutionArguments){ windows[GST_CUDA_OPS_CONVOLUTION_SIGNAL].address +
        unread * signal->step + stage->convolution.offset,
    windows[GST_CUDA_OPS_CONVOLUTION_TAPS].address,
    windows[GST_CUDA_OPS_CONVOLUTION_RESULT].address, (gint) job->length };
}

GstCudaOpsGrid
gst_cuda_ops_job_bind_stage (const GstCudaOpsJob *self, const GstCudaOpsStage *stage,
    const GstCudaOpsStorage *storages, guint item, guint64 longest_row, GstCudaOpsWindow *windows)
{
  const GstCudaOpsGrid grid = bind_views (stage, storages,
      self->crops ? self->crops[item].frame : item, self->length, longest_row, windows);

  for (guint i = 0; self->crops && i < stage->n_views; i++)
    windows[i].address +=
        self->crops[item].slot * gst_cuda_ops_job_slot_bytes (self, &stage->views[i]);
  return grid;
}
