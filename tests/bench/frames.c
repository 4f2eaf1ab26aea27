/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures a job on real frames, in one pipeline or in several together (option: pipelines).
 * With lone=1, it also times frames that come one by one. With prepare=1, it only computes the
 * reference and has the kernels compiled. */

#include "gpu.h"
#include "gst/memory/cudaops.h"
#include "job.h"
#include "measures.h"
#include "timing.h"

/* For live pipelines to start and fill their slots. */
#define LIVE_START (GST_SECOND / 4)
#define LIVE_START_PER_PIPELINE (15 * GST_MSECOND)
#define LIVE_WARMUP_FRAMES 24

/* Enough for frames to share a launch, which may take kernels of its own. */
#define PREPARED_TURNS 8

#define JOB(jobs, index) ((BenchJob *) (jobs)->pdata[index])

static GPtrArray *
new_jobs (gboolean live)
{
  GPtrArray *jobs = g_ptr_array_new_with_free_func ((GDestroyNotify) bench_job_free);
  guint count = MAX (1, bench_number ("pipelines", 1));
  guint sharers = bench_is ("prepare", "1") ? BENCH_COUNTLESS : count;

  bench_rig_hold_gpu ();
  while (jobs->len < count)
    g_ptr_array_add (jobs, bench_job_new (bench_rig_uses_gpu (), sharers, live));
  return jobs;
}

/* A result in device memory reaches the sink before the GPU has written it. */
static void
order_default_stream_after (GstBuffer *result)
{
  g_autoptr (GError) error = NULL;

  if (!gst_cuda_ops_buffer_map_device (result, GST_MAP_READ, NULL, &error) ||
      !gst_cuda_ops_buffer_unmap_device (result, GST_MAP_READ, NULL, &error))
    bench_fail ("%s", error->message);
}

static void
send_frames (GPtrArray *jobs, guint64 frames)
{
  for (guint i = 0; i < jobs->len; i++)
    bench_rig_send (JOB (jobs, i)->rig, frames, FALSE);
}

static void
wait_for_frames (GPtrArray *jobs)
{
  for (guint i = 0; i < jobs->len; i++) {
    BenchRig *rig = JOB (jobs, i)->rig;

    bench_rig_wait (rig, FALSE);
    if (!rig->result)
      bench_fail ("the stream ended early");
    if (bench_rig_uses_gpu ())
      order_default_stream_after (rig->result);
  }
  if (bench_rig_uses_gpu ())
    bench_gpu_wait ();
}

/* After whole turns through the slots, the last frame is again the one that is checked. */
static void
run_turns (gpointer data, guint64 turns)
{
  GPtrArray *jobs = data;

  send_frames (jobs, turns * JOB (jobs, 0)->slots);
  wait_for_frames (jobs);
}

static void
check_all (GPtrArray *jobs, GBytes *expected)
{
  for (guint i = 0; i < jobs->len; i++)
    bench_job_check (JOB (jobs, i), expected);
}

/* With history, only these have a result that the reference can know. */
static void
check_first_frames (GPtrArray *jobs, GBytes *expected)
{
  for (guint i = 0; i < jobs->len; i++)
    bench_rig_play (JOB (jobs, i)->rig);
  for (guint frame = 0; frame < BENCH_CHECKED_FRAMES; frame++) {
    send_frames (jobs, 1);
    wait_for_frames (jobs);
  }
  check_all (jobs, expected);
}

/* When the latest frame entered the element, and when the GPU had written its result. */
typedef struct {
  BenchJob *job;
  gdouble entered[BENCH_MAX_SOURCES], finished;
} LoneFrame;

static GstPadProbeReturn
note_entry (GstPad *pad, GstPadProbeInfo *info, gpointer time)
{
  *(gdouble *) time = bench_now ();
  return GST_PAD_PROBE_OK;
}

/* One call that waits, as a peer has. */
static GstPadProbeReturn
note_finish (GstPad *pad, GstPadProbeInfo *info, gpointer time)
{
  bench_gpu_wait ();
  return note_entry (pad, info, time);
}

static gdouble
run_lone_frame (gpointer data, guint number)
{
  LoneFrame *frame = data;
  gdouble entered = 0;

  bench_rig_send (frame->job->rig, 1, FALSE);
  bench_rig_wait (frame->job->rig, FALSE);
  for (guint i = 0; i < frame->job->n_inputs; i++)
    entered = MAX (entered, frame->entered[i]);
  return frame->finished - entered;
}

/* This ends the stream, since the probes write to the stack. */
static void
time_lone_frames (BenchJob *job)
{
  const GstPadProbeType type = GST_PAD_PROBE_TYPE_BUFFER;
  LoneFrame frame = { job };

  for (guint i = 0; i < job->n_inputs; i++)
    bench_add_probe (job->rig->sources[i], "src", type, note_entry, &frame.entered[i]);
  bench_add_probe (job->rig->element, "src", type, note_finish, &frame.finished);
  bench_time_lone_frames (run_lone_frame, &frame);
  bench_rig_stop (job->rig);
}

void
bench_measure_frames (void)
{
  g_autoptr (GPtrArray) jobs = new_jobs (FALSE);
  g_autoptr (GBytes) expected = bench_job_reference ();

  check_first_frames (jobs, expected);
  if (bench_is ("prepare", "1")) {
    run_turns (jobs, PREPARED_TURNS);
    return;
  }

  bench_time_frames (run_turns, jobs, jobs->len * JOB (jobs, 0)->slots);
  bench_report ("result_bytes", g_bytes_get_size (expected));
  if (!bench_is ("history", "1"))
    check_all (jobs, expected);
  if (bench_is ("lone", "1"))
    time_lone_frames (JOB (jobs, 0));
}

/* Until the first frames have come out, which for a long formula is the compiler's time. */
void
bench_measure_compile (void)
{
  g_autoptr (GPtrArray) jobs = new_jobs (FALSE);
  g_autoptr (GBytes) expected = bench_job_reference ();
  gdouble wall = -bench_now (), cpu = -bench_cpu_time ();

  bench_rig_play (JOB (jobs, 0)->rig);
  send_frames (jobs, BENCH_CHECKED_FRAMES);
  wait_for_frames (jobs);
  bench_report ("seconds", wall + bench_now ());
  bench_report ("cpu_seconds", cpu + bench_cpu_time ());
  check_all (jobs, expected);
}

/* When each frame passes one pad. */
static GstPadProbeReturn
note_time (GstPad *pad, GstPadProbeInfo *info, gpointer times)
{
  gdouble now = bench_now ();

  g_array_append_val (times, now);
  return GST_PAD_PROBE_OK;
}

static GArray *
watch (GstElement *element, const gchar *pad_name, guint frames)
{
  GArray *times = g_array_sized_new (FALSE, FALSE, sizeof (gdouble), frames);

  bench_add_probe (element, pad_name, GST_PAD_PROBE_TYPE_BUFFER, note_time, times);
  return times;
}

/* Returns the times at the sink, and then those at each input that is a stream. */
static GPtrArray *
play_live (BenchJob *job, GstClockTime base_time, guint frames)
{
  GPtrArray *pads = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  BenchRig *rig = job->rig;

  g_ptr_array_add (pads, watch (rig->sink, "sink", frames));
  for (guint i = 0; i < job->n_inputs; i++) {
    if (job->inputs[i].live)
      g_ptr_array_add (pads, watch (rig->sources[i], "src", frames));
  }
  /* No frame may be given up as late, or the result would be another. */
  g_object_set (rig->element, "latency", (guint64) GST_SECOND, NULL);
  gst_element_set_start_time (rig->pipeline, GST_CLOCK_TIME_NONE);
  gst_element_set_base_time (rig->pipeline, base_time);
  bench_rig_play (rig);
  return pads;
}

/* From the last of a frame's inputs to the sink. */
static void
add_latencies (GArray *latencies, GPtrArray *pads)
{
  GArray *sink = pads->pdata[0];

  for (guint frame = LIVE_WARMUP_FRAMES; frame < sink->len; frame++) {
    gdouble entered = 0;

    for (guint i = 1; i < pads->len; i++)
      entered = MAX (entered, g_array_index ((GArray *) pads->pdata[i], gdouble, frame));

    gdouble latency = g_array_index (sink, gdouble, frame) - entered;
    g_array_append_val (latencies, latency);
  }
}

static gdouble
sources_cpu_time (GPtrArray *jobs)
{
  gdouble seconds = 0;

  for (guint i = 0; i < jobs->len; i++) {
    for (guint input = 0; input < JOB (jobs, i)->n_inputs; input++)
      seconds += bench_source_waiting_cpu_time (BENCH_SOURCE (JOB (jobs, i)->rig->sources[input]));
  }
  return seconds;
}

static void
sleep_until (GstClockTime time)
{
  g_usleep (MAX ((gint64) GST_TIME_AS_USECONDS (time) - g_get_monotonic_time (), 0));
}

/* Cameras that are evenly out of step. The elements' CPU time is that of the whole process, less
 * what the sources take to sleep and wake. */
void
bench_measure_live (void)
{
  g_autoptr (GPtrArray) watched =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GArray) latencies = g_array_new (FALSE, FALSE, sizeof (gdouble));
  GPtrArray *jobs = new_jobs (TRUE);
  g_autoptr (GBytes) expected = bench_job_reference ();
  GstClockTime period = JOB (jobs, 0)->inputs[0].duration;
  guint slots = JOB (jobs, 0)->slots;
  guint least = LIVE_WARMUP_FRAMES + 20 * bench_number ("seconds", 0.1) * GST_SECOND / period;
  guint frames = (least / slots + 1) * slots + BENCH_CHECKED_FRAMES;
  GstClockTime start =
      g_get_monotonic_time () * GST_USECOND + LIVE_START + jobs->len * LIVE_START_PER_PIPELINE;

  for (guint i = 0; i < jobs->len; i++)
    g_ptr_array_add (watched, play_live (JOB (jobs, i), start + i * period / jobs->len, frames));
  send_frames (jobs, frames);
  sleep_until (start + LIVE_WARMUP_FRAMES * period);

  gdouble all = -bench_cpu_time (), sources = -sources_cpu_time (jobs), wall = -bench_now ();
  sleep_until (start + frames * period);
  all += bench_cpu_time ();
  sources += sources_cpu_time (jobs);
  wall += bench_now ();
  bench_report ("cpu_percent", 100 * all / wall);
  bench_report ("elements_cpu_percent", 100 * (all - sources) / wall);
  wait_for_frames (jobs);
  if (!bench_is ("history", "1"))
    check_all (jobs, expected);

  /* The probes have run once the pipelines have stopped. */
  g_ptr_array_unref (jobs);
  for (guint i = 0; i < watched->len; i++)
    add_latencies (latencies, watched->pdata[i]);
  bench_report (
      "median_us", 1e6 * bench_quantile ((gdouble *) latencies->data, latencies->len, 0.5));
  bench_report ("p99_us", 1e6 * bench_quantile ((gdouble *) latencies->data, latencies->len, 0.99));
  bench_report ("count", latencies->len);
}

static void
save (const gchar *name, gconstpointer data, gsize size)
{
  g_autofree gchar *path = g_build_filename (bench_text ("folder", "."), name, NULL);
  g_autoptr (GError) error = NULL;

  if (!g_file_set_contents (path, data, size, &error))
    bench_fail ("%s", error->message);
}

/* For a peer to be checked against, in the option `folder`: "result", and with inputs=1 the frames
 * that give it, as "INPUT-FRAME". */
void
bench_measure_reference (void)
{
  g_autoptr (BenchJob) job = bench_job_new (FALSE, BENCH_COUNTLESS, FALSE);
  g_autoptr (GBytes) result = bench_job_reference ();

  save ("result", g_bytes_get_data (result, NULL), g_bytes_get_size (result));
  for (guint input = 0; input < job->n_inputs && bench_is ("inputs", "1"); input++) {
    const BenchStream *stream = &job->inputs[input];
    g_autofree gpointer data = g_malloc (stream->size);

    for (guint frame = 0; frame < MIN (stream->slots, BENCH_CHECKED_FRAMES); frame++) {
      g_autofree gchar *name = g_strdup_printf ("%u-%u", input, frame);

      bench_sum_fill (stream->sum, input, frame, data, stream->size);
      save (name, data, stream->size);
    }
  }
  bench_report ("result_bytes", g_bytes_get_size (result));
}
