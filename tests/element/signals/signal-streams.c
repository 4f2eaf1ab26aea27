/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What prev, fir, decimate and window do with time: stamps, flushes, seeks, queries and changes. */

#include "tests/support/streams.h"

#define LENGTH 20001
#define FACTOR 4
#define PARSE "rawaudioparse pcm-format=f32le num-channels=1 sample-rate=1000 !"
#define FLUSH (GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE)

/* Each gives a + 10 * prev(a) + 100 * prev(a, 2). */
static const gchar *const filters[] = {
  "cudaexpr name=op expr=\"a + 10 * prev(a) + prev(100 * a, 2)\"",
  "cudaexpr name=op expr=\"fir(a, [1, 10, 100])\"",
};

static void
flush (Rig *rig)
{
  feed_flush (rig->feeds[0], NULL);
  feed_segment (rig->feeds[0], GST_FORMAT_TIME, 0, 0);
}

/* The past */

GST_START_TEST (test_a_live_buffer_does_not_wait_for_the_next)
{
  Rig *rig = rig_new ("%s", filters[__i__]);

  rig_add_feed (rig, "sink_0")->live = TRUE;
  rig_play (rig);
  feed_start (rig->feeds[0], MONO_CAPS);
  FEED_FLOATS_AT (rig->feeds[0], 0, 1);
  EXPECT_FLOATS (rig, 1);
  FEED_FLOATS_AT (rig->feeds[0], 1, 2, 3, 4);
  EXPECT_FLOATS (rig, 1, 12, 123, 234);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_a_flush_and_a_restart_forget_the_past)
{
  Rig *rig = rig_new_started (filters[__i__], 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2);
  EXPECT_FLOATS (rig, 1, 12);
  flush (rig);
  FEED_FLOATS_AT (rig->feeds[0], 0, 3, 4);
  EXPECT_FLOATS (rig, 1, 12, 3, 34);

  rig_set_state (rig, GST_STATE_READY);
  rig_play (rig);
  feed_start (rig->feeds[0], MONO_CAPS);
  FEED_FLOATS_AT (rig->feeds[0], 0, 5);
  EXPECT_FLOATS (rig, 1, 12, 3, 34, 5);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_a_loop_without_a_flush_keeps_the_past)
{
  Rig *rig = rig_new_started (filters[__i__], 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2);
  feed_segment (rig->feeds[0], GST_FORMAT_TIME, 0, 2 * GST_MSECOND);
  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2);
  rig_end_feeds (rig);
  FINISH_WITH_FLOATS (rig, 1, 12, 121, 212);
}
GST_END_TEST;

GST_START_TEST (test_a_new_formula_keeps_the_past_that_it_shares)
{
  Rig *rig = rig_new_started ("cudaexpr name=op expr=prev(a,2)", 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2, 3);
  EXPECT_FLOATS (rig, 0, 0, 1);
  rig_set (rig, "expr", "fir(a, [1, 10, 100])");
  FEED_FLOATS_AT (rig->feeds[0], 3, 4);
  rig_end_feeds (rig);
  FINISH_WITH_FLOATS (rig, 0, 0, 1, 234);
}
GST_END_TEST;

GST_START_TEST (test_a_parameter_changes_taps_and_leaves_the_past)
{
  Rig *rig = rig_new_started ("cudaexpr name=op k0=1 expr=fir(k0*a,[1,k0])", 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2);
  EXPECT_FLOATS (rig, 1, 3);
  rig_set (rig, "k0", "10");
  FEED_FLOATS_AT (rig->feeds[0], 2, 3, 4);
  rig_end_feeds (rig);
  FINISH_WITH_FLOATS (rig, 1, 3, 50, 340);
}
GST_END_TEST;

GST_START_TEST (test_planes)
{
  Rig *rig = rig_new_started ("cudaexpr expr=\"fir(a, [1, 10]) + 100 * prev(a, 2)\" decimate=2", 1,
      "audio/x-raw,rate=1000,layout=non-interleaved,format=F32LE,channels=2");

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2, 3, -1, -2, -3);
  FEED_FLOATS_AT (rig->feeds[0], 3, 4, 5, -4, -5);
  rig_end_feeds (rig);
  FINISH_WITH_FLOATS (rig, 1, 123, -1, -123, 345, -345);
}
GST_END_TEST;

/* Decimation */

GST_START_TEST (test_decimated_buffers_follow_on_each_other)
{
  static const guint lengths[] = { 5, 2, 1, 9 }, starts[] = { 0, 2, 5 };
  Rig *rig = rig_new_started ("cudaexpr expr=a decimate=4", 1, MONO_CAPS);
  g_autoptr (Samples) ramp = samples_new (TYPE_FLOAT32, 17);

  for (guint i = 0; i < ramp->n; i++)
    samples_set (ramp, i, i);
  for (guint i = 0, first = 0; i < G_N_ELEMENTS (lengths); first += lengths[i++]) {
    GstBuffer *buffer = buffer_new_samples (ramp, first, lengths[i]);

    GST_BUFFER_OFFSET (buffer) = first;
    GST_BUFFER_OFFSET_END (buffer) = first + lengths[i];
    feed_buffer (
        rig->feeds[0], buffer_stamp (buffer, first * GST_MSECOND, lengths[i] * GST_MSECOND));
  }
  rig_end_feeds (rig);
  rig_wait_eos (rig);

  rig_assert_caps (rig, "audio/x-raw,rate=250");
  fail_unless_equals_int (rig_count_buffers (rig), 2);
  for (guint i = 0; i < 2; i++) {
    GstBuffer *buffer = rig_wait_buffer (rig, i);

    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (buffer), starts[i]);
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET_END (buffer), starts[i + 1]);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (buffer), starts[i] * 4 * GST_MSECOND);
    fail_unless_equals_uint64 (
        GST_BUFFER_DURATION (buffer), (starts[i + 1] - starts[i]) * 4 * GST_MSECOND);
  }
  FINISH_WITH_FLOATS (rig, 0, 4, 8, 12, 16);
}
GST_END_TEST;

/* The ways to read a file, which the loop index chooses between. */
static const struct {
  const gchar *parser;
  GstFormat format;
  gint64 unit; /* one sample of the output, in that format */
} readings[] = {
  { "", GST_FORMAT_BYTES, 4 },
  { PARSE, GST_FORMAT_TIME, FACTOR *GST_MSECOND },
  { PARSE, GST_FORMAT_DEFAULT, 1 },
};

static Rig *
preroll (guint reading, const Samples *samples, const gchar *options)
{
  Rig *rig = rig_new ("filesrc blocksize=1001 location=%s ! %s cudaexpr %s ! fakesink name=out",
      temp_file_new_samples (samples), readings[reading].parser, options);

  rig_set_state (rig, GST_STATE_PAUSED);
  rig_wait_state (rig);
  return rig;
}

static void
seek (Rig *rig, GstFormat format, GstSeekFlags flags, gint64 start, gint64 stop)
{
  rig_clear_output (rig);
  fail_unless (gst_element_seek (
      rig->pipeline, 1, format, flags, GST_SEEK_TYPE_SET, start, GST_SEEK_TYPE_SET, stop));
  rig_wait_state (rig);
}

/* What is left of @samples, from output sample @start to @stop. */
static Samples *
decimate (const Samples *samples, gsize start, gsize stop)
{
  Samples *left = samples_new (samples->type, stop - start);

  for (gsize i = 0; i < left->n; i++)
    samples_set (left, i, samples_get (samples, (start + i) * FACTOR));
  return left;
}

GST_START_TEST (test_seeks_and_queries_count_the_output)
{

  const GstFormat format = readings[__i__].format;
  const gint64 unit = readings[__i__].unit;
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, LENGTH - 1, 1);
  g_autoptr (Samples) expected = decimate (a, 1234, 3001);
  Rig *rig = preroll (__i__, a, "expr=a decimate=4");
  GstPad *src = rig->element->srcpads->data;
  gint64 value;

  /* A parser learns its duration only after its first buffer has gone out. */
  for (gint64 end = test_deadline (); !gst_pad_query_duration (src, format, &value);) {
    fail_unless (g_get_monotonic_time () < end, "no duration");
    g_usleep (1000);
  }
  fail_unless_equals_int64 (value, (gint64) a->n / FACTOR * unit);

  seek (rig, format, FLUSH, 1234 * unit, 3001 * unit);
  rig_run (rig);
  if (format != GST_FORMAT_DEFAULT) {
    fail_unless (gst_pad_query_position (src, format, &value));
    fail_unless_equals_int64 (value, 3001 * unit);
  }
  rig_finish_with (rig, expected);
}
GST_END_TEST;

GST_START_TEST (test_a_seek_between_two_samples_keeps_the_grid)
{
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, LENGTH, 1);
  g_autoptr (Samples) expected = decimate (a, 251, LENGTH / FACTOR + 1);
  Rig *rig = preroll (1, a, "expr=a decimate=4");

  seek (rig, GST_FORMAT_TIME, FLUSH, 1001 * GST_MSECOND, -1);
  rig_run (rig);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (rig_wait_buffer (rig, 0)), 1004 * GST_MSECOND);
  rig_finish_with (rig, expected);
}
GST_END_TEST;

/* Reports */

static void
expect_report (Rig *rig, gdouble total, guint64 start, guint64 count)
{
  g_autoptr (GstStructure) report = rig_take_report (rig);
  guint64 found_first, found_count;
  gdouble found;

  fail_unless (gst_structure_get (report, "total", G_TYPE_DOUBLE, &found, "first-sample",
      G_TYPE_UINT64, &found_first, "sample-count", G_TYPE_UINT64, &found_count, NULL));
  fail_unless_equals_float (found, total);
  fail_unless_equals_uint64 (found_first, start);
  fail_unless_equals_uint64 (found_count, count);
}

GST_START_TEST (test_a_window_is_posted_at_once_and_a_flush_drops_its_rest)
{
  Rig *rig = rig_new_started ("cudaexpr report=total=sum(a) window=3", 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2, 3, 4);
  expect_report (rig, 6, 0, 3);
  EXPECT_FLOATS (rig, 1, 2, 3, 4);
  flush (rig);
  FEED_FLOATS_AT (rig->feeds[0], 100, 10, 20);
  FEED_FLOATS_AT (rig->feeds[0], 102, 30);
  expect_report (rig, 60, 100, 3);
  rig_end_feeds (rig);
  rig_wait_eos (rig);
  fail_unless_equals_int (rig_accept_messages (rig, GST_MESSAGE_ELEMENT), 0);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_a_new_expr_leaves_the_report_whole)
{
  Rig *rig = rig_new_started ("cudaexpr name=op expr=a*2 report=total=sum(a)", 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2);
  EXPECT_FLOATS (rig, 2, 4);
  rig_set (rig, "expr", "a * 3");
  FEED_FLOATS_AT (rig->feeds[0], 2, 3);
  rig_end_feeds (rig);
  expect_report (rig, 6, 0, 3);
  FINISH_WITH_FLOATS (rig, 2, 4, 9);
}
GST_END_TEST;

GST_START_TEST (test_windows_go_on_with_a_new_expr_and_restart_with_a_new_report)
{
  Rig *rig = rig_new_started ("cudaexpr name=op expr=a report=total=sum(a) window=3", 1, MONO_CAPS);

  FEED_FLOATS_AT (rig->feeds[0], 0, 1, 2);
  EXPECT_FLOATS (rig, 1, 2);
  rig_set (rig, "expr", "-a");
  FEED_FLOATS_AT (rig->feeds[0], 2, 3, 4, 5);
  FEED_FLOATS_AT (rig->feeds[0], 5, 6, 7);
  EXPECT_FLOATS (rig, 1, 2, -3, -4, -5, -6, -7);
  rig_set (rig, "report", "total = max(a)");
  FEED_FLOATS_AT (rig->feeds[0], 7, 8, 10, 9, 11);
  rig_end_feeds (rig);
  expect_report (rig, 6, 0, 3);
  expect_report (rig, 15, 3, 3);
  expect_report (rig, 7, 6, 1);
  expect_report (rig, 10, 7, 3);
  expect_report (rig, 11, 10, 1);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_the_end_of_a_segment_seek_is_an_end)
{
  g_autoptr (Samples) a = samples_new (TYPE_FLOAT32, LENGTH);
  Rig *rig = preroll (0, a, "report=total=sum(a+i)");

  seek (rig, GST_FORMAT_BYTES, FLUSH | GST_SEEK_FLAG_SEGMENT, 4000, 4012);
  rig_play (rig);
  expect_report (rig, 3003, 1000, 3);
  rig_finish (rig);
}
GST_END_TEST;

static Suite *
signals_suite (void)
{
  Suite *suite = suite_create ("signals");
  TCase *past = test_case_new (suite, "past"), *decimation = test_case_new (suite, "decimation");
  TCase *reports = test_case_new (suite, "reports");

  tcase_add_loop_test (past, test_a_live_buffer_does_not_wait_for_the_next, 0, 2);
  tcase_add_loop_test (past, test_a_flush_and_a_restart_forget_the_past, 0, 2);
  tcase_add_loop_test (past, test_a_loop_without_a_flush_keeps_the_past, 0, 2);
  tcase_add_test (past, test_a_new_formula_keeps_the_past_that_it_shares);
  tcase_add_test (past, test_a_parameter_changes_taps_and_leaves_the_past);
  tcase_add_test (past, test_planes);
  tcase_add_test (decimation, test_decimated_buffers_follow_on_each_other);
  tcase_add_loop_test (decimation, test_seeks_and_queries_count_the_output, 0, 3);
  tcase_add_test (decimation, test_a_seek_between_two_samples_keeps_the_grid);
  tcase_add_test (reports, test_a_window_is_posted_at_once_and_a_flush_drops_its_rest);
  tcase_add_test (reports, test_a_new_expr_leaves_the_report_whole);
  tcase_add_test (reports, test_windows_go_on_with_a_new_expr_and_restart_with_a_new_report);
  tcase_add_test (reports, test_the_end_of_a_segment_seek_is_an_end);
  return suite;
}

GST_CHECK_MAIN (signals);
