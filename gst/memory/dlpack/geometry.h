/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The type, shape and strides of the tensor that a sample holds. */

#pragma once

#include "abi.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsSampleType type;
  gint rank;
  gint64 shape[GST_CUDA_OPS_MAX_RANK];
  gint64 strides[GST_CUDA_OPS_MAX_RANK]; /* in elements */
  gsize offset; /* in the buffer, in bytes */
} GstCudaOpsTensorGeometry;

gboolean gst_cuda_ops_tensor_geometry_from_sample (
    GstCudaOpsTensorGeometry *self, GstSample *sample, GError **error);

/* How many of the outer axes have gaps within or between them. */
gint gst_cuda_ops_tensor_geometry_count_padded_axes (const GstCudaOpsTensorGeometry *self);

GstCudaOpsDlType gst_cuda_ops_dl_type (GstCudaOpsSampleType type);
gboolean gst_cuda_ops_dl_find_type (GstCudaOpsDlType wanted, GstCudaOpsSampleType *type);
gchar *gst_cuda_ops_dl_describe_type (GstCudaOpsDlType type);

G_END_DECLS
