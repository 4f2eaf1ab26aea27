/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The order in which the CPU runs the steps of a stage, and the registers that they share. Each
 * register holds one block of values. */

#pragma once

#include "gst/plan/stage.h"

G_BEGIN_DECLS

typedef struct {
  const GstCudaOpsStage *stage;
  guint *order; /* the steps; the first @n_steady are the same in every cell, and run once */
  guint n_steady;
  guint8 *level_args; /* by step: bit i says that argument i is the same all along a row */
  guint *registers; /* by step; none is that of one of its own arguments */
  guint n_registers;
} GstCudaOpsBlockProgram;

/* @stage must outlive it. */
GstCudaOpsBlockProgram *gst_cuda_ops_block_program_new (const GstCudaOpsStage *stage);
void gst_cuda_ops_block_program_free (GstCudaOpsBlockProgram *self);

G_END_DECLS
