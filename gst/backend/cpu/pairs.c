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

static gboolean
exchanges (const Family *family, const GstCudaOpsLoop *loop)
{
  return family->type == GST_CUDA_OPS_UINT8 && family->step.kind == GST_CUDA_OPS_STEP_OP &&
      family->step.op != GST_CUDA_OPS_OP_SELECT && !family->kept && !loop->terms && !loop->absorbed;
}

/* Their arguments cover what either needs already. */
static void
join_exchange (Family *all, GstCudaOpsLoop *loops, guint first, guint second)
{
  all[first].low = all[second].low = MIN (all[first].low, all[second].low);
  all[first].high = all[second].high = MAX (all[first].high, all[second].high);
  loops[first].follower = second;
  loops[second].follows = TRUE;
}

void
gst_cuda_ops_pair_loops (GstCudaOpsFamilies *families, GArray *array)
{
  g_autoptr (GHashTable) extremes =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  GstCudaOpsLoop *loops = (gpointer) array->data;
  Family *all = families->all;

  for (guint i = 0; i < families->count; i++) {
    g_autoptr (GBytes) args = NULL;
    const Family *other;

    find_pair (all, i, loops);
    if (!exchanges (&all[i], &loops[i]))
      continue;
    args = g_bytes_new_static (all[i].args, sizeof all[i].args);
    other = g_hash_table_lookup (extremes, args);
    if (!other) {
      g_hash_table_insert (extremes, g_steal_pointer (&args), &all[i]);
    } else if (other->step.op != all[i].step.op) {
      join_exchange (all, loops, other - all, i);
      g_hash_table_remove (extremes, args);
    }
  }
}
