/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "chains.h"

#include <math.h>

#include "widths.h"

#define NONE ((Member){ GST_CUDA_OPS_NO_FAMILY })
/* Each waits in a register of its own until the chain runs. */
#define MAX_COMPUTED_TERMS 8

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
  guint n_terms, n_values, n_computed, n_floats;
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
is_bytes (const Family *family)
{
  return family->type == GST_CUDA_OPS_UINT8;
}

static gboolean
feeds_only (const Family *inner, const Family *outer)
{
  return inner->step.kind == GST_CUDA_OPS_STEP_OP && inner->n_readers == 1 && !inner->kept &&
      inner->level == outer->level && inner->steady == outer->steady;
}

static gboolean
can_absorb (const Family *outer, const Family *inner)
{
  return feeds_only (inner, outer) && inner->type == outer->type;
}

/* Argument @index of the family of @member, as seen from what reads that. */
static Member
argument_of (const Family *all, Member member, guint index)
{
  Member arg = all[member.family].args[index];

  arg.shift += all[arg.family].level ? 0 : member.shift;
  return arg;
}

static void
absorb (Chain *self, Member member)
{
  self->absorbed[self->n_absorbed++] = member.family;
}

/* If it @splits, the term has the two arguments of @value. */
static void
add_term (Chain *self, Member weight, Member value, gboolean splits, gboolean is_max)
{
  Term term = { weight, { value, NONE }, { .weight = 1, .is_max = is_max } };

  for (guint i = 0; splits && i < 2; i++)
    term.values[i] = argument_of (self->all, value, i);
  if (splits)
    absorb (self, value);
  for (guint i = 0; i < (splits ? 2 : 1); i++) {
    const Family *family = &self->all[term.values[i].family];

    self->n_values++;
    self->n_floats += !is_bytes (family);
    self->n_computed += family->step.kind == GST_CUDA_OPS_STEP_OP && family->n_readers == 1;
  }
  self->has_weights |= weight.family != GST_CUDA_OPS_NO_FAMILY;
  self->terms[self->n_terms++] = term;
}

/* Floats */

static void
add_summand (Chain *self, Member weight, Member value)
{
  const Family *family = &self->all[value.family];

  add_term (self, weight, value,
      is_op (family, GST_CUDA_OPS_OP_ADD) && feeds_only (family, self->last) &&
          (family->type == self->last->type ||
              (is_bytes (&self->all[family->args[0].family]) &&
                  is_bytes (&self->all[family->args[1].family]))),
      FALSE);
}

/* If one of the two factors of @link is a weight. */
static gboolean
add_product (Chain *self, Member link)
{
  const Member a = argument_of (self->all, link, 0), b = argument_of (self->all, link, 1);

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
    add_summand (self, NONE, argument_of (self->all, *link, 1));
    *link = argument_of (self->all, *link, 0);
    return TRUE;
  }
  if (is_op (family, GST_CUDA_OPS_OP_FMA) && add_product (self, *link)) {
    *link = argument_of (self->all, *link, 2);
    return TRUE;
  }
  /* A sum starts at -0, to which a product adds just itself. */
  if (is_op (family, GST_CUDA_OPS_OP_MUL) && self->has_weights && add_product (self, *link)) {
    *link = NONE;
    return TRUE;
  }
  return FALSE;
}

/* Bytes */

static gboolean
is_extreme (const Family *family)
{
  return is_op (family, GST_CUDA_OPS_OP_MIN) || is_op (family, GST_CUDA_OPS_OP_MAX);
}

/* The links that a chain could go back from @member on, up to @most. */
static guint
count_links (const Chain *self, guint member, guint most)
{
  const Family *family = &self->all[member];
  guint first, second;

  if (most == 0 || !is_extreme (family) || !can_absorb (self->last, family))
    return 0;
  first = count_links (self, family->args[0].family, most - 1);
  second = count_links (self, family->args[1].family, most - 1);
  return 1 + MAX (first, second);
}

/* The order of an extreme's arguments does not matter, so the chain goes the longer way. */
static gboolean
follow_extreme (Chain *self, Member *link)
{
  const Family *family = &self->all[link->family];
  guint links[2];
  Member value;

  if (!is_extreme (family))
    return FALSE;
  for (guint i = 0; i < 2; i++)
    links[i] = count_links (self, family->args[i].family, 2);
  value = argument_of (self->all, *link, links[0] >= links[1]);
  add_term (self, NONE, value,
      MIN (links[0], links[1]) > 0 && !is_op (&self->all[value.family], family->step.op),
      is_op (family, GST_CUDA_OPS_OP_MAX));
  *link = argument_of (self->all, *link, links[0] < links[1]);
  return TRUE;
}

/* Of either kind. FALSE if a plain loop does as well. */
static gboolean
follow_links (Chain *self, Member link)
{
  gboolean (*const follow) (Chain *, Member *) =
      is_bytes (self->last) ? follow_extreme : follow_sum;

  if (!follow (self, &link))
    return FALSE;
  while (link.family != GST_CUDA_OPS_NO_FAMILY) {
    const Member inner = link;

    if (self->n_terms + 1 == GST_CUDA_OPS_MAX_CHAIN_TERMS ||
        self->n_computed >= MAX_COMPUTED_TERMS ||
        !can_absorb (self->last, &self->all[link.family]) || !follow (self, &link)) {
      if (is_bytes (self->last))
        add_term (self, NONE, link, FALSE, FALSE);
      else
        add_summand (self, NONE, link);
      break;
    }
    absorb (self, inner);
  }
  return self->n_values > (is_bytes (self->last) ? 2 : self->n_floats > 0 ? 3 : 0);
}

/* Shorts, whose sums are exact in any order */

static gboolean
is_constant (const Family *family)
{
  return family->step.kind == GST_CUDA_OPS_STEP_CONSTANT;
}

/* Values of one width and one factor go in pairs. */
static void
add_multiple (Chain *self, Member value, gdouble times)
{
  const Family *family = &self->all[value.family];
  const GstCudaOpsChainTerm form = { .has_bytes = is_bytes (family),
    .factor = (gint64) fmod (ldexp (times, -(gint) family->fraction_bits), 0x1p16) };

  self->n_values++;
  for (Term *term = self->terms; term < self->terms + self->n_terms; term++) {
    if (term->values[1].family == GST_CUDA_OPS_NO_FAMILY && term->form.factor == form.factor &&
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
    if (!gst_cuda_ops_type_is_short (family->type) || !feeds_only (family, self->last) ||
        self->n_absorbed + 3 == GST_CUDA_OPS_MAX_CHAIN_TERMS) {
      add_multiple (self, member, times);
      return 0;
    }
    absorb (self, member);
  }
  if (is_op (family, GST_CUDA_OPS_OP_ADD) || is_op (family, GST_CUDA_OPS_OP_SUB)) {
    number = expand (self, argument_of (all, member, 0), times);
    return number +
        expand (self, argument_of (all, member, 1),
            is_op (family, GST_CUDA_OPS_OP_ADD) ? times : -times);
  }
  factor = is_constant (&all[family->args[1].family]);
  number = expand (self, argument_of (all, member, !factor),
      times * all[family->args[factor].family].step.number);
  return is_op (family, GST_CUDA_OPS_OP_FMA)
      ? number + expand (self, argument_of (all, member, 2), times)
      : number;
}

static void
follow_shorts (Chain *self, Member last)
{
  const guint16 number = (gint64) expand (self, last, 1 << self->last->fraction_bits);

  if (number != 0)
    self->terms[self->n_terms++] = (Term){ NONE, { NONE, NONE }, { .factor = number } };
}

/* All kinds */

static GstCudaOpsChainKind
kind_of (const Chain *self)
{
  if (is_bytes (self->last))
    return GST_CUDA_OPS_CHAIN_EXTREMES;
  if (gst_cuda_ops_type_is_short (self->last->type))
    return GST_CUDA_OPS_CHAIN_SHORTS;
  if (self->n_floats == 0)
    return GST_CUDA_OPS_CHAIN_WEIGH_BYTES;
  return self->has_weights ? GST_CUDA_OPS_CHAIN_WEIGH : GST_CUDA_OPS_CHAIN_SUM;
}

static void
find_chain (const Family *all, guint index, GstCudaOpsLoop *loops)
{
  g_autofree Chain *self = g_new (Chain, 1);
  GstCudaOpsLoop *loop = &loops[index];

  self->all = all;
  self->last = &all[index];
  self->n_terms = self->n_values = self->n_computed = self->n_floats = self->n_absorbed = 0;
  self->has_weights = FALSE;
  if (gst_cuda_ops_type_is_short (self->last->type))
    follow_shorts (self, (Member){ index });
  else if (!follow_links (self, (Member){ index }))
    return;

  loop->routine = kind_of (self);
  loop->reads_floats &= self->n_floats > 0;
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

static gboolean
pairs (const Family *family, const GstCudaOpsLoop *loop)
{
  return family->step.kind == GST_CUDA_OPS_STEP_OP && gst_cuda_ops_op_pairs (family->step.op) &&
      !gst_cuda_ops_step_is_word (&family->step) && !loop->terms && !loop->absorbed &&
      loop->routine == family->step.op;
}

static void
find_pair (const Family *all, guint index, GstCudaOpsLoop *loops)
{
  const Family *outer = &all[index];

  for (guint side = 2; pairs (outer, &loops[index]) && side-- > 0;) {
    const Member member = outer->args[side];
    const Family *inner = &all[member.family];

    if (pairs (inner, &loops[member.family]) && can_absorb (outer, inner)) {
      Member *args = &g_array_index (loops[index].args, Member, 0);

      loops[member.family].absorbed = TRUE;
      loops[index].routine = GST_CUDA_OPS_PAIR (outer->step.op, inner->step.op, side);
      args[0] = argument_of (all, member, 0);
      args[1] = argument_of (all, member, 1);
      args[2] = outer->args[!side];
    }
  }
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
        (is_bytes (&all[i]) || all[i].step.type == GST_CUDA_OPS_FLOAT32))
      find_chain (all, i, loops);
  }
  for (guint i = 0; i < families->count; i++)
    find_pair (all, i, loops);
  return result;
}
