/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two of + - * / that are in no chain may still share a pass, if one only feeds the other. */

#pragma once

#include "chains.h"

G_BEGIN_DECLS

void gst_cuda_ops_pair_loops (const GstCudaOpsFamilies *families, GArray *loops);

G_END_DECLS
