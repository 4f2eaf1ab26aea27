/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An output that cannot seek. The writers of WAV, MP3 and AVI go back at the end to complete their
 * header, whether or not they can. Readers of a pipe do without that. */

#pragma once

#include "options.h"

G_BEGIN_DECLS

/* Has no effect on an output that can seek. */
void cudaops_pipe_guard (GstElement *pipeline);

G_END_DECLS
