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

static gboolean
fits (const GstCudaOpsRange *range, guint fraction_bits, GstCudaOpsSampleType type)
{
  return range->bounded && range->low * (1 << fraction_bits) >= gst_cuda_ops_samples[type].lowest &&
      range->high * (1 << fraction_bits) <= gst_cuda_ops_samples[type].highest;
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

/* Bytes */

static gboolean
is_whole_byte (const Family *family)
{
  return family->step.range.whole && fits (&family->step.range, 0, GST_CUDA_OPS_UINT8);
}

static gboolean
has_bytes (const Family *family)
{
  return family->type == GST_CUDA_OPS_UINT8 || (is_number (family) && is_whole_byte (family));
}

static gboolean
gives_bytes (const GstCudaOpsStep *step, const Family *const *args)
{
  if (step->op == GST_CUDA_OPS_OP_SELECT)
    return (args[0]->level || is_whole_byte (args[0])) && has_bytes (args[1]) &&
        has_bytes (args[2]);
  return (step->op == GST_CUDA_OPS_OP_MIN || step->op == GST_CUDA_OPS_OP_MAX) &&
      has_bytes (args[0]) && has_bytes (args[1]);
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
  if (gives_bytes (step, args)) {
    family->type = GST_CUDA_OPS_UINT8;
    return;
  }
  bits = step->type == GST_CUDA_OPS_FLOAT32 ? find_fraction_bits (step, args) : NOT_FIXED;
  if (bits >= NOT_FIXED)
    return;
  family->fraction_bits = bits;
  if (fits (&step->range, bits, GST_CUDA_OPS_INT16))
    family->type = GST_CUDA_OPS_INT16;
  else if (fits (&step->range, bits, GST_CUDA_OPS_UINT16))
    family->type = GST_CUDA_OPS_UINT16;
}

/* All together */

gboolean
gst_cuda_ops_stores_bytes (const GstCudaOpsStage *stage, const GstCudaOpsStore *store)
{
  return !gst_cuda_ops_step_is_word (&stage->steps[store->values[0]]) &&
      stage->views[store->view].encoding.type == GST_CUDA_OPS_UINT8 && !store->tallies &&
      stage->turns == 0;
}

static void
follow_stores (GstCudaOpsFamilies *families, const GstCudaOpsStage *stage)
{
  gboolean all_bytes = TRUE;

  for (guint i = 0; i < stage->n_stores; i++)
    all_bytes &= gst_cuda_ops_stores_bytes (stage, &stage->stores[i]);
  for (const GstCudaOpsStore *store = stage->stores; store < stage->stores + stage->n_stores;
       store++) {
    for (guint i = 0; gst_cuda_ops_stores_bytes (stage, store) && i < store->n_values; i++) {
      Family *family = &families->all[families->of_steps[store->values[i]].family];

      family->read_as_bytes = TRUE;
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

/* What only scales or offsets one value for floats to read would be a pass more. */
static void
follow_readers (GstCudaOpsFamilies *families)
{
  g_autofree gboolean *read_as_shorts = g_new0 (gboolean, families->count);

  for (guint i = families->count; i-- > 0;) {
    Family *family = &families->all[i];

    if (gst_cuda_ops_type_is_short (family->type) && !read_as_shorts[i] && !family->read_as_bytes &&
        count_varying_args (families->all, family) < 2)
      family->type = family->step.type;
    for (guint j = 0; j < G_N_ELEMENTS (family->args); j++) {
      const guint arg = family->args[j].family;

      if (arg != GST_CUDA_OPS_NO_FAMILY) {
        read_as_shorts[arg] |= gst_cuda_ops_type_is_short (family->type);
        families->all[arg].read_as_bytes |= family->type == GST_CUDA_OPS_UINT8 &&
            (j > 0 || !gst_cuda_ops_family_chooses_row (families->all, family));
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
    else if (step->kind == GST_CUDA_OPS_STEP_LOAD && gst_cuda_ops_load_is_regular (step) &&
        stage->views[step->index].encoding.type == GST_CUDA_OPS_UINT8)
      family->type = GST_CUDA_OPS_UINT8;
  }
  follow_stores (families, stage);
  follow_readers (families);
}
