/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output thread's view of one sink pad: it reads the pad's inlet, follows its events, and
 * holds the data that has been taken but not yet used. */

#pragma once

#include "counter.h"
#include "inlet.h"
#include "gst/memory/frame.h"

G_BEGIN_DECLS

/* How far a request for data got. */
typedef enum {
  GST_CUDA_OPS_READY,
  GST_CUDA_OPS_WAITING, /* more may come */
  GST_CUDA_OPS_BLOCKED, /* an event is next, which must wait until the pending data is used */
  GST_CUDA_OPS_ENDED,
  GST_CUDA_OPS_FAILED,
} GstCudaOpsStatus;

typedef enum {
  GST_CUDA_OPS_PAIRING_AUTO,
  GST_CUDA_OPS_PAIRING_INDEX,
  GST_CUDA_OPS_PAIRING_TIME,
} GstCudaOpsPairingMode;

/* What is left of one buffer. Planar audio is counted as if it were interleaved. */
typedef struct {
  GstBuffer *buffer; /* NULL for silence */
  gsize offset, size;
  GstClockTimeDiff time; /* running time of the whole buffer, or GST_CLOCK_STIME_NONE */
  gint64 index; /* in the stream, of the sample in which the whole buffer starts */
  gsize skew; /* the bytes of that sample that came before the buffer */
} GstCudaOpsChunk;

/* Trades a pooled buffer for a copy. */
void gst_cuda_ops_chunk_detach (GstCudaOpsChunk *self);

/* The pad's properties, with what it inherits from the element filled in. */
typedef struct {
  GstCudaOpsSampleType sample_type;
  guint channels; /* 0 for those of sink_0 */
  gboolean repeat;
  gboolean scale;
} GstCudaOpsInputSettings;

/* Where audio lies in running time, in samples. */
typedef struct {
  gboolean placed;
  gint64 position; /* of the pending data */
  GstCudaOpsCounter counter;
  gboolean covered; /* silence has stood in for data that is still to come */
} GstCudaOpsTimeline;

typedef struct {
  guint index;
  GstPad *pad;
  GstCudaOpsInlet *inlet; /* the pad's */
  GstCudaOpsInputSettings settings;
  GQueue *outbox; /* gets markers, and sink_0's events */

  GstCaps *caps;
  GstCudaOpsLayout layout; /* its size is 0 while unknown */
  gboolean verified; /* against the layout of sink_0 */

  gboolean is_table;
  GstCudaOpsFrame *table;
  gboolean table_is_current; /* it is of the stream that is coming in */
  guint32 stream_seqnum;

  gboolean held_back; /* no event but EOS is followed for now */

  /* A flush resets the rest. */
  gint epoch;
  GstQueueArray *items;
  GstSegment segment;
  gboolean ended;
  gboolean starved; /* had nothing when it was last asked */
  GstCudaOpsPairingMode pairing; /* AUTO until the first data decides */
  guint64 total_bytes;
  guint8 signature[12];

  GArray *chunks; /* pending */
  gsize bytes; /* in them */
  GstCudaOpsCounter in_stream; /* counts in stream time */
  GstCudaOpsTimeline timeline;
  gboolean warned_late;

  GstCudaOpsFrame *frame; /* the one in use */
  GstCudaOpsFrame *next_frame;
  GstCudaOpsFrame *previous; /* the one before @frame, where the formula reads it */
  gboolean gone; /* it has ended, and has been missing from a set */
  gboolean chosen; /* @frame is settled for the next output */
  gboolean matched; /* some frame has fitted sink_0 */
  guint64 n_frames;
  GstClockTimeDiff frames_end; /* running time after the newest frame */
  gboolean last_was_instant; /* that frame has no duration */
  GstClockTimeDiff quiet_until; /* a gap promises no frame before this running time */
} GstCudaOpsInput;

GstCudaOpsInput *gst_cuda_ops_input_new (
    guint index, GstPad *pad, GstCudaOpsInlet *inlet, GQueue *outbox);
void gst_cuda_ops_input_free (GstCudaOpsInput *self);

/* Forgets all data if the pad has been flushed. */
void gst_cuda_ops_input_follow_flush (GstCudaOpsInput *self);

/* Follows events until data is next. A raw input takes the shape of @main, which is NULL for
 * sink_0 itself. */
GstCudaOpsStatus gst_cuda_ops_input_advance (
    GstCudaOpsInput *self, const GstCudaOpsLayout *main, GError **error);

/* Takes the data that gst_cuda_ops_input_advance() found. */
gboolean gst_cuda_ops_input_pop (GstCudaOpsInput *self, GstCudaOpsChunk *chunk, GError **error);

/* The same for an input with caps that describe frames. @frame stays NULL for an empty gap. */
gboolean gst_cuda_ops_input_pop_frame (
    GstCudaOpsInput *self, GstCudaOpsFrame **frame, GError **error);

/* Drops it instead. */
void gst_cuda_ops_input_skip (GstCudaOpsInput *self);

/* The running time that a frame of @layout lasts, or 0 without a frame rate. */
GstClockTimeDiff gst_cuda_ops_input_period (
    const GstCudaOpsInput *self, const GstCudaOpsLayout *layout);

/* The audio sample that @pts stands for in stream time, or GST_CUDA_OPS_NO_POSITION. */
gint64 gst_cuda_ops_input_index_at (const GstCudaOpsInput *self, GstClockTime pts);

/* Adds @chunk, whose buffer it takes, to the pending data at @position, or at its end if -1. */
void gst_cuda_ops_input_insert (GstCudaOpsInput *self, gint position, GstCudaOpsChunk chunk);

/* Removes @size pending bytes, and appends them to @region unless that is NULL. */
void gst_cuda_ops_input_take (GstCudaOpsInput *self, gsize size, GstCudaOpsRegion *region);

static inline const gchar *
gst_cuda_ops_input_name (const GstCudaOpsInput *self)
{
  return GST_OBJECT_NAME (self->pad);
}

G_END_DECLS
