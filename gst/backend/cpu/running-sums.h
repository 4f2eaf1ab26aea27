/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sum of bytes down the columns is exact. So it is that of the row before, less the row that
 * leaves and plus the one that enters. */

#pragma once

#include "cells.h"
#include "program.h"

G_BEGIN_DECLS

/* Numbers the chains of @program that are long sums of that kind. */
void gst_cuda_ops_find_running_sums (GstCudaOpsBlockProgram *program);

/* What one thread keeps of them, for each block of a row of so many @columns. */
typedef struct _GstCudaOpsRunningSums GstCudaOpsRunningSums;

GstCudaOpsRunningSums *gst_cuda_ops_running_sums_new (
    const GstCudaOpsBlockProgram *program, guint64 columns);
void gst_cuda_ops_running_sums_free (GstCudaOpsRunningSums *self);

/* Does what the routine of @chain does with its @terms, in the block of @cells. */
void gst_cuda_ops_running_sums_add (GstCudaOpsRunningSums *self, const GstCudaOpsCells *cells,
    const GstCudaOpsInstruction *chain, const GstCudaOpsChainTerm *terms, gpointer target);

G_END_DECLS
