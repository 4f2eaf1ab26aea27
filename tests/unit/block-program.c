/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's programs for filters, on rows of several blocks and with every instruction set, against
 * plain loops. Each frame is an allocation of its own, for a sanitizer to guard. */

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gst/backend/cpu/program.h"
#include "gst/formula/sorting.h"
#include "tests/support/evaluate.h"
#include "tests/support/testcase.h"

#define HEIGHT 5

static const gint widths[] = { 1, 3, 17, 64, 401, 2400, 4711 };

typedef enum {
  SUM,
  WEIGHED,
  MINIMUM,
  MAXIMUM,
  N_KINDS
} Kind;

static const gchar *const windows[N_KINDS] = { "sum(", "fma(j % 3 / 4 - 0.125, ", "min(", "max(" };

static const struct {
  const gchar *caps;
  guint channels, filtered;
  GstCudaOpsSampleType type;
} formats[] = {
  { "video/x-raw,format=GRAY8,width=%u,height=%u", 1, 1, GST_CUDA_OPS_UINT8 },
  { "video/x-raw,format=RGB,width=%u,height=%u", 3, 3, GST_CUDA_OPS_UINT8 },
  { "video/x-raw,format=RGBA,width=%u,height=%u", 4, 3, GST_CUDA_OPS_UINT8 },
  { "other/tensor,type=float32,dimension=1:%u:%u", 1, 1, GST_CUDA_OPS_FLOAT32 },
  { "other/tensor,type=float32,dimension=2:%u:%u", 2, 2, GST_CUDA_OPS_FLOAT32 },
  { "video/x-raw,format=GRAY16_LE,width=%u,height=%u", 1, 1, GST_CUDA_OPS_UINT16 },
};

/* Random samples, and what a test wants in their place. */
typedef struct {
  guint format;
  gint width, channels;
  gchar *caps;
  GstCudaOpsLayout layout;
  guint8 *input;
  gfloat *values, *wanted;
  gsize count;
} Picture;

typedef struct {
  Kind kind;
  gint first, last, spacing;
} Window;

/* @line has @length values, which are @step apart. */
static gfloat
fold (Window window, const gfloat *line, gint length, gsize step, gint place)
{
  gfloat total = window.kind == MINIMUM ? INFINITY : window.kind == MAXIMUM ? -INFINITY : -0.0f;

  for (gint j = window.first; j <= window.last; j++) {
    const gfloat value = line[CLAMP (place + window.spacing * j, 0, length - 1) * step];

    total = window.kind == SUM   ? total + value
        : window.kind == WEIGHED ? fmaf ((gfloat) ((j % 3 + 3) % 3) / 4 - 0.125f, value, total)
        : window.kind == MINIMUM ? MIN (total, value)
                                 : MAX (total, value);
  }
  return total;
}

static GstCudaOpsPlan *
plan_for (const gchar *text, const GstCudaOpsLayout *layout, const GstCudaOpsLayout *output)
{
  g_autoptr (GstCudaOpsFormula) formula =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ text }, NULL);
  const GstCudaOpsRequest request = { formula, { layout }, .output_type = -1 };
  GstCudaOpsPlan *plan = formula ? gst_cuda_ops_plan_new (&request, output, NULL, NULL) : NULL;

  fail_unless (plan != NULL, "%s", text);
  return plan;
}

/* All stages must be able to take turns. */
static void
evaluate_in_strips (
    const GstCudaOpsPlan *plan, GstCudaOpsIsa isa, guint8 *const *data, gdouble *statistics)
{
  const GstCudaOpsStrips strips = gst_cuda_ops_find_strips (plan, 0);
  GstCudaOpsEvaluator *evaluators[GST_CUDA_OPS_MAX_STRIP_STAGES] = { NULL };
  GstCudaOpsStorage storages[GST_CUDA_OPS_MAX_BUFFERS] = { { 0 } };

  fail_unless_equals_int (strips.n_stages, plan->stages->len);
  for (guint i = 0; i < strips.n_stages; i++)
    evaluators[i] = gst_cuda_ops_evaluator_new (plan->stages->pdata[i], isa);
  fail_unless (gst_cuda_ops_strips_pay (&strips, evaluators));
  point_storages (storages, plan, data);
  gst_cuda_ops_evaluators_run_in_strips (
      evaluators, &strips, &(GstCudaOpsJob){ plan, .length = 1 }, storages, 0, statistics);
  for (guint i = 0; i < strips.n_stages; i++)
    gst_cuda_ops_evaluator_free (evaluators[i]);
}

static guint8 *
run (const GstCudaOpsPlan *plan, GstCudaOpsIsa isa, guint8 *input, gboolean in_strips)
{
  g_autoptr (GPtrArray) owned = g_ptr_array_new_with_free_func (g_free);
  guint8 *data[GST_CUDA_OPS_MAX_BUFFERS] = { NULL };

  for (guint i = 0; i < plan->buffers->len; i++) {
    const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (plan->buffers, i);

    data[i] = buffer->role == GST_CUDA_OPS_BUFFER_INPUT ? input : g_malloc0 (buffer->layout.size);
    if (buffer->role == GST_CUDA_OPS_BUFFER_TEMPORARY)
      g_ptr_array_add (owned, data[i]);
  }
  (in_strips ? evaluate_in_strips : evaluate_plan) (plan, isa, data, NULL);
  return data[GST_CUDA_OPS_RESULT_BUFFER];
}

static gsize
offset_of (const Picture *self, const GstCudaOpsLayout *layout, gsize index)
{
  const gsize row = (gsize) self->width * self->channels;

  return index / row * layout->strides[0] +
      index % row * gst_cuda_ops_encoding_size (&layout->encoding);
}

/* As a store of @type would. */
static gfloat
saturate (gfloat value, GstCudaOpsSampleType type)
{
  return type == GST_CUDA_OPS_FLOAT32
      ? value
      : rintf (CLAMP (value, 0, (gfloat) gst_cuda_ops_samples[type].highest)) + 0.0f;
}

/* Bytes are often at their ends, which is where a sum would overflow. */
static Picture
roll_picture (GRand *dice, guint format, gint width)
{
  const GstCudaOpsSampleType type = formats[format].type;
  Picture self = { format, width, (gint) formats[format].channels,
    g_strdup_printf (formats[format].caps, width, HEIGHT) };

  self.layout = layout_of_caps (self.caps);
  self.count = (gsize) width * self.channels * HEIGHT;
  self.input = g_malloc0 (self.layout.size);
  self.values = g_new0 (gfloat, self.count);
  self.wanted = g_new0 (gfloat, self.count);
  for (gsize i = 0; i < self.count; i++) {
    guint8 *sample = self.input + offset_of (&self, &self.layout, i);

    if (type == GST_CUDA_OPS_FLOAT32)
      self.values[i] = GST_CUDA_OPS_SAMPLE (gfloat, sample, 0) = (gfloat) g_rand_double (dice);
    else if (type == GST_CUDA_OPS_UINT16)
      self.values[i] = GST_CUDA_OPS_SAMPLE (guint16, sample, 0) = g_rand_int (dice);
    else
      self.values[i] = *sample =
          (guint8) saturate ((gfloat) g_rand_int_range (dice, -64, 320), type);
  }
  return self;
}

static void
picture_clear (Picture *self)
{
  g_free (self->caps);
  g_free (self->input);
  g_free (self->values);
  g_free (self->wanted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Picture, picture_clear)

static gint
column_of (const Picture *self, gsize index)
{
  return (gint) (index / self->channels % self->width);
}

static gint
row_of (const Picture *self, gsize index)
{
  return (gint) (index / self->channels / self->width);
}

/* In the channel of the sample at @index. */
static gfloat
value_at (const Picture *self, gsize index, gint x, gint y)
{
  const gsize pixel = CLAMP (y, 0, HEIGHT - 1) * self->width + CLAMP (x, 0, self->width - 1);

  return self->values[pixel * self->channels + index % self->channels];
}

static void
check (const Picture *self, const gchar *text, const GstCudaOpsLayout *layout)
{
  g_autoptr (GstCudaOpsPlan) plan = plan_for (text, &self->layout, layout);
  const GstCudaOpsSampleType type = layout->encoding.type;

  for (GstCudaOpsIsa isa = 0; isa <= gst_cuda_ops_best_isa (); isa++) {
    g_autofree guint8 *output = run (plan, isa, self->input, FALSE);

    for (gsize i = 0; i < self->count; i++) {
      const guint8 *sample = output + offset_of (self, layout, i);
      const gfloat wanted = saturate (self->wanted[i], type);
      const gfloat found = type == GST_CUDA_OPS_FLOAT32 ? GST_CUDA_OPS_SAMPLE (gfloat, sample, 0)
          : type == GST_CUDA_OPS_UINT16 ? (gfloat) GST_CUDA_OPS_SAMPLE (guint16, sample, 0)
                                        : (gfloat) *sample;

      if (found != wanted || !signbit (found) != !signbit (wanted))
        fail ("%s on %s, set %u, sample %zu: %g for %g", text, self->caps, isa, i, found, wanted);
    }
  }
}

/* Alpha is not filtered. */
static void
want (Picture *self, gsize index, gfloat value)
{
  self->wanted[index] =
      index % self->channels < formats[self->format].filtered ? value : self->values[index];
}

static Window
roll_window (GRand *dice, gint most)
{
  const gint first = g_rand_int_range (dice, -most, 2);

  return (Window){ g_rand_int_range (dice, 0, N_KINDS), first,
    first + g_rand_int_range (dice, 0, 2 * most), g_rand_int_range (dice, 0, 4) ? 1 : 37 };
}

GST_START_TEST (columns_and_then_rows)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture =
      roll_picture (dice, __i__ % G_N_ELEMENTS (formats), widths[__i__ % G_N_ELEMENTS (widths)]);
  const gsize channels = picture.channels, row = picture.width * channels;
  const Window down = roll_window (dice, __i__ % 5 == 4 ? 12 : 4),
               across = roll_window (dice, __i__ % 5 < 2 ? 100 : 4);
  const gboolean adds = down.kind < MINIMUM || across.kind < MINIMUM;
  g_autofree gchar *text = g_strdup_printf (
      "v = %sa(x, y + %d * j) for j in %d..%d); %sv(x + %d * j, y) for j in %d..%d)%s",
      windows[down.kind], down.spacing, down.first, down.last, windows[across.kind], across.spacing,
      across.first, across.last, adds ? " / 16" : "");
  g_autofree gfloat *columns = g_new0 (gfloat, picture.count);

  for (gsize i = 0; i < picture.count; i++)
    columns[i] = fold (down, picture.values + i % row, HEIGHT, row, row_of (&picture, i));
  for (gsize i = 0; i < picture.count; i++) {
    const gfloat total = fold (across, columns + i / row * row + i % channels, picture.width,
        channels, column_of (&picture, i));

    want (&picture, i, adds ? total / 16 : total);
  }
  check (&picture, text, &picture.layout);
}
GST_END_TEST

/* Appends a random formula of bytes and of numbers with few bits, and returns its values. */
static gfloat *
roll_formula (GRand *dice, const Picture *picture, guint depth, GString *text)
{
  static const gfloat numbers[] = { 0, 1, 3, 64, 127, 255, 257, 0.5f, 0.375f, 0x1p-7f, 0.3f, -1,
    -2.25f };
  static const gchar *const forms[][4] = { { "(", " + ", ")" }, { "(", " - ", ")" },
    { "(", " * ", ")" }, { "min(", ", ", ")" }, { "max(", ", ", ")" }, { "fma(", ", ", ", ", ")" },
    { "(", " > 99 ? ", " : ", ")" }, { "(y > 1 ? ", " : ", ")" } };
  const guint form = g_rand_int_range (dice, 0, G_N_ELEMENTS (forms));
  const gint across = g_rand_int_range (dice, -1, 2), down = g_rand_int_range (dice, -1, 2);
  gfloat *values = g_new0 (gfloat, picture->count), *args[3] = { NULL };

  if (depth == 0)
    g_string_append_printf (text, "a(x + %d, y + %d)", across, down);
  for (guint i = 0; depth > 0 && i < (forms[form][3] ? 3 : 2); i++) {
    const gfloat number = numbers[g_rand_int_range (dice, 0, G_N_ELEMENTS (numbers))];

    g_string_append (text, forms[form][i]);
    if (i != 1 || g_rand_int_range (dice, 0, 8) >= (form == 2 || form == 5 ? 7 : 2)) {
      args[i] = roll_formula (dice, picture, g_rand_int_range (dice, depth / 2, depth), text);
      continue;
    }
    g_string_append_printf (text, "%.9g", number);
    args[i] = g_new0 (gfloat, picture->count);
    for (gsize j = 0; j < picture->count; j++)
      args[i][j] = number;
  }
  g_string_append (text, depth > 0 ? ")" : "");

  for (gsize i = 0; i < picture->count; i++) {
    const gfloat a = args[0] ? args[0][i] : 0, b = args[1] ? args[1][i] : 0;
    const gfloat c = args[2] ? args[2][i] : 0;
    const gboolean is_less = a < b || (a == b && signbit (a));
    const gfloat results[] = { a + b, a - b, a * b, is_less ? a : b, is_less ? b : a,
      fmaf (a, b, c), a > 99 ? b : c, row_of (picture, i) > 1 ? a : b };

    values[i] = depth > 0
        ? results[form]
        : value_at (picture, i, column_of (picture, i) + across, row_of (picture, i) + down);
  }
  for (guint i = 0; i < G_N_ELEMENTS (args); i++)
    g_free (args[i]);
  return values;
}

static GstCudaOpsLayout
floats_like (const Picture *picture)
{
  g_autofree gchar *caps = g_strdup_printf (
      "other/tensor,type=float32,dimension=%d:%d:%u", picture->channels, picture->width, HEIGHT);

  return layout_of_caps (caps);
}

/* The last factor keeps the formula from being one of exact integers. */
GST_START_TEST (bytes_and_shorts_are_as_floats)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture =
      roll_picture (dice, __i__ % 11 == 0 ? 5 : __i__ % 2, widths[1 + __i__ / 2 % 4] + __i__ % 9);
  const GstCudaOpsLayout floats = floats_like (&picture);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree gfloat *values = roll_formula (dice, &picture, 1 + __i__ % 5, text);
  const gint divisor = (2 << __i__ % 7) + (__i__ % 3 == 0);

  g_string_append_printf (text, " / %d", divisor);
  for (gsize i = 0; i < picture.count; i++)
    want (&picture, i, values[i] / (gfloat) divisor);
  check (&picture, text->str, &picture.layout);
  check (&picture, text->str, &floats);
}
GST_END_TEST

/* Beside each tie, for divisors of both kinds and up to beyond where a product would do. */
GST_START_TEST (quotients_round_to_the_nearest_byte)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture = roll_picture (dice, 0, 401);
  const gint divisor = g_rand_int_range (dice, 3, 8 << __i__ % 14);
  g_autofree gchar *text =
      g_strdup_printf ("(a * %d + (a(x + 1, y) > 127) + %d) / %d", divisor, divisor / 2, divisor);

  for (gsize i = 0; i < picture.count; i++) {
    const gint above =
        value_at (&picture, i, column_of (&picture, i) + 1, row_of (&picture, i)) > 127;
    const gint dividend = (gint) picture.values[i] * divisor + above + divisor / 2;

    want (&picture, i, (gfloat) dividend / (gfloat) divisor);
  }
  check (&picture, text, &picture.layout);
}
GST_END_TEST

static gint
compare_floats (gconstpointer a, gconstpointer b)
{
  return (*(const gfloat *) a > *(const gfloat *) b) - (*(const gfloat *) a < *(const gfloat *) b);
}

GST_START_TEST (medians)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture =
      roll_picture (dice, __i__ % G_N_ELEMENTS (formats), widths[__i__ % 5] + __i__);
  const gint radius = 1 + __i__ / 2 % 5 % 3, side = 2 * radius + 1;
  g_autofree gchar *text = g_strdup_printf ("median_blur(a, %d)", radius);

  for (gsize i = 0; i < picture.count; i++) {
    gfloat square[49];

    for (gint j = 0; j < side * side; j++) {
      square[j] = value_at (&picture, i, column_of (&picture, i) + j % side - radius,
          row_of (&picture, i) + j / side - radius);
    }
    qsort (square, (gsize) side * side, sizeof *square, compare_floats);
    want (&picture, i, square[side * side / 2]);
  }
  check (&picture, text, &picture.layout);
}
GST_END_TEST

/* Extremes of earlier ones, here and there at other places, and now and then a sum among them. */
GST_START_TEST (networks_of_extremes)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture =
      roll_picture (dice, (guint[]){ 0, 1, 2, 5 }[__i__ % 4], widths[__i__ % 5] + __i__ * 7 % 200);
  g_autoptr (GString) text = g_string_new ("v0 = a;");
  gfloat *input = picture.values, *values[40] = { input };
  const gint count = g_rand_int_range (dice, 2, G_N_ELEMENTS (values));
  gint names[2] = { 0 }, across[2] = { 0 }, down[2] = { 0 };

  for (gint i = 1; i < count; i++) {
    const guint op = g_rand_int_range (dice, 0, 13) / 6;

    for (guint j = 0; j < 2 && (i % 2 || g_rand_boolean (dice)); j++) {
      names[j] = g_rand_int_range (dice, j ? 0 : MAX (i - 3, 0), i);
      across[j] = g_rand_int_range (dice, 0, 6) ? 0 : g_rand_int_range (dice, -2, 3);
      down[j] = names[j] > 0 ? 0 : g_rand_int_range (dice, -2, 3);
    }
    g_string_append_printf (text, "v%d = %s(v%d(x + %d, y + %d)%s v%d(x + %d, y + %d));", i,
        op == 0       ? "min"
            : op == 1 ? "max"
                      : "",
        names[0], across[0], down[0], op < 2 ? "," : " / 2 + 0.5 *", names[1], across[1], down[1]);
    values[i] = g_new (gfloat, picture.count);
    for (gsize k = 0; k < picture.count; k++) {
      gfloat args[2];

      for (guint j = 0; j < 2; j++) {
        picture.values = values[names[j]];
        args[j] = value_at (
            &picture, k, column_of (&picture, k) + across[j], row_of (&picture, k) + down[j]);
      }
      values[i][k] = op == 0 ? MIN (args[0], args[1])
          : op == 1          ? MAX (args[0], args[1])
                             : args[0] / 2 + args[1] / 2;
    }
  }
  picture.values = input;
  for (gsize k = 0; k < picture.count; k++)
    want (&picture, k, values[count - 1][k]);
  g_string_append_printf (text, "v%d", count - 1);
  check (&picture, text->str, &picture.layout);
  for (gint i = 1; i < count; i++)
    g_free (values[i]);
}
GST_END_TEST

/* Their sums down the columns are stored as shorts, and taken in groups of groups. */
GST_START_TEST (wide_boxes)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture = roll_picture (dice, __i__ % 3, widths[3 + __i__ % 3]);
  const gint radius = g_rand_int_range (dice, 40, 128), side = 2 * radius + 1;
  const gsize channels = picture.channels, row = picture.width * channels;
  const Window window = { SUM, -radius, radius, 1 };
  g_autofree gchar *text = g_strdup_printf ("box(a, %d)", radius);
  g_autofree gfloat *columns = g_new0 (gfloat, picture.count);

  for (gsize i = 0; i < picture.count; i++)
    columns[i] = fold (window, picture.values + i % row, HEIGHT, row, row_of (&picture, i));
  for (gsize i = 0; i < picture.count; i++) {
    want (&picture, i,
        fold (window, columns + i / row * row + i % channels, picture.width, channels,
            column_of (&picture, i)) /
            (gfloat) (side * side));
  }
  check (&picture, text, &picture.layout);
}
GST_END_TEST

/* Each product lies just beside half a unit of the sum, which float64 would round to a tie. */
GST_START_TEST (fma_rounds_once)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed ());
  g_auto (Picture) picture = roll_picture (dice, 3, 401);
  gfloat *samples = (gpointer) picture.input;

  for (gsize i = 0; i + 2 < picture.count; i += 3) {
    const gfloat offset = (gfloat) g_rand_int_range (dice, 0, 99) * 0x1p-23f;

    samples[i] = 1 + offset;
    samples[i + 1] = (1 - offset) * (g_rand_boolean (dice) ? 0x1p-24f : -0x1p-24f);
    samples[i + 2] = (1 + samples[i + 2]) * (g_rand_boolean (dice) ? 1 : -1);
  }
  memcpy (picture.values, samples, picture.count * sizeof *samples);
  for (gsize i = 0; i < picture.count; i++) {
    const gint x = column_of (&picture, i), y = row_of (&picture, i);

    want (&picture, i,
        fmaf (samples[i], value_at (&picture, i, x + 1, y), value_at (&picture, i, x + 2, y)));
  }
  check (&picture, "fma(a, a(x + 1, y), a(x + 2, y))", &picture.layout);
}
GST_END_TEST

static gfloat
mix (gfloat a, gfloat b, gfloat fraction)
{
  return a * (1 - fraction) + b * fraction;
}

/* Gentle ones and steep ones, which leave the frame on every side. Their places are exact. */
GST_START_TEST (warps)
{
  static const gfloat slopes[] = { 1.0625f, 0.75f, 2.25f, -1.125f, 9.5f };
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture =
      roll_picture (dice, __i__ % G_N_ELEMENTS (formats), widths[__i__ % G_N_ELEMENTS (widths)]);
  const gfloat slope = slopes[__i__ % G_N_ELEMENTS (slopes)];
  const gfloat rise = ldexpf (g_rand_boolean (dice) ? 1 : -1, g_rand_int_range (dice, -9, -1));
  const gint middle = picture.width / 2;
  g_autofree gchar *text =
      g_strdup_printf ("a(%d + (x - %d) * %.9g + y / 4, y + (x - %d) * %.9g + 0.25)", middle,
          middle, slope, middle, rise);

  for (gsize i = 0; i < picture.count; i++) {
    const gfloat x = (gfloat) (column_of (&picture, i) - middle), y = (gfloat) row_of (&picture, i);
    const gfloat u = CLAMP ((gfloat) middle + x * slope + y / 4, 0, (gfloat) picture.width - 1);
    const gfloat v = CLAMP (y + x * rise + 0.25f, 0, HEIGHT - 1);
    gfloat rows[2];

    for (gint j = 0; j < 2; j++) {
      rows[j] = mix (value_at (&picture, i, (gint) u, (gint) v + j),
          value_at (&picture, i, (gint) u + 1, (gint) v + j), u - floorf (u));
    }
    want (&picture, i, mix (rows[0], rows[1], v - floorf (v)));
  }
  check (&picture, text, &picture.layout);
}
GST_END_TEST

/* The library's blur has other weights for bytes than for floats. */
#define SOFT \
  "down(v) = fma(0.5 / (1.1 + j * j), v(x, y + j) for j in -2..2); " \
  "across(v) = fma(0.4 / (1.1 + j * j), v(x + j, y) for j in -2..2); soft(v) = across(down(v)); "

static const struct {
  const gchar *formula;
  guint n_stages, n_of_bytes;
} chains[] = {
  { SOFT "erode(soft(median_blur(a, 1)), 2)", 3, 2 },
  { "dilate(erode(3 * box(a, 1) - 200.5, 1), 2)", 3, 2 },
  { SOFT "a > 99 ? median_blur(soft(a), 1) : 7.5", 2, 1 },
  { SOFT "v = soft(a); v > 99.25 ? dilate(v, 1) : 0", 2, 0 },
  { SOFT "dilate(soft(a), 1) - 0.25", 2, 0 },
  { "dilate(clamp(box(a, 1) * a / a, 0, 255), 1)", 2, 0 },
};

/* Bytes are what the floats of the same formula round to. */
GST_START_TEST (chains_round_early_where_they_may)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_auto (Picture) picture = roll_picture (dice, __i__ % 2, 401);
  const GstCudaOpsLayout floats = floats_like (&picture);
  const gchar *text = chains[__i__ / 2].formula;
  g_autoptr (GstCudaOpsPlan) exact = plan_for (text, &picture.layout, &floats);
  g_autoptr (GstCudaOpsPlan) plan = plan_for (text, &picture.layout, &picture.layout);
  g_autofree gfloat *values =
      (gpointer) run (exact, GST_CUDA_OPS_ISA_BASELINE, picture.input, FALSE);
  guint n_of_bytes = 0;

  for (gsize i = 0; i < picture.count; i++)
    want (&picture, i, isnan (values[i]) ? 0 : values[i]);
  check (&picture, text, &picture.layout);

  GST_CUDA_OPS_FOR_EACH_BIT (
      i, gst_cuda_ops_buffers_with_role (plan->buffers, GST_CUDA_OPS_BUFFER_TEMPORARY)) {
    n_of_bytes +=
        gst_cuda_ops_buffers_at (plan->buffers, i)->layout.encoding.type == GST_CUDA_OPS_UINT8;
  }
  fail_unless_equals_int (plan->stages->len, chains[__i__ / 2].n_stages);
  fail_unless_equals_int (n_of_bytes, chains[__i__ / 2].n_of_bytes);
}
GST_END_TEST

static guint8 *
roll_bytes (GRand *dice, gsize size)
{
  guint8 *bytes = g_malloc (size);

  for (gsize i = 0; i < size; i++)
    bytes[i] = g_rand_int (dice);
  return bytes;
}

static const gchar *const staged_formulas[] = {
  "erode(blur(median_blur(a, 1), 0.66), 2)",
  "v = blur(a, 0.3); w = box(v, 2); 128 + v(x, y + 3) - v(x - 1, y - 4) + box(w, 1) - w",
  "v = box(a, 1); w = box(v(x, y + 2), 1) + v(x, y + 5); (w(x, y - 3) + w(x + 1, y - 6)) / 4",
  "white * ssim(a, 0.9 * a(x + 1, y))",
};
static const gchar *const staged_formats[] = { "GRAY8", "BGR", "ARGB", "BGRx", "NV12" };

/* The reference has whole temporaries, and their channels apart. */
GST_START_TEST (stages_take_turns)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  const gchar *text = staged_formulas[__i__ % G_N_ELEMENTS (staged_formulas)];
  g_autofree gchar *caps = g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d",
      staged_formats[__i__ % G_N_ELEMENTS (staged_formats)], g_rand_int_range (dice, 60, 130),
      g_rand_int_range (dice, 1200, 1300));
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autofree gchar *by_channel =
      g_strconcat (text, layout.video->n_planes > 1 ? "" : " + 0 * ch", NULL);
  g_autoptr (GstCudaOpsPlan) plan = plan_for (text, &layout, &layout);
  g_autoptr (GstCudaOpsPlan) plain = plan_for (by_channel, &layout, &layout);
  g_autofree guint8 *input = roll_bytes (dice, layout.size);
  g_autofree guint8 *wanted = run (plain, gst_cuda_ops_best_isa (), input, FALSE);
  g_autofree guint8 *found = run (plan, gst_cuda_ops_best_isa (), input, TRUE);

  fail_unless (memcmp (found, wanted, layout.size) == 0, "%s on %s", text, caps);
}
GST_END_TEST

static void
check_against_gpu_plan (GRand *dice, const gchar *text, const gchar *from, const gchar *to)
{
  const GstCudaOpsLayout layout = layout_of_caps (from), output = layout_of_caps (to);
  g_autoptr (GstCudaOpsFormula) formula =
      gst_cuda_ops_source_parse (&(GstCudaOpsSource){ text }, NULL);
  const GstCudaOpsRequest request = { formula, { &layout }, .output_type = -1,
    .has_registers = TRUE };
  g_autoptr (GstCudaOpsPlan) plain = gst_cuda_ops_plan_new (&request, &output, NULL, NULL);
  g_autoptr (GstCudaOpsPlan) plan = plan_for (text, &layout, &output);
  g_autofree guint8 *input = roll_bytes (dice, layout.size);
  g_autofree guint8 *wanted = run (plain, GST_CUDA_OPS_ISA_BASELINE, input, FALSE);

  for (GstCudaOpsIsa isa = 0; isa <= gst_cuda_ops_best_isa (); isa++) {
    g_autofree guint8 *found = run (plan, isa, input, FALSE);

    fail_unless (memcmp (found, wanted, output.size) == 0, "%s on %s, set %u", text, from, isa);
  }
}

/* A GPU's tiles take every term in each row. */
GST_START_TEST (long_sums_run_down_the_columns)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_autofree gchar *caps = g_strdup_printf (
      formats[__i__ % 3].caps, widths[__i__ % 6] + 1, g_rand_int_range (dice, 20, 40));
  g_autofree gchar *text = g_strdup_printf ("box(a, %d)", g_rand_int_range (dice, 4, 13));
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autoptr (GstCudaOpsPlan) plan = plan_for (text, &layout, &layout);
  GstCudaOpsBlockProgram *program = gst_cuda_ops_block_program_new (plan->stages->pdata[0]);

  fail_unless (program->n_running_sums > 0, "%s on %s", text, caps);
  gst_cuda_ops_block_program_free (program);
  check_against_gpu_plan (dice, text, caps, caps);
}
GST_END_TEST

/* A GPU works the places out in each frame. */
GST_START_TEST (a_lens_keeps_its_maps)
{
  static const gchar *const formulas[] = {
    "undistort(a, [70, 71, 40, 9], [0.3, 0.1, 0.01, 0, 0.02])",
    "box(undistort(blur(a, 1), [70, 71, 40, 9], [-0.3, 0.1, 0, 0.01, 0]), 1)"
  };
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  g_autofree gchar *caps = g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d",
      staged_formats[__i__ % G_N_ELEMENTS (staged_formats)], 81 + __i__ % 3, 19 + __i__ % 4);
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autoptr (GstCudaOpsPlan) plan = plan_for (formulas[__i__ % 2], &layout, &layout);
  const GstCudaOpsStage *second = plan->stages->len > 2 ? plan->stages->pdata[1] : NULL;

  /* Subsampled chroma has places of its own. */
  if (layout.video->n_planes == 1)
    fail_unless (second && second->runs == GST_CUDA_OPS_RUNS_ON_CHANGE, "%s", caps);
  check_against_gpu_plan (dice, formulas[__i__ % 2], caps, caps);
}
GST_END_TEST

/* With so many channels a temporary is filled one channel after another. The frame ends where
 * memory does, and the warp reaches its last pixel. */
GST_START_TEST (warps_stay_within_many_channels)
{
  const gsize page = sysconf (_SC_PAGESIZE);
  g_autofree gchar *caps =
      g_strdup_printf ("other/tensor,type=%s,dimension=9:15:5", __i__ ? "uint16" : "uint8");
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autoptr (GstCudaOpsPlan) plan =
      plan_for ("v = a(x * 1.1 + y / 8, y * 1.1 + x / 8); box(v, 1)", &layout, &layout);
  guint8 *pages = mmap (NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  g_autofree guint8 *output = NULL;

  fail_unless (pages != MAP_FAILED && mprotect (pages + page, page, PROT_NONE) == 0);
  fail_unless_equals_int (plan->stages->len, 2);
  output = run (plan, gst_cuda_ops_best_isa (), pages + page - layout.size, FALSE);
  fail_unless (memcmp (output, pages + page - layout.size, layout.size) == 0);
  munmap (pages, 2 * page);
}
GST_END_TEST

/* A GPU's plan chooses among loads at the edges, where the CPU's loads mirror by themselves. */
GST_START_TEST (mosaics_mirror)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed () + __i__);
  const gint width = widths[__i__ % G_N_ELEMENTS (widths)] + __i__ % 2, height = 2 + __i__ % 5;
  g_autofree gchar *from =
      g_strdup_printf ("video/x-bayer,format=grbg,width=%d,height=%d", width, height);
  g_autofree gchar *to = g_strdup_printf (formats[1].caps, width, height);

  check_against_gpu_plan (dice,
      __i__ % 3 ? "demosaic(a)" : "v = demosaic(a); v(x - 1, y) / 2 + v(x + 2, y) / 2", from, to);
}
GST_END_TEST

/* The 31 taps down the columns are not worked out again for each tap along the row. */
GST_START_TEST (a_blur_is_a_few_passes)
{
  g_autofree gchar *caps = g_strdup_printf (formats[__i__].caps, 1920, 1080);
  const GstCudaOpsLayout layout = layout_of_caps (caps);
  g_autoptr (GstCudaOpsPlan) plan = plan_for ("blur(a, 5)", &layout, &layout);
  GstCudaOpsBlockProgram *program = gst_cuda_ops_block_program_new (plan->stages->pdata[0]);
  guint passes = 0;

  for (guint i = program->n_steady; i < program->stage->n_steps; i++)
    passes += program->instructions[i].kind != GST_CUDA_OPS_INSTRUCTION_LOAD;
  fail_unless_equals_int (plan->stages->len, 1);
  fail_unless_equals_int (program->lanes, formats[__i__].channels);
  fail_unless (passes <= 4, "%u passes", passes);
  gst_cuda_ops_block_program_free (program);
}
GST_END_TEST

static void
exchange (gpointer unused, guint *low, guint *high)
{
  const guint a = *low, b = *high;

  *low = MIN (a, b);
  *high = MAX (a, b);
}

/* A network that is right for all zeros and ones is for anything. Long ones get a sample. */
GST_START_TEST (networks_find_the_middle)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (test_seed ());
  const guint count = __i__ < 14 ? __i__ : (__i__ - 10) * (__i__ - 10) - __i__ % 3 / 2;

  for (guint trial = 0; trial < (count < 14 ? 1U << count : 300); trial++) {
    guint values[225], middle[2], ones = 0;

    for (guint i = 0; i < count; i++)
      ones += values[i] = count < 14 ? trial >> i & 1 : g_rand_double (dice) * 300 < trial;
    gst_cuda_ops_find_middle (values, count, exchange, NULL, middle);
    if (middle[0] != ((count - 1) / 2 >= count - ones) || middle[1] != (count / 2 >= count - ones))
      fail ("%u values, trial %u", count, trial);
  }
}
GST_END_TEST

static Suite *
block_program_suite (void)
{
  Suite *suite = suite_create ("block-program");
  TCase *test_case = test_case_new (suite, "block-program");

  tcase_add_loop_test (test_case, columns_and_then_rows, 0, 210);
  tcase_add_loop_test (test_case, bytes_and_shorts_are_as_floats, 0, 400);
  tcase_add_loop_test (test_case, quotients_round_to_the_nearest_byte, 0, 56);
  tcase_add_loop_test (test_case, medians, 0, 30);
  tcase_add_loop_test (test_case, networks_of_extremes, 0, 100);
  tcase_add_loop_test (test_case, wide_boxes, 0, 6);
  tcase_add_test (test_case, fma_rounds_once);
  tcase_add_loop_test (test_case, warps, 0, 105);
  tcase_add_loop_test (test_case, chains_round_early_where_they_may, 0, 2 * G_N_ELEMENTS (chains));
  tcase_add_loop_test (test_case, stages_take_turns, 0, 20);
  tcase_add_loop_test (test_case, long_sums_run_down_the_columns, 0, 12);
  tcase_add_loop_test (test_case, a_lens_keeps_its_maps, 0, 20);
  tcase_add_loop_test (test_case, warps_stay_within_many_channels, 0, 2);
  tcase_add_loop_test (test_case, mosaics_mirror, 0, 35);
  tcase_add_loop_test (test_case, a_blur_is_a_few_passes, 0, G_N_ELEMENTS (formats));
  tcase_add_loop_test (test_case, networks_find_the_middle, 1, 26);
  return suite;
}

GST_CHECK_MAIN (block_program)
