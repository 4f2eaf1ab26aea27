/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import.h"

#include <string.h>

#include "surface.h"

/* What JetPack 4's elements hold unless they are asked for NvBufSurface. */
#define OPAQUE_BUFFER_BYTES 1008

/* The places of what is needed in DeepStream's NvDsMeta, NvDsBatchMeta and NvDsFrameMeta. */
#define META_API_NAME "NvDsMetaAPI"
#define META_DATA(meta) G_STRUCT_MEMBER (gpointer, meta, 16)
#define META_IS_BATCH(meta) (G_STRUCT_MEMBER (gint, meta, 32) == 4097)
#define BATCH_FRAMES(batch) G_STRUCT_MEMBER (GList *, batch, 96)
#define FRAME_SLOT(frame) G_STRUCT_MEMBER (guint, frame, 44)
#define FRAME_SOURCE(frame) G_STRUCT_MEMBER (guint, frame, 72)
#define FRAME_VIEW(frame) G_STRUCT_MEMBER (guint, frame, 92)

static const GstCudaOpsNvBufAbi *
refuse_size (gsize size, GError **error)
{
  if (size == OPAQUE_BUFFER_BYTES) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "got JetPack 4's opaque kind of NVMM. Set bufapi-version=true on the camera or decoder, or "
        "put `nvvidconv ! video/x-raw` in front of it.");
  } else {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "got a buffer of %" G_GSIZE_FORMAT " bytes as memory:NVMM, but an NvBufSurface has 64 or "
        "72. Correct the caps, or put `nvvidconv ! video/x-raw` in front of it.",
        size);
  }
  return NULL;
}

/* Copies the descriptor out of @buffer. Its list of frames lasts as long as that. */
static const GstCudaOpsNvBufAbi *
read_descriptor (GstBuffer *buffer, GstCudaOpsNvBufSurface *batch, GError **error)
{
  gsize size = gst_buffer_get_size (buffer);
  const GstCudaOpsNvBufAbi *abi = gst_cuda_ops_nvbuf_abi_for_size (size);

  *batch = (GstCudaOpsNvBufSurface){ 0 };
  if (!abi || gst_buffer_extract (buffer, 0, batch, size) != size)
    return refuse_size (size, error);

  if (!batch->list || batch->batch_size == 0 || batch->batch_size > GST_CUDA_OPS_MAX_BATCH ||
      batch->n_filled > batch->batch_size || batch->mem_type >= GST_NVBUF_N_MEM_TYPES) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "got NVMM of memory type %u with %u of %u frames at %p, which is no batch of up to %d. "
        "Check the element that made it and its batch-size, or put nvvidconv in front of it.",
        batch->mem_type, batch->n_filled, batch->batch_size, batch->list, GST_CUDA_OPS_MAX_BATCH);
    return NULL;
  }
  return abi;
}

gsize
gst_cuda_ops_nvmm_weigh (GstBuffer *buffer)
{
  GstCudaOpsNvBufSurface batch;

  if (!read_descriptor (buffer, &batch, NULL))
    return gst_buffer_get_size (buffer);
  return (gsize) ((const GstCudaOpsNvBufParams *) batch.list)->data_size * MAX (batch.n_filled, 1);
}

static gpointer
find_batch_meta (GstBuffer *buffer)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (buffer, &state))) {
    if (strcmp (g_type_name (meta->info->api), META_API_NAME) == 0 && META_IS_BATCH (meta))
      return META_DATA (meta);
  }
  return NULL;
}

/* A slot is no camera: the muxer fills them as frames arrive. The views that a dewarper makes of
 * one camera each count as a source. */
static void
name_sources (GPtrArray *items, gpointer batch_meta)
{
  for (GList *link = BATCH_FRAMES (batch_meta); link; link = link->next) {
    if (FRAME_SLOT (link->data) < items->len) {
      GstCudaOpsFrame *item = items->pdata[FRAME_SLOT (link->data)];

      item->source_id = (guint64) FRAME_VIEW (link->data) << 32 | FRAME_SOURCE (link->data);
    }
  }
}

static gboolean
fill_from_slot (GstCudaOpsFrame *frame, GstBuffer *buffer, const GstCudaOpsNvBufSurface *batch,
    const GstCudaOpsNvBufAbi *abi, guint slot, GError **error)
{
  GstMemory *surface =
      gst_cuda_ops_surface_new (batch, abi, slot, &frame->layout, GST_MINI_OBJECT (buffer), error);

  if (surface)
    gst_cuda_ops_region_set (&frame->region, surface);
  return surface != NULL;
}

gboolean
gst_cuda_ops_nvmm_fill_frame (GstCudaOpsFrame *frame, GstBuffer *buffer, GError **error)
{
  GstCudaOpsNvBufSurface batch;
  const GstCudaOpsNvBufAbi *abi = read_descriptor (buffer, &batch, error);
  gpointer batch_meta = find_batch_meta (buffer);

  if (!abi)
    return FALSE;
  /* Outside DeepStream, not every element counts its one frame. */
  if (batch.batch_size == 1 && !batch_meta)
    return fill_from_slot (frame, buffer, &batch, abi, 0, error);

  gst_cuda_ops_frame_make_batch (frame, batch.batch_size);
  for (guint i = 0; i < batch.n_filled; i++) {
    if (!fill_from_slot (gst_cuda_ops_frame_add_item (frame, i), buffer, &batch, abi, i, error))
      return FALSE;
  }
  if (batch_meta)
    name_sources (frame->items, batch_meta);
  return TRUE;
}
