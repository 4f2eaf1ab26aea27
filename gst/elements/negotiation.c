/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "negotiation.h"

#include <string.h>

#include "gst/format/mismatch.h"
#include "gst/format/npy-layout.h"
#include "gst/format/output-caps.h"
#include "gst/format/nvmm-caps.h"
#include "gst/format/raw-layout.h"
#include "gst/format/tensor-layout.h"
#include "messages.h"
#include "residency.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

/* Our own memory is aligned at least this well. */
#define OWN_ALIGNMENT_MASK 63

static gboolean
is_flushing (GstPad *pad)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (pad));

  return GST_PAD_IS_FLUSHING (pad);
}

static void
drop_pool (GstCudaOpsNegotiation *self)
{
  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  g_clear_object (&self->pool);
  self->domain = NULL;
}

void
gst_cuda_ops_negotiation_clear (GstCudaOpsNegotiation *self)
{
  drop_pool (self);
  gst_caps_replace (&self->main_caps, NULL);
  gst_caps_replace (&self->caps, NULL);
  g_clear_pointer (&self->warning, g_free);
}

void
gst_cuda_ops_negotiation_configure (GstCudaOpsNegotiation *self, const GstCudaOpsSettings *settings)
{
  const gboolean asks_for_rgb = settings->colorspace == GST_CUDA_OPS_COLORSPACE_RGB;
  const gboolean asks_for_yuv = settings->colorspace == GST_CUDA_OPS_COLORSPACE_YUV;

  /* The labels that can be true depend on it. */
  if (self->layout.video &&
      (asks_for_rgb != self->asks_for_rgb || asks_for_yuv != self->asks_for_yuv))
    self->done = FALSE;
  self->memory = settings->output_memory;
  self->only_last = settings->emit == GST_CUDA_OPS_EMIT_LAST;
  self->type_is_set = settings->output_type >= 0;
  self->layout_is_set = settings->output_layout != GST_CUDA_OPS_LAYOUT_AUTO;
  self->asks_for_rgb = asks_for_rgb;
  self->asks_for_yuv = asks_for_yuv;
}

static gboolean
same_array (const GstCudaOpsShape *a, const GstCudaOpsShape *b)
{
  return a->array_type == b->array_type && a->array_channels == b->array_channels &&
      a->array_width == b->array_width && a->array_height == b->array_height &&
      a->white == b->white;
}

static gboolean
has_format (const GstCudaOpsNegotiation *self, const GstCudaOpsResultFormat *format)
{
  const gboolean is_array = self->layout.array || self->layout.family == GST_CUDA_OPS_FAMILY_TENSOR;

  return self->main.size == format->main->size && self->main_caps == format->main_caps &&
      (!self->main.video || gst_cuda_ops_layout_same_shape (&self->main, format->main)) &&
      self->passes == format->passes && self->shape.decimation == format->shape.decimation &&
      gst_cuda_ops_shape_equal (&self->shape, &format->shape) &&
      (!is_array || same_array (&self->shape, &format->shape));
}

gboolean
gst_cuda_ops_negotiation_set_format (
    GstCudaOpsNegotiation *self, const GstCudaOpsResultFormat *format)
{
  const gboolean is_new = !has_format (self, format);

  self->shape = format->shape;
  if (!is_new)
    return FALSE;

  gst_caps_replace (&self->main_caps, format->main_caps);
  self->main = *format->main;
  self->passes = format->passes;
  self->done = FALSE;
  return TRUE;
}

gboolean
gst_cuda_ops_negotiation_holds_for (
    const GstCudaOpsNegotiation *self, GstPad *src, const GstCudaOpsResultFormat *format)
{
  return self->done && !gst_pad_needs_reconfigure (src) && (!format || has_format (self, format));
}

static gboolean
leaves_bare (const GstCudaOpsNegotiation *self)
{
  return (self->layout.family == GST_CUDA_OPS_FAMILY_RAW || self->layout.array) && !self->is_npy;
}

void
gst_cuda_ops_negotiation_start_stream (GstCudaOpsNegotiation *self)
{
  self->done &= !leaves_bare (self);
}

gsize
gst_cuda_ops_negotiation_unit (const GstCudaOpsNegotiation *self)
{
  const GstCudaOpsSampleType type = self->is_npy ? self->shape.array_type : self->shape.type;

  return (gsize) self->shape.channels * gst_cuda_ops_samples[type].size;
}

/* Whether @downstream names @feature itself, rather than taking anything. */
static gboolean
asks_for (GstCaps *downstream, const gchar *feature)
{
  for (guint i = 0; i < gst_caps_get_size (downstream); i++) {
    const GstCapsFeatures *features = gst_caps_get_features (downstream, i);

    if (!gst_caps_features_is_any (features) && gst_caps_features_contains (features, feature))
      return TRUE;
  }
  return FALSE;
}

/* Returns the allocation query, as downstream has answered it. */
static GstQuery *
send_caps (GstCudaOpsNegotiation *self, GstPad *src, GstCaps *caps, gboolean need_pool)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (src);
  GstQuery *allocation = gst_query_new_allocation (caps, need_pool);

  gst_caps_replace (&self->caps, caps);
  if (!current || !gst_caps_is_equal (current, caps))
    gst_pad_push_event (src, gst_event_new_caps (caps));
  gst_pad_peer_query (src, allocation);
  return allocation;
}

/* What the choice of caps goes by. */
typedef struct {
  GstPad *src;
  GstCudaOpsBackend *backend;
  GstCudaOpsOutputMemory memory;
  gboolean resident;
  GstCaps *downstream;
  GstCudaOpsOutputFormat result;
  GError *obstacle; /* why the last domain that was tried cannot be used, or NULL */
} Choice;

static gboolean
try_domain (GstCudaOpsNegotiation *self, Choice *choice, const GstCudaOpsDomain *domain)
{
  GstCudaOpsBackend *backend = choice->backend;
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GstQuery) allocation = NULL;
  GstCudaOpsLayout layout = self->layout;

  g_clear_error (&choice->obstacle);
  if (layout.video) {
    caps = domain->result_caps (
        &choice->result, self->main_caps, backend->context, &layout, &choice->obstacle);
  }
  if (!caps || !gst_caps_can_intersect (choice->downstream, caps))
    return FALSE;

  if (!self->is_trial) {
    allocation = send_caps (self, choice->src, caps, TRUE);
    self->pool = domain->new_pool (backend->device, backend->context, caps, allocation);
    if (!self->pool)
      return FALSE;
    self->domain = domain;
    self->to_host = FALSE;
  }
  self->layout = layout;
  return TRUE;
}

/* The memory is our own, which the GPU writes fastest, but laid out as downstream wants it. */
static void
use_plain_caps (GstCudaOpsNegotiation *self, GstPad *src, GstCaps *caps)
{
  g_autoptr (GstQuery) allocation = send_caps (self, src, caps, FALSE);

  if (self->to_host && gst_query_get_n_allocation_params (allocation) > 0)
    gst_query_parse_nth_allocation_param (allocation, 0, NULL, &self->params);
}

static gboolean
refuse_caps (const GstCudaOpsNegotiation *self, GstCaps *caps, const Choice *choice, GError **error)
{
  g_autofree gchar *text = gst_caps_to_string (caps);
  g_autofree gchar *advice = gst_cuda_ops_advise_on_tensor (choice->downstream, &self->shape);

  if (!advice)
    advice = g_strdup (choice->result.advice);
  if (!advice)
    advice = gst_cuda_ops_caps_explain_mismatch (caps, choice->downstream);
  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "The element after src does not take %s. %s", text,
      advice                 ? advice
          : choice->obstacle ? choice->obstacle->message
                             : "It takes another kind of memory. Check backend and output-memory, "
                               "or put an uploader after src.");
  return FALSE;
}

static gboolean
try_domains (GstCudaOpsNegotiation *self, Choice *choice, gboolean plain_is_accepted)
{
  const GstCudaOpsDomain *domain = gst_cuda_ops_domain_for_caps (self->main_caps);

  if (choice->memory == GST_CUDA_OPS_OUTPUT_HOST)
    return FALSE;
  if (domain->inherited && choice->memory == GST_CUDA_OPS_OUTPUT_AUTO &&
      try_domain (self, choice, domain))
    return TRUE;

  for (guint i = 0; (domain = gst_cuda_ops_domain_nth_with_feature (i)); i++) {
    if (!(plain_is_accepted && (choice->resident || domain->inherited)) &&
        asks_for (choice->downstream, domain->feature) && try_domain (self, choice, domain))
      return TRUE;
  }
  return FALSE;
}

/* The caps whose batches, if they have any, the output has too. Crops are counted apart. */
static const GstCaps *
batching_caps (const GstCudaOpsNegotiation *self)
{
  return self->shape.n_crops > 0 ? NULL : self->main_caps;
}

static gboolean
choose_format (GstCudaOpsNegotiation *self, GstCudaOpsOutputFormat *format, const Choice *choice,
    GError **error)
{
  g_autoptr (GstCaps) downstream =
      gst_cuda_ops_caps_for_one_frame (choice->downstream, batching_caps (self));
  gboolean may_stay = choice->memory != GST_CUDA_OPS_OUTPUT_HOST;
  const gchar *memories[GST_CUDA_OPS_MAX_MEMORIES + 1];
  GstCudaOpsResultInfo result = { self->main_caps, &self->main,
    self->main_caps && gst_cuda_ops_caps_may_be_file (self->main_caps), self->shape,
    self->type_is_set, self->asks_for_rgb, self->asks_for_yuv, memories,
    self->main.brings_planes && !self->layout_is_set };

  gst_cuda_ops_list_memories (may_stay ? choice->backend->context : NULL, may_stay, memories);
  if (!gst_cuda_ops_output_format_choose (format, &result, downstream, error))
    return FALSE;

  self->layout = format->layout;
  self->is_npy = format->is_npy;
  g_free (self->warning);
  self->warning = g_steal_pointer (&format->warning);
  return TRUE;
}

/* A raw stream turns out to be .npy only after its segment, and then goes on without caps. */
static gboolean
is_too_late_for_caps (const GstCudaOpsNegotiation *self, GstPad *src)
{
  g_autoptr (GstEvent) segment = gst_pad_get_sticky_event (src, GST_EVENT_SEGMENT, 0);

  return self->main.family == GST_CUDA_OPS_FAMILY_RAW && segment && !gst_pad_has_current_caps (src);
}

static gboolean
choose_caps (GstCudaOpsNegotiation *self, Choice *choice, GError **error)
{
  g_autoptr (GstCaps) downstream = gst_pad_peer_query_caps (choice->src, NULL), plain = NULL;
  GstCudaOpsOutputFormat *format = &choice->result;
  GstCudaOpsShape shape;
  gboolean accepted;

  choice->downstream = downstream;
  if (!choose_format (self, format, choice, error))
    return FALSE;
  if (self->passes && self->main.array && !self->layout.array && self->layout.height > 0) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
        "With no expr, the array on sink_0 passes through, but the element after src takes only "
        "video or tensors. Set expr=a.");
    return FALSE;
  }
  if (format->objection && !self->is_early) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, format->objection);
    return FALSE;
  }
  /* The element in front may yet name another type, so the first data decides. */
  if (format->objection)
    gst_pad_mark_reconfigure (choice->src);
  if (leaves_bare (self) && !self->is_trial)
    gst_pad_push_event (choice->src, gst_cuda_ops_raw_event_new (&self->layout));
  if (!format->caps || is_too_late_for_caps (self, choice->src))
    return TRUE;

  plain = gst_cuda_ops_plain_result_caps (format->caps, batching_caps (self), &self->n_frames);
  self->n_frames = MAX (self->n_frames, gst_cuda_ops_shape_batch (&self->shape, &self->main));
  shape = format->develops ? gst_cuda_ops_shape_developed (self->shape) : self->shape;
  gst_cuda_ops_caps_describe_tensor (
      plain, &self->layout, &shape, &self->main, self->main_caps, self->asks_for_yuv);
  accepted = gst_caps_can_intersect (downstream, plain) ||
      gst_pad_peer_query_accept_caps (choice->src, plain);
  if (try_domains (self, choice, accepted))
    return TRUE;

  if (accepted && !self->is_trial)
    use_plain_caps (self, choice->src, plain);
  return accepted || is_flushing (choice->src) ||
      refuse_caps (
          self, format->nearest && self->n_frames == 1 ? format->nearest : plain, choice, error);
}

static gboolean
pass_caps (GstCudaOpsNegotiation *self, GstPad *src, GError **error)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (src), downstream = NULL;
  g_autofree gchar *text = NULL;
  g_autofree gchar *mismatch = NULL;

  self->layout = self->main;
  self->is_npy = self->to_host = FALSE;
  gst_caps_replace (&self->caps, self->main_caps);
  if (!self->caps || (current && gst_caps_is_equal (current, self->caps)))
    return TRUE;
  if (gst_pad_peer_query_accept_caps (src, self->caps) || is_flushing (src)) {
    if (!self->is_trial)
      gst_pad_push_event (src, gst_event_new_caps (self->caps));
    return TRUE;
  }

  text = gst_caps_to_string (self->caps);
  downstream = gst_pad_peer_query_caps (src, NULL);
  mismatch = gst_cuda_ops_caps_explain_mismatch (self->caps, downstream);
  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "With no expr, sink_0 passes through, but the element after src does not take %s. %s%sFor "
      "other memory, or another format with the same channels, set expr=a.",
      text, mismatch ? mismatch : "", mismatch ? " " : "");
  return FALSE;
}

gboolean
gst_cuda_ops_negotiation_run (
    GstCudaOpsNegotiation *self, GstPad *src, GstCudaOpsBackend *backend, GError **error)
{
  const GstCudaOpsOutputMemory memory = self->memory;
  gboolean may_stay = backend->device && memory != GST_CUDA_OPS_OUTPUT_HOST;
  Choice choice = { src, backend, memory };

  if (!self->is_trial)
    gst_pad_check_reconfigure (src);
  choice.resident = may_stay && gst_cuda_ops_residency_ask (src, backend->device);
  drop_pool (self);
  gst_allocation_params_init (&self->params);
  self->n_frames = 1;
  self->to_host = !choice.resident && !(may_stay && memory == GST_CUDA_OPS_OUTPUT_DEVICE);

  /* Raw samples that pass are described as a result is, and an array gets its header back. */
  self->done = self->passes && self->main.family != GST_CUDA_OPS_FAMILY_RAW && !self->main.array
      ? pass_caps (self, src, error)
      : choose_caps (self, &choice, error);
  if (self->passes)
    self->layout.encoding = self->main.encoding;
  g_clear_error (&choice.obstacle);
  gst_cuda_ops_output_format_clear (&choice.result);
  self->fetches_last = self->only_last && self->to_host && backend->device;
  self->to_host = self->to_host && !self->fetches_last;

  /* What a flush has cut short is done again after it. */
  if (is_flushing (src))
    gst_pad_mark_reconfigure (src);
  GST_INFO_OBJECT (src, "Output in %s memory, %u channel(s): %" GST_PTR_FORMAT,
      self->domain        ? self->domain->name
          : self->to_host ? "host"
                          : "device",
      self->shape.channels, self->caps);
  return self->done;
}

GstCudaOpsNpyHeader
gst_cuda_ops_negotiation_npy_header (const GstCudaOpsNegotiation *self)
{
  GstCudaOpsLayout input = self->main;
  GstCudaOpsNpyHeader main;
  const gboolean is_array = gst_cuda_ops_npy_header_from_caps (&main, self->main_caps) > 0;

  if (is_array)
    gst_cuda_ops_npy_header_decimate (
        &main, self->main.array == GST_CUDA_OPS_ARRAY_ROWS, self->shape.decimation);
  input.batch = gst_cuda_ops_shape_batch (&self->shape, &self->main);
  return gst_cuda_ops_npy_header_for_output (&self->layout, &input, is_array ? &main : NULL);
}

gboolean
gst_cuda_ops_negotiation_is_fenced (const GstCudaOpsNegotiation *self)
{
  return self->domain ? self->domain->fenced : !self->to_host;
}

gboolean
gst_cuda_ops_negotiation_may_batch (const GstCudaOpsNegotiation *self)
{
  return !self->params.align && !self->params.prefix && !self->params.padding;
}

static GstMemory *
alloc_padded (
    GstCudaOpsBackend *backend, gsize size, const GstAllocationParams *params, GError **error)
{
  gsize mask = params->align | OWN_ALIGNMENT_MASK;
  g_autoptr (GstMemory) memory =
      backend->alloc (backend, params->prefix + mask + size + params->padding, TRUE, error);
  GstMapInfo map;
  gsize start;

  if (!memory || !gst_cuda_ops_map_memory (memory, &map, GST_MAP_WRITE, error))
    return NULL;
  start = params->prefix + (-(guintptr) (map.data + params->prefix) & mask);
  memset (map.data, 0, start);
  memset (map.data + start + size, 0, map.size - start - size);
  gst_memory_unmap (memory, &map);
  gst_memory_resize (memory, (gssize) start, size);
  return g_steal_pointer (&memory);
}

static GstMemory *
alloc_memory (const GstCudaOpsNegotiation *self, GstCudaOpsBackend *backend, gsize size,
    gboolean to_host, GError **error)
{
  const GstAllocationParams *params = &self->params;

  return to_host && (params->align > OWN_ALIGNMENT_MASK || params->prefix || params->padding)
      ? alloc_padded (backend, size, params, error)
      : backend->alloc (backend, size, to_host, error);
}

GstBuffer *
gst_cuda_ops_negotiation_alloc (GstCudaOpsNegotiation *self, GstCudaOpsBackend *backend,
    const GstCudaOpsFrame *input, guint64 samples, GstCudaOpsFrame *frame, GError **error)
{
  gsize size = self->layout.size * MAX (samples, self->n_frames);
  GstMemory *memory;
  GstBuffer *buffer;

  if (self->pool)
    return gst_cuda_ops_domain_alloc_frame (self->domain, self->pool, input, frame, error);

  if (!gst_cuda_ops_layout_has_frames (&frame->layout))
    frame->layout.width = samples;
  memory = alloc_memory (self, backend, size, self->to_host, error);
  if (!memory)
    return NULL;

  buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  gst_cuda_ops_region_append (&frame->region, buffer, 0, size);
  return buffer;
}

GstBuffer *
gst_cuda_ops_negotiation_fetch_last (
    const GstCudaOpsNegotiation *self, GstCudaOpsBackend *backend, GstBuffer *last, GError **error)
{
  g_autoptr (GstBuffer) buffer = last;
  g_autoptr (GstMemory) memory = NULL;
  GstCudaOpsRegion region = { 0 };
  GstMapInfo map;
  gboolean copied;

  if (!self->fetches_last)
    return g_steal_pointer (&buffer);

  memory = alloc_memory (self, backend, gst_buffer_get_size (buffer), TRUE, error);
  if (!memory || !gst_cuda_ops_map_memory (memory, &map, GST_MAP_WRITE, error))
    return NULL;
  gst_cuda_ops_region_append (&region, buffer, 0, map.size);
  copied = gst_cuda_ops_region_copy (&region, map.data, error);
  gst_cuda_ops_region_clear (&region);
  gst_memory_unmap (memory, &map);
  if (!copied)
    return NULL;

  buffer = gst_buffer_make_writable (buffer);
  gst_buffer_replace_all_memory (buffer, g_steal_pointer (&memory));
  return g_steal_pointer (&buffer);
}
