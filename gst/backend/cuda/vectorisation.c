/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "vectorisation.h"

#include <string.h>

#include "dots.h"
#include "kernels/arguments.h"
#include "pairs.h"
#include "shared-places.h"

/* A thread's cells are unrolled. Past this many instructions, roughly, that only makes the compiler
 * slow: such a stage is not bound by memory. */
#define MAX_UNROLLED_COST 1024
/* A cell with many is a tile already, which has the registers to itself. */
#define MAX_STORED_SAMPLES 48
/* More are not in flight together anyway. */
#define MAX_GATHERS 64
#define MAX_INLINED_CALLS 64
/* Of one function, with each gather as several. More take the compiler over a second. */
#define MAX_STEPS 3500
#define GATHER_COST 8
#define MIN_HEAVY_COST 768
#define LUT_COST 2
/* A resize loops, so a thread gains nothing by a second cell. This is for its code alone. */
#define RESAMPLING_STEPS 100

/* A block that fills tables takes up to so many turns, as long as that leaves about as many blocks
 * as a large GPU runs at once. */
#define MAX_TURNS 4
#define WANTED_BLOCKS 1024

/* Up to this size a table is counted whole in each block, and these then wait for each other as
 * they add to it. Of a larger one, a block that takes a small patch meets only a few rows. */
#define MAX_TALLY_SLOTS 8192
#define MAX_TALLY_BLOCKS 528
#define KEYED_TALLY_SLOTS 4096

static guint64
cell_bytes_of (const GstCudaOpsStage *stage, const GstCudaOpsStep *load)
{
  return (guint64) load->at[0].scale * stage->views[load->index].step;
}

static guint
cost_of (const GstCudaOpsVectorisation *self, const GstCudaOpsStep *step)
{
  if (gst_cuda_ops_step_resamples (step))
    return MAX_UNROLLED_COST;
  if (step->kind == GST_CUDA_OPS_STEP_OP)
    return gst_cuda_ops_op_is_call (step->op) ? GST_CUDA_OPS_CALL_COST : 1;
  return step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_vectorisation_covers (self, step)
      ? GATHER_COST
      : 0;
}

guint
gst_cuda_ops_vectorisation_chunk (const GstCudaOpsVectorisation *self, guint64 cell_bytes)
{
  const guint64 bytes = self->cells * cell_bytes;

  return MIN (bytes & -bytes, GST_CUDA_OPS_VECTOR_BYTES);
}

/* As many as make some access as wide as can be. */
static guint
choose_cells (const GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;
  const GstCudaOpsVectorisation single = { .cells = 1 };
  guint widest = 1, samples = 0, cells;

  for (guint i = 0; i < stage->n_steps; i++) {
    if (gst_cuda_ops_vectorisation_covers (self, &stage->steps[i]))
      widest = MAX (widest,
          gst_cuda_ops_vectorisation_chunk (&single, cell_bytes_of (stage, &stage->steps[i])));
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    const guint size = gst_cuda_ops_encoding_size (&stage->views[stage->stores[i].view].encoding);

    samples += stage->stores[i].n_values;
    if (stage->stores[i].tallies)
      continue;
    widest = MAX (widest,
        gst_cuda_ops_vectorisation_chunk (&single, (guint64) stage->stores[i].n_values * size));
  }

  cells = GST_CUDA_OPS_VECTOR_BYTES / widest;
  while (cells > 1 &&
      (cells * self->cost > MAX_UNROLLED_COST || cells * samples > MAX_STORED_SAMPLES ||
          cells * self->gathers > MAX_GATHERS))
    cells /= 2;
  return MAX (cells, self->pairings ? 2 : 1);
}

static gboolean
has_long_rows (const GstCudaOpsStage *stage)
{
  gboolean long_rows = stage->streams;

  for (guint i = 0; i < stage->n_views; i++)
    long_rows |= stage->views[i].columns * stage->views[i].step > GST_CUDA_OPS_SHORT_ROW_BYTES;
  for (guint i = 0; i < stage->n_steps; i++) {
    for (guint j = 0; j < G_N_ELEMENTS (stage->steps[i].at); j++) {
      const GstCudaOpsCoordinate *at = &stage->steps[i].at[j];

      long_rows |= MAX (stage->columns, stage->rows) * at->scale > GST_CUDA_OPS_SHORT_ROW_BYTES;
    }
  }
  return long_rows;
}

/* Which of the cell's coordinates @at follows, as bits by axis. */
static guint
axes_of (const GstCudaOpsCoordinate *at, const guint8 *axes)
{
  return at->axis == GST_CUDA_OPS_AXIS_VALUE ? axes[at->value] : 1U << at->axis;
}

/* Whether some load takes its row from x alone, and its column from y. */
static gboolean
transposes (const GstCudaOpsStage *stage)
{
  const guint x = 1U << GST_CUDA_OPS_AXIS_X, y = 1U << GST_CUDA_OPS_AXIS_Y;
  g_autofree guint8 *axes = g_new0 (guint8, stage->n_steps);

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    if (step->kind == GST_CUDA_OPS_STEP_LOAD && (axes_of (&step->at[0], axes) & (x | y)) == y &&
        (axes_of (&step->at[1], axes) & (x | y)) == x)
      return TRUE;
    for (guint j = 0; j < G_N_ELEMENTS (step->args); j++) {
      axes[i] |= step->args[j] != GST_CUDA_OPS_NO_STEP ? axes[step->args[j]]
                                                       : axes_of (&step->at[j], axes);
    }
  }
  return FALSE;
}

static gint64
start_of (const GstCudaOpsVectorisation *self, const GstCudaOpsStep *load, guint cell)
{
  return gst_cuda_ops_coordinate_at (&load->at[0], cell) * self->stage->views[load->index].step +
      load->offset;
}

static GstCudaOpsRead *
find_read (const GstCudaOpsVectorisation *self, const GstCudaOpsStep *load, gint64 start)
{
  const gint64 chunk = gst_cuda_ops_vectorisation_chunk (self, cell_bytes_of (self->stage, load));

  for (guint i = 0; i < self->reads->len; i++) {
    GstCudaOpsRead *read = &g_array_index (self->reads, GstCudaOpsRead, i);
    const GstCudaOpsStep *other = &self->stage->steps[read->load];

    if ((read->start & -chunk) == (start & -chunk) && other->index == load->index &&
        other->at[0].scale == load->at[0].scale &&
        memcmp (&other->at[1], &load->at[1], 2 * sizeof load->at[1]) == 0)
      return read;
  }
  return NULL;
}

/* A read grows from one sample until it has all that are needed of its chunk. So the neighbour to
 * the left of a thread's cells costs one small read, which is easily clamped. */
static void
add_sample (GstCudaOpsVectorisation *self, guint index, guint cell)
{
  const GstCudaOpsStep *load = &self->stage->steps[index];
  const GstCudaOpsRead sample = { index, start_of (self, load, cell),
    gst_cuda_ops_encoding_size (&self->stage->views[load->index].encoding) };
  GstCudaOpsRead *read = find_read (self, load, sample.start);

  if (!read)
    g_array_append_val (self->reads, sample);
  while (read && (sample.start & -(gint64) read->size) != read->start) {
    read->size *= 2;
    read->start &= -(gint64) read->size;
  }
}

guint
gst_cuda_ops_vectorisation_gather (const GstCudaOpsVectorisation *self, const GstCudaOpsStep *load)
{
  const GstCudaOpsStage *stage = self->stage;
  const GstCudaOpsView *view = &stage->views[load->index];
  const guint widest = MIN (view->step & -view->step, GST_CUDA_OPS_VECTOR_BYTES);
  guint size = gst_cuda_ops_encoding_size (&view->encoding);

  /* A channel within the pixel would move a wide read off its alignment. */
  if (self->in_pieces || size >= widest ||
      (view->pitch && (!gst_cuda_ops_coordinate_is_fixed (&load->at[2]) || load->at[2].offset)))
    return size;
  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind != GST_CUDA_OPS_STEP_LOAD || step->index != load->index ||
        (step->offset ^ load->offset) >= widest ||
        memcmp (step->at, load->at, sizeof load->at) != 0)
      continue;
    while ((step->offset ^ load->offset) >= size)
      size *= 2;
  }
  return size;
}

static guint
count_gathers (const GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;
  guint count = 0;

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    count += step->kind == GST_CUDA_OPS_STEP_LOAD && self->luts->fates[i].computed &&
        !gst_cuda_ops_vectorisation_covers (self, step) &&
        step->offset % gst_cuda_ops_vectorisation_gather (self, step) == 0;
  }
  return count;
}

static void
find_alignments (GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;

  for (guint i = 0; i < stage->n_views; i++)
    self->alignments[i] = gst_cuda_ops_encoding_size (&stage->views[i].encoding);
  for (guint i = 0; i < self->reads->len; i++) {
    const GstCudaOpsRead *read = &g_array_index (self->reads, GstCudaOpsRead, i);
    const GstCudaOpsStep *load = &stage->steps[read->load];
    guint8 *alignment = &self->alignments[load->index];

    *alignment = MAX (*alignment, read->size);
  }
  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_step_resamples (step) &&
        !gst_cuda_ops_vectorisation_covers (self, step)) {
      self->alignments[step->index] =
          MAX (self->alignments[step->index], gst_cuda_ops_vectorisation_gather (self, step));
    }
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    const GstCudaOpsStore *store = &stage->stores[i];

    self->alignments[store->view] = gst_cuda_ops_vectorisation_chunk (self,
        (guint64) store->n_values *
            gst_cuda_ops_encoding_size (&stage->views[store->view].encoding));
  }
}

gboolean
gst_cuda_ops_vectorisation_is_inside (const GstCudaOpsVectorisation *self,
    const GstCudaOpsView *view, guint64 cell_bytes, gint64 start, guint size)
{
  const guint64 last_cell = (self->stage->columns - 1) / self->cells * self->cells;

  if (self->stage->streams) {
    return start >= 0 &&
        start + size <= (gint64) (self->cells * cell_bytes + (guint64) view->past * view->step) &&
        view->streams && view->decimation <= 1 &&
        view->columns * view->step == self->stage->columns * cell_bytes;
  }
  /* Rows may be joined, which keeps this true only if each is a whole number of threads. */
  return !self->stage->any_size && self->stage->columns % self->cells == 0 && start >= 0 &&
      last_cell * cell_bytes + start + size <= view->columns * view->step;
}

static gboolean
is_very_long (const GstCudaOpsStage *stage)
{
  guint size = stage->n_steps;

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++)
    size += gst_cuda_ops_step_resamples (step) ? RESAMPLING_STEPS
        : step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_load_is_regular (step) ? GATHER_COST
                                                                                       : 0;
  return size > MAX_STEPS && (stage->n_reductions == 0 || stage->lane_columns == 1);
}

/* All that a stage tallies goes to one table. */
static void
choose_tally_slots (GstCudaOpsVectorisation *self)
{
  const GstCudaOpsStage *stage = self->stage;
  guint64 entries = 0;

  for (const GstCudaOpsStore *store = stage->stores;
       store < stage->stores + stage->n_stores && store->tallies; store++) {
    const GstCudaOpsView *view = &stage->views[store->view];

    entries = MAX (entries, view->columns * view->rows * (store->channel.offset + 1));
  }
  self->tally_is_keyed = entries > MAX_TALLY_SLOTS;
  self->tally_slots = self->tally_is_keyed ? KEYED_TALLY_SLOTS : entries;
}

void
gst_cuda_ops_vectorisation_init (GstCudaOpsVectorisation *self, const GstCudaOpsStage *stage)
{
  const gboolean in_pieces = is_very_long (stage);
  guint calls = 0;

  *self = (GstCudaOpsVectorisation){ stage, .in_pieces = in_pieces,
    .luts = gst_cuda_ops_luts_new (stage, !in_pieces), .transposes = transposes (stage),
    .long_rows = has_long_rows (stage),
    .reads = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsRead)) };
  gst_cuda_ops_find_dots (self);
  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsFate *fate = &self->luts->fates[i];

    calls += stage->steps[i].kind == GST_CUDA_OPS_STEP_OP &&
        gst_cuda_ops_step_is_long (stage, &stage->steps[i]);
    if (!stage->streams && stage->steps[i].kind == GST_CUDA_OPS_STEP_PARAMETER &&
        stage->steps[i].index >= GST_CUDA_OPS_N_PARAMETERS)
      self->layer_parameters = gst_cuda_ops_stage_n_parameters (stage) - GST_CUDA_OPS_N_PARAMETERS;
    if (fate->lut)
      self->cost += LUT_COST;
    else if (gst_cuda_ops_dot_at (self, i))
      self->cost += gst_cuda_ops_dot_at (self, i)->n_terms / 2 + 2;
    else if (fate->computed || fate->is_key)
      self->cost += cost_of (self, &stage->steps[i]);
  }
  self->gathers = count_gathers (self);
  gst_cuda_ops_find_pairs (self);
  self->cells = stage->n_reductions > 0 ? stage->lane_columns : in_pieces ? 1 : choose_cells (self);
  gst_cuda_ops_share_places (self);
  self->outlines = calls * self->cells > MAX_INLINED_CALLS;

  for (guint i = 0; i < stage->n_steps; i++) {
    for (guint cell = 0;
         gst_cuda_ops_vectorisation_covers (self, &stage->steps[i]) && cell < self->cells; cell++)
      add_sample (self, i, cell);
  }
  find_alignments (self);
  choose_tally_slots (self);
}

void
gst_cuda_ops_vectorisation_clear (GstCudaOpsVectorisation *self)
{
  g_clear_pointer (&self->reads, g_array_unref);
  g_clear_pointer (&self->luts, g_free);
  g_clear_pointer (&self->pairings, g_free);
  g_clear_pointer (&self->shared, g_free);
  g_clear_pointer (&self->dots, g_ptr_array_unref);
}

guint
gst_cuda_ops_vectorisation_held_bytes (const GstCudaOpsVectorisation *self)
{
  guint bytes = 0;

  for (guint i = 0; i < self->reads->len; i++)
    bytes += MAX (g_array_index (self->reads, GstCudaOpsRead, i).size, sizeof (guint32));
  return bytes;
}

gboolean
gst_cuda_ops_vectorisation_outlines (const GstCudaOpsVectorisation *self, GstCudaOpsOp op)
{
  return self->outlines && gst_cuda_ops_op_is_long (op);
}

/* Threads with much to do take many registers, and of those small blocks leave fewer unused. */
guint
gst_cuda_ops_vectorisation_block_threads (const GstCudaOpsVectorisation *self)
{
  const gboolean is_heavy = self->cells * self->cost >= MIN_HEAVY_COST;

  return GST_CUDA_OPS_BLOCK_THREADS /
      (is_heavy && self->stage->rows > 1 && !self->stage->seamless && !self->transposes &&
                  self->stage->n_taps == 0 && self->luts->n_tables == 0 && self->tally_slots == 0
              ? 2
              : 1);
}

/* Blocks are whole however little there is to do, or a few threads would fill all entries. */
void
gst_cuda_ops_vectorisation_spread (
    const GstCudaOpsVectorisation *self, guint layers, guint64 *threads, guint *rows)
{
  const guint block = GST_CUDA_OPS_BLOCK_THREADS, warp = GST_CUDA_OPS_WARP_THREADS;
  const guint64 blocks = *threads * *rows * layers / block;
  const guint64 turns = self->tally_is_keyed ? 1
      : self->tally_slots > 0                ? blocks / MAX_TALLY_BLOCKS + 1
                                             : MIN (blocks / WANTED_BLOCKS + 1, MAX_TURNS);

  if (self->luts->n_tables == 0 && self->tally_slots == 0)
    return;
  if (*rows > 1) {
    *threads = MAX (*threads, warp);
    *rows = MAX ((*rows + turns - 1) / turns, block / warp);
  } else {
    *threads = MAX ((*threads + turns - 1) / turns, block);
  }
}

guint
gst_cuda_ops_vectorisation_find (
    const GstCudaOpsVectorisation *self, const GstCudaOpsStep *load, guint cell, guint *place)
{
  const gint64 start = start_of (self, load, cell);
  const GstCudaOpsRead *read = find_read (self, load, start);

  *place = (start - read->start) /
      gst_cuda_ops_encoding_size (&self->stage->views[load->index].encoding);
  return read - &g_array_index (self->reads, GstCudaOpsRead, 0);
}
