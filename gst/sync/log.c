/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "log.h"

GST_DEBUG_CATEGORY (gst_cuda_ops_pairing_debug);
GST_DEBUG_CATEGORY (gst_cuda_ops_seek_debug);

void
gst_cuda_ops_sync_init_log (void)
{
  GST_DEBUG_CATEGORY_INIT (
      gst_cuda_ops_pairing_debug, "cudaopspairing", 0, "which data meets, and what is awaited");
  GST_DEBUG_CATEGORY_INIT (gst_cuda_ops_seek_debug, "cudaopsseek", 0, "where each input is sought");
}
