/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "groups.h"

/* In terms, to store the groups and to start a pass. */
#define PASS_COST 3

static gboolean
is_like (const GstCudaOpsStep *step, const GstCudaOpsStep *last)
{
  return step->kind == GST_CUDA_OPS_STEP_OP && step->op == last->op && step->type == last->type;
}

/* From the @last step of a fold back to its first term. */
static gboolean
follow_window (const GstCudaOpsStage *stage, const GstCudaOpsMember *members,
    const GstCudaOpsStep *last, GstCudaOpsRowWindow *self)
{
  *self = (GstCudaOpsRowWindow){ members[last->args[1]], .count = 1 };
  for (const GstCudaOpsStep *link = last;; link = &stage->steps[link->args[0]]) {
    const GstCudaOpsStep *before = &stage->steps[link->args[0]];
    const gboolean is_first = members[link->args[0]].family == self->first.family;
    GstCudaOpsMember term;

    if (!is_first && !is_like (before, last))
      return FALSE;
    term = members[is_first ? link->args[0] : before->args[1]];
    if (self->count++ == 1)
      self->spacing = self->first.shift - term.shift;
    if (term.family != self->first.family || term.shift != self->first.shift - self->spacing)
      return FALSE;
    self->first = term;
    if (is_first)
      return self->spacing != 0;
  }
}

/* 0 unless the order does not matter. Sums of shorts had better stay shorts. */
static guint
find_largest_group (const GstCudaOpsStep *last, const GstCudaOpsRange *term, guint count)
{
  const gdouble most = MAX (MAX (-term->low, term->high), 1);

  if (last->op != GST_CUDA_OPS_OP_ADD)
    return count;
  if (!term->bounded || !term->whole || most * count > GST_CUDA_OPS_FLOAT32_INTEGERS)
    return 0;
  return 2 * most <= G_MAXUINT16 ? MIN ((guint) (G_MAXUINT16 / most), count) : count;
}

gboolean
gst_cuda_ops_find_groups (const GstCudaOpsStage *stage, const GstCudaOpsMember *members, guint last,
    GstCudaOpsRowWindow *window)
{
  const GstCudaOpsStep *step = &stage->steps[last];
  guint least, largest;

  if (step->kind != GST_CUDA_OPS_STEP_OP ||
      (step->op != GST_CUDA_OPS_OP_ADD && step->op != GST_CUDA_OPS_OP_MIN &&
          step->op != GST_CUDA_OPS_OP_MAX) ||
      !follow_window (stage, members, step, window))
    return FALSE;

  least = window->count;
  largest = find_largest_group (step, &stage->steps[step->args[1]].range, window->count);
  for (guint size = 2; size <= largest; size++) {
    const guint cost = PASS_COST + size + window->count / size + window->count % size;

    if (cost < least) {
      least = cost;
      window->group = size;
    }
  }
  return window->group > 0;
}
