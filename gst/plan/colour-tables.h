/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU pays for each read at a scattered place, and hardly for its size. So it looks colours up in
 * a copy of their table that has a fourth channel, where an entry is one aligned read. Private to
 * this folder. */

#pragma once

#include "graph.h"

G_BEGIN_DECLS

/* Whether @value reads a table whose entries are three floats, as those of a look are. */
gboolean gst_cuda_ops_is_table_of_colours (
    const GstCudaOpsBuffers *buffers, const GstCudaOpsValue *value);

/* Replaces each of @roots by a value that is the same, and reads such copies. */
void gst_cuda_ops_pad_tables (GstCudaOpsGraph *graph, GPtrArray *roots);

G_END_DECLS
