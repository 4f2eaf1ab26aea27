/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What form the CUDA back end gives a stage, with no driver. */

#include "gst/backend/cuda/tiling.h"
#include "tests/support/evaluate.h"
#include "tests/support/testcase.h"

#define VIDEO(format) "video/x-raw,width=3840,height=2160,format=" format
#define GAMMA "255 * (a / 255) ** 0.4545"

/* Both inputs and the output have @caps. */
static GstCudaOpsPlan *
plan_for (const gchar *text, const gchar *caps)
{
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autoptr (GstCudaOpsFormula) formula = gst_cuda_ops_formula_parse (text, NULL);
  const GstCudaOpsRequest request = { formula, { &layout, &layout }, .output_type = -1 };
  GstCudaOpsPlan *plan = formula ? gst_cuda_ops_plan_new (&request, &layout, NULL) : NULL;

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
  { GAMMA, VIDEO ("NV12"), .samples = 1 },
  { "a ** [0.5, 0.6, 0.5]", VIDEO ("RGB"), .samples = 2 },
  { "a ** sin(k0)", VIDEO ("GRAY8"), .samples = 1 },
  { "log(a) - log(b)", VIDEO ("RGBA"), .numbers = 1 },
  { "mean(log(a))", VIDEO ("GRAY8"), .numbers = 1 },
  { "a * 2 ** k0", VIDEO ("GRAY16_LE"), .singles = 1 },
  { GAMMA, VIDEO ("GRAY16_LE"), .calls = 1 },
  { "log(a + b)", VIDEO ("GRAY8"), .calls = 1 },
  { "log(a + x)", VIDEO ("GRAY8"), .calls = 1 },
  { "(a / 255 - 0.485) / 0.229", VIDEO ("RGB") },
  { "mix(a, b, k0 / 2)", VIDEO ("RGBA") },
  /* Shared memory has room for no more. */
  { "v = b * sin(a * [1, 2, 3]) + b * cos(a * [1, 2, 3]); v + b * tan(a * [1, 2, 3])",
      VIDEO ("RGB"), .numbers = 8, .calls = 1 },
};

GST_START_TEST (costly_functions_become_tables)
{
  g_autoptr (GstCudaOpsPlan) plan = plan_for (tables[__i__].formula, tables[__i__].caps);
  const GstCudaOpsStage *stage = plan->stages->pdata[0];
  g_auto (GstCudaOpsTiling) tiling;
  guint samples = 0, singles = 0, calls = 0;

  gst_cuda_ops_tiling_init (&tiling, stage);
  for (guint i = 0; i < tiling.luts->n_tables; i++) {
    samples += tiling.luts->tables[i].samples != NULL;
    singles += tiling.luts->tables[i].entries == 1;
  }
  for (guint i = 0; i < stage->n_steps; i++) {
    calls += tiling.luts->fates[i].computed && stage->steps[i].kind == GST_CUDA_OPS_STEP_OP &&
        gst_cuda_ops_op_is_call (stage->steps[i].op);
  }
  fail_unless_equals_int (samples, tables[__i__].samples);
  fail_unless_equals_int (singles, tables[__i__].singles);
  fail_unless_equals_int (tiling.luts->n_tables - samples - singles, tables[__i__].numbers);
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
  g_auto (GstCudaOpsTiling) tiling;
  guint64 threads = spreads[__i__].threads;
  guint rows = spreads[__i__].rows;

  gst_cuda_ops_tiling_init (&tiling, plan->stages->pdata[0]);
  gst_cuda_ops_tiling_spread (&tiling, spreads[__i__].layers, &threads, &rows);
  fail_unless_equals_uint64 (threads, spreads[__i__].launched_threads);
  fail_unless_equals_int (rows, spreads[__i__].launched_rows);
}
GST_END_TEST

static Suite *
tiling_suite (void)
{
  Suite *suite = suite_create ("tiling");
  TCase *test_case = test_case_new (suite, "tiling");

  tcase_add_loop_test (test_case, costly_functions_become_tables, 0, G_N_ELEMENTS (tables));
  tcase_add_loop_test (
      test_case, blocks_that_fill_tables_are_whole_and_take_turns, 0, G_N_ELEMENTS (spreads));
  return suite;
}

GST_CHECK_MAIN (tiling)
