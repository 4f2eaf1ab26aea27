/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resampler.h"

#include <string.h>

#define BLOCK GST_CUDA_OPS_BLOCK
#define CHUNK GST_CUDA_OPS_CHUNK
#define CACHE_LINE GST_CUDA_OPS_CACHE_LINE

/* What the room is for, each with the widest numbers for its columns. */
typedef enum {
  SAMPLES,
  VALUES,
  SUMS,
  N_PARTS,
} Part;

typedef struct {
  GstCudaOpsRowResampler *room;
  const GstCudaOpsRoutines *routines, *byte_routines;
  gsize value_size;
  const GstCudaOpsView *view;
  const guint8 *start; /* the first sample */
  gint64 columns, stride, pitch;
  const GstCudaOpsTaps *across, *down; /* either may be NULL */
} Load;

/* Evenly spaced columns of one channel and one row: of the output, or of the samples under it. */
typedef struct {
  gint64 first, step, count;
  gint64 row, channel;
} Run;

void
gst_cuda_ops_row_resampler_clear (GstCudaOpsRowResampler *self)
{
  g_clear_pointer (&self->memory, g_free);
  self->columns = 0;
}

static void
reserve (GstCudaOpsRowResampler *self, gsize columns)
{
  if (columns <= self->columns)
    return;
  g_free (self->memory);
  self->columns = GST_ROUND_UP_N (columns + columns / 8, CHUNK);
  self->memory = g_malloc (N_PARTS * self->columns * sizeof (gdouble) + CACHE_LINE);
}

static guint8 *
part_of (const GstCudaOpsRowResampler *self, Part part)
{
  return self->memory + (-(guintptr) self->memory & (CACHE_LINE - 1)) +
      part * self->columns * sizeof (gdouble);
}

static const guint8 *
locate (const Load *self, Run run)
{
  return self->start + run.channel * self->pitch + run.row * self->stride +
      run.first * self->view->step;
}

/* Returns where the values of @run are: in @values, unless its samples are such already. */
static gconstpointer
read_row (const Load *self, Run run, guint8 *values)
{
  const GstCudaOpsEncoding *encoding = &self->view->encoding;
  const gsize size = gst_cuda_ops_encoding_size (encoding), step = run.step * self->view->step;
  const guint8 *samples = locate (self, run);
  guint8 *staged = part_of (self->room, SAMPLES);

  if (step != size) {
    self->routines->movers->extract (staged, samples, step, size, run.count);
    samples = staged;
  }
  if (gst_cuda_ops_is_swapped_apart (encoding)) {
    self->routines->movers->swap (staged, samples, size, run.count);
    samples = staged;
  }
  if (self->down && encoding->type == self->routines->type && (guintptr) samples % size == 0)
    return samples;
  self->routines->load[encoding->type](values, samples, run.count, encoding);
  return values;
}

/* Bytes that lie side by side go through all taps in one pass. That starts at -0, but some weight
 * is positive. */
static gboolean
sum_bytes (const Load *self, Run run, const GstCudaOpsSpan *span, gfloat *sums)
{
  const GstCudaOpsChainFunc weigh = self->byte_routines->chain[GST_CUDA_OPS_CHAIN_WEIGH_BYTES];
  const gfloat *weights = gst_cuda_ops_taps_weights (self->down);
  GstCudaOpsChainTerm terms[GST_CUDA_OPS_MAX_CHAIN_TERMS];

  if (self->view->encoding.type != GST_CUDA_OPS_UINT8 || run.step * self->view->step != 1 ||
      self->routines->type != GST_CUDA_OPS_FLOAT32 || run.count < CHUNK || span->count < 1 ||
      span->count > GST_CUDA_OPS_MAX_CHAIN_TERMS)
    return FALSE;
  /* The last chunk goes back over the one before. */
  for (gint64 done = 0, n_chunks; done < run.count; done += n_chunks * CHUNK) {
    done = MIN (done, run.count - CHUNK);
    n_chunks = (run.count - done) / CHUNK;
    for (gint i = 0; i < span->count; i++) {
      run.row = span->first + (gint64) i * span->step;
      terms[i] = (GstCudaOpsChainTerm){ { locate (self, run) + done },
        weights[gst_cuda_ops_taps_place (self->down, span, i)] };
    }
    weigh (sums + done, terms, span->count, n_chunks);
  }
  return TRUE;
}

/* Gives the @sums down the columns of @run, whose row is the output's. */
static void
sum_rows (const Load *self, Run run, guint8 *sums)
{
  const GstCudaOpsSpan *span = self->down ? &self->down->spans[run.row] : NULL;

  if (!span) {
    read_row (self, run, sums);
    return;
  }
  if (sum_bytes (self, run, span, (gpointer) sums))
    return;
  memset (sums, 0, run.count * self->value_size);
  for (gint i = 0; i < span->count; i++) {
    const guint8 *weight = (const guint8 *) gst_cuda_ops_taps_weights (self->down) +
        gst_cuda_ops_taps_place (self->down, span, i) * self->value_size;

    run.row = span->first + (gint64) i * span->step;
    self->routines->add_weighted (
        sums, read_row (self, run, part_of (self->room, VALUES)), weight, run.count);
  }
}

/* Spans go one way along a row, so those at the ends of @run tell which columns it takes. */
static void
resample_both_ways (const Load *self, Run run, guint8 *target)
{
  const GstCudaOpsTaps *taps = self->across;
  const GstCudaOpsSpan *spans = &taps->spans[run.first], *last = spans + (run.count - 1) * run.step;
  const gint64 first = MIN (spans->first, last->first);
  const gint64 count = MAX (spans->first, last->first) + (gint64) taps->longest - first;
  const Run under = { first, 1, MIN (count, self->columns - first), run.row, run.channel };
  guint8 *sums;

  reserve (self->room, count);
  sums = part_of (self->room, SUMS);
  sum_rows (self, under, sums);
  memset (sums + under.count * self->value_size, 0, (count - under.count) * self->value_size);
  self->routines->weigh_spans (target, sums,
      &(GstCudaOpsSpans){ spans, run.step, gst_cuda_ops_taps_weights (taps), taps->n_slots,
          taps->longest, first, gst_cuda_ops_samples[self->view->encoding.type].is_float },
      run.count);
}

static void
resample (const Load *self, Run run, guint8 *target)
{
  if (self->across) {
    resample_both_ways (self, run, target);
  } else {
    reserve (self->room, run.count);
    sum_rows (self, run, target);
  }
}

/* The longest run from @cell on that takes every @period-th cell, by the places @at of each. */
static Run
find_run (gint64 (*at)[BLOCK], gsize n_cells, gsize cell, gsize period)
{
  const gint64 step = cell + period < n_cells ? at[0][cell + period] - at[0][cell] : 1;
  Run run = { at[0][cell], MAX (step, 1), 1, at[1][cell], at[2][cell] };

  for (cell += period; cell < n_cells && at[0][cell] == run.first + run.count * run.step &&
       at[1][cell] == run.row && at[2][cell] == run.channel;
       cell += period)
    run.count++;
  return run;
}

static void
resample_anywhere (
    const Load *self, gint64 (*at)[BLOCK], gsize n_cells, gsize period, guint8 *target)
{
  const gsize size = self->value_size;
  gdouble values[BLOCK];

  for (gsize first = 0; first < MIN (period, n_cells); first++) {
    for (gsize cell = first; cell < n_cells;) {
      const Run run = find_run (at, n_cells, cell, period);

      resample (self, run, (guint8 *) values);
      for (gint64 i = 0; i < run.count; i++, cell += period)
        memcpy (target + cell * size, (const guint8 *) values + i * size, size);
    }
  }
}

/* Whether the block is one @run, as all are that neither reach past an edge nor walk channels. */
static gboolean
is_one_run (
    const GstCudaOpsCells *cells, const GstCudaOpsCoordinate *at, const guint64 *sizes, Run *run)
{
  const gint64 row = gst_cuda_ops_coordinate_at (&at[1], cells->row);

  *run =
      (Run){ gst_cuda_ops_coordinate_at (&at[0], cells->first), at[0].scale, (gint64) cells->count,
        CLAMP (row, 0, (gint64) sizes[1] - 1), gst_cuda_ops_coordinate_at (&at[2], cells->row) };
  return gst_cuda_ops_coordinate_is_linear (&at[0], GST_CUDA_OPS_AXIS_X) &&
      gst_cuda_ops_coordinate_holds_in_row (&at[1]) &&
      gst_cuda_ops_coordinate_holds_in_row (&at[2]) && run->first >= 0 &&
      run->first + (run->count - 1) * run->step < (gint64) sizes[0];
}

void
gst_cuda_ops_row_resampler_load (GstCudaOpsRowResampler *self, const GstCudaOpsCells *cells,
    const GstCudaOpsStage *stage, const GstCudaOpsTaps *taps, const GstCudaOpsStep *step,
    const gconstpointer *args, guint level, gpointer target)
{
  const GstCudaOpsView *view = &stage->views[step->index];
  const GstCudaOpsWindow *window = &cells->windows[step->index];
  const Load load = { self, cells->routines[step->type], cells->routines[GST_CUDA_OPS_UINT8],
    gst_cuda_ops_samples[step->type].size, view,
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    (const guint8 *) (guintptr) window->address + step->offset, (gint64) window->columns,
    window->stride, view->pitch ? view->pitch : window->rows * window->stride,
    gst_cuda_ops_step_taps (step, taps, 0), gst_cuda_ops_step_taps (step, taps, 1) };
  const guint64 sizes[] = { load.across ? load.across->n_spans : window->columns,
    load.down ? load.down->n_spans : window->rows, G_MAXINT };
  gint64 at[3][BLOCK];
  Run run;

  if (is_one_run (cells, step->at, sizes, &run)) {
    resample (&load, run, target);
  } else {
    for (guint i = 0; i < G_N_ELEMENTS (at); i++)
      gst_cuda_ops_cells_find (cells, &step->at[i], args[i], sizes[i], level >> i & 1, at[i]);
    resample_anywhere (&load, at, cells->count, MAX (step->at[2].modulus, 1), target);
  }
  memset ((guint8 *) target + cells->count * load.value_size, 0,
      (cells->n_chunks * CHUNK - cells->count) * load.value_size);
}
