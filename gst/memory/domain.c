/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "domain.h"

#include "gst/format/nvmm-caps.h"
#include "interop.h"
#include "nvmm/import.h"
#include "nvmm/pool.h"
#include "nvmm/surface.h"

#define CUDA_MEMORY_TYPE "gst.cuda.memory"

/* Device memory is used up so much faster that it needs a deeper queue. */
#define DEVICE_BYTES_PER_WEIGHT 16

static gboolean
is_block (GstMemory *memory, GstCudaOpsBlockKind kind)
{
  const GstCudaOpsBlock *block = gst_cuda_ops_memory_block (memory, NULL);

  return block && block->kind == kind;
}

static GstCudaOpsReach
system_reach (GstMemory *memory, const GstCudaOpsDevice *device)
{
  return GST_CUDA_OPS_REACH_MAPPED;
}

static gboolean
pinned_owns (GstMemory *memory)
{
  return is_block (memory, GST_CUDA_OPS_BLOCK_PINNED);
}

static GstCudaOpsReach
pinned_reach (GstMemory *memory, const GstCudaOpsDevice *device)
{
  return gst_cuda_ops_memory_block (memory, NULL)->device == device ? GST_CUDA_OPS_REACH_HOST
                                                                    : GST_CUDA_OPS_REACH_MAPPED;
}

static gboolean
pinned_acquire (
    GstMemory *memory, const GstCudaOpsAccess *access, GstCudaOpsAddress *address, GError **error)
{
  gsize offset;
  const GstCudaOpsBlock *block = gst_cuda_ops_memory_block (memory, &offset);

  *address = block->address + offset;
  return TRUE;
}

static gboolean
device_owns (GstMemory *memory)
{
  return is_block (memory, GST_CUDA_OPS_BLOCK_DEVICE);
}

static GstCudaOpsReach
device_reach (GstMemory *memory, const GstCudaOpsDevice *device)
{
  return gst_cuda_ops_memory_block (memory, NULL)->device == device ? GST_CUDA_OPS_REACH_DEVICE
                                                                    : GST_CUDA_OPS_REACH_PEER;
}

static gboolean
device_acquire (
    GstMemory *memory, const GstCudaOpsAccess *access, GstCudaOpsAddress *address, GError **error)
{
  gsize offset;
  GstCudaOpsBlock *block = gst_cuda_ops_memory_block (memory, &offset);

  *address = block->address + offset;
  return gst_cuda_ops_block_acquire (block, access, error);
}

static gboolean
device_written (GstMemory *memory, GstCudaOpsDevice *device, GstCudaOpsFence *fence, GError **error)
{
  gst_cuda_ops_block_release (gst_cuda_ops_memory_block (memory, NULL), fence, TRUE);
  return TRUE;
}

static gboolean
cuda_memory_owns (GstMemory *memory)
{
  return memory->allocator && gst_memory_is_type (memory, CUDA_MEMORY_TYPE);
}

static GstCudaOpsReach
cuda_memory_reach (GstMemory *memory, const GstCudaOpsDevice *device)
{
  return gst_cuda_ops_interop_owns (memory, device) ? GST_CUDA_OPS_REACH_DEVICE
                                                    : GST_CUDA_OPS_REACH_MAPPED;
}

static gboolean
cuda_memory_acquire (
    GstMemory *memory, const GstCudaOpsAccess *access, GstCudaOpsAddress *address, GError **error)
{
  return gst_cuda_ops_interop_acquire (
      memory, access->device, access->stream, access->write, address, error);
}

static GstCaps *
cuda_memory_result_caps (const GstCudaOpsOutputFormat *result, const GstCaps *input,
    GstContext *shared, GstCudaOpsLayout *layout, GError **error)
{
  GstCaps *caps = shared ? gst_caps_copy (result->caps) : NULL;

  if (caps)
    gst_caps_set_features (
        caps, 0, gst_caps_features_from_string (GST_CUDA_OPS_FEATURE_CUDA_MEMORY));
  return caps;
}

static GstCaps *
nvmm_result_caps (const GstCudaOpsOutputFormat *result, const GstCaps *input, GstContext *shared,
    GstCudaOpsLayout *layout, GError **error)
{
  g_autoptr (GstCaps) caps = gst_cuda_ops_nvmm_result_caps (result, input, layout);

  return caps && gst_cuda_ops_nvbuf_load (error) ? g_steal_pointer (&caps) : NULL;
}

static GstBufferPool *
cuda_memory_new_pool (
    GstCudaOpsDevice *device, GstContext *shared, GstCaps *caps, GstQuery *allocation)
{
  return gst_cuda_ops_interop_new_pool (shared, caps, allocation);
}

static GstBufferPool *
nvmm_new_pool (GstCudaOpsDevice *device, GstContext *shared, GstCaps *caps, GstQuery *allocation)
{
  return gst_cuda_ops_nvmm_pool_new (device, caps, NULL);
}

/* The last row has whatever no other owns. */
static const GstCudaOpsDomain domains[] = {
  {
      .name = "device",
      .on_device = TRUE,
      .fenced = TRUE,
      .owns = device_owns,
      .reach = device_reach,
      .acquire = device_acquire,
      .written = device_written,
  },
  {
      .name = "pinned",
      .owns = pinned_owns,
      .reach = pinned_reach,
      .acquire = pinned_acquire,
  },
  {
      .name = "CUDAMemory",
      .feature = GST_CUDA_OPS_FEATURE_CUDA_MEMORY,
      .on_device = TRUE,
      .fenced = TRUE,
      .owns = cuda_memory_owns,
      .reach = cuda_memory_reach,
      .acquire = cuda_memory_acquire,
      .written = gst_cuda_ops_interop_release,
      .result_caps = cuda_memory_result_caps,
      .new_pool = cuda_memory_new_pool,
  },
  {
      .name = "NVMM",
      .feature = GST_CUDA_OPS_FEATURE_NVMM,
      .inherited = TRUE,
      .borrowed = TRUE,
      .owns = gst_cuda_ops_memory_is_surface,
      .open = gst_cuda_ops_surface_open,
      .flush = gst_cuda_ops_surface_flush,
      .weigh = gst_cuda_ops_nvmm_weigh,
      .read_layout = gst_cuda_ops_nvmm_read_layout,
      .fill_frame = gst_cuda_ops_nvmm_fill_frame,
      .alloc_frame = gst_cuda_ops_nvmm_pool_alloc_frame,
      .result_caps = nvmm_result_caps,
      .new_pool = nvmm_new_pool,
  },
  {
      .name = "system",
      .reach = system_reach,
  },
};

static const GstCudaOpsDomain *const system_domain = &domains[G_N_ELEMENTS (domains) - 1];

/* GStreamer keeps it until gst_deinit(). */
static GstAllocator *
system_allocator (void)
{
  static GstAllocator *allocator;

  if (g_once_init_enter (&allocator)) {
    g_autoptr (GstAllocator) found = gst_allocator_find (GST_ALLOCATOR_SYSMEM);

    g_once_init_leave (&allocator, found);
  }
  return allocator;
}

const GstCudaOpsDomain *
gst_cuda_ops_domain_of (GstMemory *memory)
{
  /* Small buffers come by the million, and are nearly always of the first kind or the last. */
  if (memory && device_owns (memory))
    return domains;
  if (!memory || memory->allocator == system_allocator ())
    return system_domain;
  for (const GstCudaOpsDomain *domain = domains + 1; domain < system_domain; domain++) {
    if (domain->owns (memory))
      return domain;
  }
  return system_domain;
}

const GstCudaOpsDomain *
gst_cuda_ops_domain_for_caps (const GstCaps *caps)
{
  const GstCapsFeatures *features =
      caps && gst_caps_get_size (caps) > 0 ? gst_caps_get_features (caps, 0) : NULL;

  for (const GstCudaOpsDomain *domain = domains; features && domain < system_domain; domain++) {
    if (domain->feature && gst_caps_features_contains (features, domain->feature))
      return domain;
  }
  return system_domain;
}

const GstCudaOpsDomain *
gst_cuda_ops_domain_nth_with_feature (guint index)
{
  for (const GstCudaOpsDomain *domain = domains; domain < system_domain; domain++) {
    if (domain->feature && index-- == 0)
      return domain;
  }
  return NULL;
}

gboolean
gst_cuda_ops_buffer_is_on_device (GstBuffer *buffer)
{
  return gst_buffer_n_memory (buffer) > 0 &&
      gst_cuda_ops_domain_of (gst_buffer_peek_memory (buffer, 0))->on_device;
}

gboolean
gst_cuda_ops_frame_check_reach (
    const GstCudaOpsFrame *frame, GstCudaOpsDevice *device, gboolean write, GError **error)
{
  for (guint i = 0; i < gst_cuda_ops_frame_n_items (frame); i++) {
    GstMemory *memory = gst_cuda_ops_frame_memory (gst_cuda_ops_frame_item (frame, i));
    const GstCudaOpsDomain *domain = gst_cuda_ops_domain_of (memory);
    GstCudaOpsPlanes planes;

    if (domain->open && !domain->open (memory, device, write, &planes, error))
      return FALSE;
  }
  return TRUE;
}

void
gst_cuda_ops_list_memories (
    GstContext *shared, gboolean all, const gchar *features[GST_CUDA_OPS_MAX_MEMORIES + 1])
{
  for (const GstCudaOpsDomain *domain = domains; domain < system_domain; domain++) {
    if (domain->feature && (domain->inherited ? all : shared != NULL))
      *features++ = domain->feature;
  }
  *features = NULL;
}

gsize
gst_cuda_ops_domain_weigh (const GstCudaOpsDomain *self, GstBuffer *buffer)
{
  gsize size = gst_buffer_get_size (buffer);

  if (self->weigh)
    return self->weigh (buffer);
  return gst_cuda_ops_buffer_is_on_device (buffer) ? size / DEVICE_BYTES_PER_WEIGHT : size;
}

gboolean
gst_cuda_ops_domain_read_layout (const GstCudaOpsDomain *self, GstCudaOpsLayout *layout,
    const GstCaps *caps, GstBuffer *buffer, GError **error)
{
  return !self->read_layout || self->read_layout (layout, caps, buffer, error);
}

gboolean
gst_cuda_ops_domain_fill_frame (
    const GstCudaOpsDomain *self, GstCudaOpsFrame *frame, GstBuffer *buffer, GError **error)
{
  if (self->fill_frame)
    return self->fill_frame (frame, buffer, error);
  if (!gst_cuda_ops_layout_fit_buffer (&frame->layout, buffer, error))
    return FALSE;
  gst_cuda_ops_region_append (&frame->region, buffer, 0, frame->layout.size);
  return TRUE;
}

GstBuffer *
gst_cuda_ops_domain_alloc_frame (const GstCudaOpsDomain *self, GstBufferPool *pool,
    const GstCudaOpsFrame *input, GstCudaOpsFrame *frame, GError **error)
{
  g_autoptr (GstBuffer) buffer = NULL;

  if (self->alloc_frame)
    return self->alloc_frame (pool, input, frame, error);
  if (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL) != GST_FLOW_OK) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "No %s could be allocated for src. Use shorter queues, or free memory on the GPU.",
        self->name);
    return NULL;
  }
  return gst_cuda_ops_domain_fill_frame (self, frame, buffer, error) ? g_steal_pointer (&buffer)
                                                                     : NULL;
}
