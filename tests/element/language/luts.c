/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Formulas whose costly parts the GPU looks up in tables. They use exact operators, so C gives the
 * same bits. tests/unit/vectorisation.c checks which formulas get tables. */

#include <math.h>

#include "tests/support/frames.h"

#define CURVE "255 * sqrt(a / 255)"

static gdouble
curve (const Point *p)
{
  return 255 * sqrtf ((gfloat) p->a / 255);
}

static gdouble
curves_by_channel (const Point *p)
{
  return sqrtf ((gfloat) p->a / (gfloat) (3 + 2 * p->ch)) * 7.5F;
}

static gdouble
curves_of_two (const Point *p)
{
  return (gfloat) curve (p) - 255 * sqrtf ((gfloat) p->b / 255) + (gfloat) p->a / 4;
}

static gdouble
signed_curve (const Point *p)
{
  return sqrtf ((gfloat) p->a + 130) / ((gfloat) p->a + 0.5F);
}

static gdouble
wide_curve (const Point *p)
{
  return 255 * sqrt (p->a / 255);
}

static gdouble
wide_curve_and_row (const Point *p)
{
  return wide_curve (p) + p->y;
}

static gdouble
gain (const Point *p)
{
  return (gfloat) p->a * 0.75F;
}

static gdouble
squared_by_table (const Point *p)
{
  return (p->a * p->a + 49) / 512;
}

static gdouble
one (const Point *p)
{
  return 1;
}

static const Trial trials[] = {
  { "cudaexpr expr=\"" CURVE "\"", { "RGBA" }, .formula = curve },
  { "cudaexpr expr=\"" CURVE "\"", { "NV12" }, .formula = curve, .width = 2, .height = 2,
      .n_frames = 1 },
  { "cudaexpr expr=\"sqrt(a / [3, 5, 7]) * k0\" k0=7.5 output-type=float32", { "tensor:uint8:3" },
      .output = "tensor:float32:3", .formula = curves_by_channel, .n_frames = 1 },
  { "cudaexpr expr=\"" CURVE " - 255 * sqrt(b / 255) + a / 4\"", { "GRAY8", "GRAY8" },
      .formula = curves_of_two, .n_frames = 1 },
  { "cudaexpr expr=\"sqrt(a + 130) / (a + 0.5)\" output-type=float16", { "tensor:int8:1" },
      .output = "tensor:float16:1", .formula = signed_curve, .n_frames = 1 },
  { "cudaexpr expr=\"a * (k0 % 2)\" k0=4.75", { "GRAY16_BE" }, .formula = gain, .n_frames = 1 },
  /* The key is a gather. */
  { "cudaexpr expr=\"255 * sqrt(a(x + 0 * a, y) / 255)\"", { "GRAY8" }, .formula = curve,
      .n_frames = 1 },
  /* The entries are loaded. */
  { "cudaexpr expr=\"T = tabulate(p * p for p in 0..255); (T(a) + T(7)) / 512\"", { "RGB" },
      .formula = squared_by_table, .n_frames = 1 },
  /* With x in it, the right side is computed for each sample. */
  { "cudaexpr expr=\"(a / 255) ** 0.4545 == ((a + 0 * x) / 255) ** 0.4545\"", { "GRAY8" },
      .formula = one, .width = 256, .height = 32, .n_frames = 1 },
  /* Blocks take two turns, along one joined row and down many. */
  { "cudaexpr expr=\"" CURVE "\" output-type=float64", { "tensor:uint8:1" },
      .output = "tensor:float64:1", .formula = wide_curve, .width = 750, .height = 701,
      .n_frames = 1 },
  { "cudaexpr expr=\"" CURVE " + y\" output-type=float64", { "tensor:uint8:1" },
      .output = "tensor:float64:1", .formula = wide_curve_and_row, .width = 750, .height = 701,
      .n_frames = 1 },
};

GST_START_TEST (test_tables_give_the_bits_of_c)
{
  trial_run (&trials[__i__]);
}
GST_END_TEST;

/* The first kernel reduces what it looks up, and the second fills its table from that. */
GST_START_TEST (test_tables_follow_statistics_and_the_frame_number)
{
  Rig *rig = rig_new_playing ("cudaexpr expr=\"v = a % 16; v * 100 / max(v) + n\"", 1);

  for (guint n = 0; n < 2; n++) {
    g_autoptr (Picture) input = picture_new ("GRAY8", 8, 2);
    g_autoptr (Picture) expected = picture_new_like (input);
    const guint most = n ? 10 : 5;

    for (guint i = 0; i < 16; i++) {
      picture_set (input, i % 8, i / 8, 0, 16 * i + i % (most + 1));
      picture_set (expected, i % 8, i / 8, 0, i % (most + 1) * 100.0 / most + n);
    }
    if (n == 0)
      feed_start_pictures (rig->feeds[0], input, "25/1");
    feed_picture (rig->feeds[0], input, n, PACKING_DEFAULT);
    picture_assert_buffer (expected, rig_wait_buffer (rig, n), "a scaled remainder");
  }
  rig_finish (rig);
}
GST_END_TEST;

static Suite *
luts_suite (void)
{
  Suite *suite = suite_create ("luts");
  TCase *test_case = test_case_new (suite, "luts");

  tcase_add_loop_test (test_case, test_tables_give_the_bits_of_c, 0, G_N_ELEMENTS (trials));
  tcase_add_test (test_case, test_tables_follow_statistics_and_the_frame_number);
  return suite;
}

GST_CHECK_MAIN (luts)
