/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-luts.h"

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

/* Entries are as narrow as can be. A table of bytes has two words in each bank of shared memory, so
 * a warp never needs more than two turns to read it. */
static void
print_table (GstCudaOpsPrinter *self, const GstCudaOpsLut *lut, guint index)
{
  if (lut->samples)
    PRINT ("__shared__ u%u", 8 * gst_cuda_ops_encoding_size (&lut->samples->encoding));
  else
    PRINT ("__shared__ %s", gst_cuda_ops_step_type_name (self, lut->step));
  PRINT (" lut%u[%u];\n", index, lut->entries);
}

/* Fills the tables of one entry, or else those of many. */
static void
print_fill (GstCudaOpsPrinter *self, gboolean single)
{
  const GstCudaOpsLuts *luts = self->vectorisation->luts;

  for (guint i = 0; i < self->stage->n_steps; i++) {
    const GstCudaOpsStep *step = &self->stage->steps[i];

    if (!(single ? luts->fates[i].fills_single : luts->fates[i].fills))
      continue;
    if (luts->fates[i].is_key) {
      gst_cuda_ops_print_variable (self, i, 0);
      gst_cuda_ops_print_decoder (self, step);
      PRINT (" (from_halves (entry, 0), 0);\n");
    } else {
      gst_cuda_ops_print_step (self, i, 0);
    }
  }
  for (guint i = 0; i < luts->n_tables; i++) {
    const GstCudaOpsLut *lut = &luts->tables[i];

    if ((lut->entries == 1) != single)
      continue;
    PRINT ("    lut%u[entry] = ", i);
    if (lut->samples)
      gst_cuda_ops_print_sample (self, lut->samples, lut->step, 0);
    else
      PRINT ("s%u_0", lut->step);
    PRINT (";\n");
  }
}

void
gst_cuda_ops_print_luts (GstCudaOpsPrinter *self)
{
  const GstCudaOpsLuts *luts = self->vectorisation->luts;
  guint entries = 0;

  if (luts->n_tables == 0)
    return;
  for (guint i = 0; i < luts->n_tables; i++) {
    print_table (self, &luts->tables[i], i);
    entries = MAX (entries, luts->tables[i].entries);
  }
  PRINT ("\nstruct Luts {\n  typedef %s Index;\n  enum { ENTRIES = %u };\n"
         "  static GST_CUDA_OPS_INLINE void fill (const StageArguments &arguments, u32 layer, "
         "u32 entry)\n  {\n",
      self->vectorisation->long_rows ? "long long" : "int", entries);
  gst_cuda_ops_print_views (self);
  PRINT ("   if (entry == 0) {\n");
  print_fill (self, TRUE);
  PRINT ("   }\n");
  print_fill (self, FALSE);
  PRINT ("  }\n};\n\n");
}

void
gst_cuda_ops_print_key (GstCudaOpsPrinter *self, guint index, guint cell)
{
  PRINT ("    const u32 k%u_%u = ", index, cell);
  gst_cuda_ops_print_bytes (self, &self->stage->steps[index], cell, ".sample_in<1> (");
  PRINT (", 0);\n");
}

void
gst_cuda_ops_print_entry (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsLuts *luts = self->vectorisation->luts;
  const GstCudaOpsFate *fate = &luts->fates[index];

  PRINT ("element (lut%u, ", (guint) (fate->lut - luts->tables));
  if (fate->lut->entries > 1)
    PRINT ("k%u_%u)", fate->key, cell);
  else
    PRINT ("0)");
}
