/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "crops.h"

#define FAIL(...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)

/* How @node was written, if it has no meaning for a crop. */
static const gchar *
name_needing_whole_frame (const GstCudaOpsNode *node)
{
  if (node->operand.kind == GST_CUDA_OPS_OPERAND_LAST)
    return "'last'";
  if (node->operand.kind == GST_CUDA_OPS_OPERAND_PREVIOUS || node->kind == GST_CUDA_OPS_NODE_PAST ||
      node->kind == GST_CUDA_OPS_NODE_OWN_PAST)
    return "'prev'";
  if (node->kind == GST_CUDA_OPS_NODE_ROI)
    return "'roi'";
  return node->kind == GST_CUDA_OPS_NODE_UNRESIZED ? "this" : NULL;
}

static gboolean
check_formula (const GstCudaOpsFormula *formula, GError **error)
{
  for (const GstCudaOpsNode *node = formula->nodes; node < formula->nodes + formula->n_nodes;
       node++) {
    const gchar *name = name_needing_whole_frame (node);

    if (name) {
      gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, node->column,
          "%s works on the whole frame; put it into an element in front of this one", name);
      gst_cuda_ops_formula_locate (formula, error);
      g_prefix_error (error, "expr does not suit crop-regions: ");
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
gst_cuda_ops_request_check_regions (const GstCudaOpsRequest *request, GError **error)
{
  const GstCudaOpsLayout *main = request->inputs[0];
  const gboolean uses_roi =
      request->formula->uses_roi || (request->report && request->report->uses_roi);

  if ((uses_roi || request->crop_regions > 0) &&
      (main->array || !gst_cuda_ops_layout_is_2d (main) ||
          MAX (main->width, main->height) > GST_CUDA_OPS_MAX_FRAME_SIDE)) {
    return FAIL ("%s needs pictures that a detector has marked, and sink_0 has none. Link the "
                 "detector's video to sink_0.",
        uses_roi ? "roi" : "crop-regions");
  }
  if (request->crop_regions == 0)
    return TRUE;

  if (request->output_width == 0 || request->output_height == 0) {
    return FAIL ("crop-regions gives every region the same size. Set both output-width and "
                 "output-height.");
  }
  if (request->report) {
    return FAIL ("report measures whole frames, and crop-regions gives none. Put the report into "
                 "an element in front of this one, or for each crop into one behind it.");
  }
  if (gst_cuda_ops_layout_is_mosaic (main)) {
    return FAIL ("sink_0 is a Bayer mosaic, whose colours crop-regions would mix. Put `cudaexpr "
                 "expr=\"demosaic(a)\"` in front of this element.");
  }
  return check_formula (request->formula, error);
}

static const GstCudaOpsValue *
number (GstCudaOpsGraph *graph, guint axis, guint which)
{
  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_CROP, .index = axis * GST_CUDA_OPS_CROP_AXIS + which });
}

/* From the region's edge, in pixels of sink_0. */
static const GstCudaOpsValue *
depth_of (GstCudaOpsGraph *graph, const GstCudaOpsValue *at, guint axis)
{
  return VALUE (MUL, VALUE (SUB, at, number (graph, axis, GST_CUDA_OPS_CROP_START)),
      number (graph, axis, GST_CUDA_OPS_CROP_RATIO));
}

const GstCudaOpsValue *
gst_cuda_ops_crop_place (
    GstCudaOpsGraph *graph, const GstCudaOpsValue *at, guint axis, gdouble scale)
{
  const GstCudaOpsValue *last =
      VALUE (SUB, number (graph, axis, GST_CUDA_OPS_CROP_SIZE), CONSTANT (1));
  const GstCudaOpsValue *pixel =
      VALUE (LIMIT, VALUE (SUB, depth_of (graph, at, axis), CONSTANT (0.5)), last);

  pixel = VALUE (ADD, pixel, number (graph, axis, GST_CUDA_OPS_CROP_FIRST));
  if (scale == 1)
    return pixel;
  return VALUE (ADD, VALUE (MUL, pixel, CONSTANT (scale)), CONSTANT ((scale - 1) / 2));
}

const GstCudaOpsValue *
gst_cuda_ops_crop_covers (GstCudaOpsGraph *graph, const GstCudaOpsValue *at, guint axis)
{
  const GstCudaOpsValue *depth = depth_of (graph, at, axis);

  return VALUE (AND, VALUE (GT, depth, CONSTANT (0)),
      VALUE (LT, depth, number (graph, axis, GST_CUDA_OPS_CROP_SIZE)));
}
