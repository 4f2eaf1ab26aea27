/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a job lies among the sections of kernels/sections.h. */

#pragma once

#include "job.h"

G_BEGIN_DECLS

/* Those that so many @samples from @position on meet, where each sample has so many @cells. It has
 * no addresses. */
GstCudaOpsSectionArguments gst_cuda_ops_find_sections (
    const GstCudaOpsWindowing *windowing, guint64 position, guint64 samples, guint64 cells);

/* Those of @job, with the address for their totals. A later @item is a job that follows it. */
GstCudaOpsSectionArguments gst_cuda_ops_sections_bind (const GstCudaOpsStage *stage,
    const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, guint item);

/* Whether @job needs no lanes of the one before. */
gboolean gst_cuda_ops_job_begins_section (const GstCudaOpsJob *job);

/* The bytes of the lanes before a job, and again of those after it. */
static inline gsize
gst_cuda_ops_section_lanes_size (const GstCudaOpsStage *stage)
{
  return sizeof (gdouble) * GST_CUDA_OPS_GROUP_LANES * stage->rows *
      gst_cuda_ops_stage_section_numbers (stage);
}

G_END_DECLS
