/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-baseline: plain loops, with no pipeline. Only `formula` runs any of the plugin's code. */

#include "card.h"
#include "case.h"
#include "data.h"
#include "formula.h"
#include "gpu.h"
#include "npp.h"

#define VECTOR_BYTES 16

/* z[i] = x[i] + y[i] on float4. The driver compiles it, so it needs no toolkit on any board. */
static const gchar add_ptx[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry add (.param .u64 px, .param .u64 py, .param .u64 pz, .param .u32 pn) {\n"
    "  .reg .pred past; .reg .u32 i, n, block, threads; .reg .u64 x, y, z, at;\n"
    "  .reg .f32 a<4>, b<4>;\n"
    "  mov.u32 i, %tid.x; mov.u32 block, %ctaid.x; mov.u32 threads, %ntid.x;\n"
    "  mad.lo.u32 i, block, threads, i;\n"
    "  ld.param.u32 n, [pn]; setp.ge.u32 past, i, n; @past ret;\n"
    "  ld.param.u64 x, [px]; ld.param.u64 y, [py]; ld.param.u64 z, [pz];\n"
    "  mul.wide.u32 at, i, 16; add.u64 x, x, at; add.u64 y, y, at; add.u64 z, z, at;\n"
    "  ld.global.v4.f32 {a0, a1, a2, a3}, [x]; ld.global.v4.f32 {b0, b1, b2, b3}, [y];\n"
    "  add.f32 a0, a0, b0; add.f32 a1, a1, b1; add.f32 a2, a2, b2; add.f32 a3, a3, b3;\n"
    "  st.global.v4.f32 [z], {a0, a1, a2, a3};\n"
    "  ret;\n"
    "}\n";

enum {
  X,
  Y,
  Z,
  N_ARRAYS
};

typedef enum {
  IN_CPU,
  IN_PAGEABLE,
  IN_PINNED,
  IN_DEVICE,
} Home;

typedef struct Loop Loop;

/* Each array is @slots buffers of @size bytes. */
struct Loop {
  void (*step) (Loop *loop, gsize offset);
  Home home;
  const BenchSum *sum;
  gsize size;
  guint slots, slot;
  guint8 *host[N_ARRAYS];
  guint64 device[N_ARRAYS];
};

static gpointer add_kernel, stream, other_stream, uploaded;

static void
upload (Loop *loop, guint array, gsize offset, gsize size)
{
  BENCH_CUDA (cuMemcpyHtoD_v2, (guint64, gpointer, gsize), loop->device[array] + offset,
      loop->host[array] + offset, size);
}

static void
download (Loop *loop, guint array, gsize offset)
{
  BENCH_CUDA (cuMemcpyDtoH_v2, (gpointer, guint64, gsize), loop->host[Z] + offset,
      loop->device[array] + offset, loop->size);
}

static void
launch (Loop *loop, gsize offset, gpointer on_stream)
{
  guint64 x = loop->device[X] + offset, y = loop->device[Y] + offset, z = loop->device[Z] + offset;
  guint vectors = loop->size / VECTOR_BYTES;
  gpointer parameters[] = { &x, &y, &z, &vectors };

  if (!add_kernel)
    add_kernel = bench_gpu_load (add_ptx, "add");
  bench_gpu_launch (add_kernel, vectors, on_stream, parameters);
}

static void
step_kernel (Loop *loop, gsize offset)
{
  launch (loop, offset, stream);
}

static void
step_formula (Loop *loop, gsize offset)
{
  bench_formula_launch (loop->sum->expr, loop->device[X] + offset, loop->device[Y] + offset,
      loop->device[Z] + offset, loop->size / sizeof (gfloat), stream);
}

static void
step_link (Loop *loop, gsize offset)
{
  for (guint array = X; array <= Y; array++) {
    BENCH_CUDA (cuMemcpyHtoDAsync_v2, (guint64, gpointer, gsize, gpointer),
        loop->device[array] + offset, loop->host[array] + offset, loop->size, stream);
  }
}

/* Each download runs beside the next pair's uploads. */
static void
step_duplex (Loop *loop, gsize offset)
{
  step_link (loop, offset);
  BENCH_CUDA (cuEventRecord, (gpointer, gpointer), uploaded, stream);
  BENCH_CUDA (cuStreamWaitEvent, (gpointer, gpointer, unsigned), other_stream, uploaded, 0);
  BENCH_CUDA (cuMemcpyDtoHAsync_v2, (gpointer, guint64, gsize, gpointer), loop->host[Z] + offset,
      loop->device[Z] + offset, loop->size, other_stream);
}

static void
step_textbook (Loop *loop, gsize offset)
{
  upload (loop, X, offset, loop->size);
  upload (loop, Y, offset, loop->size);
  launch (loop, offset, NULL);
  download (loop, Z, offset);
}

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
__attribute__ ((target_clones ("avx2", "default")))
#endif
static void
fused_ratio (const gfloat *restrict a, const gfloat *restrict b, gfloat *restrict z, gsize count)
{
  for (gsize i = 0; i < count; i++) {
    gfloat value = (a[i] - b[i]) / (a[i] + b[i]) * 0.5f + 0.5f;

    value = value < 0 ? 0 : value;
    z[i] = value > 1 ? 1 : value;
  }
}

static void
step_fused (Loop *loop, gsize offset)
{
  fused_ratio ((gfloat *) (loop->host[X] + offset), (gfloat *) (loop->host[Y] + offset),
      (gfloat *) (loop->host[Z] + offset), loop->size / sizeof (gfloat));
}

static void
run_steps (gpointer data, guint64 count)
{
  Loop *loop = data;

  while (count-- > 0) {
    loop->slot = (loop->slot + 1) % loop->slots;
    loop->step (loop, loop->slot * loop->size);
  }
  if (loop->home != IN_CPU)
    BENCH_CUDA (cuStreamSynchronize, (gpointer), loop->step == step_duplex ? other_stream : stream);
}

static gboolean
is_pinned (const Loop *loop, guint array)
{
  return loop->home == IN_PINNED && (array != Z || loop->step == step_duplex);
}

static void
allocate (Loop *loop, guint array)
{
  gsize total = loop->slots * loop->size;

  loop->host[array] = is_pinned (loop, array) ? bench_gpu_alloc_pinned (total) : g_malloc (total);
  if (loop->home != IN_CPU)
    BENCH_CUDA (cuMemAlloc_v2, (guint64 *, gsize), &loop->device[array], total);

  /* Filling the output takes its page faults out of the timing. */
  if (array == Z && loop->home != IN_CPU && loop->home != IN_PAGEABLE)
    return;
  for (guint slot = 0; slot < loop->slots; slot++)
    bench_sum_fill (loop->sum, array == Y, slot, loop->host[array] + slot * loop->size, loop->size);
  if (loop->home == IN_DEVICE) {
    upload (loop, array, 0, total);
    BENCH_CUDA (cuStreamSynchronize, (gpointer), NULL);
  }
}

static void
release (Loop *loop, guint array)
{
  if (is_pinned (loop, array))
    bench_gpu_free_pinned (loop->host[array]);
  else
    g_free (loop->host[array]);
  if (loop->home != IN_CPU)
    BENCH_CUDA (cuMemFree_v2, (guint64), loop->device[array]);
}

static void
check (Loop *loop)
{
  gsize offset = loop->slot * loop->size;

  /* The link limit only uploads, so add what arrived. */
  if (loop->home == IN_PINNED)
    launch (loop, offset, NULL);
  if (loop->home != IN_CPU)
    download (loop, Z, offset);
  bench_sum_check (loop->sum, loop->slot, loop->host[Z] + offset, loop->size);
}

static void
measure (void (*step) (Loop *loop, gsize offset), Home home, const gchar *sum)
{
  Loop loop = { step, home, bench_sum_find (sum), bench_number ("size", BENCH_MIB) };
  gdouble seconds[BENCH_ROUNDS];

  if (home != IN_CPU && !stream) {
    bench_gpu_hold ();
    stream = bench_gpu_stream_new ();
    other_stream = bench_gpu_stream_new ();
    BENCH_CUDA (cuEventCreate, (gpointer *, unsigned), &uploaded, 2 /* no timing */);
  }
  loop.slots = bench_slots (loop.size, home == IN_CPU || home == IN_PAGEABLE);
  for (guint array = 0; array < N_ARRAYS; array++)
    allocate (&loop, array);

  run_steps (&loop, 2);
  guint64 count = bench_calibrate (run_steps, &loop);
  for (guint round = 0; round < BENCH_ROUNDS; round++)
    seconds[round] = bench_time_run (run_steps, &loop, count);
  check (&loop);
  bench_report_rounds (seconds, count, loop.size);

  for (guint array = 0; array < N_ARRAYS; array++)
    release (&loop, array);
}

static void
measure_kernel (void)
{
  measure (step_kernel, IN_DEVICE, "float32");
}

static void
measure_formula (void)
{
  measure (step_formula, IN_DEVICE, "ratio");
  bench_formula_clear ();
}

static void
measure_link (void)
{
  measure (step_link, IN_PINNED, "float32");
}

static void
measure_duplex (void)
{
  measure (step_duplex, IN_PINNED, "float32");
}

static void
measure_textbook (void)
{
  measure (step_textbook, IN_PAGEABLE, "float32");
}

static void
measure_fused (void)
{
  measure (step_fused, IN_CPU, "ratio");
}

int
main (int argc, char **argv)
{
  static const BenchMeasure measures[] = {
    { "kernel", measure_kernel },
    { "formula", measure_formula },
    { "link", measure_link },
    { "duplex", measure_duplex },
    { "textbook", measure_textbook },
    { "fused", measure_fused },
    { "copy", bench_measure_copy },
    { "arithmetic", bench_measure_arithmetic },
    { "npp", bench_measure_npp },
    { NULL },
  };

  return bench_main (argc, argv, measures);
}
