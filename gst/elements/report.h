/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The messages of one frame or batch, which wait for the statistics of its job. */

#pragma once

#include "gst/backend/readout.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsReport GstCudaOpsReport;

/* Takes @readout. It is of @frame, which may be NULL, and is stamped @pts in @segment. */
GstCudaOpsReport *gst_cuda_ops_report_new (GstCudaOpsReadout *readout, const GstCudaOpsFrame *frame,
    const GstSegment *segment, GstClockTime pts);
void gst_cuda_ops_report_free (GstCudaOpsReport *self);

/* The job must have finished. */
gboolean gst_cuda_ops_report_post (GstCudaOpsReport *self, GstElement *element, GError **error);

G_END_DECLS
