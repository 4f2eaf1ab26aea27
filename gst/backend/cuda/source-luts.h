/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints a kernel's look-up tables: how a block fills them, and how a cell reads them. */

#pragma once

#include "source-steps.h"

G_BEGIN_DECLS

/* The struct Luts that fill_luts() of kernels/cells.cuh takes, if the stage has tables. */
void gst_cuda_ops_print_luts (GstCudaOpsPrinter *self);

/* The statement that takes the byte of the load at @index. */
void gst_cuda_ops_print_key (GstCudaOpsPrinter *self, guint index, guint cell);

/* The entry that stands for the step at @index. */
void gst_cuda_ops_print_entry (GstCudaOpsPrinter *self, guint index, guint cell);

G_END_DECLS
