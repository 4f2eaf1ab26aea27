/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "fusion.h"

#include <math.h>

#include "gst/plan/schedule.h"

/* Few enough that a GPU has room for as many threads as their registers allow. */
#define MAX_THREAD_BYTES 384
/* With so many for each thread, a pixel would take twice as long, since fewer blocks run at once.
 */
#define CROWDING_BYTES 2560
/* A later size of block must be so much cheaper. */
#define THREADS_GAIN 0.9
/* The look-up tables of both stages take the rest of 48 KiB. */
#define MAX_PANEL_BYTES 32768
/* In columns. A wider block would leave much of itself idle on a small frame. */
#define MAX_ADVANCE 512
/* The banks of shared memory. */
#define LINE_BYTES 128
/* Of both stages, which share one argument, and which the compiler takes one after the other. */
#define MAX_VIEWS 32
#define MAX_PARAMETERS 256
#define MAX_STEPS 5000
/* In operators, to store a byte of a temporary and load it again. */
#define BYTE_COST 8
#define NO_VIEW G_MAXUINT

/* What one thread of each stage takes of an axis of the temporary. */
typedef struct {
  gint64 written, read;
  gint64 first, end; /* of all that a reader loads, from where its own share starts */
  gint64 unit; /* what the ends of a panel are multiples of */
} Reach;

/* The only view of @buffer; or NO_VIEW, with their @count. */
static guint
find_view (const GstCudaOpsStage *stage, guint buffer, guint *count)
{
  guint found = NO_VIEW;

  *count = 0;
  for (guint i = 0; i < stage->n_views; i++) {
    if (stage->views[i].buffer == buffer)
      found = ++*count == 1 ? i : NO_VIEW;
  }
  return found;
}

static gboolean
is_plain (const GstCudaOpsStage *stage)
{
  return !stage->streams && stage->turns == 0 && stage->n_taps == 0 && stage->n_stores > 0 &&
      !stage->stores[0].tallies && stage->rows <= G_MAXUINT16 &&
      gst_cuda_ops_stage_n_crop_numbers (stage) == 0;
}

/* Whether each cell stores a block of pixels, in the planes of one view. */
static gboolean
writes_blocks (const GstCudaOpsStage *stage)
{
  const GstCudaOpsStore *first = &stage->stores[0];
  gboolean blocks = stage->views[first->view].pitch == 0;

  for (const GstCudaOpsStore *store = first; store < first + stage->n_stores; store++) {
    blocks &= store->view == first->view && store->n_values == stage->cell_width &&
        gst_cuda_ops_coordinate_is_linear (&store->row, GST_CUDA_OPS_AXIS_Y) &&
        store->row.scale == stage->cell_height &&
        gst_cuda_ops_coordinate_is_fixed (&store->channel);
  }
  return blocks;
}

/* Whether all loads from @view are at fixed distances from the cell's own pixels in it. */
static gboolean
reads_nearby (const GstCudaOpsStage *stage, guint view)
{
  gboolean nearby = stage->cell_width > 0 &&
      (stage->columns - 1) * stage->cell_width < stage->views[view].columns &&
      (stage->rows - 1) * stage->cell_height < stage->views[view].rows;

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    nearby &= step->kind != GST_CUDA_OPS_STEP_LOAD || step->index != view ||
        (gst_cuda_ops_load_is_regular (step) && step->at[0].scale == stage->cell_width &&
            gst_cuda_ops_coordinate_is_linear (&step->at[1], GST_CUDA_OPS_AXIS_Y) &&
            step->at[1].scale == stage->cell_height &&
            gst_cuda_ops_coordinate_is_fixed (&step->at[2]));
  }
  return nearby;
}

/* A block may write while another has yet to read. */
static gboolean
overwrites (const GstCudaOpsStage *reader, const GstCudaOpsStage *writer)
{
  for (guint i = 0; i < reader->n_stores; i++) {
    const GstCudaOpsView *stored = &reader->views[reader->stores[i].view];

    for (guint j = 0; j < writer->n_views; j++) {
      if (writer->views[j].buffer == stored->buffer && writer->views[j].age == stored->age)
        return TRUE;
    }
  }
  return FALSE;
}

static guint
stored_buffer (const GstCudaOpsStage *stage)
{
  return stage->views[stage->stores[0].view].buffer;
}

gboolean
gst_cuda_ops_stages_may_fuse (const GstCudaOpsPlan *plan, guint index)
{
  const GstCudaOpsStage *writer = plan->stages->pdata[index], *reader;
  guint buffer, view, count, views = 0;

  if (index + 1 == plan->stages->len || gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_UNFUSED)
    return FALSE;
  reader = plan->stages->pdata[index + 1];
  if (!is_plain (writer) || !is_plain (reader) || writer->runs != reader->runs ||
      writer->n_views + reader->n_views > MAX_VIEWS ||
      gst_cuda_ops_stage_n_parameters (writer) + gst_cuda_ops_stage_n_extents (writer) +
              gst_cuda_ops_stage_n_parameters (reader) + gst_cuda_ops_stage_n_extents (reader) >
          MAX_PARAMETERS ||
      writer->n_steps + reader->n_steps > MAX_STEPS)
    return FALSE;

  buffer = stored_buffer (writer);
  for (guint i = 0; i < plan->stages->len; i++) {
    find_view (plan->stages->pdata[i], buffer, &count);
    views += count;
  }
  view = find_view (reader, buffer, &count);
  return gst_cuda_ops_buffers_at (plan->buffers, buffer)->role == GST_CUDA_OPS_BUFFER_TEMPORARY &&
      views == 2 && view != NO_VIEW && writes_blocks (writer) && reads_nearby (reader, view) &&
      !overwrites (reader, writer);
}

/* Returns FALSE if a load is too far away to share in the reads. */
static gboolean
find_reaches (const GstCudaOpsFusion *self, Reach *x, Reach *y)
{
  const GstCudaOpsStage *writer = self->writer->stage, *reader = self->reader->stage;
  const gint64 step = reader->views[self->view].step;

  *x = (Reach){ (gint64) writer->cell_width * self->writer->cells,
    (gint64) reader->cell_width * self->reader->cells };
  *y = (Reach){ writer->cell_height, reader->cell_height, .unit = writer->cell_height };
  x->unit = MAX (x->written, GST_CUDA_OPS_VECTOR_BYTES / step);
  x->end = x->read;
  y->end = y->read;

  for (const GstCudaOpsStep *load = reader->steps; load < reader->steps + reader->n_steps; load++) {
    if (load->kind != GST_CUDA_OPS_STEP_LOAD || load->index != self->view)
      continue;
    if (!gst_cuda_ops_vectorisation_covers (self->reader, load))
      return FALSE;
    x->first = MIN (x->first, load->at[0].offset);
    x->end = MAX (x->end, load->at[0].offset + x->read - reader->cell_width + 1);
    y->first = MIN (y->first, load->at[1].offset);
    y->end = MAX (y->end, (gint64) load->at[1].offset + 1);
  }
  return TRUE;
}

/* For a block that has @advance of its own. */
static GstCudaOpsPanelAxis
lay_out (const Reach *reach, gint64 advance)
{
  const gint64 before = GST_ROUND_UP_N (-reach->first, reach->unit);
  const gint64 after = GST_ROUND_UP_N (reach->end - reach->read, reach->unit);

  return (GstCudaOpsPanelAxis){ MIN (before + advance + after, G_MAXUINT16), before, advance,
    reach->written, advance / reach->read };
}

static gdouble
thread_cost (const GstCudaOpsVectorisation *part)
{
  return (gdouble) part->cells * part->cost + part->reads->len;
}

/* Of a pixel. Threads that have no work in their block's last turn count too. */
static gdouble
cost_of (const GstCudaOpsFusion *self)
{
  const guint writers = self->x.size / self->x.written * (self->y.size / self->y.written);
  const guint readers = self->x.readers * self->y.readers;
  const gdouble thread_bytes = (gdouble) self->stride * self->y.size * self->planes / self->threads;

  return (GST_ROUND_UP_N (writers, self->threads) * thread_cost (self->writer) +
             GST_ROUND_UP_N (readers, self->threads) * thread_cost (self->reader)) /
      self->x.advance / self->y.advance * (1 + thread_bytes / CROWDING_BYTES);
}

/* Gives @self the panel that costs least for its threads, and returns that cost. */
static gdouble
choose_panel (GstCudaOpsFusion *self, const Reach *x, const Reach *y)
{
  const guint step = self->reader->stage->views[self->view].step;
  const guint most_bytes = MIN (MAX_PANEL_BYTES, MAX_THREAD_BYTES * self->threads);
  const gint64 across = MAX (x->unit, x->read), down = MAX (y->unit, y->read);
  GstCudaOpsFusion trial = *self;
  gdouble least = INFINITY;

  for (gint64 width = across; width <= MAX_ADVANCE; width += across) {
    trial.x = lay_out (x, width);
    trial.stride = GST_ROUND_UP_N (trial.x.size * step, LINE_BYTES);
    for (trial.y = lay_out (y, down);
         (guint64) trial.stride * trial.y.size * trial.planes <= most_bytes;
         trial.y = lay_out (y, trial.y.advance + down)) {
      if (cost_of (&trial) < least) {
        least = cost_of (&trial);
        *self = trial;
      }
    }
  }
  return least;
}

gboolean
gst_cuda_ops_fusion_init (GstCudaOpsFusion *self, const GstCudaOpsVectorisation *writer,
    const GstCudaOpsVectorisation *reader)
{
  static const guint threads[] = { 128, 64, 256 };
  GstCudaOpsFusion trial = { writer, reader };
  gdouble least = INFINITY, cost;
  guint count;
  Reach x, y;

  trial.view = find_view (reader->stage, stored_buffer (writer->stage), &count);
  trial.planes = writer->stage->n_stores / writer->stage->cell_height;
  if (writer->in_pieces || writer->long_rows || reader->long_rows || !find_reaches (&trial, &x, &y))
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++) {
    trial.threads = threads[i];
    cost = choose_panel (&trial, &x, &y);
    if (cost < least * THREADS_GAIN) {
      least = cost;
      *self = trial;
    }
  }
  return least < thread_cost (writer) / (gdouble) (x.written * y.written) +
      thread_cost (reader) / (gdouble) (x.read * y.read) +
      BYTE_COST * reader->stage->views[trial.view].step * trial.planes;
}

/* A block is a few warps, one above the other. */
void
gst_cuda_ops_fusion_shape_launch (const GstCudaOpsFusion *self, GstCudaOpsLaunch *launch)
{
  const GstCudaOpsStage *stage = self->reader->stage;
  const guint columns = self->x.readers * self->reader->cells, rows = self->y.readers;

  launch->block_threads = self->threads;
  launch->threads = (stage->columns + columns - 1) / columns * GST_CUDA_OPS_WARP_THREADS;
  launch->rows = (stage->rows + rows - 1) / rows * (self->threads / GST_CUDA_OPS_WARP_THREADS);
}
