/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "segment.h"

/* Leaves room to add a few of them. */
#define MAX_TIME (G_MAXINT64 / 4)

static gboolean
is_timed (const GstSegment *self, GstClockTime pts)
{
  return self->format == GST_FORMAT_TIME && GST_CLOCK_TIME_IS_VALID (pts) &&
      (self->rate > 0 || GST_CLOCK_TIME_IS_VALID (self->stop) ||
          GST_CLOCK_TIME_IS_VALID (self->duration));
}

static GstClockTimeDiff
with_sign (gint sign, guint64 time)
{
  return sign && time < MAX_TIME ? sign * (gint64) time : GST_CLOCK_STIME_NONE;
}

GstClockTimeDiff
gst_cuda_ops_segment_running_time (const GstSegment *self, GstClockTime pts)
{
  guint64 time = 0;
  gint sign = is_timed (self, pts)
      ? gst_segment_to_running_time_full (self, GST_FORMAT_TIME, pts, &time)
      : 0;

  return with_sign (sign, time);
}

GstClockTimeDiff
gst_cuda_ops_segment_stream_time (const GstSegment *self, GstClockTime pts)
{
  guint64 time = 0;
  gint sign = is_timed (self, pts)
      ? gst_segment_to_stream_time_full (self, GST_FORMAT_TIME, pts, &time)
      : 0;

  return with_sign (sign, time);
}

static GstClockTimeDiff
divide (GstClockTimeDiff time, gdouble rate)
{
  const gint64 limit = MAX_TIME;

  return rate == 1.0 ? time
                     : (gint64) CLAMP ((gdouble) time / rate, (gdouble) -limit, (gdouble) limit);
}

GstClockTimeDiff
gst_cuda_ops_segment_plays_at (const GstSegment *self, GstClockTimeDiff stream_time)
{
  GstClockTimeDiff start = gst_cuda_ops_segment_running_time (self, self->start);

  if (!GST_CLOCK_STIME_IS_VALID (start) || self->time >= MAX_TIME || self->applied_rate != 1.0)
    return GST_CLOCK_STIME_NONE;
  return start + divide (stream_time - (gint64) self->time, self->rate);
}

GstClockTimeDiff
gst_cuda_ops_segment_scale (const GstSegment *self, GstClockTime duration)
{
  return divide ((gint64) MIN (duration, MAX_TIME), ABS (self->rate));
}

gboolean
gst_cuda_ops_segment_is_cut_by (const GstSegment *self, guint32 seqnum, GstEvent *event)
{
  return self->flags & GST_SEGMENT_FLAG_SEGMENT && gst_event_get_seqnum (event) != seqnum;
}

void
gst_cuda_ops_segment_delay (GstSegment *self, GstClockTimeDiff delay)
{
  GstClockTimeDiff base = (gint64) MIN (self->base, MAX_TIME) + delay;

  self->base = MAX (base, 0);
  if (base < 0)
    self->offset += divide (-base, 1 / ABS (self->rate));
  if (self->rate < 0)
    self->offset = MIN (self->offset, self->stop);
}
