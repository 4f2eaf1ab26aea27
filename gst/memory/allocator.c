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

/* A stream of fixed formats needs no more classes of one kind of memory than this. */
#define MAX_STEADY_CLASSES 4
/* Where sizes vary, a block may be this many times as large as the one that would be made. */
#define MAX_OVERSIZE 8

/* A failure to pin is slow and empties the spare blocks, so it is not risked for every buffer. */
#define PIN_RETRY_INTERVAL G_TIME_SPAN_SECOND

/* The capacities that have been asked for, until there are too many. */
typedef struct {
  gsize seen[MAX_STEADY_CLASSES];
  gboolean vary;
} Classes;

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
  Classes classes[GST_CUDA_OPS_N_BLOCK_KINDS];
  gint64 pin_again_at;
  gboolean closed;
  guint64 downloaded;
};

G_DEFINE_TYPE_WITH_CODE (GstCudaOpsAllocator, gst_cuda_ops_allocator, GST_TYPE_ALLOCATOR,
    GST_DEBUG_CATEGORY_INIT (allocator_debug, "cudaopsallocator", 0, "cudaops memory"))

static gsize
power_of_two_for (gsize size)
{
  return (gsize) 1 << g_bit_storage (MAX (size, MIN_CAPACITY) - 1);
}

/* Few classes make reuse likely; above a megabyte they waste at most an eighth. */
static gsize
class_for (gsize size)
{
  gsize power = power_of_two_for (size);

  return size > FINE_CLASSES_FROM ? GST_ROUND_UP_N (size, power / 16) : power;
}

static void
classes_note (Classes *self, gsize capacity)
{
  for (guint i = 0; i < MAX_STEADY_CLASSES; i++) {
    if (!self->seen[i])
      self->seen[i] = capacity;
    if (self->seen[i] == capacity)
      return;
  }
  self->vary = TRUE;
}

/* With the lock held. */
static void
count_in_use (GstCudaOpsAllocator *self, const GstCudaOpsBlock *block)
{
  self->used_bytes += block->capacity;
  self->peak_bytes = MAX (self->peak_bytes, self->used_bytes);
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

/* Uses the smallest spare block that suits @size, if any. Sets @capacity to that of a new one. */
static GstMemory *
take_spare (GstCudaOpsAllocator *self, GstCudaOpsBlockKind kind, gsize size, gsize *capacity)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gsize least = class_for (size), most = least;
  GstCudaOpsBlock *best = NULL;

  *capacity = least;
  classes_note (&self->classes[kind], least);
  if (self->classes[kind].vary) {
    *capacity = power_of_two_for (size);
    most = *capacity * MAX_OVERSIZE;
  }

  for (GList *link = self->spare.head; link && most >= least; link = link->next) {
    GstCudaOpsBlock *block = link->data;

    if (block->kind == kind && block->capacity >= least && block->capacity <= most) {
      best = block;
      most = block->capacity - 1;
    }
  }
  if (!best)
    return NULL;

  self->spare_bytes -= best->capacity;
  g_queue_unlink (&self->spare, &best->link);
  count_in_use (self, best);
  gst_cuda_ops_block_reuse (best, size);
  return memory_new (GST_ALLOCATOR_CAST (self), best, 0, size);
}

/* Keeps no more than has ever been in use at once, or with @all nothing. */
static void
trim_and_unlock (GstCudaOpsAllocator *self, gboolean all)
{
  GSList *dropped = NULL;

  while (self->spare.length > (all || self->closed ? 0 : MAX_SPARE_BLOCKS) ||
      self->spare_bytes > MAX (self->peak_bytes, MIN_SPARE_BYTES)) {
    GstCudaOpsBlock *block = g_queue_pop_tail_link (&self->spare)->data;

    self->spare_bytes -= block->capacity;
    dropped = g_slist_prepend (dropped, block);
  }
  g_mutex_unlock (&self->lock);
  g_slist_free_full (dropped, (GDestroyNotify) gst_cuda_ops_block_free);
}

static void
drop_spares (GstCudaOpsAllocator *self)
{
  g_mutex_lock (&self->lock);
  trim_and_unlock (self, TRUE);
}

GstMemory *
gst_cuda_ops_allocator_wrap (GstCudaOpsAllocator *self, GstCudaOpsBlock *block)
{
  g_mutex_lock (&self->lock);
  count_in_use (self, block);
  g_mutex_unlock (&self->lock);
  return memory_new (GST_ALLOCATOR_CAST (self), block, 0, block->size);
}

static gboolean
is_out_of_memory (const GError *error)
{
  return g_error_matches (error, GST_CUDA_OPS_DRIVER_ERROR, GST_CUDA_OPS_DRIVER_ERROR_NO_MEMORY);
}

GstMemory *
gst_cuda_ops_allocator_alloc (
    GstCudaOpsAllocator *self, GstCudaOpsBlockKind kind, gsize size, GError **error)
{
  gboolean absurd = size > G_MAXSSIZE / (2 * MAX_OVERSIZE);
  gsize capacity = size;
  GstMemory *spare = absurd ? NULL : take_spare (self, kind, size, &capacity);
  g_autoptr (GError) failure = NULL;
  GstCudaOpsBlock *block;

  if (spare)
    return spare;

  block = gst_cuda_ops_block_new (kind, self->device, capacity, &failure);
  if (is_out_of_memory (failure)) {
    drop_spares (self);
    block = gst_cuda_ops_block_new (kind, self->device, absurd ? size : class_for (size), NULL);
  }
  if (!block) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return NULL;
  }
  gst_cuda_ops_block_reuse (block, size);
  return gst_cuda_ops_allocator_wrap (self, block);
}

static gboolean
may_pin (GstCudaOpsAllocator *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return !self->pin_again_at || g_get_monotonic_time () >= self->pin_again_at;
}

static GstMemory *
alloc_pinned (GstCudaOpsAllocator *self, gsize size, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GstMemory *memory;
  gsize capacity;

  if (!may_pin (self))
    return take_spare (self, GST_CUDA_OPS_BLOCK_PINNED, size, &capacity);

  memory = gst_cuda_ops_allocator_alloc (self, GST_CUDA_OPS_BLOCK_PINNED, size, &failure);
  if (is_out_of_memory (failure)) {
    GST_WARNING_OBJECT (self, "Cannot pin %" G_GSIZE_FORMAT " bytes; going on by copies", size);
    g_mutex_lock (&self->lock);
    self->pin_again_at = g_get_monotonic_time () + PIN_RETRY_INTERVAL;
    g_mutex_unlock (&self->lock);
  } else if (failure) {
    g_propagate_error (error, g_steal_pointer (&failure));
  }
  return memory;
}

GstMemory *
gst_cuda_ops_allocator_alloc_host (
    GstCudaOpsAllocator *self, GstCudaOpsBlockKind fallback, gsize size, GError **error)
{
  GError *failure = NULL;
  GstMemory *memory;

  if (!self->device || !gst_cuda_ops_device_pins_memory (self->device))
    return gst_cuda_ops_allocator_alloc (self, GST_CUDA_OPS_BLOCK_SYSTEM, size, error);

  memory = alloc_pinned (self, size, &failure);
  if (failure)
    g_propagate_error (error, failure);
  return memory || failure ? memory : gst_cuda_ops_allocator_alloc (self, fallback, size, error);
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
    block->link.data = block;
    g_queue_push_head_link (&self->spare, &block->link);
    self->spare_bytes += block->capacity;
  }
  trim_and_unlock (self, FALSE);

  if (wrapped)
    gst_cuda_ops_block_free (block);
}

/* Where pinning fails or does not pay, upstream gets ordinary memory, which is staged. */
static GstMemory *
allocator_alloc (GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
  GstCudaOpsAllocator *self = (GstCudaOpsAllocator *) allocator;
  GstMemory *memory = NULL;
  guint8 *data;

  if (size >= GST_CUDA_OPS_MIN_PINNED_BYTES && params->align <= MAX_ALIGNMENT) {
    memory = gst_cuda_ops_allocator_alloc_host (
        self, GST_CUDA_OPS_BLOCK_SYSTEM, params->prefix + size + params->padding, NULL);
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
  trim_and_unlock (self, TRUE);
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

  drop_spares (self);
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
