/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The debug categories of this folder. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

GST_DEBUG_CATEGORY_EXTERN (gst_cuda_ops_pairing_debug);
GST_DEBUG_CATEGORY_EXTERN (gst_cuda_ops_seek_debug);

/* Call it once, before anything else here. */
void gst_cuda_ops_sync_init_log (void);

G_END_DECLS
