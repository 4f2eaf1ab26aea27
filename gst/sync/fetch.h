/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets the next frame of an input: one buffer, or as many bytes of a raw input as a frame has. */

#pragma once

#include "pairing.h"

G_BEGIN_DECLS

/* READY once @input has its next frame. */
GstCudaOpsStatus gst_cuda_ops_fetch_frame (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error);

G_END_DECLS
