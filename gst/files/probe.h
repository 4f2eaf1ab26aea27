/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the streams of a file or a URI, by decoding up to its first picture. */

#pragma once

#include "launch.h"

G_BEGIN_DECLS

/* The names in the pipeline that is probed. */
#define CUDAOPS_PROBE_SOURCE "source"
#define CUDAOPS_PROBE_DECODER "decoder"

typedef struct {
  gboolean has_video;
  GstCaps *video; /* of the first stream, decoded; NULL if they are not known */
  gboolean is_turned; /* by its orientation tag */
  GPtrArray *sounds; /* the caps of each track, as the container has them */
  GError *undecodable; /* why there is no video after all, or NULL */
} CudaOpsStreams;

/* @launch ends in a decoding bin. With @data, it starts with an appsrc, which is given that. */
gboolean cudaops_streams_probe (
    CudaOpsStreams *self, const CudaOpsLaunch *launch, GBytes *data, GError **error);
void cudaops_streams_clear (CudaOpsStreams *self);

G_END_DECLS
