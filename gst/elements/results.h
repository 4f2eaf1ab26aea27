/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The jobs in flight, whose buffers go downstream in order. */

#pragma once

#include "report.h"

G_BEGIN_DECLS

typedef struct {
  GList link; /* in the queue, or among the spare ones */
  GstCudaOpsTask task;
  GstCudaOpsReport *report; /* or NULL */
  GPtrArray *buffers; /* not pushed yet */
  gboolean unfinished; /* the last buffer goes on in the next result */
  gboolean to_host;
  gboolean fenced; /* it may leave before the GPU is done */
  gboolean polled; /* the driver has been asked about it */
  gboolean joined; /* its job was started together with the one before */
  gsize size;
} GstCudaOpsResult;

/* All zeros is empty. */
typedef struct {
  GQueue queue;
  GQueue spare; /* cleared results, with the room that they have grown */
  guint n_jobs; /* without those that joined */
  guint n_deferred; /* at the end of the queue; the owner clears it when it starts them */
  gsize host_bytes, device_bytes, last_size;
  gint64 waiting_since; /* for the oldest job */
} GstCudaOpsResults;

/* An empty result, which must be added or recycled. */
GstCudaOpsResult *gst_cuda_ops_results_new_result (GstCudaOpsResults *self);
void gst_cuda_ops_results_recycle (GstCudaOpsResults *self, GstCudaOpsResult *result);

void gst_cuda_ops_results_add (GstCudaOpsResults *self, GstCudaOpsResult *result);

/* Whether the next job and one more may be started together with the deferred ones, if that makes
 * no more than @most. */
gboolean gst_cuda_ops_results_may_defer (const GstCudaOpsResults *self, guint most);

gboolean gst_cuda_ops_results_are_full (const GstCudaOpsResults *self);

/* Takes out the oldest, of which there must be one, if its job is done. With @wait it waits for
 * that. The caller recycles it. */
gboolean gst_cuda_ops_results_pop_done (
    GstCudaOpsResults *self, gboolean wait, GstCudaOpsResult **result, GError **error);

/* The monotonic time at which to deliver again: 0 for at once, or -1 if nothing is in flight. */
gint64 gst_cuda_ops_results_next_poll (GstCudaOpsResults *self, gboolean live);

void gst_cuda_ops_results_discard (GstCudaOpsResults *self);
void gst_cuda_ops_results_clear (GstCudaOpsResults *self);

G_END_DECLS
