/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "strips.h"

#define MAX_STAGES GST_CUDA_OPS_MAX_STRIP_STAGES
#define MAX_REACH 1024

typedef GstCudaOpsStage Stage;

/* The rows of cells above and below its own that a stage reads. */
typedef struct {
  guint up, down;
} Reach;

static gboolean
goes_by_rows (const Stage *stage)
{
  return !stage->streams && stage->n_stores > 0 && !stage->stores[0].tallies && !stage->has_guard &&
      stage->runs == GST_CUDA_OPS_RUNS_ALWAYS && stage->cell_height > 0;
}

static guint
stored_buffer (const Stage *stage)
{
  return stage->views[stage->stores[0].view].buffer;
}

static gboolean
follows_row (
    const Stage *stage, const GstCudaOpsCoordinate *row, const GstCudaOpsCoordinate *channel)
{
  return gst_cuda_ops_coordinate_is_linear (row, GST_CUDA_OPS_AXIS_Y) &&
      row->scale == stage->cell_height && ABS (row->offset) <= MAX_REACH &&
      gst_cuda_ops_coordinate_is_fixed (channel);
}

static gboolean
fills_temporary (const GstCudaOpsPlan *plan, const Stage *stage)
{
  gboolean fills = goes_by_rows (stage) &&
      gst_cuda_ops_buffers_at (plan->buffers, stored_buffer (stage))->role ==
          GST_CUDA_OPS_BUFFER_TEMPORARY;

  for (guint i = 0; fills && i < stage->n_stores; i++) {
    const GstCudaOpsStore *store = &stage->stores[i];

    fills = stage->views[store->view].buffer == stored_buffer (stage) &&
        follows_row (stage, &store->row, &store->channel);
  }
  return fills;
}

static gboolean
meets (const Stage *stage, guint buffer)
{
  for (guint i = 0; i < stage->n_views; i++) {
    if (stage->views[i].buffer == buffer)
      return TRUE;
  }
  return FALSE;
}

/* FALSE if @reader needs more of what @writer stores than some rows around its own. */
static gboolean
find_reach (const Stage *writer, const Stage *reader, Reach *reach)
{
  const gint height = (gint) writer->cell_height;

  *reach = (Reach){ 0 };
  if (!goes_by_rows (reader) || reader->rows != writer->rows ||
      reader->cell_height != writer->cell_height ||
      stored_buffer (reader) == stored_buffer (writer))
    return FALSE;
  for (const GstCudaOpsStep *step = reader->steps; step < reader->steps + reader->n_steps; step++) {
    if (step->kind != GST_CUDA_OPS_STEP_LOAD ||
        reader->views[step->index].buffer != stored_buffer (writer))
      continue;
    if (!gst_cuda_ops_load_is_regular (step) || !follows_row (reader, &step->at[1], &step->at[2]))
      return FALSE;
    reach->up = MAX ((gint) reach->up, (height - 1 - step->at[1].offset) / height);
    reach->down = MAX ((gint) reach->down, step->at[1].offset / height);
  }
  return TRUE;
}

/* The last stage that reads what the one at @index stores, or 0 if that cannot be a ring. */
static guint
find_last_reader (const GstCudaOpsPlan *plan, guint index)
{
  const Stage *writer = plan->stages->pdata[index];
  guint last = 0;
  Reach reach;

  if (!fills_temporary (plan, writer))
    return 0;
  for (guint i = 0; i < plan->stages->len; i++) {
    if (i == index || !meets (plan->stages->pdata[i], stored_buffer (writer)))
      continue;
    if (i < index || !find_reach (writer, plan->stages->pdata[i], &reach))
      return 0;
    last = i;
  }
  return last;
}

/* The most that leave no temporary for later ones, but for that of the last. */
static guint
count_stages (const GstCudaOpsPlan *plan, guint first)
{
  guint count = 1;

  for (guint i = first, end = first; i < first + MAX_STAGES; i++) {
    const guint reader = find_last_reader (plan, i);

    if (i == end)
      count = i + 1 - first;
    if (reader == 0)
      break;
    end = MAX (end, reader);
  }
  return count;
}

/* Once that is known for the later @stages. */
static void
place_stage (GstCudaOpsStrips *self, const Stage *const *stages, guint index)
{
  const guint buffer = stored_buffer (stages[index]);
  gint oldest = G_MAXINT;
  Reach reach;

  for (guint i = index + 1; i < self->n_stages; i++) {
    if (meets (stages[i], buffer) && find_reach (stages[index], stages[i], &reach)) {
      self->lags[index] = MAX (self->lags[index], self->lags[i] + reach.up);
      self->leads[index] = MAX (self->leads[index], self->leads[i] + reach.down);
      oldest = MIN (oldest, (gint) self->leads[i] - (gint) reach.up);
    }
  }
  self->rings[buffer] = (self->leads[index] - oldest + 1) * stages[index]->cell_height;
  self->overlap = MAX (self->overlap, self->lags[index] + self->leads[index]);
}

GstCudaOpsStrips
gst_cuda_ops_find_strips (const GstCudaOpsPlan *plan, guint first)
{
  GstCudaOpsStrips self = { count_stages (plan, first) };

  for (guint i = self.n_stages - 1; i-- > 0;)
    place_stage (&self, (const Stage *const *) plan->stages->pdata + first, i);
  return self;
}
