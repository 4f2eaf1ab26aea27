/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables of taps of one kernel, in device memory. */

#pragma once

#include "compiled.h"
#include "gst/backend/job.h"
#include "scratch.h"

G_BEGIN_DECLS

/* All zeros has none. */
typedef struct {
  GstCudaOpsScratch memory;
  GstCudaOpsKernelTaps *tables; /* those of the stage, or of one crop after another */
  GstCudaOpsCompiled weighing; /* the kernel that fills those of crops */
} GstCudaOpsDeviceTaps;

/* Any stream may then read them. Those that follow crops wait for a job. */
gboolean gst_cuda_ops_device_taps_load (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, GError **error);

/* Queues the kernel that fills those for the crops of @job, if it has any. */
gboolean gst_cuda_ops_device_taps_follow (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, GError **error);

void gst_cuda_ops_device_taps_clear (GstCudaOpsDeviceTaps *self);

G_END_DECLS
