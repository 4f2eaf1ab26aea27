/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings that an application or another element may leave behind, and that must not matter. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Makes this thread flush denormals to zero and round upwards, or return to the default. */
void set_odd_float_mode (gboolean odd);
gboolean has_odd_float_mode (void);

/* Gives the process a locale that writes 0,5. Skips the case and returns FALSE if it cannot.
 * setlocale (LC_NUMERIC, "C") undoes it. */
gboolean use_decimal_comma (void);

G_END_DECLS
