/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* benchsrc: a source of pre-filled buffers that costs almost nothing for each, and sends only as
 * many as it is told to. */

#pragma once

#include "data.h"

#include <gst/base/gstbasesrc.h>

typedef enum {
  BENCH_MEMORY_PAGEABLE,
  BENCH_MEMORY_OFFERED, /* from the allocator or pool that downstream proposes */
  BENCH_MEMORY_FRESH, /* the same, but allocated and filled for each buffer, as filesrc does */
  BENCH_MEMORY_DEVICE,
  BENCH_MEMORY_UPLOADED, /* pageable at the source, CUDAMemory at the element */
} BenchMemory;

/* What an input sends. Buffer number n holds the data of slot n % slots. */
typedef struct {
  const BenchSum *sum;
  BenchMemory memory;
  gsize size;
  guint slots;
  guint distinct_slots; /* unless 0, the later ones in device memory are copies of the first */
  GstCaps *caps; /* NULL for a raw stream, which has no timestamps either */
  GstClockTime duration;
  gulong delay; /* microseconds that the second input sleeps for each buffer */
  gboolean still; /* it ends after one buffer */
  gboolean live; /* each buffer waits for its running time, on the monotonic clock */
} BenchStream;

#define BENCH_TYPE_SOURCE (bench_source_get_type ())
G_DECLARE_FINAL_TYPE (BenchSource, bench_source, BENCH, SOURCE, GstBaseSrc)

/* @stream must outlive the source. */
void bench_source_configure (BenchSource *self, const BenchStream *stream, guint input);

/* Lets the stream grow to @total buffers, and end there if @last. Stopping resets both. */
void bench_source_allow (BenchSource *self, guint64 total, gboolean last);

/* The seconds of CPU time that a live source has spent waiting for its buffers to be due. */
gdouble bench_source_waiting_cpu_time (BenchSource *self);

/* Returns the pageable buffer of @slot. */
GstBuffer *bench_stream_new_buffer (const BenchStream *stream, guint input, guint slot);

/* Returns a reference to @buffer, or a shallow copy, with the timestamps of buffer @number. */
GstBuffer *bench_stream_stamp (const BenchStream *stream, GstBuffer *buffer, guint64 number);
