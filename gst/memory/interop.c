/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "interop.h"

#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcuda.h>

#include "region.h"

gboolean
gst_cuda_ops_interop_is_built (void)
{
  return TRUE;
}

static gboolean
ask_neighbour (GstElement *element, GstPad *pad, gpointer query)
{
  return !gst_pad_peer_query (pad, query);
}

/* gst_cuda_ensure_element_context() would search likewise, but then make a context of its own, in
 * which the pointers of an application's CUDA runtime mean nothing. */
static GstCudaContext *
find_context (GstElement *element, gint id)
{
  g_autoptr (GstQuery) query = gst_query_new_context (GST_CUDA_CONTEXT_TYPE);
  g_autoptr (GstContext) given = NULL;
  GstCudaContext *found = NULL;
  GstContext *answer = NULL;

  gst_element_foreach_pad (element, ask_neighbour, query);
  gst_query_parse_context (query, &answer);
  if (gst_cuda_handle_set_context (element, answer, id, &found))
    return found;

  gst_element_post_message (
      element, gst_message_new_need_context (GST_OBJECT (element), GST_CUDA_CONTEXT_TYPE));
  given = gst_element_get_context (element, GST_CUDA_CONTEXT_TYPE);
  gst_cuda_handle_set_context (element, given, id, &found);
  return found;
}

static GstContext *
offer_context (GstElement *element, GstCudaOpsDevice *device)
{
  GstCudaContext *wrapper = gst_cuda_context_new_wrapped (device->context, device->handle);
  GstContext *context;

  if (!wrapper)
    return NULL;

  g_object_set_data_full (G_OBJECT (wrapper), "gst-cuda-ops-device",
      gst_cuda_ops_device_ref (device), (GDestroyNotify) gst_cuda_ops_device_unref);
  context = gst_context_new_cuda_context (wrapper);
  gst_object_unref (wrapper);
  gst_element_post_message (
      element, gst_message_new_have_context (GST_OBJECT (element), gst_context_ref (context)));
  return context;
}

GObject *
gst_cuda_ops_interop_context_of (GstMemory *memory)
{
  return gst_is_cuda_memory (memory) ? G_OBJECT (GST_CUDA_MEMORY_CAST (memory)->context) : NULL;
}

GstCudaOpsDevice *
gst_cuda_ops_interop_device_in (GObject *context, GError **error)
{
  guint id;

  g_object_get (context, "cuda-device-id", &id, NULL);
  return gst_cuda_ops_device_get_in_context (
      (gint) id, gst_cuda_context_get_handle (GST_CUDA_CONTEXT (context)), context, error);
}

GstCudaOpsDevice *
gst_cuda_ops_interop_open_device (GstElement *element, gint id, GstContext **shared, GError **error)
{
  GstCudaOpsDevice *device;
  GstCudaContext *found;

  *shared = NULL;
  if (!gst_cuda_ops_driver_load (error))
    return NULL;
  if (!gst_cuda_load_library ())
    return gst_cuda_ops_device_get (id, error);

  found = find_context (element, id);
  if (!found) {
    device = gst_cuda_ops_device_get (id, error);
    *shared = device ? offer_context (element, device) : NULL;
    return device;
  }

  device = gst_cuda_ops_interop_device_in (G_OBJECT (found), error);
  *shared = device ? gst_context_new_cuda_context (found) : NULL;
  gst_object_unref (found);
  return device;
}

gboolean
gst_cuda_ops_interop_owns (GstMemory *memory, const GstCudaOpsDevice *device)
{
  return gst_is_cuda_memory (memory) &&
      gst_cuda_context_get_handle (GST_CUDA_MEMORY_CAST (memory)->context) == device->context;
}

/* Memory without a stream of its own is worked on in the default one, which NULL names. */
static GstCudaOpsStream
stream_of (GstMemory *memory)
{
  return gst_cuda_stream_get_handle (gst_cuda_memory_get_stream (GST_CUDA_MEMORY_CAST (memory)));
}

gboolean
gst_cuda_ops_interop_acquire (GstMemory *memory, GstCudaOpsDevice *device, GstCudaOpsStream stream,
    gboolean write, GstCudaOpsAddress *address, GError **error)
{
  g_autoptr (GstCudaOpsFence) fence = NULL;
  GstMapInfo map;

  /* The address lasts as long as the memory. Mapping uploads and marks it, but does not wait. */
  if (!gst_cuda_ops_map_memory (
          memory, &map, (write ? GST_MAP_WRITE : GST_MAP_READ) | GST_MAP_CUDA, error))
    return FALSE;
  *address = (guintptr) map.data;
  gst_memory_unmap (memory, &map);

  fence = gst_cuda_ops_fence_new (device, stream_of (memory), error);
  return fence && gst_cuda_ops_fence_order (fence, device, stream, error);
}

gboolean
gst_cuda_ops_interop_release (
    GstMemory *memory, GstCudaOpsDevice *device, GstCudaOpsFence *fence, GError **error)
{
  return gst_cuda_ops_fence_order (fence, device, stream_of (memory), error);
}

/* Working on downstream's stream spares it a wait on the host. */
static GstCudaStream *
stream_for_pool (GstCudaContext *context, GstQuery *allocation)
{
  g_autoptr (GstBufferPool) offered = NULL;
  GstCudaStream *stream = NULL;

  if (gst_query_get_n_allocation_pools (allocation) > 0)
    gst_query_parse_nth_allocation_pool (allocation, 0, &offered, NULL, NULL, NULL);
  if (offered && GST_IS_CUDA_BUFFER_POOL (offered) &&
      GST_CUDA_BUFFER_POOL (offered)->context == context) {
    GstStructure *config = gst_buffer_pool_get_config (offered);

    stream = gst_buffer_pool_config_get_cuda_stream (config);
    gst_structure_free (config);
  }
  return stream ? stream : gst_cuda_stream_new (context);
}

GstBufferPool *
gst_cuda_ops_interop_new_pool (GstContext *shared, GstCaps *caps, GstQuery *allocation)
{
  g_autoptr (GstBufferPool) pool = NULL;
  GstCudaContext *context;
  GstCudaStream *stream;
  GstStructure *config;

  if (!shared ||
      !gst_structure_get (gst_context_get_structure (shared), GST_CUDA_CONTEXT_TYPE,
          GST_TYPE_CUDA_CONTEXT, &context, NULL))
    return NULL;

  pool = gst_cuda_buffer_pool_new (context);
  stream = stream_for_pool (context, allocation);
  gst_object_unref (context);
  if (!stream)
    return NULL;

  config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, caps, 0, 0, 0);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_set_cuda_stream (config, stream);
  gst_cuda_stream_unref (stream);

  if (!gst_buffer_pool_set_config (pool, config) || !gst_buffer_pool_set_active (pool, TRUE))
    return NULL;
  return g_steal_pointer (&pool);
}
