/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the steps that two cells share. In the source, p<step>_<cell> has that cell's value, and
 * above it that of the cell half a thread further on. */

#pragma once

#include "source-steps.h"

G_BEGIN_DECLS

/* The statement that computes the step at @index for @cell and its partner. */
void gst_cuda_ops_print_pair (GstCudaOpsPrinter *self, guint index, guint cell);

/* The statement that gives @cell the step at @index, if pairs have not done away with it. */
void gst_cuda_ops_print_single (GstCudaOpsPrinter *self, guint index, guint cell);

/* The bits of such a step, as a sample. */
void gst_cuda_ops_print_half (GstCudaOpsPrinter *self, guint index, guint cell);

G_END_DECLS
