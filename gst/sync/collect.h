/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Collects the next set from the inputs, and keeps them moving while there is none. Nothing here
 * blocks. */

#pragma once

#include "pairing.h"

G_BEGIN_DECLS

/* READY fills the set, which must be released before the next call. Needs sink_0. */
GstCudaOpsStatus gst_cuda_ops_collect (GstCudaOpsPairing *self, GError **error);

/* In place of that while some input is not linked yet: WAITING, or FAILED. */
GstCudaOpsStatus gst_cuda_ops_collect_nothing (GstCudaOpsPairing *self, GError **error);

G_END_DECLS
