/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short forms for tests of raw and audio streams. */

#include "streams.h"

#include <string.h>

Rig *
rig_new_playing (const gchar *description, guint n_feeds)
{
  Rig *rig = rig_new ("%s", description);

  rig_add_feeds (rig, n_feeds);
  rig_play (rig);
  return rig;
}

Rig *
rig_new_started (const gchar *description, guint n_feeds, const gchar *caps)
{
  Rig *rig = rig_new_playing (description, n_feeds);

  for (guint i = 0; i < n_feeds; i++)
    feed_start (rig->feeds[i], caps);
  return rig;
}

void
rig_end_feeds (Rig *rig)
{
  for (guint i = 0; i < rig->n_feeds; i++)
    feed_eos (rig->feeds[i]);
}

void
rig_finish_with (Rig *rig, const Samples *expected)
{
  rig_wait_eos (rig);
  rig_assert_output (rig, expected);
  rig_finish (rig);
}

void
check_raw_result (
    const gchar *description, Samples *const *inputs, guint n_inputs, const Samples *expected)
{
  Rig *rig = rig_new ("%s", description);

  rig_add_feeds (rig, n_inputs);
  rig_set (rig, "sample-type", sample_types[inputs[0]->type].name);
  for (guint i = 1; i < n_inputs; i++) {
    if (inputs[i]->type != inputs[0]->type)
      gst_util_set_object_arg (
          G_OBJECT (rig->feeds[i]->peer), "sample-type", sample_types[inputs[i]->type].name);
  }
  rig_play (rig);
  for (guint i = 0; i < n_inputs; i++)
    feed_raw_stream (rig->feeds[i], inputs[i], 0);
  rig_wait_eos (rig);

  g_autofree gchar *difference = rig_compare_output (rig, expected);
  rig_finish (rig);
  fail_if (difference != NULL, "%s, %u inputs: %s", description, n_inputs, difference);
}

GstBuffer *
buffer_new_take_samples (Samples *samples)
{
  GstBuffer *buffer = buffer_new_samples (samples, 0, samples->n);

  samples_free (samples);
  return buffer;
}

Samples *
samples_slice (const Samples *samples, gsize first, gsize n)
{
  Samples *slice = samples_new (samples->type, n);

  g_assert (first + n <= samples->n);
  slice->scaled = samples->scaled;
  memcpy (
      slice->data, samples->data + first * sample_types[samples->type].size, samples_size (slice));
  return slice;
}

const gchar *
temp_file_new_wav (const Samples *samples, guint rate)
{
  const guint32 size = samples_size (samples), pcm_mono = 0x10001, two_bytes_16_bits = 0x100002;
  const guint32 header[] = { GST_STR_FOURCC ("RIFF"), 36 + size, GST_STR_FOURCC ("WAVE"),
    GST_STR_FOURCC ("fmt "), 16, pcm_mono, rate, 2 * rate, two_bytes_16_bits,
    GST_STR_FOURCC ("data"), size };
  g_autoptr (GByteArray) file = g_byte_array_new ();

  g_byte_array_append (file, (const guint8 *) header, sizeof header);
  g_byte_array_append (file, samples->data, size);
  return temp_file_new (file->data, file->len);
}
