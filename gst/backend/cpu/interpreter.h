/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a program over a range of a grid's blocks, on the calling thread. */

#pragma once

#include "cells.h"
#include "program.h"

G_BEGIN_DECLS

typedef struct {
  const GstCudaOpsBlockProgram *program;
  const GstCudaOpsRoutines *routines;
  const GstCudaOpsJob *job;
  const GstCudaOpsWindow *windows;
  GstCudaOpsGrid grid;
} GstCudaOpsEvaluation;

/* Each row is cut into this many blocks, of which the last may be short. */
static inline guint64
gst_cuda_ops_blocks_per_row (GstCudaOpsGrid grid)
{
  return (grid.columns + GST_CUDA_OPS_BLOCK - 1) / GST_CUDA_OPS_BLOCK;
}

/* Blocks are numbered row after row. The floating-point mode must be the default. */
void gst_cuda_ops_interpret (
    const GstCudaOpsEvaluation *evaluation, guint64 first_block, guint64 n_blocks);

G_END_DECLS
