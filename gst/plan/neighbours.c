/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "neighbours.h"

#include <math.h>

#include "range.h"

#define MAX_FIXED_COORDINATE 0x1p30

#define NO_STEP GST_CUDA_OPS_NO_STEP

static gdouble
bring_inside (gdouble place, gdouble last, GstCudaOpsEdges edges)
{
  if (edges == GST_CUDA_OPS_EDGES_CLAMPED || last == 0)
    return CLAMP (place, 0, last);
  return last - fabs (fmod (fabs (place), 2 * last) - last);
}

static guint
emit_mirrored (GstCudaOpsEmitter *emitter, guint coordinate, GstCudaOpsAxis axis, gdouble last)
{
  const guint turn = EMIT (MOD, coordinate, SIZE (axis, MAX (2 * last, 1))),
              end = SIZE (axis, last);

  return EMIT (SUB, end, EMIT (ABS, EMIT (SUB, turn, end)));
}

/* Where a @line leaves the grid in just a few cells, those take a pixel inside, which they have
 * among their own. So all cells work alike, with regular loads. */
static gboolean
find_edge_pixels (GstCudaOpsEmitter *emitter, const GstCudaOpsLine *line, gdouble last,
    GstCudaOpsEdges edges, GstCudaOpsNeighbours *self)
{
  const gdouble before = MAX (ceil (-line->low / line->slope), 0);
  const gdouble after = MAX (ceil ((line->high - last) / line->slope), 0);
  const gdouble final_cell = (line->high - line->low) / line->slope;
  const guint cell =
      gst_cuda_ops_emit_coordinate (emitter, (GstCudaOpsCoordinate){ line->axis, 1 });

  if (before + after >= GST_CUDA_OPS_MAX_NEIGHBOURS)
    return FALSE;
  for (guint i = 0; i < before + after; i++) {
    const gdouble edge_cell = i < before ? i : final_cell - (i - before);

    self->conditions[self->n_pixels] =
        EMIT (EQ, cell, i < before ? NUMBER (edge_cell) : SIZE (line->axis, edge_cell));
    self->pixels[self->n_pixels] = self->pixels[0];
    self->pixels[self->n_pixels++].offset =
        (gint) (bring_inside (line->offset + edge_cell * line->slope, last, edges) -
            edge_cell * line->slope);
  }
  return TRUE;
}

/* Whether @coordinate is a float that is rounded, and sure to lie within @size. */
static gboolean
is_on_pixels (GstCudaOpsEmitter *emitter, guint coordinate, guint64 size)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, coordinate);

  return step->op == GST_CUDA_OPS_OP_ROUND && step->range.bounded && step->range.low >= 0 &&
      step->range.high < (gdouble) size && !gst_cuda_ops_emitter_varies_sizes (emitter);
}

/* Whether two equal @pixels, mixed by the fractions of two lines, are sure to give the same. */
static gboolean
mixes_exactly (const GstCudaOpsValue *pixels)
{
  return pixels->kind == GST_CUDA_OPS_VALUE_READ &&
      gst_cuda_ops_range_fits (&pixels->range, &(GstCudaOpsEncoding){ GST_CUDA_OPS_UINT16 });
}

/* In many resizes all cells have the same fraction, and so their loads are regular. */
static GstCudaOpsNeighbours
find_regular (GstCudaOpsEmitter *emitter, const GstCudaOpsLine *line)
{
  const GstCudaOpsCoordinate first = { line->axis, (guint) line->slope,
    .offset = (gint) floor (line->offset) };
  GstCudaOpsNeighbours self = { { first, first }, 2, NUMBER (line->offset - first.offset) };

  self.pixels[1].offset++;
  return self;
}

/* Around a @coordinate that lies within the picture. */
static GstCudaOpsNeighbours
find_around (GstCudaOpsEmitter *emitter, guint coordinate)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, coordinate);
  const guint before = EMIT (FLOOR, coordinate), after = EMIT (ADD, before, NUMBER (1));
  GstCudaOpsNeighbours self = { { gst_cuda_ops_coordinate_of_step (before),
                                    gst_cuda_ops_coordinate_of_step (after) },
    2, step->range.whole ? NUMBER (0) : EMIT (SUB, coordinate, before) };

  if (gst_cuda_ops_step_is_literal (step) && step->number < MAX_FIXED_COORDINATE) {
    self.pixels[0] = gst_cuda_ops_coordinate_fixed ((gint) step->number);
    self.pixels[1] = gst_cuda_ops_coordinate_fixed (self.pixels[0].offset + 1);
  }
  return self;
}

/* The least line that rounds down as @line does. In an enlargement, the pixels of a tile that lie
 * between the same two samples have the same one. */
static guint
emit_least_alike (GstCudaOpsEmitter *emitter, const GstCudaOpsLine *line)
{
  gdouble grain = 1;

  while (fmod (line->slope, grain) != 0)
    grain /= 2;
  return EMIT (FMA, gst_cuda_ops_emit_coordinate (emitter, (GstCudaOpsCoordinate){ line->axis, 1 }),
      NUMBER (line->slope), NUMBER (floor (line->offset / grain) * grain));
}

/* The neighbours in the form that suits a GPU, for a @coordinate that is @line but for its limits.
 * The first pixel is at most @highest, so the last may be all the way from the one before it. */
static GstCudaOpsNeighbours
find_shared (
    GstCudaOpsEmitter *emitter, guint coordinate, const GstCudaOpsLine *line, guint highest)
{
  const guint start = line ? emit_least_alike (emitter, line) : coordinate;
  const guint before = EMIT (FLOOR, EMIT (LIMIT, start, highest));
  GstCudaOpsNeighbours self = find_around (emitter, before);

  self.fraction = EMIT (SUB, coordinate, before);
  gst_cuda_ops_emitter_promise (emitter, self.fraction, gst_cuda_ops_range_between (0, 1, FALSE));
  return self;
}

/* A load clamps its own coordinates, so a value that only loads needs nothing for that, unless it
 * is then mixed with itself and that is not exact. */
static GstCudaOpsNeighbours
find_any (GstCudaOpsEmitter *emitter, const GstCudaOpsValue *place, const guint *at,
    GstCudaOpsAxis axis, gboolean on_gpu)
{
  const GstCudaOpsValue *pixels = place->args[0];
  const gboolean across = axis == GST_CUDA_OPS_AXIS_X;
  const guint64 size = across ? pixels->grid.width : pixels->grid.height;
  const gdouble last = (gdouble) size - 1;
  const gboolean loads =
      !(pixels->traits & (across ? GST_CUDA_OPS_LOCATES_X : GST_CUDA_OPS_LOCATES_Y));
  const gboolean exact = mixes_exactly (pixels) && gst_cuda_ops_emitter_line (emitter, at[0]) &&
      gst_cuda_ops_emitter_line (emitter, at[1]);
  guint coordinate = at[!across];
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, coordinate);
  const GstCudaOpsLine *line = gst_cuda_ops_emitter_line (emitter, coordinate);
  GstCudaOpsNeighbours self = { { step->at[0] }, 1, NO_STEP };

  if (step->kind == GST_CUDA_OPS_STEP_COORDINATE &&
      ((loads && place->index == GST_CUDA_OPS_EDGES_CLAMPED) ||
          (line && find_edge_pixels (emitter, line, last, place->index, &self))))
    return self;
  if (place->index == GST_CUDA_OPS_EDGES_MIRRORED) {
    coordinate = emit_mirrored (emitter, coordinate, axis, last);
    line = NULL;
  }
  if (line && ((loads && exact) || (line->low >= 0 && line->high <= last)) && line->slope >= 1 &&
      line->slope <= GST_CUDA_OPS_MAX_SCALE && line->slope == floor (line->slope))
    return find_regular (emitter, line);

  if (line || !is_on_pixels (emitter, coordinate, size))
    coordinate = size > 1 ? EMIT (LIMIT, coordinate, SIZE (axis, last)) : NUMBER (0);
  step = gst_cuda_ops_emitter_step (emitter, coordinate);
  if (!on_gpu || place->is_integer || step->range.whole || gst_cuda_ops_step_is_literal (step) ||
      last >= GST_CUDA_OPS_FLOAT32_INTEGERS || !(line || mixes_exactly (pixels)))
    return find_around (emitter, coordinate);
  return find_shared (emitter, coordinate, line, SIZE (axis, last - mixes_exactly (pixels)));
}

GstCudaOpsNeighbours
gst_cuda_ops_find_neighbours (GstCudaOpsEmitter *emitter, const GstCudaOpsValue *place,
    const guint *at, GstCudaOpsAxis axis, gboolean on_gpu)
{
  const GstCudaOpsNeighbours self = find_any (emitter, place, at, axis, on_gpu);

  /* The coordinates of an integer are whole, although their steps may not show that. */
  if (self.fraction != NO_STEP && (place->is_integer || self.fraction == NUMBER (0)))
    return (GstCudaOpsNeighbours){ { self.pixels[0] }, 1, NO_STEP };
  return self;
}

/* Whether it is an integer as it was stored, and so finite and never -0. */
static gboolean
is_stored_integer (const GstCudaOpsEmitter *emitter, guint index)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, index);

  return step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_step_resamples (step) &&
      !gst_cuda_ops_samples[gst_cuda_ops_emitter_view (emitter, step->index)->encoding.type]
           .is_float;
}

/* On a pixel, a neighbour that is infinite or NaN must not count. If all pixels are such integers,
 * they are @tame. */
static guint
combine (
    GstCudaOpsEmitter *emitter, const GstCudaOpsNeighbours *axis, const guint *steps, gboolean tame)
{
  guint step = steps[0];

  if (axis->fraction != NO_STEP && tame &&
      !gst_cuda_ops_step_is_literal (gst_cuda_ops_emitter_step (emitter, axis->fraction)))
    return EMIT (MIX, step, steps[1], axis->fraction);
  if (axis->fraction != NO_STEP)
    return EMIT (SELECT, axis->fraction, EMIT (MIX, step, steps[1], axis->fraction), step);
  for (guint i = 1; i < axis->n_pixels; i++)
    step = EMIT (SELECT, axis->conditions[i], steps[i], step);
  return step;
}

guint
gst_cuda_ops_blend_neighbours (GstCudaOpsEmitter *emitter, const GstCudaOpsNeighbours *x,
    const GstCudaOpsNeighbours *y, guint steps[][GST_CUDA_OPS_MAX_NEIGHBOURS])
{
  guint rows[GST_CUDA_OPS_MAX_NEIGHBOURS] = { 0 };
  gboolean tame = TRUE;

  for (guint i = 0; i < y->n_pixels * x->n_pixels; i++)
    tame &= is_stored_integer (emitter, steps[i / x->n_pixels][i % x->n_pixels]);
  for (guint row = 0; row < y->n_pixels; row++)
    rows[row] = combine (emitter, x, steps[row], tame);
  return combine (emitter, y, rows, tame);
}
