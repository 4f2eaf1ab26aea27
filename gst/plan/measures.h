/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the statistics of a report on samples into measures. Private to this folder. */

#pragma once

#include "lines.h"
#include "measure.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsMeasures GstCudaOpsMeasures;

/* Becomes what @context gets the outcomes of statistics from. The arguments must outlive it. */
GstCudaOpsMeasures *gst_cuda_ops_measures_new (
    const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context, GstCudaOpsLines *lines);
void gst_cuda_ops_measures_free (GstCudaOpsMeasures *self);

/* Adds their stages to @stages, after those of the lines, and returns the GstCudaOpsMeasures. NULL
 * if one of those that were asked for cannot be taken. */
GArray *gst_cuda_ops_measures_finish (GstCudaOpsMeasures *self, GPtrArray *stages, GError **error);

G_END_DECLS
