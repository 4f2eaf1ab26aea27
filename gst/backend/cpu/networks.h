/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Erosions and medians are networks of minima and maxima. One pass takes a span of samples through
 * all those that cover the same places, in a few sets of the processor's registers. It stores only
 * what others read, and what it has no register for. */

#pragma once

#include "families.h"
#include "routines.h"

G_BEGIN_DECLS

typedef struct {
  GArray *moves; /* GstCudaOpsMove; the value of each counts the inputs, and then the results */
  GArray *inputs; /* GstCudaOpsMember, with the shift of the pass's first place */
  GArray *results; /* the families that it stores */
  guint n_spills;
} GstCudaOpsNetwork;

/* For so many @members of @families, which compare samples of one type at as many places. They come
 * in their own order, and none waits for another by way of an outsider. */
GstCudaOpsNetwork gst_cuda_ops_network_of (
    const GstCudaOpsFamilies *families, const guint *members, guint count);
void gst_cuda_ops_network_clear (GstCudaOpsNetwork *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsNetwork, gst_cuda_ops_network_clear)

G_END_DECLS
