/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipeline of one job of jobs.py, and its result.
 *
 * Options: filter (the element with its properties), backend, output (caps that downstream asks
 * for), tolerance (see reference.h), history=1 if a result depends on the frames before it, and
 * reported (the names in its report, apart by spaces).
 *
 * For input 0, and so on: data0 (a row of data.c), caps0, still0=1, and unless the caps are those
 * of raw video, size0 in bytes. A buffer with caps lasts for the option `duration`, in nanoseconds.
 *
 * With memory=uploaded, the first input of a job on the GPU is CUDAMemory. `before` names elements
 * that do a part of the work on that input. The reference is then the element `fused`. */

#pragma once

#include "reference.h"
#include "rig.h"

typedef struct {
  BenchRig *rig;
  BenchStream inputs[BENCH_MAX_SOURCES];
  guint n_inputs, slots;
} BenchJob;

/* As one of so many pipelines, a job has the fewest slots. */
#define BENCH_COUNTLESS G_MAXUINT

/* One of @pipelines, which share the bytes that an input rotates through. Its frames are in device
 * memory if it is @on_gpu. */
BenchJob *bench_job_new (gboolean on_gpu, guint pipelines, gboolean live);
void bench_job_free (BenchJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (BenchJob, bench_job_free)

/* Returns the CPU back end's result for the last of the first BENCH_CHECKED_FRAMES frames: its
 * bytes, or the doubles of its report. */
GBytes *bench_job_reference (void);

/* Fails the case unless the awaited result is the @expected one. */
void bench_job_check (BenchJob *job, GBytes *expected);
