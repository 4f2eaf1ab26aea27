/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a test sees of the stand-in for libcuda and NVRTC.
 *
 * CUDAOPS_STANDIN          discrete (two devices), nano, orin or thor; read by cuInit()
 * CUDAOPS_STANDIN_CACHE    the folder of compiled kernels, if not the one in the build
 * CUDAOPS_STANDIN_SOURCES  a folder that receives every source given to NVRTC
 *
 * Work on a stream runs only when something waits for it. Misuse is printed at once; misuse and
 * leaks make the process exit with STANDIN_EXIT_STATUS. */

#pragma once

#include <dlfcn.h>
#include <glib.h>

#include "gst/driver/api.h"

#define STANDIN_EXIT_STATUS 70

/* What an application calls and the plugin does not, in the form of api.h. */
/* clang-format off */
#define STANDIN_APPLICATION_CONSTANTS(X) \
  X (CUDA_ERROR_INVALID_VALUE, 1) \
  X (CUDA_ERROR_NOT_INITIALIZED, 3) \
  X (CUDA_ERROR_NO_DEVICE, 100) \
  X (CUDA_ERROR_INVALID_DEVICE, 101) \
  X (CUDA_ERROR_INVALID_CONTEXT, 201) \
  X (CUDA_ERROR_UNSUPPORTED_LIMIT, 215) \
  X (CUDA_ERROR_INVALID_HANDLE, 400) \
  X (CUDA_ERROR_NOT_FOUND, 500) \
  X (CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
  X (CUDA_ERROR_MISALIGNED_ADDRESS, 716) \
  X (CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900) \
  X (CUDA_ERROR_UNKNOWN, 999) \
  X (CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14) \
  X (CU_POINTER_ATTRIBUTE_CONTEXT, 1)

#define STANDIN_APPLICATION_FUNCTIONS(X) \
  X (cuCtxCreate_v2, (GstCudaOpsContext *context, unsigned flags, int device)) \
  X (cuCtxDestroy_v2, (GstCudaOpsContext context)) \
  X (cuCtxGetCurrent, (GstCudaOpsContext *context)) \
  X (cuCtxSynchronize, (void)) \
  X (cuMemAllocManaged, (GstCudaOpsAddress *address, size_t size, unsigned flags)) \
  X (cuMemGetInfo_v2, (size_t *available, size_t *total))
/* clang-format on */

#define STANDIN_CONSTANT(name, value) STANDIN_##name = (value),
enum {
  STANDIN_APPLICATION_CONSTANTS (STANDIN_CONSTANT)
};
#undef STANDIN_CONSTANT

typedef enum {
  STANDIN_CONTEXT,
  STANDIN_PUSH, /* a context that was pushed and not popped */
  STANDIN_STREAM,
  STANDIN_EVENT,
  STANDIN_MODULE,
  STANDIN_PROGRAM,
  STANDIN_DEVICE_MEMORY,
  STANDIN_PINNED_MEMORY,
  STANDIN_SURFACE, /* the pixels of a surface array */
  STANDIN_SURFACE_MAP,
  STANDIN_EGL_IMAGE,
  STANDIN_REGISTRATION,
  STANDIN_N_KINDS
} StandinKind;

typedef struct {
  guint (*live) (StandinKind kind);
  /* Calls of the function @name since reset(), or of all functions if it is NULL. */
  guint (*calls) (const gchar *name);
  /* Kernels that were launched and have not run. */
  guint (*pending_launches) (void);
  guint (*misuses) (void);

  /* The @nth call from now (1 is the next) of @name, or of any function if it is NULL, returns
   * @result. A release still releases. Errors 700 and 716 are sticky: queued work is lost, and
   * every later call in a context fails. */
  void (*inject) (const gchar *name, guint nth, int result);
  /* The function that inject() has struck, or NULL. */
  const gchar *(*failed) (void);
  /* Device and pinned memory together; allocations past it are out of memory. */
  void (*limit_memory) (gsize bytes);
  /* cuInit() finds no device. */
  void (*remove_devices) (void);
  /* While held, the GPU is busy: polling an event runs nothing. */
  void (*hold) (gboolean held);
  /* Undoes all of the above, and zeroes the counts of calls. */
  void (*reset) (void);
  /* As limit_memory(), for pinned memory alone. */
  void (*limit_pinned) (gsize bytes);
  /* An application captures a graph on @stream, in the default mode, until this is given NULL.
   * Whatever would break the capture is misuse. With the name of a function in @from, the capture
   * begins just before the next call of that, as another thread's may. */
  void (*capture) (GstCudaOpsStream stream, const gchar *from);
} Standin;

/* Returns NULL unless the test runs on the stand-in. This calls nothing of CUDA. */
static inline const Standin *
standin_get (void)
{
  void *library = g_getenv ("CUDAOPS_STANDIN") ? dlopen ("libcuda.so.1", RTLD_NOW) : NULL;

  return library ? (const Standin *) dlsym (library, "standin_control") : NULL;
}
