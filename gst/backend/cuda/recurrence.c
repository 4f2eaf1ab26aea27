/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "recurrence.h"

static gboolean
same_place (const GstCudaOpsCoordinate *a, const GstCudaOpsCoordinate *b)
{
  return a->axis == b->axis && a->scale == b->scale && a->divisor == b->divisor &&
      a->modulus == b->modulus && a->offset == b->offset;
}

/* Whether @load reads what @store has written for the same cell, in an earlier job. */
static gboolean
reads_back (const GstCudaOpsStage *stage, const GstCudaOpsStep *load, const GstCudaOpsStore *store)
{
  const GstCudaOpsView *from = &stage->views[load->index], *to = &stage->views[store->view];

  return from->buffer == to->buffer && from->plane == to->plane &&
      gst_cuda_ops_load_is_in_cell (load) &&
      load->at[0].scale * from->step ==
      store->n_values * gst_cuda_ops_encoding_size (&to->encoding) &&
      same_place (&load->at[1], &store->row) &&
      (same_place (&load->at[2], &store->channel) ||
          (from->pitch && gst_cuda_ops_coordinate_is_fixed (&load->at[2])));
}

/* Whether no cell of @stage reads another's part of those @states. */
static gboolean
keeps_to_its_cells (const GstCudaOpsStage *stage, guint64 states)
{
  if (stage->columns == 1 && stage->rows == 1)
    return TRUE;
  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    gboolean is_own =
        step->kind != GST_CUDA_OPS_STEP_LOAD || !(states >> stage->views[step->index].buffer & 1);

    for (guint i = 0; !is_own && i < stage->n_stores; i++)
      is_own = reads_back (stage, step, &stage->stores[i]);
    if (!is_own)
      return FALSE;
  }
  return TRUE;
}

/* A stage runs for all jobs before the next one does. So only a later one may read the @states of
 * @writer, from rings in which the last job leaves what the first needs. */
static gboolean
suits_other_stages (const GstCudaOpsPlan *plan, const GstCudaOpsStage *writer, guint64 states)
{
  gboolean is_later = FALSE;

  for (guint i = 0; i < plan->stages->len; i++) {
    const GstCudaOpsStage *stage = plan->stages->pdata[i];

    is_later |= stage == writer;
    for (guint j = 0; stage != writer && j < stage->n_views; j++) {
      const GstCudaOpsView *view = &stage->views[j];

      if (states >> view->buffer & 1 &&
          (!is_later || view->ring.depth < view->age + GST_CUDA_OPS_MAX_SHARED_JOBS))
        return FALSE;
    }
  }
  return TRUE;
}

guint64
gst_cuda_ops_find_recurrence (
    const GstCudaOpsVectorisation *vectorisation, const GstCudaOpsPlan *plan)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  guint64 states = 0;

  for (guint i = 0; i < stage->n_stores; i++)
    states |= plan->states & GST_CUDA_OPS_BIT (stage->views[stage->stores[i].view].buffer);
  /* A block fills its tables for one job. */
  return !stage->streams && !stage->has_guard && vectorisation->luts->n_tables == 0 &&
          keeps_to_its_cells (stage, states) && suits_other_stages (plan, stage, states)
      ? states
      : 0;
}
