/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a test act as a CUDA application, on the stand-in or on a real GPU. */

#include "application.h"

Cuda cuda;

static void
load (void)
{
  void *library = dlopen ("libcuda.so.1", RTLD_NOW);

  if (!library)
    g_error ("%s", dlerror ());
#define LOAD(symbol, parameters) g_assert_nonnull ((cuda.symbol = dlsym (library, #symbol)));
  GST_CUDA_OPS_DRIVER_FUNCTIONS (LOAD)
  STANDIN_APPLICATION_FUNCTIONS (LOAD)
  CU (cuInit (0));
}

int
application_count_devices (void)
{
  int count;

  load ();
  CU (cuDeviceGetCount (&count));
  return count;
}

void
application_open (int device)
{
  GstCudaOpsContext context;

  load ();
  CU (cuDevicePrimaryCtxRetain (&context, device));
  CU (cuCtxPushCurrent_v2 (context));
}

void
application_close (int device)
{
  CU (cuCtxPopCurrent_v2 (NULL));
  CU (cuDevicePrimaryCtxRelease (device));
}

GstCudaOpsAddress
application_upload (gconstpointer data, gsize size, GstCudaOpsStream stream)
{
  GstCudaOpsAddress address;

  CU (cuMemAlloc_v2 (&address, size));
  CU (cuMemcpyHtoDAsync_v2 (address, data, size, stream));
  CU (cuStreamSynchronize (stream));
  return address;
}

gpointer
application_download (GstCudaOpsAddress address, gsize size, GstCudaOpsStream stream)
{
  gpointer data = g_malloc (size);

  CU (cuMemcpyDtoHAsync_v2 (data, address, size, stream));
  CU (cuStreamSynchronize (stream));
  return data;
}

int
application_attribute (int attribute)
{
  int value;

  load ();
  CU (cuDeviceGetAttribute (&value, attribute, 0));
  return value;
}

const gchar *
application_memory_policy (void)
{
  const gchar *forced = g_getenv ("GST_CUDAOPS_MEMORY_POLICY");

  if (forced)
    return forced;
  if (!application_attribute (GST_CU_DEVICE_ATTRIBUTE_INTEGRATED))
    return "discrete";
  if (application_attribute (GST_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
    return "system";
  return application_attribute (GST_CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED) ? "mapped"
                                                                                 : "copy";
}
