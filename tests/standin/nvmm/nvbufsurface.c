/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in for libnvbufsurface. A Nano and an Orin have the shorter layout of its structs, and
 * surface arrays by default. A Thor has the longer one and both kinds of memory, and a discrete GPU
 * no surface arrays.
 *
 * A CPU map of a surface array is a cache: only the two sync calls move bytes in and out of it. */

#include "gst/driver/nvbufsurface.h"

#include <string.h>

#include "tests/standin/private.h"

#define GARBAGE 0x5a
#define PITCH_ALIGNMENT 256

/* Addresses and descriptors that a surface array has, and that must not be used. */
#define NO_ADDRESS ((gpointer) 0x10)

GST_CUDA_OPS_NVBUF_FUNCTIONS (DECLARE)
EXPORT int NvBufSurfaceCopy (GstCudaOpsNvBufSurface *from, GstCudaOpsNvBufSurface *to);

#define REFUSE_UNLESS(condition, ...) \
  G_STMT_START \
  { \
    if (!(condition)) \
      return standin_misuse (-1, __VA_ARGS__); \
  } \
  G_STMT_END

/* For each plane: the bytes of a pixel, and the shifts of its width and height. */
static const struct {
  guint number, n_planes, planes[STANDIN_MAX_PLANES][3];
} formats[] = {
  { 1, 1, { { 1 } } },
  { 2, 3, { { 1 }, { 1, 1, 1 }, { 1, 1, 1 } } },
  { 31, 3, { { 1 }, { 1, 1, 1 }, { 1, 1, 1 } } },
  { 6, 2, { { 1 }, { 2, 1, 1 } } },
  { 7, 2, { { 1 }, { 2, 1, 1 } } },
  { 33, 2, { { 1 }, { 2, 1, 1 } } },
  { 10, 1, { { 2 } } },
  { 19, 1, { { 4 } } },
  { 24, 1, { { 4 } } },
  { 27, 1, { { 3 } } },
  { 29, 2, { { 2 }, { 4, 1, 1 } } },
  { 92, 1, { { 2 } } },
};

/* The pixels of one surface array. Its file descriptor is its address. */
typedef struct {
  Object object;
  char *bytes;
  guint n_images;
  GList *maps;
} Buffer;

typedef struct {
  Object object;
  char *cache, *synced; /* the second is how the first was after the last sync */
  gboolean writable;
} Map;

static gboolean
poses_as (const gchar *name)
{
  return g_strcmp0 (g_getenv ("CUDAOPS_STANDIN"), name) == 0;
}

static gboolean
is_old (void)
{
  return poses_as ("nano") || poses_as ("orin");
}

static GstCudaOpsNvBufParams *
params_at (const GstCudaOpsNvBufSurface *surface, guint index)
{
  return (gpointer) ((char *) surface->list + index * (is_old () ? 384 : 416));
}

static gpointer
object_new (StandinKind kind, gsize size)
{
  Object *object = standin_object_new (kind, size);

  object->context = NULL;
  return object;
}

static Buffer *
buffer_of (const GstCudaOpsNvBufSurface *surface, int index)
{
  gpointer buffer = surface->mem_type == GST_NVBUF_MEM_SURFACE_ARRAY && index >= 0 &&
          (guint) index < surface->batch_size
      ? (gpointer) (guintptr) params_at (surface, index)->buffer_desc
      : NULL;

  return standin_is_live (buffer, STANDIN_SURFACE) ? buffer : NULL;
}

static gboolean
lay_out (GstCudaOpsNvBufParams *params, const GstCudaOpsNvBufCreateParams *wanted)
{
  guint row = 0;

  while (formats[row].number != wanted->color_format) {
    if (++row == G_N_ELEMENTS (formats))
      return FALSE;
  }

  params->width = wanted->width;
  params->height = wanted->height;
  params->color_format = wanted->color_format;
  params->layout = wanted->layout;
  params->planes.count = formats[row].n_planes;
  for (guint i = 0; i < params->planes.count; i++) {
    const guint *plane = formats[row].planes[i];

    params->planes.bytes_per_pixel[i] = plane[0];
    params->planes.width[i] = (wanted->width + plane[1]) >> plane[1];
    params->planes.height[i] = (wanted->height + plane[2]) >> plane[2];
    params->planes.pitch[i] =
        ((params->planes.width[i] * plane[0] - 1) | (PITCH_ALIGNMENT - 1)) + 1;
    params->planes.offset[i] = params->data_size;
    params->planes.size[i] = params->planes.pitch[i] * params->planes.height[i];
    params->data_size += params->planes.size[i] + (i + 1 < params->planes.count) * PITCH_ALIGNMENT;
  }
  params->pitch = params->planes.pitch[0];
  return TRUE;
}

static char *
garbage_new (gsize size)
{
  return memset (g_malloc (size), GARBAGE, size);
}

static int
allocate_frame (GstCudaOpsNvBufMemType type, GstCudaOpsNvBufParams *params)
{
  Buffer *buffer;

  switch (type) {
    case GST_NVBUF_MEM_CUDA_PINNED:
      return cuMemHostAlloc (&params->data, params->data_size, GST_CU_MEMHOSTALLOC_PORTABLE);
    case GST_NVBUF_MEM_CUDA_DEVICE:
      return cuMemAlloc_v2 ((gpointer) &params->data, params->data_size);
    case GST_NVBUF_MEM_CUDA_UNIFIED:
      return cuMemAllocManaged ((gpointer) &params->data, params->data_size, 1);
    case GST_NVBUF_MEM_SYSTEM:
      params->data = garbage_new (params->data_size);
      return 0;
    default:
      buffer = object_new (STANDIN_SURFACE, sizeof *buffer);
      buffer->bytes = garbage_new (params->data_size);
      params->buffer_desc = (guintptr) buffer;
      params->data = NO_ADDRESS;
      return 0;
  }
}

static void
free_frame (const GstCudaOpsNvBufSurface *surface, guint index)
{
  gpointer data = params_at (surface, index)->data;
  Buffer *buffer = buffer_of (surface, (int) index);

  if (buffer && (buffer->n_images > 0 || buffer->maps)) {
    standin_misuse (0, "a surface dies while it has an EGLImage or a map");
  } else if (buffer) {
    g_free (buffer->bytes);
    standin_object_free (buffer);
  } else if (surface->mem_type == GST_NVBUF_MEM_SYSTEM) {
    g_free (data);
  } else if (data && surface->mem_type == GST_NVBUF_MEM_CUDA_DEVICE) {
    cuMemFree_v2 ((guintptr) data);
  } else if (data) {
    cuMemFreeHost (data);
  }
}

static gboolean
is_cuda (const GstCudaOpsNvBufSurface *surface)
{
  return surface->mem_type <= GST_NVBUF_MEM_CUDA_UNIFIED;
}

/* As the CUDA runtime, the library works in the primary context. This also retains that. */
static gboolean
enter_context (const GstCudaOpsNvBufSurface *surface)
{
  GstCudaOpsContext context;

  return !is_cuda (surface) ||
      (cuInit (0) == 0 && cuDevicePrimaryCtxRetain (&context, (int) surface->gpu_id) == 0 &&
          cuCtxPushCurrent_v2 (context) == 0);
}

static void
free_surface (GstCudaOpsNvBufSurface *surface)
{
  for (guint i = 0; i < surface->batch_size; i++)
    free_frame (surface, i);
  if (is_cuda (surface)) {
    cuCtxPopCurrent_v2 (NULL);
    cuDevicePrimaryCtxRelease ((int) surface->gpu_id);
  }
  g_free (surface->list);
  g_free (surface);
}

int
NvBufSurfaceCreate (
    GstCudaOpsNvBufSurface **result, guint32 batch_size, GstCudaOpsNvBufCreateParams *wanted)
{
  GstCudaOpsNvBufMemType type = wanted->mem_type;
  GstCudaOpsNvBufSurface *surface;

  ENTER (NEEDS_NOTHING);
  if (type == GST_NVBUF_MEM_DEFAULT)
    type = poses_as ("discrete") ? GST_NVBUF_MEM_CUDA_DEVICE : GST_NVBUF_MEM_SURFACE_ARRAY;
  if (type == GST_NVBUF_MEM_SURFACE_ARRAY ? poses_as ("discrete")
                                          : wanted->layout != GST_NVBUF_LAYOUT_PITCH)
    return -1;

  surface = g_malloc0 (is_old () ? 64 : 72);
  surface->gpu_id = wanted->gpu_id;
  surface->batch_size = batch_size;
  surface->mem_type = type;
  if (!enter_context (surface)) {
    g_free (surface);
    return -1;
  }

  surface->list = g_malloc0_n (batch_size, is_old () ? 384 : 416);
  for (guint i = 0; i < batch_size; i++) {
    if (!lay_out (params_at (surface, i), wanted) ||
        allocate_frame (type, params_at (surface, i)) != 0) {
      free_surface (surface);
      return -1;
    }
  }
  if (is_cuda (surface))
    cuCtxPopCurrent_v2 (NULL);
  *result = surface;
  return 0;
}

int
NvBufSurfaceDestroy (GstCudaOpsNvBufSurface *surface)
{
  ENTER (NEEDS_NOTHING | ALWAYS_ACTS);
  if (!enter_context (surface))
    return -1;
  if (is_cuda (surface))
    cuDevicePrimaryCtxRelease ((int) surface->gpu_id);
  free_surface (surface);
  return call.result;
}

static Map *
map_of (const GstCudaOpsNvBufSurface *surface, int index)
{
  Buffer *buffer = buffer_of (surface, index);

  for (GList *link = buffer ? buffer->maps : NULL; link; link = link->next) {
    if (((Map *) link->data)->cache == params_at (surface, index)->mapped[0])
      return link->data;
  }
  return NULL;
}

int
NvBufSurfaceMap (GstCudaOpsNvBufSurface *surface, int index, int plane, int flags)
{
  GstCudaOpsNvBufParams *params = params_at (surface, index);
  Buffer *buffer;
  Map *map;

  ENTER (NEEDS_NOTHING);
  if (!(buffer = buffer_of (surface, index)))
    return -1;
  REFUSE_UNLESS (params->layout == GST_NVBUF_LAYOUT_PITCH, "the CPU would see tiles, not rows");
  REFUSE_UNLESS (plane == -1 && !params->mapped[0], "the stand-in maps all planes, and once");

  map = object_new (STANDIN_SURFACE_MAP, sizeof *map);
  map->cache = garbage_new (params->data_size);
  map->synced = garbage_new (params->data_size);
  map->writable = flags != GST_NVBUF_MAP_READ;
  buffer->maps = g_list_prepend (buffer->maps, map);
  for (guint i = 0; i < params->planes.count; i++)
    params->mapped[i] = map->cache + params->planes.offset[i];
  return 0;
}

static int
check_flushed (const Map *map, gsize size)
{
  REFUSE_UNLESS (memcmp (map->cache, map->synced, size) == 0,
      "the CPU has written a surface, and NvBufSurfaceSyncForDevice() has not followed");
  return 0;
}

int
NvBufSurfaceUnMap (GstCudaOpsNvBufSurface *surface, int index, int plane)
{
  GstCudaOpsNvBufParams *params = params_at (surface, index);
  Buffer *buffer;
  Map *map;

  ENTER (NEEDS_NOTHING | ALWAYS_ACTS);
  REFUSE_UNLESS ((map = map_of (surface, index)), "the surface is dead or not mapped");
  check_flushed (map, params->data_size);

  buffer = buffer_of (surface, index);
  buffer->maps = g_list_remove (buffer->maps, map);
  memset (params->mapped, 0, sizeof params->mapped);
  g_free (map->cache);
  g_free (map->synced);
  standin_object_free (map);
  return call.result;
}

int
NvBufSurfaceSyncForCpu (GstCudaOpsNvBufSurface *surface, int index, int plane)
{
  gsize size = params_at (surface, index)->data_size;
  Map *map;

  ENTER (NEEDS_NOTHING);
  REFUSE_UNLESS ((map = map_of (surface, index)), "the surface is dead or not mapped");
  memcpy (map->synced, memcpy (map->cache, buffer_of (surface, index)->bytes, size), size);
  return 0;
}

int
NvBufSurfaceSyncForDevice (GstCudaOpsNvBufSurface *surface, int index, int plane)
{
  gsize size = params_at (surface, index)->data_size;
  Map *map;

  ENTER (NEEDS_NOTHING);
  REFUSE_UNLESS ((map = map_of (surface, index)) && map->writable, "no map for writing");
  memcpy (buffer_of (surface, index)->bytes, memcpy (map->synced, map->cache, size), size);
  return 0;
}

static StandinPlane
plane_in (char *bytes, const GstCudaOpsNvBufParams *params, guint index)
{
  return (StandinPlane){ bytes + params->planes.offset[index], params->planes.pitch[index],
    (gsize) params->planes.width[index] * params->planes.bytes_per_pixel[index],
    params->planes.height[index] };
}

int
NvBufSurfaceMapEglImage (GstCudaOpsNvBufSurface *surface, int index)
{
  GstCudaOpsNvBufParams *params = params_at (surface, index);
  StandinImage *image;
  Buffer *buffer;

  ENTER (NEEDS_NOTHING);
  /* So does NVIDIA's library for x86. */
  if (poses_as ("discrete"))
    return 0;
  REFUSE_UNLESS ((buffer = buffer_of (surface, index)), "the surface is dead, or no array");
  REFUSE_UNLESS (!params->egl_image, "the EGLImage that the surface has would leak");

  params->egl_image = image = object_new (STANDIN_EGL_IMAGE, sizeof *image);
  image->block_linear = params->layout == GST_NVBUF_LAYOUT_BLOCK_LINEAR;
  image->n_planes = params->planes.count;
  for (guint i = 0; i < image->n_planes; i++)
    image->planes[i] = plane_in (buffer->bytes, params, i);
  buffer->n_images++;
  return 0;
}

int
NvBufSurfaceUnMapEglImage (GstCudaOpsNvBufSurface *surface, int index)
{
  GstCudaOpsNvBufParams *params = params_at (surface, index);
  StandinImage *image = params->egl_image;
  Buffer *buffer;

  ENTER (NEEDS_NOTHING | ALWAYS_ACTS);
  REFUSE_UNLESS (
      (buffer = buffer_of (surface, index)) && standin_is_live (image, STANDIN_EGL_IMAGE),
      "the surface or its EGLImage is dead");
  if (image->registrations > 0)
    standin_misuse (0, "an EGLImage dies while CUDA has it registered");
  buffer->n_images--;
  standin_object_free (g_steal_pointer (&params->egl_image));
  return call.result;
}

/* What an engine other than the GPU sees: nothing of the CPU's cache, or of work that is queued. */
static char *
bytes_for_hardware (const GstCudaOpsNvBufSurface *surface, guint index)
{
  const GstCudaOpsNvBufParams *params = params_at (surface, index);
  Buffer *buffer = buffer_of (surface, (int) index);

  for (GList *link = buffer ? buffer->maps : NULL; link; link = link->next)
    check_flushed (link->data, params->data_size);
  if (surface->mem_type == GST_NVBUF_MEM_SURFACE_ARRAY)
    return buffer ? buffer->bytes : NULL;
  return is_cuda (surface) ? standin_memory_bytes ((guintptr) params->data, params->data_size)
                           : params->data;
}

int
NvBufSurfaceCopy (GstCudaOpsNvBufSurface *from, GstCudaOpsNvBufSurface *to)
{
  ENTER (NEEDS_NOTHING);
  REFUSE_UNLESS (from->batch_size == to->batch_size, "the batches differ in size");
  for (guint i = 0; i < from->batch_size; i++) {
    char *source = bytes_for_hardware (from, i), *target = bytes_for_hardware (to, i);
    gsize size = params_at (from, i)->data_size;

    REFUSE_UNLESS (source && target && params_at (to, i)->data_size == size,
        "a surface is dead, or they differ");
    memcpy (target, source, size);
  }
  return 0;
}
