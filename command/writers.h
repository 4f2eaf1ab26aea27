/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The writers of WAV, MP3 and AVI go back at the end to complete their header, also where they
 * cannot: in a pipe, whose readers do without that, and in a file that they have not begun. */

#pragma once

#include "options.h"

G_BEGIN_DECLS

void cudaops_guard_writers (GstElement *pipeline);

G_END_DECLS
