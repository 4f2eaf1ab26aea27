/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The object detections of GstAnalytics, which are read without its headers or a link to it. */

#pragma once

#include "mapping.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsBox box; /* upright, around all pixels that it touches */
  GQuark type;
  guint id;
} GstCudaOpsDetection;

typedef void (*GstCudaOpsDetectionFunc) (const GstCudaOpsDetection *detection, gpointer data);

/* That of GstAnalyticsRelationMeta, or 0 while no such meta has been made. */
GType gst_cuda_ops_analytics_api (void);

/* Some detectors describe each object twice, so it passes over those that @buffer also has a
 * GstVideoRegionOfInterestMeta for. FALSE if @meta cannot be read. */
gboolean gst_cuda_ops_analytics_foreach_detection (
    GstBuffer *buffer, GstMeta *meta, GstCudaOpsDetectionFunc func, gpointer data);

G_END_DECLS
