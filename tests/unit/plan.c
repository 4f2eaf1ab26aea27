/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a formula compiles to for given layouts, with no pipeline. */

#include <string.h>

#include "tests/support/evaluate.h"
#include "tests/support/testcase.h"

#define VIDEO(format) "video/x-raw,width=64,height=48,format=" format
#define TENSOR(type, channels) "other/tensor,type=" type ",dimension=" #channels ":64:48"
#define AUDIO "audio/x-raw,rate=8000,channels=2,format=S16LE"

typedef struct {
  GstCudaOpsLayout input, output;
  GstCudaOpsFormula *formula;
  GstCudaOpsPlan *plan;
  GError *error;
} Compiled;

static void
compiled_clear (Compiled *self)
{
  g_clear_pointer (&self->plan, gst_cuda_ops_plan_free);
  gst_cuda_ops_formula_unref (self->formula);
  g_clear_error (&self->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Compiled, compiled_clear)

static GstCudaOpsFormula *
parse_report (const gchar *text)
{
  return gst_cuda_ops_source_parse (&(GstCudaOpsSource){ text, .is_report = TRUE }, NULL);
}

/* Every input has @caps, and so has the output if it can. A text that is no formula is a report. */
static Compiled
compile (const gchar *text, const gchar *caps)
{
  Compiled self = { layout_of_caps (caps),
    .formula = gst_cuda_ops_source_parse (&(GstCudaOpsSource){ text }, NULL) };
  GstCudaOpsRequest request = { .inputs = { &self.input, &self.input }, .output_type = -1 };
  GstCudaOpsShape shape;

  self.input.states_channels = TRUE;
  request.formula = self.formula = self.formula ? self.formula : parse_report (text);
  fail_unless (self.formula != NULL, "%s", text);
  if (gst_cuda_ops_request_shape (&request, &shape, &self.error)) {
    self.output = self.formula->names || gst_cuda_ops_request_keeps_form (&request, &shape)
        ? self.input
        : layout_for_shape (&shape);
    self.plan = gst_cuda_ops_plan_new (
        &request, output_or_report (&request, &self.output), NULL, &self.error);
  }
  return self;
}

static guint
count_steps (const GstCudaOpsStage *stage, GstCudaOpsStepKind kind)
{
  guint count = 0;

  for (guint i = 0; i < stage->n_steps; i++)
    count += stage->steps[i].kind == kind;
  return count;
}

static const struct {
  const gchar *formula, *caps;
  guint loads, gathers; /* in one cell */
} reads[] = {
  { "a + b", VIDEO ("GRAY8"), 2 },
  { "a * a + a", VIDEO ("GRAY8"), 1 },
  { "d = b; a", VIDEO ("GRAY8"), 1 },
  { "a + b", VIDEO ("NV12"), 12 },
  { "a + b", VIDEO ("RGBA"), 7 },
  { "a + b", TENSOR ("float32", 100), 2 },
  { "a(x - 1, y) + a(2 * x, y + 1)", VIDEO ("GRAY8"), 2 },
  { "a(width - x - 1, height - 1 - y)", VIDEO ("NV12"), 6, 6 },
  { "a(x + 0.5, y)", VIDEO ("NV12"), 10 },
  { "a(b, y)", VIDEO ("GRAY8"), 2, 1 },
  { "a(x + 0.5, y * 0.3)", VIDEO ("GRAY8"), 4, 4 },
};

GST_START_TEST (each_sample_is_loaded_once)
{
  g_auto (Compiled) compiled = compile (reads[__i__].formula, reads[__i__].caps);
  const GstCudaOpsStage *stage = compiled.plan->stages->pdata[0];
  guint gathers = 0;

  fail_unless_equals_int (compiled.plan->stages->len, 1);
  fail_unless_equals_int (count_steps (stage, GST_CUDA_OPS_STEP_LOAD), reads[__i__].loads);
  for (guint i = 0; i < stage->n_steps; i++)
    gathers += stage->steps[i].kind == GST_CUDA_OPS_STEP_LOAD &&
        !gst_cuda_ops_load_is_regular (&stage->steps[i]);
  fail_unless_equals_int (gathers, reads[__i__].gathers);
}
GST_END_TEST;

GST_START_TEST (a_name_is_computed_once)
{
  g_autoptr (GString) text = g_string_new ("v = a; ");
  g_auto (Compiled) compiled = { { 0 } };

  for (guint i = 0; i < 200; i++)
    g_string_append (text, "v = v * v + v; ");
  g_string_append (text, "v");
  compiled = compile (text->str, VIDEO ("GRAY8"));
  fail_unless_equals_int (count_steps (compiled.plan->stages->pdata[0], GST_CUDA_OPS_STEP_OP), 400);
}
GST_END_TEST;

static const struct {
  const gchar *formula;
  guint stages, still;
  gboolean wide; /* the first stage */
} passes[] = {
  { "(a - min(a)) / (max(a) - min(a)) + std(a) + mean(a * b)", 2 },
  { "mean(abs(a - mean(a)))", 3 },
  { "percentile(a, 1) + percentile(a, 99) + mean(a)", 3 },
  { "percentile(a > 9, 1)", 2 },
  { "a * mean(b - mean(b))", 3, 2 },
  { "a * mean(b + n) * mean(prev(b))", 2 },
  { "a * (mean(a) + t) * (std(a) + n)", 3 },
  { "a * mean(a) + t", 2 },
  { "lo = min(a); hi = max(a)", 1 },
  { "level = mean(a / 3)", 1 },
  { "energy = mean(a * a)", 1, 0, TRUE },
};

GST_START_TEST (statistics_of_one_level_share_a_pass)
{
  g_auto (Compiled) compiled = compile (passes[__i__].formula, VIDEO ("GRAY16_LE"));
  GstCudaOpsStage *const *stages = (GstCudaOpsStage *const *) compiled.plan->stages->pdata;

  fail_unless_equals_int (compiled.plan->stages->len, passes[__i__].stages);
  for (guint i = 0; i < passes[__i__].stages; i++)
    fail_unless_equals_int (
        stages[i]->runs == GST_CUDA_OPS_RUNS_ON_CHANGE, i < passes[__i__].still);
  fail_unless_equals_int (stages[0]->wide, passes[__i__].wide);
}
GST_END_TEST;

static const struct {
  const gchar *formula, *caps, *message;
} refusals[] = {
  { "a + x", AUDIO, "column 5: 'x' needs video or tensor frames" },
  { "last", AUDIO, "'last' needs" },
  { "a + last", AUDIO, "'last' needs" },
  { "max(a)", AUDIO, "min(a, b)" },
  { "a.r", AUDIO, "needs a picture" },
  { "a + i", VIDEO ("RGB"), "write n, x, y or ch" },
  { "a * [1, 2]", VIDEO ("RGB"), "expected a list of 3 values, found 2" },
  { "a[3]", VIDEO ("RGB"), "has no channel 3" },
  { "a.u", VIDEO ("GRAY8"), "has no '.u'" },
  { "a / mean(a.r)", "video/x-bayer,width=8,height=4,format=rggb", "mean(a * [1, 1, 1]).r" },
  { "percentile(a, 5)", TENSOR ("float32", 1), "output-type=uint16" },
  { "percentile(a.g / 2, 5)", VIDEO ("NV12"), "round(a)" },
  { "percentile(a, 5)", TENSOR ("uint8", 33), "more than 32 percentiles" },
  { "mean(a)", TENSOR ("uint8", 65), "more than 64 statistics" },
};

GST_START_TEST (what_does_not_suit_is_refused)
{
  g_auto (Compiled) compiled = compile (refusals[__i__].formula, refusals[__i__].caps);

  fail_unless (compiled.plan == NULL);
  fail_unless (
      strstr (compiled.error->message, refusals[__i__].message), "%s", compiled.error->message);
}
GST_END_TEST;

/* No pipeline gets this far in a test. */
static const struct {
  const gchar *formula;
  guint8 values[3];
} late_frames[] = {
  { "a + n % 2", { 1, 1, 1 } },
  { "(n + ch) % 10", { 5, 6, 7 } },
  { "n % [2, 100, 3]", { 1, 5, 0 } },
  { "n > 10000000004 && n < 10000000006 ? 9 : a", { 9, 9, 9 } },
  { "max(a + (n - 10000000000))", { 5, 5, 5 } },
};

GST_START_TEST (n_is_exact_while_cells_work_in_float32)
{
  g_auto (Compiled) compiled = compile (late_frames[__i__].formula, VIDEO ("RGB"));
  const gsize size = compiled.input.size;
  g_autofree guint8 *bytes = g_malloc0 (2 * size);
  guint8 *data[] = { bytes + size, bytes };
  gdouble statistics[3];

  evaluate_plan (compiled.plan, gst_cuda_ops_best_isa (), data, statistics);
  for (gsize i = 0; i < size; i++)
    fail_unless_equals_int (bytes[size + i], late_frames[__i__].values[i % 3]);
  for (guint i = 0; i < compiled.plan->stages->len; i++)
    fail_if (((GstCudaOpsStage *) compiled.plan->stages->pdata[i])->wide);
}
GST_END_TEST;

/* After 10000000005 samples at 8 kHz, a tone of 2 kHz is a quarter turn on, and i % 3 is 0. */
static const struct {
  const gchar *formula;
  gfloat value; /* for a sample of 0.5 */
  GstCudaOpsSampleType product;
} late_samples[] = {
  { "a * sin(2 * pi * 2000 * t)", 0.5f, GST_CUDA_OPS_FLOAT32 },
  { "a * (i == 10000000005)", 0.5f, GST_CUDA_OPS_FLOAT32 },
  { "a * sin(2 * pi * (2000 * t + a))", -0.5f, GST_CUDA_OPS_FLOAT32 },
  { "a * ((i + 1) % 3)", 0.5f, GST_CUDA_OPS_FLOAT64 },
};

GST_START_TEST (only_what_counts_samples_is_in_float64)
{
  g_auto (Compiled) compiled =
      compile (late_samples[__i__].formula, "audio/x-raw,rate=8000,channels=1,format=F32LE");
  const GstCudaOpsStage *stage = compiled.plan->stages->pdata[0];
  gfloat samples[] = { 0, 0.5f };

  evaluate_plan_with (compiled.plan, &(GstCudaOpsParameters){ .index = EVALUATED_FRAME },
      gst_cuda_ops_best_isa (), (guint8 *[]){ (guint8 *) samples, (guint8 *) &samples[1] }, NULL);
  fail_unless (samples[0] == late_samples[__i__].value, "%.9g", samples[0]);
  fail_unless_equals_int (
      stage->steps[stage->stores[0].values[0]].type, late_samples[__i__].product);
}
GST_END_TEST;

GST_START_TEST (n_is_exact_in_a_report)
{
  g_auto (Compiled) compiled = compile ("odd = n % 2", VIDEO ("RGB"));
  const gdouble parameters[GST_CUDA_OPS_N_JOB_PARAMETERS] = { [GST_CUDA_OPS_PARAMETER_FRAME] =
                                                                  EVALUATED_FRAME };
  g_autoptr (GstStructure) fields = gst_structure_new_empty ("report");
  gdouble odd = 0;

  gst_cuda_ops_summary_fill (compiled.plan->summary, parameters, NULL, fields);
  fail_unless (gst_structure_get_double (fields, "odd", &odd) && odd == 1);
}
GST_END_TEST;

GST_START_TEST (values_of_time_have_a_limit)
{
  g_autoptr (GString) text = g_string_new ("a");
  g_auto (Compiled) compiled = { { 0 } };

  for (guint i = 1; i <= 256U + __i__; i++)
    g_string_append_printf (text, "+t/%u+t/%u", i, i);
  compiled = compile (text->str, VIDEO ("GRAY8"));
  if (__i__)
    fail_unless (strstr (compiled.error->message, "more than 256 values that follow from t, n"));
  else
    fail_unless (compiled.plan != NULL);
}
GST_END_TEST;

/* The element always takes the best one, so no other test meets the baseline. */
GST_START_TEST (every_instruction_set_gives_the_same)
{
  static const gchar *const caps[] = { TENSOR ("float16", 1), TENSOR ("int16", 3), VIDEO ("NV12"),
    VIDEO ("BGRA"), TENSOR ("int64", 1) };
  g_auto (Compiled) compiled =
      compile (__i__ < 4 ? "v = isnan(a) ? 1 : clamp(a, -900, 900); max(round(v / 3), "
                           "v - mean(v) + std(v) * min(v) / 99)"
                         : "xor((a * a * a - x >> y) % (a + 1), min(a, a << 3)) + floor(a / 3)",
          caps[__i__]);
  const gsize size = compiled.input.size;
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_seed ());
  g_autofree guint8 *bytes = g_malloc0 (3 * size);
  guint8 *data[] = { bytes + size, bytes };
  gdouble statistics[2][16] = { { 0 } };

  for (gsize i = 0; i < size; i++)
    bytes[i] = g_rand_int (rand);
  evaluate_plan (compiled.plan, GST_CUDA_OPS_ISA_BASELINE, data, statistics[0]);
  fail_if (memcmp (bytes, bytes + size, size) == 0);

  for (GstCudaOpsIsa isa = GST_CUDA_OPS_ISA_BASELINE; isa <= gst_cuda_ops_best_isa (); isa++) {
    data[GST_CUDA_OPS_RESULT_BUFFER] = memset (bytes + 2 * size, 0, size);
    evaluate_plan (compiled.plan, isa, data, statistics[1]);
    fail_unless (memcmp (bytes + size, bytes + 2 * size, size) == 0);
    for (guint i = 0; i < compiled.plan->n_statistics; i++)
      fail_unless (statistics[0][i] == statistics[1][i]);
  }
}
GST_END_TEST;

/* The stages of an expr and a report together. */
static const struct {
  const gchar *expr, *report, *caps;
  guint stages;
} pairs[] = {
  { "a - mean(a)", "level = mean(a)", VIDEO ("GRAY8"), 2 },
  { "a - min(a)", "low = min(a); high = max(a)", VIDEO ("GRAY8"), 3 },
  /* One is worked out in float32, and the other in float64. */
  { "a - mean(a / 3)", "level = mean(a / 3)", VIDEO ("GRAY8"), 3 },
  { "a", "count = n", VIDEO ("NV12"), 1 },
};

GST_START_TEST (a_gpu_takes_the_filters_of_ssim_in_two_stages_for_each_channel)
{
  const GstCudaOpsLayout layout = layout_of_caps (VIDEO ("NV12"));
  g_autoptr (GstCudaOpsFormula) report = parse_report ("score = mean(ssim(a, b))");
  const GstCudaOpsRequest request = { report, { &layout, &layout }, .output_type = -1,
    .report = report, .has_registers = TRUE };
  g_autoptr (GstCudaOpsPlan) plan = gst_cuda_ops_plan_new (&request, NULL, NULL, NULL);
  GstCudaOpsStage *const *stages = (GstCudaOpsStage *const *) plan->stages->pdata;

  fail_unless_equals_int (plan->stages->len, 2 * 3 + 1);
  for (guint i = 0; i + 1 < plan->stages->len; i += 2) {
    fail_unless_equals_int (stages[i + 1]->n_views, 2);
    fail_unless_equals_int (
        stages[i + 1]->views[0].buffer, stages[i]->views[stages[i]->stores[0].view].buffer);
  }
}
GST_END_TEST;

GST_START_TEST (a_report_takes_what_the_result_has_worked_out)
{
  const GstCudaOpsLayout layout = layout_of_caps (pairs[__i__].caps);
  g_autoptr (GstCudaOpsFormula) expr =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ pairs[__i__].expr }, NULL);
  g_autoptr (GstCudaOpsFormula) report = parse_report (pairs[__i__].report);
  const GstCudaOpsRequest request = { expr, { &layout }, .output_type = -1, .report = report };
  g_autoptr (GstCudaOpsPlan) plan = gst_cuda_ops_plan_new (&request, &layout, NULL, NULL);

  fail_unless_equals_int (plan->stages->len, pairs[__i__].stages);
  for (guint i = 0; i < plan->stages->len; i++) {
    fail_unless_equals_int (
        ((GstCudaOpsStage *) plan->stages->pdata[i])->fills_readout, i + 2 == plan->stages->len);
  }
}
GST_END_TEST;

static const struct {
  const gchar *schedule, *formula, *caps;
} schedules[] = {
  { "pixels", "a * 3 / 7 + b", VIDEO ("RGB") },
  { "rows", "a * 3 / 7 + b", VIDEO ("GRAY8") },
  { "always", "a / 7 + mean(b / 3)", VIDEO ("GRAY16_LE") },
};

GST_START_TEST (a_forced_schedule_gives_the_same_bits)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_seed ());
  const gsize size = layout_of_caps (schedules[__i__].caps).size;
  g_autofree guint8 *bytes = g_malloc0 (4 * size);
  GstCudaOpsStage first[2];

  for (gsize i = 0; i < 2 * size; i++)
    bytes[i] = g_rand_int (rand);
  for (guint forced = 0; forced < 2; forced++) {
    g_auto (Compiled) compiled = { { 0 } };
    gdouble statistic;

    g_setenv ("GST_CUDAOPS_SCHEDULE", forced ? schedules[__i__].schedule : "", TRUE);
    compiled = compile (schedules[__i__].formula, schedules[__i__].caps);
    first[forced] = *(GstCudaOpsStage *) compiled.plan->stages->pdata[0];
    evaluate_plan (compiled.plan, gst_cuda_ops_best_isa (),
        (guint8 *[]){ bytes + (2 + forced) * size, bytes, bytes + size }, &statistic);
  }
  g_unsetenv ("GST_CUDAOPS_SCHEDULE");
  fail_unless (first[0].columns != first[1].columns || first[0].seamless != first[1].seamless ||
      first[0].runs != first[1].runs);
  fail_unless (memcmp (bytes + 2 * size, bytes + 3 * size, size) == 0);
}
GST_END_TEST;

static Suite *
plan_suite (void)
{
  Suite *suite = suite_create ("plan");
  TCase *tc = test_case_new (suite, "plan");

  tcase_add_loop_test (tc, each_sample_is_loaded_once, 0, G_N_ELEMENTS (reads));
  tcase_add_test (tc, a_name_is_computed_once);
  tcase_add_loop_test (tc, statistics_of_one_level_share_a_pass, 0, G_N_ELEMENTS (passes));
  tcase_add_loop_test (tc, what_does_not_suit_is_refused, 0, G_N_ELEMENTS (refusals));
  tcase_add_loop_test (tc, n_is_exact_while_cells_work_in_float32, 0, G_N_ELEMENTS (late_frames));
  tcase_add_loop_test (tc, only_what_counts_samples_is_in_float64, 0, G_N_ELEMENTS (late_samples));
  tcase_add_test (tc, n_is_exact_in_a_report);
  tcase_add_loop_test (tc, values_of_time_have_a_limit, 0, 2);
  tcase_add_loop_test (tc, every_instruction_set_gives_the_same, 0, 5);
  tcase_add_test (tc, a_gpu_takes_the_filters_of_ssim_in_two_stages_for_each_channel);
  tcase_add_loop_test (tc, a_report_takes_what_the_result_has_worked_out, 0, G_N_ELEMENTS (pairs));
  tcase_add_loop_test (tc, a_forced_schedule_gives_the_same_bits, 0, G_N_ELEMENTS (schedules));
  return suite;
}

GST_CHECK_MAIN (plan)
