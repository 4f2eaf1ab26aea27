/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A CUDA runtime application whose own kernels feed and consume a pipeline. No sample visits the
 * host, and the application's stream is never waited for until the end.
 *
 *   nvcc cuda-interop.cu -o cuda-interop \
 *       $(pkg-config --cflags-only-I --libs-only-L --libs-only-l \
 *           gstreamer-cudaops-1.0 gstreamer-app-1.0) */

#include <cstdlib>
#include <cuda_runtime.h>
#include <gst/app/app.h>
#include <gst/cudaops/cudaops.h>

namespace {

constexpr int DEVICE = 0;
constexpr unsigned LENGTH = 1 << 20, THREADS = 256, BLOCKS = LENGTH / THREADS;
constexpr gsize SIZE = LENGTH * sizeof (float);
constexpr unsigned ROUNDS = 100, SIGNALS = 4;
constexpr float OFFSET = 0.5f;
constexpr int EXIT_SKIP = 77;

constexpr char DESCRIPTION[] =
    "cudaadd name=add backend=cuda output-memory=device ! appsink name=sum "
    "appsrc name=signal ! add.sink_0  appsrc name=offset ! add.sink_1";

__global__ void
write_ramp (float *values, float first)
{
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;

  values[i] = first + i;
}

__global__ void
count_wrong_sums (const float *sums, float first, unsigned *wrong)
{
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;

  if (sums[i] != first + 2 * i)
    atomicAdd (wrong, 1);
}

[[noreturn]] void
fail (const char *message)
{
  g_printerr ("%s\n", message);
  exit (EXIT_FAILURE);
}

void
check (cudaError_t status)
{
  if (status != cudaSuccess)
    fail (cudaGetErrorString (status));
}

void
check (const GError *error)
{
  if (error)
    fail (error->message);
}

[[noreturn]] void
fail_with_bus_error (GstElement *pipeline)
{
  GstMessage *message = gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);
  GError *error = nullptr;

  if (message)
    gst_message_parse_error (message, &error, nullptr);
  fail (error ? error->message : "The pipeline ended early");
}

/* Memory from cudaMalloc() that the application lends to the pipeline. */
struct Signal {
  float *values;
  GAsyncQueue *idle;
};

/* Runs on any thread, once the GPU has finished reading. */
void
return_signal (gpointer data)
{
  g_async_queue_push (static_cast<Signal *> (data)->idle, data);
}

GstBuffer *
produce_signal (GAsyncQueue *idle, unsigned round, cudaStream_t stream)
{
  auto *signal = static_cast<Signal *> (g_async_queue_pop (idle));
  GError *error = nullptr;

  write_ramp<<<BLOCKS, THREADS, 0, stream>>> (signal->values, round);
  GstBuffer *buffer = gst_cuda_ops_buffer_new_wrapped (
      DEVICE, signal->values, SIZE, stream, signal, return_signal, &error);
  check (error);
  return buffer;
}

/* The other way in: a buffer that the library allocates and a kernel fills. */
GstBuffer *
produce_offset (cudaStream_t stream)
{
  GError *error = nullptr;
  GstBuffer *buffer = gst_cuda_ops_buffer_new (DEVICE, GST_CUDA_OPS_PLACEMENT_DEVICE, SIZE, &error);
  check (error);

  gpointer values = gst_cuda_ops_buffer_map_device (buffer, GST_MAP_WRITE, stream, &error);
  check (error);
  write_ramp<<<BLOCKS, THREADS, 0, stream>>> (static_cast<float *> (values), OFFSET);
  gst_cuda_ops_buffer_unmap_device (buffer, GST_MAP_WRITE, stream, &error);
  check (error);
  return buffer;
}

void
consume_sum (GstBuffer *buffer, unsigned round, cudaStream_t stream, unsigned *wrong)
{
  GError *error = nullptr;

  if (gst_buffer_get_size (buffer) != SIZE)
    fail ("The result has the wrong size");
  gpointer sums = gst_cuda_ops_buffer_map_device (buffer, GST_MAP_READ, stream, &error);
  check (error);
  count_wrong_sums<<<BLOCKS, THREADS, 0, stream>>> (
      static_cast<const float *> (sums), round + OFFSET, wrong);
  gst_cuda_ops_buffer_unmap_device (buffer, GST_MAP_READ, stream, &error);
  check (error);
}

void
push (GstElement *pipeline, const char *name, GstBuffer *buffer)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), name);

  gst_app_src_push_buffer (GST_APP_SRC (source), buffer);
}

/* Returns how many sums were wrong. */
unsigned
run_rounds (GstElement *pipeline, GAsyncQueue *idle, cudaStream_t stream)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sum");
  g_autoptr (GstBuffer) offset = produce_offset (stream);
  unsigned *device_wrong, wrong;

  check (cudaMalloc (&device_wrong, sizeof wrong));
  check (cudaMemsetAsync (device_wrong, 0, sizeof wrong, stream));
  for (unsigned round = 0; round < ROUNDS; round++) {
    push (pipeline, "signal", produce_signal (idle, round, stream));
    push (pipeline, "offset", gst_buffer_ref (offset));

    g_autoptr (GstSample) sample = gst_app_sink_pull_sample (GST_APP_SINK (sink));
    if (!sample)
      fail_with_bus_error (pipeline);
    consume_sum (gst_sample_get_buffer (sample), round, stream, device_wrong);
  }
  check (cudaGetLastError ());
  check (cudaStreamSynchronize (stream));
  check (cudaMemcpy (&wrong, device_wrong, sizeof wrong, cudaMemcpyDeviceToHost));
  check (cudaFree (device_wrong));
  return wrong;
}

guint64
count_host_bytes (GstElement *pipeline)
{
  g_autoptr (GstElement) add = gst_bin_get_by_name (GST_BIN (pipeline), "add");
  g_autoptr (GstStructure) stats = nullptr;
  guint64 staged, uploaded, downloaded;

  g_object_get (add, "stats", &stats, nullptr);
  if (!gst_structure_get (stats, "bytes-staged", G_TYPE_UINT64, &staged, "bytes-uploaded",
          G_TYPE_UINT64, &uploaded, "bytes-downloaded", G_TYPE_UINT64, &downloaded, nullptr))
    fail ("The statistics lack a field");
  return staged + uploaded + downloaded;
}

} // namespace

static int
run ()
{
  cudaError_t status = cudaSetDevice (DEVICE);
  if (status != cudaSuccess) {
    g_print ("Skipped, as there is no GPU: %s\n", cudaGetErrorString (status));
    return EXIT_SKIP;
  }

  g_autoptr (GError) error = nullptr;
  g_autoptr (GstElement) pipeline = gst_parse_launch (DESCRIPTION, &error);
  g_autoptr (GAsyncQueue) idle = g_async_queue_new ();
  Signal signals[SIGNALS];
  cudaStream_t stream;

  check (error);
  check (cudaStreamCreateWithFlags (&stream, cudaStreamNonBlocking));
  for (Signal &signal : signals) {
    check (cudaMalloc (&signal.values, SIZE));
    signal.idle = idle;
    return_signal (&signal);
  }

  if (gst_element_set_state (pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    fail_with_bus_error (pipeline);
  unsigned wrong = run_rounds (pipeline, idle, stream);
  guint64 host_bytes = count_host_bytes (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  for (unsigned i = 0; i < SIGNALS; i++)
    check (cudaFree (static_cast<Signal *> (g_async_queue_pop (idle))->values));
  check (cudaStreamDestroy (stream));

  bool passed = wrong == 0 && host_bytes == 0;
  g_print ("%s: %u wrong sums in %u buffers, %" G_GUINT64_FORMAT " bytes through the host\n",
      passed ? "Pass" : "Errors", wrong, ROUNDS, host_bytes);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* One of GStreamer's threads may be the last to hold the pipeline: gst_deinit() waits for it. */
int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);

  int status = run ();

  gst_deinit ();
  return status;
}
