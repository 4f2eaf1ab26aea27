/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line. The properties of cudaexpr and of its pads are options too. */

#pragma once

#include "gst/files/chain.h"
#include "gst/formula/formula.h"

G_BEGIN_DECLS

#define CUDAOPS_MAX_INPUTS GST_CUDA_OPS_MAX_FORMULA_INPUTS

/* Names in the pipeline, beside CUDAOPS_ELEMENT. */
#define CUDAOPS_MUXER "muxer"
#define CUDAOPS_WAV_WRITER "wav"
#define CUDAOPS_SINK "output"

typedef struct {
  CudaOpsInputOptions inputs[CUDAOPS_MAX_INPUTS];
  guint n_inputs;
  GHashTable *properties; /* of the element, from name to text; the formula is among them */
  gchar *output, *format;
  gboolean audio, mute, json, print_pipeline, quiet, verbose;

  GObjectClass *element_class, *pad_class;
} CudaOpsOptions;

/* It borrows from @argv. After --help and --version, which it answers, there are no inputs. */
gboolean cudaops_options_parse (
    CudaOpsOptions *self, GstElementFactory *factory, gchar **argv, GError **error);
void cudaops_options_clear (CudaOpsOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CudaOpsOptions, cudaops_options_clear)

/* The text of one of the element's properties, or NULL if it was not given. */
const gchar *cudaops_options_get (const CudaOpsOptions *self, const gchar *property);

/* The option that sets @property of the element or of that input's pad, or NULL if none does. */
gchar *cudaops_options_spell (const CudaOpsOptions *self, const gchar *property, guint input);

G_END_DECLS
