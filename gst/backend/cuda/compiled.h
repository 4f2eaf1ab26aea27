/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel that has been compiled from its source, and loaded onto a device. */

#pragma once

#include "launch.h"

G_BEGIN_DECLS

/* All zeros has none. */
typedef struct {
  GstCudaOpsDevice *device;
  GstCudaOpsModule module;
  GstCudaOpsFunction function;
} GstCudaOpsCompiled;

gboolean gst_cuda_ops_compiled_load (
    GstCudaOpsCompiled *self, const GstCudaOpsQueue *queue, const gchar *source, GError **error);

void gst_cuda_ops_compiled_clear (GstCudaOpsCompiled *self);

G_END_DECLS
