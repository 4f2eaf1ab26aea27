/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns values of the graph into the scalar steps of one stage, at any place and channel. That
 * removes lists, broadcasts, picks and interpolation. Private to this folder. */

#pragma once

#include "graph.h"
#include "surface.h"

G_BEGIN_DECLS

/* Gives the step in @emitter for a @channel of a @value that an earlier stage works out: a
 * statistic, or a precise value that the host cannot. */
typedef guint (*GstCudaOpsOutcomeFunc) (
    gpointer user_data, GstCudaOpsEmitter *emitter, const GstCudaOpsValue *value, guint channel);

/* Likewise for a stored @value at @place. GST_CUDA_OPS_NO_STEP asks for a channel that is fixed. */
typedef guint (*GstCudaOpsLoadFunc) (gpointer user_data, GstCudaOpsEmitter *emitter,
    const GstCudaOpsValue *value, GstCudaOpsPlace place);

/* Likewise for a @value of a stream of samples, in a stage that takes one in @decimation. If it is
 * a line, that is at the step @age. */
typedef guint (*GstCudaOpsLoadLineFunc) (gpointer user_data, GstCudaOpsEmitter *emitter,
    const GstCudaOpsValue *value, GstCudaOpsPlace place, guint age, guint decimation);

/* What the stages over one grid share. */
typedef struct {
  GstCudaOpsBuffers *buffers;
  const GstCudaOpsLayout *output;
  GstCudaOpsBlockSize cell; /* the least for a stage that stores a frame */
  GstCudaOpsOutcomeFunc outcome;
  gpointer statistics;
  GstCudaOpsLoadFunc load;
  gpointer temporaries;
  GstCudaOpsLoadLineFunc load_line; /* NULL unless it is over samples */
  gpointer lines;
  guint decimation; /* cell x of a stage over those has the sample at so many times x */
  gboolean any_size, has_registers; /* as in a request */
  gboolean
      interleaves; /* a temporary with the output's channels has them side by side, as that has */
} GstCudaOpsLoweringContext;

typedef struct _GstCudaOpsLowering GstCudaOpsLowering;

/* For a stage whose working type is float64 if @wide. */
GstCudaOpsLowering *gst_cuda_ops_lowering_new (
    const GstCudaOpsLoweringContext *context, const GstCudaOpsWalk *walk, gboolean wide);
void gst_cuda_ops_lowering_free (GstCudaOpsLowering *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsLowering, gst_cuda_ops_lowering_free)

GstCudaOpsEmitter *gst_cuda_ops_lowering_emitter (GstCudaOpsLowering *self);

/* The step for @value at @place. */
guint gst_cuda_ops_lower (
    GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place);

/* The stage of all that the emitter has stored. Fails if the formula has grown past the limit. */
GstCudaOpsStage *gst_cuda_ops_lowering_finish (GstCudaOpsLowering *self, GError **error);

G_END_DECLS
