/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The instructions that the CPU runs for the steps of a stage, and the registers that they share.
 * Each register holds one block of values. */

#pragma once

#include "gst/plan/stage.h"
#include "routines.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_INSTRUCTION_APPLY, /* the @routine for one operator or for two */
  GST_CUDA_OPS_INSTRUCTION_CHAIN, /* the @routine for terms, each of a weight and two values */
  GST_CUDA_OPS_INSTRUCTION_NETWORK, /* its @moves, which also fill the @routine instructions before
                                     */
  GST_CUDA_OPS_INSTRUCTION_RESERVE, /* is one of those */
  GST_CUDA_OPS_INSTRUCTION_CHOOSE, /* args[1] or args[2], by the first cell of args[0] */
  GST_CUDA_OPS_INSTRUCTION_MERGE, /* args[0], but args[1] where the repeating @mask has bits */
  GST_CUDA_OPS_INSTRUCTION_CAST, /* of args[0]; if that has shorts, with @routine fraction bits */
  GST_CUDA_OPS_INSTRUCTION_ALIAS, /* args[0], where it is */
  GST_CUDA_OPS_INSTRUCTION_LOAD, /* the one that @routine counts */
  GST_CUDA_OPS_INSTRUCTION_STEP, /* any other that is no operator */
} GstCudaOpsInstructionKind;

/* The values of an earlier instruction, from so many @bytes on. */
typedef struct {
  gint value; /* -1 for none */
  guint bytes;
} GstCudaOpsArgument;

typedef struct {
  GstCudaOpsInstructionKind kind;
  guint routine;
  GstCudaOpsSampleType type;
  guint target; /* a register, which none of its arguments is in */
  GstCudaOpsArgument *args; /* three or more, but for a network */
  GstCudaOpsChainTerm *terms; /* of a chain, but for what @args give */
  GstCudaOpsMove *moves;
  guint8 *mask;
  guint n_args, n_moves;
  guint extra_chunks; /* that it works out beyond the block */
  gint origin; /* the place of its first value, from the start of the block */
  gint low, high; /* the places beside the block that are needed */
  guint running_sum; /* unless 0, which of those a chain is; see running-sums.h */
  guint8 single; /* only the first cell is read, since all in a row are the same */
  guint8 level_args; /* bit i says that argument i is the same all along a row */
  guint8 overruns; /* a load may give anything beyond its row; see edges.h */
  guint8 mends; /* unless 0, the places of a column, which it repeats beyond the row */
  guint8 leads; /* a load reads samples that no row of cells before has read */
} GstCudaOpsInstruction;

/* Whether it works on the values of a whole block, even if its loads lie in place. */
static inline gboolean
gst_cuda_ops_instruction_is_pass (const GstCudaOpsInstruction *self)
{
  return self->kind != GST_CUDA_OPS_INSTRUCTION_LOAD &&
      self->kind != GST_CUDA_OPS_INSTRUCTION_RESERVE;
}

typedef struct {
  /* With a step for each instruction, which has at least its type. Its stores and its reductions
   * name those. */
  GstCudaOpsStage *stage;
  GstCudaOpsInstruction *instructions;
  guint n_steady; /* the first instructions, which are the same in every cell, and run once */
  guint n_running_sums, n_spills;
  guint *loads, n_loads; /* those instructions */
  gboolean is_one_pass; /* from its loads to its store, with no register between */

  guint lanes; /* see families.h */
  guint block; /* in cells */
  guint n_registers;
  gsize register_bytes; /* for values of one byte; wider ones take several registers */
} GstCudaOpsBlockProgram;

/* @stage must outlive it. */
GstCudaOpsBlockProgram *gst_cuda_ops_block_program_new (const GstCudaOpsStage *stage);
void gst_cuda_ops_block_program_free (GstCudaOpsBlockProgram *self);

G_END_DECLS
