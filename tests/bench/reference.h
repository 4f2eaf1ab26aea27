/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the plugin's CPU back end gives for a job, and whether another result agrees with it. */

#pragma once

#include <glib.h>

/* A result is compared with the reference after this many frames. */
#define BENCH_CHECKED_FRAMES 2

typedef GBytes *(*BenchCompute) (void);

/* Calls @compute once for each value of the option `job`, and each time if there is none. */
GBytes *bench_reference_get (BenchCompute compute);

/* Fails the case unless @found is within @tolerance of @wanted. */
void bench_expect (gdouble found, gdouble wanted, gdouble tolerance, gsize index);

/* The same for each sample in @size bytes, whose type is the option `samples` (uint8). */
void bench_expect_samples (
    gconstpointer found, gconstpointer wanted, gsize size, gdouble tolerance);
