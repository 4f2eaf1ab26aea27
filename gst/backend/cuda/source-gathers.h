/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the loads that share in no read, and what leads to and from those at computed places. A
 * place that the plan has limited needs no clamp, and its neighbours share its address. */

#pragma once

#include "source-steps.h"

G_BEGIN_DECLS

/* The step at @index, which is whole, as an Index. */
void gst_cuda_ops_print_index (GstCudaOpsPrinter *self, guint index, guint cell);

/* The expression that reads @size bytes from @offset in the column of @load. */
void gst_cuda_ops_print_gather (
    GstCudaOpsPrinter *self, const GstCudaOpsStep *load, guint cell, guint size, guint offset);

/* Prints @step if it rounds a place down or blends two gathered samples, which have shorter ways.
 */
gboolean gst_cuda_ops_print_interpolation (
    GstCudaOpsPrinter *self, const GstCudaOpsStep *step, guint cell);

G_END_DECLS
