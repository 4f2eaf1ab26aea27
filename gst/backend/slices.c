/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "slices.h"

/* In samples of each channel. */
typedef struct {
  guint64 longest;
  guint64 head; /* the start of a job, which reaches back before it */
  guint64 longest_whole; /* a job that is not cut after its head */
} Lengths;

typedef struct {
  const GstCudaOpsJob *job;
  const GstCudaOpsStorage *storages;
  const GstCudaOpsSliceFuncs *funcs;
  gpointer user_data;
  GError **error;

  guint n_items; /* the jobs that follow each other */
  guint64 first, length; /* of the slice */
  gboolean ends_head; /* so the lines that mirror inputs get the end of the job next */
  gboolean in_place; /* the inputs stand for the lines that mirror them */
  GstCudaOpsStorage own[GST_CUDA_OPS_MAX_BUFFERS];
} Slice;

static const GstCudaOpsBuffer *
buffer_at (const GstCudaOpsJob *job, guint index)
{
  return gst_cuda_ops_buffers_at (job->plan->buffers, index);
}

/* Slices that are whole multiples of the unit leave inputs and results aligned. */
static Lengths
find_lengths (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job)
{
  const guint64 unit = (guint64) GST_CUDA_OPS_LINE_ALIGNMENT * job->plan->decimation;
  guint channels = 1, past = 0;
  guint64 room;
  Lengths lengths;

  GST_CUDA_OPS_FOR_EACH_BIT (i, job->plan->runs) {
    channels = MAX (channels, buffer_at (job, i)->layout.channels);
    past = MAX (past, buffer_at (job, i)->mirrors ? buffer_at (job, i)->past : 0);
  }
  room = self->slice_samples / channels;
  lengths.longest = room > unit ? room - room % unit : MAX (room, 1);
  lengths.head = (past + unit - 1) / unit * unit;
  lengths.longest_whole = 2 * lengths.head + self->short_samples / channels;
  return lengths;
}

guint64
gst_cuda_ops_slicing_room (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job, guint buffer)
{
  const Lengths lengths = find_lengths (self, job);
  const GstCudaOpsBuffer *line = buffer_at (job, buffer);
  const guint64 length = MIN (job->length, lengths.longest);

  if (line->is_decimated)
    return gst_cuda_ops_count_decimated (length, 0, job->plan->decimation);
  if (!line->mirrors)
    return length;
  return MIN (length, lengths.longest_whole) +
      (job->length > lengths.longest_whole ? line->past : 0);
}

/* A stage that fills a line would need that of the job before, and a filter's kernel has no layers.
 */
gboolean
gst_cuda_ops_slicing_may_share (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job)
{
  const GstCudaOpsPlan *plan = job->plan;
  gboolean may = plan->lines == plan->mirrors && plan->decimation == 1;
  Lengths lengths;

  if (!may || !plan->lines)
    return may;
  for (guint i = 0; i < plan->stages->len; i++)
    may &= ((const GstCudaOpsStage *) plan->stages->pdata[i])->convolution.n_taps == 0;
  GST_CUDA_OPS_FOR_EACH_BIT (i, plan->runs)
    may &= !buffer_at (job, i)->layout.planar;
  lengths = find_lengths (self, job);
  return may && job->length > lengths.longest_whole &&
      2 * lengths.head * GST_CUDA_OPS_MAX_SHARED_JOBS <= lengths.longest_whole;
}

/* Of the sample at @index. In planar audio, that is of its first channel. */
static guint64
address_of (const Slice *self, guint buffer, guint item, guint64 index)
{
  const GstCudaOpsLayout *layout = &buffer_at (self->job, buffer)->layout;

  return gst_cuda_ops_storage_item (&self->storages[buffer], item)->planes[0].address +
      index * (layout->planar ? layout->size / layout->channels : layout->size);
}

static gboolean
copy (const Slice *self, guint line, guint64 index, guint64 from, guint64 count)
{
  return count == 0 ||
      self->funcs->copy (self->user_data, address_of (self, line, 0, index), from,
          count * buffer_at (self->job, line)->layout.size, self->error);
}

/* The samples that so many @items of the slice add to @line. */
static guint64
count_added (const Slice *self, const GstCudaOpsBuffer *line, guint items)
{
  return items * (self->length + (line->mirrors && self->ends_head ? line->past : 0));
}

/* Makes room in a line for the slice, and copies that there if it mirrors an input. */
static gboolean
extend_line (const Slice *self, guint index)
{
  const GstCudaOpsBuffer *line = buffer_at (self->job, index);
  GstCudaOpsFrame *frame = self->job->frames[index];
  gboolean ok = TRUE;

  if (line->past == 0) {
    frame->number = 0;
  } else if (frame->number + count_added (self, line, self->n_items) > frame->layout.width) {
    ok = copy (self, index, 0, address_of (self, index, 0, frame->number - line->past), line->past);
    frame->number = line->past;
  }
  for (guint item = 0; ok && line->mirrors && item < self->n_items; item++) {
    const guint64 place = frame->number + count_added (self, line, item);
    const guint input = line->mirrors - 1;

    ok = copy (self, index, place, address_of (self, input, item, self->first), self->length) &&
        (!self->ends_head ||
            copy (self, index, place + self->length,
                address_of (self, input, item, self->job->length - line->past), line->past));
  }
  return ok;
}

/* Where the stages that @skip so many samples of the slice find @buffer. */
static GstCudaOpsItem
locate (const Slice *self, guint buffer, guint item, guint skip)
{
  const GstCudaOpsJob *job = self->job;
  const GstCudaOpsBuffer *own = buffer_at (job, buffer);
  GstCudaOpsItem found = *gst_cuda_ops_storage_item (&self->storages[buffer], item);
  GstCudaOpsPlaneAddress *plane = &found.planes[0];
  const guint decimation = job->plan->decimation;

  if (own->role == GST_CUDA_OPS_BUFFER_OUTPUT) {
    plane->address = address_of (
        self, buffer, item, gst_cuda_ops_count_decimated (self->first, job->phase, decimation));
  } else if (own->role != GST_CUDA_OPS_BUFFER_LINE) {
    plane->address = address_of (self, buffer, item, self->first + skip);
  } else if (own->mirrors && self->in_place) {
    plane->address = address_of (self, own->mirrors - 1, item, self->first + skip);
  } else if (!own->is_decimated) {
    plane->address = address_of (
        self, buffer, 0, job->frames[buffer]->number + count_added (self, own, item) + skip);
  }
  if (own->layout.planar) {
    plane->stride =
        (gint) (job->frames[buffer]->layout.width * own->layout.size / own->layout.channels);
  }
  return found;
}

static gboolean
run_stages (Slice *self, gboolean decimates)
{
  const guint decimation = self->job->plan->decimation;
  const guint skip =
      decimates ? gst_cuda_ops_phase_after (self->first, self->job->phase, decimation) : 0;
  GstCudaOpsJob slice = *self->job;

  slice.decimates = decimates;
  slice.length = gst_cuda_ops_count_decimated (self->length, skip, decimates ? decimation : 1);
  slice.skipped = self->first + skip;
  slice.parameters.index += (gint64) slice.skipped;
  GST_CUDA_OPS_FOR_EACH_BIT (i, slice.plan->runs) {
    self->own[i].n_items = 0;
    self->own[i].on_host = self->storages[i].on_host;
    for (guint item = 0; item < self->n_items; item++) {
      const GstCudaOpsItem found = locate (self, i, item, skip);

      gst_cuda_ops_storage_append (&self->own[i], &found, self->n_items);
    }
  }
  return slice.length == 0 || self->funcs->run (self->user_data, &slice, self->own, self->error);
}

static gboolean
run_slice (Slice *self)
{
  const GstCudaOpsPlan *plan = self->job->plan;
  const guint64 filled = plan->lines & ~(self->in_place ? plan->mirrors : 0);

  GST_CUDA_OPS_FOR_EACH_BIT (i, filled) {
    if (!extend_line (self, i))
      return FALSE;
  }
  if (!run_stages (self, FALSE) || (plan->decimation > 1 && !run_stages (self, TRUE)))
    return FALSE;
  GST_CUDA_OPS_FOR_EACH_BIT (i, filled)
    self->job->frames[i]->number +=
        (gint64) count_added (self, buffer_at (self->job, i), self->n_items);
  return TRUE;
}

/* A filter's kernel reads whole samples, but a buffer may begin at any byte. */
static gboolean
can_stand_for_lines (const Slice *self)
{
  gboolean can = TRUE;

  GST_CUDA_OPS_FOR_EACH_BIT (i, self->job->plan->mirrored) {
    const GstCudaOpsSampleType type = buffer_at (self->job, i)->layout.encoding.type;
    const guint size = gst_cuda_ops_samples[gst_cuda_ops_sample_type_part (type)].size;

    can &= !gst_cuda_ops_samples[type].is_float || address_of (self, i, 0, 0) % size == 0;
  }
  return can;
}

static gboolean
run_slices (Slice *self, Lengths lengths)
{
  const guint64 length = self->job->length;
  const gboolean is_cut =
      length > lengths.longest_whole && (self->n_items > 1 || can_stand_for_lines (self));

  lengths.longest = is_cut ? lengths.longest : MIN (lengths.longest, lengths.longest_whole);
  for (; self->first < length; self->first += self->length) {
    self->in_place = is_cut && self->first >= lengths.head;
    self->length =
        MIN ((is_cut && !self->in_place ? lengths.head : length) - self->first, lengths.longest);
    self->ends_head = is_cut && self->first + self->length == lengths.head;
    if (!run_slice (self))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_slicing_run (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, guint n_items, const GstCudaOpsSliceFuncs *funcs,
    gpointer user_data, GError **error)
{
  const GstCudaOpsPlan *plan = job->plan;
  g_autofree Slice *slice = NULL;
  gboolean ok;

  if (!gst_cuda_ops_plan_is_sliced (plan))
    return funcs->run (user_data, job, storages, error);

  slice = g_new (Slice, 1);
  *slice = (Slice){ job, storages, funcs, user_data, error, n_items };
  GST_CUDA_OPS_FOR_EACH_BIT (i, (plan->reads | plan->writes) & ~plan->runs)
    slice->own[i] = storages[i];
  ok = run_slices (slice, find_lengths (self, job));
  GST_CUDA_OPS_FOR_EACH_BIT (i, plan->runs)
    gst_cuda_ops_storage_clear (&slice->own[i]);
  return ok;
}
