/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The jobs in flight, whose reports and buffers leave in order. */

#pragma once

#include "gst/backend/meter.h"
#include "gst/backend/readout.h"
#include "gst/sync/set.h"
#include "negotiation.h"

G_BEGIN_DECLS

typedef struct {
  GList link; /* in the queue, or among the spare ones */
  GstCudaOpsTask task;
  GPtrArray *buffers; /* not pushed yet */
  gboolean unfinished; /* the last buffer goes on in the next result */
  gboolean to_host;
  gboolean fenced; /* it may leave before the GPU is done */
  gboolean polled; /* the driver has been asked about it */
  gboolean joined; /* its job was started together with the one before */
  gboolean may_wait; /* its job may be deferred, to be started together with the next */
  gsize size;

  /* The report, until it is posted. */
  GstCudaOpsReadout *readout; /* or NULL */
  GArray *source_ids; /* of a batch, or NULL */
  GstCudaOpsReading *reading; /* on samples, in place of those; or NULL */
  GstCudaOpsMeter *meter; /* that gives it, and takes it in */
  GstSegment segment;
  GstClockTime timestamp;
  gint rate; /* of the samples, or 0 */
} GstCudaOpsResult;

/* Whether it gains by being started together with others: its frame stays on the device, and the
 * host waits for no more than its report. */
static inline gboolean
gst_cuda_ops_result_suits_group (const GstCudaOpsResult *result)
{
  return result->fenced || ((result->readout || result->reading) && !result->to_host);
}

/* Adds a buffer for each part of @set. They share the memory of @whole. */
void gst_cuda_ops_result_cut (GstCudaOpsResult *result, GstBuffer *whole, const GstCudaOpsSet *set,
    const GstCudaOpsNegotiation *output);

/* The same where the samples of sink_0 pass. */
void gst_cuda_ops_result_pass_samples (
    GstCudaOpsResult *result, const GstCudaOpsSet *set, const GstCudaOpsNegotiation *output);

/* And where all of an @array does, which may be a picture or be held for many sets. */
void gst_cuda_ops_result_pass_array (
    GstCudaOpsResult *result, const GstCudaOpsFrame *array, const GstCudaOpsSet *set);

/* Gives them the metas of their sources, once nothing else holds them. */
void gst_cuda_ops_result_add_metas (GstCudaOpsResult *result, const GstCudaOpsSet *set,
    const GstCudaOpsRequest *request, const GstCudaOpsLayout *output);

/* Takes @readout, which is of @frame. That may be NULL. */
void gst_cuda_ops_result_set_report (
    GstCudaOpsResult *result, GstCudaOpsReadout *readout, const GstCudaOpsFrame *frame);
void gst_cuda_ops_result_stamp_report (
    GstCudaOpsResult *result, const GstSegment *segment, GstClockTime pts, gint rate);

/* If there is a report, posts a message for each frame, or for each window that it completes.
 * The job must have finished. */
gboolean gst_cuda_ops_result_post_report (
    GstCudaOpsResult *result, GstElement *element, GError **error);

/* Posts @report, which it takes, unless that is NULL. */
void gst_cuda_ops_post_report (GstElement *element, GstStructure *report);

/* All zeros is empty. */
typedef struct {
  GQueue queue;
  GQueue spare; /* cleared results, with the room that they have grown */
  guint n_jobs; /* without those that joined */
  guint n_deferred; /* at the end of the queue */
  gsize host_bytes, device_bytes, last_size;
  gint64 waiting_since; /* for the oldest job */
} GstCudaOpsResults;

/* An empty result, which must be added or recycled. At @most so many jobs are started together. */
GstCudaOpsResult *gst_cuda_ops_results_new_result (GstCudaOpsResults *self, guint most);
void gst_cuda_ops_results_recycle (GstCudaOpsResults *self, GstCudaOpsResult *result);

void gst_cuda_ops_results_add (GstCudaOpsResults *self, GstCudaOpsResult *result);

/* TRUE if there were any. */
gboolean gst_cuda_ops_results_start_deferred (GstCudaOpsResults *self, GstCudaOpsBackend *backend);

gboolean gst_cuda_ops_results_are_full (const GstCudaOpsResults *self);

/* Takes out the oldest, of which there must be one, if its job is done. With @wait it waits for
 * that. The caller recycles it. */
gboolean gst_cuda_ops_results_pop_done (
    GstCudaOpsResults *self, gboolean wait, GstCudaOpsResult **result, GError **error);

/* The monotonic time at which to ask for the oldest again, of which there must be one. 0 is at
 * once. */
gint64 gst_cuda_ops_results_next_poll (const GstCudaOpsResults *self, gboolean live);

void gst_cuda_ops_results_discard (GstCudaOpsResults *self);
void gst_cuda_ops_results_clear (GstCudaOpsResults *self);

G_END_DECLS
