/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples that have been taken from a queue but not yet used. GstAdapter would map them, and so
 * download device memory. */

#pragma once

#include "gst/format/layout.h"
#include "gst/memory/region.h"

G_BEGIN_DECLS

/* What is left of one buffer. Planar audio is counted as if it were interleaved. */
typedef struct {
  GstBuffer *buffer; /* NULL for silence */
  gsize offset, size;

  /* Of the whole buffer. */
  GstClockTimeDiff time; /* running time, or GST_CLOCK_STIME_NONE */
  GstClockTime pts;
  gint64 index; /* in the stream, of the sample in which it starts */
  gsize skew; /* the bytes of that sample that came before it */
} GstCudaOpsChunk;

typedef struct {
  GArray *list;
  gsize bytes;
} GstCudaOpsChunks;

void gst_cuda_ops_chunks_init (GstCudaOpsChunks *self);
void gst_cuda_ops_chunks_clear (GstCudaOpsChunks *self);

static inline GstCudaOpsChunk *
gst_cuda_ops_chunks_at (const GstCudaOpsChunks *self, guint position)
{
  return &g_array_index (self->list, GstCudaOpsChunk, position);
}

/* The index in the stream of the sample that lies @bytes into what is left of @self. */
static inline gint64
gst_cuda_ops_chunk_index (const GstCudaOpsChunk *self, const GstCudaOpsLayout *layout, gsize bytes)
{
  return self->index + (gint64) ((self->skew + self->offset + bytes) / layout->size);
}

/* Adds @chunk, whose buffer it takes, at @position, or at the end if that is -1. */
void gst_cuda_ops_chunks_insert (GstCudaOpsChunks *self, gint position, GstCudaOpsChunk chunk);

/* Removes the first @size bytes. The second also appends them to @region, plane by plane. */
void gst_cuda_ops_chunks_drop (GstCudaOpsChunks *self, gsize size);
void gst_cuda_ops_chunks_take (
    GstCudaOpsChunks *self, const GstCudaOpsLayout *layout, gsize size, GstCudaOpsRegion *region);

guint gst_cuda_ops_chunks_count_pooled (const GstCudaOpsChunks *self);
void gst_cuda_ops_chunks_detach (GstCudaOpsChunks *self);

/* Takes @buffer, which may be NULL, and gives a copy in its place if it belongs to a pool. */
GstBuffer *gst_cuda_ops_buffer_detach (GstBuffer *buffer);

G_END_DECLS
