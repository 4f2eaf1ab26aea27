/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "batcher.h"

#include <string.h>

#include "gst/memory/sources.h"

struct _GstCudaOpsBatcher {
  GstCudaOpsBackend *backend;
  GstCudaOpsSources *inputs[GST_CUDA_OPS_MAX_INPUTS]; /* of the pads that need it */
  GstCudaOpsSources *last;
  gboolean last_is_yuv;
  GPtrArray *made; /* the frames that were made for the current work */
};

GstCudaOpsBatcher *
gst_cuda_ops_batcher_new (GstCudaOpsBackend *backend)
{
  GstCudaOpsBatcher *self = g_new0 (GstCudaOpsBatcher, 1);

  self->backend = backend;
  self->made = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_frame_unref);
  return self;
}

void
gst_cuda_ops_batcher_free (GstCudaOpsBatcher *self)
{
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++)
    g_clear_pointer (&self->inputs[pad], gst_cuda_ops_sources_free);
  g_clear_pointer (&self->last, gst_cuda_ops_sources_free);
  g_ptr_array_unref (self->made);
  g_free (self);
}

void
gst_cuda_ops_batcher_detach (GstCudaOpsBatcher *self)
{
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (self->inputs[pad])
      gst_cuda_ops_sources_detach (self->inputs[pad]);
  }
}

static GstCudaOpsFrame *
own (GstCudaOpsBatcher *self, GstCudaOpsFrame *frame)
{
  g_ptr_array_add (self->made, frame);
  return frame;
}

static gboolean
keep_item (gpointer user_data, GstCudaOpsFrame *item, GError **error)
{
  GstCudaOpsBackend *backend = user_data;

  item->outlives_batch = TRUE;
  return backend->keep (backend, item, error);
}

/* The inputs */

/* A stream whose batches hold one frame, as nvstreamdemux gives it, goes with any source. */
static gboolean
goes_by_source (const GstCudaOpsFrame *frame, guint pad)
{
  return pad > 0 && frame->batch_size > 1;
}

static gboolean
align_pad (GstCudaOpsBatcher *self, GstCudaOpsWork *work, guint pad, const GstCudaOpsFrame *main,
    gboolean remember, GError **error)
{
  GstCudaOpsFrame *batch = work->frames[pad];
  gboolean by_source = goes_by_source (batch, pad);

  if (by_source && !(main && main->items)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "sink_%u has batches of up to %u frames, but sink_0 has one frame. Link the batches to "
        "sink_0, or put nvstreamdemux in front of it.",
        pad, batch->batch_size);
    return FALSE;
  }

  if (!self->inputs[pad])
    self->inputs[pad] = gst_cuda_ops_sources_new (keep_item, self->backend);
  if (!gst_cuda_ops_sources_follow (
          self->inputs[pad], batch, remember ? work->previous[pad] : NULL, remember, error))
    return FALSE;

  /* Other pads may fetch several batches before the next job, so they must not hold a second. */
  if (pad > 0 && !gst_cuda_ops_sources_keep_history (self->inputs[pad], error))
    return FALSE;

  if (remember) {
    work->previous[pad] = own (self,
        gst_cuda_ops_sources_align (
            self->inputs[pad], by_source ? main : batch, &batch->layout, TRUE));
  }
  if (by_source) {
    work->frames[pad] =
        own (self, gst_cuda_ops_sources_align (self->inputs[pad], main, &batch->layout, FALSE));
    work->frames[pad]->lasting = batch->lasting;
  }
  return TRUE;
}

/* Ordinary memory holds the frames one after another, if its caps have room for them. */
static gboolean
divide_output (GstCudaOpsFrame *output, const GstCudaOpsFrame *main, GError **error)
{
  const GstCudaOpsPiece *whole = output->region.pieces;
  gsize room = output->region.size / output->layout.size;
  guint count = main->items->len;

  if (count > room || (count == 0 && output->layout.video)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "sink_0 got a batch of %u frames, but a buffer of src holds %" G_GSIZE_FORMAT ". %s.",
        count, room,
        output->layout.video
            ? "Let it leave as memory:NVMM or as a tensor, or put nvstreamdemux or "
              "nvmultistreamtiler in front of the element"
            : "Give the caps of sink_0 their batch-size");
    return FALSE;
  }

  gst_cuda_ops_frame_mirror_batch (output, main);
  for (guint i = 0; i < count; i++) {
    gst_cuda_ops_region_append (&gst_cuda_ops_frame_item (output, i)->region, whole->buffer,
        i * output->layout.size, output->layout.size);
  }
  return TRUE;
}

gboolean
gst_cuda_ops_batcher_begin_work (
    GstCudaOpsBatcher *self, guint32 previous_pads, GstCudaOpsWork *work, GError **error)
{
  const GstCudaOpsFrame *main = gst_cuda_ops_work_main (work);

  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    const GstCudaOpsFrame *frame = work->frames[pad];
    gboolean remember = previous_pads >> pad & 1;

    if (!frame || !frame->items || !(remember || goes_by_source (frame, pad)))
      g_clear_pointer (&self->inputs[pad], gst_cuda_ops_sources_free);
    else if (!align_pad (self, work, pad, main, remember, error))
      return FALSE;

    if (work->frames[pad] && work->frames[pad] != main &&
        gst_cuda_ops_frame_n_items (work->frames[pad]) == 0)
      work->frames[pad] = NULL;
  }
  return !main || !main->items || !work->output || work->output->items ||
      divide_output (work->output, main, error);
}

void
gst_cuda_ops_batcher_end_work (GstCudaOpsBatcher *self)
{
  g_ptr_array_set_size (self->made, 0);
}

/* `last` */

static gboolean
bind_last (GstCudaOpsBatcher *self, GstCudaOpsJob *job, GError **error)
{
  const GstCudaOpsLayout *layout = &job->plan->last;
  const GstCudaOpsFrame *output = job->frames[GST_CUDA_OPS_SLOT_OUTPUT];
  GstCudaOpsFrame *next = own (self, gst_cuda_ops_frame_new (layout));

  if (self->last_is_yuv != job->plan->last_is_yuv)
    g_clear_pointer (&self->last, gst_cuda_ops_sources_free);
  if (!self->last)
    self->last = gst_cuda_ops_sources_new (keep_item, self->backend);
  self->last_is_yuv = job->plan->last_is_yuv;

  gst_cuda_ops_frame_mirror_batch (next, output);
  for (guint i = 0; i < next->items->len; i++) {
    GstMemory *memory = self->backend->alloc (self->backend, layout->size, FALSE, error);

    if (!memory)
      return FALSE;
    gst_cuda_ops_region_set (&gst_cuda_ops_frame_item (next, i)->region, memory);
  }

  job->frames[GST_CUDA_OPS_SLOT_LAST] =
      own (self, gst_cuda_ops_sources_align (self->last, output, layout, FALSE));
  job->frames[GST_CUDA_OPS_SLOT_NEXT_LAST] = next;
  return gst_cuda_ops_sources_follow (self->last, next, NULL, FALSE, error);
}

/* Where, from @first on, a source comes for the second time. */
static guint
end_of_round (const GstCudaOpsFrame *batch, guint first)
{
  for (guint end = first + 1; end < batch->items->len; end++) {
    for (guint i = first; i < end; i++) {
      if (gst_cuda_ops_frame_item (batch, i)->source_id ==
          gst_cuda_ops_frame_item (batch, end)->source_id)
        return end;
    }
  }
  return batch->items->len;
}

/* The items from @first up to @end of every batch in @job. */
static GstCudaOpsJob
cut_round (GstCudaOpsBatcher *self, const GstCudaOpsJob *job, guint first, guint end)
{
  const GstCudaOpsRegion *whole = &job->frames[GST_CUDA_OPS_SLOT_OUTPUT]->region;
  GstCudaOpsJob round = *job;

  for (guint slot = 0; slot < GST_CUDA_OPS_N_SLOTS; slot++) {
    const GstCudaOpsFrame *batch = job->frames[slot];

    if (!batch || gst_cuda_ops_frame_n_items (batch) <= 1)
      continue;
    round.frames[slot] = own (self, gst_cuda_ops_frame_new (&batch->layout));
    gst_cuda_ops_frame_make_batch (round.frames[slot], batch->batch_size);
    for (guint i = first; i < end; i++)
      g_ptr_array_add (round.frames[slot]->items, gst_cuda_ops_frame_ref (batch->items->pdata[i]));
  }

  /* The first round stands for the whole output, and clears what no frame fills. */
  round.to_host &= first == 0;
  if (first == 0 && whole->size > 0) {
    gst_cuda_ops_region_append (
        &round.frames[GST_CUDA_OPS_SLOT_OUTPUT]->region, whole->pieces[0].buffer, 0, whole->size);
  }
  return round;
}

/* The second frame of a source needs the result for its first, and so a launch of its own. */
static gboolean
run_rounds (GstCudaOpsBatcher *self, GstCudaOpsExecutable *executable, const GstCudaOpsJob *job,
    GstCudaOpsTask *task, GError **error)
{
  const GstCudaOpsFrame *output = job->frames[GST_CUDA_OPS_SLOT_OUTPUT];
  GstMemory *fetch = NULL;

  for (guint first = 0, end; first < output->items->len; first = end) {
    GstCudaOpsJob round = *job;

    end = end_of_round (output, first);
    if (end - first < output->items->len)
      round = cut_round (self, job, first, end);

    gst_cuda_ops_task_clear (task);
    if (!bind_last (self, &round, error) ||
        !self->backend->run (self->backend, executable, &round, task, error))
      return FALSE;
    fetch = task->fetch = first == 0 ? task->fetch : fetch;
  }
  return TRUE;
}

static gboolean
fill_with_zeros (GstMemory *memory, GError **error)
{
  GstMapInfo map;

  if (!gst_cuda_ops_map_memory (memory, &map, GST_MAP_WRITE, error))
    return FALSE;
  memset (map.data, 0, map.size);
  gst_memory_unmap (memory, &map);
  return TRUE;
}

gboolean
gst_cuda_ops_batcher_run (GstCudaOpsBatcher *self, GstCudaOpsExecutable *executable,
    const GstCudaOpsJob *job, gboolean uses_last, GstCudaOpsTask *task, GError **error)
{
  const GstCudaOpsFrame *output = job->frames[GST_CUDA_OPS_SLOT_OUTPUT];

  if (!uses_last)
    g_clear_pointer (&self->last, gst_cuda_ops_sources_free);

  if (output->items->len == 0)
    return output->region.size == 0 || fill_with_zeros (gst_cuda_ops_frame_memory (output), error);
  return uses_last ? run_rounds (self, executable, job, task, error)
                   : self->backend->run (self->backend, executable, job, task, error);
}
