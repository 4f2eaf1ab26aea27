/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin. It registers its elements whether or not there is a GPU, and touches CUDA only on an
 * element's way to READY: the registry caches a scan, and a child forked after that has no CUDA. */

#include "elements/elements.h"
#include "memory/application.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  g_object_set_data (
      G_OBJECT (plugin), GST_CUDA_OPS_APPLICATION_KEY, (gpointer) &gst_cuda_ops_application);
  g_object_set_data (
      G_OBJECT (plugin), GST_CUDA_OPS_APPLICATION_KEY_DLPACK, (gpointer) &gst_cuda_ops_application);
  return gst_cuda_ops_register_named (plugin) && gst_cuda_ops_register_expr (plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, cudaops,
    "Element-wise maths between streams on NVIDIA GPUs", plugin_init, VERSION, "LGPL", PACKAGE,
    "Unknown package origin")
