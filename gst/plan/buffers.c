/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "buffers.h"

guint
gst_cuda_ops_buffers_put (GstCudaOpsBuffers *self, const GstCudaOpsBuffer *buffer)
{
  for (guint i = 0; i < self->len; i++) {
    GstCudaOpsBuffer *known = &g_array_index (self, GstCudaOpsBuffer, i);

    if (known->role == buffer->role && known->pad == buffer->pad && known->age == buffer->age) {
      *known = *buffer;
      return i;
    }
  }
  g_assert (self->len < GST_CUDA_OPS_MAX_BUFFERS);
  return g_array_append_vals (self, buffer, 1)->len - 1;
}

guint64
gst_cuda_ops_buffers_with_role (const GstCudaOpsBuffers *self, GstCudaOpsBufferRole role)
{
  guint64 found = 0;

  for (guint i = 0; i < self->len; i++)
    found |= gst_cuda_ops_buffers_at (self, i)->role == role ? GST_CUDA_OPS_BIT (i) : 0;
  return found;
}

gchar *
gst_cuda_ops_buffer_name (const GstCudaOpsBuffer *self)
{
  static const gchar *const roles[] = { "sink_", "state", "temporary", "output", "readout", "line",
    "terms", "totals", "mask", "guard" };
  GString *name = g_string_new (roles[self->role]);

  if (self->role == GST_CUDA_OPS_BUFFER_INPUT)
    g_string_append_printf (name, "%u", self->pad);
  if (self->age > 0)
    g_string_append_printf (name, "[-%u]", self->age);
  return g_string_free (name, FALSE);
}
