/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* In the source, v is a view, r a read, s<step>_<cell> a value, and w what a store writes. */

#include "source.h"

#include <math.h>
#include <string.h>

#include "source-tallies.h"

/* Past this cost, library functions are called and not inlined: the compiler would take minutes. */
#define MAX_INLINED_COST 2048

/* Between these, dividing by the inverse meets neither an overflow nor a denormal. */
#define LEAST_SAFE 0x1p-30
#define MOST_SAFE 0x1p40

typedef struct {
  GString *text;
  const GstCudaOpsTiling *tiling;
  const GstCudaOpsStage *stage;
  gboolean aligned;
} Printer;

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

static const gchar *
type_of (const GstCudaOpsView *view)
{
  return gst_cuda_ops_samples[view->encoding.type].name;
}

/* Numbers go in as their bits, which no locale and no compiler reads differently. */
static void
print_bits (Printer *self, gdouble number)
{
  const gfloat narrow = (gfloat) number;
  guint64 wide_bits;
  guint32 narrow_bits;

  memcpy (&wide_bits, &number, sizeof wide_bits);
  memcpy (&narrow_bits, &narrow, sizeof narrow_bits);
  PRINT ("0x%" G_GINT64_MODIFIER "xull", self->stage->wide ? wide_bits : narrow_bits);
}

static void
print_number (Printer *self, gdouble number)
{
  PRINT ("from_bits<W> (");
  print_bits (self, number);
  PRINT (")");
}

/* What unpack() and pack() need. */
static void
print_encoding (Printer *self, const GstCudaOpsView *view)
{
  PRINT ("Encoding{ 1, 1, 0, %u, %u }", view->encoding.swapped, view->encoding.shift);
}

static void
print_coordinate (Printer *self, const GstCudaOpsCoordinate *at, guint cell)
{
  if (at->axis == GST_CUDA_OPS_AXIS_NONE) {
    PRINT ("%d", at->offset);
    return;
  }

  if (at->axis == GST_CUDA_OPS_AXIS_VALUE)
    PRINT ("(Index) s%u_%u", at->value, cell);
  else if (at->axis == GST_CUDA_OPS_AXIS_X)
    PRINT ("(x + %u)", cell);
  else
    PRINT ("y");
  PRINT (" * %u / %u", at->scale, MAX (at->divisor, 1));
  if (at->modulus)
    PRINT (" %% %u", at->modulus);
  PRINT (" + %d", at->offset);
}

static gboolean
is_inside (
    const Printer *self, const GstCudaOpsView *view, guint64 cell_bytes, gint64 start, guint size)
{
  return (self->aligned || !self->stage->streams) &&
      gst_cuda_ops_tiling_is_inside (self->tiling, view, cell_bytes, start, size);
}

static gboolean
is_row_inside (const Printer *self, const GstCudaOpsView *view, const GstCudaOpsCoordinate *row)
{
  return gst_cuda_ops_coordinate_holds_in_row (row) && !row->modulus && row->offset >= 0 &&
      gst_cuda_ops_coordinate_at (row, self->stage->rows - 1) < view->rows;
}

static void
print_row (Printer *self, guint view, const GstCudaOpsCoordinate *row,
    const GstCudaOpsCoordinate *channel, guint cell)
{
  PRINT ("v%u.row<%d> (", view, is_row_inside (self, &self->stage->views[view], row));
  print_coordinate (self, row, cell);
  PRINT (", ");
  print_coordinate (self, channel, cell);
  PRINT (")");
}

static void
print_views (Printer *self)
{
  for (guint i = 0; i < self->stage->n_views; i++) {
    const GstCudaOpsView *view = &self->stage->views[i];

    PRINT (
        "    const View<Index, %u, %u, %d> v%u (arguments.planes[layer][%u], arguments.sizes[%u], "
        "%s);\n",
        view->step, view->pitch, self->aligned, i, i, i,
        view->streams ? "arguments.header.length" : "1");
  }
}

/* All of these come first, so that they are in flight together. */
static void
print_read (Printer *self, guint index)
{
  const GstCudaOpsRead *read = &g_array_index (self->tiling->reads, GstCudaOpsRead, index);
  const GstCudaOpsStep *load = &self->stage->steps[read->load];
  const GstCudaOpsView *view = &self->stage->views[load->index];
  const gint64 step = view->step, in_column = (read->start % step + step) % step;
  const gboolean inside = is_inside (self, view, load->at[0].scale * step, read->start, read->size);

  PRINT ("    const Bytes r%u = unpack<%s> (", index, type_of (view));
  print_row (self, load->index, &load->at[1], &load->at[2], 0);
  if (step % read->size == 0) {
    PRINT (".at<%u, %d> (x * %u + %" G_GINT64_FORMAT ", %" G_GINT64_FORMAT "), ", read->size,
        inside, load->at[0].scale, (read->start - in_column) / step, in_column);
  } else {
    PRINT (".read<%u, %d> (x * %" G_GINT64_FORMAT " + %" G_GINT64_FORMAT "), ", read->size, inside,
        load->at[0].scale * step, read->start);
  }
  print_encoding (self, view);
  PRINT (");\n");
}

static void
print_load (Printer *self, const GstCudaOpsStep *load, guint cell)
{
  const GstCudaOpsView *view = &self->stage->views[load->index];
  guint place, read;

  PRINT ("%s::decode<W> (", type_of (view));
  if (gst_cuda_ops_tiling_covers (self->tiling, load)) {
    read = gst_cuda_ops_tiling_find (self->tiling, load, cell, &place);
    PRINT ("r%u, %u)", read, place);
  } else {
    PRINT ("unpack<%s> (", type_of (view));
    print_row (self, load->index, &load->at[1], &load->at[2], cell);
    PRINT (".at<%u, 0> (", gst_cuda_ops_encoding_size (&view->encoding));
    print_coordinate (self, &load->at[0], cell);
    PRINT (", %u), ", load->offset);
    print_encoding (self, view);
    PRINT ("), 0)");
  }
  if (view->encoding.scaled) {
    PRINT (" * ");
    print_number (self, 1 / gst_cuda_ops_encoding_full_scale (&view->encoding));
  }
}

static gboolean
is_safe_constant (const GstCudaOpsStep *step)
{
  return step->kind == GST_CUDA_OPS_STEP_CONSTANT && fabs (step->number) >= LEAST_SAFE &&
      fabs (step->number) <= MOST_SAFE;
}

/* A whole number, or one that a constant has been added to, is 0 or far from it. */
static gboolean
divides_by_inverse (const Printer *self, const GstCudaOpsStep *step)
{
  const GstCudaOpsStep *steps = self->stage->steps, *a = &steps[step->args[0]], *b;

  if (step->op != GST_CUDA_OPS_OP_DIV || self->stage->wide)
    return FALSE;
  b = &steps[step->args[1]];
  return is_safe_constant (b) && b->number > 0 && a->range.bounded &&
      MAX (-a->range.low, a->range.high) <= MOST_SAFE &&
      (a->range.whole ||
          (a->kind == GST_CUDA_OPS_STEP_OP &&
              (a->op == GST_CUDA_OPS_OP_ADD || a->op == GST_CUDA_OPS_OP_SUB) &&
              is_safe_constant (&steps[a->args[1]])));
}

static gboolean
is_outlined (const Printer *self, GstCudaOpsOp op)
{
  return self->tiling->cost > MAX_INLINED_COST &&
      (gst_cuda_ops_op_is_call (op) || op == GST_CUDA_OPS_OP_DIV || op == GST_CUDA_OPS_OP_SQRT);
}

static void
print_op (Printer *self, const GstCudaOpsStep *step, guint cell)
{
  if (divides_by_inverse (self, step)) {
    PRINT ("divide (s%u_%u, s%u_%u, ", step->args[0], cell, step->args[1], cell);
    print_number (self, 1 / (gfloat) self->stage->steps[step->args[1]].number);
  } else {
    PRINT ("%s_%s (", is_outlined (self, step->op) ? "call" : "op",
        gst_cuda_ops_operators[step->op].id);
    for (guint i = 0; i < gst_cuda_ops_operators[step->op].arity; i++)
      PRINT (i ? ", s%u_%u" : "s%u_%u", step->args[i], cell);
  }
  PRINT (")");
}

static void
print_step (Printer *self, guint index, guint cell)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  PRINT ("    const W s%u_%u = ", index, cell);
  switch (step->kind) {
    case GST_CUDA_OPS_STEP_CONSTANT:
      print_number (self, step->number);
      break;
    case GST_CUDA_OPS_STEP_PARAMETER:
      PRINT ("arguments.header.parameters.%s[%u]", self->stage->wide ? "f64" : "f32", step->index);
      break;
    case GST_CUDA_OPS_STEP_STATISTIC:
      PRINT ("(W) read_global<double> (statistic_at (arguments.header, layer, %u))", step->index);
      break;
    case GST_CUDA_OPS_STEP_COORDINATE:
      PRINT ("(W) (");
      print_coordinate (self, &step->at[0], cell);
      PRINT (")");
      break;
    case GST_CUDA_OPS_STEP_LOOKUP:
      PRINT ("from_bits<W> (numbers[%u + ", step->index);
      print_coordinate (self, &step->at[0], cell);
      PRINT ("])");
      break;
    case GST_CUDA_OPS_STEP_LOAD:
      print_load (self, step, cell);
      break;
    case GST_CUDA_OPS_STEP_OP:
      print_op (self, step, cell);
      break;
  }
  PRINT (";\n");
}

/* The bits of a sample of @view with the value of the step at @index. */
static void
print_sample (Printer *self, const GstCudaOpsView *view, guint index, guint cell)
{
  const GstCudaOpsEncoding *encoding = &view->encoding;
  const GstCudaOpsRange *range = &self->stage->steps[index].range;
  const gdouble highest = gst_cuda_ops_encoding_highest (encoding);
  const gboolean fits = !encoding->scaled && range->bounded &&
      range->low >= gst_cuda_ops_samples[encoding->type].lowest && range->high <= highest;

  PRINT ("%s::encode (", type_of (view));
  if (fits) {
    PRINT ("s%u_%u)", index, cell);
    return;
  }
  PRINT ("%s::saturate (s%u_%u", type_of (view), index, cell);
  if (encoding->scaled) {
    PRINT (" * ");
    print_number (self, gst_cuda_ops_encoding_full_scale (encoding));
  }
  PRINT (", ");
  print_number (self, highest);
  PRINT ("))");
}

static void
print_store (Printer *self, guint index)
{
  const GstCudaOpsStore *store = &self->stage->stores[index];
  const GstCudaOpsView *view = &self->stage->views[store->view];
  const guint size = gst_cuda_ops_encoding_size (&view->encoding),
              cell_bytes = store->n_values * size;
  const guint chunk = gst_cuda_ops_tiling_chunk (self->tiling, cell_bytes), in_chunk = chunk / size;
  const guint n_samples = self->tiling->cells * store->n_values;

  PRINT ("    Bytes w%u[%u] = {};\n", index, n_samples / in_chunk);
  for (guint i = 0; i < n_samples; i++) {
    PRINT ("    w%u[%u].set_sample<%u> (%u, ", index, i / in_chunk, size, i % in_chunk);
    print_sample (self, view, store->values[i % store->n_values], i / store->n_values);
    PRINT (");\n");
  }
  for (guint i = 0; i < n_samples / in_chunk; i++) {
    PRINT ("    w%u[%u] = pack<%s> (w%u[%u], ", index, i, type_of (view), index, i);
    print_encoding (self, view);
    PRINT (");\n");
  }

  PRINT ("    if (");
  print_coordinate (self, &store->row, 0);
  PRINT (" < v%u.rows)\n      ", store->view);
  print_row (self, store->view, &store->row, &store->channel, 0);
  PRINT (".write<%u, %d> (x * %u, w%u);\n", chunk,
      is_inside (self, view, cell_bytes, 0, n_samples * size), cell_bytes, index);
}

/* The numbers that steps look up, and the functions that they call. */
static void
print_declarations (Printer *self)
{
  const GstCudaOpsStage *stage = self->stage;
  gboolean declared[GST_CUDA_OPS_N_OPS] = { FALSE }, looks_up = FALSE;

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsOp op = stage->steps[i].op;

    looks_up |= stage->steps[i].kind == GST_CUDA_OPS_STEP_LOOKUP;
    if (stage->steps[i].kind != GST_CUDA_OPS_STEP_OP || !is_outlined (self, op) || declared[op])
      continue;
    declared[op] = TRUE;
    PRINT ("GST_CUDA_OPS_OUTLINE W call_%s (W a, W b = 0) { return op_%s (a, b); }\n",
        gst_cuda_ops_operators[op].id, gst_cuda_ops_operators[op].id);
  }

  for (guint i = 0; looks_up && i < stage->n_numbers; i++) {
    PRINT (i ? ", " : "static __device__ const u64 numbers[] = { ");
    print_bits (self, stage->numbers[i]);
  }
  PRINT (looks_up ? " };\n\n" : "\n");
}

gchar *
gst_cuda_ops_print_kernel (const GstCudaOpsTiling *tiling, guint layers, gboolean aligned)
{
  const GstCudaOpsStage *stage = tiling->stage;
  Printer printer = { g_string_new (NULL), tiling, stage, aligned }, *self = &printer;
  const gboolean tallies = stage->n_tallies > 0;

  PRINT ("#include \"%s.cuh\"\n\nnamespace cudaops {\ntypedef %s W;\n"
         "typedef Arguments<%u, %u> StageArguments;\n",
      tallies ? "groups" : "cells", stage->wide ? "double" : "float", MAX (stage->n_views, 1),
      layers);
  print_declarations (self);
  PRINT ("struct Stage {\n  typedef %s Index;\n  enum { V = %u };\n",
      tiling->long_rows ? "long long" : "int", tiling->cells);
  if (tallies)
    gst_cuda_ops_print_tally_members (self->text, tiling);
  PRINT (
      "  static GST_CUDA_OPS_INLINE void run (const StageArguments &arguments, u32 layer, Index x, "
      "Index y%s)\n  {\n",
      tallies ? ", bool counts, Totals &totals, u32 *bins" : "");

  print_views (self);
  for (guint i = 0; i < tiling->reads->len; i++)
    print_read (self, i);
  for (guint cell = 0; cell < tiling->cells; cell++) {
    for (guint i = 0; i < stage->n_steps; i++)
      print_step (self, i, cell);
  }
  for (guint i = 0; i < stage->n_stores; i++)
    print_store (self, i);
  gst_cuda_ops_print_tallies (self->text, tiling);

  PRINT ("  }\n};\n}\n\nextern \"C\" __global__ void __launch_bounds__ "
         "(GST_CUDA_OPS_BLOCK_THREADS) " GST_CUDA_OPS_KERNEL_NAME
         " (const cudaops::StageArguments arguments)\n"
         "{\n  cudaops::%s<cudaops::Stage> (arguments);\n}\n",
      tallies ? "tally_cells" : "for_each_cell");
  return g_string_free (self->text, FALSE);
}
