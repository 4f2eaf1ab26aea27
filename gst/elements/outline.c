/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "outline.h"

/* A file says how long it is before its EOS has come. */
static gboolean
has_one_frame (const GstCudaOpsOutline *self)
{
  GstCudaOpsArrivals arrivals = gst_cuda_ops_inlet_arrivals (&self->pad->inlet);
  gint64 bytes;

  if (arrivals.ended && gst_cuda_ops_arrivals_are_whole (arrivals, &self->layout))
    return self->raw ? arrivals.bytes == self->layout.size : arrivals.buffers == 1;
  return self->raw && !self->silent &&
      gst_pad_peer_query_duration (GST_PAD (self->pad), GST_FORMAT_BYTES, &bytes) &&
      bytes == (gint64) self->layout.size;
}

gboolean
gst_cuda_ops_outline_init (GstCudaOpsOutline *self, GstCudaOpsPad *pad,
    const GstCudaOpsSettings *settings, const GstCudaOpsOutline *main)
{
  /* In this order, since the caps come first. */
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (GST_PAD (pad), GST_EVENT_SEGMENT, 0);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (GST_PAD (pad));
  g_autoptr (GstElement) element = gst_pad_get_parent_element (GST_PAD (pad));
  GstCudaOpsInputSettings own = gst_cuda_ops_pad_settings (pad, settings->sample_type);

  *self = (GstCudaOpsOutline){ pad, main ? main : self, .raw = gst_cuda_ops_caps_are_raw (caps),
    .silent = !caps && !segment };
  if (self->raw) {
    gst_cuda_ops_layout_init_raw (
        &self->layout, own.sample_type, own.channels, main ? &main->layout : NULL);
  } else if (!gst_cuda_ops_layout_from_caps (&self->layout, caps, NULL)) {
    return FALSE;
  }

  self->output_unit = settings->output_type == GST_CUDA_OPS_TYPE_UNSET
      ? self->main->layout.size
      : (gsize) gst_cuda_ops_samples[settings->output_type].size * self->main->layout.channels;
  if (element) {
    GST_OBJECT_LOCK (element);
    if (GST_CUDA_OPS_BASE (element)->output_unit)
      self->output_unit = GST_CUDA_OPS_BASE (element)->output_unit;
    GST_OBJECT_UNLOCK (element);
  }
  if (main && (g_atomic_int_get (&pad->is_table) || settings->table_pads >> pad->index & 1)) {
    self->still = self->held = TRUE;
  } else if (main && gst_cuda_ops_layout_has_frames (&self->layout)) {
    self->still = has_one_frame (self);
    self->held = self->still || own.repeat;
  }
  return TRUE;
}

gint64
gst_cuda_ops_outline_duration (const GstCudaOpsOutline *self, GstFormat format)
{
  const GstCudaOpsLayout *main = &self->main->layout;
  gboolean from_bytes = self->raw && format == GST_FORMAT_TIME && main->rate_n > 0;
  gint64 duration;

  if ((format == GST_FORMAT_BYTES && !(self->raw && self->main->raw)) ||
      !gst_pad_peer_query_duration (
          GST_PAD (self->pad), from_bytes ? GST_FORMAT_BYTES : format, &duration) ||
      duration < 0)
    return -1;
  if (format != GST_FORMAT_BYTES && !from_bytes)
    return duration;

  duration /= (gint64) self->layout.size;
  if (format == GST_FORMAT_BYTES)
    return duration * (gint64) self->output_unit;
  return (gint64) gst_util_uint64_scale (duration, main->rate_d * GST_SECOND, main->rate_n);
}
