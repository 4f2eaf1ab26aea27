/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the ending of a file's name says. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* In lower case and without its dot; empty if there is none. */
gchar *cudaops_suffix_of (const gchar *name);

/* Whether such a file holds bare samples. */
gboolean cudaops_suffix_is_raw (const gchar *suffix);

/* Whether it holds bare frames or sound, which are surely not floats. */
gboolean cudaops_suffix_is_raw_media (const gchar *suffix);

/* The type that it gives its samples, such as float64 for f64, or NULL. */
const gchar *cudaops_suffix_sample_type (const gchar *suffix);

G_END_DECLS
