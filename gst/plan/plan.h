/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A formula and a report, compiled for the layouts of their inputs and the output. It is decided
 * once, by pure functions, and then only bound and run. */

#pragma once

#include "flat.h"
#include "measure.h"
#include "shape.h"
#include "summary.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsBuffers *buffers;
  GPtrArray *stages; /* GstCudaOpsStage, which run in this order */
  GstCudaOpsFlat *flat; /* the same job for the built-in kernels, or NULL */

  guint n_statistics; /* for each item of a job */
  GstCudaOpsSummary *summary; /* of the report, or NULL */
  guint readout; /* if so, the buffer that gets the statistics, item by item */

  /* On samples. */
  GArray *measures; /* GstCudaOpsMeasure, which take the place of the readout; or NULL */
  guint64 window; /* that they cover, or 0 for the whole stream */
  guint decimation; /* 1 for none */

  /* A bit for each buffer. */
  guint64 reads, writes;
  guint64 states, readouts;
  guint64 painted; /* masks and guards, which the host makes for each job */
  guint64 runs; /* of samples, which are as long as the job */
  guint64 lines, mirrors, mirrored; /* the last are the inputs of those lines that mirror one */
  guint64 revisits; /* read more than once or out of order, which is slow across a link */
  guint64 still_reads; /* by a stage that runs only on a change */

  /* A bit for each of a job's parameters. */
  guint64 parameters; /* that a stage uses */
  guint64 still_parameters; /* that one which runs only on a change does */
  guint64 sizing_parameters; /* that size a window */
  gdouble k[GST_CUDA_OPS_N_PARAMETERS]; /* as in the request */

  /* Of the output, for each of the job's length if it has no frames. Padding counts. */
  guint64 samples;
} GstCudaOpsPlan;

/* @output can hold the shape that gst_cuda_ops_request_shape() gives, or is NULL if the request
 * passes sink_0 on. The plan holds for any strides and offsets, and for runs of samples of any
 * length. If @graph is not NULL, it gets a description of the typed graph. */
GstCudaOpsPlan *gst_cuda_ops_plan_new (const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, gchar **graph, GError **error);
void gst_cuda_ops_plan_free (GstCudaOpsPlan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsPlan, gst_cuda_ops_plan_free)

/* Whether its windows have the sizes that the parameters @k give them. */
gboolean gst_cuda_ops_plan_suits (const GstCudaOpsPlan *self, const gdouble *k);

/* Whether its jobs run slice by slice. */
static inline gboolean
gst_cuda_ops_plan_is_sliced (const GstCudaOpsPlan *self)
{
  return self->lines || self->decimation > 1;
}

/* Its buffers and its stages, for logs. */
gchar *gst_cuda_ops_plan_describe (const GstCudaOpsPlan *self);

G_END_DECLS
