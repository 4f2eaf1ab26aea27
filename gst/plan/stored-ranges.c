/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "stored-ranges.h"

#include "range.h"

static gboolean
is_float32 (const GstCudaOpsStep *step, const GstCudaOpsView *view)
{
  return step->type == GST_CUDA_OPS_FLOAT32 && view->encoding.type == GST_CUDA_OPS_FLOAT32;
}

/* @stored has a range for each buffer. */
static GstCudaOpsRange
find_range (const GstCudaOpsStage *stage, const GstCudaOpsStep *step, const GstCudaOpsRange *stored)
{
  GstCudaOpsRange args[G_N_ELEMENTS (step->args)] = { { FALSE } };

  if (step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_step_resamples (step) &&
      is_float32 (step, &stage->views[step->index]))
    return stored[stage->views[step->index].buffer];
  if (step->kind != GST_CUDA_OPS_STEP_OP || step->type != GST_CUDA_OPS_FLOAT32)
    return step->range;
  for (guint i = 0; i < gst_cuda_ops_operators[step->op].arity; i++)
    args[i] = stage->steps[step->args[i]].range;
  return gst_cuda_ops_range_of_op (step->op, FALSE, args);
}

/* @written has a bit for each buffer that has a range in @stored. */
static void
note_stores (
    const GstCudaOpsStage *stage, guint64 temporaries, GstCudaOpsRange *stored, guint64 *written)
{
  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    const GstCudaOpsView *view = &stage->views[store->view];

    for (guint i = 0; temporaries >> view->buffer & 1 && i < store->n_values; i++) {
      const GstCudaOpsStep *step = &stage->steps[store->values[i]];
      GstCudaOpsRange range = step->range;

      range.bounded &= is_float32 (step, view);
      stored[view->buffer] = *written >> view->buffer & 1
          ? gst_cuda_ops_range_of_either (stored[view->buffer], range)
          : range;
      *written |= GST_CUDA_OPS_BIT (view->buffer);
    }
  }
}

void
gst_cuda_ops_pass_on_ranges (GPtrArray *stages, const GstCudaOpsBuffers *buffers)
{
  const guint64 temporaries =
      gst_cuda_ops_buffers_with_role (buffers, GST_CUDA_OPS_BUFFER_TEMPORARY);
  GstCudaOpsRange stored[GST_CUDA_OPS_MAX_BUFFERS] = { { FALSE } };
  guint64 written = 0;

  for (guint i = 0; i < stages->len; i++) {
    GstCudaOpsStage *stage = stages->pdata[i];

    for (GstCudaOpsStep *step = stage->steps; written && step < stage->steps + stage->n_steps;
         step++) {
      const GstCudaOpsRange range =
          step->range.bounded ? step->range : find_range (stage, step, stored);

      if (range.bounded)
        step->range = range;
    }
    note_stores (stage, temporaries, stored, &written);
  }
}
