/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This is not in library.expr, since a plan adds it by itself where downstream takes no Bayer. */

#include "mosaic.h"

#include <string.h>

#define N_COLOURS 3

typedef struct {
  GstCudaOpsGraph *graph;
  const GstCudaOpsValue *x, *y, *samples;
} Mosaic;

/* What a site has or makes of each colour. */
typedef struct {
  const GstCudaOpsValue *own;
  const GstCudaOpsValue *green, *opposite; /* at red and blue */
  const GstCudaOpsValue *beside, *above; /* at green, the colours of those neighbours */
} Estimates;

static guint
channel_of (gchar colour)
{
  static const gchar colours[] = "rgb";

  return strchr (colours, colour) - colours;
}

static const GstCudaOpsValue *
by_site (const Mosaic *self, const GstCudaOpsValue *const *sites)
{
  const GstCudaOpsValue *args[] = { sites[0], sites[1], sites[2], sites[3], self->x, self->y };

  return gst_cuda_ops_graph_add (
      self->graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_SITE, G_N_ELEMENTS (args), args });
}

static const GstCudaOpsValue *
take_samples (const Mosaic *self, const GstCudaOpsValue *value, const gchar *pattern)
{
  const GstCudaOpsValue *sites[GST_CUDA_OPS_N_SITES];

  if (value->traits & GST_CUDA_OPS_BY_PIXEL && !(value->traits & GST_CUDA_OPS_BY_CHANNEL))
    return value;
  for (guint i = 0; i < GST_CUDA_OPS_N_SITES; i++)
    sites[i] = gst_cuda_ops_graph_pick (self->graph, value, channel_of (pattern[i]));
  return by_site (self, sites);
}

static const GstCudaOpsValue *
tap (const Mosaic *self, gint across, gint down)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsValue *u = across ? VALUE (ADD, self->x, CONSTANT (across)) : self->x;
  const GstCudaOpsValue *v = down ? VALUE (ADD, self->y, CONSTANT (down)) : self->y;

  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PLACE, 3,
          (const GstCudaOpsValue *[]){ self->samples, u, v }, .index = GST_CUDA_OPS_EDGES_MIRRORED,
          .filters = TRUE });
}

static const GstCudaOpsValue *
pair_in_row (const Mosaic *self, gint distance)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsValue *left = tap (self, -distance, 0);

  return VALUE (ADD, left, tap (self, distance, 0));
}

static const GstCudaOpsValue *
pair_in_column (const Mosaic *self, gint column, gint distance)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsValue *upper = tap (self, column, -distance);

  return VALUE (ADD, upper, tap (self, column, distance));
}

static const GstCudaOpsValue *
add_eighths (GstCudaOpsGraph *graph, const GstCudaOpsValue *sum, gdouble eighths,
    const GstCudaOpsValue *term)
{
  const GstCudaOpsValue *weight = CONSTANT (eighths / 8);

  return sum ? VALUE (FMA, term, weight, sum) : VALUE (MUL, term, weight);
}

/* The corners are summed by columns, which the pixels beside this one need anyway. */
static Estimates
estimate (const Mosaic *self)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsValue *own = tap (self, 0, 0), *left = pair_in_column (self, -1, 1);
  const GstCudaOpsValue *corners = VALUE (ADD, left, pair_in_column (self, 1, 1));
  const GstCudaOpsValue *near[] = { pair_in_row (self, 1), pair_in_column (self, 0, 1) };
  const GstCudaOpsValue *far[] = { pair_in_row (self, 2), pair_in_column (self, 0, 2) };
  const GstCudaOpsValue *ring = VALUE (ADD, far[0], far[1]), *along[2], *green, *opposite;

  green = add_eighths (graph, add_eighths (graph, NULL, 4, own), -1, ring);
  green = add_eighths (graph, green, 2, VALUE (ADD, near[0], near[1]));
  opposite = add_eighths (graph, add_eighths (graph, NULL, 6, own), -1.5, ring);
  opposite = add_eighths (graph, opposite, 2, corners);
  for (guint i = 0; i < G_N_ELEMENTS (along); i++) {
    along[i] = add_eighths (graph, add_eighths (graph, NULL, 5, own), -1, corners);
    along[i] = add_eighths (graph, add_eighths (graph, along[i], 4, near[i]), -1, far[i]);
    along[i] = add_eighths (graph, along[i], 0.5, far[!i]);
  }
  return (Estimates){ own, green, opposite, along[0], along[1] };
}

static const GstCudaOpsValue *
estimate_for (const Estimates *all, const gchar *pattern, guint site, guint channel)
{
  if (channel_of (pattern[site]) == channel)
    return all->own;
  if (pattern[site] == 'g')
    return channel_of (pattern[site ^ 1]) == channel ? all->beside : all->above;
  return channel == channel_of ('g') ? all->green : all->opposite;
}

const GstCudaOpsValue *
gst_cuda_ops_demosaic (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, const gchar *pattern,
    const GstCudaOpsLayout *grid)
{
  Mosaic self = { graph, gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_X, grid),
    gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_Y, grid) };
  const GstCudaOpsValue *colours[N_COLOURS], *sites[GST_CUDA_OPS_N_SITES];
  Estimates estimates;

  self.samples = take_samples (&self, value, pattern);
  estimates = estimate (&self);
  for (guint channel = 0; channel < N_COLOURS; channel++) {
    for (guint i = 0; i < GST_CUDA_OPS_N_SITES; i++)
      sites[i] = estimate_for (&estimates, pattern, i, channel);
    colours[channel] = by_site (&self, sites);
  }
  return gst_cuda_ops_graph_add (
      graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_LIST, N_COLOURS, colours });
}
