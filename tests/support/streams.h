/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short forms for tests of raw and audio streams, most of which need only a few float32 numbers. */

#pragma once

#include "rig.h"

G_BEGIN_DECLS

#define FLOATS(...) SAMPLES (TYPE_FLOAT32, __VA_ARGS__)

/* At 1000 Hz, a sample lasts a millisecond. */
#define AUDIO_CAPS(format, channels) \
  "audio/x-raw,rate=1000,layout=interleaved,format=" format ",channels=" channels
#define MONO_CAPS AUDIO_CAPS ("F32LE", "1")
#define STEREO_CAPS AUDIO_CAPS ("F32LE", "2")

/* A playing rig with feeds for sink_0 to sink_<n_feeds - 1>, which have sent nothing. */
Rig *rig_new_playing (const gchar *description, guint n_feeds);
/* The same after feed_start() with @caps on each. */
Rig *rig_new_started (const gchar *description, guint n_feeds, const gchar *caps);
/* Queues EOS on every feed. */
void rig_end_feeds (Rig *rig);

/* Waits for EOS, compares the output with @expected, and finishes. */
void rig_finish_with (Rig *rig, const Samples *expected);
/* Runs @description on @inputs as raw streams, each of its own type, and expects @expected. */
void check_raw_result (
    const gchar *description, Samples *const *inputs, guint n_inputs, const Samples *expected);

/* A buffer that takes the place of @samples, which it frees. */
GstBuffer *buffer_new_take_samples (Samples *samples);
/* Queues one untimed buffer of floats. */
#define FEED_FLOATS(feed, ...) feed_buffer (feed, buffer_new_take_samples (FLOATS (__VA_ARGS__)))
/* The same with a PTS of @ms milliseconds. */
#define FEED_FLOATS_AT(feed, ms, ...) \
  feed_buffer (feed, \
      buffer_stamp ( \
          buffer_new_take_samples (FLOATS (__VA_ARGS__)), (ms) *GST_MSECOND, GST_CLOCK_TIME_NONE))

/* Waits until the output is as long as the given floats, which must be all of it so far. */
#define EXPECT_FLOATS(rig, ...) \
  G_STMT_START \
  { \
    g_autoptr (Samples) expected_ = FLOATS (__VA_ARGS__); \
    rig_wait_bytes (rig, samples_size (expected_)); \
    rig_assert_output (rig, expected_); \
  } \
  G_STMT_END

/* Waits for EOS, expects the given floats, and finishes. */
#define FINISH_WITH_FLOATS(rig, ...) \
  G_STMT_START \
  { \
    rig_wait_eos (rig); \
    EXPECT_FLOATS (rig, __VA_ARGS__); \
    rig_finish (rig); \
  } \
  G_STMT_END

/* A copy of @n samples from @first on. */
Samples *samples_slice (const Samples *samples, gsize first, gsize n);

/* The path of a temporary WAV file that holds int16 @samples as mono at @rate. */
const gchar *temp_file_new_wav (const Samples *samples, guint rate);

G_END_DECLS
