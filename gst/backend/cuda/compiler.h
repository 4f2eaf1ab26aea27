/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles kernel source against the template, and keeps the results in the process and on disk. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Returns what cuModuleLoadData() takes on a GPU of compute @capability. Counts up @compiles
 * unless the result was kept. Any thread may call it. */
GBytes *gst_cuda_ops_compile (
    const gchar *source, guint capability, guint64 *compiles, GError **error);

G_END_DECLS
