/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One allocation in system, pinned or device memory.
 *
 * Device memory knows which work wrote it and which work of an application still reads it. It
 * keeps a copy on the host for ordinary elements, made when one of them maps it. */

#pragma once

#include "gst/driver/fence.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_BLOCK_SYSTEM,
  GST_CUDA_OPS_BLOCK_PINNED,
  GST_CUDA_OPS_BLOCK_DEVICE,
} GstCudaOpsBlockKind;

#define GST_CUDA_OPS_N_BLOCK_KINDS (GST_CUDA_OPS_BLOCK_DEVICE + 1)

typedef struct {
  GstCudaOpsBlockKind kind;
  GstCudaOpsDevice *device; /* NULL for system memory */
  GstCudaOpsAddress address; /* for kernels */
  gsize capacity;
  gsize size; /* in use */
  /* What its gaps hold zeros for, or 0: in this use, and when the one before ended. */
  guint zeroed_for, was_zeroed_for;

  /* For the allocator. */
  gint users; /* atomic */
  GList link; /* among the spare blocks */

  /* Memory of the application. */
  gboolean wrapped;
  GDestroyNotify notify;
  gpointer user_data;

  GMutex lock; /* device memory: guards the rest */
  guint8 *host;
  gboolean host_is_pinned;
  gboolean host_is_stale, device_is_stale;
  GstCudaOpsFence *written;
  GSList *readers; /* fences */
} GstCudaOpsBlock;

GstCudaOpsBlock *gst_cuda_ops_block_new (
    GstCudaOpsBlockKind kind, GstCudaOpsDevice *device, gsize capacity, GError **error);
GstCudaOpsBlock *gst_cuda_ops_block_new_wrapped (GstCudaOpsDevice *device,
    GstCudaOpsAddress address, gsize size, gpointer user_data, GDestroyNotify notify);

/* Waits for the work that still uses the memory. */
void gst_cuda_ops_block_free (GstCudaOpsBlock *self);

/* Gives up the contents, for a new use of @size bytes. */
void gst_cuda_ops_block_reuse (GstCudaOpsBlock *self, gsize size);

/* Whether its gaps are still to be zeroed for the use that @key, which is not 0, stands for. From
 * now on they count as such, until someone maps the block for writing. */
gboolean gst_cuda_ops_block_needs_zeroing (GstCudaOpsBlock *self, guint key);

/* Returns the contents on the host, and adds what had to be downloaded to @downloaded. */
guint8 *gst_cuda_ops_block_map (
    GstCudaOpsBlock *self, gboolean write, gsize *downloaded, GError **error);

/* The work that is about to use a memory. */
typedef struct {
  GstCudaOpsDevice *device;
  GstCudaOpsStream stream;
  gboolean write;
  gboolean own_stream; /* of a back end, not of an application */
} GstCudaOpsAccess;

/* Makes later work on the stream wait until it may use device memory. */
gboolean gst_cuda_ops_block_acquire (
    GstCudaOpsBlock *self, const GstCudaOpsAccess *access, GError **error);

/* Notes work that has been queued up to @fence. A reader that holds the memory until its work is
 * done need not call this. */
void gst_cuda_ops_block_release (GstCudaOpsBlock *self, GstCudaOpsFence *fence, gboolean write);

/* Notes a writer that acquired the memory long ago, so that its work may not follow what has been
 * noted since. The next writer waits for all of that. */
void gst_cuda_ops_block_release_late (GstCudaOpsBlock *self, GstCudaOpsFence *fence);

G_END_DECLS
