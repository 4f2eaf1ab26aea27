/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npp.h"

#include "case.h"
#include "data.h"
#include "gpu.h"
#include "npp-api.h"
#include "reference.h"
#include "timing.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#define MODEL 640
#define CLASSIFIER 224
#define CROP 112
#define CROP_PIXELS (CROP * CROP)
#define MAX_CROPS 32
#define MODEL_PIXELS ((gsize) MODEL * MODEL)
#define MODEL_BYTES (3 * MODEL_PIXELS * sizeof (gfloat))

/* Where a check is slow, it takes one sample in so many. It is prime, so that they fall in every
 * column and channel. */
#define CHECK_STRIDE 101

#define MAX_SIDE 31
#define HARRIS_K 0.04
#define SIGMA_VALUE 30
#define BINS 256
/* NPP does not say what it reads at the edges, for some of its functions. */
#define MARGIN 2

/* A function is loaded when it is first called, since older versions lack some. */
#define DECLARE(library, name, parameters) \
  static int (*name) parameters; \
  static const gchar name##_library[] = #library;
NPP_FUNCTIONS (DECLARE)

/* Warnings are positive. */
#define CALL(name, ...) \
  G_STMT_START \
  { \
    if (!name) \
      name = load (name##_library, #name); \
    int status = name (__VA_ARGS__); \
    bench_gpu_check (#name, MIN (status, 0)); \
  } \
  G_STMT_END

#define NPP(name, ...) CALL (name, __VA_ARGS__, loop->context)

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

typedef struct Loop Loop;

/* One way for NPP to do a job. */
typedef struct {
  const gchar *name;
  void (*step) (Loop *loop, const guint8 *frame);
  void (*check) (const Loop *loop, gconstpointer result);
  gdouble tolerance;
  gsize (*scratch_bytes) (Loop *loop);
  void (*fill_scratch) (Loop *loop);
  /* Fills the frame that is checked, where the plugin's result is not that of NPP. */
  void (*draw) (NppSize size, guint8 *frame);
  int side, interpolation; /* of a model's input */
} Form;

struct Loop {
  const Form *form;
  NppContext context;
  NppSize size, mask;
  NppPoint anchor;
  gdouble sigma;
  int bits, stride; /* of an input's pixel and row */
  gsize frame_bytes, result_bytes;
  guint slots, n_inputs;
  GArray *boxes;
  GBytes *reference; /* NULL if the form draws */
  /* On the device. A second input's frames follow those of the first. */
  guint8 *frames, *result, *scratch, *between, *resized, *floats, *offsets, *weights;
};

/* What Loop.weights holds */
typedef struct {
  gfloat line[MAX_SIDE + 1];
  gfloat square[(MAX_SIDE + 1) * (MAX_SIDE + 1)];
  guint8 ones[MAX_SIDE * MAX_SIDE];
} Weights;

#define WEIGHTS(member) ((gconstpointer) (loop->weights + G_STRUCT_OFFSET (Weights, member)))

static const NppPoint origin = { 0, 0 };
static const guint16 flat_colour[] = { 800, 400, 80 };
static const gfloat bt709[3][3] = { { 1.164, 0, 1.793 }, { 1.164, -0.213, -0.533 },
  { 1.164, 2.112, 0 } };
static const gfloat means[] = { 0.485f * 255, 0.456f * 255, 0.406f * 255 };
static const gfloat deviations[] = { 0.229f * 255, 0.224f * 255, 0.225f * 255 };

static gpointer
load (const gchar *library, const gchar *name)
{
  const gchar *core = bench_text ("library", "libnppc.so"), *suffix = g_strrstr (core, "c.so");

  if (!suffix)
    bench_fail ("%s is not libnppc", core);

  g_autofree gchar *path =
      g_strdup_printf ("%.*s%s%s", (int) (suffix - core), core, library, suffix + 1);
  return bench_gpu_library_symbol (path, name);
}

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
step_erode (Loop *loop, const guint8 *frame)
{
  FILTER (
      nppiErodeBorder_8u_C1R_Ctx, frame, loop->result, WEIGHTS (ones), loop->mask, loop->anchor);
}

static void
step_dilate (Loop *loop, const guint8 *frame)
{
  FILTER (
      nppiDilateBorder_8u_C1R_Ctx, frame, loop->result, WEIGHTS (ones), loop->mask, loop->anchor);
}

static void
step_open (Loop *loop, const guint8 *frame)
{
  FILTER (
      nppiErodeBorder_8u_C1R_Ctx, frame, loop->between, WEIGHTS (ones), loop->mask, loop->anchor);
  step_dilate (loop, loop->between);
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
step_model_input (Loop *loop, const guint8 *frame)
{
  const int side = loop->form->side;
  const NppSize size = loop->size, model = { side, side };
  const NppRect from = { 0, 0, size.width, size.height }, to = { 0, 0, side, side };
  const guint8 *const nv12[] = { frame, frame + size.width * size.height };
  gfloat *floats = (gfloat *) loop->floats, *result = (gfloat *) loop->result;
  gfloat *const planes[] = { result, result + side * side, result + 2 * side * side };
  const int step = side * sizeof (gfloat);

  NPP (nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx, nv12, size.width, loop->between, 3 * size.width, size);
  NPP (nppiResize_8u_C3R_Ctx, loop->between, 3 * size.width, size, from, loop->resized, 3 * side,
      model, to, loop->form->interpolation);
  NPP (nppiConvert_8u32f_C3R_Ctx, loop->resized, 3 * side, floats, 3 * step, model);
  NPP (nppiSubC_32f_C3IR_Ctx, means, floats, 3 * step, model);
  NPP (nppiDivC_32f_C3IR_Ctx, deviations, floats, 3 * step, model);
  NPP (nppiCopy_32f_C3P3R_Ctx, floats, 3 * step, planes, step, model);
}

/* From planes of Y, U and V in Loop.floats to those of @count normalised pictures. NPP's twist of
 * floats drops the fractions of its offsets, so those are added apart. */
static void
twist_planes (Loop *loop, int count)
{
  const int pixels = loop->form->side * loop->form->side, step = 3 * pixels * sizeof (gfloat);
  gfloat *floats = (gfloat *) loop->floats, *result = (gfloat *) loop->result;
  const gfloat *yuv[] = { floats, floats + pixels, floats + 2 * pixels };
  gfloat *rgb[] = { result, result + pixels, result + 2 * pixels }, twist[3][4] = { { 0 } };

  for (int i = 0; i < 9; i++)
    twist[i / 3][i % 3] = bt709[i / 3][i % 3] / deviations[i / 3];
  NPP (nppiConvert_8u32f_C1R_Ctx, loop->resized, 3 * pixels, floats, step,
      (NppSize){ 3 * pixels, count });
  NPP (nppiColorTwist_32f_P3R_Ctx, yuv, step, rgb, step, (NppSize){ pixels, count },
      (gconstpointer) twist);
  NPP (nppiAdd_32f_C1IR_Ctx, (gfloat *) loop->offsets, step, result, step,
      (NppSize){ 3 * pixels, count });
}

static void
upload_offsets (Loop *loop)
{
  const gsize pixels = (gsize) loop->form->side * loop->form->side;
  g_autofree gfloat *offsets = g_malloc (MODEL_BYTES);

  for (gsize i = 0; i < MODEL_BYTES / sizeof *offsets; i++) {
    const gsize channel = i / pixels % 3;
    const gfloat *row = bt709[channel];

    offsets[i] = -(16 * row[0] + 128 * (row[1] + row[2]) + means[channel]) / deviations[channel];
  }
  bench_gpu_upload (loop->offsets, offsets, MODEL_BYTES);
}

/* Resizes first, and then converts and normalises by one matrix. It does not clamp to the gamut. */
static void
step_model_input_by_planes (Loop *loop, const guint8 *frame)
{
  const int side = loop->form->side, width = loop->size.width, pixels = width * loop->size.height;
  const NppSize model = { side, side };
  const guint8 *const nv12[] = { frame, frame + pixels };
  guint8 *split[] = { loop->between, loop->between + pixels, loop->between + pixels / 4 * 5 };
  int steps[] = { width, width / 2, width / 2 };

  NPP (nppiNV12ToYUV420_8u_P2P3R_Ctx, nv12, width, split, steps, loop->size);
  for (int i = 0; i < 3; i++) {
    const NppSize size = { steps[i], loop->size.height >> (i > 0) };

    NPP (nppiResize_8u_C1R_Ctx, split[i], steps[i], size,
        (NppRect){ 0, 0, size.width, size.height }, loop->resized + i * side * side, side, model,
        (NppRect){ 0, 0, side, side }, loop->form->interpolation);
  }
  twist_planes (loop, 1);
}

/* What Loop.scratch holds for crops. The boxes are on the device already, as a detector may leave
 * them. */
typedef struct {
  NppImage from[3 * MAX_CROPS], to[3 * MAX_CROPS];
  NppAreas areas[3 * MAX_CROPS];
} Batch;

#define BATCH(member) ((gconstpointer) (loop->scratch + G_STRUCT_OFFSET (Batch, member)))

static gsize
batch_scratch (Loop *loop)
{
  if (loop->boxes->len == 0 || loop->boxes->len > MAX_CROPS)
    bench_fail ("crops need from 1 to %d regions", MAX_CROPS);
  return sizeof (Batch);
}

/* Each crop is cut from one picture of three channels, or from three planes of 4:2:0. */
static void
upload_batch (Loop *loop, int n_planes)
{
  const int channels = 3 / n_planes, pixels = loop->size.width * loop->size.height;
  Batch batch = { .areas = { { { 0 } } } };

  for (guint i = 0; i < n_planes * loop->boxes->len; i++) {
    const BenchBox box = g_array_index (loop->boxes, BenchBox, i / n_planes);
    const int plane = i % n_planes, shift = plane > 0;
    const NppSize size = { loop->size.width >> shift, loop->size.height >> shift };

    batch.from[i] =
        (NppImage){ loop->between + shift * pixels / 4 * (3 + plane), channels * size.width, size };
    batch.to[i] =
        (NppImage){ loop->resized + i * channels * CROP_PIXELS, channels * CROP, { CROP, CROP } };
    batch.areas[i] =
        (NppAreas){ { box.x >> shift, box.y >> shift, box.width >> shift, box.height >> shift },
          { 0, 0, CROP, CROP } };
  }
  bench_gpu_upload (loop->scratch, &batch, sizeof batch);
}

static void
upload_rgb_batch (Loop *loop)
{
  upload_batch (loop, 1);
}

static void
upload_planar_batch (Loop *loop)
{
  upload_batch (loop, 3);
  upload_offsets (loop);
}

/* Once they are resized, each crop counts as one long row, so that one call serves them all. */
static void
step_crops (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size, rows = { CROP_PIXELS, loop->boxes->len };
  const guint8 *const nv12[] = { frame, frame + size.width * size.height };
  gfloat *floats = (gfloat *) loop->floats, *result = (gfloat *) loop->result;
  gfloat *const planes[] = { result, result + CROP_PIXELS, result + 2 * CROP_PIXELS };
  const int step = 3 * CROP_PIXELS * sizeof (gfloat);

  NPP (nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx, nv12, size.width, loop->between, 3 * size.width, size);
  NPP (nppiResizeBatch_8u_C3R_Advanced_Ctx, CROP, CROP, BATCH (from), BATCH (to), BATCH (areas),
      rows.height, NPP_INTER_LINEAR);
  NPP (nppiConvert_8u32f_C3R_Ctx, loop->resized, 3 * CROP_PIXELS, floats, step, rows);
  NPP (nppiSubC_32f_C3IR_Ctx, means, floats, step, rows);
  NPP (nppiDivC_32f_C3IR_Ctx, deviations, floats, step, rows);
  NPP (nppiCopy_32f_C3P3R_Ctx, floats, step, planes, step, rows);
}

static void
step_crops_by_planes (Loop *loop, const guint8 *frame)
{
  const int width = loop->size.width, pixels = width * loop->size.height, count = loop->boxes->len;
  const guint8 *const nv12[] = { frame, frame + pixels };
  guint8 *split[] = { loop->between, loop->between + pixels, loop->between + pixels / 4 * 5 };
  int steps[] = { width, width / 2, width / 2 };

  NPP (nppiNV12ToYUV420_8u_P2P3R_Ctx, nv12, width, split, steps, loop->size);
  NPP (nppiResizeBatch_8u_C1R_Advanced_Ctx, CROP, CROP, BATCH (from), BATCH (to), BATCH (areas),
      3 * count, NPP_INTER_LINEAR);
  twist_planes (loop, count);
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

/* Y, U or V at a place between (0, 0) and (1, 1). NPP does not say where it samples in resizing,
 * and on a smooth picture that does not matter. */
static gdouble
ramp (guint channel, gdouble x, gdouble y)
{
  return 96 + 64 * (channel == 0 ? (x + y) / 2 : channel == 1 ? x : 1 - y);
}

static void
draw_ramps (NppSize size, guint8 *frame)
{
  guint8 *chroma = frame + size.width * size.height;

  for (int row = 0; row < size.height; row++) {
    for (int column = 0; column < size.width; column++) {
      gdouble x = (column + 0.5) / size.width, y = (row + 0.5) / size.height;

      frame[row * size.width + column] = lrint (ramp (0, x, y));
      chroma[row / 2 * size.width + column] = lrint (ramp (1 + column % 2, x, y));
    }
  }
}

/* Y, U, V, the RGB and the resized RGB are each rounded to 8 bits on the way. */
static void
check_box (const Loop *loop, BenchBox box, const gfloat *result)
{
  const gsize side = loop->form->side;

  for (gsize i = 0; i < 3 * side * side; i++) {
    gsize channel = i / side / side, row = i / side % side;
    gdouble x = (box.x + (i % side + 0.5) / side * box.width) / loop->size.width;
    gdouble y = (box.y + (row + 0.5) / side * box.height) / loop->size.height;
    gdouble value = bt709[channel][0] * (ramp (0, x, y) - 16) +
        bt709[channel][1] * (ramp (1, x, y) - 128) + bt709[channel][2] * (ramp (2, x, y) - 128);

    bench_expect (
        result[i] * deviations[channel] + means[channel], value, loop->form->tolerance, i);
  }
}

static void
check_model_input (const Loop *loop, gconstpointer result)
{
  if (loop->boxes->len == 0)
    check_box (loop, (BenchBox){ 0, 0, loop->size.width, loop->size.height }, result);
  for (guint i = 0; i < loop->boxes->len; i++)
    check_box (loop, g_array_index (loop->boxes, BenchBox, i),
        (const gfloat *) result + 3 * i * CROP_PIXELS);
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

static const Form *
find_form (const gchar *name)
{
  /* NPP may round down, and does so after each pass. */
  static const Form forms[] = {
    { "box", step_box, check_inside, 1 },
    { "sobel", step_sobel, check_inside, 1 },
    { "gauss", step_gauss, check_inside, 2 },
    { "convolve", step_convolve, check_inside, 1 },
    { "convolve-twice", step_convolve_twice, check_inside, 2 },
    { "erode", step_erode, check_inside },
    { "dilate", step_dilate, check_inside },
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
    { "model-input", step_model_input, check_model_input, 4, .draw = draw_ramps, MODEL,
        NPP_INTER_LINEAR },
    { "classifier", step_model_input, check_model_input, 4, .draw = draw_ramps, CLASSIFIER,
        NPP_INTER_SUPER },
    { "classifier-by-planes", step_model_input_by_planes, check_model_input, 4, NULL,
        upload_offsets, draw_ramps, CLASSIFIER, NPP_INTER_SUPER },
    { "crops", step_crops, check_model_input, 4, batch_scratch, upload_rgb_batch, draw_ramps,
        CROP },
    { "crops-by-planes", step_crops_by_planes, check_model_input, 4, batch_scratch,
        upload_planar_batch, draw_ramps, CROP },
  };

  for (guint i = 0; i < G_N_ELEMENTS (forms); i++) {
    if (strcmp (forms[i].name, name) == 0)
      return &forms[i];
  }
  bench_fail ("NPP has no form %s", name);
}

static NppContext
open_npp (void)
{
  /* The others need this one, which the loader may not find by itself. */
  load ("c", "nppGetLibVersion");

  /* The numbers are those of CUdevice_attribute. */
  return (NppContext){ .stream = bench_gpu_stream_new (),
    .multiprocessors = bench_gpu_attribute (16),
    .threads_per_multiprocessor = bench_gpu_attribute (39),
    .threads_per_block = bench_gpu_attribute (1),
    .shared_bytes_per_block = bench_gpu_attribute (8),
    .major = bench_gpu_attribute (75),
    .minor = bench_gpu_attribute (76),
    .stream_flags = 1 /* non-blocking */ };
}

static void
run_steps (gpointer data, guint64 count)
{
  Loop *loop = data;

  for (guint64 i = 0; i < count * loop->slots; i++)
    loop->form->step (loop, loop->frames + i % loop->slots * loop->frame_bytes);
  bench_gpu_stream_wait (loop->context.stream);
}

static gdouble
run_lone_step (gpointer data, guint number)
{
  Loop *loop = data;
  const gdouble start = bench_now ();

  loop->form->step (loop, loop->frames + number % loop->slots * loop->frame_bytes);
  bench_gpu_stream_wait (loop->context.stream);
  return bench_now () - start;
}

/* Each slot gets the frame whose result the reference is. */
static void
fill_input (Loop *loop, guint input)
{
  guint8 *first = loop->frames + input * loop->slots * loop->frame_bytes;
  g_autofree guint8 *frame = g_malloc (loop->frame_bytes);

  bench_sum_fill (bench_sum_find (bench_text ("data", "bytes")), input, BENCH_CHECKED_FRAMES - 1,
      frame, loop->frame_bytes);
  bench_gpu_upload (first, frame, loop->frame_bytes);
  for (guint slot = 1; slot < loop->slots; slot++)
    bench_gpu_copy (first + slot * loop->frame_bytes, first, loop->frame_bytes);
}

static void
time_and_check (Loop *loop)
{
  g_autofree guint8 *result = g_malloc (loop->result_bytes);

  if (!bench_is ("prepare", "1")) {
    bench_time_frames (run_steps, loop, loop->slots);
    if (bench_is ("lone", "1"))
      bench_time_lone_frames (run_lone_step, loop);
  }
  if (loop->form->draw) {
    g_autofree guint8 *frame = g_malloc (loop->frame_bytes);

    loop->form->draw (loop->size, frame);
    bench_gpu_upload (loop->frames, frame, loop->frame_bytes);
  }
  run_lone_step (loop, 0);
  bench_gpu_download (result, loop->result, loop->result_bytes);
  loop->form->check (loop, result);
}

static void
upload_weights (Loop *loop)
{
  const int side = loop->mask.width;
  Weights weights = { { 0 } };
  gdouble area = 0;

  for (int i = 0; i < side && loop->sigma > 0; i++)
    area += weights.line[i] = exp (-pow ((i - loop->anchor.x) / loop->sigma, 2) / 2);
  for (int i = 0; i < side && loop->sigma > 0; i++)
    weights.line[i] /= area;
  for (int i = 0; i < side * side; i++) {
    weights.square[i] = weights.line[i / side] * weights.line[i % side];
    weights.ones[i] = 1;
  }
  bench_gpu_upload (loop->weights, &weights, sizeof weights);
}

static GBytes *
ask_the_plugin (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *folder = g_dir_make_tmp (NULL, &error);

  if (!folder)
    bench_fail ("%s", error->message);

  g_autofree gchar *escaped = g_uri_escape_string (folder, "/", FALSE);
  g_autofree gchar *spec = g_strconcat (bench_text ("reference", ""), ",folder=", escaped, NULL);
  g_autofree gchar *path = g_build_filename (folder, "result", NULL);
  g_autofree gchar *answer = NULL;
  gchar *command[] = { "bench-pipeline", spec, NULL }, *data;
  gsize size;

  if (!g_spawn_sync (
          NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &answer, NULL, NULL, &error) ||
      !g_file_get_contents (path, &data, &size, &error))
    bench_fail ("no reference: %s", answer ? answer : error->message);
  g_remove (path);
  g_rmdir (folder);
  return g_bytes_new_take (data, size);
}

static void
read_options (Loop *loop)
{
  const NppSize size = { bench_number ("width", 1920), bench_number ("height", 1080) };
  const int radius = bench_number ("radius", 0);

  loop->size = size;
  loop->boxes = bench_read_regions ();
  loop->mask = (NppSize){ 2 * radius + 1, 2 * radius + 1 };
  loop->anchor = (NppPoint){ radius, radius };
  loop->sigma = bench_number ("sigma", 0);
  loop->n_inputs = loop->form->step == step_add ? 2 : 1;
  loop->bits = loop->form->step == step_demosaic ? 16 : bench_number ("bits", 8);
  loop->stride = (size.width * loop->bits + 31) / 32 * 4;
  loop->frame_bytes = (gsize) loop->stride * size.height;
  loop->slots = bench_is ("prepare", "1") ? 1 : bench_frame_slots (loop->frame_bytes);
  loop->reference = loop->form->draw ? NULL : bench_reference_get (ask_the_plugin);
  loop->result_bytes = loop->reference ? g_bytes_get_size (loop->reference)
                                       : MAX (3 * loop->frame_bytes, MODEL_BYTES);
}

void
bench_measure_npp (void)
{
  Loop state = { find_form (bench_text ("form", "")) };
  Loop *loop = &state;

  bench_gpu_hold ();
  loop->context = open_npp ();
  read_options (loop);

  const gsize scratch_bytes = loop->form->scratch_bytes ? loop->form->scratch_bytes (loop) : 0;
  const struct {
    guint8 **array;
    gsize size;
  } arrays[] = {
    { &loop->frames, loop->n_inputs * loop->slots * loop->frame_bytes },
    { &loop->result, loop->result_bytes },
    { &loop->scratch, MAX (scratch_bytes, 1) },
    { &loop->between, 2 * loop->frame_bytes },
    { &loop->resized, 3 * MODEL_PIXELS },
    { &loop->floats, MODEL_BYTES },
    { &loop->offsets, MODEL_BYTES },
    { &loop->weights, sizeof (Weights) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    *arrays[i].array = bench_gpu_alloc (arrays[i].size);
  for (guint input = 0; input < loop->n_inputs; input++)
    fill_input (loop, input);
  upload_weights (loop);
  if (loop->form->fill_scratch)
    loop->form->fill_scratch (loop);
  time_and_check (loop);
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    bench_gpu_free (*arrays[i].array);
  bench_gpu_stream_free (loop->context.stream);
  g_array_unref (loop->boxes);
  g_clear_pointer (&loop->reference, g_bytes_unref);
}
