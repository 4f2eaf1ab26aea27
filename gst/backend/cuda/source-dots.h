/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the steps that are dot products: see dots.h. */

#pragma once

#include "dots.h"
#include "rounds.h"
#include "source-steps.h"

G_BEGIN_DECLS

/* What is due in @round of the step at @index, which is one. */
void gst_cuda_ops_print_dot (
    GstCudaOpsPrinter *self, guint index, guint cell, const GstCudaOpsRounds *rounds, guint round);

G_END_DECLS
