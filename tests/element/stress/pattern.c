/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stress test's streams. */

#include "pattern.h"

#define PIXEL_BITS 5
#define STAMP_DIGITS (PATTERN_STAMP_PIXELS / 2)
#define SAMPLE_BITS 6

/* In samples. A gap lasts longer than what counts as jitter. */
#define GAP_PERIOD 3000
#define GAP_LENGTH 600

static guint
hash (guint input, guint64 position, guint index)
{
  guint32 mixed = (position * 65599 + index) * 2654435761u + input * 0x85ebca6bu;

  return (mixed ^ mixed >> 15) * 0xc2b2ae35u >> 16;
}

static guint
pixel_value (guint input, guint64 position, guint index)
{
  const guint digit = index - 1 - input * STAMP_DIGITS;

  if (index >= PATTERN_STAMP_PIXELS)
    return hash (input, position, index) % (1 << PIXEL_BITS);
  return digit < STAMP_DIGITS ? (position >> digit * PIXEL_BITS) % (1 << PIXEL_BITS) : 0;
}

guint64
pattern_read_stamp (const guint *frame, guint input, guint n_copies)
{
  guint64 position = 0;

  for (guint digit = STAMP_DIGITS; digit-- > 0;)
    position = (position << PIXEL_BITS) + frame[1 + input * STAMP_DIGITS + digit] - frame[0];
  return position / n_copies;
}

gboolean
pattern_is_gap (const Pattern *self, guint64 position, guint64 *end)
{
  const guint64 next_period = (position / GAP_PERIOD + 1) * GAP_PERIOD;
  const gboolean is_gap = self->has_gaps && position >= next_period - GAP_LENGTH;

  if (end)
    *end = self->has_gaps ? next_period - (is_gap ? 0 : GAP_LENGTH) : G_MAXUINT64;
  return is_gap;
}

guint
pattern_value (const Pattern *self, guint input, guint64 position, guint index)
{
  if (input == GUEST)
    return pattern_offset (self);
  if (self->kind == KIND_VIDEO)
    return pixel_value (input, position, index);
  if (self->has_gaps && pattern_is_gap (self, position, NULL))
    return 0;
  return (1 + hash (input, position, index) % ((1 << SAMPLE_BITS) - 1)) << input * SAMPLE_BITS;
}

guint
pattern_share (guint sum, guint input)
{
  return sum & ((1 << SAMPLE_BITS) - 1) << input * SAMPLE_BITS;
}

guint
pattern_offset (const Pattern *self)
{
  return self->kind == KIND_VIDEO ? 4 << PIXEL_BITS : 1 << 2 * SAMPLE_BITS;
}

gdouble
pattern_scale (const Pattern *self)
{
  return self->kind == KIND_AUDIO ? 1 / 32768. : 1;
}

guint
pattern_samples_per_unit (const Pattern *self, guint64 position)
{
  gboolean other_shape = self->epoch && position / self->epoch % 2;

  if (self->kind == KIND_VIDEO)
    return (other_shape ? 12 : 16) * PATTERN_HEIGHT;
  return self->kind == KIND_AUDIO ? 2 + other_shape : 1;
}

GstFormat
pattern_format (const Pattern *self)
{
  return self->kind == KIND_RAW ? GST_FORMAT_BYTES : GST_FORMAT_TIME;
}

guint64
pattern_place (const Pattern *self, guint64 position)
{
  if (self->kind == KIND_RAW)
    return position * sizeof (gfloat);
  return gst_util_uint64_scale (position, GST_SECOND, self->rate);
}

guint64
pattern_position_at (const Pattern *self, guint64 place)
{
  if (self->kind == KIND_RAW)
    return place / sizeof (gfloat);
  return gst_util_uint64_scale (place + 1, self->rate, GST_SECOND);
}

guint64
pattern_count_before (const Pattern *self, guint64 place)
{
  if (self->kind == KIND_RAW)
    return (place + sizeof (gfloat) - 1) / sizeof (gfloat);
  return gst_util_uint64_scale_ceil (MAX (place, 1) - 1, self->rate, GST_SECOND);
}

static const struct {
  const gchar *name;
  SampleType type;
} formats[][2] = {
  [KIND_RAW] = { { "", TYPE_FLOAT32 }, { "", TYPE_FLOAT32 } },
  [KIND_AUDIO] = { { "F32LE", TYPE_FLOAT32 }, { "S16LE", TYPE_INT16 } },
  [KIND_VIDEO] = { { "GRAY8", TYPE_UINT8 }, { "GRAY16_LE", TYPE_UINT16 } },
};

SampleType
pattern_type (const Pattern *self, gboolean other)
{
  return formats[self->kind][other].type;
}

GstCaps *
pattern_caps (const Pattern *self, guint64 position, gboolean other)
{
  const gchar *format = formats[self->kind][other].name;
  const guint n = pattern_samples_per_unit (self, position);
  g_autofree gchar *text = self->kind == KIND_AUDIO
      ? g_strdup_printf ("audio/x-raw,format=%s,channels=%u,rate=%u,layout=interleaved,"
                         "channel-mask=(bitmask)%u",
            format, n, self->rate, (1 << n) - 1)
      : g_strdup_printf ("video/x-raw,format=%s,width=%u,height=%u,framerate=%u/1", format,
            n / PATTERN_HEIGHT, PATTERN_HEIGHT, self->rate);

  return gst_caps_from_string (text);
}

SampleType
pattern_type_from_caps (const Pattern *self, GstCaps *caps)
{
  const gchar *name =
      caps ? gst_structure_get_string (gst_caps_get_structure (caps, 0), "format") : "";

  return pattern_type (self, g_strcmp0 (name, formats[self->kind][FALSE].name) != 0);
}
