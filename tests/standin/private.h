/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the stand-in share. One lock guards everything, and queued work runs under it
 * on the thread that waits. */

#pragma once

#include "launch.h"
#include "standin.h"

#define EXPORT __attribute__ ((visibility ("default")))

#define DECLARE(symbol, parameters) EXPORT int symbol parameters;
GST_CUDA_OPS_DRIVER_FUNCTIONS (DECLARE)
GST_CUDA_OPS_DRIVER_EGL_FUNCTIONS (DECLARE)
STANDIN_APPLICATION_FUNCTIONS (DECLARE)

typedef struct {
  const gchar *name;
  int n_devices, architecture;
  gboolean integrated, host_register, pageable_access;
} Pose;

/* The start of everything that a caller creates and must release. */
typedef struct {
  StandinKind kind;
  GstCudaOpsContext context;
} Object;

struct CUctx_st {
  Object object;
  int device;
  guint references;
  GstCudaOpsStream default_stream;
  GList *timelines; /* of its streams, and of destroyed ones that had work left */
};

/* control.c: calls, objects, faults and the verdict */

typedef enum {
  NEEDS_NOTHING = 0,
  NEEDS_INIT = 1 << 0,
  NEEDS_CONTEXT = 1 << 1 | NEEDS_INIT,
  /* Does its work even when it reports an injected or a sticky error. */
  ALWAYS_ACTS = 1 << 2,
} CallFlags;

typedef struct {
  int result;
  gboolean refused;
} Call;

EXPORT Call standin_enter (const gchar *name, CallFlags flags);
EXPORT void standin_leave (Call *call);

/* Opens every API function: takes the lock until it returns, and counts, checks or fails it. */
#define ENTER(flags) \
  __attribute__ ((cleanup (standin_leave))) Call call = standin_enter (__func__, flags); \
  if (call.refused) \
  return call.result

#define REQUIRE(condition, error, ...) \
  G_STMT_START \
  { \
    if (!(condition)) \
      return standin_misuse (STANDIN_CUDA_ERROR_##error, __VA_ARGS__); \
  } \
  G_STMT_END

/* @handle is a live object of @kind, and belongs to the current context. */
#define REQUIRE_OWN(handle, kind) \
  REQUIRE (standin_is_live (handle, kind) && ((Object *) (handle))->context == current_context (), \
      INVALID_HANDLE, "the " #handle " is dead, or not of the current context")

/* For a symbol that must exist and is never called. */
#define DEFINE_UNUSED(symbol) \
  EXPORT int symbol (void); \
  int symbol (void) \
  { \
    ENTER (NEEDS_NOTHING); \
    return standin_misuse (STANDIN_CUDA_ERROR_UNKNOWN, "the stand-in does not do this"); \
  }

/* Reports a mistake of the caller, and returns @result. */
EXPORT int standin_misuse (int result, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
/* The context that this thread pushed last is no leak if it is never popped. */
EXPORT int standin_excuse_push (void);
EXPORT gpointer standin_object_new (StandinKind kind, gsize size);
EXPORT void standin_object_free (gpointer object);
EXPORT gboolean standin_is_live (gconstpointer handle, StandinKind kind);
guint count_objects_of (GstCudaOpsContext context);

typedef struct {
  const Pose *pose; /* NULL before cuInit() */
  int process; /* that called cuInit() */
  int sticky_error;
  gboolean held, no_devices;
  gsize memory_limit, pinned_limit;
  GstCudaOpsStream captured, to_capture;
  const gchar *capture_from;
  guint pending_launches, pushes;
} State;

extern State state;

/* capture.c */

/* Fails if this thread's call of the function @name would break a capture. */
int capture_check (const gchar *name);

/* context.c */

GstCudaOpsContext current_context (void);
void finish_all_contexts (void);

/* stream.c */

void context_open_streams (GstCudaOpsContext context);
void context_close_streams (GstCudaOpsContext context);
/* Turns the names of the default stream into that stream. Returns NULL after misuse. */
GstCudaOpsStream stream_resolve (GstCudaOpsStream stream);
/* Later calls @run unless the context is broken, and then @done. */
void stream_enqueue (
    GstCudaOpsStream stream, void (*run) (gpointer), gpointer data, GDestroyNotify done);
void stream_finish (GstCudaOpsStream stream);
void context_finish (GstCudaOpsContext context);

#define RESOLVE_STREAM(stream) \
  if (!(stream = stream_resolve (stream))) \
  return STANDIN_CUDA_ERROR_INVALID_HANDLE

/* memory.c */

/* Returns why a kernel in @context may not touch these bytes, or NULL and a window around them. */
const gchar *memory_resolve (
    GstCudaOpsContext context, GstCudaOpsAddress address, gsize size, StandinWindow *window);

/* Gives @bytes an address for the current context, and takes it away again without waiting. */
GstCudaOpsAddress memory_alias (char *bytes, gsize size);
void memory_unalias (GstCudaOpsAddress address);

/* Where these bytes of an allocation are kept, or NULL. */
EXPORT char *standin_memory_bytes (GstCudaOpsAddress address, gsize size);

/* egl.c */

#define STANDIN_MAX_PLANES 3

typedef struct {
  char *bytes;
  gsize pitch, row_bytes, rows;
} StandinPlane;

/* An EGLImage, which libnvbufsurface makes. */
typedef struct {
  Object object;
  gboolean block_linear;
  guint n_planes, registrations;
  StandinPlane planes[STANDIN_MAX_PLANES];
} StandinImage;
