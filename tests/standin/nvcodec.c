/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What GStreamer's CUDA library needs of a driver for cudaupload and cudadownload to run, so that
 * CUDAMemory is tested without a GPU. nvcodec also wants the libnvcuvid in nvcuvid/. */

#include "private.h"

#include <string.h>

#define PITCH_ALIGNMENT 512

/* clang-format off */
#define FUNCTIONS(X) \
  X (cuDeviceGetUuid, (char uuid[16], int device)) \
  X (cuDeviceCanAccessPeer, (int *can, int device, int peer)) \
  X (cuCtxGetLimit, (size_t *value, int limit)) \
  X (cuMemAllocHost_v2, (void **host, size_t size)) \
  X (cuMemAllocPitch_v2, (GstCudaOpsAddress *address, size_t *pitch, size_t width, size_t height, unsigned element_size))

/* The library refuses to load without these, and does not call them for those two elements. */
#define UNUSED_FUNCTIONS(X) \
  X (cuCtxEnablePeerAccess) X (cuCtxDisablePeerAccess) X (cuCtxSetLimit) \
  X (cuGraphicsMapResources) X (cuGraphicsUnmapResources) \
  X (cuGraphicsResourceSetMapFlags_v2) X (cuGraphicsResourceGetMappedPointer_v2) \
  X (cuGraphicsSubResourceGetMappedArray) X (cuGraphicsGLRegisterImage) \
  X (cuGraphicsGLRegisterBuffer) X (cuGLGetDevices) X (cuGLGetDevices_v2) \
  X (cuMemcpy2D_v2) X (cuMemcpyDtoD_v2) X (cuMemcpyDtoH_v2) X (cuMemcpyHtoD_v2) \
  X (cuMemsetD2D8_v2) X (cuMemsetD2D16_v2) X (cuMemsetD2D32_v2) \
  X (cuMemsetD2D8Async) X (cuMemsetD2D16Async) X (cuMemsetD2D32Async) \
  X (cuTexObjectCreate) X (cuTexObjectDestroy) X (cuIpcGetEventHandle) X (cuIpcOpenEventHandle) \
  X (cuIpcGetMemHandle) X (cuIpcOpenMemHandle) X (cuIpcCloseMemHandle)
/* clang-format on */

FUNCTIONS (DECLARE)
UNUSED_FUNCTIONS (DEFINE_UNUSED)

int
cuDeviceGetUuid (char uuid[16], int device)
{
  memset (uuid, device + 1, 16);
  return 0;
}

int
cuDeviceCanAccessPeer (int *can, int device, int peer)
{
  *can = FALSE;
  return 0;
}

int
cuCtxGetLimit (size_t *value, int limit)
{
  return STANDIN_CUDA_ERROR_UNSUPPORTED_LIMIT;
}

int
cuMemAllocHost_v2 (void **host, size_t size)
{
  return cuMemHostAlloc (host, size, GST_CU_MEMHOSTALLOC_PORTABLE | GST_CU_MEMHOSTALLOC_DEVICEMAP);
}

int
cuMemAllocPitch_v2 (
    GstCudaOpsAddress *address, size_t *pitch, size_t width, size_t height, unsigned element_size)
{
  *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
  return cuMemAlloc_v2 (address, *pitch * height);
}
