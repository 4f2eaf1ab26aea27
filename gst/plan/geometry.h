/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The size of the output, and where the picture of sink_0 lies in it. Private to this folder. */

#pragma once

#include "request.h"

G_BEGIN_DECLS

/* Along one axis, in the output's pixels. It is negative or too long where the picture is cropped.
 */
typedef struct {
  gdouble start, length;
} GstCudaOpsExtent;

typedef struct {
  GstCudaOpsExtent x, y;
} GstCudaOpsGeometry;

/* Fills in the size and the layout of @shape, unless they cannot be had from these inputs. */
gboolean gst_cuda_ops_geometry_shape (
    const GstCudaOpsRequest *request, GstCudaOpsShape *shape, GError **error);

GstCudaOpsGeometry gst_cuda_ops_geometry_of (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output);

/* Whether the pixels of a picture with @layout are those of @output. */
gboolean gst_cuda_ops_geometry_is_identity (
    const GstCudaOpsGeometry *self, const GstCudaOpsLayout *layout, const GstCudaOpsLayout *output);

G_END_DECLS
