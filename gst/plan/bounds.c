/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "bounds.h"

#include <math.h>
#include <string.h>

#include "colour.h"
#include "range.h"

typedef struct {
  const GstCudaOpsRequest *request;
  const GstCudaOpsShape *shape;
  gboolean in_yuv;
  gboolean in_one_array;
  GstCudaOpsEncoding main;
  GstCudaOpsBounds *values; /* by node */
} Inference;

static gboolean
is_resampled (const Inference *self, const GstCudaOpsLayout *layout)
{
  const GstCudaOpsShape *shape = self->shape;

  return gst_cuda_ops_layout_has_frames (layout) &&
      (self->request->crop_fraction > 0 ||
          ((layout->width != shape->width || layout->height != shape->height) &&
              (layout->width != shape->array_width || layout->height != shape->array_height)));
}

static gboolean
is_seen_as_bytes (const GstCudaOpsRequest *request, const GstCudaOpsLayout *layout)
{
  return gst_cuda_ops_layout_has_colour (layout) &&
      request->colorspace == GST_CUDA_OPS_COLORSPACE_AUTO;
}

GstCudaOpsEncoding
gst_cuda_ops_bounds_main_encoding (const GstCudaOpsRequest *request)
{
  GstCudaOpsEncoding encoding = gst_cuda_ops_request_encoding (request, 0);

  encoding.type = gst_cuda_ops_sample_type_part (encoding.type);
  return is_seen_as_bytes (request, request->inputs[0]) ? (GstCudaOpsEncoding){ GST_CUDA_OPS_UINT8 }
                                                        : encoding;
}

static gdouble
ones_of (const GstCudaOpsEncoding *encoding)
{
  const GstCudaOpsSampleInfo *info = &gst_cuda_ops_samples[encoding->type];

  if (info->is_float || info->lowest < 0 || encoding->scaled)
    return -1;
  return encoding->is_bool ? 1 : gst_cuda_ops_encoding_highest (encoding);
}

/* Of the input that @node reads, with its colours as YUV or as RGB. */
static GstCudaOpsBounds
bound_read (const Inference *self, const GstCudaOpsNode *node, gboolean as_yuv)
{
  const GstCudaOpsRequest *request = self->request;
  const guint pad = request->inputs[node->operand.pad] ? node->operand.pad : 0;
  const gboolean differs =
      node->operand.kind == GST_CUDA_OPS_OPERAND_PREVIOUS && request->previous[pad];
  const GstCudaOpsLayout *layout = differs ? request->previous[pad] : request->inputs[pad];
  const gboolean as_bytes = is_seen_as_bytes (request, layout);
  const GstCudaOpsEncoding encoding = as_bytes ? (GstCudaOpsEncoding){ GST_CUDA_OPS_UINT8 }
      : differs                                ? layout->encoding
                                               : gst_cuda_ops_request_encoding (request, pad);
  const gboolean has_colour = gst_cuda_ops_layout_has_colour (layout);
  const gboolean grey = gst_cuda_ops_request_is_grey (request, pad);
  GstCudaOpsRange range = gst_cuda_ops_range_of_load (&encoding);
  const GstCudaOpsRange border = gst_cuda_ops_range_between (
      request->border, request->border, request->border == floor (request->border));
  gboolean exact = TRUE,
           may_be_rounded = (has_colour && layout->encoding.type == GST_CUDA_OPS_UINT8) ||
      (layout->array && layout->white);
  const gboolean is_converted = as_bytes ? as_yuv ||
          !gst_cuda_ops_colour_equal (gst_cuda_ops_colour_of (layout), GST_CUDA_OPS_COLOUR_SEEN)
                                         : as_yuv != (layout->family == GST_CUDA_OPS_FAMILY_YUV);

  if (has_colour && (grey || is_converted)) {
    exact = FALSE;
    /* The chroma of a pure colour lies half a level past the end, and a sum may round upwards. */
    range.high += as_yuv && !grey ? 1 : 0.25;
  }
  if (node->kind == GST_CUDA_OPS_NODE_HERE &&
      (is_resampled (self, layout) || is_resampled (self, request->inputs[0]))) {
    exact &= request->filter.interpolation == GST_CUDA_OPS_INTERPOLATION_NEAREST;
    if (request->fit == GST_CUDA_OPS_FIT_LETTERBOX) {
      range = gst_cuda_ops_range_of_either (range, border);
      exact &= gst_cuda_ops_range_fits (&border, &encoding);
      may_be_rounded &= gst_cuda_ops_range_fits (&border, &encoding);
    }
  }
  for (guint i = 0; i < node->n_args; i++)
    exact &= self->values[node->args[i]].range.whole;

  range.whole &= exact;
  range.high = encoding.is_bool ? 1 : range.high;
  return (GstCudaOpsBounds){ range,
    encoding.type == self->main.type && encoding.scaled == self->main.scaled &&
        (exact || may_be_rounded),
    ones_of (&encoding) };
}

static GstCudaOpsBounds
bound_pick (const Inference *self, const GstCudaOpsNode *pick)
{
  const GstCudaOpsNode *arg = &self->request->formula->nodes[pick->args[0]];
  const gboolean as_yuv = pick->letter && strchr ("yuv", pick->letter);
  GstCudaOpsBounds value = self->values[pick->args[0]];

  if (pick->letter == 'a') {
    /* Where there is no alpha it is opaque. */
    value.range =
        gst_cuda_ops_range_of_either (value.range, gst_cuda_ops_range_of_load (&self->main));
    return value;
  }
  if (!pick->letter)
    return value;
  if (gst_cuda_ops_node_reads (arg) && arg->operand.kind != GST_CUDA_OPS_OPERAND_LAST) {
    const GstCudaOpsLayout *layout = self->request->inputs[arg->operand.pad];

    if (!layout || gst_cuda_ops_layout_has_colour (layout) || layout->channels == 1)
      return bound_read (self, arg, as_yuv);
  }
  return as_yuv == self->in_yuv ? value : (GstCudaOpsBounds){ { FALSE } };
}

/* Of a value that is one of the arguments of @node, from @first on. */
static GstCudaOpsBounds
bound_choice (const Inference *self, const GstCudaOpsNode *node, guint first)
{
  GstCudaOpsBounds value = self->values[node->args[first]];

  for (guint i = first + 1; i < node->n_args; i++) {
    value.range = gst_cuda_ops_range_of_either (value.range, self->values[node->args[i]].range);
    value.fits &= self->values[node->args[i]].fits;
  }
  return value;
}

/* An input that has been through a function is a node of its own. */
static gboolean
is_square (const GstCudaOpsFormula *formula, const GstCudaOpsNode *node)
{
  const GstCudaOpsNode *a, *b;

  if (node->op != GST_CUDA_OPS_OP_MUL)
    return FALSE;
  a = &formula->nodes[node->args[0]];
  b = &formula->nodes[node->args[1]];
  return a == b ||
      (a->kind == GST_CUDA_OPS_NODE_HERE && b->kind == a->kind &&
          a->operand.kind == b->operand.kind && a->operand.pad == b->operand.pad &&
          a->operand.is_imaginary == b->operand.is_imaginary);
}

static GstCudaOpsBounds
bound_inverse (const GstCudaOpsBounds *arg)
{
  const gdouble ones = arg->ones > 0 ? arg->ones : -1;
  const GstCudaOpsRange range =
      arg->range.bounded ? arg->range : gst_cuda_ops_range_as_integer (arg->range);

  return (
      GstCudaOpsBounds){ gst_cuda_ops_range_between (ones - range.high, ones - range.low, TRUE) };
}

static GstCudaOpsBounds
bound_op (const Inference *self, const GstCudaOpsNode *node)
{
  GstCudaOpsRange args[3] = { { FALSE } };
  GstCudaOpsBounds value;

  if (node->op == GST_CUDA_OPS_OP_BIT_NOT)
    return bound_inverse (&self->values[node->args[0]]);
  for (guint i = 0; i < node->n_args; i++)
    args[i] = self->values[node->args[i]].range;
  value = (GstCudaOpsBounds){ node->op == GST_CUDA_OPS_OP_POWER || node->op == GST_CUDA_OPS_OP_POW
        ? gst_cuda_ops_range_of_power (args[0], args[1])
        : is_square (self->request->formula, node)
        ? gst_cuda_ops_range_of_power (args[0], gst_cuda_ops_range_between (2, 2, TRUE))
        : gst_cuda_ops_range_of_op (node->op, TRUE, args) };

  switch (node->op) {
    case GST_CUDA_OPS_OP_SELECT:
    case GST_CUDA_OPS_OP_MIN:
    case GST_CUDA_OPS_OP_MAX:
    case GST_CUDA_OPS_OP_CLAMP:
      value.fits = bound_choice (self, node, node->op == GST_CUDA_OPS_OP_SELECT).fits;
      break;
    case GST_CUDA_OPS_OP_NEG:
    case GST_CUDA_OPS_OP_ABS:
      value.fits =
          gst_cuda_ops_samples[self->main.type].is_float && self->values[node->args[0]].fits;
      break;
    default:
      break;
  }
  return value;
}

static GstCudaOpsBounds
bound_moved (const Inference *self, const GstCudaOpsNode *node)
{
  GstCudaOpsBounds value = self->values[node->args[0]];
  gboolean exact =
      node->kind == GST_CUDA_OPS_NODE_AT || !is_resampled (self, self->request->inputs[0]);

  for (guint i = 1; i < node->n_args; i++)
    exact &= self->values[node->args[i]].range.whole;
  value.range.whole &= exact;
  value.fits &= exact;
  return value;
}

/* How many terms there are is not known yet. */
static GstCudaOpsBounds
bound_fold (const Inference *self, const GstCudaOpsNode *node)
{
  const GstCudaOpsBounds term = self->values[node->args[0]];

  if (node->kind == GST_CUDA_OPS_NODE_CHANNEL_SUM || node->window == GST_CUDA_OPS_WINDOW_SUM ||
      node->window == GST_CUDA_OPS_WINDOW_FMA)
    return (GstCudaOpsBounds){ .range.whole = term.range.whole };
  return node->window == GST_CUDA_OPS_WINDOW_MIN || node->window == GST_CUDA_OPS_WINDOW_MAX
      ? term
      : (GstCudaOpsBounds){ { FALSE } };
}

/* Before the start, samples are 0. */
static GstCudaOpsBounds
bound_past (const Inference *self, GstCudaOpsBounds value)
{
  if (!gst_cuda_ops_layout_has_frames (self->request->inputs[0]))
    value.range =
        gst_cuda_ops_range_of_either (value.range, gst_cuda_ops_range_between (0, 0, TRUE));
  return value;
}

static gdouble
highest_count (const Inference *self, const GstCudaOpsNode *node)
{
  const GstCudaOpsLayout *main = self->request->inputs[0];
  gdouble count = 1;

  if (!self->in_one_array)
    return 0x1p63;
  if (node->kind == GST_CUDA_OPS_NODE_CHANNEL)
    return main->channels - 1;
  /* A table's size is not known when the type is chosen. */
  if (node->kind != GST_CUDA_OPS_NODE_INDEX)
    return 1;
  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++)
    count *= MAX (main->dimensions[i], 1);
  return count - 1;
}

static GstCudaOpsBounds
bound_node (const Inference *self, const GstCudaOpsNode *node)
{
  const gdouble number = node->kind == GST_CUDA_OPS_NODE_WHITE
      ? gst_cuda_ops_request_white (self->request)
      : node->number.f64;

  /* It starts as 0, and so it fits if the result does. */
  if (gst_cuda_ops_node_reads (node) && node->operand.kind == GST_CUDA_OPS_OPERAND_LAST)
    return (GstCudaOpsBounds){ .fits = node->kind == GST_CUDA_OPS_NODE_HERE };
  if (gst_cuda_ops_node_reads (node))
    return bound_read (self, node, self->in_yuv);

  switch (node->kind) {
    case GST_CUDA_OPS_NODE_NUMBER:
    case GST_CUDA_OPS_NODE_WHITE:
      return (GstCudaOpsBounds){ gst_cuda_ops_range_between (
          number, number, number == floor (number)) };
    case GST_CUDA_OPS_NODE_PARAMETER:
      return (GstCudaOpsBounds){ node->number.is_integer ? gst_cuda_ops_range_of_parameter (number)
                                                         : (GstCudaOpsRange){ FALSE } };
    case GST_CUDA_OPS_NODE_TIME:
    case GST_CUDA_OPS_NODE_BYTES:
    case GST_CUDA_OPS_NODE_FACT:
    case GST_CUDA_OPS_NODE_DEMOSAIC:
    case GST_CUDA_OPS_NODE_CONVOLUTION:
      return (GstCudaOpsBounds){ { FALSE } };
    case GST_CUDA_OPS_NODE_PICK:
      return bound_pick (self, node);
    case GST_CUDA_OPS_NODE_LIST:
      return bound_choice (self, node, 0);
    case GST_CUDA_OPS_NODE_OP:
      return bound_op (self, node);
    case GST_CUDA_OPS_NODE_AT:
    case GST_CUDA_OPS_NODE_UNRESIZED:
      return bound_moved (self, node);
    case GST_CUDA_OPS_NODE_COUNTER:
      return (GstCudaOpsBounds){ { bound_choice (self, node, 0).range.bounded, TRUE,
          self->values[node->args[0]].range.low, self->values[node->args[1]].range.high } };
    case GST_CUDA_OPS_NODE_WINDOW:
    case GST_CUDA_OPS_NODE_CHANNEL_SUM:
      return bound_fold (self, node);
    case GST_CUDA_OPS_NODE_PAST:
      return bound_past (self, self->values[node->args[0]]);
    case GST_CUDA_OPS_NODE_KEPT:
    case GST_CUDA_OPS_NODE_TABULATED:
      return self->values[node->args[0]];
    case GST_CUDA_OPS_NODE_OWN_PAST:
      /* It starts as 0, but what it then becomes is not known yet. */
      return (GstCudaOpsBounds){ { FALSE } };
    case GST_CUDA_OPS_NODE_ROI:
      return (GstCudaOpsBounds){ gst_cuda_ops_range_between (0, 1, TRUE) };
    case GST_CUDA_OPS_NODE_ARGMAX:
      return (GstCudaOpsBounds){ gst_cuda_ops_range_between (0, G_MAXINT, TRUE) };
    case GST_CUDA_OPS_NODE_STATISTIC:
      return node->statistic == GST_CUDA_OPS_STATISTIC_MIN ||
              node->statistic == GST_CUDA_OPS_STATISTIC_MAX ||
              node->statistic == GST_CUDA_OPS_STATISTIC_PERCENTILE
          ? self->values[node->args[0]]
          : (GstCudaOpsBounds){ .range.whole = node->statistic == GST_CUDA_OPS_STATISTIC_SUM &&
                  self->values[node->args[0]].range.whole };
    default:
      /* The rest are counts. */
      return (GstCudaOpsBounds){ gst_cuda_ops_range_between (0, highest_count (self, node), TRUE) };
  }
}

/* As NumPy promotes: a sign wins, and so does a number that the type lacks. Truths beside numbers
 * are numbers. */
static gdouble
find_ones (const Inference *self, const GstCudaOpsNode *node, const GstCudaOpsRange *range)
{
  const gboolean is_op = node->kind == GST_CUDA_OPS_NODE_OP;
  const guint end =
      is_op || node->kind == GST_CUDA_OPS_NODE_LIST ? node->n_args : MIN (node->n_args, 1);
  GstCudaOpsRange numbers = { TRUE, TRUE, INFINITY, -INFINITY };
  gdouble ones = 0;

  if (is_op && gst_cuda_ops_op_gives_truth (node->op))
    return 1;
  for (guint i = is_op && node->op == GST_CUDA_OPS_OP_SELECT; i < end; i++) {
    const GstCudaOpsBounds *arg = &self->values[node->args[i]];

    ones = MIN (ones, arg->ones) < 0 ? -1 : MAX (ones, arg->ones);
    if (arg->ones == 0)
      numbers = gst_cuda_ops_range_of_either (numbers, arg->range);
  }
  if (ones == 1 && numbers.low <= numbers.high)
    return 0;
  return ones > 0 && (numbers.low < 0 || numbers.high > ones) &&
          (range->low < 0 || range->high > ones)
      ? -1
      : ones;
}

static GstCudaOpsBounds *
infer (Inference self)
{
  const GstCudaOpsFormula *formula = self.request->formula;

  self.main = gst_cuda_ops_bounds_main_encoding (self.request);
  self.values = g_new0 (GstCudaOpsBounds, formula->n_nodes);
  for (guint i = 0; i < formula->n_nodes; i++) {
    self.values[i] = bound_node (&self, &formula->nodes[i]);
    if (!gst_cuda_ops_node_reads (&formula->nodes[i]))
      self.values[i].ones = find_ones (&self, &formula->nodes[i], &self.values[i].range);
    self.values[i].fits |= gst_cuda_ops_range_fits (&self.values[i].range, &self.main);
  }
  return self.values;
}

GstCudaOpsBounds *
gst_cuda_ops_bounds_infer (const GstCudaOpsRequest *request, const GstCudaOpsShape *shape)
{
  return infer ((Inference){ request, shape, request->colorspace == GST_CUDA_OPS_COLORSPACE_YUV });
}

GstCudaOpsBounds *
gst_cuda_ops_bounds_infer_in_array (const GstCudaOpsRequest *request)
{
  return infer ((Inference){ request, &(GstCudaOpsShape){ 0 }, .in_one_array = TRUE });
}
