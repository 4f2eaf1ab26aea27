/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's EGL images in CUDA, and the copies of rectangles that read their arrays. To
 * unregister does not wait, so work that is still queued then finds the memory gone. */

#include "private.h"

#include <string.h>

struct CUgraphicsResource_st {
  Object object;
  StandinImage *image;
  GstCudaOpsAddress addresses[STANDIN_MAX_PLANES];
};

/* The handle of an array is the address of its plane in a registered image. */
static GList *resources;

int
cuGraphicsEGLRegisterImage (GstCudaOpsResource *resource, void *handle, unsigned flags)
{
  StandinImage *image = handle;

  ENTER (NEEDS_CONTEXT);
  REQUIRE (standin_is_live (image, STANDIN_EGL_IMAGE), INVALID_HANDLE, "the EGLImage is dead");
  REQUIRE (flags == 0, INVALID_VALUE, "not every board takes flags");

  *resource = standin_object_new (STANDIN_REGISTRATION, sizeof **resource);
  (*resource)->image = image;
  image->registrations++;
  for (guint i = 0; !image->block_linear && i < image->n_planes; i++) {
    const StandinPlane *plane = &image->planes[i];

    (*resource)->addresses[i] = memory_alias (plane->bytes, plane->pitch * plane->rows);
  }
  resources = g_list_prepend (resources, *resource);
  return 0;
}

int
cuGraphicsResourceGetMappedEglFrame (
    struct CUeglFrame_st *result, GstCudaOpsResource resource, unsigned index, unsigned level)
{
  GstCudaOpsEglFrame *frame = (gpointer) result;
  StandinImage *image;

  ENTER (NEEDS_CONTEXT);
  REQUIRE_OWN (resource, STANDIN_REGISTRATION);
  image = resource->image;
  *frame = (GstCudaOpsEglFrame){ .n_planes = image->n_planes, .type = !image->block_linear };
  for (guint i = 0; i < image->n_planes; i++) {
    frame->planes[i] =
        image->block_linear ? &image->planes[i] : (gpointer) (guintptr) resource->addresses[i];
  }
  return 0;
}

int
cuGraphicsUnregisterResource (GstCudaOpsResource resource)
{
  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  REQUIRE_OWN (resource, STANDIN_REGISTRATION);
  for (guint i = 0; i < STANDIN_MAX_PLANES && resource->addresses[i]; i++)
    memory_unalias (resource->addresses[i]);
  if (standin_is_live (resource->image, STANDIN_EGL_IMAGE))
    resource->image->registrations--;
  resources = g_list_remove (resources, resource);
  standin_object_free (resource);
  return call.result;
}

static const StandinPlane *
find_array (gconstpointer array)
{
  for (GList *link = resources; link; link = link->next) {
    const StandinImage *image = ((GstCudaOpsResource) link->data)->image;

    for (guint i = 0; standin_is_live (image, STANDIN_EGL_IMAGE) && i < image->n_planes; i++) {
      if (image->block_linear && array == &image->planes[i])
        return array;
    }
  }
  return NULL;
}

static GstCudaOpsAddress
locate_row (const GstCudaOpsCopySide *side, size_t row)
{
  gboolean on_host = side->memory_type == GST_CU_MEMORYTYPE_HOST;

  return (on_host ? (guintptr) side->host : side->device) + (side->y + row) * side->pitch + side->x;
}

static void
copy_array (gpointer data)
{
  const GstCudaOpsCopy2D *copy = data;
  const StandinPlane *plane = find_array (copy->from.array);

  for (size_t row = 0; row < copy->rows; row++) {
    char *to = standin_memory_bytes (locate_row (&copy->to, row), copy->row_bytes);

    if (!plane || !to) {
      state.sticky_error = standin_misuse (STANDIN_CUDA_ERROR_ILLEGAL_ADDRESS,
          "an array or its target was gone before a queued copy ran");
      return;
    }
    memcpy (to, plane->bytes + row * plane->pitch, copy->row_bytes);
  }
}

static int
queue_array_copy (const GstCudaOpsCopy2D *copy, GstCudaOpsStream stream)
{
  const StandinPlane *plane = find_array (copy->from.array);

  RESOLVE_STREAM (stream);
  REQUIRE (plane, INVALID_HANDLE, "the array is dead");
  REQUIRE (copy->row_bytes <= plane->row_bytes && copy->rows <= plane->rows, INVALID_VALUE,
      "the copy is larger than the array");
  stream_enqueue (stream, copy_array, memcpy (g_malloc (sizeof *copy), copy, sizeof *copy), g_free);
  return 0;
}

int
cuMemcpy2DAsync_v2 (const struct CUDA_MEMCPY2D_st *request, GstCudaOpsStream stream)
{
  const GstCudaOpsCopy2D *copy = (gconstpointer) request;
  int result = 0;

  ENTER (NEEDS_CONTEXT);
  REQUIRE (copy->to.memory_type != GST_CU_MEMORYTYPE_ARRAY, INVALID_VALUE,
      "the stand-in does not write arrays");
  if (copy->from.memory_type == GST_CU_MEMORYTYPE_ARRAY)
    return queue_array_copy (copy, stream);

  for (size_t row = 0; row < copy->rows && !result; row++) {
    GstCudaOpsAddress to = locate_row (&copy->to, row), from = locate_row (&copy->from, row);

    if (copy->from.memory_type == GST_CU_MEMORYTYPE_HOST)
      result = cuMemcpyHtoDAsync_v2 (to, (void *) (guintptr) from, copy->row_bytes, stream);
    else if (copy->to.memory_type == GST_CU_MEMORYTYPE_HOST)
      result = cuMemcpyDtoHAsync_v2 ((void *) (guintptr) to, from, copy->row_bytes, stream);
    else
      result = cuMemcpyDtoDAsync_v2 (to, from, copy->row_bytes, stream);
  }
  return result;
}
