/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "groups.h"

/* In terms, to store the groups and to start a pass. */
#define PASS_COST 3
#define MAX_GROUP 12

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

/* The least for @count terms of up to @most, with groups of @size. Sums that outgrow shorts take
 * twice the vectors. */
static guint
find_cost (gboolean adds, gdouble most, guint count, guint *size)
{
  const guint width = adds && most * count > G_MAXUINT16 ? 2 : 1;
  guint least = width * count, inner;

  *size = 1;
  for (guint group = 2; group <= MIN (count / 2, MAX_GROUP); group++) {
    const guint cost = (adds && most * group > G_MAXUINT16 ? 2 : 1) * (PASS_COST + group) +
        find_cost (adds, most * group, count / group, &inner) + width * (count % group);

    if (cost < least) {
      least = cost;
      *size = group;
    }
  }
  return least;
}

guint
gst_cuda_ops_group_size (GstCudaOpsOp op, const GstCudaOpsRange *term, guint count)
{
  const gboolean adds = op == GST_CUDA_OPS_OP_ADD;
  const gdouble most = MAX (MAX (-term->low, term->high), 1);
  guint size = 1;

  if (!adds || (term->bounded && term->whole && most * count <= GST_CUDA_OPS_FLOAT32_INTEGERS))
    find_cost (adds, most, count, &size);
  return size;
}

gboolean
gst_cuda_ops_find_groups (const GstCudaOpsStage *stage, const GstCudaOpsMember *members, guint last,
    GstCudaOpsRowWindow *window)
{
  const GstCudaOpsStep *step = &stage->steps[last];

  return step->kind == GST_CUDA_OPS_STEP_OP &&
      (step->op == GST_CUDA_OPS_OP_ADD || step->op == GST_CUDA_OPS_OP_MIN ||
          step->op == GST_CUDA_OPS_OP_MAX) &&
      follow_window (stage, members, step, window) &&
      gst_cuda_ops_group_size (step->op, &stage->steps[step->args[1]].range, window->count) > 1;
}
