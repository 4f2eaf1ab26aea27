/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-taps.h"

#include <string.h>

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

#define LANES GST_CUDA_OPS_TAP_LANES
#define MAX_CHANNELS 4
/* What a thread has in registers of the columns that it sums down their rows at once. */
#define MAX_SUM_BYTES 128
/* Where spans may have any length. */
#define USUAL_RUNS 2

/* The loads of one pixel, which differ only in their offset within the column. */
typedef struct {
  guint first_step;
  guint first_offset, last_offset;
} Pixel;

static guint
sample_size (const GstCudaOpsView *view)
{
  return gst_cuda_ops_encoding_size (&view->encoding);
}

/* Whether the address of a row is that of a column, of a few whole samples that include @load's. */
static gboolean
reads_whole_columns (const GstCudaOpsView *view, const GstCudaOpsStep *load)
{
  const guint size = sample_size (view);

  return (!view->pitch ||
             (gst_cuda_ops_coordinate_is_fixed (&load->at[2]) && load->at[2].offset == 0)) &&
      view->step % size == 0 && load->offset % size == 0 && load->offset < view->step &&
      view->step <= MAX_CHANNELS * size;
}

/* Steps that are in a look-up table or in pieces may be printed into different functions. */
static gboolean
may_share (const GstCudaOpsPrinter *self, const GstCudaOpsStep *load)
{
  return gst_cuda_ops_step_resamples (load) && !self->vectorisation->in_pieces &&
      load->at[0].axis == GST_CUDA_OPS_AXIS_X &&
      reads_whole_columns (&self->stage->views[load->index], load);
}

static Pixel
find_pixel (const GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStep *load = &self->stage->steps[index];
  Pixel pixel = { index, load->offset, load->offset };

  for (guint i = 0; i < self->stage->n_steps && may_share (self, load); i++) {
    const GstCudaOpsStep *other = &self->stage->steps[i];

    if (may_share (self, other) && other->index == load->index &&
        memcmp (other->taps, load->taps, sizeof load->taps) == 0 &&
        memcmp (other->at, load->at, sizeof load->at) == 0) {
      pixel = (Pixel){ MIN (pixel.first_step, i), MIN (pixel.first_offset, other->offset),
        MAX (pixel.last_offset, other->offset) };
    }
  }
  return pixel;
}

/* How many runs of lanes one read of a row takes: an equal part of the longest span. */
static guint
count_runs (const GstCudaOpsStage *stage, const GstCudaOpsStep *load, guint channels)
{
  const GstCudaOpsView *view = &stage->views[load->index];
  const GstCudaOpsTaps *across = gst_cuda_ops_step_taps (load, stage->taps, 0);
  const guint column_bytes = MAX (channels * gst_cuda_ops_samples[load->type].size, view->step);
  const guint most = MAX (MAX_SUM_BYTES / LANES / column_bytes, 1);
  guint runs, parts;

  if (!across || !reads_whole_columns (view, load))
    return 0;
  runs = stage->any_size || gst_cuda_ops_stage_taps_follow_crops (stage) ? USUAL_RUNS
                                                                         : across->longest / LANES;
  parts = (runs + most - 1) / most;
  return (runs + parts - 1) / parts;
}

static void
print_call (GstCudaOpsPrinter *self, Pixel pixel, guint cell)
{
  const GstCudaOpsStep *load = &self->stage->steps[pixel.first_step];
  const GstCudaOpsView *view = &self->stage->views[load->index];
  const guint channels = (pixel.last_offset - pixel.first_offset) / sample_size (view) + 1;

  PRINT ("    const auto p%u_%u = resample<Channels<%s, %d, %u, %u>, %u> (v%u", pixel.first_step,
      cell, gst_cuda_ops_type_name (view), gst_cuda_ops_samples[view->encoding.type].is_float,
      pixel.first_offset, channels, count_runs (self->stage, load, channels), load->index);
  for (guint i = 0; i < G_N_ELEMENTS (load->at); i++) {
    if (i < G_N_ELEMENTS (load->taps) && load->taps[i]) {
      PRINT (", Taps<%s>{ arguments.taps[%s][%u] }", gst_cuda_ops_number_type_name (load->type),
          gst_cuda_ops_stage_taps_follow_crops (self->stage) ? "layer" : "0", load->taps[i] - 1);
    } else if (i < G_N_ELEMENTS (load->taps)) {
      PRINT (", NoTaps{}");
    }
    PRINT (", (Index) (");
    gst_cuda_ops_print_coordinate (self, &load->at[i], cell);
    PRINT (")");
  }
  PRINT (", ");
  gst_cuda_ops_print_encoding (self, view);
  PRINT (");\n");
}

void
gst_cuda_ops_print_resampling (GstCudaOpsPrinter *self, guint index, guint cell)
{
  const GstCudaOpsStep *load = &self->stage->steps[index];
  const Pixel pixel = find_pixel (self, index);

  if (pixel.first_step == index)
    print_call (self, pixel, cell);
  gst_cuda_ops_print_variable (self, index, cell);
  PRINT ("p%u_%u.of[%u];\n", pixel.first_step, cell,
      (load->offset - pixel.first_offset) / sample_size (&self->stage->views[load->index]));
}
