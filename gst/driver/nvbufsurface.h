/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NvBufSurface, the descriptor that an NVMM buffer holds, and its library, loaded at run time.
 *
 * There are two layouts: that of JetPack 4.6 to 6 and DeepStream 6 to 7, and the longer one since
 * JetPack 7 and DeepStream 8. They agree in the place of every field that is named here. */

#pragma once

#include "driver.h"

G_BEGIN_DECLS

#define GST_NVBUF_MAX_PLANES 4

typedef enum {
  GST_NVBUF_MEM_DEFAULT,
  GST_NVBUF_MEM_CUDA_PINNED,
  GST_NVBUF_MEM_CUDA_DEVICE,
  GST_NVBUF_MEM_CUDA_UNIFIED,
  GST_NVBUF_MEM_SURFACE_ARRAY,
  GST_NVBUF_MEM_HANDLE,
  GST_NVBUF_MEM_SYSTEM,
  GST_NVBUF_MEM_CUDA_ARRAY,
  GST_NVBUF_N_MEM_TYPES
} GstCudaOpsNvBufMemType;

enum {
  GST_NVBUF_LAYOUT_PITCH,
  GST_NVBUF_LAYOUT_BLOCK_LINEAR,
};

enum {
  GST_NVBUF_MAP_READ = 0,
  GST_NVBUF_MAP_READ_WRITE = 2,
};

/* NvBufSurfaceParams: one frame. The shorter layout ends inside @rest. */
typedef struct {
  guint32 width, height, pitch;
  guint32 color_format, layout;
  guint64 buffer_desc;
  guint32 data_size;
  gpointer data;
  struct {
    guint32 count;
    guint32 width[GST_NVBUF_MAX_PLANES], height[GST_NVBUF_MAX_PLANES];
    guint32 pitch[GST_NVBUF_MAX_PLANES], offset[GST_NVBUF_MAX_PLANES];
    guint32 size[GST_NVBUF_MAX_PLANES], bytes_per_pixel[GST_NVBUF_MAX_PLANES];
    gpointer reserved[16];
  } planes;
  gpointer mapped[GST_NVBUF_MAX_PLANES];
  gpointer egl_image;
  gpointer rest[12];
} GstCudaOpsNvBufParams;

/* NvBufSurface: a batch of frames. The shorter layout ends inside @rest. */
typedef struct {
  guint32 gpu_id, batch_size, n_filled;
  guint8 is_contiguous;
  guint32 mem_type;
  gpointer list; /* of GstCudaOpsNvBufParams, at the stride of the layout */
  gpointer rest[5];
} GstCudaOpsNvBufSurface;

/* NvBufSurfaceCreateParams. With @rest zeroed it suits both layouts. */
typedef struct {
  guint32 gpu_id, width, height, size;
  guint8 is_contiguous;
  guint32 color_format, layout, mem_type;
  gpointer rest[4];
} GstCudaOpsNvBufCreateParams;

typedef struct {
  gsize surface_size, params_size;
} GstCudaOpsNvBufAbi;

/* The layout whose NvBufSurface has @size bytes, or NULL. */
const GstCudaOpsNvBufAbi *gst_cuda_ops_nvbuf_abi_for_size (gsize size);

/* X (symbol, parameters): each returns 0 for success. */
/* clang-format off */
#define GST_CUDA_OPS_NVBUF_FUNCTIONS(X) \
  X (NvBufSurfaceCreate, (GstCudaOpsNvBufSurface **surface, guint32 batch_size, GstCudaOpsNvBufCreateParams *params)) \
  X (NvBufSurfaceDestroy, (GstCudaOpsNvBufSurface *surface)) \
  X (NvBufSurfaceMap, (GstCudaOpsNvBufSurface *surface, int index, int plane, int flags)) \
  X (NvBufSurfaceUnMap, (GstCudaOpsNvBufSurface *surface, int index, int plane)) \
  X (NvBufSurfaceSyncForCpu, (GstCudaOpsNvBufSurface *surface, int index, int plane)) \
  X (NvBufSurfaceSyncForDevice, (GstCudaOpsNvBufSurface *surface, int index, int plane)) \
  X (NvBufSurfaceMapEglImage, (GstCudaOpsNvBufSurface *surface, int index)) \
  X (NvBufSurfaceUnMapEglImage, (GstCudaOpsNvBufSurface *surface, int index))
/* clang-format on */

typedef struct {
  GST_CUDA_OPS_NVBUF_FUNCTIONS (GST_CUDA_OPS_FUNCTION_POINTER)
  const GstCudaOpsNvBufAbi *abi;
} GstCudaOpsNvBufLibrary;

/* The library, which stays loaded, or NULL. */
const GstCudaOpsNvBufLibrary *gst_cuda_ops_nvbuf_load (GError **error);

G_END_DECLS
