/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the steps that are dot products: see dots.h. */

#pragma once

#include "dots.h"
#include "source-steps.h"

G_BEGIN_DECLS

/* The statement that computes the step at @index, which is one. */
void gst_cuda_ops_print_dot (GstCudaOpsPrinter *self, guint index, guint cell);

G_END_DECLS
