/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The evaluator's inner loops: one table for each instruction set and type of step. */

#pragma once

#include "gst/formula/sample.h"
#include "kernels/arguments.h"
#include "kernels/reductions.h"

G_BEGIN_DECLS

/* Operators work on a multiple of this many values. No value then falls to a scalar tail, whose
 * exp() may differ from the vector's, so results never depend on how a stream was cut. */
#define GST_CUDA_OPS_CHUNK 16

/* The most values that an instruction gives. Each program chooses a block that leaves room for
 * those beside it. */
#define GST_CUDA_OPS_BLOCK 2304
#define GST_CUDA_OPS_CACHE_LINE 64

/* Asks for the cache line @offset bytes from @start, which need not exist. */
static inline void
gst_cuda_ops_prefetch (gconstpointer start, gssize offset)
{
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  __builtin_prefetch ((gconstpointer) ((guintptr) start + offset), 0, 2);
}

/* Sample @i of an array of @Type with any alignment. */
#define GST_CUDA_OPS_SAMPLE(Type, samples, i) \
  (((struct __attribute__ ((packed, may_alias)) { Type value; } *) (samples))[i].value)

/* For a function whose constant arguments must reach its loops. */
#define GST_CUDA_OPS_SPECIALISED static inline __attribute__ ((always_inline))

/* Calls @function with @size as a constant first argument, so that each memcpy() is one move. */
#define GST_CUDA_OPS_WITH_SIZE(function, size, ...) \
  ((size) == 1          ? function (1, __VA_ARGS__) \
          : (size) == 2 ? function (2, __VA_ARGS__) \
          : (size) == 4 ? function (4, __VA_ARGS__) \
                        : function (8, __VA_ARGS__))

/* "Values" are aligned numbers of the table's type, and "samples" are stored ones, with any
 * alignment. What a routine writes never overlaps what it reads. */
typedef void (*GstCudaOpsApplyFunc) (
    gpointer values, gconstpointer a, gconstpointer b, gconstpointer c, gsize n_chunks);
typedef void (*GstCudaOpsConvertFunc) (
    gpointer to, gconstpointer from, gsize count, const GstCudaOpsEncoding *encoding);

/* Two of + - * / go in one pass: the @outer of c and of the @inner of a and b, which is its first
 * operand or its @second. Their routines follow those of the operators. */
#define GST_CUDA_OPS_PAIR(outer, inner, second) \
  (GST_CUDA_OPS_N_OPS + 8 * (outer) + 2 * (inner) + (second) -10 * GST_CUDA_OPS_OP_ADD)
#define GST_CUDA_OPS_N_APPLY_FUNCS (GST_CUDA_OPS_N_OPS + 32)

G_STATIC_ASSERT (GST_CUDA_OPS_OP_DIV == GST_CUDA_OPS_OP_ADD + 3);

static inline gboolean
gst_cuda_ops_op_pairs (GstCudaOpsOp op)
{
  return op >= GST_CUDA_OPS_OP_ADD && op <= GST_CUDA_OPS_OP_DIV;
}

/* Each may have a last term with no values, and if that has bytes gives them as a store would. For
 * floats that term divides by its weight, or with a factor multiplies by it. For shorts its factor
 * counts their fraction bits. */
typedef enum {
  GST_CUDA_OPS_CHAIN_SUM, /* of float32, from the first term to the last */
  GST_CUDA_OPS_CHAIN_WEIGH, /* each times its weight, by fma() */
  GST_CUDA_OPS_CHAIN_WEIGH_BYTES,
  GST_CUDA_OPS_CHAIN_WEIGH_SHORTS, /* which have no sign */
  GST_CUDA_OPS_CHAIN_SHORTS, /* each times its factor, modulo 2^16; the first may have no values */
  GST_CUDA_OPS_N_CHAIN_KINDS
} GstCudaOpsChainKind;

/* Enough for the longest sum of bytes that shorts hold. */
#define GST_CUDA_OPS_MAX_CHAIN_TERMS 260
#define GST_CUDA_OPS_MASK_BYTES 64

typedef struct {
  gconstpointer values[2]; /* the second may be NULL; two are added first */
  gfloat weight;
  guint16 factor;
  guint8 has_bytes;
  guint8 is_signed; /* the shorts that a last term rounds */
} GstCudaOpsChainTerm;

typedef void (*GstCudaOpsChainFunc) (
    gpointer values, const GstCudaOpsChainTerm *terms, guint n_terms, gsize n_chunks);

/* A network has so many sets of registers, each for a span of samples. */
#define GST_CUDA_OPS_NETWORK_SETS 3
#define GST_CUDA_OPS_SPILL_BYTES 512
#define GST_CUDA_OPS_SPILLED (-2)

/* Of a set and another one, or memory where the two are the same. */
typedef enum {
  GST_CUDA_OPS_MOVE_LOAD,
  GST_CUDA_OPS_MOVE_STORE,
  GST_CUDA_OPS_MOVE_MIN,
  GST_CUDA_OPS_MOVE_MAX,
  GST_CUDA_OPS_MOVE_EXCHANGE, /* the other comes later, and gets the maximum */
} GstCudaOpsMoveKind;

#define GST_CUDA_OPS_MOVE_CODE(kind, set, other) \
  (((kind) *GST_CUDA_OPS_NETWORK_SETS + (set)) * GST_CUDA_OPS_NETWORK_SETS + (other))

/* Its memory is so many @bytes after the @value in a table. That of GST_CUDA_OPS_SPILLED is the
 * same for each span. */
typedef struct {
  guint code;
  gint value;
  guint bytes;
} GstCudaOpsMove;

typedef void (*GstCudaOpsNetworkFunc) (
    const gconstpointer *values, const GstCudaOpsMove *moves, guint n_moves, gsize n_chunks);

/* The places in one row that a block of cells reads: each of @columns, shifted right and clamped
 * from 0 to @highest, times @step. An int holds that. */
typedef struct {
  gconstpointer columns;
  guint shift;
  gint highest, step;
  gssize ahead; /* the bytes from this row to one that will be wanted soon */
} GstCudaOpsPicks;

/* The places that a block of cells reads in a plane. Each of their columns and rows is shifted
 * right and clamped from 0 to its highest. */
typedef struct {
  gconstpointer places[2];
  guint shifts[2];
  gint highest[2];
  gint step, offset; /* an int holds the bytes of a row, which are four at least */
  gint64 stride;
} GstCudaOpsWarp;

/* The spans across a row that a run of cells take. */
typedef struct {
  const GstCudaOpsSpan *spans;
  gsize step; /* from the span of one cell to that of the next */
  gconstpointer weights;
  gsize n_slots, longest;
  gint64 first; /* the column of the row's first value */
  gboolean has_floats; /* which may be NaN, and must not count where their weight is 0 */
} GstCudaOpsSpans;

/* What a block of cells gives to one reduction. */
typedef struct {
  gconstpointer values[GST_CUDA_OPS_MAX_REDUCED_VALUES];
  guint n_values;
  gconstpointer origin; /* one value, or NULL */
  gsize count; /* of cells */
  guint lane_columns; /* divides a chunk */
  gdouble *staging; /* for @count, rounded up to chunks */
} GstCudaOpsTerms;

typedef struct {
  /* These two move @count samples of @size bytes, which are side by side in @to. */
  void (*extract) (guint8 *to, const guint8 *from, gsize from_step, guint size, gsize count);
  void (*gather) (guint8 *to, const guint8 *from, const gint64 *offsets, guint size, gsize count);
  /* Takes one in turn from each of @n_lanes. */
  void (*interleave) (
      guint8 *to, const gconstpointer *lanes, guint n_lanes, guint size, gsize count);
  /* Reverses the bytes of each. It may work in place. */
  void (*swap) (guint8 *to, const guint8 *from, guint size, gsize count);
  /* Where the repeating @mask has bits, @to gets those of @b. */
  void (*merge) (guint8 *to, const guint8 *a, const guint8 *b, const guint8 *mask, gsize size);
} GstCudaOpsMovers;

typedef struct {
  GstCudaOpsSampleType type;
  GstCudaOpsApplyFunc apply[GST_CUDA_OPS_N_APPLY_FUNCS];
  GstCudaOpsConvertFunc load[GST_CUDA_OPS_N_SAMPLE_TYPES]; /* samples to values */
  GstCudaOpsConvertFunc store[GST_CUDA_OPS_N_SAMPLE_TYPES]; /* values to samples */

  /* Only the table for bytes and shorts has these. */
  GstCudaOpsChainFunc chain[GST_CUDA_OPS_N_CHAIN_KINDS];
  GstCudaOpsNetworkFunc network[GST_CUDA_OPS_N_SAMPLE_TYPES];
  void (*shorts_to_floats) (
      gpointer to, gconstpointer shorts, gboolean is_signed, guint fraction_bits, gsize n_chunks);

  /* Only those for floats have the rest. */
  const GstCudaOpsMovers *movers;
  void (*fill) (gpointer values, gdouble number, gsize n_chunks);
  /* The whole numbers from @first on, @step apart. */
  void (*count) (gpointer values, gdouble first, guint step, gsize n_chunks);

  /* Moves samples of @size bytes, and goes on to the end of a chunk. */
  void (*pick) (
      guint8 *to, const guint8 *row, const GstCudaOpsPicks *picks, guint size, gsize n_chunks);
  /* The 32 bits from each place's offset on. The column after the last is the last again, and what
   * follows that is not defined. */
  void (*gather_words) (
      guint32 *words, const guint8 *plane, const GstCudaOpsWarp *warp, gsize n_chunks);
  /* The integers in so many bits of each. All 32 are a float32. */
  void (*unpack) (
      gpointer values, const guint32 *words, guint first_bit, guint n_bits, gsize n_chunks);

  /* Adds @unit times each of @values, shifted right and clamped from 0 to @highest. */
  void (*add_offsets) (
      gint64 *offsets, gconstpointer values, guint shift, gint highest, gint64 unit, gsize count);

  /* The two passes of a resize. @weight is one value, and @row has room for the longest span. */
  void (*add_weighted) (gpointer sums, gconstpointer values, gconstpointer weight, gsize count);
  void (*weigh_spans) (
      gpointer values, gconstpointer row, const GstCudaOpsSpans *spans, gsize count);

  /* A sum goes to one total for each lane, an extreme to the first, and a count to one for each
   * bin. */
  void (*reduction[GST_CUDA_OPS_N_REDUCTION_KINDS]) (gdouble *totals, const GstCudaOpsTerms *terms);
} GstCudaOpsRoutines;

extern const GstCudaOpsRoutines gst_cuda_ops_routines_baseline_32,
    gst_cuda_ops_routines_baseline_64;
extern const GstCudaOpsRoutines gst_cuda_ops_routines_avx2_32, gst_cuda_ops_routines_avx2_64;
extern const GstCudaOpsRoutines gst_cuda_ops_routines_avx512_32;
extern const GstCudaOpsRoutines gst_cuda_ops_routines_baseline_words,
    gst_cuda_ops_routines_avx2_words, gst_cuda_ops_routines_avx512_words;
extern const GstCudaOpsRoutines gst_cuda_ops_routines_baseline_bytes,
    gst_cuda_ops_routines_avx2_bytes, gst_cuda_ops_routines_avx512_bytes;
extern const GstCudaOpsMovers gst_cuda_ops_routines_baseline_movers,
    gst_cuda_ops_routines_avx2_movers, gst_cuda_ops_routines_avx512_movers;

G_END_DECLS
