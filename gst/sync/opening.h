/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Examines the first bytes of a raw input: a file with a header would be read as if the header were
 * samples. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* All zeros has seen nothing. */
typedef struct {
  guint8 bytes[12];
  gsize size;
} GstCudaOpsOpening;

/* Looks at the next @buffer. Error messages read on from the name of a pad. */
gboolean gst_cuda_ops_opening_check (GstCudaOpsOpening *self, GstBuffer *buffer, GError **error);

G_END_DECLS
