/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Grows, prints and evaluates the reference's trees. */

#include "tree.h"

#include <math.h>
#include <string.h>

/* From the loosest binding to the tightest. */
typedef enum {
  CHOICE,
  EITHER,
  BOTH,
  COMPARISON,
  SUM,
  PRODUCT,
  PREFIX,
  POWER,
  ATOM,
} Binding;

/* X (id, pattern, binding, ulp, value). A pattern has @ for each argument. Exact values are worked
 * out in double, which has enough bits to round again to float32 without harm; R() does that. */
/* clang-format off */
#define OPERATORS(X) \
  X (CHOOSE, "@ ? @ : @",      CHOICE,     0, a ? b : c) \
  X (OR,     "@ || @",         EITHER,     0, a || b) \
  X (AND,    "@ && @",         BOTH,       0, a && b) \
  X (EQ,     "@ == @",         COMPARISON, 0, a == b) \
  X (NE,     "@!=@",           COMPARISON, 0, !(a == b)) \
  X (LT,     "@<@",            COMPARISON, 0, isless (a, b)) \
  X (LE,     "@ <= @",         COMPARISON, 0, islessequal (a, b)) \
  X (GT,     "@ > @",          COMPARISON, 0, isgreater (a, b)) \
  X (GE,     "@>=@",           COMPARISON, 0, isgreaterequal (a, b)) \
  X (ADD,    "@ + @",          SUM,        0, a + b) \
  X (SUB,    "@-@",            SUM,        0, a - b) \
  X (MUL,    "@*@",            PRODUCT,    0, a * b) \
  X (DIV,    "@ / @",          PRODUCT,    0, a / b) \
  X (MOD,    "@ % @",          PRODUCT,    0, modulo (a, b)) \
  X (NEG,    "-@",             PREFIX,     0, -a) \
  X (NOT,    "!@",             PREFIX,     0, !a) \
  X (SQUARE, "@ ** 2",         POWER,      0, a * a) \
  X (ABS,    "abs(@)",         ATOM,       0, copysign (a, 1)) \
  X (POW2,   "pow(@, 2.0)",    ATOM,       0, a * a) \
  X (LEAST,  "min(@, @)",      ATOM,       0, LESSER (a, b)) \
  X (MOST,   "max(@,@)",       ATOM,       0, GREATER (a, b)) \
  X (LIMIT,  "clamp(@, @, @)", ATOM,       0, LESSER (GREATER (a, b), c)) \
  X (MIX,    "mix(@, @, @)",   ATOM,       0, R (a * R (1 - c)) + R (b * c)) \
  X (SQRT,   "sqrt (@)",       ATOM,       0, sqrt (a)) \
  X (FLOOR,  "floor(@)",       ATOM,       0, floorl (a)) \
  X (CEIL,   "ceil(@)",        ATOM,       0, ceill (a)) \
  X (ROUND,  "round(@)",       ATOM,       0, nearbyint (a)) \
  X (ISNAN,  "isnan(@)",       ATOM,       0, isnan (a) != 0) \
  X (RAISE,  "@**@",           POWER,      9, powl (a, b)) \
  X (EXP,    "exp(@)",         ATOM,       4, expl (a)) \
  X (POW,    "pow(@, @)",      ATOM,       9, powl (a, b)) \
  X (LOG,    "log(@)",         ATOM,       4, logl (a)) \
  X (LOG2,   "log2(@)",        ATOM,       4, log2l (a)) \
  X (LOG10,  "log10(@)",       ATOM,       4, log10l (a)) \
  X (SIN,    "sin(@)",         ATOM,       4, sinl (a)) \
  X (COS,    "cos(@)",         ATOM,       4, cosl (a)) \
  X (TAN,    "tan(@)",         ATOM,       4, tanl (a)) \
  X (TANH,   "tanh(@)",        ATOM,       4, tanhl (a)) \
  X (ATAN2,  "atan2(@, @)",    ATOM,       4, atan2l (a, b)) \
  X (HYPOT,  "hypot(@, @)",    ATOM,       4, hypotl (a, b))
/* clang-format on */

#define KIND(id, ...) KIND_##id,
typedef enum {
  OPERATORS (KIND) N_OPERATORS,
  KIND_INPUT = N_OPERATORS,
  KIND_NUMBER,
  KIND_PARAMETER,
  KIND_LIST,
  KIND_CH,
  /* These need frames. */
  KIND_X,
  KIND_Y,
  KIND_N,
  KIND_PREVIOUS,
  KIND_LAST,
} Kind;

#define INFO(id, pattern, binding, ulp, value) { pattern, binding, ulp },
static const struct {
  const gchar *pattern;
  Binding binding;
  guint ulp;
} operators[] = { OPERATORS (INFO) };

/* The C compiler rounds these. The long one is a tie for float32 only after rounding to float64. */
#define NUMBER(text) \
  { \
#text, text, text##f \
  }
static const struct {
  const gchar *text;
  gdouble wide, narrow;
} numbers[] = { NUMBER (0.), NUMBER (1.0), { "2", 2, 2 }, { "3", 3, 3 }, { "255", 255, 255 },
  NUMBER (.5), NUMBER (0.1), NUMBER (1e-3), NUMBER (2.5E+1), NUMBER (32767.5), NUMBER (1e-40),
  NUMBER (3e38), NUMBER (16777217.), NUMBER (1.00000005960464477539062500001),
  { "pi", M_PI, 3.14159265358979323846f } };

typedef struct _Node {
  Kind kind;
  guint index; /* of an input, a parameter, a number or a list's first number */
  struct _Node *args[3];
} Node;

struct _Tree {
  Node nodes[256];
  guint n_nodes;
  guint ulp;
  gboolean reads_last;
  GString *text;
};

static guint
count_args (Kind kind)
{
  guint count = 0;

  for (const gchar *at = operators[kind].pattern; *at; at++)
    count += *at == '@';
  return count;
}

static Node *
add_node (Tree *tree, Kind kind, guint index)
{
  g_assert_cmpuint (tree->n_nodes, <, G_N_ELEMENTS (tree->nodes));
  tree->nodes[tree->n_nodes] = (Node){ kind, index };
  tree->reads_last |= kind == KIND_LAST;
  tree->ulp += kind < N_OPERATORS ? operators[kind].ulp : 0;
  return &tree->nodes[tree->n_nodes++];
}

static Node *
grow_leaf (Tree *tree, GRand *random, const TreeScope *scope)
{
  Kind end = !scope->has_frames ? KIND_X : tree->ulp ? KIND_LAST : KIND_LAST + 1;
  Kind kind = g_rand_boolean (random) ? KIND_INPUT : g_rand_int_range (random, KIND_INPUT, end);
  guint n_choices = kind == KIND_INPUT || kind == KIND_PREVIOUS ? scope->n_inputs
      : kind == KIND_PARAMETER                                  ? 8
                                                                : G_N_ELEMENTS (numbers);

  return add_node (tree, kind, g_rand_int_range (random, 0, n_choices));
}

static Node *
grow (Tree *tree, GRand *random, const TreeScope *scope, guint depth)
{
  Kind end = tree->ulp || tree->reads_last ? KIND_RAISE : N_OPERATORS;
  Node *node;

  if (depth == 0 || g_rand_int_range (random, 0, 12) == 0)
    return grow_leaf (tree, random, scope);

  /* Arithmetic is favoured, because a comparison hides most errors below it. */
  node = add_node (tree,
      g_rand_int_range (random, 0, 3) == 0 ? g_rand_int_range (random, KIND_ADD, KIND_MOD)
                                           : g_rand_int_range (random, 0, end),
      0);
  for (guint i = 0; i < count_args (node->kind); i++)
    node->args[i] = grow (tree, random, scope, depth - 1);
  return node;
}

/* A list runs through the table of numbers, with every third one negative. */
static guint
list_number (const Node *list, guint channel, gboolean *negative)
{
  *negative = (list->index + channel) % 3 == 0;
  return (list->index + channel) % G_N_ELEMENTS (numbers);
}

static void
print_leaf (GString *text, const Node *node, guint n_channels)
{
  static const gchar *const names[] = {
    [KIND_CH] = "ch", [KIND_X] = "x", [KIND_Y] = "y", [KIND_N] = "n", [KIND_LAST] = "last"
  };
  gboolean negative;

  if (node->kind == KIND_INPUT) {
    g_string_append_c (text, 'a' + node->index);
  } else if (node->kind == KIND_PREVIOUS) {
    g_string_append_printf (text, "prev(%c)", 'a' + node->index);
  } else if (node->kind == KIND_PARAMETER) {
    g_string_append_printf (text, "k%u", node->index);
  } else if (node->kind == KIND_NUMBER) {
    g_string_append (text, numbers[node->index].text);
  } else if (node->kind == KIND_LIST) {
    for (guint i = 0; i < n_channels; i++) {
      const gchar *number = numbers[list_number (node, i, &negative)].text;

      g_string_append_printf (text, "%c%s%s", i ? ',' : '[', negative ? "-" : "", number);
    }
    g_string_append_c (text, ']');
  } else {
    g_string_append (text, names[node->kind]);
  }
}

/* The loosest binding that argument @index of an operator may have without brackets. */
static Binding
binding_of_arg (Binding binding, guint index)
{
  switch (binding) {
    case ATOM:
      return CHOICE;
    case CHOICE:
      return index == 0 ? EITHER : CHOICE;
    case COMPARISON:
      return SUM;
    case POWER:
      return index == 0 ? ATOM : PREFIX;
    default:
      return binding + index;
  }
}

static void
print (GString *text, const Node *node, Binding loosest, guint n_channels)
{
  guint index = 0;
  Binding binding;

  g_assert (node != NULL);
  if (node->kind >= N_OPERATORS) {
    print_leaf (text, node, n_channels);
    return;
  }

  binding = operators[node->kind].binding;
  g_string_append (text, binding < loosest ? "(" : "");
  for (const gchar *at = operators[node->kind].pattern; *at; at++) {
    if (*at == '@') {
      print (text, node->args[index], binding_of_arg (binding, index), n_channels);
      index++;
    } else {
      g_string_append_c (text, *at);
    }
  }
  g_string_append (text, binding < loosest ? ")" : "");
}

static Tree *
finish (Tree *tree, guint n_channels)
{
  tree->text = g_string_new (NULL);
  print (tree->text, tree->nodes, CHOICE, n_channels);
  return tree;
}

Tree *
tree_new_random (GRand *random, const TreeScope *scope)
{
  Tree *tree = g_new0 (Tree, 1);

  grow (tree, random, scope, g_rand_int_range (random, 1, 5));
  return finish (tree, scope->n_channels);
}

Tree *
tree_new_operator (guint index)
{
  Tree *tree;

  if (index >= N_OPERATORS)
    return NULL;

  tree = g_new0 (Tree, 1);
  add_node (tree, index, 0);
  for (guint i = 0; i < count_args (index); i++)
    tree->nodes[0].args[i] = add_node (tree, KIND_INPUT, i);
  return finish (tree, 1);
}

Tree *
tree_new_identity (void)
{
  Tree *tree = g_new0 (Tree, 1);

  add_node (tree, KIND_INPUT, 0);
  return finish (tree, 1);
}

void
tree_free (Tree *tree)
{
  g_string_free (tree->text, TRUE);
  g_free (tree);
}

const gchar *
tree_text (const Tree *tree)
{
  return tree->text->str;
}

guint
tree_ulp (const Tree *tree)
{
  return tree->ulp;
}

static gdouble
modulo (gdouble a, gdouble b)
{
  gdouble remainder = fmod (a, b);

  if (remainder != 0 && !signbit (remainder) != !signbit (b))
    return remainder + b;
  return copysign (remainder, b);
}

#define R(value) (wide ? (gdouble) (value) : (gfloat) (value))
#define LESSER(a, b) operator_apply (OP_MIN, a, b, wide)
#define GREATER(a, b) operator_apply (OP_MAX, a, b, wide)

static gdouble
apply (Kind kind, gdouble a, gdouble b, gdouble c, gboolean wide)
{
#define APPLY(id, pattern, binding, ulp, value) \
  case KIND_##id: \
    return wide ? (gdouble) (value) : (gfloat) (long double) (value);

  switch (kind) {
    OPERATORS (APPLY)
    default:
      g_assert_not_reached ();
  }
}

static gdouble
read_leaf (const Node *node, const TreePoint *point)
{
  gboolean wide = point->wide, negative = FALSE;
  guint index = node->kind == KIND_LIST ? list_number (node, point->ch, &negative) : node->index;

  switch (node->kind) {
    case KIND_INPUT:
      return point->inputs[index];
    case KIND_PREVIOUS:
      return point->previous[index];
    case KIND_LAST:
      return point->last;
    case KIND_PARAMETER:
      return R (point->k[index]);
    case KIND_CH:
      return R (point->ch);
    case KIND_X:
      return R (point->x);
    case KIND_Y:
      return R (point->y);
    case KIND_N:
      return R (point->n);
    default:
      return (negative ? -1 : 1) * (wide ? numbers[index].wide : numbers[index].narrow);
  }
}

static gdouble
evaluate (const Node *node, const TreePoint *point, gint error)
{
  gdouble args[3] = { 0 }, value, towards = error < 0 ? -INFINITY : INFINITY;

  if (node->kind >= N_OPERATORS)
    return read_leaf (node, point);

  for (guint i = 0; i < 3 && node->args[i]; i++)
    args[i] = evaluate (node->args[i], point, error);
  value = apply (node->kind, args[0], args[1], args[2], point->wide);
  for (gint i = 0; operators[node->kind].ulp && i < ABS (error); i++)
    value = point->wide ? nextafter (value, towards) : nextafterf (value, towards);
  return value;
}

gdouble
tree_evaluate (const Tree *tree, const TreePoint *point, gint error)
{
  return evaluate (tree->nodes, point, error);
}

gboolean
tree_allows (const Tree *tree, const TreePoint *point, SampleType type, gconstpointer found,
    TreeStoreFunc store, gconstpointer user_data)
{
  /* 0, 1, -1, 2, -2 and so on. */
  for (gint error = 0; error <= (gint) tree->ulp; error = error > 0 ? -error : 1 - error) {
    guint8 sample[8];

    store (sample, tree_evaluate (tree, point, error), user_data);
    if (memcmp (sample, found, sample_types[type].size) == 0 ||
        (isnan (sample_load (type, sample)) && isnan (sample_load (type, found))))
      return TRUE;
  }
  return FALSE;
}

Samples *
samples_new_mixed (SampleType type, gsize n, GRand *random)
{
  g_autoptr (Samples) edges = samples_new_edges (type);
  Samples *samples = samples_new (type, n);
  const gint range = ilogb (sample_types[type].highest) + 1;
  const gint least = sample_types[type].is_float ? -range * 5 / 4 : 0;

  for (gsize i = 0; i < n; i++) {
    gdouble unit = g_rand_double_range (random, sample_types[type].lowest < 0 ? -1 : 0, 1);
    const gdouble choices[] = { samples_get (edges, g_rand_int_range (random, 0, edges->n)),
      ldexp (unit, g_rand_int_range (random, least, range + 1)), round (unit * 16) / 2, unit * 4,
      unit * 120 };

    samples_set (samples, i, choices[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))]);
  }
  return samples;
}

GPtrArray *
samples_new_arguments (SampleType type, gsize n, GRand *random)
{
  g_autoptr (Samples) edges = samples_new_edges (type);
  GPtrArray *arguments = g_ptr_array_new_with_free_func ((GDestroyNotify) samples_free);
  const gsize n_pairs = edges->n * edges->n;

  for (guint i = 0; i < 3; i++)
    g_ptr_array_add (arguments, samples_new_mixed (type, n_pairs + n, random));
  for (gsize i = 0; i < n_pairs; i++) {
    samples_set (arguments->pdata[0], i, samples_get (edges, i / edges->n));
    samples_set (arguments->pdata[1], i, samples_get (edges, i % edges->n));
  }
  return arguments;
}
