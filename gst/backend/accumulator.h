/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running total of one measure, over a window. */

#pragma once

#include "gst/plan/measure.h"

G_BEGIN_DECLS

typedef struct {
  guint64 count;
  gdouble total; /* a sum, or an extreme */
  gdouble squares;
  gdouble origin; /* of a deviation: the first term, which is taken off all */
} GstCudaOpsMoments;

typedef struct {
  GstCudaOpsMeasure measure;
  GstCudaOpsMoments all, before; /* with the latest section, and without */
  guint64 *bins; /* of a percentile */
} GstCudaOpsAccumulator;

void gst_cuda_ops_accumulator_init (GstCudaOpsAccumulator *self, const GstCudaOpsMeasure *measure);
void gst_cuda_ops_accumulator_clear (GstCudaOpsAccumulator *self);

/* Takes in the sections of so many @cells, whose @totals lie @step apart. If the first @goes_on
 * from the latest, it takes the place of that, and its cells count from its start. */
void gst_cuda_ops_accumulator_add_sections (GstCudaOpsAccumulator *self, const gdouble *totals,
    gsize step, guint64 cells, gboolean goes_on);

/* Takes in the @bins of so many terms of a percentile, which lie @step apart. */
void gst_cuda_ops_accumulator_add_terms (
    GstCudaOpsAccumulator *self, const guint16 *bins, gsize step, guint64 count);

/* The statistic of all terms, of which there must be one. It then starts anew. */
gdouble gst_cuda_ops_accumulator_take (GstCudaOpsAccumulator *self);

G_END_DECLS
