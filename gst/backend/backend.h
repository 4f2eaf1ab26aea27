/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element asks of the CPU or the GPU. One thread uses a back end at a time. */

#pragma once

#include "gst/memory/allocator.h"
#include "slices.h"

G_BEGIN_DECLS

/* X (field, name) */
#define GST_CUDA_OPS_STATS(X) \
  X (buffers, "buffers") \
  X (samples, "samples") \
  X (launches, "launches") \
  X (bytes_staged, "bytes-staged") \
  X (bytes_uploaded, "bytes-uploaded") \
  X (bytes_downloaded, "bytes-downloaded") \
  X (compiles, "compiles") \
  X (frames_reused, "frames-reused") \
  X (frames_skipped, "frames-skipped") \
  X (frames_dropped, "frames-dropped") \
  X (regions_dropped, "regions-dropped")

#define GST_CUDA_OPS_STATS_FIELD(field, name) guint64 field;
typedef struct {
  GST_CUDA_OPS_STATS (GST_CUDA_OPS_STATS_FIELD)
} GstCudaOpsStats;

/* A job that has been started. It holds what the GPU may still touch. */
typedef struct {
  gboolean deferred; /* it must stay where it is, unused, until the back end has been flushed */
  GstCudaOpsFence *fence; /* NULL if the job is done at once */
  GError *error; /* of a job that was deferred */
  GstMiniObject *held[4]; /* enough for most jobs */
  guint n_held;
  GSList *more_held;
  GArray *maps; /* GstMapInfo */
  GstMemory *fetch; /* to download before it is handed on */
} GstCudaOpsTask;

/* Takes the reference to @object, a GstMiniObject. */
void gst_cuda_ops_task_hold (GstCudaOpsTask *self, gpointer object);

/* Waits for the job, and makes its output ready. */
gboolean gst_cuda_ops_task_finish (GstCudaOpsTask *self, GError **error);

/* Waits for the job, if need be, and lets go of its memory. */
void gst_cuda_ops_task_clear (GstCudaOpsTask *self);

typedef struct _GstCudaOpsBackend GstCudaOpsBackend;

/* A plan in the form that one back end runs. */
typedef struct _GstCudaOpsExecutable GstCudaOpsExecutable;

struct _GstCudaOpsBackend {
  GstCudaOpsDevice *device; /* NULL on the CPU */
  GstContext *context; /* shared with GStreamer's CUDA elements, or NULL */
  GstCudaOpsAllocator *allocator;
  GstCudaOpsStats stats;

  /* Buffers up to the first size are quicker gathered into jobs of up to the second. */
  gsize batch_buffer_bytes, batch_bytes;
  GstCudaOpsSlicing slicing;

  GstMemory *(*alloc) (GstCudaOpsBackend *self, gsize size, gboolean to_host, GError **error);

  /* Moves @frame, which will be read many times, to the back end's own memory. */
  gboolean (*keep) (GstCudaOpsBackend *self, GstCudaOpsFrame *frame, GError **error);

  /* Makes @plan ready to run, on frames or on @batches of them. @plan must outlive the result,
   * which may be released while its jobs are still running. */
  GstCudaOpsExecutable *(*prepare) (
      GstCudaOpsBackend *self, const GstCudaOpsPlan *plan, gboolean batches, GError **error);
  void (*release) (GstCudaOpsBackend *self, GstCudaOpsExecutable *executable);

  /* A bit for each temporary whose frame @executable never touches. NULL if it touches all. */
  guint64 (*spares) (const GstCudaOpsExecutable *executable);

  /* Compiles what prepare() would, on any thread, and returns how many kernels that took. NULL if
   * prepare() is quick. */
  guint64 (*precompile) (
      const GstCudaOpsBackend *self, const GstCudaOpsPlan *plan, gboolean batches);

  /* Starts @job. Jobs run in order. @task must be cleared, also after a failure. */
  gboolean (*run) (GstCudaOpsBackend *self, GstCudaOpsExecutable *executable,
      const GstCudaOpsJob *job, GstCudaOpsTask *task, GError **error);

  /* Starts @job on memory of the caller's, which @storages give by buffer in place of its frames.
   * On a GPU that is work on the caller's @stream, and nothing waits for it. */
  gboolean (*launch) (GstCudaOpsBackend *self, GstCudaOpsExecutable *executable,
      const GstCudaOpsJob *job, const GstCudaOpsStorage *storages, GstCudaOpsStream stream,
      GError **error);

  /* Starts the jobs that it has deferred. NULL if it defers none. */
  void (*flush) (GstCudaOpsBackend *self);

  void (*finalize) (GstCudaOpsBackend *self); /* may be NULL */
};

GstCudaOpsBackend *gst_cuda_ops_cpu_backend_new (void);

/* Fails if it could not run a named element, or with @compiles a formula. */
GstCudaOpsBackend *gst_cuda_ops_cuda_backend_new (
    GstElement *element, gint device_id, gboolean compiles, GError **error);

/* One for formulas, in the primary context, whose jobs all start by launch(). It has no stream. */
GstCudaOpsBackend *gst_cuda_ops_cuda_launcher_new (gint device_id, GError **error);

void gst_cuda_ops_backend_free (GstCudaOpsBackend *self);

/* A frame of @layout in its own memory, which is not cleared. If @like is a batch, so is that. */
GstCudaOpsFrame *gst_cuda_ops_backend_new_frame (GstCudaOpsBackend *self,
    const GstCudaOpsLayout *layout, const GstCudaOpsFrame *like, gboolean to_host, GError **error);

/* keep(), unless @frame has been kept. */
static inline gboolean
gst_cuda_ops_backend_keep (GstCudaOpsBackend *self, GstCudaOpsFrame *frame, GError **error)
{
  frame->kept = frame->kept || self->keep (self, frame, error);
  return frame->kept;
}

G_END_DECLS
