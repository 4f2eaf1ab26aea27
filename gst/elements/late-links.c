/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "late-links.h"

#include <pthread.h>

/* How long the output waits where something is live, or where it has been told its min-inputs. */
#define SHORT_WAIT (2 * G_TIME_SPAN_SECOND)

/* It looks again after an eighth of the time waited so far, within these. */
#define MIN_INTERVAL G_TIME_SPAN_MILLISECOND
#define MAX_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

/* How long a reserved pad may take to be linked. */
#define RESERVATION (500 * G_TIME_SPAN_MILLISECOND)

/* Inputs to come */

static gboolean
adds_pads (GstElement *element)
{
  for (GList *link = gst_element_get_pad_template_list (element); link; link = link->next) {
    if (GST_PAD_TEMPLATE_DIRECTION (link->data) == GST_PAD_SRC &&
        GST_PAD_TEMPLATE_PRESENCE (link->data) == GST_PAD_SOMETIMES)
      return TRUE;
  }
  return FALSE;
}

static gboolean
lacks_segment (GstElement *element, GstPad *pad, gpointer unused)
{
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);

  return segment == NULL;
}

static guint
pad_added_signal (void)
{
  return g_signal_lookup ("pad-added", GST_TYPE_ELEMENT);
}

/* Not all emit no-more-pads, and it may have come before anyone asked. But decodebin reaches PAUSED
 * only after that, and demuxers add their pads before they start a segment. */
static gboolean
is_unsettled (GstElement *element)
{
  gboolean has_pads, starts, paused;

  if (!g_signal_has_handler_pending (element, pad_added_signal (), 0, FALSE))
    return FALSE;

  GST_OBJECT_LOCK (element);
  has_pads = element->numsrcpads > 0;
  paused = GST_STATE (element) >= GST_STATE_PAUSED;
  starts = GST_STATE (element) == GST_STATE_READY &&
      !GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_LOCKED_STATE);
  GST_OBJECT_UNLOCK (element);
  return starts ||
      (paused && (!has_pads || gst_element_foreach_src_pad (element, lacks_segment, NULL)));
}

/* A bin that adds pads speaks for its children. */
static void
collect_pad_adders (GstElement *element, GPtrArray *found)
{
  g_autoptr (GPtrArray) children = NULL;

  if (adds_pads (element)) {
    g_ptr_array_add (found, gst_object_ref (element));
    return;
  }
  if (!GST_IS_BIN (element))
    return;

  children = g_ptr_array_new_with_free_func (gst_object_unref);
  GST_OBJECT_LOCK (element);
  for (GList *link = GST_BIN_CHILDREN (element); link; link = link->next)
    g_ptr_array_add (children, gst_object_ref (link->data));
  GST_OBJECT_UNLOCK (element);
  g_ptr_array_foreach (children, (GFunc) collect_pad_adders, found);
}

/* The elements that add pads, in the pipeline of @element, for which @test holds. */
static GPtrArray *
find_pad_adders (GstElement *element, gboolean (*test) (GstElement *element))
{
  g_autoptr (GstObject) parent = gst_object_get_parent (GST_OBJECT (element));
  GPtrArray *found;

  if (parent)
    return find_pad_adders (GST_ELEMENT (parent), test);

  found = g_ptr_array_new_with_free_func (gst_object_unref);
  collect_pad_adders (element, found);
  for (guint i = found->len; i-- > 0;) {
    if (!test (found->pdata[i]))
      g_ptr_array_remove_index (found, i);
  }
  return found;
}

/* What lies upstream of an element that adds pads. */
typedef struct {
  GstElement *waiter;
  GHashTable *seen; /* pads */
  gboolean unlinked; /* whoever is going to link it is awaited in its place */
  gboolean behind_waiter, behind_ours;
} Feeding;

static gboolean
follow_feed (GstPad *sink, gpointer data)
{
  Feeding *feeding = data;
  g_autoptr (GstPad) src = gst_pad_get_peer (sink);
  g_autoptr (GstObject) parent = gst_pad_get_parent (sink);

  feeding->unlinked |= !src;
  feeding->behind_ours |= GST_IS_CUDA_OPS_PAD (sink);
  feeding->behind_waiter |= parent == GST_OBJECT (feeding->waiter);
  if (src && g_hash_table_add (feeding->seen, sink))
    gst_pad_forward (src, follow_feed, feeding);
  return FALSE;
}

static gboolean
follow_sink_pad (GstElement *element, GstPad *sink, gpointer feeding)
{
  return !follow_feed (sink, feeding);
}

static Feeding
feeding_of (GstElement *adder, GstElement *waiter)
{
  Feeding feeding = { waiter, g_hash_table_new (NULL, NULL) };

  gst_element_foreach_sink_pad (adder, follow_sink_pad, &feeding);
  g_clear_pointer (&feeding.seen, g_hash_table_unref);
  return feeding;
}

static gboolean
is_fed_live (GstElement *element, GstPad *sink, gpointer unused)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean live = FALSE;

  if (gst_pad_peer_query (sink, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  return live;
}

/* A source that plays before it has pads is live, as rtspsrc is. */
static gboolean
is_live (GstElement *adder)
{
  gboolean live;

  GST_OBJECT_LOCK (adder);
  live = adder->numsinkpads == 0 &&
      (GST_STATE (adder) == GST_STATE_PLAYING ||
          GST_STATE_RETURN (adder) == GST_STATE_CHANGE_NO_PREROLL);
  GST_OBJECT_UNLOCK (adder);
  return live || gst_element_foreach_sink_pad (adder, is_fed_live, NULL);
}

/* The name of an element that may be about to link to @element, or NULL. It is a @live one only if
 * all are. */
static gchar *
find_awaited (GstElement *element, gboolean *live)
{
  /* In two passes, or a demuxer could link a decodebin and settle between the looks at the two. */
  g_autoptr (GPtrArray) unsettled = find_pad_adders (element, is_unsettled);
  g_autofree Feeding *feedings = g_new (Feeding, unsettled->len);
  GstObject *awaited = NULL;
  gboolean is_awaited = FALSE;

  for (guint i = 0; i < unsettled->len; i++) {
    feedings[i] = feeding_of (unsettled->pdata[i], element);
    is_awaited |= feedings[i].behind_waiter;
  }

  /* Two of these elements, each in front of a demuxer, must not wait for each other. */
  *live = TRUE;
  for (guint i = 0; i < unsettled->len && *live; i++) {
    if (!feedings[i].unlinked && !(is_awaited && feedings[i].behind_ours)) {
      awaited = unsettled->pdata[i];
      *live = is_live (unsettled->pdata[i]);
    }
  }
  return awaited ? gst_object_get_name (awaited) : NULL;
}

gint64
gst_cuda_ops_late_links_await (GstCudaOpsLateLinks *self, GstElement *element, gboolean live,
    gboolean has_count, GQueue *warnings)
{
  gboolean comes_live;
  g_autofree gchar *name = find_awaited (element, &comes_live);
  const gint64 now = g_get_monotonic_time ();

  if (!name)
    return -1;
  if (self->since == 0)
    self->since = now;

  if ((live || comes_live || has_count) && now - self->since >= SHORT_WAIT) {
    self->gave_up = TRUE;
    if (!live) {
      g_queue_push_tail (warnings,
          g_strdup_printf ("The output starts without waiting longer for %s. If that brings an "
                           "input, set min-inputs to the number of all inputs.",
              name));
    }
    return -1;
  }
  if (!self->warned && now - self->since >= GST_CUDA_OPS_PATIENCE_SECONDS * G_TIME_SPAN_SECOND) {
    self->warned = TRUE;
    g_queue_push_tail (warnings,
        g_strdup_printf ("Still waiting for %s after %d s, since it may bring another input. If it "
                         "brings none, set min-inputs to the number of inputs.",
            name, GST_CUDA_OPS_PATIENCE_SECONDS));
  }
  return now + CLAMP ((now - self->since) / 8, MIN_INTERVAL, MAX_INTERVAL);
}

/* Links at the same time */

static gboolean
is_on_own_stack (gconstpointer address)
{
  pthread_attr_t attributes;
  gpointer lowest = NULL;
  gsize size = 0;

  if (pthread_getattr_np (pthread_self (), &attributes) == 0) {
    pthread_attr_getstack (&attributes, &lowest, &size);
    pthread_attr_destroy (&attributes);
  }
  return (guintptr) address - (guintptr) lowest < size;
}

static gboolean
is_linked (GstElement *element, GstPad *pad, gpointer unused)
{
  return gst_pad_is_linked (pad);
}

/* The hint is that of the element's latest signal. Another thread's may be gone at any moment, and
 * then only a pad that is still free can tell. */
static gboolean
is_adding_a_pad (GstElement *element)
{
  const GSignalInvocationHint *hint = g_signal_get_invocation_hint (element);
  gboolean has_pads;

  if (!hint || is_on_own_stack (hint))
    return hint && hint->signal_id == pad_added_signal ();
  GST_OBJECT_LOCK (element);
  has_pads = element->numsrcpads > 0;
  GST_OBJECT_UNLOCK (element);
  return has_pads && !gst_element_foreach_src_pad (element, is_linked, NULL);
}

static GQuark
from_peer_quark (void)
{
  return g_quark_from_static_string ("GstCudaOpsFromPeer");
}

static GstPadProbeReturn
mark_query (GstPad *peer, GstPadProbeInfo *info, gpointer pad)
{
  if (!g_atomic_int_get (&GST_CUDA_OPS_PAD (pad)->reserved))
    return GST_PAD_PROBE_REMOVE;
  if (info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM)
    gst_mini_object_set_qdata (info->data, from_peer_quark (), peer, NULL);
  return GST_PAD_PROBE_OK;
}

/* The probe takes buffers too, only to remove itself in time. */
static GstPadLinkReturn
watch_peer (GstPad *pad, GstObject *element, GstPad *peer)
{
  gst_pad_add_probe (peer,
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_PUSH,
      mark_query, gst_object_ref (pad), gst_object_unref);
  return GST_PAD_LINK_OK;
}

static void
end_reservation (GstPad *pad, GstObject *element)
{
  gst_cuda_ops_late_links_release (GST_CUDA_OPS_PAD (pad));
}

gboolean
gst_cuda_ops_late_links_are_under_way (GstElement *element)
{
  g_autoptr (GPtrArray) adding = find_pad_adders (element, is_adding_a_pad);

  return adding->len > 0;
}

static gboolean
is_about_to_start (GstElement *element)
{
  g_autoptr (GstObject) bin = gst_object_get_parent (GST_OBJECT (element));
  gboolean starts = FALSE;

  if (bin) {
    GST_OBJECT_LOCK (bin);
    starts = GST_STATE_TARGET (bin) >= GST_STATE_PAUSED;
    GST_OBJECT_UNLOCK (bin);
  }
  GST_OBJECT_LOCK (element);
  starts = starts && GST_STATE (element) == GST_STATE_READY &&
      GST_STATE_RETURN (element) != GST_STATE_CHANGE_FAILURE &&
      !GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_LOCKED_STATE);
  GST_OBJECT_UNLOCK (element);
  return starts;
}

void
gst_cuda_ops_late_links_await_start (GstElement *element)
{
  const gint64 deadline = g_get_monotonic_time () + SHORT_WAIT;

  while (is_about_to_start (element) && g_get_monotonic_time () < deadline)
    g_usleep (MIN_INTERVAL);
}

void
gst_cuda_ops_late_links_reserve (GstCudaOpsPad *pad)
{
  pad->late_linker = g_thread_self ();
  g_atomic_int_set (&pad->reserved, TRUE);
  gst_pad_set_link_function (GST_PAD (pad), watch_peer);
  gst_pad_set_unlink_function (GST_PAD (pad), end_reservation);
}

void
gst_cuda_ops_late_links_release (GstCudaOpsPad *pad)
{
  g_atomic_int_set (&pad->reserved, FALSE);
}

gboolean
gst_cuda_ops_late_links_must_hide (GstCudaOpsPad *pad, GstQuery *query)
{
  const gint64 deadline = g_get_monotonic_time () + RESERVATION;

  if (!g_atomic_int_get (&pad->reserved) || pad->late_linker == g_thread_self () ||
      gst_mini_object_get_qdata (GST_MINI_OBJECT (query), from_peer_quark ()))
    return FALSE;

  /* It stays hidden once it is linked, since whoever asks may have seen it free a moment ago. If it
   * is not, an application means this thread to link it. */
  while (!g_atomic_int_get (&pad->was_linked)) {
    if (g_get_monotonic_time () >= deadline) {
      gst_cuda_ops_late_links_release (pad);
      return FALSE;
    }
    g_usleep (MIN_INTERVAL);
  }
  return TRUE;
}

/* The order of the inputs */

/* gst-launch adds elements to its bin as they are written, and a bin lists the newest first. */
static gboolean
is_written_before (GstPad *pad, GstPad *other)
{
  g_autoptr (GstElement) first = gst_cuda_ops_upstream_neighbour (pad);
  g_autoptr (GstElement) second = gst_cuda_ops_upstream_neighbour (other);
  g_autoptr (GstObject) bin = first ? gst_object_get_parent (GST_OBJECT (first)) : NULL;
  gboolean before = FALSE;

  if (bin && first != second) {
    GST_OBJECT_LOCK (bin);
    before = g_list_find (g_list_find (GST_BIN_CHILDREN (bin), second), first) != NULL;
    GST_OBJECT_UNLOCK (bin);
  }
  return before;
}

/* @early has the lower number. */
static gboolean
is_order_in_doubt (GstCudaOpsPad *early, GstCudaOpsPad *late)
{
  return early->unnamed && late->unnamed && late->late_linker &&
      (early->late_linker || !is_written_before (GST_PAD (early), GST_PAD (late)));
}

/* A picture is not like a video, which it would end after one frame as sink_0. */
static gboolean
are_alike (const GstCudaOpsLayout *a, const GstCudaOpsLayout *b)
{
  return a->size == 0 || b->size == 0 ||
      (gst_cuda_ops_layout_same_shape (a, b) &&
          (gint64) a->rate_n * b->rate_d == (gint64) b->rate_n * a->rate_d);
}

gboolean
gst_cuda_ops_late_links_check_order (
    GstElement *element, const GstCudaOpsPairing *pairing, gboolean commute, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, late) {
    GST_CUDA_OPS_FOR_EACH_INPUT (pairing, early) {
      if (early->index >= late->index ||
          (commute && (early->index > 0 || are_alike (&early->layout, &late->layout))) ||
          !is_order_in_doubt (GST_CUDA_OPS_PAD (early->pad), GST_CUDA_OPS_PAD (late->pad)))
        continue;

      g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_PAD,
          "%s and %s were numbered in the order in which their streams appeared, as after a "
          "decodebin, but %s. Name the pads: link the main input to %s.sink_0, the next to "
          "%s.sink_1, and so on.",
          gst_cuda_ops_input_name (early), gst_cuda_ops_input_name (late),
          commute ? "their formats differ, and sink_0 gives that of the output"
                  : "the result depends on which is which",
          GST_OBJECT_NAME (element), GST_OBJECT_NAME (element));
      return FALSE;
    }
  }
  return TRUE;
}
