/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the reports of a stream of samples, window by window, from what its jobs store. */

#pragma once

#include "backend.h"

G_BEGIN_DECLS

/* What one job stores. */
typedef struct _GstCudaOpsReading GstCudaOpsReading;

void gst_cuda_ops_reading_free (GstCudaOpsReading *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsReading, gst_cuda_ops_reading_free)

typedef struct _GstCudaOpsMeter GstCudaOpsMeter;

typedef struct {
  /* A window begins so many @samples into the reading that is being added. Returns the structure
   * that is to get its report. */
  GstStructure *(*begin) (gpointer user_data, guint64 samples);
  /* Takes that structure back. */
  void (*post) (gpointer user_data, GstStructure *report);
} GstCudaOpsMeterFuncs;

GstCudaOpsMeter *gst_cuda_ops_meter_new (void);
void gst_cuda_ops_meter_free (GstCudaOpsMeter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsMeter, gst_cuda_ops_meter_free)

/* Gives @job, whose plan has measures, its place after the job before and frames to store in. */
GstCudaOpsReading *gst_cuda_ops_meter_new_reading (
    GstCudaOpsMeter *self, GstCudaOpsBackend *backend, GstCudaOpsJob *job, GError **error);

/* The readings that it has not taken in never will be. */
void gst_cuda_ops_meter_rewind (GstCudaOpsMeter *self);

/* Takes in @reading, whose job has finished. One of another report first ends the window. */
gboolean gst_cuda_ops_meter_add (GstCudaOpsMeter *self, const GstCudaOpsReading *reading,
    const GstCudaOpsMeterFuncs *funcs, gpointer user_data, GError **error);

/* Rewinds, ends the window that has begun, and returns its report. NULL if none has. */
GstStructure *gst_cuda_ops_meter_finish (GstCudaOpsMeter *self);

G_END_DECLS
