/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "repeats.h"

#include <string.h>

/* A sample that stands more often than this is worth a call of its own. */
#define MAX_INTERLEAVED 16

/* Where the block's first cell stands. */
typedef struct {
  guint64 place; /* without the coordinate's offset */
  guint64 phase; /* of its divisor */
  guint64 divisor, modulus;
} Counter;

static Counter
counter_of (const GstCudaOpsCells *cells, const GstCudaOpsCoordinate *at)
{
  const guint64 first =
      cells->first * at->scale + (at->axis == GST_CUDA_OPS_AXIS_INDEX ? cells->origin : 0);
  const guint64 divisor = MAX (at->divisor, 1), modulus = at->modulus ? at->modulus : G_MAXUINT64;

  return (Counter){ first / divisor % modulus, first % divisor, divisor, modulus };
}

gboolean
gst_cuda_ops_repeats_hold_in_block (const GstCudaOpsCells *cells, const GstCudaOpsCoordinate *at)
{
  return at->axis != GST_CUDA_OPS_AXIS_VALUE && at->divisor > 1 &&
      counter_of (cells, at).phase + (cells->count - 1) * at->scale < at->divisor;
}

void
gst_cuda_ops_repeats_add_offsets (const GstCudaOpsCells *cells, const GstCudaOpsCoordinate *at,
    guint64 size, gint64 unit, gint64 *offsets, gsize count)
{
  Counter counter = counter_of (cells, at);
  const guint64 places = at->scale / counter.divisor % counter.modulus;
  const guint64 phases = at->scale % counter.divisor;
  const gint64 offset = at->offset;

  for (gsize i = 0; i < count; i++) {
    const gboolean carries = counter.phase + phases >= counter.divisor;

    offsets[i] += CLAMP ((gint64) counter.place + offset, 0, (gint64) size - 1) * unit;
    counter.phase += phases - (carries ? counter.divisor : 0);
    counter.place += places + carries;
    counter.place -= counter.place >= counter.modulus ? counter.modulus : 0;
  }
}

/* Stages the @count cells from @done on, short of the counter's modulus. */
static void
stage_run (const GstCudaOpsCells *cells, const GstCudaOpsView *view, const guint8 *from,
    Counter counter, gsize done, gsize count)
{
  const GstCudaOpsMovers *movers = cells->routines[GST_CUDA_OPS_FLOAT32]->movers;
  const guint size = gst_cuda_ops_encoding_size (&view->encoding);
  guint8 *to = cells->staging + done * size;

  if (counter.divisor == 1) {
    movers->extract (to, from, view->step, size, count);
    return;
  }
  for (gsize taken; count > 0; count -= taken, to += taken * size, from += view->step) {
    if (counter.phase == 0 && counter.divisor <= MAX_INTERLEAVED && view->step == size) {
      gconstpointer lanes[MAX_INTERLEAVED];

      for (guint i = 0; i < counter.divisor; i++)
        lanes[i] = from;
      movers->interleave (to, lanes, counter.divisor, size, count);
      return;
    }
    taken = MIN (counter.divisor - counter.phase, count);
    movers->extract (to, from, 0, size, taken);
    counter.phase = 0;
  }
}

const guint8 *
gst_cuda_ops_repeats_load (
    const GstCudaOpsCells *cells, const GstCudaOpsStep *load, const guint8 *row)
{
  const GstCudaOpsCoordinate *at = &load->at[0];
  const GstCudaOpsView *view = &cells->views[load->index];
  const gsize size = gst_cuda_ops_encoding_size (&view->encoding), count = cells->count;
  Counter counter = counter_of (cells, at);
  const guint64 last = counter.place + (counter.phase + count - 1) / counter.divisor;
  const gboolean wraps = last >= counter.modulus;
  const gsize period = wraps ? MIN (counter.modulus * counter.divisor, count) : count;
  gsize done = wraps ? (counter.modulus - counter.place) * counter.divisor - counter.phase : count;

  if (at->scale != 1 || at->offset < 0 ||
      MIN (last, counter.modulus - 1) + at->offset >= cells->windows[load->index].columns)
    return NULL;
  row += (gsize) at->offset * view->step;
  if (!wraps && counter.divisor == 1 && view->step == size)
    return row + counter.place * size;

  stage_run (cells, view, row + counter.place * view->step, counter, 0, done);
  counter.phase = 0;
  if (done < period)
    stage_run (cells, view, row, counter, done, period - done);
  for (done = period; done < count; done *= 2)
    memcpy (cells->staging + done * size, cells->staging, MIN (done, count - done) * size);
  return cells->staging;
}
