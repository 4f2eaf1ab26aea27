/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers the allocation queries of upstream. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Offers @allocator, and asks for spare frames: more if the formula @reads_previous ones. */
gboolean gst_cuda_ops_allocation_propose (
    GstQuery *query, GstAllocator *allocator, gboolean reads_previous);

G_END_DECLS
