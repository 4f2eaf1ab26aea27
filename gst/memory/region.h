/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run of bytes that is scattered over pieces of buffers. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct {
  /* Owns @memory. Holding the buffer, not just the memory, keeps a pool from handing it out. */
  GstBuffer *buffer;
  GstMemory *memory; /* both are NULL for zeros */
  gsize offset, size;
} GstCudaOpsPiece;

/* All zeros is an empty region. It must not be moved. */
typedef struct {
  GstCudaOpsPiece *pieces;
  guint n_pieces, capacity;
  gsize size;
  GstCudaOpsPiece only; /* where @pieces points while there is one */
} GstCudaOpsRegion;

void gst_cuda_ops_region_clear (GstCudaOpsRegion *self);

/* Appends @size bytes from @offset in @buffer, or as many zeros if that is NULL. */
void gst_cuda_ops_region_append (
    GstCudaOpsRegion *self, GstBuffer *buffer, gsize offset, gsize size);

/* Makes @memory, which it takes, the whole region. */
void gst_cuda_ops_region_set (GstCudaOpsRegion *self, GstMemory *memory);

/* A new buffer with @size bytes from @offset, which shares their memory where it can. */
GstBuffer *gst_cuda_ops_region_share (const GstCudaOpsRegion *self, gsize offset, gsize size);

/* Copies the region to @destination with the CPU, on several cores where it is large. */
gboolean gst_cuda_ops_region_copy (
    const GstCudaOpsRegion *self, guint8 *destination, GError **error);

/* gst_memory_map() with an error for the bus. */
gboolean gst_cuda_ops_map_memory (
    GstMemory *memory, GstMapInfo *map, GstMapFlags flags, GError **error);

G_END_DECLS
