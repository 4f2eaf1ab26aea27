/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "graph.h"

#include <math.h>
#include <string.h>

#include "exactness.h"
#include "range.h"

struct _GstCudaOpsGraph {
  GstCudaOpsBuffers *buffers;
  const gdouble *k;
  GPtrArray *values; /* by id */
  GHashTable *known;
  GSList *axes; /* of resizes, each once */
  gboolean is_exact;
};

/* By these a NaN is equal to itself, and the two zeros differ. */
static guint64
bits_of (gdouble number)
{
  guint64 bits;

  memcpy (&bits, &number, sizeof bits);
  return bits;
}

static guint
hash_value (gconstpointer data)
{
  const GstCudaOpsValue *value = data;
  const guint64 bits = bits_of (value->number.f64);
  guint hash = ((guint) (bits ^ bits >> 32) * 31 + value->kind) * 31 + value->index;

  for (guint i = 0; i < value->n_args; i++)
    hash = hash * 1000003 + value->args[i]->id;
  return hash;
}

gboolean
gst_cuda_ops_values_match (const GstCudaOpsValue *a, const GstCudaOpsValue *b)
{
  return a->axes[0] == b->axes[0] && a->axes[1] == b->axes[1] && a->tile_width == b->tile_width &&
      a->tile_height == b->tile_height && a->after == b->after && a->turns == b->turns &&
      a->fuses == b->fuses && a->n_terms == b->n_terms && a->kind == b->kind &&
      a->n_args == b->n_args && a->index == b->index &&
      bits_of (a->number.f64) == bits_of (b->number.f64) &&
      bits_of (a->number.f32) == bits_of (b->number.f32) && a->pooled == b->pooled &&
      a->by_colour == b->by_colour && a->age == b->age && a->kept_channels == b->kept_channels &&
      a->grid.is_table == b->grid.is_table && a->filters == b->filters &&
      a->is_imaginary == b->is_imaginary && a->wanted == b->wanted && a->is_exact == b->is_exact &&
      a->number.is_integer == b->number.is_integer &&
      gst_cuda_ops_colour_equal (a->from, b->from) &&
      gst_cuda_ops_colour_equal (a->colour, b->colour) && a->grid.width == b->grid.width &&
      a->grid.height == b->grid.height && a->grid.chroma_columns == b->grid.chroma_columns &&
      a->grid.chroma_rows == b->grid.chroma_rows;
}

static gboolean
values_equal (gconstpointer first, gconstpointer second)
{
  const GstCudaOpsValue *a = first, *b = second;
  gboolean equal = gst_cuda_ops_values_match (a, b);

  for (guint i = 0; equal && i < a->n_args; i++)
    equal = a->args[i] == b->args[i];
  return equal;
}

static void
free_value (gpointer value)
{
  g_free ((gpointer) ((GstCudaOpsValue *) value)->args);
  g_free (value);
}

GstCudaOpsGraph *
gst_cuda_ops_graph_new (GstCudaOpsBuffers *buffers, const gdouble *k)
{
  GstCudaOpsGraph *self = g_new (GstCudaOpsGraph, 1);

  *self = (GstCudaOpsGraph){ buffers, k, g_ptr_array_new_with_free_func (free_value),
    g_hash_table_new (hash_value, values_equal) };
  return self;
}

void
gst_cuda_ops_graph_free (GstCudaOpsGraph *self)
{
  g_hash_table_unref (self->known);
  g_slist_free_full (self->axes, g_free);
  g_ptr_array_unref (self->values);
  g_free (self);
}

void
gst_cuda_ops_graph_set_exact (GstCudaOpsGraph *self, gboolean exact)
{
  self->is_exact = exact;
}

GstCudaOpsBuffers *
gst_cuda_ops_graph_buffers (const GstCudaOpsGraph *self)
{
  return self->buffers;
}

guint
gst_cuda_ops_graph_size (const GstCudaOpsGraph *self)
{
  return self->values->len;
}

const GstCudaOpsValue *
gst_cuda_ops_graph_value (const GstCudaOpsGraph *self, guint id)
{
  return self->values->pdata[id];
}

/* Types */

static void
type_read (GstCudaOpsValue *value, const GstCudaOpsBuffer *buffer)
{
  value->channels = buffer->layout.channels;
  value->traits = GST_CUDA_OPS_BY_PIXEL | GST_CUDA_OPS_LOADS | GST_CUDA_OPS_JUMPS;
  if (value->channels > 1)
    value->traits |= GST_CUDA_OPS_BY_CHANNEL;
  if (buffer->pad == 0 || buffer->age > 0 || buffer->role == GST_CUDA_OPS_BUFFER_MASK)
    value->traits |= GST_CUDA_OPS_BY_FRAME;

  value->range = gst_cuda_ops_range_of_load (&buffer->layout.encoding);
  if (value->range.whole && buffer->layout.encoding.depth)
    value->range.high = gst_cuda_ops_encoding_highest (&buffer->layout.encoding);
}

static void
type_leaf (const GstCudaOpsGraph *self, GstCudaOpsValue *value)
{
  const gdouble number = value->number.f64;
  const gboolean is_x = value->kind == GST_CUDA_OPS_VALUE_X;

  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_NUMBER:
      value->range = gst_cuda_ops_range_between (number, number, number == floor (number));
      value->traits = signbit (number) ? GST_CUDA_OPS_COMPUTES : 0;
      value->is_known_now = TRUE;
      value->number_now = number;
      break;
    case GST_CUDA_OPS_VALUE_PARAMETER:
      value->traits = value->index >= GST_CUDA_OPS_N_PARAMETERS ? GST_CUDA_OPS_BY_FRAME : 0;
      value->range.whole = value->traits && value->index != GST_CUDA_OPS_PARAMETER_TIME;
      value->is_known_now = value->index < GST_CUDA_OPS_N_PARAMETERS;
      value->number_now = value->is_known_now && self->k ? self->k[value->index] : 0;
      value->parameters = GST_CUDA_OPS_BIT (value->index);
      break;
    case GST_CUDA_OPS_VALUE_CROP:
      value->traits = GST_CUDA_OPS_BY_FRAME;
      break;
    case GST_CUDA_OPS_VALUE_CHANNEL:
      value->traits = GST_CUDA_OPS_BY_CHANNEL;
      value->range.whole = TRUE;
      break;
    case GST_CUDA_OPS_VALUE_READ:
      type_read (value, gst_cuda_ops_buffers_at (self->buffers, value->index));
      break;
    case GST_CUDA_OPS_VALUE_CARRY:
      value->traits = GST_CUDA_OPS_BY_TURN | (value->kept_channels ? GST_CUDA_OPS_BY_CHANNEL : 0);
      break;
    case GST_CUDA_OPS_VALUE_OWN_PAST:
      value->channels = MAX (value->kept_channels, 1);
      value->traits = GST_CUDA_OPS_BY_FRAME | GST_CUDA_OPS_LOADS | GST_CUDA_OPS_COMPUTES |
          (value->kept_channels ? GST_CUDA_OPS_BY_CHANNEL : 0) |
          (value->grid.height ? GST_CUDA_OPS_BY_PIXEL | GST_CUDA_OPS_JUMPS : 0);
      break;
    default:
      value->traits = is_x ? GST_CUDA_OPS_BY_X | GST_CUDA_OPS_LOCATES_X
                           : GST_CUDA_OPS_BY_Y | GST_CUDA_OPS_LOCATES_Y;
      value->range = gst_cuda_ops_range_between (0,
          value->grid.height ? (gdouble) (is_x ? value->grid.width : value->grid.height) - 1
                             : INFINITY,
          TRUE);
  }
  value->in_levels = value->range.whole;
}

static gboolean
is_continuous (GstCudaOpsOp op)
{
  static const GstCudaOpsOp ops[] = { GST_CUDA_OPS_OP_ADD, GST_CUDA_OPS_OP_SUB, GST_CUDA_OPS_OP_MUL,
    GST_CUDA_OPS_OP_DIV, GST_CUDA_OPS_OP_NEG, GST_CUDA_OPS_OP_ABS, GST_CUDA_OPS_OP_MIN,
    GST_CUDA_OPS_OP_MAX, GST_CUDA_OPS_OP_CLAMP, GST_CUDA_OPS_OP_MIX, GST_CUDA_OPS_OP_FMA,
    GST_CUDA_OPS_OP_SQRT };
  gboolean found = gst_cuda_ops_operators[op].ulp > 0 && op != GST_CUDA_OPS_OP_ATAN2;

  for (guint i = 0; i < G_N_ELEMENTS (ops); i++)
    found |= op == ops[i];
  return found;
}

/* Whether it rounds what is limited by a constant, and so is neither NaN nor -0. */
static gboolean
gives_level (const GstCudaOpsValue *value)
{
  return value->index == GST_CUDA_OPS_OP_ROUND &&
      gst_cuda_ops_value_is_op (value->args[0], GST_CUDA_OPS_OP_LIMIT) &&
      gst_cuda_ops_value_is_constant (value->args[0]->args[1]);
}

static void
type_op (GstCudaOpsValue *value)
{
  GstCudaOpsRange ranges[3] = { { FALSE } }, levels[3] = { { FALSE } };
  gdouble now[3] = { 0 };

  value->is_known_now = TRUE;
  for (guint i = 0; i < MIN (value->n_args, G_N_ELEMENTS (ranges)); i++) {
    levels[i] = ranges[i] = value->args[i]->range;
    levels[i].whole = value->args[i]->in_levels;
    value->is_known_now &= value->args[i]->is_known_now &&
        (!value->args[i]->is_integer ||
            fabs (value->args[i]->number_now) < GST_CUDA_OPS_FLOAT64_INTEGERS);
    now[i] = value->args[i]->number_now;
  }
  if (value->is_known_now)
    value->number_now = gst_cuda_ops_apply (value->index, TRUE, now[0], now[1], now[2]);
  if (value->index != GST_CUDA_OPS_OP_MIN && value->index != GST_CUDA_OPS_OP_MAX &&
      value->index != GST_CUDA_OPS_OP_SELECT)
    value->traits |= GST_CUDA_OPS_COMPUTES;
  if (gst_cuda_ops_op_gives_truth (value->index) || gives_level (value))
    value->traits &= ~GST_CUDA_OPS_COMPUTES;
  if (value->index == GST_CUDA_OPS_OP_CLAMP && !ranges[0].bounded)
    ranges[0] = gst_cuda_ops_range_between (-G_MAXDOUBLE, G_MAXDOUBLE, ranges[0].whole);
  value->range = gst_cuda_ops_range_of_op (value->index, TRUE, ranges);
  if (value->index == GST_CUDA_OPS_OP_SELECT && value->range.bounded && ranges[0].bounded &&
      ranges[0].whole && ranges[0].low == ranges[0].high &&
      gst_cuda_ops_value_is_constant (value->args[0])) {
    value->range.low = ranges[now[0] != 0 ? 1 : 2].low;
    value->range.high = ranges[now[0] != 0 ? 1 : 2].high;
  }
  value->in_levels = gst_cuda_ops_range_of_op (value->index, TRUE, levels).whole;
  if (value->traits & GST_CUDA_OPS_BY_PIXEL && value->n_terms > 0)
    value->traits |= GST_CUDA_OPS_FILTERS;
  if (value->traits & GST_CUDA_OPS_BY_PIXEL && !is_continuous (value->index))
    value->traits |= GST_CUDA_OPS_JUMPS;
}

static void
type_place (GstCudaOpsValue *value, const GstCudaOpsValue *u, const GstCudaOpsValue *v)
{
  const GstCudaOpsTraits own = value->args[0]->traits;
  /* Along an axis on which it stays in place, it is as its pixels are. */
  const GstCudaOpsTraits kept = (u->kind == GST_CUDA_OPS_VALUE_X ? GST_CUDA_OPS_LOCATES_X : 0) |
      (v->kind == GST_CUDA_OPS_VALUE_Y ? GST_CUDA_OPS_LOCATES_Y : 0);
  const gboolean fills = value->grid.width == value->args[0]->grid.width &&
      value->grid.height == value->args[0]->grid.height;

  value->traits = u->traits | v->traits;
  if (value->traits & GST_CUDA_OPS_BY_PIXEL)
    value->traits |= GST_CUDA_OPS_JUMPS;
  if (fills && !(u->traits & GST_CUDA_OPS_BY_Y) && !(v->traits & GST_CUDA_OPS_BY_X))
    value->traits &= ~(kept & ~own);
  value->traits &= ~GST_CUDA_OPS_COMPUTES;
  value->traits |= own & ~(GST_CUDA_OPS_BY_PIXEL | GST_CUDA_OPS_LOCATES | GST_CUDA_OPS_JUMPS);
  if (value->filters)
    value->traits |= GST_CUDA_OPS_FILTERS;
  value->range.whole &= u->range.whole && v->range.whole;
}

static void
type_resampled (GstCudaOpsValue *value)
{
  value->traits |= GST_CUDA_OPS_FILTERS | GST_CUDA_OPS_JUMPS;
  for (guint i = 0; i < G_N_ELEMENTS (value->axes); i++) {
    if (value->axes[i] && value->axes[i]->shared_bit)
      value->traits |= GST_CUDA_OPS_LOCATES;
    if (value->axes[i] && value->axes[i]->crop_scale > 0)
      value->traits |= GST_CUDA_OPS_BY_FRAME;
  }
  if (value->index != GST_CUDA_OPS_ENDING_ROUNDED &&
      gst_cuda_ops_resize_filter (value->axes).interpolation !=
          GST_CUDA_OPS_INTERPOLATION_NEAREST) {
    value->traits |= GST_CUDA_OPS_COMPUTES;
    value->range.whole = FALSE;
  }
}

static void
type_statistic (GstCudaOpsValue *value)
{
  value->traits &=
      GST_CUDA_OPS_BY_FRAME | GST_CUDA_OPS_BY_CHANNEL | GST_CUDA_OPS_ROUNDS | GST_CUDA_OPS_RELOADS;
  value->traits |= GST_CUDA_OPS_COMPUTES;
  value->depth = 0;
  if (value->by_colour)
    value->traits |= GST_CUDA_OPS_BY_CHANNEL;
  if (value->pooled) {
    value->traits &= ~GST_CUDA_OPS_BY_CHANNEL;
    value->channels = 1;
  }
  /* A percentile is found one byte at a time. */
  value->passes += value->index == GST_CUDA_OPS_STATISTIC_PERCENTILE ? 2 : 1;
  if (value->index == GST_CUDA_OPS_STATISTIC_SUM || value->index == GST_CUDA_OPS_STATISTIC_STD)
    value->range = (GstCudaOpsRange){ FALSE };
  if (!value->range.bounded || value->index == GST_CUDA_OPS_STATISTIC_MEAN)
    value->range.whole = value->in_levels = FALSE;
}

static void
type_conversion (GstCudaOpsValue *value)
{
  const GstCudaOpsRange *own = &value->args[0]->range;
  const gboolean is_colour = gst_cuda_ops_colour_is_yuv (value->from) ||
      value->args[0]->traits & GST_CUDA_OPS_LOADS ||
      (own->bounded && own->low >= 0 && own->high <= gst_cuda_ops_colour_most (value->from));

  value->traits |= GST_CUDA_OPS_BY_CHANNEL;
  value->channels = MAX (value->channels, GST_CUDA_OPS_ALPHA);
  value->range = gst_cuda_ops_range_between (
      0, is_colour ? gst_cuda_ops_colour_most (value->colour) : INFINITY, FALSE);
}

static void
type_choice (GstCudaOpsValue *value, guint count, GstCudaOpsTraits by)
{
  value->traits |= by;
  for (guint i = 1; i < MIN (count, value->n_args); i++) {
    value->range = gst_cuda_ops_range_of_either (value->range, value->args[i]->range);
    value->in_levels &= value->args[i]->in_levels;
  }
}

static void
type_stored (GstCudaOpsValue *value)
{
  const GstCudaOpsValueGrid *domain = &value->args[0]->grid;

  value->traits &= ~(GST_CUDA_OPS_LOCATES | GST_CUDA_OPS_BY_TURN);
  value->traits |= GST_CUDA_OPS_LOADS | (value->grid.height ? GST_CUDA_OPS_BY_PIXEL : 0);
  value->depth = MAX (value->depth, value->after) + 1;
  if (value->kind == GST_CUDA_OPS_VALUE_KEPT)
    value->traits |= GST_CUDA_OPS_BY_FRAME;
  if (value->kind == GST_CUDA_OPS_VALUE_TALLY) {
    value->traits |= GST_CUDA_OPS_COMPUTES | GST_CUDA_OPS_JUMPS;
    value->range = gst_cuda_ops_range_between (0, (gdouble) domain->width * domain->height, TRUE);
    value->in_levels = TRUE;
  }
  if (value->kind == GST_CUDA_OPS_VALUE_LOOP) {
    const GstCudaOpsValue *turn = value->args[0];
    const guint times = turn->index == GST_CUDA_OPS_OP_ADD ? value->turns : 1;

    value->range = turn->args[1]->range;
    value->range.low *= times;
    value->range.high *= times;
  }
  /* Another formula may take it over, so its type cannot go by its range. */
  if (value->kind == GST_CUDA_OPS_VALUE_KEPT && value->index)
    value->traits |= GST_CUDA_OPS_COMPUTES;
}

static void
type_signal (GstCudaOpsValue *value)
{
  value->traits &= ~GST_CUDA_OPS_LOCATES;
  value->traits |= GST_CUDA_OPS_BY_X | GST_CUDA_OPS_BY_FRAME | GST_CUDA_OPS_LOADS;
  value->range = value->kind == GST_CUDA_OPS_VALUE_LINE
      ? gst_cuda_ops_range_of_either (value->range, gst_cuda_ops_range_between (0, 0, TRUE))
      : (GstCudaOpsRange){ FALSE };
  value->in_levels = value->range.whole;
}

/* Of a value with arguments, which starts as the first of them is. */
static void
type_compound (GstCudaOpsValue *value)
{
  value->range = value->args[0]->range;
  value->in_levels = value->args[0]->in_levels;
  for (guint i = 0; i < value->n_args; i++) {
    value->traits |= value->args[i]->traits;
    value->channels = MAX (value->channels, value->args[i]->channels);
    value->passes = MAX (value->passes, value->args[i]->passes);
    value->depth = MAX (value->depth, value->args[i]->depth);
    value->parameters |= value->args[i]->parameters;
  }

  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_OP:
      type_op (value);
      break;
    case GST_CUDA_OPS_VALUE_PLACE:
      g_assert (value->n_args == 3);
      type_place (value, value->args[1], value->args[2]);
      break;
    case GST_CUDA_OPS_VALUE_RESAMPLED:
      type_resampled (value);
      break;
    case GST_CUDA_OPS_VALUE_STATISTIC:
      type_statistic (value);
      break;
    case GST_CUDA_OPS_VALUE_CONVERT:
      type_conversion (value);
      break;
    case GST_CUDA_OPS_VALUE_PICK:
      value->traits &= ~GST_CUDA_OPS_BY_CHANNEL;
      value->channels = 1;
      break;
    case GST_CUDA_OPS_VALUE_LIST:
      value->channels = value->n_args;
      type_choice (value, value->n_args, GST_CUDA_OPS_BY_CHANNEL);
      break;
    case GST_CUDA_OPS_VALUE_SEQUENCE:
      type_choice (value, value->n_args, GST_CUDA_OPS_BY_TURN);
      break;
    case GST_CUDA_OPS_VALUE_SITE:
      type_choice (value, GST_CUDA_OPS_N_SITES, GST_CUDA_OPS_JUMPS);
      break;
    case GST_CUDA_OPS_VALUE_CHROMA_MEAN:
    case GST_CUDA_OPS_VALUE_CHROMA_SITE:
      value->traits |= GST_CUDA_OPS_LOCATES | GST_CUDA_OPS_JUMPS;
      value->range.whole = FALSE;
      break;
    case GST_CUDA_OPS_VALUE_STORED:
    case GST_CUDA_OPS_VALUE_LOOP:
    case GST_CUDA_OPS_VALUE_TALLY:
    case GST_CUDA_OPS_VALUE_KEPT:
      type_stored (value);
      break;
    case GST_CUDA_OPS_VALUE_LINE:
    case GST_CUDA_OPS_VALUE_CONVOLUTION:
      type_signal (value);
      break;
    case GST_CUDA_OPS_VALUE_PRECISE:
      value->is_known_now = value->args[0]->is_known_now;
      value->number_now = value->args[0]->number_now;
      value->depth += value->passes > 0 || value->traits & GST_CUDA_OPS_LOADS;
      break;
    default:
      break;
  }
}

/* The colour and the grid are part of what a value is, so they are settled before it is looked up.
 */
static void
inherit (GstCudaOpsValue *value)
{
  const gboolean is_place = value->kind == GST_CUDA_OPS_VALUE_PLACE;
  const gboolean is_choice = gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_SELECT);

  if (value->kind == GST_CUDA_OPS_VALUE_TALLY || value->kind == GST_CUDA_OPS_VALUE_CONVOLUTION)
    return;
  for (guint i = 0; i < value->n_args; i++) {
    const GstCudaOpsValueGrid *grid = &value->args[i]->grid;

    if (!value->colour.family && value->kind != GST_CUDA_OPS_VALUE_PICK &&
        (is_place ? i == 0 : i > 0 || !is_choice))
      value->colour = value->args[i]->colour;
    if (value->kind == GST_CUDA_OPS_VALUE_STATISTIC || (is_place && i == 0))
      continue;
    if (!value->grid.height)
      value->grid = *grid;
    if (value->grid.is_table && grid->is_table) {
      value->grid.width = MAX (value->grid.width, grid->width);
      value->grid.height = MAX (value->grid.height, grid->height);
    }
  }
}

static const GstCudaOpsResizeAxis *
keep_axis (GstCudaOpsGraph *self, const GstCudaOpsResizeAxis *axis)
{
  GstCudaOpsResizeAxis *own;

  for (const GSList *link = self->axes; link; link = link->next) {
    if (gst_cuda_ops_resize_axis_equal (link->data, axis))
      return link->data;
  }
  own = g_new (GstCudaOpsResizeAxis, 1);
  *own = *axis;
  self->axes = g_slist_prepend (self->axes, own);
  return own;
}

const GstCudaOpsValue *
gst_cuda_ops_graph_add (GstCudaOpsGraph *self, GstCudaOpsValue value)
{
  const GstCudaOpsValue **args;
  GstCudaOpsValue *own;

  inherit (&value);
  value.is_exact = self->is_exact;
  value.number.is_integer &= self->is_exact;
  for (guint i = 0; i < G_N_ELEMENTS (value.axes); i++)
    value.axes[i] = value.axes[i] ? keep_axis (self, value.axes[i]) : NULL;
  own = g_hash_table_lookup (self->known, &value);
  if (own)
    return own;

  args = g_new (const GstCudaOpsValue *, value.n_args);
  for (guint i = 0; i < value.n_args; i++)
    args[i] = value.args[i];
  own = g_new (GstCudaOpsValue, 1);
  *own = value;
  own->args = args;
  own->id = self->values->len;
  own->channels = 1;
  own->traits = own->passes = own->depth = own->parameters = own->is_known_now = 0;
  own->range = (GstCudaOpsRange){ FALSE };

  if (own->n_args > 0)
    type_compound (own);
  else
    type_leaf (self, own);
  gst_cuda_ops_value_choose_arithmetic (own);
  if (own->kind >= GST_CUDA_OPS_VALUE_STORED)
    own->traits |= GST_CUDA_OPS_RELOADS;
  if (own->kind != GST_CUDA_OPS_VALUE_READ && own->kind != GST_CUDA_OPS_VALUE_PICK &&
      !gst_cuda_ops_range_fits (&own->range, &(GstCudaOpsEncoding){ GST_CUDA_OPS_FLOAT32 }))
    own->traits |= GST_CUDA_OPS_ROUNDS;

  g_ptr_array_add (self->values, own);
  g_hash_table_add (self->known, own);
  return own;
}

/* Kinds of value */

static const GstCudaOpsValue *
add_number (GstCudaOpsGraph *self, gdouble number, gboolean is_integer)
{
  return gst_cuda_ops_graph_add (self,
      (GstCudaOpsValue){
          GST_CUDA_OPS_VALUE_NUMBER, .number = { number, (gfloat) number, is_integer } });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_number (GstCudaOpsGraph *self, gdouble number)
{
  return add_number (
      self, number, number == floor (number) && fabs (number) <= GST_CUDA_OPS_FLOAT64_INTEGERS);
}

const GstCudaOpsValue *
gst_cuda_ops_graph_extent (GstCudaOpsGraph *self, guint origin, gdouble number)
{
  GstCudaOpsValue value = *gst_cuda_ops_graph_number (self, number);

  value.index = origin;
  return gst_cuda_ops_graph_add (self, value);
}

const GstCudaOpsValue *
gst_cuda_ops_graph_op (GstCudaOpsGraph *self, GstCudaOpsOp op, const GstCudaOpsValue *const *args)
{
  return gst_cuda_ops_graph_add (self,
      (GstCudaOpsValue){
          GST_CUDA_OPS_VALUE_OP, gst_cuda_ops_operators[op].arity, args, .index = op });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_unary (
    GstCudaOpsGraph *self, GstCudaOpsValueKind kind, guint index, const GstCudaOpsValue *arg)
{
  if (kind == GST_CUDA_OPS_VALUE_PRECISE &&
      (arg->kind >= GST_CUDA_OPS_VALUE_KEPT || arg->arithmetic == GST_CUDA_OPS_IN_WORDS))
    return arg;
  if (kind == GST_CUDA_OPS_VALUE_PRECISE && gst_cuda_ops_value_is_constant (arg))
    return add_number (self, arg->number_now, arg->is_integer);
  return gst_cuda_ops_graph_add (self, (GstCudaOpsValue){ kind, 1, &arg, .index = index });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_pick (GstCudaOpsGraph *self, const GstCudaOpsValue *value, guint channel)
{
  while (value->kind == GST_CUDA_OPS_VALUE_LIST && channel < value->n_args)
    value = value->args[channel];
  return value->traits & GST_CUDA_OPS_BY_CHANNEL
      ? gst_cuda_ops_graph_unary (self, GST_CUDA_OPS_VALUE_PICK, channel, value)
      : value;
}

const GstCudaOpsValue *
gst_cuda_ops_graph_read (GstCudaOpsGraph *self, const GstCudaOpsBuffer *buffer,
    GstCudaOpsColour colour, gboolean is_imaginary)
{
  const GstCudaOpsLayout *layout = &buffer->layout;

  return gst_cuda_ops_graph_add (self,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_READ,
          .index = gst_cuda_ops_buffers_put (self->buffers, buffer), .is_imaginary = is_imaginary,
          .colour = colour,
          .grid = { layout->width, buffer->is_table ? MAX (layout->height, 1) : layout->height } });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_axis (
    GstCudaOpsGraph *self, GstCudaOpsValueKind kind, const GstCudaOpsLayout *layout)
{
  return gst_cuda_ops_graph_add (
      self, (GstCudaOpsValue){ kind, .grid = { layout->width, layout->height } });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_convert (
    GstCudaOpsGraph *self, const GstCudaOpsValue *value, GstCudaOpsColour from, GstCudaOpsColour to)
{
  if (gst_cuda_ops_colour_equal (from, to))
    return value;
  return gst_cuda_ops_graph_add (
      self, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_CONVERT, 1, &value, .from = from, .colour = to });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_merge (
    GstCudaOpsGraph *self, const GstCudaOpsValue *luma, const GstCudaOpsValue *chroma)
{
  return gst_cuda_ops_graph_add (self,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_LIST, GST_CUDA_OPS_ALPHA + 1,
          (const GstCudaOpsValue *[]){ luma, chroma, chroma, luma } });
}

const GstCudaOpsValue *
gst_cuda_ops_graph_rebuild (
    GstCudaOpsGraph *self, const GstCudaOpsValue *value, const GstCudaOpsValue *const *anew)
{
  g_autofree const GstCudaOpsValue **args = g_new (const GstCudaOpsValue *, value->n_args);
  GstCudaOpsValue copy = *value;

  for (copy.n_args = 0; copy.n_args < value->n_args; copy.n_args++)
    args[copy.n_args] = anew[value->args[copy.n_args]->id];
  copy.args = args;
  return gst_cuda_ops_graph_add (self, copy);
}

GPtrArray *
gst_cuda_ops_graph_needed (const GstCudaOpsGraph *self, const GPtrArray *roots)
{
  g_autofree gboolean *needed = g_new0 (gboolean, self->values->len);
  GPtrArray *values = g_ptr_array_new ();

  for (guint i = 0; i < roots->len; i++)
    needed[((const GstCudaOpsValue *) roots->pdata[i])->id] = TRUE;
  for (guint id = self->values->len; id-- > 0;) {
    const GstCudaOpsValue *value = self->values->pdata[id];

    for (guint i = 0; needed[id] && i < value->n_args; i++)
      needed[value->args[i]->id] = TRUE;
  }
  for (guint id = 0; id < self->values->len; id++) {
    if (needed[id])
      g_ptr_array_add (values, self->values->pdata[id]);
  }
  return values;
}

/* Printing */

static void
describe_kind (const GstCudaOpsGraph *self, const GstCudaOpsValue *value, GString *text)
{
  static const gchar *const kinds[] = { "", "parameter", "crop", "x", "y", "ch", "read", "place",
    "resampled", "site", "pick", "list", "", "convert", "round", "chroma-mean", "chroma-site", "",
    "precise", "wide", "sequence", "carry", "spread", "delay", "stored", "loop", "tally", "line",
    "convolution", "kept", "past", "own-past" };
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree gchar *name = NULL;

  g_string_append (text, kinds[value->kind]);
  g_ascii_formatd (number, sizeof number, "%.9g", value->number.f64);
  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_NUMBER:
      g_string_append (text, number);
      break;
    case GST_CUDA_OPS_VALUE_OP:
      g_string_append (text, gst_cuda_ops_operators[value->index].id);
      break;
    case GST_CUDA_OPS_VALUE_STATISTIC:
      g_string_append (text, gst_cuda_ops_statistic_names[value->index]);
      if (value->index == GST_CUDA_OPS_STATISTIC_PERCENTILE)
        g_string_append_printf (text, " %s", number);
      break;
    case GST_CUDA_OPS_VALUE_READ:
      name = gst_cuda_ops_buffer_name (gst_cuda_ops_buffers_at (self->buffers, value->index));
      g_string_append_printf (text, " %s%s", name, value->is_imaginary ? ".imag" : "");
      break;
    case GST_CUDA_OPS_VALUE_ROUND:
      g_string_append_printf (text, " %s", gst_cuda_ops_samples[value->index].name);
      break;
    case GST_CUDA_OPS_VALUE_PAST:
    case GST_CUDA_OPS_VALUE_OWN_PAST:
      g_string_append_printf (text, " %u", value->age);
      break;
    case GST_CUDA_OPS_VALUE_CROP:
    case GST_CUDA_OPS_VALUE_PARAMETER:
    case GST_CUDA_OPS_VALUE_PICK:
      g_string_append_printf (text, " %u", value->index);
      break;
    default:
      break;
  }
}

static void
describe_type (const GstCudaOpsValue *value, GString *text)
{
  static const gchar *const arithmetics[] = { "", ", in float32", ", in float64", ", in words" };
  static const gchar *const axes[] = { " x", " y", " ch", " n" };
  gchar low[G_ASCII_DTOSTR_BUF_SIZE], high[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append_printf (text, ": %u", value->channels);
  if (value->colour.family)
    gst_cuda_ops_colour_describe (value->colour, g_string_append (text, " of "));
  if (value->grid.height)
    g_string_append_printf (
        text, ", %" G_GUINT64_FORMAT "x%u", value->grid.width, value->grid.height);
  g_string_append (text, arithmetics[value->arithmetic]);
  if (value->range.bounded) {
    g_string_append_printf (text, ", %s..%s",
        g_ascii_formatd (low, sizeof low, "%.5g", value->range.low),
        g_ascii_formatd (high, sizeof high, "%.5g", value->range.high));
  }
  for (guint i = 0; i < G_N_ELEMENTS (axes); i++) {
    if (value->traits >> i & 1)
      g_string_append_printf (text, "%s%s", value->traits & ((1U << i) - 1) ? "" : ", by", axes[i]);
  }
}

gchar *
gst_cuda_ops_graph_describe (const GstCudaOpsGraph *self, const GPtrArray *roots)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (self, roots);
  g_autofree guint *numbers = g_new0 (guint, self->values->len);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    numbers[value->id] = i;
    g_string_append_printf (text, "v%u = ", i);
    describe_kind (self, value, text);
    for (guint j = 0; j < value->n_args; j++)
      g_string_append_printf (text, " v%u", numbers[value->args[j]->id]);
    if (value->kind != GST_CUDA_OPS_VALUE_NUMBER)
      describe_type (value, text);
    g_string_append_c (text, '\n');
  }
  return g_string_free (text, FALSE);
}
