/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the capture of a graph forbids to all threads of the process. */

#include "private.h"

static __thread int thread_mode;

int
capture_check (const gchar *name)
{
  static const gchar *const unsafe[] = { "cuCtxSynchronize", "cuEventQuery", "cuEventSynchronize",
    "cuMemAlloc_v2", "cuMemFree_v2", "cuMemFreeHost", "cuMemHostAlloc", "cuModuleLoadData",
    "cuModuleUnload", "cuStreamSynchronize", NULL };

  if (g_strcmp0 (name, state.capture_from) == 0)
    state.captured = state.to_capture;
  REQUIRE (!state.captured || thread_mode == GST_CU_STREAM_CAPTURE_MODE_RELAXED ||
          !g_strv_contains (unsafe, name),
      STREAM_CAPTURE_UNSUPPORTED, "a graph is being captured");
  return 0;
}

int
cuThreadExchangeStreamCaptureMode (int *mode)
{
  int previous = thread_mode;

  thread_mode = *mode;
  *mode = previous;
  return 0;
}

int
cuStreamIsCapturing (GstCudaOpsStream stream, int *status)
{
  ENTER (NEEDS_CONTEXT);
  *status = stream && stream == state.captured;
  if (!*status)
    RESOLVE_STREAM (stream);
  return 0;
}
