/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sorting by comparisons that do not depend on the values, so that it is a formula like any other.
 */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Puts the smaller of the two values in place of the first, and the larger in that of the other. */
typedef void (*GstCudaOpsExchangeFunc) (gpointer user_data, guint *low, guint *high);

/* Gives the lower and the upper @middle of @values, which it reorders. A square number of them is
 * first sorted in runs as long as its side. If those are the columns of a window, the pixels beside
 * each other share them. */
void gst_cuda_ops_find_middle (
    guint *values, guint count, GstCudaOpsExchangeFunc exchange, gpointer user_data, guint *middle);

G_END_DECLS
