/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "finale.h"

void
gst_cuda_ops_finale_clear (GstCudaOpsFinale *self)
{
  gst_buffer_replace (&self->frame, NULL);
  gst_event_replace (&self->segment, NULL);
}

/* Sinks preroll on the gap. It has no length, since the frame may yet be the one that is sent. */
void
gst_cuda_ops_finale_hold (GstCudaOpsFinale *self, GstPad *src, GstBuffer *frame)
{
  GstClockTime time = GST_BUFFER_PTS_IS_VALID (frame) ? GST_BUFFER_PTS (frame) : 0;

  gst_buffer_replace (&self->frame, NULL);
  self->frame = frame;
  gst_pad_push_event (src, gst_event_new_gap (time, 0));
}

gboolean
gst_cuda_ops_finale_postpones (GstCudaOpsFinale *self, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);

  if (!self->frame)
    return FALSE;
  if (type == GST_EVENT_SEGMENT)
    gst_event_replace (&self->segment, event);

  /* New caps are negotiated before the next frame in any case, and a gap is a mere hint. */
  return type == GST_EVENT_SEGMENT || type == GST_EVENT_CAPS || type == GST_EVENT_GAP;
}
