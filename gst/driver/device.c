/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "device.h"

G_LOCK_DEFINE_STATIC (devices);
static GSList *devices;

int
gst_cuda_ops_device_enter (const GstCudaOpsDevice *self, int *capture_mode)
{
  int result = gst_cuda_ops_driver.cuCtxPushCurrent_v2 (self->context);

  /* While any thread captures a graph, the default mode makes every other thread's allocations and
   * waits fail, and the capture with them. None of our work is ever captured. */
  *capture_mode = GST_CU_STREAM_CAPTURE_MODE_RELAXED;
  if (result == GST_CUDA_SUCCESS)
    gst_cuda_ops_driver.cuThreadExchangeStreamCaptureMode (capture_mode);
  return result;
}

int
gst_cuda_ops_device_leave (int capture_mode, int result)
{
  GstCudaOpsContext context;

  /* The call's own result must stand: its caller may now own what it made. */
  gst_cuda_ops_driver.cuThreadExchangeStreamCaptureMode (&capture_mode);
  gst_cuda_ops_driver.cuCtxPopCurrent_v2 (&context);
  return result;
}

gboolean
gst_cuda_ops_device_is_capturing (const GstCudaOpsDevice *self, GstCudaOpsStream stream)
{
  int status = 0;

  /* The default stream gives this error while a stream that it would wait for is captured. */
  return GST_CUDA_OPS_TRY (self, cuStreamIsCapturing, stream, &status) ==
      GST_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
      status != 0;
}

static gboolean
read_attribute (const GstCudaOpsDevice *self, int attribute, int *value, GError **error)
{
  return GST_CUDA_OPS_DRIVER_CALL (error, cuDeviceGetAttribute, value, attribute, self->handle);
}

/* The order follows NVIDIA's "CUDA for Tegra". */
static gboolean
choose_policy (GstCudaOpsDevice *self, GError **error)
{
  static const gchar *const names[] = { "discrete", "system", "mapped", "copy" };
  const gchar *forced = g_getenv ("GST_CUDAOPS_MEMORY_POLICY");
  int integrated, pageable, registers, coherent;

  if (!read_attribute (self, GST_CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated, error) ||
      !read_attribute (self, GST_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &pageable, error) ||
      !read_attribute (self, GST_CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, &registers, error) ||
      !read_attribute (
          self, GST_CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED, &coherent, error))
    return FALSE;

  self->integrated = integrated;
  self->on_pcie = !integrated && !coherent;

  self->policy = !integrated ? GST_CUDA_OPS_POLICY_DISCRETE
      : pageable             ? GST_CUDA_OPS_POLICY_SYSTEM
      : registers            ? GST_CUDA_OPS_POLICY_MAPPED
                             : GST_CUDA_OPS_POLICY_COPY;
  if (!forced || !*forced)
    return TRUE;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    if (g_str_equal (forced, names[i]) && (i != GST_CUDA_OPS_POLICY_SYSTEM || pageable)) {
      self->policy = i;
      return TRUE;
    }
  }
  g_set_error (error, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_UNAVAILABLE,
      "%s cannot run with GST_CUDAOPS_MEMORY_POLICY=%s. Use discrete, mapped or copy, or system "
      "where the GPU can read pageable memory.",
      self->name, forced);
  return FALSE;
}

static gboolean
describe (GstCudaOpsDevice *self, GError **error)
{
  int count, major, minor;

  if (!GST_CUDA_OPS_DRIVER_CALL (error, cuDeviceGetCount, &count))
    return FALSE;
  if (self->id >= count) {
    g_set_error (error, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_UNAVAILABLE,
        "There is no CUDA device %d: the driver lists %d. Check cuda-device-id and "
        "CUDA_VISIBLE_DEVICES.",
        self->id, count);
    return FALSE;
  }

  if (!GST_CUDA_OPS_DRIVER_CALL (error, cuDeviceGet, &self->handle, self->id) ||
      !GST_CUDA_OPS_DRIVER_CALL (
          error, cuDeviceGetName, self->name, sizeof self->name, self->handle) ||
      !read_attribute (self, GST_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major, error) ||
      !read_attribute (self, GST_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor, error))
    return FALSE;
  self->capability = major * 10 + minor;
  return choose_policy (self, error);
}

static void
device_free (GstCudaOpsDevice *self)
{
  for (GstCudaOpsEvent event; (event = g_async_queue_try_pop (self->spare_events));)
    GST_CUDA_OPS_RELEASE (self, cuEventDestroy_v2, event);
  g_async_queue_unref (self->spare_events);
  if (self->transfers)
    GST_CUDA_OPS_RELEASE (self, cuStreamDestroy_v2, self->transfers);
  if (self->owner)
    g_object_unref (self->owner);
  else if (self->context)
    gst_cuda_ops_driver.cuDevicePrimaryCtxRelease (self->handle);
  g_free (self);
}

static GstCudaOpsDevice *
device_new (gint id, GstCudaOpsContext context, GObject *owner, GError **error)
{
  GstCudaOpsDevice *self = g_new (GstCudaOpsDevice, 1);

  *self = (GstCudaOpsDevice){ .id = id,
    .context = context,
    .spare_events = g_async_queue_new (),
    .owner = owner ? g_object_ref (owner) : NULL,
    .ref_count = 1 };
  if (describe (self, error) &&
      (context ||
          GST_CUDA_OPS_DRIVER_CALL (
              error, cuDevicePrimaryCtxRetain, &self->context, self->handle)) &&
      GST_CUDA_OPS_CALL (self, error, cuStreamCreate, &self->transfers, GST_CU_STREAM_NON_BLOCKING))
    return self;

  device_free (self);
  return NULL;
}

/* An application may hand the primary context to the pipeline, wrapped as any other. */
static gboolean
is_primary (gint id, GstCudaOpsContext context)
{
  GstCudaOpsContext primary;
  int handle, active;
  unsigned flags;

  /* Retaining one that is not active would create it. */
  if (!GST_CUDA_OPS_DRIVER_CALL (NULL, cuDeviceGet, &handle, id) ||
      !GST_CUDA_OPS_DRIVER_CALL (NULL, cuDevicePrimaryCtxGetState, handle, &flags, &active) ||
      !active || !GST_CUDA_OPS_DRIVER_CALL (NULL, cuDevicePrimaryCtxRetain, &primary, handle))
    return FALSE;
  gst_cuda_ops_driver.cuDevicePrimaryCtxRelease (handle);
  return primary == context;
}

GstCudaOpsDevice *
gst_cuda_ops_device_get_in_context (
    gint id, GstCudaOpsContext context, GObject *owner, GError **error)
{
  GstCudaOpsDevice *self = NULL;

  if (!gst_cuda_ops_driver_load (error))
    return NULL;
  if (context && is_primary (id, context)) {
    context = NULL;
    owner = NULL;
  }

  G_LOCK (devices);
  for (GSList *link = devices; link && !self; link = link->next) {
    GstCudaOpsDevice *device = link->data;

    if (context ? device->context == context : device->id == id && !device->owner)
      self = device;
  }
  if (self)
    gst_cuda_ops_device_ref (self);
  else if ((self = device_new (id, context, owner, error)))
    devices = g_slist_prepend (devices, self);
  G_UNLOCK (devices);
  return self;
}

GstCudaOpsDevice *
gst_cuda_ops_device_get (gint id, GError **error)
{
  return gst_cuda_ops_device_get_in_context (MAX (id, 0), NULL, NULL, error);
}

GstCudaOpsDevice *
gst_cuda_ops_device_ref (GstCudaOpsDevice *self)
{
  g_atomic_int_inc (&self->ref_count);
  return self;
}

void
gst_cuda_ops_device_unref (GstCudaOpsDevice *self)
{
  gint count;

  /* Only the last reference races with the list, whose lock is held while a context is made. */
  while ((count = g_atomic_int_get (&self->ref_count)) > 1) {
    if (g_atomic_int_compare_and_exchange (&self->ref_count, count, count - 1))
      return;
  }

  G_LOCK (devices);
  if (g_atomic_int_dec_and_test (&self->ref_count))
    devices = g_slist_remove (devices, self);
  else
    self = NULL;
  G_UNLOCK (devices);

  if (self)
    device_free (self);
}
