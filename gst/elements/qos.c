/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "qos.h"

void
gst_cuda_ops_qos_init (GstCudaOpsQos *self)
{
  g_mutex_init (&self->lock);
  self->earliest = GST_CLOCK_STIME_NONE;
}

void
gst_cuda_ops_qos_clear (GstCudaOpsQos *self)
{
  g_mutex_clear (&self->lock);
}

static void
set_earliest (GstCudaOpsQos *self, GstClockTimeDiff earliest)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->earliest = earliest;
  g_atomic_int_set (&self->has_earliest, GST_CLOCK_STIME_IS_VALID (earliest));
}

void
gst_cuda_ops_qos_forget_lateness (GstCudaOpsQos *self)
{
  set_earliest (self, GST_CLOCK_STIME_NONE);
}

void
gst_cuda_ops_qos_allow_upstream (GstCudaOpsQos *self, gboolean may_drop)
{
  /* It is called for every frame, and a store costs more than a load. */
  if (may_drop != g_atomic_int_get (&self->may_drop_upstream))
    g_atomic_int_set (&self->may_drop_upstream, may_drop);
}

gboolean
gst_cuda_ops_qos_note_event (GstCudaOpsQos *self, GstEvent *event)
{
  GstClockTime time;
  GstClockTimeDiff lateness;

  gst_event_parse_qos (event, NULL, NULL, &lateness, &time);
  if (GST_CLOCK_TIME_IS_VALID (time) && lateness > 0)
    set_earliest (self, (GstClockTimeDiff) (time + lateness));
  else
    gst_cuda_ops_qos_forget_lateness (self);
  return g_atomic_int_get (&self->may_drop_upstream);
}

gboolean
gst_cuda_ops_qos_is_late (GstCudaOpsQos *self, GstClockTimeDiff end_time)
{
  if (!GST_CLOCK_STIME_IS_VALID (end_time) || !g_atomic_int_get (&self->has_earliest))
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return GST_CLOCK_STIME_IS_VALID (self->earliest) && end_time <= self->earliest;
}
