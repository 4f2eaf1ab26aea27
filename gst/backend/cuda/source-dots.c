/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-dots.h"

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

static void
print_group (
    GstCudaOpsPrinter *self, guint index, guint cell, const GstCudaOpsDotTerm *terms, guint count)
{
  PRINT ("    d%u_%u.add (", index, cell);
  for (guint i = 0; i < count; i++) {
    PRINT (i ? ", { " : "{ ");
    gst_cuda_ops_print_bytes (self, terms[i].load, cell, ", ");
    PRINT (", %d }", terms[i].weight);
  }
  PRINT (");\n");
}

void
gst_cuda_ops_print_dot (
    GstCudaOpsPrinter *self, guint index, guint cell, const GstCudaOpsRounds *rounds, guint round)
{
  const GstCudaOpsDot *dot = gst_cuda_ops_dot_at (self->vectorisation, index);

  if (round == 0) {
    PRINT ("    Dot d%u_%u (", index, cell);
    gst_cuda_ops_print_number (self, dot->unit, GST_CUDA_OPS_FLOAT32);
    PRINT (", %d);\n", (gint) (self->stage->steps[index].range.low / dot->unit));
  }
  for (guint i = 0, count; i < dot->n_terms; i += count) {
    count = gst_cuda_ops_dot_group (dot, i);
    if (rounds->of_steps[dot->terms[i].load - self->stage->steps] == round)
      print_group (self, index, cell, dot->terms + i, count);
  }
  if (round == rounds->of_steps[index]) {
    gst_cuda_ops_print_variable (self, index, cell);
    PRINT ("d%u_%u.total ();\n", index, cell);
  }
}
