/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scripts that run, and the request that they make of the inputs as they are now. */

#pragma once

#include "gst/sync/pairing.h"
#include "settings.h"

G_BEGIN_DECLS

/* All zeros has none yet. */
typedef struct {
  GstCudaOpsScripts scripts; /* of a named element, its fold */
  GstCudaOpsRequest request; /* points into @scripts and @layouts */
  GstCudaOpsShape shape;
  gdouble k[GST_CUDA_OPS_N_PARAMETERS];
  GstCudaOpsLayout layouts[GST_CUDA_OPS_MAX_INPUTS];
  gboolean judged; /* clear it when a setting has changed */
  gboolean reviewed; /* for the owner to set; a new request clears it */
} GstCudaOpsExpression;

void gst_cuda_ops_expression_clear (GstCudaOpsExpression *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsExpression, gst_cuda_ops_expression_clear)

/* How the inputs are to be paired. Until the formula of @settings has been found to suit them, that
 * must do for the one that runs too. */
GstCudaOpsReads gst_cuda_ops_expression_reads (
    const GstCudaOpsExpression *self, const GstCudaOpsSettings *settings);

/* The shape of the result where sink_0 has @main, before there is any data. */
gboolean gst_cuda_ops_expression_foresee (const GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing,
    const GstCudaOpsLayout *main, GstCudaOpsShape *shape, GError **error);

/* Whether the first formula suits the samples that have come, which may never make a set. */
gboolean gst_cuda_ops_expression_check_early (const GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing, GError **error);

/* Whether the request that runs is still the one that its scripts would make. */
gboolean gst_cuda_ops_expression_can_go_on (const GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing);

/* Settles the request and the shape for the set of @pairing. If a script of @settings does not
 * suit and an older one goes on, @refusal says why. */
gboolean gst_cuda_ops_expression_choose (GstCudaOpsExpression *self,
    const GstCudaOpsSettings *settings, const GstCudaOpsPairing *pairing, GError **refusal,
    GError **error);

G_END_DECLS
