/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads cases from the command line or the standard input, and prints their results. */

#include "case.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The driver takes too long to make more pinned or device buffers than this. */
#define MAX_DRIVER_SLOTS 4096

static gchar **options;
static GString *result;

const gchar *
bench_text (const gchar *key, const gchar *fallback)
{
  const gchar *value = g_environ_getenv (options, key);

  return value ? value : fallback;
}

gdouble
bench_number (const gchar *key, gdouble fallback)
{
  const gchar *text = bench_text (key, NULL);

  return text ? g_ascii_strtod (text, NULL) : fallback;
}

gboolean
bench_is (const gchar *key, const gchar *value)
{
  return g_strcmp0 (bench_text (key, NULL), value) == 0;
}

guint
bench_slots (gsize size, gboolean pageable)
{
  guint slots = bench_number ("rotate", 512 * BENCH_MIB) / BENCH_INPUTS / size;

  return CLAMP (slots, 2, pageable ? G_MAXUINT : MAX_DRIVER_SLOTS);
}

gdouble
bench_time_run (void (*run) (gpointer data, guint64 count), gpointer data, guint64 count)
{
  gdouble start = bench_now ();

  run (data, count);
  return bench_now () - start;
}

guint64
bench_calibrate (void (*run) (gpointer data, guint64 count), gpointer data)
{
  gdouble round = bench_number ("seconds", 0.1);

  for (guint64 count = 1;; count *= 4) {
    gdouble elapsed = bench_time_run (run, data, count);

    /* A run may be slow only because it is the first to need so much memory. */
    if (elapsed >= round / 8)
      elapsed = fmin (elapsed, bench_time_run (run, data, count));
    if (elapsed >= round / 8)
      return MAX (2, count * round / elapsed);
  }
}

void
bench_report (const gchar *key, gdouble value)
{
  g_string_append_printf (result, "%s\"%s\": %.12g", result->len ? ", " : "", key, value);
}

void
bench_report_rounds (gdouble *seconds, guint64 count, gsize size)
{
  gdouble median = bench_quantile (seconds, BENCH_ROUNDS, 0.5);

  bench_report ("gbps", 3e-9 * size * count / median);
  bench_report ("per_second", count / median);
  bench_report ("spread", (seconds[BENCH_ROUNDS - 1] - seconds[0]) / median);
  bench_report ("count", count);
}

/* Streaming threads may be running, so no exit handler may. The figures so far go with the reason,
 * to help in finding it. */
static G_GNUC_NORETURN void
leave (const gchar *key, gchar *reason, int status)
{
  for (gchar *c = reason; *c; c++)
    *c = !g_ascii_isprint (*c) || *c == '\\' ? ' ' : *c == '"' ? '\'' : *c;
  printf ("{%s%s\"%s\": \"%s\"}\n", result->str, result->len ? ", " : "", key, reason);
  fflush (stdout);
  _exit (status);
}

#define DEFINE_EXIT(name, key, status) \
  void name (const gchar *format, ...) \
  { \
    va_list arguments; \
    va_start (arguments, format); \
    gchar *reason = g_strdup_vprintf (format, arguments); \
    va_end (arguments); \
    leave (key, reason, status); \
  }

DEFINE_EXIT (bench_fail, "error", EXIT_FAILURE)
DEFINE_EXIT (bench_skip, "skipped", 77)

static gdouble
read_clock (clockid_t clock)
{
  struct timespec time;

  clock_gettime (clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

gdouble
bench_now (void)
{
  return read_clock (CLOCK_MONOTONIC);
}

gdouble
bench_cpu_time (void)
{
  return read_clock (CLOCK_PROCESS_CPUTIME_ID);
}

gdouble
bench_thread_cpu_time (void)
{
  return read_clock (CLOCK_THREAD_CPUTIME_ID);
}

static int
compare (const void *first, const void *second)
{
  gdouble a = *(const gdouble *) first, b = *(const gdouble *) second;

  return (a > b) - (a < b);
}

gdouble
bench_quantile (gdouble *values, gsize count, gdouble fraction)
{
  qsort (values, count, sizeof *values, compare);
  return values[(gsize) (fraction * count)];
}

static void
run_case (const gchar *text, const BenchMeasure *measure)
{
  options = g_strsplit (text, ",", -1);
  result = g_string_new (NULL);
  for (gchar **option = options; *option; option++) {
    g_autofree gchar *escaped = *option;

    if (!(*option = g_uri_unescape_string (escaped, NULL)))
      bench_fail ("wrongly escaped: %s", escaped);
  }
  while (measure->name && g_strcmp0 (measure->name, options[0]) != 0)
    measure++;
  if (!measure->name)
    bench_fail ("no such measure: %s", text);

  measure->run ();
  printf ("{%s}\n", result->str);
  fflush (stdout);
  g_string_free (result, TRUE);
  g_strfreev (options);
}

static void
run_input (const BenchMeasure *measures)
{
  g_autofree gchar *line = NULL;
  gsize size = 0;

  while (getline (&line, &size, stdin) > 0)
    run_case (g_strchomp (line), measures);
}

int
bench_main (int argc, char **argv, const BenchMeasure *measures)
{
  if (argc < 2) {
    g_printerr ("Usage: %s MEASURE[,KEY=VALUE...]...\nbench.py --list prints the cases.\n", *argv);
    return EXIT_FAILURE;
  }
  for (int i = 1; i < argc; i++) {
    if (strcmp (argv[i], "-") == 0)
      run_input (measures);
    else
      run_case (argv[i], measures);
  }
  return EXIT_SUCCESS;
}
