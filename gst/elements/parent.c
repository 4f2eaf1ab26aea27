/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "parent.h"

#include "messages.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

void
gst_cuda_ops_parent_give_token (GstAggregator *aggregator, GstCudaOpsPad *pad)
{
  if (gst_pad_is_active (GST_PAD (pad)) &&
      g_atomic_int_compare_and_exchange (&pad->has_token, FALSE, TRUE) &&
      pad->parent_chain (GST_PAD (pad), GST_OBJECT (aggregator), gst_buffer_new ()) != GST_FLOW_OK)
    g_atomic_int_set (&pad->has_token, FALSE);
}

gboolean
gst_cuda_ops_parent_query_latency (GstAggregator *aggregator, GstClockTime own, GstQuery *query)
{
  GstClockTime min, max, extra, least = 0;
  gboolean live;

  if (!gst_pad_query_default (GST_AGGREGATOR_SRC_PAD (aggregator), GST_OBJECT (aggregator), query))
    return FALSE;
  gst_query_parse_latency (query, &live, &min, &max);
  if (min > max) {
    GST_ELEMENT_WARNING (aggregator, CORE, CLOCK,
        ("One input has a latency of %g s, but another can wait only %g s. Put a queue in front "
         "of that one.",
            (gdouble) min / GST_SECOND, (gdouble) max / GST_SECOND),
        (NULL));
    return FALSE;
  }

  g_object_get (aggregator, "latency", &extra, NULL);
#if GST_CHECK_VERSION(1, 16, 0)
  g_object_get (aggregator, "min-upstream-latency", &least, NULL);
#endif
  own += extra + MAX (min, least) - min;
  gst_query_set_latency (query, live, min + own, GST_CLOCK_TIME_IS_VALID (max) ? max + own : max);
  return TRUE;
}

gboolean
gst_cuda_ops_parent_emits_signals (gpointer object)
{
  gboolean emits = FALSE;

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (object), "emit-signals"))
    g_object_get (object, "emit-signals", &emits, NULL);
  return emits;
}

#if GST_CUDA_OPS_HAVE_AGGREGATOR_HOOKS

/* The caps follow from sink_0, in negotiation.c. */
static gboolean
negotiate (GstAggregator *aggregator)
{
  return TRUE;
}

static GstSample *
peek_next_sample (GstAggregator *aggregator, GstAggregatorPad *aggregator_pad)
{
  GstCudaOpsPad *pad = GST_CUDA_OPS_PAD (aggregator_pad);
  GstSample *sample;

  GST_OBJECT_LOCK (pad);
  sample = pad->sample ? gst_sample_ref (pad->sample) : NULL;
  GST_OBJECT_UNLOCK (pad);
  return sample;
}

/* Offers the buffer in which @frame begins, or nothing if that is NULL. */
static void
offer_sample (const GstCudaOpsInput *input, const GstCudaOpsFrame *frame)
{
  GstCudaOpsPad *pad = GST_CUDA_OPS_PAD (input->pad);
  GstBuffer *buffer = frame ? frame->source : NULL;
  g_autoptr (GstSample) old = NULL;

  if (frame && frame->region.n_pieces > 0 && (!buffer || gst_buffer_n_memory (buffer) == 0))
    buffer = frame->region.pieces[0].buffer;
  GST_OBJECT_LOCK (pad);
  old = pad->sample;
  pad->sample = buffer ? gst_sample_new (buffer, input->caps, &input->segment, NULL) : NULL;
  GST_OBJECT_UNLOCK (pad);
}

void
gst_cuda_ops_parent_announce (GstAggregator *aggregator, GstCudaOpsInput *const *inputs,
    const GstCudaOpsSet *set, const GstSegment *segment)
{
  const GstCudaOpsPart *part = gst_cuda_ops_set_part (set, 0);

  GST_OBJECT_LOCK (aggregator);
  GST_AGGREGATOR_PAD (GST_AGGREGATOR_SRC_PAD (aggregator))->segment = *segment;
  GST_OBJECT_UNLOCK (aggregator);

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (inputs[i])
      offer_sample (inputs[i], set->frames[i]);
  }
  gst_aggregator_selected_samples (aggregator, part->pts, part->dts, part->duration, NULL);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (inputs[i])
      offer_sample (inputs[i], NULL);
  }
}

void
gst_cuda_ops_parent_class_init (GstAggregatorClass *klass)
{
  klass->negotiate = GST_DEBUG_FUNCPTR (negotiate);
  klass->peek_next_sample = GST_DEBUG_FUNCPTR (peek_next_sample);
}

#else

/* Stops GstAggregator from making up caps. They follow from sink_0, in negotiation.c. */
static GstFlowReturn
update_src_caps (GstAggregator *aggregator, GstCaps *downstream, GstCaps **caps)
{
  *caps = gst_caps_new_any ();
  return GST_FLOW_OK;
}

/* Before it calls aggregate(), GstAggregator asks downstream for caps, with the template's as the
 * filter, and stops in silence if there are none. A refusal is for negotiation.c to explain. */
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

void
gst_cuda_ops_parent_announce (GstAggregator *aggregator, GstCudaOpsInput *const *inputs,
    const GstCudaOpsSet *set, const GstSegment *segment)
{
}

void
gst_cuda_ops_parent_class_init (GstAggregatorClass *klass)
{
  klass->update_src_caps = GST_DEBUG_FUNCPTR (update_src_caps);
}

#endif

GstIterator *
gst_cuda_ops_parent_iterate_links (GstPad *pad, GstObject *element)
{
  if (!element)
    return NULL;
  return GST_PAD_IS_SRC (pad) ? gst_element_iterate_sink_pads (GST_ELEMENT (element))
                              : gst_element_iterate_src_pads (GST_ELEMENT (element));
}

void
gst_cuda_ops_parent_init (GstAggregator *aggregator)
{
  gst_pad_set_iterate_internal_links_function (
      GST_AGGREGATOR_SRC_PAD (aggregator), gst_cuda_ops_parent_iterate_links);
#if !GST_CUDA_OPS_HAVE_AGGREGATOR_HOOKS
  gst_pad_add_probe (GST_AGGREGATOR_SRC_PAD (aggregator),
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer_for_downstream, NULL,
      NULL);
#endif
}

void
gst_cuda_ops_parent_check_properties (GstAggregator *aggregator)
{
  GstClockTime start_time;
  gint selection;

  g_object_get (aggregator, "start-time-selection", &selection, "start-time", &start_time, NULL);
  /* The output starts with the first buffer of sink_0, which is what `first` asks for. */
  if (selection > 1 || GST_CLOCK_TIME_IS_VALID (start_time)) {
    gst_cuda_ops_post_warning (GST_ELEMENT (aggregator),
        "start-time and start-time-selection have no effect: the output has the timestamps of "
        "sink_0. To shift them, set the offset of the src pad.");
  }
}
