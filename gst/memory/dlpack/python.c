/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "python.h"

#include "export.h"
#include "gst/memory/handover.h"
#include "import.h"

#define VERSIONED "dltensor_versioned"
#define LEGACY "dltensor"

/* From Python's stable ABI, found in the process that has loaded the plugin. */
/* clang-format off */
#define PYTHON_FUNCTIONS(X) \
  X (int, Py_IsInitialized, (void)) \
  X (int, PyGILState_Ensure, (void)) \
  X (void, PyGILState_Release, (int state)) \
  X (void, Py_IncRef, (gpointer object)) \
  X (void, Py_DecRef, (gpointer object)) \
  X (gpointer, PyCapsule_New, (gpointer pointer, const char *name, GDestroyNotify destructor)) \
  X (int, PyCapsule_IsValid, (gpointer capsule, const char *name)) \
  X (gpointer, PyCapsule_GetPointer, (gpointer capsule, const char *name)) \
  X (int, PyCapsule_SetName, (gpointer capsule, const char *name))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define POINTER(result, symbol, parameters) result (*symbol) parameters;
#define NAME(result, symbol, parameters) #symbol,

static struct {
  PYTHON_FUNCTIONS (POINTER)
} python;

static gpointer
find_python (gpointer unused)
{
  static const gchar *const names[] = { PYTHON_FUNCTIONS (NAME) NULL };

  return (gpointer) gst_cuda_ops_resolve_symbols (g_module_open (NULL, 0), names, &python);
}

gboolean
gst_cuda_ops_python_init (GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const gchar *missing = g_once (&once, find_python, NULL);

  return !missing ||
      gst_cuda_ops_handover_refuse (error, "This interpreter lacks %s. Use CPython.", missing);
}

gboolean
gst_cuda_ops_python_locate (GstSample *sample, GstCudaOpsDlDevice *where, GError **error)
{
  return gst_cuda_ops_export_locate (sample, where, error);
}

/* Each kind of tensor as the other. */

static void
delete_legacy (GstCudaOpsDlLegacy *self)
{
  GstCudaOpsDlManaged *inner = self->context;

  inner->deleter (inner);
  g_free (self);
}

static GstCudaOpsDlLegacy *
legacy_around (GstCudaOpsDlManaged *inner)
{
  GstCudaOpsDlLegacy *self = g_new (GstCudaOpsDlLegacy, 1);

  *self = (GstCudaOpsDlLegacy){ inner->tensor, inner, delete_legacy };
  return self;
}

static void
delete_versioned (GstCudaOpsDlManaged *self)
{
  GstCudaOpsDlLegacy *inner = self->context;

  if (inner->deleter)
    inner->deleter (inner);
  g_free (self);
}

static GstCudaOpsDlManaged *
versioned_around (GstCudaOpsDlLegacy *inner)
{
  GstCudaOpsDlManaged *self = g_new (GstCudaOpsDlManaged, 1);

  *self =
      (GstCudaOpsDlManaged){ GST_CUDA_OPS_DL_MAJOR, 0, inner, delete_versioned, 0, inner->tensor };
  return self;
}

/* Capsules. A consumer takes one by renaming it. */

static gpointer
open_capsule (gpointer capsule, const gchar *name)
{
  return python.PyCapsule_IsValid (capsule, name) ? python.PyCapsule_GetPointer (capsule, name)
                                                  : NULL;
}

static void
destroy_capsule (gpointer capsule)
{
  GstCudaOpsDlManaged *versioned = open_capsule (capsule, VERSIONED);
  GstCudaOpsDlLegacy *legacy = open_capsule (capsule, LEGACY);

  if (versioned)
    versioned->deleter (versioned);
  if (legacy)
    legacy->deleter (legacy);
}

static void
drop_object (gpointer object)
{
  int state;

  if (!python.Py_IsInitialized ())
    return;
  state = python.PyGILState_Ensure ();
  python.Py_DecRef (object);
  python.PyGILState_Release (state);
}

gpointer
gst_cuda_ops_python_export (GstSample *sample, GstCudaOpsTensorFlags flags, gpointer stream,
    gpointer stream_owner, gboolean versioned, GError **error)
{
  GstCudaOpsDlManaged *managed = gst_cuda_ops_export_new (sample, flags, stream, error);
  gpointer capsule;
  int state;

  if (!managed)
    return NULL;

  state = python.PyGILState_Ensure ();
  if (stream_owner) {
    python.Py_IncRef (stream_owner);
    gst_cuda_ops_export_set_notify (managed, stream_owner, drop_object);
  }
  capsule = versioned ? python.PyCapsule_New (managed, VERSIONED, destroy_capsule)
                      : python.PyCapsule_New (legacy_around (managed), LEGACY, destroy_capsule);
  python.PyGILState_Release (state);
  return capsule;
}

gchar *
gst_cuda_ops_python_import (
    GstBuffer *buffer, gint device_id, gpointer capsule, gpointer stream, GError **error)
{
  GstCudaOpsDlLegacy *legacy = open_capsule (capsule, LEGACY);
  GstCudaOpsDlManaged *managed =
      legacy ? versioned_around (legacy) : open_capsule (capsule, VERSIONED);
  g_autoptr (GstBuffer) imported = NULL;
  g_autoptr (GstCaps) caps = NULL;

  if (!managed) {
    gst_cuda_ops_handover_refuse (error, "__dlpack__() did not return an unused DLPack capsule.");
    return NULL;
  }
  imported = gst_cuda_ops_import_new (device_id, managed, stream, &caps, error);
  if (!imported) {
    g_free (legacy ? managed : NULL);
    return NULL;
  }

  python.PyCapsule_SetName (capsule, legacy ? "used_" LEGACY : "used_" VERSIONED);
  gst_buffer_append_memory (buffer, gst_buffer_get_memory (imported, 0));
  return gst_caps_to_string (caps);
}
