/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where each input stands in a seek, as a state machine that its events drive. It has no lock, and
 * sends nothing. */

#pragma once

#include "seek.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_MOVE_SETTLED,
  GST_CUDA_OPS_MOVE_SOUGHT, /* its source has a flushing seek of ours, and owes the flush */
  GST_CUDA_OPS_MOVE_LANDING, /* sink_0 has been flushed, and its segment will say where it is */
  GST_CUDA_OPS_MOVE_UNDECIDED, /* it stays if it is a still, and is sought if a second frame comes
                                */
  GST_CUDA_OPS_MOVE_DUE, /* it has to follow sink_0; for that itself: the others have to */
} GstCudaOpsMoveState;

typedef struct {
  GstCudaOpsMoveState state;
  GstCudaOpsCue cue;
  gboolean lap_done; /* and it has not been sent on to the next */
  gboolean with_main; /* a seek of sink_0 moves it too */
  gboolean with_other; /* a seek of another input does */

  guint32 flush_seqnum, sent_seqnum; /* of the last flush, and of our last seek */
  gboolean stray_flush; /* that was not for a seek of this pad, and nothing has been paired since */

  /* From before the first flush. */
  gboolean moved;
  GstSegment segment;
  GstClockTimeDiff origin; /* the running time of stream time 0, without pad offsets */
  GstClockTimeDiff first_time;
  guint buffers; /* since the last flush, up to 2 */
} GstCudaOpsMove;

#define GST_CUDA_OPS_MAX_LAPS 8

typedef struct {
  GstSegment segment;
  guint32 seqnum;
} GstCudaOpsLapStart;

typedef struct {
  GstCudaOpsMove at[GST_CUDA_OPS_MAX_INPUTS];
  guint sending_to; /* the pad whose source is handling a seek of ours, */
  GThread *sender; /* on this thread, which is only compared; or NULL */
  GstCudaOpsSeek sent; /* the last that was sent to sink_0, as its source got it */
  gboolean foreign; /* the last flush of sink_0 was not for that */
  gboolean looping; /* the last seek was a segment seek */
  GstSegment landed; /* the first segment of sink_0 since then */
  gint64 stray_since; /* the monotonic time of the last stray flush */

  GstCudaOpsLapStart lap; /* that sink_0 is in */
  gboolean between_laps;
  GstCudaOpsLapStart owed[GST_CUDA_OPS_MAX_LAPS]; /* those that the others have yet to begin */
  guint n_owed;
} GstCudaOpsMoves;

void gst_cuda_ops_moves_init (GstCudaOpsMoves *self);
void gst_cuda_ops_moves_forget (GstCudaOpsMoves *self, guint index);

/* @offset is what pad offsets have added to the running times of a segment. */
void gst_cuda_ops_moves_see_event (
    GstCudaOpsMoves *self, guint index, GstEvent *event, gint64 offset);
void gst_cuda_ops_moves_see_buffer (GstCudaOpsMoves *self, guint index, GstBuffer *buffer);

/* Whether the next buffer of the pad would change anything. */
gboolean gst_cuda_ops_moves_await_buffer (const GstCudaOpsMoves *self, guint index);

gboolean gst_cuda_ops_moves_are_settled (const GstCudaOpsMoves *self);

/* Whether sink_0 has had a flush from elsewhere that has yet to be followed. */
gboolean gst_cuda_ops_moves_are_overtaken (const GstCudaOpsMoves *self);

/* Whether some input has to follow sink_0, which has landed. */
gboolean gst_cuda_ops_moves_are_due (const GstCudaOpsMoves *self);

/* Whether the inputs that follow sink_0 can be sent on to a lap that it has begun. The second takes
 * that lap. */
gboolean gst_cuda_ops_moves_owe_lap (const GstCudaOpsMoves *self);
GstCudaOpsLapStart gst_cuda_ops_moves_pop_lap (GstCudaOpsMoves *self);

/* Whether sink_0 and all that follow it have come to the end of their lap. */
gboolean gst_cuda_ops_moves_finished_lap (const GstCudaOpsMoves *self);

G_END_DECLS
