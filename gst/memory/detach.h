/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a frame's memory back to whoever lent it. */

#pragma once

#include "frame.h"

G_BEGIN_DECLS

/* Trades a frame's pooled buffers for copies, because a source that drains wants them all back.
 * Its source then has no memory. @self may be NULL. */
void gst_cuda_ops_frame_detach (GstCudaOpsFrame *self);

G_END_DECLS
