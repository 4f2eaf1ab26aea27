/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The windows of a tile overlap. Where the order of their terms changes no bit, as in an extreme or
 * an exact sum, they are cut at a common term and folded outwards from there. They then share their
 * partial results, and each takes three operators however long it is (van Herk, 1992). */

#pragma once

#include "emitter.h"
#include "graph.h"

G_BEGIN_DECLS

/* The terms of @value in their order, or NULL unless it is such a window or the start of one. */
GPtrArray *gst_cuda_ops_unordered_terms (
    const GstCudaOpsValue *value, const GstCudaOpsBuffers *buffers);

/* @cuts is the set of steps at which the windows of this stage have been cut. */
guint gst_cuda_ops_emit_window (GstCudaOpsEmitter *emitter, GHashTable *cuts, GstCudaOpsOp op,
    const guint *terms, guint n_terms);

G_END_DECLS
