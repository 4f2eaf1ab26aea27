/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NPP's ways from NV12 to a model's input. */

#include "npp-form.h"

#include <math.h>

#define CLASSIFIER 224
#define CROP 112
#define CROP_PIXELS (CROP * CROP)
#define MAX_CROPS 32

static const gfloat bt709[3][3] = { { 1.164, 0, 1.793 }, { 1.164, -0.213, -0.533 },
  { 1.164, 2.112, 0 } };
static const gfloat means[] = { 0.485f * 255, 0.456f * 255, 0.406f * 255 };
static const gfloat deviations[] = { 0.229f * 255, 0.224f * 255, 0.225f * 255 };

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

const Form bench_npp_tensor_forms[] = {
  { "model-input", step_model_input, check_model_input, 4, .draw = draw_ramps, MODEL,
      NPP_INTER_LINEAR },
  { "classifier", step_model_input, check_model_input, 4, .draw = draw_ramps, CLASSIFIER,
      NPP_INTER_SUPER },
  { "classifier-by-planes", step_model_input_by_planes, check_model_input, 4, NULL, upload_offsets,
      draw_ramps, CLASSIFIER, NPP_INTER_SUPER },
  { "crops", step_crops, check_model_input, 4, batch_scratch, upload_rgb_batch, draw_ramps, CROP },
  { "crops-by-planes", step_crops_by_planes, check_model_input, 4, batch_scratch,
      upload_planar_batch, draw_ramps, CROP },
  { NULL },
};
