/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which steps of a stage a thread works out for two cells at once, in the halves of one register:
 * the extremes and sums of small whole numbers. Those are exact, so no bit changes. */

#pragma once

#include "vectorisation.h"

G_BEGIN_DECLS

/* Fills in the pairings of @self, or leaves them NULL where too little would be gained. It needs
 * the look-up tables and the cost, which it lowers. */
void gst_cuda_ops_find_pairs (GstCudaOpsVectorisation *self);

/* Whether a store to @view takes the step at @index straight from its pair. */
gboolean gst_cuda_ops_stores_pair (
    const GstCudaOpsVectorisation *self, const GstCudaOpsView *view, guint index);

G_END_DECLS
