/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the rules for sink_0 and those for the other inputs share. */

#pragma once

#include "formats.h"
#include "input-caps.h"

G_BEGIN_DECLS

/* An array of caps, the best first. */
GPtrArray *gst_cuda_ops_choices_new (void);
/* Appends empty caps, and gives them to be filled. */
GstCaps *gst_cuda_ops_choices_add (GPtrArray *choices);
/* The answer to @query. What works for @media follows the choices. */
GstCaps *gst_cuda_ops_choices_answer (
    GPtrArray *choices, const GstCudaOpsCapsQuery *query, GstCudaOpsMedia media);

/* The format in which the data reaches a converter upstream, or NULL if that is still open. */
const gchar *gst_cuda_ops_caps_query_source_format (const GstCudaOpsCapsQuery *query);

/* Whether @format holds the audio from upstream exactly, as far as that is known. */
gboolean gst_cuda_ops_caps_query_audio_fits (
    const GstCudaOpsCapsQuery *query, const GstAudioFormatInfo *format);

/* The format that @caps name first, or NULL. */
const gchar *gst_cuda_ops_caps_first_format (const GstCaps *caps);

G_END_DECLS
