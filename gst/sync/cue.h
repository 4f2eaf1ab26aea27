/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the seeker tells the pairing about one input. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* All zeros is an input that no seek has moved. It is paired by running time, or from its next
 * sample on. */
typedef struct {
  /* It answers the same seek as sink_0, and is paired by its place in the stream. For sink_0: some
   * other input does. */
  gboolean follows;
  gboolean adopted; /* that seek reached it another way, so it may start later than is needed */

  /* As they were when playing from the start. */
  GstClockTimeDiff lag; /* it meets sink_0 at its own stream time plus this */
  GstClockTimeDiff first_time; /* the stream time of its first data */

  /* It has been sought to more than this, to be sure of a partner for every frame of sink_0. These
   * are its own stream times, or with @by_index the numbers of its frames. */
  gboolean by_index;
  gint64 from, to;

  /* For sink_0: how far the seek went past its end. */
  GstClockTimeDiff overshoot;
} GstCudaOpsCue;

G_END_DECLS
