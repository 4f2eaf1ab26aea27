/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps between RGB and YUV, as docs/formulas.md spells them out. Private to this folder. */

#pragma once

#include "emitter.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

/* One kind of YUV. */
typedef struct {
  GstVideoColorMatrix matrix;
  gboolean full_range;
  guint depth;
} GstCudaOpsYuv;

/* Each array has three steps. */
void gst_cuda_ops_emit_rgb (
    GstCudaOpsEmitter *emitter, GstCudaOpsYuv kind, const guint *yuv, guint *rgb);
void gst_cuda_ops_emit_yuv (
    GstCudaOpsEmitter *emitter, GstCudaOpsYuv kind, const guint *rgb, guint *yuv);

/* Full-range grey from the Y of @kind. */
guint gst_cuda_ops_emit_grey (GstCudaOpsEmitter *emitter, GstCudaOpsYuv kind, guint y);

static inline gdouble
gst_cuda_ops_depth_maximum (guint depth)
{
  return (gdouble) ((G_GUINT64_CONSTANT (1) << depth) - 1);
}

G_END_DECLS
