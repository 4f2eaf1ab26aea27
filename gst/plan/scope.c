/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "scope.h"

#include "counts.h"
#include "gst/format/packing.h"
#include "operands.h"
#include "range.h"
#include "translation.h"
#include "types.h"
#include "windows.h"

#define ALPHA GST_CUDA_OPS_ALPHA

const GstCudaOpsValue *
gst_cuda_ops_scope_value (const GstCudaOpsScope *self, guint index)
{
  if (gst_cuda_ops_scope_hoist (self, index) == GST_CUDA_OPS_HOIST_NONE)
    return self->values[index];
  return gst_cuda_ops_graph_unary (self->graph, GST_CUDA_OPS_VALUE_PRECISE, 0, self->values[index]);
}

const GstCudaOpsValue *
gst_cuda_ops_scope_input (const GstCudaOpsScope *self, guint pad)
{
  return gst_cuda_ops_operand_read (
      self, (GstCudaOpsOperand){ .pad = pad }, NULL, GST_CUDA_OPS_AS_WORKING);
}

guint
gst_cuda_ops_scope_count_channels (const GstCudaOpsScope *self, const GstCudaOpsValue *value)
{
  guint most = self->output->channels;

  if (value->channels > 1 || !(value->traits & GST_CUDA_OPS_BY_CHANNEL))
    return value->channels;
  for (guint i = 0; i < self->request->formula->n_nodes; i++)
    most = MAX (most, self->channels[i].most);
  return most;
}

GstCudaOpsColour
gst_cuda_ops_scope_literal_yuv (const GstCudaOpsScope *self, guint depth)
{
  const GstCudaOpsLayout *main = self->request->inputs[0];

  return gst_cuda_ops_colour_yuv (
      gst_cuda_ops_layout_is_picture (main) ? main->matrix : GST_VIDEO_COLOR_MATRIX_BT709, TRUE,
      depth);
}

static GstCudaOpsColour
choose_working_colour (const GstCudaOpsScope *self)
{
  const GstCudaOpsRequest *request = self->request;
  const GstCudaOpsLayout *main = request->inputs[0];
  const guint white = gst_cuda_ops_scope_is_literal (self) ? 0 : self->shape.white;
  const guint depth = white                   ? g_bit_storage (white)
      : gst_cuda_ops_layout_is_picture (main) ? gst_cuda_ops_colour_of (main).depth
                                              : GST_CUDA_OPS_COLOUR_SEEN.depth;

  if (request->colorspace != GST_CUDA_OPS_COLORSPACE_YUV)
    return gst_cuda_ops_colour_rgb (depth);

  GST_CUDA_OPS_FOR_EACH_BIT (pad, request->formula->pads) {
    const GstCudaOpsLayout *layout = request->inputs[pad];

    if (layout && layout->family == GST_CUDA_OPS_FAMILY_YUV &&
        !gst_cuda_ops_request_is_grey (request, pad))
      return gst_cuda_ops_colour_yuv (layout->matrix, layout->full_range, depth);
  }
  return gst_cuda_ops_scope_literal_yuv (self, depth);
}

/* Floats with no gaps, which depend on nothing that another formula for the same output would
 * change. In YUV, chroma that the output has once for several pixels is kept once too. */
static void
lay_out_last (GstCudaOpsScope *self, GstCudaOpsColour colour)
{
  const GstCudaOpsLayout *output = self->output, *main = self->request->inputs[0];
  const GstCudaOpsBlockSize block = gst_cuda_ops_chroma_block (output);
  const GstCudaOpsSampleType type = self->wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32;
  const gboolean in_yuv = colour.family || gst_cuda_ops_colour_is_yuv (self->working);
  const guint size = gst_cuda_ops_samples[type].size;
  GstCudaOpsLayout *last = &self->last;
  guint64 row;

  self->last_colour = colour;
  *last = (GstCudaOpsLayout){ GST_CUDA_OPS_FAMILY_TENSOR, { type },
    gst_cuda_ops_request_keeps_form (self->request, &self->shape)
        ? gst_cuda_ops_layout_n_components (main)
        : self->shape.channels,
    .width = output->width, .height = output->height, .planar = output->planar };
  row = output->width * (last->planar ? 1 : last->channels) * size;
  last->size = output->width * last->channels * size * output->height;

  /* So that it starts anew when its numbers come to mean something else. */
  last->matrix = colour.family ? colour.matrix : self->working.matrix;
  last->full_range = colour.full_range;
  last->white = colour.family ? (guint) gst_cuda_ops_colour_most (colour) : 0;

  if (in_yuv && block.width > 1 && last->channels == ALPHA) {
    last->video = gst_video_format_get_info (
        block.height > 1 ? GST_VIDEO_FORMAT_NV12 : GST_VIDEO_FORMAT_NV16);
    last->cosited_x = output->cosited_x;
    last->cosited_y = output->cosited_y;
    last->interlaced = output->interlaced;
    row = GST_ROUND_UP_2 (output->width) * size;
    last->offsets[1] = row * output->height;
    last->size = last->offsets[1] + row * (((output->height - 1) >> (block.height > 1)) + 1);
  }
  last->strides[0] = last->strides[1] = (gint) MIN (row, G_MAXINT);
}

/* A result that blends `last` with stored YUV is kept as the output is, and so never converted. */
static gboolean
translate_with_last (GstCudaOpsScope *self, GError **error)
{
  const GstCudaOpsColour output = gst_cuda_ops_colour_of (self->output);

  if (!gst_cuda_ops_scope_is_literal (self) && gst_cuda_ops_colour_is_yuv (output) &&
      self->shape.channels >= ALPHA &&
      gst_cuda_ops_colour_equal (self->working, GST_CUDA_OPS_COLOUR_SEEN)) {
    lay_out_last (self, output);
    if (!gst_cuda_ops_translate_nodes (self, error))
      return FALSE;
    if (gst_cuda_ops_blends_stay_in (
            self->blends, self->values[self->request->formula->result], output))
      return TRUE;
  }

  lay_out_last (self, (GstCudaOpsColour){ 0 });
  if (self->last.strides[0] < G_MAXINT || self->output->height == 1)
    return gst_cuda_ops_translate_nodes (self, error);
  g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "A row of sink_0 would take 2 GiB or more in `last`. Give the tensor shorter rows.");
  return FALSE;
}

/* Each grid has its own state, which only the value on that grid writes. Returns an unresized()
 * that would part the two: one within the definition, or one around a statistic within it. */
static const GstCudaOpsNode *
find_parted_past (const GstCudaOpsFormula *formula)
{
  enum {
    OPEN = 1 << 0,
    MEASURED = 1 << 1
  };
  g_autofree guint8 *pasts = g_new0 (guint8, formula->n_nodes);

  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];

    pasts[i] = node->kind == GST_CUDA_OPS_NODE_OWN_PAST ? OPEN : 0;
    for (guint j = 0; j < node->n_args; j++)
      pasts[i] |= pasts[node->args[j]];
    if (node->kind == GST_CUDA_OPS_NODE_UNRESIZED && pasts[i])
      return node;
    if (node->kind == GST_CUDA_OPS_NODE_STATISTIC)
      pasts[i] = pasts[i] & OPEN ? OPEN | MEASURED : 0;
    if (node->kind == GST_CUDA_OPS_NODE_KEPT)
      pasts[i] &= MEASURED;
  }
  return NULL;
}

/* It shares all with @self but its grid and its values. */
static gboolean
add_unresized (GstCudaOpsScope *self, GError **error)
{
  const GstCudaOpsFormula *formula = self->request->formula;
  const GstCudaOpsLayout *main = self->request->inputs[0];
  const GstCudaOpsNode *node = formula->nodes, *end = node + formula->n_nodes;
  GstCudaOpsScope *inner;

  while (node < end && node->kind != GST_CUDA_OPS_NODE_UNRESIZED)
    node++;
  if (node == end || gst_cuda_ops_geometry_is_identity (&self->geometry, main, self->output))
    return TRUE;
  if (formula->uses_last) {
    return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, node->column,
        "this is on the grid of sink_0, and 'last' on that of the output, which is another; resize "
        "in the next element");
  }
  if ((node = find_parted_past (formula))) {
    return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, node->column,
        "this is on the grid of sink_0, and needs an own past on that of the output, which is "
        "another; resize in the next element");
  }

  inner = g_new (GstCudaOpsScope, 1);
  *inner = *self;
  inner->outer = self;
  inner->own_grid = (GstCudaOpsLayout){ GST_CUDA_OPS_FAMILY_TENSOR, .width = main->width,
    .height = main->height };
  inner->output = &inner->own_grid;
  inner->geometry =
      (GstCudaOpsGeometry){ { 0, (gdouble) main->width }, { 0, main->height }, main->orientation };
  inner->values = g_new0 (const GstCudaOpsValue *, formula->n_nodes);
  inner->terms = g_new0 (GPtrArray *, formula->n_nodes);
  self->unresized = inner;
  return TRUE;
}

static GstCudaOpsScope *
new_in_type (GstCudaOpsGraph *graph, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, gboolean wide, GError **error)
{
  const GstCudaOpsFormula *formula = request->formula;
  g_autoptr (GstCudaOpsScope) self = g_new (GstCudaOpsScope, 1);

  *self = (GstCudaOpsScope){ graph, gst_cuda_ops_blends_new (graph), request, output,
    gst_cuda_ops_geometry_of (request, output), .wide = wide,
    .is_exact = gst_cuda_ops_request_is_exact (request, output),
    .values = g_new0 (const GstCudaOpsValue *, formula->n_nodes),
    .keys = g_new0 (guint64, formula->n_nodes),
    .in_terms = gst_cuda_ops_find_nodes_in_terms (formula),
    .terms = g_new0 (GPtrArray *, formula->n_nodes) };
  self->channels = gst_cuda_ops_channels_infer (request, &self->shape, error);
  if (!self->channels || !gst_cuda_ops_channels_check_tables (request, error) ||
      !gst_cuda_ops_geometry_check_neighbours (&self->geometry, request, output, error))
    return NULL;

  self->working = choose_working_colour (self);
  gst_cuda_ops_graph_set_exact (graph, self->is_exact);
  if (formula->uses_bits)
    self->bounds = gst_cuda_ops_bounds_infer (request, &self->shape);
  if (gst_cuda_ops_layout_has_frames (output))
    self->hoists = gst_cuda_ops_find_hoists (formula, output->channels);
  else if (!self->wide)
    self->counts = gst_cuda_ops_find_counting_parts (formula);
  /* Where a named element has a built-in kernel, its steps must give what that does. */
  if (gst_cuda_ops_request_follows_numpy (request) && self->is_exact)
    self->precisions = gst_cuda_ops_find_precisions (request);

  if (!add_unresized (self, error) ||
      !(formula->uses_last ? translate_with_last : gst_cuda_ops_translate_nodes) (self, error))
    return NULL;
  return g_steal_pointer (&self);
}

/* A power of whole numbers has no range, and in float32 misses even small ones. */
static gboolean
is_whole_beyond_float32 (const GstCudaOpsValue *value)
{
  if (gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_POWER) ||
      gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_POW))
    return value->args[0]->range.whole && value->args[1]->range.whole;
  return value->range.whole && value->range.bounded &&
      gst_cuda_ops_range_magnitude (&value->range) > GST_CUDA_OPS_FLOAT32_INTEGERS;
}

/* Whether the names of a report need a whole number for each pixel that float32 may not hold. */
static gboolean
outgrows_float32 (const GstCudaOpsScope *self)
{
  const GstCudaOpsFormula *report = self->request->formula;
  g_autoptr (GPtrArray) roots = g_ptr_array_new ();
  g_autoptr (GPtrArray) values = NULL;

  for (guint i = 0; i < report->n_names; i++)
    g_ptr_array_add (roots, (gpointer) self->values[report->names[i].node]);
  values = gst_cuda_ops_graph_needed (self->graph, roots);
  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    if (value->traits & GST_CUDA_OPS_BY_PIXEL && is_whole_beyond_float32 (value))
      return TRUE;
  }
  return FALSE;
}

GstCudaOpsScope *
gst_cuda_ops_scope_new (GstCudaOpsGraph *graph, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output, GError **error)
{
  g_autoptr (GstCudaOpsScope) self =
      new_in_type (graph, request, output, gst_cuda_ops_request_is_wide (request, output), error);

  return self && request->formula->names && !self->wide && outgrows_float32 (self)
      ? new_in_type (graph, request, output, TRUE, error)
      : g_steal_pointer (&self);
}

static void
cover_chroma (GstCudaOpsBlockSize *cell, const GstCudaOpsLayout *layout)
{
  const GstCudaOpsBlockSize block = gst_cuda_ops_chroma_block (layout);

  *cell = (GstCudaOpsBlockSize){ MAX (cell->width, block.width), MAX (cell->height, block.height) };
}

GstCudaOpsBlockSize
gst_cuda_ops_scope_cell (const GstCudaOpsScope *self, guint side)
{
  const GstCudaOpsRequest *request = self->request;
  GstCudaOpsBlockSize cell = { side, side };
  guint packed = 1;

  if (request->formula->uses_demosaic || gst_cuda_ops_scope_develops (self))
    cell = (GstCudaOpsBlockSize){ 2, 2 };
  cover_chroma (&cell, self->output);
  GST_CUDA_OPS_FOR_EACH_BIT (pad, request->formula->pads & ~request->formula->table_pads) {
    const GstCudaOpsLayout *layout = request->inputs[pad];

    if (layout && gst_cuda_ops_geometry_keeps_size (&self->geometry, layout, self->output))
      cover_chroma (&cell, layout);
    if (layout && layout->group &&
        gst_cuda_ops_geometry_keeps_size (&self->geometry, layout, self->output))
      packed = MAX (packed, layout->group->pixels);
  }
  /* Whole groups of packed pixels have regular loads, if a cell has room for them. */
  if (packed * cell.height <= GST_CUDA_OPS_MAX_REDUCED_VALUES &&
      self->output->channels <= GST_CUDA_OPS_ALPHA + 1)
    cell.width = MAX (cell.width, packed);
  return cell;
}

void
gst_cuda_ops_scope_free (GstCudaOpsScope *self)
{
  if (!self->outer) {
    g_clear_pointer (&self->unresized, gst_cuda_ops_scope_free);
    gst_cuda_ops_blends_free (self->blends);
    g_free (self->channels);
    g_free (self->hoists);
    g_free (self->counts);
    g_free (self->bounds);
    g_clear_error (&self->error);
    g_free (self->keys);
    g_free (self->in_terms);
    g_free (self->precisions);
  }
  for (guint i = 0; i < self->request->formula->n_nodes; i++)
    g_clear_pointer (&self->terms[i], g_ptr_array_unref);
  g_free (self->terms);
  g_free ((gpointer) self->values);
  g_free (self);
}
