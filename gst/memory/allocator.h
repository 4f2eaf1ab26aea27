/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstMemory in system, pinned and device memory. Freed blocks are kept for reuse, because pinning
 * is far slower than any kernel. Memory holds its allocator and device, and may outlive both the
 * element and the pipeline.
 *
 * As a GstAllocator it gives the host memory that its device reads best. */

#pragma once

#include <gst/gst.h>

#include "block.h"

G_BEGIN_DECLS

#define GST_TYPE_CUDA_OPS_ALLOCATOR (gst_cuda_ops_allocator_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaOpsAllocator, gst_cuda_ops_allocator, GST, CUDA_OPS_ALLOCATOR, GstAllocator)

/* Below this size it is quicker to gather buffers into one launch than to pin each. */
#define GST_CUDA_OPS_MIN_PINNED_BYTES ((gsize) 32 * 1024)

/* @device may be NULL. */
GstCudaOpsAllocator *gst_cuda_ops_allocator_new (GstCudaOpsDevice *device);

/* Frees what is kept for reuse, and keeps nothing from now on. */
void gst_cuda_ops_allocator_close (GstCudaOpsAllocator *self);

GstMemory *gst_cuda_ops_allocator_alloc (
    GstCudaOpsAllocator *self, GstCudaOpsBlockKind kind, gsize size, GError **error);

/* The host memory that the device reads and writes best. If that is pinned memory, and no more can
 * be pinned, it gives memory of the kind @fallback. */
GstMemory *gst_cuda_ops_allocator_alloc_host (
    GstCudaOpsAllocator *self, GstCudaOpsBlockKind fallback, gsize size, GError **error);

/* Takes @block. */
GstMemory *gst_cuda_ops_allocator_wrap (GstCudaOpsAllocator *self, GstCudaOpsBlock *block);

/* The bytes that have been downloaded because its device memory was mapped. */
guint64 gst_cuda_ops_allocator_downloaded (GstCudaOpsAllocator *self);

/* The block of @memory, and where its data starts in there. NULL if it is not ours. */
GstCudaOpsBlock *gst_cuda_ops_memory_block (GstMemory *memory, gsize *offset);

/* Part of our @memory. On the host it is writable, so slices must not overlap. On the device it is
 * read-only, and a writer gets a copy: a block has one host copy and one state for all its parts.
 */
GstMemory *gst_cuda_ops_memory_slice (GstMemory *memory, gsize offset, gsize size);

/* Whether @buffer starts with device memory, ours or GStreamer's. */
gboolean gst_cuda_ops_buffer_is_on_device (GstBuffer *buffer);

G_END_DECLS
