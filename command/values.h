/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the values of a .npy file as nested lists. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A terminal gets only the edges of a large array, unless it is @json. */
gboolean cudaops_print_values (GMappedFile *file, gboolean json, GError **error);

G_END_DECLS
