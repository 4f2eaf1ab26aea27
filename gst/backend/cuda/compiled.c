/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "compiled.h"

#include "compiler.h"
#include "source.h"

gboolean
gst_cuda_ops_compiled_load (
    GstCudaOpsCompiled *self, const GstCudaOpsQueue *queue, const gchar *source, GError **error)
{
  GstCudaOpsDevice *device = queue->device;
  g_autoptr (GBytes) image =
      gst_cuda_ops_compile (source, device->capability, &queue->stats->compiles, error);
  GstCudaOpsCompiled loaded = { device };

  if (!image ||
      !GST_CUDA_OPS_CALL (
          device, error, cuModuleLoadData, &loaded.module, g_bytes_get_data (image, NULL)))
    return FALSE;

  if (GST_CUDA_OPS_CALL (device, error, cuModuleGetFunction, &loaded.function, loaded.module,
          GST_CUDA_OPS_KERNEL_NAME))
    *self = loaded;
  else
    gst_cuda_ops_compiled_clear (&loaded);
  return self->module != NULL;
}

void
gst_cuda_ops_compiled_clear (GstCudaOpsCompiled *self)
{
  if (self->module)
    GST_CUDA_OPS_RELEASE (self->device, cuModuleUnload, self->module);
  *self = (GstCudaOpsCompiled){ NULL };
}
