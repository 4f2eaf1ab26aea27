/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the source pad does with the events and queries of downstream. */

#pragma once

#include "shared.h"

G_BEGIN_DECLS

/* Takes @owned. */
gboolean gst_cuda_ops_src_event (GstAggregator *element, GstCudaOpsShared *shared, GstEvent *owned);

gboolean gst_cuda_ops_src_query (GstAggregator *element, GstCudaOpsShared *shared, GstQuery *query);

/* Runs gst_cuda_ops_seeker_follow() on another thread. */
void gst_cuda_ops_src_follow_seek (GstElement *element, GstCudaOpsShared *shared);

G_END_DECLS
