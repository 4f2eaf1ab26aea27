/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "work.h"

const GstCudaOpsFrame *
gst_cuda_ops_work_main (const GstCudaOpsWork *work)
{
  if (work->frames[0] && work->frames[0]->source)
    return work->frames[0];
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (work->frames[pad] && work->frames[pad]->items)
      return work->frames[pad];
  }
  return work->frames[0];
}

gboolean
gst_cuda_ops_work_has_batch (const GstCudaOpsWork *work)
{
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (work->frames[pad] && work->frames[pad]->items)
      return TRUE;
  }
  return FALSE;
}
