/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "colour.h"

typedef struct {
  gdouble kr, kg, kb;
  gdouble most, black, luma_span, neutral, chroma_span;
} Constants;

static Constants
constants_of (GstCudaOpsYuv kind)
{
  const gdouble most = gst_cuda_ops_depth_maximum (kind.depth), unit = (most + 1) / 256;
  Constants self = { .most = most, .neutral = 128 * unit };

  gst_video_color_matrix_get_Kr_Kb (kind.matrix, &self.kr, &self.kb);
  self.kg = 1 - self.kr - self.kb;
  self.black = kind.full_range ? 0 : 16 * unit;
  self.luma_span = kind.full_range ? most : 219 * unit;
  self.chroma_span = kind.full_range ? most : 224 * unit;
  return self;
}

static guint
emit_light (GstCudaOpsEmitter *emitter, const Constants *k, guint y)
{
  return EMIT (MUL, EMIT (SUB, y, NUMBER (k->black)), NUMBER (k->most / k->luma_span));
}

guint
gst_cuda_ops_emit_grey (GstCudaOpsEmitter *emitter, GstCudaOpsYuv kind, guint y)
{
  const Constants k = constants_of (kind);
  const guint light = emit_light (emitter, &k, y);

  return EMIT (LIMIT, light, NUMBER (k.most));
}

void
gst_cuda_ops_emit_rgb (GstCudaOpsEmitter *emitter, GstCudaOpsYuv kind, const guint *yuv, guint *rgb)
{
  const Constants k = constants_of (kind);
  const gdouble red = 2 * (1 - k.kr) * k.most / k.chroma_span;
  const gdouble blue = 2 * (1 - k.kb) * k.most / k.chroma_span;
  const guint light = emit_light (emitter, &k, yuv[0]);
  const guint u = EMIT (SUB, yuv[1], NUMBER (k.neutral)),
              v = EMIT (SUB, yuv[2], NUMBER (k.neutral));

  rgb[0] = EMIT (ADD, light, EMIT (MUL, v, NUMBER (red)));
  rgb[1] = EMIT (SUB, light, EMIT (MUL, u, NUMBER (blue * k.kb / k.kg)));
  rgb[1] = EMIT (SUB, rgb[1], EMIT (MUL, v, NUMBER (red * k.kr / k.kg)));
  rgb[2] = EMIT (ADD, light, EMIT (MUL, u, NUMBER (blue)));
  for (guint i = 0; i < 3; i++)
    rgb[i] = EMIT (LIMIT, rgb[i], NUMBER (k.most));
}

void
gst_cuda_ops_emit_yuv (GstCudaOpsEmitter *emitter, GstCudaOpsYuv kind, const guint *rgb, guint *yuv)
{
  const Constants k = constants_of (kind);
  guint luma = EMIT (MUL, rgb[0], NUMBER (k.kr));

  luma = EMIT (ADD, luma, EMIT (MUL, rgb[1], NUMBER (k.kg)));
  luma = EMIT (ADD, luma, EMIT (MUL, rgb[2], NUMBER (k.kb)));

  yuv[0] = EMIT (MUL, luma, NUMBER (k.luma_span / k.most));
  yuv[0] = EMIT (ADD, yuv[0], NUMBER (k.black));
  for (guint i = 1; i < 3; i++) {
    yuv[i] = EMIT (SUB, rgb[i == 1 ? 2 : 0], luma);
    yuv[i] =
        EMIT (MUL, yuv[i], NUMBER (k.chroma_span / k.most / (2 * (1 - (i == 1 ? k.kb : k.kr)))));
    yuv[i] = EMIT (ADD, yuv[i], NUMBER (k.neutral));
  }
}
