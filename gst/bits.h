/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets of pads, buffers or parameters, with a bit for each. */

#pragma once

#include <glib.h>

#define GST_CUDA_OPS_BIT(index) (G_GUINT64_CONSTANT (1) << (index))
#define GST_CUDA_OPS_FOR_EACH_BIT(index, set) \
  for (guint64 rest_ = (set), index; rest_ && (index = __builtin_ctzll (rest_), TRUE); \
       rest_ &= rest_ - 1)
