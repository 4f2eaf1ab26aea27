/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The functions of cudaops.h, as a table.
 *
 * They live in the plugin, beside the allocator, and the installed library only forwards to them.
 * So there is one copy of the state, and the plugin needs no library of ours to load. */

#pragma once

#include "cudaops.h"

G_BEGIN_DECLS

/* The plugin object carries the table under each of these keys. The table only grows, and a key
 * promises the entries up to its own, so a library and a plugin of different ages work together. */
#define GST_CUDA_OPS_APPLICATION_KEY "gst-cuda-ops-application-1"
#define GST_CUDA_OPS_APPLICATION_KEY_DLPACK "gst-cuda-ops-application-2"

typedef struct {
  __typeof__ (gst_cuda_ops_buffer_new) *buffer_new;
  __typeof__ (gst_cuda_ops_buffer_new_wrapped) *buffer_new_wrapped;
  __typeof__ (gst_cuda_ops_buffer_map_device) *buffer_map_device;
  __typeof__ (gst_cuda_ops_buffer_unmap_device) *buffer_unmap_device;

  /* GST_CUDA_OPS_APPLICATION_KEY_DLPACK */
  __typeof__ (gst_cuda_ops_sample_to_dlpack) *sample_to_dlpack;
  __typeof__ (gst_cuda_ops_buffer_new_from_dlpack) *buffer_new_from_dlpack;
} GstCudaOpsApplication;

extern const GstCudaOpsApplication gst_cuda_ops_application;

G_END_DECLS
