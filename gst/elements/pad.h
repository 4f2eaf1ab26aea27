/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink pad: its properties, and the inlet that takes the place of GstAggregator's queue. */

#pragma once

#include "gst/compat.h"
#include "gst/sync/input.h"

G_BEGIN_DECLS

#define GST_TYPE_CUDA_OPS_PAD (gst_cuda_ops_pad_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaOpsPad, gst_cuda_ops_pad, GST, CUDA_OPS_PAD, GstAggregatorPad)

struct _GstCudaOpsPad {
  GstAggregatorPad parent;
  guint index;
  GstCudaOpsInlet inlet;

  /* Object lock. */
  gint sample_type; /* or GST_CUDA_OPS_TYPE_UNSET */
  guint channels;
  gboolean repeat;
  gboolean scale;

  /* Atomic. */
  gint fed; /* has had a buffer since it was activated */
  gint owes_flush; /* a seek has succeeded upstream, but its flush has not come yet */
  gint flushed_seqnum; /* of the last flush */
  gint has_token;
  gint is_table;

  GstPadChainFunction parent_chain;
  GstPadActivateModeFunction parent_activate_mode;
};

GstCudaOpsInputSettings gst_cuda_ops_pad_settings (
    GstCudaOpsPad *self, GstCudaOpsSampleType inherited);

/* Whether the pad takes part. */
gboolean gst_cuda_ops_pad_is_connected (GstCudaOpsPad *self);

/* GstAggregator calls aggregate() only when each of its own queues holds a buffer, so each gets one
 * empty token that stays there. Does nothing unless the pad is active and has none yet. */
void gst_cuda_ops_pad_give_token (GstCudaOpsPad *self, GstAggregator *parent);

G_END_DECLS
