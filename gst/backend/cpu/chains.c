/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "chains.h"

#include <math.h>

#include "widths.h"

#define NONE ((Member){ GST_CUDA_OPS_NO_FAMILY })
/* Each waits in a register of its own until the chain runs. */
#define MAX_COMPUTED_TERMS 8
/* Half of 1 over this is twice the error of two roundings below 256. */
#define MAX_ODD_DIVISOR 8192

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;

typedef struct {
  Member weight, values[2];
  GstCudaOpsChainTerm form;
} Term;

/* While it is followed back from its last operator. */
typedef struct {
  const Family *all;
  const Family *last;
  Term terms[GST_CUDA_OPS_MAX_CHAIN_TERMS]; /* from the last one back */
  guint n_terms, n_values, n_computed;
  guint n_bytes, n_counts; /* of those values: bytes, and shorts that are whole and not negative */
  guint absorbed[2 * GST_CUDA_OPS_MAX_CHAIN_TERMS];
  guint n_absorbed;
  gboolean has_weights;
} Chain;

static gboolean
is_op (const Family *family, GstCudaOpsOp op)
{
  return family->step.kind == GST_CUDA_OPS_STEP_OP && family->step.op == op;
}

static gboolean
is_constant (const Family *family)
{
  return family->step.kind == GST_CUDA_OPS_STEP_CONSTANT;
}

static gboolean
is_bytes (const Family *family)
{
  return family->type == GST_CUDA_OPS_UINT8;
}

static gboolean
can_absorb (const Family *outer, const Family *inner)
{
  return gst_cuda_ops_family_feeds_only (inner, outer) && inner->type == outer->type;
}

static Member
argument_of (const Chain *self, Member member, guint index)
{
  return gst_cuda_ops_member_argument (self->all, member, index);
}

static void
absorb (Chain *self, Member member)
{
  self->absorbed[self->n_absorbed++] = member.family;
}

/* If it @splits, the term has the two arguments of @value. */
static void
add_term (Chain *self, Member weight, Member value, gboolean splits)
{
  Term term = { weight, { value, NONE }, { .weight = 1 } };

  for (guint i = 0; splits && i < 2; i++)
    term.values[i] = argument_of (self, value, i);
  if (splits)
    absorb (self, value);
  for (guint i = 0; i < (splits ? 2 : 1); i++) {
    const Family *family = &self->all[term.values[i].family];

    self->n_values++;
    self->n_bytes += is_bytes (family);
    self->n_counts += family->type == GST_CUDA_OPS_UINT16 && family->fraction_bits == 0;
    self->n_computed += family->step.kind == GST_CUDA_OPS_STEP_OP && family->n_readers == 1;
  }
  self->has_weights |= weight.family != GST_CUDA_OPS_NO_FAMILY;
  self->terms[self->n_terms++] = term;
}

static gboolean
reads_floats (const Chain *self)
{
  return self->n_bytes < self->n_values && self->n_counts < self->n_values;
}

/* Floats */

static void
add_summand (Chain *self, Member weight, Member value)
{
  const Family *family = &self->all[value.family];

  add_term (self, weight, value,
      is_op (family, GST_CUDA_OPS_OP_ADD) && gst_cuda_ops_family_feeds_only (family, self->last) &&
          (family->type == self->last->type ||
              (is_bytes (&self->all[family->args[0].family]) &&
                  is_bytes (&self->all[family->args[1].family]))));
}

/* If one of the two factors of @link is a weight. */
static gboolean
add_product (Chain *self, Member link)
{
  const Member a = argument_of (self, link, 0), b = argument_of (self, link, 1);

  if (self->all[a.family].level)
    add_summand (self, a, b);
  else if (self->all[b.family].level)
    add_summand (self, b, a);
  return self->all[a.family].level || self->all[b.family].level;
}

/* Takes the term of @link, and gives it the link before, or none. FALSE if it is no link. */
static gboolean
follow_sum (Chain *self, Member *link)
{
  const Family *family = &self->all[link->family];

  if (is_op (family, GST_CUDA_OPS_OP_ADD)) {
    add_summand (self, NONE, argument_of (self, *link, 1));
    *link = argument_of (self, *link, 0);
    return TRUE;
  }
  if (is_op (family, GST_CUDA_OPS_OP_FMA) && add_product (self, *link)) {
    *link = argument_of (self, *link, 2);
    return TRUE;
  }
  /* A sum starts at -0, to which a product adds just itself. */
  if (is_op (family, GST_CUDA_OPS_OP_MUL) && (self->has_weights || self->last->ends_as_bytes) &&
      add_product (self, *link)) {
    *link = NONE;
    return TRUE;
  }
  return FALSE;
}

/* The first operator is @link, unless that cannot be absorbed. */
static void
follow_links (Chain *self, Member link)
{
  while (link.family != GST_CUDA_OPS_NO_FAMILY) {
    const Member inner = link;
    const gboolean is_last = &self->all[link.family] == self->last;

    if (self->n_terms + 1 == GST_CUDA_OPS_MAX_CHAIN_TERMS ||
        self->n_computed >= MAX_COMPUTED_TERMS ||
        (!is_last && !can_absorb (self->last, &self->all[link.family])) ||
        !follow_sum (self, &link)) {
      if (!is_last)
        add_summand (self, NONE, link);
      return;
    }
    if (!is_last)
      absorb (self, inner);
  }
}

/* An integer over a small odd one is so far from any tie that a product rounds to the same byte. */
static gboolean
can_multiply (const Chain *self, const Family *divisor)
{
  return self->last->ends_as_bytes && self->all[self->last->args[0].family].step.range.whole &&
      is_constant (divisor) && fmod (divisor->step.number, 2) == 1 &&
      divisor->step.number < MAX_ODD_DIVISOR;
}

/* FALSE if a plain loop does as well. */
static gboolean
follow_floats (Chain *self, Member link)
{
  const Member divisor = is_op (self->last, GST_CUDA_OPS_OP_DIV) ? self->last->args[1] : NONE;
  const gboolean divides =
      divisor.family != GST_CUDA_OPS_NO_FAMILY && self->all[divisor.family].level;

  if (divides && can_multiply (self, &self->all[divisor.family])) {
    self->terms[self->n_terms++] = (Term){ NONE, { NONE, NONE },
      { .weight = 1 / (gfloat) self->all[divisor.family].step.number,
          .factor = 1,
          .has_bytes = TRUE } };
  } else if (divides || self->last->ends_as_bytes) {
    self->terms[self->n_terms++] = (Term){ divides ? divisor : NONE, { NONE, NONE },
      { .weight = 1, .has_bytes = self->last->ends_as_bytes } };
  }
  follow_links (self, divides ? self->last->args[0] : link);
  return self->n_values > (reads_floats (self) && !self->last->ends_as_bytes ? 3 : 0);
}

/* Shorts, whose sums are exact in any order */

/* Values of one width and one factor go in pairs. */
static void
add_multiple (Chain *self, Member value, gdouble times)
{
  const Family *family = &self->all[value.family];
  const GstCudaOpsChainTerm form = { .has_bytes = is_bytes (family),
    .factor = (gint64) fmod (ldexp (times, -(gint) family->fraction_bits), 0x1p16) };

  self->n_values++;
  for (Term *term = self->terms; term < self->terms + self->n_terms; term++) {
    if (term->values[0].family != GST_CUDA_OPS_NO_FAMILY &&
        term->values[1].family == GST_CUDA_OPS_NO_FAMILY && term->form.factor == form.factor &&
        term->form.has_bytes == form.has_bytes) {
      term->values[1] = value;
      return;
    }
  }
  self->terms[self->n_terms++] = (Term){ NONE, { value, NONE }, form };
}

/* Adds so many @times @member, and returns the constant part of that. Each operator that is taken
 * in makes one term more at most. */
static gdouble
expand (Chain *self, Member member, gdouble times)
{
  const Family *all = self->all, *family = &all[member.family];
  guint factor;
  gdouble number;

  if (is_constant (family))
    return fmod (times * family->step.number, 0x1p16);
  if (family != self->last) {
    if (!gst_cuda_ops_family_is_fixed_point (family) ||
        !gst_cuda_ops_family_feeds_only (family, self->last) ||
        self->n_absorbed + 4 == GST_CUDA_OPS_MAX_CHAIN_TERMS) {
      add_multiple (self, member, times);
      return 0;
    }
    absorb (self, member);
  }
  if (is_op (family, GST_CUDA_OPS_OP_ADD) || is_op (family, GST_CUDA_OPS_OP_SUB)) {
    number = expand (self, argument_of (self, member, 0), times);
    return number +
        expand (self, argument_of (self, member, 1),
            is_op (family, GST_CUDA_OPS_OP_ADD) ? times : -times);
  }
  if (is_op (family, GST_CUDA_OPS_OP_DIV))
    return expand (
        self, argument_of (self, member, 0), times / all[family->args[1].family].step.number);
  factor = is_constant (&all[family->args[1].family]);
  number = expand (self, argument_of (self, member, !factor),
      times * all[family->args[factor].family].step.number);
  return is_op (family, GST_CUDA_OPS_OP_FMA)
      ? number + expand (self, argument_of (self, member, 2), times)
      : number;
}

static void
follow_shorts (Chain *self, Member last)
{
  const Family *family = self->last;
  guint16 number;

  if (family->ends_as_bytes) {
    self->terms[self->n_terms++] = (Term){ NONE, { NONE, NONE },
      { .factor = family->fraction_bits, TRUE, family->type == GST_CUDA_OPS_INT16 } };
  }
  number = (gint64) expand (self, last, 1 << family->fraction_bits);
  if (number != 0)
    self->terms[self->n_terms++] = (Term){ NONE, { NONE, NONE }, { .factor = number } };
}

/* All kinds */

static GstCudaOpsChainKind
kind_of (const Chain *self)
{
  if (gst_cuda_ops_type_is_short (self->last->type))
    return GST_CUDA_OPS_CHAIN_SHORTS;
  if (!reads_floats (self))
    return self->n_bytes > 0 ? GST_CUDA_OPS_CHAIN_WEIGH_BYTES : GST_CUDA_OPS_CHAIN_WEIGH_SHORTS;
  return self->has_weights ? GST_CUDA_OPS_CHAIN_WEIGH : GST_CUDA_OPS_CHAIN_SUM;
}

/* FALSE if there is no chain that pays. */
static gboolean
follow (Chain *self, Member last)
{
  if (gst_cuda_ops_type_is_short (self->last->type)) {
    follow_shorts (self, last);
    return TRUE;
  }
  return follow_floats (self, last);
}

static void
find_chain (const Family *all, guint index, GstCudaOpsLoop *loops)
{
  g_autofree Chain *self = g_new (Chain, 1);
  GstCudaOpsLoop *loop = &loops[index];

  self->all = all;
  self->last = &all[index];
  self->n_terms = self->n_values = self->n_computed = self->n_bytes = self->n_counts =
      self->n_absorbed = 0;
  self->has_weights = FALSE;
  if (!follow (self, (Member){ index }))
    return;

  loop->routine = kind_of (self);
  loop->reads_floats &= reads_floats (self);
  loop->terms = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsChainTerm));
  g_array_set_size (loop->args, 0);
  for (guint i = self->n_terms; i-- > 0;) {
    g_array_append_val (loop->args, self->terms[i].weight);
    g_array_append_vals (loop->args, self->terms[i].values, 2);
    g_array_append_val (loop->terms, self->terms[i].form);
  }
  for (guint i = 0; i < self->n_absorbed; i++)
    loops[self->absorbed[i]].absorbed = TRUE;
}

static void
clear_loop (gpointer data)
{
  GstCudaOpsLoop *loop = data;

  g_array_unref (loop->args);
  g_clear_pointer (&loop->terms, g_array_unref);
}

GArray *
gst_cuda_ops_find_chains (const GstCudaOpsFamilies *families)
{
  GArray *result = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsLoop));
  GstCudaOpsLoop *loops = (gpointer) g_array_set_size (result, families->count)->data;
  const Family *all = families->all;

  g_array_set_clear_func (result, clear_loop);
  for (guint i = 0; i < families->count; i++) {
    loops[i] = (GstCudaOpsLoop){ .reads_floats = all[i].type == all[i].step.type,
      all[i].step.op,
      g_array_append_vals (
          g_array_new (FALSE, FALSE, sizeof (Member)), all[i].args, G_N_ELEMENTS (all[i].args)) };
  }
  for (guint i = families->count; i-- > 0;) {
    if (all[i].step.kind == GST_CUDA_OPS_STEP_OP && !loops[i].absorbed && !all[i].level &&
        (all[i].type == GST_CUDA_OPS_FLOAT32 || gst_cuda_ops_family_is_fixed_point (&all[i])))
      find_chain (all, i, loops);
  }
  return result;
}
