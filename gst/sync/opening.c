/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "opening.h"

#include <string.h>

#include "gst/memory/allocator.h"

gboolean
gst_cuda_ops_opening_check (GstCudaOpsOpening *self, GstBuffer *buffer, GError **error)
{
  const guint8 *start = self->bytes;
  const gchar *kind, *remedy;

  if (self->size == sizeof self->bytes)
    return TRUE;
  /* Device memory does not come from a file, and looking would download it. */
  if (gst_cuda_ops_buffer_is_on_device (buffer)) {
    self->size = sizeof self->bytes;
    return TRUE;
  }
  self->size +=
      gst_buffer_extract (buffer, 0, self->bytes + self->size, sizeof self->bytes - self->size);

  if (memcmp (start, "\x93NUMPY", 6) == 0) {
    kind = "NumPy .npy";
    remedy = "Save the array with array.tofile() instead";
  } else if ((memcmp (start, "RIFF", 4) == 0 || memcmp (start, "RF64", 4) == 0) &&
      memcmp (start + 8, "WAVE", 4) == 0) {
    kind = "WAV";
    remedy = "Put wavparse in front of it";
  } else if (memcmp (start, "\x89PNG\r\n\x1a\n", 8) == 0) {
    kind = "PNG";
    remedy = "Put pngdec in front of it";
  } else {
    return TRUE;
  }

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE,
      "got a %s file, not raw samples. %s.", kind, remedy);
  return FALSE;
}
