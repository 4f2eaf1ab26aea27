/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "timer.h"

typedef struct {
  GWeakRef element;
  GstCudaOpsTimerFunc func;
  gpointer data;
  GDestroyNotify notify;
} Call;

GstClockID
gst_cuda_ops_timer_new (GstClockTime delay)
{
  g_autoptr (GstClock) clock = gst_system_clock_obtain ();

  return gst_clock_new_single_shot_id (clock, gst_clock_get_time (clock) + delay);
}

static gboolean
fire (GstClock *clock, GstClockTime time, GstClockID id, gpointer user_data)
{
  Call *call = user_data;
  g_autoptr (GstElement) element = g_weak_ref_get (&call->element);

  if (element)
    call->func (element, call->data);
  return TRUE;
}

static void
call_free (gpointer user_data)
{
  Call *call = user_data;

  if (call->notify)
    call->notify (call->data);
  g_weak_ref_clear (&call->element);
  g_free (call);
}

void
gst_cuda_ops_timer_start (GstClockID id, GstElement *element, GstCudaOpsTimerFunc func,
    gpointer data, GDestroyNotify notify)
{
  Call *call = g_new (Call, 1);

  *call = (Call){ .func = func, .data = data, .notify = notify };
  g_weak_ref_init (&call->element, element);
  gst_clock_id_wait_async (id, fire, call, call_free);
}

void
gst_cuda_ops_timer_cancel (GstClockID id)
{
  if (id) {
    gst_clock_id_unschedule (id);
    gst_clock_id_unref (id);
  }
}
