/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output's caps, segment and memory. Only the output thread uses it. */

#pragma once

#include "base.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsBase *element;

  GstCaps *main_caps; /* of sink_0; NULL if it has none */
  GstCudaOpsLayout main;
  GstCudaOpsShape shape;
  gboolean negotiated;
  gboolean prepared; /* a segment has been sent since the last flush */

  GstCaps *caps;
  GstCudaOpsLayout layout;
  gboolean to_host;
  GstBufferPool *pool; /* of GstCudaMemory, if that is what the caps say */
} GstCudaOpsOutput;

void gst_cuda_ops_output_init (GstCudaOpsOutput *self, GstCudaOpsBase *element);
void gst_cuda_ops_output_clear (GstCudaOpsOutput *self);

/* Says what sink_0 has, and what the result is. @caps may be NULL. */
void gst_cuda_ops_output_set_format (GstCudaOpsOutput *self, GstCaps *caps,
    const GstCudaOpsLayout *main, const GstCudaOpsShape *shape);

/* Sends on what @event of sink_0 means for the output. Earlier results must have been delivered,
 * and the format be set. */
gboolean gst_cuda_ops_output_follow_event (GstCudaOpsOutput *self, GstEvent *event, GError **error);

/* Whether to call gst_cuda_ops_output_prepare() before the next job. */
gboolean gst_cuda_ops_output_needs_preparing (GstCudaOpsOutput *self);

/* Negotiates, and sends the events that must come before a buffer. Earlier results must have been
 * delivered. */
gboolean gst_cuda_ops_output_prepare (GstCudaOpsOutput *self, GError **error);

void gst_cuda_ops_output_send_eos (GstCudaOpsOutput *self);

/* A buffer for the output of @set, and its @layout. */
GstBuffer *gst_cuda_ops_output_alloc (
    GstCudaOpsOutput *self, const GstCudaOpsSet *set, GstCudaOpsLayout *layout, GError **error);

/* Cuts the part at @first_sample from @whole, and gives it its timestamps, flags and metas. */
GstBuffer *gst_cuda_ops_output_cut (
    GstCudaOpsOutput *self, GstBuffer *whole, const GstCudaOpsPart *part, guint64 first_sample);

G_END_DECLS
