/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export.h"

#include <string.h>

#include "geometry.h"
#include "gst/memory/handover.h"
#include "gst/memory/region.h"

#define STREAM_PER_THREAD 2

/* If so many fences fail, the GPU has faulted and no longer touches memory. */
#define MAX_FENCE_ATTEMPTS 4

/* DLPack asks for this much. */
#define ALIGNMENT_MASK 255

typedef struct {
  GstCudaOpsDlManaged managed;
  GstCudaOpsTensorGeometry geometry;
  gboolean write;

  GstSample *sample; /* NULL for a copy. Its buffer must not go back to a pool. */
  GstMemory *memory;
  GstMapInfo map; /* on the host */
  GstCudaOpsDevice *device; /* on the device, once the stream has been handed the memory */
  GstCudaOpsStream stream;

  GDestroyNotify notify;
  gpointer user_data;
} Export;

/* Tensors that were deleted while their stream was being captured. The next deletion retries. */
G_LOCK_DEFINE_STATIC (postponed);
static GSList *postponed;

/* Makes the memory's next user wait for the stream. FALSE if that must be tried again later.
 *
 * This may run on any thread, so a capture may begin or end between any two of its calls. A fence
 * that falls inside one does no harm while nothing waits for it, and cannot be polled afterwards.
 */
static gboolean
hand_back (Export *self)
{
  for (guint i = 0; i < MAX_FENCE_ATTEMPTS; i++) {
    g_autoptr (GstCudaOpsFence) fence = NULL;
    gboolean passed;

    if (gst_cuda_ops_device_is_capturing (self->device, self->stream))
      return FALSE;
    fence = gst_cuda_ops_fence_new (self->device, self->stream, NULL);
    if (gst_cuda_ops_device_is_capturing (self->device, self->stream))
      return FALSE;
    if (fence && gst_cuda_ops_fence_poll (fence, &passed, NULL)) {
      gst_cuda_ops_handover_end (self->memory, self->device, fence, self->write, NULL);
      break;
    }
  }
  return TRUE;
}

static void
export_free (Export *self)
{
  if (self->device && !hand_back (self)) {
    G_LOCK (postponed);
    postponed = g_slist_prepend (postponed, self);
    G_UNLOCK (postponed);
    return;
  }

  if (self->map.memory)
    gst_memory_unmap (self->memory, &self->map);
  if (self->notify)
    self->notify (self->user_data);
  g_clear_pointer (&self->memory, gst_memory_unref);
  g_clear_pointer (&self->sample, gst_sample_unref);
  g_clear_pointer (&self->device, gst_cuda_ops_device_unref);
  g_free (self);
}

static void
delete_tensor (GstCudaOpsDlManaged *managed)
{
  GSList *exports;

  G_LOCK (postponed);
  exports = g_slist_prepend (g_steal_pointer (&postponed), managed->context);
  G_UNLOCK (postponed);
  g_slist_free_full (exports, (GDestroyNotify) export_free);
}

static GstMemory *
only_memory (GstSample *sample)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);

  return gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;
}

static gboolean
is_on_device (GstSample *sample)
{
  return only_memory (sample) && gst_cuda_ops_handover_is_possible (only_memory (sample));
}

/* Whether nothing sees the memory but through @sample. gst_buffer_is_writable() would also count
 * the references to the sample, of which appsink keeps one. */
static gboolean
is_unshared (GstSample *sample)
{
  GstMemory *memory = only_memory (sample);

  if (GST_MINI_OBJECT_REFCOUNT_VALUE (gst_sample_get_buffer (sample)) > 1 ||
      !gst_memory_lock (memory, GST_LOCK_FLAG_READWRITE))
    return FALSE;
  gst_memory_unlock (memory, GST_LOCK_FLAG_READWRITE);
  return TRUE;
}

/* Why the tensor cannot be the sample's own memory, or NULL. @home is NULL for one on the host. */
static const gchar *
reason_to_copy (GstSample *sample, const GstCudaOpsDevice *home, gboolean write)
{
  if (!only_memory (sample))
    return "its buffer is in several pieces";
  if (!home && is_on_device (sample))
    return "it is on the device";
  if (home && home->owner)
    return "it is in the context of GStreamer's CUDA elements";
  if (write && !is_unshared (sample))
    return "something else still uses its buffer, such as a tee or the sink's last-sample";
  return NULL;
}

static GstMemory *
alloc_on_host (gsize size)
{
  return gst_allocator_alloc (NULL, size, &(GstAllocationParams){ .align = ALIGNMENT_MASK });
}

static GstMemory *
copy_to_host (GstBuffer *buffer, GError **error)
{
  gsize size = gst_buffer_get_size (buffer), copied;
  g_autoptr (GstMemory) copy = alloc_on_host (size);
  GstMapInfo map;

  if (!gst_cuda_ops_map_memory (copy, &map, GST_MAP_WRITE, error))
    return NULL;
  copied = gst_buffer_extract (buffer, 0, map.data, size);
  gst_memory_unmap (copy, &map);
  if (copied == size)
    return g_steal_pointer (&copy);

  g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
      "The sample's memory cannot be read. GST_DEBUG=2 shows why.");
  return NULL;
}

static gboolean
open_on_host (Export *self, GstSample *sample, GError **error)
{
  self->memory = self->sample ? gst_memory_ref (only_memory (sample))
                              : copy_to_host (gst_sample_get_buffer (sample), error);
  if (!self->memory ||
      !gst_cuda_ops_map_memory (
          self->memory, &self->map, self->write ? GST_MAP_READWRITE : GST_MAP_READ, error)) {
    self->map.memory = NULL;
    return FALSE;
  }
  self->managed.tensor.data = self->map.data + self->geometry.offset;
  self->managed.tensor.device = (GstCudaOpsDlDevice){ GST_CUDA_OPS_DL_CPU, 0 };
  return TRUE;
}

static gboolean
open_on_device (Export *self, GstMemory *memory, GstCudaOpsDevice *home, GstCudaOpsStream stream,
    GError **error)
{
  g_autoptr (GstCudaOpsDevice) primary =
      home->owner ? gst_cuda_ops_device_get (home->id, error) : gst_cuda_ops_device_ref (home);
  GstCudaOpsAddress address;

  if (!primary || !gst_cuda_ops_handover_check_stream (primary, stream, error))
    return FALSE;
  self->memory = self->sample ? gst_memory_ref (memory)
                              : gst_cuda_ops_handover_copy (memory, home, primary, stream, error);
  if (!self->memory ||
      !gst_cuda_ops_handover_begin (self->memory, primary, stream, self->write, &address, error))
    return FALSE;

  /* Another thread may delete the tensor. The legacy stream waits for every thread's own. */
  self->stream = GPOINTER_TO_SIZE (stream) == STREAM_PER_THREAD ? NULL : stream;
  self->device = g_steal_pointer (&primary);
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  self->managed.tensor.data = GSIZE_TO_POINTER (address + self->geometry.offset);
  self->managed.tensor.device = (GstCudaOpsDlDevice){ GST_CUDA_OPS_DL_CUDA, home->id };
  return TRUE;
}

static gboolean
refuse_to_copy (const gchar *reason, GError **error)
{
  return gst_cuda_ops_handover_refuse (
      error, "A tensor of this sample has to be a copy, because %s. Allow a copy.", reason);
}

/* Copies what lies at @from, from its @axis inwards, to @to. Only the last padded axis has rows. */
static gboolean
copy_rows (const Export *self, const GstCudaOpsTensorGeometry *padded, gint axis, guint8 *to,
    guint8 *from, GError **error)
{
  const gsize size = gst_cuda_ops_samples[padded->type].size, count = padded->shape[axis];
  const gsize to_step = self->geometry.strides[axis] * size,
              from_step = padded->strides[axis] * size;
  const gboolean has_rows = axis + 1 == gst_cuda_ops_tensor_geometry_count_padded_axes (padded);
  const GstCudaOpsCopy2D copy = {
    { .memory_type = GST_CU_MEMORYTYPE_DEVICE, .device = (guintptr) from, .pitch = from_step },
    { .memory_type = GST_CU_MEMORYTYPE_DEVICE, .device = (guintptr) to, .pitch = to_step }, to_step,
    count
  };

  if (has_rows && self->device)
    return GST_CUDA_OPS_CALL (
        self->device, error, cuMemcpy2DAsync_v2, (gconstpointer) &copy, self->stream);
  for (gsize i = 0; i < count; i++, to += to_step, from += from_step) {
    if (has_rows)
      memcpy (to, from, to_step);
    else if (!copy_rows (self, padded, axis + 1, to, from, error))
      return FALSE;
  }
  return TRUE;
}

/* Makes @self a copy of the tensor @padded, in the same place and with no gaps. */
static gboolean
open_dense (Export *self, const Export *padded, GError **error)
{
  GstCudaOpsTensorGeometry *geometry = &self->geometry;
  GstCudaOpsDlTensor *tensor = &self->managed.tensor;
  GstCudaOpsAddress address;
  gsize size = 1;

  for (gint i = geometry->rank; i-- > 0; size *= geometry->shape[i])
    geometry->strides[i] = (gint64) size;
  size *= gst_cuda_ops_samples[geometry->type].size;
  tensor->device = padded->managed.tensor.device;

  if (padded->device) {
    self->memory = gst_cuda_ops_handover_alloc (padded->memory, padded->device, size, error);
    if (!self->memory ||
        !gst_cuda_ops_handover_begin (
            self->memory, padded->device, padded->stream, TRUE, &address, error))
      return FALSE;
    self->device = gst_cuda_ops_device_ref (padded->device);
    self->stream = padded->stream;
    tensor->data = GSIZE_TO_POINTER (address); /* NOLINT(performance-no-int-to-ptr) */
  } else {
    self->memory = alloc_on_host (size);
    if (!gst_cuda_ops_map_memory (self->memory, &self->map, GST_MAP_READWRITE, error))
      return FALSE;
    tensor->data = self->map.data;
  }
  return copy_rows (self, &padded->geometry, 0, tensor->data, padded->managed.tensor.data, error);
}

static gboolean
export_open_dense (
    Export *self, GstSample *sample, GstCudaOpsTensorFlags flags, gpointer stream, GError **error)
{
  GstCudaOpsDlManaged *padded;
  gboolean ok;

  if (flags & GST_CUDA_OPS_TENSOR_NO_COPY)
    return refuse_to_copy ("its rows are padded", error);
  padded = gst_cuda_ops_export_new (
      sample, (flags & GST_CUDA_OPS_TENSOR_HOST) | GST_CUDA_OPS_TENSOR_READ_ONLY, stream, error);
  if (!padded)
    return FALSE;

  self->write = TRUE;
  self->managed.flags = GST_CUDA_OPS_DL_IS_COPIED;
  ok = open_dense (self, padded->context, error);
  padded->deleter (padded);
  return ok;
}

static gboolean
export_open (
    Export *self, GstSample *sample, GstCudaOpsTensorFlags flags, gpointer stream, GError **error)
{
  g_autoptr (GstCudaOpsDevice) home = NULL;
  const gchar *reason;

  if (flags & GST_CUDA_OPS_TENSOR_DENSE &&
      gst_cuda_ops_tensor_geometry_count_padded_axes (&self->geometry) > 0)
    return export_open_dense (self, sample, flags, stream, error);
  if (is_on_device (sample) && !(flags & GST_CUDA_OPS_TENSOR_HOST) &&
      !(home = gst_cuda_ops_handover_home (only_memory (sample), error)))
    return FALSE;

  reason = flags & GST_CUDA_OPS_TENSOR_COPY ? "one was asked for"
                                            : reason_to_copy (sample, home, self->write);
  if (reason && flags & GST_CUDA_OPS_TENSOR_NO_COPY)
    return refuse_to_copy (reason, error);

  self->sample = reason ? NULL : gst_sample_ref (sample);
  self->managed.flags =
      (reason ? GST_CUDA_OPS_DL_IS_COPIED : 0) | (self->write ? 0 : GST_CUDA_OPS_DL_READ_ONLY);
  return home ? open_on_device (self, only_memory (sample), home, stream, error)
              : open_on_host (self, sample, error);
}

GstCudaOpsDlManaged *
gst_cuda_ops_export_new (
    GstSample *sample, GstCudaOpsTensorFlags flags, gpointer stream, GError **error)
{
  Export *self = g_new0 (Export, 1);
  GstCudaOpsDlTensor *tensor = &self->managed.tensor;

  self->write = !(flags & GST_CUDA_OPS_TENSOR_READ_ONLY);
  if (!gst_cuda_ops_tensor_geometry_from_sample (&self->geometry, sample, error) ||
      !export_open (self, sample, flags, stream, error)) {
    export_free (self);
    return NULL;
  }

  self->managed.major = GST_CUDA_OPS_DL_MAJOR;
  self->managed.context = self;
  self->managed.deleter = delete_tensor;
  tensor->rank = self->geometry.rank;
  tensor->type = gst_cuda_ops_dl_type (self->geometry.type);
  tensor->shape = self->geometry.shape;
  tensor->strides = self->geometry.strides;
  return &self->managed;
}

void
gst_cuda_ops_export_set_notify (
    GstCudaOpsDlManaged *managed, gpointer user_data, GDestroyNotify notify)
{
  Export *self = managed->context;

  self->user_data = user_data;
  self->notify = notify;
}

gboolean
gst_cuda_ops_export_locate (GstSample *sample, GstCudaOpsDlDevice *where, GError **error)
{
  g_autoptr (GstCudaOpsDevice) home = NULL;
  GstCudaOpsTensorGeometry geometry;

  if (!gst_cuda_ops_tensor_geometry_from_sample (&geometry, sample, error) ||
      (is_on_device (sample) && !(home = gst_cuda_ops_handover_home (only_memory (sample), error))))
    return FALSE;

  *where = home ? (GstCudaOpsDlDevice){ GST_CUDA_OPS_DL_CUDA, home->id }
                : (GstCudaOpsDlDevice){ GST_CUDA_OPS_DL_CPU, 0 };
  return TRUE;
}
