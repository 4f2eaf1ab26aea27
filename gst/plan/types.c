/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "types.h"

#include "bounds.h"
#include "counts.h"
#include "promotion.h"

gboolean
gst_cuda_ops_request_follows_numpy (const GstCudaOpsRequest *self)
{
  return self->inputs[0]->array && !gst_cuda_ops_layout_has_frames (self->inputs[0]) &&
      !gst_cuda_ops_request_audio (self);
}

/* As in NumPy, the wider of two arrays decides, if sink_0 has one. */
static gboolean
meets_wide_array (const GstCudaOpsRequest *request)
{
  const guint32 pads = gst_cuda_ops_request_operands (request);
  gboolean wide = FALSE;

  for (gint pad = 0; (pad = g_bit_nth_lsf (pads, pad)) >= 0;) {
    const GstCudaOpsLayout *layout = request->inputs[pad];

    wide |= layout && layout->array && gst_cuda_ops_sample_type_is_wide (layout->encoding.type);
  }
  return wide && request->inputs[0]->array && gst_cuda_ops_layout_has_frames (request->inputs[0]);
}

static GstCudaOpsSampleType
choose_array_type (const GstCudaOpsRequest *request, const GstCudaOpsShape *shape)
{
  const GstCudaOpsEncoding main = gst_cuda_ops_bounds_main_encoding (request);
  g_autofree GstCudaOpsBounds *bounds = NULL;
  const GstCudaOpsBounds *result;

  if (gst_cuda_ops_request_follows_numpy (request))
    return gst_cuda_ops_promote (request).type;

  bounds = gst_cuda_ops_bounds_infer (request, shape);
  result = &bounds[request->formula->result];
  if (result->fits && !(gst_cuda_ops_samples[main.type].is_float && meets_wide_array (request)))
    return main.type;
  if (gst_cuda_ops_sample_type_is_long (main.type) && result->range.whole)
    return result->range.bounded && result->range.low >= 0 ? main.type : GST_CUDA_OPS_INT64;
  /* float32 would lose bits that sink_0 has, which only audio can spare. */
  return (gst_cuda_ops_sample_type_is_wide (main.type) && !main.scaled) ||
          meets_wide_array (request)
      ? GST_CUDA_OPS_FLOAT64
      : GST_CUDA_OPS_FLOAT32;
}

/* That of the whole value, given the @type of its real part. */
static GstCudaOpsSampleType
join_parts (const GstCudaOpsFormula *formula, GstCudaOpsSampleType type)
{
  if (!formula->is_complex)
    return type;
  return gst_cuda_ops_sample_type_is_wide (type) ? GST_CUDA_OPS_COMPLEX128 : GST_CUDA_OPS_COMPLEX64;
}

void
gst_cuda_ops_types_choose (const GstCudaOpsRequest *request, GstCudaOpsShape *shape)
{
  GstCudaOpsRequest whole = *request;
  g_autoptr (GstCudaOpsFormula) fold = NULL;
  g_auto (GstCudaOpsRealRequest) real = { NULL };

  shape->array_type = shape->type = request->output_type < 0
      ? request->inputs[0]->encoding.type
      : (GstCudaOpsSampleType) request->output_type;
  if (request->output_type != GST_CUDA_OPS_OUTPUT_TYPE_AUTO)
    return;

  /* A palette has 8 bits, however many the counts that it colours have. */
  if (gst_cuda_ops_layout_is_picture (request->inputs[0]) &&
      shape->white != gst_cuda_ops_request_white (request))
    shape->type = GST_CUDA_OPS_UINT8;

  if (gst_cuda_ops_request_operands (request) != request->formula->pads) {
    whole.formula = fold = gst_cuda_ops_formula_new_fold (
        request->formula->fold_op, gst_cuda_ops_request_operands (request));
  }
  if (!gst_cuda_ops_real_request_init (&real, &whole, NULL))
    return;
  shape->array_type = join_parts (real.formula, choose_array_type (&real, shape));
  if (!real.formula->is_complex)
    shape->type = gst_cuda_ops_sample_type_part (shape->type);
  if (gst_cuda_ops_request_follows_numpy (request))
    shape->type = shape->array_type;
}

gboolean
gst_cuda_ops_request_is_exact (const GstCudaOpsRequest *self, const GstCudaOpsLayout *output)
{
  gboolean exact =
      self->formula->uses_bits || gst_cuda_ops_sample_type_is_long (output->encoding.type);

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    exact |= self->inputs[i] && gst_cuda_ops_sample_type_is_long (self->inputs[i]->encoding.type);

  /* In a named element only a product can outgrow the working type, and then it saturates or is 0.
   */
  return exact || (gst_cuda_ops_request_follows_numpy (self) && !self->formula->is_fold);
}

/* Whether the formula counts along a dimension that is too long for float32. */
static gboolean
counts_far (const GstCudaOpsRequest *self, const GstCudaOpsLayout *output)
{
  for (guint i = 0; i < self->formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &self->formula->nodes[i];
    const GstCudaOpsLayout *layout = self->inputs[node->operand.pad];
    guint64 length = node->kind == GST_CUDA_OPS_NODE_CHANNEL ? output->channels
        : node->kind == GST_CUDA_OPS_NODE_X                  ? output->width
        : node->kind == GST_CUDA_OPS_NODE_Y                  ? output->height
                                                             : 0;

    if (node->kind == GST_CUDA_OPS_NODE_PLACE && layout)
      length = MAX (layout->width, layout->height);
    if ((gdouble) length > GST_CUDA_OPS_FLOAT32_INTEGERS)
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cuda_ops_request_is_wide (const GstCudaOpsRequest *self, const GstCudaOpsLayout *output)
{
  const gboolean is_stream_of_frames =
      gst_cuda_ops_layout_has_frames (output) && !self->inputs[0]->array;
  gboolean wide = (self->formula->names && !is_stream_of_frames) || counts_far (self, output) ||
      gst_cuda_ops_sample_type_is_wide (output->encoding.type) ||
      (self->formula->uses_time && !gst_cuda_ops_layout_has_frames (output) &&
          gst_cuda_ops_formula_counts_throughout (self->formula));

  /* Filters are designed in float64, whatever they are to run on. */
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    wide |= self->inputs[i] && gst_cuda_ops_sample_type_is_wide (self->inputs[i]->encoding.type) &&
        !gst_cuda_ops_formula_only_filters (self->formula, i);
  }

  return wide ||
      (gst_cuda_ops_request_follows_numpy (self) && !self->formula->is_fold &&
          gst_cuda_ops_promote (self).wide);
}
