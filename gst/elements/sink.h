/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the sink pads do with buffers, events and queries, on the threads of upstream. */

#pragma once

#include "shared.h"

G_BEGIN_DECLS

/* Gives a new @pad its functions. */
void gst_cuda_ops_sink_attach (GstCudaOpsPad *pad, GstCudaOpsShared *shared);

/* Stops a @pad that is about to be released, and ends a flush that it has begun. */
void gst_cuda_ops_sink_detach (
    GstAggregator *element, GstCudaOpsPad *pad, GstCudaOpsShared *shared);

G_END_DECLS
