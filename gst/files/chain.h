/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements that bring an input to its pad of cudaexpr. */

#pragma once

#include "gst/files/input.h"

G_BEGIN_DECLS

/* The name of cudaexpr in the pipeline. */
#define CUDAOPS_ELEMENT "formula"

typedef enum {
  CUDAOPS_SOUND_NONE,
  CUDAOPS_SOUND_COPIED,
  CUDAOPS_SOUND_DECODED,
} CudaOpsSound;

/* What the output needs of an input. */
typedef struct {
  CudaOpsSound sound; /* beside the video */
  gboolean upright; /* otherwise the element sees to that */
  gboolean by_name; /* another process is to run the pipeline */
} CudaOpsDemands;

/* Fails for raw frames or sound with no caps, or with caps that do not fit the file. */
gboolean cudaops_chain_check (const CudaOpsInput *input, GError **error);

/* Adds a chain that ends at the input's pad. */
void cudaops_chain_add (
    const CudaOpsInput *input, const CudaOpsDemands *demands, CudaOpsLaunch *launch);

/* Starts a chain with that @track of its sound. */
void cudaops_chain_add_sound (
    const CudaOpsInput *input, CudaOpsSound sound, guint track, CudaOpsLaunch *launch);

/* Only up to the element @decoder, whose pads are the streams. */
void cudaops_chain_add_decoder (const CudaOpsInput *input, const gchar *source,
    const gchar *decoder, gboolean by_name, CudaOpsLaunch *launch);

G_END_DECLS
