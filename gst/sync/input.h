/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output thread's view of one sink pad: it reads the pad's inlet, follows its events, and
 * holds the data that has been taken but not yet used. */

#pragma once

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
} GstCudaOpsChunk;

/* The pad's properties, with what it inherits from the element filled in. */
typedef struct {
  GstCudaOpsSampleType sample_type;
  gboolean one_channel;
  gboolean repeat;
} GstCudaOpsInputSettings;

/* Where audio lies in running time, in samples. */
typedef struct {
  gboolean placed;
  gint64 position; /* of the pending data */
  gboolean following;
  gint64 expected; /* of the next buffer, if it follows on */
  gint64 last_length;
  gsize stray_bytes; /* after the last whole sample */
  gboolean covered; /* silence has stood in for data that is still to come */
  gboolean punctual; /* the last timestamp was just as expected */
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
  GstCudaOpsTimeline timeline;
  gboolean warned_late;

  GstCudaOpsFrame *frame; /* the one in use */
  GstCudaOpsFrame *next_frame;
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
