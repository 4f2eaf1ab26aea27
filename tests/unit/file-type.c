/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that need a decoder are told from raw samples, and never the other way round. */

#include <math.h>
#include <string.h>

#include "gst/format/file-type.h"
#include "tests/support/testcase.h"

typedef enum {
  SIGNAL_BITS,
  SIGNAL_CONSTANT,
  SIGNAL_RAMP,
  SIGNAL_TONE,
  SIGNAL_SPARSE,
  SIGNAL_NOISE,
  N_SIGNALS,
} Signal;

static void
store (guint8 *data, guint index, guint size, gboolean is_float, gdouble value)
{
  gint64 whole = GINT64_TO_LE ((gint64) value);
  gfloat single = (gfloat) value;

  memcpy (data + (gsize) index * size,
      size == 8                   ? (gpointer) &value
          : size == 4 && is_float ? (gpointer) &single
                                  : &whole,
      size);
}

/* Random bits seldom fool a typefinder. Data with structure does. */
static void
fill (guint8 *data, gsize n_bytes, Signal signal, GRand *rand)
{
  guint size = 1 << g_rand_int_range (rand, 0, 4);
  gboolean is_float = g_rand_boolean (rand);
  gdouble base = ldexp (g_rand_double_range (rand, -1, 1), g_rand_int_range (rand, 0, 17));
  gdouble height = ldexp (1, g_rand_int_range (rand, 0, 16)), step = g_rand_double (rand);

  for (guint i = 0; signal == SIGNAL_BITS && i < n_bytes / 4; i++)
    store (data, i, 4, FALSE, g_rand_int (rand));
  for (guint i = 0; signal != SIGNAL_BITS && i < n_bytes / size; i++) {
    gdouble value = base;

    if (signal == SIGNAL_RAMP)
      value = floor (base) + i;
    else if (signal == SIGNAL_TONE)
      value = height * sin (i * step);
    else if (signal == SIGNAL_SPARSE)
      value = g_rand_int (rand) % 8 ? 0 : round (height * g_rand_double (rand));
    else if (signal == SIGNAL_NOISE)
      value += height * (g_rand_double (rand) - 0.5);
    store (data, i, size, is_float, value);
  }
}

GST_START_TEST (raw_data_is_never_taken_for_a_file)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (test_setting ("CUDAOPS_TEST_SEED", 1));
  const guint count = test_setting ("CUDAOPS_TEST_OPENINGS", 100000);
  guint8 data[GST_CUDA_OPS_OPENING_SIZE] = { 0 };

  for (guint i = 0; i < count; i++) {
    gsize size = g_rand_boolean (rand) ? sizeof data : 8u << g_rand_int_range (rand, 0, 9);
    g_autoptr (GError) error = NULL;

    fill (data, size, i % N_SIGNALS, rand);
    if (!gst_cuda_ops_check_opening (data, size, &error))
      ck_abort_msg ("opening %u, %016" G_GINT64_MODIFIER "x: %s", i, GST_READ_UINT64_BE (data),
          error->message);
  }
}
GST_END_TEST

#define OPENING(bytes, word) \
  { \
    bytes, sizeof (bytes) - 1, word \
  }

/* Without a word, an opening has a signature too short to go by. */
static const struct {
  const gchar *bytes;
  gsize size;
  const gchar *word;
} openings[] = {
  OPENING (
      "\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0\xff\xc0\0\x0b\x08\0\x08\0\x08\1", "jpeg"),
  OPENING ("II*\0\x08\0\0\0", "tiff"),
  OPENING ("MM\0*\0\0\0\x08", "tiff"),
  OPENING ("P5\n16 8\n65535\n", "portable"),
  OPENING ("P6 640 480 255\n", "portable"),
  OPENING ("SIMPLE  =                    T", "FITS"),
  OPENING ("fLaC\0\0\0\x22", "flac"),
  OPENING ("ID3\4\0\0\0\0\0\x20", "id3"),
  OPENING ("\0\0\0\x18"
           "ftypmp42\0\0\0\0mp42isom",
      "quicktime"),
  OPENING ("PK\3\4\x14\0", "npz"),
  OPENING ("\x89HDF\r\n\x1a\n", "HDF5"),
  OPENING ("\x1f\x8b\x08\x08", "gunzip"),
  OPENING ("\x1f\x8b\x20\x8c", NULL),
  OPENING ("BZh", NULL),
  OPENING ("FLV", NULL),
  OPENING ("\x1f\x9d", NULL),
};

GST_START_TEST (files_are_named)
{
  guint8 data[GST_CUDA_OPS_OPENING_SIZE] = { 0 };
  g_autoptr (GError) error = NULL;

  memcpy (data, openings[__i__].bytes, openings[__i__].size);
  fail_unless_equals_int (
      gst_cuda_ops_check_opening (data, sizeof data, &error), openings[__i__].word == NULL);
  if (error)
    fail_unless (strstr (error->message, openings[__i__].word), "%s", error->message);
}
GST_END_TEST

/* Every eighth byte of this file is that of an ordinary float. */
GST_START_TEST (a_flat_picture_is_not_taken_for_floats)
{
  static const gchar header[] = "P5\n640 480\n255\n";
  guint8 data[GST_CUDA_OPS_OPENING_SIZE];

  memset (data, 0x40, sizeof data);
  memcpy (data, header, sizeof header - 1);
  fail_if (gst_cuda_ops_check_opening (data, sizeof data, NULL));
}
GST_END_TEST

static Suite *
file_type_suite (void)
{
  Suite *suite = suite_create ("file-type");
  TCase *tc = test_case_new (suite, "file-type");

  tcase_add_test (tc, raw_data_is_never_taken_for_a_file);
  tcase_add_loop_test (tc, files_are_named, 0, G_N_ELEMENTS (openings));
  tcase_add_test (tc, a_flat_picture_is_not_taken_for_floats);
  return suite;
}

GST_CHECK_MAIN (file_type)
