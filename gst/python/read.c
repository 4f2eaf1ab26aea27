/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaops.read() decodes a file as the command does. */

#include "exports.h"
#include "gst/files/chain.h"
#include "gst/files/edit-lists.h"

gchar *
gst_cuda_ops_python_describe_file (
    const gchar *path, guint index, const gchar **warning, GError **error)
{
  g_autoptr (GHashTable) no_properties = g_hash_table_new (g_str_hash, g_str_equal);
  const CudaOpsInputOptions options = { path, .properties = no_properties };
  g_autoptr (CudaOpsInput) input = cudaops_input_open (&options, index, CUDAOPS_MEDIA_VIDEO, error);
  g_autoptr (CudaOpsLaunch) launch = cudaops_launch_new ();

  if (!input)
    return NULL;
  *warning = input->warning;
  if (input->media == CUDAOPS_MEDIA_VIDEO)
    cudaops_chain_add (input, &(CudaOpsDemands){ CUDAOPS_SOUND_NONE }, launch);
  return cudaops_launch_check (launch, error) ? g_strdup (cudaops_launch_get_description (launch))
                                              : NULL;
}

void
gst_cuda_ops_python_mend_decoders (GstElement *pipeline)
{
  cudaops_mend_edit_lists (pipeline);
}
