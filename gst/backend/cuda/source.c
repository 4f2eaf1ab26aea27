/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* In the source, v is a view, r a read, s<step>_<cell> a value, k<step>_<cell> the byte of a
 * load, d<step>_<cell> a dot, and w what a store writes. */

#include "source.h"

#include "source-chunks.h"
#include "source-dots.h"
#include "source-luts.h"
#include "source-pairs.h"
#include "source-pieces.h"
#include "source-reads.h"
#include "source-reductions.h"
#include "source-sections.h"

#define MAX_UNBOUNDED_STEPS 512
#define MAX_BOUNDED_READ_BYTES 512

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

static void
print_fate (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsFate *fate = &self->vectorisation->luts->fates[index];

  if (fate->computed)
    gst_cuda_ops_print_single (self, index, cell);
  if (fate->is_key)
    gst_cuda_ops_print_key (self, index, cell);
  if (fate->lut && !fate->lut->samples) {
    gst_cuda_ops_print_variable (self, index, cell);
    gst_cuda_ops_print_entry (self, index, cell);
    PRINT (";\n");
  }
}

static void
print_store (GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStore *store = &self->stage->stores[index];
  const GstCudaOpsView *view = &self->stage->views[store->view];
  const guint cell_bytes = store->n_values * gst_cuda_ops_encoding_size (&view->encoding);
  const guint chunk = gst_cuda_ops_vectorisation_chunk (self->vectorisation, cell_bytes);

  gst_cuda_ops_print_chunks (self, index, chunk);
  /* A panel has room for all rows of a cell. */
  if (!gst_cuda_ops_is_panel (self, view)) {
    PRINT ("    if (");
    gst_cuda_ops_print_coordinate (self, &store->row, 0);
    PRINT (" < v%u.rows)\n  ", store->view);
  }
  PRINT ("    ");
  gst_cuda_ops_print_row (self, store->view, &store->row, &store->channel, 0);
  PRINT (".write<%u, %d, %d> (x * %u, w%u);\n", chunk,
      gst_cuda_ops_is_inside (self, view, cell_bytes, 0, self->vectorisation->cells * cell_bytes),
      self->stage->has_guard || self->fusion, cell_bytes, index);
}

/* The last thread of a row may have cells beyond the grid. */
static void
print_tally (GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStore *store = &self->stage->stores[index];
  const guint cells = self->vectorisation->cells;
  const guint inside = self->stage->any_size ? 1 : (self->stage->columns - 1) % cells + 1;

  PRINT ("    const W w%u[] = {", index);
  for (guint i = 0; i < cells * store->n_values; i++) {
    if (i / store->n_values >= inside)
      PRINT (" x + %u >= (Index) arguments.header.columns ? -1 :", i / store->n_values);
    PRINT (" s%u_%u,", store->values[i % store->n_values], i / store->n_values);
  }
  PRINT (" };\n    tally.take (v%u.address, ", store->view);
  gst_cuda_ops_print_row (self, store->view, &store->row, &store->channel, 0);
  PRINT (".address, w%u);\n", index);
}

/* The last step that has to come before @store. A store would hold up any gather after it. */
static guint
find_last_step (const GstCudaOpsPrinter *self, const GstCudaOpsStore *store)
{
  guint last = 0;

  for (guint i = 0; i < store->n_values; i++)
    last = MAX (last, store->values[i]);
  for (guint i = last; i < self->stage->n_steps; i++) {
    if (self->stage->steps[i].kind == GST_CUDA_OPS_STEP_LOAD &&
        !gst_cuda_ops_vectorisation_covers (self->vectorisation, &self->stage->steps[i]))
      last = i;
  }
  return last;
}

/* A tall tile frees registers if it stores each row as soon as it has it. Others lose by that. */
static void
print_early_stores (GstCudaOpsPrinter *self, guint last_step)
{
  const GstCudaOpsStage *stage = self->stage;

  while (stage->cell_height > 2 && stage->turns == 0 && !self->fusion &&
      self->n_stored < stage->n_stores && !stage->stores[self->n_stored].tallies &&
      find_last_step (self, &stage->stores[self->n_stored]) <= last_step)
    print_store (self, self->n_stored++);
}

/* For the cell @first, and with pairs for its partner too. */
static void
print_round (GstCudaOpsPrinter *self, const GstCudaOpsRounds *rounds, guint round, guint first)
{
  const GstCudaOpsPairing *pairings = self->vectorisation->pairings;
  const gboolean *shared = self->vectorisation->shared;
  const guint cells = self->vectorisation->cells, apart = pairings ? cells / 2 : cells;

  for (guint i = 0; i < self->stage->n_steps; i++) {
    const gboolean is_due = rounds->of_steps[i] == round;

    if (is_due && pairings && pairings[i].is_paired)
      gst_cuda_ops_print_pair (self, i, first);
    for (guint cell = first; cell < cells && !(shared && shared[i]); cell += apart) {
      if (gst_cuda_ops_dot_at (self->vectorisation, i))
        gst_cuda_ops_print_dot (self, i, cell, rounds, round);
      else if (is_due)
        print_fate (self, i, cell);
    }
    if (rounds->count == 1 && first == apart - 1)
      print_early_stores (self, i);
  }
}

static void
print_cells (GstCudaOpsPrinter *self)
{
  const GstCudaOpsVectorisation *vectorisation = self->vectorisation;
  g_autofree GstCudaOpsRounds *rounds = gst_cuda_ops_rounds_new (vectorisation);

  if (vectorisation->in_pieces) {
    gst_cuda_ops_print_pieces (self);
    return;
  }
  gst_cuda_ops_print_reads (self);
  self->has_reads = TRUE;
  for (guint round = 0; round < rounds->count; round++) {
    for (guint cell = 0; cell < vectorisation->cells / (vectorisation->pairings ? 2 : 1); cell++)
      print_round (self, rounds, round, cell);
  }
}

/* Opens the loop over the layers, after the steps that they have in common. */
static void
print_shared (GstCudaOpsPrinter *self)
{
  self->has_reads = TRUE;
  for (guint cell = 0; cell < self->vectorisation->cells; cell++) {
    for (guint i = 0; i < self->stage->n_steps; i++) {
      if (self->vectorisation->shared[i])
        print_fate (self, i, cell);
    }
  }
  PRINT ("#pragma unroll 1\n    do {\n");
}

/* A line for each cell of each store of a loop. f is what it carries. */
static void
print_carried (GstCudaOpsPrinter *self, gboolean ends)
{
  for (guint i = 0; i < self->stage->n_stores; i++) {
    const guint step = self->stage->stores[i].values[0];

    for (guint cell = 0; cell < self->vectorisation->cells; cell++) {
      if (ends)
        PRINT ("    const W s%u_%u = f%u_%u;\n", step, cell, i, cell);
      else
        PRINT ("    f%u_%u = s%u_%u;\n", i, cell, step, cell);
    }
  }
}

static void
print_loop (GstCudaOpsPrinter *self)
{
  const GstCudaOpsStage *stage = self->stage;

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    for (guint cell = 0; step->kind == GST_CUDA_OPS_STEP_CARRY && cell < self->vectorisation->cells;
         cell++) {
      PRINT ("    W f%u_%u = ", step->index, cell);
      gst_cuda_ops_print_number (self, step->number, step->type);
      PRINT (";\n");
    }
  }
  PRINT ("#pragma unroll 1\n    for (Index turn = 0; turn < %u; turn++) {\n", stage->turns);
  print_cells (self);
  print_carried (self, FALSE);
  PRINT ("    }\n");
  print_carried (self, TRUE);
}

/* The functions that steps call. */
static void
print_calls (GstCudaOpsPrinter *self)
{
  const GstCudaOpsStage *stage = self->stage;
  gboolean declared[GST_CUDA_OPS_N_OPS] = { FALSE };

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsOp op = stage->steps[i].op;

    if (stage->steps[i].kind != GST_CUDA_OPS_STEP_OP ||
        !gst_cuda_ops_vectorisation_outlines (self->vectorisation, op) || declared[op])
      continue;
    declared[op] = TRUE;
    PRINT ("template <class... T> GST_CUDA_OPS_OUTLINE auto call_%s (T... a) -> decltype (op_%s "
           "(a...)) { return op_%s (a...); }\n",
        gst_cuda_ops_operators[op].id, gst_cuda_ops_operators[op].id,
        gst_cuda_ops_operators[op].id);
  }
}

/* The numbers that steps look up, each in the type of the last lookup that starts before it. */
static void
print_numbers (GstCudaOpsPrinter *self)
{
  const GstCudaOpsStage *stage = self->stage;
  g_autofree const GstCudaOpsStep **lookups = g_new0 (const GstCudaOpsStep *, stage->n_numbers);
  const GstCudaOpsStep *lookup = NULL;

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_LOOKUP)
      lookup = lookups[step->index] = step;
  }
  for (guint i = 0; lookup && i < stage->n_numbers; i++) {
    PRINT (i ? ", " : "static __device__ const u64 numbers[] = { ");
    lookup = lookups[i] ? lookups[i] : lookup;
    gst_cuda_ops_print_bits (self, stage->numbers[i], lookup->type);
  }
  PRINT (lookup ? " };\n\n" : "\n");
}

/* For many steps the compiler would take so many registers that one block runs alone, and waits.
 * But that is better than to spill what has been read, which in pairs takes twice the room. */
static gboolean
wants_two_blocks (const GstCudaOpsVectorisation *vectorisation)
{
  return vectorisation->stage->n_steps > MAX_UNBOUNDED_STEPS &&
      gst_cuda_ops_vectorisation_held_bytes (vectorisation) * (vectorisation->pairings ? 2 : 1) <=
      MAX_BOUNDED_READ_BYTES;
}

static void
print_arguments (GstCudaOpsPrinter *self, guint layers)
{
  const GstCudaOpsStage *stage = self->stage;

  PRINT ("struct StageArguments : Arguments<%u, %u, %s, %u> {\n", MAX (stage->n_views, 1), layers,
      gst_cuda_ops_number_type_name (gst_cuda_ops_stage_parameter_type (stage)),
      gst_cuda_ops_vectorisation_n_parameters (self->vectorisation, layers));
  if (gst_cuda_ops_stage_has_sections (stage))
    PRINT ("  GstCudaOpsSectionArguments sections[%u];\n", layers);
  else if (gst_cuda_ops_stage_n_extents (stage) > 0)
    PRINT ("  u64 extents[%u];\n", gst_cuda_ops_stage_n_extents (stage));
  if (stage->n_taps > 0) {
    PRINT ("  GstCudaOpsKernelTaps taps[%u][%u];\n",
        gst_cuda_ops_stage_taps_follow_crops (stage) ? layers : 1, stage->n_taps);
  }
  if (gst_cuda_ops_stage_n_crop_numbers (stage) > 0)
    PRINT ("  alignas (8) float crops[%u][%u];\n", layers, GST_CUDA_OPS_N_CROP_NUMBERS);
  if (stage->fills_readout)
    PRINT ("  alignas (8) u64 readouts[%u];\n", layers);
  PRINT ("};\n");
}

/* The types StageArguments, Luts and Stage. */
static void
print_stage (GstCudaOpsPrinter *self, guint layers)
{
  const GstCudaOpsVectorisation *vectorisation = self->vectorisation;
  const GstCudaOpsStage *stage = self->stage;
  const gboolean has_sections = gst_cuda_ops_stage_has_sections (stage);
  const gboolean reduces = stage->n_reductions > 0 && !has_sections;

  PRINT ("typedef %s W;\n", stage->wide ? "double" : "float");
  print_arguments (self, layers);
  print_calls (self);
  print_numbers (self);
  gst_cuda_ops_print_luts (self);
  if (vectorisation->tally_slots > 0) {
    PRINT ("__shared__ Tally<%u, %d> tally;\n", vectorisation->tally_slots,
        vectorisation->tally_is_keyed);
  }
  PRINT ("struct Stage {\n  typedef %s Index;\n  enum { V = %u };\n",
      vectorisation->long_rows ? "long long" : "int", vectorisation->cells);
  if (reduces)
    gst_cuda_ops_print_reduction_members (self->text, vectorisation);
  else if (has_sections)
    gst_cuda_ops_print_section_members (self->text, vectorisation);
  PRINT (
      "  static GST_CUDA_OPS_INLINE void run (const StageArguments &arguments, u32 layer, Index x, "
      "Index y%s)\n  {\n",
      reduces            ? ", bool counts, Totals &totals, u32 *bins"
          : has_sections ? ", Totals &terms"
                         : "");

  if (vectorisation->shared)
    print_shared (self);
  gst_cuda_ops_print_views (self);
  if (stage->has_guard) {
    PRINT ("    if (!v%u.row<0> (y / %u, 0).at<1, 0> (x / %u, 0).words[0])\n      return;\n",
        stage->n_views - 1, GST_CUDA_OPS_GUARD_ROWS, GST_CUDA_OPS_GUARD_COLUMNS);
  }
  if (stage->turns > 0)
    print_loop (self);
  else
    print_cells (self);
  for (guint i = self->n_stored; i < stage->n_stores; i++)
    (stage->stores[i].tallies ? print_tally : print_store) (self, i);
  if (has_sections)
    gst_cuda_ops_print_terms (self->text, stage);
  else
    gst_cuda_ops_print_reductions (self->text, vectorisation);
  if (vectorisation->shared)
    PRINT ("    } while ((layer += gridDim.z) < (u32) arguments.header.layers);\n");

  PRINT ("  }\n};\n");
}

gchar *
gst_cuda_ops_print_kernel (
    const GstCudaOpsVectorisation *vectorisation, guint layers, gboolean aligned)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  GstCudaOpsPrinter printer = { g_string_new (NULL), vectorisation, stage, aligned },
                    *self = &printer;
  const gboolean reduces = stage->n_reductions > 0;
  const gboolean has_sections = gst_cuda_ops_stage_has_sections (stage);

  if (vectorisation->recurrence)
    PRINT ("#define GST_CUDA_OPS_RECURS\n");
  if (stage->n_taps > 0)
    PRINT ("#include \"taps.cuh\"\n");
  if (vectorisation->tally_slots > 0)
    PRINT ("#include \"tallies.cuh\"\n");
  if (vectorisation->dots)
    PRINT ("#include \"dots.cuh\"\n");
  if (vectorisation->pairings)
    PRINT ("#include \"pairs.cuh\"\n");
  PRINT ("#include \"%s.cuh\"\n\nnamespace cudaops {\n",
      has_sections  ? "sections"
          : reduces ? "groups"
                    : "cells");
  print_stage (self, layers);
  PRINT ("}\n\nextern \"C\" __global__ void __launch_bounds__ "
         "(GST_CUDA_OPS_BLOCK_THREADS%s) " GST_CUDA_OPS_KERNEL_NAME
         " (const cudaops::StageArguments arguments)\n"
         "{\n%s",
      wants_two_blocks (vectorisation) ? ", 2" : "",
      vectorisation->luts->n_tables > 0 ? "  cudaops::fill_luts<cudaops::Luts> (arguments);\n"
                                        : "");
  if (vectorisation->tally_slots > 0)
    PRINT ("  cudaops::tally.count_cells<cudaops::Stage, %u>", stage->stores[0].view);
  else
    PRINT ("  cudaops::%s<cudaops::Stage>",
        has_sections  ? "reduce_sections"
            : reduces ? "reduce_cells"
                      : "for_each_cell");
  PRINT (" (arguments);\n}\n");
  return g_string_free (self->text, FALSE);
}

static void
print_shape (GstCudaOpsPrinter *self)
{
  const GstCudaOpsFusion *fusion = self->fusion;
  const GstCudaOpsPanelAxis *axes[] = { &fusion->x, &fusion->y };

  PRINT ("typedef PanelShape<");
  for (guint i = 0; i < G_N_ELEMENTS (axes); i++) {
    PRINT ("PanelAxis<%u, %u, %u, %u, %u>, ", axes[i]->size, axes[i]->before, axes[i]->advance,
        axes[i]->written, axes[i]->readers);
  }
  PRINT ("%u, %u, %u, %u> Shape;\n", fusion->planes,
      fusion->reader->stage->views[fusion->view].step, fusion->stride, fusion->threads);
}

gchar *
gst_cuda_ops_print_fused_kernel (const GstCudaOpsFusion *fusion, guint layers, gboolean aligned)
{
  static const gchar *const names[] = { "writer", "reader" };
  const GstCudaOpsVectorisation *parts[] = { fusion->writer, fusion->reader };
  GstCudaOpsPrinter printer = { g_string_new (NULL), .fusion = fusion }, *self = &printer;

  PRINT ("#include \"dots.cuh\"\n#include \"pairs.cuh\"\n#include \"panels.cuh\"\n\nnamespace "
         "cudaops {\n");
  print_shape (self);
  for (guint i = 0; i < G_N_ELEMENTS (parts); i++) {
    printer = (GstCudaOpsPrinter){ self->text, parts[i], parts[i]->stage, aligned, fusion };
    PRINT ("\nnamespace %s {\n", names[i]);
    print_stage (self, layers);
    PRINT ("}\n");
  }
  PRINT ("\nstruct FusedArguments {\n  reader::StageArguments reading;\n"
         "  writer::StageArguments writing;\n};\n}\n\n"
         "extern \"C\" __global__ void __launch_bounds__ (%u, %u) " GST_CUDA_OPS_KERNEL_NAME
         " (const cudaops::FusedArguments arguments)\n{\n  using namespace cudaops;\n\n",
      fusion->threads, 512 / fusion->threads);
  if (fusion->writer->luts->n_tables > 0)
    PRINT ("  fill_luts<writer::Luts> (arguments.writing);\n");
  if (fusion->reader->luts->n_tables > 0)
    PRINT ("  fill_luts<reader::Luts> (arguments.reading);\n");
  PRINT ("  fuse<Shape, writer::Stage, reader::Stage, %u> (arguments);\n}\n", fusion->view);
  return g_string_free (self->text, FALSE);
}
