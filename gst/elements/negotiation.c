/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "negotiation.h"

#include <string.h>

#include "gst/format/caps.h"
#include "messages.h"
#include "residency.h"

#define GST_CAT_DEFAULT gst_cuda_ops_debug

/* Our own memory is aligned at least this well. */
#define OWN_ALIGNMENT_MASK 63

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
}

gboolean
gst_cuda_ops_negotiation_set_format (GstCudaOpsNegotiation *self, GstCaps *caps,
    const GstCudaOpsLayout *main, const GstCudaOpsShape *shape)
{
  if (self->main.size == main->size && caps == self->main_caps &&
      shape->family == self->shape.family && shape->channels == self->shape.channels &&
      shape->type == self->shape.type)
    return FALSE;

  gst_caps_replace (&self->main_caps, caps);
  self->main = *main;
  self->shape = *shape;
  self->done = FALSE;
  return TRUE;
}

gsize
gst_cuda_ops_negotiation_unit (const GstCudaOpsNegotiation *self)
{
  return (gsize) self->shape.channels * gst_cuda_ops_samples[self->shape.type].size;
}

/* Whether @downstream names @feature itself, rather than taking anything. */
static gboolean
asks_for (GstCaps *downstream, const gchar *feature, GstCaps *caps)
{
  for (guint i = 0; i < gst_caps_get_size (downstream); i++) {
    const GstCapsFeatures *features = gst_caps_get_features (downstream, i);

    if (!gst_caps_features_is_any (features) && gst_caps_features_contains (features, feature))
      return gst_caps_can_intersect (downstream, caps);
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

static gboolean
try_domain (GstCudaOpsNegotiation *self, GstPad *src, GstContext *context,
    const GstCudaOpsDomain *domain, GstCaps *plain, GstCaps *downstream)
{
  g_autoptr (GstCaps) caps = gst_caps_copy (plain);
  g_autoptr (GstQuery) allocation = NULL;

  gst_caps_set_features (caps, 0, gst_caps_features_from_string (domain->feature));
  if (!self->layout.video || !asks_for (downstream, domain->feature, caps))
    return FALSE;

  allocation = send_caps (self, src, caps, TRUE);
  self->pool = domain->new_pool (context, caps, allocation);
  if (self->pool) {
    self->domain = domain;
    self->to_host = FALSE;
  }
  return self->pool != NULL;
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
refuse_caps (GstCaps *caps, GError **error)
{
  g_autofree gchar *text = gst_caps_to_string (caps);

  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "The element after src does not take %s. Put a converter after src, or check output-type and "
      "output-memory.",
      text);
  return FALSE;
}

/* @context is NULL unless results may stay on the device. */
static gboolean
choose_caps (GstCudaOpsNegotiation *self, GstPad *src, GstContext *context, gboolean resident,
    GError **error)
{
  g_autoptr (GstCaps) caps =
      gst_cuda_ops_caps_for_result (self->main_caps, &self->main, &self->shape, error);
  g_autoptr (GstCaps) downstream = NULL;
  const GstCudaOpsDomain *domain;
  gboolean accepted;

  if (!caps ||
      (!gst_cuda_ops_caps_are_raw (caps) &&
          !gst_cuda_ops_layout_from_caps (&self->layout, caps, error)))
    return FALSE;

  downstream = gst_pad_peer_query_caps (src, NULL);
  accepted =
      gst_caps_can_intersect (downstream, caps) || gst_pad_peer_query_accept_caps (src, caps);
  for (guint i = 0;
       !(resident && accepted) && (domain = gst_cuda_ops_domain_nth_offered (context, i)); i++) {
    if (try_domain (self, src, context, domain, caps, downstream))
      return TRUE;
  }

  if (accepted)
    use_plain_caps (self, src, caps);
  return accepted || gst_cuda_ops_caps_are_raw (caps) || GST_PAD_IS_FLUSHING (src) ||
      refuse_caps (caps, error);
}

gboolean
gst_cuda_ops_negotiation_run (GstCudaOpsNegotiation *self, GstPad *src, GstCudaOpsBackend *backend,
    GstCudaOpsOutputMemory memory, GError **error)
{
  gboolean may_stay = backend->device && memory != GST_CUDA_OPS_OUTPUT_HOST;
  gboolean resident;

  gst_pad_check_reconfigure (src);
  resident = may_stay && gst_cuda_ops_residency_ask (src, backend->device);
  drop_pool (self);
  gst_allocation_params_init (&self->params);
  self->to_host = !resident && !(may_stay && memory == GST_CUDA_OPS_OUTPUT_DEVICE);

  gst_cuda_ops_layout_init_raw (&self->layout, self->shape.type, self->shape.channels, NULL);
  self->done = !self->main_caps ||
      choose_caps (self, src, may_stay ? backend->context : NULL, resident, error);

  /* What a flush has cut short is done again after it. */
  if (GST_PAD_IS_FLUSHING (src))
    gst_pad_mark_reconfigure (src);
  GST_INFO_OBJECT (src, "Output in %s memory, %u channel(s): %" GST_PTR_FORMAT,
      self->domain        ? self->domain->name
          : self->to_host ? "host"
                          : "device",
      self->shape.channels, self->caps);
  return self->done;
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

static GstBuffer *
alloc_from_pool (GstCudaOpsNegotiation *self, const GstCudaOpsFrame *input,
    GstCudaOpsLayout *layout, GError **error)
{
  g_autoptr (GstCudaOpsFrame) frame = gst_cuda_ops_frame_new (layout);
  GstBuffer *buffer =
      gst_cuda_ops_domain_alloc_frame (self->domain, self->pool, input, frame, error);

  *layout = frame->layout;
  return buffer;
}

GstBuffer *
gst_cuda_ops_negotiation_alloc (GstCudaOpsNegotiation *self, GstCudaOpsBackend *backend,
    const GstCudaOpsFrame *input, guint64 samples, GstCudaOpsLayout *layout, GError **error)
{
  const GstAllocationParams *params = &self->params;
  gsize size = self->layout.size * MAX (samples, 1);
  GstMemory *memory;
  GstBuffer *buffer;

  *layout = self->layout;
  if (self->pool)
    return alloc_from_pool (self, input, layout, error);

  if (!gst_cuda_ops_layout_has_frames (layout))
    layout->width = samples;
  memory = params->align > OWN_ALIGNMENT_MASK || params->prefix || params->padding
      ? alloc_padded (backend, size, params, error)
      : backend->alloc (backend, size, self->to_host, error);
  if (!memory)
    return NULL;

  buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  return buffer;
}
