/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of NPP that the benchmark calls, declared here so that it builds without it. */

#pragma once

#include <glib.h>

#define NPP_INTER_LINEAR 2
#define NPP_BORDER_REPLICATE 2
#define NPP_MASK_3_BY_3 200
#define NPP_NORM_L2 2

typedef struct {
  int width, height;
} NppSize;

typedef struct {
  int x, y;
} NppPoint;

typedef struct {
  int x, y, width, height;
} NppRect;

/* NppStreamContext */
typedef struct {
  gpointer stream;
  int device, multiprocessors, threads_per_multiprocessor, threads_per_block;
  gsize shared_bytes_per_block;
  int major, minor;
  unsigned stream_flags;
  int reserved;
} NppContext;

/* X (library, symbol, parameters): each returns a status, which is negative for an error. */
/* clang-format off */
#define NPP_FUNCTIONS(X) \
  X (if, nppiFilterBoxBorder_8u_C1R_Ctx, (const guint8 *from, int from_step, NppSize from_size, NppPoint offset, guint8 *to, int to_step, NppSize size, NppSize mask, NppPoint anchor, int border, NppContext context)) \
  X (if, nppiGradientVectorSobelBorder_8u16s_C1R_Ctx, (const guint8 *from, int from_step, NppSize from_size, NppPoint offset, gint16 *x, int x_step, gint16 *y, int y_step, gint16 *magnitude, int magnitude_step, gfloat *angle, int angle_step, NppSize size, int mask, int norm, int border, NppContext context)) \
  X (ist, nppiMinMaxGetBufferHostSize_16u_C1R_Ctx, (NppSize size, gsize *bytes, NppContext context)) \
  X (ist, nppiMinMax_16u_C1R_Ctx, (const guint16 *from, int step, NppSize size, guint16 *min, guint16 *max, guint8 *scratch, NppContext context)) \
  X (icc, nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx, (const guint8 *const from[2], int from_step, guint8 *to, int to_step, NppSize size, NppContext context)) \
  X (ig, nppiResize_8u_C3R_Ctx, (const guint8 *from, int from_step, NppSize from_size, NppRect from_area, guint8 *to, int to_step, NppSize to_size, NppRect to_area, int interpolation, NppContext context)) \
  X (idei, nppiConvert_8u32f_C3R_Ctx, (const guint8 *from, int from_step, gfloat *to, int to_step, NppSize size, NppContext context)) \
  X (ial, nppiSubC_32f_C3IR_Ctx, (const gfloat constants[3], gfloat *data, int step, NppSize size, NppContext context)) \
  X (ial, nppiDivC_32f_C3IR_Ctx, (const gfloat constants[3], gfloat *data, int step, NppSize size, NppContext context)) \
  X (idei, nppiCopy_32f_C3P3R_Ctx, (const gfloat *from, int from_step, gfloat *const to[3], int to_step, NppSize size, NppContext context))
/* clang-format on */
