/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "launch-group.h"

#include <string.h>

#include "gst/backend/sections.h"
#include "gst/memory/domain.h"

static gboolean
shares_launch (
    const GstCudaOpsLaunchGroup *self, GstCudaOpsSequence *sequence, const GstCudaOpsJob *job)
{
  const GstCudaOpsPlan *plan = job->plan;
  const guint64 moment = GST_CUDA_OPS_BIT (GST_CUDA_OPS_PARAMETER_FRAME) |
      GST_CUDA_OPS_BIT (GST_CUDA_OPS_PARAMETER_TIME);

  if (sequence != self->sequence || job->length != self->job.length ||
      !gst_cuda_ops_sequence_is_shareable (sequence))
    return FALSE;
  /* Layers run side by side, so none can go on with a section of the one before. */
  if (plan->measures && (plan->lines || !gst_cuda_ops_job_begins_section (job)))
    return FALSE;
  /* A temporary has been worked out for the slots that the last launch had. */
  if (job->crops && plan->writes != GST_CUDA_OPS_BIT (GST_CUDA_OPS_RESULT_BUFFER))
    return FALSE;

  GST_CUDA_OPS_FOR_EACH_BIT (buffer, plan->still_reads) {
    if (job->frames[buffer] != self->job.frames[buffer])
      return FALSE;
  }
  GST_CUDA_OPS_FOR_EACH_BIT (
      index, (plan->parameters & (plan->runs ? G_MAXUINT64 : ~moment)) | plan->still_parameters) {
    const gdouble own = gst_cuda_ops_job_parameter (&self->job, index);
    const gdouble other = gst_cuda_ops_job_parameter (job, index);

    if (memcmp (&own, &other, sizeof own) != 0)
      return FALSE;
  }
  return TRUE;
}

static void
launch (GstCudaOpsLaunchGroup *self)
{
  const GstCudaOpsPlan *plan = self->job.plan;

  if (!self->error &&
      gst_cuda_ops_sequence_part_tables (
          self->sequence, plan, self->storages, self->n_items, &self->error)) {
    gst_cuda_ops_sequence_launch (self->sequence, &self->job, self->storages,
        self->job.crops ? self->job.n_crops : self->n_items, &self->error);
  }
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, plan->reads | plan->writes)
    self->storages[buffer].n_items = 0;
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, plan->still_reads)
    gst_cuda_ops_frame_unref (self->job.frames[buffer]);
  self->n_items = 0;
}

void
gst_cuda_ops_launch_group_clear (GstCudaOpsLaunchGroup *self)
{
  for (guint buffer = 0; buffer < G_N_ELEMENTS (self->storages); buffer++)
    gst_cuda_ops_storage_clear (&self->storages[buffer]);
  g_clear_pointer (&self->crops, g_array_unref);
}

/* Those of the last member. */
static void
add_crops (GstCudaOpsLaunchGroup *self, const GstCudaOpsJob *job)
{
  const guint first = self->n_items > 1 ? self->crops->len : 0;

  if (!self->crops)
    self->crops = g_array_sized_new (FALSE, FALSE, sizeof (GstCudaOpsCropItem), 1);
  g_array_append_vals (g_array_set_size (self->crops, first), job->crops, job->n_crops);
  for (guint i = first; i < self->crops->len; i++)
    g_array_index (self->crops, GstCudaOpsCropItem, i).frame = self->n_items - 1;
  self->job.crops = (gconstpointer) self->crops->data;
  self->job.n_crops = self->crops->len;
}

static void
add_item (GstCudaOpsLaunchGroup *self, GstCudaOpsSequence *sequence, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages)
{
  self->moments[self->n_items] = (GstCudaOpsMoment){ job->parameters.frame, job->parameters.time };
  if (self->n_items++ == 0) {
    self->sequence = sequence;
    self->job = *job;
    self->job.moments = self->moments;
    GST_CUDA_OPS_FOR_EACH_BIT (buffer, job->plan->still_reads)
      gst_cuda_ops_frame_ref (job->frames[buffer]);
  }
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, job->plan->reads | job->plan->writes) {
    gst_cuda_ops_storage_append (&self->storages[buffer],
        gst_cuda_ops_storage_item (&storages[buffer], 0), G_N_ELEMENTS (self->members));
  }
  if (job->crops)
    add_crops (self, job);
}

void
gst_cuda_ops_launch_group_add (GstCudaOpsLaunchGroup *self, GstCudaOpsSequence *sequence,
    const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GstCudaOpsTask *task)
{
  if (self->n_items > 0 && !shares_launch (self, sequence, job))
    launch (self);
  add_item (self, sequence, job, storages);

  self->members[self->n_members++] = (GstCudaOpsLaunchGroupMember){ task,
    gst_cuda_ops_frame_memory (job->frames[GST_CUDA_OPS_RESULT_BUFFER]) };
  task->deferred = TRUE;
}

void
gst_cuda_ops_launch_group_flush (GstCudaOpsLaunchGroup *self)
{
  GstCudaOpsDevice *device = self->queue->device;
  g_autoptr (GstCudaOpsFence) fence = NULL;

  if (self->n_members == 0)
    return;

  if (self->n_items > 0)
    launch (self);
  if (self->error)
    GST_CUDA_OPS_RELEASE (device, cuStreamSynchronize, self->queue->stream);
  else
    fence = gst_cuda_ops_queue_new_fence (self->queue, &self->error);

  for (guint i = 0; i < self->n_members; i++) {
    GstCudaOpsTask *task = self->members[i].task;
    GstMemory *output = self->members[i].output;
    const GstCudaOpsDomain *domain = gst_cuda_ops_domain_of (output);

    task->deferred = FALSE;
    if (fence) {
      task->fence = gst_cuda_ops_fence_ref (fence);
      if (domain->written)
        domain->written (output, device, fence, &task->error);
    } else {
      task->error = g_error_copy (self->error);
    }
  }
  self->n_members = 0;
  g_clear_error (&self->error);
}
