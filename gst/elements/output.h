/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What leaves the source pad, in order: events, and the results of jobs. */

#pragma once

#include "finale.h"
#include "negotiation.h"
#include "npy-writer.h"
#include "progress.h"
#include "results.h"

G_BEGIN_DECLS

typedef struct {
  GstPad *src;
  GstCudaOpsProgress *progress;

  /* For the owner to keep up to date. */
  GstCudaOpsBackend *backend;
  GstCudaOpsOutputMemory memory;

  GstCudaOpsNegotiation negotiation;
  GstCudaOpsResults results;
  GstBuffer *unfinished; /* the start of a buffer that goes on in the next result */
  GstCudaOpsFinale finale;
  guint quick_pushes; /* of fenced results, in a row; so many jobs may be started together */

  /* Since the last flush. */
  gboolean has_segment, has_pushed;
  GstCudaOpsNpyWriter npy;
} GstCudaOpsOutput;

void gst_cuda_ops_output_init (GstCudaOpsOutput *self, GstPad *src, GstCudaOpsProgress *progress);
void gst_cuda_ops_output_clear (GstCudaOpsOutput *self);

void gst_cuda_ops_output_start_deferred (GstCudaOpsOutput *self);

/* Drops the work in flight. The second also forgets what a flush has taken from downstream. */
void gst_cuda_ops_output_discard (GstCudaOpsOutput *self);
void gst_cuda_ops_output_reset (GstCudaOpsOutput *self);

/* See gst_cuda_ops_negotiation_set_format(). With @passes, the output is sink_0 itself. */
void gst_cuda_ops_output_set_format (GstCudaOpsOutput *self, GstCaps *caps,
    const GstCudaOpsLayout *main, const GstCudaOpsShape *shape, gboolean passes);

/* Gives back a buffer of upstream that emit=last holds. */
void gst_cuda_ops_output_detach (GstCudaOpsOutput *self);

/* In the following, GST_FLOW_ERROR sets @error unless it comes from downstream. */

/* Pushes the results that are ready, or with @wait all. */
GstFlowReturn gst_cuda_ops_output_deliver (GstCudaOpsOutput *self, gboolean wait, GError **error);

/* Pushes all: also the start of a buffer whose rest will not come, and the frame of emit=last. */
GstFlowReturn gst_cuda_ops_output_finish (GstCudaOpsOutput *self, GError **error);

/* Sees to the caps and events that the next result needs. The format must be set. */
GstFlowReturn gst_cuda_ops_output_prepare (GstCudaOpsOutput *self, GError **error);

/* Sends on what @event of sink_0 means for the output. Earlier results must have been delivered,
 * and for caps and segments the format be set. */
GstFlowReturn gst_cuda_ops_output_follow_event (
    GstCudaOpsOutput *self, GstEvent *event, GError **error);

/* After the last result, completes a .npy file. Gives a warning or NULL. */
gchar *gst_cuda_ops_output_close (GstCudaOpsOutput *self);

/* Waits until the queues downstream are empty. */
void gst_cuda_ops_output_await_downstream (GstCudaOpsOutput *self);

void gst_cuda_ops_output_send_eos (GstCudaOpsOutput *self);

G_END_DECLS
