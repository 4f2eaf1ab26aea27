/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The size of the output, and where the picture of sink_0 lies in it. */

#pragma once

#include "request.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsExtent x, y; /* in the output */
  GstVideoOrientationMethod orientation; /* of the output */
  GstCudaOpsFilter filter;
  gboolean any_size; /* as in a request */

  /* Each item of a job has a region, whose place comes with it. The extents are then those of
   * sink_0 at its own size. */
  gboolean by_region;
  gboolean has_bars; /* beside such a region */
} GstCudaOpsGeometry;

/* From the output's axes to those of a stored picture: first the swap, then the flips. */
typedef struct {
  gboolean swaps, flips_x, flips_y;
} GstCudaOpsTurn;

/* Fills in the sizes and the layout of @shape, unless they cannot be had from these inputs. */
gboolean gst_cuda_ops_geometry_shape (
    const GstCudaOpsRequest *request, GstCudaOpsShape *shape, GError **error);

GstCudaOpsGeometry gst_cuda_ops_geometry_of (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output);

/* Video leaves as sink_0 lies, and all else upright. */
GstCudaOpsTurn gst_cuda_ops_geometry_turn (
    const GstCudaOpsGeometry *self, const GstCudaOpsLayout *layout);

/* Whether a picture with @layout has the pixels of @output, once it is turned. */
gboolean gst_cuda_ops_geometry_keeps_size (
    const GstCudaOpsGeometry *self, const GstCudaOpsLayout *layout, const GstCudaOpsLayout *output);

/* Whether it has them as it lies. */
gboolean gst_cuda_ops_geometry_is_identity (
    const GstCudaOpsGeometry *self, const GstCudaOpsLayout *layout, const GstCudaOpsLayout *output);

/* Fails if the formula reads an input both resized and beside the output's pixel, which would lay
 * two scales of it over each other. */
gboolean gst_cuda_ops_geometry_check_neighbours (const GstCudaOpsGeometry *self,
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, GError **error);

G_END_DECLS
