/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The installed library: it loads the plugin and forwards to it. */

#include "application.h"

static const GstCudaOpsApplication *
load_table (const gchar *key, gpointer *loaded, GError **error)
{
  gpointer table = g_atomic_pointer_get (loaded);
  GstPlugin *plugin;

  if (table)
    return table;

  plugin = gst_plugin_load_by_name ("cudaops");
  if (plugin) {
    table = g_object_get_data (G_OBJECT (plugin), key);
    g_atomic_pointer_set (loaded, table);
    gst_object_unref (plugin);
  }
  if (!table) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
        "GStreamer finds no cudaops plugin of this library's version. Call gst_init() first, and "
        "install the plugin or name its folder in GST_PLUGIN_PATH.");
  }
  return table;
}

static const GstCudaOpsApplication *
load (GError **error)
{
  static gpointer loaded;

  return load_table (GST_CUDA_OPS_APPLICATION_KEY, &loaded, error);
}

static const GstCudaOpsApplication *
load_with_dlpack (GError **error)
{
  static gpointer loaded;

  return load_table (GST_CUDA_OPS_APPLICATION_KEY_DLPACK, &loaded, error);
}

GstBuffer *
gst_cuda_ops_buffer_new (gint device_id, GstCudaOpsPlacement placement, gsize size, GError **error)
{
  const GstCudaOpsApplication *plugin = load (error);

  return plugin ? plugin->buffer_new (device_id, placement, size, error) : NULL;
}

GstBuffer *
gst_cuda_ops_buffer_new_wrapped (gint device_id, gpointer pointer, gsize size, gpointer stream,
    gpointer user_data, GDestroyNotify notify, GError **error)
{
  const GstCudaOpsApplication *plugin = load (error);

  return plugin
      ? plugin->buffer_new_wrapped (device_id, pointer, size, stream, user_data, notify, error)
      : NULL;
}

gpointer
gst_cuda_ops_buffer_map_device (
    GstBuffer *buffer, GstMapFlags flags, gpointer stream, GError **error)
{
  const GstCudaOpsApplication *plugin;

  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);
  plugin = load (error);
  return plugin ? plugin->buffer_map_device (buffer, flags, stream, error) : NULL;
}

gboolean
gst_cuda_ops_buffer_unmap_device (
    GstBuffer *buffer, GstMapFlags flags, gpointer stream, GError **error)
{
  const GstCudaOpsApplication *plugin;

  g_return_val_if_fail (GST_IS_BUFFER (buffer), FALSE);
  plugin = load (error);
  return plugin && plugin->buffer_unmap_device (buffer, flags, stream, error);
}

struct DLManagedTensorVersioned *
gst_cuda_ops_sample_to_dlpack (
    GstSample *sample, GstCudaOpsTensorFlags flags, gpointer stream, GError **error)
{
  const GstCudaOpsApplication *plugin;

  g_return_val_if_fail (GST_IS_SAMPLE (sample), NULL);
  plugin = load_with_dlpack (error);
  return plugin ? plugin->sample_to_dlpack (sample, flags, stream, error) : NULL;
}

GstBuffer *
gst_cuda_ops_buffer_new_from_dlpack (gint device_id, struct DLManagedTensorVersioned *tensor,
    gpointer stream, GstCaps **caps, GError **error)
{
  const GstCudaOpsApplication *plugin;

  g_return_val_if_fail (tensor != NULL, NULL);
  plugin = load_with_dlpack (error);
  return plugin ? plugin->buffer_new_from_dlpack (device_id, tensor, stream, caps, error) : NULL;
}
