/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bounded queue between one pad's streaming thread and the output thread.
 *
 * GstAggregator's own queue hands over one buffer at a time, which costs two thread switches for
 * each, and has no bound at all for buffers without timestamps once there is any latency. An inlet
 * is bounded in bytes and buffers, and hands over all that it has at once. */

#pragma once

#include <gst/gst.h>
#include <gst/base/gstqueuearray.h>

#include "bell.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

/* What has come in since the last flush. */
typedef struct {
  guint64 buffers, bytes;
  gboolean ended;
  gboolean excerpt; /* a seek has left out the stream's start or end */
} GstCudaOpsArrivals;

typedef struct {
  GMutex lock; /* guards the rest */
  GCond changed;
  GstCudaOpsBell *bell;

  GstQueueArray *items; /* buffers and serialised events */
  guint n_buffers;
  guint64 weight;
  GstClockTime first_pts, last_pts;
  GstClockTime latency;

  GstFlowReturn flow;
  gboolean flushing;
  gint epoch; /* counts flushes; also read atomically */
  gint first_epoch; /* of this stream */
  guint n_markers;
  GstCudaOpsArrivals arrivals;
} GstCudaOpsInlet;

/* An inlet starts out flushing. */
void gst_cuda_ops_inlet_init (GstCudaOpsInlet *self);
void gst_cuda_ops_inlet_clear (GstCudaOpsInlet *self);
void gst_cuda_ops_inlet_set_bell (GstCudaOpsInlet *self, GstCudaOpsBell *bell);

/* For the streaming thread. Both take what they are given, and only a buffer waits for room. */
GstFlowReturn gst_cuda_ops_inlet_push_buffer (GstCudaOpsInlet *self, GstBuffer *buffer);
GstFlowReturn gst_cuda_ops_inlet_push_event (GstCudaOpsInlet *self, GstEvent *event);

/* Queues a marker and waits until the output thread frees it, which it does when everything
 * before it has been delivered. FALSE if the flow stops first. */
gboolean gst_cuda_ops_inlet_drain (GstCudaOpsInlet *self);
gboolean gst_cuda_ops_event_is_marker (GstEvent *event);

/* Ends the flush of an inlet that has been out of use, for a new stream. */
void gst_cuda_ops_inlet_open (GstCudaOpsInlet *self);

/* Starting a flush drops the queue. Both starting and ending one begin a new epoch. */
void gst_cuda_ops_inlet_set_flushing (GstCudaOpsInlet *self, gboolean flushing);

static inline gint
gst_cuda_ops_inlet_epoch (GstCudaOpsInlet *self)
{
  return g_atomic_int_get (&self->epoch);
}

/* Exchanges the queue for the empty @items, unless there has been a flush since @epoch. */
void gst_cuda_ops_inlet_take (GstCudaOpsInlet *self, gint epoch, GstQueueArray **items);

/* Sets what a push returns, unless there has been a flush since @epoch. */
void gst_cuda_ops_inlet_set_flow (GstCudaOpsInlet *self, gint epoch, GstFlowReturn flow);

/* Makes room for @latency of a live stream, which cannot wait, up to a fixed limit. */
void gst_cuda_ops_inlet_set_latency (GstCudaOpsInlet *self, GstClockTime latency);

/* For a reader that stops before it has used up what it took. */
void gst_cuda_ops_inlet_wake_reader (GstCudaOpsInlet *self);

gboolean gst_cuda_ops_inlet_is_full (GstCudaOpsInlet *self);
GstCudaOpsArrivals gst_cuda_ops_inlet_arrivals (GstCudaOpsInlet *self);

/* Whether a lone frame is all that the stream has, rather than what a seek has left of it. A
 * picture, which has no frame rate, is whole wherever it has been sought to. */
static inline gboolean
gst_cuda_ops_arrivals_are_whole (GstCudaOpsArrivals self, const GstCudaOpsLayout *layout)
{
  return !self.excerpt || (layout->family != GST_CUDA_OPS_FAMILY_RAW && layout->rate_n == 0);
}

G_END_DECLS
