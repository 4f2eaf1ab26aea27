/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parser: the shape of its trees, its numbers, its limits and its messages. */

#include <locale.h>
#include <math.h>

#include "gst/formula/params.h"
#include "tests/support/odd-settings.h"
#include "tests/support/testcase.h"

#define PARAMS "tint = [1, 2]; gain = 3; M = [[4, 5], [6, 7]]" /* M is k8 to k11, and gain k12 */

static GstCudaOpsFormula *
try_parse (const gchar *text, const gchar *file, GError **error)
{
  g_autoptr (GstCudaOpsParams) params = gst_cuda_ops_params_parse (PARAMS, NULL);

  return gst_cuda_ops_source_parse (&(GstCudaOpsSource){ text, file, params }, error);
}

static GstCudaOpsFormula *
parse (const gchar *text)
{
  g_autoptr (GError) error = NULL;
  GstCudaOpsFormula *formula = try_parse (text, NULL, &error);

  fail_unless (formula != NULL, "%.200s: %s", text, error ? error->message : "");
  return formula;
}

/* Each operator before its arguments, as in "ADD(a,b)". */
static void
print_node (GString *text, const GstCudaOpsFormula *formula, const GstCudaOpsNode *node)
{
  static const gchar *const operands[] = { "%c", "prev.%c", "last" };
  static const gchar *const windows[] = { "sum", "mean", "min", "max", "median" };
  static const gchar *const others[] = { [GST_CUDA_OPS_NODE_LIST] = "LIST",
    [GST_CUDA_OPS_NODE_AT] = "AT",
    [GST_CUDA_OPS_NODE_UNRESIZED] = "UNRESIZED",
    [GST_CUDA_OPS_NODE_COUNTER] = "COUNT",
    [GST_CUDA_OPS_NODE_CHANNEL_SUM] = "TOTAL",
    [GST_CUDA_OPS_NODE_ARGMAX] = "ARGMAX",
    [GST_CUDA_OPS_NODE_STATISTIC] = "STATISTIC",
    [GST_CUDA_OPS_NODE_PAST] = "PAST",
    [GST_CUDA_OPS_NODE_OWN_PAST] = "OWN",
    [GST_CUDA_OPS_NODE_KEPT] = "KEPT",
    [GST_CUDA_OPS_NODE_TALLY] = "TALLY" };

  if (gst_cuda_ops_node_kind_name (node->kind))
    g_string_append (text, gst_cuda_ops_node_kind_name (node->kind));
  else if (node->kind == GST_CUDA_OPS_NODE_OP)
    g_string_append (text, gst_cuda_ops_operators[node->op].id);
  else if (node->kind == GST_CUDA_OPS_NODE_NUMBER)
    g_string_append_printf (text, "%g", node->number.f64);
  else if (node->kind == GST_CUDA_OPS_NODE_PARAMETER)
    g_string_append_printf (text, "k%u", node->index);
  else if (node->kind < G_N_ELEMENTS (others) && others[node->kind])
    g_string_append (text, others[node->kind]);
  else if (node->kind == GST_CUDA_OPS_NODE_WINDOW)
    g_string_append (text, windows[node->window]);
  else if (node->kind == GST_CUDA_OPS_NODE_PICK)
    g_string_append_printf (text, "%c%u", node->letter ? node->letter : '#', node->index);
  else
    g_string_append_printf (text, operands[node->operand.kind], 'a' + node->operand.pad);

  if (node->kind == GST_CUDA_OPS_NODE_OPERAND_WIDTH ||
      node->kind == GST_CUDA_OPS_NODE_OPERAND_HEIGHT)
    g_string_append (text, node->kind == GST_CUDA_OPS_NODE_OPERAND_WIDTH ? ".width" : ".height");
  for (guint i = 0; i < node->n_args; i++) {
    g_string_append_c (text, i ? ',' : '(');
    print_node (text, formula, &formula->nodes[node->args[i]]);
  }
  g_string_append (text, node->n_args ? ")" : "");
}

static void
assert_shape (const GstCudaOpsFormula *formula, const gchar *expected)
{
  GString *text = g_string_new (NULL);

  print_node (text, formula, &formula->nodes[formula->result]);
  fail_unless_equals_string (text->str, expected);
  g_string_free (text, TRUE);
}

static const gchar *const shapes[][2] = {
  { " \t((h))\r\n", "h" },
  { "a - b - c", "SUB(SUB(a,b),c)" },
  { "a + b * c % d / e", "ADD(a,DIV(MOD(MUL(b,c),d),e))" },
  { "a ** b ** c", "POWER(a,POWER(b,c))" },
  { "-a ** b", "NEG(POWER(a,b))" },
  { "a ** -b * c", "MUL(POWER(a,NEG(b)),c)" },
  { "-a * +b--c", "SUB(MUL(NEG(a),b),NEG(c))" },
  { "!a == b", "EQ(NOT(a),b)" },
  { "a || b && c < d + e", "OR(a,AND(b,LT(c,ADD(d,e))))" },
  { "(a <= b) != (c >= d)", "NE(LE(a,b),GE(c,d))" },
  { "a ? b : c ? d : e", "SELECT(a,b,SELECT(c,d,e))" },
  { "a || b ? c ? d : e : f + g", "SELECT(OR(a,b),SELECT(c,d,e),ADD(f,g))" },
  { "clamp(a ? b : c, min(d, e), -1)", "CLAMP(SELECT(a,b,c),MIN(d,e),NEG(1))" },
  { "(a + b) ** 2", "MUL(ADD(a,b),ADD(a,b))" },
  { "pow(2, (2)) + 3", "ADD(MUL(2,2),3)" },
  { "a ** 2.0", "MUL(a,MUL(a,1))" },
  { "a ** -2", "POWER(a,NEG(2))" },
  { "a ** 2.00000001", "POWER(a,2)" },
  { "a ** 2 ** b", "POWER(a,POWER(2,b))" },
  { "1e1*e+1.e-1-.5E+1", "SUB(ADD(MUL(10,e),0.1),5)" },
  { "[1, -2.5, +3, -pi, -0] * [4]", "MUL(LIST(1,NEG(2.5),3,NEG(3.14159),NEG(0)),LIST(4))" },
  { "mix(x, y, ch) + n * k7", "ADD(MIX(x,y,ch),MUL(n,k7))" },
  { "prev ( c ) - last", "SUB(prev.c,last)" },
  { "d = a - b; d * d;", "MUL(SUB(a,b),SUB(a,b))" },
  { "a = a + 1; a = a * 2; a", "MUL(ADD(a,1),2)" },
  { "min = t; t = 2; min ** t + t", "ADD(MUL(t,t),2)" },
  { "# \u00e9; b\n a # + c", "a" },
  { "-a.r ** b[2] + (a + b).a * [a, c.v].y",
      "ADD(NEG(POWER(r0(a),#2(b))),MUL(a3(ADD(a,b)),y0(LIST(a,v2(c)))))" },
  { "p = b; prev(p)(x, y).g + last(1, 2) + c(i)", "ADD(ADD(g1(prev.b(x,y)),last(1,2)),c(i))" },
  { "width / b.width + height / a.height", "ADD(DIV(width,b.width),DIV(height,a.height))" },
  { "max(a, b, c, d)", "MAX(MAX(MAX(a,b),c),d)" },
  { "\ufeffa\u00a0+\u2009\u200bb\f", "ADD(a,b)" },

  /* Places of values. */
  { "g = a * 2; g(x + 1, y)", "AT(MUL(a,2),ADD(x,1),y)" },
  { "(a + b)(1, 2).r(3, 4)", "AT(r0(AT(ADD(a,b),1,2)),3,4)" },
  { "f(v) = v(1, 2); f(a) + a(1, 2)", "ADD(AT(a,1,2),a(1,2))" },
  { "unresized(-a)", "UNRESIZED(NEG(a))" },

  /* Windows. */
  { "sum(j for j in 0..4)", "sum(COUNT(0,4),COUNT(0,4))" },
  { "mean(a for j in -1.5 .. .5 + k0)", "mean(a,COUNT(NEG(1.5),ADD(0.5,k0)))" },
  { "min(a for p in 0..1, q in p..2)", "min(a,COUNT(0,1),COUNT(COUNT(0,1),2))" },
  { "max(x for x in 1..2) + x", "ADD(max(COUNT(1,2),COUNT(1,2)),x)" },
  { "median(sum(j for j in 3..j) for j in 1..2)",
      "median(sum(COUNT(3,COUNT(1,2)),COUNT(3,COUNT(1,2))),COUNT(1,2))" },
  { "sum(max(a, b) for j in 0..b.width) + max(a)",
      "ADD(sum(MAX(a,b),COUNT(0,b.width)),STATISTIC(a))" },
  { "for = 1; in = 2; min(for, in)", "MIN(1,2)" },

  /* Functions. */
  { "f(u, v) = u - v; f(b, f(a, 1))", "SUB(b,SUB(a,1))" },
  { "f(a, x) = a * x; f(2, a) + x", "ADD(MUL(2,a),x)" },
  { "s = 1; f() = s; s = 2; f() + s", "ADD(1,2)" },
  { "f(v) = v + 1; f(v) = f(v) * 2; f(a)", "MUL(ADD(a,1),2)" },
  { "sqrt(v) = -v; blur = 2; sqrt(blur)", "NEG(2)" },
  { "f(u, v) = u; f(a, b)", "a" },
  { "x = 0; min = 1; erode(a, 1) * 0 + x",
      "ADD(MUL(min(AT(min(AT(a,x,ADD(y,COUNT(NEG(1),1))),COUNT(NEG(1),1)),ADD(x,COUNT(NEG(1),1)),y)"
      ","
      "COUNT(NEG(1),1)),0),0)" },

  /* The past. */
  { "prev(a, 1) + prev(a, 2) * prev(-b)", "ADD(prev.a,MUL(PAST(a,2),PAST(NEG(b),1)))" },
  { "m = prev(m, 2) + a; prev(m)", "PAST(KEPT(ADD(OWN(2),a)),1)" },
  { "m = -a; m = prev(m); m", "PAST(NEG(a),1)" },
  { "a = prev(a); a", "prev.a" },

  /* Tables. */
  { "tally(a, y, 8, k0)(b)", "AT(TALLY(a,y,8,k0),b,0)" },

  /* Across channels. */
  { "dot(a, b) + argmax(c)", "ADD(TOTAL(MUL(a,b)),ARGMAX(c))" },
  { "1 + [[1, 2], [3, 4]] @ a * b",
      "ADD(1,MUL(LIST(TOTAL(MUL(LIST(1,2),a)),TOTAL(MUL(LIST(3,4),a))),b))" },
  { "N = [[1, 2], [3, 4]]; f(m) = m[1]; f(N) + N[0][1]", "ADD(LIST(3,4),2)" },

  /* Params. */
  { "gain * tint + M[1]", "ADD(MUL(k12,LIST(k13,k14)),LIST(k10,k11))" },
  { "gain = gain * 2; gain", "MUL(k12,2)" },
};

GST_START_TEST (test_shapes)
{
  g_autoptr (GstCudaOpsFormula) formula = parse (shapes[__i__][0]);

  assert_shape (formula, shapes[__i__][1]);
}
GST_END_TEST

GST_START_TEST (test_summary)
{
  g_autoptr (GstCudaOpsFormula) plain = parse ("unused = t * prev(b) + last; a + a * n");
  g_autoptr (GstCudaOpsFormula) rich = parse ("c * last + prev(h) * c.g + t * [1] + prev(a)");
  g_autoptr (GstCudaOpsFormula) roles =
      parse ("p = b; (e || !f > 0 ? p(x, y) : c(a) / c.width) + (d * 2).a + f + (g != 0)");

  fail_unless (
      plain->n_nodes == 4 && plain->pads == 1 && plain->aligned_pads == 1 && !plain->is_fold);
  fail_if (plain->uses_last || plain->uses_history || plain->uses_time);

  fail_unless (rich->pads == 0x85 && rich->previous_pads == 0x81 && rich->aligned_pads == 0x85);
  fail_unless (rich->uses_last && rich->uses_history && rich->uses_time);

  fail_unless (roles->pads == 0x7f && roles->table_pads == 0x04 && roles->aligned_pads == 0x79);
  fail_unless (roles->alpha_pads == 0x08);
}
GST_END_TEST

GST_START_TEST (test_sizing_parameters)
{
  g_autoptr (GstCudaOpsFormula) formula =
      parse ("unused = box(a, k0); k1 * erode(a, k2 + gain) + sum(k3 for j in 0..tint[1])");
  g_autoptr (GstCudaOpsFormula) others =
      parse ("m = prev(m, k0) + prev(k5, k1); "
             "m + tabulate(p * k6 for p in 0..k2)(a) + tally(k7, a, k3, k4)(a)");

  fail_unless_equals_uint64 (formula->sizing_parameters, 1 << 2 | 1 << 12 | 1 << 14);
  fail_unless_equals_uint64 (others->sizing_parameters, 0x1f);
}
GST_END_TEST

GST_START_TEST (test_a_report_posts_what_is_the_same_over_the_frame)
{
  const GstCudaOpsSource source = {
    "f(v) = v * v; d = f(a); N = [[1]]; z = mean(d); s = 1; p = d(1, 2); s = sum(j for j in 0..2)",
    .is_report = TRUE
  };
  g_autoptr (GstCudaOpsFormula) report = gst_cuda_ops_source_parse (&source, NULL);

  fail_unless_equals_int (report->n_names, 3);
  fail_unless_equals_string (report->names[0].name, "z");
  fail_unless_equals_string (report->names[1].name, "p");
  fail_unless_equals_string (report->names[2].name, "s");
}
GST_END_TEST

GST_START_TEST (test_folds)
{
  g_autoptr (GstCudaOpsFormula) one = gst_cuda_ops_formula_new_fold (GST_CUDA_OPS_OP_DIV, 1);
  g_autoptr (GstCudaOpsFormula) some = gst_cuda_ops_formula_new_fold (GST_CUDA_OPS_OP_SUB, 0x15);
  g_autoptr (GstCudaOpsFormula) all = gst_cuda_ops_formula_new_fold (GST_CUDA_OPS_OP_MAX, ~0u);

  assert_shape (one, "a");
  assert_shape (some, "SUB(SUB(a,c),e)");
  fail_unless (some->is_fold && some->fold_op == GST_CUDA_OPS_OP_SUB && some->pads == 0x15);
  fail_unless (all->n_nodes == 32 + 31 && all->pads == ~0u);
}
GST_END_TEST

/* Parses in the default floating-point mode or in the odd one. */
static void
check_numbers (gboolean odd)
{
  static const struct {
    const gchar *text;
    gdouble f64;
    gfloat f32;
  } cases[] = {
    { "0.7", 0.7, 0.7f },
    { "pi", 0x1.921fb54442d18p1, 0x1.921fb6p1f },
    { "010", 10, 10 },
    { "1.5e-45", 1.5e-45, 0x1p-149f },
    { "4.9e-324", 0x1p-1074, 0 },
    { "1e39", 1e39, INFINITY },
    { "1e99999999999999999999", INFINITY, INFINITY },
    /* Just above a tie for float32, but exactly on it once rounded to float64. */
    { "1.00000005960464477539062500001", 0x1.000001p0, 0x1.000002p0f },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstCudaOpsFormula) formula = NULL;

    set_odd_float_mode (odd);
    formula = parse (cases[i].text);
    fail_unless (has_odd_float_mode () == odd);
    set_odd_float_mode (FALSE);
    fail_unless (formula->nodes[0].number.f64 == cases[i].f64 &&
            formula->nodes[0].number.f32 == cases[i].f32,
        "%s is read as %a and %a", cases[i].text, formula->nodes[0].number.f64,
        formula->nodes[0].number.f32);
  }
}

GST_START_TEST (test_numbers_round_once)
{
  check_numbers (FALSE);
  check_numbers (TRUE);
}
GST_END_TEST

GST_START_TEST (test_numbers_ignore_locale)
{
  if (use_decimal_comma ())
    check_numbers (FALSE);
  setlocale (LC_NUMERIC, "C");
}
GST_END_TEST

static void
assert_error (const GError *error, gint code, guint column, const gchar *words)
{
  g_autofree gchar *prefix = g_strdup_printf ("column %u: ", column);

  fail_unless (g_error_matches (error, GST_CUDA_OPS_FORMULA_ERROR, code), "no error for %s", words);
  fail_unless (g_utf8_validate (error->message, -1, NULL));
  fail_unless (g_str_has_prefix (error->message, prefix) && strstr (error->message, words),
      "expected column %u and \"%s\" in: %s", column, words, error->message);
}

static void
assert_refused (const gchar *text, gint code, guint column, const gchar *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (try_parse (text, NULL, &error), "%.200s is accepted", text);
  assert_error (error, code, column, words);
}

static const struct {
  const gchar *text;
  guint column;
  const gchar *words;
} mistakes[] = {
  { NULL, 1, "empty" },
  { "  ", 3, "empty" },
  { "a +", 4, "expected a value, found the end" },
  { "a * * b", 5, "expected a value, found '*'" },
  { "a b", 3, "expected an operator" },
  { "a ^ 2", 3, "**" },
  { "(a ^ 2)", 4, "**" },
  { "a = b", 6, "==" },
  { "a + 1 = b", 7, "==" },
  { "|a|", 1, "abs(a)" },
  { "a and b", 3, "&&" },
  { "not a", 1, "write !" },
  { "a if b else c", 3, "? a : b" },
  { "a // 2", 4, "floor(a / b)" },
  { "a <> b", 4, "!=" },
  { "2a", 2, "2 * a" },
  { "2(a + b)", 2, "2 * a" },
  { "1.5f", 4, "suffix" },
  { "1e+", 2, "found 'e'" },
  { "0b10", 2, "decimal" },
  { "a * .", 5, "found '.'" },
  { "a * 0,5", 6, "0.5" },
  { "pow(a, 0,5)", 1, "0.5" },
  { "0 < a < 1", 7, "&&" },
  { "a == b + 1 != c", 12, "do not chain" },
  { "a * (b + c", 11, "')' for the '(' at column 5" },
  { "a + b)", 6, "no '(' is open" },
  { "()", 2, "expected a value" },
  { "a ? b", 6, "':' for the '?' at column 3" },
  { "a + j", 5, "the inputs are a to h" },
  { "k8", 1, "k0 to k7" },
  { "k00", 1, "unknown name 'k00'" },
  { "A + B", 1, "lower case" },
  { "1 + sinh(a)", 5, "tanh" },
  { "ln(a)", 1, "log(a)" },
  { "np.sqrt(a)", 1, "no prefix" },
  { "sqrt a", 6, "expected '('" },
  { "1 + sqrt()", 5, "1 argument for 'sqrt', found 0" },
  { "clamp(a, 0)", 1, "3 arguments for 'clamp', found 2" },
  { "hypot(a, b, c, d, e)", 1, "found 5; write hypot(a, b)" },
  { "min(a, )", 8, "expected a value" },
  { "prev", 5, "expected '('" },
  { "prev(a, 1, 2)", 1, "prev(a) or prev(a, 2)" },
  { "[]", 2, "expected a value" },
  { "[1, 2", 6, "']'" },
  { "a[b]", 3, "a table as b(u)" },
  { "a[-1]", 3, "number of a channel" },
  { "a[1, 2]", 4, "a(u, v)" },
  { "a.rgb", 3, "[a.b, a.g, a.r]" },
  { "(a + b).width", 9, "an input's .width" },
  { "a(b + 1)", 1, "only b to h can be tables" },
  { "prev(b)(1)", 1, "only b to h can be tables" },
  { "a(x, y, 1)", 1, "a(u, v)[2]" },
  { "b + b(a)", 5, "also reads it as a stream" },
  { "(a + b)(a - b)", 1, "product with *" },
  { "median(a)", 1, "2 to 9 arguments" },
  { "median(a)", 1, "percentile(a, 50)" },
  { "medianBlur(a, 3)", 1, "median_blur(a, r), where r is the radius" },
  { "filter2D(a, 3)", 1, "[1, 2, 1][j + 1]" },
  { "sum(a[j] for j in 0..1)", 7, "only a list takes an index" },
  { "box(a, r=2)", 8, "arguments have no names" },
  { "box(a, r)", 8, "or in params" },
  { "median(a, a, a, a, a, a, a, a, a, a)", 1, "found 10" },
  { "d = a d * d", 7, "';'" },
  { "d = d + zz; d", 9, "define any other first" },
  { "a; b", 4, "only the last part" },
  { "float z = a; z", 1, "no keyword" },
  { "'a + b'", 1, "quotes" },
  { "a \u2212 b", 3, "(U+2212); write a minus with the ASCII" },
  { "a \u00d7 b", 3, "with *" },
  { "a\u00a0\u202f$", 4, "found '$'" },
  { "a\001", 2, "U+0001" },
  { "a + \xff", 5, "0xFF, which is not UTF-8" },
  { "a \xe2\x88", 3, "0xE2, which is not UTF-8" },
  { "a $ %s%n", 3, "found '$'" },

  { "sum(a for j 0..4)", 13, "expected 'in'" },
  { "sum(a for j in 4)", 17, "expected '..'" },
  { "sum(a for j in 0...4)", 17, "two dots" },
  { "sum(a for j in range(4))", 16, "two dots" },
  { "sum(a for p in 0..1 for q in 0..1)", 21, "for p in -1..1, q in -1..1" },
  { "sum(a for p in 0..1, p in 0..1)", 22, "stands twice" },
  { "sum(a for p in 0..z, z in 0..1)", 19, "unknown name 'z'" },
  { "sum(a, b for j in 0..1)", 6, "an operator or 'for'" },
  { "sum(a for j in 0..1", 20, "')' for the '(' at column 4" },
  { "sum(a for j in 0..1) + j", 24, "unknown name 'j'" },
  { "std(a(x + j, y) for j in 0..1)", 17, "a window is sum, mean, min, max, median or fma" },
  { "[j for j in 0..2]", 4, "a window is" },

  /* A bound that varies. */
  { "sum(a for j in 0..x)", 19, "depends on x" },
  { "sum(a for j in 1 + n..9)", 18, "depends on n" },
  { "sum(a for j in 0..t)", 19, "depends on t" },
  { "sum(a for j in 0..b / 2)", 21, "depends on an input" },
  { "sum(a for j in 0..mean(a))", 19, "depends on a statistic" },
  { "sum(a for j in 0..tint)", 19, "depends on channels" },
  { "sum(a for j in 0..sum(p for p in 0..1))", 19, "depends on a window" },

  { "f(v) = f(v - 1); f(a)", 8, "no recursion" },
  { "twice(v) = 2 * twice(v); a", 16, "no recursion" },
  { "p(v) = z(v); z(v) = p(v); p(a)", 8, "unknown name 'z'" },
  { "f(v, v) = v; f(a, b)", 6, "stands twice" },
  { "f(u v) = u; f(a)", 5, "commas separate" },
  { "f(u, v) = u; f(a)", 14, "2 arguments for 'f', found 1; write f(u, v)" },
  { "f(u) = u; f + 1", 13, "expected '('" },
  { "f(z) = z; z", 11, "unknown name 'z'" },
  { "blur(a)", 1, "write blur(v, sigma)" },
  { "_bell(1, 2)", 1, "unknown name '_bell'" },
  { "max = max(a); max(a, b)", 15, "defined as a value" },

  { "prev(a, n)", 9, "number of frames or samples depends on n" },
  { "m = m + a; m", 5, "no value yet" },
  { "m = prev(m + a); m", 12, "stands alone in prev()" },
  { "m = prev(2 * m); m", 14, "stands alone in prev()" },
  { "m = sum(a for j in 0..prev(m)); m", 23, "depends on the past" },

  { "tabulate(a)", 1, "a table's counters" },
  { "tabulate(p for p in 1..9)(a)", 16, "start at 0" },
  { "tabulate(p for p in 0..1, q in 0..1, r in 0..1)(a)", 38, "one or two counters" },
  { "tabulate(p for p in 0..x)(a)", 24, "size of a table depends on x" },
  { "tabulate(p + a for p in 0..9)(a)", 12, "as in a(p, q)" },
  { "tally(a, 0, b, 1)(a)", 13, "size of a table depends on an input" },
  { "tally(a, 0, 9)", 1, "tally(u, v, columns, rows)" },
  { "histogram(a, 9) + a", 17, "as in T(a)" },
  { "histogram(a, 9)", 1, "cannot be the result" },
  { "a / max(histogram(a, 9))", 5, "go over its entries with a window" },
  { "T = prev(T) + histogram(a, 9); T(a)", 13, "cannot read its own past" },

  { "a @ b", 3, "expected a matrix before '@'" },
  { "M @ M @ a", 3, "M @ (N @ v)" },
  { "M * a", 1, "only as in M @ a" },
  { "M", 1, "only as in M @ a" },
  { "M[2]", 3, "no row 2" },
  { "[[1, 2], [3]] @ a", 1, "row 2 has 1" },
  { "[[1, 2], 3]", 1, "list of lists" },
};

GST_START_TEST (test_mistakes)
{
  assert_refused (mistakes[__i__].text, GST_CUDA_OPS_FORMULA_ERROR_SYNTAX, mistakes[__i__].column,
      mistakes[__i__].words);
}
GST_END_TEST

static const struct {
  const gchar *text, *file;
  const gchar *pattern; /* of the message */
} places[] = {
  { "d = a\nd * d", NULL, "line 2, column 1: *';'*" },
  { "# \u00e9\u00e9\n$", NULL, "line 2, column 1: *" },
  { "a +\r\n\r\n\tb + # \u00e9", NULL, "line 3, column 9: expected a value*" },
  { "a +\r\r $", NULL, "line 3, column 2: *" },
  { "(a\n + b", NULL, "line 2, column 5: expected ')' for the '(' at line 1, column 1,*" },
  { "a $", "x/y.expr", "x/y.expr, line 1, column 3: *" },
  { "f(r) = sum(a for j in 0..r); f(1) + f(x)", NULL, "column 37: in f() at column 26: *on x,*" },
  { "f(v) = v @ a;\ng(v) =\n  f(v);\ng(b)", "y.expr",
      "y.expr, line 4, column 1: in g() at line 3, column 3: in f() at line 1, column 10: *" },
  { "1 + erode(a, b)", NULL, "column 5: in erode() at library.expr, line *, column *an input*" },
  { "blur(a, x)", NULL, "column 1: in blur() at library.expr, line ??, column ??: this bound*" },
  { "f(v) = box(v, n);\nf(a)", "y.expr",
      "y.expr, line 2, column 1: in f() at line 1, column 8: in box() at library.expr, line *" },
};

GST_START_TEST (test_places)
{
  g_autoptr (GError) error = NULL;

  fail_if (try_parse (places[__i__].text, places[__i__].file, &error));
  fail_unless (
      g_pattern_match_simple (places[__i__].pattern, error->message), "%s", error->message);
}
GST_END_TEST

GST_START_TEST (test_params)
{
  static const gdouble expected[] = { 1, 0, 0.25, -4, 0.5, 3 };
  g_autoptr (GstCudaOpsParams) params = gst_cuda_ops_params_parse (
      "z = 9; u = 1 / 2; z = u * 6; # c\n M = [[1, 0], [u ** 2, -sqrt(16)]];", NULL);

  fail_unless_equals_int (params->n_entries, 3);
  fail_unless (params->entries[0].rows == 2 && params->entries[0].columns == 2);
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    fail_unless (params->values[GST_CUDA_OPS_N_K_PARAMETERS + i] == expected[i]);
}
GST_END_TEST

GST_START_TEST (test_params_have_same_names)
{
  static const struct {
    const gchar *texts[2];
    gboolean same;
  } cases[] = {
    { { "u = 1; v = [1, 2]", "v = [3, 4]; u = 0.5" }, TRUE },
    { { "u = 1", "v = 1" } },
    { { "u = 1", "u = 1; v = 1" } },
    { { "u = 1", "u = [1]" } },
    { { "u = [1, 2]", "u = [[1, 2]]" } },
    { { "u = [1, 2]", "u = [1, 2, 3]" } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstCudaOpsParams) a = gst_cuda_ops_params_parse (cases[i].texts[0], NULL);
    g_autoptr (GstCudaOpsParams) b = gst_cuda_ops_params_parse (cases[i].texts[1], NULL);

    fail_unless_equals_int (gst_cuda_ops_params_have_same_names (a, b), cases[i].same);
    fail_if (gst_cuda_ops_params_have_same_names (a, NULL));
  }
}
GST_END_TEST

GST_START_TEST (test_mistakes_in_params)
{
  static const struct {
    const gchar *text;
    guint column;
    const gchar *words;
  } cases[] = {
    { "u = 1; v = x", 8, "a number or a list of numbers for 'v'" },
    { "u = k0", 1, "belongs in the formula" },
    { "f(v) = v", 2, "a function belongs in the formula" },
    { "u = 1, v = 2", 6, "end a definition with ';'" },
    { "u = 1; u", 8, "expected a definition" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;

    fail_if (gst_cuda_ops_params_parse (cases[i].text, &error));
    assert_error (error, GST_CUDA_OPS_FORMULA_ERROR_SYNTAX, cases[i].column, cases[i].words);
  }
}
GST_END_TEST

GST_START_TEST (test_params_limit)
{
  g_autoptr (GString) text = g_string_new ("u = [0");
  g_autoptr (GError) error = NULL;

  for (guint i = 1; i < 48; i++)
    g_string_append (text, ",1");
  gst_cuda_ops_params_unref (gst_cuda_ops_params_parse (g_string_append (text, "]")->str, &error));
  fail_if (gst_cuda_ops_params_parse (g_string_append (text, "; v = 1")->str, &error));
  assert_error (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, text->len - 4, "at most 48 numbers");
}
GST_END_TEST

static gchar *
wrap (const gchar *before, const gchar *after, guint times)
{
  GString *text = g_string_new ("a");

  for (guint i = 0; i < times; i++)
    g_string_append (g_string_prepend (text, before), after);
  return g_string_free (text, FALSE);
}

GST_START_TEST (test_length_limit)
{
  g_autofree gchar *text = g_strnfill ((1 << 20) + 1, ' ');

  text[1] = 'a';
  gst_cuda_ops_formula_unref (parse (text + 1));
  assert_refused (text, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 1, "1 MiB");
}
GST_END_TEST

GST_START_TEST (test_limit_of_terms)
{
  g_autoptr (GString) text = g_string_new ("-a");

  while (text->len < 65536)
    g_string_append (text, "+1");
  gst_cuda_ops_formula_unref (parse (text->str));
  assert_refused (
      g_string_append (text, "+1")->str, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 65538, "65536");
}
GST_END_TEST

/* Each @step defines f by the f before it. */
static gchar *
redefine (const gchar *step, guint times)
{
  GString *text = g_string_new ("f(v) = v + 1;");

  for (guint i = 0; i < times; i++)
    g_string_append (text, step);
  return g_string_free (g_string_append (text, "f(a)"), FALSE);
}

/* Written out, each would have 2^60 terms. */
GST_START_TEST (test_calls_that_double_are_refused)
{
  static const gchar *const steps[] = { "f(v) = f(f(v));", "f(v) = f(v + 1) * f(v - 1);",
    "f(v) = sum(f(v + j) - f(j) for j in 0..1);" };

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    g_autofree gchar *text = redefine (steps[i], 60);
    g_autoptr (GError) error = NULL;

    fail_if (try_parse (text, NULL, &error));
    assert_error (
        error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, strlen (text) - 3, "each call written out");
  }
}
GST_END_TEST

GST_START_TEST (test_equal_calls_are_written_out_once)
{
  g_autofree gchar *text = redefine ("f(v) = f(v) * f(v);", 60);
  g_autoptr (GstCudaOpsFormula) formula = parse (text);

  fail_unless_equals_int (formula->n_nodes, 3 + 60);
}
GST_END_TEST

GST_START_TEST (test_limit_of_calls_inside_each_other)
{
  g_autofree gchar *deepest = redefine ("f(v) = -f(v);", 63);
  g_autofree gchar *too_deep = redefine ("f(v) = -f(v);", 64);

  gst_cuda_ops_formula_unref (parse (deepest));
  assert_refused (
      too_deep, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, strlen (too_deep) - 3, "64 functions");
}
GST_END_TEST

GST_START_TEST (test_nesting_limit)
{
  /* Each level opens with the last character of its first half. */
  static const gchar *const levels[][2] = { { "(", ")" }, { "abs(", ")" }, { "-", "" }, { "+", "" },
    { "!", "" }, { "a?", ":b" }, { "a||b&&c<d+e*(", ")" } };
  static const gchar *const chains[] = { "a**", "a?b:" };

  for (guint i = 0; i < G_N_ELEMENTS (levels); i++) {
    g_autofree gchar *deepest = wrap (levels[i][0], levels[i][1], 64);
    g_autofree gchar *too_deep = wrap (levels[i][0], levels[i][1], 200);

    gst_cuda_ops_formula_unref (parse (deepest));
    assert_refused (too_deep, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 65 * strlen (levels[i][0]), "64");
  }
  for (guint i = 0; i < G_N_ELEMENTS (chains); i++) {
    g_autofree gchar *too_deep = wrap (chains[i], "", 1000);

    assert_refused (too_deep, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 64 * strlen (chains[i]) + 2, "64");
  }
}
GST_END_TEST

static Suite *
parser_suite (void)
{
  Suite *suite = suite_create ("parser");
  TCase *tc = test_case_new (suite, "parser");

  tcase_add_loop_test (tc, test_shapes, 0, G_N_ELEMENTS (shapes));
  tcase_add_test (tc, test_summary);
  tcase_add_test (tc, test_sizing_parameters);
  tcase_add_test (tc, test_a_report_posts_what_is_the_same_over_the_frame);
  tcase_add_test (tc, test_folds);
  tcase_add_test (tc, test_numbers_round_once);
  tcase_add_test (tc, test_numbers_ignore_locale);
  tcase_add_loop_test (tc, test_mistakes, 0, G_N_ELEMENTS (mistakes));
  tcase_add_loop_test (tc, test_places, 0, G_N_ELEMENTS (places));
  tcase_add_test (tc, test_params);
  tcase_add_test (tc, test_params_have_same_names);
  tcase_add_test (tc, test_mistakes_in_params);
  tcase_add_test (tc, test_params_limit);
  tcase_add_test (tc, test_length_limit);
  tcase_add_test (tc, test_limit_of_terms);
  tcase_add_test (tc, test_calls_that_double_are_refused);
  tcase_add_test (tc, test_equal_calls_are_written_out_once);
  tcase_add_test (tc, test_limit_of_calls_inside_each_other);
  tcase_add_test (tc, test_nesting_limit);
  return suite;
}

GST_CHECK_MAIN (parser)
