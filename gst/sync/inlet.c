/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "inlet.h"

#include "gst/memory/allocator.h"

#define MIB (G_GUINT64_CONSTANT (1) << 20)

/* Enough for the output thread to work on while this pad's thread wakes up: many small buffers,
 * a few of middle size, or one large. */
#define MAX_BUFFERS 256
#define SMALL_BUFFERS_BYTES (1 * MIB)
#define FEW_BUFFERS 4
#define FEW_BUFFERS_BYTES (8 * MIB)

/* Device memory is used up so much faster that it needs a deeper queue. */
#define DEVICE_BYTES_PER_WEIGHT 16

#define MAX_LIVE_BUFFERS 512
#define MAX_LIVE_BYTES (256 * MIB)

#define MARKER_NAME "GstCudaOpsMarker"

void
gst_cuda_ops_inlet_init (GstCudaOpsInlet *self)
{
  *self = (GstCudaOpsInlet){ .items = gst_queue_array_new (16), .flushing = TRUE };
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
}

void
gst_cuda_ops_inlet_clear (GstCudaOpsInlet *self)
{
  gst_cuda_ops_inlet_set_flushing (self, TRUE);
  gst_queue_array_free (self->items);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->changed);
}

void
gst_cuda_ops_inlet_set_bell (GstCudaOpsInlet *self, GstCudaOpsBell *bell)
{
  g_mutex_lock (&self->lock);
  self->bell = bell;
  g_mutex_unlock (&self->lock);
}

static void
ring (GstCudaOpsInlet *self)
{
  if (self->bell)
    gst_cuda_ops_bell_ring (self->bell);
}

static GstFlowReturn
flow_of (const GstCudaOpsInlet *self)
{
  return self->flushing ? GST_FLOW_FLUSHING : self->flow;
}

static gboolean
has_room (const GstCudaOpsInlet *self)
{
  if (self->weight < (self->n_buffers < FEW_BUFFERS ? FEW_BUFFERS_BYTES : SMALL_BUFFERS_BYTES) &&
      self->n_buffers < MAX_BUFFERS)
    return TRUE;

  return GST_CLOCK_TIME_IS_VALID (self->first_pts) && self->last_pts >= self->first_pts &&
      self->last_pts - self->first_pts < self->latency && self->weight < MAX_LIVE_BYTES &&
      self->n_buffers < MAX_LIVE_BUFFERS;
}

/* The output thread looks again after emptying the queue, so only the first item rings. */
static void
enqueue (GstCudaOpsInlet *self, gpointer item)
{
  if (gst_queue_array_is_empty (self->items))
    ring (self);
  gst_queue_array_push_tail (self->items, item);
}

GstFlowReturn
gst_cuda_ops_inlet_push_buffer (GstCudaOpsInlet *self, GstBuffer *buffer)
{
  gsize size = gst_buffer_get_size (buffer);
  gsize weight = gst_cuda_ops_buffer_is_on_device (buffer) ? size / DEVICE_BYTES_PER_WEIGHT : size;
  GstFlowReturn flow;

  g_mutex_lock (&self->lock);
  while ((flow = flow_of (self)) == GST_FLOW_OK && !has_room (self))
    g_cond_wait (&self->changed, &self->lock);

  if (flow == GST_FLOW_OK) {
    self->last_pts = GST_BUFFER_PTS (buffer);
    if (self->n_buffers++ == 0)
      self->first_pts = self->last_pts;
    self->weight += weight;
    self->arrivals.buffers++;
    self->arrivals.bytes += size;
    enqueue (self, g_steal_pointer (&buffer));
  }
  g_mutex_unlock (&self->lock);

  if (buffer)
    gst_buffer_unref (buffer);
  return flow;
}

GstFlowReturn
gst_cuda_ops_inlet_push_event (GstCudaOpsInlet *self, GstEvent *event)
{
  GstFlowReturn flow;

  g_mutex_lock (&self->lock);
  flow = flow_of (self);
  self->arrivals.ended |= !self->flushing && GST_EVENT_TYPE (event) == GST_EVENT_EOS;
  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT && self->epoch != self->first_epoch) {
    const GstSegment *segment;

    gst_event_parse_segment (event, &segment);
    self->arrivals.excerpt = segment->start > 0 || segment->stop != G_MAXUINT64;
  }
  /* A flush of sink_0 restarts a flow that has stopped, which must then know this pad's state. */
  if (flow == GST_FLOW_OK ||
      (!self->flushing && GST_EVENT_IS_STICKY (event) &&
          (GST_EVENT_TYPE (event) == GST_EVENT_EOS ||
              gst_queue_array_get_length (self->items) < MAX_LIVE_BUFFERS)))
    enqueue (self, g_steal_pointer (&event));
  g_mutex_unlock (&self->lock);

  if (event)
    gst_event_unref (event);
  return flow;
}

static void
marker_freed (gpointer user_data, GstMiniObject *marker)
{
  GstCudaOpsInlet *self = user_data;

  g_mutex_lock (&self->lock);
  self->n_markers--;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

gboolean
gst_cuda_ops_inlet_drain (GstCudaOpsInlet *self)
{
  gboolean drained;

  g_mutex_lock (&self->lock);
  if (flow_of (self) == GST_FLOW_OK) {
    GstEvent *marker =
        gst_event_new_custom (GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty (MARKER_NAME));

    gst_mini_object_weak_ref (GST_MINI_OBJECT (marker), marker_freed, self);
    self->n_markers++;
    enqueue (self, marker);
  }
  while ((drained = flow_of (self) == GST_FLOW_OK) && self->n_markers > 0)
    g_cond_wait (&self->changed, &self->lock);
  g_mutex_unlock (&self->lock);
  return drained;
}

gboolean
gst_cuda_ops_event_is_marker (GstEvent *event)
{
  return gst_event_has_name (event, MARKER_NAME);
}

static void
exchange (GstCudaOpsInlet *self, GstQueueArray **items)
{
  GstQueueArray *full = self->items;

  self->items = *items;
  *items = full;
  self->n_buffers = 0;
  self->weight = 0;
  g_cond_broadcast (&self->changed);
}

void
gst_cuda_ops_inlet_set_flushing (GstCudaOpsInlet *self, gboolean flushing)
{
  GstQueueArray *dropped = gst_queue_array_new (16);

  g_mutex_lock (&self->lock);
  exchange (self, &dropped);
  self->flushing = flushing;
  self->flow = GST_FLOW_OK;
  self->arrivals = (GstCudaOpsArrivals){ 0 };
  g_atomic_int_inc (&self->epoch);
  ring (self);
  g_mutex_unlock (&self->lock);

  while (!gst_queue_array_is_empty (dropped))
    gst_mini_object_unref (gst_queue_array_pop_head (dropped));
  gst_queue_array_free (dropped);
}

void
gst_cuda_ops_inlet_open (GstCudaOpsInlet *self)
{
  gst_cuda_ops_inlet_set_flushing (self, FALSE);
  g_mutex_lock (&self->lock);
  self->first_epoch = self->epoch;
  g_mutex_unlock (&self->lock);
}

void
gst_cuda_ops_inlet_take (GstCudaOpsInlet *self, gint epoch, GstQueueArray **items)
{
  g_mutex_lock (&self->lock);
  if (self->epoch == epoch && !gst_queue_array_is_empty (self->items))
    exchange (self, items);
  g_mutex_unlock (&self->lock);
}

void
gst_cuda_ops_inlet_set_flow (GstCudaOpsInlet *self, gint epoch, GstFlowReturn flow)
{
  g_mutex_lock (&self->lock);
  if (self->epoch == epoch)
    self->flow = flow;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

void
gst_cuda_ops_inlet_set_latency (GstCudaOpsInlet *self, GstClockTime latency)
{
  g_mutex_lock (&self->lock);
  self->latency = latency;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

void
gst_cuda_ops_inlet_wake_reader (GstCudaOpsInlet *self)
{
  g_mutex_lock (&self->lock);
  ring (self);
  g_mutex_unlock (&self->lock);
}

gboolean
gst_cuda_ops_inlet_is_full (GstCudaOpsInlet *self)
{
  gboolean full;

  g_mutex_lock (&self->lock);
  full = !has_room (self);
  g_mutex_unlock (&self->lock);
  return full;
}

GstCudaOpsArrivals
gst_cuda_ops_inlet_arrivals (GstCudaOpsInlet *self)
{
  GstCudaOpsArrivals arrivals;

  g_mutex_lock (&self->lock);
  arrivals = self->arrivals;
  g_mutex_unlock (&self->lock);
  return arrivals;
}
