/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Beyond its ends a row repeats its first and its last column, and so does any value that follows
 * from one column alone. A window down the columns can therefore read its rows where they lie, with
 * whatever is beside them, if the ends of its one result are repeated afterwards. */

#pragma once

#include "chains.h"

G_BEGIN_DECLS

typedef struct {
  guint column_places; /* 0 unless each place of the family follows from its own column alone */
  gboolean matter; /* something reads its values beyond the row */
  gint low, high; /* the shifts that are read of it */
} GstCudaOpsEnds;

/* One for each family. It widens those that are read in place to whole cache lines, since a vector
 * that straddles two takes twice as long. */
GstCudaOpsEnds *gst_cuda_ops_find_ends (
    GstCudaOpsFamilies *families, const GArray *loops, const GstCudaOpsStage *stage);

G_END_DECLS
