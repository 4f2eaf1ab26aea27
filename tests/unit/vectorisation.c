/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What form the CUDA back end gives a stage, with no driver. */

#include "gst/backend/cuda/source.h"
#include "tests/support/evaluate.h"
#include "tests/support/testcase.h"

#define VIDEO(format) "video/x-raw,width=3840,height=2160,format=" format
#define STDS(n) \
  "std(sin(a + " #n ")) + std(cos(a + " #n ")) + std(tan(a + " #n ")) + std(log(a + " #n "))"
#define GAMMA "255 * (a / 255) ** 0.4545"

/* Both inputs and the output have @caps. */
static GstCudaOpsPlan *
plan_for (const gchar *text, const gchar *caps)
{
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autoptr (GstCudaOpsFormula) formula =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ text }, NULL);
  const GstCudaOpsRequest request = { formula, { &layout, &layout }, .output_type = -1 };
  GstCudaOpsPlan *plan = formula ? gst_cuda_ops_plan_new (&request, &layout, NULL, NULL) : NULL;

  fail_unless (plan != NULL, "%s", text);
  return plan;
}

/* Of the first stage. */
static const struct {
  const gchar *formula, *caps;
  guint samples, numbers, singles; /* tables of each kind */
  guint calls; /* that are left for each cell */
} tables[] = {
  { GAMMA, VIDEO ("RGBA"), .samples = 1 },
  { GAMMA, VIDEO ("NV12"), .calls = 12 },
  { "255 * (a.y / 255) ** 0.4545", VIDEO ("NV12,colorimetry=bt709"), .samples = 1 },
  { "a ** [0.5, 0.6, 0.5]", VIDEO ("RGB"), .samples = 2 },
  { "a ** sin(k0)", VIDEO ("GRAY8"), .samples = 1 },
  { "log(a) - log(b)", VIDEO ("RGBA"), .numbers = 1 },
  { "mean(log(a))", VIDEO ("GRAY8"), .numbers = 1 },
  { "a * 110 / k0", VIDEO ("RGB"), .samples = 1 },
  { "b(a, 0) + b(1, 1)", VIDEO ("GRAY8"), .samples = 1 },
  { "b(a, y)", VIDEO ("GRAY8") },
  { "a * 2 ** k0", VIDEO ("GRAY16_LE"), .singles = 1 },
  { GAMMA, VIDEO ("GRAY16_LE"), .calls = 1 },
  { "log(a + b)", VIDEO ("GRAY8"), .calls = 1 },
  { "log(a + x)", VIDEO ("GRAY8"), .calls = 1 },
  { "(a / 255 - 0.485) / 0.229", VIDEO ("RGB") },
  { "mix(a, b, k0 / 2)", VIDEO ("RGBA") },
  /* Shared memory has room for no more. */
  { "v = b * sin(a * [1, 2, 3]) + b * cos(a * [1, 2, 3]); v + b * tan(a * [1, 2, 3])",
      VIDEO ("RGB"), .numbers = 8, .calls = 1 },
  { "mean(b * sin(a * [1, 2, 3]) + b * cos(a * [1, 2, 3]))", VIDEO ("RGB"), .numbers = 6 },
  /* The totals of 96 reductions leave room for three. The origin of a deviation is a single. */
  { "[1, 1, 1] * (" STDS (1) "+" STDS (2) "+" STDS (3) "+" STDS (4) ")", VIDEO ("RGB"),
      .numbers = 3, .singles = 29, .calls = 58 },
};

GST_START_TEST (costly_functions_become_tables)
{
  g_autoptr (GstCudaOpsPlan) plan = plan_for (tables[__i__].formula, tables[__i__].caps);
  const GstCudaOpsStage *stage = plan->stages->pdata[0];
  g_auto (GstCudaOpsVectorisation) vectorisation;
  guint samples = 0, singles = 0, calls = 0;

  gst_cuda_ops_vectorisation_init (&vectorisation, stage);
  for (guint i = 0; i < vectorisation.luts->n_tables; i++) {
    samples += vectorisation.luts->tables[i].samples != NULL;
    singles += vectorisation.luts->tables[i].entries == 1;
  }
  for (guint i = 0; i < stage->n_steps; i++) {
    calls += vectorisation.luts->fates[i].computed &&
        stage->steps[i].kind == GST_CUDA_OPS_STEP_OP &&
        gst_cuda_ops_op_is_call (stage->steps[i].op);
  }
  fail_unless_equals_int (samples, tables[__i__].samples);
  fail_unless_equals_int (singles, tables[__i__].singles);
  fail_unless_equals_int (vectorisation.luts->n_tables - samples - singles, tables[__i__].numbers);
  fail_unless_equals_int (calls, tables[__i__].calls);
}
GST_END_TEST

static const struct {
  const gchar *formula;
  guint layers, threads, rows, launched_threads, launched_rows;
} spreads[] = {
  { "a + b", 1, 2073600, 1, 2073600, 1 },
  { GAMMA, 1, 2073600, 1, 518400, 1 },
  { GAMMA, 1, 480, 1080, 480, 540 },
  { GAMMA, 16, 480, 1080, 480, 270 },
  { GAMMA, 1, 3, 1, 256, 1 },
  { GAMMA, 1, 3, 2, 32, 8 },
};

GST_START_TEST (blocks_that_fill_tables_are_whole_and_take_turns)
{
  g_autoptr (GstCudaOpsPlan) plan = plan_for (spreads[__i__].formula, VIDEO ("RGBA"));
  g_auto (GstCudaOpsVectorisation) vectorisation;
  guint64 threads = spreads[__i__].threads;
  guint rows = spreads[__i__].rows;

  gst_cuda_ops_vectorisation_init (&vectorisation, plan->stages->pdata[0]);
  gst_cuda_ops_vectorisation_spread (&vectorisation, spreads[__i__].layers, &threads, &rows);
  fail_unless_equals_uint64 (threads, spreads[__i__].launched_threads);
  fail_unless_equals_int (rows, spreads[__i__].launched_rows);
}
GST_END_TEST

/* @line is repeated after "v = a;". */
static GstCudaOpsPlan *
plan_for_chain (const gchar *line, guint times, const gchar *caps)
{
  g_autoptr (GString) text = g_string_new ("v = a;");

  for (guint i = 0; i < times; i++)
    g_string_append (text, line);
  return plan_for (g_string_append (text, "v")->str, caps);
}

GST_START_TEST (many_long_operators_are_called)
{
  const guint times = __i__ ? 250 : 5;
  g_autoptr (GstCudaOpsPlan) plan = plan_for_chain ("v = b % v;", times, VIDEO ("RGB"));
  g_auto (GstCudaOpsVectorisation) vectorisation;

  gst_cuda_ops_vectorisation_init (&vectorisation, plan->stages->pdata[0]);
  fail_unless_equals_int (vectorisation.outlines, __i__);
}
GST_END_TEST

GST_START_TEST (the_code_of_a_long_window_does_not_grow_with_it)
{
  g_autoptr (GstCudaOpsPlan) plan =
      plan_for ("mean(a(x + p, y + q) for p in -50..50, q in -50..50)", VIDEO ("NV12"));
  const GstCudaOpsStage *stage = plan->stages->pdata[0];

  fail_unless_equals_int (stage->turns, 101 * 101);
  fail_unless (stage->n_steps < 50);
}
GST_END_TEST

static Suite *
vectorisation_suite (void)
{
  Suite *suite = suite_create ("vectorisation");
  TCase *test_case = test_case_new (suite, "vectorisation");

  tcase_add_loop_test (test_case, costly_functions_become_tables, 0, G_N_ELEMENTS (tables));
  tcase_add_loop_test (
      test_case, blocks_that_fill_tables_are_whole_and_take_turns, 0, G_N_ELEMENTS (spreads));
  tcase_add_loop_test (test_case, many_long_operators_are_called, 0, 2);
  tcase_add_test (test_case, the_code_of_a_long_window_does_not_grow_with_it);
  return suite;
}

GST_CHECK_MAIN (vectorisation)
