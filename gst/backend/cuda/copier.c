/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "copier.h"

#include "source.h"

/* Compiling holds up the stream, and so is left to those whose buffers pile up. */
#define MIN_COMPILED_COPIES 8

static const gchar source[] =
    "#include \"copies.cuh\"\n\nextern \"C\" __global__ void " GST_CUDA_OPS_KERNEL_NAME
    " (const GstCudaOpsCopyArguments arguments)\n{\n  cudaops::copy_pieces (arguments);\n}\n";

static gboolean
launch (GstCudaOpsCopier *self, guint count, GError **error)
{
  guint64 longest = 0;

  if (!self->kernel.module &&
      !gst_cuda_ops_compiled_load (&self->kernel, self->queue, source, error))
    return FALSE;
  for (guint i = 0; i < count; i++)
    longest = MAX (longest, self->waiting.copies[i].size);
  return gst_cuda_ops_launch (self->queue,
      &(GstCudaOpsLaunch){ self->kernel.function, &self->waiting,
          longest / GST_CUDA_OPS_VECTOR_BYTES + 1, .rows = 1, .layers = count },
      error);
}

gboolean
gst_cuda_ops_copier_flush (GstCudaOpsCopier *self, GError **error)
{
  const GstCudaOpsCopy *copies = self->waiting.copies;
  const guint count = self->n_waiting;
  gboolean ok = TRUE;

  self->n_waiting = 0;
  if (self->kernel.module ? count > 1 : self->compiles && count >= MIN_COMPILED_COPIES)
    return launch (self, count, error);
  for (guint i = 0; ok && i < count; i++) {
    ok = GST_CUDA_OPS_CALL (self->queue->device, error, cuMemcpyDtoDAsync_v2, copies[i].to,
        copies[i].from, copies[i].size, self->queue->stream);
  }
  return ok;
}

static gboolean
overlap (guint64 a, guint64 a_size, guint64 b, guint64 b_size)
{
  return a < b + b_size && b < a + a_size;
}

static gboolean
must_follow (const GstCudaOpsCopy *copy, const GstCudaOpsCopy *earlier)
{
  return overlap (copy->to, copy->size, earlier->from, earlier->size) ||
      overlap (copy->to, copy->size, earlier->to, earlier->size) ||
      overlap (copy->from, copy->size, earlier->to, earlier->size);
}

gboolean
gst_cuda_ops_copier_add (GstCudaOpsCopier *self, GstCudaOpsCopy copy, GError **error)
{
  gboolean joins = self->n_waiting < G_N_ELEMENTS (self->waiting.copies);

  for (guint i = 0; joins && i < self->n_waiting; i++)
    joins = !must_follow (&copy, &self->waiting.copies[i]);
  if (!joins && !gst_cuda_ops_copier_flush (self, error))
    return FALSE;
  self->waiting.copies[self->n_waiting++] = copy;
  return TRUE;
}

void
gst_cuda_ops_copier_clear (GstCudaOpsCopier *self)
{
  gst_cuda_ops_compiled_clear (&self->kernel);
}
