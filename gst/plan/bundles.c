/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bundles.h"

#define MAX_PLANES 4
#define MAX_CHANNELS (GST_CUDA_OPS_ALPHA + 1)
/* Bundles take more temporaries, and must leave a plan below its limit of those. */
#define MAX_BUFFERS 24
#define MAX_OPENED_OPS 16

typedef struct {
  GstCudaOpsGraph *graph;
  guint depth; /* of the last stage that it has added */
  guint n_buffers; /* that the plan will have, at most */
} Bundler;

/* Whether each of its channels follows from the same channel of its arguments. */
static gboolean
keeps_channels (const GstCudaOpsValue *value)
{
  return value->traits & GST_CUDA_OPS_BY_PIXEL &&
      (value->kind == GST_CUDA_OPS_VALUE_OP || value->kind == GST_CUDA_OPS_VALUE_PLACE);
}

static gboolean
is_frame (const GstCudaOpsValue *value)
{
  return value->kind == GST_CUDA_OPS_VALUE_STORED && value->index == 0 && !value->is_exact &&
      value->grid.height > 0 && !value->grid.is_table;
}

static gboolean
is_filtered_frame (const GstCudaOpsValue *value)
{
  return is_frame (value) && value->traits & GST_CUDA_OPS_FILTERS;
}

/* Takes those of @value and of the frames that it needs off @left, until none are left. */
static gint
count_ops (const GstCudaOpsValue *value, gint left)
{
  if (!keeps_channels (value) && !is_frame (value))
    return left;
  left -= !is_frame (value);
  for (guint i = 0; left >= 0 && i < value->n_args; i++)
    left = count_ops (value->args[i], left);
  return left;
}

/* Whether a bundle works it out by itself. A frame of few operators, such as a square that is to be
 * filtered, is then cheaper than in memory. */
static gboolean
is_opened (const GstCudaOpsValue *value)
{
  return keeps_channels (value) ||
      (is_frame (value) && !is_filtered_frame (value) && count_ops (value, MAX_OPENED_OPS) >= 0);
}

/* By id: @top, and the arguments of all among those that @opens. */
static gboolean *
find_cone (const GstCudaOpsGraph *graph, const GstCudaOpsValue *top,
    gboolean (*opens) (const GstCudaOpsValue *value))
{
  gboolean *cone = g_new0 (gboolean, top->id + 1);

  cone[top->id] = TRUE;
  for (guint id = top->id + 1; id-- > 0;) {
    const GstCudaOpsValue *value = gst_cuda_ops_graph_value (graph, id);

    for (guint i = 0; cone[id] && opens (value) && i < value->n_args; i++)
      cone[value->args[i]->id] = TRUE;
  }
  return cone;
}

/* The filters that the stage of @frame reads, if they can be the planes of one temporary. Those
 * are floats with one range, so a filter of whole samples would change the type of @frame. */
static GPtrArray *
find_planes (const GstCudaOpsGraph *graph, const GstCudaOpsValue *frame)
{
  g_autofree gboolean *cone = find_cone (graph, frame->args[0], keeps_channels);
  g_autoptr (GPtrArray) planes = g_ptr_array_new ();

  for (guint id = 0; id <= frame->args[0]->id; id++) {
    const GstCudaOpsValue *value = gst_cuda_ops_graph_value (graph, id);

    if (!cone[id] || !is_filtered_frame (value))
      continue;
    if (!(value->traits & GST_CUDA_OPS_COMPUTES) || value->channels != frame->channels ||
        value->grid.width != frame->grid.width || value->grid.height != frame->grid.height ||
        gst_cuda_ops_value_moves (value) != gst_cuda_ops_value_moves (frame))
      return NULL;
    g_ptr_array_add (planes, (gpointer) value);
  }
  return planes->len > 1 && planes->len <= MAX_PLANES ? g_steal_pointer (&planes) : NULL;
}

/* @top in one @channel. @known has, by id, what is to stand for other values, and gets more. */
static const GstCudaOpsValue *
take_channel (GstCudaOpsGraph *graph, const GstCudaOpsValue *top, guint channel,
    gboolean (*opens) (const GstCudaOpsValue *value), const GstCudaOpsValue **known)
{
  g_autofree gboolean *cone = find_cone (graph, top, opens);

  for (guint id = 0; id <= top->id; id++) {
    const GstCudaOpsValue *value = gst_cuda_ops_graph_value (graph, id);
    GstCudaOpsValue plain = *value;

    if (!cone[id] || known[id])
      continue;
    plain.colour = (GstCudaOpsColour){ 0 };
    known[id] = !opens (value) ? gst_cuda_ops_graph_pick (graph, value, channel)
        : is_frame (value)     ? known[value->args[0]->id]
                               : gst_cuda_ops_graph_rebuild (graph, &plain, known);
  }
  return known[top->id];
}

static const GstCudaOpsValue *
store_next (Bundler *self, const GstCudaOpsValue *value)
{
  value = gst_cuda_ops_graph_add (
      self->graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_STORED, 1, &value, .after = self->depth });
  self->depth = value->depth;
  return value;
}

static const GstCudaOpsValue *
bundle_channel (Bundler *self, const GstCudaOpsValue *frame, const GPtrArray *planes, guint channel)
{
  GstCudaOpsGraph *graph = self->graph;
  g_autofree const GstCudaOpsValue **written = g_new0 (const GstCudaOpsValue *, frame->id);
  g_autofree const GstCudaOpsValue **read = g_new0 (const GstCudaOpsValue *, frame->id);
  const GstCudaOpsValue *const *filters = (gconstpointer) planes->pdata;
  const GstCudaOpsValue *entries[MAX_PLANES], *bundle;

  for (guint i = 0; i < planes->len; i++)
    entries[i] = take_channel (graph, filters[i]->args[0], channel, is_opened, written);
  bundle = store_next (self,
      gst_cuda_ops_graph_add (
          graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_LIST, planes->len, entries }));
  for (guint i = 0; i < planes->len; i++)
    read[filters[i]->id] = gst_cuda_ops_graph_pick (graph, bundle, i);
  return store_next (self, take_channel (graph, frame->args[0], channel, keeps_channels, read));
}

static const GstCudaOpsValue *
try_to_bundle (Bundler *self, const GstCudaOpsValue *frame)
{
  const GstCudaOpsValue *channels[MAX_CHANNELS];
  g_autoptr (GPtrArray) planes = NULL;

  /* A value of one channel may have more by way of `ch`. */
  if (self->n_buffers + 2 * frame->channels > MAX_BUFFERS || !is_filtered_frame (frame) ||
      frame->channels > MAX_CHANNELS ||
      (frame->channels == 1 && frame->traits & GST_CUDA_OPS_BY_CHANNEL) ||
      !(planes = find_planes (self->graph, frame)))
    return frame;

  self->n_buffers += 2 * frame->channels;
  for (guint i = 0; i < frame->channels; i++)
    channels[i] = bundle_channel (self, frame, planes, i);
  return frame->channels == 1 ? channels[0]
                              : gst_cuda_ops_graph_add (self->graph,
                                    (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_LIST, frame->channels,
                                        channels, .colour = frame->colour });
}

/* It is bundled as if it were stored. With more channels, it would need a stage to join them. */
static const GstCudaOpsValue *
bundle_result (Bundler *self, const GstCudaOpsValue *result)
{
  if (!keeps_channels (result) || result->channels > 1)
    return result;
  result = gst_cuda_ops_graph_unary (self->graph, GST_CUDA_OPS_VALUE_STORED, 0, result);
  return try_to_bundle (self, result)->args[0];
}

void
gst_cuda_ops_bundle_filters (GstCudaOpsGraph *graph, GPtrArray *roots)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  g_autofree const GstCudaOpsValue **anew =
      g_new0 (const GstCudaOpsValue *, gst_cuda_ops_graph_size (graph));
  Bundler self = { graph, .n_buffers = gst_cuda_ops_graph_buffers (graph)->len };

  for (guint i = 0; i < values->len; i++)
    self.n_buffers +=
        ((const GstCudaOpsValue *) values->pdata[i])->kind >= GST_CUDA_OPS_VALUE_STORED;
  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    anew[value->id] = try_to_bundle (&self, gst_cuda_ops_graph_rebuild (graph, value, anew));
  }
  for (guint i = 0; i < roots->len; i++) {
    roots->pdata[i] =
        (gpointer) bundle_result (&self, anew[((const GstCudaOpsValue *) roots->pdata[i])->id]);
  }
}
