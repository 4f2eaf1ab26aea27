/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar reference for sample types and the six operators. */

#include "samples.h"

#include <float.h>
#include <math.h>
#include <string.h>

const SampleTypeInfo sample_types[N_TYPES] = {
  [TYPE_FLOAT32] = { "float32", 4, TRUE, FALSE, -FLT_MAX, FLT_MAX },
  [TYPE_FLOAT64] = { "float64", 8, TRUE, TRUE, -DBL_MAX, DBL_MAX },
  [TYPE_FLOAT16] = { "float16", 2, TRUE, FALSE, -65504, 65504 },
  [TYPE_UINT8] = { "uint8", 1, FALSE, FALSE, 0, G_MAXUINT8 },
  [TYPE_INT8] = { "int8", 1, FALSE, FALSE, G_MININT8, G_MAXINT8 },
  [TYPE_UINT16] = { "uint16", 2, FALSE, FALSE, 0, G_MAXUINT16 },
  [TYPE_INT16] = { "int16", 2, FALSE, FALSE, G_MININT16, G_MAXINT16 },
  [TYPE_UINT32] = { "uint32", 4, FALSE, TRUE, 0, G_MAXUINT32 },
  [TYPE_INT32] = { "int32", 4, FALSE, TRUE, G_MININT32, G_MAXINT32 },
};

const gchar *const operator_elements[N_OPS] = { "cudaadd", "cudasub", "cudamul", "cudadiv",
  "cudamin", "cudamax" };

typedef union {
  gfloat f32;
  gdouble f64;
  guint8 u8;
  gint8 s8;
  guint16 u16;
  gint16 s16;
  guint32 u32;
  gint32 s32;
} AnySample;

static gdouble
half_to_double (guint16 bits)
{
  gint exponent = (bits >> 10) & 31, fraction = bits & 1023;
  gdouble magnitude;

  if (exponent == 31)
    magnitude = fraction ? NAN : INFINITY;
  else if (exponent == 0)
    magnitude = ldexp (fraction, -24);
  else
    magnitude = ldexp (1024 + fraction, exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

static guint16
half_from_double (gdouble value)
{
  guint16 sign = signbit (value) ? 0x8000 : 0;
  gdouble magnitude = fabs (value);

  if (isnan (value))
    return 0x7e00;
  if (magnitude >= 65520)
    return sign | 0x7c00;

  /* Counted in units of the last place, a carry out of the fraction lands in the exponent. */
  gint exponent = magnitude < 0x1p-14 ? -14 : ilogb (magnitude);
  return sign | (((exponent + 14) << 10) + (gint) nearbyint (ldexp (magnitude, 10 - exponent)));
}

gdouble
sample_load (SampleType type, gconstpointer at)
{
  AnySample sample = { .f64 = 0 };

  memcpy (&sample, at, sample_types[type].size);
  switch (type) {
    case TYPE_FLOAT32:
      return sample.f32;
    case TYPE_FLOAT64:
      return sample.f64;
    case TYPE_FLOAT16:
      return half_to_double (sample.u16);
    case TYPE_UINT8:
      return sample.u8;
    case TYPE_INT8:
      return sample.s8;
    case TYPE_UINT16:
      return sample.u16;
    case TYPE_INT16:
      return sample.s16;
    case TYPE_UINT32:
      return sample.u32;
    default:
      return sample.s32;
  }
}

void
sample_store (SampleType type, gpointer at, gdouble value)
{
  const SampleTypeInfo *info = &sample_types[type];
  AnySample sample = { .f64 = value };

  if (type == TYPE_FLOAT32) {
    sample.f32 = value;
  } else if (type == TYPE_FLOAT16) {
    sample.u16 = half_from_double (value);
  } else if (!info->is_float) {
    gint64 whole = isnan (value) ? 0 : nearbyint (CLAMP (value, info->lowest, info->highest));

    if (info->size == 1)
      sample.u8 = whole;
    else if (info->size == 2)
      sample.u16 = whole;
    else
      sample.u32 = whole;
  }
  memcpy (at, &sample, info->size);
}

static gdouble
minimum (gdouble a, gdouble b)
{
  if (isnan (a) || isnan (b))
    return NAN;
  return a < b || (a == b && signbit (a)) ? a : b;
}

gdouble
operator_apply (Operator op, gdouble a, gdouble b, gboolean wide)
{
  switch (op) {
    case OP_ADD:
      return wide ? a + b : (gfloat) a + (gfloat) b;
    case OP_SUB:
      return wide ? a - b : (gfloat) a - (gfloat) b;
    case OP_MUL:
      return wide ? a * b : (gfloat) a * (gfloat) b;
    case OP_DIV:
      return wide ? a / b : (gfloat) a / (gfloat) b;
    case OP_MIN:
      return minimum (a, b);
    default:
      return -minimum (-a, -b);
  }
}

Samples *
samples_new (SampleType type, gsize n)
{
  Samples *samples = g_new0 (Samples, 1);

  samples->type = type;
  samples->n = n;
  samples->data = g_malloc0_n (MAX (n, 1), sample_types[type].size);
  return samples;
}

Samples *
samples_new_from (SampleType type, const gdouble *values, gsize n)
{
  Samples *samples = samples_new (type, n);

  for (gsize i = 0; i < n; i++)
    samples_set (samples, i, values[i]);
  return samples;
}

Samples *
samples_new_random (SampleType type, gsize n, guint32 seed)
{
  const SampleTypeInfo *info = &sample_types[type];
  g_autoptr (GRand) generator = g_rand_new_with_seed (seed);
  Samples *samples = samples_new (type, n);
  gdouble lowest = info->is_float ? -1000 : info->lowest - 0.5;
  gdouble highest = info->is_float ? 1000 : info->highest + 0.5;

  for (gsize i = 0; i < n; i++)
    samples_set (samples, i, g_rand_double_range (generator, lowest, highest));
  return samples;
}

Samples *
samples_new_edges (SampleType type)
{
  const SampleTypeInfo *info = &sample_types[type];
  gdouble lowest = info->lowest, highest = info->highest;

  if (!info->is_float)
    return SAMPLES (type, lowest, lowest + 1, -3, -2, -1, 0, 1, 2, 3, 5, 7, floor (highest / 2),
        ceil (highest / 2), highest - 1, highest);

  gdouble normal = type == TYPE_FLOAT64 ? DBL_MIN : type == TYPE_FLOAT32 ? FLT_MIN : 0x1p-14;
  gdouble step = type == TYPE_FLOAT64 ? DBL_EPSILON : type == TYPE_FLOAT32 ? FLT_EPSILON : 0x1p-10;
  return SAMPLES (type, NAN, -INFINITY, lowest, -1.5, -1, -normal, -normal * step, -0.0, 0,
      normal * step, normal * step * 3, normal * (1 - step), normal, step / 2, 1.0 / 3, 0.5, 1,
      1 + step, 2, 2.5, 3, highest, INFINITY);
}

void
samples_free (Samples *samples)
{
  g_free (samples->data);
  g_free (samples);
}

gsize
samples_size (const Samples *samples)
{
  return samples->n * sample_types[samples->type].size;
}

static gdouble
full_scale (const Samples *samples)
{
  const SampleTypeInfo *info = &sample_types[samples->type];

  return samples->scaled && !info->is_float ? info->highest + 1 : 1;
}

gdouble
samples_get (const Samples *samples, gsize index)
{
  g_assert (index < samples->n);
  return sample_load (samples->type, samples->data + index * sample_types[samples->type].size) /
      full_scale (samples);
}

void
samples_set (Samples *samples, gsize index, gdouble value)
{
  g_assert (index < samples->n);
  sample_store (samples->type, samples->data + index * sample_types[samples->type].size,
      value * full_scale (samples));
}

Samples *
samples_fold (Operator op, Samples *const *inputs, guint n_inputs, SampleType output_type)
{
  gboolean wide = sample_types[output_type].is_wide;
  gsize n = G_MAXSIZE;

  for (guint k = 0; k < n_inputs; k++) {
    wide |= sample_types[inputs[k]->type].is_wide;
    n = MIN (n, inputs[k]->n);
  }

  Samples *result = samples_new (output_type, n);
  result->scaled = inputs[0]->scaled;
  for (gsize i = 0; i < n; i++) {
    gdouble value = samples_get (inputs[0], i);

    for (guint k = 1; k < n_inputs; k++)
      value = operator_apply (op, value, samples_get (inputs[k], i), wide);
    samples_set (result, i, value);
  }
  return result;
}

Samples *
samples_combine (Operator op, Samples *a, Samples *b)
{
  return samples_fold (op, (Samples *[]){ a, b }, 2, a->type);
}

gchar *
samples_compare (const Samples *expected, gconstpointer data, gsize size)
{
  const SampleTypeInfo *info = &sample_types[expected->type];

  for (gsize i = 0; i < MIN (expected->n, size / info->size); i++) {
    const guint8 *wanted_at = expected->data + i * info->size;
    const guint8 *found_at = (const guint8 *) data + i * info->size;

    if (memcmp (wanted_at, found_at, info->size) == 0)
      continue;

    gdouble wanted = sample_load (expected->type, wanted_at);
    gdouble found = sample_load (expected->type, found_at);
    if (!isnan (wanted) || !isnan (found))
      return g_strdup_printf ("%s sample %zu of %zu is %.17g, expected %.17g", info->name, i,
          expected->n, found, wanted);
  }
  if (size != samples_size (expected))
    return g_strdup_printf (
        "%zu bytes of %s, expected %zu", size, info->name, samples_size (expected));
  return NULL;
}
