/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a program over one block of cells after another, on the calling thread. Its floating-point
 * mode must be the default. */

#pragma once

#include "cells.h"
#include "program.h"

G_BEGIN_DECLS

typedef struct {
  const GstCudaOpsBlockProgram *program;
  const GstCudaOpsRoutines *const *routines; /* by the type of a step */
  const gdouble *parameters;
  const GstCudaOpsWindow *windows;
  GstCudaOpsGrid grid;
  gdouble *statistics; /* of the item */
  guint64 origin; /* see gst_cuda_ops_job_origin() */
  const gfloat *crop; /* its numbers, or NULL */
  const GstCudaOpsTaps *taps; /* the stage's, or the crop's */
  const guint *rings; /* NULL, or as in strips.h */
} GstCudaOpsEvaluation;

typedef struct _GstCudaOpsInterpreter GstCudaOpsInterpreter;

/* @evaluation must outlive it. */
GstCudaOpsInterpreter *gst_cuda_ops_interpreter_new (const GstCudaOpsEvaluation *evaluation);
void gst_cuda_ops_interpreter_free (GstCudaOpsInterpreter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsInterpreter, gst_cuda_ops_interpreter_free)

/* Computes and stores @count cells of @row from @first on, which are a block at most. Returns, by
 * step, the values that are reduced. They hold until the next call. */
const gconstpointer *gst_cuda_ops_interpreter_run (
    GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count);

/* Does the same for any number of cells, if they need no register: one instruction then goes from
 * memory to memory, which stays busier with no stop between blocks. */
gboolean gst_cuda_ops_interpreter_run_in_memory (
    GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count);

/* Does the same for any number of cells, whose samples go around the cache; see uncached.h. The
 * stage has one store of one value. */
void gst_cuda_ops_interpreter_run_uncached (
    GstCudaOpsInterpreter *self, guint row, guint64 first, gsize count);

G_END_DECLS
