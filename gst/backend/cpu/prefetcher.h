/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory would stand idle during the passes that work on registers alone, so each of those asks for
 * a share of what the next block reads and writes. All of it at once would hold the processor up.
 */

#pragma once

#include "cells.h"
#include "program.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_PREFETCHED 8

/* All zeros asks for nothing. */
typedef struct {
  const GstCudaOpsCursor *cursors[GST_CUDA_OPS_MAX_PREFETCHED];
  guint n_cursors;
  guint64 row_end;
  gsize share; /* in bytes */

  /* In this block. */
  guint n_left; /* of the cursors */
  gsize done; /* the bytes of the first of those */
} GstCudaOpsPrefetcher;

/* @cursors has those of the loads of @program, and then those of its stores. @cells is a whole
 * block, in a row of so many @columns. */
void gst_cuda_ops_prefetcher_init (GstCudaOpsPrefetcher *self,
    const GstCudaOpsBlockProgram *program, const GstCudaOpsCells *cells,
    const GstCudaOpsCursor *cursors, guint64 columns);

static inline void
gst_cuda_ops_prefetcher_start_block (GstCudaOpsPrefetcher *self)
{
  self->n_left = self->n_cursors;
  self->done = 0;
}

/* While some cursors are left. */
void gst_cuda_ops_prefetcher_ask (GstCudaOpsPrefetcher *self, const GstCudaOpsCells *cells);

G_END_DECLS
