/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies within the device. Each takes the driver about as long as a launch, so those that come
 * together are one kernel. */

#pragma once

#include "compiled.h"

G_BEGIN_DECLS

/* With only a queue it is empty. */
struct _GstCudaOpsCopier {
  const GstCudaOpsQueue *queue;
  gboolean compiles; /* it may use NVRTC */
  GstCudaOpsCompiled kernel; /* loaded when it is first needed */
  GstCudaOpsCopyArguments waiting;
  guint n_waiting;
};

/* The copy is queued by the next flush at the latest, and as if after those before it. */
gboolean gst_cuda_ops_copier_add (GstCudaOpsCopier *self, GstCudaOpsCopy copy, GError **error);

/* Leaves none waiting, also if it fails. */
gboolean gst_cuda_ops_copier_flush (GstCudaOpsCopier *self, GError **error);

/* Its stream must be idle. */
void gst_cuda_ops_copier_clear (GstCudaOpsCopier *self);

G_END_DECLS
