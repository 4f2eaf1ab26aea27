/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short pipelines, one for each way that data reaches the GPU, with their right results. */

#include "scenarios.h"

#define BLOCK 65536
#define N_RAW (3 * BLOCK / sizeof (gfloat) + 5)

#define WIDTH 201
#define STRIDE GST_ROUND_UP_4 (WIDTH)
#define HEIGHT 170
#define FRAME (STRIDE * HEIGHT)
#define N_FRAMES 3
#define VIDEO_CAPS "video/x-raw,format=GRAY8,width=201,height=170,framerate=25/1"

const gchar *const scenario_names[N_SCENARIOS] = { "pageable", "pinned", "chain", "video",
  "history", "two devices" };

static void
prepare_raw (Scenario *self)
{
  Samples **inputs = self->inputs;

  for (guint i = 0; i < G_N_ELEMENTS (self->inputs); i++)
    inputs[i] = samples_new_random (TYPE_FLOAT32, N_RAW, i);
  self->expected = samples_combine (OP_SUB, inputs[0], inputs[1]);

  if (self->id == SCENARIO_PINNED) {
    self->rig = rig_new ("cudasub name=op  filesrc location=%s blocksize=%d ! op.sink_0  "
                         "filesrc location=%s blocksize=%d ! op.sink_1",
        temp_file_new_samples (inputs[0]), BLOCK, temp_file_new_samples (inputs[1]), BLOCK);
  } else if (self->id == SCENARIO_PAGEABLE) {
    self->rig = rig_new ("cudasub");
    rig_add_feeds (self->rig, 2);
  } else {
    g_autoptr (Samples) difference = self->expected;

    self->expected = samples_combine (OP_MUL, difference, inputs[2]);
    self->rig = rig_new ("cudasub name=first %s ! queue ! op.sink_0  cudamul name=op",
        self->id == SCENARIO_TWO_DEVICES ? "cuda-device-id=1 output-memory=device" : "");
    rig_add_feed (self->rig, "first.sink_0");
    rig_add_feed (self->rig, "first.sink_1");
    rig_add_feed (self->rig, "sink_1");
  }
}

static void
prepare_frames (Scenario *self)
{
  gboolean history = self->id == SCENARIO_HISTORY;
  Samples *a = self->inputs[0] = samples_new_random (TYPE_UINT8, N_FRAMES * FRAME, 0);
  Samples *b = self->inputs[1] = samples_new_random (TYPE_UINT8, history ? FRAME : a->n, 1);

  self->rig =
      rig_new ("%s", history ? "cudaexpr expr=\"(a - b + prev(a) + last) / 2\"" : "cudasub");
  rig_add_feeds (self->rig, 2);

  self->expected = samples_new (TYPE_UINT8, a->n);
  for (gsize pixel = 0; pixel < FRAME; pixel++) {
    gdouble last = 0;

    for (gsize i = pixel; i < a->n && pixel % STRIDE < WIDTH; i += FRAME) {
      gdouble difference = samples_get (a, i) - samples_get (b, i % b->n);

      last = (difference + samples_get (a, i < FRAME ? i : i - FRAME) + last) / 2;
      samples_set (self->expected, i, history ? last : difference);
    }
  }
}

static gboolean
has_frames (const Scenario *self)
{
  return self->id == SCENARIO_VIDEO || self->id == SCENARIO_HISTORY;
}

Scenario *
scenario_new (ScenarioId id)
{
  Scenario *self = g_new0 (Scenario, 1);

  self->id = id;
  if (has_frames (self))
    prepare_frames (self);
  else
    prepare_raw (self);
  return self;
}

static void
feed_frames (Feed *feed, const Samples *samples)
{
  const GstClockTime period = GST_SECOND / 25;

  feed_start (feed, VIDEO_CAPS);
  for (gsize i = 0; i < samples->n / FRAME; i++)
    feed_buffer (
        feed, buffer_stamp (buffer_new_samples (samples, i * FRAME, FRAME), i * period, period));
  feed_eos (feed);
}

void
scenario_feed (Scenario *self)
{
  static const gsize cuts[] = { BLOCK, 10001, 2 * BLOCK };

  for (guint i = 0; i < self->rig->n_feeds; i++) {
    if (has_frames (self))
      feed_frames (self->rig->feeds[i], self->inputs[i]);
    else
      feed_raw_stream (self->rig->feeds[i], self->inputs[i], cuts[i % G_N_ELEMENTS (cuts)]);
  }
}

void
scenario_run (Scenario *self)
{
  rig_play (self->rig);
  scenario_feed (self);
  rig_wait_eos (self->rig);
  rig_assert_output (self->rig, self->expected);
}

void
scenario_finish (Scenario *self)
{
  rig_finish (self->rig);
  for (guint i = 0; i < G_N_ELEMENTS (self->inputs); i++)
    g_clear_pointer (&self->inputs[i], samples_free);
  samples_free (self->expected);
  g_free (self);
}
