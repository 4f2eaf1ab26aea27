/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads an operand as a formula means it: at any place, between pixels too, and in the colour space
 * that is asked for. Private to this folder. */

#pragma once

#include "colour.h"
#include "surface.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_SPACE_RGB,
  GST_CUDA_OPS_SPACE_YUV, /* the picture's own, or full range for RGB */
  GST_CUDA_OPS_SPACE_WORKING_YUV,
} GstCudaOpsSpace;

/* What the fourth channel is where there is no alpha. */
typedef enum {
  GST_CUDA_OPS_FOURTH_OPAQUE,
  GST_CUDA_OPS_FOURTH_PADDING, /* if the picture has any */
} GstCudaOpsFourth;

typedef struct {
  GstCudaOpsEmitter *emitter;
  GstCudaOpsSurface surface;
  gboolean grey; /* colour is read as one channel */
  gboolean converts; /* it is a picture in RGB or YUV; anything else is in the working space */
  GstCudaOpsYuv working; /* at any depth */

  /* What is asked for. */
  GstCudaOpsCoordinate channel;
  GstCudaOpsSpace space;
  GstCudaOpsFourth fourth;
} GstCudaOpsSampler;

/* These return the index of a step. */
guint gst_cuda_ops_sample_pixel (
    const GstCudaOpsSampler *self, GstCudaOpsCoordinate x, GstCudaOpsCoordinate y);

/* At the values of the steps @u and @v, whatever they are. */
guint gst_cuda_ops_sample_between (const GstCudaOpsSampler *self, guint u, guint v);

/* What is asked for, of an opaque grey pixel with @level in every colour. */
guint gst_cuda_ops_sample_border (const GstCudaOpsSampler *self, gdouble level);

G_END_DECLS
