/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's memory and copies. What the CPU must not touch has an address in pages without
 * access, and its bytes are kept elsewhere. */

#include "private.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* All that cuMemAlloc() promises. */
#define ALIGNMENT 256
#define GARBAGE 0xa5

/* Beside the flags of cuMemHostAlloc(). */
#define MANAGED (1U << 31)

typedef struct {
  Object object;
  StandinWindow window;
  unsigned flags;
  void *pages; /* without access; NULL if the CPU may use the address */
} Allocation;

typedef struct {
  GstCudaOpsAddress to, from;
  gsize size;
  gpointer staged; /* read instead of @from */
  gboolean to_pageable, from_pageable;
  int fill; /* the byte to store, or -1 for a copy */
} Transfer;

static GList *allocations;
static gsize allocated;
static struct sigaction previous_handler;

static gboolean
covers (const StandinWindow *window, GstCudaOpsAddress address, gsize size)
{
  GstCudaOpsAddress offset = address - window->address;

  return offset < window->size && size <= window->size - offset;
}

static Allocation *
find (GstCudaOpsAddress address, gsize size)
{
  for (GList *link = allocations; link; link = link->next) {
    if (covers (&((Allocation *) link->data)->window, address, size))
      return link->data;
  }
  return NULL;
}

static Allocation *
find_kind (GstCudaOpsAddress address, gsize size, StandinKind kind)
{
  Allocation *allocation = find (address, size);

  return allocation && allocation->object.kind == kind ? allocation : NULL;
}

static void
explain_crash (int number, siginfo_t *info, void *unused)
{
  Allocation *allocation = find ((guintptr) info->si_addr, 1);

  if (allocation) {
    g_printerr ("stand-in: the CPU touched %s memory\n",
        allocation->object.kind == STANDIN_DEVICE_MEMORY ? "device" : "a Nano's pinned");
    /* The previous handler may be gst-launch-1.0's, which waits for a debugger. */
    _exit (STANDIN_EXIT_STATUS);
  }
  sigaction (SIGSEGV, &previous_handler, NULL);
}

static void *
reserve_pages (gsize size)
{
  static gboolean handling;
  struct sigaction handler = { .sa_sigaction = explain_crash, .sa_flags = SA_SIGINFO };
  void *pages = mmap (NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  g_assert (pages != MAP_FAILED);
  if (!handling)
    handling = sigaction (SIGSEGV, &handler, &previous_handler) == 0;
  return pages;
}

static int
allocate (StandinKind kind, gsize size, unsigned flags, GstCudaOpsAddress *address)
{
  Allocation *allocation;
  void *bytes;

  REQUIRE (size > 0, INVALID_VALUE, "the size is 0");
  if (size > state.memory_limit || allocated > state.memory_limit - size ||
      posix_memalign (&bytes, ALIGNMENT, size) != 0)
    return GST_CUDA_ERROR_OUT_OF_MEMORY;

  allocation = standin_object_new (kind, sizeof *allocation);
  allocation->flags = flags;
  allocation->window = (StandinWindow){ (guintptr) bytes, size, memset (bytes, GARBAGE, size) };
  if (kind == STANDIN_DEVICE_MEMORY || !(state.pose->host_register || flags & MANAGED)) {
    allocation->pages = reserve_pages (size + 2 * ALIGNMENT);
    allocation->window.address = (guintptr) allocation->pages + ALIGNMENT;
  }
  allocations = g_list_prepend (allocations, allocation);
  allocated += size;
  *address = allocation->window.address;
  return 0;
}

static void
forget (Allocation *allocation)
{
  allocations = g_list_remove (allocations, allocation);
  if (allocation->pages)
    munmap (allocation->pages, allocation->window.size + 2 * ALIGNMENT);
  standin_object_free (allocation);
}

GstCudaOpsAddress
memory_alias (char *bytes, gsize size)
{
  Allocation *allocation = standin_object_new (STANDIN_DEVICE_MEMORY, sizeof *allocation);

  allocation->pages = reserve_pages (size + 2 * ALIGNMENT);
  allocation->window = (StandinWindow){ (guintptr) allocation->pages + ALIGNMENT, size, bytes };
  allocations = g_list_prepend (allocations, allocation);
  return allocation->window.address;
}

void
memory_unalias (GstCudaOpsAddress address)
{
  forget (find (address, 1));
}

char *
standin_memory_bytes (GstCudaOpsAddress address, gsize size)
{
  Allocation *allocation = find (address, size);

  return allocation ? allocation->window.bytes + (address - allocation->window.address) : NULL;
}

/* Freeing waits for every context in which the memory is mapped. */
static int
release (StandinKind kind, GstCudaOpsAddress address)
{
  Allocation *allocation = find_kind (address, 1, kind);

  REQUIRE (allocation && allocation->window.address == address, INVALID_VALUE,
      "no allocation of this kind starts at %#llx", address);
  REQUIRE_OWN (allocation, kind);
  if (allocation->flags & GST_CU_MEMHOSTALLOC_PORTABLE)
    finish_all_contexts ();
  else
    context_finish (allocation->object.context);

  allocated -= allocation->window.size;
  free (allocation->window.bytes);
  forget (allocation);
  return 0;
}

int
cuMemAlloc_v2 (GstCudaOpsAddress *address, size_t size)
{
  ENTER (NEEDS_CONTEXT);
  return allocate (STANDIN_DEVICE_MEMORY, size, 0, address);
}

int
cuMemFree_v2 (GstCudaOpsAddress address)
{
  int result;

  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  result = release (STANDIN_DEVICE_MEMORY, address);
  return result ? result : call.result;
}

static gsize
pinned_bytes (void)
{
  gsize bytes = 0;

  for (GList *link = allocations; link; link = link->next) {
    const Allocation *allocation = link->data;

    bytes += allocation->object.kind == STANDIN_PINNED_MEMORY ? allocation->window.size : 0;
  }
  return bytes;
}

int
cuMemHostAlloc (void **host, size_t size, unsigned flags)
{
  GstCudaOpsAddress address = 0;
  int result;

  ENTER (NEEDS_CONTEXT);
  if (size > state.pinned_limit || pinned_bytes () > state.pinned_limit - size)
    return GST_CUDA_ERROR_OUT_OF_MEMORY;
  if (!(result = allocate (STANDIN_PINNED_MEMORY, size, flags, &address)))
    *host = (void *) (guintptr) address;
  return result;
}

/* It is pinned memory that the CPU may touch on every board, and is freed as such. */
int
cuMemAllocManaged (GstCudaOpsAddress *address, size_t size, unsigned flags)
{
  ENTER (NEEDS_CONTEXT);
  return allocate (STANDIN_PINNED_MEMORY, size, GST_CU_MEMHOSTALLOC_PORTABLE | MANAGED, address);
}

int
cuMemFreeHost (void *host)
{
  int result;

  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  result = release (STANDIN_PINNED_MEMORY, (guintptr) host);
  return result ? result : call.result;
}

int
cuMemHostGetDevicePointer_v2 (GstCudaOpsAddress *address, void *host, unsigned flags)
{
  ENTER (NEEDS_CONTEXT);
  REQUIRE (find_kind ((guintptr) host, 1, STANDIN_PINNED_MEMORY), INVALID_VALUE,
      "%p is not pinned memory", host);
  *address = (guintptr) host;
  return 0;
}

int
cuMemGetAddressRange_v2 (GstCudaOpsAddress *base, size_t *size, GstCudaOpsAddress address)
{
  Allocation *allocation;

  ENTER (NEEDS_CONTEXT);
  if (!(allocation = find (address, 1)))
    return STANDIN_CUDA_ERROR_NOT_FOUND;
  if (base)
    *base = allocation->window.address;
  if (size)
    *size = allocation->window.size;
  return 0;
}

int
cuMemGetInfo_v2 (size_t *available, size_t *total)
{
  ENTER (NEEDS_CONTEXT);
  *total = state.memory_limit;
  *available = *total - MIN (allocated, *total);
  return 0;
}

int
cuPointerGetAttribute (void *value, int attribute, GstCudaOpsAddress address)
{
  Allocation *allocation;

  ENTER (NEEDS_INIT);
  if (!(allocation = find (address, 1)))
    return STANDIN_CUDA_ERROR_INVALID_VALUE;
  if (attribute == GST_CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
    *(unsigned *) value = allocation->object.kind == STANDIN_DEVICE_MEMORY
        ? (unsigned) GST_CU_MEMORYTYPE_DEVICE
        : (unsigned) GST_CU_MEMORYTYPE_HOST;
  else if (attribute == GST_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
    *(int *) value = allocation->object.context->device;
  else if (attribute == STANDIN_CU_POINTER_ATTRIBUTE_CONTEXT)
    *(GstCudaOpsContext *) value = allocation->object.context;
  else
    return standin_misuse (STANDIN_CUDA_ERROR_INVALID_VALUE, "unknown attribute %d", attribute);
  return 0;
}

/* The addresses around @address that belong to no allocation. */
static StandinWindow
pageable_window (GstCudaOpsAddress address)
{
  GstCudaOpsAddress low = ALIGNMENT, high = G_MAXUINT64;

  for (GList *link = allocations; link; link = link->next) {
    const StandinWindow *window = &((Allocation *) link->data)->window;

    if (window->address > address)
      high = MIN (high, window->address);
    else
      low = MAX (low, window->address + window->size);
  }
  return (StandinWindow){ low, high - low, (char *) (guintptr) low };
}

const gchar *
memory_resolve (
    GstCudaOpsContext context, GstCudaOpsAddress address, gsize size, StandinWindow *window)
{
  Allocation *allocation = find (address, 1);

  if (!allocation && !state.pose->pageable_access)
    return "pageable, freed or out of bounds";
  if (allocation && allocation->object.context != context &&
      !(allocation->flags & GST_CU_MEMHOSTALLOC_PORTABLE))
    return "memory of another context";
  *window = allocation ? allocation->window : pageable_window (address);
  return covers (window, address, size) ? NULL : "out of bounds";
}

static char *
locate (GstCudaOpsAddress address, gsize size, gboolean pageable)
{
  char *bytes = pageable ? (char *) (guintptr) address : standin_memory_bytes (address, size);

  if (bytes)
    return bytes;
  state.sticky_error = standin_misuse (
      STANDIN_CUDA_ERROR_ILLEGAL_ADDRESS, "%#llx was freed before a queued copy ran", address);
  return NULL;
}

static void
transfer_run (gpointer data)
{
  Transfer *transfer = data;
  char *to = locate (transfer->to, transfer->size, transfer->to_pageable);
  const char *from = transfer->staged;

  if (to && transfer->fill >= 0)
    memset (to, transfer->fill, transfer->size);
  else if (to &&
      (from || (from = locate (transfer->from, transfer->size, transfer->from_pageable))))
    memcpy (to, from, transfer->size);
}

static void
transfer_free (gpointer data)
{
  g_free (((Transfer *) data)->staged);
  g_free (data);
}

/* A copy from pageable memory reads it during the call, and a copy to it has ended on return. A
 * GPU that reaches pageable memory needs no staging, and promises neither. */
static int
submit (Transfer transfer, GstCudaOpsStream stream)
{
  gboolean staging = !state.pose->pageable_access;
  Transfer *copy;

  RESOLVE_STREAM (stream);
  if (transfer.size == 0)
    return 0;
  REQUIRE (transfer.to_pageable || find (transfer.to, transfer.size), INVALID_VALUE,
      "the %zu bytes to write at %#llx are not in one allocation", transfer.size, transfer.to);
  REQUIRE (transfer.fill >= 0 || transfer.from_pageable || find (transfer.from, transfer.size),
      INVALID_VALUE, "the %zu bytes to read at %#llx are not in one allocation", transfer.size,
      transfer.from);

  if (staging && transfer.from_pageable)
    transfer.staged =
        memcpy (g_malloc (transfer.size), (void *) (guintptr) transfer.from, transfer.size);
  copy = g_new (Transfer, 1);
  *copy = transfer;
  stream_enqueue (stream, transfer_run, copy, transfer_free);
  if (staging && transfer.to_pageable)
    stream_finish (stream);
  return state.sticky_error;
}

#define REQUIRE_HOST(pointer) \
  REQUIRE (!find_kind ((guintptr) pointer, 1, STANDIN_DEVICE_MEMORY), INVALID_VALUE, \
      "%p is device memory", pointer)

int
cuMemcpyHtoDAsync_v2 (GstCudaOpsAddress to, const void *from, size_t size, GstCudaOpsStream stream)
{
  Transfer transfer = { to, (guintptr) from, size, .fill = -1 };

  ENTER (NEEDS_CONTEXT);
  REQUIRE_HOST (from);
  transfer.from_pageable = !find (transfer.from, 1);
  return submit (transfer, stream);
}

int
cuMemcpyDtoHAsync_v2 (void *to, GstCudaOpsAddress from, size_t size, GstCudaOpsStream stream)
{
  Transfer transfer = { (guintptr) to, from, size, .fill = -1 };

  ENTER (NEEDS_CONTEXT);
  REQUIRE_HOST (to);
  transfer.to_pageable = !find (transfer.to, 1);
  return submit (transfer, stream);
}

int
cuMemcpyDtoDAsync_v2 (
    GstCudaOpsAddress to, GstCudaOpsAddress from, size_t size, GstCudaOpsStream stream)
{
  ENTER (NEEDS_CONTEXT);
  return submit ((Transfer){ to, from, size, .fill = -1 }, stream);
}

static gboolean
belongs_to (GstCudaOpsAddress address, GstCudaOpsContext context)
{
  Allocation *allocation = find (address, 1);

  return allocation && allocation->object.context == context;
}

int
cuMemcpyPeerAsync (GstCudaOpsAddress to, GstCudaOpsContext to_context, GstCudaOpsAddress from,
    GstCudaOpsContext from_context, size_t size, GstCudaOpsStream stream)
{
  ENTER (NEEDS_CONTEXT);
  REQUIRE (belongs_to (to, to_context) && belongs_to (from, from_context), INVALID_VALUE,
      "the memory is not of the contexts named");
  return submit ((Transfer){ to, from, size, .fill = -1 }, stream);
}

int
cuMemsetD8Async (GstCudaOpsAddress to, unsigned char value, size_t size, GstCudaOpsStream stream)
{
  ENTER (NEEDS_CONTEXT);
  return submit ((Transfer){ to, 0, size, .fill = value }, stream);
}
