/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the pairing of samples and the pairing of frames share. */

#pragma once

#include "pairing.h"

G_BEGIN_DECLS

GstCudaOpsStatus gst_cuda_ops_pair_samples (GstCudaOpsPairing *self, GError **error);
GstCudaOpsStatus gst_cuda_ops_pair_frames (GstCudaOpsPairing *self, GError **error);

static inline const GstCudaOpsLayout *
gst_cuda_ops_pairing_main_layout (const GstCudaOpsPairing *self)
{
  return &self->inputs[0]->layout;
}

GstCudaOpsStatus gst_cuda_ops_pairing_advance (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error);

/* Whether @layout, which belongs to @input, can be combined with sink_0. */
gboolean gst_cuda_ops_pairing_check (GstCudaOpsPairing *self, GstCudaOpsInput *input,
    const GstCudaOpsLayout *layout, GError **error);

/* Settles how @input is paired, from the running @time of its first data. */
gboolean gst_cuda_ops_pairing_decide (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error);

/* Whether a live output that starts at running @time can wait no longer. */
gboolean gst_cuda_ops_pairing_is_due (GstCudaOpsPairing *self, GstClockTimeDiff time);

/* The stream time of @pts, or NaN. */
gdouble gst_cuda_ops_stream_seconds (const GstSegment *segment, GstClockTime pts);

void gst_cuda_ops_pairing_set_lead (GstCudaOpsPairing *self, GstCudaOpsInput *lead);

/* Reports a flaw that `strict` does not allow: it warns and gives TRUE, or fails under `strict`. */
gboolean gst_cuda_ops_pairing_complain (
    GstCudaOpsPairing *self, GError **error, const gchar *format, ...) G_GNUC_PRINTF (3, 4);

/* READY if @input has data that the output has not used, ENDED if it has none. */
typedef GstCudaOpsStatus (*GstCudaOpsLeftoverFunc) (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error);

/* Ends the output because @ended has ended, once it is known what that leaves unused. */
GstCudaOpsStatus gst_cuda_ops_pairing_finish (GstCudaOpsPairing *self, GstCudaOpsInput *ended,
    GstCudaOpsLeftoverFunc leftover, GError **error);

G_END_DECLS
