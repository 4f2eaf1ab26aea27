/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "collect.h"

#include "arrays.h"
#include "ending.h"
#include "frames.h"
#include "log.h"
#include "samples.h"
#include "table.h"

#define GST_CAT_DEFAULT gst_cuda_ops_pairing_debug

/* After this long, an input's source may be waiting for a buffer that we hold, together with
 * others that we cannot see. */
#define POOL_PATIENCE ((GstClockTimeDiff) (200 * GST_MSECOND))

/* To drop data of sink_0, or samples that are in use, loses output. So the others get this long to
 * start, after the pipeline's latency. */
#define START_PATIENCE ((GstClockTimeDiff) (2 * GST_SECOND))

static GstCudaOpsStatus
read_tables (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsUnpacking context = gst_cuda_ops_pairing_unpacking (self);
  GstCudaOpsStatus all = GST_CUDA_OPS_READY;

  GST_CUDA_OPS_FOR_EACH_INPUT (self, input) {
    GstCudaOpsStatus status = input->role == GST_CUDA_OPS_ROLE_TABLE
        ? gst_cuda_ops_table_read (input, &context, error)
        : all;

    if (status == GST_CUDA_OPS_FAILED)
      return status;
    if (status != GST_CUDA_OPS_READY)
      all = status;
  }
  return all;
}

/* Raw inputs and tensors take their shape from sink_0, and all must be checked against it again. */
static gboolean
follow_main_layout (GstCudaOpsPairing *self, GError **error)
{
  self->inputs[0]->verified = TRUE;
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    input->verified = input->index == 0;
    if (gst_cuda_ops_input_is_shaped_by_main (input) && input->layout.size > 0 &&
        !gst_cuda_ops_input_make_layout (input, self->inputs[0], error))
      return FALSE;
  }
  return TRUE;
}

/* A sink_0 that ends with neither caps nor data is not known to be raw, so the others cannot be
 * judged by it. Under `longest`, samples can go on without it. */
static GstCudaOpsStatus
end_without_main (GstCudaOpsPairing *self, GError **error)
{
  gboolean has_frames = FALSE;

  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    if (gst_cuda_ops_pairing_advance (self, input, error) == GST_CUDA_OPS_FAILED)
      return GST_CUDA_OPS_FAILED;
    has_frames |= gst_cuda_ops_layout_has_frames (&input->layout);
  }
  return has_frames
      ? gst_cuda_ops_ending_finish (self, self->inputs[0], gst_cuda_ops_pairing_advance, error)
      : gst_cuda_ops_pair_samples (self, error);
}

static GstCudaOpsStatus
pair (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsInput *main = self->inputs[0];
  GstCudaOpsStatus status, arrays;

  /* The events of sink_0 are followed here alone, so its layout holds still during a step. */
  main->held_back = main->frames.chosen || main->frames.next;
  status = gst_cuda_ops_pairing_advance (self, main, error);
  main->held_back = TRUE;
  if (status == GST_CUDA_OPS_FAILED)
    return status;
  if ((arrays = gst_cuda_ops_arrays_settle (self, error)) != GST_CUDA_OPS_READY)
    return arrays;
  if (main->layout.size == 0)
    return GST_CUDA_OPS_WAITING;
  /* A tag or a crop may change the shape of a picture until its data comes. */
  if (!main->verified &&
      (status != GST_CUDA_OPS_WAITING || main->layout.family < GST_CUDA_OPS_FAMILY_BAYER) &&
      !follow_main_layout (self, error))
    return GST_CUDA_OPS_FAILED;

  if (main->segment_state.number > 0 || main->state == GST_CUDA_OPS_INPUT_SEGMENT_DONE) {
    GST_CUDA_OPS_FOR_EACH_STREAM (self, input)
      gst_cuda_ops_input_leave_segment (input, input == main ? NULL : main);
  }
  if (main->state == GST_CUDA_OPS_INPUT_SEGMENT_DONE || main->state == GST_CUDA_OPS_INPUT_SKIPPING)
    return status;
  if (status == GST_CUDA_OPS_ENDED && !main->caps && main->total_bytes == 0)
    return end_without_main (self, error);
  if (gst_cuda_ops_layout_has_frames (&main->layout))
    return gst_cuda_ops_pair_frames (self, error);
  if ((arrays = gst_cuda_ops_arrays_hold (self, error)) != GST_CUDA_OPS_READY)
    return arrays;
  return gst_cuda_ops_pairing_input_from (self, 0, FALSE) ? gst_cuda_ops_pair_samples (self, error)
                                                          : gst_cuda_ops_pair_held (self, error);
}

static gboolean
is_congested (const GstCudaOpsInput *input)
{
  return gst_cuda_ops_queue_is_full (input->queue) ||
      (gst_cuda_ops_queue_pool_size (input->queue) > 0 &&
          gst_cuda_ops_queue_length (input->queue) + gst_queue_array_get_length (input->items) > 1);
}

static gboolean
may_shed (GstCudaOpsPairing *self, const GstCudaOpsInput *input)
{
  if (!input->live || !GST_CLOCK_STIME_IS_VALID (self->rules.overdue) ||
      !gst_cuda_ops_pairing_may_be_timed (self, input) || !is_congested (input))
    return FALSE;
  if (input->index > 0 && input->pending.bytes == 0)
    return TRUE;
  return !gst_cuda_ops_pairing_counts_frames (self) &&
      gst_cuda_ops_pairing_has_waited (
          self, START_PATIENCE + self->rules.now - self->rules.overdue);
}

/* A live source must not block, least of all in a tee that feeds others too. What it loses is too
 * late for the output anyway. */
static gboolean
shed (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  GstCudaOpsStatus status;

  if (input->index == 0 || input->pending.bytes > 0)
    gst_cuda_ops_input_drop_held (input);
  input->held_back = FALSE;
  input->pace.shed = TRUE;
  while ((status = gst_cuda_ops_pairing_advance (self, input, error)) == GST_CUDA_OPS_READY &&
      gst_cuda_ops_queue_length (input->queue) + gst_queue_array_get_length (input->items) > 1 &&
      gst_cuda_ops_pairing_is_due (self, gst_cuda_ops_unpack_peek_time (input))) {
    GST_LOG_OBJECT (input->pad, "Drops overdue data, since another input gives none");
    gst_cuda_ops_unpack_skip (input);
  }
  return status != GST_CUDA_OPS_FAILED;
}

/* While one input is awaited, the events and sources of the others must not be held up. */
static GstCudaOpsStatus
attend (GstCudaOpsPairing *self, GError **error)
{
  GST_CUDA_OPS_FOR_EACH_STREAM (self, input) {
    if (input->starved) {
      GST_LOG_OBJECT (input->pad, "Is awaited");
      if (gst_cuda_ops_input_exhausts_pool (input) ||
          gst_cuda_ops_pairing_has_waited (self, POOL_PATIENCE))
        gst_cuda_ops_input_detach (input);
      continue;
    }
    if (input->index > 0 &&
        gst_cuda_ops_pairing_advance (self, input, error) == GST_CUDA_OPS_FAILED)
      return GST_CUDA_OPS_FAILED;
    if (may_shed (self, input) && !shed (self, input, error))
      return GST_CUDA_OPS_FAILED;
    input->starved = FALSE;
  }
  return GST_CUDA_OPS_WAITING;
}

static void
begin_step (GstCudaOpsPairing *self)
{
  self->deadline = self->idle_limit = GST_CLOCK_STIME_NONE;
  GST_CUDA_OPS_FOR_EACH_INPUT (self, input)
    input->starved = FALSE;
}

GstCudaOpsStatus
gst_cuda_ops_collect (GstCudaOpsPairing *self, GError **error)
{
  GstCudaOpsStatus status;

  begin_step (self);
  /* A table may decide the output's caps, so even the events of sink_0 wait for it. */
  status = read_tables (self, error);
  if (status == GST_CUDA_OPS_READY)
    status = pair (self, error);
  if (status == GST_CUDA_OPS_WAITING)
    return attend (self, error);

  GST_CUDA_OPS_FOR_EACH_INPUT (self, input) {
    input->pace.shed &= status != GST_CUDA_OPS_READY;
    if (status == GST_CUDA_OPS_READY && gst_cuda_ops_input_is_read_whole (input) && input->kept)
      gst_cuda_ops_set_add (&self->set, input->index, gst_cuda_ops_frame_ref (input->kept));
  }
  return status;
}

GstCudaOpsStatus
gst_cuda_ops_collect_nothing (GstCudaOpsPairing *self, GError **error)
{
  begin_step (self);
  return attend (self, error);
}
