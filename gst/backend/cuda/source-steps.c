/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-steps.h"

#include <string.h>

#include "source-gathers.h"
#include "source-taps.h"

#define MAX_CONDITION_DEPTH 3

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

guint64
gst_cuda_ops_number_bits (gdouble number, GstCudaOpsSampleType type)
{
  const gfloat narrow = (gfloat) number;
  guint64 wide_bits;
  guint32 narrow_bits;

  memcpy (&wide_bits, &number, sizeof wide_bits);
  memcpy (&narrow_bits, &narrow, sizeof narrow_bits);
  return type == GST_CUDA_OPS_FLOAT64 ? wide_bits : narrow_bits;
}

/* Numbers go in as their bits, which no locale and no compiler reads differently. */
void
gst_cuda_ops_print_bits (GstCudaOpsPrinter *self, gdouble number, GstCudaOpsSampleType type)
{
  PRINT ("0x%" G_GINT64_MODIFIER "xull", gst_cuda_ops_number_bits (number, type));
}

void
gst_cuda_ops_print_number (GstCudaOpsPrinter *self, gdouble number, GstCudaOpsSampleType type)
{
  PRINT ("from_bits<%s> (", gst_cuda_ops_number_type_name (type));
  gst_cuda_ops_print_bits (self, number, type);
  PRINT (")");
}

void
gst_cuda_ops_print_variable (GstCudaOpsPrinter *self, guint index, guint cell)
{
  PRINT ("    const %s s%u_%u = ", gst_cuda_ops_step_type_name (self, index), index, cell);
}

void
gst_cuda_ops_print_views (GstCudaOpsPrinter *self)
{
  for (guint i = 0; i < self->stage->n_views; i++) {
    const GstCudaOpsView *view = &self->stage->views[i];

    if (gst_cuda_ops_is_panel (self, view)) {
      PRINT ("    const Panel<Shape, %d> v%u (arguments.sizes[%u]);\n",
          self->vectorisation == self->fusion->reader, i, i);
      continue;
    }
    PRINT (
        "    const View<Index, %u, %u, %d> v%u (arguments.planes[layer][%u], arguments.sizes[%u], "
        "%s);\n",
        view->step, view->pitch, self->aligned, i, i, i,
        gst_cuda_ops_view_is_run (view) ? "arguments.header.length" : "1");
  }
}

void
gst_cuda_ops_print_encoding (GstCudaOpsPrinter *self, const GstCudaOpsView *view)
{
  PRINT ("Encoding{ 1, 1, 0, %u, %u }", view->encoding.swapped, view->encoding.shift);
}

void
gst_cuda_ops_print_coordinate (GstCudaOpsPrinter *self, const GstCudaOpsCoordinate *at, guint cell)
{
  if (at->axis == GST_CUDA_OPS_AXIS_NONE) {
    PRINT ("%d", at->offset);
    return;
  }

  /* Without a sign, a division by a constant takes fewer instructions. */
  if (at->axis == GST_CUDA_OPS_AXIS_INDEX) {
    PRINT ("(Index) ((u64) (arguments.header.origin + (x + %u) * %u) / %u %% %u)", cell, at->scale,
        at->divisor, at->modulus);
    return;
  }

  if (at->axis == GST_CUDA_OPS_AXIS_VALUE)
    gst_cuda_ops_print_index (self, at->value, cell);
  else if (at->axis == GST_CUDA_OPS_AXIS_X)
    PRINT ("(x + %u)", cell);
  else
    PRINT (at->axis == GST_CUDA_OPS_AXIS_Y ? "y" : "turn");
  PRINT (" * %u / %u", at->scale, MAX (at->divisor, 1));
  if (at->modulus)
    PRINT (" %% %u", at->modulus);
  PRINT (" + %d", at->offset);
}

static gboolean
is_row_inside (
    const GstCudaOpsPrinter *self, const GstCudaOpsView *view, const GstCudaOpsCoordinate *row)
{
  return !self->stage->any_size && gst_cuda_ops_coordinate_holds_in_row (row) && !row->modulus &&
      row->offset >= 0 && gst_cuda_ops_coordinate_at (row, self->stage->rows - 1) < view->rows;
}

void
gst_cuda_ops_print_row (GstCudaOpsPrinter *self, guint view, const GstCudaOpsCoordinate *row,
    const GstCudaOpsCoordinate *channel, guint cell)
{
  PRINT ("v%u.row<%d> (", view, is_row_inside (self, &self->stage->views[view], row));
  gst_cuda_ops_print_coordinate (self, row, cell);
  PRINT (", ");
  gst_cuda_ops_print_coordinate (self, channel, cell);
  PRINT (")");
}

void
gst_cuda_ops_print_bytes (
    GstCudaOpsPrinter *self, const GstCudaOpsStep *load, guint cell, const gchar *between)
{
  const GstCudaOpsView *view = &self->stage->views[load->index];
  guint place = 0;

  if (gst_cuda_ops_vectorisation_covers (self->vectorisation, load)) {
    PRINT ("r%u", gst_cuda_ops_vectorisation_find (self->vectorisation, load, cell, &place));
  } else {
    const guint sample = gst_cuda_ops_encoding_size (&view->encoding);
    const guint size =
        self->aligned ? gst_cuda_ops_vectorisation_gather (self->vectorisation, load) : sample;

    place = load->offset % size / sample;
    PRINT ("unpack<%s> (", gst_cuda_ops_type_name (view));
    gst_cuda_ops_print_gather (self, load, cell, size, load->offset - place * sample);
    PRINT (", ");
    gst_cuda_ops_print_encoding (self, view);
    PRINT (")");
  }
  PRINT ("%s%u", between, place);
}

void
gst_cuda_ops_print_decoder (GstCudaOpsPrinter *self, const GstCudaOpsStep *load)
{
  const gchar *name = gst_cuda_ops_type_name (&self->stage->views[load->index]);

  if (gst_cuda_ops_step_is_word (load))
    PRINT ("%s::decode_word", name);
  else
    PRINT ("%s::decode<%s>", name, gst_cuda_ops_number_type_name (load->type));
}

static void
print_load (GstCudaOpsPrinter *self, const GstCudaOpsStep *load, guint cell)
{
  const GstCudaOpsEncoding *encoding = &self->stage->views[load->index].encoding;

  gst_cuda_ops_print_decoder (self, load);
  PRINT (" (");
  gst_cuda_ops_print_bytes (self, load, cell, ", ");
  PRINT (")");
  if (encoding->scaled) {
    PRINT (" * ");
    gst_cuda_ops_print_number (self, 1 / gst_cuda_ops_encoding_full_scale (encoding), load->type);
  }
}

/* Whether the step at @index is not 0. The compiler does not see through a truth that is a number.
 */
static void
print_condition (GstCudaOpsPrinter *self, guint index, guint cell, guint depth)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const gboolean is_open =
      gst_cuda_ops_is_at_hand (self, index) && step->kind == GST_CUDA_OPS_STEP_OP;

  if (is_open && step->op >= GST_CUDA_OPS_OP_EQ && step->op <= GST_CUDA_OPS_OP_GE) {
    PRINT ("(s%u_%u %s s%u_%u)", step->args[0], cell, gst_cuda_ops_operators[step->op].spelling,
        step->args[1], cell);
  } else if (is_open && step->op == GST_CUDA_OPS_OP_ISNAN) {
    PRINT ("(s%u_%u != s%u_%u)", step->args[0], cell, step->args[0], cell);
  } else if (is_open && depth > 0 &&
      (step->op == GST_CUDA_OPS_OP_AND || step->op == GST_CUDA_OPS_OP_OR)) {
    PRINT ("(");
    print_condition (self, step->args[0], cell, depth - 1);
    PRINT (step->op == GST_CUDA_OPS_OP_AND ? " & " : " | ");
    print_condition (self, step->args[1], cell, depth - 1);
    PRINT (")");
  } else {
    PRINT ("(s%u_%u != 0)", index, cell);
  }
}

static void
print_op (GstCudaOpsPrinter *self, const GstCudaOpsStep *step, guint cell)
{
  const GstCudaOpsStep *first = &self->stage->steps[step->args[0]];
  gint zero;
  guint product;

  if (self->has_reads && gst_cuda_ops_vectorisation_covers (self->vectorisation, first) &&
      gst_cuda_ops_moves_zero (self->stage, step, &zero)) {
    gst_cuda_ops_print_decoder (self, first);
    PRINT (" (");
    gst_cuda_ops_print_bytes (self, first, cell, ", ");
    PRINT (", %d", zero);
  } else if (self->has_reads && gst_cuda_ops_adds_exact_product (self->stage, step, &product) &&
      self->vectorisation->luts->fates[step->args[product]].computed) {
    const guint *factors = self->stage->steps[step->args[product]].args;

    PRINT ("op_FMA (%ss%u_%u, s%u_%u, %ss%u_%u",
        step->op == GST_CUDA_OPS_OP_SUB && product ? "-" : "", factors[0], cell, factors[1], cell,
        step->op == GST_CUDA_OPS_OP_SUB && !product ? "-" : "", step->args[!product], cell);
  } else if (step->op == GST_CUDA_OPS_OP_SELECT) {
    PRINT ("choose (");
    print_condition (self, step->args[0], cell, MAX_CONDITION_DEPTH);
    PRINT (", s%u_%u, s%u_%u", step->args[1], cell, step->args[2], cell);
  } else if (gst_cuda_ops_limits_finite (self->stage, step)) {
    PRINT ("limit_finite (s%u_%u, s%u_%u", step->args[0], cell, step->args[1], cell);
  } else if (gst_cuda_ops_step_is_cast (step)) {
    PRINT ("(%s) %s(s%u_%u", gst_cuda_ops_number_type_name (step->type),
        gst_cuda_ops_step_is_word (step) ? "int64::encode " : "", step->args[0], cell);
  } else if (gst_cuda_ops_divides_by_inverse (self->stage, step)) {
    PRINT ("divide (s%u_%u, s%u_%u, ", step->args[0], cell, step->args[1], cell);
    if (gst_cuda_ops_step_is_literal (&self->stage->steps[step->args[1]]))
      gst_cuda_ops_print_number (
          self, 1 / (gfloat) self->stage->steps[step->args[1]].number, step->type);
    else
      PRINT ("invert (s%u_%u)", step->args[1], cell);
  } else if (step->op == GST_CUDA_OPS_OP_DIV && step->type == GST_CUDA_OPS_FLOAT32 &&
      first->range.bounded && first->range.low <= 0 && first->range.high >= 0 &&
      !gst_cuda_ops_vectorisation_outlines (self->vectorisation, step->op)) {
    PRINT ("divide_sample (s%u_%u, s%u_%u", step->args[0], cell, step->args[1], cell);
  } else {
    PRINT ("%s_%s (",
        gst_cuda_ops_vectorisation_outlines (self->vectorisation, step->op) ? "call" : "op",
        gst_cuda_ops_operators[step->op].id);
    for (guint i = 0; i < gst_cuda_ops_operators[step->op].arity; i++)
      PRINT (i ? ", s%u_%u" : "s%u_%u", step->args[i], cell);
  }
  PRINT (")");
}

void
gst_cuda_ops_print_step (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const gchar *type = gst_cuda_ops_step_type_name (self, index);

  if (gst_cuda_ops_step_resamples (step)) {
    gst_cuda_ops_print_resampling (self, index, cell);
    return;
  }
  gst_cuda_ops_print_variable (self, index, cell);
  switch (step->kind) {
    case GST_CUDA_OPS_STEP_CONSTANT:
      if (gst_cuda_ops_step_is_word (step))
        PRINT ("from_bits<i64> (0x%" G_GINT64_MODIFIER "xull)", step->word);
      else if (gst_cuda_ops_step_is_size (step))
        PRINT ("from_bits<%s> (arguments.extents[%u])", type, step->index - 1);
      else
        gst_cuda_ops_print_number (self, step->number, step->type);
      break;
    case GST_CUDA_OPS_STEP_PARAMETER:
      PRINT ("(%s) arguments.parameters[%u", type, step->index);
      if (step->index >= GST_CUDA_OPS_N_PARAMETERS && self->vectorisation->layer_parameters > 0)
        PRINT (" + %u * layer", self->vectorisation->layer_parameters);
      PRINT ("]");
      break;
    case GST_CUDA_OPS_STEP_CROP:
      PRINT ("arguments.crops[layer][%u]", step->index);
      break;
    case GST_CUDA_OPS_STEP_STATISTIC:
      /* The compiler would read and convert it for each cell. */
      if (cell > 0) {
        PRINT ("element (&s%u_0, 0)", index);
        break;
      }
      PRINT ("(%s) read_global<double> (statistic_at (arguments.header, layer, %u))", type,
          step->index);
      break;
    case GST_CUDA_OPS_STEP_COORDINATE:
      PRINT ("(%s) (", type);
      gst_cuda_ops_print_coordinate (self, &step->at[0], cell);
      PRINT (")");
      break;
    case GST_CUDA_OPS_STEP_LOOKUP:
      PRINT ("from_bits<%s> (numbers[%u + ", type, step->index);
      gst_cuda_ops_print_coordinate (self, &step->at[0], cell);
      PRINT ("])");
      break;
    case GST_CUDA_OPS_STEP_CARRY:
      PRINT ("f%u_%u", step->index, cell);
      break;
    case GST_CUDA_OPS_STEP_LOAD:
      print_load (self, step, cell);
      break;
    case GST_CUDA_OPS_STEP_OP:
      if (!gst_cuda_ops_print_interpolation (self, step, cell))
        print_op (self, step, cell);
      break;
  }
  PRINT (";\n");
}

gboolean
gst_cuda_ops_step_fits (const GstCudaOpsStep *step, const GstCudaOpsEncoding *encoding)
{
  return !encoding->scaled && step->range.bounded &&
      step->range.low > gst_cuda_ops_samples[encoding->type].lowest - 0.5 &&
      step->range.high < gst_cuda_ops_encoding_highest (encoding) + 0.5;
}

void
gst_cuda_ops_print_sample (
    GstCudaOpsPrinter *self, const GstCudaOpsView *view, guint index, guint cell)
{
  const GstCudaOpsEncoding *encoding = &view->encoding;
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const GstCudaOpsRange *range = &step->range;
  const gdouble highest = gst_cuda_ops_encoding_highest (encoding);

  if (gst_cuda_ops_step_is_word (step)) {
    PRINT ("(u64) s%u_%u", index, cell);
    return;
  }
  PRINT ("%s::encode (", gst_cuda_ops_type_name (view));
  if (gst_cuda_ops_step_fits (step, encoding)) {
    PRINT ("s%u_%u)", index, cell);
    return;
  }
  if (range->bounded && step->type == GST_CUDA_OPS_FLOAT32 &&
      gst_cuda_ops_view_has_short_integers (view) &&
      gst_cuda_ops_samples[encoding->type].lowest == 0)
    PRINT ("limit_finite (s%u_%u", index, cell);
  else
    PRINT ("%s::saturate (s%u_%u", gst_cuda_ops_type_name (view), index, cell);
  if (encoding->scaled) {
    PRINT (" * ");
    gst_cuda_ops_print_number (self, gst_cuda_ops_encoding_full_scale (encoding), step->type);
  }
  PRINT (", ");
  gst_cuda_ops_print_number (self, highest, step->type);
  PRINT ("))");
}
