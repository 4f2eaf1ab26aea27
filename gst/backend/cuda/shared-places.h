/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The places that a lens reads are the same in all layers of a launch. A thread then works them out
 * once, and takes several layers in turn. */

#pragma once

#include "vectorisation.h"

G_BEGIN_DECLS

/* Where that pays, it sets @self->shared, and may lower the cells for the registers' sake. */
void gst_cuda_ops_share_places (GstCudaOpsVectorisation *self);

/* The depth of a grid for so many @layers, of which each has work for @threads. */
guint gst_cuda_ops_depth_for_shared_places (guint layers, guint64 threads);

G_END_DECLS
