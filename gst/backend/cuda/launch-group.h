/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Jobs that follow each other at once, and so share a fence. Those that differ only in their
 * frames, n and t share a launch too, as the items of a batch do. */

#pragma once

#include "sequence.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsTask *task;
  GstMemory *output;
} GstCudaOpsLaunchGroupMember;

/* With only a queue it is empty. */
typedef struct {
  const GstCudaOpsQueue *queue;
  GstCudaOpsLaunchGroupMember members[GST_CUDA_OPS_MAX_SHARED_JOBS];
  guint n_members;
  GError *error;

  /* The launch of the last @n_items members, which has not been queued yet. */
  guint n_items;
  GstCudaOpsSequence *sequence;
  GstCudaOpsJob job; /* the first, with references to the frames of its still stages */
  GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS];
  GstCudaOpsMoment moments[GST_CUDA_OPS_MAX_SHARED_JOBS];
  GArray *crops; /* GstCudaOpsCropItem, of all those members; NULL until one has any */
} GstCudaOpsLaunchGroup;

/* Adds @job, which is of single frames in @storages, to a group that is not full. Its output must
 * be in a fenced domain, or a readout in host memory. That, @sequence and @task must last until the
 * flush. */
void gst_cuda_ops_launch_group_add (GstCudaOpsLaunchGroup *self, GstCudaOpsSequence *sequence,
    const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GstCudaOpsTask *task);

/* Queues the jobs, and gives each task the fence or an error. */
void gst_cuda_ops_launch_group_flush (GstCudaOpsLaunchGroup *self);

/* It must have been flushed. */
void gst_cuda_ops_launch_group_clear (GstCudaOpsLaunchGroup *self);

G_END_DECLS
