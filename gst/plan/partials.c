/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "partials.h"

#include "range.h"

#define MIN_SUM_TERMS 3
/* A GPU takes the extreme of three numbers at once, which saves more in a short window. */
#define MIN_EXTREME_TERMS 9
/* Ranges leave out rounding, which may take a term a little further. */
#define ROUNDING_MARGIN 1.25

static gboolean
add_exactly (const GPtrArray *terms)
{
  gdouble most = 0;

  for (guint i = 0; i < terms->len; i++) {
    const GstCudaOpsValue *term = terms->pdata[i];

    if (!term->range.bounded || !term->range.whole || term->fuses)
      return FALSE;
    most += gst_cuda_ops_range_magnitude (&term->range) *
        (term->traits & GST_CUDA_OPS_ROUNDS ? ROUNDING_MARGIN : 1);
  }
  return most <= GST_CUDA_OPS_FLOAT32_INTEGERS;
}

GPtrArray *
gst_cuda_ops_unordered_terms (const GstCudaOpsValue *value, const GstCudaOpsBuffers *buffers)
{
  const gboolean adds = gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_ADD);
  g_autoptr (GPtrArray) terms = NULL;

  if (value->n_terms < (adds ? MIN_SUM_TERMS : MIN_EXTREME_TERMS) ||
      !(value->traits & GST_CUDA_OPS_BY_PIXEL) ||
      (adds && (!value->range.whole || !gst_cuda_ops_ranges_hold (buffers))))
    return NULL;

  terms = g_ptr_array_new ();
  g_ptr_array_set_size (terms, (gint) value->n_terms);
  for (guint i = terms->len - 1; i > 0; i--, value = value->args[0]) {
    if (value->n_terms != i + 1 || value->arithmetic != GST_CUDA_OPS_IN_WORKING_TYPE)
      return NULL;
    terms->pdata[i] = (gpointer) value->args[1];
  }
  terms->pdata[0] = (gpointer) value;
  return !adds || add_exactly (terms) ? g_steal_pointer (&terms) : NULL;
}

/* Of @count terms, which are @stride apart. */
static guint
fold (GstCudaOpsEmitter *emitter, GstCudaOpsOp op, const guint *terms, guint count, gssize stride)
{
  guint total = terms[0];

  for (guint i = 1; i < count; i++)
    total = gst_cuda_ops_emit_op (emitter, op, (const guint[3]){ total, terms[i * stride] });
  return total;
}

guint
gst_cuda_ops_emit_window (GstCudaOpsEmitter *emitter, GHashTable *cuts, GstCudaOpsOp op,
    const guint *terms, guint n_terms)
{
  guint cut = 0, before, after;

  /* A tile goes on to the right and down, so the last term is in most of the windows to come. */
  while (cut < n_terms - 1 && !g_hash_table_contains (cuts, GUINT_TO_POINTER (terms[cut])))
    cut++;
  g_hash_table_add (cuts, GUINT_TO_POINTER (terms[cut]));

  after = fold (emitter, op, terms + cut, n_terms - cut, 1);
  if (cut == 0)
    return after;
  before = fold (emitter, op, terms + cut - 1, cut, -1);
  return gst_cuda_ops_emit_op (emitter, op, (const guint[3]){ before, after });
}
