/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the CUDA source of a stage. No text of the user's goes into it. */

#pragma once

#include "tiling.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_KERNEL_NAME "formula"

/* For a kernel whose argument has the planes of so many @layers. */
gchar *gst_cuda_ops_print_kernel (const GstCudaOpsTiling *tiling, guint layers);

G_END_DECLS
