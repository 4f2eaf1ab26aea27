/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out the loads that have taps. Cells of one row share the sums down their columns. */

#pragma once

#include "cells.h"

G_BEGIN_DECLS

/* Room for a stretch of a row. All zeros is empty. */
typedef struct {
  guint8 *memory;
  gsize columns;
} GstCudaOpsRowResampler;

void gst_cuda_ops_row_resampler_clear (GstCudaOpsRowResampler *self);

/* As gst_cuda_ops_cells_load(), for a @step of @stage with these @taps. */
void gst_cuda_ops_row_resampler_load (GstCudaOpsRowResampler *self, const GstCudaOpsCells *cells,
    const GstCudaOpsStage *stage, const GstCudaOpsTaps *taps, const GstCudaOpsStep *step,
    const gconstpointer *args, guint level, gpointer target);

G_END_DECLS
