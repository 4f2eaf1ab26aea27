/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-pipeline: measures whole pipelines. This file has their throughput. */

#include "measures.h"
#include "rig.h"

static void
run_batch (gpointer rig, guint64 count)
{
  bench_rig_send (rig, count, FALSE);
  bench_rig_wait (rig, FALSE);
}

/* Results in device memory reach the sink early, so a batch says little about the time of a round
 * unless it is longer than the element's queue. */
static guint64
warm_up (BenchRig *rig, guint64 count)
{
  guint64 least = bench_number ("warmup", 8);

  if (rig->stream.memory == BENCH_MEMORY_UPLOADED)
    least += rig->stream.slots;
  bench_rig_play (rig);
  run_batch (rig, MAX (least, count / 8));
  if (count == 0)
    count = bench_calibrate (run_batch, rig);
  /* Reading the result leaves the GPU idle for the start of the round. */
  bench_rig_check (rig);
  return count;
}

/* These show which path ran. They cover the last round with its warm-up. */
static void
report_stats (BenchRig *rig)
{
  static const gchar *const fields[] = { "buffers", "launches", "bytes-staged", "bytes-uploaded",
    "bytes-downloaded" };
  g_autoptr (GstStructure) stats = NULL;
  guint64 value;

  if (bench_text ("element", NULL))
    return;
  g_object_get (rig->element, "stats", &stats, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
    if (gst_structure_get_uint64 (stats, fields[i], &value))
      bench_report (fields[i], value);
  }
}

/* Each round is a stream of its own, timed from an empty pipeline to its end, which the element
 * sends once the GPU has finished. */
static void
measure_throughput (void)
{
  gdouble seconds[BENCH_ROUNDS], cpu_seconds[BENCH_ROUNDS];
  guint64 count = 0;

  bench_rig_hold_gpu ();
  g_autoptr (BenchRig) rig = bench_rig_new_streaming ();

  for (guint round = 0; round < BENCH_ROUNDS; round++) {
    bench_rig_stop (rig);
    count = warm_up (rig, count);

    gdouble cpu_start = bench_cpu_time (), start = bench_now ();
    bench_rig_send (rig, count, TRUE);
    bench_rig_wait (rig, TRUE);
    seconds[round] = rig->time - start;
    cpu_seconds[round] = bench_cpu_time () - cpu_start;
    bench_rig_check (rig);
  }
  bench_report_rounds (seconds, count, rig->stream.size);
  bench_report ("cpu_ms_per_gib",
      1e3 * bench_quantile (cpu_seconds, BENCH_ROUNDS, 0.5) * 1024 * BENCH_MIB /
          (count * rig->stream.size));
  report_stats (rig);
}

int
main (int argc, char **argv)
{
  static const BenchMeasure measures[] = {
    { "throughput", measure_throughput },
    { "frames", bench_measure_frames },
    { "compile", bench_measure_compile },
    { "live", bench_measure_live },
    { "reference", bench_measure_reference },
    { "latency", bench_measure_latency },
    { "idle", bench_measure_idle },
    { "startup", bench_measure_startup },
    { "peak", bench_measure_peak },
    { "buffers", bench_measure_buffers },
    { "cycles", bench_measure_cycles },
    { "once", bench_measure_once },
    { NULL },
  };

  gst_init (&argc, &argv);
  gst_element_register (NULL, "benchsrc", GST_RANK_NONE, BENCH_TYPE_SOURCE);
  return bench_main (argc, argv, measures);
}
