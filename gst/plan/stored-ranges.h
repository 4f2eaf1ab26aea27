/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A temporary holds only what a stage has stored there. So later stages know its range, and spare
 * what only infinities and NaN would need, as in a division. */

#pragma once

#include "stage.h"

G_BEGIN_DECLS

/* Bounds more steps of @stages, which are in their order. */
void gst_cuda_ops_pass_on_ranges (GPtrArray *stages, const GstCudaOpsBuffers *buffers);

G_END_DECLS
