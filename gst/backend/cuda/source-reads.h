/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the reads of a thread, each in the cheapest form that keeps it within its row. */

#pragma once

#include "source-steps.h"

G_BEGIN_DECLS

/* As gst_cuda_ops_vectorisation_is_inside(), for the variant that is being printed. */
gboolean gst_cuda_ops_is_inside (const GstCudaOpsPrinter *self, const GstCudaOpsView *view,
    guint64 cell_bytes, gint64 start, guint size);

/* They all come before the steps, so that they are in flight together. */
void gst_cuda_ops_print_reads (GstCudaOpsPrinter *self);

G_END_DECLS
