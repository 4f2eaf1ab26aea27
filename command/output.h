/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the result goes: the formats of files, and the elements that write or show it. */

#pragma once

#include "options.h"

G_BEGIN_DECLS

typedef enum {
  CUDAOPS_OUTPUT_FILE,
  CUDAOPS_OUTPUT_VALUES, /* a .npy file, to be printed */
  CUDAOPS_OUTPUT_PLAYER,
  CUDAOPS_OUTPUT_NONE, /* only the report counts */
} CudaOpsOutputKind;

typedef struct _CudaOpsFormat CudaOpsFormat;

typedef struct {
  const CudaOpsOptions *options;
  CudaOpsOutputKind kind;
  const CudaOpsFormat *format; /* NULL without a file */
  const gchar *sample_type; /* that the name gives, or NULL */
  gboolean is_stdout;
  gboolean is_sequence; /* a file for each frame, as in frame%04d.png */
} CudaOpsOutput;

/* Finds the format of the file, if there is one. */
gboolean cudaops_output_init (CudaOpsOutput *self, const CudaOpsOptions *options, GError **error);

CudaOpsMedia cudaops_output_get_preferred_media (const CudaOpsOutput *self);

/* Settles the kind, or fails if the format cannot hold what comes of the @main input. */
gboolean cudaops_output_fit (CudaOpsOutput *self, const CudaOpsInput *main, GError **error);

CudaOpsDemands cudaops_output_get_demands (const CudaOpsOutput *self, const CudaOpsInput *main);

/* Whether a second frame would spoil the file. */
gboolean cudaops_output_is_one_picture (const CudaOpsOutput *self);

/* Given the @caps that the element has settled on, if any. */
void cudaops_output_warn_of_size (const CudaOpsOutput *self, const GstCaps *caps);

/* Goes on from cudaexpr to the sink, which writes to @location, and adds the sound of @main. */
void cudaops_output_describe (const CudaOpsOutput *self, const CudaOpsInput *main,
    const gchar *location, CudaOpsLaunch *launch);

G_END_DECLS
