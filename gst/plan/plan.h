/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A formula, compiled for the layouts of its inputs and its output. It is decided once, by pure
 * functions, and then only bound and run. */

#pragma once

#include "flat.h"
#include "summary.h"
#include "shape.h"

G_BEGIN_DECLS

typedef struct {
  GPtrArray *stages; /* GstCudaOpsStage, which run in this order */
  GstCudaOpsFlat *flat; /* the same job for the built-in kernels, or NULL */
  GstCudaOpsSummary *summary; /* of a report, whose output is its statistics, item by item */

  guint n_statistics; /* for each item of a job */
  /* So many of the first stages give the same as in the last job, if it had the same frames in
   * these slots, and the same of these parameters. */
  guint n_still_stages;
  guint64 still_reads;
  guint still_parameters;

  guint parameters; /* a bit for each that a stage uses */

  /* A bit for each slot. */
  guint64 reads, writes;
  guint64 revisits; /* read more than once or out of order, which is slow across a link */

  GstCudaOpsLayout last; /* of both its slots, if they are used; it starts as zeros */
  gboolean last_is_yuv;

  /* Of the output, for each of the job's length if it has no frames. Padding counts. */
  guint64 samples;
} GstCudaOpsPlan;

/* @output has the channels that gst_cuda_ops_request_shape() gives. The plan holds for any strides
 * and offsets, and for runs of samples of any length. For a report, it is the layout of sink_0. */
GstCudaOpsPlan *gst_cuda_ops_plan_new (
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, GError **error);
void gst_cuda_ops_plan_free (GstCudaOpsPlan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsPlan, gst_cuda_ops_plan_free)

G_END_DECLS
