/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stages of a chain of filters take turns, a row each, so that a temporary is read while it is
 * in the cache. It then needs only a ring of a few rows. Each thread takes a strip of the frame
 * through all the stages, and works out again the rows that it shares with its neighbours. */

#pragma once

#include "gst/plan/plan.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_STRIP_STAGES 16

typedef struct {
  guint n_stages; /* 1 if the first runs by itself */
  /* By stage, how many rows of cells before a strip it starts, and how far it runs ahead. */
  guint lags[GST_CUDA_OPS_MAX_STRIP_STAGES], leads[GST_CUDA_OPS_MAX_STRIP_STAGES];
  guint rings[GST_CUDA_OPS_MAX_BUFFERS]; /* by buffer, in its own rows; 0 for a whole frame */
  guint overlap; /* the most rows of cells that a stage has beyond a strip */
} GstCudaOpsStrips;

/* For the stages of @plan from @first on. */
GstCudaOpsStrips gst_cuda_ops_find_strips (const GstCudaOpsPlan *plan, guint first);

G_END_DECLS
