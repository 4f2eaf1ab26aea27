/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays of samples, and the scalar reference for their arithmetic. It shares no code with the
 * plugin, and is written to be obviously right rather than fast. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  TYPE_FLOAT32,
  TYPE_FLOAT64,
  TYPE_FLOAT16,
  TYPE_UINT8,
  TYPE_INT8,
  TYPE_UINT16,
  TYPE_INT16,
  TYPE_UINT32,
  TYPE_INT32,
  N_TYPES
} SampleType;

typedef struct {
  const gchar *name; /* as the sample-type property spells it */
  guint size;
  gboolean is_float;
  gboolean is_wide; /* makes the working type float64 */
  gdouble lowest, highest; /* the finite range */
} SampleTypeInfo;

extern const SampleTypeInfo sample_types[N_TYPES];

typedef enum {
  OP_ADD,
  OP_SUB,
  OP_MUL,
  OP_DIV,
  OP_MIN,
  OP_MAX,
  N_OPS
} Operator;

/* "cudaadd" and so on. */
extern const gchar *const operator_elements[N_OPS];

/* One native-endian sample at @at, which need not be aligned. A store rounds half to even; to an
 * integer it saturates, and NaN gives 0. */
gdouble sample_load (SampleType type, gconstpointer at);
void sample_store (SampleType type, gpointer at, gdouble value);

/* @a @op @b in float64 if @wide, else in float32. */
gdouble operator_apply (Operator op, gdouble a, gdouble b, gboolean wide);

typedef struct {
  SampleType type;
  gboolean scaled; /* audio: get and set treat an integer's full scale as 1 */
  gsize n;
  guint8 *data;
} Samples;

/* Zeros. */
Samples *samples_new (SampleType type, gsize n);
Samples *samples_new_from (SampleType type, const gdouble *values, gsize n);
/* The same for the same @seed. Integers cover their range; floats are finite, within 1000 of 0. */
Samples *samples_new_random (SampleType type, gsize n, guint32 seed);
/* The limits of @type, the numbers around 0 and, for floats, NaN, infinities and denormals. */
Samples *samples_new_edges (SampleType type);
void samples_free (Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Samples, samples_free)

/* SAMPLES (TYPE_UINT8, 1, 2, 3) */
#define SAMPLES(type, ...) \
  samples_new_from (type, (const gdouble[]){ __VA_ARGS__ }, \
      sizeof ((const gdouble[]){ __VA_ARGS__ }) / sizeof (gdouble))

/* In bytes. */
gsize samples_size (const Samples *samples);
gdouble samples_get (const Samples *samples, gsize index);
void samples_set (Samples *samples, gsize index, gdouble value);

/* What a named element gives for @inputs, as long as the shortest of them. */
Samples *samples_fold (Operator op, Samples *const *inputs, guint n_inputs, SampleType output_type);
/* The same for two inputs, in the type of @a. */
Samples *samples_combine (Operator op, Samples *a, Samples *b);

/* NULL if @data has the length and the bits of @expected, any NaN standing for any other.
 * Otherwise a description of the first difference, to be freed. */
gchar *samples_compare (const Samples *expected, gconstpointer data, gsize size);

G_END_DECLS
