/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which pixels a value at another place comes from, and how those are blended. Private to this
 * folder. */

#pragma once

#include "graph.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_NEIGHBOURS 5

/* Along one axis. */
typedef struct {
  GstCudaOpsCoordinate pixels[GST_CUDA_OPS_MAX_NEIGHBOURS];
  guint n_pixels;
  guint fraction; /* of the way from the first to the second, or GST_CUDA_OPS_NO_STEP */
  guint conditions[GST_CUDA_OPS_MAX_NEIGHBOURS]; /* otherwise, under which a later one is taken */
} GstCudaOpsNeighbours;

/* Of the value @place, whose column and row are the steps @at. @on_gpu changes no bit: integers
 * then have both neighbours within the picture, which share an address, and a tile shares them. */
GstCudaOpsNeighbours gst_cuda_ops_find_neighbours (GstCudaOpsEmitter *emitter,
    const GstCudaOpsValue *place, const guint *at, GstCudaOpsAxis axis, gboolean on_gpu);

/* @steps has the value of each neighbour, by row. */
guint gst_cuda_ops_blend_neighbours (GstCudaOpsEmitter *emitter, const GstCudaOpsNeighbours *x,
    const GstCudaOpsNeighbours *y, guint steps[][GST_CUDA_OPS_MAX_NEIGHBOURS]);

G_END_DECLS
