/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a GPU can do at best, from which the floors of the jobs follow. */

#pragma once

/* Reports the time of one copy kernel a frame, replayed from a CUDA graph, and the GPU's cache.
 * Options: bytes, those that it reads and writes together, and results, the bytes that its output
 * rotates through. */
void bench_measure_copy (void);

/* Reports the time of a kernel that only multiplies and adds float32, and how often it does. */
void bench_measure_arithmetic (void);
