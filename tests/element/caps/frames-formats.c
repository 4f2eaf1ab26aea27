/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every format of frame against the per-pixel reference, at odd sizes and in every packing. */

#include <gst/check/gstharness.h>

#include "tests/support/frames.h"

static const gchar *const other_formats[] = { "bayer:rggb", "bayer:bggr", "bayer:grbg",
  "bayer:gbrg", "bayer:rggb10le", "bayer:bggr10be", "bayer:grbg12le", "bayer:gbrg12be",
  "bayer:rggb14le", "bayer:bggr14be", "bayer:grbg16le", "bayer:gbrg16be", "tensor:float32:3",
  "tensors:float32:1", "tensor:float64:2", "tensors:float16:3", "tensor:uint8:3", "tensors:int8:5",
  "tensor:uint16:1", "tensors:int16:4", "tensor:uint32:7", "tensors:int32:3" };

static guint
n_video_formats (void)
{
  return g_strv_length ((gchar **) picture_video_formats);
}

static const gchar *
any_format (guint index)
{
  guint n_video = n_video_formats ();

  return index < n_video ? picture_video_formats[index] : other_formats[index - n_video];
}

static Operator current_operator;
static gboolean current_is_wide;

static gdouble
current_fold (const Point *p)
{
  return operator_apply (current_operator, p->a, p->b, current_is_wide);
}

static void
run_named (const gchar *format, Operator op, guint width, guint height)
{
  g_autoptr (Picture) probe = picture_new (format, 1, 1);
  g_autofree gchar *element = g_strconcat (operator_elements[op], " output-type=same", NULL);

  current_operator = op;
  current_is_wide = sample_types[probe->type].is_wide;
  TRIAL (element, { format, format }, .formula = current_fold, .width = width, .height = height);
}

/* Addition shows saturation at the format's own depth; the other operators take turns. */
GST_START_TEST (named_elements)
{
  run_named (any_format (__i__), OP_ADD, 37, 5);
  run_named (any_format (__i__), 1 + __i__ % (N_OPS - 1), 64, 4);
}
GST_END_TEST

GST_START_TEST (smallest_frames)
{
  run_named (any_format (__i__), OP_SUB, 1, 1);
}
GST_END_TEST

/* Large enough for pools, staging and worker threads. */
GST_START_TEST (large_frames)
{
  static const gchar *const formats[] = { "RGB", "I420", "P010_10LE" };

  TRIAL ("cudaadd", { formats[__i__], formats[__i__] }, .formula = formula_sum, .width = 641,
      .height = 203, .n_frames = 3);
}
GST_END_TEST

static gdouble
three_way (const Point *p)
{
  return p->a - p->b - p->c;
}

GST_START_TEST (three_inputs_saturate_only_at_the_end)
{
  TRIAL ("cudasub min-inputs=3 output-type=same",
      { "tensor:int8:3", "tensor:int8:3", "tensor:int8:3" }, .formula = three_way);
  TRIAL ("cudasub min-inputs=3", { "NV12", "NV12", "NV12" }, .formula = three_way);
}
GST_END_TEST

GST_START_TEST (row_padding_is_zeroed)
{
  static const gchar *const formats[] = { "GRAY8", "RGB", "I420", "NV12", "Y42B", "bayer:rggb" };
  Rig *rig = trial_start (
      &(Trial){ "cudaadd", { formats[__i__], formats[__i__] }, .formula = formula_sum });
  g_autoptr (Picture) shape = picture_new (formats[__i__], 37, 5);

  for (guint n = 0; n < rig_count_buffers (rig); n++)
    picture_assert_zero_padding (shape, rig_wait_buffer (rig, n));
  rig_finish (rig);
}
GST_END_TEST

/* Both widths have rows of 40 bytes, and downstream writes over every third result. */
GST_START_TEST (reused_memory_has_zero_padding)
{
  GstHarness *harness = gst_harness_new ("cudaexpr");

  gst_util_set_object_arg (G_OBJECT (harness->element), "backend", test_backend ());
  g_object_set (harness->element, "expr", "255", NULL);
  for (guint n = 0; n < 40; n++) {
    const guint width = n / 10 % 2 ? 37 : 39;
    g_autofree gchar *caps =
        g_strdup_printf ("video/x-raw,format=GRAY8,width=%u,height=5,framerate=25/1", width);
    g_autoptr (Picture) shape = picture_new ("GRAY8", width, 5);
    g_autoptr (GstBuffer) result = NULL;

    if (n % 10 == 0)
      gst_harness_set_src_caps_str (harness, caps);
    result = gst_harness_push_and_pull (
        harness, buffer_stamp (buffer_new_copy ((guint8[200]){ 0 }, 200), n * PERIOD, PERIOD));
    picture_assert_zero_padding (shape, result);
    if (n % 3 == 2) {
      result = gst_buffer_make_writable (result);
      gst_buffer_memset (result, 0, 1, 200);
    }
  }
  gst_harness_teardown (harness);
}
GST_END_TEST

/* A bottom-up bitmap. */
GST_START_TEST (negative_stride)
{
  static const guint8 bottom_up[] = { 7, 8, 9, 0, 4, 5, 6, 0, 1, 2, 3, 0 };
  g_autoptr (Samples) doubled = SAMPLES (TYPE_UINT8, 2, 4, 6, 0, 8, 10, 12, 0, 14, 16, 18, 0);
  Rig *rig = rig_new ("cudaadd");

  rig_add_feeds (rig, 2);
  rig_play (rig);
  for (guint i = 0; i < 2; i++) {
    GstBuffer *buffer = buffer_stamp (buffer_new_copy (bottom_up, sizeof bottom_up), 0, PERIOD);

    gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 3, 3,
        1, (gsize[GST_VIDEO_MAX_PLANES]){ 8 }, (gint[GST_VIDEO_MAX_PLANES]){ -4 });
    feed_start (rig->feeds[i], "video/x-raw,format=GRAY8,width=3,height=3,framerate=25/1");
    feed_buffer (rig->feeds[i], buffer);
  }
  rig_wait_buffer (rig, 0);
  rig_assert_output (rig, doubled);
  rig_finish (rig);
}
GST_END_TEST

static gdouble
position (const Point *p)
{
  return p->a / 4 + p->x + 7 * p->y + 31 * p->ch;
}

/* One of each way to lay out samples, since each costs kernels of its own. */
static const gchar *const layouts[] = { "GRAY16_BE", "BGR", "xRGB", "GBRA", "YV12", "NV21", "Y42B",
  "YUY2", "UYVY", "P010_10LE", "bayer:grbg12le", "tensor:int16:5" };

GST_START_TEST (x_y_and_ch)
{
  TRIAL ("cudaexpr expr=\"a / 4 + x + 7 * y + 31 * ch\" output-type=same", { layouts[__i__] },
      .formula = position, .n_frames = 2);
}
GST_END_TEST

static gdouble
listed (const Point *p)
{
  return p->a * (gdouble[]){ 0.5, 0.25, 2, 0.125 }[p->ch];
}

GST_START_TEST (lists_go_by_component_order)
{
  static const gchar *const formats[] = { "BGRx", "ABGR", "GBR", "NV21", "UYVY", "tensor:uint8:3" };

  TRIAL ("cudaexpr expr=\"a * [0.5, 0.25, 2]\" output-type=same", { formats[__i__] },
      .formula = listed, .n_frames = 2);
}
GST_END_TEST

GST_START_TEST (alpha_is_processed_on_request)
{
  TRIAL ("cudasub process-alpha=true", { "ARGB", "ARGB" }, .formula = formula_difference,
      .process_alpha = TRUE);
  TRIAL ("cudaadd process-alpha=true", { "GBRA", "GBRA" }, .formula = formula_sum,
      .process_alpha = TRUE);
  TRIAL ("cudaexpr expr=\"a * [0.5, 0.25, 2, 0.125]\" process-alpha=true", { "ABGR" },
      .formula = listed, .process_alpha = TRUE, .n_frames = 2);
}
GST_END_TEST

GST_START_TEST (a_list_may_have_a_value_for_unprocessed_alpha)
{
  TRIAL (
      "cudaexpr expr=\"a * [0.5, 0.25, 2, 0.125]\"", { "ABGR" }, .formula = listed, .n_frames = 2);
}
GST_END_TEST

static gdouble
position_in_batch (const Point *p)
{
  return position (&(Point){ p->a, .x = p->x, .y = p->y % 4, .ch = p->ch });
}

/* Dimensions are channels:x:y, and trailing 1s do not count. A fourth counts pictures, but several
 * outer ones fold into y. */
GST_START_TEST (tensor_dimensions)
{
  const gchar *dimensions = __i__ ? "2:3:2:2:5" : "2:3:4:5";
  g_autofree gchar *first =
      g_strconcat ("other/tensor,type=uint8,framerate=25/1,dimension=(string)", dimensions, NULL);
  g_autofree gchar *second = g_strconcat ("other/tensors,format=static,num_tensors=1,types=uint8,"
                                          "framerate=25/1,dimensions=(string)",
      dimensions, __i__ ? "" : ":1", ":1:1:1:1:1:1:1:1:1:1:1", NULL);
  g_autoptr (Picture) zeros = picture_new ("tensor:uint8:2", 3, 20);
  g_autoptr (Picture) expected = picture_compute (
      "tensor:uint8:2", __i__ ? position : position_in_batch, (const Picture *[3]){ zeros }, FALSE);
  Rig *rig = rig_new ("cudaexpr expr=\"a / 4 + x + 7 * y + 31 * ch + b\" output-type=same");

  rig_add_feeds (rig, 2);
  rig_play (rig);
  feed_start (rig->feeds[0], first);
  feed_start (rig->feeds[1], second);
  for (guint i = 0; i < 2; i++)
    feed_picture (rig->feeds[i], zeros, 0, PACKING_DEFAULT);
  picture_assert_buffer (expected, rig_wait_buffer (rig, 0), dimensions);
  rig_assert_caps (rig, first);
  rig_finish (rig);
}
GST_END_TEST

static Suite *
formats_suite (void)
{
  Suite *suite = suite_create ("formats");
  TCase *tc = test_case_new (suite, "general");
  guint n_formats = n_video_formats () + G_N_ELEMENTS (other_formats);

  tcase_add_loop_test (tc, named_elements, 0, n_formats);
  tcase_add_loop_test (tc, smallest_frames, 0, n_formats);
  tcase_add_loop_test (tc, large_frames, 0, 3);
  tcase_add_test (tc, three_inputs_saturate_only_at_the_end);
  tcase_add_loop_test (tc, row_padding_is_zeroed, 0, 6);
  tcase_add_test (tc, reused_memory_has_zero_padding);
  tcase_add_test (tc, negative_stride);
  tcase_add_loop_test (tc, x_y_and_ch, 0, G_N_ELEMENTS (layouts));
  tcase_add_loop_test (tc, lists_go_by_component_order, 0, 6);
  tcase_add_test (tc, alpha_is_processed_on_request);
  tcase_add_test (tc, a_list_may_have_a_value_for_unprocessed_alpha);
  tcase_add_loop_test (tc, tensor_dimensions, 0, 2);
  return suite;
}

GST_CHECK_MAIN (formats);
