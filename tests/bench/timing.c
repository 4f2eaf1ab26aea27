/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "timing.h"

#include "case.h"
#include "cupti.h"

#define ROUNDS 5
#define LONE_FRAMES 41
#define TRACED_FRAMES 200

guint
bench_frame_slots (gsize size)
{
  return bench_slots (size, FALSE) + 1;
}

void
bench_time_frames (void (*run) (gpointer data, guint64 count), gpointer data, guint unit)
{
  const gchar *cupti = bench_text ("cupti", NULL);
  gdouble seconds[ROUNDS];
  guint64 count, kernels = 0;

  /* Once to load kernels and fill pools, and once more to bring the GPU's clock up. */
  run (data, 1);
  count = cupti ? TRACED_FRAMES / unit + 1 : bench_calibrate (run, data);
  if (cupti)
    bench_cupti_start (cupti);
  run (data, cupti ? count : count / 4 + 1);
  if (cupti)
    bench_cupti_collect (NULL);

  gdouble cpu_start = bench_cpu_time ();
  for (guint round = 0; round < ROUNDS; round++) {
    seconds[round] = bench_time_run (run, data, count);
    if (cupti)
      seconds[round] = bench_cupti_collect (&kernels);
  }
  gdouble frames = (gdouble) count * unit, median = bench_quantile (seconds, ROUNDS, 0.5);

  bench_report ("us", 1e6 * median / frames);
  bench_report ("per_second", frames / median);
  bench_report ("spread", (seconds[ROUNDS - 1] - seconds[0]) / median);
  bench_report ("count", frames);
  if (cupti)
    bench_report ("kernels_per_frame", kernels / frames);
  else
    bench_report ("cpu_us", 1e6 * (bench_cpu_time () - cpu_start) / ROUNDS / frames);
}

void
bench_time_lone_frames (gdouble (*run) (gpointer data, guint number), gpointer data)
{
  gdouble seconds[LONE_FRAMES];

  for (guint i = 0; i < LONE_FRAMES; i++)
    seconds[i] = run (data, i);
  bench_report ("lone_us", 1e6 * bench_quantile (seconds, LONE_FRAMES, 0.5));
}
