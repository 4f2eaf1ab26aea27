/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps that differ only in how far along the row they read form a family. The CPU works each
 * family out once, over a block and the cells beside it, and every member is a shift of that. So a
 * window down the columns runs once for all the taps of a window along the row. */

#pragma once

#include "gst/plan/stage.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_NO_FAMILY G_MAXUINT
/* How far apart the members of a family can be. */
#define GST_CUDA_OPS_MAX_REACH 512

/* The values of @family, from @shift places further on. */
typedef struct {
  guint family;
  gint shift;
} GstCudaOpsMember;

typedef struct {
  GstCudaOpsStep
      step; /* with no shift; a cast of a warp's word takes @index bits from @offset on */
  GstCudaOpsMember args[3];
  gboolean steady; /* the same in every cell */
  gboolean level; /* the same all along a row */
  gboolean kept; /* for a store or a reduction */
  gboolean kept_shifted;
  guint n_readers;
  gint low, high; /* the shifts that are needed */

  /* See widths.h. */
  GstCudaOpsSampleType type; /* that of its step, or else bytes or shorts */
  guint fraction_bits; /* of shorts */
  guint read_as; /* a bit for bytes and one for shorts, where it is read as such samples */
  gboolean ends_as_bytes; /* and is read in no other way */
} GstCudaOpsStepFamily;

typedef struct {
  /* A place is a cell if this is 1. Otherwise a cell has so many samples side by side in every
   * view, and each is a place, so that channels need not be taken apart. */
  guint lanes;
  GstCudaOpsStepFamily *all; /* each after its arguments */
  guint count;
  GstCudaOpsMember *of_steps;
} GstCudaOpsFamilies;

void gst_cuda_ops_families_init (GstCudaOpsFamilies *self, const GstCudaOpsStage *stage);
void gst_cuda_ops_families_clear (GstCudaOpsFamilies *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsFamilies, gst_cuda_ops_families_clear)

/* The member that has, at each place of its lane, the value at @index of @store. */
GstCudaOpsMember gst_cuda_ops_families_stored (
    const GstCudaOpsFamilies *self, const GstCudaOpsStore *store, guint index);

static inline gboolean
gst_cuda_ops_member_equal (GstCudaOpsMember a, GstCudaOpsMember b)
{
  return a.family == b.family && a.shift == b.shift;
}

/* Argument @index of the family of @member among @all, as seen from what reads that. */
static inline GstCudaOpsMember
gst_cuda_ops_member_argument (const GstCudaOpsStepFamily *all, GstCudaOpsMember member, guint index)
{
  GstCudaOpsMember arg = all[member.family].args[index];

  arg.shift += all[arg.family].level ? 0 : member.shift;
  return arg;
}

/* Whether the operator @inner could be worked out in the pass of its reader @outer. */
static inline gboolean
gst_cuda_ops_family_feeds_only (
    const GstCudaOpsStepFamily *inner, const GstCudaOpsStepFamily *outer)
{
  return inner->step.kind == GST_CUDA_OPS_STEP_OP && inner->n_readers == 1 && !inner->kept &&
      inner->level == outer->level && inner->steady == outer->steady;
}

/* Whether it makes the same choice all along a row, and so needs one cell of its condition. */
static inline gboolean
gst_cuda_ops_family_chooses_row (const GstCudaOpsStepFamily *all, const GstCudaOpsStepFamily *self)
{
  return self->step.kind == GST_CUDA_OPS_STEP_OP && self->step.op == GST_CUDA_OPS_OP_SELECT &&
      !gst_cuda_ops_step_is_word (&self->step) && !self->level && all[self->args[0].family].level;
}

G_END_DECLS
