/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "frame.h"

GstCudaOpsFrame *
gst_cuda_ops_frame_new (const GstCudaOpsLayout *layout)
{
  GstCudaOpsFrame *self = g_new (GstCudaOpsFrame, 1);

  *self = (GstCudaOpsFrame){ .ref_count = 1, .layout = *layout, .time = GST_CLOCK_STIME_NONE };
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
  g_clear_pointer (&self->source, gst_buffer_unref);
  g_free (self);
}

void
gst_cuda_ops_frame_detach (GstCudaOpsFrame *self)
{
  GstBuffer *copy;
  gsize size;

  if (!self || !self->source || !self->source->pool ||
      self->layout.family == GST_CUDA_OPS_FAMILY_RAW)
    return;
  copy = gst_buffer_copy_deep (self->source);
  if (!copy)
    return;

  size = self->region.size;
  if (self->region.pieces[0].buffer == self->source) {
    gst_cuda_ops_region_clear (&self->region);
    gst_cuda_ops_region_append (&self->region, copy, 0, size);
    self->kept = FALSE;
  }
  gst_buffer_unref (self->source);
  self->source = copy;
}
