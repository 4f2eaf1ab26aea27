/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "builder.h"

#include <string.h>

#include "sorting.h"

#define ALPHA 3

/* GLib's own hash of bytes gives few values for words that are small numbers. */
guint
gst_cuda_ops_hash_words (gconstpointer bytes)
{
  gsize size;
  const guint *words = g_bytes_get_data ((GBytes *) bytes, &size);
  guint64 hash = 0;

  for (gsize i = 0; i < size / sizeof *words; i++)
    hash = (hash + words[i] + 1) * 0x9e3779b97f4a7c15;
  return hash >> 32;
}

void
gst_cuda_ops_builder_init (GstCudaOpsBuilder *self)
{
  *self = (GstCudaOpsBuilder){ g_array_new (FALSE, FALSE, sizeof (GstCudaOpsNode)),
    g_hash_table_new_full (
        gst_cuda_ops_hash_words, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL) };
}

void
gst_cuda_ops_builder_clear (GstCudaOpsBuilder *self)
{
  for (guint i = 0; self->nodes && i < self->nodes->len; i++)
    g_free (gst_cuda_ops_builder_node (self, i)->args);
  g_clear_pointer (&self->nodes, g_array_unref);
  g_clear_pointer (&self->known, g_hash_table_unref);
}

gboolean
gst_cuda_ops_builder_is_matrix (const GstCudaOpsBuilder *self, guint index)
{
  const GstCudaOpsNode *node = gst_cuda_ops_builder_node (self, index);

  return node->kind == GST_CUDA_OPS_NODE_LIST &&
      gst_cuda_ops_builder_node (self, node->args[0])->kind == GST_CUDA_OPS_NODE_LIST;
}

/* Whether it makes one channel of those of its argument. */
static gboolean
takes_channels (const GstCudaOpsNode *node)
{
  return node->kind == GST_CUDA_OPS_NODE_PICK || node->kind == GST_CUDA_OPS_NODE_CHANNEL_SUM ||
      node->kind == GST_CUDA_OPS_NODE_ARGMAX;
}

static void
describe (const GstCudaOpsBuilder *self, GstCudaOpsNode *node)
{
  const GstCudaOpsNodeKind kind = node->kind;

  node->by_pixel = kind == GST_CUDA_OPS_NODE_HERE || kind == GST_CUDA_OPS_NODE_X ||
      kind == GST_CUDA_OPS_NODE_Y || kind == GST_CUDA_OPS_NODE_INDEX ||
      kind == GST_CUDA_OPS_NODE_ROI || kind == GST_CUDA_OPS_NODE_UNRESIZED ||
      kind == GST_CUDA_OPS_NODE_DEMOSAIC || node->is_picture;
  node->by_entry = kind == GST_CUDA_OPS_NODE_ENTRY || kind == GST_CUDA_OPS_NODE_TALLY;
  node->probes = gst_cuda_ops_node_reads (node);
  node->is_scalar = !node->probes && kind != GST_CUDA_OPS_NODE_LIST &&
      kind != GST_CUDA_OPS_NODE_CHANNEL && kind != GST_CUDA_OPS_NODE_INDEX &&
      kind != GST_CUDA_OPS_NODE_OWN_PAST && kind != GST_CUDA_OPS_NODE_DEMOSAIC;
  node->is_fixed = kind == GST_CUDA_OPS_NODE_NUMBER || kind == GST_CUDA_OPS_NODE_PARAMETER ||
      kind == GST_CUDA_OPS_NODE_WIDTH || kind == GST_CUDA_OPS_NODE_HEIGHT ||
      kind == GST_CUDA_OPS_NODE_OPERAND_WIDTH || kind == GST_CUDA_OPS_NODE_OPERAND_HEIGHT ||
      kind == GST_CUDA_OPS_NODE_WHITE || kind == GST_CUDA_OPS_NODE_BYTES ||
      kind == GST_CUDA_OPS_NODE_COUNTER || kind == GST_CUDA_OPS_NODE_FACT ||
      kind == GST_CUDA_OPS_NODE_OP;

  for (guint i = 0; i < node->n_args; i++) {
    const GstCudaOpsNode *arg = gst_cuda_ops_builder_node (self, node->args[i]);

    node->by_pixel |= arg->by_pixel && (kind != GST_CUDA_OPS_NODE_AT || i > 0);
    node->by_entry |= arg->by_entry && (kind != GST_CUDA_OPS_NODE_AT || i > 0);
    node->probes |= arg->probes;
    node->is_scalar &= arg->is_scalar || takes_channels (node);
    node->is_fixed &= arg->is_fixed;
  }
  if (kind == GST_CUDA_OPS_NODE_STATISTIC)
    node->by_pixel = node->probes = FALSE;
  node->by_pixel &= kind != GST_CUDA_OPS_NODE_TALLY;
  node->by_pixel |= kind == GST_CUDA_OPS_NODE_CONVOLUTION;
  node->by_entry &= kind != GST_CUDA_OPS_NODE_CONVOLUTION;
}

/* All that tells @node from others. Each counter is one of a kind. */
static GBytes *
key_of (const GstCudaOpsBuilder *self, const GstCudaOpsNode *node)
{
  const guint fields[] = { node->kind, node->op, node->operand.kind, node->operand.pad,
    node->operand.is_imaginary, node->number.is_integer, node->statistic, node->window, node->index,
    (guchar) node->letter, node->is_passed, node->is_picture, node->fact,
    node->kind == GST_CUDA_OPS_NODE_COUNTER ? self->nodes->len : 0 };
  GByteArray *key = g_byte_array_new ();

  g_byte_array_append (key, (gconstpointer) fields, sizeof fields);
  g_byte_array_append (key, (gconstpointer) &node->number.f64, sizeof node->number.f64);
  g_byte_array_append (key, (gconstpointer) &node->number.f32, sizeof node->number.f32);
  g_byte_array_append (key, (gconstpointer) &node->number.rest, sizeof node->number.rest);
  g_byte_array_append (key, (gconstpointer) node->args, node->n_args * sizeof *node->args);
  return g_byte_array_free_to_bytes (key);
}

guint
gst_cuda_ops_builder_add (GstCudaOpsBuilder *self, GstCudaOpsNode node)
{
  g_autoptr (GBytes) key = key_of (self, &node);
  const guint *args = node.args;
  gpointer known;

  self->n_added++;
  if (g_hash_table_lookup_extended (self->known, key, NULL, &known))
    return GPOINTER_TO_UINT (known);

  node.args = g_new (guint, node.n_args);
  for (guint i = 0; i < node.n_args; i++) {
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it does not know the arities */
    node.args[i] = args[i];
  }
  describe (self, &node);
  g_hash_table_insert (self->known, g_steal_pointer (&key), GUINT_TO_POINTER (self->nodes->len));
  g_array_append_val (self->nodes, node);
  return self->nodes->len - 1;
}

static gboolean
is_number (const GstCudaOpsNode *node, gdouble value)
{
  return node->kind == GST_CUDA_OPS_NODE_NUMBER && node->number.f64 == value;
}

guint
gst_cuda_ops_builder_add_op (
    GstCudaOpsBuilder *self, GstCudaOpsOp op, guint column, const guint *args)
{
  GstCudaOpsNode node = { GST_CUDA_OPS_NODE_OP, column, (guint *) args,
    gst_cuda_ops_operators[op].arity, op };
  guint square[] = { args[0], args[0] };

  /* A square is exact, as in NumPy, and far cheaper than pow(). */
  if ((op == GST_CUDA_OPS_OP_POWER || op == GST_CUDA_OPS_OP_POW) &&
      is_number (gst_cuda_ops_builder_node (self, args[1]), 2)) {
    /* The square of an integer by a ** 2.0 is a float all the same. */
    if (!gst_cuda_ops_builder_node (self, args[1])->number.is_integer) {
      const guint one = gst_cuda_ops_builder_add (
          self, (GstCudaOpsNode){ GST_CUDA_OPS_NODE_NUMBER, column, .number = { 1, 1 } });

      square[1] = gst_cuda_ops_builder_add_op (
          self, GST_CUDA_OPS_OP_MUL, column, (guint[]){ args[0], one });
    }
    node.op = GST_CUDA_OPS_OP_MUL;
    node.args = square;
  }
  return gst_cuda_ops_builder_add (self, node);
}

guint
gst_cuda_ops_builder_add_fold (
    GstCudaOpsBuilder *self, GstCudaOpsOp op, guint column, const guint *args, guint n_args)
{
  guint result = args[0];

  for (guint i = 1; i < n_args; i++)
    result = gst_cuda_ops_builder_add_op (self, op, column, (guint[]){ result, args[i] });
  return result;
}

typedef struct {
  GstCudaOpsBuilder *builder;
  guint column;
} Median;

/* The comparisons that the middle does not need are dropped later. */
static void
exchange (gpointer user_data, guint *low, guint *high)
{
  const Median *self = user_data;
  const guint pair[] = { *low, *high };

  *low = gst_cuda_ops_builder_add_op (self->builder, GST_CUDA_OPS_OP_MIN, self->column, pair);
  *high = gst_cuda_ops_builder_add_op (self->builder, GST_CUDA_OPS_OP_MAX, self->column, pair);
}

guint
gst_cuda_ops_builder_add_median (
    GstCudaOpsBuilder *self, guint column, const guint *args, guint n_args)
{
  guint sorted[GST_CUDA_OPS_MAX_MEDIAN_ARGS], middle[2], half[2];

  memcpy (sorted, args, n_args * sizeof *args);
  gst_cuda_ops_find_middle (sorted, n_args, exchange, &(Median){ self, column }, middle);
  if (n_args % 2)
    return middle[0];

  half[0] = gst_cuda_ops_builder_add_op (self, GST_CUDA_OPS_OP_ADD, column, middle);
  half[1] = gst_cuda_ops_builder_add (
      self, (GstCudaOpsNode){ GST_CUDA_OPS_NODE_NUMBER, column, .number = { 0.5, 0.5f } });
  return gst_cuda_ops_builder_add_op (self, GST_CUDA_OPS_OP_MUL, column, half);
}

/* As in a product with a matrix of four columns. */
static gboolean
meets_four (const GstCudaOpsFormula *formula, const GstCudaOpsNode *sum)
{
  const GstCudaOpsNode *product = &formula->nodes[sum->args[0]];

  for (guint i = 0; sum->kind == GST_CUDA_OPS_NODE_CHANNEL_SUM && i < product->n_args; i++) {
    const GstCudaOpsNode *factor = &formula->nodes[product->args[i]];

    if (factor->kind == GST_CUDA_OPS_NODE_LIST && factor->n_args > ALPHA)
      return TRUE;
  }
  return FALSE;
}

/* The pads whose fourth channel reaches a pick, or a list that is long enough. */
static guint32
find_alpha_pads (const GstCudaOpsFormula *formula)
{
  g_autofree gboolean *asked = g_new0 (gboolean, formula->n_nodes);
  guint32 pads = 0;

  for (guint i = formula->n_nodes; i-- > 0;) {
    const GstCudaOpsNode *node = &formula->nodes[i];

    if (asked[i] && gst_cuda_ops_node_reads (node) &&
        node->operand.kind != GST_CUDA_OPS_OPERAND_LAST)
      pads |= 1U << node->operand.pad;
    for (guint j = 0; j < node->n_args; j++) {
      asked[node->args[j]] |= takes_channels (node)
          ? node->index == ALPHA || meets_four (formula, node)
          : node->kind == GST_CUDA_OPS_NODE_LIST ? j == ALPHA
                                                 : asked[i];
    }
  }
  return pads;
}

/* A pick from a list or from a table's entry says nothing of the inputs' own channels. */
static guint
find_last_axis (const GstCudaOpsFormula *formula)
{
  g_autofree gboolean *listed = g_new0 (gboolean, formula->n_nodes);
  gboolean counts = FALSE;
  guint longest = 0;

  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];

    if (takes_channels (node) && !listed[node->args[0]])
      return GST_CUDA_OPS_ANY_LENGTH;
    if (node->kind == GST_CUDA_OPS_NODE_LIST)
      longest = MAX (longest, node->n_args);
    counts |= node->kind == GST_CUDA_OPS_NODE_CHANNEL;

    listed[i] = node->kind == GST_CUDA_OPS_NODE_LIST || node->kind == GST_CUDA_OPS_NODE_TABLE;
    for (guint j = 0; !takes_channels (node) && j < node->n_args; j++)
      listed[i] |= listed[node->args[j]];
  }
  return longest == 0 && counts ? GST_CUDA_OPS_ANY_LENGTH : longest;
}

static guint64
find_sizing_parameters (const GstCudaOpsFormula *formula)
{
  g_autofree gboolean *sizes = g_new0 (gboolean, formula->n_nodes);
  guint64 parameters = 0;

  for (guint i = formula->n_nodes; i-- > 0;) {
    const GstCudaOpsNode *node = &formula->nodes[i];

    if (sizes[i] && node->kind == GST_CUDA_OPS_NODE_PARAMETER)
      parameters |= G_GUINT64_CONSTANT (1) << node->index;
    for (guint j = 0; j < node->n_args; j++)
      sizes[node->args[j]] |= sizes[i] || j >= gst_cuda_ops_node_first_size (node);
  }
  return parameters;
}

static void
link_own_pasts (GstCudaOpsFormula *formula)
{
  for (guint i = formula->n_nodes, kept = 0; i-- > 0;) {
    GstCudaOpsNode *node = &formula->nodes[i];

    /* The nodes of one definition are all made before those of the next. */
    kept = node->kind == GST_CUDA_OPS_NODE_KEPT ? i : kept;
    node->kept = node->kind == GST_CUDA_OPS_NODE_OWN_PAST ? kept : 0;
  }
}

/* Returns a bit for each pad that is read as a stream. */
static guint32
summarise (GstCudaOpsFormula *formula)
{
  guint32 streams = 0;

  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];
    const guint32 pad = 1U << node->operand.pad;

    formula->pads |= pad;
    formula->previous_pads |= node->operand.kind == GST_CUDA_OPS_OPERAND_PREVIOUS ? pad : 0;
    formula->table_pads |= node->kind == GST_CUDA_OPS_NODE_TABLE ? pad : 0;
    formula->aligned_pads |= node->kind == GST_CUDA_OPS_NODE_HERE ? pad : 0;
    streams |= node->kind == GST_CUDA_OPS_NODE_PLACE ? pad : 0;
    formula->uses_last |= node->operand.kind == GST_CUDA_OPS_OPERAND_LAST;
    formula->uses_bits |=
        node->kind == GST_CUDA_OPS_NODE_OP && gst_cuda_ops_op_takes_bits (node->op);
    formula->uses_demosaic |= node->kind == GST_CUDA_OPS_NODE_DEMOSAIC;
    formula->uses_roi |= node->kind == GST_CUDA_OPS_NODE_ROI;
    formula->uses_complex |= node->kind == GST_CUDA_OPS_NODE_COMPLEX;
    formula->uses_history |= node->kind == GST_CUDA_OPS_NODE_PAST ||
        node->kind == GST_CUDA_OPS_NODE_KEPT || node->kind == GST_CUDA_OPS_NODE_CONVOLUTION;
    formula->uses_time |=
        node->kind == GST_CUDA_OPS_NODE_TIME || node->kind == GST_CUDA_OPS_NODE_INDEX;
  }

  formula->uses_history |= formula->uses_last || formula->previous_pads;
  formula->alpha_pads = find_alpha_pads (formula);
  formula->sizing_parameters = find_sizing_parameters (formula);
  formula->last_axis = find_last_axis (formula);
  return streams | formula->aligned_pads | formula->previous_pads;
}

static void
drop_unused (GstCudaOpsBuilder *self, guint *results, guint n_results)
{
  GstCudaOpsNode *nodes = &g_array_index (self->nodes, GstCudaOpsNode, 0);
  g_autofree gboolean *used = g_new0 (gboolean, self->nodes->len);
  g_autofree guint *places = g_new0 (guint, self->nodes->len);
  guint count = 0;

  for (guint i = 0; i < n_results; i++)
    used[results[i]] = TRUE;
  for (guint i = self->nodes->len; i-- > 0;) {
    for (guint j = 0; used[i] && j < nodes[i].n_args; j++)
      used[nodes[i].args[j]] = TRUE;
  }

  for (guint i = 0; i < self->nodes->len; i++) {
    if (!used[i]) {
      g_free (nodes[i].args);
      continue;
    }
    for (guint j = 0; j < nodes[i].n_args; j++)
      nodes[i].args[j] = places[nodes[i].args[j]];
    places[i] = count;
    nodes[count++] = nodes[i];
  }
  g_array_set_size (self->nodes, count);
  for (guint i = 0; i < n_results; i++)
    results[i] = places[results[i]];
}

GstCudaOpsFormula *
gst_cuda_ops_builder_end (GstCudaOpsBuilder *self, guint *results, guint n_results, GError **error)
{
  g_autoptr (GstCudaOpsFormula) formula = g_new (GstCudaOpsFormula, 1);
  guint32 streams;
  guint n_statistics = 0;

  drop_unused (self, results, n_results);
  *formula = (GstCudaOpsFormula){
    .n_nodes = self->nodes->len, .result = results[0], .pads = 1, .aligned_pads = 1, .ref_count = 1
  };
  formula->nodes = (GstCudaOpsNode *) g_array_free (g_steal_pointer (&self->nodes), FALSE);
  link_own_pasts (formula);
  streams = summarise (formula);

  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];
    const gchar name = 'a' + node->operand.pad;

    if (node->kind == GST_CUDA_OPS_NODE_STATISTIC && ++n_statistics > GST_CUDA_OPS_MAX_STATISTICS) {
      gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, node->column,
          "expected at most %u statistics; split the formula over two elements",
          GST_CUDA_OPS_MAX_STATISTICS);
      return NULL;
    }
    if (node->kind == GST_CUDA_OPS_NODE_TABLE && streams >> node->operand.pad & 1) {
      gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_SYNTAX, node->column,
          "%c(u) makes sink_%u a table, but the formula also reads it as a stream; write a place "
          "as %c(u, v) and a product with *, or give the table a pad of its own",
          name, node->operand.pad, name);
      return NULL;
    }
  }
  return g_steal_pointer (&formula);
}

GstCudaOpsFormula *
gst_cuda_ops_formula_new_fold (GstCudaOpsOp op, guint32 pads)
{
  g_auto (GstCudaOpsBuilder) builder = { NULL };
  guint inputs[GST_CUDA_OPS_MAX_INPUTS], count = 0;
  GstCudaOpsFormula *formula;

  g_return_val_if_fail (op < GST_CUDA_OPS_N_OPS && gst_cuda_ops_operators[op].arity == 2, NULL);

  gst_cuda_ops_builder_init (&builder);
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (pad == 0 || pads >> pad & 1) {
      inputs[count++] = gst_cuda_ops_builder_add (
          &builder, (GstCudaOpsNode){ GST_CUDA_OPS_NODE_HERE, .operand.pad = pad });
    }
  }
  formula = gst_cuda_ops_builder_end (&builder,
      &(guint){ gst_cuda_ops_builder_add_fold (&builder, op, 0, inputs, count) }, 1, NULL);
  formula->is_fold = TRUE;
  formula->fold_op = op;
  return formula;
}
