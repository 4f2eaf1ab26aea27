/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's modules and launches. A module is a shared object of kernels for the host. */

#include "private.h"

#include <fenv.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define MAX_ARGUMENT_BYTES 4096
#define MAX_BLOCK_THREADS 1024
#define MAX_GRID_Y 65535

struct CUmod_st {
  Object object;
  void *library;
  GSList *functions;
};

struct CUfunc_st {
  GstCudaOpsModule module;
  const StandinKernel *kernel;
  const gchar *name;
};

typedef struct {
  StandinLaunch launch;
  GstCudaOpsFunction function;
  gpointer argument;
} Launch;

static GSList *functions; /* of every loaded module */
static const Launch *running;
static jmp_buf kernel_fault;

/* A cubin runs within its major version, and PTX on anything as new. */
static gboolean
runs_here (const gchar *target, int architecture)
{
  int own = state.pose->architecture;

  return architecture <= own && (g_str_equal (target, "compute") || architecture / 10 == own / 10);
}

int
cuModuleLoadData (GstCudaOpsModule *module, const void *image)
{
  const gchar *path = "libcuda.so.1"; /* which holds the built-in kernels */
  gchar target[8];
  int architecture, path_start;
  void *library;

  ENTER (NEEDS_CONTEXT);
  REQUIRE (image, INVALID_VALUE, "there is no image");
  if (strncmp (image, STANDIN_IMAGE_MAGIC, strlen (STANDIN_IMAGE_MAGIC)) == 0) {
    REQUIRE (sscanf (image, "%*s %7[a-z]_%d %n", target, &architecture, &path_start) == 2,
        INVALID_VALUE, "the image is damaged");
    if (!runs_here (target, architecture))
      return GST_CUDA_ERROR_NO_BINARY_FOR_GPU;
    path = (const gchar *) image + path_start;
  }
  REQUIRE ((library = dlopen (path, RTLD_NOW | RTLD_NODELETE)), INVALID_VALUE, "%s", dlerror ());

  *module = standin_object_new (STANDIN_MODULE, sizeof **module);
  (*module)->library = library;
  return 0;
}

int
cuModuleUnload (GstCudaOpsModule module)
{
  ENTER (NEEDS_CONTEXT | ALWAYS_ACTS);
  REQUIRE_OWN (module, STANDIN_MODULE);
  context_finish (module->object.context);
  for (GSList *link = module->functions; link; link = link->next)
    functions = g_slist_remove (functions, link->data);
  g_slist_free_full (module->functions, g_free);
  dlclose (module->library);
  standin_object_free (module);
  return call.result;
}

int
cuModuleGetFunction (GstCudaOpsFunction *function, GstCudaOpsModule module, const char *name)
{
  g_autofree gchar *symbol = g_strconcat ("standin_kernel_", name, NULL);
  const StandinKernel *kernel;

  ENTER (NEEDS_CONTEXT);
  REQUIRE_OWN (module, STANDIN_MODULE);
  if (!(kernel = dlsym (module->library, symbol)))
    return STANDIN_CUDA_ERROR_NOT_FOUND;
  for (GSList *link = module->functions; link; link = link->next) {
    if ((*function = link->data)->kernel == kernel)
      return 0;
  }
  *function = g_new (struct CUfunc_st, 1);
  **function = (struct CUfunc_st){ module, kernel, g_intern_string (name) };
  module->functions = g_slist_prepend (module->functions, *function);
  functions = g_slist_prepend (functions, *function);
  return 0;
}

static StandinWindow
resolve (unsigned long long address, unsigned size)
{
  gboolean aligned = address % size == 0;
  StandinWindow window;
  const gchar *problem = aligned
      ? memory_resolve (running->function->module->object.context, address, size, &window)
      : "misaligned";

  if (!problem)
    return window;
  state.sticky_error = standin_misuse (
      aligned ? STANDIN_CUDA_ERROR_ILLEGAL_ADDRESS : STANDIN_CUDA_ERROR_MISALIGNED_ADDRESS,
      "the kernel %s touched %u bytes at %#llx: %s", running->function->name, size, address,
      problem);
  longjmp (kernel_fault, 1);
}

/* The waiting thread's floating-point mode, such as flush-to-zero, is not a GPU's. */
static void
launch_run (gpointer data)
{
  fenv_t mode;

  running = data;
  fegetenv (&mode);
  fesetenv (FE_DFL_ENV);
  if (setjmp (kernel_fault) == 0)
    running->function->kernel->run (&running->launch);
  fesetenv (&mode);
}

static void
launch_free (gpointer data)
{
  state.pending_launches--;
  g_free (((Launch *) data)->argument);
  g_free (data);
}

int
cuLaunchKernel (GstCudaOpsFunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
    GstCudaOpsStream stream, void **parameters, void **extra)
{
  guint64 threads = (guint64) block_x * block_y;
  gpointer argument;
  Launch *launch;
  gsize size;

  ENTER (NEEDS_CONTEXT);
  RESOLVE_STREAM (stream);
  REQUIRE (g_slist_find (functions, function), INVALID_HANDLE, "the function is not loaded");
  REQUIRE_OWN (function->module, STANDIN_MODULE);
  REQUIRE (grid_x > 0 && grid_x <= G_MAXINT32 && grid_y > 0 && grid_y <= MAX_GRID_Y &&
          threads > 0 && threads <= MAX_BLOCK_THREADS,
      INVALID_VALUE, "a grid of %u x %u blocks of %u x %u", grid_x, grid_y, block_x, block_y);
  size = function->kernel->argument_size;
  REQUIRE (size <= MAX_ARGUMENT_BYTES, INVALID_VALUE, "an argument of %zu bytes", size);
  REQUIRE (grid_z > 0 && grid_z <= MAX_GRID_Y && block_z == 1 && shared_bytes == 0 && parameters &&
          !extra,
      INVALID_VALUE, "the stand-in runs 2-D blocks with one parameter and no shared memory");

  argument = memcpy (g_malloc (size), parameters[0], size);
  launch = g_new (Launch, 1);
  *launch = (Launch){ { { grid_x, grid_y, grid_z }, { block_x, block_y }, argument, resolve },
    function, argument };
  state.pending_launches++;
  stream_enqueue (stream, launch_run, launch, launch_free);
  return 0;
}
