/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the CUDA source of a stage. No text of the user's goes into it. */

#pragma once

#include "fusion.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_KERNEL_NAME "formula"

/* For a kernel whose argument has the planes of so many @layers. If it is @aligned, it
 * runs only where every row starts at a multiple of its view's alignment, and a run of
 * samples has no cells left over. */
gchar *gst_cuda_ops_print_kernel (
    const GstCudaOpsVectorisation *vectorisation, guint layers, gboolean aligned);

/* Likewise. Its argument has that of the reader, and then that of the writer. */
gchar *gst_cuda_ops_print_fused_kernel (
    const GstCudaOpsFusion *fusion, guint layers, gboolean aligned);

G_END_DECLS
