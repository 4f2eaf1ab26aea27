/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NPP's ways to filter, warp and measure pictures. */

#include "npp-form.h"

#include <math.h>

/* Where a check is slow, it takes one sample in so many. It is prime, so that they fall in every
 * column and channel. */
#define CHECK_STRIDE 101

#define HARRIS_K 0.04
#define SIGMA_VALUE 30
#define BINS 256
/* NPP does not say what it reads at the edges, for some of its functions. */
#define MARGIN 2

#define FILTER(name, from, to, ...) \
  NPP (name, from, loop->stride, loop->size, origin, to, loop->stride, loop->size, __VA_ARGS__, \
      NPP_BORDER_REPLICATE)

#define GREY_OR_RGBA(call, stem, ...) \
  G_STMT_START \
  { \
    if (loop->bits == 8) \
      call (stem##_8u_C1R_Ctx, __VA_ARGS__); \
    else \
      call (stem##_8u_C4R_Ctx, __VA_ARGS__); \
  } \
  G_STMT_END

#define WEIGHTS(member) ((gconstpointer) (loop->weights + G_STRUCT_OFFSET (Weights, member)))

static const NppPoint origin = { 0, 0 };
static const guint16 flat_colour[] = { 800, 400, 80 };

static void
step_box (Loop *loop, const guint8 *frame)
{
  FILTER (nppiFilterBoxBorder_8u_C1R_Ctx, frame, loop->result, loop->mask, loop->anchor);
}

static void
step_gauss (Loop *loop, const guint8 *frame)
{
  GREY_OR_RGBA (
      FILTER, nppiFilterGaussAdvancedBorder, frame, loop->result, loop->mask.width, WEIGHTS (line));
}

static void
step_convolve (Loop *loop, const guint8 *frame)
{
  GREY_OR_RGBA (
      FILTER, nppiFilterBorder32f, frame, loop->result, WEIGHTS (square), loop->mask, loop->anchor);
}

static void
step_convolve_twice (Loop *loop, const guint8 *frame)
{
  const int taps = loop->mask.width, anchor = loop->anchor.x;

  GREY_OR_RGBA (FILTER, nppiFilterRowBorder32f, frame, loop->between, WEIGHTS (line), taps, anchor);
  GREY_OR_RGBA (
      FILTER, nppiFilterColumnBorder32f, loop->between, loop->result, WEIGHTS (line), taps, anchor);
}

static void
step_max (Loop *loop, const guint8 *frame)
{
  FILTER (nppiFilterMaxBorder_8u_C1R_Ctx, frame, loop->result, loop->mask, loop->anchor);
}

static void
step_open (Loop *loop, const guint8 *frame)
{
  FILTER (nppiFilterMinBorder_8u_C1R_Ctx, frame, loop->between, loop->mask, loop->anchor);
  step_max (loop, loop->between);
}

static void
step_min (Loop *loop, const guint8 *frame)
{
  FILTER (nppiFilterMinBorder_8u_C1R_Ctx, frame, loop->result, loop->mask, loop->anchor);
}

static void
step_min_twice (Loop *loop, const guint8 *frame)
{
  const NppSize row = { loop->mask.width, 1 }, column = { 1, loop->mask.height };
  const NppPoint in_row = { loop->anchor.x, 0 }, in_column = { 0, loop->anchor.y };

  FILTER (nppiFilterMinBorder_8u_C1R_Ctx, frame, loop->between, row, in_row);
  FILTER (nppiFilterMinBorder_8u_C1R_Ctx, loop->between, loop->result, column, in_column);
}

static void
step_median (Loop *loop, const guint8 *frame)
{
  FILTER (nppiFilterMedianBorder_8u_C1R_Ctx, frame, loop->result, loop->mask, loop->anchor,
      loop->scratch);
}

static gsize
median_scratch (Loop *loop)
{
  guint32 bytes = 0;

  NPP (nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx, loop->size, loop->mask, &bytes,
      NPP_BORDER_REPLICATE);
  return bytes;
}

static void
step_bilateral (Loop *loop, const guint8 *frame)
{
  FILTER (nppiFilterBilateralGaussBorder_8u_C1R_Ctx, frame, loop->result, loop->anchor.x, 1,
      SIGMA_VALUE * SIGMA_VALUE, loop->sigma * loop->sigma);
}

static void
step_harris (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size;

  NPP (nppiFilterHarrisCornersBorder_8u32f_C1R_Ctx, frame, size.width, size, origin,
      (gfloat *) loop->result, 4 * size.width, size, NPP_GRADIENT_SOBEL, NPP_MASK_3_BY_3,
      NPP_MASK_3_BY_3, HARRIS_K, 1, NPP_BORDER_REPLICATE, loop->scratch);
}

static gsize
harris_scratch (Loop *loop)
{
  int bytes = 0;

  CALL (nppiFilterHarrisCornersBorderGetBufferSize, loop->size, &bytes);
  return bytes;
}

static void
step_sobel (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size;

  NPP (nppiGradientVectorSobelBorder_8u16s_C1R_Ctx, frame, size.width, size, origin, NULL, 0, NULL,
      0, (gint16 *) loop->result, 2 * size.width, NULL, 0, size, NPP_MASK_3_BY_3, NPP_NORM_L2,
      NPP_BORDER_REPLICATE);
}

static void
step_min_max (Loop *loop, const guint8 *frame)
{
  guint16 *result = (guint16 *) loop->result;

  NPP (nppiMinMax_16u_C1R_Ctx, (const guint16 *) frame, 2 * loop->size.width, loop->size, result,
      result + 1, loop->scratch);
}

static gsize
min_max_scratch (Loop *loop)
{
  /* Before CUDA 12 this is an int, which fills the low half. */
  gsize bytes = 0;

  NPP (nppiMinMaxGetBufferHostSize_16u_C1R_Ctx, loop->size, &bytes);
  return bytes;
}

static void
step_demosaic (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size;
  const NppRect area = { 0, 0, size.width, size.height };

  NPP (nppiCFAToRGB_16u_C1C3R_Ctx, (const guint16 *) frame, loop->stride, size, area,
      (guint16 *) loop->result, 3 * loop->stride, NPP_BAYER_RGGB, NPP_INTER_UNDEFINED);
}

static void
step_transpose (Loop *loop, const guint8 *frame)
{
  NPP (nppiTranspose_8u_C4R_Ctx, frame, loop->stride, loop->result, 4 * loop->size.height,
      loop->size);
}

static void
step_add (Loop *loop, const guint8 *frame)
{
  NPP (nppiAdd_8u_C1RSfs_Ctx, frame, loop->stride, frame + loop->slots * loop->frame_bytes,
      loop->stride, loop->result, loop->stride,
      (NppSize){ loop->size.width * loop->bits / 8, loop->size.height }, 0);
}

static gsize
maps_scratch (Loop *loop)
{
  return 2 * sizeof (gfloat) * loop->size.width * loop->size.height;
}

static void
upload_maps (Loop *loop)
{
  const gsize size = maps_scratch (loop) / 2;
  g_autofree guint8 *maps = g_malloc (2 * size);

  bench_sum_fill (bench_sum_find ("columns"), 0, 0, maps, size);
  bench_sum_fill (bench_sum_find ("rows"), 0, 0, maps + size, size);
  bench_gpu_upload (loop->scratch, maps, 2 * size);
}

static void
step_remap (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size;
  const NppRect area = { 0, 0, size.width, size.height };
  const gfloat *columns = (gfloat *) loop->scratch, *rows = columns + size.width * size.height;

  GREY_OR_RGBA (NPP, nppiRemap, frame, size, loop->stride, area, columns, 4 * size.width, rows,
      4 * size.width, loop->result, loop->stride, size, NPP_INTER_LINEAR);
}

/* NPP resizes no plane of two channels, so the chroma is split and joined again. */
static void
step_enlarge (Loop *loop, const guint8 *frame)
{
  const int width = loop->size.width, pixels = width * loop->size.height;
  const guint8 *const nv12[] = { frame, frame + pixels };
  guint8 *small[] = { loop->between, loop->between + pixels, loop->between + pixels / 4 * 5 };
  guint8 *large[] = { loop->scratch, loop->scratch + 4 * pixels, loop->scratch + 5 * pixels };
  int steps[] = { width, width / 2, width / 2 }, large_steps[] = { 2 * width, width, width };

  NPP (nppiNV12ToYUV420_8u_P2P3R_Ctx, nv12, width, small, steps, loop->size);
  for (int i = 0; i < 3; i++) {
    const NppSize from = { steps[i], loop->size.height >> (i > 0) };
    const NppSize to = { 2 * from.width, 2 * from.height };

    NPP (nppiResize_8u_C1R_Ctx, small[i], from.width, from,
        (NppRect){ 0, 0, from.width, from.height }, large[i], to.width, to,
        (NppRect){ 0, 0, to.width, to.height }, NPP_INTER_LINEAR);
  }
  NPP (nppiYCbCr420_8u_P3P2R_Ctx, large, large_steps, loop->result, 2 * width,
      loop->result + 4 * pixels, 2 * width, (NppSize){ 2 * width, 2 * loop->size.height });
}

static gsize
enlarge_scratch (Loop *loop)
{
  return 4 * loop->frame_bytes;
}

static void
step_histogram (Loop *loop, const guint8 *frame)
{
  NPP (nppiHistogramEven_8u_C1R_Ctx, frame, loop->stride, loop->size, (gint32 *) loop->result,
      BINS + 1, 0, BINS, loop->scratch);
}

static gsize
histogram_scratch (Loop *loop)
{
  gsize bytes = 0;

  NPP (nppiHistogramEvenGetBufferSize_8u_C1R_Ctx, loop->size, BINS + 1, &bytes);
  return bytes;
}

static gconstpointer
wanted (const Loop *loop)
{
  return g_bytes_get_data (loop->reference, NULL);
}

static void
check_all (const Loop *loop, gconstpointer result)
{
  bench_expect_samples (result, wanted (loop), loop->result_bytes, loop->form->tolerance);
}

/* Leaves out the edges, and so the padding of rows too. */
static void
check_inside (const Loop *loop, gconstpointer result)
{
  const gsize stride = loop->result_bytes / loop->size.height, pixel = stride / loop->size.width;

  for (int row = MARGIN; row < loop->size.height - MARGIN; row++) {
    const gsize start = row * stride + MARGIN * pixel;

    bench_expect_samples ((const guint8 *) result + start, (const guint8 *) wanted (loop) + start,
        (loop->size.width - 2 * MARGIN) * pixel, loop->form->tolerance);
  }
}

static gboolean
is_inside (const Loop *loop, gsize pixel)
{
  const int x = pixel % loop->size.width, y = pixel / loop->size.width;

  return MIN (x, y) >= MARGIN && x < loop->size.width - MARGIN && y < loop->size.height - MARGIN;
}

/* NPP does not say how it scales the gradients, so this allows one factor. */
static void
check_harris (const Loop *loop, gconstpointer result)
{
  const gfloat *found = result, *expected = wanted (loop);
  gdouble product = 0, square = 0, peak = 0;

  for (gsize i = 0; i < loop->frame_bytes; i += CHECK_STRIDE) {
    if (is_inside (loop, i)) {
      product += (gdouble) found[i] * expected[i];
      square += (gdouble) expected[i] * expected[i];
      peak = MAX (peak, fabs (expected[i]));
    }
  }
  for (gsize i = 0; i < loop->frame_bytes; i += CHECK_STRIDE) {
    if (is_inside (loop, i))
      bench_expect (found[i] * square / product, expected[i], loop->form->tolerance * peak, i);
  }
}

static void
check_min_max (const Loop *loop, gconstpointer result)
{
  for (gsize i = 0; i < 2; i++)
    bench_expect (((const guint16 *) result)[i], ((const gdouble *) wanted (loop))[i], 0, i);
}

static void
check_histogram (const Loop *loop, gconstpointer result)
{
  for (gsize i = 0; i < BINS; i++)
    bench_expect (((const gint32 *) result)[i], ((const gdouble *) wanted (loop))[i], 0, i);
}

static void
draw_mosaic (NppSize size, guint8 *frame)
{
  guint16 *samples = (guint16 *) frame;

  for (int i = 0; i < size.width * size.height; i++)
    samples[i] = flat_colour[i % size.width % 2 + i / size.width % 2];
}

/* NPP has filters of its own, and all agree on a flat colour. */
static void
check_demosaic (const Loop *loop, gconstpointer result)
{
  for (gsize i = 0; i < 3 * loop->frame_bytes / sizeof (guint16); i += CHECK_STRIDE) {
    if (is_inside (loop, i / 3))
      bench_expect (((const guint16 *) result)[i], flat_colour[i % 3], loop->form->tolerance, i);
  }
}

/* NPP may round down, and does so after each pass. */
const Form bench_npp_picture_forms[] = {
  { "box", step_box, check_inside, 1 },
  { "sobel", step_sobel, check_inside, 1 },
  { "gauss", step_gauss, check_inside, 2 },
  { "convolve", step_convolve, check_inside, 1 },
  { "convolve-twice", step_convolve_twice, check_inside, 2 },
  { "max", step_max, check_inside },
  { "open", step_open, check_inside },
  { "min", step_min, check_inside },
  { "min-twice", step_min_twice, check_inside },
  { "median", step_median, check_inside, 0, median_scratch },
  { "bilateral", step_bilateral, check_inside, 1 },
  { "harris", step_harris, check_harris, 1e-3, harris_scratch },
  { "min-max", step_min_max, check_min_max, 0, min_max_scratch },
  { "histogram", step_histogram, check_histogram, 0, histogram_scratch },
  { "add", step_add, check_inside },
  { "transpose", step_transpose, check_all },
  { "remap", step_remap, check_inside, 2, maps_scratch, upload_maps },
  { "enlarge", step_enlarge, check_all, 2, enlarge_scratch },
  { "demosaic", step_demosaic, check_demosaic, 1, .draw = draw_mosaic },
  { NULL },
};
