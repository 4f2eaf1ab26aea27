/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library for applications, used by one that has a stream of its own. */

#include "library.h"

#include <string.h>

#define BALLAST_BYTES (256 << 20)

App app;
static GstCudaOpsAddress ballast;

void
app_set_up (void)
{
  app.samples = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 1);
  application_open (0);
  CU (cuStreamCreate (&app.stream, GST_CU_STREAM_NON_BLOCKING));
  CU (cuMemAlloc_v2 (&app.scratch, N_BYTES));
  if (!standin_get ())
    CU (cuMemAlloc_v2 (&ballast, BALLAST_BYTES));
  app.source = application_upload (app.samples->data, N_BYTES, app.stream);
}

void
app_tear_down (void)
{
  if (ballast)
    CU (cuMemFree_v2 (ballast));
  CU (cuMemFree_v2 (app.scratch));
  CU (cuMemFree_v2 (app.source));
  CU (cuStreamDestroy_v2 (app.stream));
  application_close (0);
  samples_free (app.samples);
}

void
copy_late (GstCudaOpsAddress to, GstCudaOpsAddress from, GstCudaOpsStream on)
{
  for (guint i = 0; ballast && i < 200; i++)
    CU (cuMemsetD8Async (ballast, 0, BALLAST_BYTES, on));
  CU (cuMemcpyDtoDAsync_v2 (to, from, N_BYTES, on));
}

static void
count (gpointer counter)
{
  g_atomic_int_inc ((gint *) counter);
}

static GstBuffer *
wrap (GstCudaOpsAddress address, gsize size, GstCudaOpsStream on, gint *n_notified)
{
  g_autoptr (GError) error = NULL;
  GstBuffer *buffer = gst_cuda_ops_buffer_new_wrapped (
      -1, GSIZE_TO_POINTER (address), size, on, n_notified, n_notified ? count : NULL, &error);

  g_assert_no_error (error);
  return buffer;
}

static GstCudaOpsAddress
map_device (GstBuffer *buffer, GstMapFlags flags)
{
  g_autoptr (GError) error = NULL;
  gpointer pointer = gst_cuda_ops_buffer_map_device (buffer, flags, app.stream, &error);

  g_assert_no_error (error);
  return GPOINTER_TO_SIZE (pointer);
}

void
assert_device_multiple (GstCudaOpsAddress address, gdouble factor)
{
  g_autoptr (GstBuffer) copy =
      gst_buffer_new_wrapped (application_download (address, N_BYTES, app.stream), N_BYTES);

  assert_multiple (copy, app.samples, factor);
}

GST_START_TEST (test_readers_wait_for_the_producer)
{
  GstCudaOpsStream on = __i__ ? app.stream : NULL;
  Rig *rig = adder_new ("");
  GstCudaOpsContext before, after;

  CU (cuCtxGetCurrent (&before));
  copy_late (app.scratch, app.source, on);
  g_autoptr (GstBuffer) result = adder_double (rig, wrap (app.scratch, N_BYTES, on, NULL));
  assert_multiple (result, app.samples, 2);
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-uploaded"), 0);
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-staged"), 0);
  rig_finish (rig);
  CU (cuCtxGetCurrent (&after));
  fail_unless (after == before);
}
GST_END_TEST;

GST_START_TEST (test_the_cpu_waits_for_the_producer)
{
  Rig *rig = adder_new ("backend=cpu");

  copy_late (app.scratch, app.source, app.stream);
  g_autoptr (GstBuffer) result = adder_double (rig, wrap (app.scratch, N_BYTES, app.stream, NULL));
  assert_multiple (result, app.samples, 2);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_notify_follows_the_last_read)
{
  Rig *rig = adder_new ("output-memory=device");
  gint64 deadline = test_deadline ();
  gint n_notified = 0;

  copy_late (app.scratch, app.source, app.stream);
  GstBuffer *input = wrap (app.scratch, N_BYTES, app.stream, &n_notified);
  g_autoptr (GstBuffer) result = adder_double (rig, gst_buffer_ref (input));
  fail_unless_equals_int (g_atomic_int_get (&n_notified), 0);
  gst_buffer_unref (input);

  /* An application with few buffers pushes no more until it has this one back. */
  while (!g_atomic_int_get (&n_notified) && g_get_monotonic_time () < deadline)
    g_usleep (1000);
  fail_unless_equals_int (g_atomic_int_get (&n_notified), 1);
  CU (cuMemsetD8Async (app.scratch, 0, N_BYTES, NULL));
  CU (cuStreamSynchronize (NULL));

  assert_multiple (result, app.samples, 2);
  rig_finish (rig);
  fail_unless_equals_int (n_notified, 1);
}
GST_END_TEST;

GST_START_TEST (test_the_consumer_waits_for_the_result)
{
  Rig *rig = adder_new ("output-memory=device");
  g_autoptr (GstBuffer) result = adder_double (rig, wrap (app.source, N_BYTES, app.stream, NULL));

  assert_device_multiple (map_device (result, GST_MAP_READ), 2);
  fail_unless (gst_cuda_ops_buffer_unmap_device (result, GST_MAP_READ, app.stream, NULL));
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-downloaded"), 0);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_recycling_waits_for_the_consumer)
{
  g_autoptr (Samples) other = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 2);
  Rig *rig = adder_new ("output-memory=device");
  GstBuffer *result = adder_double (rig, wrap (app.source, N_BYTES, app.stream, NULL));

  copy_late (app.scratch, map_device (result, GST_MAP_READ), app.stream);
  fail_unless (gst_cuda_ops_buffer_unmap_device (result, GST_MAP_READ, app.stream, NULL));
  gst_buffer_unref (result);

  for (guint i = 0; i < 8; i++) {
    g_autoptr (GstBuffer) later = adder_double (rig, buffer_new_samples (other, 0, other->n));
    assert_multiple (later, other, 2);
  }
  assert_device_multiple (app.scratch, 2);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_device_placement)
{
  GstBuffer *input = gst_cuda_ops_buffer_new (-1, GST_CUDA_OPS_PLACEMENT_DEVICE, N_BYTES, NULL);
  Rig *rig = adder_new ("");

  /* What the CPU saw or wrote before must not come back. */
  gst_buffer_memset (input, 0, 0, N_BYTES);
  copy_late (map_device (input, GST_MAP_WRITE), app.source, app.stream);
  fail_unless (gst_cuda_ops_buffer_unmap_device (input, GST_MAP_WRITE, app.stream, NULL));

  g_autoptr (GstBuffer) result = adder_double (rig, gst_buffer_ref (input));
  assert_multiple (result, app.samples, 2);
  assert_multiple (input, app.samples, 1);
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-uploaded"), 0);
  gst_buffer_unref (input);
  rig_finish (rig);
}
GST_END_TEST;

/* The element has not read the buffer yet when its next contents are queued. */
GST_START_TEST (test_writers_wait_for_readers)
{
  GstBuffer *input = gst_cuda_ops_buffer_new (-1, GST_CUDA_OPS_PLACEMENT_DEVICE, N_BYTES, NULL);
  Rig *rig = adder_new ("output-memory=device");
  gint64 deadline = test_deadline ();

  copy_late (map_device (input, GST_MAP_WRITE), app.source, app.stream);
  fail_unless (gst_cuda_ops_buffer_unmap_device (input, GST_MAP_WRITE, app.stream, NULL));
  g_autoptr (GstBuffer) result = adder_double (rig, gst_buffer_ref (input));
  while (!(gst_buffer_is_writable (input) && gst_buffer_is_all_memory_writable (input)) &&
      g_get_monotonic_time () < deadline)
    g_usleep (1000);

  CU (cuMemsetD8Async (map_device (input, GST_MAP_WRITE), 0, N_BYTES, app.stream));
  fail_unless (gst_cuda_ops_buffer_unmap_device (input, GST_MAP_WRITE, app.stream, NULL));
  CU (cuStreamSynchronize (app.stream));
  assert_multiple (result, app.samples, 2);
  gst_buffer_unref (input);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_device_writes_to_part_of_a_batch)
{
  const gsize size = N_BYTES / N_PARTS;
  Samples first = { app.samples->type, FALSE, app.samples->n / N_PARTS, app.samples->data };
  g_autoptr (Samples) second = samples_new (app.samples->type, first.n);
  Rig *batch = adder_new_with_batch (app.samples);
  g_autoptr (GstBuffer) kept = gst_buffer_ref (rig_wait_buffer (batch, 0));
  g_autoptr (GstBuffer) written = gst_buffer_ref (rig_wait_buffer (batch, 1));

  rig_finish (batch);
  CU (cuMemsetD8Async (map_device (written, GST_MAP_WRITE), 0, size / 2, app.stream));
  fail_unless (gst_cuda_ops_buffer_unmap_device (written, GST_MAP_WRITE, app.stream, NULL));

  memcpy (second->data + size / 2, app.samples->data + size + size / 2, size / 2);
  assert_multiple (written, second, 2);
  assert_multiple (kept, &first, 2);
}
GST_END_TEST;

/* As an application does to make nvcodec work in the context of the CUDA runtime. */
GST_START_TEST (test_primary_context_given_to_the_pipeline)
{
  void *library = dlopen ("libgstcuda-1.0.so.0", RTLD_NOW);
  gboolean (*load) (void) = library ? dlsym (library, "gst_cuda_load_library") : NULL;
  gpointer (*new_wrapped) (GstCudaOpsContext, int) =
      library ? dlsym (library, "gst_cuda_context_new_wrapped") : NULL;
  GstContext *(*new_context) (gpointer) =
      library ? dlsym (library, "gst_context_new_cuda_context") : NULL;
  GstCudaOpsContext primary;

  if (!load || !new_wrapped || !new_context || !load ()) {
    test_skip ("%s needs GStreamer's CUDA library", G_STRFUNC);
    return;
  }

  CU (cuCtxGetCurrent (&primary));
  g_autoptr (GstObject) wrapper = new_wrapped (primary, 0);
  g_autoptr (GstContext) context = new_context (wrapper);
  Rig *rig = rig_new ("cudaadd output-memory=device");

  gst_element_set_context (rig->pipeline, context);
  rig_add_feeds (rig, 2);
  rig_play (rig);
  feed_start (rig->feeds[0], NULL);
  feed_start (rig->feeds[1], NULL);
  g_autoptr (GstBuffer) result =
      adder_double (rig, buffer_new_samples (app.samples, 0, app.samples->n));
  assert_device_multiple (map_device (result, GST_MAP_READ), 2);
  fail_unless (gst_cuda_ops_buffer_unmap_device (result, GST_MAP_READ, app.stream, NULL));
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_host_placement_is_not_staged)
{
  GstBuffer *input = gst_cuda_ops_buffer_new (0, GST_CUDA_OPS_PLACEMENT_HOST, N_BYTES, NULL);
  Rig *rig = adder_new ("");

  fail_unless_equals_int (gst_buffer_fill (input, 0, app.samples->data, N_BYTES), N_BYTES);
  g_autoptr (GstBuffer) result = adder_double (rig, input);
  assert_multiple (result, app.samples, 2);
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-staged"), 0);
  rig_finish (rig);
}
GST_END_TEST;

void
assert_failed (gconstpointer result, GError **error, const gchar *word)
{
  fail_unless (result == NULL && *error != NULL);
  fail_unless (strcasestr ((*error)->message, word), "no '%s' in: %s", word, (*error)->message);
  g_clear_error (error);
}

static void
assert_not_wrapped (gint device, gpointer pointer, gsize size, const gchar *word)
{
  GError *error = NULL;
  gint n_notified = 0;

  assert_failed (
      gst_cuda_ops_buffer_new_wrapped (device, pointer, size, NULL, &n_notified, count, &error),
      &error, word);
  fail_unless_equals_int (n_notified, 0);
}

GST_START_TEST (test_bad_pointers)
{
  gpointer pinned;

  CU (cuMemHostAlloc (&pinned, N_BYTES, 0));
  assert_not_wrapped (-1, app.samples->data, N_BYTES, "host");
  assert_not_wrapped (-1, pinned, N_BYTES, "host");
  CU (cuMemFreeHost (pinned));

  assert_not_wrapped (-1, GSIZE_TO_POINTER (app.source + 4), N_BYTES, "80000");
  assert_not_wrapped (99, GSIZE_TO_POINTER (app.source), N_BYTES, "99");
  if (application_count_devices () > 1)
    assert_not_wrapped (1, GSIZE_TO_POINTER (app.source), N_BYTES, "device 0");
}
GST_END_TEST;

GST_START_TEST (test_bad_buffers)
{
  g_autoptr (GstBuffer) ordinary = buffer_new_samples (app.samples, 0, N_SAMPLES);
  g_autoptr (GstBuffer) shared = wrap (app.source, N_BYTES, app.stream, NULL);
  g_autoptr (GstBuffer) second_reference = gst_buffer_ref (shared);
  GError *error = NULL;

  assert_failed (gst_cuda_ops_buffer_map_device (ordinary, GST_MAP_READ, app.stream, &error),
      &error, "device");
  assert_failed (
      gst_cuda_ops_buffer_map_device (second_reference, GST_MAP_WRITE, app.stream, &error), &error,
      "writable");
  assert_failed (
      gst_cuda_ops_buffer_new (99, GST_CUDA_OPS_PLACEMENT_DEVICE, N_BYTES, &error), &error, "99");
  assert_failed (gst_cuda_ops_buffer_new (-1, GST_CUDA_OPS_PLACEMENT_DEVICE, G_MAXSIZE - 1, &error),
      &error, "");
}
GST_END_TEST;

GST_START_TEST (test_too_small_for_the_caps)
{
  Rig *rig = rig_new ("cudaadd min-inputs=1");
  Feed *feed = rig_add_feed (rig, "sink_0");

  rig_play (rig);
  feed_start (feed, "video/x-raw,format=GRAY8,width=400,height=400,framerate=1/1");
  feed_buffer (feed, buffer_stamp (wrap (app.source, N_BYTES, app.stream, NULL), 0, GST_SECOND));
  rig_expect_error (rig, "sink_0", "80000", "160000");
  rig_finish (rig);
}
GST_END_TEST;

void
add_library_tests (Suite *suite)
{
  TCase *test_case = test_case_new (suite, "library");

  tcase_add_checked_fixture (test_case, app_set_up, app_tear_down);
  tcase_add_loop_test (test_case, test_readers_wait_for_the_producer, 0, 2);
  tcase_add_test (test_case, test_the_cpu_waits_for_the_producer);
  tcase_add_test (test_case, test_notify_follows_the_last_read);
  tcase_add_test (test_case, test_the_consumer_waits_for_the_result);
  tcase_add_test (test_case, test_recycling_waits_for_the_consumer);
  tcase_add_test (test_case, test_device_placement);
  tcase_add_test (test_case, test_writers_wait_for_readers);
  tcase_add_test (test_case, test_device_writes_to_part_of_a_batch);
  tcase_add_test (test_case, test_primary_context_given_to_the_pipeline);
  tcase_add_test (test_case, test_host_placement_is_not_staged);
  tcase_add_test (test_case, test_bad_pointers);
  tcase_add_test (test_case, test_bad_buffers);
  tcase_add_test (test_case, test_too_small_for_the_caps);
}
