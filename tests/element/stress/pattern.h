/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams whose samples tell where they belong, also after two of them have been added.
 *
 * A position counts units: raw samples, audio frames or video frames. A frame spells out its
 * position in a stamp, at pixels that the other input leaves 0. A raw or audio sample is a hash of
 * its position, in bits that the other input leaves 0. */

#pragma once

#include <gst/gst.h>

#include "tests/support/samples.h"

G_BEGIN_DECLS

typedef enum {
  KIND_RAW,
  KIND_AUDIO,
  KIND_VIDEO,
} StreamKind;

typedef struct {
  StreamKind kind;
  guint64 length;
  guint rate; /* units a second, unless raw */
  guint64 epoch; /* the channel count or the width changes this often; 0 for never */
  gboolean has_gaps; /* of silence, in audio */
} Pattern;

#define PATTERN_HEIGHT 16
/* The first pixels of a frame: a 0, and the stamps of both inputs. */
#define PATTERN_STAMP_PIXELS 9

/* The input that comes and goes. It is pattern_offset() throughout, so it may join anywhere. */
#define GUEST 2

/* The value of sample @index in the unit at @position. */
guint pattern_value (const Pattern *self, guint input, guint64 position, guint index);
/* More than any sum of inputs 0 and 1 and a previous frame. */
guint pattern_offset (const Pattern *self);
/* What a value of 1 stands for: in audio, the least step of S16. */
gdouble pattern_scale (const Pattern *self);
guint pattern_samples_per_unit (const Pattern *self, guint64 position);
/* Whether @position is silent, and in @end where that next changes. */
gboolean pattern_is_gap (const Pattern *self, guint64 position, guint64 *end);

/* The position in the stamp of @input, of which @frame has @n_copies added up. */
guint64 pattern_read_stamp (const guint *frame, guint input, guint n_copies);
/* The share of @input in a sum of raw or audio samples. */
guint pattern_share (guint sum, guint input);

/* A place is a byte offset in a raw stream, and otherwise a time, which is rounded down. */
GstFormat pattern_format (const Pattern *self);
guint64 pattern_place (const Pattern *self, guint64 position);
/* The unit that covers @place, and the number of units that begin before it. */
guint64 pattern_position_at (const Pattern *self, guint64 place);
guint64 pattern_count_before (const Pattern *self, guint64 place);

/* Each kind has a usual sample type and another: S16 for F32, and GRAY16 for GRAY8. */
SampleType pattern_type (const Pattern *self, gboolean other);
GstCaps *pattern_caps (const Pattern *self, guint64 position, gboolean other);
/* The type of a stream with these caps, which are NULL if it is raw. */
SampleType pattern_type_from_caps (const Pattern *self, GstCaps *caps);

G_END_DECLS
