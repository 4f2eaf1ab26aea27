/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which steps of a stage are weighted sums of the bytes of one column, whose weights have so few
 * bits that nothing rounds. A GPU takes two or four terms of such a dot product at once, in
 * integers, and converts none of the bytes. */

#pragma once

#include "vectorisation.h"

G_BEGIN_DECLS

typedef struct {
  const GstCudaOpsStep *load;
  gint row; /* from the first that the stage loads of this column */
  gint weight; /* in units */
} GstCudaOpsDotTerm;

struct _GstCudaOpsDot {
  gdouble unit; /* a power of two */
  guint n_terms;
  GstCudaOpsDotTerm terms[]; /* from the top down, each row once */
};

/* Fills in the dots of @self, or leaves them NULL if there are none. It needs the look-up tables,
 * and what only dots needed is then not computed. */
void gst_cuda_ops_find_dots (GstCudaOpsVectorisation *self);

/* That of the step at @index, or NULL. */
static inline const GstCudaOpsDot *
gst_cuda_ops_dot_at (const GstCudaOpsVectorisation *self, guint index)
{
  return self->dots ? self->dots->pdata[index] : NULL;
}

/* How many terms from @index on one instruction takes: 1, 2 or 4. Rows have the same partners in
 * every dot. */
guint gst_cuda_ops_dot_group (const GstCudaOpsDot *self, guint index);

G_END_DECLS
