/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "moves.h"

#include <string.h>

#include "segment.h"

/* Timestamps are rounded. */
#define SAME_TIME ((gint64) GST_USECOND)

void
gst_cuda_ops_moves_init (GstCudaOpsMoves *self)
{
  *self = (GstCudaOpsMoves){ 0 };
}

/* The pad whose seek has caused the event that is being seen, or -1. A source flushes on the thread
 * that seeks it. */
static gint
cause_of_event (const GstCudaOpsMoves *self)
{
  return self->sender == g_thread_self () ? (gint) self->sending_to : -1;
}

/* The seek that they answered is over. */
static void
dismiss_followers (GstCudaOpsMoves *self)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    GstCudaOpsMove *move = &self->at[i];

    move->cue = (GstCudaOpsCue){ 0 };
    move->with_main = move->with_other = FALSE;
    if (i > 0)
      move->state = GST_CUDA_OPS_MOVE_SETTLED;
  }
}

void
gst_cuda_ops_moves_forget (GstCudaOpsMoves *self, guint index)
{
  self->at[index] = (GstCudaOpsMove){ 0 };
  if (index == 0) {
    dismiss_followers (self);
    self->looping = self->between_laps = FALSE;
    self->lap = (GstCudaOpsLapStart){ 0 };
    self->n_owed = 0;
  }
}

static void
flush_main (GstCudaOpsMoves *self)
{
  GstCudaOpsMove *main = self->at;

  self->lap = (GstCudaOpsLapStart){ 0 };
  self->between_laps = FALSE;
  self->n_owed = 0;
  if (cause_of_event (self) > 0) {
    /* It shares the source that was to follow it. Another round would never end. */
    self->at[cause_of_event (self)].with_main = TRUE;
    main->state = GST_CUDA_OPS_MOVE_SETTLED;
    return;
  }

  self->foreign = cause_of_event (self) < 0 && main->state != GST_CUDA_OPS_MOVE_SOUGHT;
  if (self->foreign)
    dismiss_followers (self);
  main->state = GST_CUDA_OPS_MOVE_LANDING;
}

static void
flush_secondary (GstCudaOpsMoves *self, guint index, guint32 seqnum)
{
  GstCudaOpsMove *move = &self->at[index];

  move->stray_flush =
      cause_of_event (self) != (gint) index && move->state != GST_CUDA_OPS_MOVE_SOUGHT;
  if (!move->stray_flush) {
    move->state = GST_CUDA_OPS_MOVE_SETTLED;
  } else if (cause_of_event (self) >= 0) {
    move->with_main |= cause_of_event (self) == 0;
    move->with_other |= cause_of_event (self) > 0;
  } else if (move->cue.follows && seqnum == self->at[0].flush_seqnum) {
    /* The same seek has reached its source again, through another sink. */
    move->cue.adopted = TRUE;
  } else {
    move->cue = (GstCudaOpsCue){ 0 };
    move->state = GST_CUDA_OPS_MOVE_SETTLED;
    self->stray_since = g_get_monotonic_time ();
  }
}

static gboolean
has_landed_as_sent (const GstCudaOpsMoves *self)
{
  const GstSegment *segment = &self->landed;
  gboolean in_time = segment->format == GST_FORMAT_TIME;
  guint64 start = in_time ? segment->time : segment->start;

  return !self->foreign && segment->format == self->sent.format &&
      self->sent.start_type == GST_SEEK_TYPE_SET && start < G_MAXINT64 / 2 &&
      ABS ((gint64) start - self->sent.start) <= (in_time ? SAME_TIME : 0);
}

static void
see_lap (GstCudaOpsMoves *self, GstEvent *event)
{
  gboolean begins = self->between_laps ||
      gst_cuda_ops_segment_is_cut_by (&self->lap.segment, self->lap.seqnum, event);

  gst_event_copy_segment (event, &self->lap.segment);
  self->lap.seqnum = gst_event_get_seqnum (event);
  self->between_laps = FALSE;
  if (begins) {
    self->n_owed = MIN (self->n_owed + 1, GST_CUDA_OPS_MAX_LAPS);
    self->owed[self->n_owed - 1] = self->lap;
  }
}

static void
see_segment (GstCudaOpsMoves *self, guint index, GstEvent *event, gint64 offset)
{
  GstCudaOpsMove *move = &self->at[index];

  if (!move->moved && move->segment.format == GST_FORMAT_UNDEFINED) {
    GstClockTimeDiff origin;

    gst_event_copy_segment (event, &move->segment);
    origin = gst_cuda_ops_segment_plays_at (&move->segment, 0);
    if (GST_CLOCK_STIME_IS_VALID (origin) && move->segment.rate == 1.0)
      move->origin = origin - offset;
  }

  if (index == 0)
    see_lap (self, event);
  move->lap_done = FALSE;
  /* A source that had not started has nothing to flush. */
  if (move->state == GST_CUDA_OPS_MOVE_SOUGHT && !(self->sender && self->sending_to == index)) {
    self->foreign &= index > 0;
    move->state = index == 0 ? GST_CUDA_OPS_MOVE_LANDING : GST_CUDA_OPS_MOVE_SETTLED;
  }
  if (move->state == GST_CUDA_OPS_MOVE_LANDING) {
    gst_event_copy_segment (event, &self->landed);
    if (self->foreign)
      self->looping = (self->landed.flags & GST_SEGMENT_FLAG_SEGMENT) != 0;
    move->state = has_landed_as_sent (self) ? GST_CUDA_OPS_MOVE_SETTLED : GST_CUDA_OPS_MOVE_DUE;
  }
}

/* With no segment there is nothing to follow. */
static void
land_blindly (GstCudaOpsMoves *self, guint index)
{
  if (self->at[index].state == GST_CUDA_OPS_MOVE_LANDING) {
    self->at[index].state = GST_CUDA_OPS_MOVE_SETTLED;
    gst_segment_init (&self->landed, GST_FORMAT_UNDEFINED);
  }
}

void
gst_cuda_ops_moves_see_event (GstCudaOpsMoves *self, guint index, GstEvent *event, gint64 offset)
{
  GstCudaOpsMove *move = &self->at[index];

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      if (index == 0)
        flush_main (self);
      else
        flush_secondary (self, index, gst_event_get_seqnum (event));
      move->flush_seqnum = gst_event_get_seqnum (event);
      move->moved = TRUE;
      move->lap_done = FALSE;
      move->buffers = 0;
      break;
    case GST_EVENT_SEGMENT:
      see_segment (self, index, event, offset);
      break;
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
      move->lap_done = GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT_DONE;
      self->between_laps |= index == 0 && move->lap_done;
      if (move->state == GST_CUDA_OPS_MOVE_UNDECIDED)
        move->state = GST_CUDA_OPS_MOVE_DUE;
      land_blindly (self, index);
      break;
    case GST_EVENT_EOS:
      move->lap_done = TRUE;
      if (move->state == GST_CUDA_OPS_MOVE_UNDECIDED)
        move->state = GST_CUDA_OPS_MOVE_SETTLED;
      land_blindly (self, index);
      break;
    default:
      break;
  }
}

void
gst_cuda_ops_moves_see_buffer (GstCudaOpsMoves *self, guint index, GstBuffer *buffer)
{
  GstCudaOpsMove *move = &self->at[index];

  if (!move->moved && move->buffers == 0)
    move->first_time =
        MAX (gst_cuda_ops_segment_stream_time (&move->segment, GST_BUFFER_PTS (buffer)), 0);
  move->buffers = MIN (move->buffers + 1, 2);
  if (move->state == GST_CUDA_OPS_MOVE_UNDECIDED && move->buffers > 1)
    move->state = GST_CUDA_OPS_MOVE_DUE;
  land_blindly (self, index);
}

gboolean
gst_cuda_ops_moves_await_buffer (const GstCudaOpsMoves *self, guint index)
{
  return self->at[index].buffers < 2 || self->at[index].state == GST_CUDA_OPS_MOVE_UNDECIDED;
}

gboolean
gst_cuda_ops_moves_are_settled (const GstCudaOpsMoves *self)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (self->at[i].state != GST_CUDA_OPS_MOVE_SETTLED)
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_moves_are_overtaken (const GstCudaOpsMoves *self)
{
  return self->foreign &&
      (self->at[0].state == GST_CUDA_OPS_MOVE_LANDING ||
          self->at[0].state == GST_CUDA_OPS_MOVE_DUE);
}

gboolean
gst_cuda_ops_moves_are_due (const GstCudaOpsMoves *self)
{
  if (self->at[0].state != GST_CUDA_OPS_MOVE_SETTLED)
    return self->at[0].state == GST_CUDA_OPS_MOVE_DUE;
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (self->at[i].state == GST_CUDA_OPS_MOVE_DUE)
      return TRUE;
  }
  return FALSE;
}

static gboolean
followers_finished_lap (const GstCudaOpsMoves *self, gboolean with_main)
{
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    const GstCudaOpsMove *move = &self->at[i];

    if (move->cue.follows && (with_main || !move->with_main) && !move->lap_done)
      return FALSE;
  }
  return gst_cuda_ops_moves_are_settled (self);
}

gboolean
gst_cuda_ops_moves_owe_lap (const GstCudaOpsMoves *self)
{
  return self->n_owed > 0 && followers_finished_lap (self, FALSE);
}

GstCudaOpsLapStart
gst_cuda_ops_moves_pop_lap (GstCudaOpsMoves *self)
{
  GstCudaOpsLapStart lap = self->owed[0];

  memmove (self->owed, self->owed + 1, --self->n_owed * sizeof lap);
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    self->at[i].lap_done &= !self->at[i].cue.follows || self->at[i].with_main;
  return lap;
}

gboolean
gst_cuda_ops_moves_finished_lap (const GstCudaOpsMoves *self)
{
  return self->at[0].lap_done && self->n_owed == 0 && followers_finished_lap (self, TRUE);
}
