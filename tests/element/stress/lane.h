/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pipeline of the stress test, and the steps of which actions are made. */

#pragma once

#include "oracle.h"
#include "tests/support/rig.h"

G_BEGIN_DECLS

/* Places are in the format of the pattern. */
typedef struct {
  gdouble rate;
  GstSeekFlags flags;
  gboolean from_the_end;
  guint64 start, stop; /* the stop may be GST_CLOCK_TIME_NONE */
} Seek;

typedef struct {
  const Setup *setup;
  const Pattern *pattern; /* of input 0 */
  gboolean is_control; /* a queue stands in the place of our element */
  Rig *rig;
  Oracle *oracle;
  PatternSrc *sources[3]; /* NULL for those that are files, or absent */
  GstElement *sink, *other_sink;

  GstState state; /* the last one asked for */
  gboolean prerolled; /* at least once since READY */
  gboolean has_had_guest; /* since READY */
  gboolean was_ended; /* by an EOS from the application, since READY */
  Seek seek; /* the last one since READY */
  guint still; /* the shift of input 1 */
  guint n_segments_done; /* messages */
} Lane;

Lane *lane_new (const Setup *setup, gboolean is_control, GRand *generator);
/* Stops and frees. Returns the number of samples that were checked. */
guint64 lane_finish (Lane *self);

gboolean lane_is_live (const Lane *self);
gboolean lane_has_formula (const Lane *self);

void lane_set_state (Lane *self, GstState state);
void lane_wait_for_state (Lane *self);
/* Goes to PAUSED at least, and waits for the first preroll. */
void lane_preroll (Lane *self);
/* Sends @seek to @element, which must accept it. */
void lane_seek (Lane *self, gpointer element, const Seek *seek);
/* Waits a little for more than @known, and fails on any unexpected message. */
Progress lane_wait (Lane *self, const Progress *known);
/* Plays @n_buffers or to the end, and checks that this is the segment that was asked for. */
void lane_play (Lane *self, guint64 n_buffers);
void lane_check_bus (Lane *self);

void lane_add_guest (Lane *self, guint32 seed);
void lane_remove_guest (Lane *self, gboolean in_a_flush);

G_END_DECLS
