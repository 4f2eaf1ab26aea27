/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lossless H.264 for tests of a hardware decoder, which need no encoder this way. */

#pragma once

#include "picture.h"

#define H264_CAPS "video/x-h264,stream-format=byte-stream,alignment=au,framerate=25/1"

/* One access unit that decodes to exactly @picture, which is 8-bit 4:2:0 and of even size.
 * @index counts the pictures of a stream. */
GstBuffer *h264_encode (const Picture *picture, guint index);
