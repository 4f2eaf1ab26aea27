/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reductions of a run of samples, in the order of kernels/sections.h. */

#pragma once

#include "interpreter.h"

G_BEGIN_DECLS

/* Stores the totals from @first up to @end, which count each row of each section of @run. Threads
 * may do so side by side. */
void gst_cuda_ops_reduce_sections (const GstCudaOpsEvaluation *evaluation,
    const GstCudaOpsSectionArguments *run, guint64 first, guint64 end);

G_END_DECLS
