/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which values of a stage a block works out once, into look-up tables in shared memory: costly
 * functions of one 8-bit sample, such as a load at a place that it gives, and costly values that
 * are the same in the whole frame. The entries come from the stage's own steps, so no bit changes.
 */

#pragma once

#include "gst/plan/stage.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_LUT_ENTRIES 256
#define GST_CUDA_OPS_MAX_LUTS 32

typedef struct {
  guint step; /* one of those that it gives */
  guint entries; /* one for each byte, or only one */
  /* Its entries are samples that are ready for a store to this view; or NULL for numbers. */
  const GstCudaOpsView *samples;
} GstCudaOpsLut;

/* What becomes of a step. */
typedef struct {
  const GstCudaOpsLut *lut; /* that gives each cell its value, or NULL */
  guint key; /* with a table of many entries: the load whose byte chooses one */
  gboolean computed; /* by each cell */
  gboolean is_key; /* each cell needs the byte of this load */
  gboolean fills; /* a table of many entries needs it */
  gboolean fills_single; /* a table of one entry needs it */
} GstCudaOpsFate;

typedef struct {
  GstCudaOpsLut tables[GST_CUDA_OPS_MAX_LUTS];
  guint n_tables;
  GstCudaOpsFate fates[]; /* by step */
} GstCudaOpsLuts;

/* Without @wanted there are no tables, and every step is computed. Free it with g_free(). */
GstCudaOpsLuts *gst_cuda_ops_luts_new (const GstCudaOpsStage *stage, gboolean wanted);

G_END_DECLS
