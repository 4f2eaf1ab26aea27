/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps docs/formulas.md true: its operator table, its examples and its error messages.
 *
 * With CUDAOPS_UPDATE_DOCS=1 this rewrites the operator table rather than checking it. */

#include "gst/plan/request.h"
#include "tests/support/frames.h"
#include "gst/plan/shape.h"

#define TABLE_START "<!-- generated from kernels/operators.h -->\n"
#define TABLE_END "<!-- end of generated text -->\n"

static gchar *
page_path (void)
{
  const gchar *root = g_getenv ("CUDAOPS_SOURCE_DIR");

  return g_build_filename (root ? root : ".", "docs", "formulas.md", NULL);
}

static gchar *
read_page (void)
{
  g_autofree gchar *path = page_path ();
  gchar *page;

  fail_unless (g_file_get_contents (path, &page, NULL, NULL), "cannot read %s", path);
  return page;
}

static gchar *
replace (const gchar *text, const gchar *old, const gchar *new)
{
  g_auto (GStrv) parts = g_strsplit (text, old, -1);

  return g_strjoinv (new, parts);
}

static gchar *
write_usage (const GstCudaOpsOpInfo *info)
{
  g_autofree gchar *spelling = replace (info->spelling, "|", "\\|");

  switch (info->form) {
    case GST_CUDA_OPS_FORM_PREFIX:
      return g_strdup_printf ("%sa", spelling);
    case GST_CUDA_OPS_FORM_INFIX:
      return g_strdup_printf ("a %s b", spelling);
    case GST_CUDA_OPS_FORM_CHOICE:
      return g_strdup_printf ("a %c b %c c", spelling[0], spelling[1]);
    default:
      return g_strdup_printf ("%s(%.*s)", spelling, (int) (3 * info->arity - 2), "a, b, c");
  }
}

static void
append_table (GString *page)
{
  g_string_append (page, "| Written | Value | Precedence | Error |\n|---|---|---|---|\n");
  for (guint i = 0; i < GST_CUDA_OPS_N_OPS; i++) {
    const GstCudaOpsOpInfo *info = &gst_cuda_ops_operators[i];
    g_autofree gchar *usage = write_usage (info);

    if (info->form == GST_CUDA_OPS_FORM_HIDDEN)
      continue;
    g_string_append_printf (page, "| `%s` | %s | ", usage, info->description);
    g_string_append_printf (page, info->precedence ? "%u | " : "| ", info->precedence);
    g_string_append_printf (page, info->ulp ? "%u ULP |\n" : "exact |\n", info->ulp);
  }
}

GST_START_TEST (test_operator_table_is_current)
{
  g_autofree gchar *path = page_path ();
  g_autofree gchar *page = read_page ();
  const gchar *start = strstr (page, TABLE_START), *end = strstr (page, TABLE_END);
  g_autoptr (GString) current = NULL;

  fail_unless (start && end > start);
  current = g_string_new_len (page, start + strlen (TABLE_START) - page);
  append_table (current);
  g_string_append (current, end);

  if (test_setting ("CUDAOPS_UPDATE_DOCS", 0))
    fail_unless (g_file_set_contents (path, current->str, -1, NULL));
  else
    fail_unless (g_str_equal (page, current->str), "run this test with CUDAOPS_UPDATE_DOCS=1");
}
GST_END_TEST

/* Calls @check with the cells, less their backquotes, of each row of @table. */
static void
check_rows (const gchar *table, void (*check) (gchar **cells))
{
  g_auto (GStrv) lines = g_strsplit (table, "\n", -1);
  guint i;

  for (i = 2; lines[i] && lines[i][0] == '|'; i++) {
    g_auto (GStrv) cells = g_strsplit (g_strdelimit (lines[i] + 1, "`", ' '), "|", -1);

    for (gchar **cell = cells; *cell; cell++)
      g_strstrip (*cell);
    check (cells);
  }
  fail_unless (i > 2);
}

/* The same for each table under @header. */
static void
for_each_row (const gchar *header, void (*check) (gchar **cells))
{
  g_autofree gchar *page = read_page ();
  const gchar *table = strstr (page, header);

  fail_unless (table != NULL, "no table starts with %s", header);
  for (; table; table = strstr (table + 1, header))
    check_rows (table, check);
}

static Samples *
parse_samples (const gchar *type_name, const gchar *text)
{
  g_auto (GStrv) numbers = g_strsplit (text, ",", -1);
  SampleType type = 0;
  Samples *samples;

  while (!g_str_equal (sample_types[type].name, type_name))
    fail_unless (++type < N_TYPES, "%s is not a type", type_name);
  samples = samples_new (type, g_strv_length (numbers));
  for (gsize i = 0; i < samples->n; i++)
    samples_set (samples, i, g_ascii_strtod (numbers[i], NULL));
  return samples;
}

static void
check_example (gchar **cells)
{
  const gchar *formula = cells[0], *type = cells[1];
  g_autoptr (Samples) expected = parse_samples (type, cells[4]);
  Rig *rig = rig_new ("cudaexpr sample-type=%s expr=\"%s\"", type, formula);

  rig_add_feeds (rig, *cells[3] ? 2 : 1);
  rig_play (rig);
  for (guint i = 0; i < rig->n_feeds; i++) {
    g_autoptr (Samples) input = parse_samples (type, cells[2 + i]);

    feed_raw_stream (rig->feeds[i], input, 0);
  }
  rig_wait_eos (rig);
  rig_assert_output (rig, expected);
  rig_finish (rig);
}

GST_START_TEST (test_examples)
{
  for_each_row ("| Formula | Type | `a` | `b` | Result |", check_example);
}
GST_END_TEST

/* Each frame is a tensor of one row. */
static void
check_frames (gchar **cells)
{
  g_auto (GStrv) inputs = g_strsplit (cells[1], "/", -1);
  g_autofree gchar *numbers = replace (cells[2], "/", ",");
  g_autoptr (Samples) expected = parse_samples ("float32", numbers);
  Rig *rig = rig_new ("cudaexpr expr=\"%s\"", cells[0]);

  rig_add_feeds (rig, 1);
  rig_play (rig);
  for (guint i = 0; inputs[i]; i++) {
    g_autoptr (Samples) input = parse_samples ("float32", inputs[i]);
    g_autofree gchar *caps = g_strdup_printf (
        "other/tensor,type=float32,dimension=1:%u:1:1,framerate=25/1", (guint) input->n);

    if (i == 0)
      feed_start (rig->feeds[0], caps);
    feed_buffer (
        rig->feeds[0], buffer_stamp (buffer_new_samples (input, 0, input->n), i * PERIOD, PERIOD));
  }
  feed_eos (rig->feeds[0]);
  rig_wait_eos (rig);
  rig_assert_output (rig, expected);
  rig_finish (rig);
}

GST_START_TEST (test_examples_on_frames)
{
  for_each_row ("| Formula | Frames of `a` | Result |", check_frames);
}
GST_END_TEST

static void
check_message (gchar **cells)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCudaOpsFormula) formula =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ cells[0] }, &error);
  g_autoptr (GstCaps) caps = gst_caps_from_string ("video/x-raw,format=RGB,width=4,height=4");
  GstCudaOpsLayout rgb;
  const GstCudaOpsRequest request = { formula, { &rgb }, .output_type = -1 };

  fail_unless (gst_cuda_ops_layout_from_caps (&rgb, caps, NULL));
  fail_if (formula && gst_cuda_ops_request_shape (&request, &(GstCudaOpsShape){ 0 }, &error));
  fail_unless_equals_string (strstr (error->message, "column"), cells[1]);
}

GST_START_TEST (test_messages)
{
  for_each_row ("| Formula | Message |", check_message);
}
GST_END_TEST

static Suite *
manual_suite (void)
{
  Suite *suite = suite_create ("manual");
  TCase *tc = test_case_new (suite, "manual");

  tcase_add_test (tc, test_operator_table_is_current);
  tcase_add_test (tc, test_examples);
  tcase_add_test (tc, test_examples_on_frames);
  tcase_add_test (tc, test_messages);
  return suite;
}

GST_CHECK_MAIN (manual)
