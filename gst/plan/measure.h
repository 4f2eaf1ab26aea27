/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A statistic of a report on samples. Jobs store the totals of its sections, as kernels/sections.h
 * has them, and the host adds up those of each window. Of a percentile they store each term's bin.
 */

#pragma once

#include "gst/formula/formula.h"

G_BEGIN_DECLS

/* Measure i gives the statistic at i of the report's summary. */
typedef struct {
  GstCudaOpsStatistic statistic;
  guint buffer; /* with its layout's channels for each section, or for each sample */
  guint cells; /* that it takes in of each sample: one, or all channels */
  guint place; /* among those channels, of its total or its first term */
  guint squares, origin; /* likewise, of a deviation */
  gdouble percent;
  gdouble lowest; /* the terms of a percentile are whole, and less than @n_bins above this */
  guint n_bins;
} GstCudaOpsMeasure;

G_END_DECLS
