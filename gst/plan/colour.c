/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "colour.h"

#include <math.h>

/* A coefficient below this is the rounding of a true 0. */
#define NEGLIGIBLE 1e-12

GstCudaOpsColour
gst_cuda_ops_colour_of (const GstCudaOpsLayout *layout)
{
  const guint depth =
      gst_cuda_ops_samples[layout->encoding.type].is_float ? 0 : gst_cuda_ops_layout_depth (layout);

  if (layout->family == GST_CUDA_OPS_FAMILY_YUV)
    return gst_cuda_ops_colour_yuv (layout->matrix, layout->full_range, depth);
  return (GstCudaOpsColour){ GST_CUDA_OPS_FAMILY_RGB, .full_range = layout->full_range || !depth,
    .depth = depth };
}

gdouble
gst_cuda_ops_colour_most (GstCudaOpsColour self)
{
  return self.depth ? ldexp (1, (gint) self.depth) - 1 : 1;
}

static gboolean
is_chroma (GstCudaOpsColour self, guint channel)
{
  return gst_cuda_ops_colour_is_yuv (self) && (channel == 1 || channel == 2);
}

gdouble
gst_cuda_ops_colour_black (GstCudaOpsColour self, guint channel)
{
  if (is_chroma (self, channel))
    return ldexp (128, (gint) self.depth - 8);
  return self.full_range || channel == GST_CUDA_OPS_ALPHA ? 0 : ldexp (16, (gint) self.depth - 8);
}

static gdouble
span_of (GstCudaOpsColour self, guint channel)
{
  if (self.full_range || channel == GST_CUDA_OPS_ALPHA)
    return gst_cuda_ops_colour_most (self);
  return ldexp (is_chroma (self, channel) ? 224 : 219, (gint) self.depth - 8);
}

void
gst_cuda_ops_colour_describe (GstCudaOpsColour self, GString *text)
{
  g_string_append_printf (text, "%s%u",
      gst_cuda_ops_colour_is_yuv (self)             ? "yuv"
          : self.family == GST_CUDA_OPS_FAMILY_GRAY ? "grey"
                                                    : "rgb",
      self.depth);
  if (gst_cuda_ops_colour_is_yuv (self)) {
    GEnumClass *matrices = g_type_class_ref (GST_TYPE_VIDEO_COLOR_MATRIX);

    g_string_append_printf (text, " %s", g_enum_get_value (matrices, self.matrix)->value_nick);
    g_type_class_unref (matrices);
  }
  if (!self.full_range)
    g_string_append (text, " limited");
}

gboolean
gst_cuda_ops_conversion_mixes (GstCudaOpsColour from, GstCudaOpsColour to, guint channel)
{
  return channel < GST_CUDA_OPS_ALPHA && from.matrix != to.matrix &&
      from.family != GST_CUDA_OPS_FAMILY_GRAY;
}

typedef struct {
  gdouble r, g, b;
} Weights;

static Weights
weights_of (GstCudaOpsColour yuv)
{
  Weights k;

  gst_video_color_matrix_get_Kr_Kb (yuv.matrix, &k.r, &k.b);
  k.g = 1 - k.r - k.b;
  return k;
}

static guint
above_black (GstCudaOpsEmitter *emitter, GstCudaOpsColour from, const guint *steps, guint channel)
{
  return EMIT (SUB, steps[channel], NUMBER (gst_cuda_ops_colour_black (from, channel)));
}

static guint
add_black (GstCudaOpsEmitter *emitter, GstCudaOpsColour to, guint step, guint channel)
{
  const gdouble black = gst_cuda_ops_colour_black (to, channel);

  return black != 0 ? EMIT (ADD, step, NUMBER (black)) : step;
}

/* A channel that keeps its meaning, less its black. */
static guint
rescale (GstCudaOpsEmitter *emitter, GstCudaOpsColour from, GstCudaOpsColour to, const guint *steps,
    guint channel)
{
  return EMIT (MUL, above_black (emitter, from, steps, channel),
      NUMBER (span_of (to, channel) / span_of (from, channel)));
}

static guint
yuv_to_rgb (GstCudaOpsEmitter *emitter, GstCudaOpsColour from, GstCudaOpsColour to,
    const guint *yuv, guint channel)
{
  const Weights k = weights_of (from);
  const gdouble red = 2 * (1 - k.r) * span_of (to, 0) / span_of (from, 1);
  const gdouble blue = 2 * (1 - k.b) * span_of (to, 0) / span_of (from, 1);
  const guint u = above_black (emitter, from, yuv, 1);
  const guint v = above_black (emitter, from, yuv, 2);
  guint chroma;

  /* Pixels that share their chroma then differ only in the last step. */
  if (channel == 1) {
    chroma = EMIT (MUL, u, NUMBER (-blue * k.b / k.g));
    chroma = EMIT (FMA, v, NUMBER (-red * k.r / k.g), chroma);
  } else {
    chroma = channel == 0 ? EMIT (MUL, v, NUMBER (red)) : EMIT (MUL, u, NUMBER (blue));
  }
  return EMIT (FMA, above_black (emitter, from, yuv, 0),
      NUMBER (span_of (to, 0) / span_of (from, 0)), chroma);
}

/* With its black. */
static guint
rgb_to_yuv (GstCudaOpsEmitter *emitter, GstCudaOpsColour from, GstCudaOpsColour to,
    const guint *steps, guint channel)
{
  const Weights k = weights_of (to);
  const gdouble black = gst_cuda_ops_colour_black (to, channel);
  gdouble scale = span_of (to, channel) / span_of (from, 0);
  guint rgb[3], step;

  for (guint i = 0; i < G_N_ELEMENTS (rgb); i++)
    rgb[i] = above_black (emitter, from, steps, i);
  step = EMIT (MUL, rgb[0], NUMBER (k.r));
  step = EMIT (FMA, rgb[1], NUMBER (k.g), step);
  step = EMIT (FMA, rgb[2], NUMBER (k.b), step);
  if (channel > 0) {
    step = EMIT (SUB, rgb[channel == 1 ? 2 : 0], step);
    scale /= 2 * (1 - (channel == 1 ? k.b : k.r));
  }
  return black != 0 ? EMIT (FMA, step, NUMBER (scale), NUMBER (black))
                    : EMIT (MUL, step, NUMBER (scale));
}

/* What a unit of the chroma @source of @from adds to @channel of @to. Luma adds only to luma. */
static gdouble
chroma_coefficient (GstCudaOpsColour from, GstCudaOpsColour to, guint source, guint channel)
{
  const Weights own = weights_of (from), k = weights_of (to);
  const gdouble r = source == 2 ? 2 * (1 - own.r) : 0, b = source == 1 ? 2 * (1 - own.b) : 0;
  const gdouble luma = k.r * r - k.g * (own.r * r + own.b * b) / own.g + k.b * b;
  const gdouble yuv[] = { luma, (b - luma) / (2 * (1 - k.b)), (r - luma) / (2 * (1 - k.r)) };

  return yuv[channel] * span_of (to, channel) / span_of (from, source);
}

static guint
change_matrix (GstCudaOpsEmitter *emitter, GstCudaOpsColour from, GstCudaOpsColour to,
    const guint *yuv, guint channel)
{
  guint sum = channel == 0 ? rescale (emitter, from, to, yuv, 0) : GST_CUDA_OPS_NO_STEP;

  for (guint source = 1; source < GST_CUDA_OPS_ALPHA; source++) {
    const gdouble coefficient = chroma_coefficient (from, to, source, channel);
    const guint term = EMIT (MUL, above_black (emitter, from, yuv, source), NUMBER (coefficient));

    if (fabs (coefficient) > NEGLIGIBLE)
      sum = sum == GST_CUDA_OPS_NO_STEP ? term : EMIT (ADD, sum, term);
  }
  return sum;
}

guint
gst_cuda_ops_emit_conversion (GstCudaOpsEmitter *emitter, GstCudaOpsColour from,
    GstCudaOpsColour to, const guint *steps, guint channel)
{
  const gboolean from_yuv = gst_cuda_ops_colour_is_yuv (from);
  const gboolean to_yuv = gst_cuda_ops_colour_is_yuv (to);
  const gboolean mixes = gst_cuda_ops_conversion_mixes (from, to, channel);
  guint step;

  if (!mixes) {
    step = is_chroma (to, channel) && !from_yuv ? NUMBER (0)
                                                : rescale (emitter, from, to, steps, channel);
  } else {
    step = (from_yuv && to_yuv ? change_matrix
            : from_yuv         ? yuv_to_rgb
                               : rgb_to_yuv) (emitter, from, to, steps, channel);
  }

  /* What may lie past black or white is clamped wherever there is no room for it. */
  if (channel < GST_CUDA_OPS_ALPHA && !is_chroma (to, channel) && (from_yuv || !from.full_range) &&
      (to.full_range || (from_yuv && !to_yuv)))
    step = EMIT (LIMIT, step, NUMBER (span_of (to, channel)));
  return mixes && !from_yuv ? step : add_black (emitter, to, step, channel);
}
