/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Operators that have a cheaper form with the same bits, by what is certain about their operands.
 * Private to this folder. */

#pragma once

#include "emitter.h"

G_BEGIN_DECLS

/* The step that gives the float @op of @args with less work, or GST_CUDA_OPS_NO_STEP. */
guint gst_cuda_ops_simplify (GstCudaOpsEmitter *emitter, GstCudaOpsOp op, const guint *args);

G_END_DECLS
