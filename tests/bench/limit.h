/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limit of a job on frames: one copy kernel a frame, replayed from a CUDA graph. */

#pragma once

/* Options: bytes, those that the job reads and writes together. Half of them are copied,
 * into memory that rotates through the option `results`, in bytes. */
void bench_measure_limit (void);
