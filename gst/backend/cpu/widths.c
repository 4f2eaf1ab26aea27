/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "widths.h"

#include <math.h>

#define MAX_FRACTION_BITS 14
#define NOT_FIXED (MAX_FRACTION_BITS + 1)

typedef GstCudaOpsStepFamily Family;

static gboolean
is_narrow (const Family *family)
{
  return family->type != family->step.type;
}

/* No integer is -0. */
static gboolean
is_number (const Family *family)
{
  const GstCudaOpsStep *step = &family->step;

  return step->kind == GST_CUDA_OPS_STEP_CONSTANT && !gst_cuda_ops_step_is_word (step) &&
      fabs (step->number) <= G_MAXUINT16 && (step->number != 0 || !signbit (step->number));
}

/* With room for the half that rounding adds. */
static gboolean
fits (const GstCudaOpsRange *range, guint fraction_bits, GstCudaOpsSampleType type)
{
  return range->bounded && range->low * (1 << fraction_bits) >= gst_cuda_ops_samples[type].lowest &&
      range->high * (1 << fraction_bits) + (1 << fraction_bits >> 1) <=
      gst_cuda_ops_samples[type].highest;
}

static guint
count_fraction_bits (const Family *family)
{
  guint bits = 0;

  if (!is_number (family))
    return is_narrow (family) ? family->fraction_bits : NOT_FIXED;
  while (bits < NOT_FIXED && fmod (family->step.number * (1 << bits), 1) != 0)
    bits++;
  return bits;
}

/* Samples */

static gboolean
is_whole (const Family *family, GstCudaOpsSampleType type)
{
  return family->step.range.whole && fits (&family->step.range, 0, type);
}

static gboolean
has_samples (const Family *family, GstCudaOpsSampleType type)
{
  return is_number (family) ? is_whole (family, type)
                            : family->type == type && !gst_cuda_ops_family_is_fixed_point (family);
}

static gboolean
gives_samples (const GstCudaOpsStep *step, const Family *const *args, GstCudaOpsSampleType type)
{
  if (step->op == GST_CUDA_OPS_OP_SELECT)
    return type == GST_CUDA_OPS_UINT8 && (args[0]->level || is_whole (args[0], type)) &&
        has_samples (args[1], type) && has_samples (args[2], type);
  return (step->op == GST_CUDA_OPS_OP_MIN || step->op == GST_CUDA_OPS_OP_MAX) &&
      has_samples (args[0], type) && has_samples (args[1], type);
}

static gboolean
is_plain_short (const GstCudaOpsEncoding *encoding)
{
  return encoding->type == GST_CUDA_OPS_UINT16 && !encoding->swapped && encoding->shift == 0;
}

static GstCudaOpsSampleType
type_of_load (const GstCudaOpsStage *stage, const GstCudaOpsStep *load)
{
  const GstCudaOpsEncoding *encoding = &stage->views[load->index].encoding;

  return gst_cuda_ops_load_is_regular (load) &&
          (encoding->type == GST_CUDA_OPS_UINT8 ||
              (is_plain_short (encoding) && load->type == GST_CUDA_OPS_FLOAT32))
      ? encoding->type
      : load->type;
}

/* Shorts */

/* A product alone would be -0 for a factor that is not positive. */
static guint
find_fraction_bits (const GstCudaOpsStep *step, const Family *const *args)
{
  const guint first = count_fraction_bits (args[0]), second = count_fraction_bits (args[1]);
  const Family *factor = args[is_number (args[1])];
  gint exponent;

  if (step->op == GST_CUDA_OPS_OP_ADD || step->op == GST_CUDA_OPS_OP_SUB)
    return MAX (first, second);
  if (step->op == GST_CUDA_OPS_OP_MUL && is_number (factor) && factor->step.number > 0)
    return first + second;
  if (step->op == GST_CUDA_OPS_OP_DIV && is_number (args[1]) &&
      frexp (args[1]->step.number, &exponent) == 0.5)
    return first + MAX (exponent - 1, 0);
  if (step->op == GST_CUDA_OPS_OP_FMA && is_number (factor))
    return MAX (first + second, count_fraction_bits (args[2]));
  return NOT_FIXED;
}

static void
narrow_op (const Family *all, Family *family)
{
  const GstCudaOpsStep *step = &family->step;
  const Family *args[G_N_ELEMENTS (family->args)];
  guint bits;

  if (family->args[1].family == GST_CUDA_OPS_NO_FAMILY)
    return;
  for (guint i = 0; i < G_N_ELEMENTS (args); i++)
    args[i] =
        family->args[i].family == GST_CUDA_OPS_NO_FAMILY ? family : &all[family->args[i].family];
  if (gives_samples (step, args, GST_CUDA_OPS_UINT8))
    family->type = GST_CUDA_OPS_UINT8;
  else if (gives_samples (step, args, GST_CUDA_OPS_UINT16))
    family->type = GST_CUDA_OPS_UINT16;
  bits = step->type == GST_CUDA_OPS_FLOAT32 ? find_fraction_bits (step, args) : NOT_FIXED;
  if (bits >= NOT_FIXED)
    return;
  family->fraction_bits = bits;
  if (fits (&step->range, bits, GST_CUDA_OPS_UINT16))
    family->type = GST_CUDA_OPS_UINT16;
  else if (fits (&step->range, bits, GST_CUDA_OPS_INT16))
    family->type = GST_CUDA_OPS_INT16;
}

/* All together */

static gboolean
stores_bytes (const GstCudaOpsStage *stage, const GstCudaOpsStore *store)
{
  return !gst_cuda_ops_step_is_word (&stage->steps[store->values[0]]) &&
      stage->views[store->view].encoding.type == GST_CUDA_OPS_UINT8 && !store->tallies &&
      stage->turns == 0;
}

GstCudaOpsSampleType
gst_cuda_ops_stored_type (
    const GstCudaOpsFamilies *families, const GstCudaOpsStage *stage, const GstCudaOpsStore *store)
{
  const GstCudaOpsEncoding *encoding = &stage->views[store->view].encoding;
  gboolean has_shorts = is_plain_short (encoding) && !store->tallies && stage->turns == 0;

  for (guint i = 0; has_shorts && i < store->n_values; i++) {
    const Family *family = &families->all[families->of_steps[store->values[i]].family];

    has_shorts = family->type == GST_CUDA_OPS_UINT16 && family->fraction_bits == 0 &&
        family->step.range.high <= gst_cuda_ops_encoding_highest (encoding);
  }
  return has_shorts || stores_bytes (stage, store) ? encoding->type
                                                   : stage->steps[store->values[0]].type;
}

static void
follow_stores (GstCudaOpsFamilies *families, const GstCudaOpsStage *stage)
{
  gboolean all_bytes = TRUE;

  for (guint i = 0; i < stage->n_stores; i++)
    all_bytes &= stores_bytes (stage, &stage->stores[i]);
  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    for (guint i = 0; stores_bytes (stage, store) && i < store->n_values; i++) {
      Family *family = &families->all[families->of_steps[store->values[i]].family];

      family->read_as = 1 << GST_CUDA_OPS_UINT8;
      family->ends_as_bytes = all_bytes && family->n_readers == 0;
    }
  }
}

static guint
count_varying_args (const Family *all, const Family *family)
{
  guint count = 0;

  for (guint i = 0; i < G_N_ELEMENTS (family->args); i++)
    count += family->args[i].family != GST_CUDA_OPS_NO_FAMILY && !all[family->args[i].family].level;
  return count;
}

/* What only scales or offsets one value for floats to read would be a pass more. So would the
 * first terms of a window whose total outgrows shorts. */
static void
follow_readers (GstCudaOpsFamilies *families)
{
  g_autofree gboolean *read_as_shorts = g_new0 (gboolean, families->count);
  g_autofree gboolean *goes_on = g_new0 (gboolean, families->count);

  for (guint i = families->count; i-- > 0;) {
    Family *family = &families->all[i];
    const gboolean takes_samples =
        family->type == GST_CUDA_OPS_UINT8 || gst_cuda_ops_family_compares (family);

    if (gst_cuda_ops_family_is_fixed_point (family) && !read_as_shorts[i] && !family->read_as &&
        (count_varying_args (families->all, family) < 2 ||
            (goes_on[i] && family->step.op == GST_CUDA_OPS_OP_FMA)))
      family->type = family->step.type;
    for (guint j = 0; j < G_N_ELEMENTS (family->args); j++) {
      const guint arg = family->args[j].family;

      if (arg != GST_CUDA_OPS_NO_FAMILY) {
        read_as_shorts[arg] |= gst_cuda_ops_type_is_short (family->type);
        goes_on[arg] |= j == 2 && family->step.op == GST_CUDA_OPS_OP_FMA;
        if (takes_samples && (j > 0 || !gst_cuda_ops_family_chooses_row (families->all, family)))
          families->all[arg].read_as |= 1 << family->type;
      }
    }
  }
}

void
gst_cuda_ops_choose_widths (GstCudaOpsFamilies *families, const GstCudaOpsStage *stage)
{
  for (Family *family = families->all; family < families->all + families->count; family++) {
    const GstCudaOpsStep *step = &family->step;

    family->type = step->type;
    if (family->level || gst_cuda_ops_step_is_word (step))
      continue;
    if (step->kind == GST_CUDA_OPS_STEP_OP)
      narrow_op (families->all, family);
    else if (step->kind == GST_CUDA_OPS_STEP_LOAD)
      family->type = type_of_load (stage, step);
  }
  follow_stores (families, stage);
  follow_readers (families);
}
