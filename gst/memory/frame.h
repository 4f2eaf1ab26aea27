/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one input gives to one job: a frame, or a run of samples. Only the output thread has it. */

#pragma once

#include "gst/memory/region.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

typedef struct {
  guint ref_count;
  GstCudaOpsLayout layout;
  GstCudaOpsRegion region;

  /* Frames only. */
  GstBuffer *source; /* the buffer that it came in, or began in */
  GstClockTimeDiff time; /* running time, or GST_CLOCK_STIME_NONE */
  GstClockTime duration; /* in running time, 0 if unknown */
  guint64 uses;
  gboolean lasting; /* likely to be read again, so worth keeping where the back end works */
  gboolean kept; /* @region is the back end's */
} GstCudaOpsFrame;

GstCudaOpsFrame *gst_cuda_ops_frame_new (const GstCudaOpsLayout *layout);
GstCudaOpsFrame *gst_cuda_ops_frame_ref (GstCudaOpsFrame *self);
void gst_cuda_ops_frame_unref (GstCudaOpsFrame *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsFrame, gst_cuda_ops_frame_unref)

/* Trades a frame's pooled buffer for a copy, because a source that drains wants them all back.
 * @self may be NULL. */
void gst_cuda_ops_frame_detach (GstCudaOpsFrame *self);

G_END_DECLS
