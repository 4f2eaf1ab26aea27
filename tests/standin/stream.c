/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's streams and events. Work runs as late as CUDA allows: when the host waits for it,
 * or for something that depends on it. */

#include "private.h"

/* CU_STREAM_LEGACY and CU_STREAM_PER_THREAD are 1 and 2. */
#define LAST_DEFAULT_STREAM_NAME 2

/* How often a poll of unfinished work says "not ready" before the work runs. */
#define IDLE_POLLS 2

/* The work of a stream. It outlives the stream while anything refers to it. */
typedef struct {
  guint references;
  gboolean blocking;
  GQueue work;
  guint64 queued, finished;
} Timeline;

struct CUstream_st {
  Object object;
  Timeline *timeline;
};

/* Reached when @position pieces of work have finished. */
typedef struct {
  Timeline *timeline;
  guint64 position;
} Point;

struct CUevent_st {
  Object object;
  Point point;
  guint polls;
  gboolean captured; /* recorded into a graph, so that nothing outside can wait for it */
};

typedef struct {
  void (*run) (gpointer data);
  gpointer data;
  GDestroyNotify done;
} Work;

static Point
point_ref (Point point)
{
  if (point.timeline)
    point.timeline->references++;
  return point;
}

static void
timeline_unref (Timeline *timeline)
{
  if (timeline && --timeline->references == 0)
    g_free (timeline);
}

static Point
end_of (Timeline *timeline)
{
  return (Point){ timeline, timeline->queued };
}

static gboolean
is_reached (Point point)
{
  return !point.timeline || point.timeline->finished >= point.position;
}

static void
reach (Point point)
{
  while (!is_reached (point)) {
    g_autofree Work *work = g_queue_pop_head (&point.timeline->work);

    if (work->run && !state.sticky_error)
      work->run (work->data);
    work->done (work->data);
    point.timeline->finished++;
  }
}

static void
append (Timeline *timeline, Work work)
{
  Work *copy = g_new (Work, 1);

  *copy = work;
  g_queue_push_tail (&timeline->work, copy);
  timeline->queued++;
}

static void
finish_wait (gpointer data)
{
  g_autofree Point *point = data;

  reach (*point);
  timeline_unref (point->timeline);
}

static void
append_wait (Timeline *timeline, Point point)
{
  Point *copy;

  if (is_reached (point) || point.timeline == timeline)
    return;
  copy = g_new (Point, 1);
  *copy = point_ref (point);
  append (timeline, (Work){ NULL, copy, finish_wait });
}

/* The default stream and the blocking streams of a context wait for each other. */
static Timeline *
prepare (GstCudaOpsStream stream)
{
  GstCudaOpsContext context = stream->object.context;

  if (stream == context->default_stream) {
    for (GList *link = context->timelines; link; link = link->next) {
      if (((Timeline *) link->data)->blocking)
        append_wait (stream->timeline, end_of (link->data));
    }
  } else if (stream->timeline->blocking) {
    append_wait (stream->timeline, end_of (context->default_stream->timeline));
  }
  return stream->timeline;
}

void
stream_enqueue (GstCudaOpsStream stream, void (*run) (gpointer), gpointer data, GDestroyNotify done)
{
  append (prepare (stream), (Work){ run, data, done });
}

void
stream_finish (GstCudaOpsStream stream)
{
  reach (end_of (prepare (stream)));
}

void
context_finish (GstCudaOpsContext context)
{
  for (GList *link = context->timelines; link; link = link->next)
    reach (end_of (link->data));
}

static Timeline *
timeline_new (GstCudaOpsContext context, gboolean blocking)
{
  Timeline *timeline = g_new0 (Timeline, 1);

  timeline->references = 1;
  timeline->blocking = blocking;
  context->timelines = g_list_prepend (context->timelines, timeline);
  return timeline;
}

void
context_open_streams (GstCudaOpsContext context)
{
  context->default_stream = g_new0 (struct CUstream_st, 1);
  context->default_stream->object.context = context;
  context->default_stream->timeline = timeline_new (context, TRUE);
}

void
context_close_streams (GstCudaOpsContext context)
{
  g_list_free_full (context->timelines, (GDestroyNotify) timeline_unref);
  g_free (context->default_stream);
}

static int
check_stream (GstCudaOpsStream stream)
{
  REQUIRE_OWN (stream, STANDIN_STREAM);
  REQUIRE (stream != state.captured, STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured");
  return 0;
}

GstCudaOpsStream
stream_resolve (GstCudaOpsStream stream)
{
  if (GPOINTER_TO_SIZE (stream) <= LAST_DEFAULT_STREAM_NAME)
    return current_context ()->default_stream;
  return check_stream (stream) == 0 ? stream : NULL;
}

int
cuStreamCreate (GstCudaOpsStream *stream, unsigned flags)
{
  ENTER (NEEDS_CONTEXT);
  *stream = standin_object_new (STANDIN_STREAM, sizeof **stream);
  (*stream)->timeline = timeline_new (current_context (), !(flags & GST_CU_STREAM_NON_BLOCKING));
  return 0;
}

/* This does not wait: unfinished work stays with the context. */
int
cuStreamDestroy_v2 (GstCudaOpsStream stream)
{
  GstCudaOpsContext context;

  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  REQUIRE_OWN (stream, STANDIN_STREAM);
  context = stream->object.context;
  if (is_reached (end_of (stream->timeline))) {
    context->timelines = g_list_remove (context->timelines, stream->timeline);
    timeline_unref (stream->timeline);
  }
  standin_object_free (stream);
  return call.result;
}

int
cuStreamSynchronize (GstCudaOpsStream stream)
{
  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  RESOLVE_STREAM (stream);
  stream_finish (stream);
  return call.result ? call.result : state.sticky_error;
}

/* The event may be of another context. */
int
cuStreamWaitEvent (GstCudaOpsStream stream, GstCudaOpsEvent event, unsigned flags)
{
  ENTER (NEEDS_CONTEXT);
  RESOLVE_STREAM (stream);
  REQUIRE (standin_is_live (event, STANDIN_EVENT), INVALID_HANDLE, "the event is dead");
  REQUIRE (!event->captured, INVALID_VALUE, "the event was recorded during a capture");
  append_wait (prepare (stream), event->point);
  return 0;
}

int
cuEventCreate (GstCudaOpsEvent *event, unsigned flags)
{
  ENTER (NEEDS_CONTEXT);
  *event = standin_object_new (STANDIN_EVENT, sizeof **event);
  return 0;
}

int
cuEventDestroy_v2 (GstCudaOpsEvent event)
{
  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  REQUIRE_OWN (event, STANDIN_EVENT);
  timeline_unref (event->point.timeline);
  standin_object_free (event);
  return call.result;
}

int
cuEventRecord (GstCudaOpsEvent event, GstCudaOpsStream stream)
{
  ENTER (NEEDS_CONTEXT);
  REQUIRE_OWN (event, STANDIN_EVENT);
  if ((event->captured = stream && stream == state.captured))
    return 0;
  RESOLVE_STREAM (stream);
  timeline_unref (event->point.timeline);
  event->point = point_ref (end_of (prepare (stream)));
  event->polls = 0;
  return 0;
}

/* A real wait fails only when the work is over, so an injected error also ends it. */
static int
wait_for_event (GstCudaOpsEvent event, gboolean polling, int injected)
{
  REQUIRE (standin_is_live (event, STANDIN_EVENT), INVALID_HANDLE, "the event is dead");
  if (event->captured) {
    REQUIRE (!state.captured, STREAM_CAPTURE_UNSUPPORTED, "the event is part of a capture");
    return GST_CUDA_ERROR_INVALID_VALUE;
  }
  if (polling && !injected && !state.sticky_error && !is_reached (event->point) &&
      (state.held || event->polls++ < IDLE_POLLS))
    return GST_CUDA_ERROR_NOT_READY;
  reach (event->point);
  return injected ? injected : state.sticky_error;
}

int
cuEventQuery (GstCudaOpsEvent event)
{
  ENTER (NEEDS_INIT | ALWAYS_ACTS);
  return wait_for_event (event, TRUE, call.result);
}

int
cuEventSynchronize (GstCudaOpsEvent event)
{
  ENTER (NEEDS_INIT | ALWAYS_ACTS);
  return wait_for_event (event, FALSE, call.result);
}
