/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starts the job for a set, and cuts its output into buffers. */

#pragma once

#include "gst/sync/set.h"
#include "negotiation.h"
#include "processor.h"
#include "results.h"

G_BEGIN_DECLS

/* All zeros is the state at the start. */
typedef struct {
  GstCudaOpsProcessor *processor;
  guint64 frame; /* n, which the owner counts */
  gboolean more_at_hand; /* for the owner to set: the next job may be deferred for another */
  GstCudaOpsFrame *opaque; /* stands in for a sink_0 with alpha that has ended */
} GstCudaOpsJobs;

void gst_cuda_ops_jobs_clear (GstCudaOpsJobs *self);

/* Forgets `last`, and restarts the count of frames. */
void gst_cuda_ops_jobs_reset (GstCudaOpsJobs *self);

/* Gives back the buffers of upstream that its history holds. */
void gst_cuda_ops_jobs_detach (GstCudaOpsJobs *self);

/* Fills in the empty @result. @k are the formula's numbers, and @set is stamped in @segment.
 * @backend may change only after a failure. */
gboolean gst_cuda_ops_jobs_start (GstCudaOpsJobs *self, GstCudaOpsBackend *backend,
    const GstCudaOpsRequest *request, const gdouble *k, const GstCudaOpsSet *set,
    const GstSegment *segment, GstCudaOpsNegotiation *output, GstCudaOpsResult *result,
    GError **error);

G_END_DECLS
