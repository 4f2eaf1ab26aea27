/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output thread: queues -> pairing -> job -> results -> src. */

#pragma once

#include "shared.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsEngine GstCudaOpsEngine;

/* It uses @element for its clock, its messages and its source pad. The back end must be open. */
GstCudaOpsEngine *gst_cuda_ops_engine_new (GstAggregator *element, GstCudaOpsShared *shared);
void gst_cuda_ops_engine_free (GstCudaOpsEngine *self);

/* Returns only when the element stops: a flush or the end of the stream just makes it wait. */
void gst_cuda_ops_engine_run (GstCudaOpsEngine *self);

G_END_DECLS
