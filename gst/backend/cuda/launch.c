/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "launch.h"

#define MAX_GRID_COLUMNS (1U << 22)
#define MAX_GRID_ROWS 65535

/* A warp then writes runs of 64 bytes, and reads runs of 8 pixels. */
#define TRANSPOSING_COLUMNS 4

/* A full grid asks for megabytes at once, and so uses PCIe first one way and then the other. With
 * only this much being read at a time, results go back while the inputs still come in. */
#define LINK_BYTES_IN_FLIGHT (144 * 1024)

GstCudaOpsFence *
gst_cuda_ops_queue_new_fence (const GstCudaOpsQueue *self, GError **error)
{
  GstCudaOpsFence *fence = gst_cuda_ops_fence_new (self->device, self->stream, error);

  if (fence)
    gst_cuda_ops_fence_note_follower (fence, self->stream);
  return fence;
}

static guint64
divide_up (guint64 value, guint divisor)
{
  return (value + divisor - 1) / divisor;
}

static guint
most_blocks (const GstCudaOpsQueue *queue, const GstCudaOpsLaunch *launch)
{
  /* A thread has no more than two reads under way. */
  const guint bytes = MIN (launch->host_bytes, 2 * GST_CUDA_OPS_VECTOR_BYTES);

  if (bytes == 0 || !queue->device->on_pcie)
    return G_MAXINT;
  return LINK_BYTES_IN_FLIGHT / GST_CUDA_OPS_BLOCK_THREADS / bytes;
}

gboolean
gst_cuda_ops_launch (const GstCudaOpsQueue *queue, const GstCudaOpsLaunch *launch, GError **error)
{
  const guint max_blocks = most_blocks (queue, launch);
  guint columns = launch->rows <= 1 ? GST_CUDA_OPS_BLOCK_THREADS
      : launch->transposes          ? TRANSPOSING_COLUMNS
                                    : GST_CUDA_OPS_WARP_THREADS;
  void *parameters[] = { launch->argument };
  guint rows, grid_x, grid_y;

  while (columns > 1 && columns / 2 >= launch->threads)
    columns /= 2;
  rows =
      MIN ((launch->block_threads ? launch->block_threads : GST_CUDA_OPS_BLOCK_THREADS) / columns,
          launch->rows);
  grid_x = MIN (divide_up (launch->threads, columns), MIN (max_blocks, MAX_GRID_COLUMNS));
  grid_y = MIN (divide_up (launch->rows, rows), MIN (max_blocks / grid_x, MAX_GRID_ROWS));

  queue->stats->launches++;
  return GST_CUDA_OPS_CALL (queue->device, error, cuLaunchKernel, launch->function, grid_x, grid_y,
      launch->layers, columns, rows, 1, 0, queue->stream, parameters, NULL);
}
