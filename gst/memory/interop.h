/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Meets GStreamer's own CUDA elements through libgstcuda. Without that library in the build,
 * nothing is found and no memory is theirs. */

#pragma once

#include <gst/gst.h>

#include "gst/driver/fence.h"

G_BEGIN_DECLS

/* Whether the plugin was built with libgstcuda. */
gboolean gst_cuda_ops_interop_is_built (void);

/* Opens the device with @id in the context that the pipeline of @element shares. If there is none,
 * it takes the primary context and offers that. Sets @shared to the GstContext, or to NULL. */
GstCudaOpsDevice *gst_cuda_ops_interop_open_device (
    GstElement *element, gint id, GstContext **shared, GError **error);

/* The GstCudaContext of @memory, which keeps it alive, or NULL if it is no GstCudaMemory. */
GObject *gst_cuda_ops_interop_context_of (GstMemory *memory);

/* The device in such a @context. */
GstCudaOpsDevice *gst_cuda_ops_interop_device_in (GObject *context, GError **error);

/* Whether @memory is a GstCudaMemory that kernels on @device can reach. */
gboolean gst_cuda_ops_interop_owns (GstMemory *memory, const GstCudaOpsDevice *device);

/* Gives the address of such @memory, and makes @stream wait for the work on the memory's own. */
gboolean gst_cuda_ops_interop_acquire (GstMemory *memory, GstCudaOpsDevice *device,
    GstCudaOpsStream stream, gboolean write, GstCudaOpsAddress *address, GError **error);

/* Makes the stream of such @memory, on which its next user relies, wait for @fence. */
gboolean gst_cuda_ops_interop_release (
    GstMemory *memory, GstCudaOpsDevice *device, GstCudaOpsFence *fence, GError **error);

/* An active pool of GstCudaMemory in the @shared context, on the stream of a pool that the
 * @allocation query has been answered with, if any. NULL if @caps cannot be allocated. */
GstBufferPool *gst_cuda_ops_interop_new_pool (
    GstContext *shared, GstCaps *caps, GstQuery *allocation);

G_END_DECLS
