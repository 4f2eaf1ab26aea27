/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a thread takes its share of a stage: how many cells, and which reads and writes bring their
 * samples. Loads that lie side by side share one wide read, whatever order they come in. */

#pragma once

#include "cost.h"
#include "gst/backend/job.h"
#include "kernels/arguments.h"
#include "luts.h"

G_BEGIN_DECLS

/* One access of a thread to one row. */
typedef struct {
  guint load; /* the first step that needs it, which names the view, the row and the scale */
  gint64 start; /* in bytes, from the place of the thread's first cell */
  guint size; /* a power of two, which divides @start */
} GstCudaOpsRead;

/* How a step is held: see pairs.h. */
typedef struct {
  gboolean is_paired; /* for two cells in one register */
  gboolean is_single; /* as a number for each cell */
  gboolean by_excess; /* an extreme that follows from a difference */
} GstCudaOpsPairing;

typedef struct _GstCudaOpsDot GstCudaOpsDot;

typedef struct {
  const GstCudaOpsStage *stage;
  guint cells; /* side by side, for each thread */
  guint cost; /* the instructions for one cell, roughly */
  guint gathers; /* the reads of one cell that it shares with no other */
  GstCudaOpsLuts *luts;
  guint tally_slots; /* of each block, or 0 if the stage does not tally */
  gboolean tally_is_keyed; /* its table has more entries than that */
  GstCudaOpsPairing *pairings; /* by step, or NULL */
  GPtrArray *dots; /* likewise */
  gboolean outlines; /* long operators are functions of their own, which compiles far sooner */
  gboolean in_pieces; /* so are runs of steps, with one cell, no tables and no shared reads */
  gboolean transposes; /* it reads down a column as it writes along a row */
  gboolean long_rows; /* offsets within a row need 64 bits */
  guint64 recurrence; /* its states, if a thread takes the layers in turn: see recurrence.h */
  gboolean *shared; /* NULL, or by step whether it serves several layers: see shared-places.h */
  guint layer_parameters; /* n, t and all after them, which each layer has for itself; or 0 */
  GArray *reads; /* GstCudaOpsRead, for the loads that it covers */
  guint8 alignments[GST_CUDA_OPS_MAX_STAGE_VIEWS]; /* by view: its widest access */
} GstCudaOpsVectorisation;

/* The longest row, in bytes, without long_rows. */
#define GST_CUDA_OPS_SHORT_ROW_BYTES (1U << 28)

/* @stage must outlive it. */
void gst_cuda_ops_vectorisation_init (GstCudaOpsVectorisation *self, const GstCudaOpsStage *stage);
void gst_cuda_ops_vectorisation_clear (GstCudaOpsVectorisation *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsVectorisation, gst_cuda_ops_vectorisation_clear)

/* In an argument for so many @layers. */
static inline guint
gst_cuda_ops_vectorisation_n_parameters (const GstCudaOpsVectorisation *self, guint layers)
{
  return gst_cuda_ops_stage_n_parameters (self->stage) - self->layer_parameters +
      layers * self->layer_parameters;
}

/* Whether @step is a load that shares in the reads. Any other load gathers from one pixel. The
 * kernel counts how far a read is outside its row in 32 bits. */
static inline gboolean
gst_cuda_ops_vectorisation_covers (const GstCudaOpsVectorisation *self, const GstCudaOpsStep *step)
{
  const GstCudaOpsStage *stage = self->stage;
  const GstCudaOpsView *view;
  gint64 last;

  if (self->in_pieces || step->kind != GST_CUDA_OPS_STEP_LOAD ||
      !gst_cuda_ops_load_is_regular (step))
    return FALSE;
  view = &stage->views[step->index];
  /* A channel within the pixel would move a wide read off its alignment. */
  if (view->pitch && !gst_cuda_ops_coordinate_is_fixed (&step->at[2]))
    return FALSE;
  last = gst_cuda_ops_coordinate_at (&step->at[0], stage->columns + GST_CUDA_OPS_VECTOR_BYTES);
  return MAX (-step->at[0].offset, last - (gint64) view->columns) * view->step <
      GST_CUDA_OPS_SHORT_ROW_BYTES;
}

/* Whether @size bytes from @start lie within a row of @view for every thread. In a run of
 * samples that holds only if its cells are a whole number of threads. */
gboolean gst_cuda_ops_vectorisation_is_inside (const GstCudaOpsVectorisation *self,
    const GstCudaOpsView *view, guint64 cell_bytes, gint64 start, guint size);

/* The index of the read that has such a @load's sample for @cell, and its @place in there. */
guint gst_cuda_ops_vectorisation_find (
    const GstCudaOpsVectorisation *self, const GstCudaOpsStep *load, guint cell, guint *place);

/* The bytes that any other @load reads from aligned rows: a power of two that has its sample, and
 * those that other loads take from the same pixel. */
guint gst_cuda_ops_vectorisation_gather (
    const GstCudaOpsVectorisation *self, const GstCudaOpsStep *load);

/* The widest access that is aligned for every thread, where each cell takes @cell_bytes. */
guint gst_cuda_ops_vectorisation_chunk (const GstCudaOpsVectorisation *self, guint64 cell_bytes);

/* Of the registers that all its reads would take at once. */
guint gst_cuda_ops_vectorisation_held_bytes (const GstCudaOpsVectorisation *self);

/* Whether @op is a function of its own in the kernel. */
gboolean gst_cuda_ops_vectorisation_outlines (const GstCudaOpsVectorisation *self, GstCudaOpsOp op);

/* For a stage that does not reduce. */
guint gst_cuda_ops_vectorisation_block_threads (const GstCudaOpsVectorisation *self);

/* Turns the @threads and @rows that each of so many @layers has work for into those to launch. They
 * differ where blocks fill tables or tally, which pays only if each does more than its usual share.
 */
void gst_cuda_ops_vectorisation_spread (
    const GstCudaOpsVectorisation *self, guint layers, guint64 *threads, guint *rows);

G_END_DECLS
