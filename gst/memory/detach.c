/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "detach.h"

#include "domain.h"

/* Returns whether @piece was lent. One that cannot be copied stays as it is. */
static gboolean
detach_piece (GstCudaOpsPiece *piece)
{
  GstMemory *copy;

  if (!piece->memory || !(piece->buffer->pool || gst_cuda_ops_domain_of (piece->memory)->borrowed))
    return FALSE;

  copy = gst_memory_copy (piece->memory, 0, -1);
  if (copy) {
    gst_buffer_unref (piece->buffer);
    piece->buffer = gst_buffer_new ();
    piece->memory = copy;
    gst_buffer_append_memory (piece->buffer, copy);
  }
  return TRUE;
}

void
gst_cuda_ops_frame_detach (GstCudaOpsFrame *self)
{
  GstBuffer *source = self ? self->source : NULL;

  if (!self)
    return;

  for (guint i = 0; self->items && i < self->items->len; i++)
    gst_cuda_ops_frame_detach (self->items->pdata[i]);
  for (guint i = 0; i < self->region.n_pieces; i++) {
    if (detach_piece (&self->region.pieces[i]))
      self->kept = FALSE;
  }

  if (source) {
    self->source = gst_buffer_new ();
    gst_buffer_copy_into (self->source, source, GST_BUFFER_COPY_METADATA, 0, -1);
    gst_buffer_unref (source);
  }
}
