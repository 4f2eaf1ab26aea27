/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures in every format, one sample at a time. */

#include "picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What lies between rows and planes of an input, so that reading it shows. */
#define FILLER 0xa5

/* Each row: the format, then its planes with the components in memory order. */
#define VIDEO_FORMATS(F) \
  F ("GRAY8", "Y") \
  F ("GRAY16_LE", "Y", .bits = 16) \
  F ("GRAY16_BE", "Y", .bits = 16, .big_endian = TRUE) \
  F ("RGB", "RGB") \
  F ("BGR", "BGR") \
  F ("RGBx", "RGBx") \
  F ("BGRx", "BGRx") \
  F ("xRGB", "xRGB") \
  F ("xBGR", "xBGR") \
  F ("RGBA", "RGBA") \
  F ("BGRA", "BGRA") \
  F ("ARGB", "ARGB") \
  F ("ABGR", "ABGR") \
  F ("GBR", "G B R") \
  F ("GBRA", "G B R A") \
  F ("RGBP", "R G B") \
  F ("BGRP", "B G R") \
  F ("I420", "Y U V", 2, 2) \
  F ("YV12", "Y V U", 2, 2) \
  F ("NV12", "Y UV", 2, 2) \
  F ("NV21", "Y VU", 2, 2) \
  F ("Y42B", "Y U V", 2, 1) \
  F ("Y444", "Y U V") \
  F ("YUY2", "YUYV", 2, 1) \
  F ("UYVY", "UYVY", 2, 1) \
  F ("P010_10LE", "Y UV", 2, 2, .bits = 10)

#define RARE_VIDEO_FORMATS(F) \
  F ("NV16", "Y UV", 2, 1) \
  F ("NV24", "Y UV") \
  F ("YVYU", "YVYU", 2, 1) \
  F ("AYUV", "AYUV") \
  F ("VUYA", "VUYA") \
  F ("P010_10BE", "Y UV", 2, 2, .bits = 10, .big_endian = TRUE) \
  F ("P012_LE", "Y UV", 2, 2, .bits = 12) \
  F ("P016_LE", "Y UV", 2, 2, .bits = 16) \
  F ("I420_10LE", "Y U V", 2, 2, .bits = 10, .low_bits = TRUE) \
  F ("I420_12LE", "Y U V", 2, 2, .bits = 12, .low_bits = TRUE) \
  F ("I422_10LE", "Y U V", 2, 1, .bits = 10, .low_bits = TRUE) \
  F ("I422_12LE", "Y U V", 2, 1, .bits = 12, .low_bits = TRUE) \
  F ("Y444_10LE", "Y U V", .bits = 10, .low_bits = TRUE) \
  F ("Y444_12LE", "Y U V", .bits = 12, .low_bits = TRUE) \
  F ("GBR_10LE", "G B R", .bits = 10, .low_bits = TRUE) \
  F ("GBR_12LE", "G B R", .bits = 12, .low_bits = TRUE) \
  F ("GBRA_10LE", "G B R A", .bits = 10, .low_bits = TRUE) \
  F ("GBRA_12LE", "G B R A", .bits = 12, .low_bits = TRUE) \
  F ("Y444_16LE", "Y U V", .bits = 16) \
  F ("GBR_16LE", "G B R", .bits = 16) \
  F ("AYUV64", "AYUV", .bits = 16) \
  F ("ARGB64", "ARGB", .bits = 16) \
  F ("RGBA64_LE", "RGBA", .bits = 16) \
  F ("RGBA64_BE", "RGBA", .bits = 16, .big_endian = TRUE) \
  F ("BGRA64_LE", "BGRA", .bits = 16) \
  F ("BGRA64_BE", "BGRA", .bits = 16, .big_endian = TRUE) \
  F ("ARGB64_LE", "ARGB", .bits = 16) \
  F ("ARGB64_BE", "ARGB", .bits = 16, .big_endian = TRUE) \
  F ("ABGR64_LE", "ABGR", .bits = 16) \
  F ("ABGR64_BE", "ABGR", .bits = 16, .big_endian = TRUE)

#define FORMAT_NAME(name, ...) name,
#define FORMAT_ROW(...) { __VA_ARGS__ },

const gchar *const picture_video_formats[] = { VIDEO_FORMATS (FORMAT_NAME) NULL };
const gchar *const picture_rare_video_formats[] = { RARE_VIDEO_FORMATS (FORMAT_NAME) NULL };

static const struct {
  const gchar *name, *planes;
  guint chroma_width, chroma_height, bits;
  gboolean big_endian;
  gboolean low_bits; /* the unused bits are the high ones */
} video_formats[] = { VIDEO_FORMATS (FORMAT_ROW) RARE_VIDEO_FORMATS (FORMAT_ROW) };

/* Where the planes of one buffer are. */
typedef struct {
  gsize offset[GST_VIDEO_MAX_PLANES];
  gint stride[GST_VIDEO_MAX_PLANES];
  guint n_planes;
  gsize size;
} Layout;

typedef struct {
  guint x, y, ch;
} Position;

static guint
sample_size (const Picture *self)
{
  return sample_types[self->type].size;
}

static void
set_depth (Picture *self, guint bits, gboolean big_endian)
{
  self->type = bits > 8 ? TYPE_UINT16 : TYPE_UINT8;
  self->swapped = bits > 8 && big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
  self->highest = (1 << bits) - 1;
}

static void
describe_video (Picture *self)
{
  guint i = 0;

  while (strcmp (video_formats[i].name, self->name) != 0)
    fail_unless (++i < G_N_ELEMENTS (video_formats), "unknown format %s", self->name);

  guint bits = MAX (video_formats[i].bits, 8);
  set_depth (self, bits, video_formats[i].big_endian);
  self->shift = video_formats[i].low_bits ? 0 : 8 * sample_size (self) - bits;
  self->planes = video_formats[i].planes;
  self->chroma_width = MAX (video_formats[i].chroma_width, 1);
  self->chroma_height = MAX (video_formats[i].chroma_height, 1);
  self->alpha = strchr (self->planes, 'A') != NULL;
  self->padding = strchr (self->planes, 'x') != NULL;
  self->channels = strlen (self->planes) == 1 ? 1 : 3 + (self->alpha || self->padding);
}

static void
describe (Picture *self, const gchar *format)
{
  static const gchar *const families[] = { "", "bayer", "tensor", "tensors", "raw" };
  g_auto (GStrv) words = g_strsplit (format, ":", 3);

  self->channels = self->chroma_width = self->chroma_height = 1;
  g_strlcpy (self->name, words[words[1] != NULL], sizeof self->name);
  while (words[1] && strcmp (families[self->family], words[0]) != 0)
    self->family++;

  if (self->family == PICTURE_VIDEO) {
    describe_video (self);
  } else if (self->family == PICTURE_BAYER) {
    set_depth (
        self, MAX (atoi (self->name + strlen ("rggb")), 8), g_str_has_suffix (self->name, "be"));
  } else {
    while (strcmp (sample_types[self->type].name, self->name) != 0)
      self->type++;
    self->channels = atoi (words[2]);
  }
}

gboolean
picture_format_exists (const gchar *format)
{
  if (strchr (format, ':') || gst_video_format_from_string (format) != GST_VIDEO_FORMAT_UNKNOWN)
    return TRUE;
  test_skip ("this GStreamer has no format %s", format);
  return FALSE;
}

Picture *
picture_new (const gchar *format, guint width, guint height)
{
  Picture *self = g_new0 (Picture, 1);

  describe (self, format);
  self->width = width;
  self->height = height;
  self->values = g_new0 (gdouble, (gsize) width * height * self->channels);
  return self;
}

Picture *
picture_new_like (const Picture *other)
{
  Picture *self = g_new (Picture, 1);

  *self = *other;
  self->values = g_new0 (gdouble, (gsize) self->width * self->height * self->channels);
  return self;
}

void
picture_free (Picture *self)
{
  g_free (self->values);
  g_free (self);
}

/* Moves to the next sample that is stored; subsampled chroma is at its top-left pixel. */
static gboolean
advance (const Picture *self, Position *at)
{
  if (++at->ch < self->channels && at->x % self->chroma_width + at->y % self->chroma_height == 0)
    return TRUE;
  at->ch = 0;
  at->x = (at->x + 1) % self->width;
  return at->x > 0 || ++at->y < self->height;
}

#define FOR_EACH_SAMPLE(self, at) \
  for (Position at = { 0 }, *more = &at; more; more = advance (self, &at) ? more : NULL)

static gdouble *
value_at (const Picture *self, guint x, guint y, guint ch)
{
  if (self->channels == 1)
    ch = 0;
  if (ch > 0) {
    x -= x % self->chroma_width;
    y -= y % self->chroma_height;
  }
  return &self->values[((gsize) y * self->width + x) * self->channels + ch];
}

gdouble
picture_get (const Picture *self, guint x, guint y, guint ch)
{
  return self->channels > 1 && ch >= self->channels ? NAN : *value_at (self, x, y, ch);
}

void
picture_set (Picture *self, guint x, guint y, guint ch, gdouble value)
{
  guint8 sample[8];

  sample_store (self->type, sample, self->highest && value > self->highest ? self->highest : value);
  *value_at (self, x, y, ch) = sample_load (self->type, sample);
}

Picture *
picture_new_random (const gchar *format, guint width, guint height, guint seed)
{
  Picture *self = picture_new (format, width, height);
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  const SampleTypeInfo *type = &sample_types[self->type];
  gdouble highest = type->is_float ? 100 : self->highest ? self->highest : type->highest;

  FOR_EACH_SAMPLE (self, at) {
    gdouble value = g_rand_double_range (rand, type->lowest < 0 ? -highest : 0, highest);

    /* Sums and products of wide random numbers would nearly all saturate. */
    if (g_rand_boolean (rand))
      value = ldexp (value, -g_rand_int_range (rand, 0, 8 * MIN (sample_size (self), 4)));
    picture_set (self, at.x, at.y, at.ch, value);
  }
  return self;
}

Picture *
picture_compute (const gchar *format, Formula formula,
    const Picture *const inputs[PICTURE_MAX_INPUTS], gboolean process_alpha)
{
  const Picture *a = inputs[0], *b = inputs[1] ? inputs[1] : a, *c = inputs[2] ? inputs[2] : a;
  Picture *self = picture_new (format, a->width, a->height);
  gboolean copies = (a->alpha || a->padding) && !process_alpha;

  FOR_EACH_SAMPLE (self, at) {
    Point p = { picture_get (a, at.x, at.y, at.ch), picture_get (b, at.x, at.y, at.ch),
      picture_get (c, at.x, at.y, at.ch), at.x, at.y, at.ch };

    picture_set (self, at.x, at.y, at.ch, copies && at.ch == 3 ? p.a : formula (&p));
  }
  return self;
}

gchar *
picture_caps (const Picture *self)
{
  if (self->family == PICTURE_RAW)
    return NULL;
  if (self->family >= PICTURE_TENSOR)
    return g_strdup_printf (self->family == PICTURE_TENSOR
            ? "other/tensor,type=%s,dimension=(string)%u:%u:%u:1"
            : "other/tensors,format=static,num_tensors=1,types=%s,dimensions=(string)%u:%u:%u",
        self->name, self->channels, self->width, self->height);
  return g_strdup_printf ("video/x-%s,format=%s,width=%u,height=%u",
      self->family == PICTURE_VIDEO ? "raw" : "bayer", self->name, self->width, self->height);
}

static Layout
default_layout (const Picture *self)
{
  Layout layout = { .n_planes = 1,
    .stride = { self->width * self->channels * sample_size (self) } };
  GstVideoInfo info;

  if (self->family == PICTURE_BAYER)
    layout.stride[0] = GST_ROUND_UP_4 (self->width) * sample_size (self);
  layout.size = (gsize) layout.stride[0] * self->height;
  if (self->family == PICTURE_VIDEO) {
    gst_video_info_set_format (
        &info, gst_video_format_from_string (self->name), self->width, self->height);
    memcpy (layout.offset, info.offset, sizeof layout.offset);
    memcpy (layout.stride, info.stride, sizeof layout.stride);
    layout.n_planes = GST_VIDEO_INFO_N_PLANES (&info);
    layout.size = info.size;
  }
  return layout;
}

static Layout
padded_layout (const Picture *self, Packing packing)
{
  Layout layout = default_layout (self);

  layout.size = 0;
  for (guint i = 0; i < layout.n_planes; i++) {
    guint plane = packing == PACKING_ODD ? layout.n_planes - 1 - i : i;
    guint rows = plane == 0 ? self->height : (self->height - 1) / self->chroma_height + 1;
    gint *stride = &layout.stride[plane];

    *stride = packing == PACKING_ODD ? *stride + 3 + 2 * (gint) i : GST_ROUND_UP_64 (*stride + 1);
    layout.offset[plane] = layout.size + (packing == PACKING_ODD ? 5 : 0);
    layout.size = layout.offset[plane] + (gsize) *stride * rows;
    if (packing == PACKING_ALIGNED)
      layout.size += 128;
  }
  return layout;
}

static Layout
layout_of (const Picture *self, GstBuffer *buffer)
{
  Layout layout = default_layout (self);
  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  if (meta) {
    fail_unless (meta->width == self->width && meta->height == self->height, "stale GstVideoMeta");
    memcpy (layout.offset, meta->offset, sizeof layout.offset);
    memcpy (layout.stride, meta->stride, sizeof layout.stride);
  } else {
    fail_unless_equals_uint64 (gst_buffer_get_size (buffer), layout.size);
  }
  return layout;
}

static gsize
offset_of (const Picture *self, const Layout *layout, Position at)
{
  if (!self->planes)
    return layout->offset[0] + (gsize) at.y * layout->stride[0] +
        ((gsize) at.x * self->channels + at.ch) * sample_size (self);

  const gchar *names = strchr (self->planes, 'Y') ? "YUVA" : self->alpha ? "RGBA" : "RGBx";
  const gchar *found = strchr (self->planes, names[at.ch]), *start = self->planes;
  guint plane = 0;

  for (const gchar *c = self->planes; c < found; c++) {
    if (*c == ' ') {
      plane++;
      start = c + 1;
    }
  }

  guint group = strcspn (start, " ");
  if (at.ch == 0 && self->chroma_width == 2 && group == 4)
    group = 2; /* YUY2 and UYVY have two Y in their four bytes */
  guint column = at.ch > 0 ? at.x / self->chroma_width : at.x;
  guint row = at.ch > 0 ? at.y / self->chroma_height : at.y;
  return layout->offset[plane] + (gsize) row * layout->stride[plane] +
      (column * group + (found - start)) * sample_size (self);
}

static void
swap_if_needed (const Picture *self, guint8 *sample)
{
  guint8 first = sample[0];

  if (self->swapped) {
    sample[0] = sample[1];
    sample[1] = first;
  }
}

static GstBuffer *
split_planes (const guint8 *data, const Layout *layout)
{
  GstBuffer *buffer = gst_buffer_new ();

  for (guint i = 0; i < layout->n_planes; i++) {
    gsize size =
        (i + 1 < layout->n_planes ? layout->offset[i + 1] : layout->size) - layout->offset[i];
    GstBuffer *plane = gst_buffer_new_allocate (NULL, size, NULL);

    gst_buffer_fill (plane, 0, data + layout->offset[i], size);
    buffer = gst_buffer_append (buffer, plane);
  }
  return buffer;
}

GstBuffer *
picture_pack (const Picture *self, Packing packing)
{
  gboolean padded = packing != PACKING_DEFAULT && self->family == PICTURE_VIDEO;
  Layout layout = padded ? padded_layout (self, packing) : default_layout (self);
  g_autofree guint8 *data = memset (g_malloc (layout.size), FILLER, layout.size);

  FOR_EACH_SAMPLE (self, at) {
    guint8 *sample = data + offset_of (self, &layout, at);

    sample_store (self->type, sample, *value_at (self, at.x, at.y, at.ch) * (1 << self->shift));
    swap_if_needed (self, sample);
  }

  GstBuffer *buffer = packing == PACKING_SPLIT
      ? split_planes (data, &layout)
      : gst_buffer_new_wrapped (g_steal_pointer (&data), layout.size);
  if (padded)
    gst_buffer_add_video_meta_full (buffer, GST_VIDEO_FRAME_FLAG_NONE,
        gst_video_format_from_string (self->name), self->width, self->height, layout.n_planes,
        layout.offset, layout.stride);
  return buffer;
}

static void
assert_tensor_caps (const Picture *self, const GstStructure *s)
{
  gboolean plural = self->family == PICTURE_TENSORS;
  const gchar *dimensions = gst_structure_get_string (s, plural ? "dimensions" : "dimension");
  g_autofree gchar *wanted =
      g_strdup_printf ("%u:%u:%u", self->channels, self->width, self->height);

  fail_unless_equals_string (gst_structure_get_name (s), plural ? "other/tensors" : "other/tensor");
  fail_unless_equals_string (gst_structure_get_string (s, plural ? "types" : "type"), self->name);
  fail_unless (dimensions && g_str_has_prefix (dimensions, wanted) &&
          g_regex_match_simple ("^(:1)*$", dimensions + strlen (wanted), 0, 0),
      "dimensions are %s, not %s", dimensions, wanted);
  if (plural)
    fail_unless_equals_string (gst_structure_get_string (s, "format"), "static");
}

void
picture_assert_caps (const Picture *self, const GstCaps *caps)
{
  fail_unless (caps && gst_caps_is_fixed (caps), "no fixed caps");

  const GstStructure *actual = gst_caps_get_structure (caps, 0);
  if (self->family >= PICTURE_TENSOR) {
    assert_tensor_caps (self, actual);
    return;
  }

  g_autofree gchar *wanted = picture_caps (self), *got = gst_caps_to_string (caps);
  g_autoptr (GstStructure) structure = gst_structure_new_from_string (wanted);
  fail_unless (gst_structure_is_subset (actual, structure), "caps are %s, not %s", got, wanted);
}

void
picture_read (Picture *self, GstBuffer *buffer)
{
  Layout layout = layout_of (self, buffer);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  FOR_EACH_SAMPLE (self, at) {
    gsize offset = offset_of (self, &layout, at);
    guint8 sample[8];

    /* A passing fail_unless() writes to a file, which is too slow for every sample. */
    if (offset + sample_size (self) > map.size)
      ck_abort_msg ("the buffer is too short for its frame");
    memcpy (sample, map.data + offset, sample_size (self));
    swap_if_needed (self, sample);
    /* Unused bits that are set show as a fraction. */
    *value_at (self, at.x, at.y, at.ch) = sample_load (self->type, sample) / (1 << self->shift);
  }
  gst_buffer_unmap (buffer, &map);
}

Picture *
picture_unpack (const gchar *format, guint width, guint height, GstBuffer *buffer)
{
  Picture *self = picture_new (format, width, height);

  picture_read (self, buffer);
  return self;
}

void
picture_assert_buffer (const Picture *self, GstBuffer *buffer, const gchar *what)
{
  g_autoptr (Picture) actual = picture_new_like (self);

  picture_read (actual, buffer);
  FOR_EACH_SAMPLE (self, at) {
    gdouble wanted = *value_at (self, at.x, at.y, at.ch),
            got = *value_at (actual, at.x, at.y, at.ch);

    if (isnan (wanted) ? !isnan (got) : memcmp (&wanted, &got, sizeof got) != 0)
      ck_abort_msg ("%s: %s %ux%u has %.17g at x=%u y=%u ch=%u, not %.17g", what, self->name,
          self->width, self->height, got, at.x, at.y, at.ch, wanted);
  }
}

void
picture_assert_zero_padding (const Picture *self, GstBuffer *buffer)
{
  Layout layout = layout_of (self, buffer);
  g_autofree guint8 *data = NULL;
  gsize size;

  gst_buffer_extract_dup (buffer, 0, gst_buffer_get_size (buffer), (gpointer *) &data, &size);
  FOR_EACH_SAMPLE (self, at)
    memset (data + offset_of (self, &layout, at), 0, sample_size (self));
  /* The spare Y that ends an odd row of YUY2 may hold anything. */
  for (guint y = 0; layout.n_planes == 1 && self->width % self->chroma_width && y < self->height;
       y++)
    data[offset_of (self, &layout, (Position){ self->width, y, 0 })] = 0;
  for (gsize i = 0; i < size; i++)
    if (data[i] != 0)
      ck_abort_msg ("%s %ux%u: padding byte %" G_GSIZE_FORMAT " is %#x", self->name, self->width,
          self->height, i, data[i]);
}
