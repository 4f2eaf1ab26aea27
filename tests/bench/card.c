/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "card.h"

#include "case.h"
#include "data.h"
#include "gpu.h"
#include "timing.h"

#include <string.h>

#define VECTOR_BYTES 16
#define SLOT_ALIGNMENT 512
/* So many launches make the start of a graph count for little. */
#define MIN_GRAPH_FRAMES 128

#define CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE 38
#define ARITHMETIC_THREADS (1 << 20)
/* As in arithmetic_ptx */
#define OPERATIONS_PER_THREAD 4096

/* z[i] = x[i], 16 bytes a thread. */
static const gchar copy_ptx[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry copy (.param .u64 px, .param .u64 pz, .param .u32 pn) {\n"
    "  .reg .pred past; .reg .u32 i, n, block, threads, a<4>; .reg .u64 x, z, at;\n"
    "  mov.u32 i, %tid.x; mov.u32 block, %ctaid.x; mov.u32 threads, %ntid.x;\n"
    "  mad.lo.u32 i, block, threads, i;\n"
    "  ld.param.u32 n, [pn]; setp.ge.u32 past, i, n; @past ret;\n"
    "  ld.param.u64 x, [px]; ld.param.u64 z, [pz];\n"
    "  mul.wide.u32 at, i, 16; add.u64 x, x, at; add.u64 z, z, at;\n"
    "  ld.global.v4.u32 {a0, a1, a2, a3}, [x];\n"
    "  st.global.v4.u32 [z], {a0, a1, a2, a3};\n"
    "  ret;\n"
    "}\n";

#define FMA(x) "  fma.rn.f32 " x ", " x ", " x ", 0f3E000000;\n"
#define FOUR_TIMES(text) text text text text

/* Four chains of x = x * x + 1/8. They stay below 1, so nothing is stored. */
static const gchar arithmetic_ptx[] =
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry arithmetic (.param .u64 pz) {\n"
    "  .reg .pred p; .reg .u32 i; .reg .f32 a, b, c, d; .reg .u64 z;\n"
    "  mov.u32 i, %tid.x; cvt.rn.f32.u32 a, i; mul.f32 a, a, 0f3A000000;\n"
    "  mul.f32 b, a, a; mul.f32 c, b, a; mul.f32 d, c, a; mov.u32 i, 0;\n"
    "again:\n" FOUR_TIMES (FOUR_TIMES (FMA ("a") FMA ("b") FMA ("c")
            FMA ("d"))) "  add.u32 i, i, 64; setp.lt.u32 p, i, 4096; @p bra again;\n"
                        "  add.f32 a, a, b; add.f32 c, c, d; add.f32 a, a, c; setp.gt.f32 p, a, "
                        "0f40800000;\n"
                        "  ld.param.u64 z, [pz]; @p st.global.f32 [z], a;\n"
                        "  ret;\n"
                        "}\n";

/* @from holds @slots frames and @to holds @result_slots, @pitch bytes apart. */
typedef struct {
  guint8 *from, *to;
  guint vectors, slots, result_slots;
  gsize pitch;
  gpointer stream, graph;
} Copy;

static void
capture (Copy *copy, guint frames)
{
  static gpointer kernel;
  gpointer graph;

  if (!kernel)
    kernel = bench_gpu_load (copy_ptx, "copy");
  BENCH_CUDA (cuStreamBeginCapture_v2, (gpointer, int), copy->stream, 0 /* global mode */);
  for (guint frame = 0; frame < frames; frame++) {
    guint64 x = (guintptr) copy->from + frame % copy->slots * copy->pitch;
    guint64 z = (guintptr) copy->to + frame % copy->result_slots * copy->pitch;
    gpointer parameters[] = { &x, &z, &copy->vectors };

    bench_gpu_launch (kernel, copy->vectors, copy->stream, parameters);
  }
  BENCH_CUDA (cuStreamEndCapture, (gpointer, gpointer *), copy->stream, &graph);
  /* The symbol without a suffix has this form in every driver. */
  BENCH_CUDA (cuGraphInstantiate, (gpointer *, gpointer, gpointer *, char *, gsize), &copy->graph,
      graph, NULL, NULL, 0);
  BENCH_CUDA (cuGraphDestroy, (gpointer), graph);
}

static void
replay (gpointer data, guint64 count)
{
  Copy *copy = data;

  while (count-- > 0)
    BENCH_CUDA (cuGraphLaunch, (gpointer, gpointer), copy->graph, copy->stream);
  bench_gpu_stream_wait (copy->stream);
}

void
bench_measure_copy (void)
{
  Copy copy = { .vectors = bench_number ("bytes", BENCH_MIB) / 2 / VECTOR_BYTES };
  gsize size = (gsize) copy.vectors * VECTOR_BYTES;
  g_autofree guint8 *sent = g_malloc (size);
  g_autofree guint8 *arrived = g_malloc (size);

  bench_gpu_hold ();
  copy.slots = bench_frame_slots (size);
  copy.result_slots = MAX (2, bench_number ("results", 0) / size);
  guint frames = (MIN_GRAPH_FRAMES / copy.slots + 1) * copy.slots;
  copy.pitch = (size + SLOT_ALIGNMENT - 1) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
  copy.from = bench_gpu_alloc (copy.slots * copy.pitch);
  copy.to = bench_gpu_alloc (copy.result_slots * copy.pitch);
  copy.stream = bench_gpu_stream_new ();
  for (guint slot = 0; slot < copy.slots; slot++) {
    bench_sum_fill (bench_sum_find ("bytes"), 0, slot, sent, size);
    bench_gpu_upload (copy.from + slot * copy.pitch, sent, size);
  }

  capture (&copy, frames);
  bench_time_frames (replay, &copy, frames);
  bench_report ("bytes", 2.0 * size);
  bench_report ("cache_bytes", bench_gpu_attribute (CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
  bench_gpu_download (arrived, copy.to + (frames - 1) % copy.result_slots * copy.pitch, size);
  if (memcmp (sent, arrived, size) != 0)
    bench_fail ("wrong result");

  BENCH_CUDA (cuGraphExecDestroy, (gpointer), copy.graph);
  bench_gpu_stream_free (copy.stream);
  bench_gpu_free (copy.from);
  bench_gpu_free (copy.to);
}

static void
multiply_and_add (gpointer kernel, guint64 count)
{
  guint64 nowhere = 0;

  while (count-- > 0)
    bench_gpu_launch (kernel, ARITHMETIC_THREADS, NULL, (gpointer[]){ &nowhere });
  bench_gpu_wait ();
}

void
bench_measure_arithmetic (void)
{
  bench_gpu_hold ();
  bench_time_frames (multiply_and_add, bench_gpu_load (arithmetic_ptx, "arithmetic"), 1);
  bench_report ("operations", (gdouble) ARITHMETIC_THREADS * OPERATIONS_PER_THREAD);
}
