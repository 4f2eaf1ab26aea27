/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs video and tensors, frame by frame. */

#pragma once

#include "pairing.h"

G_BEGIN_DECLS

GstCudaOpsStatus gst_cuda_ops_pair_frames (GstCudaOpsPairing *self, GError **error);

G_END_DECLS
