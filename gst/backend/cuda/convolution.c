/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "convolution.h"

#include "source.h"

/* Longer rows gain nothing on an H200, and take longer to compile. */
#define BLOCK_THREADS 128
#define MAX_ROW_BYTES 128
#define MAX_RESULTS 8
#define MAX_CHUNK_TAPS 256

static const GstCudaOpsView *
signal_of (const GstCudaOpsStage *stage)
{
  return &stage->views[GST_CUDA_OPS_CONVOLUTION_SIGNAL];
}

static guint
longest_row (const GstCudaOpsStage *stage)
{
  return MAX_ROW_BYTES / gst_cuda_ops_encoding_size (&signal_of (stage)->encoding);
}

/* Of a thread. */
static guint
count_results (const GstCudaOpsStage *stage)
{
  guint results = MAX_RESULTS;

  while (results > 1 && results * signal_of (stage)->decimation > longest_row (stage))
    results /= 2;
  return results;
}

gchar *
gst_cuda_ops_print_convolution (const GstCudaOpsStage *stage)
{
  const GstCudaOpsConvolution *filter = &stage->convolution;
  const GstCudaOpsView *signal = signal_of (stage);
  const guint chunk =
      signal->decimation > longest_row (stage) ? longest_row (stage) : MAX_CHUNK_TAPS;

  return g_strdup_printf (
      "#include \"convolution.cuh\"\n\nstruct Filter {\n  typedef %s W;\n"
      "  enum { THREADS = %u, TAPS = %u, DECIMATION = %u, RESULTS = %u, CHUNK = %u,\n"
      "    CHANNELS = %u, STEP = %u, SIGNAL_PITCH = %u, TAPS_PITCH = %u };\n};\n\n"
      "extern \"C\" __global__ void __launch_bounds__ (Filter::THREADS, 8)"
      " " GST_CUDA_OPS_KERNEL_NAME " (const GstCudaOpsConvolutionArguments arguments)\n"
      "{\n  cudaops::convolve<Filter> (arguments);\n}\n",
      signal->encoding.type == GST_CUDA_OPS_FLOAT64 ? "double" : "float", BLOCK_THREADS,
      filter->n_taps, signal->decimation, count_results (stage), MIN (chunk, filter->n_taps),
      filter->channels, signal->step, filter->signal_pitch, filter->taps_pitch);
}

gboolean
gst_cuda_ops_launch_convolution (const GstCudaOpsQueue *queue, GstCudaOpsFunction function,
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, const GstCudaOpsStorage *storages,
    GError **error)
{
  GstCudaOpsConvolutionArguments arguments = gst_cuda_ops_convolution_bind (stage, job, storages);
  const guint runs = (arguments.length - 1) / count_results (stage) / BLOCK_THREADS + 1;

  queue->stats->launches++;
  return GST_CUDA_OPS_CALL (queue->device, error, cuLaunchKernel, function,
      runs * stage->convolution.channels, 1, 1, BLOCK_THREADS, 1, 1, 0, queue->stream,
      (gpointer[]){ &arguments }, NULL);
}
