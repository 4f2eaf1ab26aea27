/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the data that gst_cuda_ops_input_advance() has found, checks it, and places it in time and
 * in its stream. */

#pragma once

#include "input.h"

G_BEGIN_DECLS

/* @now is the running time of a live pipeline, or GST_CLOCK_STIME_NONE. @warnings gets texts. */
typedef struct {
  GstClockTimeDiff now;
  GQueue *warnings;
} GstCudaOpsUnpacking;

gboolean gst_cuda_ops_unpack_chunk (GstCudaOpsInput *input, const GstCudaOpsUnpacking *context,
    GstCudaOpsChunk *chunk, GError **error);

/* For caps that describe frames. @result stays NULL for a buffer that is not to be used. */
gboolean gst_cuda_ops_unpack_frame (GstCudaOpsInput *input, const GstCudaOpsUnpacking *context,
    GstCudaOpsFrame **result, GError **error);

/* A frame from the pending bytes of a raw input, which are enough. */
GstCudaOpsFrame *gst_cuda_ops_unpack_raw_frame (GstCudaOpsInput *input);

/* The running time of the data, which stays where it is. */
GstClockTimeDiff gst_cuda_ops_unpack_peek_time (const GstCudaOpsInput *input);
void gst_cuda_ops_unpack_skip (GstCudaOpsInput *input);

/* The running time that a frame of @layout lasts, or 0 without a frame rate. */
GstClockTimeDiff gst_cuda_ops_input_period (
    const GstCudaOpsInput *input, const GstCudaOpsLayout *layout);

/* The audio sample at @pts, counted in stream time, or GST_CUDA_OPS_NO_POSITION. */
gint64 gst_cuda_ops_input_index_at (const GstCudaOpsInput *input, GstClockTime pts);

G_END_DECLS
