/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inputs of one element, and the rules that hold for frames and samples alike. collect.h pairs
 * them. */

#pragma once

#include "set.h"
#include "unpack.h"

G_BEGIN_DECLS

/* How long an input may give nothing before a warning says so. */
#define GST_CUDA_OPS_PATIENCE_SECONDS 5

/* How the formula reads the inputs, with a bit for each pad. */
typedef struct {
  guint32 aligned_pads, previous_pads;
  gboolean uses_time, uses_history;
} GstCudaOpsReads;

/* All that the caller decides. It may change between two sets. */
typedef struct {
  GstCudaOpsPairingMode mode;
  GstCudaOpsEosPolicy eos_policy;
  GstCudaOpsReads reads;
  GstPad *src; /* whose peer may want an array as frames; or NULL */
  gboolean needs_all_data; /* an input may not join after the place of its first data */
  gsize batch_buffer_bytes; /* buffers up to this size share a set... */
  gsize batch_bytes; /* ...until it is this large */
  guint device_batch; /* so many buffers in device memory are worth a copy each to share a set */

  GstClockTimeDiff idle; /* how long the caller has been waiting for a set */
  /* GST_CLOCK_STIME_NONE unless live: the running time, and that up to which upstream owes all. */
  GstClockTimeDiff now, overdue;
} GstCudaOpsRules;

typedef struct {
  GstCudaOpsRules rules;
  GstCudaOpsInput *inputs[GST_CUDA_OPS_MAX_INPUTS]; /* by pad */
  guint n_slots; /* no input stands here or later */

  /* For the caller to empty. */
  GQueue outbox; /* events that come before the set */
  GQueue warnings; /* texts */
  GstCudaOpsSet set;

  /* While waiting: ask again once the rules' @overdue or @idle has reached these. */
  GstClockTimeDiff deadline, idle_limit;

  GstCudaOpsInput *lead; /* gives the boundaries and timestamps */
  GstClockTimeDiff last_time, end_time; /* of the last frame */
  GstClockTimeDiff closing_from; /* the rules' @idle when an input was found to have ended */
  guint64 last_samples; /* in the last buffer of the lead */
  guint64 held_position; /* the samples of the result so far, where all inputs are held */
} GstCudaOpsPairing;

#define GST_CUDA_OPS_FOR_EACH_INPUT(pairing, input) \
  for (GstCudaOpsInput *input = gst_cuda_ops_pairing_input_from (pairing, 0, TRUE); input; \
       input = gst_cuda_ops_pairing_input_from (pairing, input->index + 1, TRUE))

/* All but those that are read whole. */
#define GST_CUDA_OPS_FOR_EACH_STREAM(pairing, input) \
  for (GstCudaOpsInput *input = gst_cuda_ops_pairing_input_from (pairing, 0, FALSE); input; \
       input = gst_cuda_ops_pairing_input_from (pairing, input->index + 1, FALSE))

static inline GstCudaOpsInput *
gst_cuda_ops_pairing_input_from (const GstCudaOpsPairing *self, guint index, gboolean all)
{
  for (; index < self->n_slots; index++) {
    if (self->inputs[index] && (all || !gst_cuda_ops_input_is_read_whole (self->inputs[index])))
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

/* Lets go of the set, and of the frames that will not be read again. */
void gst_cuda_ops_pairing_release_set (GstCudaOpsPairing *self);

/* How long pairing by time holds data back. */
GstClockTime gst_cuda_ops_pairing_latency (const GstCudaOpsPairing *self);

/* Whether some running input is paired by index, so that no frame may be lost upstream. */
gboolean gst_cuda_ops_pairing_counts_frames (const GstCudaOpsPairing *self);

/* Whether @layout, which belongs to @input, can be combined with sink_0 by a formula that reads
 * @aligned_pads under the output's pixel. */
gboolean gst_cuda_ops_pairing_check_for (const GstCudaOpsPairing *self, guint32 aligned_pads,
    const GstCudaOpsInput *input, const GstCudaOpsLayout *layout, GError **error);

/* The rest is for the ways of pairing, and needs sink_0. */

static inline gboolean
gst_cuda_ops_pairing_check (const GstCudaOpsPairing *self, const GstCudaOpsInput *input,
    const GstCudaOpsLayout *layout, GError **error)
{
  return gst_cuda_ops_pairing_check_for (
      self, self->rules.reads.aligned_pads, input, layout, error);
}

static inline GstCudaOpsStatus
gst_cuda_ops_pairing_advance (GstCudaOpsPairing *self, GstCudaOpsInput *input, GError **error)
{
  return gst_cuda_ops_input_advance (input, input->index ? self->inputs[0] : NULL, error);
}

static inline GstCudaOpsUnpacking
gst_cuda_ops_pairing_unpacking (GstCudaOpsPairing *self)
{
  return (GstCudaOpsUnpacking){ self->rules.now, &self->warnings };
}

/* Settles how @input is paired, from the running @time of its first data. */
gboolean gst_cuda_ops_pairing_decide (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time, GError **error);

/* Whether @input goes by time, or will if its first buffer has a timestamp. */
gboolean gst_cuda_ops_pairing_may_be_timed (
    const GstCudaOpsPairing *self, const GstCudaOpsInput *input);

/* Whether a live output that starts at running @time can wait no longer. */
gboolean gst_cuda_ops_pairing_is_due (GstCudaOpsPairing *self, GstClockTimeDiff time);

/* Whether the caller has waited for @duration. */
gboolean gst_cuda_ops_pairing_has_waited (GstCudaOpsPairing *self, GstClockTimeDiff duration);

/* The output at running @time goes without new data of @input, which gets a warning in the end. */
void gst_cuda_ops_pairing_note_missed (
    GstCudaOpsPairing *self, GstCudaOpsInput *input, GstClockTimeDiff time);

void gst_cuda_ops_pairing_set_lead (GstCudaOpsPairing *self, GstCudaOpsInput *lead);

G_END_DECLS
