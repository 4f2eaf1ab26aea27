/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "request.h"

gboolean
gst_cuda_ops_request_shape (const GstCudaOpsRequest *self, GstCudaOpsShape *shape, GError **error)
{
  const GstCudaOpsLayout *main = self->inputs[0];

  *shape = (GstCudaOpsShape){ main->family, main->channels,
    self->output_type < 0 ? main->encoding.type : (GstCudaOpsSampleType) self->output_type };
  if (gst_cuda_ops_formula_check (self->formula, gst_cuda_ops_layout_has_frames (main),
          self->process_alpha ? main->channels : gst_cuda_ops_layout_n_colours (main),
          gst_cuda_ops_layout_n_components (main), error))
    return TRUE;
  g_prefix_error (error, "expr does not suit sink_0: ");
  return FALSE;
}
