/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places an audio input's samples in running time. Positions count samples from its start. */

#pragma once

#include "input.h"

G_BEGIN_DECLS

/* Prepares for data of @input that starts at @time, unless it has been placed. A seek may leave the
 * samples halfway between two positions, where a nanosecond would round the inputs apart. So all
 * count from where those of @main, which is sink_0, really lie. */
void gst_cuda_ops_timeline_find_phase (
    GstCudaOpsInput *input, const GstCudaOpsInput *main, GstClockTimeDiff time);

/* Appends @chunk to the pending data. With @realign it goes where its timestamp says, after
 * silence or cut short. FALSE if samples were dropped for being late. */
gboolean gst_cuda_ops_timeline_append (
    GstCudaOpsInput *input, GstCudaOpsChunk chunk, gboolean realign);

/* Drops pending data or puts silence before it, so that it starts as near @position as it can. */
void gst_cuda_ops_timeline_align (GstCudaOpsInput *input, gint64 position);

/* Adds silence until there are @samples from @position on. What arrives for that time is late. */
void gst_cuda_ops_timeline_cover (GstCudaOpsInput *input, gint64 position, guint64 samples);

/* Between running time and positions. */
gint64 gst_cuda_ops_timeline_position (const GstCudaOpsInput *input, GstClockTimeDiff time);
GstClockTimeDiff gst_cuda_ops_timeline_time (const GstCudaOpsInput *input, gint64 position);
GstClockTime gst_cuda_ops_timeline_duration (const GstCudaOpsInput *input, guint64 samples);

/* The timestamps of the first @samples of @silence, which is the first pending chunk. */
void gst_cuda_ops_timeline_stamp (const GstCudaOpsInput *input, const GstCudaOpsChunk *silence,
    guint64 samples, GstClockTime *pts, GstClockTime *duration);

G_END_DECLS
