/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "schedule.h"

GstCudaOpsSchedule
gst_cuda_ops_schedule (void)
{
  static const GDebugKey keys[] = {
    { "pixels", GST_CUDA_OPS_SCHEDULE_PIXELS },
    { "rows", GST_CUDA_OPS_SCHEDULE_ROWS },
    { "stages", GST_CUDA_OPS_SCHEDULE_STAGES },
    { "always", GST_CUDA_OPS_SCHEDULE_ALWAYS },
    { "apart", GST_CUDA_OPS_SCHEDULE_APART },
    { "computed", GST_CUDA_OPS_SCHEDULE_COMPUTED },
    { "stored", GST_CUDA_OPS_SCHEDULE_STORED },
    { "inlined", GST_CUDA_OPS_SCHEDULE_INLINED },
    { "tiles", GST_CUDA_OPS_SCHEDULE_TILES },
    { "loops", GST_CUDA_OPS_SCHEDULE_LOOPS },
    { "sizes", GST_CUDA_OPS_SCHEDULE_SIZES },
    { "single", GST_CUDA_OPS_SCHEDULE_SINGLE },
    { "unfused", GST_CUDA_OPS_SCHEDULE_UNFUSED },
    { "everywhere", GST_CUDA_OPS_SCHEDULE_EVERYWHERE },
  };

  return g_parse_debug_string (g_getenv ("GST_CUDAOPS_SCHEDULE"), keys, G_N_ELEMENTS (keys));
}
