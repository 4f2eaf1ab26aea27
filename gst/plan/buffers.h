/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of all memory that a plan reads or writes. A job binds a frame to each entry. */

#pragma once

#include "gst/bits.h"
#include "gst/format/layout.h"

G_BEGIN_DECLS

/* A set of them has a bit for each. */
#define GST_CUDA_OPS_MAX_BUFFERS 48

/* The most jobs that are started together. */
#define GST_CUDA_OPS_MAX_SHARED_JOBS 16

typedef enum {
  GST_CUDA_OPS_BUFFER_INPUT,
  GST_CUDA_OPS_BUFFER_STATE, /* what one job writes for later ones */
  GST_CUDA_OPS_BUFFER_TEMPORARY, /* what one stage writes for later ones; it lasts with the plan */
  GST_CUDA_OPS_BUFFER_OUTPUT,
  GST_CUDA_OPS_BUFFER_READOUT, /* the statistics or a table, for the host to make a report of */
  GST_CUDA_OPS_BUFFER_LINE, /* a run of samples for later stages, after as much of its past as they
                               read */
  GST_CUDA_OPS_BUFFER_TERMS, /* a run of samples, for the host to take a percentile of */
  GST_CUDA_OPS_BUFFER_TOTALS, /* of each section that the job meets, for the host to add up */
  GST_CUDA_OPS_BUFFER_MASK, /* where the job's regions of interest are */
  GST_CUDA_OPS_BUFFER_GUARD, /* which cells of a stage are near those */
} GstCudaOpsBufferRole;

/* Along one axis, in pixels. The result is needed within a margin of each region, in whole units. A
 * guard marks its own units that lie within its own margin of that. */
typedef struct {
  guint result_margin, result_unit;
  guint margin, unit;
} GstCudaOpsCover;

/* Frames of one layout, one after another, which jobs write in turn. */
typedef struct {
  guint depth;
  gboolean starts_at_zero; /* otherwise the first frame stands for all before it */
} GstCudaOpsRing;

typedef struct {
  GstCudaOpsBufferRole role;
  guint pad; /* of an input; of a readout, 1 more than its table's name; else just its own */
  guint age; /* of an input, in frames before this job's */
  gboolean is_table; /* it is read whole by every job */
  GstCudaOpsLayout layout;
  GstCudaOpsRing ring; /* of a state */
  guint64 key; /* of a state or a line with a past: the same in every plan that can go on with it */

  /* Of a line. */
  guint past; /* in samples of each channel */
  guint mirrors; /* 1 more than the input whose bytes it has, or 0 if a stage fills it */
  gboolean is_decimated; /* it has only the samples that the output has */
  GstCudaOpsCover cover[2]; /* of a guard, along x and y */
} GstCudaOpsBuffer;

/* The past of a line is a multiple of so many samples, which keeps its run aligned. */
#define GST_CUDA_OPS_LINE_ALIGNMENT 16

/* The entry that a job is run for: its output, or else its readout. */
#define GST_CUDA_OPS_RESULT_BUFFER 0

/* Of GstCudaOpsBuffer. */
typedef GArray GstCudaOpsBuffers;

static inline const GstCudaOpsBuffer *
gst_cuda_ops_buffers_at (const GstCudaOpsBuffers *self, guint index)
{
  return &g_array_index (self, GstCudaOpsBuffer, index);
}

/* Takes the place of the entry with the same role, pad and age, if any. Returns its index. */
guint gst_cuda_ops_buffers_put (GstCudaOpsBuffers *self, const GstCudaOpsBuffer *buffer);

/* A bit for each entry that has @role. */
guint64 gst_cuda_ops_buffers_with_role (const GstCudaOpsBuffers *self, GstCudaOpsBufferRole role);

/* A name such as "sink_1[-1]" or "state". */
gchar *gst_cuda_ops_buffer_name (const GstCudaOpsBuffer *self);

G_END_DECLS
