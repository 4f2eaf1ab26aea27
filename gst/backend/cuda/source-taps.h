/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the loads that resize. Those for the channels of one pixel share a call, and its reads. */

#pragma once

#include "source-steps.h"

G_BEGIN_DECLS

/* The statements that compute the step at @index. Earlier steps have been printed. */
void gst_cuda_ops_print_resampling (GstCudaOpsPrinter *self, guint index, guint cell);

G_END_DECLS
