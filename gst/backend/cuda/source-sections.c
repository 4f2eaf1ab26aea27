/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-sections.h"

/* So many of a lane's cells are read at once, unless they take more instructions than this. */
#define MAX_UNROLLED_CELLS 8
#define MAX_UNROLLED_COST 256
#define REDUCTION_COST 4

#define PRINT(...) g_string_append_printf (text, __VA_ARGS__)

static guint
count_sums (const GstCudaOpsStage *stage)
{
  guint count = 0;

  while (count < stage->n_reductions && stage->reductions[count].kind < GST_CUDA_OPS_REDUCTION_MIN)
    count++;
  return count;
}

void
gst_cuda_ops_print_section_members (GString *text, const GstCudaOpsVectorisation *vectorisation)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  const guint sums = count_sums (stage);
  const guint cost = vectorisation->cost + REDUCTION_COST * stage->n_reductions;
  guint unrolled = MAX_UNROLLED_CELLS, centred = 0, squared = 0, negated = 0;

  while (unrolled > 1 && unrolled * cost > MAX_UNROLLED_COST)
    unrolled /= 2;
  for (guint i = 0; i < stage->n_reductions; i++) {
    const GstCudaOpsReduction *reduction = &stage->reductions[i];

    centred |= reduction->origin != GST_CUDA_OPS_NO_STEP ? 1U << i : 0;
    squared |= reduction->kind == GST_CUDA_OPS_REDUCTION_SQUARES ? 1U << i : 0;
    negated |= reduction->kind == GST_CUDA_OPS_REDUCTION_MAX ? 1U << (i - sums) : 0;
  }
  PRINT ("  enum : u32 { ROWS = %u, UNROLLED = %u, SUMS = %u, LEASTS = %u,\n"
         "    CENTRED = %#x, SQUARED = %#x, NEGATED = %#x };\n"
         "  typedef cudaops::Totals<W, SUMS, LEASTS, false> Totals;\n\n",
      stage->rows, unrolled, sums, stage->n_reductions - sums, centred, squared, negated);
}

void
gst_cuda_ops_print_terms (GString *text, const GstCudaOpsStage *stage)
{
  const guint sums = count_sums (stage);

  for (guint i = 0; i < stage->n_reductions; i++) {
    PRINT ("    terms.%s[%u] = s%u_0;\n", i < sums ? "sums" : "leasts", i < sums ? i : i - sums,
        stage->reductions[i].values[0]);
  }
}
