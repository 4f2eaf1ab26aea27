/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each value of a stream of samples that lies in memory a line, and the stage that fills it:
 * what is delayed, the result of a filter, and that of a loop. Private to this folder. */

#pragma once

#include "temporaries.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsLines GstCudaOpsLines;

/* Becomes what @context loads such values with. The arguments must outlive it. */
GstCudaOpsLines *gst_cuda_ops_lines_new (const GstCudaOpsScope *scope,
    GstCudaOpsLoweringContext *context, GstCudaOpsTemporaries *tables);
void gst_cuda_ops_lines_free (GstCudaOpsLines *self);

/* The index of the new @buffer, unless there is no room for it. */
guint gst_cuda_ops_lines_add_buffer (GstCudaOpsLines *self, GstCudaOpsBuffer buffer);

/* Adds a stage that stores every sample of @value in the new @buffer. Returns the index of that. */
guint gst_cuda_ops_lines_store (
    GstCudaOpsLines *self, const GstCudaOpsValue *value, GstCudaOpsBuffer buffer);

/* The stage of a result that is just the @value of a filter, which then needs no line; or NULL. */
GstCudaOpsStage *gst_cuda_ops_lines_filter_to_output (
    GstCudaOpsLines *self, const GstCudaOpsValue *value);

/* Moves the stages to @stages, in the order in which they run. Fails if one could not be made. */
gboolean gst_cuda_ops_lines_finish (GstCudaOpsLines *self, GPtrArray *stages, GError **error);

G_END_DECLS
