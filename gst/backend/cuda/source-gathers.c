/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-gathers.h"

#include <math.h>

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

/* A whole number as the cast of one step, plus a constant. */
typedef struct {
  guint step, plus;
  gdouble highest; /* if it is limited, which holds even in cells beyond the grid; else infinity */
} Index;

static const GstCudaOpsStep *
argument (const GstCudaOpsPrinter *self, const GstCudaOpsStep *step, guint place)
{
  return &self->stage->steps[step->args[place]];
}

/* The constant that @step is limited to, if every float and an int hold that. */
static gdouble
limit_of (const GstCudaOpsPrinter *self, const GstCudaOpsStep *step)
{
  return step->op == GST_CUDA_OPS_OP_LIMIT && step->range.bounded &&
          argument (self, step, 1)->kind == GST_CUDA_OPS_STEP_CONSTANT &&
          argument (self, step, 1)->number < GST_CUDA_OPS_FLOAT32_INTEGERS
      ? argument (self, step, 1)->number
      : INFINITY;
}

static gboolean
floors_by_cast (const GstCudaOpsPrinter *self, const GstCudaOpsStep *step)
{
  return step->op == GST_CUDA_OPS_OP_FLOOR && isfinite (limit_of (self, argument (self, step, 0)));
}

static Index
find_uncounted (const GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  if (gst_cuda_ops_is_at_hand (self, index) && floors_by_cast (self, step))
    index = step->args[0];
  return (Index){ index, 0, limit_of (self, &self->stage->steps[index]) };
}

static Index
find_index (const GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  if (gst_cuda_ops_is_at_hand (self, index) && step->op == GST_CUDA_OPS_OP_ADD &&
      gst_cuda_ops_step_is_literal (argument (self, step, 1)) &&
      argument (self, step, 1)->number == 1) {
    const Index before = find_uncounted (self, step->args[0]);

    if (isfinite (before.highest))
      return (Index){ before.step, 1, before.highest + 1 };
  }
  return find_uncounted (self, index);
}

void
gst_cuda_ops_print_index (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const Index found = find_index (self, index);

  /* Without a sign, a division by a constant takes fewer instructions. */
  PRINT (isfinite (found.highest) ? "(u32) ((int) s%u_%u + %u)" : "((Index) s%u_%u + %u)",
      found.step, cell, found.plus);
}

static gboolean
stays_below (const GstCudaOpsPrinter *self, const GstCudaOpsCoordinate *at, guint64 size)
{
  const gdouble highest =
      at->axis == GST_CUDA_OPS_AXIS_VALUE ? find_index (self, at->value).highest : INFINITY;

  return isfinite (highest) && (guint64) gst_cuda_ops_coordinate_at (at, (guint64) highest) < size;
}

/* Prints the first of the neighbours that @at is one of, and returns how far it is from that. */
static guint
print_corner (GstCudaOpsPrinter *self, const GstCudaOpsCoordinate *at, guint cell, gboolean inside)
{
  Index found;

  if (!inside || at->divisor > 1) {
    gst_cuda_ops_print_coordinate (self, at, cell);
    return 0;
  }
  found = find_index (self, at->value);
  PRINT ("(int) s%u_%u", found.step, cell);
  return found.plus;
}

void
gst_cuda_ops_print_gather (
    GstCudaOpsPrinter *self, const GstCudaOpsStep *load, guint cell, guint size, guint offset)
{
  const GstCudaOpsView *view = &self->stage->views[load->index];
  const gboolean inside[] = { !view->streams && stays_below (self, &load->at[0], view->columns),
    stays_below (self, &load->at[1], view->rows) };

  if (load->at[0].axis == GST_CUDA_OPS_AXIS_VALUE || load->at[1].axis == GST_CUDA_OPS_AXIS_VALUE) {
    guint right, down;

    PRINT ("v%u.from<%d, %d> (", load->index, inside[0], inside[1]);
    right = print_corner (self, &load->at[0], cell, inside[0]);
    PRINT (", ");
    down = print_corner (self, &load->at[1], cell, inside[1]);
    PRINT (", %u, ", down);
    gst_cuda_ops_print_coordinate (self, &load->at[2], cell);
    PRINT (").gather<%u, 1> (%u", size, right);
  } else {
    gst_cuda_ops_print_row (self, load->index, &load->at[1], &load->at[2], cell);
    PRINT (".gather<%u, 0> (", size);
    gst_cuda_ops_print_coordinate (self, &load->at[0], cell);
  }
  PRINT (", %u)", offset);
}

static gboolean
gathers_unsigned (const GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  return step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_load_is_regular (step) &&
      !gst_cuda_ops_step_resamples (step) && gst_cuda_ops_is_at_hand (self, index) &&
      gst_cuda_ops_view_has_short_integers (&self->stage->views[step->index]) &&
      gst_cuda_ops_samples[self->stage->views[step->index].encoding.type].lowest == 0;
}

gboolean
gst_cuda_ops_print_interpolation (GstCudaOpsPrinter *self, const GstCudaOpsStep *step, guint cell)
{
  if (floors_by_cast (self, step)) {
    PRINT ("(%s) (int) s%u_%u", gst_cuda_ops_number_type_name (step->type), step->args[0], cell);
    return TRUE;
  }
  /* A mix is bounded only if its weight is from 0 to 1. */
  if (step->op != GST_CUDA_OPS_OP_MIX || step->type != GST_CUDA_OPS_FLOAT32 ||
      !step->range.bounded || !gathers_unsigned (self, step->args[0]) ||
      !gathers_unsigned (self, step->args[1]))
    return FALSE;

  PRINT ("mix_raised (");
  for (guint i = 0; i < 2; i++) {
    gst_cuda_ops_print_decoder (self, argument (self, step, i));
    PRINT (" (");
    gst_cuda_ops_print_bytes (self, argument (self, step, i), cell, ", ");
    PRINT (", -RAISED), ");
  }
  PRINT ("s%u_%u)", step->args[2], cell);
  return TRUE;
}
