/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A point in a stream, which other streams or the host can wait for. */

#pragma once

#include "device.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsFence GstCudaOpsFence;

/* Marks the end of the work that is queued on @stream now. */
GstCudaOpsFence *gst_cuda_ops_fence_new (
    GstCudaOpsDevice *device, GstCudaOpsStream stream, GError **error);
GstCudaOpsFence *gst_cuda_ops_fence_ref (GstCudaOpsFence *self);
void gst_cuda_ops_fence_unref (GstCudaOpsFence *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsFence, gst_cuda_ops_fence_unref)

gboolean gst_cuda_ops_fence_poll (GstCudaOpsFence *self, gboolean *passed, GError **error);

/* Sleeps until the fence has passed. On failure, too, the GPU has stopped touching memory. */
gboolean gst_cuda_ops_fence_wait (GstCudaOpsFence *self, GError **error);

/* Makes later work on @stream, of any @device, wait for the fence. */
gboolean gst_cuda_ops_fence_order (
    GstCudaOpsFence *self, GstCudaOpsDevice *device, GstCudaOpsStream stream, GError **error);

/* Notes that later work on @stream comes after the fence, which spares it further waits. Handles
 * are reused, so this is only for a stream that is drained before it is destroyed. */
void gst_cuda_ops_fence_note_follower (GstCudaOpsFence *self, GstCudaOpsStream stream);

/* How many microseconds to sleep before the next poll, after waiting for @elapsed.
 *
 * The driver's own waits either spin, which takes a whole core, or sleep until an interrupt, which
 * is slow for a short kernel and cannot be cut short when new input arrives. */
gint64 gst_cuda_ops_poll_interval (gint64 elapsed);

G_END_DECLS
