/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The places that a lens reads are the same in every frame, and take the CPU longer to work out
 * than to load. So they become two temporaries, which are filled only when a parameter changes.
 * Private to this folder. */

#pragma once

#include "graph.h"

G_BEGIN_DECLS

/* Replaces each of @roots by a value that is the same. */
void gst_cuda_ops_keep_maps (GstCudaOpsGraph *graph, GPtrArray *roots);

G_END_DECLS
