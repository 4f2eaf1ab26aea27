/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads an input that the formula uses as a table: its first frame, or all of its samples. */

#pragma once

#include "unpack.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_TABLE_BYTES ((gsize) 64 << 20)

/* Uses up what has arrived. READY once @input has its table. A new stream replaces that when it has
 * been read in full. */
GstCudaOpsStatus gst_cuda_ops_table_read (
    GstCudaOpsInput *input, const GstCudaOpsUnpacking *context, GError **error);

G_END_DECLS
