/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random actions on several running pipelines, whose every output sample is checked.
 *
 * CUDAOPS_TEST_ACTIONS sets the number of actions and CUDAOPS_TEST_SEED the seed. The seed fixes
 * the actions, but not how they fall against the streaming threads. */

#include <stdlib.h>

#include "patternsrc.h"
#include "tests/support/rig.h"

#define GUEST 2 /* the input that comes and goes */

/* Every pipeline adds inputs 0 and 1. A formula adds 0 or 1 to that, a named element the guest. */
static const gchar *const formulas[] = { "a + b + k0 * k1", "k1 + b + a" };

/* A guest could not tell when to change its shape, so only patterns without epochs have one. */
static const struct {
  const gchar *name, *elements;
  Pattern pattern;
} setups[] = {
  { "raw", "cudaadd name=op", { KIND_RAW, 400000 } },
  { "raw formula", "cudaexpr name=op", { KIND_RAW, 400000 } },
  { "raw chain", "cudaadd name=op ! queue ! cudamax min-inputs=1", { KIND_RAW, 400000 } },
  { "audio", "cudaadd name=op", { KIND_AUDIO, 200000 } },
  { "audio epochs", "cudaadd name=op", { KIND_AUDIO, 200000, 30000 } },
  { "video", "cudaadd name=op", { KIND_VIDEO, 30 } },
  { "video formula", "cudaexpr name=op", { KIND_VIDEO, 40, 3 } },
};

typedef struct {
  const gchar *name;
  const Pattern *pattern;
  Rig *rig;
  PatternSrc *sources[3];
  gboolean has_formula;
  GstState state; /* the last one asked for */
  gboolean prerolled; /* at least once since READY */
  gint has_had_guest; /* atomic */

  /* What the sink has seen. */
  GMutex lock;
  guint64 position, n_buffers, n_samples;
  gboolean ended;
} Lane;

static Lane lanes[G_N_ELEMENTS (setups)];
static GRand *generator;

/* The last actions, for the report of a failure. */
static GMutex journal_lock;
static GQueue journal = G_QUEUE_INIT;

static void
journal_add (guint number, const Lane *lane, const gchar *action)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal_lock);

  g_queue_push_tail (&journal,
      g_strdup_printf (
          "%u: %s (%s): %s", number, lane->name, gst_element_state_get_name (lane->state), action));
  if (journal.length > 40)
    g_free (g_queue_pop_head (&journal));
}

/* Failures are found in any thread, so they abort, which also leaves the stacks to a debugger. */
static void G_GNUC_NORETURN G_GNUC_PRINTF (1, 2) give_up (const gchar *format, ...)
{
  va_list arguments;

  g_mutex_lock (&journal_lock);
  for (GList *line = journal.head; line; line = line->next)
    g_printerr ("%s\n", (gchar *) line->data);
  va_start (arguments, format);
  g_printerr ("FAILED: %s\n", g_strdup_vprintf (format, arguments));
  va_end (arguments);
  abort ();
}

/* Expects a sign of life on @heartbeats after each action, and the queue itself at the end. */
static gpointer
watchdog (gpointer heartbeats)
{
  gpointer beat;

  do {
    beat = g_async_queue_timeout_pop (heartbeats, test_deadline () - g_get_monotonic_time ());
    if (!beat)
      give_up ("the last action hangs");
  } while (beat != heartbeats);
  return NULL;
}

static void
check_buffer (Lane *lane, GstBuffer *buffer, SampleType type)
{
  const Pattern *pattern = lane->pattern;
  const guint per_unit = pattern_samples_per_unit (pattern, lane->position);
  const gsize size = gst_buffer_get_size (buffer);
  const gboolean may_have_guest = g_atomic_int_get (&lane->has_had_guest);
  g_autoptr (Samples) samples = samples_new (type, size / sample_types[type].size);
  gdouble constant = 0;

  if (size == 0 || size % (per_unit * sample_types[type].size) != 0)
    give_up ("%s: %zu bytes at %" G_GUINT64_FORMAT, lane->name, size, lane->position);
  if (pattern->kind != KIND_RAW &&
      GST_BUFFER_PTS (buffer) != lane->position * pattern_unit (pattern))
    give_up ("%s: PTS %" G_GUINT64_FORMAT " at %" G_GUINT64_FORMAT, lane->name,
        GST_BUFFER_PTS (buffer), lane->position);

  samples->scaled = pattern->kind == KIND_AUDIO;
  gst_buffer_extract (buffer, 0, samples->data, size);
  for (gsize i = 0; i < samples->n; i++) {
    guint64 position = lane->position + i / per_unit;
    gdouble excess = samples_get (samples, i) / pattern_scale (pattern) -
        pattern_value (0, position, i % per_unit) - pattern_value (1, position, i % per_unit);

    /* A formula changes only between two buffers. */
    if (i == 0 && lane->has_formula && excess == 1)
      constant = 1;
    if (excess != constant && !(may_have_guest && excess == PATTERN_CONSTANT))
      give_up ("%s: sample %zu of %zu from %" G_GUINT64_FORMAT " is off by %g", lane->name, i,
          samples->n, lane->position, excess - constant);
  }
  lane->position += samples->n / per_unit;
  lane->n_samples += samples->n;
  lane->n_buffers++;
}

static void
check_event (Lane *lane, GstEvent *event)
{
  const GstSegment *segment;

  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT) {
    gst_event_parse_segment (event, &segment);
    lane->position = segment->start / pattern_unit (lane->pattern);
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP) {
    lane->ended = FALSE;
  } else if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    lane->ended = TRUE;
  }
}

static GstPadProbeReturn
check_output (GstPad *pad, GstPadProbeInfo *info, gpointer user_data)
{
  Lane *lane = user_data;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lane->lock);

  if (GST_IS_EVENT (info->data)) {
    check_event (lane, info->data);
  } else if (GST_IS_BUFFER (info->data)) {
    check_buffer (lane, info->data, pattern_type_from_caps (caps));
  } else {
    for (guint i = 0; i < gst_buffer_list_length (info->data); i++)
      check_buffer (lane, gst_buffer_list_get (info->data, i), pattern_type_from_caps (caps));
  }
  return GST_PAD_PROBE_OK;
}

static guint
random_below (guint limit)
{
  return g_rand_int_range (generator, 0, limit);
}

static void
add_source (Lane *lane, guint input)
{
  g_autofree gchar *pad = g_strdup_printf ("sink_%u", input);
  PatternSrc *source = pattern_src_new (lane->pattern, input, g_rand_int (generator));

  lane->sources[input] = source;
  /* A pipeline on its way to PLAYING would start the source before it is linked. */
  gst_element_set_locked_state (GST_ELEMENT (source), TRUE);
  gst_bin_add (GST_BIN (lane->rig->pipeline), GST_ELEMENT (source));
  fail_unless (gst_element_link_pads (GST_ELEMENT (source), "src", lane->rig->element, pad));
  gst_element_set_locked_state (GST_ELEMENT (source), FALSE);
  fail_if (gst_element_set_state (GST_ELEMENT (source), lane->state) == GST_STATE_CHANGE_FAILURE);
}

static void
lane_init (Lane *lane, guint setup)
{
  lane->name = setups[setup].name;
  lane->pattern = &setups[setup].pattern;
  lane->state = GST_STATE_NULL;
  lane->rig = rig_new ("%s ! fakesink name=checker", setups[setup].elements);
  lane->has_formula = g_str_has_prefix (setups[setup].elements, "cudaexpr");
  if (lane->has_formula)
    g_object_set (
        lane->rig->element, "expr", formulas[0], "k1", pattern_scale (lane->pattern), NULL);
  gst_pad_add_probe (rig_get (lane->rig, "checker")->sinkpads->data,
      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, check_output, lane,
      NULL);
  add_source (lane, 0);
  add_source (lane, 1);
}

static void
set_state (Lane *lane, GstState state)
{
  /* GstBin stays busy for good if it is paused between its preroll and its step to PLAYING. */
  if (lane->state == GST_STATE_PLAYING && state == GST_STATE_PAUSED)
    rig_wait_state (lane->rig);
  rig_set_state (lane->rig, state);
  lane->state = state;
  if (state < GST_STATE_PAUSED) {
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lane->lock);

    lane->prerolled = lane->ended = FALSE;
    g_atomic_int_set (&lane->has_had_guest, lane->sources[GUEST] != NULL);
  }
}

static void
preroll (Lane *lane)
{
  if (lane->state < GST_STATE_PAUSED)
    set_state (lane, GST_STATE_PAUSED);
  if (!lane->prerolled)
    rig_wait_state (lane->rig);
  lane->prerolled = TRUE;
}

/* Warnings are in order: a guest leaves data unused, and a loaded machine makes inputs late. */
static void
check_bus (Lane *lane)
{
  rig_accept_messages (lane->rig, ~GST_MESSAGE_ERROR & ~GST_MESSAGE_EXTENDED);

  g_autofree gchar *errors = rig_describe_messages (lane->rig, GST_MESSAGE_ERROR);
  if (*errors)
    give_up ("%s:%s", lane->name, errors);
}

/* Asked to play while it recovers from a flush, GstBin may get there and leave its sink behind. */
static void
nudge_sink (Lane *lane)
{
  GstElement *sink = rig_get (lane->rig, "checker");
  GstState state;

  if (gst_element_get_state (lane->rig->pipeline, &state, NULL, 0) == GST_STATE_CHANGE_SUCCESS &&
      state == GST_STATE_PLAYING &&
      gst_element_get_state (sink, &state, NULL, 0) == GST_STATE_CHANGE_SUCCESS &&
      state == GST_STATE_PAUSED)
    gst_element_set_state (sink, GST_STATE_PLAYING);
}

static void
play_for (Lane *lane, guint64 n_buffers)
{
  guint64 first = G_MAXUINT64, position;
  gboolean ended, enough;

  set_state (lane, GST_STATE_PLAYING);
  do {
    g_usleep (500);
    g_mutex_lock (&lane->lock);
    first = MIN (first, lane->n_buffers);
    enough = lane->n_buffers - first >= n_buffers;
    ended = lane->ended;
    position = lane->position;
    g_mutex_unlock (&lane->lock);
    check_bus (lane);
    nudge_sink (lane);
  } while (!ended && !enough);

  if (ended && position != lane->pattern->length)
    give_up ("%s: EOS at %" G_GUINT64_FORMAT, lane->name, position);
}

static void
act_play_on (Lane *lane)
{
  play_for (lane, 1 + random_below (5));
}

static void
act_play_to_the_end (Lane *lane)
{
  play_for (lane, G_MAXUINT64);
}

static void
act_change_state (Lane *lane)
{
  static const GstState states[] = { GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
    GST_STATE_PAUSED, GST_STATE_PLAYING, GST_STATE_PLAYING, GST_STATE_PLAYING };

  set_state (lane, states[random_below (G_N_ELEMENTS (states))]);
}

static void
seek (Lane *lane, gpointer element, guint64 position)
{
  if (!gst_element_seek_simple (element, pattern_format (lane->pattern), GST_SEEK_FLAG_FLUSH,
          position * pattern_unit (lane->pattern)))
    give_up ("%s: the seek to %" G_GUINT64_FORMAT " failed", lane->name, position);
}

static void
act_seek (Lane *lane)
{
  preroll (lane);
  for (guint n = 1 + random_below (2); n > 0; n--)
    seek (lane, lane->rig->pipeline, random_below (lane->pattern->length));
}

/* Flushes that come from upstream alone. The sources are held until all have moved, so that new
 * data meets no old data, and sink_0 goes last, since its flush restarts the output. */
static void
act_flush (Lane *lane)
{
  const guint n_sources = lane->sources[GUEST] ? 3 : 2;
  const guint64 position = random_below (lane->pattern->length);

  preroll (lane);
  for (guint k = n_sources; k-- > 0;) {
    pattern_src_hold (lane->sources[k], TRUE);
    seek (lane, lane->sources[k], position);
  }
  for (guint k = 0; k < n_sources; k++)
    pattern_src_hold (lane->sources[k], FALSE);
}

static void
act_change_pads (Lane *lane)
{
  PatternSrc *guest = g_steal_pointer (&lane->sources[GUEST]);

  if (guest) {
    g_autoptr (GstPad) pad = gst_pad_get_peer (GST_BASE_SRC_PAD (guest));

    pattern_src_retire (guest);
    gst_element_release_request_pad (lane->rig->element, pad);
    gst_element_set_locked_state (GST_ELEMENT (guest), TRUE);
    gst_element_set_state (GST_ELEMENT (guest), GST_STATE_NULL);
    gst_bin_remove (GST_BIN (lane->rig->pipeline), GST_ELEMENT (guest));
  } else if (!lane->pattern->epoch) {
    g_atomic_int_set (&lane->has_had_guest, !lane->has_formula);
    add_source (lane, GUEST);
  }
}

static void
act_change_caps (Lane *lane)
{
  pattern_src_switch_format (lane->sources[0]);
}

static void
act_change_properties (Lane *lane)
{
  GstElement *element = lane->rig->element;

  g_object_set (element, "latency", (guint64) random_below (3) * GST_SECOND, NULL);
  if (lane->has_formula)
    g_object_set (element, "k0", (gdouble) random_below (2), "expr",
        formulas[random_below (G_N_ELEMENTS (formulas))], NULL);
}

static void
act_query (Lane *lane)
{
  g_autoptr (GstQuery) latency = gst_query_new_latency ();
  GstPad *src = lane->rig->element->srcpads->data;
  const guint64 end = lane->pattern->length * pattern_unit (lane->pattern);
  gint64 value;

  rig_stat (lane->rig, "buffers");
  gst_pad_query (src, latency);
  gst_pad_query_duration (src, pattern_format (lane->pattern), NULL);
  gst_pad_push_event (rig_get (lane->rig, "checker")->sinkpads->data, gst_event_new_reconfigure ());
  if (gst_pad_query_position (src, pattern_format (lane->pattern), &value) && value > (gint64) end)
    give_up ("%s: position %" G_GINT64_FORMAT " is past the end", lane->name, value);
}

static const struct {
  const gchar *name;
  void (*run) (Lane *lane);
  guint weight;
} actions[] = {
  { "play on", act_play_on, 20 },
  { "play to the end", act_play_to_the_end, 2 },
  { "change state", act_change_state, 20 },
  { "seek", act_seek, 15 },
  { "flush", act_flush, 8 },
  { "change pads", act_change_pads, 12 },
  { "change caps", act_change_caps, 8 },
  { "change properties", act_change_properties, 10 },
  { "query", act_query, 5 },
};

static guint
choose_action (void)
{
  guint chosen = 0;

  for (guint i = 0, total = 0; i < G_N_ELEMENTS (actions); i++) {
    total += actions[i].weight;
    if (random_below (total) < actions[i].weight)
      chosen = i;
  }
  return chosen;
}

GST_START_TEST (test_random_actions)
{
  const guint n_actions = test_setting ("CUDAOPS_TEST_ACTIONS", 300);
  const guint32 seed = test_setting ("CUDAOPS_TEST_SEED", 1);
  g_autoptr (GAsyncQueue) heartbeats = g_async_queue_new ();
  GThread *thread = g_thread_new ("watchdog", watchdog, heartbeats);
  Lane *lane = lanes;
  guint64 n_samples = 0;

  generator = g_rand_new_with_seed (seed);
  for (guint i = 0; i < G_N_ELEMENTS (lanes); i++)
    lane_init (&lanes[i], i);

  for (guint number = 0; number < n_actions; number++) {
    guint action = choose_action ();

    /* Actions in a row on one pipeline are the ones that find work in flight. */
    if (random_below (4) == 0)
      lane = &lanes[random_below (G_N_ELEMENTS (lanes))];
    journal_add (number, lane, actions[action].name);
    actions[action].run (lane);
    check_bus (lane);
    g_async_queue_push (heartbeats, lane);
  }

  for (lane = lanes; lane < lanes + G_N_ELEMENTS (lanes); lane++) {
    journal_add (n_actions, lane, "finish");
    act_play_to_the_end (lane);
    set_state (lane, GST_STATE_NULL);
    check_bus (lane);
    rig_finish (lane->rig);
    n_samples += lane->n_samples;
    g_async_queue_push (heartbeats, lane);
  }
  g_async_queue_push (heartbeats, heartbeats);
  g_thread_join (thread);
  g_rand_free (generator);
  g_print (
      "seed %u: %u actions, %" G_GUINT64_FORMAT " samples checked\n", seed, n_actions, n_samples);
}
GST_END_TEST;

static Suite *
stress_suite (void)
{
  Suite *suite = suite_create ("stress");
  TCase *stress = test_case_new (suite, "stress");

  /* The watchdog limits each action, however many there are. */
  tcase_set_timeout (stress, 0);
  tcase_add_test (stress, test_random_actions);
  return suite;
}

GST_CHECK_MAIN (stress);
