/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "steering.h"

#include "gst/format/caps.h"
#include "gst/memory/interop.h"
#include "messages.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

/* How long an input with a free choice waits for sink_0 to make its own. */
#define MAIN_WAIT_MICROSECONDS G_TIME_SPAN_SECOND

void
gst_cuda_ops_steering_init (
    GstCudaOpsSteering *self, GstCudaOpsControl *control, GstCudaOpsSelector *selector, GstPad *src)
{
  *self = (GstCudaOpsSteering){ control, selector, src };
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
}

void
gst_cuda_ops_steering_clear (GstCudaOpsSteering *self)
{
  gst_caps_replace (&self->main_caps, NULL);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
}

void
gst_cuda_ops_steering_reset (GstCudaOpsSteering *self, gboolean running)
{
  g_mutex_lock (&self->lock);
  gst_caps_replace (&self->main_caps, NULL);
  self->main_thread = NULL;
  self->awaits_main = running;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);
}

static gboolean
takes_cuda_memory (GstCudaOpsSteering *self)
{
  g_autoptr (GstContext) context = gst_cuda_ops_selector_get_context (self->selector);

  return context != NULL;
}

static void
ask_again (GstCudaOpsSteering *self)
{
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    g_autoptr (GstCudaOpsPad) pad = gst_cuda_ops_control_get_pad (self->control, i);

    if (pad && gst_pad_has_current_caps (GST_PAD (pad)))
      gst_pad_push_event (GST_PAD (pad), gst_event_new_reconfigure ());
  }
}

void
gst_cuda_ops_steering_follow_main (GstCudaOpsSteering *self, GstEvent *event)
{
  GstEventType type = GST_EVENT_TYPE (event);
  GstCaps *caps = NULL;
  gboolean differs;

  if (type == GST_EVENT_CAPS)
    gst_event_parse_caps (event, &caps);

  g_mutex_lock (&self->lock);
  differs = caps && !(self->main_caps && gst_caps_is_equal (caps, self->main_caps));
  if (differs)
    gst_caps_replace (&self->main_caps, caps);
  self->main_thread = g_thread_self ();
  self->awaits_main &= type == GST_EVENT_STREAM_START;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  if (differs)
    ask_again (self);
}

static gboolean
leaves_a_choice (const GstCaps *filter)
{
  static const gchar *const fields[] = { "format", "width", "height", "rate", "channels" };

  for (guint i = 0; filter && i < gst_caps_get_size (filter); i++) {
    for (guint j = 0; j < G_N_ELEMENTS (fields); j++) {
      const GValue *value = gst_structure_get_value (gst_caps_get_structure (filter, i), fields[j]);

      if (value && !gst_value_is_fixed (value))
        return TRUE;
    }
  }
  return FALSE;
}

/* The wait happens once at most, and not on a thread that feeds sink_0 too, as behind a tee. */
static GstCaps *
await_main_caps (GstCudaOpsSteering *self, gboolean may_wait)
{
  gint64 end = g_get_monotonic_time () + MAIN_WAIT_MICROSECONDS;
  GstCaps *caps;

  g_mutex_lock (&self->lock);
  while (may_wait && self->awaits_main && self->main_thread != g_thread_self ()) {
    if (!g_cond_wait_until (&self->changed, &self->lock, end))
      self->awaits_main = FALSE;
  }
  caps = self->main_caps ? gst_caps_ref (self->main_caps) : NULL;
  g_mutex_unlock (&self->lock);
  return caps;
}

/* The same colour has other values in another matrix or range. */
static GstCaps *
with_colours_of (const GstCaps *caps, const GstCaps *main_caps)
{
  static const gchar *const fields[] = { "colorimetry", "chroma-site" };
  GstCaps *result = gst_caps_copy (caps);

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
    const GValue *value =
        gst_structure_get_value (gst_caps_get_structure (main_caps, 0), fields[i]);

    if (value)
      gst_caps_set_value (result, fields[i], value);
  }
  return result;
}

static void
add_secondary_choices (
    GstCudaOpsSteering *self, GstCudaOpsPad *pad, GstCaps *filter, GPtrArray *choices)
{
  g_autoptr (GstCaps) main_caps =
      await_main_caps (self, gst_pad_is_linked (GST_PAD (pad)) && leaves_a_choice (filter));
  gboolean cuda_memory = takes_cuda_memory (self);
  GstCudaOpsLayout main;

  if (!gst_cuda_ops_caps_are_raw (main_caps) &&
      gst_cuda_ops_layout_from_caps (&main, main_caps, NULL)) {
    GstCaps *exact = gst_cuda_ops_caps_beside (&main, TRUE, cuda_memory);

    if (main.video && GST_VIDEO_FORMAT_INFO_IS_YUV (main.video))
      g_ptr_array_add (choices, with_colours_of (exact, main_caps));
    g_ptr_array_add (choices, exact);
    g_ptr_array_add (choices, gst_cuda_ops_caps_beside (&main, FALSE, cuda_memory));
  }
}

static void
add_main_choices (GstCudaOpsSteering *self, GPtrArray *choices)
{
  g_autoptr (GstCaps) downstream = gst_pad_peer_query_caps (self->src, NULL);
  g_auto (GstCudaOpsSettings) settings = gst_cuda_ops_control_get_settings (self->control);
  GstCaps *allowed =
      gst_cuda_ops_caps_leading_to (downstream, settings.output_type, takes_cuda_memory (self));
  GstCaps *narrowed = gst_caps_ref (allowed);
  gboolean settled;

  g_mutex_lock (&self->lock);
  self->main_thread = g_thread_self ();
  settled = self->main_caps != NULL;
  g_mutex_unlock (&self->lock);

  /* At first, a sink_0 that is free to choose follows an input that is not. */
  for (guint i = 1; !settled && i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    g_autoptr (GstCudaOpsPad) pad = gst_cuda_ops_control_get_pad (self->control, i);
    g_autoptr (GstCaps) other = pad ? gst_pad_peer_query_caps (GST_PAD (pad), NULL) : NULL;
    g_autoptr (GstCaps) met = other ? gst_cuda_ops_caps_meeting (narrowed, other) : NULL;

    if (met && !gst_caps_is_empty (met))
      gst_caps_replace (&narrowed, met);
  }
  g_ptr_array_add (choices, narrowed);
  g_ptr_array_add (choices, allowed);
}

GstCaps *
gst_cuda_ops_steering_query (GstCudaOpsSteering *self, GstCudaOpsPad *pad, GstCaps *filter)
{
  g_autoptr (GPtrArray) choices = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_caps_unref);
  gboolean narrow = filter && !gst_caps_is_any (filter);
  GstCaps *answer = gst_caps_new_empty ();

  if (pad->index > 0)
    add_secondary_choices (self, pad, filter, choices);
  else
    add_main_choices (self, choices);
  g_ptr_array_add (choices, gst_cuda_ops_caps_supported (takes_cuda_memory (self)));
  g_ptr_array_add (choices, gst_cuda_ops_caps_linkable (gst_cuda_ops_interop_is_built ()));

  /* Without a filter there is no telling what upstream can do, so it gets all, the best first. */
  for (guint i = 0; i < choices->len && (!narrow || gst_caps_is_empty (answer)); i++) {
    GstCaps *choice = choices->pdata[i];

    answer = gst_caps_merge (answer,
        narrow ? gst_caps_intersect_full (choice, filter, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref (choice));
  }
  GST_LOG_OBJECT (pad, "Offers %" GST_PTR_FORMAT, answer);
  return answer;
}
