/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one input gives to one job: a frame, or a run of samples. Only the output thread has it. */

#pragma once

#include "gst/memory/region.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

typedef struct {
  guint ref_count;
  guint serial; /* tells it from earlier frames at the same address */
  GstCudaOpsLayout layout;
  GstCudaOpsRegion region;

  /* A batch has frames of its layout. It has a region too only if they are all in that. */
  GPtrArray *items; /* NULL unless it is one */
  guint batch_size; /* the most items that its stream has at once */
  guint64 source_id; /* of an item: tells the camera or file that it is from */
  gboolean outlives_batch; /* so that to keep it is to copy it */

  /* Frames only. */
  GstBuffer *source; /* the buffer that it came in, or began in */
  GstClockTimeDiff time; /* running time, or GST_CLOCK_STIME_NONE */
  GstClockTime duration; /* in running time, 0 if unknown */
  GstClockTime pts; /* that of @source, unless that is wild */
  GstClockTimeDiff stream_time; /* as if it had not been clipped, or GST_CLOCK_STIME_NONE */
  gint64 number; /* in its stream, or G_MININT64 if a seek has left that unknown */
  guint64 uses;
  gboolean lasting; /* likely to be read again, so worth keeping where the back end works */
  gboolean kept; /* @region is the back end's */
} GstCudaOpsFrame;

GstCudaOpsFrame *gst_cuda_ops_frame_new (const GstCudaOpsLayout *layout);
GstCudaOpsFrame *gst_cuda_ops_frame_ref (GstCudaOpsFrame *self);
void gst_cuda_ops_frame_unref (GstCudaOpsFrame *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsFrame, gst_cuda_ops_frame_unref)

/* Makes @self a batch with no item yet. */
void gst_cuda_ops_frame_make_batch (GstCudaOpsFrame *self, guint batch_size);

/* Returns a new item, which has no region yet and belongs to the batch. */
GstCudaOpsFrame *gst_cuda_ops_frame_add_item (GstCudaOpsFrame *self, guint64 source_id);

/* If @other is a batch, makes @self one with a new item for each of those. */
void gst_cuda_ops_frame_mirror_batch (GstCudaOpsFrame *self, const GstCudaOpsFrame *other);

/* A frame that is no batch is its own single item. */
static inline guint
gst_cuda_ops_frame_n_items (const GstCudaOpsFrame *self)
{
  return self->items ? self->items->len : 1;
}

static inline GstCudaOpsFrame *
gst_cuda_ops_frame_item (const GstCudaOpsFrame *self, guint index)
{
  return self->items ? self->items->pdata[index] : (GstCudaOpsFrame *) self;
}

/* The memory that is all of @self, or NULL if it is scattered or zeros. */
static inline GstMemory *
gst_cuda_ops_frame_memory (const GstCudaOpsFrame *self)
{
  return self->region.n_pieces == 1 ? self->region.pieces[0].memory : NULL;
}

G_END_DECLS
