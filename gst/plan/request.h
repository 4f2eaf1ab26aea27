/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a plan is compiled from, and what follows from it for the output. */

#pragma once

#include "gst/format/layout.h"
#include "gst/formula/formula.h"

G_BEGIN_DECLS

/* What a bare input and the result mean. */
typedef enum {
  GST_CUDA_OPS_COLORSPACE_AUTO,
  GST_CUDA_OPS_COLORSPACE_RGB,
  GST_CUDA_OPS_COLORSPACE_YUV,
} GstCudaOpsColorspace;

typedef struct {
  GstCudaOpsFormula *formula;
  /* By pad, for every input that is linked and has a layout. That of sink_0 is never NULL. */
  const GstCudaOpsLayout *inputs[GST_CUDA_OPS_MAX_INPUTS];
  guint32 scaled; /* a bit for each pad that is stretched to the size of sink_0 */
  guint32 grey; /* a bit for each pad whose pictures are taken as grey */

  gint output_type; /* a GstCudaOpsSampleType, or negative for that of sink_0 */
  gboolean process_alpha;
  GstCudaOpsColorspace colorspace;
} GstCudaOpsRequest;

/* Checks that the formula suits the inputs, and gives the @shape of its result. Only sink_0 and the
 * tables decide that, so it can be asked before the other inputs are known. */
gboolean gst_cuda_ops_request_shape (
    const GstCudaOpsRequest *self, GstCudaOpsShape *shape, GError **error);

G_END_DECLS
