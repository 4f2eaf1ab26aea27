/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times work on frames, in the same way for the pipelines, the copy kernel and NPP. */

#pragma once

#include <glib.h>

/* How many frames of @size an input rotates through: at least half of the option `rotate`. */
guint bench_frame_slots (gsize size);

/* Reports the median microseconds a frame, and their spread. @run works on @count times @unit
 * frames, and waits for the GPU. If the option `cupti` gives the path of that library, only the
 * time inside kernels counts. */
void bench_time_frames (void (*run) (gpointer data, guint64 count), gpointer data, guint unit);

/* Reports the median microseconds of a frame that comes alone. @run works on frame @number, waits
 * for the GPU, and returns the seconds that it took. */
void bench_time_lone_frames (gdouble (*run) (gpointer data, guint number), gpointer data);
