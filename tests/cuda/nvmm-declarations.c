/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles only if our declarations of NvBufSurface agree with NVIDIA's, where those are installed.
 */

#include <nvbufsurface.h>

#include "gst/driver/nvbufsurface.h"

#define CHECK_FIELD(ours, field, theirs, their_field) \
  G_STATIC_ASSERT (offsetof (GstCudaOpsNvBuf##ours, field) == offsetof (theirs, their_field))

G_STATIC_ASSERT ((sizeof (NvBufSurface) == 64 && sizeof (NvBufSurfaceParams) == 384) ||
    (sizeof (NvBufSurface) == 72 && sizeof (NvBufSurfaceParams) == 416));
G_STATIC_ASSERT (sizeof (NvBufSurfaceCreateParams) <= sizeof (GstCudaOpsNvBufCreateParams));

CHECK_FIELD (Surface, n_filled, NvBufSurface, numFilled);
CHECK_FIELD (Surface, mem_type, NvBufSurface, memType);
CHECK_FIELD (Surface, list, NvBufSurface, surfaceList);
CHECK_FIELD (Params, color_format, NvBufSurfaceParams, colorFormat);
CHECK_FIELD (Params, layout, NvBufSurfaceParams, layout);
CHECK_FIELD (Params, data_size, NvBufSurfaceParams, dataSize);
CHECK_FIELD (Params, data, NvBufSurfaceParams, dataPtr);
CHECK_FIELD (Params, planes.height, NvBufSurfaceParams, planeParams.height);
CHECK_FIELD (Params, planes.pitch, NvBufSurfaceParams, planeParams.pitch);
CHECK_FIELD (Params, planes.offset, NvBufSurfaceParams, planeParams.offset);
CHECK_FIELD (Params, mapped, NvBufSurfaceParams, mappedAddr.addr);
CHECK_FIELD (Params, egl_image, NvBufSurfaceParams, mappedAddr.eglImage);
CHECK_FIELD (CreateParams, color_format, NvBufSurfaceCreateParams, colorFormat);
CHECK_FIELD (CreateParams, mem_type, NvBufSurfaceCreateParams, memType);

G_STATIC_ASSERT ((int) GST_NVBUF_MEM_SYSTEM == NVBUF_MEM_SYSTEM);
G_STATIC_ASSERT ((int) GST_NVBUF_LAYOUT_BLOCK_LINEAR == NVBUF_LAYOUT_BLOCK_LINEAR);
G_STATIC_ASSERT ((int) GST_NVBUF_MAP_READ_WRITE == NVBUF_MAP_READ_WRITE);
