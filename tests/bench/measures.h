/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The measures of bench-pipeline. rig.h lists the options that they share. */

#pragma once

/* pipeline.c has throughput. latency.c: */
void bench_measure_latency (void);
void bench_measure_idle (void);
void bench_measure_startup (void);

/* frames.c, with the options of job.h: */
void bench_measure_frames (void);
void bench_measure_compile (void);
void bench_measure_live (void);
void bench_measure_reference (void);

/* soak.c: */
void bench_measure_peak (void);
void bench_measure_buffers (void);
void bench_measure_cycles (void);
void bench_measure_once (void);
