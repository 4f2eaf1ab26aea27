/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "frame.h"

GstCudaOpsFrame *
gst_cuda_ops_frame_new (const GstCudaOpsLayout *layout)
{
  static gint count;
  GstCudaOpsFrame *self = g_new (GstCudaOpsFrame, 1);

  *self = (GstCudaOpsFrame){ .ref_count = 1, .time = GST_CLOCK_STIME_NONE };
  self->serial = g_atomic_int_add (&count, 1);
  self->layout = *layout;
  return self;
}

GstCudaOpsFrame *
gst_cuda_ops_frame_ref (GstCudaOpsFrame *self)
{
  self->ref_count++;
  return self;
}

void
gst_cuda_ops_frame_unref (GstCudaOpsFrame *self)
{
  if (--self->ref_count > 0)
    return;

  gst_cuda_ops_region_clear (&self->region);
  g_clear_pointer (&self->items, g_ptr_array_unref);
  g_clear_pointer (&self->source, gst_buffer_unref);
  g_free (self);
}

void
gst_cuda_ops_frame_make_batch (GstCudaOpsFrame *self, guint batch_size)
{
  self->items = g_ptr_array_new_full (batch_size, (GDestroyNotify) gst_cuda_ops_frame_unref);
  self->batch_size = batch_size;
}

GstCudaOpsFrame *
gst_cuda_ops_frame_add_item (GstCudaOpsFrame *self, guint64 source_id)
{
  GstCudaOpsFrame *item = gst_cuda_ops_frame_new (&self->layout);

  item->source_id = source_id;
  g_ptr_array_add (self->items, item);
  return item;
}

void
gst_cuda_ops_frame_mirror_batch (GstCudaOpsFrame *self, const GstCudaOpsFrame *other)
{
  if (!other->items)
    return;

  gst_cuda_ops_frame_make_batch (self, other->batch_size);
  for (guint i = 0; i < other->items->len; i++)
    gst_cuda_ops_frame_add_item (self, gst_cuda_ops_frame_item (other, i)->source_id);
}
