/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stress test's source. */

#include "patternsrc.h"

#define AUDIO_RATE 50000
#define FRAME_RATE 25
#define FRAME_HEIGHT 120

guint
pattern_value (guint input, guint64 position, guint index)
{
  guint32 mixed = (position * 65599 + index) * 2654435761u + input * 0x85ebca6bu;

  return input < 2 ? ((mixed ^ mixed >> 15) * 0xc2b2ae35u) >> 26 : PATTERN_CONSTANT;
}

gdouble
pattern_scale (const Pattern *pattern)
{
  return pattern->kind == KIND_AUDIO ? 1 / 32768. : 1;
}

guint
pattern_samples_per_unit (const Pattern *pattern, guint64 position)
{
  gboolean other_shape = pattern->epoch && position / pattern->epoch % 2;

  if (pattern->kind == KIND_VIDEO)
    return (other_shape ? 36 : 320) * FRAME_HEIGHT;
  return pattern->kind == KIND_AUDIO ? 2 + other_shape : 1;
}

GstFormat
pattern_format (const Pattern *pattern)
{
  return pattern->kind == KIND_RAW ? GST_FORMAT_BYTES : GST_FORMAT_TIME;
}

guint64
pattern_unit (const Pattern *pattern)
{
  if (pattern->kind == KIND_RAW)
    return sizeof (gfloat);
  return GST_SECOND / (pattern->kind == KIND_AUDIO ? AUDIO_RATE : FRAME_RATE);
}

/* For each kind, the usual format and the other one. */
static const struct {
  const gchar *name;
  SampleType type;
} formats[][2] = {
  [KIND_RAW] = { { "", TYPE_FLOAT32 }, { "", TYPE_FLOAT32 } },
  [KIND_AUDIO] = { { "F32LE", TYPE_FLOAT32 }, { "S16LE", TYPE_INT16 } },
  [KIND_VIDEO] = { { "GRAY8", TYPE_UINT8 }, { "GRAY16_LE", TYPE_UINT16 } },
};

SampleType
pattern_type_from_caps (GstCaps *caps)
{
  const gchar *name =
      caps ? gst_structure_get_string (gst_caps_get_structure (caps, 0), "format") : "";

  for (guint i = 0; i < 2 * G_N_ELEMENTS (formats); i++) {
    if (g_strcmp0 (name, formats[i / 2][i % 2].name) == 0)
      return formats[i / 2][i % 2].type;
  }
  g_error ("the format %s is none of the inputs'", name);
}

struct _PatternSrc {
  GstBaseSrc parent;
  Pattern pattern;
  guint input;

  /* The streaming thread's. */
  GRand *generator;
  guint64 position; /* in bytes if raw, which may be cut inside a sample */
  guint max_cut;

  /* Atomic. */
  guint format;
  gint held, unlocked, retired;
};

G_DEFINE_TYPE (PatternSrc, pattern_src, GST_TYPE_BASE_SRC)

static gboolean
update_caps (PatternSrc *self, const gchar *format, gint n_samples)
{
  GstPad *pad = GST_BASE_SRC_PAD (self);
  g_autofree gchar *text = self->pattern.kind == KIND_AUDIO
      ? g_strdup_printf ("audio/x-raw,format=%s,channels=%d,rate=%d,layout=interleaved,"
                         "channel-mask=(bitmask)0",
            format, n_samples, AUDIO_RATE)
      : g_strdup_printf ("video/x-raw,format=%s,width=%d,height=%d,framerate=%d/1", format,
            n_samples / FRAME_HEIGHT, FRAME_HEIGHT, FRAME_RATE);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);

  if (current && gst_caps_is_equal (current, caps))
    return TRUE;
  /* An allocation query follows, as it does from any source. */
  gst_pad_mark_reconfigure (pad);
  return gst_base_src_set_caps (GST_BASE_SRC (self), caps);
}

/* A buffer with @size bytes of the stream, from @skip bytes into the unit @first. */
static GstBuffer *
make_buffer (PatternSrc *self, SampleType type, guint64 first, gsize skip, gsize size)
{
  const guint per_unit = pattern_samples_per_unit (&self->pattern, first);
  g_autoptr (Samples) samples = samples_new (type, (skip + size) / sample_types[type].size + 1);
  g_autoptr (GstAllocator) allocator = NULL;
  const gdouble scale = pattern_scale (&self->pattern);

  samples->scaled = self->pattern.kind == KIND_AUDIO;
  for (gsize i = 0; i < samples->n; i++)
    samples_set (
        samples, i, scale * pattern_value (self->input, first + i / per_unit, i % per_unit));

  if (g_rand_boolean (self->generator))
    gst_base_src_get_allocator (GST_BASE_SRC (self), &allocator, NULL);
  GstBuffer *buffer = gst_buffer_new_allocate (allocator, size, NULL);
  gst_buffer_fill (buffer, 0, samples->data + skip, size);
  return buffer;
}

/* How far the next buffer goes: mostly runs of small ones or of large ones, and not past @end. */
static guint64
choose_cut (PatternSrc *self, guint64 end)
{
  if (self->max_cut == 0 || g_rand_int_range (self->generator, 0, 50) == 0)
    self->max_cut = 16 << g_rand_int_range (self->generator, 0, 14);

  guint64 cut = g_rand_int_range (self->generator, 1, self->max_cut);
  return self->pattern.kind == KIND_VIDEO ? 1 : MIN (cut, end - self->position);
}

static GstFlowReturn
create_raw (PatternSrc *self, GstBuffer **buffer)
{
  const guint64 unit = pattern_unit (&self->pattern), end = self->pattern.length * unit;

  if (self->position >= end)
    return GST_FLOW_EOS;

  guint64 size = choose_cut (self, end);
  *buffer = make_buffer (self, TYPE_FLOAT32, self->position / unit, self->position % unit, size);
  self->position += size;
  return GST_FLOW_OK;
}

static GstFlowReturn
create_timed (PatternSrc *self, GstBuffer **buffer)
{
  const Pattern *pattern = &self->pattern;
  const guint format = g_atomic_int_get (&self->format);
  const SampleType type = formats[pattern->kind][format].type;
  const guint per_unit = pattern_samples_per_unit (pattern, self->position);
  guint64 end = pattern->length;

  if (self->position >= end)
    return GST_FLOW_EOS;
  if (!update_caps (self, formats[pattern->kind][format].name, per_unit))
    return GST_FLOW_FLUSHING;
  if (pattern->epoch)
    end = MIN (end, (self->position / pattern->epoch + 1) * pattern->epoch);

  guint64 n = choose_cut (self, end);
  *buffer = make_buffer (self, type, self->position, 0, n * per_unit * sample_types[type].size);
  GST_BUFFER_PTS (*buffer) = self->position * pattern_unit (pattern);
  GST_BUFFER_DURATION (*buffer) = n * pattern_unit (pattern);
  self->position += n;
  return GST_FLOW_OK;
}

static GstFlowReturn
pattern_src_create (GstBaseSrc *source, guint64 offset, guint size, GstBuffer **buffer)
{
  PatternSrc *self = PATTERN_SRC (source);

  while (g_atomic_int_get (&self->held)) {
    if (g_atomic_int_get (&self->unlocked))
      return GST_FLOW_FLUSHING;
    g_usleep (100);
  }
  return self->pattern.kind == KIND_RAW ? create_raw (self, buffer) : create_timed (self, buffer);
}

static gboolean
pattern_src_do_seek (GstBaseSrc *source, GstSegment *segment)
{
  PatternSrc *self = PATTERN_SRC (source);

  self->position =
      segment->start / (self->pattern.kind == KIND_RAW ? 1 : pattern_unit (&self->pattern));
  segment->time = segment->start;
  return TRUE;
}

static gboolean
pattern_src_unlock (GstBaseSrc *source)
{
  g_atomic_int_set (&PATTERN_SRC (source)->unlocked, TRUE);
  return TRUE;
}

static gboolean
pattern_src_unlock_stop (GstBaseSrc *source)
{
  g_atomic_int_set (&PATTERN_SRC (source)->unlocked, FALSE);
  return TRUE;
}

static gboolean
always (GstBaseSrc *source)
{
  return TRUE;
}

static gboolean
pattern_src_post_message (GstElement *element, GstMessage *message)
{
  if (GST_MESSAGE_TYPE (message) != GST_MESSAGE_ERROR ||
      !g_atomic_int_get (&PATTERN_SRC (element)->retired))
    return GST_ELEMENT_CLASS (pattern_src_parent_class)->post_message (element, message);
  gst_message_unref (message);
  return TRUE;
}

static void
pattern_src_finalize (GObject *object)
{
  g_rand_free (PATTERN_SRC (object)->generator);
  G_OBJECT_CLASS (pattern_src_parent_class)->finalize (object);
}

static void
pattern_src_class_init (PatternSrcClass *klass)
{
  static GstStaticPadTemplate src_template =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstBaseSrcClass *source_class = GST_BASE_SRC_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = pattern_src_finalize;
  GST_ELEMENT_CLASS (klass)->post_message = pattern_src_post_message;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src_template);
  source_class->negotiate = always;
  source_class->is_seekable = always;
  source_class->do_seek = pattern_src_do_seek;
  source_class->create = pattern_src_create;
  source_class->unlock = pattern_src_unlock;
  source_class->unlock_stop = pattern_src_unlock_stop;
}

static void
pattern_src_init (PatternSrc *self)
{
  self->generator = g_rand_new ();
}

PatternSrc *
pattern_src_new (const Pattern *pattern, guint input, guint32 seed)
{
  PatternSrc *self = g_object_new (pattern_src_get_type (), NULL);

  self->pattern = *pattern;
  self->input = input;
  g_rand_set_seed (self->generator, seed);
  gst_base_src_set_format (GST_BASE_SRC (self), pattern_format (pattern));
  return self;
}

void
pattern_src_switch_format (PatternSrc *self)
{
  g_atomic_int_xor (&self->format, 1);
}

void
pattern_src_hold (PatternSrc *self, gboolean held)
{
  g_atomic_int_set (&self->held, held);
}

void
pattern_src_retire (PatternSrc *self)
{
  g_atomic_int_set (&self->retired, TRUE);
}
