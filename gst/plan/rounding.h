/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rounding keeps the order of numbers. So a temporary that reaches an output of bytes only by way
 * of shifts, extremes and choices can be bytes itself, as the blur in erode(blur(a, 1), 2). Private
 * to this folder. */

#pragma once

#include "graph.h"

G_BEGIN_DECLS

/* Replaces @roots by values that are the same once they are stored as uint8. */
void gst_cuda_ops_round_early (GstCudaOpsGraph *graph, GPtrArray *roots);

G_END_DECLS
