/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The statistics of a report's job on their way to the host. It may outlive its plan. */

#pragma once

#include "backend.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsReadout GstCudaOpsReadout;

/* Starts @job, whose plan is that of a report, into an output of its own. It runs as @task, or as
 * one that the readout keeps if that is NULL. */
GstCudaOpsReadout *gst_cuda_ops_readout_start (GstCudaOpsBackend *backend,
    GstCudaOpsExecutable *executable, GstCudaOpsJob *job, GstCudaOpsTask *task, GError **error);
void gst_cuda_ops_readout_free (GstCudaOpsReadout *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsReadout, gst_cuda_ops_readout_free)

/* Adds the report's names for @item of the batch, or for item 0 of a plain frame. The task that
 * was given, or else a later one, must have finished. */
gboolean gst_cuda_ops_readout_fill (
    GstCudaOpsReadout *self, guint item, GstStructure *structure, GError **error);

G_END_DECLS
