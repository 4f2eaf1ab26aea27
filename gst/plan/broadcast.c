/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "broadcast.h"

#include <string.h>

#include "arrays.h"

#define N_COORDINATES 3
/* More than the places of any array that is held. */
#define ENDLESS (1U << 31)

guint32
gst_cuda_ops_broadcast_axes_of (const GstCudaOpsRequest *request, guint index)
{
  const guint32 pads = gst_cuda_ops_formula_array_pads (request->formula, index);
  guint32 axes = pads ? G_MAXUINT32 : 0;

  for (gint pad = -1; (pad = g_bit_nth_lsf (pads, pad)) >= 0;)
    axes &= request->inputs[pad] ? request->inputs[pad]->broadcast_axes : G_MAXUINT32;
  return axes;
}

GstCudaOpsLayout
gst_cuda_ops_broadcast_operand (const GstCudaOpsLayout *layout, const GstCudaOpsLayout *main)
{
  GstCudaOpsLayout operand = *layout;

  operand.is_whole = main->is_whole;
  if (!gst_cuda_ops_layout_is_held (&operand))
    return operand;

  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++) {
    const gboolean is_channels = i == 0 && main->array == GST_CUDA_OPS_ARRAY_ROWS;

    operand.dimensions[i] = main->array && !is_channels ? main->dimensions[i] : 1;
  }
  return operand;
}

static guint64
count_places (const GstCudaOpsLayout *operand, guint32 broadcast_axes)
{
  guint64 count = 1;

  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++)
    count *= broadcast_axes >> i & 1 ? 1 : operand->dimensions[i];
  return count;
}

GstCudaOpsLayout
gst_cuda_ops_broadcast_grid (const GstCudaOpsLayout *main, guint32 broadcast_axes)
{
  GstCudaOpsLayout grid = gst_cuda_ops_broadcast_operand (main, main);

  grid.broadcast_axes = broadcast_axes;
  grid.width = count_places (&grid, broadcast_axes);
  grid.height = 1;
  return grid;
}

/* Axes that follow each other both in an array and in the walk count as one. */
typedef struct {
  guint64 length;
  guint64 period; /* the places of the walk for each step along it */
} Run;

static guint
find_runs (const GstCudaOpsLayout *operand, guint32 unwalked, Run *runs)
{
  guint64 period = 1;
  guint count = 0;

  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++) {
    const guint length = operand->dimensions[i];

    if (length == 1 || unwalked >> i & 1)
      continue;
    if (!(operand->broadcast_axes >> i & 1)) {
      if (count == 0 || runs[count - 1].length * runs[count - 1].period != period)
        runs[count++] = (Run){ 1, period };
      runs[count - 1].length *= length;
    }
    period *= length;
  }
  return count;
}

/* The outermost run starts again only where a stream is several files on end. Elsewhere its length
 * is left out, so that arrays of any length share a kernel. */
static GstCudaOpsCoordinate
coordinate_along (const Run *run, const GstCudaOpsLayout *operand, const GstCudaOpsLayout *grid,
    GstCudaOpsCoordinate x)
{
  const gboolean streams = !gst_cuda_ops_layout_has_frames (grid);
  const gboolean is_endless = streams && operand->is_only &&
      run->length * run->period == count_places (operand, grid->broadcast_axes);

  if (gst_cuda_ops_coordinate_is_fixed (&x))
    return gst_cuda_ops_coordinate_fixed ((gint) (x.offset / run->period % run->length));
  return (GstCudaOpsCoordinate){ streams ? GST_CUDA_OPS_AXIS_INDEX : GST_CUDA_OPS_AXIS_X, x.scale,
    (guint) (MAX (x.divisor, 1) * run->period), is_endless ? ENDLESS : (guint) run->length };
}

/* A load has three coordinates, so the innermost of more are made into one. */
static void
merge_innermost (
    GstCudaOpsEmitter *emitter, GstCudaOpsCoordinate *at, guint64 *lengths, guint count)
{
  for (; count > N_COORDINATES; count--) {
    const guint outer =
        EMIT (MUL, gst_cuda_ops_emit_coordinate (emitter, at[1]), NUMBER ((gdouble) lengths[0]));

    at[1] = gst_cuda_ops_coordinate_of_step (
        EMIT (ADD, outer, gst_cuda_ops_emit_coordinate (emitter, at[0])));
    lengths[1] *= lengths[0];
    memmove (at, at + 1, (count - 1) * sizeof *at);
    memmove (lengths, lengths + 1, (count - 1) * sizeof *lengths);
  }
}

static guint
load_by_runs (const GstCudaOpsSurface *surface, const GstCudaOpsLayout *grid,
    GstCudaOpsEmitter *emitter, GstCudaOpsPlace place)
{
  const GstCudaOpsLayout *operand = surface->layout;
  Run runs[GST_CUDA_OPS_MAX_RANK];
  const guint n_runs = find_runs (operand, grid->broadcast_axes, runs);
  GstCudaOpsCoordinate at[GST_CUDA_OPS_MAX_RANK + 1] = { { 0 } };
  guint64 lengths[GST_CUDA_OPS_MAX_RANK + 1] = { 1, 1 };
  GstCudaOpsLayout planes = *operand;
  GstCudaOpsSurface view = *surface;
  guint count = 0;

  if (operand->channels > 1) {
    lengths[count] = operand->channels;
    at[count++] = place.channel;
  }
  for (guint i = 0; i < n_runs; i++) {
    lengths[count] = runs[i].length;
    at[count++] = coordinate_along (&runs[i], operand, grid, place.x);
  }
  merge_innermost (emitter, at, lengths, count);

  planes.width = lengths[0];
  planes.height = (guint) lengths[1];
  planes.planar = TRUE;
  view.layout = &planes;
  view.streams = view.fills_grid = FALSE;
  view.decimation = 0;
  view.dense_rows = TRUE;
  return gst_cuda_ops_surface_load (&view, emitter, (GstCudaOpsPlace){ at[0], at[1], at[2] });
}

guint
gst_cuda_ops_broadcast_load (const GstCudaOpsSurface *surface, const GstCudaOpsLayout *grid,
    GstCudaOpsEmitter *emitter, GstCudaOpsPlace place)
{
  GstCudaOpsLayout run = *surface->layout;
  GstCudaOpsSurface plain = *surface;

  if (run.broadcast_axes != grid->broadcast_axes)
    return load_by_runs (surface, grid, emitter, place);

  run.width = count_places (&run, run.broadcast_axes);
  plain.layout = &run;
  plain.streams = !gst_cuda_ops_layout_has_frames (grid);
  return gst_cuda_ops_surface_load (&plain, emitter, place);
}
