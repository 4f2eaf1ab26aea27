/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pass is one rectangle of output, and where each operand keeps the matching samples. It is all
 * that a back end knows about formats.
 *
 * The rectangle has @rows of @groups, and a group has @lanes interleaved samples: one RGBA pixel,
 * one U V pair of NV12, Y U Y V of YUY2, one instant of interleaved audio, or one raw sample. */

#pragma once

#include "gst/formula/formula.h"

G_BEGIN_DECLS

/* Up to this many lanes are described one by one. More are evenly spaced and in channel order. */
#define GST_CUDA_OPS_MAX_LISTED_LANES 4

/* A lane's sample is at offset + row * stride + group * step, in bytes and with any alignment. */
typedef struct {
  gint64 offset;
  gint32 stride;
  guint32 step;
} GstCudaOpsLane;

typedef struct {
  GstCudaOpsEncoding encoding;
  /* A row is one run of samples in the output's order, which starts at lanes[0]. */
  gboolean dense;
  GstCudaOpsLane lanes[GST_CUDA_OPS_MAX_LISTED_LANES];
  /* With more lanes than can be listed, lane i is i * pitch bytes after lanes[0]. */
  gint64 pitch;
} GstCudaOpsView;

typedef struct {
  guint64 groups;
  guint rows;
  guint lanes;

  gboolean wide; /* work in float64 */

  /* ch = first_channel + channels[lane], or first_channel + lane where lanes are not listed */
  guint first_channel;
  guint8 channels[GST_CUDA_OPS_MAX_LISTED_LANES];
  /* A bit for each listed lane whose result is operand 0 rather than the formula's. */
  guint copied_lanes;

  /* x = x + group * x_step + x_offsets[lane] (0 where lanes are not listed); y = y + row * y_step
   */
  guint x, x_step, y, y_step;
  guint8 x_offsets[GST_CUDA_OPS_MAX_LISTED_LANES];

  /* Dense, and aligned to its sample size. So is the view of `last`, in the working type. */
  GstCudaOpsView output;
  guint n_operands;
  GstCudaOpsView operands[GST_CUDA_OPS_MAX_INPUTS];
} GstCudaOpsPass;

/* The values that change without changing the kernel. Each rounds once to the working type. */
typedef struct {
  gdouble k[GST_CUDA_OPS_N_PARAMETERS];
  guint64 frame; /* n */
  gdouble time; /* the stream time in seconds of the frame or of the first sample, or NaN */
  gint64 index; /* of the first sample, counted from the start of the stream */
} GstCudaOpsParameters;

G_END_DECLS
