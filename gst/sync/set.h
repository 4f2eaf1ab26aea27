/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The data that meets in one job, and the timestamps of its output. */

#pragma once

#include "gst/formula/formula.h"
#include "input.h"

G_BEGIN_DECLS

/* One output buffer of a set. */
typedef struct {
  GstBuffer *source; /* gives its flags and metas; may be NULL */
  guint64 samples; /* of each channel; 0 for a frame */
  GstClockTime pts, dts, duration;
  guint64 offset, offset_end;
  gboolean counts_samples; /* the offsets are valid, and are to be turned into bytes */
  gboolean unfinished; /* the next part belongs to the same output buffer */
} GstCudaOpsPart;

typedef struct {
  /* By pad: a frame, a run of samples, or a table. NULL if the input is absent or has ended. */
  GstCudaOpsFrame *frames[GST_CUDA_OPS_MAX_INPUTS];
  guint32 pads; /* a bit for each of those that is there */
  GstCudaOpsFrame *previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS]; /* borrowed from the inputs */
  GArray *parts;
  guint64 samples; /* of all parts */
  gdouble time; /* stream time in seconds, or NaN */
  gint64 index; /* of the first sample in the stream */
  GstClockTimeDiff end_time; /* running time at the end of a frame, if it has one */
  guint frames_reused, frames_skipped;
} GstCudaOpsSet;

void gst_cuda_ops_set_init (GstCudaOpsSet *self);
void gst_cuda_ops_set_clear (GstCudaOpsSet *self);

/* Empties it. */
void gst_cuda_ops_set_reset (GstCudaOpsSet *self);

/* Takes @frame. */
static inline void
gst_cuda_ops_set_add (GstCudaOpsSet *self, guint pad, GstCudaOpsFrame *frame)
{
  self->frames[pad] = frame;
  self->pads |= 1U << pad;
}

static inline const GstCudaOpsPart *
gst_cuda_ops_set_part (const GstCudaOpsSet *self, guint index)
{
  return &g_array_index (self->parts, GstCudaOpsPart, index);
}

/* These add the parts and the time. The output is stamped like @frame, which has a source, */
void gst_cuda_ops_set_stamp_frame (GstCudaOpsSet *self, const GstCudaOpsFrame *frame);
/* or is a frame at @pts in @segment, */
void gst_cuda_ops_set_stamp_at (
    GstCudaOpsSet *self, const GstSegment *segment, GstClockTime pts, GstClockTime duration);
/* or is cut like the next @samples of @lead. */
void gst_cuda_ops_set_stamp_samples (
    GstCudaOpsSet *self, const GstCudaOpsInput *lead, guint64 samples);

G_END_DECLS
