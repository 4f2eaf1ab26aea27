/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "decimator.h"

#include "gst/backend/slices.h"

void
gst_cuda_ops_decimator_init (GstCudaOpsDecimator *self)
{
  *self = (GstCudaOpsDecimator){ .has_origin = FALSE };
  gst_cuda_ops_set_init (&self->given);
  /* The sources are those of the set, and only it may hold on to a buffer of upstream. */
  g_array_set_clear_func (self->given.parts, NULL);
}

void
gst_cuda_ops_decimator_clear (GstCudaOpsDecimator *self)
{
  gst_cuda_ops_set_clear (&self->given);
}

void
gst_cuda_ops_decimator_flush (GstCudaOpsDecimator *self)
{
  self->has_phase = FALSE;
}

/* The time of so many of the @samples of @part. */
static GstClockTime
time_of (const GstCudaOpsPart *part, gint rate, guint64 samples)
{
  if (rate > 0)
    return gst_util_uint64_scale_round (samples, GST_SECOND, rate);
  return GST_CLOCK_TIME_IS_VALID (part->duration)
      ? gst_util_uint64_scale_round (part->duration, samples, part->samples)
      : 0;
}

/* It starts with the first sample that is given, and lasts until the next such after it. */
static GstCudaOpsPart
decimate_part (const GstCudaOpsPart *part, guint factor, gint rate, guint phase)
{
  const GstClockTime start = time_of (part, rate, phase);
  GstCudaOpsPart own = *part;

  own.samples = gst_cuda_ops_count_decimated (part->samples, phase, factor);
  own.unfinished = FALSE;
  if (GST_CLOCK_TIME_IS_VALID (own.pts))
    own.pts += start;
  if (GST_CLOCK_TIME_IS_VALID (own.dts))
    own.dts += start;
  if (GST_CLOCK_TIME_IS_VALID (own.duration))
    own.duration = time_of (part, rate, phase + own.samples * factor) - start;
  if (own.offset != GST_BUFFER_OFFSET_NONE)
    own.offset = (own.offset + phase) / factor;
  if (own.offset_end != GST_BUFFER_OFFSET_NONE)
    own.offset_end = own.offset == GST_BUFFER_OFFSET_NONE ? own.offset : own.offset + own.samples;
  return own;
}

guint
gst_cuda_ops_decimator_cut (
    GstCudaOpsDecimator *self, guint factor, gint rate, const GstCudaOpsSet *set)
{
  guint phase;

  if (!self->has_origin)
    self->origin = set->index;
  if (!self->has_phase)
    self->phase = ((self->origin - set->index) % (gint64) factor + factor) % factor;
  self->has_origin = self->has_phase = TRUE;

  gst_cuda_ops_set_reset (&self->given);
  phase = self->phase;
  for (guint i = 0; i < set->parts->len; i++) {
    const GstCudaOpsPart *part = gst_cuda_ops_set_part (set, i);

    if (part->samples > phase) {
      const GstCudaOpsPart own = decimate_part (part, factor, rate, phase);

      g_array_append_val (self->given.parts, own);
      self->given.samples += own.samples;
    }
    phase = gst_cuda_ops_phase_after (part->samples, phase, factor);
  }
  return self->phase;
}

void
gst_cuda_ops_decimator_advance (GstCudaOpsDecimator *self, guint factor, const GstCudaOpsSet *set)
{
  self->phase = gst_cuda_ops_phase_after (set->samples, self->phase, factor);
}

/* Caps */

static gint
times (gint rate, guint factor)
{
  return (gint) MIN ((gint64) rate * factor, G_MAXINT);
}

static GValue
multiply_rates (const GValue *rates, guint factor)
{
  GValue product = G_VALUE_INIT;

  g_value_init (&product, G_VALUE_TYPE (rates));
  if (G_VALUE_HOLDS_INT (rates)) {
    g_value_set_int (&product, times (g_value_get_int (rates), factor));
  } else if (GST_VALUE_HOLDS_INT_RANGE (rates)) {
    gst_value_set_int_range (&product,
        MIN (times (gst_value_get_int_range_min (rates), factor), G_MAXINT - 1),
        times (gst_value_get_int_range_max (rates), factor));
  } else if (GST_VALUE_HOLDS_LIST (rates)) {
    for (guint i = 0; i < gst_value_list_get_size (rates); i++) {
      GValue entry = multiply_rates (gst_value_list_get_value (rates, i), factor);

      gst_value_list_append_and_take_value (&product, &entry);
    }
  }
  return product;
}

GstCaps *
gst_cuda_ops_caps_before_decimation (GstCaps *caps, guint factor)
{
  if (factor <= 1)
    return caps;
  caps = gst_caps_make_writable (caps);
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstStructure *structure = gst_caps_get_structure (caps, i);
    const GValue *rates = gst_structure_get_value (structure, "rate");

    if (rates) {
      GValue product = multiply_rates (rates, factor);

      gst_structure_take_value (structure, "rate", &product);
    }
  }
  return caps;
}
