/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* DLPack tensors in device memory, for an application that has a stream of its own. Shapes and
 * tensors on the host are tested from Python. */

#include "gst/memory/dlpack/abi.h"
#include "library.h"

#define TENSOR_CAPS "other/tensors,format=static,num_tensors=1,types=float32,dimensions=4:100:50:1"

static gint64 shape[] = { 1, 50, 100, 4 };

/* Takes @buffer. */
static GstSample *
sample_around (GstBuffer *buffer, const gchar *caps_text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_text);
  GstSample *sample = gst_sample_new (buffer, caps, NULL, NULL);

  gst_buffer_unref (buffer);
  return sample;
}

static GstSample *
doubled (Rig *rig, GstBuffer *input)
{
  return sample_around (adder_double (rig, input), TENSOR_CAPS);
}

static GstCudaOpsDlManaged *
to_tensor (GstSample *sample, GstCudaOpsTensorFlags flags)
{
  g_autoptr (GError) error = NULL;
  GstCudaOpsDlManaged *managed = gst_cuda_ops_sample_to_dlpack (sample, flags, app.stream, &error);

  g_assert_no_error (error);
  return managed;
}

static GstCudaOpsAddress
address_of (const GstCudaOpsDlManaged *managed)
{
  fail_unless_equals_int (managed->tensor.device.type, 2);
  fail_unless_equals_int (managed->tensor.device.id, 0);
  return GPOINTER_TO_SIZE (managed->tensor.data) + managed->tensor.byte_offset;
}

static gboolean
is_copy (const GstCudaOpsDlManaged *managed)
{
  return (managed->flags & 2) != 0;
}

static void
count_deletion (GstCudaOpsDlManaged *managed)
{
  g_atomic_int_inc ((gint *) managed->context);
}

static GstCudaOpsDlManaged
tensor_at (GstCudaOpsAddress address, gint *n_deleted)
{
  return (GstCudaOpsDlManaged){ 1, 0, n_deleted, count_deletion, 0,
    { GSIZE_TO_POINTER (address), { 2, 0 }, 4, { 2, 32, 1 }, shape } };
}

GST_START_TEST (test_there_and_back)
{
  static const gint64 strides[] = { 20000, 400, 4, 1 };
  Rig *rig = adder_new ("output-memory=device");
  gint n_deleted = 0;
  GstCudaOpsDlManaged input = tensor_at (app.scratch, &n_deleted);
  g_autoptr (GstCaps) expected = gst_caps_from_string (TENSOR_CAPS ",framerate=0/1");
  g_autoptr (GstCaps) caps = NULL;

  copy_late (app.scratch, app.source, app.stream);
  GstSample *sample =
      doubled (rig, gst_cuda_ops_buffer_new_from_dlpack (-1, &input, app.stream, &caps, NULL));
  GstCudaOpsDlManaged *output = to_tensor (sample, GST_CUDA_OPS_TENSOR_NO_COPY);
  gst_sample_unref (sample);

  fail_unless (gst_caps_is_equal (caps, expected));
  fail_unless (output->major == 1 && output->flags == 0 && output->tensor.rank == 4);
  fail_unless (memcmp (output->tensor.shape, shape, sizeof shape) == 0);
  fail_unless (memcmp (output->tensor.strides, strides, sizeof strides) == 0);
  fail_unless (memcmp (&output->tensor.type, &input.tensor.type, sizeof input.tensor.type) == 0);
  assert_device_multiple (address_of (output), 2);
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-uploaded"), 0);
  fail_unless_equals_uint64 (rig_stat (rig, "bytes-downloaded"), 0);

  /* It outlives its pipeline. */
  rig_finish (rig);
  fail_unless_equals_int (n_deleted, 1);
  assert_device_multiple (address_of (output), 2);
  output->deleter (output);
}
GST_END_TEST;

/* On a GPU that never finishes, any wait would hang or run the kernel. */
GST_START_TEST (test_the_host_does_not_wait)
{
  const Standin *standin = standin_get ();
  Rig *rig = adder_new ("output-memory=device");
  gint n_deleted = 0;
  GstCudaOpsDlManaged input = tensor_at (app.source, &n_deleted);

  standin->hold (TRUE);
  GstSample *sample =
      doubled (rig, gst_cuda_ops_buffer_new_from_dlpack (-1, &input, app.stream, NULL, NULL));
  GstCudaOpsDlManaged *output = to_tensor (sample, __i__ ? GST_CUDA_OPS_TENSOR_COPY : 0);
  gst_sample_unref (sample);
  copy_late (app.scratch, address_of (output), app.stream);
  output->deleter (output);
  guint pending = standin->pending_launches ();
  gint n_early = g_atomic_int_get (&n_deleted);
  standin->hold (FALSE);

  fail_unless_equals_int (pending, 1);
  fail_unless_equals_int (n_early, 0);
  assert_device_multiple (app.scratch, 2);
  rig_finish (rig);
}
GST_END_TEST;

static void
churn (Rig *rig)
{
  g_autoptr (Samples) other = samples_new_random (TYPE_FLOAT32, N_SAMPLES, 2);

  for (guint i = 0; i < 8; i++) {
    g_autoptr (GstBuffer) later = adder_double (rig, buffer_new_samples (other, 0, other->n));
    assert_multiple (later, other, 2);
  }
}

static GstCudaOpsDlManaged *
doubled_tensor (Rig *rig, GstCudaOpsTensorFlags flags)
{
  g_autoptr (GstSample) sample = doubled (rig, buffer_new_samples (app.samples, 0, N_SAMPLES));

  return to_tensor (sample, flags);
}

GST_START_TEST (test_reuse_waits_for_the_consumer)
{
  static const GstCudaOpsTensorFlags flags[] = { 0, GST_CUDA_OPS_TENSOR_READ_ONLY,
    GST_CUDA_OPS_TENSOR_COPY };
  Rig *rig = adder_new ("output-memory=device");
  GstCudaOpsDlManaged *tensor = doubled_tensor (rig, flags[__i__]);

  copy_late (app.scratch, address_of (tensor), app.stream);
  tensor->deleter (tensor);
  churn (rig);
  assert_device_multiple (app.scratch, 2);
  rig_finish (rig);
}
GST_END_TEST;

/* A tee gives both branches one buffer, or after make_writable() one memory. */
GST_START_TEST (test_writes_stay_in_their_branch)
{
  Rig *rig = adder_new ("output-memory=device");
  g_autoptr (GstSample) sample = doubled (rig, buffer_new_samples (app.samples, 0, N_SAMPLES));
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  g_autoptr (GstBuffer) other = __i__ ? gst_buffer_copy (buffer) : gst_buffer_ref (buffer);
  GstCudaOpsDlManaged *reader = to_tensor (sample, GST_CUDA_OPS_TENSOR_READ_ONLY);
  GstCudaOpsDlManaged *writer = to_tensor (sample, 0);
  GError *error = NULL;

  fail_unless (reader->flags == 1 && is_copy (writer));
  assert_device_multiple (address_of (writer), 2);
  CU (cuMemsetD8Async (address_of (writer), 0, N_BYTES, app.stream));
  assert_device_multiple (address_of (reader), 2);
  writer->deleter (writer);
  reader->deleter (reader);
  assert_multiple (other, app.samples, 2);
  assert_failed (
      gst_cuda_ops_sample_to_dlpack (sample, GST_CUDA_OPS_TENSOR_NO_COPY, app.stream, &error),
      &error, "tee");
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_writes_reach_an_unshared_sample)
{
  Rig *rig = adder_new ("output-memory=device");
  g_autoptr (GstSample) sample = doubled (rig, buffer_new_samples (app.samples, 0, N_SAMPLES));

  assert_multiple (gst_sample_get_buffer (sample), app.samples, 2);
  GstCudaOpsDlManaged *tensor = to_tensor (sample, 0);
  copy_late (address_of (tensor), app.source, app.stream);
  tensor->deleter (tensor);
  assert_multiple (gst_sample_get_buffer (sample), app.samples, 1);
  rig_finish (rig);
}
GST_END_TEST;

GST_START_TEST (test_download)
{
  Rig *rig = adder_new ("output-memory=device");
  GstCudaOpsDlManaged *tensor = doubled_tensor (rig, GST_CUDA_OPS_TENSOR_HOST);
  g_autoptr (GstBuffer) values = buffer_new_copy (tensor->tensor.data, N_BYTES);

  fail_unless (tensor->tensor.device.type == 1 && is_copy (tensor));
  assert_multiple (values, app.samples, 2);
  tensor->deleter (tensor);
  rig_finish (rig);
}
GST_END_TEST;

/* The capture begins before a tensor is deleted, or while another thread deletes it. */
GST_START_TEST (test_a_stream_that_is_being_captured)
{
  const Standin *standin = standin_get ();
  Rig *rig = adder_new ("output-memory=device");
  g_autoptr (GstSample) sample = doubled (rig, buffer_new_samples (app.samples, 0, N_SAMPLES));
  GstCudaOpsDlManaged *tensor = doubled_tensor (rig, 0), input = tensor_at (app.source, NULL);
  GError *error = NULL;

  copy_late (app.scratch, address_of (tensor), app.stream);
  standin->capture (app.stream, __i__ ? "cuEventRecord" : NULL);
  tensor->deleter (tensor);
  assert_failed (gst_cuda_ops_sample_to_dlpack (sample, 0, app.stream, &error), &error, "graph");
  assert_failed (
      gst_cuda_ops_buffer_new_from_dlpack (-1, &input, app.stream, NULL, &error), &error, "graph");
  assert_failed (gst_cuda_ops_buffer_map_device (
                     gst_sample_get_buffer (sample), GST_MAP_READ, app.stream, &error),
      &error, "graph");
  churn (rig);
  standin->capture (NULL, NULL);
  fail_unless_equals_int (standin->misuses (), 0);
  assert_device_multiple (app.scratch, 2);

  /* The next deletion catches up, or else the stand-in reports a leak. */
  tensor = to_tensor (sample, 0);
  tensor->deleter (tensor);
  rig_finish (rig);
}
GST_END_TEST;

static void
assert_not_imported (gint device_id, GstCudaOpsDlManaged tensor, const gchar *word)
{
  GError *error = NULL;
  gint n_deleted = 0;

  tensor.context = &n_deleted;
  assert_failed (
      gst_cuda_ops_buffer_new_from_dlpack (device_id, &tensor, NULL, NULL, &error), &error, word);
  fail_unless_equals_int (n_deleted, 0);
}

#define ASSERT_REFUSED_WITH(field, value, word) \
  G_STMT_START \
  { \
    GstCudaOpsDlManaged changed = tensor_at (app.source, NULL); \
    changed.field = (value); \
    assert_not_imported (-1, changed, word); \
  } \
  G_STMT_END

GST_START_TEST (test_bad_tensors)
{
  gint64 transposed[] = { 20000, 1, 50, 5000 }, empty[] = { 1, 0, 100, 4 };
  gint64 huge[] = { G_MAXINT64, G_MAXINT64, 2, 2 };

  ASSERT_REFUSED_WITH (major, 2, "DLPack 2");
  ASSERT_REFUSED_WITH (tensor.strides, transposed, "dense");
  ASSERT_REFUSED_WITH (tensor.shape, empty, "empty");
  ASSERT_REFUSED_WITH (tensor.shape, huge, "64 GiB");
  ASSERT_REFUSED_WITH (tensor.rank, 17, "17 dimensions");
  ASSERT_REFUSED_WITH (tensor.type.code, 4, "bfloat");
  ASSERT_REFUSED_WITH (tensor.type.lanes, 4, "vector");
  ASSERT_REFUSED_WITH (tensor.device.type, 10, "type 10");
  ASSERT_REFUSED_WITH (tensor.data, app.samples->data, "host pointer");
  if (application_count_devices () > 1)
    assert_not_imported (1, tensor_at (app.source, NULL), "device 0");
}
GST_END_TEST;

/* The input of 200 x 100 RGBA pixels has the bytes of the samples. */
#define RGBA_CAPS "video/x-raw,format=RGBA,width=200,height=100,framerate=1/1"
#define CUDA_MEMORY "video/x-raw(memory:CUDAMemory)"

static const struct {
  const gchar *pipeline;
  gboolean own_context; /* nvcodec has made its own before our element starts */
} routes[] = {
  { "cudaupload name=up ! " CUDA_MEMORY, TRUE },
  { "cudaupload name=up ! cudaadd min-inputs=1 ! " CUDA_MEMORY, FALSE },
  { "cudaupload name=up ! cudaadd min-inputs=1 ! " CUDA_MEMORY, TRUE },
  { "cudaupload name=up ! cudaadd min-inputs=1 output-memory=device ! video/x-raw", FALSE },
  { "cudaupload name=up ! cudaadd min-inputs=1 output-memory=device ! video/x-raw", TRUE },
};

static GstSample *
run_route (guint index)
{
  Rig *rig = rig_new ("%s ! fakesink name=out enable-last-sample=false", routes[index].pipeline);
  Feed *feed = rig_add_feed (rig, "up.sink");
  GstBuffer *input = buffer_stamp (buffer_new_samples (app.samples, 0, N_SAMPLES), 0, GST_SECOND);

  if (routes[index].own_context)
    gst_element_set_state (rig_get (rig, "up"), GST_STATE_PAUSED);
  rig_play (rig);
  feed_start (feed, RGBA_CAPS);
  feed_buffer (feed, input);
  feed_eos (feed);
  rig_wait_eos (rig);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->sink->sinkpads->data);
  GstSample *sample = gst_sample_new (rig_wait_buffer (rig, 0), caps, NULL, NULL);
  rig_finish (rig);
  return sample;
}

GST_START_TEST (test_results_beside_nvcodec_reach_the_primary_context)
{
  GstCudaOpsContext primary, context;

  if (!HAVE_GST_CUDA) {
    test_skip ("%s needs GStreamer's CUDA library", G_STRFUNC);
    return;
  }
  SKIP_WITHOUT_ELEMENTS ("cudaupload");

  GstSample *sample = run_route (__i__);
  GstCudaOpsDlManaged *tensor = to_tensor (sample, 0);
  const gint64 *strides = tensor->tensor.strides;
  gst_sample_unref (sample);

  CU (cuCtxGetCurrent (&primary));
  CU (cuPointerGetAttribute (&context, STANDIN_CU_POINTER_ATTRIBUTE_CONTEXT, address_of (tensor)));
  fail_unless (context == primary);
  fail_unless_equals_int (is_copy (tensor), routes[__i__].own_context);
  fail_unless (tensor->tensor.rank == 3 && strides[1] == 4 && strides[2] == 1);

  g_autofree guint8 *rows =
      application_download (address_of (tensor), 99 * strides[0] + 800, app.stream);
  for (gsize y = 0; y < 100; y++)
    fail_unless (memcmp (rows + y * strides[0], app.samples->data + y * 800, 800) == 0);
  tensor->deleter (tensor);
}
GST_END_TEST;

void
add_dlpack_tests (Suite *suite)
{
  TCase *test_case = test_case_new (suite, "dlpack");

  tcase_add_checked_fixture (test_case, app_set_up, app_tear_down);
  tcase_add_test (test_case, test_there_and_back);
  tcase_add_loop_test (test_case, test_reuse_waits_for_the_consumer, 0, 3);
  tcase_add_loop_test (test_case, test_writes_stay_in_their_branch, 0, 2);
  tcase_add_test (test_case, test_writes_reach_an_unshared_sample);
  tcase_add_test (test_case, test_download);
  tcase_add_test (test_case, test_bad_tensors);
  tcase_add_loop_test (
      test_case, test_results_beside_nvcodec_reach_the_primary_context, 0, G_N_ELEMENTS (routes));
  if (standin_get ()) {
    tcase_add_loop_test (test_case, test_the_host_does_not_wait, 0, 2);
    tcase_add_loop_test (test_case, test_a_stream_that_is_being_captured, 0, 2);
  }
}
