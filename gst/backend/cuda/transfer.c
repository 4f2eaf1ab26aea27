/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "transfer.h"

#include "gst/driver/trace.h"
#include "gst/memory/domain.h"

/* For a piece this large, a copy engine is quicker than the CPU. */
#define MIN_ENGINE_COPY_BYTES ((gsize) 256 * 1024)

static GstCudaOpsReach
reach_of (const GstCudaOpsTransfer *self, GstMemory *memory)
{
  return gst_cuda_ops_domain_of (memory)->reach (memory, self->backend->device);
}

static GstMemory *
alloc_held (const GstCudaOpsTransfer *self, GstCudaOpsBlockKind kind, gsize size, GError **error)
{
  GstMemory *memory = gst_cuda_ops_allocator_alloc (self->backend->allocator, kind, size, error);

  if (memory)
    gst_cuda_ops_task_hold (self->task, memory);
  return memory;
}

/* The address of @memory itself. For memory that is reached by mapping, that is the CPU's. */
static gboolean
locate (const GstCudaOpsTransfer *self, GstMemory *memory, gboolean write,
    GstCudaOpsAddress *address, GError **error)
{
  const GstCudaOpsDomain *domain = gst_cuda_ops_domain_of (memory);
  GstCudaOpsAccess access = { self->backend->device, self->stream, write, .own_stream = TRUE };
  const GstCudaOpsBlock *block;
  GstMapInfo map;
  gsize offset;

  if (domain->reach (memory, access.device) != GST_CUDA_OPS_REACH_MAPPED)
    return domain->acquire (memory, &access, address, error);

  /* Our own host memory needs no map. */
  block = gst_cuda_ops_memory_block (memory, &offset);
  if (block) {
    *address = (guintptr) block->host + offset;
    return TRUE;
  }

  if (!gst_cuda_ops_map_memory (memory, &map, GST_MAP_READ, error))
    return FALSE;
  if (!self->task->maps)
    self->task->maps = g_array_new (FALSE, FALSE, sizeof map);
  g_array_append_val (self->task->maps, map);
  *address = (guintptr) map.data;
  return TRUE;
}

static gboolean
locate_piece (const GstCudaOpsTransfer *self, const GstCudaOpsPiece *piece,
    GstCudaOpsAddress *address, GError **error)
{
  gst_cuda_ops_task_hold (self->task, gst_buffer_ref (piece->buffer));
  if (!locate (self, piece->memory, FALSE, address, error))
    return FALSE;
  *address += piece->offset;
  return TRUE;
}

/* Makes @run the piece at @index, joined with those that follow it in the same device memory.
 * They are shares of one memory, which the first keeps alive and unwritable. Returns their count.
 */
static guint
find_run (const GstCudaOpsRegion *region, guint index, GstCudaOpsPiece *run)
{
  const GstCudaOpsBlock *block;
  gsize start, next;
  guint end = index + 1;

  *run = region->pieces[index];
  block =
      run->memory && run->memory->parent ? gst_cuda_ops_memory_block (run->memory, &start) : NULL;
  if (!block || block->kind != GST_CUDA_OPS_BLOCK_DEVICE)
    return 1;

  for (; end < region->n_pieces; end++) {
    const GstCudaOpsPiece *piece = &region->pieces[end];

    if (!piece->memory || gst_cuda_ops_memory_block (piece->memory, &next) != block ||
        next + piece->offset != start + run->offset + run->size)
      break;
    run->size += piece->size;
  }
  return end - index;
}

/* Copies @region with the CPU into the best host memory. Its buffers are then free to go. */
static GstCudaOpsBlock *
stage (const GstCudaOpsTransfer *self, const GstCudaOpsRegion *region, GError **error)
{
  GstMemory *memory = gst_cuda_ops_allocator_alloc_host (
      self->backend->allocator, GST_CUDA_OPS_BLOCK_SYSTEM, region->size, error);
  GstCudaOpsBlock *block;
  gboolean ok;

  if (!memory)
    return NULL;

  gst_cuda_ops_task_hold (self->task, memory);
  block = gst_cuda_ops_memory_block (memory, NULL);
  gst_cuda_ops_trace_begin ("cudaops stage");
  ok = gst_cuda_ops_region_copy (region, block->host, error);
  gst_cuda_ops_trace_end ();
  self->backend->stats.bytes_staged += region->size;
  return ok ? block : NULL;
}

static gboolean
copy_from_host (const GstCudaOpsTransfer *self, GstCudaOpsAddress to, const guint8 *from,
    gsize size, GError **error)
{
  self->backend->stats.bytes_uploaded += size;
  return GST_CUDA_OPS_CALL (
      self->backend->device, error, cuMemcpyHtoDAsync_v2, to, from, size, self->stream);
}

static gboolean
copy_piece (const GstCudaOpsTransfer *self, GstCudaOpsAddress to, const GstCudaOpsPiece *piece,
    GError **error)
{
  GstCudaOpsDevice *device = self->backend->device;
  const GstCudaOpsBlock *block;
  GstCudaOpsAddress from;

  if (!piece->memory)
    return GST_CUDA_OPS_CALL (device, error, cuMemsetD8Async, to, 0, piece->size, self->stream);
  if (!locate_piece (self, piece, &from, error))
    return FALSE;

  block = gst_cuda_ops_memory_block (piece->memory, NULL);
  switch (reach_of (self, piece->memory)) {
    case GST_CUDA_OPS_REACH_MAPPED:
      /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
      return copy_from_host (self, to, (const guint8 *) (guintptr) from, piece->size, error);
    case GST_CUDA_OPS_REACH_HOST:
      return copy_from_host (self, to, block->host + (from - block->address), piece->size, error);
    case GST_CUDA_OPS_REACH_PEER:
      return GST_CUDA_OPS_CALL (device, error, cuMemcpyPeerAsync, to, device->context, from,
          block->device->context, piece->size, self->stream);
    default:
      return gst_cuda_ops_copier_add (
          self->copier, (GstCudaOpsCopy){ to, from, piece->size }, error);
  }
}

/* Whether the CPU should gather @region, rather than a copy engine piece by piece. */
static gboolean
wants_staging (const GstCudaOpsTransfer *self, const GstCudaOpsRegion *region)
{
  gboolean small = region->n_pieces > 1 && region->size / region->n_pieces < MIN_ENGINE_COPY_BYTES;
  gboolean pageable = FALSE;

  for (guint i = 0; i < region->n_pieces; i++) {
    GstMemory *memory = region->pieces[i].memory;
    GstCudaOpsReach reach = reach_of (self, memory);

    if (reach >= GST_CUDA_OPS_REACH_DEVICE)
      return FALSE;
    pageable |= memory && reach == GST_CUDA_OPS_REACH_MAPPED;
  }
  return small || (pageable && gst_cuda_ops_device_pins_memory (self->backend->device));
}

/* Queues a copy of @region into new device memory, which the task holds. */
static GstMemory *
upload (const GstCudaOpsTransfer *self, const GstCudaOpsRegion *region, GstCudaOpsAddress *address,
    GError **error)
{
  GstMemory *memory = alloc_held (self, GST_CUDA_OPS_BLOCK_DEVICE, region->size, error);
  GstCudaOpsPiece run;
  gsize done = 0;

  if (!memory || !locate (self, memory, TRUE, address, error))
    return NULL;

  if (wants_staging (self, region)) {
    const GstCudaOpsBlock *staged = stage (self, region, error);

    return staged && copy_from_host (self, *address, staged->host, region->size, error) ? memory
                                                                                        : NULL;
  }
  for (guint i = 0; i < region->n_pieces; done += run.size) {
    i += find_run (region, i, &run);
    if (!copy_piece (self, *address + done, &run, error)) {
      gst_cuda_ops_copier_flush (self->copier, NULL);
      return NULL;
    }
  }
  return gst_cuda_ops_copier_flush (self->copier, error) ? memory : NULL;
}

static gboolean
is_on_device (const GstCudaOpsTransfer *self, const GstCudaOpsRegion *region)
{
  GstCudaOpsPiece run;

  return reach_of (self, region->pieces[0].memory) == GST_CUDA_OPS_REACH_DEVICE &&
      find_run (region, 0, &run) == region->n_pieces;
}

/* A kernel that reads host memory in place runs at the speed of the link, with no copy to wait
 * for. Memory that is mapped from a device of another kind may be no ordinary page. */
static gboolean
reads_in_place (const GstCudaOpsTransfer *self, const GstCudaOpsRegion *region)
{
  GstMemory *memory = region->pieces[0].memory;

  if (region->n_pieces > 1 || !memory)
    return FALSE;
  if (reach_of (self, memory) != GST_CUDA_OPS_REACH_MAPPED)
    return reach_of (self, memory) == GST_CUDA_OPS_REACH_HOST;
  return self->backend->device->policy == GST_CUDA_OPS_POLICY_SYSTEM &&
      (gst_cuda_ops_memory_block (memory, NULL) ||
          gst_memory_is_type (memory, GST_ALLOCATOR_SYSMEM));
}

/* Gives an address at which the stream can read @region in one piece. */
static gboolean
read_region (const GstCudaOpsTransfer *self, const GstCudaOpsRegion *region,
    GstCudaOpsAddress *address, gboolean *on_host, GError **error)
{
  const GstCudaOpsBlock *staged;

  *on_host = FALSE;

  if (is_on_device (self, region))
    return locate_piece (self, &region->pieces[0], address, error);

  if (reads_in_place (self, region)) {
    *on_host = TRUE;
    self->backend->stats.bytes_uploaded += region->size;
    return locate_piece (self, &region->pieces[0], address, error);
  }
  if (self->backend->device->policy == GST_CUDA_OPS_POLICY_COPY || !wants_staging (self, region))
    return upload (self, region, address, error) != NULL;

  staged = stage (self, region, error);
  if (!staged)
    return FALSE;

  /* Pinned memory has run out. */
  if (staged->kind == GST_CUDA_OPS_BLOCK_SYSTEM &&
      self->backend->device->policy != GST_CUDA_OPS_POLICY_SYSTEM) {
    GstMemory *memory = alloc_held (self, GST_CUDA_OPS_BLOCK_DEVICE, region->size, error);

    return memory && locate (self, memory, TRUE, address, error) &&
        copy_from_host (self, *address, staged->host, region->size, error);
  }
  self->backend->stats.bytes_uploaded += region->size;
  *on_host = TRUE;
  *address = staged->kind == GST_CUDA_OPS_BLOCK_PINNED ? staged->address : (guintptr) staged->host;
  return TRUE;
}

/* Memory with planes of its own. */

static gboolean
is_in_place (GstCudaOpsReach reach)
{
  return reach == GST_CUDA_OPS_REACH_HOST || reach == GST_CUDA_OPS_REACH_DEVICE;
}

static gboolean
has_planes (const GstCudaOpsFrame *item)
{
  return gst_cuda_ops_domain_of (gst_cuda_ops_frame_memory (item))->open != NULL;
}

static gboolean
open_planes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, gboolean write,
    GstCudaOpsPlanes *planes, GError **error)
{
  GstMemory *memory = gst_cuda_ops_frame_memory (item);

  gst_cuda_ops_task_hold (self->task, gst_memory_ref (memory));
  return gst_cuda_ops_domain_of (memory)->open (
      memory, self->backend->device, write, planes, error);
}

/* New device memory for @item, which the task holds, and its @planes. */
static GstMemory *
alloc_planes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, GstCudaOpsPlanes *planes,
    GError **error)
{
  GstMemory *memory = alloc_held (self, GST_CUDA_OPS_BLOCK_DEVICE, item->layout.size, error);
  GstCudaOpsAddress address;

  if (!memory || !locate (self, memory, TRUE, &address, error))
    return NULL;
  *planes = (GstCudaOpsPlanes){ GST_CUDA_OPS_REACH_DEVICE,
    gst_cuda_ops_item_at (&item->layout, address) };
  return memory;
}

/* Queues a copy of @planes into new device memory, and makes them those of the copy. */
static GstMemory *
copy_planes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, GstCudaOpsPlanes *planes,
    GError **error)
{
  GstCudaOpsPlanes from = *planes;
  GstMemory *memory = alloc_planes (self, item, planes, error);

  return memory &&
          gst_cuda_ops_planes_copy (
              &item->layout, planes, &from, self->backend->device, self->stream, error)
      ? memory
      : NULL;
}

static void
count_crossing (guint64 *bytes, const GstCudaOpsFrame *item, const GstCudaOpsPlanes *planes)
{
  if (planes->reach <= GST_CUDA_OPS_REACH_HOST)
    *bytes += item->layout.size;
}

static gboolean
read_planes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, GstCudaOpsPlanes *planes,
    GError **error)
{
  if (!open_planes (self, item, FALSE, planes, error))
    return FALSE;
  count_crossing (&self->backend->stats.bytes_uploaded, item, planes);
  return is_in_place (planes->reach) || copy_planes (self, item, planes, error);
}

static gboolean
write_planes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, GstCudaOpsPlanes *planes,
    GError **error)
{
  if (!open_planes (self, item, TRUE, planes, error))
    return FALSE;
  count_crossing (&self->backend->stats.bytes_downloaded, item, planes);
  return is_in_place (planes->reach) || alloc_planes (self, item, planes, error);
}

/* Frames, item by item. */

static gboolean
read_bytes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, GstCudaOpsPlanes *planes,
    GError **error)
{
  GstCudaOpsAddress address;
  gboolean on_host;

  if (!read_region (self, &item->region, &address, &on_host, error))
    return FALSE;
  planes->reach = on_host ? GST_CUDA_OPS_REACH_HOST : GST_CUDA_OPS_REACH_DEVICE;
  planes->item = gst_cuda_ops_item_at (&item->layout, address);
  return TRUE;
}

static gboolean
write_bytes (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item, GstCudaOpsPlanes *planes,
    GError **error)
{
  GstMemory *memory = gst_cuda_ops_frame_memory (item);
  GstCudaOpsAddress address;

  g_return_val_if_fail (memory != NULL, FALSE);

  if (item != self->fenced)
    gst_cuda_ops_task_hold (self->task, gst_memory_ref (memory));
  if (!locate (self, memory, TRUE, &address, error))
    return FALSE;
  planes->reach = reach_of (self, memory);
  planes->item = gst_cuda_ops_item_at (&item->layout, address + item->region.pieces[0].offset);
  return TRUE;
}

typedef gboolean (*Locator) (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *item,
    GstCudaOpsPlanes *planes, GError **error);

static gboolean
locate_frame (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *frame, Locator for_bytes,
    Locator for_planes, GstCudaOpsStorage *storage, GError **error)
{
  gst_cuda_ops_storage_init (storage, frame);
  for (guint i = 0; i < storage->n_items; i++) {
    const GstCudaOpsFrame *item = gst_cuda_ops_frame_item (frame, i);
    GstCudaOpsPlanes planes;

    if (!(has_planes (item) ? for_planes : for_bytes) (self, item, &planes, error))
      return FALSE;
    planes.item.number = item->number;
    gst_cuda_ops_storage_part (storage, i)->item = planes.item;
    storage->on_host |= planes.reach != GST_CUDA_OPS_REACH_DEVICE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_transfer_read_frame (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *frame,
    GstCudaOpsStorage *storage, GError **error)
{
  return locate_frame (self, frame, read_bytes, read_planes, storage, error);
}

gboolean
gst_cuda_ops_transfer_write_frame (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *frame,
    GstCudaOpsStorage *storage, GError **error)
{
  return locate_frame (self, frame, write_bytes, write_planes, storage, error);
}

gboolean
gst_cuda_ops_transfer_write_back (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *frame,
    const GstCudaOpsStorage *storage, GError **error)
{
  for (guint i = 0; i < storage->n_items; i++) {
    const GstCudaOpsFrame *item = gst_cuda_ops_frame_item (frame, i);
    GstCudaOpsPlanes to,
        from = { GST_CUDA_OPS_REACH_DEVICE, *gst_cuda_ops_storage_item (storage, i) };

    if (!has_planes (item))
      continue;
    if (!open_planes (self, item, TRUE, &to, error) ||
        (!is_in_place (to.reach) &&
            !gst_cuda_ops_planes_copy (
                &item->layout, &to, &from, self->backend->device, self->stream, error)))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_transfer_written_frame (const GstCudaOpsTransfer *self, const GstCudaOpsFrame *frame,
    GstCudaOpsFence *fence, GError **error)
{
  for (guint i = 0; i < gst_cuda_ops_frame_n_items (frame); i++) {
    GstMemory *memory = gst_cuda_ops_frame_memory (gst_cuda_ops_frame_item (frame, i));
    const GstCudaOpsDomain *domain = gst_cuda_ops_domain_of (memory);

    if (domain->written && !domain->written (memory, self->backend->device, fence, error))
      return FALSE;
  }
  return TRUE;
}

/* Only this stream ever sees a copy, so it needs no fence. */
static gboolean
keep_item (const GstCudaOpsTransfer *self, GstCudaOpsFrame *item, GError **error)
{
  GstCudaOpsAddress address;
  GstCudaOpsPlanes planes;
  GstMemory *copy;

  if (!has_planes (item)) {
    if (is_on_device (self, &item->region))
      return TRUE;
    copy = upload (self, &item->region, &address, error);
  } else {
    if (!open_planes (self, item, FALSE, &planes, error))
      return FALSE;
    if (planes.reach == GST_CUDA_OPS_REACH_DEVICE && !item->outlives_batch)
      return TRUE;
    count_crossing (&self->backend->stats.bytes_uploaded, item, &planes);
    copy = copy_planes (self, item, &planes, error);
  }

  if (copy)
    gst_cuda_ops_region_set (&item->region, gst_memory_ref (copy));
  return copy != NULL;
}

gboolean
gst_cuda_ops_transfer_keep_frame (
    const GstCudaOpsTransfer *self, GstCudaOpsFrame *frame, GError **error)
{
  for (guint i = 0; i < gst_cuda_ops_frame_n_items (frame); i++) {
    if (!keep_item (self, gst_cuda_ops_frame_item (frame, i), error))
      return FALSE;
  }
  return TRUE;
}
