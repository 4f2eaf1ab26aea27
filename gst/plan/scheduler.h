/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides where each value that is read at other places lives. Either it is worked out again
 * wherever it is needed, and then once for a whole tile of pixels, in registers. Or an earlier
 * stage stores it as a temporary. No choice changes a bit. Private to this folder. */

#pragma once

#include "graph.h"
#include "surface.h"

G_BEGIN_DECLS

/* Replaces each of @roots by a value that is the same, but has loops and temporaries where those
 * pay. Returns the tile for the cells of their own stage, which is a multiple of @cell. Only if
 * @request is for a GPU can that be larger, and then it has at most @most_columns. */
GstCudaOpsBlockSize gst_cuda_ops_schedule_values (GstCudaOpsGraph *graph, GPtrArray *roots,
    GstCudaOpsBlockSize cell, guint most_columns, const GstCudaOpsRequest *request);

/* The same for a stream of samples, which has loops but no tiles. */
void gst_cuda_ops_schedule_samples (
    GstCudaOpsGraph *graph, GPtrArray *roots, gboolean has_registers);

/* Makes temporaries of the values that are @stored, by id. */
void gst_cuda_ops_store_values (GstCudaOpsGraph *graph, GPtrArray *roots, const gboolean *stored);

G_END_DECLS
