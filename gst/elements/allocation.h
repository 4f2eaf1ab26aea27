/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers the allocation queries of upstream. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Offers @allocator, and asks for spare frames: one more if the element @keeps each until the next.
 * Where buffers pass through, @downstream is the answer from there, and else NULL. */
gboolean gst_cuda_ops_allocation_propose (
    GstQuery *query, GstAllocator *allocator, gboolean keeps, GstQuery *downstream);

G_END_DECLS
