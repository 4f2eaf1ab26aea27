/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "accumulator.h"

#include <math.h>
#include <string.h>

#include "gst/plan/range.h"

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

static GstCudaOpsMoments
join (GstCudaOpsStatistic statistic, GstCudaOpsMoments all, const GstCudaOpsMoments *section)
{
  if (statistic == GST_CUDA_OPS_STATISTIC_MIN) {
    all.total = least (all.total, section->total);
  } else if (statistic == GST_CUDA_OPS_STATISTIC_MAX) {
    all.total = -least (-all.total, -section->total);
  } else if (statistic == GST_CUDA_OPS_STATISTIC_STD) {
    const gdouble shift = section->origin - all.origin;
    const gdouble sum = section->total + shift * (gdouble) section->count;

    all.total += sum;
    all.squares += section->squares + shift * (section->total + sum);
  } else {
    all.total += section->total;
  }
  all.count += section->count;
  return all;
}

void
gst_cuda_ops_accumulator_add_section (
    GstCudaOpsAccumulator *self, const GstCudaOpsMoments *section, gboolean goes_on)
{
  if (!goes_on)
    self->before = self->all;
  self->all =
      self->before.count > 0 ? join (self->measure.statistic, self->before, section) : *section;
}

void
gst_cuda_ops_accumulator_add_terms (
    GstCudaOpsAccumulator *self, const gdouble *terms, gsize step, guint64 count)
{
  for (guint64 i = 0; i < count; i++) {
    const gdouble bin = terms[i * step] - self->measure.lowest;

    self->bins[bin > 0 ? (guint) MIN (bin, self->measure.n_bins - 1) : 0]++;
  }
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
