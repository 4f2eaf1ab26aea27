/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a stage and the one before it are one kernel, as the two passes of a blur are. Each block
 * then keeps its part of the temporary between them in shared memory, as a panel. Neighbouring
 * panels overlap, and each block works out all of its own, so no bit changes. */

#pragma once

#include "gst/plan/plan.h"
#include "launch.h"
#include "vectorisation.h"

G_BEGIN_DECLS

/* In columns or rows of the temporary. */
typedef struct {
  guint size;
  guint before; /* those that lie before the block's own */
  guint advance; /* from one block to the next */
  guint written; /* by one thread of the writer; it divides the three above */
  guint readers; /* the threads of the reader that a block has work for */
} GstCudaOpsPanelAxis;

typedef struct {
  const GstCudaOpsVectorisation *writer, *reader;
  guint view; /* the reader's, of the temporary */
  GstCudaOpsPanelAxis x, y;
  guint planes;
  guint stride; /* in bytes */
  guint threads;
} GstCudaOpsFusion;

/* Whether the temporary that the stage at @index writes is only for the next, and both are of the
 * kind that can be fused. */
gboolean gst_cuda_ops_stages_may_fuse (const GstCudaOpsPlan *plan, guint index);

/* For two such stages. Returns FALSE if there is no panel that pays. */
gboolean gst_cuda_ops_fusion_init (GstCudaOpsFusion *self, const GstCudaOpsVectorisation *writer,
    const GstCudaOpsVectorisation *reader);

/* Sets the threads and the rows of @launch. */
void gst_cuda_ops_fusion_shape_launch (const GstCudaOpsFusion *self, GstCudaOpsLaunch *launch);

static inline guint
gst_cuda_ops_fusion_buffer (const GstCudaOpsFusion *self)
{
  return self->reader->stage->views[self->view].buffer;
}

G_END_DECLS
