/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit-lists.h"

#include <string.h>

#define BOX_HEADER_SIZE 8
/* The version and flags, with which a box of numbers starts. */
#define FLAGS_SIZE 4

/* The contents of a box. That of a missing one are empty. */
typedef struct {
  guint8 *data;
  gsize size;
} Box;

/* Leaves in @rest what follows the box that it finds. */
static Box
take_box (Box *rest, const gchar *type)
{
  while (rest->size >= BOX_HEADER_SIZE) {
    guint8 *start = rest->data;
    const gsize length = GST_READ_UINT32_BE (start);

    if (length < BOX_HEADER_SIZE || length > rest->size)
      break;
    *rest = (Box){ start + length, rest->size - length };
    if (memcmp (start + 4, type, 4) == 0)
      return (Box){ start + BOX_HEADER_SIZE, length - BOX_HEADER_SIZE };
  }
  return (Box){ NULL };
}

static Box
find_box (Box parent, const gchar *type)
{
  return take_box (&parent, type);
}

/* The bytes of each time in it. */
static gsize
time_size (Box box)
{
  return box.size > 0 && box.data[0] == 1 ? 8 : 4;
}

/* 0 beyond its end. */
static guint64
read_number (Box box, gsize at, gsize size)
{
  if (at + size > box.size)
    return 0;
  return size == 8 ? GST_READ_UINT64_BE (box.data + at) : GST_READ_UINT32_BE (box.data + at);
}

/* In an mvhd or mdhd box. The duration follows it. */
static gsize
time_scale_offset (Box header)
{
  return FLAGS_SIZE + 2 * time_size (header);
}

/* In units of which @movie_scale make a second. */
static guint64
count_skipped (Box track, guint64 movie_scale)
{
  const Box list = find_box (find_box (track, "edts"), "elst");
  const Box header = find_box (find_box (track, "mdia"), "mdhd");
  const guint64 scale = read_number (header, time_scale_offset (header), 4);
  const gsize size = time_size (list);
  guint64 most = 0;

  /* After their count, each edit has a duration, a start that is negative for a pause, and a rate.
   */
  for (gsize at = FLAGS_SIZE + 4 + size; at < list.size; at += 2 * size + 4) {
    if (list.data[at] < 0x80)
      most = MAX (most, read_number (list, at, size));
  }
  return scale > 0 ? gst_util_uint64_scale_ceil (most, movie_scale, scale) : 0;
}

static void
lengthen (Box movie)
{
  const Box header = find_box (movie, "mvhd");
  const gsize at = time_scale_offset (header) + 4, size = time_size (header);
  const guint64 scale = read_number (header, at - 4, 4), duration = read_number (header, at, size);
  const guint64 limit = size == 8 ? G_MAXINT64 : G_MAXINT32;
  guint64 skipped = 0;
  Box track;

  while ((track = take_box (&movie, "trak")).data)
    skipped = MAX (skipped, count_skipped (track, scale));
  if (duration == 0 || duration >= limit || skipped >= limit - duration)
    return;
  if (size == 8)
    GST_WRITE_UINT64_BE (header.data + at, duration + skipped);
  else
    GST_WRITE_UINT32_BE (header.data + at, duration + skipped);
}

/* qtdemux pulls the whole index at once. */
static GstPadProbeReturn
on_pulled (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstMapInfo map;

  if (!info->data || gst_buffer_get_size (info->data) <= BOX_HEADER_SIZE ||
      gst_buffer_memcmp (info->data, 4, "moov", 4) != 0)
    return GST_PAD_PROBE_OK;
  info->data = gst_buffer_make_writable (info->data);
  if (gst_buffer_map (info->data, &map, GST_MAP_READWRITE)) {
    lengthen (find_box ((Box){ map.data, map.size }, "moov"));
    gst_buffer_unmap (info->data, &map);
  }
  return GST_PAD_PROBE_OK;
}

static void
on_element_added (GstBin *pipeline, GstBin *parent, GstElement *element, gpointer unused)
{
  g_autoptr (GstPad) pad = g_str_equal (G_OBJECT_TYPE_NAME (element), "GstQTDemux")
      ? gst_element_get_static_pad (element, "sink")
      : NULL;

  if (pad)
    gst_pad_add_probe (
        pad, GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BUFFER, on_pulled, NULL, NULL);
}

void
cudaops_mend_edit_lists (GstElement *pipeline)
{
  g_signal_connect (pipeline, "deep-element-added", G_CALLBACK (on_element_added), NULL);
}
