/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The jobs that NPP has, as bare loops on one stream. */

#pragma once

/* Options: form (see npp-form.h), width, height, bits (of a pixel), data (a row of data.c), a
 * filter's radius and sigma, and lone and prepare as in frames.c. `reference` is the case of
 * bench-pipeline that gives the result. `library` is the path of libnppc, beside which the others
 * lie. */
void bench_measure_npp (void);
