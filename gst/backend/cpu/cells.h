/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block of cells from one row of a grid, and its way between memory and registers. Samples that
 * are already values are used where they lie. */

#pragma once

#include "gst/backend/job.h"
#include "routines.h"

G_BEGIN_DECLS

/* The most cells in a block: enough to hide the cost of a step, few enough for the registers to
 * stay in the first cache, and a whole number of chunks. */
#define GST_CUDA_OPS_BLOCK 384
#define GST_CUDA_OPS_CACHE_LINE 64

typedef struct {
  const GstCudaOpsRoutines *routines;
  const GstCudaOpsView *views;
  const GstCudaOpsWindow *windows;
  gsize value_size;
  guint8 *staging; /* see gst_cuda_ops_cells_staging_size() */

  /* @count cells of @row from @first on. Registers are filled up to @n_chunks. */
  guint row;
  guint64 first;
  gsize count, n_chunks;
} GstCudaOpsCells;

gsize gst_cuda_ops_cells_staging_size (const GstCudaOpsStage *stage);

/* These return where the values of @step are: in @target, unless they were elsewhere already.
 * @args has the values of its arguments. */
gconstpointer gst_cuda_ops_cells_load (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const gconstpointer *args, gpointer target);
gconstpointer gst_cuda_ops_cells_count (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const gdouble *numbers, gpointer target);

/* Where the block's first sample is, for a regular load and for a store. NULL if it is outside. */
guint8 *gst_cuda_ops_cells_source (const GstCudaOpsCells *self, const GstCudaOpsStep *load);
guint8 *gst_cuda_ops_cells_destination (const GstCudaOpsCells *self, const GstCudaOpsStore *store);

/* Whether an operator can use the block's @samples, one to a cell, as its values. */
gboolean gst_cuda_ops_cells_are_values (
    const GstCudaOpsCells *self, const guint8 *samples, const GstCudaOpsEncoding *encoding);

/* @values has those of each of the store's steps. */
void gst_cuda_ops_cells_store (
    const GstCudaOpsCells *self, const GstCudaOpsStore *store, const gconstpointer *values);

G_END_DECLS
