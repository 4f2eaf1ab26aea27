/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pass over a block costs more than its arithmetic. So operators that only feed each other go in
 * one, as a chain such as a window is. None of that changes a bit. */

#pragma once

#include "families.h"
#include "routines.h"

G_BEGIN_DECLS

/* How a family is worked out. */
typedef struct {
  gboolean absorbed; /* in the pass of another */
  gboolean reads_floats; /* whatever its arguments are held as */
  guint routine;
  GArray *args; /* GstCudaOpsMember */
  /* NULL, or a GstCudaOpsChainTerm for each three @args: its weight and its two values, or none. */
  GArray *terms;
} GstCudaOpsLoop;

/* One for each family. */
GArray *gst_cuda_ops_find_chains (const GstCudaOpsFamilies *families);

G_END_DECLS
