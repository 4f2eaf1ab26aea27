/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One input: where it is, and what it holds. */

#pragma once

#include "probe.h"
#include "quirks.h"

G_BEGIN_DECLS

typedef enum {
  CUDAOPS_MEDIA_DATA, /* an array, a table or raw samples, which the element reads itself */
  CUDAOPS_MEDIA_VIDEO,
  CUDAOPS_MEDIA_AUDIO,
} CudaOpsMedia;

/* What is said of one input. */
typedef struct {
  const gchar *name; /* a path, a URI or "-" */
  gchar *caps;
  gint blocksize; /* or 0 */
  GHashTable *properties; /* of its pad, from name to text */
} CudaOpsInputOptions;

typedef struct {
  const CudaOpsInputOptions *options;
  guint index;

  gchar *path; /* NULL for a URI */
  const gchar *uri_source, *uri_property; /* that read a URI with no decoder */
  gint fd; /* of what can be opened only once; else -1 */
  goffset size; /* of a regular file; else 0 */
  gboolean is_camera;
  gchar *suffix;

  GstCaps *caps; /* that the user gave, or NULL */
  const gchar *type; /* the media type of a file that needs decoding, or NULL */
  gboolean is_encoded, is_npy;
  const gchar *picture_decoder; /* where decodebin would not do, or NULL */
  CudaOpsQuirks quirks;
  gchar *colorimetry; /* that its decoder will not tell, or NULL */
  CudaOpsStreams streams;
  const gchar *warning; /* to follow its name, or NULL */

  CudaOpsMedia media; /* which of them the formula gets */
} CudaOpsInput;

/* Of a file with both video and sound, the formula gets the @preferred. */
CudaOpsInput *cudaops_input_open (
    const CudaOpsInputOptions *options, guint index, CudaOpsMedia preferred, GError **error);
void cudaops_input_free (CudaOpsInput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudaOpsInput, cudaops_input_free)

/* Whether it is a single picture, as far as its type tells. */
gboolean cudaops_input_is_picture (const CudaOpsInput *self);

/* Whether the user gave it caps of that type. */
gboolean cudaops_input_has_caps (const CudaOpsInput *self, const gchar *media_type);

G_END_DECLS
