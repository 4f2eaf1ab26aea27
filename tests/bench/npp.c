/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npp.h"

#include "case.h"
#include "data.h"
#include "gpu.h"
#include "npp-api.h"
#include "timing.h"

#include <math.h>
#include <string.h>

#define MODEL 640
#define MODEL_PIXELS ((gsize) MODEL * MODEL)
#define MODEL_BYTES (3 * MODEL_PIXELS * sizeof (gfloat))

#define DECLARE(library, name, parameters) static int (*name) parameters;
NPP_FUNCTIONS (DECLARE)

/* Warnings are positive. */
#define NPP(name, ...) \
  G_STMT_START \
  { \
    int status = name (__VA_ARGS__, loop->context); \
    bench_gpu_check (#name, MIN (status, 0)); \
  } \
  G_STMT_END

typedef struct Loop Loop;

typedef struct {
  const gchar *name, *data;
  guint input_bits; /* of a pixel */
  void (*step) (Loop *loop, const guint8 *frame);
  /* Fills the frame that is checked, where the random data will not do. */
  void (*draw) (NppSize size, guint8 *frame);
  void (*check) (NppSize size, const guint8 *frame, gconstpointer result);
} Job;

struct Loop {
  const Job *job;
  NppContext context;
  NppSize size;
  gsize frame_bytes;
  guint slots;
  /* On the device */
  guint8 *frames, *result, *scratch, *rgb, *resized, *floats;
};

static const NppPoint origin = { 0, 0 };
static const gfloat means[] = { 0.485f * 255, 0.456f * 255, 0.406f * 255 };
static const gfloat deviations[] = { 0.229f * 255, 0.224f * 255, 0.225f * 255 };

static void
step_box (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size, mask = { 3, 3 };
  const NppPoint anchor = { 1, 1 };

  NPP (nppiFilterBoxBorder_8u_C1R_Ctx, frame, size.width, size, origin, loop->result, size.width,
      size, mask, anchor, NPP_BORDER_REPLICATE);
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

static void
step_model_input (Loop *loop, const guint8 *frame)
{
  const NppSize size = loop->size, model = { MODEL, MODEL };
  const NppRect from = { 0, 0, size.width, size.height }, to = { 0, 0, MODEL, MODEL };
  const guint8 *const nv12[] = { frame, frame + size.width * size.height };
  gfloat *floats = (gfloat *) loop->floats, *result = (gfloat *) loop->result;
  gfloat *const planes[] = { result, result + MODEL_PIXELS, result + 2 * MODEL_PIXELS };
  const int step = MODEL * sizeof (gfloat);

  NPP (nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx, nv12, size.width, loop->rgb, 3 * size.width, size);
  NPP (nppiResize_8u_C3R_Ctx, loop->rgb, 3 * size.width, size, from, loop->resized, 3 * MODEL,
      model, to, NPP_INTER_LINEAR);
  NPP (nppiConvert_8u32f_C3R_Ctx, loop->resized, 3 * MODEL, floats, 3 * step, model);
  NPP (nppiSubC_32f_C3IR_Ctx, means, floats, 3 * step, model);
  NPP (nppiDivC_32f_C3IR_Ctx, deviations, floats, 3 * step, model);
  NPP (nppiCopy_32f_C3P3R_Ctx, floats, 3 * step, planes, step, model);
}

static void
expect (gdouble found, gdouble expected, gdouble tolerance, gsize index)
{
  if (!(fabs (found - expected) <= tolerance))
    bench_fail ("wrong result: sample %zu is %g, not %g", index, found, expected);
}

/* The weighted sum of the 3 × 3 pixels around pixel @index. */
static int
convolve (NppSize size, const guint8 *frame, int index, const int weights[9])
{
  int x = index % size.width, y = index / size.width, sum = 0;

  for (int i = 0; i < 9; i++) {
    int u = CLAMP (x + i % 3 - 1, 0, size.width - 1), v = CLAMP (y + i / 3 - 1, 0, size.height - 1);

    sum += weights[i] * frame[v * size.width + u];
  }
  return sum;
}

static void
check_box (NppSize size, const guint8 *frame, gconstpointer result)
{
  static const int ones[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1 };

  for (int i = 0; i < size.width * size.height; i++)
    expect (((const guint8 *) result)[i], convolve (size, frame, i, ones) / 9.0, 1, i);
}

static void
check_sobel (NppSize size, const guint8 *frame, gconstpointer result)
{
  static const int across[] = { -1, 0, 1, -2, 0, 2, -1, 0, 1 };
  static const int down[] = { -1, -2, -1, 0, 0, 0, 1, 2, 1 };

  for (int i = 0; i < size.width * size.height; i++) {
    int x = convolve (size, frame, i, across), y = convolve (size, frame, i, down);

    expect (((const gint16 *) result)[i], sqrt (x * x + y * y), 1, i);
  }
}

static void
check_min_max (NppSize size, const guint8 *frame, gconstpointer result)
{
  const guint16 *samples = (const guint16 *) frame;
  guint16 low = G_MAXUINT16, high = 0;

  for (int i = 0; i < size.width * size.height; i++) {
    low = MIN (low, samples[i]);
    high = MAX (high, samples[i]);
  }
  expect (((const guint16 *) result)[0], low, 0, 0);
  expect (((const guint16 *) result)[1], high, 0, 1);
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
check_model_input (NppSize size, const guint8 *frame, gconstpointer result)
{
  static const gdouble bt709[3][2] = { { 0, 1.793 }, { -0.213, -0.533 }, { 2.112, 0 } };

  for (gsize i = 0; i < 3 * MODEL_PIXELS; i++) {
    gsize channel = i / MODEL_PIXELS, row = i / MODEL % MODEL;
    gdouble x = (i % MODEL + 0.5) / MODEL, y = (row + 0.5) / MODEL;
    gdouble value = 1.164 * (ramp (0, x, y) - 16) + bt709[channel][0] * (ramp (1, x, y) - 128) +
        bt709[channel][1] * (ramp (2, x, y) - 128);

    expect (((const gfloat *) result)[i] * deviations[channel] + means[channel], value, 4, i);
  }
}

static const Job *
find_job (const gchar *name)
{
  static const Job jobs[] = {
    { "box", "bytes", 8, step_box, NULL, check_box },
    { "sobel", "bytes", 8, step_sobel, NULL, check_sobel },
    { "min-max", "sensor", 16, step_min_max, NULL, check_min_max },
    { "model-input", "muted", 12, step_model_input, draw_ramps, check_model_input },
  };

  for (guint i = 0; i < G_N_ELEMENTS (jobs); i++) {
    if (strcmp (jobs[i].name, name) == 0)
      return &jobs[i];
  }
  bench_fail ("NPP has no job %s", name);
}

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

static NppContext
open_npp (void)
{
  /* The others need this one, which the loader may not find by itself. */
  load ("c", "nppGetLibVersion");
#define LOAD(library, name, parameters) name = load (#library, #name);
  NPP_FUNCTIONS (LOAD)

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
    loop->job->step (loop, loop->frames + i % loop->slots * loop->frame_bytes);
  bench_gpu_stream_wait (loop->context.stream);
}

static void
time_and_check (Loop *loop, gsize result_bytes)
{
  g_autofree guint8 *frame = g_malloc (loop->frame_bytes);
  g_autofree guint8 *result = g_malloc (result_bytes);

  for (guint slot = 0; slot < loop->slots; slot++) {
    bench_sum_fill (bench_sum_find (loop->job->data), 0, slot, frame, loop->frame_bytes);
    bench_gpu_upload (loop->frames + slot * loop->frame_bytes, frame, loop->frame_bytes);
  }
  bench_time_frames (run_steps, loop, loop->slots);

  if (loop->job->draw) {
    loop->job->draw (loop->size, frame);
    bench_gpu_upload (
        loop->frames + (loop->slots - 1) * loop->frame_bytes, frame, loop->frame_bytes);
    run_steps (loop, 1);
  }
  bench_gpu_download (result, loop->result, result_bytes);
  loop->job->check (loop->size, frame, result);
}

void
bench_measure_npp (void)
{
  Loop state = { find_job (bench_text ("job", "")) }, *loop = &state;
  const NppSize size = { bench_number ("width", 1920), bench_number ("height", 1080) };
  gsize pixels = (gsize) size.width * size.height, result_bytes = MAX (2 * pixels, MODEL_BYTES);
  /* Before CUDA 12 this is an int, which fills the low half. */
  gsize scratch_bytes = 0;

  bench_gpu_hold ();
  loop->context = open_npp ();
  loop->size = size;
  loop->frame_bytes = pixels * loop->job->input_bits / 8;
  loop->slots = bench_frame_slots (loop->frame_bytes);
  NPP (nppiMinMaxGetBufferHostSize_16u_C1R_Ctx, size, &scratch_bytes);

  const struct {
    guint8 **array;
    gsize size;
  } arrays[] = {
    { &loop->frames, loop->slots * loop->frame_bytes },
    { &loop->result, result_bytes },
    { &loop->scratch, MAX (scratch_bytes, 1) },
    { &loop->rgb, 3 * pixels },
    { &loop->resized, 3 * MODEL_PIXELS },
    { &loop->floats, MODEL_BYTES },
  };

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    *arrays[i].array = bench_gpu_alloc (arrays[i].size);
  time_and_check (loop, result_bytes);
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    bench_gpu_free (*arrays[i].array);
  bench_gpu_stream_free (loop->context.stream);
}
