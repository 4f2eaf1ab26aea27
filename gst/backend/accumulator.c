/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "accumulator.h"

#include <math.h>
#include <string.h>

#include "kernels/reductions.h"
#include "kernels/sections.h"

void
gst_cuda_ops_accumulator_init (GstCudaOpsAccumulator *self, const GstCudaOpsMeasure *measure)
{
  *self = (GstCudaOpsAccumulator){ *measure, .bins = g_new0 (guint64, measure->n_bins) };
}

void
gst_cuda_ops_accumulator_clear (GstCudaOpsAccumulator *self)
{
  g_clear_pointer (&self->bins, g_free);
}

/* NaN stays, and -0 is below +0. */
static gdouble
least (gdouble a, gdouble b)
{
  return a < b || isnan (a) || (a == b && signbit (a)) ? a : b;
}

static inline void
add_section (
    GstCudaOpsMoments *all, const GstCudaOpsMeasure *measure, const gdouble *totals, guint64 cells)
{
  const gdouble total = totals[measure->place];

  if (all->count == 0) {
    *all = (GstCudaOpsMoments){ 0, total, totals[measure->squares], totals[measure->origin] };
  } else if (measure->statistic == GST_CUDA_OPS_STATISTIC_MIN) {
    all->total = least (all->total, total);
  } else if (measure->statistic == GST_CUDA_OPS_STATISTIC_MAX) {
    all->total = -least (-all->total, -total);
  } else if (measure->statistic == GST_CUDA_OPS_STATISTIC_STD) {
    const gdouble shift = totals[measure->origin] - all->origin;
    const gdouble sum = total + shift * (gdouble) cells;

    all->total += sum;
    all->squares += totals[measure->squares] + shift * (total + sum);
  } else {
    all->total += total;
  }
  all->count += cells;
}

void
gst_cuda_ops_accumulator_add_sections (
    GstCudaOpsAccumulator *self, const gdouble *totals, gsize step, guint64 cells, gboolean goes_on)
{
  GstCudaOpsMoments all = goes_on ? self->before : self->all;

  for (; cells > GST_CUDA_OPS_SECTION_CELLS; cells -= GST_CUDA_OPS_SECTION_CELLS, totals += step)
    add_section (&all, &self->measure, totals, GST_CUDA_OPS_SECTION_CELLS);
  self->before = all;
  add_section (&all, &self->measure, totals, cells);
  self->all = all;
}

void
gst_cuda_ops_accumulator_add_terms (
    GstCudaOpsAccumulator *self, const guint16 *bins, gsize step, guint64 count)
{
  for (guint64 i = 0; i < count; i++)
    self->bins[MIN (bins[i * step], self->measure.n_bins - 1)]++;
  self->all.count += count;
}

static gdouble
find_percentile (const GstCudaOpsAccumulator *self)
{
  const gdouble rank = floor ((gdouble) (self->all.count - 1) * (self->measure.percent / 100));
  guint64 seen = 0;
  guint bin = 0;

  while (bin < self->measure.n_bins - 1 && (gdouble) (seen += self->bins[bin]) <= rank)
    bin++;
  return self->measure.lowest + bin;
}

static gdouble
find_statistic (const GstCudaOpsAccumulator *self)
{
  const gdouble count = (gdouble) self->all.count;
  const gdouble variance = GST_CUDA_OPS_VARIANCE (self->all.total, self->all.squares, count);

  switch (self->measure.statistic) {
    case GST_CUDA_OPS_STATISTIC_MEAN:
      return self->all.total / count;
    case GST_CUDA_OPS_STATISTIC_STD:
      return sqrt (variance < 0 ? 0 : variance);
    case GST_CUDA_OPS_STATISTIC_PERCENTILE:
      return find_percentile (self);
    default:
      return self->all.total;
  }
}

gdouble
gst_cuda_ops_accumulator_take (GstCudaOpsAccumulator *self)
{
  const gdouble statistic = find_statistic (self);

  self->all.count = 0;
  if (self->bins)
    memset (self->bins, 0, self->measure.n_bins * sizeof *self->bins);
  return statistic;
}
