/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU and a context on it. Everything that lives in the context holds a reference. */

#pragma once

#include <glib-object.h>

#include "driver.h"

G_BEGIN_DECLS

/* How data in host memory reaches a kernel. Between elements it stays in device memory. */
typedef enum {
  GST_CUDA_OPS_POLICY_DISCRETE, /* pinned and mapped, across the link */
  GST_CUDA_OPS_POLICY_SYSTEM, /* any pointer as it is */
  GST_CUDA_OPS_POLICY_MAPPED, /* pinned and mapped, in memory that CPU and GPU share */
  GST_CUDA_OPS_POLICY_COPY, /* copies, because pinned memory is uncached for the CPU */
} GstCudaOpsPolicy;

typedef struct {
  gint id;
  int handle;
  GstCudaOpsContext context;
  GstCudaOpsStream transfers; /* for memory that is mapped outside any element */
  GAsyncQueue *spare_events; /* of fences that are gone: making one costs as much as recording it */
  GstCudaOpsPolicy policy;
  gboolean integrated; /* part of the processor, as on a Jetson */
  gboolean on_pcie; /* neither part of the processor nor on NVLink */
  guint capability; /* 87 for sm_87 */
  gchar name[128];

  GObject *owner; /* of a context that is not ours */
  gint ref_count;
} GstCudaOpsDevice;

/* The device with @id, or the first if that is -1, in its primary context. */
GstCudaOpsDevice *gst_cuda_ops_device_get (gint id, GError **error);

/* The device with @id in @context, which lasts as long as @owner. */
GstCudaOpsDevice *gst_cuda_ops_device_get_in_context (
    gint id, GstCudaOpsContext context, GObject *owner, GError **error);

GstCudaOpsDevice *gst_cuda_ops_device_ref (GstCudaOpsDevice *self);
void gst_cuda_ops_device_unref (GstCudaOpsDevice *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsDevice, gst_cuda_ops_device_unref)

static inline gboolean
gst_cuda_ops_device_pins_memory (const GstCudaOpsDevice *self)
{
  return self->policy == GST_CUDA_OPS_POLICY_DISCRETE || self->policy == GST_CUDA_OPS_POLICY_MAPPED;
}

/* Whether work on @stream, which is an application's, would now be drawn into a CUDA graph. */
gboolean gst_cuda_ops_device_is_capturing (const GstCudaOpsDevice *self, GstCudaOpsStream stream);

/* The first prepares the thread for a call, and gives a CUresult. If that is success, the second
 * restores the thread's own context and @capture_mode, and passes @result on. */
int gst_cuda_ops_device_enter (const GstCudaOpsDevice *self, int *capture_mode);
int gst_cuda_ops_device_leave (int capture_mode, int result);

/* Makes a driver call in the context of @device, on any thread, and gives its CUresult. */
#define GST_CUDA_OPS_TRY(device, symbol, ...) \
  ({ \
    int capture_mode_; \
    gst_cuda_ops_device_enter (device, &capture_mode_) \
        ?: gst_cuda_ops_device_leave (capture_mode_, gst_cuda_ops_driver.symbol (__VA_ARGS__)); \
  })

/* The same, but gives TRUE or sets @error. */
#define GST_CUDA_OPS_CALL(device, error, symbol, ...) \
  gst_cuda_ops_driver_check (GST_CUDA_OPS_TRY (device, symbol, __VA_ARGS__), #symbol, error)

/* For a call that gives something up, where a failure leaves nothing more to do. */
#define GST_CUDA_OPS_RELEASE(device, symbol, ...) \
  ((void) GST_CUDA_OPS_TRY (device, symbol, __VA_ARGS__))

G_END_DECLS
