/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a request gives, before any caps are chosen for it or any plan is compiled. */

#pragma once

#include "request.h"

G_BEGIN_DECLS

/* Checks that the formula suits the inputs, and gives the @shape of its result. Only sink_0 and the
 * tables decide that, so it can be asked before the other inputs are known. Its array type is then
 * the one for inputs like sink_0. */
gboolean gst_cuda_ops_request_shape (
    const GstCudaOpsRequest *request, GstCudaOpsShape *shape, GError **error);

G_END_DECLS
