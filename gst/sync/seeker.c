/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "seeker.h"

#include "gst/compat.h"
#include "log.h"
#include "moves.h"

#define GST_CAT_DEFAULT gst_cuda_ops_seek_debug

/* A pipeline hands a seek to one sink after another. So after a flush of a secondary input alone,
 * sink_0 is likely to get its own within this time. */
#define STRAY_FLUSH_MICROSECONDS (100 * G_TIME_SPAN_MILLISECOND)

/* Each source may announce the end of a lap, and an application that answers them all gets ahead.
 */
#define MAX_WAITING_LAPS 4

/* A pad may be released by the very thread that a seek waits for, so that wait needs an end. */
#define RELEASE_MICROSECONDS G_TIME_SPAN_SECOND

struct _GstCudaOpsSeeker {
  GstCudaOpsWakeup *wakeup;

  /* Held while seeks are sent, so that those of two threads do not mix. It guards these. */
  GRecMutex sending_lock;
  guint32 last_seqnum;
  GstCudaOpsSeek last; /* the last that moved the output */

  GMutex lock; /* guards these, and is held across no call */
  GstCudaOpsMoves moves;
  GArray *laps; /* seeks that wait for the end of a lap */
  guint busy; /* flushing seeks that are being sent */
  guint upstream[GST_CUDA_OPS_MAX_INPUTS]; /* by pad, the seeks that its source is handling */
  GCond answered;

  /* Atomic. */
  gint count;
  gint unwatched; /* a bit for each pad whose buffers tell nothing new */
};

GstCudaOpsSeeker *
gst_cuda_ops_seeker_new (GstCudaOpsWakeup *wakeup)
{
  GstCudaOpsSeeker *self = g_new0 (GstCudaOpsSeeker, 1);

  self->wakeup = wakeup;
  g_rec_mutex_init (&self->sending_lock);
  g_mutex_init (&self->lock);
  g_cond_init (&self->answered);
  self->laps = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsSeek));
  gst_cuda_ops_seeker_reset (self);
  return self;
}

void
gst_cuda_ops_seeker_free (GstCudaOpsSeeker *self)
{
  g_array_unref (self->laps);
  g_rec_mutex_clear (&self->sending_lock);
  g_cond_clear (&self->answered);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* Ends a change under the lock. Returns whether there is something to send. */
static gboolean
unlock_changed (GstCudaOpsSeeker *self)
{
  gboolean due = gst_cuda_ops_moves_are_due (&self->moves) ||
      gst_cuda_ops_moves_owe_lap (&self->moves) ||
      (self->laps->len > 0 && gst_cuda_ops_moves_finished_lap (&self->moves));
  guint32 unwatched = 0;

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++)
    unwatched |= (guint32) !gst_cuda_ops_moves_await_buffer (&self->moves, i) << i;
  g_atomic_int_set (&self->unwatched, (gint) unwatched);
  g_atomic_int_inc (&self->count);
  g_mutex_unlock (&self->lock);
  gst_cuda_ops_wakeup_signal (self->wakeup);
  return due;
}

void
gst_cuda_ops_seeker_reset (GstCudaOpsSeeker *self)
{
  g_rec_mutex_lock (&self->sending_lock);
  self->last_seqnum = GST_SEQNUM_INVALID;
  self->last = (GstCudaOpsSeek){ .stop = -1 };
  g_mutex_lock (&self->lock);
  gst_cuda_ops_moves_init (&self->moves);
  g_array_set_size (self->laps, 0);
  unlock_changed (self);
  g_rec_mutex_unlock (&self->sending_lock);
}

gboolean
gst_cuda_ops_seeker_forget (GstCudaOpsSeeker *self, guint index)
{
  const gint64 end = g_get_monotonic_time () + RELEASE_MICROSECONDS;

  g_mutex_lock (&self->lock);
  while (self->upstream[index] > 0 && g_cond_wait_until (&self->answered, &self->lock, end))
    continue;
  gst_cuda_ops_moves_forget (&self->moves, index);
  if (index == 0)
    g_array_set_size (self->laps, 0);
  return unlock_changed (self);
}

/* Watching */

static gint64
offset_of (GstPad *pad)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  return gst_pad_get_offset (pad) + (peer ? gst_pad_get_offset (peer) : 0);
}

gboolean
gst_cuda_ops_seeker_see_event (GstCudaOpsSeeker *self, guint index, GstPad *pad, GstEvent *event)
{
  gint64 offset = GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT ? offset_of (pad) : 0;

  g_mutex_lock (&self->lock);
  gst_cuda_ops_moves_see_event (&self->moves, index, event, offset);
  if (index == 0 && GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP)
    g_array_set_size (self->laps, 0);
  return unlock_changed (self);
}

gboolean
gst_cuda_ops_seeker_see_buffer (GstCudaOpsSeeker *self, guint index, GstBuffer *buffer)
{
  if (G_LIKELY ((guint32) g_atomic_int_get (&self->unwatched) >> index & 1))
    return FALSE;
  g_mutex_lock (&self->lock);
  gst_cuda_ops_moves_see_buffer (&self->moves, index, buffer);
  return unlock_changed (self);
}

gint
gst_cuda_ops_seeker_count (GstCudaOpsSeeker *self)
{
  return g_atomic_int_get (&self->count);
}

gboolean
gst_cuda_ops_seeker_resume (
    GstCudaOpsSeeker *self, gboolean live, GstCudaOpsCue *cues, gint64 *retry)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstCudaOpsMoves *moves = &self->moves;

  *retry = -1;
  if (self->busy > 0 || !gst_cuda_ops_moves_are_settled (moves))
    return FALSE;
  if (!live && moves->stray_since &&
      g_get_monotonic_time () < moves->stray_since + STRAY_FLUSH_MICROSECONDS) {
    *retry = moves->stray_since + STRAY_FLUSH_MICROSECONDS;
    return FALSE;
  }

  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    cues[i] = moves->at[i].cue;
    cues[i].first_time = moves->at[i].first_time;
    cues[0].follows = i > 0 && (cues[0].follows || cues[i].follows);
    moves->at[i].stray_flush = FALSE;
  }
  return TRUE;
}

/* Sending */

static gboolean
find_tracks (GstCudaOpsSeeker *self, const GstCudaOpsPorts *ports, GstCudaOpsTracks *tracks)
{
  GstClockTimeDiff main_origin = 0;

  if (!gst_cuda_ops_tracks_init (tracks, ports))
    return FALSE;
  for (guint i = 0; i < tracks->count; i++) {
    GstCudaOpsTrack *track = &tracks->at[i];
    GstClockTimeDiff origin = offset_of (track->port->pad);

    g_mutex_lock (&self->lock);
    origin += self->moves.at[track->index].origin;
    track->first_time = self->moves.at[track->index].first_time;
    g_mutex_unlock (&self->lock);
    main_origin = i == 0 ? origin : main_origin;
    track->lag = origin - main_origin;
  }
  return TRUE;
}

gint64
gst_cuda_ops_seeker_get_duration (
    GstCudaOpsSeeker *self, const GstCudaOpsPorts *ports, GstFormat format)
{
  g_autofree GstCudaOpsTracks *tracks = g_new (GstCudaOpsTracks, 1);

  return find_tracks (self, ports, tracks) ? gst_cuda_ops_tracks_duration (tracks, format) : -1;
}

static gboolean
send_seek (GstCudaOpsSeeker *self, const GstCudaOpsTrack *track, GstCudaOpsSeek seek)
{
  GstCudaOpsMove *move = &self->moves.at[track->index];
  gboolean flush = (seek.flags & GST_SEEK_FLAG_FLUSH) != 0, ok;
  GstCudaOpsMoveState before;
  GstEvent *event;

  g_mutex_lock (&self->lock);
  /* Where the inputs share a source, this would undo the newer seek, which is followed next. */
  if (track->index > 0 && gst_cuda_ops_moves_are_overtaken (&self->moves)) {
    g_mutex_unlock (&self->lock);
    return TRUE;
  }
  /* A source ignores a seek that it has had, if only in another form. */
  if (track->index > 0 && (seek.seqnum == move->flush_seqnum || seek.seqnum == move->sent_seqnum))
    seek.seqnum = gst_util_seqnum_next ();
  else
    move->sent_seqnum = seek.seqnum;
  self->upstream[track->index]++;
  before = move->state;
  if (flush) {
    move->state = GST_CUDA_OPS_MOVE_SOUGHT;
    self->moves.sending_to = track->index;
    self->moves.sender = g_thread_self ();
    self->moves.sent = track->index == 0 ? seek : self->moves.sent;
  }
  g_mutex_unlock (&self->lock);

  gst_cuda_ops_seek_skip_header (&seek, track);
  event = gst_cuda_ops_seek_to_event (&seek);
  GST_DEBUG_OBJECT (track->port->pad, "Sends %" GST_PTR_FORMAT, event);
  ok = event && gst_pad_push_event (track->port->pad, event);
  GST_DEBUG_OBJECT (track->port->pad, "The seek is %s", ok ? "accepted" : "refused");

  g_mutex_lock (&self->lock);
  self->upstream[track->index]--;
  g_cond_broadcast (&self->answered);
  self->moves.sender = NULL;
  move->moved |= ok;
  if (!ok && move->state == GST_CUDA_OPS_MOVE_SOUGHT)
    move->state = track->index == 0 ? before : GST_CUDA_OPS_MOVE_SETTLED;
  unlock_changed (self);
  return ok;
}

static void
set_cue (GstCudaOpsSeeker *self, const GstCudaOpsTrack *track, const GstCudaOpsCue *cue)
{
  GstCudaOpsMove *move = &self->moves.at[track->index];

  g_mutex_lock (&self->lock);
  move->cue = *cue;
  if (move->state == GST_CUDA_OPS_MOVE_DUE || move->state == GST_CUDA_OPS_MOVE_UNDECIDED)
    move->state = GST_CUDA_OPS_MOVE_SETTLED;
  unlock_changed (self);
}

static GstCudaOpsMove
get_move (GstCudaOpsSeeker *self, guint index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->moves.at[index];
}

/* Seeking an input that may be a still could lose its one frame, so its next data decides. */
static gboolean
await_role (GstCudaOpsSeeker *self, const GstCudaOpsTrack *track)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GstCudaOpsMove *move = &self->moves.at[track->index];

  if (track->role != GST_CUDA_OPS_ROLE_UNDECIDED || move->buffers > 1 ||
      move->state == GST_CUDA_OPS_MOVE_DUE)
    return FALSE;
  move->cue = (GstCudaOpsCue){ 0 };
  move->state = move->lap_done ? GST_CUDA_OPS_MOVE_SETTLED : GST_CUDA_OPS_MOVE_UNDECIDED;
  return TRUE;
}

/* A pad may be released at any moment of a seek, and nothing may then go on waiting for it. */
static void
dismiss_if_released (GstCudaOpsSeeker *self, const GstCudaOpsTrack *track)
{
  if (!gst_pad_is_active (track->port->pad))
    set_cue (self, track, &(GstCudaOpsCue){ 0 });
}

/* FALSE if the input stays where it was. */
static gboolean
move_secondary (GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks,
    const GstCudaOpsTrack *track, const GstCudaOpsSeek *seek)
{
  GstCudaOpsMove move = get_move (self, track->index);
  GstCudaOpsTrack timed = *track;
  GstCudaOpsSeek own;
  GstCudaOpsCue cue;
  gboolean ok = FALSE;

  if (move.with_main || move.with_other) {
    GST_DEBUG_OBJECT (track->port->pad, "Has moved with another input");
    gst_cuda_ops_seek_translate (seek, tracks, track, &own, &cue);
    cue.adopted = ok = TRUE;
  } else if (seek->flags & GST_SEEK_FLAG_FLUSH && await_role (self, track)) {
    GST_DEBUG_OBJECT (track->port->pad, "May be a still, and is sought only if it goes on");
    dismiss_if_released (self, track);
    return TRUE;
  }

  /* A source that will turn out to be raw refuses this, and gets its bytes below. */
  if (!ok && track->silent && !tracks->at[0].in_bytes) {
    timed.layout = tracks->at[0].layout;
    timed.pairing = tracks->at[0].pairing;
    timed.in_bytes = FALSE;
    ok = gst_cuda_ops_seek_translate (seek, tracks, &timed, &own, &cue) &&
        send_seek (self, track, own);
  }
  ok = ok ||
      (!(track->silent && seek->rate < 0) &&
          gst_cuda_ops_seek_translate (seek, tracks, track, &own, &cue) &&
          send_seek (self, track, own));
  set_cue (self, track, ok ? &cue : &(GstCudaOpsCue){ 0 });
  dismiss_if_released (self, track);
  return ok;
}

static void
warn_unmoved (const GstCudaOpsTrack *track, GQueue *warnings)
{
  /* It may have been released meanwhile. */
  if (!gst_pad_is_active (track->port->pad) || !gst_pad_is_linked (track->port->pad))
    return;
  g_queue_push_tail (warnings,
      g_strdup_printf ("sink_%u cannot seek, so it goes on from where it was while sink_0 has "
                       "moved. Give it a source that can seek.",
          track->index));
}

static gboolean
move_main (GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks, GstCudaOpsSeek *seek)
{
  GstCudaOpsSeek own;
  GstCudaOpsCue cue;

  gst_cuda_ops_seek_translate (seek, tracks, tracks->at, &own, &cue);
  if (!send_seek (self, tracks->at, own))
    return FALSE;

  /* The others have been sought to stops of their own, which a source would keep. */
  if (seek->stop_type == GST_SEEK_TYPE_NONE && self->last.format == seek->format &&
      self->last.stop_type == GST_SEEK_TYPE_SET) {
    seek->stop_type = GST_SEEK_TYPE_SET;
    seek->stop = self->last.stop;
  }
  self->last = *seek;
  return TRUE;
}

static void
count_busy (GstCudaOpsSeeker *self, gint change)
{
  g_mutex_lock (&self->lock);
  self->busy += change;
  self->moves.stray_since = 0;
  unlock_changed (self);
}

/* sink_0 decides. Where it refuses, nothing has moved. */
static gboolean
flush_all (
    GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks, GstCudaOpsSeek *seek, GQueue *warnings)
{
  guint32 with_main = 0, moving = 0;
  gboolean ok;

  g_mutex_lock (&self->lock);
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    with_main |= (guint32) self->moves.at[i].with_main << i;
    self->moves.at[i].with_main = FALSE;
  }
  g_mutex_unlock (&self->lock);

  ok = move_main (self, tracks, seek);
  for (guint i = 0; i < tracks->count; i++)
    moving |= 1U << tracks->at[i].index;

  g_mutex_lock (&self->lock);
  for (guint i = 0; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    GstCudaOpsMove *move = &self->moves.at[i];

    move->with_main |= !ok && with_main >> i & 1;
    move->with_other &= !ok;
    if (ok && (i == 0 || !(moving >> i & 1)))
      move->cue = (GstCudaOpsCue){ 0 };
  }
  g_mutex_unlock (&self->lock);

  /* With no start, only the segment of sink_0 will tell where to go. */
  for (guint i = 1; ok && seek->start_type != GST_SEEK_TYPE_NONE && i < tracks->count; i++) {
    if (!move_secondary (self, tracks, &tracks->at[i], seek))
      warn_unmoved (&tracks->at[i], warnings);
  }
  return ok;
}

/* A source that got the seek in the middle of its lap would cut that short. The others follow once
 * sink_0 has begun. */
static gboolean
start_lap (GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks)
{
  GstCudaOpsSeek seek;
  gboolean ready;

  g_mutex_lock (&self->lock);
  /* It may have reached the source through another sink. */
  for (guint i = 0; i < self->laps->len; i++) {
    if (g_array_index (self->laps, GstCudaOpsSeek, i).seqnum == self->moves.lap.seqnum) {
      g_array_remove_range (self->laps, 0, i + 1);
      break;
    }
  }
  ready = self->laps->len > 0 && gst_cuda_ops_moves_finished_lap (&self->moves);
  if (ready) {
    seek = g_array_index (self->laps, GstCudaOpsSeek, 0);
    g_array_remove_index (self->laps, 0);
    self->moves.at[0].lap_done = FALSE;
  }
  g_mutex_unlock (&self->lock);
  return !ready || move_main (self, tracks, &seek);
}

/* Without a flush each input would jump after another amount of queued data, unless they all come
 * to the end of a lap first. */
static gboolean
add_lap (GstCudaOpsSeeker *self, const GstCudaOpsSeek *seek)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (!self->moves.looping)
    return FALSE;
  g_array_set_size (self->laps, MIN (self->laps->len, MAX_WAITING_LAPS - 1));
  g_array_append_val (self->laps, *seek);
  return TRUE;
}

static gboolean
handle_seek (
    GstCudaOpsSeeker *self, const GstCudaOpsPorts *ports, GstCudaOpsSeek *seek, GQueue *warnings)
{
  g_autofree GstCudaOpsTracks *tracks = g_new (GstCudaOpsTracks, 1);
  g_autoptr (GError) error = NULL;
  gboolean ok;

  if (!find_tracks (self, ports, tracks) || !gst_cuda_ops_seek_agree (seek, tracks, &error)) {
    if (error)
      g_queue_push_tail (warnings, g_strdup (error->message));
    return FALSE;
  }

  if (seek->flags & GST_SEEK_FLAG_FLUSH) {
    count_busy (self, 1);
    ok = flush_all (self, tracks, seek, warnings);
    count_busy (self, -1);
  } else if (tracks->count == 1) {
    ok = move_main (self, tracks, seek);
  } else {
    ok = add_lap (self, seek) && start_lap (self, tracks);
  }
  return ok;
}

/* It moves no data, and only the answer of sink_0 reaches the sinks. */
static gboolean
change_rate (const GstCudaOpsPorts *ports, GstEvent *event)
{
  if (!ports->at[0].pad || !gst_pad_push_event (ports->at[0].pad, gst_event_ref (event)))
    return FALSE;
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (ports->at[i].pad)
      gst_pad_push_event (ports->at[i].pad, gst_event_ref (event));
  }
  return TRUE;
}

gboolean
gst_cuda_ops_seeker_seek (
    GstCudaOpsSeeker *self, const GstCudaOpsPorts *ports, GstEvent *event, GQueue *warnings)
{
  GstCudaOpsSeek seek;
  gboolean ok;

  gst_cuda_ops_seek_from_event (&seek, event);
  if (seek.flags & GST_CUDA_OPS_SEEK_FLAG_INSTANT_RATE_CHANGE)
    return change_rate (ports, event);

  /* It may have come before, or have reached the source of sink_0 through another sink. */
  g_rec_mutex_lock (&self->sending_lock);
  ok = seek.seqnum == self->last_seqnum || seek.seqnum == get_move (self, 0).flush_seqnum ||
      handle_seek (self, ports, &seek, warnings);
  if (ok && seek.seqnum != self->last_seqnum) {
    g_mutex_lock (&self->lock);
    self->moves.looping = (seek.flags & GST_SEEK_FLAG_SEGMENT) != 0;
    g_mutex_unlock (&self->lock);
  }
  self->last_seqnum = ok ? seek.seqnum : GST_SEQNUM_INVALID;
  g_rec_mutex_unlock (&self->sending_lock);
  return ok;
}

/* Following */

/* Where the others have to go, now that sink_0 has @landed. FALSE if they are there. */
static gboolean
find_place (GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks, const GstCudaOpsMoves *moves,
    GstCudaOpsSeek *seek, GstClockTimeDiff *overshoot)
{
  gint64 end;

  gst_cuda_ops_seek_from_segment (seek, &moves->landed, tracks);
  seek->seqnum = moves->at[0].flush_seqnum;
  if (moves->foreign || self->last.format != seek->format) {
    self->last = *seek;
    return TRUE;
  }

  seek->trickmode_interval = self->last.trickmode_interval;
  if (seek->rate > 0 && self->last.stop_type == GST_SEEK_TYPE_SET)
    seek->stop = self->last.stop;

  /* Past its end, sink_0 lands there, and a longer input is still wanted where it was sent. */
  end = gst_cuda_ops_tracks_end_of (tracks, tracks->at, seek->format);
  if (self->last.start_type != GST_SEEK_TYPE_SET || end < 0 || self->last.start <= end)
    return TRUE;
  *overshoot = seek->format == GST_FORMAT_TIME ? self->last.start - seek->start : 0;
  seek->start = self->last.start;
  return FALSE;
}

/* After a flush that was not ours, an input that has had the same one is in place. One that has had
 * another is in the hands of the application. Returns a bit for each of the latter. */
static guint32
sort_flushed (GstCudaOpsMoves *moves)
{
  guint32 apart = 0;

  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    GstCudaOpsMove *move = &moves->at[i];

    move->with_other = FALSE;
    if (moves->foreign && move->stray_flush) {
      move->with_main = move->flush_seqnum == moves->at[0].flush_seqnum;
      apart |= (guint32) !move->with_main << i;
    }
  }
  return apart;
}

static void
follow_main (GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks, GQueue *warnings)
{
  g_autofree GstCudaOpsMoves *moves = g_new (GstCudaOpsMoves, 1);
  GstClockTimeDiff overshoot = 0;
  guint32 apart = 0, moving = 0;
  GstCudaOpsSeek seek;
  gboolean all;

  g_mutex_lock (&self->lock);
  all = self->moves.at[0].state == GST_CUDA_OPS_MOVE_DUE;
  if (all) {
    self->moves.at[0].state = GST_CUDA_OPS_MOVE_SETTLED;
    apart = sort_flushed (&self->moves);
  }
  *moves = self->moves;
  g_mutex_unlock (&self->lock);

  if (tracks &&
      (moves->landed.format == GST_FORMAT_TIME || moves->landed.format == GST_FORMAT_BYTES)) {
    GST_DEBUG_OBJECT (
        tracks->at[0].port->pad, "Has landed at %" GST_SEGMENT_FORMAT, &moves->landed);
    all &= find_place (self, tracks, moves, &seek, &overshoot);
    moving = tracks->count;
  }
  for (guint i = 1; i < moving; i++) {
    const GstCudaOpsTrack *track = &tracks->at[i];

    /* A flush that goes back to the start need not have been a seek, and a pad that has sent
     * nothing may have been linked since. */
    if (((all && !(apart >> track->index & 1)) ||
            moves->at[track->index].state == GST_CUDA_OPS_MOVE_DUE) &&
        !move_secondary (self, tracks, track, &seek) &&
        (!moves->foreign || (seek.start > 0 && !track->silent)))
      warn_unmoved (track, warnings);
  }

  g_mutex_lock (&self->lock);
  self->moves.at[0].cue.overshoot = overshoot;
  for (guint i = 1; i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    if (moves->at[i].state == GST_CUDA_OPS_MOVE_DUE &&
        self->moves.at[i].state == GST_CUDA_OPS_MOVE_DUE)
      self->moves.at[i].state = GST_CUDA_OPS_MOVE_SETTLED;
  }
  g_mutex_unlock (&self->lock);
}

/* FALSE if the others cannot be sent on to a lap of sink_0 now. */
static gboolean
follow_lap (GstCudaOpsSeeker *self, const GstCudaOpsTracks *tracks, GQueue *warnings)
{
  GstCudaOpsLapStart lap = { 0 };
  GstCudaOpsSeek seek;

  g_mutex_lock (&self->lock);
  if (gst_cuda_ops_moves_owe_lap (&self->moves))
    lap = gst_cuda_ops_moves_pop_lap (&self->moves);
  g_mutex_unlock (&self->lock);
  if (lap.segment.format != GST_FORMAT_TIME && lap.segment.format != GST_FORMAT_BYTES)
    return FALSE;

  gst_cuda_ops_seek_from_segment (&seek, &lap.segment, tracks);
  seek.flags &= ~GST_SEEK_FLAG_FLUSH;
  seek.seqnum = lap.seqnum;
  for (guint i = 1; i < tracks->count; i++) {
    if (get_move (self, tracks->at[i].index).cue.follows &&
        !move_secondary (self, tracks, &tracks->at[i], &seek))
      warn_unmoved (&tracks->at[i], warnings);
  }
  return TRUE;
}

void
gst_cuda_ops_seeker_follow (GstCudaOpsSeeker *self, const GstCudaOpsPorts *ports, GQueue *warnings)
{
  g_autofree GstCudaOpsTracks *tracks = g_new (GstCudaOpsTracks, 1);
  gboolean found, due;

  g_rec_mutex_lock (&self->sending_lock);
  g_mutex_lock (&self->lock);
  due = gst_cuda_ops_moves_are_due (&self->moves);
  g_mutex_unlock (&self->lock);

  found = find_tracks (self, ports, tracks);
  if (due) {
    count_busy (self, 1);
    follow_main (self, found ? tracks : NULL, warnings);
    count_busy (self, -1);
  }
  while (found && follow_lap (self, tracks, warnings))
    continue;
  if (found && !start_lap (self, tracks))
    g_queue_push_tail (warnings,
        g_strdup (
            "The source of sink_0 has refused the seek for the next lap. Use a flushing seek."));
  g_rec_mutex_unlock (&self->sending_lock);
}
