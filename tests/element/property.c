/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Seeded property tests of the arithmetic, through the real elements.
 *
 * CUDAOPS_TEST_FORMULAS is the number of random formulas, and CUDAOPS_TEST_SEED chooses them. */

#include <math.h>

#include "tests/support/rig.h"
#include "tests/support/tree.h"

#define ROLL(first, last) ((guint) g_rand_int_range (random, first, (last) + 1))
#define N_FRAMES 3

/* One run of cudaexpr, on raw streams or, if it has a @width, on N_FRAMES tensors. */
typedef struct {
  Tree *tree;
  guint width, height, channels;
  gsize n; /* samples of output */
  GPtrArray *inputs; /* of Samples; one shorter than @n has a single channel */
  SampleType output_type;
  gdouble k[8];
} Trial;

static GRand *
random_new (void)
{
  return g_rand_new_with_seed (test_setting ("CUDAOPS_TEST_SEED", 1));
}

/* A buffer whose data starts @offset bytes after an aligned address. */
static GstBuffer *
buffer_new_offset (const guint8 *data, gsize size, gsize offset)
{
  GstAllocationParams params = { .align = 15, .prefix = offset };
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, size, &params);

  gst_buffer_fill (buffer, 0, data, size);
  return buffer;
}

/* Feeds @samples in buffers of @cut bytes, or of random sizes if that is 0, and then EOS. */
static void
feed_unaligned (Feed *feed, const Samples *samples, gsize cut, GRand *random)
{
  const gsize total = samples_size (samples);

  for (gsize done = 0, size; done < total; done += size) {
    size = cut ? cut : ROLL (1, 2 * total);
    size = MIN (size, total - done);
    feed_buffer (feed, buffer_new_offset (samples->data + done, size, ROLL (0, 1) * ROLL (0, 15)));
  }
  feed_eos (feed);
}

static void
set_input_type (Rig *rig, guint pad, SampleType type)
{
  g_autofree gchar *property = g_strdup_printf ("sink_%u::sample-type", pad);

  rig_set (rig, property, sample_types[type].name);
}

static void
feed_input (Feed *feed, const Trial *trial, const Samples *input, GRand *random)
{
  g_autofree gchar *caps = trial->width
      ? g_strdup_printf ("other/tensor,type=%s,dimension=(string)%u:%u:%u:1,framerate=30/1",
            sample_types[input->type].name, input->n < trial->n ? 1 : trial->channels, trial->width,
            trial->height)
      : NULL;

  feed_start (feed, caps);
  feed_unaligned (feed, input, caps ? samples_size (input) / N_FRAMES : 0, random);
}

static GBytes *
run_trial (const Trial *trial, GRand *random)
{
  Rig *rig =
      rig_new ("cudaexpr pairing=index output-type=%s", sample_types[trial->output_type].name);
  GBytes *output;

  rig_set (rig, "expr", tree_text (trial->tree));
  for (guint i = 0; i < G_N_ELEMENTS (trial->k); i++)
    g_object_set (rig->element, (gchar[]){ 'k', '0' + i, '\0' }, trial->k[i], NULL);
  rig_add_feeds (rig, trial->inputs->len);
  for (guint i = 0; !trial->width && i < trial->inputs->len; i++)
    set_input_type (rig, i, ((Samples *) trial->inputs->pdata[i])->type);

  rig_play (rig);
  for (guint i = 0; i < trial->inputs->len; i++)
    feed_input (rig->feeds[i], trial, trial->inputs->pdata[i], random);
  rig_wait_eos (rig);
  output = rig_output (rig);
  rig_finish (rig);
  return output;
}

/* All but `last`, which only the caller knows. */
static TreePoint
point_at (const Trial *trial, gsize index)
{
  const gsize frame_size = trial->width ? trial->n / N_FRAMES : trial->n;
  const gsize before = index < frame_size ? index : index - frame_size;
  const gsize pixel = index % frame_size / trial->channels, width = MAX (trial->width, 1);
  TreePoint point = { sample_types[trial->output_type].is_wide, .x = pixel % width,
    .y = pixel / width, .ch = index % trial->channels, .n = index / frame_size };

  memcpy (point.k, trial->k, sizeof point.k);
  for (guint i = 0; i < trial->inputs->len; i++) {
    const Samples *input = trial->inputs->pdata[i];
    const gsize spread = trial->n / input->n;

    point.wide |= sample_types[input->type].is_wide;
    point.inputs[i] = samples_get (input, index / spread);
    point.previous[i] = samples_get (input, before / spread);
  }
  return point;
}

static void
store (gpointer sample, gdouble value, gconstpointer type)
{
  sample_store (*(const SampleType *) type, sample, value);
}

/* Checks that @data holds what @trial should give. */
static void
check_output (const Trial *trial, const guint8 *data)
{
  const SampleType type = trial->output_type;
  const gsize frame_size = trial->width ? trial->n / N_FRAMES : trial->n;
  g_autofree gdouble *last = g_new0 (gdouble, frame_size);

  for (gsize i = 0; i < trial->n; i++) {
    const guint8 *found = data + i * sample_types[type].size;
    TreePoint point = point_at (trial, i);

    point.last = last[i % frame_size];
    last[i % frame_size] = tree_evaluate (trial->tree, &point, 0);
    if (!tree_allows (trial->tree, &point, type, found, store, &type)) {
      fail ("%s in float%u: %s sample %zu of %zu is %a, not %a within %u ULP; a=%a b=%a c=%a",
          tree_text (trial->tree), point.wide ? 64 : 32, sample_types[type].name, i, trial->n,
          sample_load (type, found), last[i % frame_size], tree_ulp (trial->tree), point.inputs[0],
          point.inputs[1], point.inputs[2]);
    }
  }
}

/* Half of all trials keep to the types that are worked on in float32. */
static SampleType
random_type (GRand *random, gboolean allow_wide)
{
  SampleType type;

  do
    type = ROLL (0, 2) ? ROLL (0, N_TYPES - 1) : allow_wide ? TYPE_FLOAT64 : TYPE_FLOAT32;
  while (sample_types[type].is_wide && !allow_wide);
  return type;
}

static gsize
random_length (GRand *random)
{
  return ROLL (0, 3) ? ROLL (1, 200) : ROLL (200, 3000);
}

static void
check_random_formula (GRand *random)
{
  const gboolean allow_wide = ROLL (0, 1), has_frames = ROLL (0, 2) == 0;
  const TreeScope scope = { ROLL (0, 3) ? ROLL (1, 3) : ROLL (4, 8), has_frames ? ROLL (1, 6) : 1,
    has_frames };
  g_autoptr (Tree) tree = tree_new_random (random, &scope);
  g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) samples_free);
  g_autoptr (Samples) k = samples_new_mixed (TYPE_FLOAT32, 8, random);
  g_autoptr (GBytes) output = NULL;
  Trial trial = { tree, has_frames * ROLL (1, 70), ROLL (1, 4), scope.n_channels,
    random_length (random), inputs, random_type (random, allow_wide) };

  if (has_frames)
    trial.n = N_FRAMES * trial.height * trial.width * trial.channels;
  for (guint i = 0; i < scope.n_inputs; i++) {
    gsize n = i > 0 && ROLL (0, 2) == 0 ? trial.n / trial.channels : trial.n;

    g_ptr_array_add (inputs, samples_new_mixed (random_type (random, allow_wide), n, random));
  }
  /* The properties take finite numbers, and a tenth of a float32 needs rounding. */
  for (guint i = 0; i < k->n; i++)
    trial.k[i] = isfinite (samples_get (k, i)) ? samples_get (k, i) / (i % 2 ? 10 : 1) : -1e300;

  output = run_trial (&trial, random);
  fail_unless_equals_uint64 (
      g_bytes_get_size (output), trial.n * sample_types[trial.output_type].size);
  check_output (&trial, g_bytes_get_data (output, NULL));
}

GST_START_TEST (test_random_formulas)
{
  const guint count = test_setting ("CUDAOPS_TEST_FORMULAS", test_backend_is_cuda () ? 40 : 1000);
  g_autoptr (GRand) random = random_new ();

  for (guint i = 0; i < count; i++)
    check_random_formula (random);
  g_print ("%u random formulas agree with the reference on %s\n", count, test_backend ());
}
GST_END_TEST

/* One formula holds every operator and k0 chooses among them, so that one kernel serves. */
GST_START_TEST (test_each_operator)
{
  const SampleType type = __i__ ? TYPE_FLOAT64 : TYPE_FLOAT32;
  g_autoptr (GRand) random = random_new ();
  g_autoptr (GPtrArray) inputs = samples_new_arguments (type, 4000, random);
  g_autoptr (GPtrArray) trees = g_ptr_array_new_with_free_func ((GDestroyNotify) tree_free);
  Trial trial = { .channels = 1, ((Samples *) inputs->pdata[0])->n, inputs, type };
  GString *text = g_string_new (NULL);
  Rig *rig = rig_new ("cudaexpr sample-type=%s", sample_types[type].name);

  while ((trial.tree = tree_new_operator (trees->len))) {
    g_string_append_printf (text, "k0 == %u ? %s : ", trees->len, tree_text (trial.tree));
    g_ptr_array_add (trees, trial.tree);
  }
  rig_set (rig, "expr", g_string_append (text, "0")->str);
  g_string_free (text, TRUE);
  rig_add_feeds (rig, inputs->len);
  rig_play (rig);
  for (guint pad = 0; pad < inputs->len; pad++)
    feed_start (rig->feeds[pad], NULL);

  for (guint i = 0; i < trees->len; i++) {
    g_autoptr (GBytes) output = NULL;

    g_object_set (rig->element, "k0", (gdouble) i, NULL);
    for (guint pad = 0; pad < inputs->len; pad++)
      feed_buffer (rig->feeds[pad], buffer_new_samples (inputs->pdata[pad], 0, trial.n));
    rig_wait_bytes (rig, trial.n * sample_types[type].size);
    output = rig_output (rig);
    rig_clear_output (rig);

    trial.tree = trees->pdata[i];
    check_output (&trial, g_bytes_get_data (output, NULL));
  }
  rig_finish (rig);
}
GST_END_TEST

static void
check_fold (Operator op, Samples **inputs, guint n_inputs, SampleType output_type, GRand *random)
{
  g_autoptr (Samples) expected = samples_fold (op, inputs, n_inputs, output_type);
  Rig *rig = rig_new ("%s min-inputs=%u output-type=%s", operator_elements[op], n_inputs,
      sample_types[output_type].name);

  rig_add_feeds (rig, n_inputs);
  for (guint i = 0; i < n_inputs; i++)
    set_input_type (rig, i, inputs[i]->type);
  rig_play (rig);
  for (guint i = 0; i < n_inputs; i++) {
    feed_start (rig->feeds[i], NULL);
    feed_unaligned (rig->feeds[i], inputs[i], 0, random);
  }
  rig_wait_eos (rig);
  rig_assert_output (rig, expected);
  rig_finish (rig);
}

GST_START_TEST (test_every_pair_of_bytes)
{
  const SampleType type = __i__ ? TYPE_INT8 : TYPE_UINT8;
  g_autoptr (GRand) random = random_new ();
  g_autoptr (Samples) a = samples_new (type, 65536), b = samples_new (type, 65536);

  for (guint i = 0; i < a->n; i++) {
    a->data[i] = i >> 8;
    b->data[i] = i;
  }
  for (Operator op = 0; op < N_OPS; op++)
    check_fold (op, (Samples *[]){ a, b }, 2, type, random);
}
GST_END_TEST

/* Every other fold mixes types, and so needs a kernel of its own. */
GST_START_TEST (test_random_folds)
{
  const guint count = test_backend_is_cuda () ? 12 : 240;
  g_autoptr (GRand) random = random_new ();

  for (guint i = 0; i < count; i++) {
    g_autoptr (GPtrArray) inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) samples_free);
    const gboolean mixed = i % 2, allow_wide = ROLL (0, 1);
    const SampleType output_type = random_type (random, allow_wide);
    const gsize n = random_length (random);

    for (guint left = ROLL (0, 7) ? ROLL (1, 4) : ROLL (5, 32); left > 0; left--) {
      SampleType type = mixed ? random_type (random, allow_wide) : output_type;

      g_ptr_array_add (inputs, samples_new_mixed (type, n, random));
    }
    check_fold (i / 2 % N_OPS, (Samples **) inputs->pdata, inputs->len, output_type, random);
  }
}
GST_END_TEST

static Suite *
property_suite (void)
{
  Suite *suite = suite_create ("property");
  TCase *tc = test_case_new (suite, "property");

  tcase_add_loop_test (tc, test_each_operator, 0, 2);
  tcase_add_loop_test (tc, test_every_pair_of_bytes, 0, 2);
  tcase_add_test (tc, test_random_folds);
  tcase_add_test (tc, test_random_formulas);
  return suite;
}

GST_CHECK_MAIN (property)
