/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "warps.h"

#define WORD_BYTES 4

static gboolean
is_computed (const GstCudaOpsStage *stage, const GstCudaOpsCoordinate *at)
{
  return at->axis == GST_CUDA_OPS_AXIS_VALUE &&
      stage->steps[at->value].type == GST_CUDA_OPS_FLOAT32;
}

static gboolean
has_words (const GstCudaOpsView *view)
{
  const GstCudaOpsEncoding *encoding = &view->encoding;

  return (encoding->type == GST_CUDA_OPS_UINT8 || encoding->type == GST_CUDA_OPS_UINT16 ||
             encoding->type == GST_CUDA_OPS_FLOAT32) &&
      !encoding->swapped && !view->streams && view->columns * view->step >= WORD_BYTES &&
      view->columns * view->step <= G_MAXINT && G_BYTE_ORDER == G_LITTLE_ENDIAN;
}

/* A word ends with its row at the latest, which a pitch within the column would move. */
static gboolean
starts_with_row (const GstCudaOpsView *view, const GstCudaOpsCoordinate *channel)
{
  return view->pitch == 0 ? gst_cuda_ops_coordinate_holds_in_row (channel)
                          : gst_cuda_ops_coordinate_is_fixed (channel) && channel->offset == 0;
}

/* The step to which @column adds 1, if that is a column too. */
static guint
find_column_before (const GstCudaOpsStage *stage, const GstCudaOpsCoordinate *column)
{
  const GstCudaOpsStep *sum = &stage->steps[column->value];

  if (column->divisor > 1 || sum->kind != GST_CUDA_OPS_STEP_OP || sum->op != GST_CUDA_OPS_OP_ADD)
    return GST_CUDA_OPS_NO_STEP;
  for (guint i = 0; i < 2; i++) {
    const GstCudaOpsStep *one = &stage->steps[sum->args[i]];
    const GstCudaOpsRange *range = &stage->steps[sum->args[!i]].range;

    if (one->kind == GST_CUDA_OPS_STEP_CONSTANT && one->number == 1 && range->bounded &&
        range->whole && range->low >= 0 && range->high < GST_CUDA_OPS_FLOAT32_INTEGERS)
      return sum->args[!i];
  }
  return GST_CUDA_OPS_NO_STEP;
}

gboolean
gst_cuda_ops_find_word (const GstCudaOpsStage *stage, const GstCudaOpsStep *load,
    GstCudaOpsStep *word, guint *first_bit, guint *n_bits)
{
  const GstCudaOpsView *view = &stage->views[load->index];
  const guint size = gst_cuda_ops_encoding_size (&view->encoding);
  guint before;

  if (load->type != GST_CUDA_OPS_FLOAT32 || gst_cuda_ops_step_resamples (load) ||
      !is_computed (stage, &load->at[0]) || !is_computed (stage, &load->at[1]) ||
      !starts_with_row (view, &load->at[2]) || !has_words (view) || load->offset % size != 0 ||
      load->offset + size > view->step)
    return FALSE;

  *word = *load;
  word->type = GST_CUDA_OPS_UINT32;
  word->offset -= load->offset % WORD_BYTES;
  *first_bit = load->offset % WORD_BYTES * 8 + view->encoding.shift;
  *n_bits = size * 8 - view->encoding.shift;
  before = find_column_before (stage, &load->at[0]);
  if (2 * view->step <= WORD_BYTES && before != GST_CUDA_OPS_NO_STEP) {
    word->args[0] = word->at[0].value = before;
    *first_bit += view->step * 8;
  }
  return TRUE;
}
