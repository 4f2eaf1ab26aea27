/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "storage.h"

void
gst_cuda_ops_storage_clear (GstCudaOpsStorage *self)
{
  GstMemory *mapped = self->map.memory;

  if (mapped) {
    gst_memory_unmap (mapped, &self->map);
    gst_memory_unref (mapped);
  }
  for (guint i = 0; self->batch && i < self->n_items; i++)
    gst_cuda_ops_storage_clear (&self->batch[i]);
  g_clear_pointer (&self->batch, g_free);
  self->map.memory = NULL;
  self->n_items = 0;
}

GstCudaOpsItem
gst_cuda_ops_item_at (const GstCudaOpsLayout *layout, guint64 address)
{
  GstCudaOpsItem item;

  for (guint i = 0; i < GST_VIDEO_MAX_PLANES; i++)
    item.planes[i] = (GstCudaOpsPlaneAddress){ address + layout->offsets[i], layout->strides[i] };
  return item;
}

static gboolean
is_one_piece (const GstCudaOpsRegion *region)
{
  return region->n_pieces == 1 && region->pieces[0].memory;
}

static GstMemory *
gather (const GstCudaOpsRegion *region, GstCudaOpsAllocator *allocator, GError **error)
{
  g_autoptr (GstMemory) memory =
      gst_cuda_ops_allocator_alloc (allocator, GST_CUDA_OPS_BLOCK_SYSTEM, region->size, error);

  if (!memory ||
      !gst_cuda_ops_region_copy (region, gst_cuda_ops_memory_block (memory, NULL)->host, error))
    return NULL;
  return g_steal_pointer (&memory);
}

gboolean
gst_cuda_ops_storage_map (GstCudaOpsStorage *self, const GstCudaOpsFrame *frame, GstMapFlags flags,
    GstCudaOpsAllocator *for_gathering, GError **error)
{
  const GstCudaOpsRegion *region = &frame->region;
  gboolean whole = is_one_piece (region);
  g_autoptr (GstMemory) memory = NULL;
  GstMapInfo map;

  *self = (GstCudaOpsStorage){ 0 };
  g_return_val_if_fail (whole || !(flags & GST_MAP_WRITE), FALSE);

  memory =
      whole ? gst_memory_ref (region->pieces[0].memory) : gather (region, for_gathering, error);
  if (!memory || !gst_cuda_ops_map_memory (memory, &map, flags, error))
    return FALSE;

  self->n_items = 1;
  self->on_host = TRUE;
  self->item = gst_cuda_ops_item_at (
      &frame->layout, (guintptr) map.data + (whole ? region->pieces[0].offset : 0));
  self->map = map;
  self->map.memory = g_steal_pointer (&memory);
  return TRUE;
}

gboolean
gst_cuda_ops_storage_keep_frame (
    GstCudaOpsFrame *frame, GstCudaOpsAllocator *allocator, GError **error)
{
  GstMemory *memory;

  if (is_one_piece (&frame->region))
    return TRUE;
  memory = gather (&frame->region, allocator, error);
  if (memory)
    gst_cuda_ops_region_set (&frame->region, memory);
  return memory != NULL;
}
