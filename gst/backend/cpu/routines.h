/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The evaluator's inner loops: one table for each instruction set and working type. */

#pragma once

#include "gst/formula/sample.h"
#include "kernels/tallies.h"

G_BEGIN_DECLS

/* Operators work on a multiple of this many values. No value then falls to a scalar tail, whose
 * exp() may differ from the vector's, so results never depend on how a stream was cut. */
#define GST_CUDA_OPS_CHUNK 16

/* "Values" are aligned numbers of the working type, and "samples" are stored ones, with any
 * alignment. What a routine writes never overlaps what it reads. */
typedef void (*GstCudaOpsApplyFunc) (
    gpointer values, gconstpointer a, gconstpointer b, gconstpointer c, gsize n_chunks);
typedef void (*GstCudaOpsConvertFunc) (
    gpointer to, gconstpointer from, gsize count, const GstCudaOpsEncoding *encoding);

/* What a block of cells gives to one tally. */
typedef struct {
  gconstpointer values[4];
  guint n_values;
  gconstpointer origin; /* one value, or NULL */
  gsize count; /* of cells */
  guint lane_columns; /* divides a chunk */
  gdouble *staging; /* for @count, rounded up to chunks */
} GstCudaOpsTerms;

typedef struct {
  GstCudaOpsSampleType type; /* the working type */
  GstCudaOpsApplyFunc apply[GST_CUDA_OPS_N_OPS];
  GstCudaOpsConvertFunc load[GST_CUDA_OPS_N_SAMPLE_TYPES]; /* samples to values */
  GstCudaOpsConvertFunc store[GST_CUDA_OPS_N_SAMPLE_TYPES]; /* values to samples */
  void (*fill) (gpointer values, gdouble number, gsize n_chunks);
  /* The whole numbers from @first on, @step apart. */
  void (*count) (gpointer values, gdouble first, guint step, gsize n_chunks);

  /* These move @count samples of @size bytes, which are side by side in @to. */
  void (*extract) (guint8 *to, const guint8 *from, gsize from_step, guint size, gsize count);
  void (*gather) (guint8 *to, const guint8 *from, const gint64 *offsets, guint size, gsize count);
  /* Takes one in turn from each of @n_lanes, which start @lane_bytes apart. */
  void (*interleave) (
      guint8 *to, const guint8 *lanes, gsize lane_bytes, guint n_lanes, guint size, gsize count);
  /* Reverses the bytes of each. It may work in place. */
  void (*swap) (guint8 *to, const guint8 *from, guint size, gsize count);

  /* Adds @unit times each of @values, shifted right and clamped from 0 to @highest. */
  void (*add_offsets) (
      gint64 *offsets, gconstpointer values, guint shift, gint highest, gint64 unit, gsize count);

  /* A sum goes to one total for each lane, an extreme to the first, and a count to one for each
   * bin. */
  void (*tally[GST_CUDA_OPS_N_TALLY_KINDS]) (gdouble *totals, const GstCudaOpsTerms *terms);
} GstCudaOpsRoutines;

extern const GstCudaOpsRoutines gst_cuda_ops_routines_baseline_32,
    gst_cuda_ops_routines_baseline_64;
extern const GstCudaOpsRoutines gst_cuda_ops_routines_avx2_32, gst_cuda_ops_routines_avx2_64;

G_END_DECLS
