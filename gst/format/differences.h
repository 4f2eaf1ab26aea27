/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Differences between two inputs that change what their numbers mean, and are not converted. */

#pragma once

#include "input-caps.h"

G_BEGIN_DECLS

/* A warning about the input @name with @caps, beside sink_0 with @main_caps, or NULL. Either caps
 * may be NULL. */
gchar *gst_cuda_ops_caps_find_difference (const gchar *name, const GstCaps *caps,
    const GstCaps *main_caps, GstCudaOpsUse use, gboolean works_in_rgb);

G_END_DECLS
