/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that depends on how GstAggregator works inside.
 *
 * It gives the request pads, the output thread and the latency properties, while buffers, events
 * and flushes go through our own queues. So its thread has to be lured into aggregate(), which then
 * returns only when the element stops, and what it would do for each buffer is done here. */

#pragma once

#include "gst/sync/set.h"
#include "pad.h"

G_BEGIN_DECLS

void gst_cuda_ops_parent_class_init (GstAggregatorClass *klass);
void gst_cuda_ops_parent_init (GstAggregator *aggregator);

/* Warns of inherited properties that are set but have no effect. */
void gst_cuda_ops_parent_check_properties (GstAggregator *aggregator);

/* GstAggregator calls aggregate() only when each of its own queues holds a buffer, so each gets one
 * empty token that stays there. Does nothing unless the pad is active and has none yet. */
void gst_cuda_ops_parent_give_token (GstAggregator *aggregator, GstCudaOpsPad *pad);

/* Upstream's latency, with the element's @own, `latency` and `min-upstream-latency`.
 * GstAggregator's answer also writes fields that its state changes reset without a lock, and that
 * nothing here needs. */
gboolean gst_cuda_ops_parent_query_latency (
    GstAggregator *aggregator, GstClockTime own, GstQuery *query);

/* A pad's internal links. The default reads the element's list without its lock, while pads come
 * and go. */
GstIterator *gst_cuda_ops_parent_iterate_links (GstPad *pad, GstObject *element);

/* The emit-signals property of the element or a pad, where this GStreamer has one. */
gboolean gst_cuda_ops_parent_emits_signals (gpointer object);

/* Emits samples-selected for @set, while peek_next_sample() gives the data of the @inputs. */
void gst_cuda_ops_parent_announce (GstAggregator *aggregator, GstCudaOpsInput *const *inputs,
    const GstCudaOpsSet *set, const GstSegment *segment);

G_END_DECLS
