/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "quirks.h"

#include <string.h>

#define TIFF_HEADER_SIZE 8
#define TIFF_ENTRY_SIZE 12
#define TIFF_SUBFILE_TYPE 0xfe
#define TIFF_ORIENTATION 0x112
#define TIFF_SHORT 3

#define EXIF_MAGIC "Exif\0"
#define JPEG_APP1 0xe1
#define JPEG_SOF0 0xc0
#define JPEG_SOF2 0xc2
#define JPEG_SOS 0xda
#define JPEG_END "\xff\xd9"
#define JPEG_SEGMENT_OPENING 10

#define GIF_LOOP_MAGIC "NETSCAPE2.0"
#define GIF_HEADER_SIZE 13
#define GIF_FLAGS_OFFSET 10
#define GIF_PICTURE ','
#define GIF_PICTURE_SIZE 10
#define GIF_TRAILER ';'

#define PNG_SIGNATURE_SIZE 8
#define PNG_CHUNK_OVERHEAD 12
#define PNG_DEPTH_OFFSET 24
#define PNG_GREY 0

#define BOX_HEADER_SIZE 8
#define NCLX_MAGIC "colrnclx"
#define NCLX_RANGE_OFFSET 14

/* Writers that cannot seek leave a size of this or more. */
#define RIFF_UNKNOWN_SIZE 0x7fff0000

#define EBML_ID_SIZE 4
#define EBML_MAX_NUMBER_SIZE 8

/* TIFF, which Exif is too */

typedef struct {
  const guint8 *data;
  gsize size;
} Tiff;

/* 0 beyond its end. */
static guint32
tiff_read (Tiff tiff, gsize offset, guint size)
{
  if (offset > tiff.size || tiff.size - offset < size)
    return 0;
  if (tiff.data[0] == 'I')
    return size == 2 ? GST_READ_UINT16_LE (tiff.data + offset)
                     : GST_READ_UINT32_LE (tiff.data + offset);
  return size == 2 ? GST_READ_UINT16_BE (tiff.data + offset)
                   : GST_READ_UINT32_BE (tiff.data + offset);
}

/* Where the entries of @directory end, and the place of the next one stands. */
static gsize
tiff_end_of (Tiff tiff, gsize directory)
{
  return directory + 2 + (gsize) tiff_read (tiff, directory, 2) * TIFF_ENTRY_SIZE;
}

/* 0 if it has no such entry. */
static guint32
tiff_find (Tiff tiff, gsize directory, guint tag)
{
  for (gsize at = directory + 2; at < tiff_end_of (tiff, directory); at += TIFF_ENTRY_SIZE) {
    if (tiff_read (tiff, at, 2) == tag)
      return tiff_read (tiff, at + 8, tiff_read (tiff, at + 2, 2) == TIFF_SHORT ? 2 : 4);
  }
  return 0;
}

static const gchar *
find_orientation (Tiff tiff)
{
  static const gchar *const names[] = { NULL, NULL, "flip-rotate-0", "rotate-180",
    "flip-rotate-180", "flip-rotate-270", "rotate-90", "flip-rotate-90", "rotate-270" };
  const guint32 value = tiff_find (tiff, tiff_read (tiff, 4, 4), TIFF_ORIENTATION);

  return value < G_N_ELEMENTS (names) ? names[value] : NULL;
}

/* A second directory that is marked as reduced is a thumbnail. */
static void
examine_tiff (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  const Tiff tiff = { data, size };
  const gsize second = tiff_read (tiff, tiff_end_of (tiff, tiff_read (tiff, 4, 4)), 4);

  self->orientation = find_orientation (tiff);
  self->has_more_pictures =
      second >= TIFF_HEADER_SIZE && !(tiff_find (tiff, second, TIFF_SUBFILE_TYPE) & 1);
}

/* Other pictures */

static void
examine_jpeg (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  for (gsize at = 2; at + JPEG_SEGMENT_OPENING <= size && data[at] == 0xff;
       at += 2 + GST_READ_UINT16_BE (data + at + 2)) {
    const guint8 marker = data[at + 1], *body = data + at + 4;

    if (marker == JPEG_APP1 && memcmp (body, EXIF_MAGIC, sizeof (EXIF_MAGIC)) == 0) {
      self->orientation = find_orientation (
          (Tiff){ body + sizeof (EXIF_MAGIC), size - at - 4 - sizeof (EXIF_MAGIC) });
    } else if (marker >= JPEG_SOF0 && marker <= JPEG_SOF2) {
      self->has_chroma = body[5] > 1;
    } else if (marker == JPEG_SOS) {
      self->is_cut_short = !memmem (data + at, size - at, JPEG_END, strlen (JPEG_END));
      return;
    }
  }
}

static gsize
gif_palette_size (guint8 flags)
{
  return flags & 0x80 ? 6 << (flags & 7) : 0;
}

static void
examine_gif (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  gsize at =
      size > GIF_HEADER_SIZE ? GIF_HEADER_SIZE + gif_palette_size (data[GIF_FLAGS_OFFSET]) : size;
  guint count = 0;

  for (; count < 2 && at + GIF_PICTURE_SIZE < size && data[at] != GIF_TRAILER; at++) {
    const gboolean is_picture = data[at] == GIF_PICTURE;

    count += is_picture;
    at +=
        is_picture ? GIF_PICTURE_SIZE + gif_palette_size (data[at + GIF_PICTURE_SIZE - 1]) + 1 : 2;
    while (at < size && data[at] > 0)
      at += 1 + data[at];
  }
  /* The second picture may lie beyond an opening, but then the file says that it loops. */
  self->has_more_pictures = count > 1 ||
      (data[size - 1] != GIF_TRAILER &&
          memmem (data, size, GIF_LOOP_MAGIC, strlen (GIF_LOOP_MAGIC)));
}

static void
examine_png (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  self->has_deep_colour = size > PNG_DEPTH_OFFSET + 1 && data[PNG_DEPTH_OFFSET] == 16 &&
      data[PNG_DEPTH_OFFSET + 1] != PNG_GREY;
  for (gsize at = PNG_SIGNATURE_SIZE;
       at + PNG_CHUNK_OVERHEAD <= size && memcmp (data + at + 4, "IDAT", 4) != 0;
       at += PNG_CHUNK_OVERHEAD + (gsize) GST_READ_UINT32_BE (data + at)) {
    if (memcmp (data + at + 4, "acTL", 4) == 0)
      self->has_more_pictures = GST_READ_UINT32_BE (data + at + 8) > 1;
  }
}

/* Containers */

static gboolean
says_full_range (const guint8 *index, gsize size)
{
  const guint8 *box = memmem (index, size, NCLX_MAGIC, strlen (NCLX_MAGIC));

  return box && box + NCLX_RANGE_OFFSET < index + size && (box[NCLX_RANGE_OFFSET] & 0x80);
}

static void
examine_mp4 (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  for (gsize at = 0; size - at >= 2 * BOX_HEADER_SIZE;) {
    const guint32 short_length = GST_READ_UINT32_BE (data + at);
    const guint64 length =
        short_length == 1 ? GST_READ_UINT64_BE (data + at + BOX_HEADER_SIZE) : short_length;

    if (length < BOX_HEADER_SIZE || length > size - at) {
      self->is_cut_short = length > size - at && memcmp (data + at + 4, "mdat", 4) == 0;
      break;
    }
    if (memcmp (data + at + 4, "moov", 4) == 0)
      self->is_full_range = says_full_range (data + at, length);
    at += length;
  }
}

/* Some writers count the eight bytes of the header too. */
static void
examine_riff (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  const guint32 length = size >= 8 ? GST_READ_UINT32_LE (data + 4) : 0;

  self->is_cut_short = length > size && length < RIFF_UNKNOWN_SIZE;
}

static void
examine_wav (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  examine_riff (self, data, size);
  self->ends_in_header = !memmem (data, size, "data", 4);
}

/* Where the element at @at ends, or 0 if it does not say. */
static guint64
ebml_end_of (const guint8 *data, gsize size, guint64 at)
{
  guint64 length, most;
  guint width;

  at += EBML_ID_SIZE;
  if (at + EBML_MAX_NUMBER_SIZE > size || data[at] == 0)
    return 0;
  width = 9 - g_bit_storage (data[at]);
  most = (G_GUINT64_CONSTANT (1) << 7 * width) - 1;
  length = GST_READ_UINT64_BE (data + at) >> 8 * (EBML_MAX_NUMBER_SIZE - width) & most;
  return length == most ? 0 : at + width + length;
}

/* Its header is followed by one segment. */
static void
examine_matroska (CudaOpsQuirks *self, const guint8 *data, gsize size)
{
  self->is_cut_short = ebml_end_of (data, size, ebml_end_of (data, size, 0)) > size;
}

CudaOpsQuirks
cudaops_find_quirks (const gchar *type, GBytes *bytes, gboolean is_whole)
{
  static const struct {
    void (*examine) (CudaOpsQuirks *self, const guint8 *data, gsize size);
    const gchar *types[5];
  } kinds[] = {
    { examine_jpeg, { "image/jpeg" } },
    { examine_png, { "image/png" } },
    { examine_gif, { "image/gif" } },
    { examine_tiff, { "image/tiff" } },
    { examine_mp4, { "video/quicktime", "audio/x-m4a" } },
    { examine_riff, { "video/x-msvideo" } },
    { examine_wav, { "audio/x-wav" } },
    { examine_matroska, { "video/x-matroska", "audio/x-matroska", "video/webm", "audio/webm" } },
  };
  CudaOpsQuirks quirks = { NULL };
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);

  for (guint i = 0; size > 0 && i < G_N_ELEMENTS (kinds); i++) {
    if (g_strv_contains (kinds[i].types, type))
      kinds[i].examine (&quirks, data, size);
  }
  quirks.is_cut_short &= is_whole;
  quirks.ends_in_header &= is_whole;
  return quirks;
}
