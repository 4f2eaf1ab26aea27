/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVRTC, 10.2 to 13, loaded at run time. */

#pragma once

#include "driver.h"

G_BEGIN_DECLS

/* Finds an NVRTC that suits a GPU of compute @capability and the driver, which must be loaded. The
 * first that is found serves the whole process. Loading it takes long, so that is left to the first
 * compile if the file can be found without. */
gboolean gst_cuda_ops_nvrtc_find (guint capability, GError **error);

/* A text that changes with the NVRTC that has been found, its options and the target. */
gchar *gst_cuda_ops_nvrtc_describe (guint capability);

/* Compiles @source, which may include @n_headers by name, for a GPU of compute @capability.
 * NVRTC must have been found. Returns a cubin where NVRTC can make one, or else PTX. */
GBytes *gst_cuda_ops_nvrtc_compile (const gchar *source, guint n_headers,
    const gchar *const *header_names, const gchar *const *headers, guint capability,
    GError **error);

G_END_DECLS
