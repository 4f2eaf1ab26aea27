/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks at the start of a file, a pipe or a socket, and leaves it all to be read. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The most that a pipe is sure to hold, however it is written. */
#define CUDAOPS_MAX_PEEK_SIZE (512 << 10)

/* It waits for the first byte, and then up to @patience for all of @size. A terminal or another
 * device gives nothing. */
GBytes *cudaops_peek (gint fd, gsize size, GTimeSpan patience);

G_END_DECLS
