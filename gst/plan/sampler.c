/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sampler.h"

#include <math.h>

#include "crops.h"
#include "resize.h"
#include "surface.h"

typedef struct {
  const GstCudaOpsValue *u, *v;
  const GstCudaOpsValue *field; /* 0 or 1 if only the rows of that field count, or NULL */
} Point;

static const GstCudaOpsValue *
axis (const GstCudaOpsSampler *self, GstCudaOpsValueKind kind)
{
  return gst_cuda_ops_graph_axis (self->graph, kind, self->output);
}

static const GstCudaOpsValue *
place (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, const GstCudaOpsValue *u,
    const GstCudaOpsValue *v)
{
  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PLACE, 3, (const GstCudaOpsValue *[]){ value, u, v } });
}

static const GstCudaOpsValue *
interpolate (GstCudaOpsGraph *graph, const GstCudaOpsValue *plane, Point at)
{
  const GstCudaOpsValue *last, *row, *first, *rows[2];

  if (!at.field)
    return place (graph, plane, at.u, at.v);

  last = VALUE (SUB, EXTENT (GST_CUDA_OPS_AXIS_Y, plane->grid.height - 1), at.field);
  last = VALUE (FLOOR, VALUE (MUL, last, CONSTANT (0.5)));
  row = VALUE (MUL, VALUE (SUB, at.v, at.field), CONSTANT (0.5));
  row = VALUE (CLAMP, row, CONSTANT (0), last);
  first = VALUE (FLOOR, row);
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    const GstCudaOpsValue *own = i == 0 ? first : VALUE (CEIL, row);

    rows[i] = place (graph, plane, at.u, VALUE (ADD, VALUE (MUL, own, CONSTANT (2)), at.field));
  }
  return VALUE (MIX, rows[0], rows[1], VALUE (LIMIT, VALUE (SUB, row, first), CONSTANT (1)));
}

/* From a pixel's coordinate to that of its chroma, on the grid of a plane that is subsampled. */
static const GstCudaOpsValue *
to_chroma_grid (GstCudaOpsGraph *graph, const GstCudaOpsValue *coordinate, gboolean cosited)
{
  return VALUE (MUL, VALUE (SUB, coordinate, CONSTANT (cosited ? 0 : 0.5)), CONSTANT (0.5));
}

/* Along an axis whose coordinates are whole, pixels take their own chroma with them. But where they
 * are picked for a smaller picture that is subsampled too, its chroma has a place of its own. */
static const GstCudaOpsValue *
interpolate_planes (const GstCudaOpsSampler *self, Point at, gboolean resizes)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsLayout *layout = self->layout;
  const GstCudaOpsValue *luma = interpolate (graph, self->pixels, at);
  const GstCudaOpsBlockSize block = gst_cuda_ops_chroma_block (layout);
  const gboolean has_sites = gst_cuda_ops_chroma_block (self->output).width > 1;
  const gboolean across = !at.u->range.whole || (resizes && has_sites);
  const gboolean down =
      !at.v->range.whole || at.field || (resizes && has_sites && !layout->interlaced);
  GstCudaOpsValue chroma = *self->pixels;

  chroma.grid.chroma_columns = block.width > 1 && across;
  chroma.grid.chroma_rows = block.height > 1 && down;
  if (!self->by_plane || chroma.kind != GST_CUDA_OPS_VALUE_READ ||
      (!chroma.grid.chroma_columns && !chroma.grid.chroma_rows))
    return luma;

  if (has_sites && across)
    at.u = gst_cuda_ops_graph_unary (graph, GST_CUDA_OPS_VALUE_CHROMA_SITE, 0, at.u);
  if (has_sites && down)
    at.v = gst_cuda_ops_graph_unary (graph, GST_CUDA_OPS_VALUE_CHROMA_SITE, 0, at.v);
  if (chroma.grid.chroma_columns) {
    chroma.grid.width = (chroma.grid.width + 1) / 2;
    at.u = to_chroma_grid (graph, at.u, layout->cosited_x);
  }
  if (chroma.grid.chroma_rows) {
    chroma.grid.height = (chroma.grid.height + 1) / 2;
    at.v = to_chroma_grid (graph, at.v, layout->cosited_y);
  }
  return gst_cuda_ops_graph_merge (
      graph, luma, interpolate (graph, gst_cuda_ops_graph_add (graph, chroma), at));
}

/* To the picture as it is stored. */
static Point
turn (const GstCudaOpsSampler *self, const GstCudaOpsValue *u, const GstCudaOpsValue *v)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsTurn how = gst_cuda_ops_geometry_turn (self->geometry, self->layout);
  Point at = { how.swaps ? v : u, how.swaps ? u : v };

  if (how.flips_x)
    at.u = VALUE (SUB, EXTENT (GST_CUDA_OPS_AXIS_X, (gdouble) self->layout->width - 1), at.u);
  if (how.flips_y)
    at.v = VALUE (SUB, EXTENT (GST_CUDA_OPS_AXIS_Y, self->layout->height - 1), at.v);
  return at;
}

/* One sample of chroma can stand for all pixels of its block only where those lie side by side. */
const GstCudaOpsValue *
gst_cuda_ops_sample_at (
    const GstCudaOpsSampler *self, const GstCudaOpsValue *u, const GstCudaOpsValue *v)
{
  const GstCudaOpsBlockSize own = gst_cuda_ops_chroma_block (self->layout);
  const GstCudaOpsBlockSize wanted = gst_cuda_ops_chroma_block (self->output);
  const GstCudaOpsTraits traits = u->traits | v->traits;
  const Point at = turn (self, u, v);

  if (traits & GST_CUDA_OPS_BY_PIXEL && !(traits & GST_CUDA_OPS_JUMPS) &&
      own.width == wanted.width && own.height == wanted.height && own.height <= 2)
    return interpolate_planes (self, at, FALSE);
  return interpolate (self->graph, self->pixels, at);
}

static GstCudaOpsAxis
direction_of (const GstCudaOpsValue *axis)
{
  return axis->kind == GST_CUDA_OPS_VALUE_X ? GST_CUDA_OPS_AXIS_X : GST_CUDA_OPS_AXIS_Y;
}

/* Where the centre of the pixel @at lies in a picture of @size that takes up @extent. */
static const GstCudaOpsValue *
map_into (GstCudaOpsGraph *graph, const GstCudaOpsValue *at, GstCudaOpsExtent extent, gdouble size)
{
  const gdouble ratio = size / extent.length;
  const GstCudaOpsAxis along = direction_of (at);
  const GstCudaOpsValue *pixel = VALUE (SUB, at, EXTENT (along, extent.start));

  /* Centres then fall on centres, and no neighbour is read. */
  if (fmod (ratio, 2) == 1)
    return VALUE (ADD, VALUE (MUL, pixel, EXTENT (along, ratio)), EXTENT (along, (ratio - 1) / 2));
  return VALUE (
      SUB, VALUE (MUL, VALUE (ADD, pixel, CONSTANT (0.5)), EXTENT (along, ratio)), CONSTANT (0.5));
}

/* @sides are those of the picture, upright. */
static const GstCudaOpsValue *
sample_region (const GstCudaOpsSampler *self, const gdouble *sides)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsValue *x = axis (self, GST_CUDA_OPS_VALUE_X),
                        *y = axis (self, GST_CUDA_OPS_VALUE_Y);
  const GstCudaOpsValue *u =
      gst_cuda_ops_crop_place (graph, x, 0, sides[0] / self->geometry->x.length);
  Point at =
      turn (self, u, gst_cuda_ops_crop_place (graph, y, 1, sides[1] / self->geometry->y.length));

  if (self->layout->interlaced && !gst_cuda_ops_geometry_turn (self->geometry, self->layout).swaps)
    at.field = VALUE (MOD, y, CONSTANT (2));
  return interpolate_planes (self, at, TRUE);
}

const GstCudaOpsValue *
gst_cuda_ops_sample_here (const GstCudaOpsSampler *self)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsLayout *layout = self->layout;
  const GstCudaOpsExtent down = self->geometry->y;
  const gboolean swaps = gst_cuda_ops_geometry_turn (self->geometry, layout).swaps;
  const gdouble sides[] = { (gdouble) layout->width, layout->height };
  const gboolean resizes = self->geometry->by_region || self->geometry->x.length != sides[swaps] ||
      down.length != sides[!swaps];
  const GstCudaOpsValue *u, *y;
  Point at;

  if (gst_cuda_ops_geometry_is_identity (self->geometry, layout, self->output))
    return self->pixels;
  if (!gst_cuda_ops_filter_is_plain (self->geometry->filter) && resizes)
    return gst_cuda_ops_resize (self);
  if (self->geometry->by_region)
    return sample_region (self, (const gdouble[]){ sides[swaps], sides[!swaps] });

  u = map_into (graph, axis (self, GST_CUDA_OPS_VALUE_X), self->geometry->x, sides[swaps]);
  y = axis (self, GST_CUDA_OPS_VALUE_Y);
  at = turn (self, u, map_into (graph, y, down, sides[!swaps]));
  if (layout->interlaced && !swaps && (down.length != layout->height || fmod (down.start, 2) != 0))
    at.field = VALUE (MOD, y, CONSTANT (2));
  return interpolate_planes (self, at, resizes);
}

static const GstCudaOpsValue *
is_within (const GstCudaOpsSampler *self, GstCudaOpsValueKind kind)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsExtent extent =
      kind == GST_CUDA_OPS_VALUE_X ? self->geometry->x : self->geometry->y;
  const GstCudaOpsValue *at = axis (self, kind);
  const GstCudaOpsValue *after = VALUE (GE, at, EXTENT (direction_of (at), extent.start));

  return VALUE (
      AND, after, VALUE (LT, at, EXTENT (direction_of (at), extent.start + extent.length)));
}

const GstCudaOpsValue *
gst_cuda_ops_sample_with_bars (
    const GstCudaOpsSampler *self, const GstCudaOpsValue *picture, const GstCudaOpsValue *border)
{
  GstCudaOpsGraph *graph = self->graph;
  const gboolean at_sides = self->geometry->x.length < (gdouble) self->output->width;
  const GstCudaOpsValue *inside;

  if (self->geometry->has_bars) {
    inside = gst_cuda_ops_crop_covers (graph, axis (self, GST_CUDA_OPS_VALUE_X), 0);
    inside =
        VALUE (AND, inside, gst_cuda_ops_crop_covers (graph, axis (self, GST_CUDA_OPS_VALUE_Y), 1));
    return VALUE (SELECT, inside, picture, border);
  }
  if (self->geometry->by_region || (!at_sides && self->geometry->y.length >= self->output->height))
    return picture;
  inside = is_within (
      self, at_sides || self->geometry->any_size ? GST_CUDA_OPS_VALUE_X : GST_CUDA_OPS_VALUE_Y);
  if (self->geometry->any_size)
    inside = VALUE (AND, inside, is_within (self, GST_CUDA_OPS_VALUE_Y));
  return VALUE (SELECT, inside, picture, border);
}
