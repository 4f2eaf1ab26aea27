/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "formula.h"

#include "case.h"
#include "gst/backend/cuda/kernel.h"

static GstCudaOpsStats stats;
static GstCudaOpsQueue queue = { .stats = &stats };
static GstCudaOpsPlan *plan;
static GstCudaOpsKernel *kernel;
static GstCudaOpsLayout floats;

static gboolean
prepare (const gchar *expr, gpointer stream, GError **error)
{
  g_autoptr (GstCudaOpsFormula) formula =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ expr }, error);
  const GstCudaOpsRequest request = { formula, { &floats, &floats }, .output_type = -1 };

  gst_init (NULL, NULL);
  gst_cuda_ops_layout_init_raw (&floats, GST_CUDA_OPS_FLOAT32, 1, NULL);
  queue.stream = stream;
  return formula && (plan = gst_cuda_ops_plan_new (&request, &floats, NULL, error)) &&
      (queue.device = gst_cuda_ops_device_get (0, error)) &&
      (kernel = gst_cuda_ops_kernel_new (plan, 0, FALSE)) &&
      gst_cuda_ops_kernel_load (kernel, &queue, error);
}

static GstCudaOpsStorage
storage_at (guint64 address)
{
  return (GstCudaOpsStorage){ .n_items = 1, .item = gst_cuda_ops_item_at (&floats, address) };
}

void
bench_formula_launch (
    const gchar *expr, guint64 a, guint64 b, guint64 z, gsize count, gpointer stream)
{
  static GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS];
  g_autoptr (GError) error = NULL;

  storages[GST_CUDA_OPS_RESULT_BUFFER] = storage_at (z);
  /* The table has the inputs in the order in which the formula names them. */
  storages[1] = storage_at (a);
  storages[2] = storage_at (b);
  if ((!kernel && !prepare (expr, stream, &error)) ||
      !gst_cuda_ops_kernel_run (kernel,
          &(GstCudaOpsJob){ plan, .frames[GST_CUDA_OPS_RESULT_BUFFER] = &(GstCudaOpsFrame){ 0 },
              .length = count },
          storages, 1, 0, &error))
    bench_fail ("%s", error->message);
}

void
bench_formula_clear (void)
{
  g_clear_pointer (&kernel, gst_cuda_ops_kernel_free);
  g_clear_pointer (&plan, gst_cuda_ops_plan_free);
  g_clear_pointer (&queue.device, gst_cuda_ops_device_unref);
}
