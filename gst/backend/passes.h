/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the layouts of a job into the passes that a back end runs. */

#pragma once

#include "gst/backend/pass.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

typedef struct {
  const GstCudaOpsFormula *formula;
  const GstCudaOpsLayout *main;
  const GstCudaOpsLayout *output;
  /* One for each operand of the formula. That of `last` is not read. */
  const GstCudaOpsLayout *operands[GST_CUDA_OPS_MAX_INPUTS];
  gboolean wide;
  gboolean process_alpha;
} GstCudaOpsPlan;

/* Fills @passes, an array of GstCudaOpsPass, and returns how many samples they write. `last` has
 * as many, one after another in the order of the passes. */
guint64 gst_cuda_ops_plan_passes (const GstCudaOpsPlan *plan, GArray *passes);

G_END_DECLS
