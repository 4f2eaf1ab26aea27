/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* There are several ways to run one plan, and none changes a bit of its results.
 * GST_CUDAOPS_SCHEDULE forces those that it names, so that tests can hold each against the others.
 */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_SCHEDULE_PIXELS = 1 << 0, /* a cell has all channels, where it could be one sample */
  GST_CUDA_OPS_SCHEDULE_ROWS = 1 << 1, /* rows that adjoin are not walked as one */
  GST_CUDA_OPS_SCHEDULE_STAGES = 1 << 2, /* named elements do not run flat */
  GST_CUDA_OPS_SCHEDULE_ALWAYS = 1 << 3, /* every stage runs in every job */
  GST_CUDA_OPS_SCHEDULE_APART = 1 << 4, /* a report shares no statistic with the result */
  GST_CUDA_OPS_SCHEDULE_COMPUTED = 1 << 5, /* kernels have no look-up tables */

  /* Of a computed value that is read at other places. */
  GST_CUDA_OPS_SCHEDULE_STORED = 1 << 6, /* it is always a temporary */
  GST_CUDA_OPS_SCHEDULE_INLINED = 1 << 7, /* or else it never is */
  GST_CUDA_OPS_SCHEDULE_TILES = 1 << 8, /* the CPU shares it within tiles, as a GPU does */

  GST_CUDA_OPS_SCHEDULE_LOOPS = 1 << 9, /* short windows are loops too */
  GST_CUDA_OPS_SCHEDULE_SIZES = 1 << 10, /* every plan is one for any size */
  GST_CUDA_OPS_SCHEDULE_SINGLE = 1 << 11, /* kernels keep no two numbers in one register */
  GST_CUDA_OPS_SCHEDULE_UNFUSED = 1 << 12, /* each stage is a kernel of its own */
  GST_CUDA_OPS_SCHEDULE_EVERYWHERE = 1 << 13, /* filters run far from any region too */
} GstCudaOpsSchedule;

/* What is forced now. */
GstCudaOpsSchedule gst_cuda_ops_schedule (void);

G_END_DECLS
