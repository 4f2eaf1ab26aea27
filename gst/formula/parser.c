/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Pratt parser over the operator table.
 *
 * Each parse_*() function consumes one construct and gives the index of its term, or sets the
 * error and returns FALSE. */

#include "parser.h"

#include <string.h>

#include "builder.h"
#include "hint.h"

#define PRECEDENCE(id) (gst_cuda_ops_operators[GST_CUDA_OPS_OP_##id].precedence)

#define ADVANCE() gst_cuda_ops_lexer_advance (&self->lexer)
#define AT(text) gst_cuda_ops_lexer_at (&self->lexer, text)
#define SKIP(text) gst_cuda_ops_lexer_skip (&self->lexer, text)
#define CLOSE(closer, opener) gst_cuda_ops_lexer_close (&self->lexer, closer, opener)
#define FAIL(expected, hint) gst_cuda_ops_lexer_fail (&self->lexer, expected, hint)
#define FAIL_AT(token, code, ...) \
  gst_cuda_ops_formula_fail (self->lexer.error, GST_CUDA_OPS_FORMULA_ERROR_##code, \
      gst_cuda_ops_lexer_position (&self->lexer, token), __VA_ARGS__)

#define NODE(kind, ...) ((Term){ .node = { GST_CUDA_OPS_NODE_##kind, __VA_ARGS__ } })
#define OPERATOR(id) NODE (OP, .op = (id))
#define COMPLEX(id) \
  { \
    .node = { GST_CUDA_OPS_NODE_COMPLEX, .index = GST_CUDA_OPS_COMPLEX_##id } \
  }

typedef GstCudaOpsParser Parser;
typedef GstCudaOpsTerm Term;
typedef GstCudaOpsToken Token;

/* Adds @term, as written at @token. @args may be @result itself. */
static gboolean
add (Parser *self, const Token *token, Term term, const guint *args, guint n_args, guint *result)
{
  if (++self->n_terms > GST_CUDA_OPS_MAX_FORMULA_TERMS) {
    return FAIL_AT (token, LIMIT, "expected at most %u " GST_CUDA_OPS_HINT_TERMS,
        GST_CUDA_OPS_MAX_FORMULA_TERMS);
  }
  term.line = token->line;
  term.column = token->column;
  term.node.n_args = n_args;
  term.node.args = g_new (guint, n_args);
  for (guint i = 0; i < n_args; i++)
    term.node.args[i] = args[i];
  *result = self->definition->terms->len;
  g_array_append_val (self->definition->terms, term);
  return TRUE;
}

/* @args is NULL after an error. */
static gboolean
add_with_args (Parser *self, const Token *token, Term term, const GArray *args, guint *result)
{
  return args && add (self, token, term, (gconstpointer) args->data, args->len, result);
}

static gboolean parse_expression (Parser *self, guint min_precedence, guint *result);

/* All recursion passes through here, but for one call for each level of precedence. */
static gboolean
parse_nested (Parser *self, guint min_precedence, guint *result)
{
  gboolean parsed;

  if (self->nesting >= GST_CUDA_OPS_MAX_FORMULA_NESTING) {
    return FAIL_AT (&self->lexer.previous, LIMIT,
        "expected at most %u levels of nesting; name a part first, as in d = a - b; d * d",
        GST_CUDA_OPS_MAX_FORMULA_NESTING);
  }
  self->nesting++;
  parsed = parse_expression (self, min_precedence, result);
  self->nesting--;
  return parsed;
}

/* From an opening bracket to its @closer. Sets @decimal_comma if a comma may be meant as one. */
static GArray *
parse_arguments (Parser *self, const gchar *closer, gboolean *decimal_comma)
{
  g_autoptr (GArray) args = g_array_new (FALSE, FALSE, sizeof (guint));
  const Token opener = self->lexer.token;
  const Token *keyword = gst_cuda_ops_lexer_find_for (&self->lexer, &opener);

  /* Otherwise the complaint would be that the counter is unknown. */
  if (keyword) {
    FAIL_AT (keyword, SYNTAX, "expected '%s', found 'for'; " GST_CUDA_OPS_HINT_WINDOW, closer);
    return NULL;
  }
  ADVANCE ();
  *decimal_comma = FALSE;
  for (gboolean more = !AT (")"); more; more = SKIP (",")) {
    guint arg = 0;

    if (!parse_nested (self, 0, &arg))
      return NULL;
    g_array_append_val (args, arg);
    *decimal_comma |= gst_cuda_ops_hint_is_decimal_comma (&self->lexer.token);
  }
  return CLOSE (closer, &opener) ? g_steal_pointer (&args) : NULL;
}

/* Local names */

/* Consumes a name, which must not be that of a local from the term @first on. */
static gboolean
parse_new_name (Parser *self, guint first, const gchar *hint)
{
  g_autofree gchar *name = gst_cuda_ops_token_dup (&self->lexer.token);
  gpointer term;

  if (self->lexer.token.kind != GST_CUDA_OPS_TOKEN_NAME)
    return FAIL ("a name", hint);
  if (g_hash_table_lookup_extended (self->locals, name, NULL, &term) &&
      GPOINTER_TO_UINT (term) >= first)
    return FAIL ("another name", "that one stands twice in this bracket");
  ADVANCE ();
  return TRUE;
}

gboolean
gst_cuda_ops_parse_argument_name (Parser *self)
{
  const Token name = self->lexer.token;
  guint term = 0;

  if (!parse_new_name (self, 0, "define a function as in edge(v, r) = dilate(v, r) - v") ||
      !add (self, &name, (Term){ GST_CUDA_OPS_TERM_ARGUMENT }, NULL, 0, &term))
    return FALSE;
  g_hash_table_insert (self->locals, gst_cuda_ops_token_dup (&name), GUINT_TO_POINTER (term));
  return TRUE;
}

/* Windows */

typedef struct {
  Token opener, keyword; /* its bracket, and `for` */
  guint first_term;
  GArray *args; /* what it folds, and its counters */
  gboolean multiplies; /* it has two factors in place of a term */
  gboolean tabulates; /* its counters are then the entries of a table */
} Window;

static gboolean
parse_term (Parser *self, const Window *window, guint *result)
{
  guint factors[2] = { 0 };

  if (!window->multiplies)
    return parse_expression (self, 0, result);
  return parse_expression (self, 0, &factors[0]) &&
      (SKIP (",") ||
          FAIL ("','", "write both factors, as in fma(j, a(x + j, y) for j in -2..2)")) &&
      parse_expression (self, 0, &factors[1]) &&
      add (self, &window->opener, OPERATOR (GST_CUDA_OPS_OP_MUL), factors, 2, result);
}

/* Goes back to what stands before `for`, and then on after the window. */
static gboolean
parse_window_body (Parser *self, Window *window)
{
  const Token closer = self->lexer.token;

  if (AT ("for"))
    return FAIL ("',' or ')'", "write several counters as for p in -1..1, q in -1..1");
  if (!CLOSE (")", &window->opener))
    return FALSE;
  gst_cuda_ops_lexer_resume_after (&self->lexer, &window->opener);
  if (!parse_term (self, window, &g_array_index (window->args, guint, 0)))
    return FALSE;
  if (self->lexer.token.text != window->keyword.text)
    return FAIL ("an operator or 'for'", NULL);
  gst_cuda_ops_lexer_resume_after (&self->lexer, &closer);
  return TRUE;
}

static gboolean
add_counter (Parser *self, const Token *token, Window *window, const guint *bounds, guint *result)
{
  const Term *first = &g_array_index (self->definition->terms, Term, bounds[0]);
  const guint axis = window->args->len - 1;

  if (!window->tabulates)
    return add (self, token, NODE (COUNTER), bounds, 2, result);
  if (axis > 1 || first->kind != GST_CUDA_OPS_TERM_NODE ||
      first->node.kind != GST_CUDA_OPS_NODE_NUMBER || first->node.number.f64 != 0) {
    return FAIL_AT (token, SYNTAX,
        "a table has one or two counters, which start at 0; " GST_CUDA_OPS_HINT_TABULATE);
  }
  return add (self, token, NODE (ENTRY, .index = axis), &bounds[1], 1, result);
}

/* One counter, and with its name in force the rest of the window. Each is a level of nesting. */
static gboolean
parse_counter (Parser *self, Window *window)
{
  const Token token = self->lexer.token;
  g_autofree gchar *name = gst_cuda_ops_token_dup (&token);
  guint bounds[2] = { 0 }, counter = 0;
  gpointer outer;
  const gboolean hides = g_hash_table_lookup_extended (self->locals, name, NULL, &outer);
  gboolean parsed;

  if (!parse_new_name (self, window->first_term, GST_CUDA_OPS_HINT_WINDOW) ||
      !(SKIP ("in") || FAIL ("'in'", GST_CUDA_OPS_HINT_WINDOW)) ||
      !parse_nested (self, 0, &bounds[0]) ||
      !(SKIP ("..") || FAIL ("'..'", GST_CUDA_OPS_HINT_BOUNDS)) ||
      !parse_nested (self, 0, &bounds[1]) || !add_counter (self, &token, window, bounds, &counter))
    return FALSE;

  g_array_append_val (window->args, counter);
  g_hash_table_insert (self->locals, g_strdup (name), GUINT_TO_POINTER (counter));
  self->nesting++;
  parsed = SKIP (",") ? parse_counter (self, window) : parse_window_body (self, window);
  self->nesting--;
  if (hides)
    g_hash_table_insert (self->locals, g_strdup (name), outer);
  else
    g_hash_table_remove (self->locals, name);
  return parsed;
}

static gboolean
at_window (Parser *self, Window *window, GstCudaOpsWindowKind *kind)
{
  static const gchar *const names[] = { "sum", "mean", "min", "max", "median", "fma", "tabulate" };

  for (*kind = 0; *kind < G_N_ELEMENTS (names); ++*kind) {
    const Token *keyword;

    if (!AT (names[*kind]))
      continue;
    window->opener = gst_cuda_ops_token_next (&self->lexer.token);
    keyword = gst_cuda_ops_lexer_find_for (&self->lexer, &window->opener);
    if (keyword && gst_cuda_ops_token_is (&window->opener, "(")) {
      window->keyword = *keyword;
      window->tabulates = *kind > GST_CUDA_OPS_WINDOW_FMA;
      window->multiplies = *kind == GST_CUDA_OPS_WINDOW_FMA;
      return TRUE;
    }
  }
  return FALSE;
}

/* The counters are written last, and must be known first. */
static gboolean
parse_window (Parser *self, Window *window, GstCudaOpsWindowKind kind, guint *result)
{
  const Token name = self->lexer.token;
  g_autoptr (GArray) args = g_array_new (FALSE, TRUE, sizeof (guint));

  window->args = g_array_set_size (args, 1);
  window->first_term = self->definition->terms->len;
  gst_cuda_ops_lexer_resume_after (&self->lexer, &window->keyword);
  return parse_counter (self, window) &&
      add_with_args (self, &name,
          window->tabulates ? NODE (TABULATED) : NODE (WINDOW, .window = kind), args, result);
}

/* Calls */

/* What the name of a function stands for. */
typedef struct {
  Term term;
  guint least, most; /* arguments */
  const gchar *usage; /* or NULL for the obvious one */
} Function;

static gboolean
find_built_in (const Token *name, Function *function)
{
  static const struct {
    const gchar *name;
    Function function;
  } others[] = {
    { "median",
        { { GST_CUDA_OPS_TERM_MEDIAN }, 2, GST_CUDA_OPS_MAX_MEDIAN_ARGS,
            "median(a, b, c), percentile(a, 50) for that of a frame, or median_blur(a, 1)" } },
    { "dot", { { .node.kind = GST_CUDA_OPS_NODE_CHANNEL_SUM }, 2, 2 } },
    { "argmax", { { .node.kind = GST_CUDA_OPS_NODE_ARGMAX }, 1, 1 } },
    { "prev", { { .node.kind = GST_CUDA_OPS_NODE_PAST }, 1, 2, "prev(a) or prev(a, 2)" } },
    { "fir", { { .node.kind = GST_CUDA_OPS_NODE_CONVOLUTION }, 2, 2, "fir(a, b)" } },
    { "tally", { { .node.kind = GST_CUDA_OPS_NODE_TALLY }, 4, 4, "tally(u, v, columns, rows)" } },
    { "demosaic", { { .node.kind = GST_CUDA_OPS_NODE_DEMOSAIC }, 1, 1 } },
    { "complex", { COMPLEX (PAIR), 2, 2 } },
    { "conj", { COMPLEX (CONJUGATE), 1, 1 } },
    { "angle", { COMPLEX (ANGLE), 1, 1 } },
    { "unresized", { { .node.kind = GST_CUDA_OPS_NODE_UNRESIZED }, 1, 1 } },
  };
  GstCudaOpsOp op;

  if (gst_cuda_ops_token_to_op (name, GST_CUDA_OPS_FORM_CALL, &op)) {
    const guint arity = gst_cuda_ops_operators[op].arity;
    const gboolean folds = op == GST_CUDA_OPS_OP_MIN || op == GST_CUDA_OPS_OP_MAX;

    *function = (Function){ OPERATOR (op), folds ? 1 : arity, folds ? G_MAXUINT : arity };
    return TRUE;
  }
  for (guint i = 0; i < GST_CUDA_OPS_N_STATISTICS; i++) {
    const guint arity = i == GST_CUDA_OPS_STATISTIC_PERCENTILE ? 2 : 1;

    if (gst_cuda_ops_token_is (name, gst_cuda_ops_statistic_names[i])) {
      *function = (Function){ NODE (STATISTIC, .statistic = i), arity, arity };
      return TRUE;
    }
  }
  for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
    if (gst_cuda_ops_token_is (name, others[i].name)) {
      *function = others[i].function;
      return TRUE;
    }
  }
  return FALSE;
}

gboolean
gst_cuda_ops_is_built_in_function (const Token *name)
{
  Function function;

  return find_built_in (name, &function);
}

static gboolean
fail_at_count (
    Parser *self, const Token *name, const Function *function, guint found, gboolean decimal_comma)
{
  static const gchar *const signatures[] = { NULL, "a", "a, b", "a, b, c" };
  const guint least = function->least, most = function->most;
  g_autofree gchar *quoted = gst_cuda_ops_token_describe (name);
  g_autofree gchar *count = least == most
      ? g_strdup_printf ("%u argument%s", least, least == 1 ? "" : "s")
      : most < G_MAXUINT ? g_strdup_printf ("%u to %u arguments", least, most)
                         : g_strdup_printf ("%u or more arguments", least);
  g_autofree gchar *usage = function->usage
      ? g_strdup_printf ("write %.200s", function->usage)
      : g_strdup_printf ("write %.*s(%s)", (int) name->length, name->text, signatures[least]);

  return FAIL_AT (name, SYNTAX, "expected %s for %s, found %u; %s", count, quoted, found,
      decimal_comma && found > most ? GST_CUDA_OPS_HINT_DECIMAL_COMMA : usage);
}

static gboolean
parse_call (Parser *self, const Function *function, guint *result)
{
  const Token name = self->lexer.token;
  g_autoptr (GArray) args = NULL;
  Term term = function->term;
  gboolean decimal_comma;

  ADVANCE ();
  if (!AT ("("))
    return FAIL ("'('", "a function's arguments go in brackets, as in sqrt(a)");
  args = parse_arguments (self, ")", &decimal_comma);
  if (!args)
    return FALSE;
  if (args->len < function->least || args->len > function->most)
    return fail_at_count (self, &name, function, args->len, decimal_comma);

  if (term.node.kind == GST_CUDA_OPS_NODE_CHANNEL_SUM) {
    return add_with_args (self, &name, OPERATOR (GST_CUDA_OPS_OP_MUL), args, result) &&
        add (self, &name, term, result, 1, result);
  }
  if (term.node.kind == GST_CUDA_OPS_NODE_DEMOSAIC) {
    return add_with_args (self, &name, term, args, result) &&
        add (self, &name, NODE (UNRESIZED), result, 1, result);
  }
  if (term.node.kind == GST_CUDA_OPS_NODE_OP &&
      args->len < gst_cuda_ops_operators[term.node.op].arity) {
    term = NODE (STATISTIC,
        .statistic = term.node.op == GST_CUDA_OPS_OP_MIN ? GST_CUDA_OPS_STATISTIC_MIN
                                                         : GST_CUDA_OPS_STATISTIC_MAX);
  }
  return add_with_args (self, &name, term, args, result);
}

/* Words */

/* Fills in @node if the token is a number, or a built-in name that takes no arguments. */
static gboolean
find_leaf (const Token *token, GstCudaOpsNode *node)
{
  const gchar *text = token->text;
  const gboolean is_pi = gst_cuda_ops_token_is (token, "pi");

  *node = (GstCudaOpsNode){ GST_CUDA_OPS_NODE_HERE };
  if (token->kind == GST_CUDA_OPS_TOKEN_NUMBER || is_pi) {
    node->kind = GST_CUDA_OPS_NODE_NUMBER;
    node->number =
        is_pi ? (GstCudaOpsNumber){ G_PI, (gfloat) G_PI } : gst_cuda_ops_token_to_number (token);
  } else if (token->length == 1 && (guint) (text[0] - 'a') < GST_CUDA_OPS_MAX_FORMULA_INPUTS) {
    node->operand.pad = text[0] - 'a';
  } else if (gst_cuda_ops_token_is (token, "last")) {
    node->operand.kind = GST_CUDA_OPS_OPERAND_LAST;
  } else if (token->length == 2 && text[0] == 'k' &&
      (guint) (text[1] - '0') < GST_CUDA_OPS_N_K_PARAMETERS) {
    node->kind = GST_CUDA_OPS_NODE_PARAMETER;
    node->index = text[1] - '0';
  } else {
    for (node->kind = GST_CUDA_OPS_NODE_X; gst_cuda_ops_node_kind_name (node->kind); node->kind++) {
      if (gst_cuda_ops_token_is (token, gst_cuda_ops_node_kind_name (node->kind)))
        return TRUE;
    }
    return FALSE;
  }
  return TRUE;
}

/* At prev( and the name of the value that is being defined, where that has no earlier meaning. */
static gboolean
at_own_past (Parser *self)
{
  const GstCudaOpsDefinition *own = self->definition;
  const Token opener = gst_cuda_ops_token_next (&self->lexer.token);
  Token name;

  if (!AT ("prev") || !own->name || own->usage || !gst_cuda_ops_token_is (&opener, "("))
    return FALSE;
  name = gst_cuda_ops_token_next (&opener);
  return gst_cuda_ops_token_is (&name, own->name) && !gst_cuda_ops_is_built_in_function (&name) &&
      !find_leaf (&name, &(GstCudaOpsNode){ 0 }) &&
      !g_hash_table_contains (self->names, own->name) &&
      !g_hash_table_contains (self->locals, own->name);
}

static gboolean
parse_own_past (Parser *self, guint *result)
{
  const Token name = self->lexer.token;
  gboolean has_age;

  for (guint i = 0; i < 3; i++)
    ADVANCE ();
  has_age = SKIP (",");
  self->definition->reads_own_past = TRUE;
  return (!has_age || parse_nested (self, 0, result)) &&
      (SKIP (")") || FAIL ("',' or ')'", GST_CUDA_OPS_HINT_OWN_PAST)) &&
      add (self, &name, NODE (OWN_PAST), result, has_age, result);
}

static gboolean
parse_built_in (Parser *self, guint *result)
{
  const Token *token = &self->lexer.token;
  g_autofree gchar *name = NULL;
  g_autofree gchar *hint = NULL;
  GstCudaOpsWindowKind kind;
  Function function;
  Window window;
  GstCudaOpsOp op;

  if (at_window (self, &window, &kind))
    return parse_window (self, &window, kind, result);
  if (at_own_past (self))
    return parse_own_past (self, result);
  if (find_built_in (token, &function))
    return parse_call (self, &function, result);
  if (self->lexer.in_library && gst_cuda_ops_token_to_op (token, GST_CUDA_OPS_FORM_HIDDEN, &op)) {
    const guint arity = gst_cuda_ops_operators[op].arity;

    return parse_call (self, &(Function){ OPERATOR (op), arity, arity }, result);
  }
  if (AT ("tabulate"))
    return FAIL_AT (token, SYNTAX, "expected a table's counters; " GST_CUDA_OPS_HINT_TABULATE);

  name = gst_cuda_ops_token_describe (token);
  if (self->definition->usage && AT (self->definition->name)) {
    return FAIL_AT (token, SYNTAX,
        "%s is used in its own definition, and there is no recursion; repeat a step with a window, "
        "as in sum(a(x + j, y) for j in -2..2), or write f(f(a))",
        name);
  }
  if (self->definition->name && AT (self->definition->name))
    return FAIL_AT (token, SYNTAX, "%s has no value yet; " GST_CUDA_OPS_HINT_OWN_PAST, name);
  hint = gst_cuda_ops_hint_for_name (token, self->lexer.in_library);
  return FAIL_AT (token, SYNTAX, "expected a value, found the unknown name %s; %s", name, hint);
}

static gboolean
parse_word (Parser *self, guint *result)
{
  const Token token = self->lexer.token;
  g_autofree gchar *name = gst_cuda_ops_token_dup (&token);
  const GstCudaOpsDefinition *definition = g_hash_table_lookup (self->names, name);
  Term term = { GST_CUDA_OPS_TERM_USE, .definition = definition };
  gpointer local;

  if (g_hash_table_lookup_extended (self->locals, name, NULL, &local)) {
    *result = GPOINTER_TO_UINT (local);
    ADVANCE ();
    return add (self, &token, (Term){ GST_CUDA_OPS_TERM_LOCAL }, result, 1, result);
  }
  if (definition && definition->usage) {
    return parse_call (
        self, &(Function){ term, definition->arity, definition->arity, definition->usage }, result);
  }
  if (!definition) {
    term.kind = GST_CUDA_OPS_TERM_NODE;
    /* In f(v) = f(v - 1), nobody means a table on sink_5. */
    if (!find_leaf (&token, &term.node) || (self->definition->usage && AT (self->definition->name)))
      return parse_built_in (self, result);
  }
  ADVANCE ();
  return add (self, &token, term, NULL, 0, result) &&
      (!gst_cuda_ops_token_is_imaginary (&token) ||
          add (self, &token, (Term) COMPLEX (NUMBER), result, 1, result));
}

/* Suffixes */

/* The brackets after the value *@result, which starts at @first. */
static gboolean
parse_place (Parser *self, const Token *first, guint *result)
{
  gboolean decimal_comma;
  g_autoptr (GArray) args = parse_arguments (self, ")", &decimal_comma);

  if (!args)
    return FALSE;
  if (args->len != 1 && args->len != 2) {
    return FAIL_AT (first, SYNTAX, "expected 1 or 2 coordinates, found %u; %s", args->len,
        decimal_comma
            ? GST_CUDA_OPS_HINT_DECIMAL_COMMA
            : "write a(u, v) for a place, a(u, v)[2] for its channel, or b(u) for a table");
  }
  return add_with_args (self, first, NODE (AT), g_array_prepend_vals (args, result, 1), result);
}

/* What follows the dot after *@result. */
static gboolean
parse_member (Parser *self, guint *result)
{
  static const gchar letters[] = "rgbayuv";
  const Token token = self->lexer.token;
  const gchar *letter = token.length == 1 ? strchr (letters, token.text[0]) : NULL;
  Term term = AT ("width") ? NODE (OPERAND_WIDTH) : NODE (OPERAND_HEIGHT);

  for (guint i = 0; i < GST_CUDA_OPS_N_FACTS; i++) {
    if (AT (gst_cuda_ops_facts[i].name))
      term = NODE (FACT, .fact = i);
  }
  if (letter) {
    term = NODE (PICK, .index = (letter - letters) % 4, .letter = *letter);
  } else if (AT ("real") || AT ("imag")) {
    term = AT ("real") ? (Term) COMPLEX (REAL) : (Term) COMPLEX (IMAGINARY);
  } else if (term.node.kind != GST_CUDA_OPS_NODE_FACT && !AT ("width") && !AT ("height")) {
    return FAIL ("a channel after the dot",
        "write one of .r .g .b .a .y .u .v, several as in [a.b, a.g, a.r], an input's .width or "
        ".height, or .real or .imag");
  }
  ADVANCE ();
  return add (self, &token, term, result, 1, result);
}

static gboolean
parse_subscript (Parser *self, guint *result)
{
  const Token token = self->lexer.token, next = gst_cuda_ops_token_next (&token);
  g_autofree gchar *digits = gst_cuda_ops_token_dup (&token);
  guint args[2] = { *result };
  guint64 index;

  if (gst_cuda_ops_token_is (&next, "]") &&
      g_ascii_string_to_unsigned (digits, 10, 0, G_MAXINT, &index, NULL)) {
    ADVANCE ();
    ADVANCE ();
    return add (self, &token, NODE (PICK, .index = index), result, 1, result);
  }
  /* NumPy would count from the end. */
  if (AT ("-") && next.kind == GST_CUDA_OPS_TOKEN_NUMBER)
    return FAIL ("the number of a channel", GST_CUDA_OPS_HINT_SUBSCRIPT);
  return parse_nested (self, 0, &args[1]) &&
      (SKIP ("]") || FAIL ("']'", GST_CUDA_OPS_HINT_SUBSCRIPT)) &&
      add (self, &token, (Term){ GST_CUDA_OPS_TERM_ENTRY }, args, 2, result);
}

/* Places, channels and sizes of the value *@result, which starts at @first. After a number, a
 * bracket is surely meant as a product. */
static gboolean
parse_suffixes (Parser *self, const Token *first, guint *result)
{
  for (gboolean ok = TRUE; ok;) {
    if (AT ("(") && first->kind != GST_CUDA_OPS_TOKEN_NUMBER)
      ok = parse_place (self, first, result);
    else if (SKIP ("."))
      ok = parse_member (self, result);
    else if (SKIP ("["))
      ok = parse_subscript (self, result);
    else
      return TRUE;
  }
  return FALSE;
}

/* Operators */

static gboolean
parse_list (Parser *self, guint *result)
{
  const Token opener = self->lexer.token;
  gboolean decimal_comma;
  g_autoptr (GArray) args = parse_arguments (self, "]", &decimal_comma);

  return add_with_args (self, &opener, NODE (LIST), args, result);
}

static gboolean
parse_value (Parser *self, guint *result)
{
  const Token first = self->lexer.token;
  GstCudaOpsOp op;

  if (first.kind == GST_CUDA_OPS_TOKEN_NUMBER || first.kind == GST_CUDA_OPS_TOKEN_NAME)
    return parse_word (self, result) && parse_suffixes (self, &first, result);
  if (AT ("["))
    return parse_list (self, result) && parse_suffixes (self, &first, result);
  if (SKIP ("(")) {
    return parse_nested (self, 0, result) && CLOSE (")", &first) &&
        parse_suffixes (self, &first, result);
  }
  if (SKIP ("+"))
    return parse_nested (self, PRECEDENCE (NEG), result);
  if (!gst_cuda_ops_token_to_op (&first, GST_CUDA_OPS_FORM_PREFIX, &op))
    return FAIL ("a value", NULL);

  ADVANCE ();
  return parse_nested (self, gst_cuda_ops_operators[op].precedence, result) &&
      add (self, &first, OPERATOR (op), result, 1, result);
}

/* '@' is parsed as '*' is. */
static gboolean
at_infix (Parser *self, GstCudaOpsOp *op)
{
  *op = AT ("@") ? GST_CUDA_OPS_OP_MUL : GST_CUDA_OPS_OP_SELECT;
  return AT ("@") || AT ("?") ||
      gst_cuda_ops_token_to_op (&self->lexer.token, GST_CUDA_OPS_FORM_INFIX, op);
}

/* Consumes the operator @op, and every argument but the first. */
static gboolean
parse_right_side (Parser *self, GstCudaOpsOp op, guint *args)
{
  const guint precedence = gst_cuda_ops_operators[op].precedence;
  const Token symbol = self->lexer.token;
  GstCudaOpsOp next;

  ADVANCE ();
  if (op == GST_CUDA_OPS_OP_SELECT) {
    return parse_nested (self, 0, &args[1]) && CLOSE (":", &symbol) &&
        parse_nested (self, precedence, &args[2]);
  }
  if (op == GST_CUDA_OPS_OP_POWER)
    return parse_nested (self, precedence, &args[1]);

  if (!parse_expression (self, precedence + 1, &args[1]))
    return FALSE;
  if (precedence == PRECEDENCE (EQ) && at_infix (self, &next) &&
      gst_cuda_ops_operators[next].precedence == precedence)
    return FAIL ("the end of the comparison", "comparisons do not chain: write a < b && b < c");
  return TRUE;
}

static gboolean
parse_expression (Parser *self, guint min_precedence, guint *result)
{
  GstCudaOpsOp op;

  if (!parse_value (self, result))
    return FALSE;

  while (at_infix (self, &op) && gst_cuda_ops_operators[op].precedence >= min_precedence) {
    const Token symbol = self->lexer.token;
    const Term term = AT ("@") ? (Term){ GST_CUDA_OPS_TERM_PRODUCT } : OPERATOR (op);
    guint args[3] = { *result };

    if (!parse_right_side (self, op, args) ||
        !add (self, &symbol, term, args, gst_cuda_ops_operators[op].arity, result))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_parse_body (Parser *self)
{
  return parse_expression (self, 0, &self->definition->result);
}
