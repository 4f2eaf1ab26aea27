/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "prefetcher.h"

#define CACHE_LINE GST_CUDA_OPS_CACHE_LINE
#define MIN_SHARE (12 * CACHE_LINE)

/* A ring is in the cache. */
static void
add_cursor (GstCudaOpsPrefetcher *self, const GstCudaOpsCells *cells, guint view,
    const GstCudaOpsCursor *cursor)
{
  if (self->n_cursors == G_N_ELEMENTS (self->cursors) || cursor->cell_bytes == 0 ||
      cursor->cell_bytes > CACHE_LINE || (cells->rings && cells->rings[cells->views[view].buffer]))
    return;
  self->cursors[self->n_cursors++] = cursor;
  self->share += cells->count * cursor->cell_bytes;
}

void
gst_cuda_ops_prefetcher_init (GstCudaOpsPrefetcher *self, const GstCudaOpsBlockProgram *program,
    const GstCudaOpsCells *cells, const GstCudaOpsCursor *cursors, guint64 columns)
{
  const GstCudaOpsStage *stage = program->stage;
  guint n_passes = 0;

  for (guint i = program->n_steady; i < stage->n_steps; i++)
    n_passes += gst_cuda_ops_instruction_is_pass (&program->instructions[i]);
  /* One plain loop keeps memory busy by itself. */
  if (n_passes <=
      (program->instructions[stage->n_steps - 1].kind == GST_CUDA_OPS_INSTRUCTION_APPLY))
    return;
  self->row_end = columns * program->lanes;
  for (guint i = 0; i < program->n_loads; i++) {
    if (program->instructions[program->loads[i]].leads)
      add_cursor (self, cells, stage->steps[program->loads[i]].index, &cursors[i]);
  }
  for (guint i = 0; i < stage->n_stores; i++)
    add_cursor (self, cells, stage->stores[i].view, &cursors[program->n_loads + i]);
  self->share = MAX (self->share / n_passes + CACHE_LINE, MIN_SHARE);
}

void
gst_cuda_ops_prefetcher_ask (GstCudaOpsPrefetcher *self, const GstCudaOpsCells *cells)
{
  const guint64 after = cells->first + cells->count;

  for (gssize left = (gssize) self->share; left > 0 && self->n_left > 0;) {
    const GstCudaOpsCursor *cursor = self->cursors[self->n_cursors - self->n_left];
    const gsize size = cells->count * cursor->cell_bytes, end = MIN (size, self->done + left);
    const guintptr next =
        cursor->start + (after < self->row_end ? after * cursor->cell_bytes : (gsize) cursor->step);
    gsize at = self->done;

    for (; at < end; at += CACHE_LINE)
      __builtin_prefetch ((gconstpointer) (next + at)); /* NOLINT(performance-no-int-to-ptr) */
    left -= (gssize) (at - self->done);
    self->n_left -= at >= size;
    self->done = at < size ? at : 0;
  }
}
