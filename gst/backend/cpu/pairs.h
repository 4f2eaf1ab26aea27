/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two operators that are in no chain may still share a pass: two of + - * / if one only feeds the
 * other, or the minimum and the maximum of the same bytes, of which a median is made. */

#pragma once

#include "chains.h"

G_BEGIN_DECLS

/* Changes the @array of loops, and has the two families of an exchange cover the same shifts. */
void gst_cuda_ops_pair_loops (GstCudaOpsFamilies *families, GArray *array);

G_END_DECLS
