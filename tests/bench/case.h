/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the benchmark's programs share: cases, results, and clocks.
 *
 * Each argument is one case, "measure,key=value,...", and gives one line of JSON. With "-", each
 * line of the standard input is. Values are escaped as in a URI. A case that fails or is skipped
 * ends the process, and bench.py starts another for the remaining ones. */

#pragma once

#include <glib.h>

#define BENCH_MIB ((gsize) 1 << 20)
#define BENCH_ROUNDS 3
#define BENCH_INPUTS 2

typedef struct {
  const gchar *name;
  void (*run) (void);
} BenchMeasure;

/* Runs the cases in @argv. @measures ends with an empty entry. */
int bench_main (int argc, char **argv, const BenchMeasure *measures);

/* Options of the running case. */
const gchar *bench_text (const gchar *key, const gchar *fallback);
gdouble bench_number (const gchar *key, gdouble fallback);
gboolean bench_is (const gchar *key, const gchar *value);

/* How many buffers of @size each input rotates through, so that no cache holds them. */
guint bench_slots (gsize size, gboolean pageable);

/* In seconds. */
gdouble bench_time_run (void (*run) (gpointer data, guint64 count), gpointer data, guint64 count);

/* Calls @run with growing counts, and returns the count that fills one round. */
guint64 bench_calibrate (void (*run) (gpointer data, guint64 count), gpointer data);

void bench_report (const gchar *key, gdouble value);
/* Reports the median of BENCH_ROUNDS @seconds, each for @count pairs of @size bytes. */
void bench_report_rounds (gdouble *seconds, guint64 count, gsize size);
G_GNUC_NORETURN void bench_fail (const gchar *format, ...) G_GNUC_PRINTF (1, 2);
G_GNUC_NORETURN void bench_skip (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* Seconds on the wall, and seconds of CPU time in all threads. */
gdouble bench_now (void);
gdouble bench_cpu_time (void);
gdouble bench_thread_cpu_time (void);

/* Sorts @values. */
gdouble bench_quantile (gdouble *values, gsize count, gdouble fraction);
