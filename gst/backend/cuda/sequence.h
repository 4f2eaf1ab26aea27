/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that run one plan. */

#pragma once

#include "builtin.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsSequence GstCudaOpsSequence;

/* Puts the code that @plan is likely to need into the compiler's cache, and returns how many
 * kernels that took to compile. It needs no context. */
guint64 gst_cuda_ops_sequence_precompile (
    GstCudaOpsDevice *device, const GstCudaOpsPlan *plan, gboolean batches);

/* @builtin may be NULL. It, @queue and @plan must outlive the result. */
GstCudaOpsSequence *gst_cuda_ops_sequence_new (const GstCudaOpsQueue *queue,
    GstCudaOpsBuiltin *builtin, const GstCudaOpsPlan *plan, gboolean batches, GError **error);

/* Whether several jobs may be the items of one launch. They may not if one writes what the next
 * reads or writes. */
gboolean gst_cuda_ops_sequence_is_shareable (const GstCudaOpsSequence *self);

/* For so many jobs that share a launch, and have the same temporaries in @storages: gives all but
 * the first other memory for those that each has to fill by itself. */
gboolean gst_cuda_ops_sequence_part_tables (GstCudaOpsSequence *self, const GstCudaOpsPlan *plan,
    GstCudaOpsStorage *storages, guint n_jobs, GError **error);

/* A bit for each temporary that stays in shared memory. */
guint64 gst_cuda_ops_sequence_panels (const GstCudaOpsSequence *self);

/* Waits for its launches. */
void gst_cuda_ops_sequence_free (GstCudaOpsSequence *self);

/* Queues @job for the @n_items of @storages, which are by buffer. Of the job's frames it looks only
 * at those of the plan's still stages. */
gboolean gst_cuda_ops_sequence_launch (GstCudaOpsSequence *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint n_items, GError **error);

G_END_DECLS
