/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "allocator.h"

#include <string.h>

GST_DEBUG_CATEGORY_STATIC (allocator_debug);
#define GST_CAT_DEFAULT allocator_debug

#define MEMORY_TYPE "CudaOpsMemory"

#define MIN_CAPACITY ((gsize) 4096)
#define FINE_CLASSES_FROM ((gsize) 1 << 20)
#define MIN_SPARE_BYTES ((gsize) 16 << 20)
#define MAX_SPARE_BLOCKS 256
#define MAX_ALIGNMENT 255

typedef struct {
  GstMemory memory;
  GstCudaOpsBlock *block;
  gsize start; /* in the block */
} Memory;

struct _GstCudaOpsAllocator {
  GstAllocator parent;
  GstCudaOpsDevice *device;

  GMutex lock; /* guards the rest */
  GQueue spare; /* blocks, the most recently used first */
  gsize spare_bytes, used_bytes, peak_bytes;
  gboolean closed;
  guint64 downloaded;
};

G_DEFINE_TYPE_WITH_CODE (GstCudaOpsAllocator, gst_cuda_ops_allocator, GST_TYPE_ALLOCATOR,
    GST_DEBUG_CATEGORY_INIT (allocator_debug, "cudaopsallocator", 0, "cudaops memory"))

/* Few classes make reuse likely; above a megabyte they waste at most an eighth. */
static gsize
capacity_for (gsize size)
{
  gsize power = (gsize) 1 << (g_bit_storage (MAX (size, MIN_CAPACITY) - 1) - 1);

  return GST_ROUND_UP_N (MAX (size, MIN_CAPACITY), size > FINE_CLASSES_FROM ? power / 8 : power);
}

static GstCudaOpsBlock *
take_spare (GstCudaOpsAllocator *self, GstCudaOpsBlockKind kind, gsize capacity)
{
  GstCudaOpsBlock *found = NULL;

  g_mutex_lock (&self->lock);
  for (GList *link = self->spare.head; link; link = link->next) {
    GstCudaOpsBlock *block = link->data;

    if (block->kind == kind && block->capacity == capacity) {
      found = block;
      self->spare_bytes -= capacity;
      g_queue_delete_link (&self->spare, link);
      break;
    }
  }
  g_mutex_unlock (&self->lock);
  return found;
}

/* Keeps no more than has ever been in use at once, or with @all nothing. */
static void
trim (GstCudaOpsAllocator *self, gboolean all)
{
  GSList *dropped = NULL;

  g_mutex_lock (&self->lock);
  while (self->spare.length > (all || self->closed ? 0 : MAX_SPARE_BLOCKS) ||
      self->spare_bytes > MAX (self->peak_bytes, MIN_SPARE_BYTES)) {
    GstCudaOpsBlock *block = g_queue_pop_tail (&self->spare);

    self->spare_bytes -= block->capacity;
    dropped = g_slist_prepend (dropped, block);
  }
  g_mutex_unlock (&self->lock);
  g_slist_free_full (dropped, (GDestroyNotify) gst_cuda_ops_block_free);
}

static GstMemory *
memory_new (GstAllocator *allocator, GstCudaOpsBlock *block, gsize start, gsize size)
{
  Memory *self = g_new (Memory, 1);

  gst_memory_init (&self->memory, 0, allocator, NULL, size, 0, 0, size);
  self->block = block;
  self->start = start;
  g_atomic_int_inc (&block->users);
  return &self->memory;
}

GstMemory *
gst_cuda_ops_allocator_wrap (GstCudaOpsAllocator *self, GstCudaOpsBlock *block)
{
  g_mutex_lock (&self->lock);
  self->used_bytes += block->capacity;
  self->peak_bytes = MAX (self->peak_bytes, self->used_bytes);
  g_mutex_unlock (&self->lock);
  return memory_new (GST_ALLOCATOR_CAST (self), block, 0, block->size);
}

GstMemory *
gst_cuda_ops_allocator_alloc (
    GstCudaOpsAllocator *self, GstCudaOpsBlockKind kind, gsize size, GError **error)
{
  gsize capacity = size > G_MAXSSIZE / 2 ? size : capacity_for (size);
  GstCudaOpsBlock *block = take_spare (self, kind, capacity);
  g_autoptr (GError) failure = NULL;

  if (!block)
    block = gst_cuda_ops_block_new (kind, self->device, capacity, &failure);
  if (g_error_matches (failure, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_NO_MEMORY)) {
    trim (self, TRUE);
    block = gst_cuda_ops_block_new (kind, self->device, capacity, NULL);
  }
  if (!block) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return NULL;
  }

  gst_cuda_ops_block_reuse (block, size);
  return gst_cuda_ops_allocator_wrap (self, block);
}

static void
allocator_free (GstAllocator *allocator, GstMemory *memory)
{
  GstCudaOpsAllocator *self = (GstCudaOpsAllocator *) allocator;
  GstCudaOpsBlock *block = ((Memory *) memory)->block;
  gboolean wrapped = block->wrapped;

  g_free (memory);
  if (!g_atomic_int_dec_and_test (&block->users))
    return;

  g_mutex_lock (&self->lock);
  self->used_bytes -= block->capacity;
  if (!wrapped) {
    g_queue_push_head (&self->spare, block);
    self->spare_bytes += block->capacity;
  }
  g_mutex_unlock (&self->lock);

  if (wrapped)
    gst_cuda_ops_block_free (block);
  trim (self, FALSE);
}

GstCudaOpsBlockKind
gst_cuda_ops_allocator_host_kind (GstCudaOpsAllocator *self)
{
  return self->device && gst_cuda_ops_device_pins_memory (self->device) ? GST_CUDA_OPS_BLOCK_PINNED
                                                                        : GST_CUDA_OPS_BLOCK_SYSTEM;
}

/* Where pinning fails or does not pay, upstream gets ordinary memory, which is staged. */
static GstMemory *
allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstCudaOpsAllocator *self = (GstCudaOpsAllocator *) allocator;
  GstMemory *memory = NULL;
  guint8 *data;

  if (size >= GST_CUDA_OPS_MIN_PINNED_BYTES && params->align <= MAX_ALIGNMENT) {
    memory = gst_cuda_ops_allocator_alloc (self, gst_cuda_ops_allocator_host_kind (self),
        params->prefix + size + params->padding, NULL);
  }
  if (!memory)
    return gst_allocator_alloc (NULL, size, params);

  GST_MINI_OBJECT_FLAG_SET (memory, params->flags);
  memory->align = params->align;
  memory->offset = params->prefix;
  memory->size = size;

  data = ((Memory *) memory)->block->host;
  memset (data, 0, params->prefix);
  memset (data + params->prefix + size, 0, params->padding);
  return memory;
}

static gpointer
memory_map (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  GstCudaOpsAllocator *self = (GstCudaOpsAllocator *) memory->allocator;
  Memory *ours = (Memory *) memory;
  g_autoptr (GError) error = NULL;
  gsize downloaded = 0;
  guint8 *data =
      gst_cuda_ops_block_map (ours->block, (flags & GST_MAP_WRITE) != 0, &downloaded, &error);

  if (!data) {
    GST_ERROR_OBJECT (self, "Cannot download device memory: %s", error->message);
    return NULL;
  }
  if (downloaded > 0) {
    g_mutex_lock (&self->lock);
    self->downloaded += downloaded;
    g_mutex_unlock (&self->lock);
  }
  return data + ours->start;
}

static void
memory_unmap (GstMemory *memory)
{
}

static GstMemory *
memory_share (GstMemory *memory, gssize offset, gssize size)
{
  Memory *shared = g_new (Memory, 1);
  GstMemory *parent = memory->parent ? memory->parent : memory;

  gst_memory_init (&shared->memory,
      GST_MINI_OBJECT_FLAGS (parent) | GST_MINI_OBJECT_FLAG_LOCK_READONLY, memory->allocator,
      parent, memory->maxsize, memory->align, memory->offset + offset,
      size < 0 ? memory->size - offset : (gsize) size);
  shared->block = ((Memory *) memory)->block;
  shared->start = ((Memory *) memory)->start;
  g_atomic_int_inc (&shared->block->users);
  return &shared->memory;
}

static gboolean
memory_is_span (GstMemory *first, GstMemory *second, gsize *offset)
{
  if (offset)
    *offset = first->offset - first->parent->offset;
  return first->offset + first->size == second->offset;
}

GstCudaOpsBlock *
gst_cuda_ops_memory_block (GstMemory *memory, gsize *offset)
{
  if (!memory->allocator || memory->allocator->mem_map != memory_map)
    return NULL;
  if (offset)
    *offset = ((Memory *) memory)->start + memory->offset;
  return ((Memory *) memory)->block;
}

GstMemory *
gst_cuda_ops_memory_slice (GstMemory *memory, gsize offset, gsize size)
{
  Memory *whole = (Memory *) memory;

  if (whole->block->kind == GST_CUDA_OPS_BLOCK_DEVICE)
    return gst_memory_share (memory, (gssize) offset, (gssize) size);
  return memory_new (memory->allocator, whole->block, whole->start + memory->offset + offset, size);
}

guint64
gst_cuda_ops_allocator_downloaded (GstCudaOpsAllocator *self)
{
  guint64 downloaded;

  g_mutex_lock (&self->lock);
  downloaded = self->downloaded;
  g_mutex_unlock (&self->lock);
  return downloaded;
}

void
gst_cuda_ops_allocator_close (GstCudaOpsAllocator *self)
{
  g_mutex_lock (&self->lock);
  self->closed = TRUE;
  g_mutex_unlock (&self->lock);
  trim (self, TRUE);
}

GstCudaOpsAllocator *
gst_cuda_ops_allocator_new (GstCudaOpsDevice *device)
{
  GstCudaOpsAllocator *self =
      gst_object_ref_sink (g_object_new (GST_TYPE_CUDA_OPS_ALLOCATOR, NULL));

  self->device = device ? gst_cuda_ops_device_ref (device) : NULL;
  return self;
}

static void
gst_cuda_ops_allocator_finalize (GObject *object)
{
  GstCudaOpsAllocator *self = GST_CUDA_OPS_ALLOCATOR (object);

  trim (self, TRUE);
  g_clear_pointer (&self->device, gst_cuda_ops_device_unref);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (gst_cuda_ops_allocator_parent_class)->finalize (object);
}

static void
gst_cuda_ops_allocator_class_init (GstCudaOpsAllocatorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_ops_allocator_finalize;
  GST_ALLOCATOR_CLASS (klass)->alloc = allocator_alloc;
  GST_ALLOCATOR_CLASS (klass)->free = allocator_free;
}

static void
gst_cuda_ops_allocator_init (GstCudaOpsAllocator *self)
{
  GstAllocator *allocator = GST_ALLOCATOR_CAST (self);

  allocator->mem_type = MEMORY_TYPE;
  allocator->mem_map = memory_map;
  allocator->mem_unmap = memory_unmap;
  allocator->mem_share = memory_share;
  allocator->mem_is_span = memory_is_span;
  g_mutex_init (&self->lock);
}
