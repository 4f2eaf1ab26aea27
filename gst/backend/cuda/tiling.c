/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "tiling.h"

#include <string.h>

#include "kernels/arguments.h"

/* A thread's cells are unrolled. Past this many instructions, roughly, that only makes the compiler
 * slow: such a stage is not bound by memory. */
#define MAX_UNROLLED_COST 1024
#define CALL_COST 32
#define GATHER_COST 8

gboolean
gst_cuda_ops_op_is_call (GstCudaOpsOp op)
{
  return gst_cuda_ops_operators[op].ulp > 0 || op == GST_CUDA_OPS_OP_MOD;
}

static gboolean
is_regular_load (const GstCudaOpsStep *step)
{
  return step->kind == GST_CUDA_OPS_STEP_LOAD && gst_cuda_ops_load_is_regular (step);
}

static guint
cost_of (const GstCudaOpsStep *step)
{
  if (step->kind == GST_CUDA_OPS_STEP_OP)
    return gst_cuda_ops_op_is_call (step->op) ? CALL_COST : 1;
  return step->kind == GST_CUDA_OPS_STEP_LOAD && !is_regular_load (step) ? GATHER_COST : 0;
}

static guint64
cell_bytes_of (const GstCudaOpsStage *stage, const GstCudaOpsStep *load)
{
  return (guint64) load->at[0].scale * stage->views[load->index].step;
}

guint
gst_cuda_ops_tiling_chunk (const GstCudaOpsTiling *self, guint64 cell_bytes)
{
  const guint64 bytes = self->cells * cell_bytes;

  return MIN (bytes & -bytes, GST_CUDA_OPS_VECTOR_BYTES);
}

/* As many as make some access as wide as can be. */
static guint
choose_cells (const GstCudaOpsTiling *self)
{
  const GstCudaOpsStage *stage = self->stage;
  const GstCudaOpsTiling single = { .cells = 1 };
  guint widest = 1, cells;

  for (guint i = 0; i < stage->n_steps; i++) {
    if (is_regular_load (&stage->steps[i]))
      widest = MAX (
          widest, gst_cuda_ops_tiling_chunk (&single, cell_bytes_of (stage, &stage->steps[i])));
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    const guint size = gst_cuda_ops_encoding_size (&stage->views[stage->stores[i].view].encoding);

    widest = MAX (
        widest, gst_cuda_ops_tiling_chunk (&single, (guint64) stage->stores[i].n_values * size));
  }

  cells = GST_CUDA_OPS_VECTOR_BYTES / widest;
  while (cells > 1 && cells * self->cost > MAX_UNROLLED_COST)
    cells /= 2;
  return cells;
}

static gboolean
has_long_rows (const GstCudaOpsStage *stage)
{
  gboolean long_rows = stage->streams;

  for (guint i = 0; i < stage->n_views; i++)
    long_rows |= stage->views[i].columns * stage->views[i].step > GST_CUDA_OPS_SHORT_ROW_BYTES;
  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    long_rows |= is_regular_load (step) &&
        (stage->columns + GST_CUDA_OPS_VECTOR_BYTES + ABS (step->at[0].offset)) *
                cell_bytes_of (stage, step) >
            GST_CUDA_OPS_SHORT_ROW_BYTES;
  }
  return long_rows;
}

static gint64
start_of (const GstCudaOpsTiling *self, const GstCudaOpsStep *load, guint cell)
{
  return gst_cuda_ops_coordinate_at (&load->at[0], cell) * self->stage->views[load->index].step +
      load->offset;
}

static GstCudaOpsRead *
find_read (const GstCudaOpsTiling *self, const GstCudaOpsStep *load, gint64 start)
{
  const gint64 chunk = gst_cuda_ops_tiling_chunk (self, cell_bytes_of (self->stage, load));

  for (guint i = 0; i < self->reads->len; i++) {
    GstCudaOpsRead *read = &g_array_index (self->reads, GstCudaOpsRead, i);
    const GstCudaOpsStep *other = &self->stage->steps[read->load];

    if ((read->start & -chunk) == (start & -chunk) && other->index == load->index &&
        other->at[0].scale == load->at[0].scale &&
        memcmp (&other->at[1], &load->at[1], 2 * sizeof load->at[1]) == 0)
      return read;
  }
  return NULL;
}

/* A read grows from one sample until it has all that are needed of its chunk. So the neighbour to
 * the left of a thread's cells costs one small read, which is easily clamped. */
static void
add_sample (GstCudaOpsTiling *self, guint index, guint cell)
{
  const GstCudaOpsStep *load = &self->stage->steps[index];
  const GstCudaOpsRead sample = { index, start_of (self, load, cell),
    gst_cuda_ops_encoding_size (&self->stage->views[load->index].encoding) };
  GstCudaOpsRead *read = find_read (self, load, sample.start);

  if (!read)
    g_array_append_val (self->reads, sample);
  while (read && (sample.start & -(gint64) read->size) != read->start) {
    read->size *= 2;
    read->start &= -(gint64) read->size;
  }
}

void
gst_cuda_ops_tiling_init (GstCudaOpsTiling *self, const GstCudaOpsStage *stage)
{
  *self = (GstCudaOpsTiling){ stage, .long_rows = has_long_rows (stage),
    .reads = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsRead)) };
  for (guint i = 0; i < stage->n_steps; i++)
    self->cost += cost_of (&stage->steps[i]);
  self->cells = choose_cells (self);

  for (guint i = 0; i < stage->n_steps; i++) {
    for (guint cell = 0; is_regular_load (&stage->steps[i]) && cell < self->cells; cell++)
      add_sample (self, i, cell);
  }
}

void
gst_cuda_ops_tiling_clear (GstCudaOpsTiling *self)
{
  g_clear_pointer (&self->reads, g_array_unref);
}

guint
gst_cuda_ops_tiling_find (
    const GstCudaOpsTiling *self, const GstCudaOpsStep *load, guint cell, guint *place)
{
  const gint64 start = start_of (self, load, cell);
  const GstCudaOpsRead *read = find_read (self, load, start);

  *place = (start - read->start) /
      gst_cuda_ops_encoding_size (&self->stage->views[load->index].encoding);
  return read - &g_array_index (self->reads, GstCudaOpsRead, 0);
}
