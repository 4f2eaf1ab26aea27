/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a job on samples that has lines or is decimated, one slice after another. Each slice is
 * added to the lines, and has the stages run that take every sample, and then those that decimate.
 *
 * An input is its own line, once a slice has all its past within the job. So only the ends of a
 * long job are copied, both at once, and those of jobs that are run together follow each other. */

#pragma once

#include "job.h"

G_BEGIN_DECLS

typedef struct {
  /* Counting each channel, the most samples of a slice, and of a job that is quicker copied to a
   * line than cut in two. */
  guint64 slice_samples, short_samples;
} GstCudaOpsSlicing;

/* What a back end does for it, in order. A copy is between addresses as its storages have them,
 * and a run follows it. */
typedef struct {
  gboolean (*copy) (gpointer user_data, guint64 to, guint64 from, gsize size, GError **error);
  gboolean (*run) (gpointer user_data, const GstCudaOpsJob *slice,
      const GstCudaOpsStorage *storages, GError **error);
} GstCudaOpsSliceFuncs;

/* The most samples of each channel that a slice of @job adds to the line at @buffer. */
guint64 gst_cuda_ops_slicing_room (
    const GstCudaOpsSlicing *self, const GstCudaOpsJob *job, guint buffer);

/* Whether jobs like @job may be run together, as the items of their storages. */
gboolean gst_cuda_ops_slicing_may_share (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job);

/* The frame of a line has twice its past and that room. Its number is where its samples end, and
 * is moved on. Any other job is run as it is. */
gboolean gst_cuda_ops_slicing_run (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint n_items, const GstCudaOpsSliceFuncs *funcs,
    gpointer user_data, GError **error);

/* How many of so many @samples are given, if that at @phase is the first of them. */
static inline guint64
gst_cuda_ops_count_decimated (guint64 samples, guint64 phase, guint decimation)
{
  return samples > phase ? (samples - phase - 1) / decimation + 1 : 0;
}

/* The phase that follows those samples. */
static inline guint
gst_cuda_ops_phase_after (guint64 samples, guint phase, guint decimation)
{
  return (phase + decimation - samples % decimation) % decimation;
}

G_END_DECLS
