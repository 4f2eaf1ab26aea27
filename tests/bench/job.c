/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "job.h"

#include "timing.h"

#include <gst/video/video.h>

/* Frames that share a launch must not share a slot, which they would find in the cache. So a crowd
 * gets up to this many times the slots of one pipeline. */
#define CROWD_SLOTS 6

static const gchar *
input_option (const gchar *name, guint input)
{
  g_autofree gchar *key = g_strdup_printf ("%s%u", name, input);

  return bench_text (key, NULL);
}

static gsize
frame_size (const GstCaps *caps)
{
  const gchar *colours = gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry");
  GstVideoInfo info;

  if (!GST_CHECK_VERSION (1, 18, 0) && g_strcmp0 (colours, "bt2100-pq") == 0)
    bench_skip ("PQ needs GStreamer 1.18");
  if (!gst_video_info_from_caps (&info, caps))
    bench_fail ("an input has neither a size nor the caps of video");
  return info.size;
}

static gboolean
read_input (guint input, BenchStream *stream)
{
  const gchar *data = input_option ("data", input), *caps = input_option ("caps", input);
  const gchar *size = bench_text ("size", input_option ("size", input));

  if (!data)
    return FALSE;
  stream->sum = bench_sum_find (data);
  stream->still = input_option ("still", input) != NULL;
  stream->caps = caps ? gst_caps_from_string (caps) : NULL;
  stream->size = size ? g_ascii_strtoull (size, NULL, 10) : frame_size (stream->caps);
  stream->duration = bench_number ("duration", 0);
  stream->distinct_slots = BENCH_CHECKED_FRAMES;
  return TRUE;
}

static BenchMemory
choose_memory (guint input, gboolean on_gpu)
{
  if (!on_gpu)
    return BENCH_MEMORY_PAGEABLE;
  return input == 0 && bench_is ("memory", "uploaded") ? BENCH_MEMORY_UPLOADED
                                                       : BENCH_MEMORY_DEVICE;
}

static gchar *
describe (const gchar *before, const gchar *filter, guint n_inputs, gboolean on_gpu)
{
  const gchar *output = bench_text ("output", NULL);
  GString *text = g_string_new (filter);

  g_string_append_printf (
      text, " %s name=element ! ", on_gpu ? "backend=cuda output-memory=device" : "backend=cpu");
  if (output)
    g_string_append_printf (text, "%s ! ", output);
  g_string_append (text, BENCH_FAKESINK " name=sink");
  for (guint i = 0; i < n_inputs; i++) {
    g_string_append_printf (text, " benchsrc name=source%u ! ", i);
    if (choose_memory (i, on_gpu) == BENCH_MEMORY_UPLOADED)
      g_string_append (text, "cudaupload name=upload0 ! video/x-raw(memory:CUDAMemory) ! ");
    if (before && i == 0)
      g_string_append_printf (text, "%s ! ", before);
    g_string_append_printf (text, "element.sink_%u", i);
  }
  return g_string_free (text, FALSE);
}

static BenchJob *
new_job (const gchar *before, const gchar *filter, gboolean on_gpu, guint pipelines, gboolean live)
{
  BenchJob *job = g_new0 (BenchJob, 1);

  job->slots = BENCH_CHECKED_FRAMES;
  while (job->n_inputs < BENCH_MAX_SOURCES &&
      read_input (job->n_inputs, &job->inputs[job->n_inputs])) {
    const BenchStream *stream = &job->inputs[job->n_inputs++];
    guint times = live ? 1 : MIN (pipelines, CROWD_SLOTS);
    guint share = (bench_frame_slots (stream->size) - 1) * times / pipelines + 1;

    job->slots = stream->still ? job->slots : MAX (job->slots, share);
  }

  g_autofree gchar *text = describe (before, filter, job->n_inputs, on_gpu);
  job->rig = bench_rig_launch (text);
  for (guint i = 0; i < job->n_inputs; i++) {
    BenchStream *stream = &job->inputs[i];

    /* A still comes from a file, and the element uploads it. */
    stream->memory = choose_memory (i, on_gpu && !stream->still);
    stream->slots = stream->still ? 1 : job->slots;
    stream->live = live && !stream->still;
    bench_rig_set_input (job->rig, i, stream);
  }
  return job;
}

BenchJob *
bench_job_new (gboolean on_gpu, guint pipelines, gboolean live)
{
  return new_job (
      bench_text ("before", NULL), bench_text ("filter", "cudaadd"), on_gpu, pipelines, live);
}

void
bench_job_free (BenchJob *job)
{
  bench_rig_free (job->rig);
  for (guint i = 0; i < job->n_inputs; i++)
    gst_caps_replace (&job->inputs[i].caps, NULL);
  g_free (job);
}

static void
append_numbers (GByteArray *numbers, const GValue *value)
{
  if (GST_VALUE_HOLDS_ARRAY (value)) {
    for (guint i = 0; i < gst_value_array_get_size (value); i++)
      append_numbers (numbers, gst_value_array_get_value (value, i));
    return;
  }

  g_auto (GValue) converted = G_VALUE_INIT;
  if (!g_value_transform (value, g_value_init (&converted, G_TYPE_DOUBLE)))
    bench_fail ("the element reported a %s", G_VALUE_TYPE_NAME (value));

  const gdouble number = g_value_get_double (&converted);
  g_byte_array_append (numbers, (gconstpointer) &number, sizeof number);
}

static GBytes *
read_report (BenchRig *rig, const gchar *reported)
{
  g_auto (GStrv) names = g_strsplit (reported, " ", -1);
  GByteArray *numbers = g_byte_array_new ();

  for (gchar **name = names; *name; name++) {
    const GValue *value = rig->report
        ? gst_structure_get_value (gst_message_get_structure (rig->report), *name)
        : NULL;

    if (!value)
      bench_fail ("the element reported no %s", *name);
    append_numbers (numbers, value);
  }
  return g_byte_array_free_to_bytes (numbers);
}

static GBytes *
read_result (BenchRig *rig)
{
  const gchar *reported = bench_text ("reported", NULL);
  gint awaited = g_atomic_int_get (&rig->awaited), received = g_atomic_int_get (&rig->received);
  gpointer data;
  gsize size;

  if (received != awaited)
    bench_fail ("%d frames gave %d results", awaited, received);
  if (reported)
    return read_report (rig, reported);
  gst_buffer_extract_dup (rig->result, 0, gst_buffer_get_size (rig->result), &data, &size);
  if (size == 0)
    bench_fail ("cannot read the result");
  return g_bytes_new_take (data, size);
}

static GBytes *
run_on_cpu (void)
{
  const gchar *filter = bench_text ("fused", bench_text ("filter", "cudaadd"));
  g_autoptr (BenchJob) job = new_job (NULL, filter, FALSE, BENCH_COUNTLESS, FALSE);

  bench_rig_play (job->rig);
  bench_rig_send (job->rig, BENCH_CHECKED_FRAMES, TRUE);
  bench_rig_wait (job->rig, TRUE);
  return read_result (job->rig);
}

GBytes *
bench_job_reference (void)
{
  return bench_reference_get (run_on_cpu);
}

void
bench_job_check (BenchJob *job, GBytes *expected)
{
  g_autoptr (GBytes) result = read_result (job->rig);
  gsize size;
  gconstpointer found = g_bytes_get_data (result, &size);

  if (size != g_bytes_get_size (expected))
    bench_fail ("wrong result: %zu bytes, not %zu", size, g_bytes_get_size (expected));
  bench_expect_samples (
      found, g_bytes_get_data (expected, NULL), size, bench_number ("tolerance", 0));
}
