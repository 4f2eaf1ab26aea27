/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The progress bar, on the last line of a terminal. */

#pragma once

#include "options.h"

G_BEGIN_DECLS

typedef struct {
  GstElement *element;
  const CudaOpsInput *main;
  gint64 start;
  gboolean is_shown;
} CudaOpsProgress;

/* Gives how much of the main input is done, from 0 to 1, or a negative number if nothing tells. */
gdouble cudaops_progress_get_fraction (const CudaOpsProgress *self);

void cudaops_progress_draw (CudaOpsProgress *self);

/* Before anything else is printed. */
void cudaops_progress_erase (CudaOpsProgress *self);

G_END_DECLS
