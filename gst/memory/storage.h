/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the samples of a frame lie while a job runs, by batch item and plane. */

#pragma once

#include "allocator.h"
#include "frame.h"
#include "planes.h"

G_BEGIN_DECLS

/* All zeros is cleared. It may be moved. */
typedef struct GstCudaOpsStorage {
  guint n_items;
  gboolean on_host; /* a kernel reaches some of it across the link */

  /*< private >*/
  GstCudaOpsItem item;
  GstMapInfo map; /* holds a reference to its memory */
  GstMemory *to_flush; /* that the CPU writes; its frame keeps it */
  struct GstCudaOpsStorage *batch; /* @n_items of them, in place of the above */
} GstCudaOpsStorage;

/* Makes room for the items of @frame. gst_cuda_ops_storage_part() is then where each belongs. */
void gst_cuda_ops_storage_init (GstCudaOpsStorage *self, const GstCudaOpsFrame *frame);
void gst_cuda_ops_storage_clear (GstCudaOpsStorage *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsStorage, gst_cuda_ops_storage_clear)

/* Builds up a batch of at most @room items in a storage that was cleared. To start another with the
 * same room, set @n_items to 0. */
void gst_cuda_ops_storage_append (GstCudaOpsStorage *self, const GstCudaOpsItem *item, guint room);

static inline GstCudaOpsStorage *
gst_cuda_ops_storage_part (GstCudaOpsStorage *self, guint index)
{
  return self->batch ? &self->batch[index] : self;
}

/* A storage of one item answers every @index. */
static inline const GstCudaOpsItem *
gst_cuda_ops_storage_item (const GstCudaOpsStorage *self, guint index)
{
  return self->batch ? &self->batch[index].item : &self->item;
}

/* Gives the CPU access to @frame until @self is cleared, and leaves @self cleared if it fails.
 * A frame that is only read may be scattered, and is then gathered in memory of @for_gathering. */
gboolean gst_cuda_ops_storage_map (GstCudaOpsStorage *self, const GstCudaOpsFrame *frame,
    GstMapFlags flags, GstCudaOpsAllocator *for_gathering, GError **error);

/* Makes @frame, which will be used many times, one piece of memory that the CPU may keep. */
gboolean gst_cuda_ops_storage_keep_frame (
    GstCudaOpsFrame *frame, GstCudaOpsAllocator *allocator, GError **error);

G_END_DECLS
