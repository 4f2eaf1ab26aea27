/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A seekable source for the stress test. Each sample follows from its position, so any piece of
 * output can be checked, however the stream was cut, flushed or restarted. */

#pragma once

#include <gst/base/gstbasesrc.h>

#include "tests/support/samples.h"

G_BEGIN_DECLS

typedef enum {
  KIND_RAW,
  KIND_AUDIO,
  KIND_VIDEO,
} StreamKind;

/* Positions count units: raw samples, audio frames or video frames. */
typedef struct {
  StreamKind kind;
  guint64 length;
  guint64 epoch; /* the channel count or the resolution changes this often; 0 for never */
} Pattern;

/* Inputs 0 and 1 vary below 64. Any other is constant, so it may join at any position. */
#define PATTERN_CONSTANT 128
guint pattern_value (guint input, guint64 position, guint index);
/* What a value of 1 stands for: in audio, the least step of S16. */
gdouble pattern_scale (const Pattern *pattern);
guint pattern_samples_per_unit (const Pattern *pattern, guint64 position);
GstFormat pattern_format (const Pattern *pattern);
/* The size of a unit in that format. */
guint64 pattern_unit (const Pattern *pattern);
/* The sample type of one of these streams from its caps, which are NULL if it is raw. */
SampleType pattern_type_from_caps (GstCaps *caps);

G_DECLARE_FINAL_TYPE (PatternSrc, pattern_src, PATTERN, SRC, GstBaseSrc)

PatternSrc *pattern_src_new (const Pattern *pattern, guint input, guint32 seed);
/* Changes between S16 and F32, or GRAY8 and GRAY16, from the next buffer on. */
void pattern_src_switch_format (PatternSrc *self);
/* While held, the source makes no buffers. */
void pattern_src_hold (PatternSrc *self, gboolean held);
/* From now on it keeps quiet about being unlinked. */
void pattern_src_retire (PatternSrc *self);

G_END_DECLS
