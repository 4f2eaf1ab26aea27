/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which data of each input meets which, and when the output ends. */

#pragma once

#include "gst/formula/formula.h"
#include "input.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_EOS_SHORTEST,
  GST_CUDA_OPS_EOS_LONGEST,
  GST_CUDA_OPS_EOS_STRICT,
} GstCudaOpsEosPolicy;

/* One output buffer of a set. */
typedef struct {
  GstBuffer *source; /* gives its flags and metas; may be NULL */
  guint64 samples; /* of each channel; 0 for a frame */
  GstClockTime pts, dts, duration;
  guint64 offset, offset_end;
  gboolean counts_samples; /* the offsets are valid, and are to be turned into bytes */
  gboolean unfinished; /* the next part belongs to the same output buffer */
} GstCudaOpsPart;

/* The data of one job. */
typedef struct {
  GstCudaOpsFrame *spans[GST_CUDA_OPS_MAX_INPUTS]; /* by pad; NULL if absent or ended */
  GstCudaOpsFrame *previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS]; /* borrowed from the inputs */
  gdouble time; /* stream time in seconds, or NaN */
  gint64 index; /* of the first sample in the stream */
  GArray *parts;
  guint64 samples; /* of all parts */
  GstClockTimeDiff end_time; /* running time at the end of a frame, if it has one */
  guint frames_reused, frames_skipped;
} GstCudaOpsSet;

/* How the formula reads the inputs, with a bit for each pad. */
typedef struct {
  guint32 aligned_pads, previous_pads;
  gboolean uses_time;
} GstCudaOpsReads;

typedef struct {
  /* For the caller to set. */
  GstCudaOpsReads reads;
  GstCudaOpsInput *inputs[GST_CUDA_OPS_MAX_INPUTS]; /* by pad; sink_0 is never NULL in a call */
  guint n_slots; /* no input stands here or later */
  GstCudaOpsEosPolicy eos_policy;
  GstCudaOpsPairingMode mode;
  gsize batch_buffer_bytes; /* buffers up to this size share a set... */
  gsize batch_bytes; /* ...until it is this large */
  gboolean impatient; /* decide now what an input's ending leaves unused */
  /* Live: upstream owes everything up to this running time. Else GST_CLOCK_STIME_NONE. */
  GstClockTimeDiff overdue;

  /* For the caller to read, or to empty, after each call. */
  GQueue outbox; /* events that come before the set */
  GQueue warnings; /* texts */
  GstCudaOpsSet set;
  GstClockTimeDiff deadline; /* call again once @overdue reaches this */
  gboolean closing; /* an input has ended; the others are awaited only for a warning */
  GstClockTime latency; /* how long pairing by time holds data back */
  gboolean by_index; /* some running input is paired by index */

  GstCudaOpsInput *lead; /* gives the boundaries and timestamps */
  GstClockTimeDiff end_time; /* of the last frame */
  guint64 last_samples; /* in the last buffer of the lead */
} GstCudaOpsPairing;

#define GST_CUDA_OPS_FOR_EACH_INPUT(pairing, input) \
  for (GstCudaOpsInput *input = gst_cuda_ops_pairing_input_from (pairing, 0); input; \
       input = gst_cuda_ops_pairing_input_from (pairing, input->index + 1))

/* All but the tables. */
#define GST_CUDA_OPS_FOR_EACH_STREAM(pairing, input) \
  GST_CUDA_OPS_FOR_EACH_INPUT (pairing, input) \
    if (!input->is_table)

static inline GstCudaOpsInput *
gst_cuda_ops_pairing_input_from (const GstCudaOpsPairing *self, guint index)
{
  for (; index < self->n_slots; index++) {
    if (self->inputs[index])
      return self->inputs[index];
  }
  return NULL;
}

void gst_cuda_ops_pairing_init (GstCudaOpsPairing *self);
void gst_cuda_ops_pairing_clear (GstCudaOpsPairing *self);

/* Takes @input, which may be NULL, in place of the one at @index. */
void gst_cuda_ops_pairing_set_input (GstCudaOpsPairing *self, guint index, GstCudaOpsInput *input);

/* Starts over after a flush of sink_0. */
void gst_cuda_ops_pairing_reset (GstCudaOpsPairing *self);

/* Whether @layout, which belongs to @input, can be combined with sink_0 by a formula that reads
 * @aligned_pads under the output's pixel. */
gboolean gst_cuda_ops_pairing_check_for (const GstCudaOpsPairing *self, guint32 aligned_pads,
    const GstCudaOpsInput *input, const GstCudaOpsLayout *layout, GError **error);

/* Never blocks. READY fills the set, which must be cleared before the next call. */
GstCudaOpsStatus gst_cuda_ops_pairing_next (GstCudaOpsPairing *self, GError **error);
void gst_cuda_ops_pairing_clear_set (GstCudaOpsPairing *self);

G_END_DECLS
