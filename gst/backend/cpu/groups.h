/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A long window along a row may take its terms in groups, if no order changes its result. Those are
 * shifts of each other, so a window of 31 terms is one of 5, and then one of 6 such and 1 term. */

#pragma once

#include "families.h"

G_BEGIN_DECLS

/* The @count members from @first on, so many places apart. */
typedef struct {
  GstCudaOpsMember first;
  gint spacing;
  guint count;
  guint group; /* the terms that are best taken together */
} GstCudaOpsRowWindow;

/* Whether the step at @last ends such a @window. @members has those of the steps before. */
gboolean gst_cuda_ops_find_groups (const GstCudaOpsStage *stage, const GstCudaOpsMember *members,
    guint last, GstCudaOpsRowWindow *window);

G_END_DECLS
