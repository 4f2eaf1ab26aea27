/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "report.h"

struct _GstCudaOpsReport {
  GstCudaOpsReadout *readout;
  GstClockTime timestamp, stream_time, running_time;
  gboolean of_batch;
  guint n_items;
  guint source_ids[];
};

GstCudaOpsReport *
gst_cuda_ops_report_new (GstCudaOpsReadout *readout, const GstCudaOpsFrame *frame,
    const GstSegment *segment, GstClockTime pts)
{
  guint n_items = frame ? gst_cuda_ops_frame_n_items (frame) : 1;
  GstCudaOpsReport *self = g_malloc0 (sizeof *self + n_items * sizeof self->source_ids[0]);

  self->readout = readout;
  self->timestamp = pts;
  self->stream_time = self->running_time = GST_CLOCK_TIME_NONE;
  if (segment->format == GST_FORMAT_TIME) {
    self->stream_time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, pts);
    self->running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, pts);
  }

  self->of_batch = frame && frame->items;
  self->n_items = n_items;
  for (guint i = 0; self->of_batch && i < n_items; i++)
    self->source_ids[i] = (guint32) gst_cuda_ops_frame_item (frame, i)->source_id;
  return self;
}

void
gst_cuda_ops_report_free (GstCudaOpsReport *self)
{
  g_clear_pointer (&self->readout, gst_cuda_ops_readout_free);
  g_free (self);
}

gboolean
gst_cuda_ops_report_post (GstCudaOpsReport *self, GstElement *element, GError **error)
{
  for (guint i = 0; i < self->n_items; i++) {
    g_autoptr (GstStructure) fields = gst_structure_new ("cudaops", "timestamp",
        GST_TYPE_CLOCK_TIME, self->timestamp, "stream-time", GST_TYPE_CLOCK_TIME, self->stream_time,
        "running-time", GST_TYPE_CLOCK_TIME, self->running_time, NULL);

    if (self->of_batch)
      gst_structure_set (fields, "source-id", G_TYPE_UINT, self->source_ids[i], NULL);
    if (!gst_cuda_ops_readout_fill (self->readout, i, fields, error))
      return FALSE;
    gst_element_post_message (
        element, gst_message_new_element (GST_OBJECT (element), g_steal_pointer (&fields)));
  }
  return TRUE;
}
