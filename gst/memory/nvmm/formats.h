/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The video formats that NVMM has, and the numbers by which NvBufSurface names them. */

#pragma once

#include "gst/format/layout.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_FEATURE_NVMM "memory:NVMM"

/* The number for the format, matrix and range of @layout, or 0 if NVMM lacks the format. */
guint gst_cuda_ops_nvmm_format_number (const GstCudaOpsLayout *layout);

/* GStreamer's name for the format with @number, or NULL. */
const gchar *gst_cuda_ops_nvmm_format_name (guint number);

/* The video in @caps, in memory:NVMM and as far as that has its formats. */
GstCaps *gst_cuda_ops_caps_in_nvmm (const GstCaps *caps);

G_END_DECLS
