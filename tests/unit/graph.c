/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The typed graph of a formula, and lowering its values, with no pipeline. */

#include <string.h>

#include "gst/plan/lowering.h"
#include "tests/support/evaluate.h"
#include "tests/support/testcase.h"

#define VIDEO(format) "video/x-raw,width=64,height=48,format=" format
#define NV12 VIDEO ("NV12,colorimetry=bt709")
#define P010 VIDEO ("P010_10LE,colorimetry=bt709")
#define GREY VIDEO ("GRAY8")
#define FLOATS "other/tensor,type=float32,dimension=3:64:48"

typedef struct {
  const gchar *formula, *a, *b, *output; /* NULL caps are those of a */
} Job;

static gchar *
describe (const Job *job)
{
  const GstCudaOpsLayout a = layout_of_caps (job->a), b = layout_of_caps (job->b ?: job->a);
  const GstCudaOpsLayout output = layout_of_caps (job->output ?: job->a);
  g_autoptr (GstCudaOpsFormula) formula =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ job->formula }, NULL);
  const GstCudaOpsRequest request = { formula, { &a, &b },
    .output_type = GST_CUDA_OPS_OUTPUT_TYPE_AUTO };
  g_autoptr (GError) error = NULL;
  gchar *text = NULL;
  g_autoptr (GstCudaOpsPlan) plan = gst_cuda_ops_plan_new (&request, &output, &text, &error);

  return plan ? text : g_strdup (error->message);
}

static guint
count_lines (const gchar *text, const gchar *pattern)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  guint count = 0;

  for (guint i = 0; lines[i]; i++)
    count += g_regex_match_simple (pattern, lines[i], 0, 0);
  return count;
}

GST_START_TEST (each_value_shows_its_type)
{
  g_autofree gchar *text = describe (&(Job){ "unused = b * t; a / 255", P010, .output = FLOATS });

  fail_unless_equals_string (text,
      "v0 = read sink_0: 3 of yuv10 bt709 limited, 64x48, 0..1023, by x y ch n\n"
      "v1 = convert v0: 3 of rgb8, 64x48, 0..255, by x y ch n\n"
      "v2 = 255\n"
      "v3 = DIV v1 v2: 3 of rgb8, 64x48, 0..1, by x y ch n\n");
}
GST_END_TEST;

static const struct {
  Job job;
  guint conversions; /* of whole pictures to RGB */
} placements[] = {
  { { "a", NV12 } },
  { { "a", P010, .output = NV12 } },
  { { "a(width - 1 - x, y)", NV12 } },
  { { "a(x * 0.3, y + sin(x))", NV12 } },
  { { "a", NV12, .output = "video/x-raw,width=20,height=10,format=NV12" } },
  { { "b ? a : [255, 0, 0]", NV12, GREY } },
  { { "a.y > 100 ? a : b", NV12 } },
  { { "mix(a, b, k0)", NV12 } },
  { { "mix(mix(mix(a, b, k0 / 3), a, k1 / 7), b, k2)", NV12 } },
  { { "a + (b - a) * k0", NV12 } },
  { { "a * k0 + b * (1 - k0)", NV12 } },
  { { "(a * k0 + b * k1) / (k0 + k1)", NV12 } },
  { { "(a * b.a + b * (255 - b.a)) / 255", P010, VIDEO ("RGBA") } },
  { { "mix(0, a, b / 255)", NV12, GREY } },
  { { "(a(x - 1, y) + 2 * a + a(x + 1, y)) / 4", NV12 } },
  { { "last + (a - last) / (n + 1)", NV12 } },

  /* The blend comes first, and is converted once. */
  { { "(a(x - 1, y) + a + a(x + 1, y)) / 3 * 1.1", NV12 }, 1 },
  { { "mix(a, b, k0)", NV12, .output = FLOATS }, 1 },
  { { "a.g > 100 ? a : b", NV12 }, 1 },
  { { "x < 9 ? a : a * 2", NV12 }, 1 },

  /* These are no blends. */
  { { "a * 0.5", NV12 }, 1 },
  { { "a * (1 - k0 / 2e6)", NV12 }, 1 },
  { { "a * (1 - sum(x < 9) / 9e6)", NV12 }, 1 },
  { { "2 * a - b", NV12 }, 2 },
  { { "a + k0 * (a - b)", NV12 }, 2 },
  { { "mix(a, b, x / 60)", NV12 }, 2 },
  { { "mix(a, b, [0, 0.5, 1])", NV12 }, 2 },
  { { "mix(a.y, a, k0)", NV12 }, 1 },
  { { "mix(a, 300, 0.5)", NV12 }, 1 },
  { { "max(a, b)", NV12 }, 2 },
  { { "max(last, a)", NV12 }, 1 },
  { { "b ? a : 0", NV12 }, 2 },
};

GST_START_TEST (conversions_stand_only_where_they_are_needed)
{
  g_autofree gchar *text = describe (&placements[__i__].job);

  fail_unless (count_lines (text, "= read sink_0") > 0, "%s", text);
  fail_unless (count_lines (text, "= convert .* of rgb8") == placements[__i__].conversions,
      "%s\n%s", placements[__i__].job.formula, text);
}
GST_END_TEST;

static const struct {
  const gchar *formula;
  gboolean rescaled;
} counts[] = {
  { "a", TRUE },
  { "b ? a : 0", TRUE },
  { "2 * a - (a(x - 1, y) + a(x + 1, y)) / 2", TRUE },
  { "median(a, a(x - 1, y), a(x + 1, y))", TRUE },
  { "a / 256" },
  { "a - b" },
  { "sqrt(a)" },
  { "a > 9 ? 255 : 0" },
};

GST_START_TEST (counts_are_rescaled_only_while_they_keep_their_scale)
{
  g_autofree gchar *text =
      describe (&(Job){ counts[__i__].formula, VIDEO ("GRAY16_LE"), .output = GREY });

  fail_unless (
      strstr (text, counts[__i__].rescaled ? "= convert" : "output-type=uint8"), "%s", text);
}
GST_END_TEST;

typedef struct {
  GstCudaOpsLowering *lowering;
  const GstCudaOpsWalk *walk;
  const GstCudaOpsValue *value;
} Stored;

static guint
lower_sample (gpointer user_data, guint x, guint y, guint channel)
{
  const Stored *stored = user_data;

  return gst_cuda_ops_lower (
      stored->lowering, stored->value, gst_cuda_ops_walk_place (stored->walk, x, y, channel));
}

/* Runs a stage that stores @value in buffer 0, which has @layout. */
static void
evaluate_value (GstCudaOpsBuffers *table, const GstCudaOpsValue *value,
    const GstCudaOpsLayout *layout, guint8 *const *data)
{
  const GstCudaOpsWalk walk = gst_cuda_ops_walk_pixels (layout, 1, 1);
  g_autoptr (GstCudaOpsLowering) lowering =
      gst_cuda_ops_lowering_new (&(GstCudaOpsLoweringContext){ table, layout }, &walk, FALSE);
  g_autoptr (GPtrArray) stages =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_stage_free);

  gst_cuda_ops_surface_store (&(GstCudaOpsSurface){ 0, layout },
      gst_cuda_ops_lowering_emitter (lowering), &walk, lower_sample,
      &(Stored){ lowering, &walk, value });
  g_ptr_array_add (stages, gst_cuda_ops_lowering_finish (lowering, NULL));
  evaluate_plan (&(GstCudaOpsPlan){ table, stages, .reads = GST_CUDA_OPS_BIT (table->len) - 1 },
      gst_cuda_ops_best_isa (), data, NULL);
}

static const GstCudaOpsValue *
shifted (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, const GstCudaOpsLayout *layout,
    gdouble columns)
{
  const GstCudaOpsValue *args[] = { value,
    VALUE (ADD, gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_X, layout), CONSTANT (columns)),
    gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_Y, layout) };

  return gst_cuda_ops_graph_add (graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PLACE, 3, args });
}

/* As if it were a frame, so at the left edge the two shifts do not cancel. No depth of values is
 * too much for the stack. */
GST_START_TEST (a_computed_value_is_clamped_to_its_own_grid)
{
  const GstCudaOpsLayout layout = layout_of_caps ("video/x-raw,width=4,height=1,format=GRAY8");
  g_autoptr (GArray) table = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsBuffer));
  g_autoptr (GstCudaOpsGraph) graph = gst_cuda_ops_graph_new (table, NULL);
  guint8 input[] = { 10, 20, 30, 40 }, output[4] = { 0 };
  const GstCudaOpsValue *value;

  gst_cuda_ops_buffers_put (
      table, &(GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_OUTPUT, .layout = layout });
  value = gst_cuda_ops_graph_read (
      graph, &(GstCudaOpsBuffer){ .layout = layout }, (GstCudaOpsColour){ 0 }, FALSE);
  value = shifted (graph, value, &layout, 1);
  for (guint i = 0; i < 50000; i++)
    value = VALUE (NEG, value);

  evaluate_value (
      table, shifted (graph, value, &layout, -1), &layout, (guint8 *[]){ output, input });
  fail_unless (memcmp (output, (guint8[]){ 20, 20, 30, 40 }, sizeof output) == 0);
}
GST_END_TEST;

static Suite *
graph_suite (void)
{
  Suite *suite = suite_create ("graph");
  TCase *tc = test_case_new (suite, "graph");

  tcase_add_test (tc, each_value_shows_its_type);
  tcase_add_loop_test (
      tc, conversions_stand_only_where_they_are_needed, 0, G_N_ELEMENTS (placements));
  tcase_add_loop_test (
      tc, counts_are_rescaled_only_while_they_keep_their_scale, 0, G_N_ELEMENTS (counts));
  tcase_add_test (tc, a_computed_value_is_clamped_to_its_own_grid);
  return suite;
}

GST_CHECK_MAIN (graph)
