/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU evaluator against the scalar reference, with each instruction set, on random layouts
 * whose memory lies between guard bytes and unreadable pages. */

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gst/backend/cpu/evaluator.h"
#include "tests/support/odd-settings.h"
#include "tests/support/testcase.h"
#include "tests/support/tree.h"

#define GUARD_BYTE 0xa5
#define LISTED GST_CUDA_OPS_MAX_LISTED_LANES
#define ROLL(first, last) ((guint) g_rand_int_range (random, first, (last) + 1))

/* The memory of one view. */
typedef struct {
  guint8 *mapping, *start, *data;
  gsize size; /* from @start, where the readable pages begin */
  guint8 *original; /* a copy of those pages */
} Region;

typedef struct {
  const Tree *tree;
  GstCudaOpsFormula *formula;
  GstCudaOpsPass pass;
  GstCudaOpsParameters parameters;
  Region operands[GST_CUDA_OPS_MAX_INPUTS], output;
} Trial;

G_STATIC_ASSERT (
    (int) TYPE_FLOAT16 == GST_CUDA_OPS_FLOAT16 && (int) TYPE_INT32 == GST_CUDA_OPS_INT32);

static const SampleTypeInfo *
info_of (const GstCudaOpsEncoding *encoding)
{
  return &sample_types[encoding->type];
}

static gdouble
decode (const GstCudaOpsEncoding *encoding, const guint8 *sample)
{
  gdouble value = sample_load ((SampleType) encoding->type, sample);

  if (encoding->type == GST_CUDA_OPS_UINT16)
    return (encoding->swapped ? GUINT16_SWAP_LE_BE (value) : (guint16) value) >> encoding->shift;
  return encoding->scaled ? value / (info_of (encoding)->highest + 1) : value;
}

static void
encode (gpointer sample, gdouble value, gconstpointer user_data)
{
  const GstCudaOpsEncoding *encoding = user_data;
  guint16 bits;

  sample_store ((SampleType) encoding->type, sample,
      encoding->scaled ? value * (info_of (encoding)->highest + 1) : value);
  if (encoding->type == GST_CUDA_OPS_UINT16) {
    bits = sample_load (TYPE_UINT16, sample);
    bits = MIN (bits, (1 << (encoding->depth ? encoding->depth : 16)) - 1) << encoding->shift;
    sample_store (TYPE_UINT16, sample, encoding->swapped ? GUINT16_SWAP_LE_BE (bits) : bits);
  }
}

static gsize
count_samples (const GstCudaOpsPass *pass)
{
  return pass->rows * pass->groups * pass->lanes;
}

/* The offset of the sample that is number @index in the output's order. */
static gint64
locate (const GstCudaOpsPass *pass, const GstCudaOpsView *view, gsize index)
{
  gint64 lane = index % pass->lanes, group = index / pass->lanes % pass->groups;
  gint64 row = index / pass->lanes / pass->groups;
  const GstCudaOpsLane *from = &view->lanes[view->dense || pass->lanes > LISTED ? 0 : lane];
  gint64 start = from->offset + row * from->stride;

  if (view->dense)
    return start + (group * pass->lanes + lane) * info_of (&view->encoding)->size;
  return start + group * from->step + (pass->lanes > LISTED ? lane * view->pitch : 0);
}

/* Places the view's first or last byte against a page that faults, or @gap bytes from it. */
static void
region_init (Region *self, const GstCudaOpsPass *pass, const GstCudaOpsView *view,
    const Samples *samples, gboolean at_end, gsize gap)
{
  const gsize page = sysconf (_SC_PAGESIZE), size = info_of (&view->encoding)->size;
  gint64 low = G_MAXINT64, high = G_MININT64;

  for (gsize i = 0; i < count_samples (pass); i++) {
    gint64 offset = locate (pass, view, i);

    low = MIN (low, offset);
    high = MAX (high, offset + (gint64) size);
  }
  self->size = (high - low + gap + page - 1) / page * page;
  self->mapping = mmap (NULL, self->size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  self->start = self->mapping + page;
  fail_if (mprotect (self->start, self->size, PROT_READ | PROT_WRITE));
  self->data = self->start + (at_end ? (gint64) (self->size - gap) - high : (gint64) gap - low);

  memset (self->start, GUARD_BYTE, self->size);
  for (gsize i = 0; samples && i < count_samples (pass); i++)
    memcpy (self->data + locate (pass, view, i), samples->data + i * size, size);
  self->original = memcpy (g_malloc (self->size), self->start, self->size);
}

/* Fails if anything has changed but the samples of @written, which may be NULL. Then undoes that.
 */
static void
region_check_and_reset (Region *self, const GstCudaOpsPass *pass, const GstCudaOpsView *written)
{
  for (gsize i = 0; written && i < count_samples (pass); i++) {
    guint8 *sample = self->data + locate (pass, written, i);

    memcpy (sample, self->original + (sample - self->start), info_of (&written->encoding)->size);
  }
  fail_if (memcmp (self->start, self->original, self->size), "a stray write");
}

static void
region_clear (Region *self)
{
  if (self->mapping)
    munmap (self->mapping, self->size + 2 * (self->start - self->mapping));
  g_free (self->original);
}

static void
trial_init (Trial *self, const Tree *tree, GstCudaOpsPass pass)
{
  *self = (Trial){ tree, gst_cuda_ops_formula_parse (tree_text (tree), NULL), pass };
  fail_unless (self->formula != NULL, "%s does not parse", tree_text (tree));
  self->pass.n_operands = self->formula->n_operands;
}

/* What the names stood for at sample @index, before the run. */
static TreePoint
point_at (const Trial *self, gsize index)
{
  const GstCudaOpsPass *pass = &self->pass;
  const guint lane = index % pass->lanes, listed = pass->lanes <= LISTED;
  TreePoint point = { pass->wide,
    .x = pass->x + index / pass->lanes % pass->groups * pass->x_step +
        (listed ? pass->x_offsets[lane] : 0),
    .y = pass->y + index / pass->lanes / pass->groups * pass->y_step,
    .ch = pass->first_channel + (listed ? pass->channels[lane] : lane),
    .n = self->parameters.frame };

  memcpy (point.k, self->parameters.k, sizeof point.k);
  for (guint i = 0; i < pass->n_operands; i++) {
    const GstCudaOpsOperand *operand = &self->formula->operands[i];
    const GstCudaOpsView *view = &pass->operands[i];
    const Region *region = &self->operands[i];
    gdouble *const places[] = { point.inputs, point.previous, &point.last };

    if (region->data) {
      places[operand->kind][operand->pad] = decode (&view->encoding,
          region->original + (region->data - region->start) + locate (pass, view, index));
    }
  }
  return point;
}

static void
check_view (const Trial *self, const GstCudaOpsView *view, const Region *region, guint isa)
{
  g_autoptr (Tree) identity = tree_new_identity ();
  const GstCudaOpsPass *pass = &self->pass;

  for (gsize i = 0; i < count_samples (pass); i++) {
    gboolean copied = pass->lanes <= LISTED && (pass->copied_lanes >> i % pass->lanes & 1);
    const Tree *tree = copied ? identity : self->tree;
    const guint8 *found = region->data + locate (pass, view, i);
    TreePoint point = point_at (self, i);

    if (!tree_allows (
            tree, &point, (SampleType) view->encoding.type, found, encode, &view->encoding)) {
      fail ("%s with instruction set %u in float%u: %s sample %zu is %a, not %a; a=%a b=%a c=%a",
          tree_text (tree), isa, pass->wide ? 64 : 32, info_of (&view->encoding)->name, i,
          decode (&view->encoding, found), tree_evaluate (tree, &point, 0), point.inputs[0],
          point.inputs[1], point.inputs[2]);
    }
  }
}

/* Runs and checks the trial with each instruction set, in the odd floating-point mode. */
static void
trial_finish (Trial *self)
{
  g_autoptr (GstCudaOpsEvaluator) evaluator = gst_cuda_ops_evaluator_new (self->formula);
  const GstCudaOpsPass *pass = &self->pass;
  guint8 *operands[GST_CUDA_OPS_MAX_INPUTS];

  for (guint i = 0; i < pass->n_operands; i++)
    operands[i] = self->operands[i].data;

  for (guint isa = 0; isa <= gst_cuda_ops_evaluator_best_isa (); isa++) {
    gst_cuda_ops_evaluator_set_isa (evaluator, isa);
    set_odd_float_mode (TRUE);
    gst_cuda_ops_evaluator_run (evaluator, pass, &self->parameters, operands, self->output.data);
    fail_unless (has_odd_float_mode ());
    set_odd_float_mode (FALSE);

    check_view (self, &pass->output, &self->output, isa);
    region_check_and_reset (&self->output, pass, &pass->output);
    for (gint i = 0; i < (gint) pass->n_operands; i++) {
      const GstCudaOpsView *written = i == self->formula->last_operand ? &pass->operands[i] : NULL;

      if (operands[i] && written)
        check_view (self, written, &self->operands[i], isa);
      if (operands[i])
        region_check_and_reset (&self->operands[i], pass, written);
    }
  }

  for (guint i = 0; i < pass->n_operands; i++)
    region_clear (&self->operands[i]);
  region_clear (&self->output);
  gst_cuda_ops_formula_unref (self->formula);
}

static GstCudaOpsEncoding
random_encoding (GRand *random, gboolean wide)
{
  GstCudaOpsEncoding encoding = { 0 };

  do
    encoding.type = ROLL (0, 3) ? ROLL (0, N_TYPES - 1) : wide ? TYPE_FLOAT64 : TYPE_FLOAT32;
  while (info_of (&encoding)->is_wide && !wide);

  if (encoding.type == GST_CUDA_OPS_UINT16) {
    encoding.swapped = ROLL (0, 1);
    encoding.depth = ROLL (0, 1) * ROLL (9, 15);
    encoding.shift = encoding.depth ? ROLL (0, 1) * (16 - encoding.depth) : 0;
  }
  if (encoding.type == GST_CUDA_OPS_INT16 || encoding.type == GST_CUDA_OPS_INT32)
    encoding.scaled = ROLL (0, 1);
  return encoding;
}

/* Dense rows, top down or bottom up, whose padding is a multiple of @alignment. */
static GstCudaOpsView
random_dense_view (
    GRand *random, const GstCudaOpsPass *pass, GstCudaOpsEncoding encoding, guint alignment)
{
  gint32 stride = pass->groups * pass->lanes * info_of (&encoding)->size + ROLL (0, 5) * alignment;

  return (
      GstCudaOpsView){ encoding, TRUE, { { ROLL (0, 3) * 8, ROLL (0, 3) ? stride : -stride } } };
}

/* A broadcast, planes, or interleaved samples in another order. */
static GstCudaOpsView
random_scattered_view (GRand *random, const GstCudaOpsPass *pass, GstCudaOpsEncoding encoding)
{
  const guint size = info_of (&encoding)->size, style = ROLL (0, 2), turn = ROLL (0, 3);
  const guint step = size * (style == 2 ? pass->lanes + ROLL (0, 3) / 3 : ROLL (1, 2));
  const guint stride = 2 * step * pass->groups + ROLL (0, 5), uneven = ROLL (0, 3) == 0;
  const gint64 pitches[] = { 0, stride * pass->rows, size };
  GstCudaOpsView view = { encoding, .pitch = pitches[style] };

  for (guint i = 0; i < MIN (pass->lanes, LISTED); i++) {
    view.lanes[i] = (GstCudaOpsLane){ (i + turn) % pass->lanes * view.pitch, stride,
      uneven && i % 2 ? 2 * step : step };
  }
  return view;
}

static void
add_random_operand (Trial *self, guint index, GRand *random)
{
  const GstCudaOpsPass *pass = &self->pass;
  gboolean is_last = (gint) index == self->formula->last_operand;
  GstCudaOpsEncoding working = { pass->wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32 };
  GstCudaOpsEncoding encoding = is_last ? working : random_encoding (random, pass->wide);
  g_autoptr (Samples) samples =
      samples_new_mixed ((SampleType) encoding.type, count_samples (pass), random);
  guint alignment = is_last || ROLL (0, 1) ? 8 : 1;

  self->pass.operands[index] = is_last || ROLL (0, 1)
      ? random_dense_view (random, pass, encoding, alignment)
      : random_scattered_view (random, pass, encoding);
  if (ROLL (0, 20) > 0) {
    region_init (&self->operands[index], pass, &pass->operands[index], samples, ROLL (0, 1),
        ROLL (0, 1) * ROLL (0, 9) * alignment);
  }
}

static void
run_random_trial (GRand *random, guint rows, guint min_width, guint max_width)
{
  static const guint lane_counts[] = { 1, 1, 2, 3, 4, 4, 5, 6, 7, 33, 401 };
  const guint lanes = lane_counts[ROLL (0, G_N_ELEMENTS (lane_counts) - 1)];
  const guint first_channel = ROLL (0, 2), turn = ROLL (0, 3);
  TreeScope scope = { ROLL (1, TREE_MAX_INPUTS), first_channel + lanes, TRUE };
  GstCudaOpsPass pass = { (ROLL (min_width, max_width) + lanes - 1) / lanes, rows, lanes,
    ROLL (0, 1), first_channel, .x = ROLL (0, 1) << 25, .x_step = ROLL (1, 2), .y = ROLL (0, 9),
    .y_step = ROLL (1, 2) };
  g_autoptr (Samples) k = samples_new_mixed (TYPE_FLOAT64, GST_CUDA_OPS_N_PARAMETERS, random);
  g_autoptr (Tree) tree = NULL;
  Trial trial;

  /* Long lists would pass the limit on a formula's length. */
  do {
    g_clear_pointer (&tree, tree_free);
    tree = tree_new_random (random, &scope);
  } while (strlen (tree_text (tree)) > GST_CUDA_OPS_MAX_FORMULA_LENGTH);

  for (guint i = 0; lanes <= LISTED && i < lanes; i++) {
    pass.channels[i] = (i + turn) % lanes;
    pass.x_offsets[i] = ROLL (0, 1);
    pass.copied_lanes |= (ROLL (0, 7) == 0) << i;
  }
  pass.output = random_dense_view (random, &pass, random_encoding (random, pass.wide), 8);

  trial_init (&trial, tree, pass);
  memcpy (trial.parameters.k, k->data, samples_size (k));
  trial.parameters.frame = ROLL (0, 1) * 16777217 + ROLL (0, 5);
  for (guint i = 0; i < trial.pass.n_operands; i++)
    add_random_operand (&trial, i, random);
  region_init (&trial.output, &pass, &pass.output, NULL, ROLL (0, 1), ROLL (0, 3) * 8);
  trial_finish (&trial);
}

GST_START_TEST (test_random_passes)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (test_setting ("CUDAOPS_TEST_SEED", 1));

  for (guint i = 0; i < test_setting ("CUDAOPS_TEST_FORMULAS", 1000); i++)
    run_random_trial (random, ROLL (1, 3), 1, i % 4 ? 70 : 900);
}
GST_END_TEST

GST_START_TEST (test_passes_that_threads_share)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (test_setting ("CUDAOPS_TEST_SEED", 1));

  run_random_trial (random, 1, 150000, 160000);
  run_random_trial (random, 7, 20000, 21000);
  run_random_trial (random, 3000, 1, 30);
}
GST_END_TEST

/* One row of plain samples, with an array for each of a, b and c. */
static void
run_flat_trial (const Tree *tree, Samples *const *inputs, SampleType output_type, gboolean wide)
{
  GstCudaOpsPass pass = { inputs[0]->n, 1, 1, wide, .output = { { (guint) output_type }, TRUE } };
  Trial trial;

  trial_init (&trial, tree, pass);
  for (guint i = 0; i < trial.pass.n_operands; i++) {
    trial.pass.operands[i] = (GstCudaOpsView){ { (guint) inputs[i]->type }, TRUE };
    region_init (&trial.operands[i], &pass, &trial.pass.operands[i], inputs[i], TRUE, 0);
  }
  region_init (&trial.output, &pass, &pass.output, NULL, TRUE, 0);
  trial_finish (&trial);
}

GST_START_TEST (test_each_operator)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (test_setting ("CUDAOPS_TEST_SEED", 1));
  const gboolean wide = __i__;
  const SampleType type = wide ? TYPE_FLOAT64 : TYPE_FLOAT32;
  g_autoptr (GPtrArray) inputs = samples_new_arguments (type, 3000, random);
  guint64 untested = (G_GUINT64_CONSTANT (1) << GST_CUDA_OPS_N_OPS) - 1;
  Tree *tree;

  for (guint i = 0; (tree = tree_new_operator (i)); i++) {
    g_autoptr (GstCudaOpsFormula) formula = gst_cuda_ops_formula_parse (tree_text (tree), NULL);
    GstCudaOpsOp op = formula->nodes[formula->n_nodes - 1].op;

    fail_unless_equals_int (gst_cuda_ops_operators[op].ulp, tree_ulp (tree));
    untested &= ~(G_GUINT64_CONSTANT (1) << op);
    run_flat_trial (tree, (Samples **) inputs->pdata, type, wide);
    tree_free (tree);
  }
  fail_unless (untested == 0, "an operator has no row in tree.c");
}
GST_END_TEST

/* Every float16, and the numbers on and on either side of each tie between two. */
GST_START_TEST (test_every_float16)
{
  const gboolean wide = __i__;
  const SampleType type = wide ? TYPE_FLOAT64 : TYPE_FLOAT32;
  g_autoptr (Tree) tree = tree_new_identity ();
  g_autoptr (Samples) halves = samples_new (TYPE_FLOAT16, 65536);
  g_autoptr (Samples) ties = samples_new (type, 3 * 0x7c00);

  for (guint i = 0; i < halves->n; i++)
    ((guint16 *) halves->data)[i] = i;
  for (guint i = 0; i < ties->n; i++) {
    gdouble tie = (samples_get (halves, i / 3) + MIN (samples_get (halves, i / 3 + 1), 65536)) / 2;

    tie *= 1 + ((gint) (i % 3) - 1) * (wide ? 0x1p-52 : 0x1p-23);
    samples_set (ties, i, i / 6 % 2 ? -tie : tie);
  }
  run_flat_trial (tree, &halves, type, wide);
  run_flat_trial (tree, &ties, TYPE_FLOAT16, wide);
}
GST_END_TEST

static void
run_text (const gchar *text, guint64 count, guint8 *input, guint8 *output)
{
  g_autoptr (GstCudaOpsFormula) formula = gst_cuda_ops_formula_parse (text, NULL);
  g_autoptr (GstCudaOpsEvaluator) evaluator = gst_cuda_ops_evaluator_new (formula);
  const GstCudaOpsView view = { { GST_CUDA_OPS_FLOAT32 }, TRUE };
  const GstCudaOpsPass pass = { count, 1, 1, .output = view, .n_operands = 1,
    .operands = { view } };

  gst_cuda_ops_evaluator_run (evaluator, &pass, &(GstCudaOpsParameters){ 0 }, &input, output);
}

GST_START_TEST (test_cuts_do_not_change_inexact_results)
{
  static const gchar text[] = "sin(a) + exp(a / 100) * abs(a) ** 0.3";
  g_autoptr (Samples) input = samples_new_random (TYPE_FLOAT32, 1000, 1);
  g_autoptr (Samples) whole = samples_new (TYPE_FLOAT32, input->n);
  g_autoptr (Samples) pieces = samples_new (TYPE_FLOAT32, input->n);

  run_text (text, input->n, input->data, whole->data);
  run_text (text, 0, NULL, NULL);
  for (guint i = 0; i < input->n; i += 5)
    run_text (text, 5, input->data + 4 * i, pieces->data + 4 * i);
  fail_if (memcmp (whole->data, pieces->data, samples_size (whole)));
}
GST_END_TEST

GST_START_TEST (test_longest_formula)
{
  GString *text = g_string_new ("a");
  gfloat input = 0.5, output;

  for (guint i = 0; i < 2047; i++)
    g_string_append (text, i % 2 ? "+a" : "+3");
  run_text (text->str, 1, (guint8 *) &input, (guint8 *) &output);
  fail_unless_equals_float (output, 1024 * 3.5);
  g_string_free (text, TRUE);
}
GST_END_TEST

static Suite *
evaluator_suite (void)
{
  Suite *suite = suite_create ("evaluator");
  TCase *tc = test_case_new (suite, "evaluator");

  /* Whatever the machine has, large passes are to be shared. */
  g_setenv ("GST_CUDAOPS_THREADS", "3", TRUE);

  tcase_add_loop_test (tc, test_each_operator, FALSE, TRUE + 1);
  tcase_add_loop_test (tc, test_every_float16, FALSE, TRUE + 1);
  tcase_add_test (tc, test_random_passes);
  tcase_add_test (tc, test_passes_that_threads_share);
  tcase_add_test (tc, test_cuts_do_not_change_inexact_results);
  tcase_add_test (tc, test_longest_formula);
  return suite;
}

GST_CHECK_MAIN (evaluator)
