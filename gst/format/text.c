/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "text.h"

#include <gst/gst.h>
#include <string.h>

#define SEPARATORS ",;|\t\r\n \"[]"

/* Samples that are all printable by chance keep to a few levels. Text has more. */
#define MIN_TOP_BYTES 8
/* Samples of several bytes cannot drift to another top byte while their low ones stay digits. */
#define MIN_TOP_BYTES_ABOVE_DIGITS 2
/* Every run of bytes is a likely run of integers, so only a long table is not. */
#define MIN_NUMBERS_AMONG_INTEGERS 32
/* Text that has no number is told only from this length on. */
#define MIN_HEADER_BYTES 128

typedef struct {
  guint numbers, words, lines, separators;
} Tokens;

/* What the bytes are as samples. */
typedef struct {
  gboolean constant, ordinary;
  guint top_bytes; /* how many different ones there are */
} Signal;

/* The ASCII of @data, with '?' for all else. NULL if it has many control characters, or much that
 * is in no Unicode encoding. Exports do leave a NUL now and then, or Latin-1 in a header. */
static gchar *
to_ascii (const guint8 *data, gsize size)
{
  const guint16 mark = size >= 2 ? GST_READ_UINT16_BE (data) : 0;
  const gsize width = mark == 0xfeff || mark == 0xfffe ? 2 : 1;
  gsize at = width == 2 ? 2 : size >= 3 && memcmp (data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  g_autofree gchar *text = g_malloc0 (size + 1);
  const gchar *valid_end = (const gchar *) data + size;
  gsize controls = 0, strays = 0;

  if (width == 1)
    g_utf8_validate ((const gchar *) data, (gssize) size, &valid_end);
  for (gchar *next = text; at + width <= size; at += width) {
    const guint unit = width == 1 ? data[at]
        : mark == 0xfeff          ? GST_READ_UINT16_BE (data + at)
                                  : GST_READ_UINT16_LE (data + at);
    const gboolean is_control = unit < ' ' && unit != '\t' && unit != '\r' && unit != '\n';

    controls += is_control;
    if (controls > size / 32)
      return NULL;
    strays += unit > '~' && (const gchar *) data + at >= valid_end;
    *next++ = (gchar) (is_control || unit > '~' ? '?' : unit);
  }
  return strays <= size / 4 ? g_steal_pointer (&text) : NULL;
}

static Tokens
count_tokens (const gchar *text)
{
  Tokens tokens = { 0 };

  for (gsize length; *text; text += MAX (length, 1)) {
    gchar *end;

    length = strcspn (text, SEPARATORS);
    if (length == 0) {
      tokens.separators++;
      tokens.lines += *text == '\n' || *text == '\r';
    } else {
      g_ascii_strtod (text, &end);
      *(end == text + length ? &tokens.numbers : &tokens.words) += 1;
    }
  }
  return tokens;
}

static Signal
read_signal (const guint8 *data, gsize size, guint sample_size)
{
  Signal signal = { memcmp (data, data + sample_size, size - sample_size) == 0, TRUE };
  gboolean seen[G_MAXUINT8 + 1] = { FALSE };

  for (gsize i = G_BYTE_ORDER == G_LITTLE_ENDIAN ? sample_size - 1 : 0; i < size;
       i += sample_size) {
    signal.ordinary &= gst_cuda_ops_is_ordinary_top_byte (data[i]);
    signal.top_bytes += !seen[data[i]];
    seen[data[i]] = TRUE;
  }
  return signal;
}

gboolean
gst_cuda_ops_is_text (const guint8 *data, gsize size, GstCudaOpsSampleType type)
{
  const GstCudaOpsSampleInfo *sample = &gst_cuda_ops_samples[type];
  g_autofree gchar *text = size >= sample->size ? to_ascii (data, size) : NULL;
  Tokens tokens;
  Signal signal;

  if (!text)
    return FALSE;
  tokens = count_tokens (text);
  signal = read_signal (data, size, sample->size);
  if (tokens.separators == 0)
    return FALSE;

  if (!sample->is_float || sample->size < sizeof (gfloat)) {
    const guint min_top_bytes = sample->size > 1 ? MIN_TOP_BYTES_ABOVE_DIGITS : MIN_TOP_BYTES;

    /* Eight bytes of text are an integer above 10^17, around which no signal hovers. */
    return tokens.numbers >= MIN_NUMBERS_AMONG_INTEGERS && tokens.words <= tokens.numbers / 4 &&
        tokens.lines > 0 && (signal.top_bytes >= min_top_bytes || sample->size == sizeof (gint64));
  }
  /* Only one float, again and again, spells nothing but numbers by chance. */
  if (tokens.words == 0)
    return tokens.numbers > 0 && !(signal.constant && signal.ordinary);
  if (signal.constant || signal.ordinary)
    return FALSE;
  /* A header may be longer than the opening. */
  return (tokens.numbers > 0 && tokens.numbers + tokens.lines > 1) ||
      (size >= MIN_HEADER_BYTES && signal.top_bytes >= MIN_TOP_BYTES && !strchr (text, '?'));
}
