/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "taps.h"

#include <string.h>

#include "source.h"

#define AXES GST_CUDA_OPS_WEIGHED_AXES
#define CROPS GST_CUDA_OPS_WEIGHED_CROPS
#define LANES GST_CUDA_OPS_TAP_LANES

G_STATIC_ASSERT (sizeof (GstCudaOpsWeighingArguments) <= GST_CUDA_OPS_MAX_ARGUMENT_BYTES);

static const gchar weighing_source[] =
    "#include \"weighing.cuh\"\n\nextern \"C\" __global__ void " GST_CUDA_OPS_KERNEL_NAME
    " (const GstCudaOpsWeighingArguments arguments)\n{\n  cudaops::weigh_crops (arguments);\n}\n";

static gboolean
upload (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue, const GstCudaOpsTaps *taps,
    gsize count, GError **error)
{
  g_autofree guint8 *bytes = NULL;
  gsize size = 0, offset = 0;

  for (gsize i = 0; i < count; i++)
    size += taps[i].size;
  if (!gst_cuda_ops_scratch_reserve (&self->memory, queue, size, error))
    return FALSE;

  bytes = g_malloc (size);
  self->tables = g_new (GstCudaOpsKernelTaps, count);
  for (gsize i = 0; i < count; offset += taps[i++].size) {
    memcpy (bytes + offset, taps[i].spans, taps[i].size);
    self->tables[i] =
        (GstCudaOpsKernelTaps){ self->memory.address + offset, taps[i].n_spans, taps[i].n_slots };
  }
  return GST_CUDA_OPS_CALL (queue->device, error, cuMemcpyHtoDAsync_v2, self->memory.address, bytes,
             size, queue->stream) &&
      GST_CUDA_OPS_CALL (queue->device, error, cuStreamSynchronize, queue->stream);
}

gboolean
gst_cuda_ops_device_taps_load (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, GError **error)
{
  if (gst_cuda_ops_stage_taps_follow_crops (stage))
    return gst_cuda_ops_compiled_load (&self->weighing, queue, weighing_source, error);
  return stage->n_taps == 0 || upload (self, queue, stage->taps, stage->n_taps, error);
}

/* Enough bytes for the table that takes the place of @whole for @crop. */
static gsize
room_for (const GstCudaOpsTaps *whole, const GstCudaOpsCropItem *crop)
{
  const GstCudaOpsResizeAxis axis = gst_cuda_ops_axis_for_crop (whole->axis, &crop->extents);
  const gdouble reach = gst_cuda_ops_filter_radius (axis.filter) * gst_cuda_ops_axis_width (&axis);
  /* One more for its far end, one for rounding, and the zeros that it starts with. */
  const gsize longest = (gsize) MIN (2 * reach + 2, axis.size) + LANES - 1;

  return whole->n_spans *
      (sizeof (GstCudaOpsSpan) +
          GST_ROUND_UP_N (longest, LANES) * gst_cuda_ops_samples[whole->type].size);
}

static gboolean
place_tables (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, GError **error)
{
  const gsize count = (gsize) job->n_crops * stage->n_taps;
  gsize size = 0;

  self->tables = g_renew (GstCudaOpsKernelTaps, self->tables, count);
  for (gsize i = 0; i < count; i++) {
    const GstCudaOpsTaps *whole = &stage->taps[i % stage->n_taps];

    self->tables[i] = (GstCudaOpsKernelTaps){ size, whole->n_spans, whole->n_spans };
    size += room_for (whole, &job->crops[i / stage->n_taps]);
  }
  /* With room to spare, since every job needs another size. */
  if (!gst_cuda_ops_scratch_reserve (
          &self->memory, queue, (gsize) 1 << g_bit_storage (size), error))
    return FALSE;
  for (gsize i = 0; i < count; i++)
    self->tables[i].address += self->memory.address;
  return TRUE;
}

/* As many as one launch takes, from the table @first of the crop @item on. */
static gboolean
fill_tables (const GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, guint item, guint first, GError **error)
{
  GstCudaOpsWeighingArguments arguments = { .n_axes = MIN (stage->n_taps - first, AXES) };
  GstCudaOpsLaunch launch = { self->weighing.function, &arguments, .rows = arguments.n_axes,
    .layers = MIN (job->n_crops - item, CROPS) };

  for (guint i = 0; i < arguments.n_axes; i++) {
    arguments.axes[i] = stage->taps[first + i].axis;
    arguments.wide[i] = stage->taps[first + i].type == GST_CUDA_OPS_FLOAT64;
    launch.threads = MAX (launch.threads, stage->taps[first + i].n_spans);
  }
  for (guint layer = 0; layer < launch.layers; layer++) {
    const GstCudaOpsKernelTaps *tables = self->tables + (gsize) (item + layer) * stage->n_taps;

    arguments.crops[layer] = job->crops[item + layer].extents;
    for (guint i = 0; i < arguments.n_axes; i++)
      arguments.tables[layer][i] = tables[first + i].address;
  }
  return gst_cuda_ops_launch (queue, &launch, error);
}

gboolean
gst_cuda_ops_device_taps_follow (GstCudaOpsDeviceTaps *self, const GstCudaOpsQueue *queue,
    const GstCudaOpsStage *stage, const GstCudaOpsJob *job, GError **error)
{
  gboolean ok;

  if (job->n_crops == 0 || !gst_cuda_ops_stage_taps_follow_crops (stage))
    return TRUE;
  ok = place_tables (self, queue, stage, job, error);
  for (guint item = 0; item < job->n_crops; item += CROPS) {
    for (guint first = 0; ok && first < stage->n_taps; first += AXES)
      ok = fill_tables (self, queue, stage, job, item, first, error);
  }
  return ok;
}

void
gst_cuda_ops_device_taps_clear (GstCudaOpsDeviceTaps *self)
{
  gst_cuda_ops_compiled_clear (&self->weighing);
  gst_cuda_ops_scratch_clear (&self->memory);
  g_clear_pointer (&self->tables, g_free);
}
