/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which samples of the stream `decimate` gives, and the timestamps and offsets of those. */

#pragma once

#include "gst/sync/set.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsSet given; /* no frames, and the parts of the last set that have a sample to give */
  gboolean has_origin;
  gint64 origin; /* the index of the stream's first sample */
  gboolean has_phase; /* since the last flush */
  guint phase; /* the samples that come before the next one to be given */
} GstCudaOpsDecimator;

void gst_cuda_ops_decimator_init (GstCudaOpsDecimator *self);
void gst_cuda_ops_decimator_clear (GstCudaOpsDecimator *self);

/* After a seek it gives the samples that it would have, playing from the start. */
void gst_cuda_ops_decimator_flush (GstCudaOpsDecimator *self);

/* Finds what is given of @set, and returns its phase. sink_0 has @rate, or 0. */
guint gst_cuda_ops_decimator_cut (
    GstCudaOpsDecimator *self, guint factor, gint rate, const GstCudaOpsSet *set);

/* Moves on past @set, once its job has been started. */
void gst_cuda_ops_decimator_advance (
    GstCudaOpsDecimator *self, guint factor, const GstCudaOpsSet *set);

/* Takes the @caps of the output, and gives them the rates that sink_0 then has. */
GstCaps *gst_cuda_ops_caps_before_decimation (GstCaps *caps, guint factor);

G_END_DECLS
