/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "translation.h"

#include <math.h>
#include <string.h>

#include "broadcast.h"
#include "delays.h"
#include "exactness.h"
#include "facts.h"
#include "folds.h"
#include "mask.h"
#include "mosaic.h"
#include "operands.h"
#include "range.h"
#include "sampler.h"
#include "tables.h"
#include "windows.h"

#define ALPHA GST_CUDA_OPS_ALPHA
#define MAX_TABLE_ENTRIES (1U << 30)

static const GstCudaOpsNode *
node_at (const GstCudaOpsScope *self, guint index)
{
  return &self->request->formula->nodes[index];
}

static const GstCudaOpsValue *
pick (const GstCudaOpsScope *self, const GstCudaOpsValue *value, guint channel)
{
  return gst_cuda_ops_graph_pick (self->graph, value, channel);
}

static const GstCudaOpsValue *
parameter (const GstCudaOpsScope *self, guint index)
{
  return gst_cuda_ops_graph_add (
      self->graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PARAMETER, .index = index });
}

/* Precision */

/* Argument @place of the node at @parent. A weak one takes the type that it meets, as in NumPy. */
static const GstCudaOpsValue *
argument (const GstCudaOpsScope *self, guint parent, guint place)
{
  const GstCudaOpsNode *node = node_at (self, parent);
  const guint index = node->args[place];
  const gboolean meets = node->kind == GST_CUDA_OPS_NODE_LIST ||
      (node->kind == GST_CUDA_OPS_NODE_OP && (node->op != GST_CUDA_OPS_OP_SELECT || place > 0));
  const GstCudaOpsValue *value =
      gst_cuda_ops_scope_hoist (self, index) == gst_cuda_ops_scope_hoist (self, parent)
      ? self->values[index]
      : gst_cuda_ops_scope_value (self, index);

  if (self->counts && self->counts[index] && !self->counts[parent])
    value = gst_cuda_ops_graph_unary (self->graph, GST_CUDA_OPS_VALUE_WIDE, 0, value);
  if (!meets || !self->precisions || !self->precisions[index].is_weak ||
      self->precisions[parent].meeting == GST_CUDA_OPS_FLOAT64)
    return value;

  value = gst_cuda_ops_graph_unary (
      self->graph, GST_CUDA_OPS_VALUE_ROUND, self->precisions[parent].meeting, value);
  return value->traits & (GST_CUDA_OPS_BY_CHANNEL | GST_CUDA_OPS_LOADS)
      ? value
      : gst_cuda_ops_graph_unary (self->graph, GST_CUDA_OPS_VALUE_PRECISE, 0, value);
}

/* Between arrays, steps on floats have NumPy's types. If float32 holds all on the way to a last
 * product, it will do for that too: what it rounds saturates. */
static GstCudaOpsArithmetic
wanted_arithmetic (const GstCudaOpsScope *self, guint index)
{
  const gboolean is_last_product = !self->wide && index == self->request->formula->result &&
      node_at (self, index)->op == GST_CUDA_OPS_OP_MUL;

  return self->precisions && (self->precisions[index].is_narrow || is_last_product)
      ? GST_CUDA_OPS_IN_FLOAT32
      : GST_CUDA_OPS_IN_WORKING_TYPE;
}

/* For what takes only floats in the working type. */
static const GstCudaOpsValue *
as_float (const GstCudaOpsScope *self, const GstCudaOpsValue *value)
{
  return value->arithmetic >= GST_CUDA_OPS_IN_FLOAT64 && value->is_integer
      ? gst_cuda_ops_graph_unary (
            self->graph, GST_CUDA_OPS_VALUE_ROUND, GST_CUDA_OPS_FLOAT64, value)
      : value;
}

/* It must not take a format of whole samples for colour to be whole. */
static const GstCudaOpsValue *
round_levels (const GstCudaOpsScope *self, const GstCudaOpsValue *value)
{
  GstCudaOpsGraph *graph = self->graph;

  return value->in_levels && !value->range.whole && !gst_cuda_ops_scope_is_literal (self)
      ? VALUE (ROUND, value)
      : value;
}

/* Moves @value, the first argument of the node at @index, to another place or time. */
typedef struct _Move {
  const GstCudaOpsValue *(*func) (
      const GstCudaOpsScope *self, guint index, const GstCudaOpsValue *value, guint64 key);
  const GstCudaOpsScope *scope;
  guint index;
} Move;

static const GstCudaOpsValue *
move_piece (gconstpointer user_data, const GstCudaOpsValue *value, guint piece)
{
  const Move *move = user_data;

  return move->func (move->scope, move->index, value,
      move->scope->keys[node_at (move->scope, move->index)->args[0]] + piece);
}

/* An integer that memory cannot hold goes in pieces. */
static const GstCudaOpsValue *
translate_move (Move move)
{
  const GstCudaOpsValue *value = argument (move.scope, move.index, 0);

  return gst_cuda_ops_value_outgrows_memory (value)
      ? gst_cuda_ops_exact_in_pieces (move.scope->graph, value, 63, move_piece, &move)
      : move_piece (&move, value, 0);
}

/* Operands */

/* Returns @at with the two coordinates of the read at @index, or NULL if that has none. */
static const GstCudaOpsValue *const *
find_place (const GstCudaOpsScope *self, guint index, const GstCudaOpsValue **at)
{
  const guint count = node_at (self, index)->n_args;

  for (guint i = 0; i < 2; i++)
    at[i] = i < count ? argument (self, index, i) : gst_cuda_ops_graph_number (self->graph, 0);
  return count > 0 ? at : NULL;
}

static const GstCudaOpsValue *
translate_read (const GstCudaOpsScope *self, guint index, GstCudaOpsSpace space)
{
  const GstCudaOpsValue *at[2];

  return gst_cuda_ops_operand_read (
      self, node_at (self, index)->operand, find_place (self, index, at), space);
}

/* Channels */

static const GstCudaOpsValue *
translate_alpha (const GstCudaOpsScope *self, guint index)
{
  const guint owner = node_at (self, index)->args[0];
  const GstCudaOpsNode *node = node_at (self, owner);
  const GstCudaOpsValue *at[2];

  if (gst_cuda_ops_node_reads (node) && node->operand.kind != GST_CUDA_OPS_OPERAND_LAST) {
    return gst_cuda_ops_operand_alpha (
        self, node->operand, find_place (self, owner, at), self->channels[owner].most);
  }
  return self->channels[owner].most > ALPHA
      ? pick (self, argument (self, index, 0), ALPHA)
      : gst_cuda_ops_graph_number (self->graph, gst_cuda_ops_colour_most (self->working));
}

/* All channels of what the pick at @index is taken from. */
static const GstCudaOpsValue *
in_space (const GstCudaOpsScope *self, guint index, GstCudaOpsSpace space)
{
  const guint owner = node_at (self, index)->args[0];
  const GstCudaOpsNode *node = node_at (self, owner);
  const GstCudaOpsValue *value = argument (self, index, 0);
  GstCudaOpsColour from = value->colour.family ? value->colour : self->working, to;

  if (!gst_cuda_ops_scope_is_literal (self)) {
    if (space == GST_CUDA_OPS_AS_RGB)
      return value;
    to = gst_cuda_ops_colour_yuv (GST_VIDEO_COLOR_MATRIX_BT709, TRUE, from.depth);
    value = gst_cuda_ops_value_as_stored (value, &from);
    return gst_cuda_ops_graph_convert (self->graph, value, from, to);
  }

  if (gst_cuda_ops_node_reads (node) && gst_cuda_ops_operand_has_colour (self, node->operand))
    return translate_read (self, owner, space);
  if ((space == GST_CUDA_OPS_AS_YUV) == gst_cuda_ops_colour_is_yuv (self->working))
    return value;
  to = space == GST_CUDA_OPS_AS_YUV ? gst_cuda_ops_scope_literal_yuv (self, self->working.depth)
                                    : gst_cuda_ops_colour_rgb (self->working.depth);
  return gst_cuda_ops_graph_convert (self->graph, value, self->working, to);
}

static const GstCudaOpsValue *
translate_pick (const GstCudaOpsScope *self, guint index)
{
  const GstCudaOpsNode *node = node_at (self, index);

  if (node->letter == 'a')
    return translate_alpha (self, index);
  if (!node->letter || self->channels[node->args[0]].most == 1)
    return pick (self, argument (self, index, 0), node->index);
  return pick (self,
      in_space (
          self, index, strchr ("yuv", node->letter) ? GST_CUDA_OPS_AS_YUV : GST_CUDA_OPS_AS_RGB),
      node->index);
}

static const GstCudaOpsValue *
translate_list (const GstCudaOpsScope *self, guint index)
{
  const guint count = node_at (self, index)->n_args;
  g_autofree const GstCudaOpsValue **entries = g_new (const GstCudaOpsValue *, count);

  if (count == 1)
    return pick (self, argument (self, index, 0), 0);
  for (guint i = 0; i < count; i++)
    entries[i] = argument (self, index, i);
  return gst_cuda_ops_graph_add (
      self->graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_LIST, count, entries });
}

/* Other nodes */

/* The index in C order of the sample at @place in a Fortran @array, whose digits are the same in
 * reverse. What is left over counts the arrays before this one. */
static const GstCudaOpsValue *
reverse_axes (GstCudaOpsGraph *graph, const GstCudaOpsLayout *array, const GstCudaOpsValue *place)
{
  const GstCudaOpsValue *index = CONSTANT (0);
  gdouble count = 1;

  for (guint i = 0; i < gst_cuda_ops_layout_rank (array); i++) {
    const GstCudaOpsValue *length = CONSTANT (array->dimensions[i]);
    const GstCudaOpsValue *rest = VALUE (FLOOR, VALUE (DIV, place, length));

    index = VALUE (ADD, VALUE (MUL, index, length), VALUE (SUB, place, VALUE (MUL, rest, length)));
    place = rest;
    count *= array->dimensions[i];
  }
  return VALUE (ADD, index, VALUE (MUL, place, CONSTANT (count)));
}

static const GstCudaOpsValue *
sample_index (const GstCudaOpsScope *self)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsLayout *main = self->request->inputs[0];
  const GstCudaOpsValue *index = VALUE (ADD, parameter (self, GST_CUDA_OPS_PARAMETER_INDEX),
      gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_X, self->output));

  if (main->array == GST_CUDA_OPS_ARRAY_FORTRAN)
    return reverse_axes (graph, main, index);
  if (!gst_cuda_ops_layout_lends_last_axis (main) || main->dimensions[0] == 1)
    return index;
  return VALUE (ADD, VALUE (MUL, index, CONSTANT (main->dimensions[0])),
      gst_cuda_ops_graph_add (graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_CHANNEL }));
}

static const GstCudaOpsValue *
defer_conversion (const GstCudaOpsScope *self, const GstCudaOpsValue *value)
{
  return gst_cuda_ops_scope_is_literal (self) || !value->colour.family
      ? value
      : gst_cuda_ops_blends_defer (self->blends, value);
}

static const GstCudaOpsValue *
translate_op (const GstCudaOpsScope *self, guint index)
{
  const GstCudaOpsNode *node = node_at (self, index);
  const GstCudaOpsValue *args[3] = { NULL }, *value;

  for (guint i = 0; i < node->n_args; i++) {
    args[i] = argument (self, index, i);
    if (gst_cuda_ops_op_takes_bits (node->op))
      args[i] = round_levels (self, args[i]);
  }
  value = node->op == GST_CUDA_OPS_OP_BIT_NOT
      ? gst_cuda_ops_exact_inverse (self->graph, args[0], self->bounds[node->args[0]].ones)
      : gst_cuda_ops_exact_op (self->graph, node->op, args, wanted_arithmetic (self, index));
  /* A term whose weight happens to be 1 must look like the others, for a loop to take them. */
  return self->in_terms[index] ? value : defer_conversion (self, value);
}

/* For a statistic or for one place, so that no schedule changes the order of a sum or a type. */
static const GstCudaOpsValue *
store_filter (const GstCudaOpsScope *self, const GstCudaOpsValue *value)
{
  return value->traits & GST_CUDA_OPS_FILTERS && gst_cuda_ops_value_is_computed (value) &&
          !gst_cuda_ops_value_outgrows_memory (value) && value->grid.height > 0
      ? gst_cuda_ops_graph_unary (self->graph, GST_CUDA_OPS_VALUE_STORED, 0, value)
      : value;
}

/* Whether the node at @index reads between the pixels of an input that has subsampled chroma, and
 * has only been handed to a function. The terms of a window must all look alike. */
static gboolean
warps_planes (const GstCudaOpsScope *self, guint index, const GstCudaOpsValue *const *args)
{
  const GstCudaOpsNode *source = node_at (self, node_at (self, index)->args[0]);
  GstCudaOpsColour colour;

  return gst_cuda_ops_node_reads (source) && source->n_args == 0 &&
      source->operand.kind == GST_CUDA_OPS_OPERAND_INPUT && !self->in_terms[index] &&
      gst_cuda_ops_value_as_stored (args[0], &colour)->kind == GST_CUDA_OPS_VALUE_READ &&
      !(args[1]->range.whole && args[2]->range.whole) && !gst_cuda_ops_scope_is_literal (self) &&
      gst_cuda_ops_chroma_block (self->output).width > 1 &&
      gst_cuda_ops_chroma_block (self->request->inputs[source->operand.pad]).width > 1;
}

static const GstCudaOpsValue *
translate_at (const GstCudaOpsScope *self, guint index, const GstCudaOpsValue *value, guint64 key)
{
  const GstCudaOpsValue *args[3] = { value };

  for (guint i = 1; i < G_N_ELEMENTS (args); i++)
    args[i] = argument (self, index, i);
  if (!(args[0]->traits & GST_CUDA_OPS_BY_PIXEL))
    return args[0];
  if (args[0]->grid.is_table) {
    if (gst_cuda_ops_value_is_computed (args[0]))
      args[0] = gst_cuda_ops_graph_unary (self->graph, GST_CUDA_OPS_VALUE_STORED, 0, args[0]);
    return gst_cuda_ops_graph_add (
        self->graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PLACE, 3, args });
  }
  if (node_at (self, node_at (self, index)->args[1])->kind == GST_CUDA_OPS_NODE_X &&
      node_at (self, node_at (self, index)->args[2])->kind == GST_CUDA_OPS_NODE_Y)
    return args[0];
  if (warps_planes (self, index, args)) {
    return gst_cuda_ops_operand_read (self, node_at (self, node_at (self, index)->args[0])->operand,
        args + 1, GST_CUDA_OPS_AS_WORKING);
  }
  if (!((args[1]->traits | args[2]->traits) & GST_CUDA_OPS_BY_PIXEL))
    args[0] = store_filter (self, args[0]);
  return defer_conversion (self,
      gst_cuda_ops_graph_add (
          self->graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PLACE, 3, args, .filters = TRUE }));
}

static const GstCudaOpsValue *
translate_unresized (const GstCudaOpsScope *self, guint index)
{
  GstCudaOpsSampler sampler = { self->graph, self->output, &self->geometry,
    self->request->inputs[0] };
  const GstCudaOpsValue *value;

  if (!self->unresized)
    return argument (self, index, 0);
  value = sampler.pixels = argument (self->unresized, index, 0);
  if (value->traits & GST_CUDA_OPS_BY_PIXEL)
    value = defer_conversion (self, gst_cuda_ops_sample_here (&sampler));
  return gst_cuda_ops_sample_with_bars (&sampler, value,
      value->traits & GST_CUDA_OPS_BY_CHANNEL
          ? gst_cuda_ops_operand_border (self, (GstCudaOpsOperand){ 0 })
          : gst_cuda_ops_graph_number (self->graph, self->request->border));
}

static const GstCudaOpsValue *
translate_across (const GstCudaOpsScope *self, guint index)
{
  const GstCudaOpsNode *node = node_at (self, index);

  return (node->kind == GST_CUDA_OPS_NODE_ARGMAX ? gst_cuda_ops_fold_argmax
                                                 : gst_cuda_ops_fold_channel_sum) (
      self->graph, argument (self, index, 0), self->channels[node->args[0]].least);
}

/* What is loaded from a frame of floats has lost its range, which a percentile needs. */
static const GstCudaOpsValue *
restate_range (GstCudaOpsGraph *graph, const GstCudaOpsValue *value)
{
  const GstCudaOpsRange range = value->range;

  if (!(value->traits & GST_CUDA_OPS_RELOADS) || !range.bounded)
    return value;

  value =
      VALUE (LIMIT, VALUE (SUB, value, CONSTANT (range.low)), CONSTANT (range.high - range.low));
  return VALUE (ADD, range.whole ? VALUE (ROUND, value) : value, CONSTANT (range.low));
}

static const GstCudaOpsValue *
translate_statistic (const GstCudaOpsScope *self, guint index)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsNode *node = node_at (self, index);
  const GstCudaOpsValue *samples = argument (self, index, 0);
  const guint channels = self->channels[node->args[0]].least;

  if (node->statistic == GST_CUDA_OPS_STATISTIC_PERCENTILE)
    samples = round_levels (self, samples);
  if (node->statistic == GST_CUDA_OPS_STATISTIC_MEAN ||
      node->statistic == GST_CUDA_OPS_STATISTIC_STD || self->request->formula->names)
    samples = gst_cuda_ops_value_outgrows_memory (samples) ? as_float (self, samples) : samples;
  samples = store_filter (self, samples);
  if (node->statistic == GST_CUDA_OPS_STATISTIC_PERCENTILE)
    samples = restate_range (graph, samples);
  return gst_cuda_ops_exact_statistic (graph, self->wide,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_STATISTIC, 1, &samples, node->number, node->statistic,
          .pooled = self->channels[index].pooled,
          .broadcast_axes = self->request->inputs[0]->is_whole
              ? gst_cuda_ops_broadcast_axes_of (self->request, node->args[0])
              : 0,
          .by_colour = (channels == ALPHA || channels == ALPHA + 1) &&
              !self->channels[node->args[0]].is_developed,
          .wanted = self->is_exact && self->request->formula->names ? GST_CUDA_OPS_IN_FLOAT64
                                                                    : GST_CUDA_OPS_IN_WORKING_TYPE,
          .column = node->column });
}

/* The past */

static GstCudaOpsValueGrid
frame_grid (const GstCudaOpsScope *self)
{
  return (GstCudaOpsValueGrid){ self->output->width, self->output->height };
}

/* A bound, a size or an age that has been checked. */
static guint
size_at (const GstCudaOpsScope *self, const GstCudaOpsNode *node, guint place)
{
  return (guint) self->values[node->args[place]]->number_now;
}

static guint64
hash_colour (guint64 key, GstCudaOpsColour colour)
{
  return gst_cuda_ops_hash_in (
      key, colour.family << 24 | colour.matrix << 16 | colour.depth << 8 | colour.full_range);
}

static const GstCudaOpsValue *
translate_delay (const GstCudaOpsScope *self, guint index, const GstCudaOpsValue *now, guint64 key)
{
  const GstCudaOpsSignal signal = { now, key };
  const GstCudaOpsValue *age = self->values[node_at (self, index)->args[1]];

  if (!age->is_known_now) {
    return gst_cuda_ops_delay_channels (self->graph, signal, age,
        gst_cuda_ops_scope_count_channels (self, signal.value->channels > 1 ? signal.value : age));
  }
  return age->number_now > 0 || self->in_terms[index]
      ? gst_cuda_ops_delay (self->graph, signal, (guint) age->number_now)
      : signal.value;
}

/* A picture is kept as it is stored, and so keeps its bytes. */
static const GstCudaOpsValue *
translate_past (const GstCudaOpsScope *self, guint index, const GstCudaOpsValue *now, guint64 key)
{
  GstCudaOpsGraph *graph = self->graph;
  const guint age = size_at (self, node_at (self, index), 1);
  const GstCudaOpsValue *value = now;
  GstCudaOpsColour colour = now->colour;

  if (age == 0 || gst_cuda_ops_value_is_constant (now))
    return now;
  if (!gst_cuda_ops_scope_is_literal (self))
    value = gst_cuda_ops_value_as_stored (now, &colour);
  value = gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_KEPT, 1, &value, .key = hash_colour (key, colour) });
  value = gst_cuda_ops_graph_add (
      graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_PAST, 1, &value, .age = age });
  return gst_cuda_ops_graph_convert (graph, value, colour, now->colour);
}

/* A value that reads its own past, or that past. */
static const GstCudaOpsValue *
translate_state (const GstCudaOpsScope *self, guint index)
{
  const GstCudaOpsNode *node = node_at (self, index);
  const GstCudaOpsChannels *channels = &self->channels[index];
  const GstCudaOpsValue *now = argument (self, index, 0);
  GstCudaOpsValue value = { GST_CUDA_OPS_VALUE_KEPT, 1, &now,
    .index = 2 * node->index + (self->outer != NULL) };

  value.key = hash_colour (value.index, self->working);
  if (node->is_picture)
    value.grid = frame_grid (self);
  if (node->kind == GST_CUDA_OPS_NODE_OWN_PAST) {
    value.kind = GST_CUDA_OPS_VALUE_OWN_PAST;
    value.n_args = 0;
    value.age = size_at (self, node, 0);
    value.kept_channels = channels->varies || channels->most > 1 ? channels->most : 0;
  }
  return gst_cuda_ops_graph_add (self->graph, value);
}

/* Tables */

static const GstCudaOpsValue *
translate_table (const GstCudaOpsScope *self, guint index)
{
  const GstCudaOpsNode *node = node_at (self, index);
  const GstCudaOpsValue *args[3], *both;

  if (node->kind == GST_CUDA_OPS_NODE_ENTRY) {
    return gst_cuda_ops_table_axis (self->graph,
        node->index ? GST_CUDA_OPS_VALUE_Y : GST_CUDA_OPS_VALUE_X, size_at (self, node, 0));
  }
  for (guint i = 0; i < gst_cuda_ops_node_first_size (node); i++)
    args[i] = argument (self, index, i);
  both = gst_cuda_ops_graph_add (self->graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_SPREAD, gst_cuda_ops_node_first_size (node), args });
  if (node->kind == GST_CUDA_OPS_NODE_TABULATED)
    return both;
  return gst_cuda_ops_table_tally (self->graph, both->args[0], both->args[1],
      both->grid.is_table ? both->grid : frame_grid (self),
      (GstCudaOpsValueGrid){ size_at (self, node, 2), size_at (self, node, 3), .is_table = TRUE });
}

/* What is made from tables is a table, also where its @value is the same at every entry. */
static const GstCudaOpsValue *
keep_entries (const GstCudaOpsScope *self, const GstCudaOpsNode *node, const GstCudaOpsValue *value)
{
  for (guint i = node->kind == GST_CUDA_OPS_NODE_AT; i < node->n_args; i++)
    value = gst_cuda_ops_table_spread (self->graph, value, self->values[node->args[i]]);
  return value;
}

static gboolean
check_tables (const GstCudaOpsScope *self, GError **error)
{
  for (guint i = 0; i < self->request->formula->n_nodes; i++) {
    const GstCudaOpsNode *node = node_at (self, i);
    const GstCudaOpsValue *value = self->values[i];
    GstCudaOpsValueGrid grid;

    if (node->kind == GST_CUDA_OPS_NODE_CONVOLUTION && value && value->args[1]->grid.height > 1) {
      return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, node->column,
          "fir takes one row of taps, and this table has %u; give it one counter",
          value->args[1]->grid.height);
    }
    if (!node->by_entry || !value)
      continue;
    grid = (node->kind == GST_CUDA_OPS_NODE_TALLY ? value->args[0] : value)->grid;
    if (grid.width * grid.height > MAX_TABLE_ENTRIES ||
        value->grid.width * value->grid.height > MAX_TABLE_ENTRIES) {
      return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, node->column,
          "this takes more than 2^30 entries or pixels; make it smaller");
    }
    for (guint j = node->kind == GST_CUDA_OPS_NODE_AT; j < node->n_args; j++) {
      const GstCudaOpsValue *arg = self->values[node->args[j]];

      if (arg->grid.is_table && !gst_cuda_ops_table_covers (arg, grid)) {
        return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, node->column,
            "a table of %u x %u entries meets one of %u x %u; read it at an entry, as in T(p, q)",
            (guint) arg->grid.width, arg->grid.height, (guint) grid.width, grid.height);
      }
    }
  }
  return TRUE;
}

/* All nodes */

static gboolean
is_in_bytes (const GstCudaOpsScope *self)
{
  const GstCudaOpsFormula *formula = self->request->formula;

  GST_CUDA_OPS_FOR_EACH_BIT (pad, formula->pads & ~formula->table_pads) {
    const GstCudaOpsLayout *input = self->request->inputs[pad];

    if (input && input->encoding.type != GST_CUDA_OPS_UINT8)
      return FALSE;
  }
  return !formula->names && self->output->encoding.type == GST_CUDA_OPS_UINT8;
}

static const GstCudaOpsValue *
translate (const GstCudaOpsScope *self, guint index)
{
  GstCudaOpsGraph *graph = self->graph;
  const GstCudaOpsNode *node = node_at (self, index);

  switch (node->kind) {
    case GST_CUDA_OPS_NODE_NUMBER:
      return gst_cuda_ops_exact_number (graph, node->number);
    case GST_CUDA_OPS_NODE_PARAMETER:
      return gst_cuda_ops_graph_add (graph,
          (GstCudaOpsValue){
              GST_CUDA_OPS_VALUE_PARAMETER, .number = node->number, .index = node->index });
    case GST_CUDA_OPS_NODE_X:
      return gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_X, self->output);
    case GST_CUDA_OPS_NODE_Y:
      return gst_cuda_ops_graph_axis (graph, GST_CUDA_OPS_VALUE_Y, self->output);
    case GST_CUDA_OPS_NODE_CHANNEL:
      return gst_cuda_ops_graph_add (graph, (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_CHANNEL });
    case GST_CUDA_OPS_NODE_FRAME:
      return parameter (self, GST_CUDA_OPS_PARAMETER_FRAME);
    case GST_CUDA_OPS_NODE_TIME:
      if (gst_cuda_ops_layout_has_frames (self->output))
        return parameter (self, GST_CUDA_OPS_PARAMETER_TIME);
      return VALUE (DIV, sample_index (self), CONSTANT (self->request->inputs[0]->rate_n));
    case GST_CUDA_OPS_NODE_INDEX:
      return sample_index (self);
    case GST_CUDA_OPS_NODE_WIDTH:
      return EXTENT (GST_CUDA_OPS_AXIS_X, (gdouble) self->output->width);
    case GST_CUDA_OPS_NODE_HEIGHT:
      return EXTENT (GST_CUDA_OPS_AXIS_Y, self->output->height);
    case GST_CUDA_OPS_NODE_ROI:
      return gst_cuda_ops_mask_read (graph,
          self->outer || self->request->formula->names ? GST_CUDA_OPS_MASK_OF_INPUT
                                                       : GST_CUDA_OPS_MASK_OF_OUTPUT,
          self->output);
    case GST_CUDA_OPS_NODE_WHITE:
      return CONSTANT (gst_cuda_ops_request_white (self->request));
    case GST_CUDA_OPS_NODE_BYTES:
      return CONSTANT (is_in_bytes (self->outer ?: self));
    case GST_CUDA_OPS_NODE_OPERAND_WIDTH:
    case GST_CUDA_OPS_NODE_OPERAND_HEIGHT:
      return gst_cuda_ops_operand_side (
          self, node->operand, node->kind == GST_CUDA_OPS_NODE_OPERAND_WIDTH);
    case GST_CUDA_OPS_NODE_FACT:
      return CONSTANT (gst_cuda_ops_fact_value (self->request, node));
    case GST_CUDA_OPS_NODE_PICK:
      return translate_pick (self, index);
    case GST_CUDA_OPS_NODE_LIST:
      return translate_list (self, index);
    case GST_CUDA_OPS_NODE_OP:
      return translate_op (self, index);
    case GST_CUDA_OPS_NODE_STATISTIC:
      return self->outer ? self->outer->values[index] : translate_statistic (self, index);
    case GST_CUDA_OPS_NODE_AT:
      return translate_move ((Move){ translate_at, self, index });
    case GST_CUDA_OPS_NODE_UNRESIZED:
      return translate_unresized (self, index);
    case GST_CUDA_OPS_NODE_DEMOSAIC:
      return gst_cuda_ops_demosaic (
          graph, argument (self, index, 0), self->request->inputs[0]->pattern, self->output);
    case GST_CUDA_OPS_NODE_CHANNEL_SUM:
    case GST_CUDA_OPS_NODE_ARGMAX:
      return translate_across (self, index);
    case GST_CUDA_OPS_NODE_PAST:
      return translate_move (
          (Move){ gst_cuda_ops_layout_has_frames (self->output) ? translate_past : translate_delay,
              self, index });
    case GST_CUDA_OPS_NODE_CONVOLUTION:
      return gst_cuda_ops_convolve (graph,
          (GstCudaOpsSignal){
              as_float (self, argument (self, index, 0)), self->keys[node->args[0]] },
          as_float (self, argument (self, index, 1)));
    case GST_CUDA_OPS_NODE_KEPT:
    case GST_CUDA_OPS_NODE_OWN_PAST:
      return translate_state (self, index);
    case GST_CUDA_OPS_NODE_ENTRY:
    case GST_CUDA_OPS_NODE_TABULATED:
    case GST_CUDA_OPS_NODE_TALLY:
      return translate_table (self, index);
    default:
      return translate_read (self, index, GST_CUDA_OPS_AS_WORKING);
  }
}

static guint64
hash_node (const GstCudaOpsScope *self, const GstCudaOpsNode *node, gdouble count)
{
  const gdouble number = node->kind == GST_CUDA_OPS_NODE_COUNTER ? count : node->number.f64;
  guint64 words[] = { 0, node->kind, node->op, node->operand.kind, node->operand.pad,
    node->operand.is_imaginary, node->statistic, node->window, node->index, (guchar) node->letter,
    node->fact };
  guint64 key = 1;

  memcpy (words, &number, sizeof number);
  for (guint i = 0; i < G_N_ELEMENTS (words); i++)
    key = gst_cuda_ops_hash_in (key, words[i]);
  for (guint i = 0; i < node->n_args; i++)
    key = gst_cuda_ops_hash_in (key, self->keys[node->args[i]]);
  return key;
}

/* Each of these serves the scope and then that within it, whose values thus keep in step. */

static gboolean
update_node (gpointer user_data, guint index, gdouble count)
{
  GstCudaOpsScope *self = user_data;
  const GstCudaOpsNode *node = node_at (self, index);
  gboolean changed = FALSE;

  self->keys[index] = hash_node (self, node, count);
  for (; self; self = self->unresized) {
    g_autoptr (GPtrArray) terms = g_steal_pointer (&self->terms[index]);
    const GstCudaOpsValue *value = node->kind == GST_CUDA_OPS_NODE_COUNTER
        ? gst_cuda_ops_graph_number (self->graph, count)
        : terms
        ? defer_conversion (self, gst_cuda_ops_fold_window (self->graph, node->window, terms))
        : translate (self, index);

    if (node->by_entry && !value->grid.is_table)
      value = keep_entries (self, node, value);
    changed |= value != self->values[index];
    self->values[index] = value;
  }
  self = user_data;
  if (self->is_exact && !self->error)
    gst_cuda_ops_value_check_exact (self->values[index], node, &self->error);
  return changed;
}

static const GstCudaOpsValue *
term_of (const GstCudaOpsScope *self, guint window)
{
  const guint product = node_at (self, window)->args[0];

  if (node_at (self, window)->window != GST_CUDA_OPS_WINDOW_FMA)
    return argument (self, window, 0);
  return gst_cuda_ops_graph_add (self->graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_OP, 2,
          (const GstCudaOpsValue *[]){ argument (self, product, 0), argument (self, product, 1) },
          .index = GST_CUDA_OPS_OP_MUL, .fuses = TRUE });
}

static void
add_term (gpointer user_data, guint window)
{
  for (GstCudaOpsScope *self = user_data; self; self = self->unresized) {
    if (!self->terms[window])
      self->terms[window] = g_ptr_array_new ();
    g_ptr_array_add (self->terms[window], (gpointer) term_of (self, window));
  }
}

static gdouble
find_bound (gpointer user_data, guint index)
{
  GstCudaOpsScope *self = user_data;
  const GstCudaOpsValue *bound = self->values[index];

  self->sizing_parameters |= bound->parameters;
  if (bound->is_known_now)
    return bound->number_now;
  return gst_cuda_ops_layout_has_frames (self->output)
      ? NAN
      : gst_cuda_ops_longest_age (bound, gst_cuda_ops_scope_count_channels (self, bound));
}

static gboolean
check_integers (GstCudaOpsScope *self, GError **error)
{
  if (!self->error)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

gboolean
gst_cuda_ops_translate_nodes (GstCudaOpsScope *self, GError **error)
{
  static const GstCudaOpsVisitor visitor = { update_node, add_term, find_bound };

  return gst_cuda_ops_write_out_windows (self->request->formula,
             !gst_cuda_ops_layout_has_frames (self->output), &visitor, self, error) &&
      check_tables (self, error) && check_integers (self, error);
}
