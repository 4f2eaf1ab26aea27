/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The edit list of an MP4 track may skip its start, as after a cut that did not encode anew.
 * qtdemux 1.22 counts what is skipped against the film's duration, and so drops as much at the end.
 * It is therefore told a duration that is longer by that. The edit lists still end each track. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* For each qtdemux that is added to @pipeline from now on, and pulls its data. */
void cudaops_mend_edit_lists (GstElement *pipeline);

G_END_DECLS
