/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* interop.h for a build without libgstcuda. */

#include "interop.h"

gboolean
gst_cuda_ops_interop_is_built (void)
{
  return FALSE;
}

GstCudaOpsDevice *
gst_cuda_ops_interop_open_device (GstElement *element, gint id, GstContext **shared, GError **error)
{
  *shared = NULL;
  return gst_cuda_ops_device_get (id, error);
}

GObject *
gst_cuda_ops_interop_context_of (GstMemory *memory)
{
  return NULL;
}

GstCudaOpsDevice *
gst_cuda_ops_interop_device_in (GObject *context, GError **error)
{
  g_return_val_if_reached (NULL);
}

gboolean
gst_cuda_ops_interop_owns (GstMemory *memory, const GstCudaOpsDevice *device)
{
  return FALSE;
}

gboolean
gst_cuda_ops_interop_acquire (GstMemory *memory, GstCudaOpsDevice *device, GstCudaOpsStream stream,
    gboolean write, GstCudaOpsAddress *address, GError **error)
{
  g_return_val_if_reached (FALSE);
}

gboolean
gst_cuda_ops_interop_release (
    GstMemory *memory, GstCudaOpsDevice *device, GstCudaOpsFence *fence, GError **error)
{
  g_return_val_if_reached (FALSE);
}

GstBufferPool *
gst_cuda_ops_interop_new_pool (GstContext *shared, GstCaps *caps, GstQuery *allocation)
{
  return NULL;
}
