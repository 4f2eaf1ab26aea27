/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cupti.h"

#include "case.h"
#include "gpu.h"

#define BUFFER_BYTES (4 * BENCH_MIB)
#define KIND_CONCURRENT_KERNEL 10
#define FLUSH_FORCED 1

/* What CUpti_ActivityKernel3 and all its successors begin with. */
typedef struct {
  guint32 kind;
  guint8 configuration[12];
  guint64 start, end;
} Record;

static int (*next_record) (guint8 *buffer, gsize size, Record **record);
static int (*flush_all) (guint32 flags);

/* CUPTI may deliver on a thread of its own. */
static GMutex lock;
static guint64 nanoseconds, n_kernels, n_untimed;

static void
provide_buffer (guint8 **buffer, gsize *size, gsize *max_records)
{
  *buffer = g_malloc0 (BUFFER_BYTES);
  *size = BUFFER_BYTES;
  *max_records = 0;
}

static void
read_buffer (gpointer context, guint32 stream, guint8 *buffer, gsize size, gsize filled)
{
  Record *record = NULL;

  g_mutex_lock (&lock);
  while (filled > 0 && next_record (buffer, filled, &record) == 0) {
    if (record->kind != KIND_CONCURRENT_KERNEL)
      continue;
    n_kernels++;
    n_untimed += record->start == 0 || record->end < record->start;
    nanoseconds += record->end - record->start;
  }
  g_mutex_unlock (&lock);
  g_free (buffer);
}

void
bench_cupti_start (const gchar *path)
{
  if (flush_all)
    return;

  int (*register_callbacks) (gpointer, gpointer) =
      bench_gpu_library_symbol (path, "cuptiActivityRegisterCallbacks");
  int (*enable) (int) = bench_gpu_library_symbol (path, "cuptiActivityEnable");

  next_record = bench_gpu_library_symbol (path, "cuptiActivityGetNextRecord");
  flush_all = bench_gpu_library_symbol (path, "cuptiActivityFlushAll");
  bench_gpu_check (
      "cuptiActivityRegisterCallbacks", register_callbacks (provide_buffer, read_buffer));
  bench_gpu_check ("cuptiActivityEnable", enable (KIND_CONCURRENT_KERNEL));
}

gdouble
bench_cupti_collect (guint64 *kernels)
{
  BENCH_CUDA (cuCtxSynchronize, (void) );
  bench_gpu_check ("cuptiActivityFlushAll", flush_all (FLUSH_FORCED));

  g_mutex_lock (&lock);
  gdouble seconds = 1e-9 * nanoseconds;

  if (n_kernels == 0 || n_untimed > 0)
    bench_fail ("CUPTI saw %" G_GUINT64_FORMAT " kernels, %" G_GUINT64_FORMAT
                " of them without times",
        n_kernels, n_untimed);
  if (kernels)
    *kernels = n_kernels;
  nanoseconds = n_kernels = 0;
  g_mutex_unlock (&lock);
  return seconds;
}
