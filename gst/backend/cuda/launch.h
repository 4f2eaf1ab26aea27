/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shape of a launch, and the launch. */

#pragma once

#include "gst/backend/backend.h"
#include "kernels/arguments.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsCopier GstCudaOpsCopier;

/* Where the kernels of one back end run. */
typedef struct {
  GstCudaOpsDevice *device;
  GstCudaOpsStream stream;
  GstCudaOpsStats *stats;
  const GstCudaOpsSlicing *slicing;
  GstCudaOpsCopier *copier;
} GstCudaOpsQueue;

/* Marks the end of the work that is queued now. */
GstCudaOpsFence *gst_cuda_ops_queue_new_fence (const GstCudaOpsQueue *self, GError **error);

typedef struct {
  GstCudaOpsFunction function;
  gpointer argument;
  guint64 threads; /* that a row has work for */
  guint rows, layers;
  guint block_threads; /* 0 for the usual number */
  gboolean transposes; /* threads that are above each other read side by side */
  /* What each thread reads of host memory, or 0 if its speed is not that of the link. */
  guint host_bytes;
} GstCudaOpsLaunch;

gboolean gst_cuda_ops_launch (
    const GstCudaOpsQueue *queue, const GstCudaOpsLaunch *launch, GError **error);

static inline GstCudaOpsKernelEncoding
gst_cuda_ops_kernel_encoding (const GstCudaOpsEncoding *encoding)
{
  const gdouble full_scale = gst_cuda_ops_encoding_full_scale (encoding);

  return (GstCudaOpsKernelEncoding){ full_scale, 1 / full_scale,
    gst_cuda_ops_encoding_highest (encoding), encoding->swapped, encoding->shift };
}

G_END_DECLS
