/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "delay-lines.h"

/* Short jobs then seldom move a line's past to its start. */
#define MIN_ROOM_BYTES (64 * 1024)

typedef struct {
  GstCudaOpsFrame *frame; /* or NULL */
  guint64 key;
  guint past;
} Line;

struct _GstCudaOpsDelayLines {
  GstCudaOpsBackend *backend;
  Line lines[GST_CUDA_OPS_MAX_BUFFERS];
  guint n_lines;
  const GstCudaOpsPlan *plan; /* of the job before, only to compare */
};

GstCudaOpsDelayLines *
gst_cuda_ops_delay_lines_new (GstCudaOpsBackend *backend)
{
  GstCudaOpsDelayLines *self = g_new0 (GstCudaOpsDelayLines, 1);

  self->backend = backend;
  return self;
}

static void
keep_lines (GstCudaOpsDelayLines *self, guint count)
{
  while (self->n_lines > count)
    g_clear_pointer (&self->lines[--self->n_lines].frame, gst_cuda_ops_frame_unref);
}

void
gst_cuda_ops_delay_lines_free (GstCudaOpsDelayLines *self)
{
  keep_lines (self, 0);
  g_free (self);
}

static gboolean
goes_on_as (const Line *line, const GstCudaOpsBuffer *buffer)
{
  return line->key == buffer->key && line->frame->layout.channels == buffer->layout.channels &&
      gst_cuda_ops_encoding_equal (&line->frame->layout.encoding, &buffer->layout.encoding);
}

/* Zeros of @width, but for what @old has of the past. */
static GstCudaOpsFrame *
frame_new (const GstCudaOpsBuffer *buffer, guint64 width, const Line *old)
{
  const gsize unit = buffer->layout.size, kept = old->frame ? MIN (old->past, buffer->past) : 0;
  GstCudaOpsFrame *frame = gst_cuda_ops_frame_new (&buffer->layout);

  frame->layout.width = width;
  frame->number = buffer->past;
  if (kept < buffer->past)
    gst_cuda_ops_region_append (&frame->region, NULL, 0, (buffer->past - kept) * unit);
  if (kept > 0) {
    gst_cuda_ops_region_append (&frame->region, old->frame->region.pieces[0].buffer,
        (old->frame->number - kept) * unit, kept * unit);
  }
  gst_cuda_ops_region_append (&frame->region, NULL, 0, (width - buffer->past) * unit);
  return frame;
}

static gboolean
fit (GstCudaOpsDelayLines *self, Line *line, const GstCudaOpsBuffer *buffer, guint64 room,
    GError **error)
{
  const guint64 least = 2 * (guint64) buffer->past + room;
  g_autoptr (GstCudaOpsFrame) frame = NULL;

  if (line->frame && line->past == buffer->past && line->frame->layout.width >= least)
    return TRUE;

  frame = frame_new (buffer, least + MAX (room / 4, MIN_ROOM_BYTES / buffer->layout.size), line);
  if (!gst_cuda_ops_backend_keep (self->backend, frame, error))
    return FALSE;
  g_clear_pointer (&line->frame, gst_cuda_ops_frame_unref);
  *line = (Line){ g_steal_pointer (&frame), buffer->key, buffer->past };
  return TRUE;
}

gboolean
gst_cuda_ops_delay_lines_bind (GstCudaOpsDelayLines *self, GstCudaOpsJob *job, GError **error)
{
  Line bound[G_N_ELEMENTS (self->lines)];
  guint n_bound = 0;
  gboolean ok = TRUE;

  /* Deferred jobs are yet to add to the lines. They are long, so only a new plan replaces those. */
  if (job->plan != self->plan && self->n_lines > 0 && self->backend->flush)
    self->backend->flush (self->backend);
  self->plan = job->plan;

  GST_CUDA_OPS_FOR_EACH_BIT (index, job->plan->lines) {
    const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (job->plan->buffers, index);
    Line *line = &bound[n_bound++];

    *line = (Line){ NULL };
    for (Line *old = self->lines; !line->frame && old < self->lines + self->n_lines; old++) {
      if (old->frame && goes_on_as (old, buffer)) {
        *line = *old;
        old->frame = NULL;
      }
    }
    ok = ok &&
        fit (self, line, buffer, gst_cuda_ops_slicing_room (&self->backend->slicing, job, index),
            error);
    job->frames[index] = line->frame;
  }

  keep_lines (self, 0);
  for (; self->n_lines < n_bound; self->n_lines++)
    self->lines[self->n_lines] = bound[self->n_lines];
  return ok;
}
