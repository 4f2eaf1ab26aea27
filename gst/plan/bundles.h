/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stage that combines several filters, as a local variance or ssim does, would read a temporary
 * for each. A bundle has them all as its planes, for one channel. So they share their loads, and a
 * GPU can keep that one temporary in shared memory. Private to this folder. */

#pragma once

#include "graph.h"

G_BEGIN_DECLS

/* Replaces @roots with values in which each such stage is two for each channel, one straight after
 * the other. That of a result stays as it is if it has several channels. No bit changes. */
void gst_cuda_ops_bundle_filters (GstCudaOpsGraph *graph, GPtrArray *roots);

G_END_DECLS
