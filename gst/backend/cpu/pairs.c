/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pairs.h"

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;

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

    if (pairs (inner, &loops[member.family]) && gst_cuda_ops_family_feeds_only (inner, outer)) {
      Member *args = &g_array_index (loops[index].args, Member, 0);

      loops[member.family].absorbed = TRUE;
      loops[index].routine = GST_CUDA_OPS_PAIR (outer->step.op, inner->step.op, side);
      args[0] = gst_cuda_ops_member_argument (all, member, 0);
      args[1] = gst_cuda_ops_member_argument (all, member, 1);
      args[2] = outer->args[!side];
    }
  }
}

void
gst_cuda_ops_pair_loops (const GstCudaOpsFamilies *families, GArray *loops)
{
  for (guint i = 0; i < families->count; i++)
    find_pair (families->all, i, (gpointer) loops->data);
}
