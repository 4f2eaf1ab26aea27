/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in's bookkeeping: calls, live objects, injected faults, and the verdict at exit. */

#include "private.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_MEMORY_LIMIT ((gsize) 3 << 30)

State state = { .memory_limit = DEFAULT_MEMORY_LIMIT, .pinned_limit = G_MAXSIZE };

/* Not a GRecMutex, so that ThreadSanitizer needs no help to see it. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static GHashTable *objects, *call_counts;
static guint n_live[STANDIN_N_KINDS], n_calls, n_misuses;
static const gchar *running;

static struct {
  const gchar *name, *struck;
  guint countdown;
  int result;
} fault;

#define LOCKED \
  __attribute__ ((cleanup (standin_leave), unused)) Call call = { pthread_mutex_lock (&lock) }

static __attribute__ ((constructor)) void
start (void)
{
  objects = g_hash_table_new (NULL, NULL);
  call_counts = g_hash_table_new (g_str_hash, g_str_equal);
}

int
standin_misuse (int result, const gchar *format, ...)
{
  g_autofree gchar *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  fprintf (stderr, "stand-in: misuse in %s: %s\n", running, text);
  n_misuses++;
  return result;
}

gpointer
standin_object_new (StandinKind kind, gsize size)
{
  Object *object = g_malloc0 (size);

  object->kind = kind;
  if (kind != STANDIN_CONTEXT && kind != STANDIN_PROGRAM)
    object->context = current_context ();
  g_hash_table_add (objects, object);
  n_live[kind]++;
  return object;
}

void
standin_object_free (gpointer object)
{
  n_live[((Object *) object)->kind]--;
  g_hash_table_remove (objects, object);
  g_free (object);
}

gboolean
standin_is_live (gconstpointer handle, StandinKind kind)
{
  return g_hash_table_contains (objects, handle) && ((const Object *) handle)->kind == kind;
}

guint
count_objects_of (GstCudaOpsContext context)
{
  GHashTableIter iter;
  gpointer object;
  guint count = 0;

  g_hash_table_iter_init (&iter, objects);
  while (g_hash_table_iter_next (&iter, &object, NULL))
    count += ((Object *) object)->context == context;
  return count;
}

static guint
calls (const gchar *name)
{
  LOCKED;
  return name ? GPOINTER_TO_UINT (g_hash_table_lookup (call_counts, name)) : n_calls;
}

static int
check_caller (CallFlags flags)
{
  if (flags & NEEDS_INIT) {
    REQUIRE (state.pose, NOT_INITIALIZED, "cuInit() has not succeeded");
    REQUIRE (state.process == getpid (), NOT_INITIALIZED, "the process forked after cuInit()");
  }
  if ((flags & NEEDS_CONTEXT) == NEEDS_CONTEXT)
    REQUIRE (current_context (), INVALID_CONTEXT, "no live context is current");
  return 0;
}

static int
inject_fault (const gchar *name)
{
  if (!fault.countdown || (fault.name && !g_str_equal (fault.name, name)) || --fault.countdown)
    return 0;
  fault.struck = name;
  if (fault.result == STANDIN_CUDA_ERROR_ILLEGAL_ADDRESS ||
      fault.result == STANDIN_CUDA_ERROR_MISALIGNED_ADDRESS)
    state.sticky_error = fault.result;
  return fault.result;
}

Call
standin_enter (const gchar *name, CallFlags flags)
{
  int result;

  pthread_mutex_lock (&lock);
  running = name;
  n_calls++;
  g_hash_table_insert (call_counts, (gpointer) name, GUINT_TO_POINTER (calls (name) + 1));

  if ((result = check_caller (flags)) || (result = capture_check (name)))
    return (Call){ result, TRUE };
  result = inject_fault (name);
  if (!result && (flags & NEEDS_CONTEXT) == NEEDS_CONTEXT)
    result = state.sticky_error;
  return (Call){ result, result && !(flags & ALWAYS_ACTS) };
}

void
standin_leave (Call *call)
{
  pthread_mutex_unlock (&lock);
}

static guint
live (StandinKind kind)
{
  LOCKED;
  return kind == STANDIN_PUSH ? state.pushes : n_live[kind];
}

static guint
pending_launches (void)
{
  LOCKED;
  return state.pending_launches;
}

static guint
misuses (void)
{
  LOCKED;
  return n_misuses;
}

static void
inject (const gchar *name, guint nth, int result)
{
  LOCKED;
  fault.name = g_intern_string (name);
  fault.struck = NULL;
  fault.countdown = nth;
  fault.result = result;
}

static const gchar *
failed (void)
{
  LOCKED;
  return fault.struck;
}

static void
limit_memory (gsize bytes)
{
  LOCKED;
  state.memory_limit = bytes;
}

static void
limit_pinned (gsize bytes)
{
  LOCKED;
  state.pinned_limit = bytes;
}

static void
capture (GstCudaOpsStream stream, const gchar *from)
{
  LOCKED;
  state.captured = from ? NULL : stream;
  state.to_capture = stream;
  state.capture_from = from;
}

static void
remove_devices (void)
{
  LOCKED;
  state.no_devices = TRUE;
}

static void
hold (gboolean held)
{
  LOCKED;
  state.held = held;
}

static void
reset (void)
{
  LOCKED;
  inject (NULL, 0, 0);
  state.sticky_error = 0;
  state.held = state.no_devices = FALSE;
  state.memory_limit = DEFAULT_MEMORY_LIMIT;
  state.pinned_limit = G_MAXSIZE;
  capture (NULL, NULL);
  n_calls = 0;
  g_hash_table_remove_all (call_counts);
}

EXPORT const Standin standin_control = { live, calls, pending_launches, misuses, inject, failed,
  limit_memory, remove_devices, hold, reset, limit_pinned, capture };

static __attribute__ ((destructor)) void
give_verdict (void)
{
  static const gchar *const names[STANDIN_N_KINDS] = { "contexts", "pushes of a context", "streams",
    "events", "modules", "NVRTC programs", "device allocations", "pinned allocations",
    "surface arrays", "maps of surfaces", "EGL images", "registrations" };
  gboolean bad;

  /* A forked child is not answerable for its parent's objects. */
  if (state.pose && state.process != getpid () && !n_misuses)
    return;

  if ((bad = misuses () > 0))
    fprintf (stderr, "stand-in: misuses: %u\n", misuses ());
  for (StandinKind kind = 0; kind < STANDIN_N_KINDS; kind++) {
    if (live (kind) > 0) {
      fprintf (stderr, "stand-in: leaked %s: %u\n", names[kind], live (kind));
      bad = TRUE;
    }
  }
  if (bad) {
    fflush (NULL);
    _exit (STANDIN_EXIT_STATUS);
  }
}
