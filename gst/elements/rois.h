/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The regions of interest that detectors have put on a buffer, whichever meta they use. */

#pragma once

#include "gst/memory/frame.h"
#include "mapping.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_ALL_ROI_TYPES "all"

typedef struct {
  GstCudaOpsBox box; /* in whole pixels of the buffer. It has an area, but may lie anywhere. */
  guint item; /* of the batch */
  const gchar *type; /* lasts as long as the buffer; never NULL */
  gint64 id;
} GstCudaOpsRoi;

/* Fills @rois with those of @frame, which may be NULL, item by item. @types is what roi-type holds.
 * It fails rather than pass over a meta that it cannot read. */
gboolean gst_cuda_ops_rois_read (
    GArray *rois, const GstCudaOpsFrame *frame, const gchar *types, GError **error);

G_END_DECLS
