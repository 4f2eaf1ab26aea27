/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The jobs that NPP has, as bare loops on one stream. */

#pragma once

/* Options: job (box, sobel, min-max or model-input), width, height, and library: the path of
 * libnppc, beside which the others lie. */
void bench_measure_npp (void);
