/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ends a running pipeline at once, so that its output is finished. An EOS at the sources is not
 * enough: a decoding bin may hold minutes of a film. */

#pragma once

#include "options.h"

G_BEGIN_DECLS

typedef struct {
  GMutex lock;
  GstClockTime end; /* the running time of the first frame that is left out */
} CudaOpsCut;

/* @self starts as all zeros, and must outlast the pipeline's threads. */
void cudaops_cut (CudaOpsCut *self, GstElement *pipeline, const CudaOpsInput *main);

G_END_DECLS
