/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pool of NVMM output. Its frames are pitch-linear, and otherwise of the kind that sink_0 has,
 * which only its buffers show. They stay registered with CUDA for as long as they are recycled. */

#pragma once

#include "gst/driver/device.h"
#include "gst/memory/frame.h"

G_BEGIN_DECLS

/* An active pool for work on @device, or on the CPU if that is NULL. */
GstBufferPool *gst_cuda_ops_nvmm_pool_new (GstCudaOpsDevice *device, GstCaps *caps, GError **error);

/* As gst_cuda_ops_domain_alloc_frame(). */
GstBuffer *gst_cuda_ops_nvmm_pool_alloc_frame (
    GstBufferPool *pool, const GstCudaOpsFrame *input, GstCudaOpsFrame *frame, GError **error);

G_END_DECLS
