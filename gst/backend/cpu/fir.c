/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This file is built once for each function in fir.h, with FIR as its name and BITS as the
 * width of the working type.
 *
 * The samples of a block are first dealt out to a row for each phase of the decimation. Those that
 * one tap meets then lie side by side, so the lanes of a vector are results, and each sum keeps the
 * order of its taps. */

#include "fir.h"

#include <string.h>

#include "fma.h"

#if defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if BITS == 64
typedef gdouble W;
#define BY_TYPE(narrow, wide) wide
#else
typedef gfloat W;
#define BY_TYPE(narrow, wide) narrow
#endif

/* Compilers do not keep the sums of a plain loop in registers. */
#if defined(__AVX512F__)
typedef __m512 Vector;
#define SPREAD _mm512_set1_ps
#define FMA _mm512_fmadd_ps
#elif defined(__FMA__)
typedef BY_TYPE (__m256, __m256d) Vector;
#define SPREAD BY_TYPE (_mm256_set1_ps, _mm256_set1_pd)
#define FMA BY_TYPE (_mm256_fmadd_ps, _mm256_fmadd_pd)
#elif defined(__aarch64__)
typedef BY_TYPE (float32x4_t, float64x2_t) Vector;
#define SPREAD BY_TYPE (vdupq_n_f32, vdupq_n_f64)
#define FMA(a, b, c) BY_TYPE (vfmaq_f32, vfmaq_f64) (c, a, b)
#else
typedef W Vector;
#define SPREAD
#define FMA BY_TYPE (fmaf, fma)
#endif

/* The sums of a group are enough to hide the latency of a multiply-add. */
#define GROUP_VECTORS 8
#define LANES (sizeof (Vector) * 8 / BITS)
#define GROUP (GROUP_VECTORS * LANES)
/* Of a block, so that its rows stay in the first cache. */
#define BLOCK_BYTES (16 * 1024)
#define CACHE_LINE 64

#define SPECIALISED static inline __attribute__ ((always_inline))

typedef struct {
  const GstCudaOpsFir *filter;
  W *rows;
  gsize n_rows, pitch;
} Phases;

SPECIALISED void
pick (W *restrict row, const guint8 *restrict signal, gsize step, gsize count)
{
  for (gsize i = 0; i < count; i++)
    memcpy (&row[i], signal + i * step, sizeof (W));
}

/* With a step that is known, the compiler shuffles vectors. */
static void
fill_row (W *restrict row, const guint8 *restrict signal, gsize step, gsize count)
{
  if (step == sizeof (W))
    memcpy (row, signal, count * sizeof (W));
  else if (step == 2 * sizeof (W))
    pick (row, signal, 2 * sizeof (W), count);
  else if (step == 4 * sizeof (W))
    pick (row, signal, 4 * sizeof (W), count);
  else if (step == 8 * sizeof (W))
    pick (row, signal, 8 * sizeof (W), count);
  else
    pick (row, signal, step, count);
}

/* Takes in the samples for @count results from @first on. What the rest of a group reads is left
 * from earlier blocks, and its sums are dropped. */
static void
fill_phases (const Phases *self, gsize first, gsize count)
{
  const GstCudaOpsFir *filter = self->filter;
  const gsize decimation = filter->decimation, step = filter->step;
  const gsize length = (count - 1) * decimation + filter->n_taps, whole = length / decimation;
  const guint8 *signal = filter->signal + first * decimation * step;

  for (gsize row = 0; row < self->n_rows; row++) {
    fill_row (self->rows + row * self->pitch, signal + row * step, decimation * step,
        whole + (row < length % decimation));
  }
}

/* So many vectors of results from @first on. -0 leaves the first product as it is. */
SPECIALISED void
add_up (const Phases *self, gsize first, guint n_vectors, gsize count, W *results)
{
  const gsize n_taps = self->filter->n_taps, decimation = self->filter->decimation;
  const W *taps = self->filter->taps;
  gsize row = (n_taps - 1) % decimation, column = first + (n_taps - 1) / decimation;
  Vector sums[GROUP_VECTORS], samples;
  W totals[GROUP];

  for (guint i = 0; i < n_vectors; i++)
    sums[i] = SPREAD (-(W) 0);
  for (gsize tap = 0; tap < n_taps; tap++) {
    for (guint i = 0; i < n_vectors; i++) {
      memcpy (&samples, self->rows + row * self->pitch + column + i * LANES, sizeof samples);
      sums[i] = FMA (SPREAD (taps[tap]), samples, sums[i]);
    }
    column -= row == 0;
    row = (row == 0 ? decimation : row) - 1;
  }
  for (guint i = 0; i < n_vectors; i++)
    memcpy (totals + i * LANES, &sums[i], sizeof samples);
  for (gsize i = 0; i < MIN (count, n_vectors * LANES); i++)
    results[i * self->filter->result_step] = totals[i];
}

/* Stores @count results, which are those of the block from @first on, and at most a group. */
static void
filter_group (const Phases *self, gsize first, gsize count, W *results)
{
  if (count > GROUP / 2)
    add_up (self, first, GROUP_VECTORS, count, results);
  else
    add_up (self, first, GROUP_VECTORS / 2, count, results);
}

void
FIR (const GstCudaOpsFir *filter)
{
  const gsize n_rows = MIN (filter->decimation, filter->n_taps);
  const gsize reach = (filter->n_taps - 1) / filter->decimation;
  const gsize wanted = MIN (MAX (BLOCK_BYTES / sizeof (W) / n_rows, reach), filter->n_results);
  const gsize block = (MAX (wanted, 1) + GROUP - 1) / GROUP * GROUP;
  /* An odd number of lines keeps the rows in different sets of the cache. */
  const gsize pitch =
      (((block + reach) * sizeof (W) / CACHE_LINE + 1) | 1) * CACHE_LINE / sizeof (W);
  g_autofree guint8 *memory = g_malloc0 (n_rows * pitch * sizeof (W) + CACHE_LINE);
  const Phases phases = { filter, (gpointer) (memory + (-(guintptr) memory & (CACHE_LINE - 1))),
    n_rows, pitch };
  W *results = filter->results;

  for (gsize first = 0; first < filter->n_results; first += block) {
    const gsize count = MIN (filter->n_results - first, block);

    fill_phases (&phases, first, count);
    for (gsize done = 0; done < count; done += GROUP) {
      filter_group (
          &phases, done, MIN (count - done, GROUP), results + (first + done) * filter->result_step);
    }
  }
}
