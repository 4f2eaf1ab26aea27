/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The time that the GPU spends inside this process's kernels, from CUPTI's activity records. */

#pragma once

#include <glib.h>

/* Traces from now on, with the library at @path. Launches are then slower, so a process that
 * traces times nothing else. */
void bench_cupti_start (const gchar *path);

/* Returns the seconds of the @kernels since the last call, and fails the case if there were none.
 * They must have finished. @kernels may be NULL. */
gdouble bench_cupti_collect (guint64 *kernels);
