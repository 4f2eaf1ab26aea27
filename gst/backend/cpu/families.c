/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "families.h"

#include <string.h>

#include "groups.h"
#include "warps.h"

#define NONE GST_CUDA_OPS_NO_FAMILY
#define N_ARGS 3
#define MAX_SHARED_OFFSET (1 << 16)
/* To take a lane out of a row or to put it in, counted in operators. */
#define SHUFFLE_COST 2

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;

/* All that tells one family from another. */
typedef struct {
  GstCudaOpsStepKind kind;
  GstCudaOpsOp op;
  GstCudaOpsSampleType type;
  guint index, offset;
  GstCudaOpsCoordinate at[N_ARGS];
  Member args[N_ARGS];
} Key;

static guint
hash_key (gconstpointer key)
{
  return gst_cuda_ops_hash_words (key, sizeof (Key));
}

static gboolean
keys_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Key)) == 0;
}

static gboolean
is_shiftable_load (const GstCudaOpsStep *step)
{
  return step->kind == GST_CUDA_OPS_STEP_LOAD && gst_cuda_ops_load_is_regular (step) &&
      ABS (step->at[0].offset) < MAX_SHARED_OFFSET;
}

/* Whether the samples of one cell after another fill the row of @load. */
static gboolean
fills_lanes (const GstCudaOpsStage *stage, const GstCudaOpsStep *load, guint lanes)
{
  const GstCudaOpsView *view = &stage->views[load->index];
  const guint size = gst_cuda_ops_encoding_size (&view->encoding);

  return load->at[0].scale * view->step == lanes * size && view->step % size == 0 &&
      load->offset % size == 0 && load->offset < view->step &&
      (view->pitch == 0 ||
          (gst_cuda_ops_coordinate_is_fixed (&load->at[2]) && !load->at[2].offset));
}

/* Takes the shift out of @load, and returns it. */
static gint
unshift_load (const GstCudaOpsStage *stage, GstCudaOpsStep *load, guint lanes)
{
  const GstCudaOpsView *view = &stage->views[load->index];
  const gint scale = (gint) load->at[0].scale, offset = load->at[0].offset;
  gint shift;

  if (lanes == 1) {
    load->at[0].offset = (offset % scale + scale) % scale;
    return (offset - load->at[0].offset) / scale;
  }
  shift = (offset * (gint) view->step + (gint) load->offset) /
      (gint) gst_cuda_ops_encoding_size (&view->encoding);
  load->at[0] = (GstCudaOpsCoordinate){ GST_CUDA_OPS_AXIS_X, 1, .mirrors = load->at[0].mirrors };
  load->offset = 0;
  return shift;
}

static gint
unshift_op (const GstCudaOpsFamilies *self, Family *op)
{
  gint shift = G_MAXINT;

  for (Member *arg = op->args; arg < op->args + N_ARGS; arg++) {
    if (arg->family != NONE && !self->all[arg->family].level)
      shift = MIN (shift, arg->shift);
  }
  for (Member *arg = op->args; arg < op->args + N_ARGS; arg++) {
    if (arg->family != NONE && !self->all[arg->family].level)
      arg->shift -= shift;
  }
  return shift;
}

static Family
describe (const GstCudaOpsFamilies *self, const GstCudaOpsStep *step)
{
  Family family = { *step, .steady = TRUE, .level = step->kind != GST_CUDA_OPS_STEP_CARRY };

  for (guint i = 0; i < N_ARGS; i++) {
    const gboolean has_arg = step->args[i] != GST_CUDA_OPS_NO_STEP;
    const Family *arg = has_arg ? &self->all[self->of_steps[step->args[i]].family] : NULL;

    family.args[i] = arg ? self->of_steps[step->args[i]] : (Member){ NONE };
    family.steady &= arg ? arg->steady : gst_cuda_ops_coordinate_is_fixed (&step->at[i]);
    family.level &= arg ? arg->level : gst_cuda_ops_coordinate_holds_in_row (&step->at[i]);
  }
  return family;
}

/* The member that @family is, with its @shift, of one that is @known or else of a new one. */
static Member
join (GstCudaOpsFamilies *self, GHashTable *known, const Family *family, gint shift)
{
  const GstCudaOpsStep *step = &family->step;
  g_autofree Key *key = g_new (Key, 1);
  gpointer index;

  *key = (Key){ step->kind, step->op, step->type, step->index, step->offset };
  if (step->kind == GST_CUDA_OPS_STEP_LOAD)
    memcpy (key->at, step->at, sizeof key->at);
  memcpy (key->args, family->args, sizeof key->args);
  if (g_hash_table_lookup_extended (known, key, NULL, &index)) {
    Family *kin = &self->all[GPOINTER_TO_UINT (index)];

    if (MAX (kin->high, shift) - MIN (kin->low, shift) <= GST_CUDA_OPS_MAX_REACH) {
      kin->low = MIN (kin->low, shift);
      kin->high = MAX (kin->high, shift);
      return (Member){ GPOINTER_TO_UINT (index), shift };
    }
  }
  g_hash_table_insert (known, g_steal_pointer (&key), GUINT_TO_POINTER (self->count));
  self->all[self->count] = *family;
  self->all[self->count].low = self->all[self->count].high = shift;
  return (Member){ self->count++, shift };
}

/* If @load is part of a warp, it becomes a cast of some bits of a word. */
static gboolean
join_warp (GstCudaOpsFamilies *self, GHashTable *known, const GstCudaOpsStage *stage, guint load)
{
  GstCudaOpsStep word,
      bits = { .kind = GST_CUDA_OPS_STEP_OP,
        GST_CUDA_OPS_OP_CAST,
        .type = stage->steps[load].type,
        .range = stage->steps[load].range };
  Family family;

  if (stage->steps[load].kind != GST_CUDA_OPS_STEP_LOAD || self->lanes > 1 ||
      !gst_cuda_ops_find_word (stage, &stage->steps[load], &word, &bits.offset, &bits.index))
    return FALSE;
  family = describe (self, &word);
  if (self->all[family.args[0].family].level || self->all[family.args[1].family].level)
    return FALSE;
  family = (Family){ bits, { join (self, known, &family, 0), { NONE }, { NONE } } };
  self->of_steps[load] = join (self, known, &family, 0);
  return TRUE;
}

/* The operator of @step, of @a and @b. */
static Member
join_link (
    GstCudaOpsFamilies *self, GHashTable *known, const GstCudaOpsStep *step, Member a, Member b)
{
  const GstCudaOpsRange *first = &self->all[a.family].step.range,
                        *second = &self->all[b.family].step.range;
  Family link = { *step, { a, b, { NONE } } };

  if (step->op == GST_CUDA_OPS_OP_ADD) {
    link.step.range.low = first->low + second->low;
    link.step.range.high = first->high + second->high;
  }
  return join (self, known, &link, unshift_op (self, &link));
}

/* Takes the terms of @window into @total, which may be none. */
static Member
join_terms (GstCudaOpsFamilies *self, GHashTable *known, const GstCudaOpsStep *last, Member total,
    GstCudaOpsRowWindow window)
{
  for (guint i = 0; i < window.count; i++, window.first.shift += window.spacing)
    total =
        total.family != NONE ? join_link (self, known, last, total, window.first) : window.first;
  return total;
}

/* In place of the fold that @last ends, of which the rest may then be left without a reader. */
static Member
join_groups (GstCudaOpsFamilies *self, GHashTable *known, const GstCudaOpsStep *last,
    GstCudaOpsRowWindow window)
{
  const guint size =
      gst_cuda_ops_group_size (last->op, &self->all[window.first.family].step.range, window.count);
  Member total = { NONE };

  if (size > 1) {
    const guint n_groups = window.count / size;
    const Member group = join_terms (
        self, known, last, total, (GstCudaOpsRowWindow){ window.first, window.spacing, size });

    total = join_groups (
        self, known, last, (GstCudaOpsRowWindow){ group, window.spacing * (gint) size, n_groups });
    window.first.shift += window.spacing * (gint) (n_groups * size);
    window.count %= size;
  }
  return join_terms (self, known, last, total, window);
}

/* By step, whether a later one takes a further term into it. */
static gboolean *
find_unfinished (const GstCudaOpsStage *stage)
{
  gboolean *unfinished = g_new0 (gboolean, stage->n_steps);

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_OP)
      unfinished[step->args[0]] |= stage->steps[step->args[0]].op == step->op;
  }
  return unfinished;
}

/* FALSE if a step tells the lanes apart. */
static gboolean
gather (GstCudaOpsFamilies *self, const GstCudaOpsStage *stage)
{
  g_autoptr (GHashTable) known = g_hash_table_new_full (hash_key, keys_equal, g_free, NULL);
  g_autofree gboolean *unfinished = find_unfinished (stage);

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];
    Family family = describe (self, step);
    GstCudaOpsRowWindow window;

    if (join_warp (self, known, stage, i))
      continue;
    if (!family.level && !unfinished[i] &&
        gst_cuda_ops_find_groups (stage, self->of_steps, i, &window)) {
      self->of_steps[i] = join_groups (self, known, step, window);
    } else if (step->kind == GST_CUDA_OPS_STEP_OP && !family.level) {
      self->of_steps[i] = join (self, known, &family, unshift_op (self, &family));
    } else if (is_shiftable_load (step) &&
        (self->lanes == 1 || fills_lanes (stage, step, self->lanes))) {
      self->of_steps[i] =
          join (self, known, &family, unshift_load (stage, &family.step, self->lanes));
    } else if (family.level || self->lanes == 1) {
      self->of_steps[i] = (Member){ self->count };
      self->all[self->count++] = family;
    } else {
      return FALSE;
    }
  }
  return TRUE;
}

GstCudaOpsMember
gst_cuda_ops_families_stored (
    const GstCudaOpsFamilies *self, const GstCudaOpsStore *store, guint index)
{
  Member member = self->of_steps[store->values[index]];

  if (self->lanes > 1 && !self->all[member.family].level)
    member.shift -= (gint) index;
  return member;
}

/* What is needed */

static void
need (GstCudaOpsFamilies *self, Member member, gint low, gint high)
{
  Family *family = &self->all[member.family];

  if (family->level)
    low = high = 0;
  family->low = MIN (family->low, low + member.shift);
  family->high = MAX (family->high, high + member.shift);
}

static void
keep (GstCudaOpsFamilies *self, Member member)
{
  self->all[member.family].kept = TRUE;
  self->all[member.family].kept_shifted |= member.shift != 0;
  need (self, member, 0, 0);
}

static void
find_needs (GstCudaOpsFamilies *self, const GstCudaOpsStage *stage)
{
  for (guint i = 0; i < self->count; i++) {
    self->all[i].low = G_MAXINT;
    self->all[i].high = G_MININT;
  }
  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    for (guint i = 0; i < store->n_values; i++)
      keep (self, gst_cuda_ops_families_stored (self, store, i));
  }
  for (guint i = 0; i < stage->n_reductions; i++) {
    const GstCudaOpsReduction *reduction = &stage->reductions[i];

    for (guint j = 0; j < reduction->n_values; j++)
      keep (self, self->of_steps[reduction->values[j]]);
    if (reduction->origin != GST_CUDA_OPS_NO_STEP)
      keep (self, self->of_steps[reduction->origin]);
  }

  for (guint i = self->count; i-- > 0;) {
    Family *family = &self->all[i];

    if (family->low > family->high) {
      /* Nothing reads it. */
      *family = (Family){ .args = { { NONE }, { NONE }, { NONE } }, .level = TRUE };
    }
    for (const Member *arg = family->args; arg < family->args + N_ARGS; arg++) {
      if (arg->family != NONE) {
        need (self, *arg, family->low, family->high);
        self->all[arg->family].n_readers++;
      }
    }
  }
}

/* Cells or samples */

/* Of one cell. */
static guint
count_work (const GstCudaOpsFamilies *self, const GstCudaOpsStage *stage, guint store_lanes)
{
  guint work = self->lanes == 1 ? stage->n_stores * store_lanes * SHUFFLE_COST : 0;

  for (const Family *family = self->all; family < self->all + self->count; family++) {
    if (!family->level)
      work += self->lanes;
    if (family->step.kind == GST_CUDA_OPS_STEP_LOAD && self->lanes == 1)
      work += SHUFFLE_COST;
  }
  return work;
}

/* A lane with values of its own is merged into the others, by a mask that must fill a vector. */
static gboolean
can_merge (const GstCudaOpsFamilies *self, const GstCudaOpsStage *stage)
{
  const gboolean has_mask = self->lanes == 2 || self->lanes == 4;

  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    for (guint i = 1; !has_mask && i < store->n_values; i++) {
      if (!gst_cuda_ops_member_equal (gst_cuda_ops_families_stored (self, store, i),
              gst_cuda_ops_families_stored (self, store, 0)))
        return FALSE;
    }
  }
  return TRUE;
}

/* Those that all stores have, or else 1. */
static guint
count_store_lanes (const GstCudaOpsStage *stage)
{
  for (guint i = 0; i < stage->n_stores; i++) {
    if (stage->stores[i].n_values != stage->stores[0].n_values || stage->stores[i].tallies)
      return 1;
  }
  return stage->n_stores > 0 && stage->turns == 0 ? stage->stores[0].n_values : 1;
}

static gboolean
try_lanes (GstCudaOpsFamilies *self, const GstCudaOpsStage *stage, guint lanes)
{
  *self = (GstCudaOpsFamilies){ lanes, g_new (Family, 2 * (gsize) stage->n_steps),
    .of_steps = g_new0 (Member, stage->n_steps) };
  return gather (self, stage);
}

void
gst_cuda_ops_families_init (GstCudaOpsFamilies *self, const GstCudaOpsStage *stage)
{
  const guint lanes = count_store_lanes (stage);
  g_auto (GstCudaOpsFamilies) other = { 0 };

  try_lanes (self, stage, 1);
  if (lanes > 1 && try_lanes (&other, stage, lanes) && can_merge (&other, stage) &&
      count_work (&other, stage, lanes) < count_work (self, stage, lanes)) {
    const GstCudaOpsFamilies by_cell = *self;

    *self = other;
    other = by_cell;
  }
  find_needs (self, stage);
}

void
gst_cuda_ops_families_clear (GstCudaOpsFamilies *self)
{
  g_free (self->all);
  g_free (self->of_steps);
}
