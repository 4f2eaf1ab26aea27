/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The order in which a thread takes its steps. A stage has them column by column and channel by
 * channel, so all that a tall window has read would stay in registers until the last. Where that is
 * too much they go row by row: each step comes in the first round that has its rows. */

#pragma once

#include "vectorisation.h"

G_BEGIN_DECLS

typedef struct {
  guint count;
  guint of_steps[];
} GstCudaOpsRounds;

/* Free it with g_free(). */
GstCudaOpsRounds *gst_cuda_ops_rounds_new (const GstCudaOpsVectorisation *vectorisation);

G_END_DECLS
