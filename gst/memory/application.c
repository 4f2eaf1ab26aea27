/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "application.h"

#include "allocator.h"

static GstBuffer *
buffer_around (GstMemory *memory)
{
  GstBuffer *buffer = memory ? gst_buffer_new () : NULL;

  if (buffer)
    gst_buffer_append_memory (buffer, memory);
  return buffer;
}

G_GNUC_PRINTF (2, 3)
static gboolean
refuse (GError **error, const gchar *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (
      error, g_error_new_valist (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, format, args));
  va_end (args);
  return FALSE;
}

static GstBuffer *
buffer_new (gint device_id, GstCudaOpsPlacement placement, gsize size, GError **error)
{
  g_autoptr (GstCudaOpsDevice) device = gst_cuda_ops_device_get (device_id, error);
  g_autoptr (GstCudaOpsAllocator) allocator = NULL;

  if (!device || (size == 0 && !refuse (error, "A buffer needs a size above 0.")))
    return NULL;

  allocator = gst_cuda_ops_allocator_new (device);
  return buffer_around (placement == GST_CUDA_OPS_PLACEMENT_DEVICE
          ? gst_cuda_ops_allocator_alloc (allocator, GST_CUDA_OPS_BLOCK_DEVICE, size, error)
          : gst_cuda_ops_allocator_alloc_host (allocator, GST_CUDA_OPS_BLOCK_SYSTEM, size, error));
}

static gboolean
check_pointer (GstCudaOpsDevice *device, gpointer pointer, gsize size, GError **error)
{
  GstCudaOpsAddress address = (guintptr) pointer, base;
  unsigned type = 0;
  int owner = -1, result;
  size_t extent;

  result = GST_CUDA_OPS_TRY (
      device, cuPointerGetAttribute, &type, GST_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
  if (result != GST_CUDA_ERROR_INVALID_VALUE &&
      !gst_cuda_ops_driver_check (result, "cuPointerGetAttribute", error))
    return FALSE;
  if (type != GST_CU_MEMORYTYPE_DEVICE) {
    return refuse (error,
        "%p is a host pointer, not device memory. Use cudaMalloc(), or wrap host memory with "
        "gst_buffer_new_wrapped_full().",
        pointer);
  }

  if (!GST_CUDA_OPS_CALL (device, error, cuPointerGetAttribute, &owner,
          GST_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address))
    return FALSE;
  if (owner != device->id) {
    return refuse (error, "%p is memory of device %d, not of device %d. Pass that device's id.",
        pointer, owner, device->id);
  }

  /* Memory from a pool or a mapping may have no one allocation to check against. */
  if (GST_CUDA_OPS_TRY (device, cuMemGetAddressRange_v2, &base, &extent, address) ==
          GST_CUDA_SUCCESS &&
      size > base + extent - address) {
    return refuse (error,
        "%" G_GSIZE_FORMAT " bytes from %p run past the end of the allocation, which has only "
        "%llu left. Pass a smaller size.",
        size, pointer, base + extent - address);
  }
  return size > 0 || refuse (error, "A buffer needs a size above 0.");
}

static GstBuffer *
buffer_new_wrapped (gint device_id, gpointer pointer, gsize size, gpointer stream,
    gpointer user_data, GDestroyNotify notify, GError **error)
{
  g_autoptr (GstCudaOpsDevice) device = gst_cuda_ops_device_get (device_id, error);
  g_autoptr (GstCudaOpsAllocator) allocator = NULL;
  g_autoptr (GstCudaOpsFence) fence = NULL;
  GstCudaOpsBlock *block;

  if (!device || !check_pointer (device, pointer, size, error) ||
      !(fence = gst_cuda_ops_fence_new (device, stream, error)))
    return NULL;

  block = gst_cuda_ops_block_new_wrapped (device, (guintptr) pointer, size, user_data, notify);
  gst_cuda_ops_block_release (block, fence, TRUE);
  allocator = gst_cuda_ops_allocator_new (device);
  return buffer_around (gst_cuda_ops_allocator_wrap (allocator, block));
}

static GstCudaOpsBlock *
device_block (GstBuffer *buffer, gsize *offset, GError **error)
{
  GstCudaOpsBlock *block = NULL;

  if (gst_buffer_n_memory (buffer) == 1)
    block = gst_cuda_ops_memory_block (gst_buffer_peek_memory (buffer, 0), offset);
  if (block && block->kind == GST_CUDA_OPS_BLOCK_DEVICE && !block->device->owner)
    return block;

  refuse (error,
      block && block->kind == GST_CUDA_OPS_BLOCK_DEVICE
          ? "The buffer is in the context of GStreamer's CUDA elements, not in the primary one. "
            "Ask for video/x-raw(memory:CUDAMemory) and map that."
          : "The buffer is not one piece of device memory. Set output-memory=device and "
            "backend=cuda on the element that makes it, or use gst_buffer_map().");
  return NULL;
}

/* Gives @buffer a copy of its memory, which is a read-only part of a larger one. */
static gboolean
copy_for_writing (GstBuffer *buffer, gpointer stream, GError **error)
{
  GstMemory *part = gst_buffer_peek_memory (buffer, 0);
  gsize offset;
  GstCudaOpsBlock *from = gst_cuda_ops_memory_block (part, &offset);
  g_autoptr (GstMemory) copy = gst_cuda_ops_allocator_alloc (
      GST_CUDA_OPS_ALLOCATOR (part->allocator), GST_CUDA_OPS_BLOCK_DEVICE, part->size, error);
  GstCudaOpsBlock *to = copy ? gst_cuda_ops_memory_block (copy, NULL) : NULL;
  g_autoptr (GstCudaOpsFence) fence = NULL;

  if (!to || !gst_cuda_ops_block_acquire (from, from->device, stream, FALSE, error) ||
      !gst_cuda_ops_block_acquire (to, to->device, stream, TRUE, error) ||
      !GST_CUDA_OPS_CALL (to->device, error, cuMemcpyDtoDAsync_v2, to->address,
          from->address + offset, part->size, stream) ||
      !(fence = gst_cuda_ops_fence_new (to->device, stream, error)))
    return FALSE;

  gst_cuda_ops_block_release (from, fence, FALSE);
  gst_cuda_ops_block_release (to, fence, TRUE);
  gst_buffer_replace_all_memory (buffer, g_steal_pointer (&copy));
  return TRUE;
}

static gpointer
buffer_map_device (GstBuffer *buffer, GstMapFlags flags, gpointer stream, GError **error)
{
  gboolean write = (flags & GST_MAP_WRITE) != 0;
  gsize offset;
  GstCudaOpsBlock *block = device_block (buffer, &offset, error);

  if (block && write && gst_buffer_is_writable (buffer) &&
      gst_buffer_peek_memory (buffer, 0)->parent)
    block = copy_for_writing (buffer, stream, error) ? device_block (buffer, &offset, error) : NULL;
  if (!block)
    return NULL;
  if (write &&
      (!gst_buffer_is_writable (buffer) || !gst_buffer_is_all_memory_writable (buffer) ||
          GST_MEMORY_IS_READONLY (gst_buffer_peek_memory (buffer, 0)))) {
    refuse (error, "The buffer is not writable: something else still uses it. Take another.");
    return NULL;
  }
  if (!gst_cuda_ops_block_acquire (block, block->device, stream, write, error))
    return NULL;
  return (gpointer) (guintptr) (block->address + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static gboolean
buffer_unmap_device (GstBuffer *buffer, GstMapFlags flags, gpointer stream, GError **error)
{
  GstCudaOpsBlock *block = device_block (buffer, NULL, error);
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
};
