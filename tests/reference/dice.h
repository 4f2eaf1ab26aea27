/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random choices, wherever there is a GRand called `random`. Compilers evaluate arguments in
 * different orders, so a seed gives the same choices only within one build. */

#pragma once

#include <glib.h>

#define ROLL(first, last) ((guint) g_rand_int_range (random, first, (last) + 1))
#define ONE_IN(n) (ROLL (1, n) == 1)
#define PICK(array) ((array)[ROLL (0, G_N_ELEMENTS (array) - 1)])
