/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a plan on the CPU over plain arrays, with a chosen instruction set and no pipeline. */

#pragma once

#include "gst/backend/cpu/evaluator.h"

G_BEGIN_DECLS

/* Odd, and beyond what float32 and 32 bits count. */
#define EVALUATED_FRAME G_GUINT64_CONSTANT (10000000005)

#define EVALUATED_PARAMETERS ((GstCudaOpsParameters){ { 0.1, -7, 1e300 }, EVALUATED_FRAME })

/* @data has the first plane of each buffer that @plan reads or writes. */
static inline void
point_storages (GstCudaOpsStorage *storages, const GstCudaOpsPlan *plan, guint8 *const *data)
{
  GST_CUDA_OPS_FOR_EACH_BIT (buffer, plan->reads | plan->writes) {
    const GstCudaOpsLayout *layout = &gst_cuda_ops_buffers_at (plan->buffers, buffer)->layout;

    for (guint i = 0; i < GST_VIDEO_MAX_PLANES; i++) {
      storages[buffer].item.planes[i] =
          (GstCudaOpsPlaneAddress){ (guintptr) data[buffer] + layout->offsets[i],
            layout->strides[i] };
    }
  }
}

/* One stage after another. @statistics has room for those of the plan. */
static inline void
evaluate_plan_with (const GstCudaOpsPlan *plan, const GstCudaOpsParameters *parameters,
    GstCudaOpsIsa isa, guint8 *const *data, gdouble *statistics)
{
  const GstCudaOpsJob job = { plan, .length = 1, .parameters = *parameters };
  GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS] = { { 0 } };

  point_storages (storages, plan, data);
  for (guint i = 0; i < plan->stages->len; i++) {
    g_autoptr (GstCudaOpsEvaluator) evaluator =
        gst_cuda_ops_evaluator_new (plan->stages->pdata[i], isa);

    gst_cuda_ops_evaluator_run (evaluator, &job, storages, 0, statistics);
  }
}

static inline void
evaluate_plan (
    const GstCudaOpsPlan *plan, GstCudaOpsIsa isa, guint8 *const *data, gdouble *statistics)
{
  evaluate_plan_with (plan, &EVALUATED_PARAMETERS, isa, data, statistics);
}

static inline GstCudaOpsLayout
layout_of_caps (const gchar *text)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  GstCudaOpsLayout layout;

  g_assert_true (gst_cuda_ops_layout_from_caps (&layout, caps, NULL));
  return layout;
}

/* Makes the @formula of @request its report, if it is one, and returns the output to plan for. */
static inline const GstCudaOpsLayout *
output_or_report (GstCudaOpsRequest *request, const GstCudaOpsLayout *output)
{
  request->report = request->formula->names ? request->formula : NULL;
  return request->report ? NULL : output;
}

/* A tensor of float64 that holds a result of @shape. */
static inline GstCudaOpsLayout
layout_for_shape (const GstCudaOpsShape *shape)
{
  g_autofree gchar *text = g_strdup_printf ("other/tensor,type=float64,dimension=%u:%u:%u",
      shape->array_channels, (guint) shape->array_width, shape->array_height);

  return layout_of_caps (text);
}

G_END_DECLS
