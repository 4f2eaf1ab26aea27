/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A warp reads each pixel at a computed column and row, and so one at a time. It takes 32 bits
 * there, which serve the loads of all channels, or those of two columns. */

#pragma once

#include "gst/plan/stage.h"

G_BEGIN_DECLS

/* Whether the step @load can be taken from such a word. If so, @word is the load that gives that,
 * of the type uint32, and the sample is its @n_bits from @first_bit on. */
gboolean gst_cuda_ops_find_word (const GstCudaOpsStage *stage, const GstCudaOpsStep *load,
    GstCudaOpsStep *word, guint *first_bit, guint *n_bits);

G_END_DECLS
