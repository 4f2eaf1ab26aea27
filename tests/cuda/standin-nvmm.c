/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in catches each kind of mistake with NVMM. Every case is a child process, since the
 * verdict is the exit status. */

#include "application.h"
#include "gst/driver/nvbufsurface.h"

#define WIDTH 16

typedef struct {
  const gchar *name;
  void (*run) (void);
  const gchar *complaint; /* a pattern */
} Case;

static struct {
  GST_CUDA_OPS_NVBUF_FUNCTIONS (APPLICATION_FIELD)
  GST_CUDA_OPS_DRIVER_EGL_FUNCTIONS (APPLICATION_FIELD)
} nv;

#define NV(call) g_assert_cmpint (nv.call, ==, 0)

static GstCudaOpsNvBufSurface *surface;
static GstCudaOpsNvBufParams *frame;
static GstCudaOpsResource resource;

/* Queues the GPU's writing of @value to the first row. */
static void
register_and_fill (guint8 value)
{
  GstCudaOpsEglFrame planes;

  NV (NvBufSurfaceMapEglImage (surface, 0));
  NV (cuGraphicsEGLRegisterImage (&resource, frame->egl_image, 0));
  NV (cuGraphicsResourceGetMappedEglFrame ((gpointer) &planes, resource, 0, 0));
  CU (cuMemsetD8Async ((guintptr) planes.planes[0], value, WIDTH, NULL));
}

static void
unregister (void)
{
  NV (cuGraphicsUnregisterResource (resource));
  NV (NvBufSurfaceUnMapEglImage (surface, 0));
}

static void
cpu_sees_finished_work_after_a_sync (void)
{
  const guint8 *row;

  register_and_fill (7);
  NV (NvBufSurfaceMap (surface, 0, -1, GST_NVBUF_MAP_READ));
  row = frame->mapped[0];
  NV (NvBufSurfaceSyncForCpu (surface, 0, -1));
  g_assert_cmpuint (row[0], !=, 7);
  CU (cuStreamSynchronize (NULL));
  g_assert_cmpuint (row[0], !=, 7);
  NV (NvBufSurfaceSyncForCpu (surface, 0, -1));
  g_assert_cmpuint (row[0], ==, 7);
  NV (NvBufSurfaceUnMap (surface, 0, -1));
  unregister ();
}

static void
missing_wait (void)
{
  register_and_fill (7);
  unregister ();
  cuda.cuStreamSynchronize (NULL);
}

static void
missing_cache_sync (void)
{
  NV (NvBufSurfaceMap (surface, 0, -1, GST_NVBUF_MAP_READ_WRITE));
  *(guint8 *) frame->mapped[0] = 7;
  NV (NvBufSurfaceUnMap (surface, 0, -1));
}

static void
leaked_registration (void)
{
  register_and_fill (7);
}

static void
stale_registration (void)
{
  register_and_fill (7);
  CU (cuStreamSynchronize (NULL));
  NV (NvBufSurfaceUnMapEglImage (surface, 0));
  NV (cuGraphicsUnregisterResource (resource));
}

#define CASE(function, complaint) \
  { \
    "/" #function, function, complaint \
  }

static const Case cases[] = {
  CASE (cpu_sees_finished_work_after_a_sync, NULL),
  CASE (missing_wait, "*freed before a queued copy ran*"),
  CASE (missing_cache_sync, "*NvBufSurfaceSyncForDevice() has not followed*"),
  CASE (leaked_registration, "*leaked registrations: 1*"),
  CASE (stale_registration, "*dies while CUDA has it registered*"),
};

static void
run_child (const Case *test)
{
  GstCudaOpsNvBufCreateParams params = { .width = WIDTH, .height = 2, .color_format = 1 };
  void *library = dlopen ("libnvbufsurface.so.1.0.0", RTLD_NOW);

#define LOAD(symbol, parameters) g_assert_nonnull ((nv.symbol = dlsym (library, #symbol)));
  GST_CUDA_OPS_NVBUF_FUNCTIONS (LOAD)
  GST_CUDA_OPS_DRIVER_EGL_FUNCTIONS (LOAD)

  application_open (0);
  NV (NvBufSurfaceCreate (&surface, 1, &params));
  frame = surface->list;
  test->run ();
  NV (NvBufSurfaceDestroy (surface));
  application_close (0);
}

static void
run_case (gconstpointer data)
{
  const Case *test = data;

  if (g_test_subprocess ()) {
    run_child (test);
    return;
  }
  g_test_trap_subprocess (NULL, 0, 0);
  g_assert_cmpint (g_test_trap_has_passed (), ==, !test->complaint);
  g_test_trap_assert_stderr (test->complaint ? test->complaint : "");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  if (!standin_get ())
    return 77;
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    g_test_add_data_func (cases[i].name, &cases[i], run_case);
  return g_test_run ();
}
