/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the entries of a colour look-up table stand for. */

#pragma once

#include <glib.h>
#include <string.h>

G_BEGIN_DECLS

typedef struct {
  guint size; /* entries along each axis; 0 if there is no such part */
  gfloat min[3], max[3]; /* the R, G and B of the first entry and of the last */
} GstCudaOpsLookPart;

#define GST_CUDA_OPS_LOOK_PART(size) ((GstCudaOpsLookPart){ size, .max = { 1, 1, 1 } })

/* The entries of a curve for each channel, and then those of a cube, in which red runs fastest. All
 * zeros is any other table. */
typedef struct {
  GstCudaOpsLookPart curve, cube;
} GstCudaOpsLook;

static inline gboolean
gst_cuda_ops_look_equal (const GstCudaOpsLook *a, const GstCudaOpsLook *b)
{
  return memcmp (a, b, sizeof *a) == 0;
}

G_END_DECLS
