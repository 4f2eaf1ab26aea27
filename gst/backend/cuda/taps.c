/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "taps.h"

#include <string.h>

static gboolean
upload (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue, const GstCudaOpsTaps *taps,
    gsize count, GError **error)
{
  g_autofree guint8 *bytes = NULL;
  gsize size = 0, offset = 0;

  for (gsize i = 0; i < count; i++)
    size += taps[i].size;
  /* With room to spare, since crops need another size in every job. */
  if (!gst_cuda_ops_scratch_reserve (
          &self->memory, queue, (gsize) 1 << g_bit_storage (size), error))
    return FALSE;

  bytes = g_malloc (size);
  self->tables = g_renew (GstCudaOpsKernelTaps, self->tables, count);
  for (gsize i = 0; i < count; offset += taps[i++].size) {
    memcpy (bytes + offset, taps[i].spans, taps[i].size);
    self->tables[i] =
        (GstCudaOpsKernelTaps){ self->memory.address + offset, taps[i].n_spans, taps[i].n_slots };
  }
  return GST_CUDA_OPS_CALL (queue->device, error, cuMemcpyHtoDAsync_v2, self->memory.address, bytes,
             size, queue->stream) &&
      GST_CUDA_OPS_CALL (queue->device, error, cuStreamSynchronize, queue->stream);
}

gboolean
gst_cuda_ops_device_taps_load (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, GError **error)
{
  return stage->n_taps == 0 || gst_cuda_ops_stage_taps_follow_crops (stage) ||
      upload (self, queue, stage->taps, stage->n_taps, error);
}

gboolean
gst_cuda_ops_device_taps_follow (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, GError **error)
{
  g_autoptr (GArray) taps = gst_cuda_ops_job_crop_taps (job, stage, 0, job->n_crops);

  return !taps || upload (self, queue, (gconstpointer) taps->data, taps->len, error);
}

void
gst_cuda_ops_device_taps_clear (GstCudaOpsDeviceTaps *self)
{
  gst_cuda_ops_scratch_clear (&self->memory);
  g_clear_pointer (&self->tables, g_free);
}
