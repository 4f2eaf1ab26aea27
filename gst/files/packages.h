/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is installed, and which of Debian's packages has what is missing. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

gboolean cudaops_require_element (const gchar *name, GError **error);

gboolean cudaops_element_takes (const gchar *name, const GstCaps *caps);

/* The error for a missing-plugin message, or NULL for any other. Its code is
 * GST_STREAM_ERROR_CODEC_NOT_FOUND if what cannot be decoded may hold pictures. */
GError *cudaops_missing_plugin_error (GstMessage *message);

G_END_DECLS
