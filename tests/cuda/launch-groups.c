/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device buffers that are already waiting share launches, with the results that each has alone. */

#include <gst/video/video.h>

#include "application.h"
#include "gst/memory/cudaops.h"
#include "tests/support/streams.h"

#define N_BUFFERS 100
#define FRAME_BYTES (32 * 4)
#define FRAME_CAPS "video/x-raw,format=GRAY8,width=32,height=4,framerate=25/1"
#define CROPS "crop-regions=4 output-width=32 output-height=1 output-type=uint8"

/* Takes @bytes, and gives them in device memory. */
static GstBuffer *
new_device_buffer (guint8 *bytes, gsize size)
{
  GstBuffer *buffer = gst_cuda_ops_buffer_new (-1, GST_CUDA_OPS_PLACEMENT_DEVICE, size, NULL);

  fail_unless (buffer && gst_buffer_fill (buffer, 0, bytes, size) == size);
  g_free (bytes);
  return buffer;
}

/* Sample @i of sink_0, and of sink_1. */
static gint
a_at (gint i)
{
  return (i * 7 + i / FRAME_BYTES * 3) % (40 + i / FRAME_BYTES % 9);
}

static gint
b_at (gint i)
{
  return 3 + i * 5 % 31;
}

static guint8 *
new_bytes (gint (*at) (gint), gint first, gint n)
{
  guint8 *bytes = g_malloc (n);

  for (gint i = 0; i < n; i++)
    bytes[i] = at (first + i);
  return bytes;
}

static gint
sum (gint i)
{
  return a_at (i) + b_at (i);
}

static gint
sum_with_still (gint i)
{
  return a_at (i) + b_at (i % FRAME_BYTES);
}

static gint
with_statistics (gint i)
{
  gint highest = 0, lowest = G_MAXINT;

  for (gint j = 0; j < FRAME_BYTES; j++) {
    highest = MAX (highest, a_at (i - i % FRAME_BYTES + j));
    lowest = MIN (lowest, b_at (j));
  }
  return highest - a_at (i) + lowest + a_at (i < FRAME_BYTES ? i : i - FRAME_BYTES);
}

/* How many samples of the frame equal this one, and likewise of the still. */
static gint
with_tallies (gint i)
{
  gint count = 0;

  for (gint j = 0; j < FRAME_BYTES; j++)
    count += (a_at (i - i % FRAME_BYTES + j) == a_at (i)) + (b_at (j) == b_at (i % FRAME_BYTES));
  return count;
}

static gint
with_number (gint i)
{
  return sum_with_still (i) + i / FRAME_BYTES;
}

static gint
with_last (gint i)
{
  return (sum_with_still (i) + (i < FRAME_BYTES ? 0 : with_last (i - FRAME_BYTES))) % 251;
}

/* From the frames before, it takes only one number each. */
static gint
with_running_total (gint i)
{
  gint total = 0;

  for (gint frame = 0; frame <= i / FRAME_BYTES; frame++)
    total += a_at (frame * FRAME_BYTES + 1) + frame;
  return sum_with_still (i) + total % 100 + a_at (MAX (i / FRAME_BYTES - 2, 0) * FRAME_BYTES);
}

static gint
with_last_above (gint i)
{
  const gint above = i % FRAME_BYTES < 32 ? i : i - 32;

  return (sum_with_still (i) + (i < FRAME_BYTES ? 0 : with_last_above (above - FRAME_BYTES))) % 251;
}

/* Crops of the frame's own rows, from the last one up. Frames have from none to all four. */
static gint
count_regions (gint frame)
{
  return frame * 3 % 5;
}

static gint
cropped (gint i)
{
  const gint slot = i % FRAME_BYTES / 32;

  return slot < count_regions (i / FRAME_BYTES) ? sum_with_still (i + (3 - 2 * slot) * 32) : 0;
}

static gint
with_echo (gint i)
{
  return sum (i) + (i < 300 ? 0 : a_at (i - 300));
}

static const struct {
  const gchar *element;
  const gchar *caps;
  gint size, growth; /* of the buffers, which grow every ten */
  gint (*expected) (gint i);
  gboolean shares;
} cases[] = {
  { "cudaadd sample-type=uint8", NULL, 256, 0, sum, TRUE },
  { "cudaadd sample-type=uint8", NULL, 250, 7, sum, TRUE },
  { "cudaexpr expr=a+b sample-type=uint8", NULL, 250, 7, sum, TRUE },
  { "cudaexpr expr=a+b+prev(a,300) sample-type=uint8", NULL, 250, 7, with_echo, TRUE },
  { "cudaexpr expr=a+b+prev(a,300) sample-type=uint8", NULL, 40000, 7, with_echo, TRUE },
  { "cudaadd", FRAME_CAPS, FRAME_BYTES, 0, sum_with_still, TRUE },
  { "cudaexpr expr=max(a)-a+min(b)+prev(a)", FRAME_CAPS, FRAME_BYTES, 0, with_statistics, TRUE },
  { "cudaexpr expr=\"a + tabulate(p for p in 0..255)(b)\"", FRAME_CAPS, FRAME_BYTES, 0,
      sum_with_still, TRUE },
  { "cudaexpr expr=tally(a,0,256,1)(a)+tally(b,0,256,1)(b)", FRAME_CAPS, FRAME_BYTES, 0,
      with_tallies, TRUE },
  { "cudaexpr expr=a+b " CROPS, FRAME_CAPS, FRAME_BYTES, 0, cropped, TRUE },
  { "cudaexpr expr=a+b antialias=true " CROPS, FRAME_CAPS, FRAME_BYTES, 0, cropped, TRUE },
  { "cudaexpr expr=a+b+n", FRAME_CAPS, FRAME_BYTES, 0, with_number, TRUE },
  { "cudaexpr expr=a+b+(n+1)*2/2-1", FRAME_CAPS, FRAME_BYTES, 0, with_number, TRUE },
  { "cudaexpr expr=(a+b+last)%251", FRAME_CAPS, FRAME_BYTES, 0, with_last, TRUE },
  { "cudaexpr expr=\"m = prev(m) + max(x == 1 && y == 0 ? a : 0) + n; "
    "a + b + m % 100 + prev(max(x + y ? 0 : a), 2)\"",
      FRAME_CAPS, FRAME_BYTES, 0, with_running_total, TRUE },
  { "cudaexpr expr=(a+b+last(x,y-1))%251", FRAME_CAPS, FRAME_BYTES, 0, with_last_above },
};

/* All of sink_0 is queued before sink_1 gives its one buffer. Returns the bytes of sink_0. */
static gint
feed_case (Rig *rig, guint index)
{
  gint total = 0, size;

  for (gint i = 0; i < N_BUFFERS; i++, total += size) {
    GstBuffer *buffer;

    size = cases[index].size + i / 10 * cases[index].growth;
    buffer = new_device_buffer (new_bytes (a_at, total, size), size);
    for (gint slot = 0; cases[index].expected == cropped && slot < count_regions (i); slot++)
      gst_buffer_add_video_region_of_interest_meta (buffer, "row", 0, 3 - slot, 32, 1);
    feed_buffer (rig->feeds[0], buffer);
  }
  feed_wait (rig->feeds[0]);
  size = cases[index].caps ? FRAME_BYTES : total;
  feed_buffer (rig->feeds[1], new_device_buffer (new_bytes (b_at, 0, size), size));
  feed_eos (rig->feeds[1]);
  return total;
}

static Rig *
start_case (guint index)
{
  g_autofree gchar *description = g_strconcat (cases[index].element, " output-memory=device", NULL);

  return rig_new_started (description, 2, cases[index].caps);
}

static void
assert_bytes (Rig *rig, gint (*expected) (gint), gint n)
{
  g_autofree guint8 *bytes = new_bytes (expected, 0, n);
  g_autoptr (GBytes) output = rig_output (rig);
  const guint8 *found = g_bytes_get_data (output, NULL);
  gint same = 0;

  fail_unless_equals_uint64 (g_bytes_get_size (output), n);
  while (same < n && found[same] == bytes[same])
    same++;
  fail_unless_equals_int (same, n);
}

/* Launches are shared only while pushes are quick, and one that wakes the test's thread is not. */
static void
poll_for_buffers (Rig *rig, guint count)
{
  const gint64 deadline = test_deadline ();

  while (rig_count_buffers (rig) < count && g_get_monotonic_time () < deadline)
    g_usleep (10000);
}

/* No result waits for the end of the stream, or for more company. */
GST_START_TEST (test_waiting_buffers_share_launches)
{
  Rig *rig = start_case (__i__);
  const gint total = feed_case (rig, __i__);
  const guint with_work = cases[__i__].expected == cropped ? N_BUFFERS / 5 * 4 : N_BUFFERS;

  poll_for_buffers (rig, N_BUFFERS);
  assert_bytes (rig, cases[__i__].expected, total);
  fail_unless_equals_int (rig_count_buffers (rig), N_BUFFERS);
  if (cases[__i__].shares)
    fail_unless (rig_stat (rig, "launches") <
        with_work * (cases[__i__].expected == with_running_total ? 3 : 1));
  else
    fail_unless_equals_uint64 (rig_stat (rig, "launches"), N_BUFFERS);
  rig_finish (rig);
}
GST_END_TEST;

#define REMEMBERS "expr=\"mix(last, a, 0.25) + b / 8 + t % 0.1\""

static const struct {
  const gchar *format, *properties;
  gint width, height, count;
} in_turn[] = {
  /* Of an odd size, so that the last cell of a row or a column is cut short. */
  { "NV12", REMEMBERS, 35, 7, N_BUFFERS },
  { "NV12", REMEMBERS " colorspace=yuv", 35, 7, N_BUFFERS },
  { "RGB", REMEMBERS, 35, 7, N_BUFFERS },
  /* So large that the frames of a launch share their places. */
  { "GRAY8", "expr=\"perspective(a, [[1, 0.1, 3], [0, 0.9, 2], [0, 1e-4, 1]]) + b + n\"", 1024, 544,
      19 },
};

static GBytes *
take_turns (guint index, const gchar *backend, guint64 *launches)
{
  const gint count = in_turn[index].count;
  g_autofree gchar *description = g_strdup_printf ("cudaexpr backend=%s output-memory=%s %s",
      backend, launches ? "device" : "auto", in_turn[index].properties);
  g_autofree gchar *caps =
      g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d,framerate=25/1",
          in_turn[index].format, in_turn[index].width, in_turn[index].height);
  Rig *rig = rig_new_started (description, 2, caps);
  GstVideoInfo info;
  GBytes *output;

  gst_video_info_set_format (&info, gst_video_format_from_string (in_turn[index].format),
      in_turn[index].width, in_turn[index].height);
  for (gint i = 0, size = (gint) info.size; i < count; i++)
    feed_buffer (rig->feeds[0], new_device_buffer (new_bytes (a_at, i * size, size), size));
  feed_wait (rig->feeds[0]);
  feed_buffer (rig->feeds[1], new_device_buffer (new_bytes (b_at, 0, (gint) info.size), info.size));
  feed_eos (rig->feeds[1]);
  poll_for_buffers (rig, count);
  output = rig_output (rig);
  fail_unless_equals_uint64 (g_bytes_get_size (output), count * info.size);
  if (launches)
    *launches = rig_stat (rig, "launches");
  rig_finish (rig);
  return output;
}

GST_START_TEST (test_a_thread_takes_frames_in_turn)
{
  guint64 launches;
  g_autoptr (GBytes) shared = take_turns (__i__, "cuda", &launches);
  g_autoptr (GBytes) alone = take_turns (__i__, "cpu", NULL);

  fail_unless (g_bytes_equal (shared, alone));
  fail_unless (launches < (guint64) in_turn[__i__].count);
}
GST_END_TEST;

static const gchar *const reporters[] = { "", "expr=a output-memory=device" };

static void
check_report (const GstStructure *report, gint frame)
{
  const GValue *counts = gst_structure_get_value (report, "counts");
  gint expected[64] = { 0 }, total = 0;
  gdouble level = 0;

  for (gint i = 0; i < FRAME_BYTES; i++) {
    expected[a_at (frame * FRAME_BYTES + i)]++;
    total += sum_with_still (frame * FRAME_BYTES + i);
  }
  fail_unless (gst_structure_get_double (report, "level", &level));
  fail_unless_equals_float (level, total + frame);
  fail_unless_equals_int (gst_value_array_get_size (counts), G_N_ELEMENTS (expected));
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    fail_unless_equals_float (
        g_value_get_double (gst_value_array_get_value (counts, i)), expected[i]);
}

GST_START_TEST (test_waiting_frames_share_the_launches_of_their_reports)
{
  g_autofree gchar *description =
      g_strconcat ("cudaexpr report=\"level = sum(a + b) + n; counts = tally(a, 0, 64, 1)\" ",
          reporters[__i__], NULL);
  Rig *rig = rig_new_started (description, 2, FRAME_CAPS);
  const gint total = feed_case (rig, G_N_ELEMENTS (cases) - 1);

  poll_for_buffers (rig, N_BUFFERS);
  assert_bytes (rig, a_at, total);
  for (gint frame = 0; frame < N_BUFFERS; frame++) {
    g_autoptr (GstStructure) report = rig_take_report (rig);

    check_report (report, frame);
  }
  /* Alone, each frame takes four or more. */
  fail_unless (rig_stat (rig, "launches") < 4 * N_BUFFERS);
  rig_finish (rig);
}
GST_END_TEST;

static void
expect_totals (Rig *rig, gint samples, gint window)
{
  for (gint start = 0; start < samples; start += window) {
    g_autoptr (GstStructure) report = rig_take_report (rig);
    gdouble found = 0;

    fail_unless (gst_structure_get_double (report, "total", &found));
    for (gint i = start; i < MIN (start + window, samples); i++)
      found -= sum (i);
    fail_unless_equals_float (found, 0);
  }
}

/* The buffers lie at any alignment once they are gathered. */
GST_START_TEST (test_waiting_samples_share_the_launches_of_their_reports)
{
  const gint window = 1001;
  g_autofree gchar *description = g_strdup_printf (
      "cudaexpr report=total=sum(a+b) window=%d sample-type=uint8 %s", window, reporters[__i__]);
  Rig *rig = rig_new_started (description, 2, NULL);
  const gint total = feed_case (rig, 1);

  poll_for_buffers (rig, N_BUFFERS);
  assert_bytes (rig, a_at, total);
  fail_unless (rig_stat (rig, "launches") < N_BUFFERS);
  rig_end_feeds (rig);
  expect_totals (rig, total, window);
  rig_finish (rig);
}
GST_END_TEST;

static GstBuffer *
new_floats (gint (*at) (gint), gint first, gint n)
{
  gfloat *floats = g_new (gfloat, n);

  for (gint i = 0; i < n; i++)
    floats[i] = (gfloat) at (first + i);
  return new_device_buffer ((guint8 *) floats, n * sizeof *floats);
}

/* Too long to be gathered. Every other one begins a window, or with no window a section, and so
 * joins the launch of the one before. */
GST_START_TEST (test_long_buffers_share_the_launches_of_their_reports)
{
  const gint count = 12, length = 65 * 8192 + 4096, window = __i__ ? count * length : 2 * length;
  g_autofree gchar *description =
      g_strdup_printf ("cudaexpr report=total=sum(a+b) window=%d", __i__ ? 0 : window);
  Rig *rig = rig_new_started (description, 2, NULL);

  for (gint i = 0; i < count; i++)
    feed_buffer (rig->feeds[0], new_floats (a_at, i * length, length));
  feed_buffer (rig->feeds[1], new_floats (b_at, 0, count * length));
  feed_eos (rig->feeds[1]);
  poll_for_buffers (rig, count);
  fail_unless (rig_stat (rig, "launches") < (guint64) count);
  rig_end_feeds (rig);
  expect_totals (rig, count * length, window);
  rig_finish (rig);
}
GST_END_TEST;

/* Too long to be gathered. The last is longer still, and so has launches of its own. */
GST_START_TEST (test_long_buffers_share_launches_and_their_past)
{
  const gint count = 14, length = 530001, total = (count + 1) * length;
  Rig *rig = rig_new_started (
      "cudaexpr expr=a+b+prev(a,300) output-type=uint8 output-memory=device", 2, NULL);

  for (gint i = 0; i < count; i++)
    feed_buffer (rig->feeds[0], new_floats (a_at, i * length, i + 1 < count ? length : 2 * length));
  feed_buffer (rig->feeds[1], new_floats (b_at, 0, total));
  feed_eos (rig->feeds[1]);
  poll_for_buffers (rig, count);
  assert_bytes (rig, with_echo, total);
  /* Alone, each takes two. */
  fail_unless (rig_stat (rig, "launches") < 2 * (guint64) count);
  rig_finish (rig);
}
GST_END_TEST;

static GstPadProbeReturn
dawdle (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  g_usleep (500);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_nothing_is_computed_ahead_of_a_slow_sink)
{
  Rig *rig = start_case (0);
  g_autoptr (GstPad) src = gst_element_get_static_pad (rig->element, "src");

  gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_BUFFER, dawdle, NULL, NULL);
  rig_wait_bytes (rig, feed_case (rig, 0));
  fail_unless_equals_uint64 (rig_stat (rig, "launches"), N_BUFFERS);
  rig_finish (rig);
}
GST_END_TEST;

static GstPadProbeReturn
drop_slowly (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  dawdle (pad, info, NULL);
  g_atomic_int_inc ((gint *) count);
  return GST_PAD_PROBE_DROP;
}

GST_START_TEST (test_jobs_in_flight_share_memory_that_downstream_has_freed)
{
  const Standin *standin = standin_get ();
  Rig *rig = rig_new_started ("cudaexpr expr=a+1 output-memory=device", 1, FRAME_CAPS);
  g_autoptr (GstPad) src = gst_element_get_static_pad (rig->element, "src");
  GstBuffer *frames[4];
  const gint64 deadline = test_deadline ();
  gint n_dropped = 0;

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    frames[i] = new_device_buffer (new_bytes (a_at, 0, FRAME_BYTES), FRAME_BYTES);
  gst_pad_add_probe (src, GST_PAD_PROBE_TYPE_BUFFER, drop_slowly, &n_dropped, NULL);
  standin->reset ();
  standin->hold (TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (frames); i++)
    feed_buffer (rig->feeds[0], frames[i]);
  while (g_atomic_int_get (&n_dropped) < (gint) G_N_ELEMENTS (frames) &&
      g_get_monotonic_time () < deadline)
    g_usleep (100);

  const guint in_flight = standin->pending_launches (), blocks = standin->calls ("cuMemAlloc_v2");
  standin->reset ();
  rig_finish (rig);
  fail_unless_equals_int (in_flight, G_N_ELEMENTS (frames));
  fail_unless_equals_int (blocks, 1);
}
GST_END_TEST;

/* What was computed before comes out, and nothing of a launch that has failed. */
GST_START_TEST (test_a_shared_launch_fails)
{
  const guint index = __i__ ? G_N_ELEMENTS (cases) - 1 : 0;
  Rig *rig = start_case (index);

  standin_get ()->inject ("cuLaunchKernel", 6, STANDIN_CUDA_ERROR_UNKNOWN);
  feed_case (rig, index);
  rig_expect_error (rig, "cuLaunchKernel");
  rig_wait_eos (rig);
  fail_unless (rig_count_buffers (rig) > 0 && rig_count_buffers (rig) < N_BUFFERS);
  assert_bytes (rig, cases[index].expected, (gint) rig_count_buffers (rig) * cases[index].size);
  rig_finish (rig);
  standin_get ()->reset ();
}
GST_END_TEST;

int
main (int argc, char **argv)
{
  if (!test_backend_is_cuda ())
    return 77;
  gst_check_init (&argc, &argv);

  Suite *suite = suite_create ("launch-groups");
  TCase *test_case = test_case_new (suite, "launch-groups");

  tcase_add_loop_test (test_case, test_waiting_buffers_share_launches, 0, G_N_ELEMENTS (cases));
  tcase_add_loop_test (test_case, test_waiting_frames_share_the_launches_of_their_reports, 0,
      G_N_ELEMENTS (reporters));
  tcase_add_loop_test (test_case, test_a_thread_takes_frames_in_turn, 0, G_N_ELEMENTS (in_turn));
  tcase_add_loop_test (test_case, test_waiting_samples_share_the_launches_of_their_reports, 0,
      G_N_ELEMENTS (reporters));
  tcase_add_loop_test (test_case, test_long_buffers_share_the_launches_of_their_reports, 0, 2);
  tcase_add_test (test_case, test_long_buffers_share_launches_and_their_past);
  tcase_add_test (test_case, test_nothing_is_computed_ahead_of_a_slow_sink);
  if (standin_get ()) {
    tcase_add_test (test_case, test_jobs_in_flight_share_memory_that_downstream_has_freed);
    tcase_add_loop_test (test_case, test_a_shared_launch_fails, 0, 2);
  }
  return gst_check_run_suite (suite, "launch-groups", __FILE__);
}
