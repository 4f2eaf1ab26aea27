/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sections.h"

/* No stream gets that far. */
#define MAX_CELLS (G_MAXINT64 / 4)

static gint64
count_cells (guint64 samples, guint64 cells)
{
  return (gint64) (MIN (samples, MAX_CELLS / cells) * cells);
}

GstCudaOpsSectionArguments
gst_cuda_ops_find_sections (
    const GstCudaOpsWindowing *windowing, guint64 position, guint64 samples, guint64 cells)
{
  GstCudaOpsSectionArguments run = { { count_cells (windowing->first_window, cells),
                                         count_cells (windowing->window, cells) },
    count_cells (position, cells) };
  const gint64 last = run.position + count_cells (samples, cells) - 1;

  run.first = gst_cuda_ops_find_section (run.windows, run.position);
  run.count = gst_cuda_ops_find_section (run.windows, last) - run.first + 1;
  return run;
}

GstCudaOpsSectionArguments
gst_cuda_ops_sections_bind (
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages)
{
  const GstCudaOpsWindowing *windowing = &job->windowing;
  GstCudaOpsSectionArguments run = gst_cuda_ops_find_sections (
      windowing, windowing->position + job->skipped, job->length, stage->columns);
  const gint64 earlier = run.first -
      gst_cuda_ops_find_section (run.windows, count_cells (windowing->position, stage->columns));

  run.totals = gst_cuda_ops_storage_item (&storages[stage->totals], 0)->planes[0].address +
      earlier * gst_cuda_ops_buffers_at (job->plan->buffers, stage->totals)->layout.size;
  return run;
}
