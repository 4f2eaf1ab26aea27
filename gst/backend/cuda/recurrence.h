/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stages whose state leads from one job to the next, and which can still take several jobs in one
 * launch: each thread then works on its cells for one job after another. */

#pragma once

#include "gst/plan/plan.h"
#include "vectorisation.h"

G_BEGIN_DECLS

/* A bit for each state that the stage of @vectorisation writes, if it is such a one in @plan. Or
 * else 0. */
guint64 gst_cuda_ops_find_recurrence (
    const GstCudaOpsVectorisation *vectorisation, const GstCudaOpsPlan *plan);

G_END_DECLS
