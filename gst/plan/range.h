/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic while a plan is compiled: on constants, and on what is certain about other values.
 * The floating-point mode must be the default. Private to this folder. */

#pragma once

#include "stage.h"

G_BEGIN_DECLS

/* @op of numbers that the working type holds, as every back end computes it if @op is exact. */
gdouble gst_cuda_ops_apply (GstCudaOpsOp op, gboolean wide, gdouble a, gdouble b, gdouble c);

/* Not bounded unless both ends are finite. */
GstCudaOpsRange gst_cuda_ops_range_between (gdouble low, gdouble high, gboolean whole);

GstCudaOpsRange gst_cuda_ops_range_of_load (const GstCudaOpsEncoding *encoding);
GstCudaOpsRange gst_cuda_ops_range_of_op (
    GstCudaOpsOp op, gboolean wide, const GstCudaOpsRange *args);

GstCudaOpsRange gst_cuda_ops_range_of_either (GstCudaOpsRange a, GstCudaOpsRange b);

G_END_DECLS
