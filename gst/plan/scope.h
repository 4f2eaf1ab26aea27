/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One formula among its inputs, over the grid of its result. It has the channels, the colour and
 * the working type, and a value of the graph for each node. Private to this folder. */

#pragma once

#include "blends.h"
#include "bounds.h"
#include "channels.h"
#include "geometry.h"
#include "prologue.h"
#include "promotion.h"
#include "surface.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsScope {
  GstCudaOpsGraph *graph;
  GstCudaOpsBlends *blends;
  const GstCudaOpsRequest *request;
  const GstCudaOpsLayout *output; /* for a report, sink_0 */
  GstCudaOpsGeometry geometry;
  GstCudaOpsShape shape;
  GstCudaOpsChannels *channels; /* by node */
  gboolean wide; /* the working type is float64 */
  GstCudaOpsColour
      working; /* of the result, and of three channels that have no colour of their own */

  /* If the formula reads `last`. It is kept less the black of its colour, and so starts as zeros.
   */
  GstCudaOpsLayout last;
  GstCudaOpsColour last_colour; /* none if it is kept as the formula gives it */

  guint64 sizing_parameters; /* a bit for each that the bounds of a window depend on */

  /*< private >*/
  /* The same formula on the grid of sink_0, if that is another and some of it is unresized. */
  struct _GstCudaOpsScope *unresized;
  const struct _GstCudaOpsScope *outer; /* of such a scope */
  GstCudaOpsLayout own_grid;
  const GstCudaOpsValue **values; /* by node */
  guint64 *keys; /* by node: a hash of how it is written, whatever the inputs are */
  gboolean *in_terms; /* by node: it differs from one term of a window to the next */
  GPtrArray **terms; /* by node, while a window is being written out */
  GstCudaOpsHoist *hoists; /* by node, for frames */
  gboolean *counts; /* by node, for samples in float32; see counts.h */
  GstCudaOpsBounds *bounds; /* by node, for a formula with bit operators */
  gboolean is_exact;
  GError *error; /* about the first integer that cannot be exact */
  GstCudaOpsPrecision *precisions; /* by node, for a formula between arrays */
} GstCudaOpsScope;

/* Fails if the formula of @request does not suit its inputs. The arguments must outlive it. */
GstCudaOpsScope *gst_cuda_ops_scope_new (GstCudaOpsGraph *graph, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, GError **error);
void gst_cuda_ops_scope_free (GstCudaOpsScope *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsScope, gst_cuda_ops_scope_free)

/* The value of the formula's node at @index, and that of a bare input. */
const GstCudaOpsValue *gst_cuda_ops_scope_value (const GstCudaOpsScope *self, guint index);
const GstCudaOpsValue *gst_cuda_ops_scope_input (const GstCudaOpsScope *self, guint pad);

/* How many channels @value has in memory. If it has them only by way of `ch`, that is the most that
 * any value has. */
guint gst_cuda_ops_scope_count_channels (const GstCudaOpsScope *self, const GstCudaOpsValue *value);

/* The smallest cell of at least @side by @side pixels that has whole samples of every plane that is
 * read or written in step. */
GstCudaOpsBlockSize gst_cuda_ops_scope_cell (const GstCudaOpsScope *self, guint side);

/* What RGB becomes under a named colour space, if no input says. */
GstCudaOpsColour gst_cuda_ops_scope_literal_yuv (const GstCudaOpsScope *self, guint depth);

/* Where the node at @index is worked out in float64, if that is not with the rest. */
static inline GstCudaOpsHoist
gst_cuda_ops_scope_hoist (const GstCudaOpsScope *self, guint index)
{
  if (!self->hoists || (self->wide && self->hoists[index] == GST_CUDA_OPS_HOIST_TO_STAGE))
    return GST_CUDA_OPS_HOIST_NONE;
  return self->hoists[index];
}

/* The buffer of `last`. */
static inline GstCudaOpsBuffer
gst_cuda_ops_scope_last_buffer (const GstCudaOpsScope *self)
{
  return (GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_STATE, .layout = self->last, .ring = { 2, TRUE } };
}

/* Whether the result is a mosaic, which the output takes as colour. */
static inline gboolean
gst_cuda_ops_scope_develops (const GstCudaOpsScope *self)
{
  return gst_cuda_ops_shape_is_mosaic (&self->shape, self->request->inputs[0]) &&
      self->output->channels > 1;
}

/* Whether samples are seen and stored as they are, since the request names a colour space. */
static inline gboolean
gst_cuda_ops_scope_is_literal (const GstCudaOpsScope *self)
{
  return self->request->colorspace != GST_CUDA_OPS_COLORSPACE_AUTO;
}

G_END_DECLS
