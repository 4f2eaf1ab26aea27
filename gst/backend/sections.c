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

gboolean
gst_cuda_ops_job_begins_section (const GstCudaOpsJob *job)
{
  const GstCudaOpsSectionArguments run =
      gst_cuda_ops_find_sections (&job->windowing, job->windowing.position, 1, 1);

  return gst_cuda_ops_section_at (run.windows, run.first).start == run.position;
}

GstCudaOpsSectionArguments
gst_cuda_ops_sections_bind (const GstCudaOpsStage *stage, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint item)
{
  const guint64 start = job->windowing.position + item * job->length;
  GstCudaOpsSectionArguments run = gst_cuda_ops_find_sections (
      &job->windowing, start + job->skipped, job->length, stage->columns);
  const gint64 earlier =
      run.first - gst_cuda_ops_find_section (run.windows, count_cells (start, stage->columns));

  run.totals = gst_cuda_ops_storage_item (&storages[stage->totals], item)->planes[0].address +
      earlier * gst_cuda_ops_buffers_at (job->plan->buffers, stage->totals)->layout.size;
  return run;
}
