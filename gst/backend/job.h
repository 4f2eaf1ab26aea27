/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One run of a plan: its frames and numbers, and where they put the views of a stage. */

#pragma once

#include "gst/memory/storage.h"
#include "gst/plan/plan.h"
#include "kernels/arguments.h"

G_BEGIN_DECLS

/* The values that change without changing the plan. */
typedef struct {
  gdouble k[GST_CUDA_OPS_N_PARAMETERS];
  guint64 frame; /* n */
  gdouble time; /* the stream time in seconds of the frame or of the first sample, or NaN */
  gint64 index; /* of the first sample, counted from the start of the stream */
} GstCudaOpsParameters;

/* Those of them that differ between the frames of a stream. */
typedef struct {
  guint64 frame;
  gdouble time;
} GstCudaOpsMoment;

/* Where a job lies among the windows of a report, in samples since its plan has taken over. */
typedef struct {
  guint64 first_window, window; /* their lengths */
  guint64 position;
} GstCudaOpsWindowing;

/* One region that crop-regions cuts out. */
typedef struct {
  guint frame; /* the item of each storage that it belongs to */
  guint slot; /* its place among the pictures of a frame that is written */
  gfloat numbers[GST_CUDA_OPS_N_CROP_NUMBERS];
  GstCudaOpsCropExtents extents;
} GstCudaOpsCropItem;

typedef struct {
  const GstCudaOpsPlan *plan;
  GstCudaOpsFrame *frames[GST_CUDA_OPS_MAX_BUFFERS]; /* for the plan's buffers */
  guint64 length; /* in samples of each channel, or 1 for frames */
  guint phase; /* the samples before the first that the output has */
  gboolean decimates; /* it is of the stages that do, and not of the others; see slices.h */
  guint64 skipped; /* of a slice, the samples of its job before it */
  GstCudaOpsWindowing windowing;
  GstCudaOpsParameters parameters;
  const GstCudaOpsMoment *moments; /* NULL, or in place of those, for each item of the storages */
  gboolean to_host; /* as it was given to alloc() */
  gboolean may_wait; /* for the next job, which is at hand, or for a flush */
  gboolean starts_afresh; /* its temporaries hold nothing of the job before */

  /* Unless NULL, these are its items. Each frame that it writes is then no batch, but has room for
   * one after another. */
  const GstCudaOpsCropItem *crops;
  guint n_crops;
} GstCudaOpsJob;

/* The value of one of its own parameters. */
gdouble gst_cuda_ops_job_parameter (const GstCudaOpsJob *self, guint index);

/* Gives those of one @item, which may be a crop, and then the results of the prologue of @stage. */
void gst_cuda_ops_job_item_parameters (const GstCudaOpsJob *self, const GstCudaOpsStage *stage,
    guint item, gdouble parameters[GST_CUDA_OPS_MAX_STAGE_PARAMETERS]);

/* The columns of a @stage that the jobs before this one have had, for GST_CUDA_OPS_AXIS_INDEX. */
static inline guint64
gst_cuda_ops_job_origin (const GstCudaOpsJob *self, const GstCudaOpsStage *stage)
{
  return stage->streams ? (guint64) self->parameters.index * stage->columns : 0;
}

/* How many frames of a batch, or how many crops, it computes. */
guint gst_cuda_ops_job_n_items (const GstCudaOpsJob *self);

/* The GstCudaOpsTaps of @stage for the crop @item. NULL unless they follow crops. */
GArray *gst_cuda_ops_job_crop_taps (
    const GstCudaOpsJob *self, const GstCudaOpsStage *stage, guint item);

/* The output's memory, if it is ours and has gaps that the caller must zero, from @start on. */
GstMemory *gst_cuda_ops_job_padded_output (const GstCudaOpsJob *self, gsize *start);

/* A view in memory. */
typedef struct {
  guint64 address;
  gint64 stride;
  guint64 columns;
  guint rows;
} GstCudaOpsWindow;

/* @view in the @item of @storage, for a job of @length. */
GstCudaOpsWindow gst_cuda_ops_window_of (
    const GstCudaOpsView *view, const GstCudaOpsStorage *storage, guint item, guint64 length);

/* Where a @stage that convolves finds its views. */
GstCudaOpsConvolutionArguments gst_cuda_ops_convolution_bind (
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages);

typedef struct {
  guint64 columns;
  guint rows;
} GstCudaOpsGrid;

/* How far apart the slots of crops lie in @view. */
static inline guint64
gst_cuda_ops_job_slot_bytes (const GstCudaOpsJob *self, const GstCudaOpsView *view)
{
  return self->plan->writes >> view->buffer & 1 ? view->frame_size : 0;
}

/* Fills in a window for each view of @stage, from @storages by buffer, and returns the cells to
 * walk for an @item of the job, which may be a crop. Where it can, it makes all rows one, unless
 * that would be longer than @longest_row in bytes. */
GstCudaOpsGrid gst_cuda_ops_job_bind_stage (const GstCudaOpsJob *self, const GstCudaOpsStage *stage,
    const GstCudaOpsStorage *storages, guint item, guint64 longest_row, GstCudaOpsWindow *windows);

G_END_DECLS
