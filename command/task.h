/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a command line asks for: its formulas, inputs and output, checked against each other. */

#pragma once

#include "output.h"

G_BEGIN_DECLS

typedef struct {
  const CudaOpsOptions *options;
  CudaOpsInput *inputs[CUDAOPS_MAX_INPUTS]; /* NULL for those that no formula reads */
  CudaOpsOutput output;
  gboolean is_light; /* to read an array takes longer than to compute on it */
} CudaOpsTask;

gboolean cudaops_task_init (CudaOpsTask *self, const CudaOpsOptions *options, GError **error);
void cudaops_task_clear (CudaOpsTask *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudaOpsTask, cudaops_task_clear)

/* The whole pipeline, with a sink that writes to @location. */
CudaOpsLaunch *cudaops_task_describe (const CudaOpsTask *self, const gchar *location);

G_END_DECLS
