/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "block.h"

#include <stdlib.h>
#include <sys/mman.h>

/* As the driver aligns its own allocations. */
#define ALIGNMENT ((gsize) 256)
#define HUGE_PAGE ((gsize) 2 << 20)

static GstCudaOpsBlock *
block_alloc (GstCudaOpsBlockKind kind, GstCudaOpsDevice *device, gsize capacity)
{
  GstCudaOpsBlock *self = g_new0 (GstCudaOpsBlock, 1);

  self->kind = kind;
  self->device = kind == GST_CUDA_OPS_BLOCK_SYSTEM ? NULL : gst_cuda_ops_device_ref (device);
  self->capacity = capacity;
  g_mutex_init (&self->lock);
  gst_cuda_ops_block_reuse (self, capacity);
  return self;
}

static gboolean
alloc_host (GstCudaOpsBlock *self, gboolean pinned, GError **error)
{
  gboolean huge = self->capacity >= 2 * HUGE_PAGE;
  void *host = NULL;

  if (pinned) {
    if (!GST_CUDA_OPS_CALL (self->device, error, cuMemHostAlloc, &host, self->capacity,
            GST_CU_MEMHOSTALLOC_PORTABLE | GST_CU_MEMHOSTALLOC_DEVICEMAP))
      return FALSE;
  } else if (posix_memalign (&host, huge ? HUGE_PAGE : ALIGNMENT, self->capacity) != 0) {
    g_set_error (error, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_NO_MEMORY,
        "Out of memory for %" G_GSIZE_FORMAT " bytes. Use smaller buffers or shorter queues.",
        self->capacity);
    return FALSE;
  } else if (huge) {
    madvise (host, self->capacity, MADV_HUGEPAGE);
  }

  self->host = host;
  self->host_is_pinned = pinned;
  return TRUE;
}

GstCudaOpsBlock *
gst_cuda_ops_block_new (
    GstCudaOpsBlockKind kind, GstCudaOpsDevice *device, gsize capacity, GError **error)
{
  GstCudaOpsBlock *self = block_alloc (kind, device, capacity);
  gboolean ok;

  if (kind == GST_CUDA_OPS_BLOCK_DEVICE) {
    ok = GST_CUDA_OPS_CALL (device, error, cuMemAlloc_v2, &self->address, capacity);
  } else if (kind == GST_CUDA_OPS_BLOCK_PINNED) {
    ok = alloc_host (self, TRUE, error) &&
        GST_CUDA_OPS_CALL (
            device, error, cuMemHostGetDevicePointer_v2, &self->address, self->host, 0);
  } else {
    ok = alloc_host (self, FALSE, error);
  }

  if (!ok)
    g_clear_pointer (&self, gst_cuda_ops_block_free);
  return self;
}

GstCudaOpsBlock *
gst_cuda_ops_block_new_wrapped (GstCudaOpsDevice *device, GstCudaOpsAddress address, gsize size,
    gpointer user_data, GDestroyNotify notify)
{
  GstCudaOpsBlock *self = block_alloc (GST_CUDA_OPS_BLOCK_DEVICE, device, size);

  self->address = address;
  self->wrapped = TRUE;
  self->user_data = user_data;
  self->notify = notify;
  return self;
}

static void
forget_fences (GstCudaOpsBlock *self)
{
  g_slist_free_full (g_steal_pointer (&self->readers), (GDestroyNotify) gst_cuda_ops_fence_unref);
  g_clear_pointer (&self->written, gst_cuda_ops_fence_unref);
}

void
gst_cuda_ops_block_free (GstCudaOpsBlock *self)
{
  if (self->written)
    gst_cuda_ops_fence_wait (self->written, NULL);
  for (GSList *reader = self->readers; reader; reader = reader->next)
    gst_cuda_ops_fence_wait (reader->data, NULL);
  forget_fences (self);

  if (self->host_is_pinned)
    GST_CUDA_OPS_RELEASE (self->device, cuMemFreeHost, self->host);
  else
    free (self->host);

  if (self->notify)
    self->notify (self->user_data);
  if (self->kind == GST_CUDA_OPS_BLOCK_DEVICE && self->address && !self->wrapped)
    GST_CUDA_OPS_RELEASE (self->device, cuMemFree_v2, self->address);

  g_clear_pointer (&self->device, gst_cuda_ops_device_unref);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
gst_cuda_ops_block_reuse (GstCudaOpsBlock *self, gsize size)
{
  self->size = size;
  self->host_is_stale = TRUE;
  self->device_is_stale = FALSE;
  self->was_zeroed_for = self->zeroed_for;
  self->zeroed_for = 0;
}

gboolean
gst_cuda_ops_block_needs_zeroing (GstCudaOpsBlock *self, guint key)
{
  const gboolean needs = self->was_zeroed_for != key;

  self->was_zeroed_for = 0;
  self->zeroed_for = key;
  return needs;
}

static gboolean
download (GstCudaOpsBlock *self, GError **error)
{
  GstCudaOpsDevice *device = self->device;
  g_autoptr (GstCudaOpsFence) fence = NULL;

  if (!self->host && !(gst_cuda_ops_device_pins_memory (device) && alloc_host (self, TRUE, NULL)) &&
      !alloc_host (self, FALSE, error))
    return FALSE;

  return GST_CUDA_OPS_CALL (device, error, cuMemcpyDtoHAsync_v2, self->host, self->address,
             self->size, device->transfers) &&
      (fence = gst_cuda_ops_fence_new (device, device->transfers, error)) &&
      gst_cuda_ops_fence_wait (fence, error);
}

guint8 *
gst_cuda_ops_block_map (GstCudaOpsBlock *self, gboolean write, gsize *downloaded, GError **error)
{
  g_autoptr (GMutexLocker) locker = NULL;

  if (write)
    g_atomic_int_set (&self->zeroed_for, 0);
  if (self->kind != GST_CUDA_OPS_BLOCK_DEVICE)
    return self->host;

  /* On the host, so that the stream for transfers, which all elements share, is never held up. */
  locker = g_mutex_locker_new (&self->lock);
  if (self->written && !gst_cuda_ops_fence_wait (self->written, error))
    return NULL;

  if (self->host_is_stale) {
    if (!download (self, error))
      return NULL;
    *downloaded += self->size;
    self->host_is_stale = FALSE;
  }
  self->device_is_stale |= write;
  return self->host;
}

static gboolean
order (GstCudaOpsBlock *self, GstCudaOpsDevice *device, GstCudaOpsStream stream, gboolean write,
    GError **error)
{
  for (GSList *reader = self->readers; write && reader; reader = reader->next) {
    if (!gst_cuda_ops_fence_order (reader->data, device, stream, error))
      return FALSE;
  }
  return !self->written || gst_cuda_ops_fence_order (self->written, device, stream, error);
}

static gboolean
upload (GstCudaOpsBlock *self, GError **error)
{
  GstCudaOpsDevice *device = self->device;
  GstCudaOpsFence *fence;

  if (!order (self, device, device->transfers, TRUE, error) ||
      !GST_CUDA_OPS_CALL (device, error, cuMemcpyHtoDAsync_v2, self->address, self->host,
          self->size, device->transfers) ||
      !(fence = gst_cuda_ops_fence_new (device, device->transfers, error)))
    return FALSE;

  forget_fences (self);
  self->written = fence;
  self->device_is_stale = FALSE;
  return TRUE;
}

gboolean
gst_cuda_ops_block_acquire (GstCudaOpsBlock *self, const GstCudaOpsAccess *access, GError **error)
{
  gboolean ok;

  if (access->write)
    g_atomic_int_set (&self->zeroed_for, 0);
  g_mutex_lock (&self->lock);
  ok = (!self->device_is_stale || upload (self, error)) &&
      order (self, access->device, access->stream, access->write, error);
  if (ok && self->written && access->own_stream)
    gst_cuda_ops_fence_note_follower (self->written, access->stream);
  g_mutex_unlock (&self->lock);
  return ok;
}

/* Memory that is read again and again, and never written, must not collect fences. */
static void
forget_finished_readers (GstCudaOpsBlock *self)
{
  for (GSList *reader = self->readers, *next; reader; reader = next) {
    gboolean passed;

    next = reader->next;
    if (!gst_cuda_ops_fence_poll (reader->data, &passed, NULL) || passed) {
      gst_cuda_ops_fence_unref (reader->data);
      self->readers = g_slist_delete_link (self->readers, reader);
    }
  }
}

void
gst_cuda_ops_block_release (GstCudaOpsBlock *self, GstCudaOpsFence *fence, gboolean write)
{
  g_mutex_lock (&self->lock);
  if (write) {
    forget_fences (self);
    self->written = gst_cuda_ops_fence_ref (fence);
    self->host_is_stale = TRUE;
  } else {
    forget_finished_readers (self);
    self->readers = g_slist_prepend (self->readers, gst_cuda_ops_fence_ref (fence));
  }
  g_mutex_unlock (&self->lock);
}

void
gst_cuda_ops_block_release_late (GstCudaOpsBlock *self, GstCudaOpsFence *fence)
{
  g_mutex_lock (&self->lock);
  forget_finished_readers (self);
  if (self->written)
    self->readers = g_slist_prepend (self->readers, self->written);
  self->written = gst_cuda_ops_fence_ref (fence);
  self->host_is_stale = TRUE;
  g_mutex_unlock (&self->lock);
}
