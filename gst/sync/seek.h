/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a seek of the output into one for each input, so that the data that meets afterwards is
 * what would have met playing from the start. */

#pragma once

#include "cue.h"
#include "track.h"

G_BEGIN_DECLS

typedef struct {
  gdouble rate;
  GstFormat format;
  GstSeekFlags flags;
  GstSeekType start_type, stop_type;
  gint64 start, stop;
  GstClockTime trickmode_interval;
  guint32 seqnum;
} GstCudaOpsSeek;

void gst_cuda_ops_seek_from_event (GstCudaOpsSeek *self, GstEvent *event);

/* The flushing seek of the output that gives @segment on sink_0. */
void gst_cuda_ops_seek_from_segment (
    GstCudaOpsSeek *self, const GstSegment *segment, const GstCudaOpsTracks *tracks);

/* NULL if it ends before it starts. */
GstEvent *gst_cuda_ops_seek_to_event (const GstCudaOpsSeek *self);

/* Makes the seek one that all @tracks can follow to the same place. FALSE if there is none, with
 * an @error where the user should hear why. */
gboolean gst_cuda_ops_seek_agree (
    GstCudaOpsSeek *self, const GstCudaOpsTracks *tracks, GError **error);

/* Gives the seek for the source of @track, and notes in @cue what part of that is wanted. FALSE if
 * the place has no counterpart there. */
gboolean gst_cuda_ops_seek_translate (const GstCudaOpsSeek *self, const GstCudaOpsTracks *tracks,
    const GstCudaOpsTrack *track, GstCudaOpsSeek *own, GstCudaOpsCue *cue);

/* Moves a seek in bytes past the header of the file that @track is read from. */
void gst_cuda_ops_seek_skip_header (GstCudaOpsSeek *self, const GstCudaOpsTrack *track);

G_END_DECLS
