/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `patternsrc` plays a Pattern, cut at random, as a file, a decoder or a camera would. */

#pragma once

#include <gst/base/gstbasesrc.h>

#include "pattern.h"

G_BEGIN_DECLS

typedef struct {
  Pattern pattern;
  guint max_cut; /* of a buffer, in bytes if raw and else in units; 0 for a default */
  guint pool_size; /* it owns only this many buffers; 0 for no limit */
  gboolean live;
} SourceSettings;

G_DECLARE_FINAL_TYPE (PatternSrc, pattern_src, PATTERN, SRC, GstBaseSrc)

void pattern_src_register (void);
/* Call it before the source starts. */
void pattern_src_configure (
    PatternSrc *self, const SourceSettings *settings, guint input, guint32 seed);
/* Has a stopped source show the content of a position that is @shift further on. */
void pattern_src_shift (PatternSrc *self, guint shift);

/* Things to do before the next buffer. */
typedef enum {
  REQUEST_OTHER_TYPE = 1 << 0,
  REQUEST_DRAIN = 1 << 1,
  REQUEST_STALL = 1 << 2,
} SourceRequest;

void pattern_src_request (PatternSrc *self, SourceRequest request);
/* From now on it keeps quiet about being unlinked. */
void pattern_src_retire (PatternSrc *self);

G_END_DECLS
