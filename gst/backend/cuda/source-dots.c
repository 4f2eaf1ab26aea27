/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-dots.h"

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

static void
print_term (GstCudaOpsPrinter *self, const GstCudaOpsDotTerm *term, guint cell)
{
  PRINT ("{ ");
  gst_cuda_ops_print_bytes (self, term->load, cell, ", ");
  PRINT (", %d }", term->weight);
}

void
gst_cuda_ops_print_dot (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsDot *dot = gst_cuda_ops_dot_at (self->vectorisation, index);

  gst_cuda_ops_print_variable (self, index, cell);
  PRINT ("Dot (");
  gst_cuda_ops_print_number (self, dot->unit, GST_CUDA_OPS_FLOAT32);
  PRINT (", %d)", (gint) (self->stage->steps[index].range.low / dot->unit));
  for (guint i = 0; i < dot->n_terms; i++) {
    PRINT (".add (");
    print_term (self, &dot->terms[i], cell);
    for (guint count = gst_cuda_ops_dot_group (dot, i); count > 1; count--) {
      PRINT (", ");
      print_term (self, &dot->terms[++i], cell);
    }
    PRINT (")");
  }
  PRINT (".total ();\n");
}
