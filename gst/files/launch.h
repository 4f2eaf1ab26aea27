/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pipeline as gst-launch-1.0 takes it, which can be printed for a shell or be built. What users
 * have typed never reaches GStreamer's parser: it is set on the finished elements. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef struct _CudaOpsLaunch CudaOpsLaunch;

CudaOpsLaunch *cudaops_launch_new (void);
void cudaops_launch_free (CudaOpsLaunch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudaOpsLaunch, cudaops_launch_free)

/* Adds the program's own words, none of which has a space in it. */
void cudaops_launch_add (CudaOpsLaunch *self, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

/* Gives the element that was added last, and has the name @element, any text as a property.
 * That of a pad is written as in sink_1::scale. */
void cudaops_launch_set (
    CudaOpsLaunch *self, const gchar *element, const gchar *property, const gchar *value);

/* For GStreamer's parser, without what was set. */
const gchar *cudaops_launch_get_description (const CudaOpsLaunch *self);

/* The arguments of gst-launch-1.0, quoted for a POSIX shell, with a space before each. */
const gchar *cudaops_launch_get_line (const CudaOpsLaunch *self, GError **error);

/* Fails if an element is not installed, and names its package. */
gboolean cudaops_launch_check (const CudaOpsLaunch *self, GError **error);

GstElement *cudaops_launch_build (const CudaOpsLaunch *self, GError **error);

/* With quotes only where a shell needs them. */
gchar *cudaops_shell_quote (const gchar *word);

G_END_DECLS
