/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class: its life cycle and its pads. */

#include "base.h"

#include <string.h>

#include "engine.h"
#include "gst/compat.h"
#include "gst/driver/trace.h"

GST_DEBUG_CATEGORY (gst_cuda_ops_debug);
#define GST_CAT_DEFAULT gst_cuda_ops_debug

#define PAD_PREFIX "sink_"

static void child_proxy_init (GstChildProxyInterface *iface);

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (GstCudaOpsBase, gst_cuda_ops_base, GST_TYPE_AGGREGATOR,
    G_IMPLEMENT_INTERFACE (GST_TYPE_CHILD_PROXY, child_proxy_init))
#define parent_class gst_cuda_ops_base_parent_class

void
gst_cuda_ops_base_changed (GstCudaOpsBase *self)
{
  g_atomic_int_set (&self->changed, TRUE);
  gst_cuda_ops_bell_ring (&self->bell);
}

GstCudaOpsPad *
gst_cuda_ops_base_get_pad (GstCudaOpsBase *self, guint index)
{
  GstCudaOpsPad *pad;

  GST_OBJECT_LOCK (self);
  pad = self->pads[index] ? gst_object_ref (self->pads[index]) : NULL;
  GST_OBJECT_UNLOCK (self);
  return pad;
}

GstCudaOpsSettings
gst_cuda_ops_base_get_settings (GstCudaOpsBase *self)
{
  GstCudaOpsSettings settings;

  GST_OBJECT_LOCK (self);
  settings = self->settings;
  GST_OBJECT_UNLOCK (self);
  return settings;
}

typedef struct {
  GWeakRef element;
  void (*func) (GstCudaOpsBase *self);
} Timer;

static gboolean
timer_fire (GstClock *clock, GstClockTime time, GstClockID id, gpointer user_data)
{
  Timer *timer = user_data;
  g_autoptr (GstCudaOpsBase) self = g_weak_ref_get (&timer->element);

  if (self)
    timer->func (self);
  return TRUE;
}

static void
timer_free (gpointer user_data)
{
  Timer *timer = user_data;

  g_weak_ref_clear (&timer->element);
  g_free (timer);
}

void
gst_cuda_ops_base_wait_async (
    GstCudaOpsBase *self, GstClockID id, void (*func) (GstCudaOpsBase *self))
{
  Timer *timer = g_new (Timer, 1);

  g_weak_ref_init (&timer->element, self);
  timer->func = func;
  gst_clock_id_wait_async (id, timer_fire, timer, timer_free);
}

void
gst_cuda_ops_base_post_error (GstCudaOpsBase *self, const GError *error)
{
  GQuark domain = error->domain;
  gint code = error->code;

  if (domain == GST_CUDA_OPS_FORMULA_ERROR) {
    domain = GST_LIBRARY_ERROR;
    code = GST_LIBRARY_ERROR_SETTINGS;
  } else if (domain == GST_CUDA_OPS_DRIVER_ERROR) {
    domain = GST_RESOURCE_ERROR;
    code = code == GST_CUDA_OPS_DRIVER_ERROR_UNAVAILABLE ? GST_RESOURCE_ERROR_NOT_FOUND
        : code == GST_CUDA_OPS_DRIVER_ERROR_NO_MEMORY    ? GST_RESOURCE_ERROR_NO_SPACE_LEFT
                                                         : GST_RESOURCE_ERROR_FAILED;
  }

  GST_WARNING_OBJECT (self, "error: %s", error->message);
  gst_element_message_full (GST_ELEMENT (self), GST_MESSAGE_ERROR, domain, code,
      g_strdup (error->message), NULL, __FILE__, GST_FUNCTION, __LINE__);
}

void
gst_cuda_ops_base_post_warning (GstCudaOpsBase *self, const gchar *format, ...)
{
  g_autofree gchar *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  GST_ELEMENT_WARNING (self, STREAM, FAILED, ("%s", text), (NULL));
}

/* Pads */

/* With the object lock. A name with % in it is the template's, and asks for any pad. */
static gboolean
choose_pad_number (GstCudaOpsBase *self, const gchar *name, guint *number)
{
  guint max_inputs = GST_CUDA_OPS_BASE_GET_CLASS (self)->max_inputs;
  guint64 index = 0;

  if (!name || strchr (name, '%')) {
    while (index < max_inputs && self->pads[index])
      index++;
  } else if (!g_str_has_prefix (name, PAD_PREFIX) ||
      !g_ascii_string_to_unsigned (name + strlen (PAD_PREFIX), 10, 0, G_MAXUINT, &index, NULL)) {
    return FALSE;
  }
  *number = index;
  return index < max_inputs && !self->pads[index];
}

static GstAggregatorPad *
create_new_pad (
    GstAggregator *aggregator, GstPadTemplate *template, const gchar *name, const GstCaps *caps)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (aggregator);
  GstCudaOpsPad *pad = NULL;
  guint index;

  GST_OBJECT_LOCK (self);
  if (choose_pad_number (self, name, &index)) {
    g_autofree gchar *own_name = g_strdup_printf (PAD_PREFIX "%u", index);

    pad = g_object_new (GST_TYPE_CUDA_OPS_PAD, "name", own_name, "direction", GST_PAD_SINK,
        "template", template, NULL);
    pad->index = index;
    gst_cuda_ops_inlet_set_bell (&pad->inlet, &self->bell);
    self->pads[index] = pad;
  }
  GST_OBJECT_UNLOCK (self);

  if (!pad) {
    gst_cuda_ops_base_post_warning (self,
        "There is no free pad %s. The inputs are sink_0 to sink_%u; chain two elements for more.",
        name ? name : "left", GST_CUDA_OPS_BASE_GET_CLASS (self)->max_inputs - 1);
  }
  return (GstAggregatorPad *) pad;
}

static GstPad *
request_new_pad (
    GstElement *element, GstPadTemplate *template, const gchar *name, const GstCaps *caps)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (element);
  GstPad *pad = GST_ELEMENT_CLASS (parent_class)->request_new_pad (element, template, name, caps);

  if (!pad)
    return NULL;

  gst_child_proxy_child_added (GST_CHILD_PROXY (self), G_OBJECT (pad), GST_OBJECT_NAME (pad));
  gst_cuda_ops_pad_give_token (GST_CUDA_OPS_PAD (pad), GST_AGGREGATOR (self));
  gst_cuda_ops_base_arm_watchdog (self);
  gst_cuda_ops_base_changed (self);
  return pad;
}

static void
release_pad (GstElement *element, GstPad *released)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (element);
  GstCudaOpsPad *pad = GST_CUDA_OPS_PAD (released);

  GST_OBJECT_LOCK (self);
  self->pads[pad->index] = NULL;
  GST_OBJECT_UNLOCK (self);

  gst_cuda_ops_inlet_set_bell (&pad->inlet, NULL);
  gst_cuda_ops_inlet_set_flushing (&pad->inlet, TRUE);
  gst_child_proxy_child_removed (GST_CHILD_PROXY (self), G_OBJECT (pad), GST_OBJECT_NAME (pad));
  GST_ELEMENT_CLASS (parent_class)->release_pad (element, released);

  gst_cuda_ops_base_arm_watchdog (self);
  g_atomic_int_set (&self->latency_changed, TRUE);
  gst_cuda_ops_base_changed (self);
}

static GObject *
get_child_by_index (GstChildProxy *proxy, guint index)
{
  GObject *pad;

  GST_OBJECT_LOCK (proxy);
  pad = g_list_nth_data (GST_ELEMENT (proxy)->sinkpads, index);
  if (pad)
    gst_object_ref (pad);
  GST_OBJECT_UNLOCK (proxy);
  return pad;
}

static guint
get_children_count (GstChildProxy *proxy)
{
  guint count;

  GST_OBJECT_LOCK (proxy);
  count = GST_ELEMENT (proxy)->numsinkpads;
  GST_OBJECT_UNLOCK (proxy);
  return count;
}

static void
child_proxy_init (GstChildProxyInterface *iface)
{
  iface->get_child_by_index = get_child_by_index;
  iface->get_children_count = get_children_count;
}

/* The output thread */

static gboolean
start (GstAggregator *aggregator)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (aggregator);
  GstCudaOpsBaseClass *klass = GST_CUDA_OPS_BASE_GET_CLASS (self);
  g_autoptr (GError) error = NULL;

  if (klass->check_formula && !klass->check_formula (self, &error)) {
    gst_cuda_ops_base_post_error (self, error);
    return FALSE;
  }
  if (!gst_cuda_ops_base_open_backend (self))
    return FALSE;

  GST_OBJECT_LOCK (self);
  self->stats = self->backend->stats = (GstCudaOpsStats){ 0 };
  self->mapped_before = gst_cuda_ops_allocator_downloaded (self->backend->allocator);
  self->running = TRUE;
  self->started = self->main_is_known = FALSE;
  self->main_thread = NULL;
  self->live_latency = GST_CLOCK_TIME_NONE;
  self->qos_earliest = GST_CLOCK_STIME_NONE;
  self->output_unit = 0;
  self->last_seek = GST_SEQNUM_INVALID;
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  GST_OBJECT_UNLOCK (self);

  g_atomic_int_set (&self->flushing, FALSE);
  g_atomic_int_set (&self->may_drop_upstream, FALSE);
  g_atomic_int_set (&self->changed, TRUE);
  g_mutex_lock (&self->work_lock);
  self->engine = gst_cuda_ops_engine_new (self);
  g_mutex_unlock (&self->work_lock);
  gst_cuda_ops_base_arm_watchdog (self);
  return TRUE;
}

static gboolean
stop (GstAggregator *aggregator)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (aggregator);

  GST_OBJECT_LOCK (self);
  self->running = FALSE;
  gst_caps_replace (&self->main_caps, NULL);
  GST_OBJECT_UNLOCK (self);
  gst_cuda_ops_base_disarm_watchdog (self);

  g_mutex_lock (&self->work_lock);
  g_clear_pointer (&self->engine, gst_cuda_ops_engine_free);
  g_mutex_unlock (&self->work_lock);
  return TRUE;
}

static gboolean
src_activate (GstAggregator *aggregator, GstPadMode mode, gboolean active)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (aggregator);

  g_atomic_int_set (&self->stopping, !active);
  gst_cuda_ops_bell_ring (&self->bell);

  GST_OBJECT_LOCK (self);
  g_cond_broadcast (&self->main_known);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

/* Returns only when the source pad is deactivated: a flush or the end of the stream just makes the
 * engine wait. */
static GstFlowReturn
aggregate (GstAggregator *aggregator, gboolean timeout)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (aggregator);

  while (!g_atomic_int_get (&self->stopping)) {
    gint seen = gst_cuda_ops_bell_count (&self->bell);
    gboolean for_gpu = FALSE;
    gint64 wake = -1;

    g_mutex_lock (&self->work_lock);
    if (self->engine) {
      wake = gst_cuda_ops_engine_step (self->engine);
      for_gpu = gst_cuda_ops_engine_has_jobs (self->engine);
    }
    g_mutex_unlock (&self->work_lock);
    if (wake == 0 || g_atomic_int_get (&self->stopping))
      continue;

    if (for_gpu)
      gst_cuda_ops_trace_begin ("cudaops wait");
    gst_cuda_ops_bell_wait (&self->bell, seen, wake);
    if (for_gpu)
      gst_cuda_ops_trace_end ();
  }
  return GST_AGGREGATOR_FLOW_NEED_DATA;
}

/* Stops GstAggregator from making up caps. They follow from sink_0, in output.c. */
static GstFlowReturn
update_src_caps (GstAggregator *aggregator, GstCaps *downstream, GstCaps **caps)
{
  *caps = gst_caps_new_any ();
  return GST_FLOW_OK;
}

/* Before it calls aggregate(), GstAggregator asks downstream for caps, with the template's as the
 * filter, and stops in silence if there are none. A refusal is for output.c to explain. */
static GstPadProbeReturn
answer_for_downstream (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);
  GstCaps *filter = NULL;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    gst_query_parse_caps (query, &filter);
  if (filter != GST_PAD_TEMPLATE_CAPS (GST_PAD_PAD_TEMPLATE (pad)))
    return GST_PAD_PROBE_OK;

  gst_query_set_caps_result (query, filter);
  return GST_PAD_PROBE_HANDLED;
}

static gboolean
src_event (GstAggregator *aggregator, GstEvent *event)
{
  return gst_cuda_ops_base_src_event (GST_CUDA_OPS_BASE (aggregator), event);
}

static gboolean
src_query (GstAggregator *aggregator, GstQuery *query)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (aggregator);
  GstClockTime latency;
  gboolean live;

  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return gst_cuda_ops_base_src_query (self, query);
  if (!GST_AGGREGATOR_CLASS (parent_class)->src_query (aggregator, query))
    return FALSE;

  gst_query_parse_latency (query, &live, &latency, NULL);
  GST_OBJECT_LOCK (self);
  self->live_latency = live ? MIN (latency, G_MAXINT64 / 4) : GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK (self);
  gst_cuda_ops_base_changed (self);
  return TRUE;
}

static void
latency_notified (GstCudaOpsBase *self)
{
  g_atomic_int_set (&self->latency_changed, TRUE);
  gst_cuda_ops_base_changed (self);
}

static gboolean
give_token (GstElement *element, GstPad *pad, gpointer unused)
{
  gst_cuda_ops_pad_give_token (GST_CUDA_OPS_PAD (pad), GST_AGGREGATOR (element));
  return TRUE;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (element);
  GstStateChangeReturn result;

  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !gst_cuda_ops_base_open_backend (self))
    return GST_STATE_CHANGE_FAILURE;

  result = GST_ELEMENT_CLASS (parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE)
    stop (GST_AGGREGATOR (self));
  else if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    gst_element_foreach_sink_pad (element, give_token, NULL);
  else if (transition == GST_STATE_CHANGE_READY_TO_NULL)
    gst_cuda_ops_base_close_backend (self);

  /* Deadlines hold only while playing. */
  g_atomic_int_set (&self->playing, GST_STATE_TRANSITION_NEXT (transition) == GST_STATE_PLAYING);
  gst_cuda_ops_bell_ring (&self->bell);
  return result;
}

static void
gst_cuda_ops_base_finalize (GObject *object)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (object);

  g_clear_pointer (&self->backend, gst_cuda_ops_backend_free);
  g_clear_pointer (&self->settings.formula, gst_cuda_ops_formula_unref);
  gst_cuda_ops_bell_clear (&self->bell);
  g_cond_clear (&self->main_known);
  g_rec_mutex_clear (&self->seek_lock);
  g_mutex_clear (&self->work_lock);
  G_OBJECT_CLASS (parent_class)->finalize (object);
}

void
gst_cuda_ops_base_class_describe (
    GstCudaOpsBaseClass *klass, const gchar *name, const gchar *description, guint max_inputs)
{
  klass->max_inputs = max_inputs;
  gst_element_class_set_metadata (GST_ELEMENT_CLASS (klass), name, "Filter/Audio/Video/Hardware",
      description, "The gst-cudaops developers");
}

static void
gst_cuda_ops_base_class_init (GstCudaOpsBaseClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);
  /* Raw streams have no caps at all, and only ANY lets gst-launch link a tee's request pad to one
   * of these by itself. The caps query tells what works. */
  g_autoptr (GstCaps) any = gst_caps_new_any ();

  GST_DEBUG_CATEGORY_INIT (gst_cuda_ops_debug, "cudaops", 0, "cudaops elements");

  G_OBJECT_CLASS (klass)->finalize = gst_cuda_ops_base_finalize;
  gst_cuda_ops_base_install_properties (G_OBJECT_CLASS (klass));

  element_class->change_state = GST_DEBUG_FUNCPTR (change_state);
  element_class->request_new_pad = GST_DEBUG_FUNCPTR (request_new_pad);
  element_class->release_pad = GST_DEBUG_FUNCPTR (release_pad);

  aggregator_class->create_new_pad = GST_DEBUG_FUNCPTR (create_new_pad);
  aggregator_class->start = GST_DEBUG_FUNCPTR (start);
  aggregator_class->stop = GST_DEBUG_FUNCPTR (stop);
  aggregator_class->src_activate = GST_DEBUG_FUNCPTR (src_activate);
  aggregator_class->aggregate = GST_DEBUG_FUNCPTR (aggregate);
  aggregator_class->update_src_caps = GST_DEBUG_FUNCPTR (update_src_caps);
  aggregator_class->src_event = GST_DEBUG_FUNCPTR (src_event);
  aggregator_class->src_query = GST_DEBUG_FUNCPTR (src_query);

  GST_MINI_OBJECT_FLAG_SET (any, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          PAD_PREFIX "%u", GST_PAD_SINK, GST_PAD_REQUEST, any, GST_TYPE_CUDA_OPS_PAD));
  gst_element_class_add_pad_template (element_class,
      gst_pad_template_new_with_gtype (
          "src", GST_PAD_SRC, GST_PAD_ALWAYS, any, GST_TYPE_AGGREGATOR_PAD));

  gst_cuda_ops_compat_mark_as_api (GST_TYPE_CUDA_OPS_BASE);
  gst_cuda_ops_compat_mark_as_api (GST_TYPE_CUDA_OPS_PAD);
}

static void
gst_cuda_ops_base_init (GstCudaOpsBase *self)
{
  self->settings.device_id = -1;
  self->settings.output_type = GST_CUDA_OPS_TYPE_UNSET;
  gst_segment_init (&self->segment, GST_FORMAT_UNDEFINED);
  gst_cuda_ops_bell_init (&self->bell);
  g_cond_init (&self->main_known);
  g_rec_mutex_init (&self->seek_lock);
  g_mutex_init (&self->work_lock);

  gst_pad_add_probe (GST_AGGREGATOR_SRC_PAD (self),
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer_for_downstream, NULL,
      NULL);
  g_signal_connect (self, "notify::latency", G_CALLBACK (latency_notified), NULL);
  g_signal_connect (self, "notify::min-upstream-latency", G_CALLBACK (latency_notified), NULL);
}
