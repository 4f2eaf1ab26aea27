/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pairs raw streams and audio, sample by sample. */

#pragma once

#include "pairing.h"

G_BEGIN_DECLS

GstCudaOpsStatus gst_cuda_ops_pair_samples (GstCudaOpsPairing *self, GError **error);

G_END_DECLS
