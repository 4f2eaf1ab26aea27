/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A long window along a row may take its terms in groups, if no order changes its result. Those are
 * shifts of each other, and so a window too: one of 127 terms is three of 5, and then 2 terms. */

#pragma once

#include "families.h"

G_BEGIN_DECLS

/* The @count members from @first on, so many places apart. */
typedef struct {
  GstCudaOpsMember first;
  gint spacing;
  guint count;
} GstCudaOpsRowWindow;

/* Whether the step at @last ends such a @window, in which groups pay. @members has those of the
 * steps before. */
gboolean gst_cuda_ops_find_groups (const GstCudaOpsStage *stage, const GstCudaOpsMember *members,
    guint last, GstCudaOpsRowWindow *window);

/* How many of @count terms in the range of @term are best taken together by @op: 1 for no groups.
 */
guint gst_cuda_ops_group_size (GstCudaOpsOp op, const GstCudaOpsRange *term, guint count);

G_END_DECLS
