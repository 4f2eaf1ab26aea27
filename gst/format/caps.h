/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps that the pads can have, whatever the formula and the properties are. */

#pragma once

#include "layout.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_MEMORIES 4

/* The caps features that video can be in besides system memory: best first, ending with NULL. */
typedef const gchar *const *GstCudaOpsMemories;

typedef enum {
  GST_CUDA_OPS_MEDIA_AUDIO = 1 << 0,
  GST_CUDA_OPS_MEDIA_FRAMES = 1 << 1, /* video, Bayer and tensors */
  GST_CUDA_OPS_MEDIA_ALL = GST_CUDA_OPS_MEDIA_AUDIO | GST_CUDA_OPS_MEDIA_FRAMES,
} GstCudaOpsMedia;

/* What @caps hold. Raw or unknown caps could stand for all. */
GstCudaOpsMedia gst_cuda_ops_caps_media (const GstCaps *caps);

/* What works. */
GstCaps *gst_cuda_ops_caps_supported (GstCudaOpsMedia media, GstCudaOpsMemories memories);

/* What works, followed by the near misses. Those must link, so that they can be refused with a
 * message that helps rather than with "could not link". */
GstCaps *gst_cuda_ops_caps_linkable (GstCudaOpsMedia media, GstCudaOpsMemories memories);

/* What works, for a person to read. */
gchar *gst_cuda_ops_caps_describe_supported (void);

/* What the output can be if sink_0 gets one of @upstream, and has @current so far. The latter may
 * be NULL. */
GstCaps *gst_cuda_ops_caps_producible (
    const GstCaps *upstream, GstCaps *current, GstCudaOpsMemories memories);

/* Appends @structure, which it takes, with the formats in @names. Video is appended once for each
 * memory. With no names, nothing is. */
void gst_cuda_ops_caps_append_formats (
    GstCaps *caps, GstStructure *structure, const GPtrArray *names, GstCudaOpsMemories memories);

G_END_DECLS
