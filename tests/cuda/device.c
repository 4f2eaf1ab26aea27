/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results that stay in device memory, on the stand-in or on a real GPU. */

#include "device.h"

#include <string.h>

#include "tests/support/streams.h"

Rig *
adder_new (const gchar *properties)
{
  g_autofree gchar *description = g_strconcat ("cudaadd ", properties, NULL);

  return rig_new_started (description, 2, NULL);
}

GstBuffer *
adder_double (Rig *rig, GstBuffer *buffer)
{
  gint64 deadline = test_deadline ();

  feed_buffer (rig->feeds[0], gst_buffer_ref (buffer));
  feed_buffer (rig->feeds[1], buffer);

  GstBuffer *result = gst_buffer_ref (rig_wait_buffer (rig, 0));
  rig_clear_output (rig);
  /* The sink is still about to drop its reference. */
  while (!gst_buffer_is_writable (result) && g_get_monotonic_time () < deadline)
    g_usleep (100);
  return result;
}

Rig *
adder_new_with_batch (const Samples *samples)
{
  Rig *rig = rig_new ("cudaadd name=op output-memory=device");

  /* Everything is queued before the second input is linked, so it all makes one batch. */
  rig_add_feed (rig, "sink_0");
  rig_play (rig);
  feed_raw_stream (rig->feeds[0], samples, samples_size (samples) / N_PARTS);
  feed_wait (rig->feeds[0]);
  feed_raw_stream (rig_add_feed (rig, "sink_1"), samples, 0);
  rig_wait_eos (rig);
  fail_unless_equals_uint64 (rig_stat (rig, "launches"), 1);
  fail_unless_equals_int (rig_count_buffers (rig), N_PARTS);
  return rig;
}

void
assert_multiple (GstBuffer *buffer, const Samples *samples, gdouble factor)
{
  g_autoptr (Samples) expected = samples_new (samples->type, samples->n);
  GstMapInfo map;

  for (gsize i = 0; i < samples->n; i++)
    samples_set (expected, i, factor * samples_get (samples, i));
  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  assert_samples (expected, map.data, map.size);
  gst_buffer_unmap (buffer, &map);
}

static gboolean
is_on_device (GstBuffer *buffer)
{
  return gst_cuda_ops_buffer_map_device (buffer, GST_MAP_READ, NULL, NULL) &&
      gst_cuda_ops_buffer_unmap_device (buffer, GST_MAP_READ, NULL, NULL);
}

/* An integrated GPU has no link to cross, so only a discrete one has traffic to count. */
static void
assert_traffic (Rig *rig, const gchar *name, guint n_uploads, guint n_downloads)
{
  GstElement *element = rig_get (rig, name);

  if (!g_str_equal (application_memory_policy (), "discrete"))
    return;
  fail_unless_equals_uint64 (element_stat (element, "bytes-uploaded"), n_uploads * N_BYTES);
  fail_unless_equals_uint64 (element_stat (element, "bytes-downloaded"), n_downloads * N_BYTES);
}

static void
run_with_inputs (Rig *rig, const gchar *const *pads, Samples **inputs)
{
  for (guint i = 0; pads[i]; i++)
    rig_add_feed (rig, pads[i]);
  rig_play (rig);
  for (guint i = 0; pads[i]; i++)
    feed_raw_stream (rig->feeds[i], inputs[i], N_BYTES / 2);
  rig_wait_eos (rig);
}

GST_START_TEST (test_chain_of_four)
{
  static const Operator operators[] = { OP_ADD, OP_SUB, OP_MUL, OP_MAX };
  static const gchar *const pads[] = { "e0.sink_0", "e0.sink_1", "e1.sink_1", "e2.sink_1",
    "e3.sink_1", NULL };
  Rig *rig = rig_new ("cudaadd name=e0 ! e1.sink_0  cudasub name=e1 ! e2.sink_0  "
                      "cudamul name=e2 ! e3.sink_0  cudamax name=e3");
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) samples_free);
  g_autoptr (Samples) expected = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 0);

  for (guint i = 0; pads[i]; i++)
    g_ptr_array_add (inputs, samples_new_random (TYPE_FLOAT32, N_SAMPLES, i));
  for (guint i = 0; i < G_N_ELEMENTS (operators); i++) {
    g_autoptr (Samples) so_far = expected;
    expected = samples_combine (operators[i], so_far, inputs->pdata[i + 1]);
  }
  run_with_inputs (rig, pads, (Samples **) inputs->pdata);

  rig_assert_output (rig, expected);
  assert_traffic (rig, "e0", 2, 0);
  assert_traffic (rig, "e1", 1, 0);
  assert_traffic (rig, "e2", 1, 0);
  assert_traffic (rig, "e3", 1, 1);
  rig_finish (rig);
}
GST_END_TEST;

/* Each squares the result of "first" in "op". */
static const struct {
  const gchar *properties;
  guint first_downloads, op_uploads;
} routes[] = {
  { "", 0, 0 },
  { "output-memory=device", 0, 0 },
  { "output-memory=host", 1, 2 },
};

GST_START_TEST (test_queue_and_tee)
{
  Rig *rig =
      rig_new ("cudaadd name=first %s ! queue ! tee name=t  cudamul name=op ! fakesink name=out "
               "t. ! queue ! op.sink_0  t. ! queue ! op.sink_1",
          routes[__i__].properties);
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 1);
  g_autoptr (Samples) sum = samples_combine (OP_ADD, a, a);
  g_autoptr (Samples) square = samples_combine (OP_MUL, sum, sum);

  run_with_inputs (
      rig, (const gchar *[]){ "first.sink_0", "first.sink_1", NULL }, (Samples *[]){ a, a });
  rig_assert_output (rig, square);
  assert_traffic (rig, "first", 2, routes[__i__].first_downloads);
  assert_traffic (rig, "op", routes[__i__].op_uploads, 1);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_output_memory_before_an_ordinary_sink)
{
  static const gchar *const properties[] = { "", "output-memory=host", "output-memory=device" };
  gboolean device = __i__ == 2;
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 2);
  Rig *rig = adder_new (properties[__i__]);
  g_autoptr (GstBuffer) result = adder_double (rig, buffer_new_samples (a, 0, a->n));

  if (device || g_str_equal (application_memory_policy (), "discrete"))
    fail_unless_equals_int (is_on_device (result), device);
  assert_traffic (rig, GST_ELEMENT_NAME (rig->element), 2, !device);
  assert_multiple (result, a, 2);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_copies_and_slices)
{
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 3);
  Samples middle = { a->type, FALSE, 9001, a->data + 7 * sizeof (gfloat) };
  Rig *rig = adder_new ("output-memory=device");
  g_autoptr (GstBuffer) result = adder_double (rig, buffer_new_samples (a, 0, a->n));
  g_autoptr (GstBuffer) slice = gst_buffer_copy_region (
      result, GST_BUFFER_COPY_MEMORY, middle.data - a->data, samples_size (&middle));
  g_autoptr (GstBuffer) slice_doubled = adder_double (rig, gst_buffer_ref (slice));
  g_autoptr (GstBuffer) slice_copy = gst_buffer_copy_deep (slice);
  g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (result);
  g_autoptr (GstBuffer) joined =
      gst_buffer_append (gst_buffer_copy_region (result, GST_BUFFER_COPY_MEMORY, 0, 4001),
          gst_buffer_copy_region (result, GST_BUFFER_COPY_MEMORY, 4001, -1));
  g_autoptr (GstBuffer) joined_doubled = adder_double (rig, gst_buffer_ref (joined));

  assert_multiple (slice_doubled, &middle, 4);
  assert_multiple (slice_copy, &middle, 2);
  assert_multiple (slice, &middle, 2);
  assert_multiple (joined_doubled, a, 4);
  assert_multiple (joined, a, 2);
  assert_multiple (copy, a, 2);

  gst_buffer_memset (copy, 0, 0, N_BYTES);
  gst_buffer_resize (result, middle.data - a->data, samples_size (&middle));
  assert_multiple (result, &middle, 2);
  rig_finish (rig);
}
GST_END_TEST;

/* A buffer this long would be read where it lies. */
GST_START_TEST (test_a_filter_of_samples_that_begin_at_an_odd_byte)
{
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, 600000, 5);
  const gsize size = samples_size (a);
  GstBuffer *buffer = gst_cuda_ops_buffer_new (-1, GST_CUDA_OPS_PLACEMENT_DEVICE, size + 1, NULL);
  Rig *rig = rig_new_started ("cudaexpr expr=fir(a,[2,0])", 1, NULL);

  gst_buffer_resize (buffer, 1, (gssize) size);
  fail_unless (gst_buffer_fill (buffer, 0, a->data, size) == size);
  feed_buffer (rig->feeds[0], buffer);
  assert_multiple (rig_wait_buffer (rig, 0), a, 2);
  rig_finish (rig);
}
GST_END_TEST;

/* A map for writing alone must keep the bytes that it does not write. */
GST_START_TEST (test_host_writes_reach_the_device)
{
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 4);
  Rig *rig = adder_new ("output-memory=device");
  GstBuffer *result = adder_double (rig, buffer_new_samples (a, 0, a->n));
  const gfloat ten = 10;

  fail_unless_equals_int (gst_buffer_fill (result, 100 * sizeof ten, &ten, sizeof ten), sizeof ten);
  samples_set (a, 100, ten / 2);

  g_autoptr (GstBuffer) again = adder_double (rig, result);
  assert_multiple (again, a, 4);
  rig_finish (rig);
}
GST_END_TEST;

/* The GPU reads one result of a batch while the CPU is writing to the next. */
GST_START_TEST (test_host_writes_to_part_of_a_batch)
{
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 8);
  Samples second = { a->type, FALSE, a->n / N_PARTS, a->data + N_BYTES / N_PARTS };
  Rig *batch = adder_new_with_batch (a), *rig = adder_new ("");
  GstBuffer *read = gst_buffer_ref (rig_wait_buffer (batch, 0));
  GstBuffer *written = gst_buffer_ref (rig_wait_buffer (batch, 1));
  GstMapInfo map;

  rig_finish (batch);
  fail_unless (gst_buffer_map (written, &map, GST_MAP_READWRITE));
  gst_buffer_unref (adder_double (rig, read));
  memcpy (map.data, &(gfloat){ 10 }, sizeof (gfloat));
  gst_buffer_unmap (written, &map);
  samples_set (&second, 0, 5);

  g_autoptr (GstBuffer) again = adder_double (rig, written);
  assert_multiple (again, &second, 4);
  rig_finish (rig);
}
GST_END_TEST;

/* In order the parts are read in place, and otherwise gathered run by run. */
GST_START_TEST (test_parts_of_a_batch_share_a_launch_again)
{
  const guint start = __i__ ? 7 : 0;
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 9);
  Rig *batch = adder_new_with_batch (a), *rig = rig_new ("cudaadd");
  g_autoptr (Samples) zeros = samples_new (TYPE_FLOAT32, N_SAMPLES);

  rig_add_feed (rig, "sink_0");
  rig_play (rig);
  feed_start (rig->feeds[0], NULL);
  for (guint i = 0; i < N_PARTS; i++)
    feed_buffer (rig->feeds[0], gst_buffer_ref (rig_wait_buffer (batch, (start + i) % N_PARTS)));
  feed_eos (rig->feeds[0]);
  feed_wait (rig->feeds[0]);
  feed_raw_stream (rig_add_feed (rig, "sink_1"), zeros, 0);
  rig_wait_eos (rig);

  fail_unless_equals_uint64 (rig_stat (rig, "launches"), 1);
  assert_traffic (rig, GST_ELEMENT_NAME (rig->element), 1, 1);
  for (guint i = 0; i < N_PARTS; i++) {
    Samples part = { a->type, FALSE, a->n / N_PARTS,
      a->data + (start + i) % N_PARTS * (N_BYTES / N_PARTS) };

    assert_multiple (rig_wait_buffer (rig, i), &part, 2);
  }
  rig_finish (rig);
  rig_finish (batch);
}
GST_END_TEST;

/* The parser slices device buffers, and `volume` writes in place. */
GST_START_TEST (test_ordinary_elements_in_a_chain)
{
  SKIP_WITHOUT_ELEMENTS ("rawaudioparse volume");
  Rig *rig = rig_new ("cudaadd name=first output-memory=device ! rawaudioparse pcm-format=f32le ! "
                      "volume volume=0.5 ! cudaadd min-inputs=1");
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 5);

  run_with_inputs (
      rig, (const gchar *[]){ "first.sink_0", "first.sink_1", NULL }, (Samples *[]){ a, a });
  rig_assert_output (rig, a);
  rig_finish (rig);
}
GST_END_TEST;

static gpointer
unref_buffer (gpointer buffer)
{
  gst_buffer_unref (buffer);
  return NULL;
}

GST_START_TEST (test_memory_outlives_its_pipeline)
{
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 6);
  Rig *rig = adder_new (__i__ ? "output-memory=device" : "output-memory=host");
  GstBuffer *first = adder_double (rig, buffer_new_samples (a, 0, a->n)), *second;

  rig_finish (rig);
  rig = adder_new ("output-memory=device");
  second = adder_double (rig, gst_buffer_ref (first));
  rig_finish (rig);

  assert_multiple (second, a, 4);
  assert_multiple (first, a, 2);
  gst_buffer_unref (second);
  g_thread_join (g_thread_new (NULL, unref_buffer, first));
}
GST_END_TEST;

/* No two nearby buffers are alike, so that one read too early or too late shows. */
static gfloat
changing_value (guint64 index)
{
  return (guint32) (index * 2654435761u) >> 22;
}

typedef struct {
  guint64 n_buffers, n_samples, n_wrong;
} Tally;

/* Drops what it has checked, so that memory is recycled. */
static GstPadProbeReturn
check_changing (GstPad *pad, GstPadProbeInfo *info, gpointer user_data)
{
  Tally *tally = user_data;
  GstMapInfo map;

  g_assert_true (gst_buffer_map (info->data, &map, GST_MAP_READ));
  for (gsize at = 0; at < map.size; at += sizeof (gfloat)) {
    gfloat x = changing_value (tally->n_samples++);

    tally->n_wrong += sample_load (TYPE_FLOAT32, map.data + at) != x * x - x;
  }
  gst_buffer_unmap (info->data, &map);
  tally->n_buffers++;
  return GST_PAD_PROBE_DROP;
}

GST_START_TEST (test_changing_data_through_a_graph)
{
  static const gsize lengths[] = { 1024, 1024, 1024, 1024, 16384, 16384, 1, 4099 };
  guint64 n_buffers = test_setting ("CUDAOPS_TEST_BUFFERS", 200), n_samples = 0;
  Rig *rig = rig_new ("cudaadd name=op min-inputs=1 ! tee name=t  cudasub name=difference  "
                      "t. ! queue ! square.sink_0  t. ! queue ! square.sink_1  "
                      "cudamul name=square ! queue ! difference.sink_0  "
                      "t. ! queue ! difference.sink_1");
  Feed *feed = rig_add_feed (rig, "sink_0");
  Tally tally = { 0 };

  gst_pad_add_probe (rig_get (rig, "difference")->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      check_changing, &tally, NULL);
  rig_play (rig);
  feed_start (feed, NULL);
  for (guint64 i = 0; i < n_buffers; i++) {
    gsize length = lengths[i % G_N_ELEMENTS (lengths)];
    gfloat *values = g_new (gfloat, length);

    for (gsize k = 0; k < length; k++)
      values[k] = changing_value (n_samples++);
    feed_buffer (feed, gst_buffer_new_wrapped (values, length * sizeof *values));
    if (i % 256 == 255)
      fail_unless_equals_int (feed_wait (feed), GST_FLOW_OK);
  }
  feed_eos (feed);
  rig_wait_eos (rig);

  fail_unless_equals_uint64 (tally.n_wrong, 0);
  fail_unless_equals_uint64 (tally.n_buffers, n_buffers);
  fail_unless_equals_uint64 (tally.n_samples, n_samples);
  assert_traffic (rig, "square", 0, 0);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_two_devices)
{
  if (application_count_devices () < 2) {
    test_skip ("%s needs two devices", G_STRFUNC);
    return;
  }

  Scenario *scenario = scenario_new (SCENARIO_TWO_DEVICES);
  scenario_run (scenario);
  scenario_finish (scenario);
}
GST_END_TEST;

/* Inputs come while the GPU is busy with the first, and none may be waited for yet. */
GST_START_TEST (test_several_jobs_in_flight)
{
  const Standin *standin = standin_get ();
  g_autoptr (Samples) a = samples_new_random (TYPE_FLOAT32, 1 << 20, 7);
  g_autoptr (Samples) sum = samples_combine (OP_ADD, a, a);
  gint64 deadline = test_deadline ();
  Rig *rig = adder_new ("");

  standin->hold (TRUE);
  for (guint i = 0; i < 2; i++) {
    feed_data (rig->feeds[i], a->data, samples_size (a), samples_size (a) / 4);
    feed_eos (rig->feeds[i]);
  }
  while (standin->pending_launches () < 3 && g_get_monotonic_time () < deadline)
    g_usleep (1000);

  guint in_flight = standin->pending_launches (), n_early = rig_count_buffers (rig);
  standin->hold (FALSE);
  fail_unless (in_flight >= 3, "%u in flight", in_flight);
  fail_unless_equals_int (n_early, 0);
  rig_wait_eos (rig);
  rig_assert_output (rig, sum);
  rig_finish (rig);
}
GST_END_TEST;

int
main (int argc, char **argv)
{
  if (!test_backend_is_cuda ())
    return 77;
  gst_check_init (&argc, &argv);

  Suite *suite = suite_create ("device");
  TCase *test_case = test_case_new (suite, "residency");
  tcase_add_test (test_case, test_chain_of_four);
  tcase_add_loop_test (test_case, test_queue_and_tee, 0, G_N_ELEMENTS (routes));
  tcase_add_loop_test (test_case, test_output_memory_before_an_ordinary_sink, 0, 3);
  tcase_add_test (test_case, test_copies_and_slices);
  tcase_add_test (test_case, test_a_filter_of_samples_that_begin_at_an_odd_byte);
  tcase_add_test (test_case, test_host_writes_reach_the_device);
  tcase_add_test (test_case, test_host_writes_to_part_of_a_batch);
  tcase_add_loop_test (test_case, test_parts_of_a_batch_share_a_launch_again, 0, 2);
  tcase_add_test (test_case, test_ordinary_elements_in_a_chain);
  tcase_add_loop_test (test_case, test_memory_outlives_its_pipeline, 0, 2);
  tcase_add_test (test_case, test_changing_data_through_a_graph);
  tcase_add_test (test_case, test_two_devices);
  if (standin_get ())
    tcase_add_test (test_case, test_several_jobs_in_flight);
  add_library_tests (suite);
  add_dlpack_tests (suite);
  if (standin_get ())
    add_resource_tests (suite);
  return gst_check_run_suite (suite, "device", __FILE__);
}
