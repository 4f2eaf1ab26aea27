/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "jobs.h"

#include <math.h>
#include <string.h>

#include "gst/compat.h"

void
gst_cuda_ops_jobs_clear (GstCudaOpsJobs *self)
{
  g_clear_pointer (&self->processor, gst_cuda_ops_processor_free);
  g_clear_pointer (&self->opaque, gst_cuda_ops_frame_unref);
}

void
gst_cuda_ops_jobs_reset (GstCudaOpsJobs *self)
{
  if (self->processor)
    gst_cuda_ops_processor_reset (self->processor);
  self->frame = 0;
}

void
gst_cuda_ops_jobs_detach (GstCudaOpsJobs *self)
{
  if (self->processor)
    gst_cuda_ops_processor_detach (self->processor);
}

static GstCudaOpsFrame *
new_opaque_frame (const GstCudaOpsLayout *layout)
{
  GstCudaOpsFrame *frame = gst_cuda_ops_frame_new (layout);
  GstCudaOpsComponent alpha = gst_cuda_ops_layout_component (layout, layout->channels - 1);
  guint size = gst_cuda_ops_encoding_size (&layout->encoding);
  guint16 opaque = (1U << gst_cuda_ops_layout_depth (layout)) - 1;
  guint8 *data = g_malloc0 (layout->size);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (data, layout->size);

  /* The formats that leave bits unused are all little-endian. */
  opaque = GUINT16_TO_LE (opaque);
  for (gint64 y = 0; y < layout->height; y++) {
    for (guint64 x = 0; x < layout->width; x++)
      memcpy (data + alpha.offset + y * alpha.stride + x * alpha.step, &opaque, size);
  }
  gst_cuda_ops_region_append (&frame->region, buffer, 0, layout->size);
  frame->lasting = TRUE;
  return frame;
}

/* A sink_0 that has ended reads as zeros, but the alpha that is copied from it must not. */
static GstCudaOpsFrame *
stand_in_for_main (
    GstCudaOpsJobs *self, const GstCudaOpsRequest *request, const GstCudaOpsLayout *main)
{
  if (request->process_alpha || gst_cuda_ops_layout_n_colours (main) == main->channels)
    return NULL;
  if (self->opaque && !gst_cuda_ops_layout_same_shape (&self->opaque->layout, main))
    g_clear_pointer (&self->opaque, gst_cuda_ops_frame_unref);
  if (!self->opaque)
    self->opaque = new_opaque_frame (main);
  return self->opaque;
}

static void
bind_inputs (GstCudaOpsJobs *self, GstCudaOpsWork *work, const GstCudaOpsRequest *request,
    const GstCudaOpsSet *set, const GstCudaOpsLayout *main)
{
  memcpy (work->frames, set->frames, sizeof work->frames);
  memcpy (work->previous, set->previous, sizeof work->previous);
  if (!work->frames[0])
    work->frames[0] = stand_in_for_main (self, request, main);

  work->parameters.frame = self->frame;
  work->parameters.index = set->index;
  work->parameters.time = isnan (set->time) && main->rate_n > 0
      ? (gdouble) self->frame * main->rate_d / main->rate_n
      : set->time;
}

/* Metas that describe the input's memory, or keep it alive, do not hold for the output's. */
static gboolean
copy_meta (GstBuffer *source, GstMeta **meta, gpointer buffer)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy copy = { FALSE, 0, -1 };

  if (info->transform_func && info->api != GST_PARENT_BUFFER_META_API_TYPE &&
      info->api != gst_cuda_ops_compat_audio_meta_api () &&
      !gst_meta_api_type_has_tag (info->api, g_quark_from_static_string (GST_META_TAG_MEMORY_STR)))
    info->transform_func (buffer, *meta, source, _gst_meta_transform_copy, &copy);
  return TRUE;
}

/* A place in the input's picture, such as a crop or a region of interest, is none in the output's.
 */
static gboolean
copy_meta_resized (GstBuffer *source, GstMeta **meta, gpointer buffer)
{
  return gst_meta_api_type_has_tag (
             (*meta)->info->api, g_quark_from_static_string (GST_META_TAG_VIDEO_SIZE_STR)) ||
      copy_meta (source, meta, buffer);
}

/* Cuts the part at @first_sample from @whole, and gives it its timestamps, flags and metas. */
static GstBuffer *
cut (const GstCudaOpsNegotiation *output, GstBuffer *whole, const GstCudaOpsPart *part,
    guint64 first_sample)
{
  gsize unit = output->layout.size;
  gsize scale = part->counts_samples ? unit : 1;
  GstBuffer *buffer = whole;

  if (part->samples > 0 && part->samples * unit < gst_buffer_get_size (whole)) {
    buffer = gst_buffer_new ();
    gst_buffer_append_memory (buffer,
        gst_cuda_ops_memory_slice (
            gst_buffer_peek_memory (whole, 0), first_sample * unit, part->samples * unit));
  }

  GST_BUFFER_PTS (buffer) = part->pts;
  GST_BUFFER_DTS (buffer) = part->dts;
  GST_BUFFER_DURATION (buffer) = part->duration;
  GST_BUFFER_OFFSET (buffer) = part->offset * scale;
  GST_BUFFER_OFFSET_END (buffer) = part->offset_end * scale;

  if (part->source) {
    /* Silence on sink_0 says nothing about the result. */
    gst_buffer_copy_into (buffer, part->source, GST_BUFFER_COPY_FLAGS, 0, -1);
    GST_BUFFER_FLAG_UNSET (buffer, GST_BUFFER_FLAG_GAP);
    gst_buffer_foreach_meta (part->source,
        output->shape.height == 0 ||
                (output->shape.width == output->main.width &&
                    output->shape.height == output->main.height)
            ? copy_meta
            : copy_meta_resized,
        buffer);
  }
  if (output->layout.planar && output->layout.audio)
    gst_cuda_ops_compat_add_audio_meta (buffer, output->caps, part->samples);
  return buffer == whole ? gst_buffer_ref (buffer) : buffer;
}

static void
cut_parts (GstCudaOpsResult *result, GstBuffer *whole, const GstCudaOpsSet *set,
    const GstCudaOpsNegotiation *output)
{
  guint64 first_sample = 0;

  for (guint i = 0; i < set->parts->len; i++) {
    const GstCudaOpsPart *part = gst_cuda_ops_set_part (set, i);

    g_ptr_array_add (result->buffers, cut (output, whole, part, first_sample));
    first_sample += part->samples;
    /* Planes cannot be joined end to end. */
    result->unfinished = part->unfinished && !output->layout.planar;
  }
}

static gboolean
compute (GstCudaOpsJobs *self, GstCudaOpsBackend *backend, const GstCudaOpsRequest *request,
    GstCudaOpsWork *work, const GstCudaOpsSet *set, GstCudaOpsNegotiation *output,
    GstCudaOpsResult *result, GError **error)
{
  g_autoptr (GstCudaOpsFrame) frame = gst_cuda_ops_frame_new (&output->layout);
  g_autoptr (GstBuffer) whole = gst_cuda_ops_negotiation_alloc (
      output, backend, gst_cuda_ops_work_main (work), set->samples, frame, error);

  if (!whole)
    return FALSE;

  work->output = frame;
  work->to_host = result->to_host = output->to_host;
  result->fenced = !request->report && gst_cuda_ops_negotiation_is_fenced (output);
  result->size = MAX (frame->region.size, frame->layout.size * gst_cuda_ops_frame_n_items (frame));
  work->may_wait = self->more_at_hand && result->fenced;
  if (!gst_cuda_ops_processor_run (self->processor, request, work, &result->task, error))
    return FALSE;

  g_clear_pointer (&frame, gst_cuda_ops_frame_unref);
  cut_parts (result, whole, set, output);
  return TRUE;
}

/* Once sink_0 has ended, the other inputs are still reported, but nothing is left to pass. */
static gboolean
pass (GstCudaOpsJobs *self, const GstCudaOpsRequest *request, const GstCudaOpsWork *work,
    const GstCudaOpsSet *set, GstCudaOpsResult *result, GError **error)
{
  GstCudaOpsFrame *main = set->frames[0];
  GstBuffer *buffer = gst_cuda_ops_set_part (set, 0)->source;

  if (main && buffer && buffer == main->source && gst_buffer_n_memory (buffer) > 0) {
    g_ptr_array_add (result->buffers, gst_buffer_ref (buffer));
    result->to_host = !gst_cuda_ops_buffer_is_on_device (buffer);
    result->size = main->layout.size * gst_cuda_ops_frame_n_items (main);

    /* Downstream draws on NVMM whoever else holds it, which prev() must not see. */
    for (guint i = 0; i < gst_cuda_ops_frame_n_items (main); i++)
      gst_cuda_ops_frame_item (main, i)->outlives_batch = TRUE;
  }
  return gst_cuda_ops_processor_run (self->processor, request, work, &result->task, error);
}

gboolean
gst_cuda_ops_jobs_start (GstCudaOpsJobs *self, GstCudaOpsBackend *backend,
    const GstCudaOpsRequest *request, const gdouble *k, const GstCudaOpsSet *set,
    const GstSegment *segment, GstCudaOpsNegotiation *output, GstCudaOpsResult *result,
    GError **error)
{
  GstCudaOpsReadout *readout = NULL;
  GstCudaOpsWork work = { .readout = &readout };
  gboolean started;

  bind_inputs (self, &work, request, set, &output->main);
  memcpy (work.parameters.k, k, sizeof work.parameters.k);
  if (!self->processor)
    self->processor = gst_cuda_ops_processor_new (backend);

  started = request->passes ? pass (self, request, &work, set, result, error)
                            : compute (self, backend, request, &work, set, output, result, error);
  if (readout) {
    result->report = gst_cuda_ops_report_new (
        readout, gst_cuda_ops_work_main (&work), segment, gst_cuda_ops_set_part (set, 0)->pts);
  }
  if (!started)
    gst_cuda_ops_jobs_clear (self);
  return started;
}
