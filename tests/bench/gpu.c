/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads the CUDA driver and holds a context. */

#include "gpu.h"

#include "case.h"

#include <gmodule.h>

#define BLOCK_THREADS 256

static gpointer context;
static int device;

gpointer
bench_gpu_library_symbol (const gchar *path, const gchar *name)
{
  GModule *library = g_module_open (path, G_MODULE_BIND_LOCAL);
  gpointer symbol;

  if (!library || !g_module_symbol (library, name, &symbol))
    bench_skip ("%s", g_module_error ());
  return symbol;
}

gpointer
bench_gpu_symbol (const gchar *name)
{
  return bench_gpu_library_symbol ("libcuda.so.1", name);
}

void
bench_gpu_check (const gchar *name, int status)
{
  if (status != 0)
    bench_fail ("%s gave error %d", name, status);
}

void
bench_gpu_hold (void)
{
  if (context)
    return;

  int (*init) (unsigned) = bench_gpu_symbol ("cuInit");
  int status = init (0);

  if (status != 0)
    bench_skip ("no usable GPU (CUDA error %d)", status);
  BENCH_CUDA (cuDeviceGet, (int *, int), &device, 0);
  BENCH_CUDA (cuDevicePrimaryCtxRetain, (gpointer *, int), &context, device);
  BENCH_CUDA (cuCtxPushCurrent_v2, (gpointer), context);
}

void
bench_gpu_release (void)
{
  if (!context)
    return;
  BENCH_CUDA (cuCtxPopCurrent_v2, (gpointer *), &context);
  BENCH_CUDA (cuDevicePrimaryCtxRelease, (int), device);
  context = NULL;
}

gpointer
bench_gpu_alloc_pinned (gsize size)
{
  gpointer data;

  BENCH_CUDA (cuMemHostAlloc, (gpointer *, gsize, unsigned), &data, size, 0);
  return data;
}

void
bench_gpu_free_pinned (gpointer data)
{
  BENCH_CUDA (cuMemFreeHost, (gpointer), data);
}

gsize
bench_gpu_memory_used (void)
{
  gsize available, total;

  BENCH_CUDA (cuMemGetInfo_v2, (gsize *, gsize *), &available, &total);
  return total - available;
}

void
bench_gpu_upload (gpointer device_data, gconstpointer host_data, gsize size)
{
  gpointer popped;

  BENCH_CUDA (cuCtxPushCurrent_v2, (gpointer), context);
  BENCH_CUDA (cuMemcpyHtoDAsync_v2, (guint64, gconstpointer, gsize, gpointer),
      (guintptr) device_data, host_data, size, NULL);
  bench_gpu_stream_wait (NULL);
  BENCH_CUDA (cuCtxPopCurrent_v2, (gpointer *), &popped);
}

void
bench_gpu_copy (gpointer to, gconstpointer from, gsize size)
{
  gpointer popped;

  BENCH_CUDA (cuCtxPushCurrent_v2, (gpointer), context);
  BENCH_CUDA (cuMemcpyDtoDAsync_v2, (guint64, guint64, gsize, gpointer), (guintptr) to,
      (guintptr) from, size, NULL);
  bench_gpu_stream_wait (NULL);
  BENCH_CUDA (cuCtxPopCurrent_v2, (gpointer *), &popped);
}

guint8 *
bench_gpu_alloc (gsize size)
{
  guint64 address;

  BENCH_CUDA (cuMemAlloc_v2, (guint64 *, gsize), &address, size);
  return (guint8 *) (guintptr) address; /* NOLINT(performance-no-int-to-ptr) */
}

void
bench_gpu_free (gpointer device_data)
{
  BENCH_CUDA (cuMemFree_v2, (guint64), (guintptr) device_data);
}

void
bench_gpu_download (gpointer host_data, gconstpointer device_data, gsize size)
{
  BENCH_CUDA (cuMemcpyDtoH_v2, (gpointer, guint64, gsize), host_data, (guintptr) device_data, size);
}

int
bench_gpu_attribute (int attribute)
{
  int value;

  BENCH_CUDA (cuDeviceGetAttribute, (int *, int, int), &value, attribute, device);
  return value;
}

gpointer
bench_gpu_stream_new (void)
{
  gpointer stream;

  BENCH_CUDA (cuStreamCreate, (gpointer *, unsigned), &stream, 1 /* non-blocking */);
  return stream;
}

void
bench_gpu_stream_wait (gpointer stream)
{
  BENCH_CUDA (cuStreamSynchronize, (gpointer), stream);
}

/* Loading nvcodec can leave another context current. */
void
bench_gpu_wait (void)
{
  gpointer popped;

  BENCH_CUDA (cuCtxPushCurrent_v2, (gpointer), context);
  BENCH_CUDA (cuCtxSynchronize, (void) );
  BENCH_CUDA (cuCtxPopCurrent_v2, (gpointer *), &popped);
}

void
bench_gpu_stream_free (gpointer stream)
{
  BENCH_CUDA (cuStreamDestroy_v2, (gpointer), stream);
}

gpointer
bench_gpu_load (const gchar *ptx, const gchar *name)
{
  gpointer module, kernel;

  BENCH_CUDA (cuModuleLoadData, (gpointer *, gconstpointer), &module, ptx);
  BENCH_CUDA (cuModuleGetFunction, (gpointer *, gpointer, const char *), &kernel, module, name);
  return kernel;
}

void
bench_gpu_launch (gpointer kernel, guint threads, gpointer stream, gpointer *parameters)
{
  BENCH_CUDA (cuLaunchKernel,
      (gpointer, guint, guint, guint, guint, guint, guint, guint, gpointer, gpointer *, gpointer *),
      kernel, (threads + BLOCK_THREADS - 1) / BLOCK_THREADS, 1, 1, BLOCK_THREADS, 1, 1, 0, stream,
      parameters, NULL);
}
