/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "application.h"

#include "dlpack/export.h"
#include "dlpack/import.h"
#include "handover.h"

static GstBuffer *
buffer_around (GstMemory *memory)
{
  GstBuffer *buffer = memory ? gst_buffer_new () : NULL;

  if (buffer)
    gst_buffer_append_memory (buffer, memory);
  return buffer;
}

static gboolean
check_size (gsize size, GError **error)
{
  return size > 0 || gst_cuda_ops_handover_refuse (error, "A buffer needs a size above 0.");
}

static GstBuffer *
buffer_new (gint device_id, GstCudaOpsPlacement placement, gsize size, GError **error)
{
  g_autoptr (GstCudaOpsDevice) device = gst_cuda_ops_device_get (device_id, error);
  g_autoptr (GstCudaOpsAllocator) allocator = NULL;

  if (!device || !check_size (size, error))
    return NULL;

  allocator = gst_cuda_ops_allocator_new (device);
  return buffer_around (placement == GST_CUDA_OPS_PLACEMENT_DEVICE
          ? gst_cuda_ops_allocator_alloc (allocator, GST_CUDA_OPS_BLOCK_DEVICE, size, error)
          : gst_cuda_ops_allocator_alloc_host (allocator, GST_CUDA_OPS_BLOCK_SYSTEM, size, error));
}

static gboolean
check_extent (GstCudaOpsDevice *device, gpointer pointer, gsize size, GError **error)
{
  GstCudaOpsAddress address = (guintptr) pointer, base;
  size_t extent;

  /* Memory from a pool or a mapping may have no one allocation to check against. */
  if (GST_CUDA_OPS_TRY (device, cuMemGetAddressRange_v2, &base, &extent, address) ==
          GST_CUDA_SUCCESS &&
      size > base + extent - address) {
    return gst_cuda_ops_handover_refuse (error,
        "%" G_GSIZE_FORMAT " bytes from %p run past the end of the allocation, which has only "
        "%llu left. Pass a smaller size.",
        size, pointer, base + extent - address);
  }
  return check_size (size, error);
}

static GstBuffer *
buffer_new_wrapped (gint device_id, gpointer pointer, gsize size, gpointer stream,
    gpointer user_data, GDestroyNotify notify, GError **error)
{
  g_autoptr (GstCudaOpsDevice) device = gst_cuda_ops_device_get (device_id, error);

  if (!device || !gst_cuda_ops_handover_check_pointer (device, pointer, error) ||
      !check_extent (device, pointer, size, error))
    return NULL;
  return buffer_around (
      gst_cuda_ops_handover_wrap (device, pointer, size, stream, user_data, notify, error));
}

static GstCudaOpsBlock *
device_block (GstBuffer *buffer, GstCudaOpsStream stream, gsize *offset, GError **error)
{
  GstCudaOpsBlock *block = NULL;

  if (gst_buffer_n_memory (buffer) == 1)
    block = gst_cuda_ops_memory_block (gst_buffer_peek_memory (buffer, 0), offset);
  if (block && block->kind == GST_CUDA_OPS_BLOCK_DEVICE && !block->device->owner)
    return gst_cuda_ops_handover_check_stream (block->device, stream, error) ? block : NULL;

  gst_cuda_ops_handover_refuse (error,
      block && block->kind == GST_CUDA_OPS_BLOCK_DEVICE
          ? "The buffer is in the context of GStreamer's CUDA elements, not in the primary one. "
            "Use gst_cuda_ops_sample_to_dlpack(), which copies it across."
          : "The buffer is not one piece of device memory. Set output-memory=device and "
            "backend=cuda on the element that makes it, or use gst_buffer_map().");
  return NULL;
}

/* Gives @buffer a copy of its memory, which is a read-only part of a larger one. */
static gboolean
copy_for_writing (GstBuffer *buffer, GstCudaOpsDevice *device, gpointer stream, GError **error)
{
  GstMemory *copy = gst_cuda_ops_handover_copy (
      gst_buffer_peek_memory (buffer, 0), device, device, stream, error);

  if (copy)
    gst_buffer_replace_all_memory (buffer, copy);
  return copy != NULL;
}

static gpointer
buffer_map_device (GstBuffer *buffer, GstMapFlags flags, gpointer stream, GError **error)
{
  gboolean write = (flags & GST_MAP_WRITE) != 0;
  gsize offset;
  GstCudaOpsBlock *block = device_block (buffer, stream, &offset, error);

  if (block && write && gst_buffer_is_writable (buffer) &&
      gst_buffer_peek_memory (buffer, 0)->parent)
    block = copy_for_writing (buffer, block->device, stream, error)
        ? device_block (buffer, stream, &offset, error)
        : NULL;
  if (!block)
    return NULL;
  if (write &&
      (!gst_buffer_is_writable (buffer) || !gst_buffer_is_all_memory_writable (buffer) ||
          GST_MEMORY_IS_READONLY (gst_buffer_peek_memory (buffer, 0)))) {
    gst_cuda_ops_handover_refuse (
        error, "The buffer is not writable: something else still uses it. Take another.");
    return NULL;
  }
  if (!gst_cuda_ops_block_acquire (
          block, &(GstCudaOpsAccess){ block->device, stream, write }, error))
    return NULL;
  return (gpointer) (guintptr) (block->address + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static gboolean
buffer_unmap_device (GstBuffer *buffer, GstMapFlags flags, gpointer stream, GError **error)
{
  GstCudaOpsBlock *block = device_block (buffer, stream, NULL, error);
  g_autoptr (GstCudaOpsFence) fence =
      block ? gst_cuda_ops_fence_new (block->device, stream, error) : NULL;

  if (fence)
    gst_cuda_ops_block_release (block, fence, (flags & GST_MAP_WRITE) != 0);
  return fence != NULL;
}

const GstCudaOpsApplication gst_cuda_ops_application = {
  .buffer_new = buffer_new,
  .buffer_new_wrapped = buffer_new_wrapped,
  .buffer_map_device = buffer_map_device,
  .buffer_unmap_device = buffer_unmap_device,
  .sample_to_dlpack = gst_cuda_ops_export_new,
  .buffer_new_from_dlpack = gst_cuda_ops_import_new,
};
