/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of NPP that the benchmark calls, declared here so that it builds without it. */

#pragma once

#include <glib.h>

#define NPP_INTER_UNDEFINED 0
#define NPP_INTER_LINEAR 2
#define NPP_INTER_SUPER 8
#define NPP_BAYER_RGGB 1
#define NPP_BORDER_REPLICATE 2
#define NPP_MASK_3_BY_3 200
#define NPP_GRADIENT_SOBEL 0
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

/* NppiImageDescriptor */
typedef struct {
  gpointer data;
  int step;
  NppSize size;
} NppImage;

/* NppiResizeBatchROI_Advanced */
typedef struct {
  NppRect from, to;
} NppAreas;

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
#define NPP_FILTER(type) const guint8 *from, int from_step, NppSize from_size, NppPoint offset, type *to, int to_step, NppSize size
#define NPP_REMAP const guint8 *from, NppSize from_size, int from_step, NppRect from_area, const gfloat *columns, int columns_step, const gfloat *rows, int rows_step, guint8 *to, int to_step, NppSize size, int interpolation, NppContext context
#define NPP_FUNCTIONS(X) \
  X (if, nppiFilterBoxBorder_8u_C1R_Ctx, (NPP_FILTER (guint8), NppSize mask, NppPoint anchor, int border, NppContext context)) \
  X (if, nppiFilterGaussAdvancedBorder_8u_C1R_Ctx, (NPP_FILTER (guint8), int taps, const gfloat *weights, int border, NppContext context)) \
  X (if, nppiFilterRowBorder32f_8u_C1R_Ctx, (NPP_FILTER (guint8), const gfloat *weights, int taps, int anchor, int border, NppContext context)) \
  X (if, nppiFilterColumnBorder32f_8u_C1R_Ctx, (NPP_FILTER (guint8), const gfloat *weights, int taps, int anchor, int border, NppContext context)) \
  X (if, nppiFilterBorder32f_8u_C1R_Ctx, (NPP_FILTER (guint8), const gfloat *weights, NppSize mask, NppPoint anchor, int border, NppContext context)) \
  X (if, nppiFilterGaussAdvancedBorder_8u_C4R_Ctx, (NPP_FILTER (guint8), int taps, const gfloat *weights, int border, NppContext context)) \
  X (if, nppiFilterRowBorder32f_8u_C4R_Ctx, (NPP_FILTER (guint8), const gfloat *weights, int taps, int anchor, int border, NppContext context)) \
  X (if, nppiFilterColumnBorder32f_8u_C4R_Ctx, (NPP_FILTER (guint8), const gfloat *weights, int taps, int anchor, int border, NppContext context)) \
  X (if, nppiFilterBorder32f_8u_C4R_Ctx, (NPP_FILTER (guint8), const gfloat *weights, NppSize mask, NppPoint anchor, int border, NppContext context)) \
  X (if, nppiFilterMinBorder_8u_C1R_Ctx, (NPP_FILTER (guint8), NppSize mask, NppPoint anchor, int border, NppContext context)) \
  X (if, nppiFilterMaxBorder_8u_C1R_Ctx, (NPP_FILTER (guint8), NppSize mask, NppPoint anchor, int border, NppContext context)) \
  X (if, nppiFilterMedianBorder_8u_C1R_Ctx, (NPP_FILTER (guint8), NppSize mask, NppPoint anchor, guint8 *scratch, int border, NppContext context)) \
  X (if, nppiFilterBilateralGaussBorder_8u_C1R_Ctx, (NPP_FILTER (guint8), int radius, int stride, gfloat value_variance, gfloat space_variance, int border, NppContext context)) \
  X (if, nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx, (NppSize size, NppSize mask, guint32 *bytes, int border, NppContext context)) \
  X (if, nppiFilterHarrisCornersBorderGetBufferSize, (NppSize size, int *bytes)) \
  X (if, nppiFilterHarrisCornersBorder_8u32f_C1R_Ctx, (NPP_FILTER (gfloat), int gradient, int mask, int window, gfloat k, gfloat scale, int border, guint8 *scratch, NppContext context)) \
  X (if, nppiGradientVectorSobelBorder_8u16s_C1R_Ctx, (const guint8 *from, int from_step, NppSize from_size, NppPoint offset, gint16 *x, int x_step, gint16 *y, int y_step, gint16 *magnitude, int magnitude_step, gfloat *angle, int angle_step, NppSize size, int mask, int norm, int border, NppContext context)) \
  X (ist, nppiMinMaxGetBufferHostSize_16u_C1R_Ctx, (NppSize size, gsize *bytes, NppContext context)) \
  X (ist, nppiMinMax_16u_C1R_Ctx, (const guint16 *from, int step, NppSize size, guint16 *min, guint16 *max, guint8 *scratch, NppContext context)) \
  X (ist, nppiHistogramEvenGetBufferSize_8u_C1R_Ctx, (NppSize size, int levels, gsize *bytes, NppContext context)) \
  X (ist, nppiHistogramEven_8u_C1R_Ctx, (const guint8 *from, int step, NppSize size, gint32 *counts, int levels, gint32 lowest, gint32 highest, guint8 *scratch, NppContext context)) \
  X (ial, nppiAdd_8u_C1RSfs_Ctx, (const guint8 *a, int a_step, const guint8 *b, int b_step, guint8 *to, int to_step, NppSize size, int shift, NppContext context)) \
  X (idei, nppiTranspose_8u_C4R_Ctx, (const guint8 *from, int from_step, guint8 *to, int to_step, NppSize from_size, NppContext context)) \
  X (ig, nppiRemap_8u_C1R_Ctx, (NPP_REMAP)) \
  X (ig, nppiRemap_8u_C4R_Ctx, (NPP_REMAP)) \
  X (icc, nppiYCbCr420_8u_P3P2R_Ctx, (guint8 *const from[3], int from_steps[3], guint8 *luma, int luma_step, guint8 *chroma, int chroma_step, NppSize size, NppContext context)) \
  X (icc, nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx, (const guint8 *const from[2], int from_step, guint8 *to, int to_step, NppSize size, NppContext context)) \
  X (icc, nppiNV12ToYUV420_8u_P2P3R_Ctx, (const guint8 *const from[2], int from_step, guint8 *to[3], int to_steps[3], NppSize size, NppContext context)) \
  X (icc, nppiColorTwist_32f_P3R_Ctx, (const gfloat *const from[3], int from_step, gfloat *const to[3], int to_step, NppSize size, const gfloat twist[3][4], NppContext context)) \
  X (ig, nppiResize_8u_C1R_Ctx, (const guint8 *from, int from_step, NppSize from_size, NppRect from_area, guint8 *to, int to_step, NppSize to_size, NppRect to_area, int interpolation, NppContext context)) \
  X (idei, nppiConvert_8u32f_C1R_Ctx, (const guint8 *from, int from_step, gfloat *to, int to_step, NppSize size, NppContext context)) \
  X (icc, nppiCFAToRGB_16u_C1C3R_Ctx, (const guint16 *from, int from_step, NppSize from_size, NppRect from_area, guint16 *to, int to_step, int grid, int interpolation, NppContext context)) \
  X (ig, nppiResize_8u_C3R_Ctx, (const guint8 *from, int from_step, NppSize from_size, NppRect from_area, guint8 *to, int to_step, NppSize to_size, NppRect to_area, int interpolation, NppContext context)) \
  X (ig, nppiResizeBatch_8u_C1R_Advanced_Ctx, (int most_width, int most_height, const NppImage *from, const NppImage *to, const NppAreas *areas, unsigned count, int interpolation, NppContext context)) \
  X (ig, nppiResizeBatch_8u_C3R_Advanced_Ctx, (int most_width, int most_height, const NppImage *from, const NppImage *to, const NppAreas *areas, unsigned count, int interpolation, NppContext context)) \
  X (idei, nppiConvert_8u32f_C3R_Ctx, (const guint8 *from, int from_step, gfloat *to, int to_step, NppSize size, NppContext context)) \
  X (ial, nppiAdd_32f_C1IR_Ctx, (const gfloat *from, int from_step, gfloat *data, int step, NppSize size, NppContext context)) \
  X (ial, nppiSubC_32f_C3IR_Ctx, (const gfloat constants[3], gfloat *data, int step, NppSize size, NppContext context)) \
  X (ial, nppiDivC_32f_C3IR_Ctx, (const gfloat constants[3], gfloat *data, int step, NppSize size, NppContext context)) \
  X (idei, nppiCopy_32f_C3P3R_Ctx, (const gfloat *from, int from_step, gfloat *const to[3], int to_step, NppSize size, NppContext context))
/* clang-format on */
