/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps that the pads ask for, and those that the output gets. */

#pragma once

#include "layout.h"

G_BEGIN_DECLS

/* What works. With @cuda_memory, video is also offered as memory:CUDAMemory, and that first. */
GstCaps *gst_cuda_ops_caps_supported (gboolean cuda_memory);

/* What works, followed by the near misses. Those must link, so that they can be refused with a
 * message that helps rather than with "could not link". */
GstCaps *gst_cuda_ops_caps_linkable (gboolean cuda_memory);

/* What can be combined with @main: its own format if @exact, or else every other that fits. */
GstCaps *gst_cuda_ops_caps_beside (
    const GstCudaOpsLayout *main, gboolean exact, gboolean cuda_memory);

/* What sink_0 may have if the output is to suit @downstream. @type is the output's sample type, or
 * negative if that follows sink_0. */
GstCaps *gst_cuda_ops_caps_leading_to (const GstCaps *downstream, gint type, gboolean cuda_memory);

/* Narrows @caps to the size or rate that another input is bound to by @other, its format first. */
GstCaps *gst_cuda_ops_caps_meeting (GstCaps *caps, GstCaps *other);

/* The caps, in system memory, of a result of @shape where sink_0 has @caps and @layout. */
GstCaps *gst_cuda_ops_caps_for_result (const GstCaps *caps, const GstCudaOpsLayout *layout,
    const GstCudaOpsShape *shape, GError **error);

/* A copy of fixed @caps in memory:CUDAMemory. */
GstCaps *gst_cuda_ops_caps_in_cuda_memory (const GstCaps *caps);

G_END_DECLS
