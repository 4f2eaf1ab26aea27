/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the back end, and lets other threads see it and its statistics. */

#pragma once

#include "gst/backend/backend.h"
#include "settings.h"

G_BEGIN_DECLS

typedef struct {
  /* Replaced only in a state change or by the output thread, which alone read it without the lock.
   */
  GstCudaOpsBackend *backend;
  GstCudaOpsBackendChoice choice;
  gint device_id;

  GMutex lock;
  GstCudaOpsStats stats;
  guint64 mapped_before; /* the allocator's downloads that @stats leaves out */
} GstCudaOpsSelector;

void gst_cuda_ops_selector_init (GstCudaOpsSelector *self);
void gst_cuda_ops_selector_clear (GstCudaOpsSelector *self);

/* These post their messages from @element, and notify its active-backend. */

/* Opens the back end that @settings ask for, unless it is open. */
gboolean gst_cuda_ops_selector_open (
    GstCudaOpsSelector *self, GstElement *element, const GstCudaOpsSettings *settings);
void gst_cuda_ops_selector_close (GstCudaOpsSelector *self, GstElement *element);

/* Under backend=auto, changes to the CPU with a warning, because CUDA failed with @error. */
gboolean gst_cuda_ops_selector_fall_back (
    GstCudaOpsSelector *self, GstElement *element, const GError *error);

void gst_cuda_ops_selector_reset_stats (GstCudaOpsSelector *self);
void gst_cuda_ops_selector_publish_stats (GstCudaOpsSelector *self);

/* For any thread. */

GstCudaOpsStats gst_cuda_ops_selector_get_stats (GstCudaOpsSelector *self);
GstCudaOpsBackendChoice gst_cuda_ops_selector_get_active (GstCudaOpsSelector *self);
gboolean gst_cuda_ops_selector_uses_device (GstCudaOpsSelector *self, gconstpointer device);

/* References, or NULL. */
GstAllocator *gst_cuda_ops_selector_get_allocator (GstCudaOpsSelector *self);
GstContext *gst_cuda_ops_selector_get_context (GstCudaOpsSelector *self);

gboolean gst_cuda_ops_selector_answer_context_query (GstCudaOpsSelector *self, GstQuery *query);

G_END_DECLS
