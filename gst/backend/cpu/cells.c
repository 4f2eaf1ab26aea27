/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cells.h"

#include <string.h>

#include "repeats.h"

#define BLOCK GST_CUDA_OPS_BLOCK
#define CHUNK GST_CUDA_OPS_CHUNK
#define MIRRORED 2
#define LANE_BYTES ((BLOCK + CHUNK) * sizeof (gdouble))

gsize
gst_cuda_ops_cells_staging_size (const GstCudaOpsStage *stage)
{
  guint lanes = 1;

  for (guint i = 0; i < stage->n_stores; i++)
    lanes = MAX (lanes, stage->stores[i].n_values);
  return lanes * LANE_BYTES;
}

static const GstCudaOpsMovers *
movers (const GstCudaOpsCells *self)
{
  return self->routines[GST_CUDA_OPS_FLOAT32]->movers;
}

static const GstCudaOpsRoutines *
routines_of (const GstCudaOpsCells *self, guint step)
{
  return self->routines[self->steps[step].type];
}

static gint64
clamp_to (gint64 index, guint64 size)
{
  return CLAMP (index, 0, (gint64) size - 1);
}

/* Where @at is in the cell at @index, within @size. */
static gint64
place_in_view (const GstCudaOpsCoordinate *at, guint64 index, guint64 size)
{
  const gint64 place = gst_cuda_ops_coordinate_at (at, index), last = (gint64) size - 1;

  return clamp_to (at->mirrors ? last - ABS (last - ABS (place)) : place, size);
}

static gint64
pitch_of (const GstCudaOpsView *view, const GstCudaOpsWindow *window)
{
  return view->pitch ? view->pitch : window->rows * window->stride;
}

static guint8 *
address_of (const GstCudaOpsWindow *window, gint64 offset)
{
  return (guint8 *) (guintptr) (window->address + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static guint
ring_of (const GstCudaOpsCells *self, guint view)
{
  return self->rings ? self->rings[self->views[view].buffer] : 0;
}

/* The first column of a row, which is clamped. */
static inline guint8 *
locate_row (const GstCudaOpsCells *self, guint view, const GstCudaOpsCoordinate *row,
    const GstCudaOpsCoordinate *channel)
{
  const GstCudaOpsWindow *window = &self->windows[view];
  const guint ring = ring_of (self, view);
  const guint y = place_in_view (row, self->row, window->rows);

  return address_of (window,
      (ring ? y % ring : y) * window->stride +
          gst_cuda_ops_coordinate_at (channel, self->row) * pitch_of (&self->views[view], window));
}

static guint
count_samples (const GstCudaOpsView *view)
{
  return view->step / gst_cuda_ops_encoding_size (&view->encoding);
}

/* That start within so many @columns. */
static guint64
count_cells (gint64 columns, gint64 scale)
{
  return columns <= 0 ? 0 : scale == 1 ? columns : (columns + scale - 1) / scale;
}

/* For a @load of evenly spaced columns, whose sample in the first column is at @row. */
static GstCudaOpsCursor
seek_in_row (const GstCudaOpsCells *self, const GstCudaOpsStep *load, const guint8 *row)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const gint64 scale = load->at[0].scale, offset = load->at[0].offset;
  const gint64 step = self->by_sample ? gst_cuda_ops_encoding_size (&view->encoding) : view->step;
  const gint64 columns =
      (gint64) self->windows[load->index].columns * (self->by_sample ? count_samples (view) : 1);

  return (GstCudaOpsCursor){ (guintptr) row + offset * step, scale * step,
    count_cells (-offset, scale), count_cells (columns - offset, scale),
    .offset = load->offset + offset * step };
}

GstCudaOpsCursor
gst_cuda_ops_cells_open_load (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, gboolean overruns)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const GstCudaOpsWindow *window = &self->windows[load->index];
  GstCudaOpsCursor cursor = { .until = G_MAXUINT };

  if (gst_cuda_ops_load_is_regular (load))
    cursor = seek_in_row (self, load, address_of (window, load->offset));
  cursor.has_values = gst_cuda_ops_cursor_has_values (&cursor, &view->encoding, load->type) &&
      ((window->stride | pitch_of (view, window)) & (cursor.cell_bytes - 1)) == 0;
  if (cursor.has_values && overruns && window->rows > 1)
    cursor.slack = MAX (window->stride, 0) / gst_cuda_ops_samples[load->type].size;
  return cursor;
}

/* Puts @cursor in the row of cells. The first row of a view and its last are always sought. */
static void
seek (const GstCudaOpsCells *self, guint view, const GstCudaOpsCoordinate *row,
    const GstCudaOpsCoordinate *channel, GstCudaOpsCursor *cursor)
{
  const GstCudaOpsWindow *window = &self->windows[view];
  const guint ring = ring_of (self, view);
  const gint64 y = gst_cuda_ops_coordinate_at (row, self->row), left = window->rows - 1 - y;

  cursor->start = (guintptr) locate_row (self, view, row, channel) + cursor->offset;
  cursor->until = 0;
  if (y <= 0 || left <= 0 || !gst_cuda_ops_coordinate_is_linear (row, GST_CUDA_OPS_AXIS_Y) ||
      row->scale == 0 || !gst_cuda_ops_coordinate_is_fixed (channel))
    return;
  cursor->until = self->row + count_cells (left, row->scale);
  cursor->step = row->scale * window->stride;
  cursor->ring_bytes = ring * window->stride;
  cursor->ring_end = ring ? cursor->start + (ring - y % ring) * window->stride : 0;
}

void
gst_cuda_ops_cells_seek_load (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, GstCudaOpsCursor *cursor)
{
  const gint64 y = gst_cuda_ops_coordinate_at (&load->at[1], self->row);
  const GstCudaOpsWindow *window = &self->windows[load->index];

  if (cursor->cell_bytes == 0)
    return;
  seek (self, load->index, &load->at[1], &load->at[2], cursor);
  if (cursor->has_values) {
    cursor->low = -(gint64) load->at[0].offset - (gint64) (y > 0 ? cursor->slack : 0);
    cursor->high = (gint64) (cursor->end > 0 && y + 1 < window->rows ? cursor->end + cursor->slack
                                                                     : cursor->end);
  }
}

GstCudaOpsCursor
gst_cuda_ops_cells_seek_store (const GstCudaOpsCells *self, const GstCudaOpsStore *store)
{
  const GstCudaOpsView *view = &self->views[store->view];
  const GstCudaOpsWindow *window = &self->windows[store->view];
  GstCudaOpsCursor cursor = { .cell_bytes = (gsize) store->n_values *
        gst_cuda_ops_encoding_size (&view->encoding) };

  seek (self, store->view, &store->row, &store->channel, &cursor);
  if (gst_cuda_ops_coordinate_at (&store->row, self->row) < window->rows)
    cursor.end = window->columns * count_samples (view) / store->n_values;
  return cursor;
}

static void
decode (const GstCudaOpsCells *self, gconstpointer samples, const GstCudaOpsEncoding *encoding,
    GstCudaOpsSampleType type, guint8 *target)
{
  const gsize size = gst_cuda_ops_samples[type].size;

  if (gst_cuda_ops_is_swapped_apart (encoding)) {
    movers (self)->swap (
        self->staging, samples, gst_cuda_ops_encoding_size (encoding), self->count);
    samples = self->staging;
  }
  if (samples != target)
    self->routines[type]->load[encoding->type](target, samples, self->count, encoding);
  if (self->count < self->n_chunks * CHUNK)
    memset (target + self->count * size, 0, (self->n_chunks * CHUNK - self->count) * size);
}

static inline void
repeat_sized (gssize size, guint8 *edge, gssize n_places, gssize count)
{
  for (gssize i = 0; i < count; i++)
    memcpy (edge + i * size, edge + (i - n_places) * size, size);
  for (gssize i = -1; i >= count; i--)
    memcpy (edge + i * size, edge + (i + n_places) * size, size);
}

void
gst_cuda_ops_repeat_column (guint8 *edge, guint size, guint n_places, gssize count)
{
  GST_CUDA_OPS_WITH_SIZE (repeat_sized, size, edge, n_places, count);
}

/* Fills @count places, of which the first is @place in the row, with the column at @edge. */
static void
repeat_edge (const GstCudaOpsCells *self, const GstCudaOpsView *view, const guint8 *edge,
    gint64 place, guint8 *to, gsize count)
{
  const gsize size = gst_cuda_ops_encoding_size (&view->encoding);
  const gint64 parts = self->by_sample ? count_samples (view) : 1;

  if (parts == 1) {
    movers (self)->extract (to, edge, 0, size, count);
    return;
  }
  for (gint64 i = 0; i < MIN (parts, (gint64) count); i++)
    memcpy (to + i * size, edge + ((place + i) % parts + parts) % parts * size, size);
  gst_cuda_ops_repeat_column (to + parts * size, size, parts, MAX ((gint64) count - parts, 0));
}

/* The cells whose columns lie before the row or beyond it repeat its ends. */
static void
stage_regular (const GstCudaOpsCells *self, const GstCudaOpsStep *load,
    const GstCudaOpsCursor *cursor, guint8 *to)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const gsize count = self->count, size = gst_cuda_ops_encoding_size (&view->encoding);
  const gsize start = CLAMP (cursor->first, self->first, self->first + count) - self->first;
  const gsize end = CLAMP (cursor->end, self->first + start, self->first + count) - self->first;
  const gint64 place = (gint64) self->first + load->at[0].offset;
  const gint64 step = self->by_sample ? (gint64) size : view->step;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  const guint8 *row = (const guint8 *) (cursor->start - load->at[0].offset * step);

  if (start > 0)
    repeat_edge (self, view, row, place, to, start);
  if (end > start) {
    movers (self)->extract (to + start * size,
        row + gst_cuda_ops_coordinate_at (&load->at[0], self->first + start) * step,
        cursor->cell_bytes, size, end - start);
  }
  if (count > end) {
    repeat_edge (self, view, row + (self->windows[load->index].columns - 1) * view->step,
        place + (gint64) end, to + end * size, count - end);
  }
  for (gint64 i = -MIRRORED; load->at[0].mirrors && i < MIRRORED; i++) {
    const gsize cell = (i < 0 ? start : end) + i;

    if (cell < count) {
      memcpy (to + cell * size,
          row +
              place_in_view (&load->at[0], self->first + cell, self->windows[load->index].columns) *
                  step,
          size);
    }
  }
}

static guint
shift_of (const GstCudaOpsCoordinate *at)
{
  return g_bit_storage (at->divisor | 1) - 1;
}

/* Adds @unit bytes to the offsets of the first @count cells for every step of @at, which is clamped
 * to @size. */
static void
add_offsets (const GstCudaOpsCells *self, const GstCudaOpsCoordinate *at, gconstpointer values,
    guint64 size, gint64 unit, gint64 *offsets, gsize count)
{
  if (at->axis == GST_CUDA_OPS_AXIS_VALUE) {
    routines_of (self, at->value)
        ->add_offsets (offsets, values, shift_of (at), MIN (size - 1, G_MAXINT), unit, count);
    return;
  }
  if (!gst_cuda_ops_coordinate_holds_in_row (at)) {
    gst_cuda_ops_repeats_add_offsets (self, at, size, unit, offsets, count);
    return;
  }
  for (gsize i = 0; i < count; i++)
    offsets[i] += clamp_to (gst_cuda_ops_coordinate_at (at, self->row), size) * unit;
}

void
gst_cuda_ops_cells_find (const GstCudaOpsCells *self, const GstCudaOpsCoordinate *at,
    gconstpointer values, guint64 size, gboolean is_level, gint64 *places)
{
  const gsize count = is_level || gst_cuda_ops_coordinate_holds_in_row (at) ? 1 : self->count;

  memset (places, 0, count * sizeof *places);
  add_offsets (self, at, values, size, 1, places, count);
  for (gsize i = count; i < self->count; i++)
    places[i] = places[0];
}

/* Cells that all read one @row, as in resizing, need no offset of 64 bits each. Returns
 * their samples, or NULL. */
static const guint8 *
stage_from_row (const GstCudaOpsCells *self, const GstCudaOpsStep *load, gconstpointer columns,
    const guint8 *row)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const GstCudaOpsWindow *window = &self->windows[load->index];
  const guint64 n_columns = window->columns;
  /* The processor does not foresee where the next row of cells will read. */
  const gssize ahead = (gssize) ((window->rows + self->n_rows - 1) / self->n_rows * window->stride);

  if (gst_cuda_ops_coordinate_is_linear (&load->at[0], GST_CUDA_OPS_AXIS_X)) {
    const GstCudaOpsCursor cursor = seek_in_row (self, load, row);
    const guint8 *samples = gst_cuda_ops_cells_locate (self, &cursor);

    for (gsize at = 0; samples && at < self->count * cursor.cell_bytes;
         at += MAX (cursor.cell_bytes, GST_CUDA_OPS_CACHE_LINE))
      gst_cuda_ops_prefetch (samples, ahead + (gssize) at);
    stage_regular (self, load, &cursor, self->staging);
    return self->staging;
  }
  if (load->at[0].axis != GST_CUDA_OPS_AXIS_VALUE)
    return gst_cuda_ops_repeats_load (self, load, row);
  if (n_columns * view->step > G_MAXINT)
    return NULL;
  routines_of (self, load->at[0].value)
      ->pick (self->staging, row,
          &(GstCudaOpsPicks){
              columns, shift_of (&load->at[0]), (gint) n_columns - 1, (gint) view->step, ahead },
          gst_cuda_ops_encoding_size (&view->encoding), self->n_chunks);
  return self->staging;
}

static const guint8 *
stage_gathered (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, const gconstpointer *args, guint level)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const GstCudaOpsWindow *window = &self->windows[load->index];
  const guint64 sizes[] = { window->columns, window->rows, G_MAXINT };
  const gint64 units[] = { view->step, window->stride, pitch_of (view, window) };
  gint64 offsets[BLOCK], shared = load->offset;
  const guint8 *samples;
  guint varying = 0;

  for (guint i = 0; i < G_N_ELEMENTS (load->at); i++) {
    if (gst_cuda_ops_coordinate_holds_in_row (&load->at[i]) || level >> i & 1 ||
        (i > 0 && gst_cuda_ops_repeats_hold_in_block (self, &load->at[i])))
      add_offsets (self, &load->at[i], args[i], sizes[i], units[i], &shared, 1);
    else
      varying |= 1U << i;
  }
  if (varying == 1 && (samples = stage_from_row (self, load, args[0], address_of (window, shared))))
    return samples;

  memset (offsets, 0, self->count * sizeof *offsets);
  for (guint i = 0; i < G_N_ELEMENTS (load->at); i++) {
    if (varying >> i & 1)
      add_offsets (self, &load->at[i], args[i], sizes[i], units[i], offsets, self->count);
  }
  movers (self)->gather (self->staging, address_of (window, shared), offsets,
      gst_cuda_ops_encoding_size (&view->encoding), self->count);
  return self->staging;
}

/* See warps.h. */
static void
load_words (const GstCudaOpsCells *self, const GstCudaOpsStep *load, const gconstpointer *args,
    guint32 *words)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const GstCudaOpsWindow *window = &self->windows[load->index];
  const GstCudaOpsWarp warp = { { args[0], args[1] },
    { shift_of (&load->at[0]), shift_of (&load->at[1]) },
    { (gint) window->columns - 1, (gint) window->rows - 1 }, (gint) view->step, (gint) load->offset,
    window->stride };

  self->routines[GST_CUDA_OPS_FLOAT32]->gather_words (words,
      locate_row (self, load->index, &(GstCudaOpsCoordinate){ 0 }, &load->at[2]), &warp,
      self->n_chunks);
}

void
gst_cuda_ops_cells_load (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const GstCudaOpsCursor *cursor, const gconstpointer *args, guint level, gpointer target)
{
  const GstCudaOpsEncoding *encoding = &self->views[step->index].encoding;
  const guint8 *samples = gst_cuda_ops_cells_locate (self, cursor);

  if (step->type == GST_CUDA_OPS_UINT32) {
    load_words (self, step, args, target);
    return;
  }
  if (!cursor->cell_bytes) {
    samples = stage_gathered (self, step, args, level);
  } else if (!samples || cursor->cell_bytes != gst_cuda_ops_encoding_size (encoding)) {
    guint8 *to = encoding->type == step->type && !encoding->swapped ? target : self->staging;

    stage_regular (self, step, cursor, to);
    samples = to;
  }
  decode (self, samples, encoding, step->type, target);
}

void
gst_cuda_ops_cells_count (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const gdouble *numbers, gpointer target)
{
  const GstCudaOpsCoordinate *at = &step->at[0];
  const gboolean along_row = !gst_cuda_ops_coordinate_holds_in_row (at);
  const gint64 first = gst_cuda_ops_coordinate_at (at,
      along_row                             ? self->first
          : at->axis == GST_CUDA_OPS_AXIS_Y ? self->row
                                            : self->turn);
  gdouble *staged = (gpointer) self->staging;
  gint64 places[BLOCK];

  if (numbers && !along_row) {
    self->routines[step->type]->fill (target, numbers[first], self->n_chunks);
    return;
  }
  if (!numbers && (!along_row || gst_cuda_ops_coordinate_is_linear (at, GST_CUDA_OPS_AXIS_X))) {
    self->routines[step->type]->count (
        target, (gdouble) first, along_row ? at->scale : 0, self->n_chunks);
    return;
  }

  memset (places, 0, self->count * sizeof *places);
  gst_cuda_ops_repeats_add_offsets (self,
      &(GstCudaOpsCoordinate){ at->axis, at->scale, at->divisor, at->modulus }, G_MAXINT64, 1,
      places, self->count);
  for (gsize i = 0; i < self->count; i++)
    staged[i] = numbers ? numbers[places[i] + at->offset] : (gdouble) (places[i] + at->offset);
  decode (self, staged, &(GstCudaOpsEncoding){ GST_CUDA_OPS_FLOAT64 }, step->type, target);
}

/* Other threads count in the same entries. Neighbours often share one, and one addition. */
static void
tally (const GstCudaOpsCells *self, gint *counts, gconstpointer values, GstCudaOpsSampleType type)
{
  gint entries[BLOCK];

  for (gsize i = 0; i < self->count; i++) {
    entries[i] = type == GST_CUDA_OPS_FLOAT32 ? (gint) ((const gfloat *) values)[i]
                                              : (gint) ((const gdouble *) values)[i];
  }
  for (gsize first = 0, end = 0; first < self->count; first = end) {
    while (end < self->count && entries[end] == entries[first])
      end++;
    if (entries[first] >= 0)
      g_atomic_int_add (&counts[entries[first]], (gint) (end - first));
  }
}

void
gst_cuda_ops_cells_store (const GstCudaOpsCells *self, const GstCudaOpsStore *store,
    const GstCudaOpsCursor *cursor, const gconstpointer *values)
{
  const GstCudaOpsView *view = &self->views[store->view];
  const GstCudaOpsEncoding *encoding = &view->encoding;
  const guint size = gst_cuda_ops_encoding_size (encoding), lanes = store->n_values;
  const GstCudaOpsSampleType type = self->steps[store->values[0]].type;
  const GstCudaOpsRoutines *own = self->routines[type];
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  guint8 *to = (guint8 *) (cursor->start + self->first * cursor->cell_bytes);
  /* The last cell of a row may reach beyond it. */
  const gsize count = MIN (self->count * lanes,
      self->windows[store->view].columns * count_samples (view) - self->first * lanes);

  if (store->tallies) {
    for (guint i = 0; i < lanes; i++)
      tally (
          self, (gpointer) cursor->start, values[i], type); /* NOLINT(performance-no-int-to-ptr) */
    return;
  }
  if (to == values[0] ||
      gst_cuda_ops_coordinate_at (&store->row, self->row) >= self->windows[store->view].rows)
    return;

  if (lanes == 1) {
    own->store[encoding->type](to, values[0], count, encoding);
  } else {
    gconstpointer samples[GST_CUDA_OPS_MAX_STORE_VALUES];

    for (guint i = 0; i < lanes; i++) {
      guint8 *staged = self->staging + i * LANE_BYTES;

      samples[i] = type == encoding->type ? values[i] : staged;
      if (samples[i] == staged)
        own->store[encoding->type](staged, values[i], self->count, encoding);
    }
    movers (self)->interleave (to, samples, lanes, size, count);
  }
  if (gst_cuda_ops_is_swapped_apart (encoding))
    movers (self)->swap (to, to, size, count);
}
