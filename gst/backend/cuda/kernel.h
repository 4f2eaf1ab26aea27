/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of one stage, or of two that are fused, compiled and loaded. */

#pragma once

#include "gst/plan/plan.h"
#include "launch.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsKernel GstCudaOpsKernel;

/* For the stage at @index of @plan, and for the next too if they can be fused. With @batches it
 * takes as many items in one launch as it can. @plan must outlive it. */
GstCudaOpsKernel *gst_cuda_ops_kernel_new (
    const GstCudaOpsPlan *plan, guint index, gboolean batches);

/* Its last stage. */
const GstCudaOpsStage *gst_cuda_ops_kernel_stage (const GstCudaOpsKernel *self);

/* If it has the stage before that too, the bit of the temporary between them; or else 0. */
guint64 gst_cuda_ops_kernel_panels (const GstCudaOpsKernel *self);

/* A bit for each state that it carries through the items of a launch, which are then jobs. */
guint64 gst_cuda_ops_kernel_recurrence (const GstCudaOpsKernel *self);

/* Puts the code that it is likely to need into the compiler's cache. It makes no call of the
 * driver. */
void gst_cuda_ops_kernel_precompile (const GstCudaOpsKernel *self, const GstCudaOpsQueue *queue);

/* It must be loaded before it runs. @queue must outlive it. */
gboolean gst_cuda_ops_kernel_load (
    GstCudaOpsKernel *self, const GstCudaOpsQueue *queue, GError **error);

/* The stream must be idle. */
void gst_cuda_ops_kernel_free (GstCudaOpsKernel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsKernel, gst_cuda_ops_kernel_free)

/* Queues its part of @job, whose frames are in @storages by buffer, and whose
 * @n_items have their @statistics one after another. */
gboolean gst_cuda_ops_kernel_run (GstCudaOpsKernel *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint n_items, GstCudaOpsAddress statistics, GError **error);

G_END_DECLS
