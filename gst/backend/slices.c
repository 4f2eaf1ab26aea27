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

  guint64 first, length; /* of the slice */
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
  return line->mirrors ? MIN (length, lengths.longest_whole) : length;
}

/* Of the sample at @index. In planar audio, that is of its first channel. */
static guint64
address_of (const Slice *self, guint buffer, guint64 index)
{
  const GstCudaOpsLayout *layout = &buffer_at (self->job, buffer)->layout;

  return gst_cuda_ops_storage_item (&self->storages[buffer], 0)->planes[0].address +
      index * (layout->planar ? layout->size / layout->channels : layout->size);
}

static gboolean
copy (const Slice *self, guint line, guint64 index, guint64 from, guint64 count)
{
  return count == 0 ||
      self->funcs->copy (self->user_data, address_of (self, line, index), from,
          count * buffer_at (self->job, line)->layout.size, self->error);
}

/* Makes room in a line for the slice, and copies that there if it mirrors an input. */
static gboolean
extend_line (const Slice *self, guint index)
{
  const GstCudaOpsBuffer *line = buffer_at (self->job, index);
  GstCudaOpsFrame *frame = self->job->frames[index];

  if (line->past == 0) {
    frame->number = 0;
  } else if (frame->number + self->length > frame->layout.width) {
    if (!copy (self, index, 0, address_of (self, index, frame->number - line->past), line->past))
      return FALSE;
    frame->number = line->past;
  }
  return !line->mirrors ||
      copy (self, index, frame->number, address_of (self, line->mirrors - 1, self->first),
          self->length);
}

/* Where the stages that @skip so many samples of the slice find @buffer. */
static void
locate (Slice *self, guint buffer, guint skip)
{
  const GstCudaOpsJob *job = self->job;
  const GstCudaOpsBuffer *own = buffer_at (job, buffer);
  GstCudaOpsPlaneAddress *plane = &self->own[buffer].item.planes[0];
  const guint decimation = job->plan->decimation;

  if (own->role == GST_CUDA_OPS_BUFFER_OUTPUT) {
    plane->address = address_of (
        self, buffer, gst_cuda_ops_count_decimated (self->first, job->phase, decimation));
  } else if (own->role != GST_CUDA_OPS_BUFFER_LINE) {
    plane->address = address_of (self, buffer, self->first + skip);
  } else if (own->mirrors && self->in_place) {
    plane->address = address_of (self, own->mirrors - 1, self->first + skip);
  } else {
    plane->address =
        address_of (self, buffer, own->is_decimated ? 0 : job->frames[buffer]->number + skip);
  }
  if (own->layout.planar) {
    plane->stride =
        (gint) (job->frames[buffer]->layout.width * own->layout.size / own->layout.channels);
  }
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
  slice.parameters.index += (gint64) (self->first + skip);
  GST_CUDA_OPS_FOR_EACH_BIT (i, slice.plan->runs)
    locate (self, i, skip);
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
    self->job->frames[i]->number += (gint64) self->length;
  return TRUE;
}

/* The lines that the inputs have stood for get the end of the job. */
static gboolean
keep_ends (const Slice *self)
{
  const GstCudaOpsJob *job = self->job;

  GST_CUDA_OPS_FOR_EACH_BIT (i, job->plan->mirrors) {
    const GstCudaOpsBuffer *line = buffer_at (job, i);

    if (!copy (
            self, i, 0, address_of (self, line->mirrors - 1, job->length - line->past), line->past))
      return FALSE;
    job->frames[i]->number = line->past;
  }
  return TRUE;
}

/* A filter's kernel reads whole samples, but a buffer may begin at any byte. */
static gboolean
can_stand_for_lines (const Slice *self)
{
  gboolean can = TRUE;

  GST_CUDA_OPS_FOR_EACH_BIT (i, self->job->plan->mirrored) {
    const GstCudaOpsSampleType type = buffer_at (self->job, i)->layout.encoding.type;

    can &= !gst_cuda_ops_samples[type].is_float ||
        address_of (self, i, 0) % gst_cuda_ops_samples[gst_cuda_ops_sample_type_part (type)].size ==
            0;
  }
  return can;
}

gboolean
gst_cuda_ops_slicing_run (const GstCudaOpsSlicing *self, const GstCudaOpsJob *job,
    const GstCudaOpsStorage *storages, const GstCudaOpsSliceFuncs *funcs, gpointer user_data,
    GError **error)
{
  g_autofree Slice *slice = NULL;
  Lengths lengths;
  gboolean is_cut;

  if (!gst_cuda_ops_plan_is_sliced (job->plan))
    return funcs->run (user_data, job, storages, error);

  slice = g_new (Slice, 1);
  *slice = (Slice){ job, storages, funcs, user_data, error };
  GST_CUDA_OPS_FOR_EACH_BIT (i, job->plan->reads | job->plan->writes)
    slice->own[i] = storages[i];

  lengths = find_lengths (self, job);
  is_cut = job->length > lengths.longest_whole && can_stand_for_lines (slice);
  lengths.longest = is_cut ? lengths.longest : MIN (lengths.longest, lengths.longest_whole);
  for (; slice->first < job->length; slice->first += slice->length) {
    slice->in_place = is_cut && slice->first >= lengths.head;
    slice->length = MIN (
        (is_cut && !slice->in_place ? lengths.head : job->length) - slice->first, lengths.longest);
    if (!run_slice (slice))
      return FALSE;
  }
  return !is_cut || keep_ends (slice);
}
