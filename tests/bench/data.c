/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inputs repeat a table of random samples, so that gigabytes are filled and checked at the speed
 * of memory. The table's length is prime: a result from the wrong place cannot match. */

#include "data.h"

#include "case.h"

#include <math.h>
#include <string.h>

#define PERIOD 65521
/* Whole pixels of RGBA repeat after this many samples. */
#define RESULT_PERIOD (4 * PERIOD)
#define CUBE_LINE_BYTES 21
#define HALF_ONE 0x3c00
#define HALF_TWO 0x4000

#define DRAW(name, type, value) \
  static void draw_##name (guint32 random, gpointer sample) \
  { \
    *(type *) sample = (value); \
  }

#define REFERENCE(name, type, value) \
  static void name (gconstpointer first, gconstpointer second, gpointer result, gsize index) \
  { \
    type a = *(const type *) first, b = *(const type *) second; \
    *(type *) result = (value); \
  }

DRAW (float32, gfloat, ((random >> 8) + 1) / 16777216.0f)
DRAW (uint8, guint8, random % 160)
DRAW (uint16, guint16, random % 40000 + 1)
/* Halves in [1, 2) add up to [2, 4), where the sum is the mean of their fractions. */
DRAW (float16, guint16, HALF_ONE + random % 1024)
DRAW (byte, guint8, random)
DRAW (mask, guint8, random % 2 * G_MAXUINT8)
/* As Y, U and V these stay inside the gamut of RGB. */
DRAW (muted, guint8, 96 + random % 64)
/* The same as P010. */
DRAW (hdr, guint16, (384 + random % 256) << 6)
DRAW (sensor, guint16, 2000 + random % 40000)
DRAW (10_bit, guint16, random % 1024)
DRAW (12_bit, guint16, random % 4096)
DRAW (sound, gint16, (gint) (random % 20001) - 10000)
DRAW (tap, gfloat, (random >> 8) / 16777216.0f / 128)
DRAW (dark, guint16, random % 2000)
DRAW (flat, guint16, 26000 + random % 10000)
DRAW (gain, gfloat, 0.75f + (random >> 8) / 33554432.0f)

REFERENCE (add_float32, gfloat, a + b)
REFERENCE (add_uint8, guint8, MIN (a + b, G_MAXUINT8))
REFERENCE (add_uint16, guint16, MIN (a + b, G_MAXUINT16))
REFERENCE (add_float16, guint16, HALF_TWO + lrint ((a + b) / 2.0 - HALF_ONE))
REFERENCE (add_rgba, guint8, index % 4 == 3 ? a : MIN (a + b, G_MAXUINT8))
REFERENCE (ratio_float32, gfloat, fminf (fmaxf ((a - b) / (a + b) * 0.5f + 0.5f, 0), 1))
REFERENCE (ratio_uint16, guint16, lrintf ((gfloat) (a - b) / (a + b) * 32767 + 32768))

/* Grey or NV12 so smooth that any way to resample it gives nearly the same. Y, U and V each slope
 * their own way, inside the gamut of RGB. */
static void
paint_waves (guint slot, gpointer frame, gsize size)
{
  const gsize width = bench_number ("width", 1920), rows = size / width;
  const gsize height = bench_number ("height", 1080);
  guint8 *data = frame;

  for (gsize y = 0; y < rows; y++) {
    for (gsize x = 0; x < width; x++) {
      const gsize along = y < height ? x + y : x % 2 ? x / 2 + 2 * y : width - x + y;

      *data++ = 96 + ABS ((gint) ((along / 8 + 37 * slot) % 128) - 64);
    }
  }
}

/* Where the lens of jobs.py reads each pixel, along one @axis. */
static void
paint_lens (guint axis, gfloat *map, gsize size)
{
  const gsize width = bench_number ("width", 1920), rows = size / sizeof *map / width;
  const gdouble centre[] = { (width - 1) / 2.0, (rows - 1) / 2.0 };

  for (gsize y = 0; y < rows; y++) {
    for (gsize x = 0; x < width; x++) {
      const gdouble u = x - centre[0], v = y - centre[1];

      *map++ = centre[axis] + (axis ? v : u) * (1 - 0.2 * (u * u + v * v) / (width * width));
    }
  }
}

static void
paint_columns (guint slot, gpointer map, gsize size)
{
  paint_lens (0, map, size);
}

static void
paint_rows (guint slot, gpointer map, gsize size)
{
  paint_lens (1, map, size);
}

/* A .cube file that rotates the channels, in lines of one length. */
static void
paint_cube (guint slot, gpointer data, gsize size)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const int side = lrint (cbrt ((gdouble) size / CUBE_LINE_BYTES - 1));

  g_string_printf (text, "LUT_3D_SIZE %8d\n", side);
  for (int i = 0; i < side * side * side; i++) {
    const int red = i % side, green = i / side % side, blue = i / side / side;

    g_string_append_printf (text, "%.4f %.4f %.4f\n", green / (side - 1.0), blue / (side - 1.0),
        pow (red / (side - 1.0), 2));
  }
  memcpy (data, text->str, MIN (size, text->len));
}

static const BenchSum sums[] = {
  { "float32", "float32", NULL, 4, draw_float32, add_float32 },
  { "float16", "float16", NULL, 2, draw_float16, add_float16 },
  { "uint16", "uint16", NULL, 2, draw_uint16, add_uint16 },
  { "uint8", "uint8", NULL, 1, draw_uint8, add_uint8 },
  { "RGBA", "uint8", NULL, 1, draw_uint8, add_rgba },
  { "ratio", "float32", "clamp((a-b)/(a+b)*0.5+0.5, 0, 1)", 4, draw_float32, ratio_float32 },
  { "GRAY16_LE", "uint16", "(a-b)/(a+b)*32767+32768", 2, draw_uint16, ratio_uint16 },
  /* The inputs of jobs.py, which have their reference elsewhere. */
  { "bytes", "uint8", NULL, 1, draw_byte },
  { "mask", "uint8", NULL, 1, draw_mask },
  { "muted", "uint8", NULL, 1, draw_muted },
  { "sensor", "uint16", NULL, 2, draw_sensor },
  { "dark", "uint16", NULL, 2, draw_dark },
  { "flat", "uint16", NULL, 2, draw_flat },
  { "gain", "float32", NULL, 4, draw_gain },
  { "waves", "uint8", NULL, 1, .paint = paint_waves },
  { "hdr", "uint16", NULL, 2, draw_hdr },
  { "columns", "float32", NULL, 4, .paint = paint_columns },
  { "rows", "float32", NULL, 4, .paint = paint_rows },
  { "cube", "uint8", NULL, 1, .paint = paint_cube },
  { "10-bit", "uint16", NULL, 2, draw_10_bit },
  { "12-bit", "uint16", NULL, 2, draw_12_bit },
  { "sound", "int16", NULL, 2, draw_sound },
  { "taps", "float32", NULL, 4, draw_tap },
};

static guint8 *tables[G_N_ELEMENTS (sums)];

const BenchSum *
bench_sum_find (const gchar *name)
{
  gsize row = 0;

  while (strcmp (sums[row].name, name) != 0) {
    if (++row == G_N_ELEMENTS (sums))
      bench_fail ("no such sum: %s", name);
  }
  if (!tables[row] && sums[row].draw) {
    g_autoptr (GRand) random = g_rand_new_with_seed (row);

    tables[row] = g_malloc_n (PERIOD, sums[row].sample_size);
    for (gsize i = 0; i < PERIOD; i++)
      sums[row].draw (g_rand_int (random), tables[row] + i * sums[row].sample_size);
  }
  return &sums[row];
}

void
bench_sum_fill (const BenchSum *sum, guint input, guint slot, gpointer data, gsize size)
{
  gsize start = ((gsize) slot * (input ? 7919 : 104729) + input * 30011) % PERIOD;

  if (sum->paint) {
    sum->paint (slot, data, size);
    return;
  }
  for (gsize done = 0, length; done < size; done += length, start = 0) {
    length = MIN (size - done, (PERIOD - start) * sum->sample_size);
    memcpy ((guint8 *) data + done, tables[sum - sums] + start * sum->sample_size, length);
  }
}

void
bench_sum_check (const BenchSum *sum, guint slot, gconstpointer data, gsize size)
{
  gsize period = MIN (size, RESULT_PERIOD * sum->sample_size);
  g_autofree guint8 *expected = g_malloc (period);
  g_autofree guint8 *second = g_malloc (period);

  bench_sum_fill (sum, 0, slot, expected, period);
  bench_sum_fill (sum, 1, slot, second, period);
  for (gsize at = 0; at < period; at += sum->sample_size)
    sum->reference (expected + at, second + at, expected + at, at / sum->sample_size);

  for (gsize at = 0; at < size; at += period) {
    gsize length = MIN (period, size - at);

    if (memcmp ((const guint8 *) data + at, expected, length) != 0)
      bench_fail ("wrong result in the %zu bytes from byte %zu", length, at);
  }
}

GArray *
bench_read_regions (void)
{
  g_auto (GStrv) words = g_strsplit (bench_text ("regions", ""), " ", -1);
  GArray *boxes = g_array_new (FALSE, FALSE, sizeof (BenchBox));

  for (guint i = 0; i + 4 <= g_strv_length (words); i += 4) {
    int numbers[4];

    for (guint j = 0; j < G_N_ELEMENTS (numbers); j++)
      numbers[j] = (int) g_ascii_strtoll (words[i + j], NULL, 10);
    g_array_append_vals (boxes, numbers, 1);
  }
  return boxes;
}
