/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cells.h"

#include <string.h>

#define BLOCK GST_CUDA_OPS_BLOCK
#define CHUNK GST_CUDA_OPS_CHUNK
#define LANE_BYTES (BLOCK * sizeof (gdouble))

gsize
gst_cuda_ops_cells_staging_size (const GstCudaOpsStage *stage)
{
  guint lanes = 1;

  for (guint i = 0; i < stage->n_stores; i++)
    lanes = MAX (lanes, stage->stores[i].n_values);
  return lanes * LANE_BYTES;
}

static gint64
clamp_to (gint64 index, guint64 size)
{
  return CLAMP (index, 0, (gint64) size - 1);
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

/* The first column of the row that a regular @load reads. */
static guint8 *
locate_row (const GstCudaOpsCells *self, const GstCudaOpsStep *load)
{
  const GstCudaOpsWindow *window = &self->windows[load->index];
  const gint64 row = clamp_to (gst_cuda_ops_coordinate_at (&load->at[1], self->row), window->rows);
  const gint64 channel = gst_cuda_ops_coordinate_at (&load->at[2], self->row);

  return address_of (window,
      row * window->stride + channel * pitch_of (&self->views[load->index], window) + load->offset);
}

guint8 *
gst_cuda_ops_cells_source (const GstCudaOpsCells *self, const GstCudaOpsStep *load)
{
  const gint64 first = gst_cuda_ops_coordinate_at (&load->at[0], self->first);
  const gint64 last = first + (gint64) (self->count - 1) * load->at[0].scale;

  if (first < 0 || last >= (gint64) self->windows[load->index].columns)
    return NULL;
  return locate_row (self, load) + first * self->views[load->index].step;
}

gboolean
gst_cuda_ops_cells_are_values (
    const GstCudaOpsCells *self, const guint8 *samples, const GstCudaOpsEncoding *encoding)
{
  return encoding->type == self->routines->type && !encoding->swapped && self->count % CHUNK == 0 &&
      ((guintptr) samples & (self->value_size - 1)) == 0;
}

/* The routines swap uint16 themselves, since video needs that to be fast. */
static gboolean
is_swapped_apart (const GstCudaOpsEncoding *encoding)
{
  return encoding->swapped && encoding->type != GST_CUDA_OPS_UINT16;
}

static gconstpointer
decode (const GstCudaOpsCells *self, gconstpointer samples, const GstCudaOpsEncoding *encoding,
    guint8 *target)
{
  if (is_swapped_apart (encoding)) {
    self->routines->swap (
        self->staging, samples, gst_cuda_ops_encoding_size (encoding), self->count);
    samples = self->staging;
  }
  self->routines->load[encoding->type](target, samples, self->count, encoding);
  if (self->count % CHUNK != 0) {
    memset (target + self->count * self->value_size, 0,
        (self->n_chunks * CHUNK - self->count) * self->value_size);
  }
  return target;
}

/* The cells whose columns lie before the row or beyond it repeat its ends. */
static void
stage_regular (const GstCudaOpsCells *self, const GstCudaOpsStep *load)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const gint64 columns = (gint64) self->windows[load->index].columns, count = (gint64) self->count;
  const gint64 first = gst_cuda_ops_coordinate_at (&load->at[0], self->first),
               scale = load->at[0].scale;
  const gint64 start = CLAMP ((scale - 1 - first) / scale, 0, count);
  const gint64 end = CLAMP ((columns + scale - 1 - first) / scale, start, count);
  const guint size = gst_cuda_ops_encoding_size (&view->encoding);
  const guint8 *row = locate_row (self, load);

  if (start > 0)
    self->routines->extract (self->staging, row, 0, size, start);
  if (end > start) {
    self->routines->extract (self->staging + start * size,
        row + (first + start * scale) * view->step, scale * view->step, size, end - start);
  }
  if (count > end)
    self->routines->extract (
        self->staging + end * size, row + (columns - 1) * view->step, 0, size, count - end);
}

/* Adds @unit bytes to each cell's offset for every step of @at, which is clamped to @size. */
static void
add_offsets (const GstCudaOpsCells *self, const GstCudaOpsCoordinate *at, gconstpointer values,
    guint64 size, gint64 unit, gint64 *offsets)
{
  if (at->axis == GST_CUDA_OPS_AXIS_VALUE) {
    self->routines->add_offsets (offsets, values, g_bit_storage (at->divisor | 1) - 1,
        MIN (size - 1, G_MAXINT), unit, self->count);
    return;
  }
  for (gsize i = 0; i < self->count; i++)
    offsets[i] += clamp_to (gst_cuda_ops_coordinate_at (at, self->first + i), size) * unit;
}

static void
stage_gathered (const GstCudaOpsCells *self, const GstCudaOpsStep *load, const gconstpointer *args)
{
  const GstCudaOpsView *view = &self->views[load->index];
  const GstCudaOpsWindow *window = &self->windows[load->index];
  const guint64 sizes[] = { window->columns, window->rows, G_MAXINT };
  const gint64 units[] = { view->step, window->stride, pitch_of (view, window) };
  gint64 offsets[BLOCK], shared = load->offset;

  memset (offsets, 0, self->count * sizeof *offsets);
  for (guint i = 0; i < G_N_ELEMENTS (load->at); i++) {
    if (gst_cuda_ops_coordinate_holds_in_row (&load->at[i]))
      shared +=
          clamp_to (gst_cuda_ops_coordinate_at (&load->at[i], self->row), sizes[i]) * units[i];
    else
      add_offsets (self, &load->at[i], args[i], sizes[i], units[i], offsets);
  }
  self->routines->gather (self->staging, address_of (window, shared), offsets,
      gst_cuda_ops_encoding_size (&view->encoding), self->count);
}

gconstpointer
gst_cuda_ops_cells_load (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const gconstpointer *args, gpointer target)
{
  const GstCudaOpsView *view = &self->views[step->index];
  const guint8 *samples = NULL;

  if (!gst_cuda_ops_load_is_regular (step))
    stage_gathered (self, step, args);
  else if (step->at[0].scale * view->step != gst_cuda_ops_encoding_size (&view->encoding) ||
      !(samples = gst_cuda_ops_cells_source (self, step)))
    stage_regular (self, step);
  else if (gst_cuda_ops_cells_are_values (self, samples, &view->encoding))
    return samples;
  return decode (self, samples ? samples : self->staging, &view->encoding, target);
}

gconstpointer
gst_cuda_ops_cells_count (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const gdouble *numbers, gpointer target)
{
  const GstCudaOpsCoordinate *at = &step->at[0];
  const gboolean along_row = at->axis == GST_CUDA_OPS_AXIS_X;
  const gint64 first = gst_cuda_ops_coordinate_at (at, along_row ? self->first : self->row);
  gdouble *staged = (gpointer) self->staging;

  if (!numbers && (!along_row || gst_cuda_ops_coordinate_is_linear (at, GST_CUDA_OPS_AXIS_X))) {
    self->routines->count (target, (gdouble) first, along_row ? at->scale : 0, self->n_chunks);
    return target;
  }

  for (gsize i = 0; i < self->count; i++) {
    const gint64 index = along_row ? gst_cuda_ops_coordinate_at (at, self->first + i) : first;

    staged[i] = numbers ? numbers[index] : (gdouble) index;
  }
  return decode (self, staged, &(GstCudaOpsEncoding){ GST_CUDA_OPS_FLOAT64 }, target);
}

guint8 *
gst_cuda_ops_cells_destination (const GstCudaOpsCells *self, const GstCudaOpsStore *store)
{
  const GstCudaOpsView *view = &self->views[store->view];
  const GstCudaOpsWindow *window = &self->windows[store->view];
  const gint64 row = gst_cuda_ops_coordinate_at (&store->row, self->row);
  const gint64 channel = gst_cuda_ops_coordinate_at (&store->channel, self->row);

  if (row >= window->rows)
    return NULL;
  return address_of (window,
      row * window->stride + channel * pitch_of (view, window) +
          (gint64) (self->first * store->n_values * gst_cuda_ops_encoding_size (&view->encoding)));
}

void
gst_cuda_ops_cells_store (
    const GstCudaOpsCells *self, const GstCudaOpsStore *store, const gconstpointer *values)
{
  const GstCudaOpsView *view = &self->views[store->view];
  const GstCudaOpsEncoding *encoding = &view->encoding;
  const guint size = gst_cuda_ops_encoding_size (encoding), lanes = store->n_values;
  guint8 *to = gst_cuda_ops_cells_destination (self, store);
  gsize count = self->count * lanes;

  if (!to || to == values[0])
    return;

  if (lanes == 1) {
    self->routines->store[encoding->type](to, values[0], count, encoding);
  } else {
    /* The last cell of a row may reach beyond it. */
    count =
        MIN (count, self->windows[store->view].columns * view->step / size - self->first * lanes);
    for (guint i = 0; i < lanes; i++)
      self->routines->store[encoding->type](
          self->staging + i * LANE_BYTES, values[i], self->count, encoding);
    self->routines->interleave (to, self->staging, LANE_BYTES, lanes, size, count);
  }
  if (is_swapped_apart (encoding))
    self->routines->swap (to, to, size, count);
}
