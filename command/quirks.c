/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "quirks.h"

#include <string.h>

#define EXIF_MAGIC "Exif\0"
#define JPEG_APP1 0xe1
#define JPEG_SOF0 0xc0
#define JPEG_SOF2 0xc2
#define JPEG_SEGMENT_OPENING 16
#define EXIF_ORIENTATION 0x112
#define EXIF_ENTRY_SIZE 12

#define GIF_LOOP_MAGIC "NETSCAPE2.0"
#define GIF_FRAME_MAGIC "!\xf9\4"
#define GIF_TRAILER ';'

#define PNG_DEPTH_OFFSET 24
#define PNG_GREY 0

#define BOX_HEADER_SIZE 8
#define NCLX_MAGIC "colrnclx"
#define NCLX_RANGE_OFFSET 14

static guint32
read_tiff (const guint8 *tiff, gsize offset, guint size)
{
  if (tiff[0] == 'I')
    return size == 2 ? GST_READ_UINT16_LE (tiff + offset) : GST_READ_UINT32_LE (tiff + offset);
  return size == 2 ? GST_READ_UINT16_BE (tiff + offset) : GST_READ_UINT32_BE (tiff + offset);
}

static const gchar *
find_orientation (const guint8 *tiff, gsize size)
{
  static const gchar *const names[] = { NULL, NULL, "flip-rotate-0", "rotate-180",
    "flip-rotate-180", "flip-rotate-270", "rotate-90", "flip-rotate-90", "rotate-270" };
  const gsize directory = size >= 8 ? read_tiff (tiff, 4, 4) : size;
  guint count = directory + 2 <= size ? read_tiff (tiff, directory, 2) : 0;

  for (gsize at = directory + 2; count-- > 0 && at + EXIF_ENTRY_SIZE <= size;
       at += EXIF_ENTRY_SIZE) {
    const guint value = read_tiff (tiff, at + 8, 2);

    if (read_tiff (tiff, at, 2) == EXIF_ORIENTATION && value < G_N_ELEMENTS (names))
      return names[value];
  }
  return NULL;
}

CudaOpsJpegFacts
cudaops_jpeg_examine (GBytes *opening)
{
  CudaOpsJpegFacts facts = { NULL };
  gsize size;
  const guint8 *data = g_bytes_get_data (opening, &size);

  for (gsize at = 2; at + JPEG_SEGMENT_OPENING <= size && data[at] == 0xff;
       at += 2 + GST_READ_UINT16_BE (data + at + 2)) {
    const guint8 marker = data[at + 1], *body = data + at + 4;

    if (marker == JPEG_APP1 && memcmp (body, EXIF_MAGIC, sizeof (EXIF_MAGIC)) == 0) {
      facts.orientation =
          find_orientation (body + sizeof (EXIF_MAGIC), size - at - 4 - sizeof (EXIF_MAGIC));
    } else if (marker >= JPEG_SOF0 && marker <= JPEG_SOF2) {
      const guint8 components = body[5], luma_sampling = body[7], chroma_sampling = body[10];

      facts.has_fine_chroma =
          components > 3 || (components == 3 && (luma_sampling != 0x22 || chroma_sampling != 0x11));
    }
  }
  return facts;
}

gboolean
cudaops_gif_is_animated (GBytes *opening)
{
  gsize size;
  const gchar *data = g_bytes_get_data (opening, &size);
  const gchar *frame = memmem (data, size, GIF_FRAME_MAGIC, sizeof (GIF_FRAME_MAGIC) - 1);

  /* The second frame may lie beyond the opening, but then the file says that it loops. */
  if (size > 0 && data[size - 1] != GIF_TRAILER)
    return memmem (data, size, GIF_LOOP_MAGIC, strlen (GIF_LOOP_MAGIC)) != NULL;
  return frame &&
      memmem (frame, data + size - frame, "\0" GIF_FRAME_MAGIC, sizeof (GIF_FRAME_MAGIC));
}

gboolean
cudaops_png_is_scrambled (GBytes *opening)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (opening, &size);

  return size > PNG_DEPTH_OFFSET + 1 && data[PNG_DEPTH_OFFSET] == 16 &&
      data[PNG_DEPTH_OFFSET + 1] != PNG_GREY;
}

static gboolean
says_full_range (const gchar *index, gsize size)
{
  const gchar *box = memmem (index, size, NCLX_MAGIC, strlen (NCLX_MAGIC));

  return box && box + NCLX_RANGE_OFFSET < index + size && (box[NCLX_RANGE_OFFSET] & 0x80);
}

CudaOpsMp4Facts
cudaops_mp4_examine (const gchar *path)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  const gchar *data = file ? g_mapped_file_get_contents (file) : NULL;
  const gsize size = file ? g_mapped_file_get_length (file) : 0;
  CudaOpsMp4Facts facts = { FALSE };

  for (gsize at = 0; size - at >= 2 * BOX_HEADER_SIZE;) {
    const guint32 short_length = GST_READ_UINT32_BE (data + at);
    const guint64 length =
        short_length == 1 ? GST_READ_UINT64_BE (data + at + BOX_HEADER_SIZE) : short_length;

    if (length < BOX_HEADER_SIZE || length > size - at) {
      facts.is_cut_short = length > size - at && memcmp (data + at + 4, "mdat", 4) == 0;
      break;
    }
    if (memcmp (data + at + 4, "moov", 4) == 0)
      facts.is_full_range = says_full_range (data + at, length);
    at += length;
  }
  return facts;
}
