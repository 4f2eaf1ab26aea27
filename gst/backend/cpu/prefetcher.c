/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "prefetcher.h"

#define CACHE_LINE GST_CUDA_OPS_CACHE_LINE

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
  if (n_passes < 2)
    return;
  self->row_end = columns * program->lanes;
  for (guint i = 0; i < program->n_loads; i++) {
    if (program->instructions[program->loads[i]].leads)
      add_cursor (self, cells, stage->steps[program->loads[i]].index, &cursors[i]);
  }
  for (guint i = 0; i < stage->n_stores; i++)
    add_cursor (self, cells, stage->stores[i].view, &cursors[program->n_loads + i]);
  self->share = self->share / n_passes + self->n_cursors * CACHE_LINE / n_passes + 1;
}

void
gst_cuda_ops_prefetcher_ask (GstCudaOpsPrefetcher *self, const GstCudaOpsCells *cells)
{
  guintptr next = self->next;

  for (gsize left = self->share; left > 0;) {
    guintptr stop;

    if (next >= self->end) {
      const GstCudaOpsCursor *cursor;
      const guint64 after = cells->first + cells->count;

      if (self->n_begun == self->n_cursors)
        break;
      cursor = self->cursors[self->n_begun++];
      next = cursor->start +
          (after < self->row_end ? after * cursor->cell_bytes : (gsize) cursor->step);
      self->end = next + cells->count * cursor->cell_bytes;
    }
    stop = MIN (self->end, next + left);
    left -= stop - next;
    for (; next < stop; next += CACHE_LINE)
      __builtin_prefetch ((gconstpointer) next); /* NOLINT(performance-no-int-to-ptr) */
  }
  self->next = next;
}
