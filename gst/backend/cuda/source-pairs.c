/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-pairs.h"

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

static guint
count_pairs (const GstCudaOpsPrinter *self)
{
  return self->vectorisation->cells / 2;
}

void
gst_cuda_ops_print_pair (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  PRINT ("    const u32 p%u_%u = ", index, cell);
  if (step->kind == GST_CUDA_OPS_STEP_OP && step->op == GST_CUDA_OPS_OP_SELECT) {
    PRINT ("pair_SELECT (s%u_%u != 0, s%u_%u != 0, p%u_%u, p%u_%u);\n", step->args[0], cell,
        step->args[0], cell + count_pairs (self), step->args[1], cell, step->args[2], cell);
  } else if (step->kind == GST_CUDA_OPS_STEP_OP) {
    PRINT ("%s_%s (p%u_%u, p%u_%u);\n",
        self->vectorisation->pairings[index].by_excess ? "excess" : "pair",
        gst_cuda_ops_operators[step->op].id, step->args[0], cell, step->args[1], cell);
  } else if (step->kind == GST_CUDA_OPS_STEP_LOAD) {
    PRINT ("pair_of<%u> (", gst_cuda_ops_encoding_size (&self->stage->views[step->index].encoding));
    gst_cuda_ops_print_bytes (self, step, cell, ", ");
    PRINT (", ");
    gst_cuda_ops_print_bytes (self, step, cell + count_pairs (self), ", ");
    PRINT (");\n");
  } else {
    PRINT ("0x10001u * %u;\n", (guint) step->number);
  }
}

void
gst_cuda_ops_print_single (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsPairing *pairings = self->vectorisation->pairings;
  const gboolean is_paired = pairings && pairings[index].is_paired;

  if (is_paired && !pairings[index].is_single)
    return;
  if (!is_paired || self->stage->steps[index].kind != GST_CUDA_OPS_STEP_OP) {
    gst_cuda_ops_print_step (self, index, cell);
    return;
  }
  gst_cuda_ops_print_variable (self, index, cell);
  PRINT ("uint16::decode<%s> (as_samples (p%u_%u), %u);\n",
      gst_cuda_ops_step_type_name (self, index), index, cell % count_pairs (self),
      cell / count_pairs (self));
}

void
gst_cuda_ops_print_half (GstCudaOpsPrinter *self, guint index, guint cell)
{
  PRINT ("as_samples (p%u_%u).sample_in<2> (%u, 0)", index, cell % count_pairs (self),
      cell / count_pairs (self));
}
