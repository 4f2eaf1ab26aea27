/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-reductions.h"

/* A lane's rows are read ahead if each takes no more than about so many instructions. */
#define MAX_UNROLLED_COST 128
#define UNROLLED_ROWS 4
/* For more, the code of the totals has loops and calls, which compiles far sooner. */
#define MAX_UNROLLED_TOTALS 12

#define PRINT(...) g_string_append_printf (text, __VA_ARGS__)

typedef enum {
  SUMS,
  LEASTS,
  COUNTS,
} Array;

static Array
array_of (const GstCudaOpsReduction *reduction)
{
  if (reduction->kind == GST_CUDA_OPS_REDUCTION_COUNTS)
    return COUNTS;
  return reduction->kind == GST_CUDA_OPS_REDUCTION_MIN ||
          reduction->kind == GST_CUDA_OPS_REDUCTION_MAX
      ? LEASTS
      : SUMS;
}

/* How many of the reductions before @end are kept in @array. */
static guint
count_in (const GstCudaOpsStage *stage, Array array, guint end)
{
  guint count = 0;

  for (guint i = 0; i < end; i++)
    count += array_of (&stage->reductions[i]) == array;
  return count;
}

gsize
gst_cuda_ops_workspace_size (const GstCudaOpsStage *stage)
{
  const guint n_counts = count_in (stage, COUNTS, stage->n_reductions);

  return GST_CUDA_OPS_WORKSPACE_BYTES (
      n_counts, stage->n_reductions - n_counts, gst_cuda_ops_stage_groups (stage));
}

static void
print_total (GString *text, const GstCudaOpsStage *stage, guint index)
{
  static const gchar *const names[] = { "totals.sums[", "totals.leasts[", "&bins[BINS * " };
  const Array array = array_of (&stage->reductions[index]);

  PRINT ("%s%u]", names[array], count_in (stage, array, index));
}

/* A @number that is the extent at @index after the stage's constants, if the stage has such. */
static void
print_extent (GString *text, const GstCudaOpsStage *stage, guint index, guint number)
{
  if (stage->any_size)
    PRINT ("(u32) arguments.extents[%u]", stage->n_sizes + index);
  else
    PRINT ("%uu", number);
}

static void
print_outcome (GString *text, const GstCudaOpsStage *stage, const GstCudaOpsOutcome *outcome)
{
  static const gchar *const openings[] = { "quotient ((double) ", "deviation (", "rank (" };
  const gboolean divides = outcome->kind == GST_CUDA_OPS_OUTCOME_QUOTIENT;

  PRINT ("    write_global<double> (statistic_at (arguments.header, layer, %u), %s%s%s",
      outcome->index, stage->n_reductions > MAX_UNROLLED_TOTALS ? "call_" : "",
      openings[outcome->kind],
      stage->reductions[outcome->reductions[0]].kind == GST_CUDA_OPS_REDUCTION_MAX ? "-" : "");
  print_total (text, stage, outcome->reductions[0]);
  if (outcome->reductions[1] != GST_CUDA_OPS_NO_REDUCTION) {
    PRINT (divides ? " + " : ", ");
    print_total (text, stage, outcome->reductions[1]);
  }
  PRINT (", ");
  print_extent (text, stage, 1 + (outcome - stage->outcomes), (guint) MAX (outcome->number, 0));
  PRINT ("));\n");
}

void
gst_cuda_ops_print_reduction_members (GString *text, const GstCudaOpsVectorisation *vectorisation)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  const guint all = stage->n_reductions;
  const gboolean unrolls = vectorisation->cells * (vectorisation->cost + all) <= MAX_UNROLLED_COST;

  PRINT ("  enum { UNROLLED_ROWS = %u, SUMS = %u, LEASTS = %u, COUNTS = %u };\n"
         "  typedef cudaops::Totals<W, SUMS, LEASTS, %d> Totals;\n\n"
         "  static GST_CUDA_OPS_INLINE int lane_rows (const StageArguments &arguments) { return ",
      unrolls ? UNROLLED_ROWS : 1, count_in (stage, SUMS, all), count_in (stage, LEASTS, all),
      count_in (stage, COUNTS, all), all > MAX_UNROLLED_TOTALS);
  print_extent (text, stage, 0, stage->lane_rows);
  PRINT ("; }\n  static GST_CUDA_OPS_INLINE u64 readout (const StageArguments &arguments, "
         "u32 layer) { return %s",
      stage->fills_readout ? "arguments.readouts[layer]" : "0");
  PRINT ("; }\n\n  static GST_CUDA_OPS_INLINE void finish (const StageArguments &arguments, "
         "u32 layer, const Totals &totals, const u32 *bins)\n  {\n");
  for (guint i = 0; i < stage->n_outcomes; i++)
    print_outcome (text, stage, &stage->outcomes[i]);
  PRINT ("  }\n\n");
}

/* Whether float32 adds up a lane's row with no rounding. A small GPU is far slower in float64. */
static gboolean
adds_exactly (const GstCudaOpsStage *stage, const GstCudaOpsReduction *reduction)
{
  gboolean exact = reduction->origin == GST_CUDA_OPS_NO_STEP;

  for (guint i = 0; i < reduction->n_values; i++) {
    const GstCudaOpsRange *range = &stage->steps[reduction->values[i]].range;

    exact &= range->whole && range->bounded &&
        MAX (-range->low, range->high) * reduction->n_values * stage->lane_columns <=
            GST_CUDA_OPS_FLOAT32_INTEGERS;
  }
  return exact;
}

static void
print_cell (GString *text, const GstCudaOpsStage *stage, guint index, guint cell)
{
  const GstCudaOpsReduction *reduction = &stage->reductions[index];

  for (guint i = 0; i < reduction->n_values; i++) {
    if (array_of (reduction) == COUNTS) {
      PRINT (" count (");
      print_total (text, stage, index);
      PRINT (", s%u_%u, counts);", reduction->values[i], cell);
    } else if (array_of (reduction) == LEASTS) {
      PRINT (" t%u = op_MIN (t%u, %ss%u_%u);", index, index,
          reduction->kind == GST_CUDA_OPS_REDUCTION_MAX ? "-" : "", reduction->values[i], cell);
    } else {
      PRINT (i ? " +" : " t%u +=", index);
      PRINT (" %s((%s) s%u_%u", reduction->kind == GST_CUDA_OPS_REDUCTION_SQUARES ? "square " : "",
          adds_exactly (stage, reduction) ? "W" : "double", reduction->values[i], cell);
      if (reduction->origin != GST_CUDA_OPS_NO_STEP)
        PRINT (" - (double) s%u_0", reduction->origin);
      PRINT (i + 1 < reduction->n_values ? ")" : ");");
    }
  }
}

/* t is what this row of the lane gives to a reduction. */
void
gst_cuda_ops_print_reductions (GString *text, const GstCudaOpsVectorisation *vectorisation)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  const guint in_last_lane = stage->any_size ? 1 : (stage->columns - 1) % vectorisation->cells + 1;

  for (guint i = 0; i < stage->n_reductions; i++) {
    const Array array = array_of (&stage->reductions[i]);

    if (array == SUMS) {
      PRINT (
          "    %s t%u = -0.0;\n", adds_exactly (stage, &stage->reductions[i]) ? "W" : "double", i);
    } else if (array == LEASTS) {
      PRINT ("    W t%u = ", i);
      print_total (text, stage, i);
      PRINT (";\n");
    }
    for (guint cell = 0; cell < vectorisation->cells; cell++) {
      if (cell >= in_last_lane)
        PRINT ("    if (x + %u < (Index) arguments.header.columns)\n", cell);
      PRINT ("    {");
      print_cell (text, stage, i, cell);
      PRINT (" }\n");
    }
    /* A row that is taken twice changes no extreme. */
    if (array != COUNTS) {
      PRINT ("    ");
      print_total (text, stage, i);
      PRINT (array == SUMS ? " += counts ? t%u : 0;\n" : " = t%u;\n", i);
    }
  }
}
