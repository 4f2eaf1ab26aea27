/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "chunks.h"

#include "gst/compat.h"

void
gst_cuda_ops_chunks_init (GstCudaOpsChunks *self)
{
  *self = (GstCudaOpsChunks){ g_array_new (FALSE, FALSE, sizeof (GstCudaOpsChunk)) };
}

void
gst_cuda_ops_chunks_clear (GstCudaOpsChunks *self)
{
  gst_cuda_ops_chunks_drop (self, self->bytes);
  g_array_unref (self->list);
}

void
gst_cuda_ops_chunks_insert (GstCudaOpsChunks *self, gint position, GstCudaOpsChunk chunk)
{
  if (chunk.size == 0) {
    g_clear_pointer (&chunk.buffer, gst_buffer_unref);
    return;
  }
  g_array_insert_val (self->list, position < 0 ? self->list->len : (guint) position, chunk);
  self->bytes += chunk.size;
}

void
gst_cuda_ops_chunks_drop (GstCudaOpsChunks *self, gsize size)
{
  guint used = 0;

  self->bytes -= size;
  while (size > 0) {
    GstCudaOpsChunk *chunk = gst_cuda_ops_chunks_at (self, used);
    gsize taken = MIN (size, chunk->size);

    size -= taken;
    chunk->offset += taken;
    chunk->size -= taken;
    if (chunk->size == 0) {
      g_clear_pointer (&chunk->buffer, gst_buffer_unref);
      used++;
    }
  }
  if (used > 0)
    g_array_remove_range (self->list, 0, used);
}

/* The one format whose silence is not zero bytes. */
static void
append_unsigned_silence (GstCudaOpsRegion *region, gsize size)
{
  g_autoptr (GstBuffer) silence = gst_buffer_new_allocate (NULL, size, NULL);

  gst_buffer_memset (silence, 0, 0x80, size);
  gst_cuda_ops_region_append (region, silence, 0, size);
}

/* Each buffer of planar audio has planes of its own. A planar frame is just its bytes in order. */
static gboolean
has_planes (const GstCudaOpsLayout *layout)
{
  return layout->planar && layout->audio;
}

static void
append_plane (const GstCudaOpsChunks *self, const GstCudaOpsLayout *layout, guint plane, gsize size,
    GstCudaOpsRegion *region)
{
  guint n_planes = has_planes (layout) ? layout->channels : 1;

  for (guint i = 0; size > 0; i++) {
    const GstCudaOpsChunk *chunk = gst_cuda_ops_chunks_at (self, i);
    gsize taken = MIN (size, chunk->size);
    gsize start = chunk->offset / n_planes;

    if (has_planes (layout) && chunk->buffer)
      start += gst_cuda_ops_compat_audio_plane_offset (chunk->buffer, plane, n_planes);
    if (!chunk->buffer && layout->audio && layout->encoding.type == GST_CUDA_OPS_UINT8)
      append_unsigned_silence (region, taken / n_planes);
    else
      gst_cuda_ops_region_append (region, chunk->buffer, start, taken / n_planes);
    size -= taken;
  }
}

void
gst_cuda_ops_chunks_take (
    GstCudaOpsChunks *self, const GstCudaOpsLayout *layout, gsize size, GstCudaOpsRegion *region)
{
  for (guint i = 0; i < (has_planes (layout) ? layout->channels : 1); i++)
    append_plane (self, layout, i, size, region);
  gst_cuda_ops_chunks_drop (self, size);
}

guint
gst_cuda_ops_chunks_count_pooled (const GstCudaOpsChunks *self)
{
  guint count = 0;

  /* Those before the last copy are copies too. */
  for (guint i = self->list->len; i > 0; i--) {
    const GstBuffer *buffer = gst_cuda_ops_chunks_at (self, i - 1)->buffer;

    if (buffer && !buffer->pool)
      break;
    count += buffer != NULL;
  }
  return count;
}

void
gst_cuda_ops_chunks_detach (GstCudaOpsChunks *self)
{
  for (guint i = 0; i < self->list->len; i++) {
    GstCudaOpsChunk *chunk = gst_cuda_ops_chunks_at (self, i);

    chunk->buffer = gst_cuda_ops_buffer_detach (chunk->buffer);
  }
}

GstBuffer *
gst_cuda_ops_buffer_detach (GstBuffer *buffer)
{
  GstBuffer *copy = buffer && buffer->pool ? gst_buffer_copy_deep (buffer) : NULL;

  if (!copy)
    return buffer;
  gst_buffer_unref (buffer);
  return copy;
}
