/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reductions of a stage's run, in the order of kernels/reductions.h, and their outcomes. */

#pragma once

#include "interpreter.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsTotals GstCudaOpsTotals;

/* @evaluation must outlive it. */
GstCudaOpsTotals *gst_cuda_ops_totals_new (const GstCudaOpsEvaluation *evaluation);
void gst_cuda_ops_totals_free (GstCudaOpsTotals *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsTotals, gst_cuda_ops_totals_free)

/* Takes in the groups from @first up to @end. Threads may do so at once, for different ones. Both
 * need the default floating-point mode. */
void gst_cuda_ops_totals_add_groups (GstCudaOpsTotals *self, guint64 first, guint64 end);

/* Once all groups are in, writes the evaluation's statistics. */
void gst_cuda_ops_totals_finish (GstCudaOpsTotals *self);

/* The sum of the @lanes of one group. */
gdouble gst_cuda_ops_fold_lanes (const gdouble *lanes);

G_END_DECLS
