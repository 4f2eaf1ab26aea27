/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How late downstream finds the output, and who may drop frames for it. Any thread may use it. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct {
  GMutex lock; /* guards this */
  GstClockTimeDiff earliest; /* a frame that ends before this running time is too late */
  gint has_earliest; /* atomic, so that a stream that is in time takes no lock */

  gint may_drop_upstream; /* atomic: frames lost there would not upset the result */
} GstCudaOpsQos;

void gst_cuda_ops_qos_init (GstCudaOpsQos *self);
void gst_cuda_ops_qos_clear (GstCudaOpsQos *self);
void gst_cuda_ops_qos_forget_lateness (GstCudaOpsQos *self);

void gst_cuda_ops_qos_allow_upstream (GstCudaOpsQos *self, gboolean may_drop);

/* Returns whether upstream is to get the @event too. */
gboolean gst_cuda_ops_qos_note_event (GstCudaOpsQos *self, GstEvent *event);

/* @end_time is a running time, or GST_CLOCK_STIME_NONE for a frame that is never late. */
gboolean gst_cuda_ops_qos_is_late (GstCudaOpsQos *self, GstClockTimeDiff end_time);

G_END_DECLS
