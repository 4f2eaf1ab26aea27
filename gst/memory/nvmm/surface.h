/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame of an NVMM batch as a GstMemory, with the ways to its planes: in place for the CUDA
 * types, through EGL for a Jetson's surface arrays, and by a map for the CPU.
 *
 * Its size is that of the frame in the strides of its layout, and gst_memory_copy() gives ordinary
 * memory with those. It cannot be mapped. One thread uses it at a time. */

#pragma once

#include "gst/driver/nvbufsurface.h"
#include "gst/memory/planes.h"

G_BEGIN_DECLS

/* What it takes to allocate frames of the same kind. */
typedef struct {
  guint gpu_id;
  GstCudaOpsNvBufMemType mem_type;
  guint color_format;
} GstCudaOpsSurfaceKind;

/* Checks that the frame at @slot of @batch, which has the layout @abi, is one of @layout. @owner
 * keeps its pixels valid. Error messages, here and below, read on from the name of a pad. */
GstMemory *gst_cuda_ops_surface_new (const GstCudaOpsNvBufSurface *batch,
    const GstCudaOpsNvBufAbi *abi, guint slot, const GstCudaOpsLayout *layout, GstMiniObject *owner,
    GError **error);

gboolean gst_cuda_ops_memory_is_surface (GstMemory *memory);
GstCudaOpsSurfaceKind gst_cuda_ops_surface_kind (GstMemory *memory);

/* Gives the planes for @device, or for the CPU if that is NULL. They last as long as @memory, which
 * must outlast the GPU's work on them. */
gboolean gst_cuda_ops_surface_open (GstMemory *memory, GstCudaOpsDevice *device, gboolean write,
    GstCudaOpsPlanes *planes, GError **error);

/* Lets devices see what the CPU has written. */
void gst_cuda_ops_surface_flush (GstMemory *memory);

G_END_DECLS
